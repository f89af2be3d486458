// The tile and the description of each kernel for reduced products.
#include "kernels/simd/product/reduced.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>

#include "kernels/simd/product/epilogue.h"
#include "kernels/simd/product/reduced_arithmetic.h"
#include "kernels/simd/typed_vector.h"

namespace runnel::simd {
namespace {

// Calls visit(row, vector) for each sum of a tile.
template <int kRows, int kVectors, typename Visit>
RUNNEL_INLINE void ForEachSum(Visit visit) {
  RUNNEL_UNROLL
  for (int i = 0; i < kRows; ++i) {
    RUNNEL_UNROLL
    for (int v = 0; v < kVectors; ++v) visit(i, v);
  }
}

template <typename Arithmetic>
concept HasSquares = requires(Vec v) { Arithmetic::MulAddSquare(v, v, v); };

// Adds the products of two lines of a panel to the first kRows rows of a tile, an even number. In
// each pair of rows, the first holds the square of a vector's first two columns, and the second
// that of its other two.
template <typename Arithmetic, int kRows, int kVectors>
RUNNEL_INLINE void AddSquares(const float* left, const float* lines, Vec (*sums)[kVectors]) {
  Vec columns[2][kVectors];
  RUNNEL_UNROLL
  for (int v = 0; v < kVectors; ++v) {
    const Vec first = Load(lines + v * kLanes);
    const Vec second = Load(lines + kWidth + v * kLanes);
    columns[0][v] = Shuffled<LowHalvesZipped>(first, second);
    columns[1][v] = Shuffled<HighHalvesZipped>(first, second);
  }
  RUNNEL_UNROLL
  for (int i = 0; i < kRows; i += 2) {
    DoubleVec rows = {};
    RUNNEL_UNROLL
    for (int half = 0; half < 2; ++half) {
      double words = 0;
      std::memcpy(&words, left + (i + half) * Arithmetic::kChunkWords, sizeof(words));
      rows[half] = words;
    }
    ForEachSum<2, kVectors>([&](int half, int v) {
      Vec& sum = sums[i + half][v];
      sum = Arithmetic::MulAddSquare(std::bit_cast<Vec>(rows), columns[half][v], sum);
    });
  }
}

// Turns the squares of AddSquares into rows.
template <int kRows, int kVectors>
RUNNEL_INLINE void SquaresToRows(Vec (*sums)[kVectors]) {
  ForEachSum<kRows / 2, kVectors>([&](int pair, int v) {
    const auto first = std::bit_cast<DoubleVec>(sums[2 * pair][v]);
    const auto second = std::bit_cast<DoubleVec>(sums[2 * pair + 1][v]);
    sums[2 * pair][v] = std::bit_cast<Vec>(Shuffled<EvenLanes>(first, second));
    sums[2 * pair + 1][v] = std::bit_cast<Vec>(Shuffled<OddLanes>(first, second));
  });
}

// A single row waits for the weights, which memory delivers faster in several streams. So its tile
// spans this many panels, and fetches so many bytes ahead in each.
constexpr int kStreams = 4;
constexpr int kStreamLookAhead = 1024;

// Stores the sums of a strip and one panel in rows of kWidth floats, or those of one row and
// kStreams panels. Returns the next address to fetch.
template <typename Arithmetic, int kRows, int kVectors>
[[gnu::flatten]] uintptr_t SumTile(const ReducedStrip& strip, const float* panel,
                                   uintptr_t prefetch, float* results) {
  constexpr bool kIsInteger = Arithmetic::kReduction == Reduction::kInt8;
  constexpr int kLines = kChunkChannels / Arithmetic::kDepth;
  constexpr int kChunkWords = Arithmetic::kChunkWords;
  constexpr int kSquaredRows = HasSquares<Arithmetic> ? kRows / 2 * 2 : 0;
  // A small tile has copies, which take turns to hide the latency of the arithmetic.
  constexpr int kCopies = std::clamp<int>(
      std::bit_floor<unsigned>(std::min(2 * Arithmetic::kRows, 16) / (kRows * kVectors)), 1, 4);
  const auto each_sum = [](auto visit) { ForEachSum<kRows, kVectors>(visit); };
  const auto result = [&](int i, int v) { return results + i * kWidth + v * kLanes; };
  const int64_t plane_words = strip.plane_words;
  const uintptr_t prefetch_step = strip.prefetch_step;
  const auto weights_at = [&, panel_words = strip.panel_words](int line, int v) {
    return panel + line * kWidth + v / 2 * panel_words + v % 2 * kLanes;
  };

  Vec sums[kCopies][kRows][kVectors];
  const auto clear = [&] {
    RUNNEL_UNROLL
    for (auto& copy : sums) each_sum([&](int i, int v) { copy[i][v] = Vec{}; });
  };
  const auto total = [&]<typename Number>(int i, int v, Number sum) {
    RUNNEL_UNROLL
    for (const auto& copy : sums) sum += std::bit_cast<Number>(copy[i][v]);
    return sum;
  };

  const auto finish_squares = [&] {
    RUNNEL_UNROLL
    for (auto& copy : sums) SquaresToRows<kSquaredRows>(copy);
  };

  clear();
  for (const int64_t& tap : strip.taps) {
    if constexpr (kIsInteger) {
      clear();
      // Kernels with squares have no offset, so their first sums are zeros in any order.
      each_sum([&](int i, int v) { sums[0][i][v] = Load(weights_at(0, v)); });
      panel += kWidth;
    }
    const float* left = strip.words + tap * kChunkWords;
    int64_t chunks = strip.chunks;
    do {
      RUNNEL_UNROLL
      for (int line = 0; line < kLines; ++line) {
        if constexpr (kVectors > 2) {
          RUNNEL_UNROLL
          for (int v = 0; v < kVectors; v += 2) {
            Prefetch(reinterpret_cast<uintptr_t>(weights_at(line, v)) + kStreamLookAhead);
          }
        } else {
          Prefetch(prefetch);
          prefetch += prefetch_step;
          KeepInRegister(prefetch);
        }
#ifdef __aarch64__
        // The compiler would load the words of two lines in pairs, and spill the later ones.
        KeepInRegister(left);
#endif
        if constexpr (kSquaredRows > 0) {
          if (line % 2 == 0) {
            AddSquares<Arithmetic, kSquaredRows>(left + line, panel + line * kWidth,
                                                 sums[line / 2 % kCopies]);
          }
        }
        each_sum([&](int i, int v) {
          if (i < kSquaredRows) return;
          const float* words = left + i * kChunkWords + line * kChunkWords / kLines;
          const float* weights = weights_at(line, v);
          if constexpr (requires { Arithmetic::MulAddTwoLines; }) {
            Vec& sum = sums[line / 2 % kCopies][i][v];
            if (line % 2 == 0) sum = Arithmetic::MulAddTwoLines(words, weights, sum);
          } else {
            Vec& sum = sums[line % kCopies][i][v];
            sum = Arithmetic::MulAdd(words, Load(weights), sum);
          }
        });
      }
      left += plane_words;
      panel += kLines * kWidth;
      KeepInRegister(left);
      KeepInRegister(panel);
    } while (--chunks > 0);
    if constexpr (kIsInteger) {
      finish_squares();
      // Each tap's input has a step of its own.
      const float* steps = strip.steps + tap;
      const auto levels = [&](int i, int v) {
        return __builtin_convertvector(std::bit_cast<IntVec>(total(i, v, BitsVec{})), Vec);
      };
      if (&tap == strip.taps.data()) {
        each_sum([&](int i, int v) { Store(result(i, v), levels(i, v) * steps[i]); });
      } else {
        each_sum([&](int i, int v) {
          Store(result(i, v), MulAdd(levels(i, v), Splat(steps[i]), Load(result(i, v))));
        });
      }
    }
  }
  if constexpr (!kIsInteger) {
    finish_squares();
    each_sum([&](int i, int v) { Store(result(i, v), total(i, v, -Vec{})); });
  }
  return prefetch;
}

// Scales and finishes one vector of columns of a tile's sums, and writes the results.
RUNNEL_INLINE void WriteColumns(const ReducedStrip& strip, const float* sums, int64_t column,
                                int64_t available) {
  const Vec scale = Load(strip.column_scales + column);
  const Vec bias = LoadBias(strip.epilogue, column, available);
  const Bounds bounds(strip.epilogue);
  const float* row_terms = strip.row_terms;
  const float* residual = strip.epilogue.residual;
  float* output = strip.output;
  const int64_t rows = strip.rows;
  const int64_t stride = strip.output_stride;
  for (int64_t i = 0, at = column; i < rows; ++i, at += stride) {
    Vec result = MulAdd(Load(sums + i * kWidth), scale, bias);
    if (row_terms != nullptr) result += row_terms[i];
    if (residual != nullptr) result += LoadUpTo(residual + at, available);
    StoreUpTo(output + at, bounds.Apply(result), available);
  }
}

// Fetches a tile of the output, or of a matrix that is laid out like it.
RUNNEL_INLINE void PrefetchTile(const ReducedStrip& strip, const float* tile) {
  for (int64_t i = 0; i < strip.rows; ++i, tile += strip.output_stride) {
    for (int64_t byte = 0; byte < kWidth * int64_t{sizeof(float)}; byte += kCacheLine) {
      Prefetch(reinterpret_cast<uintptr_t>(tile) + byte);
    }
  }
}

using TileFunction = uintptr_t (*)(const ReducedStrip&, const float*, uintptr_t, float*);

[[gnu::noinline]] void MultiplyPanels(const ReducedStrip& strip, TileFunction narrow,
                                      TileFunction wide, TileFunction streams) {
  alignas(kCacheLine) float sums[kMostRows * kWidth];
  const float* residual = strip.epilogue.residual;
  uintptr_t prefetch = strip.prefetch;
  for (int64_t column = 0, width = 0; column < strip.columns; column += width) {
    PrefetchTile(strip, strip.output + column);
    if (residual != nullptr && residual != strip.output) PrefetchTile(strip, residual + column);
    const float* panel = strip.panels + column / kWidth * strip.panel_words;
    const int64_t rest = strip.columns - column;
    const bool is_streamed = strip.rows == 1 && rest >= int64_t{kStreams} * kWidth;
    width = is_streamed ? int64_t{kStreams} * kWidth : std::min<int64_t>(rest, kWidth);
    prefetch = (is_streamed     ? streams
                : rest > kLanes ? wide
                                : narrow)(strip, panel, prefetch, sums);
    ForEachVector(width, [&](int64_t i, int64_t available) {
      WriteColumns(strip, sums + i, column + i, available);
    });
  }
}

template <typename Arithmetic>
void Multiply(const ReducedStrip& strip) {
  static constexpr auto kByRows = []<int... kRow>(std::integer_sequence<int, kRow...>) {
    return std::array{
        std::pair(&SumTile<Arithmetic, kRow + 1, 1>, &SumTile<Arithmetic, kRow + 1, 2>)...};
  }(std::make_integer_sequence<int, Arithmetic::kRows>());
  MultiplyPanels(strip, kByRows[strip.rows - 1].first, kByRows[strip.rows - 1].second,
                 SumTile<Arithmetic, 1, 2 * kStreams>);
}

template <typename Arithmetic>
constexpr ReducedKernel Describe(std::string_view name, Features needs, float word_cost,
                                 int32_t level_offset = 0) {
  constexpr bool kIsInteger = Arithmetic::kReduction == Reduction::kInt8;
  return {.name = name,
          .needs = needs,
          .reduction = Arithmetic::kReduction,
          .tile_rows = Arithmetic::kRows,
          .panel_width = kWidth,
          .chunk_words = Arithmetic::kChunkWords,
          .word_depth = Arithmetic::kDepth,
          .level_offset = level_offset,
          .word_cost = word_cost,
          .pack_rows = Arithmetic::kPackRows,
          .pack_column = kIsInteger ? PackLevelsColumn<Arithmetic> : PackBFloat16Column,
          .multiply = Multiply<Arithmetic>};
}

constexpr ReducedKernel kKernels[] = {
#ifdef __AVX512F__
    Describe<ByteDots>("int8", {Feature::kAvx512Vnni}, 1, ByteDots::kLevelOffset),
    Describe<BFloat16Dots>("bfloat16", {Feature::kAvx512Bf16}, 1),
#elif defined(__AVX2__)
    Describe<ByteDots>("int8", {Feature::kAvxVnni}, 1, ByteDots::kLevelOffset),
    // Zen 1 and 2 have one port for products of integers, and set the cost.
    Describe<SignedByteDots>("int8 without VNNI", {}, 3),
#elif defined(__aarch64__)
    Describe<ByteSquares>("int8 in squares", {Feature::kDotProduct, Feature::kInt8Matrices}, 0.75F),
    Describe<ByteDots>("int8", {Feature::kDotProduct}, 1),
    Describe<BFloat16Squares>("bfloat16", {Feature::kArmBf16}, 1),
#endif
    Describe<WidenedWeights>("bfloat16 weights", {}, 2.5F),
};

float WeighMagnitudes(const float* values, const float* factors, int64_t count) {
  Vec sum = {};
  for (int64_t i = 0; i < count; i += kLanes) {
    sum = MulAdd(Abs(Load(values + i)), Load(factors + i), sum);
  }
  return SumOfLanes(sum);
}

void AddMagnitudes(const float* values, float factor, int64_t count, float* sums) {
  for (int64_t i = 0; i < count; i += kLanes) {
    Store(sums + i, MulAdd(Abs(Load(values + i)), Splat(factor), Load(sums + i)));
  }
}

}  // namespace

template <>
constinit const ReducedLoops kLoops<ReducedLoops, kThisInstructionSet> = {
    .kernels = kKernels, .weigh_magnitudes = WeighMagnitudes, .add_magnitudes = AddMagnitudes};

}  // namespace runnel::simd
