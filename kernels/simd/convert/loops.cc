// The loops of ConversionLoops.
#include "kernels/simd/convert/loops.h"

#include <cstdint>

#include "kernels/simd/narrow_vector.h"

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

void Int8ToFloat(const int8_t* from, float* to, int64_t available) {
  const IntVec whole = Extended<int8_t>(LoadElements<Lanes<int8_t>>(from, available));
  StoreUpTo(to, __builtin_convertvector(whole, Vec), available);
}

// A number wraps around if int64_t can hold it, and otherwise gives the lowest int8_t. The floats
// beyond int32_t are multiples of 256.
void FloatToInt8(const float* from, int8_t* to, int64_t available) {
  const Vec x = LoadUpTo(from, available);
  const Vec beyond = (x >= -0x1p63F) & (x < 0x1p63F) ? Vec{} : Splat(INT8_MIN);
  const IntVec whole = __builtin_convertvector(Abs(x) < 0x1p31F ? x : beyond, IntVec);
  const auto halves = __builtin_convertvector(whole, Lanes<int16_t>);
  StoreElements(to, __builtin_convertvector(halves, Lanes<int8_t>), available);
}

template <typename T>
constexpr NarrowFloatLoops kNarrowFloatLoops = {.to_float = Loop<T, float, ToFloat<T>>,
                                                .from_float = Loop<float, T, FromFloat<T>>,
                                                .round = Loop<float, float, Round<T>>};

}  // namespace

template <>
constinit const ConversionLoops kLoops<ConversionLoops, kThisInstructionSet> = {
    .half = kNarrowFloatLoops<Half>,
    .bfloat16 = kNarrowFloatLoops<BFloat16>,
    .int8_to_float = Loop<int8_t, float, Int8ToFloat>,
    .float_to_int8 = Loop<float, int8_t, FloatToInt8>,
};

}  // namespace runnel::simd
