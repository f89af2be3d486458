// The method for results too narrow to fill a vector: dot products of many contiguous rows with a
// few vectors, in one pass over the rows.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/simd/plain_product/parts.h"

namespace runnel::simd {

// In real numbers, so a complex vector counts twice.
inline constexpr int64_t kMaxDotVectors = 8;

// In real numbers. The dot product of row i and vector j updates
// sums[i * sums_strides[0] + j * sums_strides[1]].
template <typename T>
struct DotBlock {
  int64_t depth;
  const T* rows;
  int64_t row_stride;
  const T* vectors;
  int64_t vector_stride;
  T* sums;
  int64_t sums_strides[2];
  Update update;
};

// For kRows rows that are `spacing` apart, from each row in [begin, end) on.
template <typename T, int kRows, int kVectors>
[[gnu::noinline, gnu::flatten]] void TakeDots(const DotBlock<T>& given, int64_t begin, int64_t end,
                                              int64_t spacing) {
  const DotBlock<T> block = given;
  for (int64_t row = begin; row < end; ++row) {
    const T* rows = block.rows + row * block.row_stride;
    VectorOf<T> sums[kVectors][kRows] = {};
    ForEachLanes<T>(block.depth, [&](int64_t k, auto count) {
      RUNNEL_UNROLL
      for (int i = 0; i < kRows; ++i) {
        const VectorOf<T> numbers = LoadLanes(rows + i * spacing * block.row_stride + k, count);
        RUNNEL_UNROLL
        for (int j = 0; j < kVectors; ++j) {
          sums[j][i] += numbers * LoadLanes(block.vectors + j * block.vector_stride + k, count);
        }
      }
    });
    RUNNEL_UNROLL
    for (int j = 0; j < kVectors; ++j) {
      RUNNEL_UNROLL
      for (int i = 0; i < kRows; ++i) {
        T& sum =
            block.sums[(row + i * spacing) * block.sums_strides[0] + j * block.sums_strides[1]];
        const T total = Total(sums[j][i]);
        sum = block.update == Update::kSet ? total : Updated<T>(sum, total, block.update);
      }
    }
  }
}

// For a few rows at a time, which stay in the cache while the pairs of vectors go by.
template <typename T, int kRows>
void TakeAllDots(const DotBlock<T>& first_pair, int64_t count, int64_t pair_stride, int64_t begin,
                 int64_t end, int64_t spacing) {
  const int64_t height = count <= 2 ? end - begin : 1 + 256 / first_pair.depth;
  for (int64_t row = begin; row < end; row += height) {
    DotBlock<T> block = first_pair;
    for (int64_t j = 0; j < count; j += 2) {
      block.vectors = first_pair.vectors + j * block.vector_stride;
      block.sums = first_pair.sums + j / 2 * pair_stride;
      (j + 1 < count ? TakeDots<T, kRows, 2>
                     : TakeDots<T, kRows, 1>)(block, row, std::min(row + height, end), spacing);
    }
  }
}

// The product of `matrix`, whose column stride is 1, and the transpose of `vectors`.
struct Dots {
  PlainOperand matrix;
  int64_t rows;
  PlainOperand vectors;
  int64_t count;
  int64_t sums_strides[2];  // For a row and for a vector.
};

// Makes a slice of each vector contiguous. A complex vector becomes two real ones, whose dot
// products with a row are the real and the imaginary part of the result.
template <typename T, int kParts>
void CopyVectors(const Dots& dots, int64_t first, int64_t depth, T* to, int64_t stride) {
  const int64_t step = kParts * dots.vectors.column_stride;
  for (int64_t j = 0; j < dots.count; ++j, to += kParts * stride) {
    const T* from = ElementOf<T, kParts>(dots.vectors, j, first);
    for (int64_t k = 0; k < depth; ++k, from += step) {
      to[kParts * k] = from[0];
      if constexpr (kParts == 2) {
        const T imaginary = dots.vectors.is_conjugated ? -from[1] : from[1];
        to[2 * k + 1] = dots.matrix.is_conjugated ? imaginary : -imaginary;
        to[stride + 2 * k] = imaginary;
        to[stride + 2 * k + 1] = dots.matrix.is_conjugated ? -from[0] : from[0];
      }
    }
  }
}

// Takes only the depth, the sums and the update from `product`.
template <typename T, int kParts>
void MultiplyByDots(const PlainProduct& product, const Dots& dots) {
  constexpr int64_t kCopyLength = 512;
  constexpr int64_t kInPlaceLength = 4096;
  constexpr int kRows = 4;
  alignas(Vec) T copies[kMaxDotVectors * kCopyLength];
  const bool reads_in_place = kParts == 1 && dots.vectors.column_stride == 1;
  const int64_t block_depth = reads_in_place ? kInPlaceLength : kCopyLength / kParts;
  const int64_t count = kParts * dots.count;
  for (int64_t k = 0; k < product.depth; k += block_depth) {
    const int64_t depth = std::min(block_depth, product.depth - k);
    if (!reads_in_place) CopyVectors<T, kParts>(dots, k, depth, copies, kCopyLength);
    const T* vectors = reads_in_place ? ElementOf<T, 1>(dots.vectors, 0, k) : copies;
    const DotBlock<T> block = {
        .depth = kParts * depth,
        .rows = ElementOf<T, kParts>(dots.matrix, 0, k),
        .row_stride = kParts * dots.matrix.row_stride,
        .vectors = vectors,
        .vector_stride = reads_in_place ? dots.vectors.row_stride : kCopyLength,
        .sums = static_cast<T*>(product.sums.data),
        .sums_strides = {kParts * dots.sums_strides[0], kParts == 1 ? dots.sums_strides[1] : 1},
        .update = UpdateAt(product.update, k)};
    // Each of a tile's rows goes through a quarter of the matrix, so memory delivers long streams.
    const int64_t spacing = dots.rows / kRows;
    const int64_t pair_stride = 2 * dots.sums_strides[1];
    TakeAllDots<T, kRows>(block, count, pair_stride, 0, spacing, spacing);
    TakeAllDots<T, 1>(block, count, pair_stride, kRows * spacing, dots.rows, 0);
  }
}

}  // namespace runnel::simd
