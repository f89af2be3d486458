// Cuts a product into parts for the threads, and those into blocks for the caches, to suit any
// micro-kernel. Depths and sizes count the kernel's words.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "core/base/arithmetic.h"
#include "core/base/function_ref.h"
#include "core/base/thread_pool.h"
#include "kernels/simd/product/micro_kernel.h"

namespace runnel {

// A block of the right operand. It shares the second-level cache with the next block, which is
// being fetched, and with the rows that stream past.
inline constexpr int64_t kRightBlockSize = int64_t{32} * 1024;

// The depth of a block that is packed on the way, which has to be wide as well.
inline constexpr int64_t kPackedDepth = 256;

struct Interval {
  int64_t begin;
  int64_t end;

  int64_t size() const { return end - begin; }
};

// Rows and columns of the output. The columns begin at a panel.
struct ProductPart {
  Interval rows;
  Interval columns;
};

struct ProductSize {
  int64_t rows;
  int64_t depth;
  int64_t columns;
};

// About how many cycles a product takes on one thread.
inline double ProductCost(int64_t rows, int64_t depth, int64_t columns) {
  // Reading the right operand takes about as long as one more row, however narrow that is.
  constexpr double kMultiplyAddsPerCycle = 16;
  return static_cast<double>(rows + 1) * static_cast<double>(depth) *
         static_cast<double>(RoundUp(columns, 8)) / kMultiplyAddsPerCycle;
}

// Calls `multiply` for parts that cover the output, on this many threads. No part is empty.
void ShareProduct(const simd::MicroKernel& kernel, const ProductSize& size, bool is_prepacked,
                  int64_t threads, ThreadPool& pool,
                  FunctionRef<void(const ProductPart&)> multiply);

// The same on as many threads as pay. A small product is one direct call.
template <typename Multiply>
void ForEachPart(const simd::MicroKernel& kernel, const ProductSize& size, bool is_prepacked,
                 ThreadPool& pool, const Multiply& multiply) {
  // A part smaller than this many cycles is not worth a thread.
  constexpr double kMinPartCost = 20'000;
  if (size.rows == 0 || size.columns == 0) return;
  const double parts = ProductCost(size.rows, size.depth, size.columns) / kMinPartCost;
  if (parts < 2 || pool.num_threads() == 1) return multiply({{0, size.rows}, {0, size.columns}});
  const auto threads = static_cast<int64_t>(std::min<double>(pool.num_threads(), parts));
  ShareProduct(kernel, size, is_prepacked, threads, pool, multiply);
}

// The size, a multiple of `unit`, of equal blocks that cover `size` and are within about `limit`.
inline int64_t BlockLength(int64_t size, int64_t limit, int64_t unit) {
  if (size <= limit) return size;
  return RoundUp(CeilDiv(size, CeilDiv(size, std::max(limit, unit))), unit);
}

// Calls body(block, slice) for the blocks of `part` and the slices of `depth`, which are at most
// of the size `most`. The slices of a block follow one another, as do the blocks of a band of rows.
template <typename Body>
void ForEachBlock(const ProductPart& part, int64_t depth, const ProductSize& most,
                  const Body& body) {
  for (int64_t row = part.rows.begin; row < part.rows.end; row += most.rows) {
    for (int64_t column = part.columns.begin; column < part.columns.end; column += most.columns) {
      const ProductPart block = {{row, std::min(row + most.rows, part.rows.end)},
                                 {column, std::min(column + most.columns, part.columns.end)}};
      for (int64_t k = 0; k < depth; k += most.depth) {
        body(block, Interval{k, std::min(k + most.depth, depth)});
      }
    }
  }
}

// A whole right operand, in panels.
struct PackedRight {
  const float* words;
  int64_t depth;
  int64_t columns;
  int64_t panel_width;

  // Makes a slice of a block the right operand of `product`. Each slice fetches its share of the
  // next block, which may be in the next part.
  void Supply(Interval block, Interval slice, int64_t block_width, simd::Product& product) const {
    const float* panels = words + block.begin * depth;
    product.right = {panels + slice.begin * panel_width, panel_width, depth * panel_width};
    if (block.end == columns) return;
    const int64_t next_width = std::min(block_width, columns - block.end);
    product.upcoming = std::span(panels + block.size() * depth + slice.begin * next_width,
                                 slice.size() * next_width);
  }
};

}  // namespace runnel
