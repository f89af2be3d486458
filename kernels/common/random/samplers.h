// Turns the words of Philox into samples, alike on the CPU and on a GPU.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernels/common/random/unit_samples.h"

namespace runnel {

// An op moves its stream on by this many blocks for each sample, however few it needs.
inline constexpr uint64_t kBlocksPerSample = 256;

enum class Distribution : uint8_t {
  kUniform,          // Floats in [0, 1).
  kNormal,           // Floats of mean 0 and deviation 1.
  kTruncatedNormal,  // Those of them within two deviations.
  kAnyInteger,       // 32-bit or 64-bit integers.
  kIntegerRange,     // Those in [minval, maxval).
};

// Each of the next three turns one block's words into kSamplesPerBlock samples.
struct UniformSampler {
  template <typename T>
  RN_HOST_DEVICE void operator()(const uint32_t* words, T* out) const {
    for (int64_t i = 0; i < kSamplesPerBlock<T>; ++i) {
      out[i] = T(UnitInterval<T>(words + i * kWordsPerSample<T>));
    }
  }
};

struct NormalSampler {
  template <typename T>
  RN_HOST_DEVICE void operator()(const uint32_t* words, T* out) const {
    for (int64_t i = 0; i < kSamplesPerBlock<T>; i += 2) {
      const auto pair = NormalPair<RealOf<T>>(words + i * kWordsPerSample<T>);
      out[i] = T(pair[0]);
      out[i + 1] = T(pair[1]);
    }
  }
};

// Gives low + bits % range. A range of zero stands for all values.
template <typename Unsigned>
class IntegerSampler {
 public:
  IntegerSampler() = default;
  IntegerSampler(Unsigned low, Unsigned range)
      : low_(range == 0 ? 0 : low),
        range_(range),
        reciprocal_(range == 0 ? 0 : ~Unsigned{0} / range) {}

  RN_HOST_DEVICE void operator()(const uint32_t* words, Unsigned* out) const {
    using Wide = std::conditional_t<sizeof(Unsigned) == sizeof(uint32_t), uint64_t, __uint128_t>;
    for (int64_t i = 0; i < kSamplesPerBlock<Unsigned>; ++i) {
      Unsigned bits = words[i * kWordsPerSample<Unsigned>];
      if constexpr (kWordsPerSample<Unsigned> == 2) bits |= Unsigned{words[2 * i + 1]} << 32;
      // A product is much quicker than a division, and gives the quotient or one less.
      const auto quotient = static_cast<Unsigned>(Wide{bits} * reciprocal_ >> 8 * sizeof(Unsigned));
      const Unsigned rest = bits - quotient * range_;
      out[i] = low_ + (rest >= range_ ? rest - range_ : rest);
    }
  }

 private:
  Unsigned low_ = 0;
  Unsigned range_ = 0;
  Unsigned reciprocal_ = 0;
};

// Rejection uses a varying number of words, so each group of kSamplesPerBlock truncated samples has
// a stretch of this many blocks to itself.
template <typename T>
inline constexpr uint64_t kBlocksPerGroup =
    kSamplesPerBlock<T> * kBlocksPerSample / Philox::kBlockWords;

// Fills one such group among `count` samples.
template <typename T>
RN_HOST_DEVICE void SampleTruncatedNormal(const Philox& stream, int64_t group, T* samples,
                                          int64_t count) {
  constexpr int64_t kGroup = kSamplesPerBlock<T>;
  PhiloxWords source(stream.Skipped(group * kBlocksPerGroup<T>));
  const int64_t stop = std::min(count, (group + 1) * kGroup);
  for (int64_t next = group * kGroup; next < stop;) {
    uint32_t words[2 * kWordsPerSample<T>];
    for (uint32_t& word : words) word = source.Next();
    for (const auto sample : NormalPair<RealOf<T>>(words)) {
      if (std::abs(sample) < 2 && next < stop) samples[next++] = T(sample);
    }
  }
}

}  // namespace runnel
