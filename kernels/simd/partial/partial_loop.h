// Makes the loops of loops.h from functions of vectors that give NaN to decline an element.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "kernels/simd/partial/loops.h"
#include "kernels/simd/typed_math.h"

namespace runnel::simd {

// The lanes that are declined. The results of an integer type T are given its mark there.
template <typename T, typename V>
RUNNEL_INLINE auto MarkDeclined(V& results) {
  if constexpr (HasParts<V>) {
    return (results.real != results.real) | (results.imag != results.imag);
  } else if constexpr (std::is_integral_v<T>) {
    constexpr auto kMark = static_cast<double>(std::numeric_limits<T>::min());
    const auto fits = Abs(results) < -kMark;
    results = fits ? results : Filled<V>(kMark);
    return ~fits;
  } else {
    return results != results;
  }
}

// The functions are long, so one copy serves both the whole vectors and the last one.
template <typename T, typename V, typename Result, typename Function>
[[gnu::flatten, gnu::noinline]] bool PartialLoop(const void* x, [[maybe_unused]] const void* y,
                                                 const void* /*z*/, void* out, int64_t count) {
  uint32_t declined = 0;
  for (int64_t i = 0; i < count; i += kLanesIn<V>) {
    const auto read = [&](const void* from) {
      return Read<V>(static_cast<const T*>(from) + i, count - i);
    };
    auto results = [&] {
      if constexpr (std::is_invocable_v<Function, V>) {
        return Function()(read(x));
      } else {
        return Function()(read(x), read(y));
      }
    }();
    const uint32_t lanes = LaneBits(MarkDeclined<Result>(results));
    declined |= count - i < kLanesIn<V> ? lanes & ((1U << (count - i)) - 1) : lanes;
    Write(static_cast<Result*>(out) + i, results, count - i);
  }
  return declined == 0;
}

// The loop over elements of type T, which are computed in vectors V, of a function of one or two.
template <typename T, typename V = VectorOf<T>, typename Result = T, typename Function>
constexpr ElementLoop PartialLoopOf(Function /*function*/) {
  return PartialLoop<T, V, Result, Function>;
}

// The same for a function of one vector of floats that is one long chain of steps.
template <typename Function>
RUNNEL_INTERLEAVED bool LongPartialLoop(const void* x, const void* /*y*/, const void* /*z*/,
                                        void* out, int64_t count) {
  const auto* from = static_cast<const float*>(x);
  auto* to = static_cast<float*>(out);
  IntVec declined = {};
  const int64_t done =
      kLanes * MapInterleaved<Vec, 2>(from, to, count / kLanes, kLanes, [&](Vec v) {
        Vec results = Function()(v);
        declined |= MarkDeclined<float>(results);
        return results;
      });
  return PartialLoop<float, Vec, float, Function>(from + done, nullptr, nullptr, to + done,
                                                  count - done) &&
         LaneBits(declined) == 0;
}

template <typename Function>
constexpr ElementLoop LongPartialLoopOf(Function function) {
  if constexpr (kInterleavingPays) {
    return LongPartialLoop<Function>;
  } else {
    return PartialLoopOf<float>(function);
  }
}

// Declines the results that overflowed, perhaps only on the way.
template <typename V>
RUNNEL_INLINE V IfFinite(V results) {
  return NanUnless(IsFinite(results), results);
}

}  // namespace runnel::simd
