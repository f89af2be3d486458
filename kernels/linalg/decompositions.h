// Decompositions of one double or complex128 matrix. Results have the same type unless stated.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/tensor/tensor.h"

namespace runnel {

// The lower triangular L of matrix = L L^H, from the lower triangle of a square matrix. Empty
// unless that is positive definite.
std::optional<Tensor> CholeskyFactor(const Tensor& matrix);

struct LuFactors {
  Tensor lu;                  // U, and below the diagonal L, whose own diagonal is ones.
  std::vector<int64_t> rows;  // Row i of L U is row rows[i] of the square matrix.
  double sign = 1;            // The determinant of that permutation.
};
LuFactors FactorLu(const Tensor& matrix);

// Which of the orthonormal vectors to compute: none, min(rows, columns) of them, or a whole basis.
enum class Basis : uint8_t { kNone, kThin, kFull };

struct QrFactors {
  Tensor q;
  Tensor r;
};
QrFactors FactorQr(const Tensor& matrix, Basis basis);

// matrix = u diag(values) v^H. The values are doubles, in descending order.
struct SingularFactors {
  Tensor values;
  Tensor u;
  Tensor v;
};

// The vectors are unit columns.
struct Eigenpairs {
  Tensor values;
  Tensor vectors;
};

// matrix = unitary triangle unitary^H, where the triangle is upper.
struct SchurForm {
  Tensor unitary;
  Tensor triangle;
};

// These iterate, and are empty if an element is not finite or they do not converge.
std::optional<SingularFactors> FactorSvd(const Tensor& matrix, Basis basis);
// From the lower triangle of a matrix that is not empty. The values are doubles, in ascending
// order.
std::optional<Eigenpairs> HermitianEigenpairs(const Tensor& matrix, bool with_vectors);
// These two take a complex128 matrix that is not empty.
std::optional<Eigenpairs> GeneralEigenpairs(const Tensor& matrix, bool with_vectors);
std::optional<SchurForm> FactorSchur(const Tensor& matrix);

}  // namespace runnel
