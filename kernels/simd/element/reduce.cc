// The loops of ReductionLoops.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <type_traits>

#include "kernels/simd/element/extrema.h"
#include "kernels/simd/element/loops.h"
#include "kernels/simd/typed_vector.h"

namespace runnel::simd {
namespace {

struct Sum {
  template <typename T>
  static constexpr T kIdentity = static_cast<T>(-T{0});
  template <typename V>
  V operator()(V a, V b) const {
    return a + b;
  }
};

struct Product {
  template <typename T>
  static constexpr T kIdentity = 1;
  template <typename V>
  V operator()(V a, V b) const {
    return a * b;
  }
};

template <typename T>
using TotalOf = LaneOf<VectorOf<T>>;

template <typename Reducer, typename T>
RUNNEL_INLINE VectorOf<T> Identity() {
  return Filled<VectorOf<T>>(Reducer::template kIdentity<TotalOf<T>>);
}

// Combines term(row[i], r) over each row r of kRows that are `gap` elements apart. Two chains in
// each hide the latency of combining. A row's result does not depend on kRows.
template <typename Reducer, int kRows, typename T, typename Term>
RUNNEL_INLINE std::array<TotalOf<T>, kRows> ReduceTogether(const T* row, int64_t gap,
                                                           int64_t length, Term term) {
  using V = VectorOf<T>;
  constexpr int64_t kStep = kLanesIn<V>;
  constexpr int kChains = 2;
  const Reducer combine;
  const V identity = Identity<Reducer, T>();
  V totals[kRows][kChains];
  const auto each_row = [&](auto visit) {
    RUNNEL_UNROLL
    for (int r = 0; r < kRows; ++r) visit(totals[r], row + r * gap, r);
  };
  const auto add = [&](int chain, auto read) {
    each_row([&](V* chains, const T* from, int r) {
      chains[chain] = combine(chains[chain], read(from, r));
    });
  };
  RUNNEL_UNROLL
  for (int c = 0; c < kChains; ++c)
    each_row([&](V* chains, const T*, int) { chains[c] = identity; });
  int64_t i = 0;
  const auto whole = [&](const T* from, int r) { return term(Read<V>(from + i, kStep), r); };
  while (i + kChains * kStep <= length) {
    RUNNEL_UNROLL
    for (int c = 0; c < kChains; ++c, i += kStep) add(c, whole);
  }
  for (; i + kStep <= length; i += kStep) add(0, whole);
  if (const int64_t rest = length - i; rest > 0 && i > 0) {
    // The last whole vector is quicker to read than a part of one.
    i = length - kStep;
    add(0,
        [&](const T* from, int r) { return FirstLanesOr(identity, kStep - rest, whole(from, r)); });
  } else if (rest > 0) {
    add(0, [&](const T* from, int r) {
      return FirstLanesOr(term(Read<V>(from, rest), r), rest, identity);
    });
  }
  std::array<TotalOf<T>, kRows> results;
  each_row([&](V* chains, const T*, int r) {
    RUNNEL_UNROLL
    for (int c = 1; c < kChains; ++c) chains[0] = combine(chains[0], chains[c]);
    results[r] = FoldLanes(chains[0], combine);
  });
  return results;
}

// Memory is quickest read in several long streams, so each goes through a quarter of the rows.
template <typename Reducer, typename T>
[[gnu::flatten]] void ReduceRows(const void* in, void* out, int64_t num_rows, int64_t length) {
  constexpr int kStreams = 4;
  const auto* rows = static_cast<const T*>(in);
  auto* totals = static_cast<TotalOf<T>*>(out);
  const auto same = [](VectorOf<T> x, int) { return x; };
  const int64_t spacing = num_rows / kStreams;
  for (int64_t row = 0; row < spacing; ++row) {
    const auto results =
        ReduceTogether<Reducer, kStreams>(rows + row * length, spacing * length, length, same);
    RUNNEL_UNROLL
    for (int r = 0; r < kStreams; ++r) totals[row + r * spacing] = results[r];
  }
  for (int64_t row = kStreams * spacing; row < num_rows; ++row) {
    totals[row] = ReduceTogether<Reducer, 1>(rows + row * length, 0, length, same)[0];
  }
}

// Reads four rows at a time into a strip of totals that stays in the L1 cache.
template <typename Reducer, typename T>
[[gnu::flatten]] void ReduceColumns(const void* in, void* out, int64_t num_columns, int64_t length,
                                    int64_t stride) {
  using V = VectorOf<T>;
  constexpr int64_t kStep = kLanesIn<V>;
  constexpr int64_t kStrip = 8192 / sizeof(TotalOf<T>);
  const Reducer combine;
  V totals[kStrip / kStep];
  for (int64_t first = 0; first < num_columns; first += kStrip) {
    const int64_t width = std::min(kStrip, num_columns - first);
    const T* strip = static_cast<const T*>(in) + first;
    // The rows that make no group of four go first, and start the totals.
    const int64_t row = (length - 1) % 4 + 1;
    for (int64_t c = 0, v = 0; c < width; c += kStep, ++v) {
      V total = Identity<Reducer, T>();
      for (int64_t i = 0; i < row; ++i) {
        total = combine(total, Read<V>(strip + i * stride + c, width - c));
      }
      totals[v] = total;
    }
    // Memory is quickest read in long streams. Short rows make one, and long ones make four.
    const int64_t num_groups = (length - row) / 4;
    const bool is_short = width * sizeof(T) < 2048;
    const int64_t gap = is_short ? stride : num_groups * stride;
    for (int64_t group = 0; group < num_groups; ++group) {
      const T* from = strip + (row + (is_short ? 4 * group : group)) * stride;
      V* total = totals;
      ForEachVector<kStep>(width, [&](int64_t c, int64_t available) {
        const auto read = [&](int i) { return Read<V>(from + i * gap + c, available); };
        *total = combine(*total, combine(combine(read(0), read(1)), combine(read(2), read(3))));
        ++total;
      });
    }
    for (int64_t c = 0, v = 0; c < width; c += kStep, ++v) {
      Write(static_cast<TotalOf<T>*>(out) + first + c, totals[v], width - c);
    }
  }
}

template <typename Reducer, typename T>
[[gnu::flatten]] void ScatterRows(const LabelledRows& rows, int64_t first_label, int64_t end_label,
                                  void* totals) {
  using V = VectorOf<T>;
  constexpr int64_t kStep = kLanesIn<V>;
  const auto [elements, labels, num_rows, width] = rows;
  const auto for_each_row = [&](auto visit) {
    for (int64_t i = 0; i < num_rows; ++i) {
      if (labels[i] < first_label || labels[i] >= end_label) continue;
      visit(static_cast<const T*>(elements) + i * width,
            static_cast<TotalOf<T>*>(totals) + labels[i] * width);
    }
  };
  if (width == 1) {
    return for_each_row(
        [](const T* from, TotalOf<T>* to) { *to = Reducer()(*to, TotalOf<T>{*from}); });
  }
  for_each_row([&](const T* from, TotalOf<T>* to) {
    ForEachVector<kStep>(width, [&](int64_t c, int64_t available) {
      Write(to + c, Reducer()(Read<V>(to + c, available), Read<V>(from + c, available)), available);
    });
  });
}

template <int kRows>
[[gnu::flatten]] void NormalizeRows(const float* in, const float* scale, const float* offset,
                                    float epsilon, float* out, int64_t length) {
  const auto means_of = [&](auto term) {
    auto means = ReduceTogether<Sum, kRows>(in, length, length, term);
    for (float& mean : means) mean /= static_cast<float>(length);
    return means;
  };
  const auto means = means_of([](Vec x, int) { return x; });
  auto factors = means_of([&](Vec x, int r) { return (x - means[r]) * (x - means[r]); });
  for (float& factor : factors) factor = 1 / std::sqrt(factor + epsilon);
  ForEachVector(length, [&](int64_t i, int64_t available) {
    const Vec scales = LoadUpTo(scale + i, available);
    const Vec offsets = LoadUpTo(offset + i, available);
    RUNNEL_UNROLL
    for (int r = 0; r < kRows; ++r) {
      const Vec normal = (LoadUpTo(in + r * length + i, available) - means[r]) * factors[r];
      StoreUpTo(out + r * length + i, MulAdd(normal, scales, offsets), available);
    }
  });
}

// The steps of one row wait for one another, so several rows take them together.
void LayerNorm(const float* in, const float* scale, const float* offset, float epsilon, float* out,
               int64_t num_rows, int64_t length) {
  constexpr int kRows = 4;
  for (int64_t row = 0; row < num_rows;) {
    const bool has_several = row + kRows <= num_rows;
    (has_several ? NormalizeRows<kRows> : NormalizeRows<1>)(in + row * length, scale, offset,
                                                            epsilon, out + row * length, length);
    row += has_several ? kRows : 1;
  }
}

template <typename Reducer, typename T>
constexpr ReduceLoops kReduceLoops = {ReduceRows<Reducer, T>, ReduceColumns<Reducer, T>,
                                      ScatterRows<Reducer, T>};

// Integers are added as their unsigned type, which wraps around.
template <typename T, typename Wrapping = T>
constexpr ReductionLoops kReductionLoops = {.sum = kReduceLoops<Sum, Wrapping>,
                                            .max = kReduceLoops<Largest, T>,
                                            .min = kReduceLoops<Smallest, T>};

template <typename T>
constexpr ReductionLoops kRealLoops = [] {
  ReductionLoops loops = kReductionLoops<T>;
  loops.product = kReduceLoops<Product, T>;
  if constexpr (std::is_same_v<T, float>) loops.layer_norm = LayerNorm;
  return loops;
}();

const ReductionLoops& ReductionLoopsOf(DType type) {
  switch (type) {
    case DType::kFloat:
      return kRealLoops<float>;
    case DType::kDouble:
      return kRealLoops<double>;
    case DType::kHalf:
      return kReductionLoops<Half>;
    case DType::kBFloat16:
      return kReductionLoops<BFloat16>;
    case DType::kInt32:
      return kReductionLoops<int32_t, uint32_t>;
    case DType::kInt64:
      return kReductionLoops<int64_t, uint64_t>;
    case DType::kUInt8:
    case DType::kBool:
      return kReductionLoops<uint8_t>;
    default:
      return kNoLoops<ReductionLoops>;
  }
}

}  // namespace

template <>
constinit const ReductionLoops kLoops<ReductionLoops, kThisInstructionSet> = kRealLoops<float>;
template <>
constinit const ByType<ReductionLoops> kLoops<ByType<ReductionLoops>, kThisInstructionSet> = {
    ReductionLoopsOf};

}  // namespace runnel::simd
