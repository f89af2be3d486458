// The loops around the float micro-kernel: packing, thin products and epilogues.
#include <algorithm>
#include <cstdint>

#include "kernels/simd/narrow_vector.h"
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

[[gnu::flatten]] void Accumulate(const Accumulation& accumulation) {
  const auto [sums, sums_stride, a, a_stride, b, b_stride, count, width] = accumulation;
  const auto update = [&](auto with_term) {
    for (int64_t i = 0; i < count; ++i) {
      float* row = sums + i * sums_stride;
      ForEachVector(width, [&](int64_t k, int64_t available) {
        const Vec term = LoadUpTo(a + i * a_stride + k, available);
        StoreUpTo(row + k, with_term(LoadUpTo(row + k, available), term, i, k, available),
                  available);
      });
    }
  };
  if (b == nullptr) return update([](Vec sum, Vec term, auto...) { return sum + term; });
  update([&](Vec sum, Vec term, int64_t i, int64_t k, int64_t available) {
    return MulAdd(term, LoadUpTo(b + i * b_stride + k, available), sum);
  });
}

// For kVectors vectors from column `begin` on, of which the last has `available` floats.
template <int kRows, int kVectors>
RUNNEL_INLINE void CorrelateColumns(const Correlation& correlation, int64_t begin,
                                    int64_t available) {
  Vec totals[kRows][kVectors] = {};
  for (int64_t i = 0; i < correlation.count; ++i) {
    RUNNEL_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      const int64_t k = begin + v * kLanes;
      Vec shared = LoadUpTo(correlation.shared + i * correlation.shared_stride + k, available);
      EIGEN_OPTIMIZATION_BARRIER(shared)  // Or else it is loaded for each row.
      RUNNEL_UNROLL
      for (int r = 0; r < kRows; ++r) {
        const float* own = correlation.own[r] + i * correlation.own_stride + k;
        totals[r][v] = MulAdd(shared, LoadUpTo(own, available), totals[r][v]);
      }
    }
  }
  RUNNEL_UNROLL
  for (int r = 0; r < kRows; ++r) {
    RUNNEL_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      float* sum = correlation.sums[r] + begin + v * kLanes;
      StoreUpTo(sum, LoadUpTo(sum, available) + totals[r][v], available);
    }
  }
}

template <int kRows = Correlation::kMaxRows>
[[gnu::flatten]] void Correlate(const Correlation& correlation) {
  if constexpr (kRows > 1) {
    if (correlation.rows < kRows) return Correlate<kRows - 1>(correlation);
  }
  constexpr int kVectors = 4;
  const int64_t width = correlation.width;
  int64_t k = 0;
  for (; k + kVectors * kLanes <= width; k += kVectors * kLanes) {
    CorrelateColumns<kRows, kVectors>(correlation, k, kLanes);
  }
  for (; k < width; k += kLanes) CorrelateColumns<kRows, 1>(correlation, k, width - k);
}

// Epilogues.

RUNNEL_INTERLEAVED void ActivateRow(const Epilogue& epilogue, float* row, int64_t count) {
  const auto map = [&](auto function) {
    const int64_t done = kLanes * MapInterleaved<Vec>(row, row, count / kLanes, kLanes, function);
    Map(row + done, row + done, count - done, function);
  };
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
    case Activation::kHardSwish:
      return map([](Vec x) { return x * (Clamp(x + 3.0F, Vec{}, Splat(6)) * (1.0F / 6)); });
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
    .pack = Pack,
    .dot_rows = DotRows,
    .finish = Finish,
    .accumulate = Accumulate,
    .correlate = Correlate<>,
};

}  // namespace runnel::simd
