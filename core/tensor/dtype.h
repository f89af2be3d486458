// Element types, and sets of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace runnel {

// The numbers are TensorFlow's. A reference type (see RefTo) describes a graph edge, never a
// tensor.
enum class DType : int32_t {
  kInvalid = 0,
  kFloat = 1,
  kDouble = 2,
  kInt32 = 3,
  kUInt8 = 4,
  kInt16 = 5,
  kInt8 = 6,
  kString = 7,
  kComplex64 = 8,
  kInt64 = 9,
  kBool = 10,
  kQInt8 = 11,
  kQUInt8 = 12,
  kQInt32 = 13,
  kBFloat16 = 14,
  kQInt16 = 15,
  kQUInt16 = 16,
  kUInt16 = 17,
  kComplex128 = 18,
  kHalf = 19,
  kResource = 20,
  kVariant = 21,
  kUInt32 = 22,
  kUInt64 = 23,
  // From here on, types are stored and moved, a byte an element, but not computed with.
  kFloat8E5M2 = 24,
  kFloat8E4M3FN = 25,
  kFloat8E4M3FNUZ = 26,
  kFloat8E4M3B11FNUZ = 27,
  kFloat8E5M2FNUZ = 28,
  kInt4 = 29,
  kUInt4 = 30,
};

inline constexpr int kNumDTypes = 31;
inline constexpr int kRefOffset = 100;

// Whether a tensor can have this type.
constexpr bool IsValid(DType type) {
  return static_cast<int>(type) > 0 && static_cast<int>(type) < kNumDTypes;
}
constexpr bool IsRef(DType type) { return static_cast<int>(type) > kRefOffset; }
constexpr DType BaseType(DType type) {
  return IsRef(type) ? static_cast<DType>(static_cast<int>(type) - kRefOffset) : type;
}
constexpr DType RefTo(DType type) {
  return static_cast<DType>(static_cast<int>(BaseType(type)) + kRefOffset);
}

class DTypeSet {
 public:
  constexpr DTypeSet() = default;
  constexpr DTypeSet(std::initializer_list<DType> types) {
    for (const DType type : types) bits_ |= Bit(type);
  }

  constexpr bool contains(DType type) const { return (bits_ & Bit(type)) != 0; }
  constexpr bool empty() const { return bits_ == 0; }
  constexpr DTypeSet operator|(DTypeSet other) const { return FromBits(bits_ | other.bits_); }
  constexpr DTypeSet operator&(DTypeSet other) const { return FromBits(bits_ & other.bits_); }
  constexpr DTypeSet operator-(DTypeSet other) const { return FromBits(bits_ & ~other.bits_); }
  constexpr bool operator==(const DTypeSet&) const = default;

  uint64_t bits_ = 0;  // Public only so that a set can be a template argument.

 private:
  static constexpr uint64_t Bit(DType type) {
    return IsValid(type) ? uint64_t{1} << static_cast<int>(type) : 0;
  }
  static constexpr DTypeSet FromBits(uint64_t bits) {
    DTypeSet set;
    set.bits_ = bits;
    return set;
  }
};

inline constexpr DTypeSet kHalfTypes = {DType::kHalf, DType::kBFloat16};
inline constexpr DTypeSet kFloatAndDouble = {DType::kFloat, DType::kDouble};
inline constexpr DTypeSet kFloatTypes = kHalfTypes | kFloatAndDouble;
inline constexpr DTypeSet kComplexTypes = {DType::kComplex64, DType::kComplex128};
inline constexpr DTypeSet kIndexTypes = {DType::kInt32, DType::kInt64};
inline constexpr DTypeSet kSignedTypes = kIndexTypes | DTypeSet{DType::kInt8, DType::kInt16};
inline constexpr DTypeSet kUnsignedTypes = {DType::kUInt8, DType::kUInt16, DType::kUInt32,
                                            DType::kUInt64};
inline constexpr DTypeSet kIntegerTypes = kSignedTypes | kUnsignedTypes;
inline constexpr DTypeSet kRealTypes = kFloatTypes | kIntegerTypes;
inline constexpr DTypeSet kNumberTypes = kRealTypes | kComplexTypes;
inline constexpr DTypeSet kQuantizedTypes = {DType::kQInt8, DType::kQUInt8, DType::kQInt16,
                                             DType::kQUInt16, DType::kQInt32};
inline constexpr DTypeSet kHandleTypes = {DType::kResource, DType::kVariant};

// Whether elements can be copied as bytes: all but strings and handles.
constexpr bool IsPlain(DType type) {
  return type != DType::kString && !kHandleTypes.contains(type);
}

// The integer type that has the same elements as a quantized one. Any other type is its own.
DType StorageType(DType type);

// Bytes that one element takes in a Tensor; 0 for an invalid type.
constexpr size_t ElementSize(DType type) {
  constexpr uint8_t kSizes[kNumDTypes] = {0, 4, 8,  4, 1,  2,  1, 24, 8, 8, 1, 1, 1, 4, 2, 2,
                                          2, 2, 16, 2, 16, 16, 4, 8,  1, 1, 1, 1, 1, 1, 1};
  return IsValid(type) ? kSizes[static_cast<int>(type)] : 0;
}

// The spelling in signatures and messages: "float", "int32", "float_ref".
void AppendText(std::string& out, DType type);
void AppendText(std::string& out, DTypeSet types);
// Accepts that spelling, "float32" and the like, and enum names such as "DT_FLOAT".
std::optional<DType> DTypeFromName(std::string_view name);

}  // namespace runnel
