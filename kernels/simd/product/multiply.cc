// The matrix product's micro-kernel, with its packing and its epilogues.
#include <algorithm>
#include <cstdint>
#include <limits>

#include "kernels/simd/product/epilogue.h"
#include "kernels/simd/product/loops.h"
#include "kernels/simd/vector.h"
#include "kernels/simd/vector_math.h"

namespace runnel::simd {
namespace {

// Packing.

// Without factors, elements keep all of their bits, which a product by one might change.
struct ColumnFactors {
  RUNNEL_INLINE Vec Apply(Vec elements) const { return are_given ? elements * factors : elements; }

  Vec factors;
  bool are_given;
};

// Transposes kLanes columns of a matrix whose row stride is 1, and returns how many rows it did.
int64_t PackTransposed(const Matrix& matrix, const float* from, const ColumnFactors& scale,
                       float* to) {
  int64_t row = 0;
  for (; row + kLanes <= matrix.rows; row += kLanes) {
    Eigen::internal::PacketBlock<Vec, kLanes> square;
    RUNNEL_UNROLL
    for (int i = 0; i < kLanes; ++i) square.packet[i] = Load(from + i * matrix.column_stride + row);
    Eigen::internal::ptranspose(square);
    RUNNEL_UNROLL
    for (int i = 0; i < kLanes; ++i)
      Store(to + (row + i) * kPanelWidth, scale.Apply(square.packet[i]));
  }
  return row;
}

// Packs up to kLanes columns, from `column` on. `to` has a row stride of kPanelWidth.
void PackVector(const Matrix& matrix, int64_t column, const float* scales, float* to) {
  const int64_t count = std::min(matrix.columns - column, kLanes);
  const ColumnFactors scale = {scales == nullptr ? Vec{} : LoadUpTo(scales + column, count),
                               scales != nullptr};
  const float* from = matrix.data + column * matrix.column_stride;
  int64_t row = 0;
  if (matrix.column_stride == 1) {
    for (; row < matrix.rows; ++row) {
      Store(to + row * kPanelWidth, scale.Apply(LoadUpTo(from + row * matrix.row_stride, count)));
    }
  } else if (matrix.row_stride == 1 && count == kLanes) {
    row = PackTransposed(matrix, from, scale, to);
  }
  for (; row < matrix.rows; ++row) {
    Store(to + row * kPanelWidth, Vec{});
    for (int64_t lane = 0; lane < count; ++lane) {
      const float element = from[row * matrix.row_stride + lane * matrix.column_stride];
      to[row * kPanelWidth + lane] = scale.are_given ? element * scale.factors[lane] : element;
    }
  }
}

void Pack(const Matrix& matrix, const float* scales, float* panels) {
  // A few rows at a time, so that each line and page of the source is fetched once.
  constexpr int64_t kBandRows = 16;
  const int64_t band_rows = matrix.column_stride == 1 ? kBandRows : matrix.rows;
  for (int64_t row = 0; row < matrix.rows; row += band_rows) {
    Matrix band = matrix;
    band.data += row * matrix.row_stride;
    band.rows = std::min(band_rows, matrix.rows - row);
    for (int64_t panel = 0; panel < matrix.columns; panel += kPanelWidth) {
      for (int64_t lane = 0; lane < kPanelWidth; lane += kLanes) {
        float* to = panels + panel * matrix.rows + row * kPanelWidth + lane;
        if (panel + lane < matrix.columns) {
          PackVector(band, panel + lane, scales, to);
        } else {
          for (int64_t i = 0; i < band.rows; ++i) Store(to + i * kPanelWidth, Vec{});
        }
      }
    }
  }
}

// The micro-kernel.

// Up to kTileRows rows of a product.
struct Strip {
  int64_t row;
  uintptr_t prefetch;       // Moves on by prefetch_step with each row of each panel.
  uintptr_t prefetch_step;  // In bytes.
};

RUNNEL_INLINE Vec Leak(Vec x, Vec slope) { return x < 0.0F ? x * slope : x; }

// Whether a tile applies the activation while its sums are in registers.
bool TileActivates(const Epilogue& epilogue) {
  return !NeedsSecondPass(epilogue) || epilogue.activation == Activation::kPrelu;
}

template <int kRows, int kVectors>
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
      for (int v = 0; v < kVectors; ++v) sums[i][v] = MulAdd(left, right[v], sums[i][v]);
    }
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
      ForEachAt(epilogue.residual + offset, stride,
                [&](Vec& sum, const float* at, int v) { sum += LoadUpTo(at, available(v)); });
    }
    if (epilogue.activation == Activation::kClamp) {
      ForEach([low = Splat(epilogue.low)](Vec& sum, int, int) { sum = Max(sum, low); });
      if (epilogue.high < std::numeric_limits<float>::infinity()) {
        ForEach([high = Splat(epilogue.high)](Vec& sum, int, int) { sum = Min(sum, high); });
      }
    } else if (epilogue.activation == Activation::kPrelu) {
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
template <int kRows, int kVectors>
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
    Tile<kRows, kVectors> tiles[kCopies] = {};
    if (product.epilogue.bias != nullptr) {
      Vec bias[kVectors];
      RUNNEL_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        const int64_t at = column + v * kLanes;
        bias[v] = LoadUpTo(product.epilogue.bias + at, v + 1 < kVectors ? kLanes : end - at);
      }
      tiles[0].ForEach([&](Vec& sum, int, int v) { sum = bias[v]; });
    }
    const float* panel = next_panel;
    next_panel += product.right.panel_stride;
    for (int64_t at : left.run_offsets) {
      const auto update = [&](Tile<kRows, kVectors>& tile) {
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
      tiles[0].ForEach([&](Vec& sum, int i, int v) { sum += tiles[copy].sums[i][v]; });
    }
    tiles[0].Write(product, strip.row, column, end - column);
  }
}

using StripFunction = void (*)(const Product&, const Strip&, int64_t, int64_t);

template <int kVectors = kPanelVectors>
StripFunction ChooseStripFunction(int64_t rows, int64_t vectors) {
  if constexpr (kVectors > 1) {
    if (vectors < kVectors) return ChooseStripFunction<kVectors - 1>(rows, vectors);
  }
  static constexpr StripFunction kByRows[kTileRows] = {
      MultiplyStrip<1, kVectors>, MultiplyStrip<2, kVectors>, MultiplyStrip<3, kVectors>,
      MultiplyStrip<4, kVectors>, MultiplyStrip<5, kVectors>, MultiplyStrip<6, kVectors>};
  return kByRows[rows - 1];
}

void Multiply(const Product& product) {
  if (product.rows == 0 || product.columns == 0) return;
  // The last panel gets a narrower tile if it needs fewer vectors.
  const int64_t vectors = (product.columns + kLanes - 1) / kLanes;
  const int64_t last_vectors = vectors % kPanelVectors;
  const int64_t wide_end = std::min(product.columns, (vectors - last_vectors) * kLanes);

  // The rows are shared out evenly, since a strip of one or two would be slow.
  const int64_t strips = (product.rows + kTileRows - 1) / kTileRows;
  const int64_t short_rows = product.rows / strips;
  const int64_t long_strips = product.rows % strips;

  const uintptr_t bytes_per_strip = product.upcoming.size_bytes() / strips;
  const uintptr_t steps_per_strip =
      std::max<int64_t>(1, (vectors + kPanelVectors - 1) / kPanelVectors * product.left.depth());
  const float* upcoming = product.upcoming.empty() ? product.right.data : product.upcoming.data();
  Strip strip = {.row = 0,
                 .prefetch = reinterpret_cast<uintptr_t>(upcoming),
                 .prefetch_step = (bytes_per_strip + steps_per_strip - 1) / steps_per_strip};

  for (int64_t index = 0; index < strips; ++index) {
    const int64_t rows = short_rows + (index < long_strips ? 1 : 0);
    if (wide_end > 0) ChooseStripFunction(rows, kPanelVectors)(product, strip, 0, wide_end);
    if (last_vectors > 0) {
      ChooseStripFunction(rows, last_vectors)(product, strip, wide_end, product.columns);
    }
    if (!TileActivates(product.epilogue)) {
      Activate(product.epilogue, product.output + strip.row * product.output_stride, rows,
               product.columns, product.output_stride);
    }
    strip.row += rows;
    strip.prefetch += bytes_per_strip;
  }
}

// Loops for operands that are not worth packing.

template <int kRows>
void DotSomeRows(const LeftOperand& left, int64_t row, const float* vector, float* output,
                 int64_t output_stride) {
  const float* rows[kRows];
  RUNNEL_UNROLL
  for (int i = 0; i < kRows; ++i) rows[i] = left.data + left.RowOffset(row + i);
  const int64_t length = left.run_length;
  Vec sums[kRows] = {};
  for (const int64_t run : left.run_offsets) {
    const auto update = [&](int64_t k, int64_t available) {
      const Vec x = LoadUpTo(vector + k, available);
      RUNNEL_UNROLL
      for (int i = 0; i < kRows; ++i) {
        sums[i] = MulAdd(LoadUpTo(rows[i] + run + k, available), x, sums[i]);
      }
    };
    int64_t k = 0;
    for (; k + kLanes <= length; k += kLanes) update(k, kLanes);
    if (k < length) update(k, length - k);
    vector += length;
  }
  RUNNEL_UNROLL
  for (int i = 0; i < kRows; ++i) output[(row + i) * output_stride] = SumOfLanes(sums[i]);
}

void DotRows(const LeftOperand& left, int64_t rows, const float* vector, float* output,
             int64_t output_stride) {
  constexpr int kRows = 8;
  int64_t row = 0;
  for (; row + kRows <= rows; row += kRows) {
    DotSomeRows<kRows>(left, row, vector, output, output_stride);
  }
  for (; row < rows; ++row) DotSomeRows<1>(left, row, vector, output, output_stride);
}

void Accumulate(const Accumulation& accumulation) {
  const auto [sums, sums_stride, a, a_stride, b, b_stride, count, width] = accumulation;
  for (int64_t i = 0; i < count; ++i) {
    for (int64_t k = 0; k < width; k += kLanes) {
      const int64_t available = width - k;
      float* sum = sums + i * sums_stride + k;
      const Vec factor = b == nullptr ? Splat(1) : LoadUpTo(b + i * b_stride + k, available);
      const Vec term = LoadUpTo(a + i * a_stride + k, available);
      StoreUpTo(sum, MulAdd(term, factor, LoadUpTo(sum, available)), available);
    }
  }
}

// Epilogues.

void ActivateRow(const Epilogue& epilogue, float* row, int64_t count) {
  const auto map = [&](auto function) { Map(row, row, count, function); };
  switch (epilogue.activation) {
    case Activation::kNone:
      return;
    case Activation::kClamp:
      return map([bounds = Bounds(epilogue)](Vec x) { return bounds.Apply(x); });
    case Activation::kLeakyRelu:
      return map([slope = Splat(epilogue.slope)](Vec x) { return Leak(x, slope); });
    case Activation::kPrelu:
      for (int64_t i = 0; i < count; i += kLanes) {
        const Vec slope = LoadUpTo(epilogue.slopes + i, count - i);
        StoreUpTo(row + i, Leak(LoadUpTo(row + i, count - i), slope), count - i);
      }
      return;
    case Activation::kSigmoid:
      return map([](Vec x) { return Sigmoid(x); });
    case Activation::kTanh:
      return map([](Vec x) { return Tanh(x); });
    case Activation::kSwish:
      return map([](Vec x) { return Swish(x); });
    case Activation::kGelu:
      return map([](Vec x) { return Gelu(x); });
    case Activation::kApproximateGelu:
      return map([](Vec x) { return ApproximateGelu(x); });
  }
}

}  // namespace

void Activate(const Epilogue& epilogue, float* values, int64_t rows, int64_t columns,
              int64_t stride) {
  if (stride == columns && epilogue.activation != Activation::kPrelu) {
    ActivateRow(epilogue, values, rows * columns);
    return;
  }
  for (int64_t i = 0; i < rows; ++i) ActivateRow(epilogue, values + i * stride, columns);
}

void Finish(const Epilogue& epilogue, float* sums, int64_t rows, int64_t columns, int64_t stride) {
  Accumulation addition = {.sums = sums, .sums_stride = stride, .count = rows, .width = columns};
  if (epilogue.bias != nullptr) {
    addition.a = epilogue.bias;
    Accumulate(addition);
  }
  if (epilogue.residual != nullptr) {
    addition.a = epilogue.residual;
    addition.a_stride = stride;
    Accumulate(addition);
  }
  Activate(epilogue, sums, rows, columns, stride);
}

template <>
constinit const MultiplyLoops kLoops<MultiplyLoops, kThisInstructionSet> = {
    .panel_width = kPanelWidth,
    .pack = Pack,
    .multiply = Multiply,
    .dot_rows = DotRows,
    .finish = Finish,
    .accumulate = Accumulate,
};

}  // namespace runnel::simd
