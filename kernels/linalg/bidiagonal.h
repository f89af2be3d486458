// The singular values of a real bidiagonal matrix.
#pragma once

#include <cstdint>
#include <vector>

namespace runnel {

// Stands for the product left * B * right^H, where B is upper bidiagonal.
struct Bidiagonal {
  // Consecutive columns of `length` doubles, in which a complex number counts as two.
  struct Columns {
    double* data = nullptr;
    int64_t length = 0;
  };

  std::vector<double> diagonal;
  std::vector<double> above;
  Columns left;
  Columns right;
};

// Keeps the product, while B becomes a diagonal that descends and is not negative. False if that
// does not converge.
bool Diagonalize(Bidiagonal& matrix);

}  // namespace runnel
