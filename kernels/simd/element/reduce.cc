// The loops of ReductionLoops.
#include <cmath>
#include <limits>

#include "kernels/simd/element/extrema.h"
#include "kernels/simd/element/loops.h"

namespace runnel::simd {
namespace {

struct Sum {
  static constexpr float kIdentity = -0.0F;
  static Vec Combine(Vec a, Vec b) { return a + b; }
  static float OfLanes(Vec v) { return SumOfLanes(v); }
};

struct Largest {
  static constexpr float kIdentity = -std::numeric_limits<float>::infinity();
  static Vec Combine(Vec a, Vec b) { return MaxOrNan(a, b); }
  static float OfLanes(Vec v) {
    const bool has_nan = SumOfLanes(v != v ? Splat(1) : Splat(0)) > 0;
    return has_nan ? std::numeric_limits<float>::quiet_NaN() : MaxOfLanes(v);
  }
};

struct Smallest {
  static constexpr float kIdentity = std::numeric_limits<float>::infinity();
  static Vec Combine(Vec a, Vec b) { return MinOrNan(a, b); }
  static float OfLanes(Vec v) { return -Largest::OfLanes(-v); }
};

// Combines term(row[i]) over a row. Four chains hide the latency of Combine.
template <typename Reducer, typename Term>
RUNNEL_INLINE float ReduceRow(const float* row, int64_t length, Term term) {
  const Vec identity = Splat(Reducer::kIdentity);
  Vec totals[4] = {identity, identity, identity, identity};
  int64_t i = 0;
  for (; i + 4 * kLanes <= length; i += 4 * kLanes) {
    RUNNEL_UNROLL
    for (int v = 0; v < 4; ++v) {
      totals[v] = Reducer::Combine(totals[v], term(Load(row + i + v * kLanes)));
    }
  }
  Vec total = Reducer::Combine(Reducer::Combine(totals[0], totals[1]),
                               Reducer::Combine(totals[2], totals[3]));
  for (; i + kLanes <= length; i += kLanes) total = Reducer::Combine(total, term(Load(row + i)));
  if (const int64_t rest = length - i; rest > 0) {
    total = Reducer::Combine(total, FirstLanes(rest) ? term(LoadPartial(row + i, rest)) : identity);
  }
  return Reducer::OfLanes(total);
}

template <typename Reducer>
void ReduceRows(const void* in, void* out, int64_t num_rows, int64_t length) {
  for (int64_t row = 0; row < num_rows; ++row) {
    static_cast<float*>(out)[row] = ReduceRow<Reducer>(static_cast<const float*>(in) + row * length,
                                                       length, [](Vec x) { return x; });
  }
}

// Reduces the next kVectors vectors of columns, in registers.
template <typename Reducer, int kVectors>
void ReduceStrip(const float* in, float* out, int64_t length, int64_t stride) {
  Vec totals[kVectors];
  RUNNEL_UNROLL
  for (int v = 0; v < kVectors; ++v) totals[v] = Load(in + v * kLanes);
  for (int64_t i = 1; i < length; ++i) {
    RUNNEL_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      totals[v] = Reducer::Combine(totals[v], Load(in + i * stride + v * kLanes));
    }
  }
  RUNNEL_UNROLL
  for (int v = 0; v < kVectors; ++v) Store(out + v * kLanes, totals[v]);
}

template <typename Reducer>
void ReduceColumns(const void* in, void* out, int64_t num_columns, int64_t length, int64_t stride) {
  const auto* from = static_cast<const float*>(in);
  auto* to = static_cast<float*>(out);
  int64_t c = 0;
  for (; c + 8 * kLanes <= num_columns; c += 8 * kLanes) {
    ReduceStrip<Reducer, 8>(from + c, to + c, length, stride);
  }
  if (c + 4 * kLanes <= num_columns) {
    ReduceStrip<Reducer, 4>(from + c, to + c, length, stride);
    c += 4 * kLanes;
  }
  for (; c + kLanes <= num_columns; c += kLanes) {
    ReduceStrip<Reducer, 1>(from + c, to + c, length, stride);
  }
  if (const int64_t rest = num_columns - c; rest > 0) {
    Vec total = LoadPartial(from + c, rest);
    for (int64_t i = 1; i < length; ++i) {
      total = Reducer::Combine(total, LoadPartial(from + c + i * stride, rest));
    }
    StorePartial(to + c, total, rest);
  }
}

void LayerNorm(const float* in, const float* scale, const float* offset, float epsilon, float* out,
               int64_t num_rows, int64_t length) {
  const auto count = static_cast<float>(length);
  for (int64_t row = 0; row < num_rows; ++row, in += length, out += length) {
    const float mean = ReduceRow<Sum>(in, length, [](Vec x) { return x; }) / count;
    const float variance =
        ReduceRow<Sum>(in, length, [mean](Vec x) { return (x - mean) * (x - mean); }) / count;
    const float inverse_deviation = 1 / std::sqrt(variance + epsilon);
    for (int64_t i = 0; i < length; i += kLanes) {
      const int64_t rest = length - i;
      const Vec normal = (LoadUpTo(in + i, rest) - mean) * inverse_deviation;
      StoreUpTo(out + i, MulAdd(normal, LoadUpTo(scale + i, rest), LoadUpTo(offset + i, rest)),
                rest);
    }
  }
}

}  // namespace

template <>
constinit const ReductionLoops kLoops<ReductionLoops, kThisInstructionSet> = {
    .sum = {ReduceRows<Sum>, ReduceColumns<Sum>},
    .max = {ReduceRows<Largest>, ReduceColumns<Largest>},
    .min = {ReduceRows<Smallest>, ReduceColumns<Smallest>},
    .layer_norm = LayerNorm,
};

}  // namespace runnel::simd
