// Rounds the operands of reduced products. These are the packing functions of reduced.h.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <utility>

#include "kernels/simd/narrow_vector.h"
#include "kernels/simd/product/reduced.h"

namespace runnel::simd {

// Calls visit(channel, available) for each vector of the chunks that hold `channels`.
template <typename Visit>
RUNNEL_INLINE void ForEachVectorOfChunks(int64_t channels, Visit visit) {
  int64_t i = 0;
  for (; i + kLanes <= channels; i += kLanes) visit(i, kLanes);
  for (; i < channels || i % kChunkChannels != 0; i += kLanes) {
    visit(i, std::max<int64_t>(channels - i, 0));
  }
}

// Where an element of type T goes.
template <typename T>
RUNNEL_INLINE T* PlaceOf(float* words, int64_t plane_words, int64_t row, uint64_t channel) {
  return reinterpret_cast<T*>(words + channel / kChunkChannels * plane_words) +
         row * kChunkChannels + channel % kChunkChannels;
}

// Stores convert(vector) for each vector of the rows, as elements of type T.
template <typename T, auto kConvert>
bool PackConverted(const RowPacking& given) {
  const RowPacking packing = given;  // The stores could otherwise change the fields.
  for (int64_t row = 0; row < packing.rows; ++row) {
    const float* from = packing.from + row * packing.row_stride;
    ForEachVectorOfChunks(packing.channels, [&](int64_t i, int64_t available) {
      StoreElements(PlaceOf<T>(packing.words, packing.plane_words, row, i),
                    kConvert(LoadUpTo(from + i, available)), kLanes);
    });
  }
  return true;
}

inline float PackBFloat16Column(float* values, int64_t taps, int64_t channels,
                                const float* /*factors*/, float* words) {
  for (int64_t i = 0; i < taps * channels; i += kLanes) {
    StoreNarrowed<BFloat16>(words + i / 2, Load(values + i), kLanes);
  }
  return 1;
}

// The sums and differences of lanes that are kDistance apart, and so on for each larger distance.
template <int kDistance = 1>
RUNNEL_INLINE Vec MixLanes(Vec v) {
  if constexpr (kDistance == kLanes) {
    return v;
  } else {
    return [&]<int... kLane>(std::integer_sequence<int, kLane...>) {
      const Vec signs = {((kLane & kDistance) == 0 ? 1.0F : -1.0F)...};
      const Vec partners = __builtin_shufflevector(v, v, (kLane ^ kDistance)...);
      return MixLanes<2 * kDistance>(MulAdd(v, signs, partners));
    }(std::make_integer_sequence<int, kLanes>());
  }
}

// Multiplies rows by their factors and mixes them, and keeps the largest magnitude of the results.
class Mixer {
 public:
  // Fills whole chunks of `to`, which may be `from`.
  RUNNEL_INLINE void MixRow(const float* from, int64_t channels, const float* factors, float* to) {
    int64_t i = 0;
    for (; i + kMaxMixedChannels <= channels; i += kMaxMixedChannels) {
      MixBlock<kMaxMixedChannels>(from + i, kMaxMixedChannels, factors + i, to + i);
    }
    if (i < channels) MixRest<kMaxMixedChannels>(from + i, channels - i, factors + i, to + i);
  }

  // What the largest magnitude is worth as level 127, or NaN if sums of levels might overflow.
  RUNNEL_INLINE float Step() const {
    constexpr float kLimit = 0x1p100F;
    // Those of NaNs are larger still, and would get lost in a maximum of floats.
    const IntVec limit = std::bit_cast<IntVec>(Splat(kLimit));
    const float largest = MaxOfLanes(std::bit_cast<Vec>(largest_ < limit ? largest_ : limit));
    return largest < kLimit ? std::max(largest, 1 / kLimit) * (1.0F / 127)
                            : std::numeric_limits<float>::quiet_NaN();
  }

 private:
  template <int64_t kLength>
  RUNNEL_INLINE void MixRest(const float* from, int64_t rest, const float* factors, float* to) {
    int64_t done = 0;
    if (rest > kLength - kChunkChannels) {
      MixBlock<kLength>(from, rest, factors, to);
      done = kLength;
    }
    if constexpr (kLength > kChunkChannels) {
      if (done < rest) MixRest<kLength / 2>(from + done, rest - done, factors + done, to + done);
    }
  }

  // Only the last chunk may lack some of its channels.
  template <int64_t kLength>
  RUNNEL_INLINE void MixBlock(const float* from, int64_t available, const float* factors,
                              float* to) {
    constexpr int kVectors = kLength / kLanes;
    Vec block[kVectors];
    RUNNEL_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      const int64_t at = v * kLanes;
      const Vec x = at < kLength - kChunkChannels
                        ? Load(from + at)
                        : LoadUpTo(from + at, std::max<int64_t>(available - at, 0));
      block[v] = MixLanes(x * Load(factors + at));
    }
    RUNNEL_UNROLL
    for (int distance = 1; distance < kVectors; distance *= 2) {
      RUNNEL_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        if ((v & distance) != 0) continue;
        const Vec sum = block[v] + block[v + distance];
        block[v + distance] = block[v] - block[v + distance];
        block[v] = sum;
      }
    }
    RUNNEL_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      Store(to + v * kLanes, block[v]);
      const auto magnitude = std::bit_cast<IntVec>(Abs(block[v]));
      largest_ = magnitude > largest_ ? magnitude : largest_;
    }
  }

  IntVec largest_ = {};  // The bits of floats.
};

// The nearest whole numbers to x * per_step, plus kOffset, modulo 256.
template <int32_t kOffset>
RUNNEL_INLINE Lanes<uint8_t> Levels(Vec x, Vec per_step) {
  constexpr float kRounder = 0x1.8p23F + kOffset;  // Leaves the level in the lowest bits.
  return Shortened<uint8_t>(std::bit_cast<IntVec>(MulAdd(x, per_step, Splat(kRounder))));
}

// Stores convert(levels) for each vector of the rows, as one element of type T for each channel.
template <int32_t kOffset, typename T, auto kConvert>
bool PackLevels(const RowPacking& given) {
  const RowPacking packing = given;  // The stores could otherwise change the fields.
  const int64_t padded = (packing.channels + kChunkChannels - 1) / kChunkChannels * kChunkChannels;
  bool holds_all = true;
  // Several short rows at a time, so that no row's levels wait for its step.
  const int64_t group = std::max<int64_t>(1, kLeastScratch / padded);
  for (int64_t first = 0; first < packing.rows; first += group) {
    const int64_t end = std::min(first + group, packing.rows);
    float* mixed = packing.scratch;
    for (int64_t row = first; row < end; ++row, mixed += padded) {
      Mixer mixer;
      mixer.MixRow(packing.from + row * packing.row_stride, packing.channels, packing.factors,
                   mixed);
      packing.steps[row] = mixer.Step();
    }
    mixed = packing.scratch;
    for (int64_t row = first; row < end; ++row, mixed += padded) {
      holds_all &= packing.steps[row] > 0;
      const Vec per_step = Splat(1 / packing.steps[row]);
      for (int64_t i = 0; i < padded; i += kLanes) {
        StoreElements(PlaceOf<T>(packing.words, packing.plane_words, row, i),
                      kConvert(Levels<kOffset>(Load(mixed + i), per_step)), kLanes);
      }
    }
  }
  return holds_all;
}

template <typename Arithmetic>
float PackLevelsColumn(float* values, int64_t taps, int64_t channels, const float* factors,
                       float* words) {
  Mixer mixer;
  for (int64_t i = 0; i < taps * channels; i += channels) {
    mixer.MixRow(values + i, channels, factors, values + i);
  }
  float step = mixer.Step();
  if constexpr (requires { Arithmetic::LeastStep; })
    step = std::max(step, Arithmetic::LeastStep(values, taps * channels));
  const Vec per_step = Splat(1 / step);
  for (int64_t i = 0; i < taps * channels; i += kLanes) {
    StoreElements(reinterpret_cast<uint8_t*>(words) + i, Levels<0>(Load(values + i), per_step),
                  kLanes);
  }
  return step;
}

}  // namespace runnel::simd
