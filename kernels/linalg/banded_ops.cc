// Systems and products of matrices that are given by their bands. The highest band comes first, and
// element i of each lies in row i of the matrix.
#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/common/arguments/index_values.h"
#include "kernels/linalg/matrix.h"
#include "kernels/linalg/matrix_op.h"

namespace runnel {
namespace {

// `count` bands of left * right^H, of which the first is `highest` places above the diagonal.
Value BandsOfProduct(Value left, Value right, Value highest, Value count) {
  if (!left) return left;
  Builder& builder = *left.builder;
  const Value size = SizeAlong(left, -2);
  const Value columns = Iota(size) + WithAxis(highest - Iota(count), -1);
  const Value clipped = Apply("Maximum", {Apply("Minimum", {columns, size - 1}), builder.Int(0)});
  const Value partners = Apply("GatherV2", {Conjugate(right), clipped, builder.Int(-2)});
  const Value sums = Apply("Sum", {WithAxis(left, -3) * partners, builder.Int(-1)});
  return Apply("SelectV2", {Apply("Equal", {columns, clipped}), sums, ScalarLike(sums, 0)});
}

Status BandedShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const MatrixShape bands, MatrixInput(context, 0));
  RN_ASSIGN_OR_RETURN(const MatrixShape rhs,
                      RightHandSide(context, 1, bands.columns, bands.batch, true));
  RN_REQUIRE(context.input(0).num_elements() != 0 && context.input(1).num_elements() != 0,
             "neither the bands ", context.input(0), " nor the right-hand side ", context.input(1),
             " may be empty");
  context.set_output(0, rhs.Whole());
  return OkStatus();
}

template <typename T>
MatrixResults SolveBanded(const Tensor& bands, const Tensor& rhs, bool is_lower, bool adjoint) {
  const int64_t count = bands.dim(0);
  const int64_t size = bands.dim(1);
  const int64_t columns = rhs.dim(1);
  const auto element = [&](int64_t row, int64_t column) {
    if (adjoint) std::swap(row, column);
    const T value = bands.data<T>()[((is_lower ? 0 : count - 1) + row - column) * size + row];
    return adjoint ? Conjugated(value) : value;
  };
  const int64_t direction = is_lower != adjoint ? 1 : -1;
  Tensor solution = rhs.Clone();
  for (int64_t step = 0; step < size; ++step) {
    const int64_t row = direction > 0 ? step : size - 1 - step;
    T* unknowns = solution.data<T>() + row * columns;
    for (int64_t distance = 1; distance < count && distance <= step; ++distance) {
      const int64_t known = row - direction * distance;
      const T factor = element(row, known);
      const T* terms = solution.data<T>() + known * columns;
      for (int64_t j = 0; j < columns; ++j) unknowns[j] -= factor * terms[j];
    }
    const T pivot = element(row, row);
    RN_REQUIRE(pivot != T(), "the matrix is not invertible: its diagonal is 0 in row ", row);
    for (int64_t j = 0; j < columns; ++j) unknowns[j] /= pivot;
  }
  return std::vector{solution};
}

Status BandedSolve(KernelContext& context) {
  const bool is_lower = context.attrs()["lower"].AsBool();
  const bool adjoint = context.attrs()["adjoint"].AsBool();
  return MapMatrices(context, 2, [&](Matrices in) {
    return WithElementType(
        in[0], [&]<typename T>() { return SolveBanded<T>(in[0], in[1], is_lower, adjoint); });
  });
}

void BandedGradient(GradientContext& context) {
  const bool is_lower = context.attrs()["lower"].AsBool();
  const bool adjoint = context.attrs()["adjoint"].AsBool();
  const Value bands = context.input(0);
  const Value at_rhs = Apply("BandedTriangularSolve", {bands, context.gradient()},
                             {{"lower", is_lower}, {"adjoint", !adjoint}});
  const Value count = SizeAlong(bands, -2);
  const Value highest = is_lower ? context.builder().Int(0) : count - 1;
  const Value product = adjoint ? BandsOfProduct(context.output(), at_rhs, highest, count)
                                : BandsOfProduct(at_rhs, context.output(), highest, count);
  context.Set(0, SumLike(-product, bands));
  context.Set(1, SumLike(at_rhs, context.input(1)));
}

// All inputs but the last hold `kBands` bands each.
template <int kBands>
Status TridiagonalShape(ShapeContext& context) {
  const int last = context.num_inputs() - 1;
  PartialShape result;
  for (int i = 0; i < last; ++i) {
    RN_ASSIGN_OR_RETURN(const MatrixShape bands, MatrixInput(context, i));
    RN_REQUIRE(MergeDims(bands.rows, kBands).ok(), "input ", i, " must hold ", kBands,
               " diagonals, but has shape ", context.input(i));
    RN_ASSIGN_OR_RETURN(const MatrixShape rhs,
                        RightHandSide(context, last, bands.columns, bands.batch, false));
    RN_ASSIGN_OR_RETURN(result, MergeShapes(result, rhs.Whole()));
  }
  context.set_output(0, result);
  return OkStatus();
}

struct Elimination {
  bool pivots;
  // If not zero, pivots are raised to this fraction of the largest element.
  double least_pivot;
};

// Gaussian elimination, in which exchanging rows fills a second band above the diagonal. The result
// is NaN for a singular matrix.
template <typename T>
Tensor SolveTridiagonal(const Tensor& bands, const Tensor& rhs, Elimination method) {
  const int64_t size = bands.dim(1);
  const int64_t columns = rhs.dim(1);
  std::vector<std::array<T, 3>> rows(size);  // Each begins at the leftmost column not yet cleared.
  double largest = 0;
  for (int64_t i = 0; i < size; ++i) {
    const T* column = bands.data<T>() + i;
    const T above = i + 1 < size ? column[0] : T();
    rows[i] = i == 0 ? std::array{column[size], above, T()}
                     : std::array{column[2 * size], column[size], above};
    for (const T& value : rows[i]) largest = std::max(largest, std::abs(value));
  }
  const double least = method.least_pivot * (largest > 0 ? largest : 1);

  Tensor solution = rhs.Clone();
  const auto unknowns = [&](int64_t row) { return solution.data<T>() + row * columns; };
  for (int64_t i = 0; i < size; ++i) {
    const bool has_next = i + 1 < size;
    if (has_next && method.pivots && std::abs(rows[i + 1][0]) > std::abs(rows[i][0])) {
      std::swap(rows[i], rows[i + 1]);
      std::swap_ranges(unknowns(i), unknowns(i + 1), unknowns(i + 1));
    }
    T& pivot = rows[i][0];
    if (std::abs(pivot) < least) pivot = std::copysign(least, std::real(pivot));
    if (pivot == T()) return NanTensor(rhs.dtype(), rhs.shape());
    if (!has_next) break;
    const T factor = rows[i + 1][0] / pivot;
    rows[i + 1] = {rows[i + 1][1] - factor * rows[i][1], rows[i + 1][2] - factor * rows[i][2], T()};
    for (int64_t j = 0; j < columns; ++j) unknowns(i + 1)[j] -= factor * unknowns(i)[j];
  }
  for (int64_t i = size - 1; i >= 0; --i) {
    for (int64_t j = 0; j < columns; ++j) {
      T& unknown = unknowns(i)[j];
      for (int64_t k = 1; k < 3 && i + k < size; ++k) unknown -= rows[i][k] * unknowns(i + k)[j];
      unknown /= rows[i][0];
    }
  }
  return solution;
}

Status TridiagonalSolve(KernelContext& context) {
  const bool pivots = context.attrs()["partial_pivoting"].AsBool();
  const bool perturbs = context.attrs()["perturb_singular"].AsBool();
  RN_REQUIRE(pivots || !perturbs, "perturb_singular needs partial_pivoting");
  const Elimination method = {pivots, perturbs ? RoundingError(context.output_type(0)) : 0};
  return MapMatrices(context, 2, [&](Matrices in) -> MatrixResults {
    return std::vector{WithElementType(
        in[0], [&]<typename T>() { return SolveTridiagonal<T>(in[0], in[1], method); })};
  });
}

Status TridiagonalProduct(KernelContext& context) {
  return MapMatrices(context, 4, [](Matrices in) -> MatrixResults {
    const Tensor& rhs = in[3];
    const int64_t columns = rhs.dim(1);
    Tensor product = Tensor::Zeros(rhs.dtype(), rhs.shape());
    WithElementType(rhs, [&]<typename T>() {
      for (int64_t row = 0; row < rhs.dim(0); ++row) {
        T* sums = product.data<T>() + row * columns;
        for (int band = 0; band < 3; ++band) {
          const int64_t source = row + 1 - band;
          if (source < 0 || source == rhs.dim(0)) continue;
          const T* terms = rhs.data<T>() + source * columns;
          for (int64_t j = 0; j < columns; ++j) sums[j] += in[band].data<T>()[row] * terms[j];
        }
      }
    });
    return std::vector{product};
  });
}

// The three bands of the adjoint. The elements that wrap around lie outside the matrix.
std::vector<Value> AdjointBands(Builder& builder, const std::vector<Value>& bands) {
  const auto moved = [&](Value band, int shift) {
    return Apply("Roll", {Conjugate(band), builder.Int(shift), builder.Int(-1)});
  };
  return {moved(bands[2], -1), Conjugate(bands[1]), moved(bands[0], 1)};
}

std::vector<Value> SplitBands(Builder& builder, Value bands) {
  return builder.ApplyAll("Split", 3, {builder.Int(-2), bands}, {{"num_split", 3}});
}

void TridiagonalSolveGradient(GradientContext& context) {
  Builder& builder = context.builder();
  std::vector<Value> adjoint = AdjointBands(builder, SplitBands(builder, context.input(0)));
  adjoint.push_back(builder.Int(-2));
  const Value at_rhs =
      Apply("TridiagonalSolve", {Apply("ConcatV2", adjoint), context.gradient()}, context.attrs());
  context.Set(0, -BandsOfProduct(at_rhs, context.output(), builder.Int(1), builder.Int(3)));
  context.Set(1, at_rhs);
}

void TridiagonalProductGradient(GradientContext& context) {
  Builder& builder = context.builder();
  const std::vector<Value> at_bands = SplitBands(
      builder,
      BandsOfProduct(context.gradient(), context.input(3), builder.Int(1), builder.Int(3)));
  for (int i = 0; i < 3; ++i) context.Set(i, at_bands[i]);
  std::vector<Value> inputs =
      AdjointBands(builder, {context.input(0), context.input(1), context.input(2)});
  inputs.push_back(context.gradient());
  context.Set(3, Apply("TridiagonalMatMul", inputs));
}

constexpr OpEntry kOps[] = {
    {.name = "BandedTriangularSolve",
     .inputs = "matrix: T; rhs: T",
     .outputs = "output: T",
     .attrs = "lower: bool = true; adjoint: bool = false; "
              "T: {double, float, half, complex64, complex128}",
     .shape = BandedShape,
     .kernel = KernelFrom<BandedSolve>,
     .gradient = BandedGradient},
    {.name = "TridiagonalSolve",
     .inputs = "diagonals: T; rhs: T",
     .outputs = "output: T",
     .attrs = "partial_pivoting: bool = true; perturb_singular: bool = false; "
              "T: {double, float, complex64, complex128}",
     .shape = TridiagonalShape<3>,
     .kernel = KernelFrom<TridiagonalSolve>,
     .gradient = TridiagonalSolveGradient},
    {.name = "TridiagonalMatMul",
     .inputs = "superdiag: T; maindiag: T; subdiag: T; rhs: T",
     .outputs = "output: T",
     .attrs = "T: {double, float, complex64, complex128}",
     .shape = TridiagonalShape<1>,
     .kernel = KernelFrom<TridiagonalProduct>,
     .gradient = TridiagonalProductGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
