// The loop of every micro-kernel, which keeps a tile of sums in registers.
//
// An Arithmetic says what the 32 bits of a lane mean:
//   MulAdd(left, right, sum)   adds the products of the elements in two words to a sum;
//   Add(a, b)                  adds two sums;
//   kActivates                 is whether the kernel applies an epilogue's activation.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "kernels/simd/product/epilogue.h"
#include "kernels/simd/product/loops.h"
#include "kernels/simd/vector.h"

namespace runnel::simd {

inline constexpr int kTallRows = 2 * kTileRows;

// Up to kTallRows rows of a product.
struct Strip {
  int64_t row;
  uintptr_t prefetch;       // Moves on by prefetch_step with each row of each panel.
  uintptr_t prefetch_step;  // In bytes.
};

// Whether a tile applies the activation while its sums are in registers.
inline bool TileActivates(const Epilogue& epilogue) {
  return !NeedsSecondPass(epilogue) || epilogue.activation == Activation::kPrelu;
}

template <typename Arithmetic, int kRows, int kVectors>
struct Tile {
  // Adds the product of one column of the left operand and one row of a panel.
  RUNNEL_INLINE void Update(const float* const* rows, int64_t at, const float* panel) {
    Vec right[kVectors];
    RUNNEL_UNROLL
    for (int v = 0; v < kVectors; ++v) right[v] = Load(panel + v * kLanes);
    RUNNEL_UNROLL
    for (int i = 0; i < kRows; ++i) {
      const Vec left = Splat(rows[i][at]);
      RUNNEL_UNROLL
      for (int v = 0; v < kVectors; ++v)
        sums[i][v] = Arithmetic::MulAdd(left, right[v], sums[i][v]);
    }
  }

  // The same for kSteps neighbouring columns, a few rows at a time, since the addresses of
  // all the rows do not fit in registers.
  template <int kSteps>
  RUNNEL_INLINE void UpdateByRows(const float* const* rows, int64_t at, const float* panel,
                                  int64_t panel_step) {
    Vec right[kSteps][kVectors];
    RUNNEL_UNROLL
    for (int k = 0; k < kSteps; ++k) {
      RUNNEL_UNROLL
      for (int v = 0; v < kVectors; ++v) right[k][v] = Load(panel + k * panel_step + v * kLanes);
    }
    // The addresses stay in memory. The compiler would keep them in vector registers instead, from
    // which they come back slowly.
    asm volatile("" : "+r"(rows));
    RUNNEL_UNROLL
    for (int first = 0; first < kRows; first += kTileRows) {
      RUNNEL_UNROLL
      for (int k = 0; k < kSteps; ++k) {
        RUNNEL_UNROLL
        for (int i = first; i < first + kTileRows; ++i) {
          const Vec left = Splat(rows[i][at + k]);
          RUNNEL_UNROLL
          for (int v = 0; v < kVectors; ++v) {
            sums[i][v] = Arithmetic::MulAdd(left, right[k][v], sums[i][v]);
            EIGEN_OPTIMIZATION_BARRIER(sums[i][v])  // Keeps dependent steps apart.
          }
        }
      }
    }
  }

  // For a tile that starts in this column, of a product that has `end` columns.
  RUNNEL_INLINE void StartWithBias(const Epilogue& epilogue, int64_t column, int64_t end) {
    if (epilogue.bias == nullptr) return;
    Vec bias[kVectors];
    RUNNEL_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      const int64_t at = column + v * kLanes;
      bias[v] = LoadUpTo(epilogue.bias + at, v + 1 < kVectors ? kLanes : end - at);
    }
    ForEach([&](Vec& sum, int, int v) { sum = bias[v]; });
  }

  // Calls visit(sum, row, vector) for each sum.
  template <typename Visit>
  RUNNEL_INLINE void ForEach(Visit visit) {
    RUNNEL_UNROLL
    for (int i = 0; i < kRows; ++i) {
      RUNNEL_UNROLL
      for (int v = 0; v < kVectors; ++v) visit(sums[i][v], i, v);
    }
  }

  // Calls visit(sum, address, vector) for a tile of a matrix, and fetches the tile below for the
  // next strip.
  template <typename Float, typename Visit>
  RUNNEL_INLINE void ForEachAt(Float* row, int64_t stride, Visit visit) {
    const uintptr_t strip_bytes = kRows * stride * sizeof(float);
    RUNNEL_UNROLL
    for (int i = 0; i < kRows; ++i) {
      if (i > 0) row += stride;
      KeepInRegister(row);
      RUNNEL_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        Float* at = row + v * kLanes;
        if (v * sizeof(Vec) % kCacheLine == 0)
          Prefetch(reinterpret_cast<uintptr_t>(at) + strip_bytes);
        visit(sums[i][v], at, v);
      }
    }
  }

  // Finishes and stores a tile that starts in this row and column, and has at most `columns`.
  RUNNEL_INLINE void Write(const Product& product, int64_t row, int64_t column, int64_t columns) {
    const Epilogue& epilogue = product.epilogue;
    const int64_t stride = product.output_stride;
    const int64_t offset = row * stride + column;
    const auto available = [&](int v) { return v + 1 < kVectors ? kLanes : columns - v * kLanes; };
    if (epilogue.residual != nullptr) {
      ForEachAt(epilogue.residual + offset, stride, [&](Vec& sum, const float* at, int v) {
        sum = Arithmetic::Add(sum, LoadUpTo(at, available(v)));
      });
    }
    const Activation activation = Arithmetic::kActivates ? epilogue.activation : Activation::kNone;
    if (activation == Activation::kClamp) {
      ForEach([low = Splat(epilogue.low)](Vec& sum, int, int) { sum = Max(sum, low); });
      if (epilogue.high < std::numeric_limits<float>::infinity()) {
        ForEach([high = Splat(epilogue.high)](Vec& sum, int, int) { sum = Min(sum, high); });
      }
    } else if (activation == Activation::kPrelu) {
      ForEach([&](Vec& sum, int, int v) {
        sum = Leak(sum, LoadUpTo(epilogue.slopes + column + v * kLanes, available(v)));
      });
    }
    float* output = product.output + offset;
    if (columns >= kVectors * kLanes) {
      ForEachAt(output, stride, [](Vec& sum, float* at, int) { Store(at, sum); });
    } else {
      ForEachAt(output, stride,
                [&](Vec& sum, float* at, int v) { StoreUpTo(at, sum, available(v)); });
    }
  }

  Vec sums[kRows][kVectors];
};

// Computes columns [begin, end) of a strip, in tiles that are kVectors wide.
template <typename Arithmetic, int kRows, int kVectors>
[[gnu::flatten]] void MultiplyStrip(const Product& product, const Strip& strip, int64_t begin,
                                    int64_t end) {
  // Eight independent sums hide the latency of a multiply-add. A small tile makes up the number
  // with copies of itself, which take turns.
  constexpr int kCopies = std::min(1 + 7 / (kRows * kVectors), 4);

  const LeftOperand& left = product.left;
  const float* rows[kRows];
  RUNNEL_UNROLL
  for (int i = 0; i < kRows; ++i) rows[i] = left.data + left.RowOffset(strip.row + i);
  const int64_t left_step = left.step;
  const int64_t right_step = product.right.step;
  const float* next_panel = product.right.data + begin / kPanelWidth * product.right.panel_stride;
  const uintptr_t prefetch_step = strip.prefetch_step * kCopies;
  uintptr_t prefetch = strip.prefetch;

  for (int64_t column = begin; column < end; column += kPanelWidth) {
    Tile<Arithmetic, kRows, kVectors> tiles[kCopies] = {};
    tiles[0].StartWithBias(product.epilogue, column, end);
    const float* panel = next_panel;
    next_panel += product.right.panel_stride;
    for (int64_t at : left.run_offsets) {
      const auto update = [&](Tile<Arithmetic, kRows, kVectors>& tile) {
        tile.Update(rows, at, panel);
        at += left_step;
        panel += right_step;
        KeepInRegister(at);
        KeepInRegister(panel);
      };
      int64_t remaining = left.run_length;
      for (; remaining >= kCopies; remaining -= kCopies) {
        Prefetch(prefetch);
        prefetch += prefetch_step;
        KeepInRegister(prefetch);
        RUNNEL_UNROLL
        for (auto& tile : tiles) update(tile);
      }
      for (; remaining > 0; --remaining) update(tiles[0]);
    }
    RUNNEL_UNROLL
    for (int copy = 1; copy < kCopies; ++copy) {
      tiles[0].ForEach(
          [&](Vec& sum, int i, int v) { sum = Arithmetic::Add(sum, tiles[copy].sums[i][v]); });
    }
    tiles[0].Write(product, strip.row, column, end - column);
  }
}

// Computes kTallRows rows of a product that is kVectors wide, and whose left operand has a step
// of 1.
template <typename Arithmetic, int kVectors>
[[gnu::flatten]] void MultiplyTallStrip(const Product& product, const Strip& strip) {
  constexpr int kSteps = kPanelVectors / kVectors;
  const LeftOperand& left = product.left;
  const float* rows[kTallRows];
  RUNNEL_UNROLL
  for (int i = 0; i < kTallRows; ++i) rows[i] = left.data + left.RowOffset(strip.row + i);
  Tile<Arithmetic, kTallRows, kVectors> tile = {};
  tile.StartWithBias(product.epilogue, 0, product.columns);
  const float* panel = product.right.data;
  const int64_t step = product.right.step;
  uintptr_t prefetch = strip.prefetch;
  for (int64_t at : left.run_offsets) {
    const int64_t end = at + left.run_length;
    for (; at + kSteps <= end; at += kSteps, panel += kSteps * step) {
      Prefetch(prefetch);
      prefetch += kSteps * strip.prefetch_step;
      tile.template UpdateByRows<kSteps>(rows, at, panel, step);
    }
    for (; at < end; ++at, panel += step) tile.template UpdateByRows<1>(rows, at, panel, step);
  }
  tile.Write(product, strip.row, 0, product.columns);
}

// A single row waits for the right operand, which memory delivers faster in several streams. This
// computes its columns up to `end`, four panels at a time, and returns the first that is left.
template <typename Arithmetic>
[[gnu::flatten, gnu::noinline]] int64_t MultiplyOneRow(const Product& product, int64_t end) {
  constexpr int kPanels = 4;
  const LeftOperand& left = product.left;
  const Panels right = product.right;
  const float* row = left.data + left.RowOffset(0);
  int64_t column = 0;
  for (; column + kPanels * kPanelWidth <= end; column += kPanels * kPanelWidth) {
    Tile<Arithmetic, 1, kPanelVectors> tiles[kPanels] = {};
    RUNNEL_UNROLL
    for (int p = 0; p < kPanels; ++p)
      tiles[p].StartWithBias(product.epilogue, column + p * kPanelWidth, end);
    const float* line = right.data + column / kPanelWidth * right.panel_stride;
    for (int64_t at : left.run_offsets) {
      for (int64_t k = left.run_length; k > 0; --k, at += left.step, line += right.step) {
        RUNNEL_UNROLL
        for (int p = 0; p < kPanels; ++p) tiles[p].Update(&row, at, line + p * right.panel_stride);
      }
    }
    RUNNEL_UNROLL
    for (int p = 0; p < kPanels; ++p) {
      const int64_t first = column + p * kPanelWidth;
      tiles[p].Write(product, 0, first, end - first);
    }
  }
  return column;
}

using StripFunction = void (*)(const Product&, const Strip&, int64_t, int64_t);

template <typename Arithmetic, int kVectors = kPanelVectors>
StripFunction ChooseStripFunction(int64_t rows, int64_t vectors) {
  if constexpr (kVectors > 1) {
    if (vectors < kVectors) return ChooseStripFunction<Arithmetic, kVectors - 1>(rows, vectors);
  }
  static constexpr StripFunction kByRows[kTileRows] = {
      MultiplyStrip<Arithmetic, 1, kVectors>, MultiplyStrip<Arithmetic, 2, kVectors>,
      MultiplyStrip<Arithmetic, 3, kVectors>, MultiplyStrip<Arithmetic, 4, kVectors>,
      MultiplyStrip<Arithmetic, 5, kVectors>, MultiplyStrip<Arithmetic, 6, kVectors>};
  return kByRows[rows - 1];
}

// MicroKernel::multiply.
template <typename Arithmetic>
void MultiplyTiles(const Product& product) {
  if (product.rows == 0 || product.columns == 0) return;
  // The last panel gets a narrower tile if it needs fewer vectors.
  const int64_t vectors = (product.columns + kLanes - 1) / kLanes;
  const int64_t last_vectors = vectors % kPanelVectors;
  const int64_t wide_end = std::min(product.columns, (vectors - last_vectors) * kLanes);

  // A narrow product has registers for twice the rows, which halves the fixed cost of its strips.
  // The other rows are shared out evenly, since a strip of one or two would be slow.
  const bool is_narrow = 2 * vectors <= kPanelVectors && product.left.step == 1;
  const int64_t tall_strips = is_narrow ? product.rows / kTallRows : 0;
  const int64_t other_rows = product.rows - tall_strips * kTallRows;
  const int64_t other_strips = (other_rows + kTileRows - 1) / kTileRows;
  const int64_t strips = tall_strips + other_strips;
  const int64_t short_rows = other_rows / std::max<int64_t>(1, other_strips);
  const int64_t end_of_long_strips = tall_strips + other_rows - short_rows * other_strips;

  const uintptr_t bytes_per_strip = product.upcoming.size_bytes() / strips;
  const uintptr_t steps_per_strip =
      std::max<int64_t>(1, (vectors + kPanelVectors - 1) / kPanelVectors * product.left.depth());
  const float* upcoming = product.upcoming.empty() ? product.right.data : product.upcoming.data();
  Strip strip = {.row = 0,
                 .prefetch = reinterpret_cast<uintptr_t>(upcoming),
                 .prefetch_step = (bytes_per_strip + steps_per_strip - 1) / steps_per_strip};

  const bool has_second_pass = Arithmetic::kActivates && !TileActivates(product.epilogue);
  int64_t activated = 0;
  for (int64_t index = 0; index < strips; ++index) {
    int64_t rows = kTallRows;
    if (index < tall_strips) {
      (vectors == 1 ? MultiplyTallStrip<Arithmetic, 1>
                    : MultiplyTallStrip<Arithmetic, kPanelVectors / 2>)(product, strip);
    } else {
      rows = short_rows + (index < end_of_long_strips ? 1 : 0);
      const int64_t begin = product.rows == 1 ? MultiplyOneRow<Arithmetic>(product, wide_end) : 0;
      if (begin < wide_end)
        ChooseStripFunction<Arithmetic>(rows, kPanelVectors)(product, strip, begin, wide_end);
      if (last_vectors > 0) {
        ChooseStripFunction<Arithmetic>(rows, last_vectors)(product, strip, wide_end,
                                                            product.columns);
      }
    }
    strip.row += rows;
    strip.prefetch += bytes_per_strip;

    // Enough results at once hide the latency of an activation.
    constexpr int64_t kActivatedVectors = 96;
    if (has_second_pass &&
        ((strip.row - activated) * vectors >= kActivatedVectors || strip.row == product.rows)) {
      Activate(product.epilogue, product.output + activated * product.output_stride,
               strip.row - activated, product.columns, product.output_stride);
      activated = strip.row;
    }
  }
}

}  // namespace runnel::simd
