// The only file that instantiates Eigen's decompositions, each on one type of matrix.
#include "kernels/linalg/decompositions.h"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/Householder>
#include <Eigen/LU>
#include <algorithm>
#include <cmath>

#include "kernels/linalg/bidiagonal.h"
#include "kernels/simd/linalg/loops.h"

namespace runnel {
namespace {

template <typename T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
template <typename T>
using Vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;

// Which elements a copy keeps. The others become zeros.
enum class Part : uint8_t { kAll, kLower, kUpper };

bool Keeps(Part part, int64_t row, int64_t column) {
  return part == Part::kAll || (part == Part::kLower ? column <= row : column >= row);
}

template <typename T>
Matrix<T> ToMatrix(const Tensor& tensor, Part part = Part::kAll) {
  Matrix<T> matrix(tensor.dim(0), tensor.dim(1));
  for (int64_t at = 0, row = 0; at < tensor.num_elements(); ++row) {
    for (int64_t column = 0; column < matrix.cols(); ++column, ++at) {
      matrix(row, column) = Keeps(part, row, column) ? tensor.data<T>()[at] : T();
    }
  }
  return matrix;
}

template <typename T>
Tensor ToTensor(const Matrix<T>& matrix, Part part = Part::kAll) {
  Tensor tensor(kDTypeOf<T>, {matrix.rows(), matrix.cols()});
  for (int64_t at = 0, row = 0; at < tensor.num_elements(); ++row) {
    for (int64_t column = 0; column < matrix.cols(); ++column, ++at) {
      tensor.data<T>()[at] = Keeps(part, row, column) ? matrix(row, column) : T();
    }
  }
  return tensor;
}

template <typename T>
Tensor ToTensor(const Vector<T>& vector) {
  return Tensor::Vector<T>(std::span(vector.data(), vector.size()));
}

template <typename T>
std::span<double> RealParts(Matrix<T>& matrix) {
  return {reinterpret_cast<double*>(matrix.data()),
          static_cast<size_t>(matrix.size()) * (kIsComplex<T> ? 2 : 1)};
}

template <typename T>
bool IsFinite(Matrix<T>& matrix) {
  return std::ranges::all_of(RealParts(matrix), [](double part) { return std::isfinite(part); });
}

// Divides by a power of two near the largest element, so that no square overflows, and returns it.
template <typename T>
double Normalize(Matrix<T>& matrix) {
  double largest = 0;
  for (const double part : RealParts(matrix)) largest = std::max(largest, std::abs(part));
  if (largest == 0 || !std::isfinite(largest)) return 1;
  const double scale = std::ldexp(1.0, std::ilogb(largest));
  for (double& part : RealParts(matrix)) part /= scale;
  return scale;
}

// x^H y.
template <typename T>
T Dot(const T* x, const T* y, int64_t count) {
  if constexpr (kIsComplex<T>) {
    return Vector<T>::Map(x, count).dot(Vector<T>::Map(y, count));
  } else {
    return simd::Loops<simd::LinalgLoops>().dot(x, y, count);
  }
}

template <typename T>
void AddMultiple(T* sums, T factor, const T* terms, int64_t count) {
  if constexpr (kIsComplex<T>) {
    Vector<T>::Map(sums, count) += factor * Vector<T>::Map(terms, count);
  } else {
    simd::Loops<simd::LinalgLoops>().add_multiple(sums, factor, terms, count);
  }
}

// A product of Householder reflections, of which number k leaves the first k axes alone.
template <typename T>
class Reflections {
 public:
  explicit Reflections(int64_t size) : size_(size) {}

  // Appends the reflection that turns the `length` elements at `first`, `stride` apart, into a real
  // multiple of their first axis, and returns that multiple.
  double Append(const T* first, int64_t stride, int64_t length, bool conjugate) {
    Vector<T> normal(length);
    for (int64_t i = 0; i < length; ++i) {
      normal[i] = conjugate ? Eigen::numext::conj(first[i * stride]) : first[i * stride];
    }
    T factor;
    double multiple = 0;
    normal.makeHouseholderInPlace(factor, multiple);
    normal[0] = 1;
    reflections_.push_back({std::move(normal), factor});
    return multiple;
  }

  // Clears column k below the diagonal, and reflects the later columns too.
  void ClearColumn(Matrix<T>& matrix, int64_t k) {
    matrix(k, k) = Append(&matrix(k, k), 1, size_ - k, false);
    ReflectColumns(matrix, k + 1, reflections_.back().normal, reflections_.back().factor);
  }

  // Clears row k beyond the superdiagonal, and reflects the later rows too.
  void ClearRow(Matrix<T>& matrix, int64_t k) {
    matrix(k, k + 1) = Append(&matrix(k, k + 1), matrix.rows(), size_ - k - 1, true);
    const auto& [normal, factor] = reflections_.back();
    const int64_t height = matrix.rows() - k - 1;
    Vector<T> projections = Vector<T>::Zero(height);
    for (int64_t j = 0; j < normal.size(); ++j) {
      AddMultiple(projections.data(), normal[j], &matrix(k + 1, k + 1 + j), height);
    }
    for (int64_t j = 0; j < normal.size(); ++j) {
      AddMultiple(&matrix(k + 1, k + 1 + j), -Eigen::numext::conj(factor * normal[j]),
                  projections.data(), height);
    }
  }

  // The first columns of the matrix that undoes the reflections.
  Matrix<T> Inverse(int64_t columns) const {
    Matrix<T> inverse = Matrix<T>::Identity(size_, columns);
    for (auto step = reflections_.rbegin(); step != reflections_.rend(); ++step) {
      const int64_t untouched = size_ - step->normal.size();
      ReflectColumns(inverse, untouched, step->normal, Eigen::numext::conj(step->factor));
    }
    return inverse;
  }

 private:
  // I - factor * normal * normal^H.
  struct Reflection {
    Vector<T> normal;
    T factor;
  };

  // Reflects the last elements of each column from `first_column` on.
  static void ReflectColumns(Matrix<T>& matrix, int64_t first_column, const Vector<T>& normal,
                             T factor) {
    if (factor == T()) return;
    const int64_t length = normal.size();
    for (int64_t j = first_column; j < matrix.cols(); ++j) {
      T* column = &matrix(matrix.rows() - length, j);
      AddMultiple(column, -factor * Dot(normal.data(), column, length), normal.data(), length);
    }
  }

  int64_t size_;
  std::vector<Reflection> reflections_;
};

template <typename T>
std::optional<Tensor> Cholesky(const Tensor& tensor) {
  const Eigen::LLT<Matrix<T>> factor(ToMatrix<T>(tensor, Part::kLower));
  if (factor.info() != Eigen::Success) return std::nullopt;
  return ToTensor(factor.matrixLLT(), Part::kLower);
}

template <typename T>
LuFactors Lu(const Tensor& tensor) {
  if (tensor.num_elements() == 0) return {.lu = tensor};
  const Eigen::PartialPivLU<Matrix<T>> factors(ToMatrix<T>(tensor));
  std::vector<int64_t> rows(tensor.dim(0));
  for (int64_t i = 0; i < tensor.dim(0); ++i) rows[factors.permutationP().indices()[i]] = i;
  return {ToTensor(factors.matrixLU()), std::move(rows),
          static_cast<double>(factors.permutationP().determinant())};
}

template <typename T>
QrFactors Qr(const Tensor& tensor, Basis basis) {
  Matrix<T> matrix = ToMatrix<T>(tensor);
  const double scale = Normalize(matrix);
  const int64_t steps = std::min(matrix.rows(), matrix.cols());
  Reflections<T> reflections(matrix.rows());
  for (int64_t k = 0; k < steps; ++k) reflections.ClearColumn(matrix, k);
  for (double& part : RealParts(matrix)) part *= scale;
  const int64_t kept = basis == Basis::kFull ? matrix.rows() : steps;
  return {ToTensor(reflections.Inverse(kept)),
          ToTensor(matrix, Part::kUpper).View(0, {kept, matrix.cols()})};
}

// Reflections make the matrix bidiagonal, and rotations then make that diagonal. Eigen's own BDCSVD
// takes longer to compile than the rest of this file, and its JacobiSVD is many times slower.
template <typename T>
std::optional<SingularFactors> Svd(const Tensor& tensor, Basis basis) {
  Matrix<T> matrix = ToMatrix<T>(tensor);
  if (!IsFinite(matrix)) return std::nullopt;
  const bool is_wide = matrix.cols() > matrix.rows();
  if (is_wide) matrix = Matrix<T>(matrix.adjoint());
  const double scale = Normalize(matrix);
  const int64_t size = matrix.cols();
  Reflections<T> left(matrix.rows());
  Reflections<T> right(size);
  Bidiagonal bidiagonal;
  for (int64_t k = 0; k < size; ++k) {
    left.ClearColumn(matrix, k);
    bidiagonal.diagonal.push_back(std::real(matrix(k, k)));
    if (k + 1 == size) break;
    right.ClearRow(matrix, k);
    bidiagonal.above.push_back(std::real(matrix(k, k + 1)));
  }

  Matrix<T> u;
  Matrix<T> v;
  if (basis != Basis::kNone) {
    u = left.Inverse(basis == Basis::kFull ? matrix.rows() : size);
    v = right.Inverse(size);
    bidiagonal.left = {RealParts(u).data(), u.rows() * (kIsComplex<T> ? 2 : 1)};
    bidiagonal.right = {RealParts(v).data(), v.rows() * (kIsComplex<T> ? 2 : 1)};
  }
  if (!Diagonalize(bidiagonal)) return std::nullopt;
  for (double& value : bidiagonal.diagonal) value *= scale;
  return SingularFactors{Tensor::Vector<double>(bidiagonal.diagonal), ToTensor(is_wide ? v : u),
                         ToTensor(is_wide ? u : v)};
}

template <typename T>
std::optional<Eigenpairs> Hermitian(const Tensor& tensor, bool with_vectors) {
  Matrix<T> matrix = ToMatrix<T>(tensor, Part::kLower);
  if (!IsFinite(matrix)) return std::nullopt;
  const Eigen::SelfAdjointEigenSolver<Matrix<T>> solver(
      matrix, with_vectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
  if (solver.info() != Eigen::Success) return std::nullopt;
  return Eigenpairs{ToTensor(solver.eigenvalues()),
                    with_vectors ? ToTensor(solver.eigenvectors()) : Tensor()};
}

bool IsReal(const Tensor& matrix) { return matrix.dtype() == DType::kDouble; }

}  // namespace

std::optional<Tensor> CholeskyFactor(const Tensor& matrix) {
  return IsReal(matrix) ? Cholesky<double>(matrix) : Cholesky<Complex128>(matrix);
}

LuFactors FactorLu(const Tensor& matrix) {
  return IsReal(matrix) ? Lu<double>(matrix) : Lu<Complex128>(matrix);
}

QrFactors FactorQr(const Tensor& matrix, Basis basis) {
  return IsReal(matrix) ? Qr<double>(matrix, basis) : Qr<Complex128>(matrix, basis);
}

std::optional<SingularFactors> FactorSvd(const Tensor& matrix, Basis basis) {
  return IsReal(matrix) ? Svd<double>(matrix, basis) : Svd<Complex128>(matrix, basis);
}

std::optional<Eigenpairs> HermitianEigenpairs(const Tensor& matrix, bool with_vectors) {
  return IsReal(matrix) ? Hermitian<double>(matrix, with_vectors)
                        : Hermitian<Complex128>(matrix, with_vectors);
}

std::optional<Eigenpairs> GeneralEigenpairs(const Tensor& matrix, bool with_vectors) {
  Matrix<Complex128> copy = ToMatrix<Complex128>(matrix);
  if (!IsFinite(copy)) return std::nullopt;
  const Eigen::ComplexEigenSolver<Matrix<Complex128>> solver(copy, with_vectors);
  if (solver.info() != Eigen::Success) return std::nullopt;
  return Eigenpairs{ToTensor(solver.eigenvalues()),
                    with_vectors ? ToTensor(solver.eigenvectors()) : Tensor()};
}

std::optional<SchurForm> FactorSchur(const Tensor& matrix) {
  Matrix<Complex128> copy = ToMatrix<Complex128>(matrix);
  if (!IsFinite(copy)) return std::nullopt;
  const Eigen::ComplexSchur<Matrix<Complex128>> schur(copy);
  if (schur.info() != Eigen::Success) return std::nullopt;
  return SchurForm{ToTensor(schur.matrixU()), ToTensor(schur.matrixT(), Part::kUpper)};
}

}  // namespace runnel
