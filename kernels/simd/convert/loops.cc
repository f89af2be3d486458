// The loops of ConversionLoops.
#include "kernels/simd/convert/loops.h"

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "kernels/simd/typed_vector.h"

namespace runnel::simd {
namespace {

template <typename From, typename To, void (*kConvert)(const From*, To*, int64_t)>
[[gnu::flatten]] bool Loop(const void* x, const void* /*y*/, const void* /*z*/, void* out,
                           int64_t count) {
  ForEachVector(count, [&](int64_t i, int64_t available) {
    kConvert(static_cast<const From*>(x) + i, static_cast<To*>(out) + i, available);
  });
  return true;
}

template <typename T>
void ToFloat(const T* from, float* to, int64_t available) {
  StoreUpTo(to, LoadWidened<T>(from, available), available);
}

template <typename T>
void FromFloat(const float* from, T* to, int64_t available) {
  StoreNarrowed<T>(to, LoadUpTo(from, available), available);
}

template <typename T>
void Round(const float* from, float* to, int64_t available) {
  StoreUpTo(to, RoundedTo<T>(LoadUpTo(from, available)), available);
}

// A number that int32_t cannot hold becomes its lowest value. For the other types, a number wraps
// around if int64_t can hold it, and otherwise gives the type's lowest value.
template <typename From, typename To>
[[gnu::flatten]] bool TruncatingLoop(const void* x, const void* /*y*/, const void* /*z*/, void* out,
                                     int64_t count) {
  constexpr bool kIsByteOfFloat = sizeof(To) == 1 && std::is_same_v<From, float>;
  // The other conversions go through int64_t, whose vectors have as many lanes as those of double.
  using V =
      std::conditional_t<std::is_same_v<To, int32_t> || kIsByteOfFloat, VectorOf<From>, DoubleVec>;
  constexpr int64_t kStep = kLanesIn<V>;
  ForEachVector<kStep>(count, [&](int64_t i, int64_t available) {
    const auto real = Read<V>(static_cast<const From*>(x) + i, available);
    const auto lowest = Filled<V>(static_cast<From>(std::numeric_limits<To>::min()));
    const auto fits_int64 = (real >= From{-0x1p63}) & (real < From{0x1p63});
    To* to = static_cast<To*>(out) + i;
    if constexpr (std::is_same_v<To, int32_t>) {
      Write(to, Abs(real) < From{0x1p31} ? real : lowest, available);
    } else if constexpr (kIsByteOfFloat) {
      // The floats beyond int32_t are multiples of 256.
#if defined(__AVX2__) && !defined(__AVX512F__)
      // For those and for NaN, this instruction gives a low byte of zero by itself.
      if constexpr (std::is_unsigned_v<To>) {
        return StoreElements(to, Shortened<To>(std::bit_cast<IntVec>(_mm256_cvttps_epi32(real))),
                             available);
      }
#endif
      const V beyond = fits_int64 ? V() : lowest;
      const IntVec whole = __builtin_convertvector(Abs(real) < 0x1p31F ? real : beyond, IntVec);
      StoreElements(to, Shortened<To>(whole), available);
    } else {
      const auto whole = __builtin_convertvector(fits_int64 ? real : lowest, Lanes<int64_t, kStep>);
      StoreElements(to, __builtin_convertvector(whole, Lanes<To, kStep>), available);
    }
  });
  return true;
}

// The compiler finds better ways to widen and to pack lanes for a plain loop than for vectors. It
// does not vectorize bools, so those are bytes here.
template <typename From, typename To>
bool CastingLoop(const void* x, const void* /*y*/, const void* /*z*/, void* out, int64_t count) {
  const auto* from =
      static_cast<const std::conditional_t<std::is_same_v<From, bool>, uint8_t, From>*>(x);
  RUNNEL_VECTORIZE
  for (int64_t i = 0; i < count; ++i) {
    if constexpr (std::is_same_v<To, bool>) {
      static_cast<uint8_t*>(out)[i] = from[i] != 0 ? 1 : 0;
    } else {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): the bytes are numbers.
      static_cast<To*>(out)[i] = static_cast<To>(from[i]);
    }
  }
  return true;
}

template <typename T>
constexpr NarrowFloatLoops kNarrowFloatLoops = {.to_float = Loop<T, float, ToFloat<T>>,
                                                .from_float = Loop<float, T, FromFloat<T>>,
                                                .round = Loop<float, float, Round<T>>};

template <typename From, typename To>
constexpr ElementLoop LoopBetween() {
  if constexpr (std::is_same_v<From, To>) {
    return nullptr;
  } else if constexpr (kIsNarrowFloat<From>) {
    return kNarrowFloatLoops<From>.to_float;
  } else if constexpr (kIsNarrowFloat<To>) {
    return kNarrowFloatLoops<To>.from_float;
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> &&
                       !std::is_same_v<To, bool>) {
    return TruncatingLoop<From, To>;
  } else {
    return CastingLoop<From, To>;
  }
}

// These two give choose<T>() for the T of `type`, or null if the type is not one of theirs.
ElementLoop ForCommonType(DType type, auto choose) {
  if (type == DType::kFloat) return choose.template operator()<float>();
  if (type == DType::kDouble) return choose.template operator()<double>();
  if (type == DType::kInt32) return choose.template operator()<int32_t>();
  if (type == DType::kInt64) return choose.template operator()<int64_t>();
  if (type == DType::kUInt8) return choose.template operator()<uint8_t>();
  return type == DType::kBool ? choose.template operator()<bool>() : nullptr;
}

ElementLoop ForPartnerOfFloat(DType type, auto choose) {
  if (type == DType::kHalf) return choose.template operator()<Half>();
  if (type == DType::kBFloat16) return choose.template operator()<BFloat16>();
  if (type == DType::kInt8) return choose.template operator()<int8_t>();
  if (type == DType::kInt16) return choose.template operator()<int16_t>();
  if (type == DType::kUInt16) return choose.template operator()<uint16_t>();
  return ForCommonType(type, choose);
}

ElementLoop Between(DType from, DType to) {
  if (from == DType::kFloat) {
    return ForPartnerOfFloat(to, []<typename To>() { return LoopBetween<float, To>(); });
  }
  if (to == DType::kFloat) {
    return ForPartnerOfFloat(from, []<typename From>() { return LoopBetween<From, float>(); });
  }
  return ForCommonType(from, [to]<typename From>() {
    return ForCommonType(to, []<typename To>() { return LoopBetween<From, To>(); });
  });
}

}  // namespace

template <>
constinit const ConversionLoops kLoops<ConversionLoops, kThisInstructionSet> = {
    .half = kNarrowFloatLoops<Half>,
    .bfloat16 = kNarrowFloatLoops<BFloat16>,
    .between = Between,
};

}  // namespace runnel::simd
