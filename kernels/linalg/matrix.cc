// Small matrix routines, of which the cubic ones run on the tuned product.
#include "kernels/linalg/matrix.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/common/product/added_product.h"

namespace runnel {
namespace {

// Real and imaginary parts count as separate numbers.
std::span<double> Parts(Tensor& matrix) {
  return {matrix.data<double>(), matrix.byte_size() / sizeof(double)};
}

// Solves by halves, so that nearly all of the work is in products.
template <typename T>
struct TriangularSolver {
  void Solve(int64_t begin, int64_t end) const {
    if (end - begin == 1) {
      if (triangle == Triangle::kUnitLower) return;
      const T pivot = -negated[begin * size + begin];
      for (T& value : std::span(solution + begin * columns, columns)) value /= pivot;
      return;
    }
    const int64_t middle = begin + (end - begin) / 2;
    std::pair<int64_t, int64_t> known = {begin, middle};
    std::pair<int64_t, int64_t> rest = {middle, end};
    if (triangle == Triangle::kUpper) std::swap(known, rest);
    Solve(known.first, known.second);
    AddProduct<T>({.rows = rest.second - rest.first,
                   .depth = known.second - known.first,
                   .columns = columns,
                   .left = {negated + rest.first * size + known.first, size},
                   .right = {solution + known.first * columns, columns},
                   .sums = {solution + rest.first * columns, columns}});
    Solve(rest.first, rest.second);
  }

  const T* negated;
  Triangle triangle;
  int64_t size;
  int64_t columns;
  T* solution;
};

}  // namespace

Tensor IdentityMatrix(DType type, int64_t size) {
  Tensor identity = Tensor::Zeros(type, {size, size});
  const int64_t stride = (size + 1) * (type == DType::kDouble ? 1 : 2);
  for (int64_t i = 0; i < size; ++i) Parts(identity)[i * stride] = 1;
  return identity;
}

Tensor NanTensor(DType type, const Shape& shape) {
  Tensor result(type, shape);
  std::ranges::fill(Parts(result), std::numeric_limits<double>::quiet_NaN());
  return result;
}

Tensor Adjoint(const Tensor& matrix) {
  const int64_t rows = matrix.dim(0);
  const int64_t columns = matrix.dim(1);
  Tensor adjoint(matrix.dtype(), {columns, rows});
  WithElementType(matrix, [&]<typename T>() {
    for (int64_t at = 0, i = 0; at < matrix.num_elements(); ++i) {
      for (int64_t j = 0; j < columns; ++j) {
        adjoint.data<T>()[j * rows + i] = Conjugated(matrix.data<T>()[at++]);
      }
    }
  });
  return adjoint;
}

Tensor MatrixProduct(const Tensor& left, const Tensor& right) {
  Tensor product = Tensor::Zeros(left.dtype(), {left.dim(0), right.dim(1)});
  if (product.num_elements() == 0) return product;
  WithElementType(left, [&]<typename T>() {
    AddProduct<T>({.rows = left.dim(0),
                   .depth = left.dim(1),
                   .columns = right.dim(1),
                   .left = {left.data<T>(), left.dim(1)},
                   .right = {right.data<T>(), right.dim(1)},
                   .sums = {product.data<T>(), right.dim(1)}});
  });
  return product;
}

Tensor Scaled(const Tensor& matrix, double factor) {
  Tensor scaled = matrix.Clone();
  for (double& part : Parts(scaled)) part *= factor;
  return scaled;
}

Tensor PlusMultiple(const Tensor& matrix, double factor, const Tensor& other) {
  Tensor sum = matrix.Clone();
  const double* terms = other.data<double>();
  for (double& part : Parts(sum)) part += factor * *terms++;
  return sum;
}

double RowSumNorm(const Tensor& matrix) {
  return WithElementType(matrix, [&]<typename T>() {
    double norm = 0;
    for (int64_t at = 0; at < matrix.num_elements(); at += matrix.dim(1)) {
      double sum = 0;
      for (const T& value : matrix.flat<T>().subspan(at, matrix.dim(1))) sum += std::abs(value);
      if (std::isnan(sum)) return sum;
      norm = std::max(norm, sum);
    }
    return norm;
  });
}

Tensor SolveTriangular(const Tensor& matrix, Triangle triangle, const Tensor& rhs) {
  if (rhs.num_elements() == 0) return rhs;
  const Tensor negated = Scaled(matrix, -1);
  Tensor solution = rhs.Clone();
  WithElementType(matrix, [&]<typename T>() {
    TriangularSolver<T>{negated.data<T>(), triangle, rhs.dim(0), rhs.dim(1), solution.data<T>()}
        .Solve(0, rhs.dim(0));
  });
  return solution;
}

Status CheckPivots(const Tensor& triangle) {
  return WithElementType(triangle, [&]<typename T>() -> Status {
    for (int64_t i = 0; i < triangle.dim(0); ++i) {
      const double pivot = std::abs(triangle.data<T>()[i * triangle.dim(0) + i]);
      RN_REQUIRE(i == 0 ? pivot > 0 : pivot != 0, "the matrix is not invertible: pivot ", i, " is ",
                 pivot);
    }
    return OkStatus();
  });
}

}  // namespace runnel
