// Adds a product of matrices of any working type to a third, on one thread.
#pragma once

#include <cstdint>
#include <type_traits>

#include "kernels/simd/product/loops.h"

namespace runnel {

template <typename T>
void AddProduct(const simd::AddedProduct<T>& product) {
  const auto [rows, depth, columns, left, right, sums] = product;
  if constexpr (std::is_same_v<T, double>) {
    // A thin product of a transposed matrix would not repay its packing.
    if (right.column_stride == 1 || (rows > 2 && depth > 2))
      return simd::Loops<simd::DoubleLoops>().add_product(product);
  }
  for (int64_t i = 0; i < rows; ++i) {
    T* row = sums.data + i * sums.row_stride;
    for (int64_t k = 0; k < depth; ++k) {
      const T factor = left.data[i * left.row_stride + k * left.column_stride];
      const T* terms = right.data + k * right.row_stride;
      for (int64_t j = 0; j < columns; ++j) row[j] += factor * terms[j * right.column_stride];
    }
  }
}

}  // namespace runnel
