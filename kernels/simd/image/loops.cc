// Long rows take whole vectors. A pixel of a few channels takes a vector of four floats.
#include "kernels/simd/image/loops.h"

#include <algorithm>
#include <cstdint>

#include "kernels/simd/lanes.h"

namespace runnel::simd {
namespace {

constexpr int64_t kPixelLanes = 4;
using Pixel [[gnu::vector_size(kPixelLanes * sizeof(float))]] = float;

RUNNEL_INLINE Pixel LoadPixel(const float* from) {
  Pixel pixel;
  __builtin_memcpy(&pixel, from, sizeof(pixel));
  return pixel;
}

// Images are often truncated to integers next, so the rounding must not depend on the processor.
template <typename V>
RUNNEL_INLINE V Interpolated(V from, V to, float fraction) {
  return from + Rounded((to - from) * fraction);
}

[[gnu::flatten]] void Interpolate(const float* from, const float* to, float fraction, int64_t count,
                                  float* out) {
  ForEachLanes<float>(count, [&](int64_t i, auto lanes) {
    const Vec result = Interpolated(LoadLanes(from + i, lanes), LoadLanes(to + i, lanes), fraction);
    StoreLanes(out + i, result, lanes);
  });
}

[[gnu::flatten]] void Stretch(const float* row, int64_t channels, std::span<const Between> places,
                              float* out) {
  const Between* place = places.data();
  const Between* end = place + places.size();
  if (channels <= kPixelLanes) {
    // Each vector spills into the next pixels, so the last few must go the slower way.
    const Between* last_whole = end;
    const int64_t spill = (kPixelLanes - 1) / channels;
    while (last_whole > place &&
           (end - last_whole < spill || last_whole[-1].after + spill > end[-1].after)) {
      --last_whole;
    }
    for (; place < last_whole; ++place, out += channels) {
      const Pixel pixel = Interpolated(LoadPixel(row + place->before * channels),
                                       LoadPixel(row + place->after * channels), place->fraction);
      __builtin_memcpy(out, &pixel, sizeof(pixel));
    }
  }
  for (; place < end; ++place, out += channels) {
    Interpolate(row + place->before * channels, row + place->after * channels, place->fraction,
                channels, out);
  }
}

void Widen(const uint8_t* bytes, int64_t count, float* __restrict out) {
  for (int64_t i = 0; i < count; ++i) out[i] = bytes[i];
}

// The last of the vectors has `last_count` floats.
template <int kVectors>
RUNNEL_INLINE void SumVectors(const float* in, int64_t stride, std::span<const WeightedRow> terms,
                              int64_t last_count, float* out) {
  Vec sums[kVectors] = {};
  for (const WeightedRow& term : terms) {
    const float* from = in + term.row * stride;
    RUNNEL_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      sums[v] += term.weight * LoadUpTo(from + v * kLanes, v + 1 < kVectors ? kLanes : last_count);
    }
  }
  RUNNEL_UNROLL
  for (int v = 0; v < kVectors; ++v) {
    StoreUpTo(out + v * kLanes, sums[v], v + 1 < kVectors ? kLanes : last_count);
  }
}

void SumTriples(const float* in, const WeightedRow* terms, std::span<const int64_t> starts,
                float* out) {
  using Quad [[gnu::vector_size(4 * sizeof(float))]] = float;
  for (size_t row = 0; row + 1 < starts.size(); ++row, out += 3) {
    Quad sum = {};
    const auto add = [&](const WeightedRow& term) {
      Quad quad;
      __builtin_memcpy(&quad, in + 3 * term.row, sizeof(quad));
      sum += term.weight * quad;
    };
    int64_t next = starts[row];
    const int64_t end = starts[row + 1];
    for (; next + 4 <= end; next += 4) {
      RUNNEL_UNROLL
      for (int i = 0; i < 4; ++i) add(terms[next + i]);
    }
    for (; next < end; ++next) add(terms[next]);
    // The next row overwrites the fourth float.
    if (row + 2 < starts.size()) {
      __builtin_memcpy(out, &sum, sizeof(sum));
    } else {
      for (int i = 0; i < 3; ++i) out[i] = sum[i];
    }
  }
}

void SumRows(const float* in, int64_t count, const WeightedRow* terms,
             std::span<const int64_t> starts, float* out) {
  constexpr int64_t kBlock = 4 * kLanes;
  for (size_t row = 0; row + 1 < starts.size(); ++row, out += count) {
    const std::span row_terms(terms + starts[row], terms + starts[row + 1]);
    if (count == 1) {
      float sum = 0;
      for (const WeightedRow& term : row_terms) sum += term.weight * in[term.row];
      *out = sum;
      continue;
    }
    int64_t i = 0;
    for (; i + kBlock <= count; i += kBlock)
      SumVectors<4>(in + i, count, row_terms, kLanes, out + i);
    const int64_t rest = count - i;
    if (rest > 3 * kLanes) {
      SumVectors<4>(in + i, count, row_terms, rest - 3 * kLanes, out + i);
    } else if (rest > 2 * kLanes) {
      SumVectors<3>(in + i, count, row_terms, rest - 2 * kLanes, out + i);
    } else if (rest > kLanes) {
      SumVectors<2>(in + i, count, row_terms, rest - kLanes, out + i);
    } else if (rest > 0) {
      SumVectors<1>(in + i, count, row_terms, rest, out + i);
    }
  }
}

// Lane i of the result is lane kSource(i) of three vectors laid end to end.
template <auto kSource>
RUNNEL_INLINE Vec FromThree(Vec a, Vec b, Vec c) {
  constexpr auto kFromFirstTwo = [](int lane, int lanes) {
    return kSource(lane) < 2 * lanes ? kSource(lane) : -1;
  };
  constexpr auto kFromThird = [](int lane, int lanes) {
    return kSource(lane) < 2 * lanes ? lane : kSource(lane) - lanes;
  };
  return Shuffled<kFromThird>(Shuffled<kFromFirstTwo>(a, b), c);
}

template <int kChannel>
constexpr int OfChannel(int lane) {
  return 3 * lane + kChannel;
}

template <int kVector>
constexpr int OfPixels(int lane) {
  const int place = kVector * kLanes + lane;
  return place % 3 * kLanes + place / 3;
}

[[gnu::flatten]] void MapColors(ColorMap map, float amount, const float* in, int64_t pixels,
                                float* out) {
  for (int64_t i = 0; i < 3 * pixels; i += 3 * kLanes) {
    const auto available = [&](int v) { return std::max<int64_t>(3 * pixels - i - v * kLanes, 0); };
    const Vec a = LoadUpTo(in + i, available(0));
    const Vec b = LoadUpTo(in + i + kLanes, available(1));
    const Vec c = LoadUpTo(in + i + 2 * kLanes, available(2));
    const auto [first, second, third] =
        MappedColor<Vec>(map,
                         {FromThree<OfChannel<0>>(a, b, c), FromThree<OfChannel<1>>(a, b, c),
                          FromThree<OfChannel<2>>(a, b, c)},
                         Splat(amount));
    StoreUpTo(out + i, FromThree<OfPixels<0>>(first, second, third), available(0));
    StoreUpTo(out + i + kLanes, FromThree<OfPixels<1>>(first, second, third), available(1));
    StoreUpTo(out + i + 2 * kLanes, FromThree<OfPixels<2>>(first, second, third), available(2));
  }
}

}  // namespace

template <>
constinit const ImageLoops kLoops<ImageLoops, kThisInstructionSet> = {.interpolate = Interpolate,
                                                                      .stretch = Stretch,
                                                                      .widen = Widen,
                                                                      .sum_rows = SumRows,
                                                                      .sum_triples = SumTriples,
                                                                      .map_colors = MapColors};

}  // namespace runnel::simd
