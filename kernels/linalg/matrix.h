// Arithmetic on single matrices, which are all double or all complex128. Shapes are not checked.
#pragma once

#include <cstdint>

#include "core/tensor/tensor.h"

namespace runnel {

// Calls body<T>() for the element type of `matrix`.
template <typename Body>
auto WithElementType(const Tensor& matrix, const Body& body) {
  return matrix.dtype() == DType::kDouble ? body.template operator()<double>()
                                          : body.template operator()<Complex128>();
}

inline double Conjugated(double number) { return number; }
inline Complex128 Conjugated(Complex128 number) { return std::conj(number); }

// The relative spacing of numbers in double or complex128, and for any other type that in float.
constexpr double RoundingError(DType type) {
  return type == DType::kDouble || type == DType::kComplex128 ? 0x1p-52 : 0x1p-23;
}

Tensor IdentityMatrix(DType type, int64_t size);
Tensor NanTensor(DType type, const Shape& shape);

Tensor Adjoint(const Tensor& matrix);
Tensor MatrixProduct(const Tensor& left, const Tensor& right);
Tensor Scaled(const Tensor& matrix, double factor);
// matrix + factor * other.
Tensor PlusMultiple(const Tensor& matrix, double factor, const Tensor& other);
// The largest sum of magnitudes in a row, or NaN.
double RowSumNorm(const Tensor& matrix);

// The part of a square matrix that is read. With kUnitLower the diagonal counts as ones.
enum class Triangle : uint8_t { kLower, kUnitLower, kUpper };

// The x of matrix x = rhs. It is not finite if the diagonal has a zero.
Tensor SolveTriangular(const Tensor& matrix, Triangle triangle, const Tensor& rhs);

// INVALID_ARGUMENT if the diagonal of a square matrix has a zero or begins with NaN.
Status CheckPivots(const Tensor& triangle);

}  // namespace runnel
