// The C++ type of each DType's elements, and the step from a run-time DType to a typed loop.
#pragma once

#include <bit>
#include <complex>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

#include "core/base/status.h"
#include "core/tensor/dtype.h"
#include "core/tensor/half.h"
#include "core/tensor/object.h"
#include "core/tensor/tstring.h"

namespace runnel {

using Complex64 = std::complex<float>;
using Complex128 = std::complex<double>;

// Indexed by DType. A quantized type's elements are plain integers.
using AllElementTypes =
    std::tuple<void, float, double, int32_t, uint8_t, int16_t, int8_t, TString, Complex64, int64_t,
               bool, int8_t, uint8_t, int32_t, BFloat16, int16_t, uint16_t, uint16_t, Complex128,
               Half, Handle, Handle, uint32_t, uint64_t>;

template <DType kType>
using ElementOf = std::tuple_element_t<static_cast<size_t>(kType), AllElementTypes>;

template <typename T>
inline constexpr DType kDTypeOf = DType::kInvalid;
template <>
inline constexpr DType kDTypeOf<float> = DType::kFloat;
template <>
inline constexpr DType kDTypeOf<double> = DType::kDouble;
template <>
inline constexpr DType kDTypeOf<Half> = DType::kHalf;
template <>
inline constexpr DType kDTypeOf<BFloat16> = DType::kBFloat16;
template <>
inline constexpr DType kDTypeOf<Complex64> = DType::kComplex64;
template <>
inline constexpr DType kDTypeOf<Complex128> = DType::kComplex128;
template <>
inline constexpr DType kDTypeOf<int8_t> = DType::kInt8;
template <>
inline constexpr DType kDTypeOf<int16_t> = DType::kInt16;
template <>
inline constexpr DType kDTypeOf<int32_t> = DType::kInt32;
template <>
inline constexpr DType kDTypeOf<int64_t> = DType::kInt64;
template <>
inline constexpr DType kDTypeOf<uint8_t> = DType::kUInt8;
template <>
inline constexpr DType kDTypeOf<uint16_t> = DType::kUInt16;
template <>
inline constexpr DType kDTypeOf<uint32_t> = DType::kUInt32;
template <>
inline constexpr DType kDTypeOf<uint64_t> = DType::kUInt64;
template <>
inline constexpr DType kDTypeOf<bool> = DType::kBool;
template <>
inline constexpr DType kDTypeOf<TString> = DType::kString;

template <typename T>
inline constexpr bool kIsComplex = kComplexTypes.contains(kDTypeOf<T>);
template <typename T>
inline constexpr bool kIsHalf = kHalfTypes.contains(kDTypeOf<T>);
// The type in which arithmetic on T is done.
template <typename T>
using ComputeType = std::conditional_t<kIsHalf<T>, float, T>;

// UNIMPLEMENTED, naming the type.
[[gnu::cold]] Status UnsupportedType(DType type);

// Calls body<T>() for the element type of `type`, which must be in kTypes. Only those types are
// instantiated. The body returns a Status or nothing:
//
//   return Dispatch<kFloatAndDouble>(x.dtype(), [&]<typename T>() { Scale(x.data<T>(), ...); });
template <DTypeSet kTypes, typename Body>
Status Dispatch(DType type, const Body& body) {
  if constexpr (kTypes.empty()) {
    return UnsupportedType(type);
  } else {
    constexpr auto kFirst = static_cast<DType>(std::countr_zero(kTypes.bits_));
    using T = ElementOf<kFirst>;
    if (type != kFirst) return Dispatch<kTypes - DTypeSet{kFirst}>(type, body);
    if constexpr (std::is_void_v<decltype(body.template operator()<T>())>) {
      body.template operator()<T>();
      return OkStatus();
    } else {
      return body.template operator()<T>();
    }
  }
}

}  // namespace runnel
