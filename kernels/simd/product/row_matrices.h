// The matrices of Winograd's method along one axis, for four outputs of a filter with four taps:
//
//   outputs = kRowOutputMatrix * ((kRowFilterMatrix * taps) .* (kRowInputMatrix * inputs))
//
// Taps and outputs are the coefficients of polynomials, which are evaluated at six finite places
// and at infinity. The input's matrix is the transpose of interpolating through those.
#pragma once

#include <array>
#include <cstddef>

namespace runnel::simd {

inline constexpr int kRowTile = 4;
inline constexpr int kRowPoints = 2 * kRowTile - 1;

template <size_t kRows, size_t kColumns>
using RowMatrix = std::array<std::array<double, kColumns>, kRows>;

inline constexpr int kPointAtInfinity = kRowPoints - 1;
inline constexpr double kRowPlaces[kPointAtInfinity] = {0, 1, -1, 0.5, -0.5, 2};

// For each point, the coefficients of the product of (x - place) over the other finite places.
inline constexpr auto kRowInputMatrix = [] {
  RowMatrix<kRowPoints, kRowPoints> matrix = {};
  for (int point = 0; point < kRowPoints; ++point) {
    auto& polynomial = matrix[point];
    polynomial[0] = 1;
    for (int other = 0; other < kPointAtInfinity; ++other) {
      if (other == point) continue;
      for (int i = kRowPoints - 1; i >= 0; --i) {
        polynomial[i] = (i > 0 ? polynomial[i - 1] : 0) - kRowPlaces[other] * polynomial[i];
      }
    }
  }
  return matrix;
}();

// The powers of each place.
inline constexpr auto kRowOutputMatrix = [] {
  RowMatrix<kRowTile, kRowPoints> matrix = {};
  for (int point = 0; point < kPointAtInfinity; ++point) {
    matrix[0][point] = 1;
    for (int i = 1; i < kRowTile; ++i) matrix[i][point] = matrix[i - 1][point] * kRowPlaces[point];
  }
  matrix[kRowTile - 1][kPointAtInfinity] = 1;
  return matrix;
}();

// The same, divided by the product of the place's distances from the others.
inline constexpr auto kRowFilterMatrix = [] {
  RowMatrix<kRowPoints, kRowTile> matrix = {};
  for (int point = 0; point < kRowPoints; ++point) {
    double distances = 1;
    for (int other = 0; point != kPointAtInfinity && other < kPointAtInfinity; ++other) {
      if (other != point) distances *= kRowPlaces[point] - kRowPlaces[other];
    }
    for (int i = 0; i < kRowTile; ++i) matrix[point][i] = kRowOutputMatrix[i][point] / distances;
  }
  return matrix;
}();

}  // namespace runnel::simd
