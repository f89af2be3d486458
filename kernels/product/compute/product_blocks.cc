// Shares a product among threads.
#include "kernels/product/compute/product_blocks.h"

#include <algorithm>
#include <limits>

namespace runnel {
namespace {

// A thread's part may be cut into this many pieces of at least this many cycles.
constexpr double kMaxPieces = 8;
constexpr double kMinPieceCost = 100'000;

// Part `index` of `count` nearly equal ones into which [0, size) is cut at multiples of `unit`.
Interval Share(int64_t size, int64_t unit, int64_t index, int64_t count) {
  const int64_t units = CeilDiv(size, unit);
  return {units * index / count * unit, std::min(size, units * (index + 1) / count * unit)};
}

// Of `parts` in all, how many lie side by side. The slowest decides, and each pays for the
// operands that it reads as well as for its arithmetic. Rows cost more, since the last op's threads
// wrote them and the next op's will read them, each its own.
int64_t ChooseColumnParts(const ProductSize& size, int64_t panel_width, int64_t parts) {
  constexpr int64_t kRowCost = 128;
  constexpr int64_t kColumnCost = 16;
  int64_t best = 1;
  int64_t best_cost = std::numeric_limits<int64_t>::max();
  for (int64_t across = 1; across <= parts; ++across) {
    if (parts % across != 0) continue;
    const int64_t height = CeilDiv(size.rows, parts / across);
    const int64_t width = RoundUp(CeilDiv(size.columns, across), panel_width);
    const int64_t cost = height * width + kRowCost * height + kColumnCost * width;
    if (cost < best_cost) {
      best = across;
      best_cost = cost;
    }
  }
  return best;
}

}  // namespace

void ShareProduct(const simd::MicroKernel& kernel, const ProductSize& size, bool is_prepacked,
                  int64_t threads, ThreadPool& pool,
                  FunctionRef<void(const ProductPart&)> multiply) {
  const auto [rows, depth, columns] = size;
  const double cost = ProductCost(rows, depth, columns);
  int64_t across = ChooseColumnParts(size, kernel.panel_width, threads);
  int64_t down = threads / across;
  // Smaller pieces let a thread that is ahead help one that is behind. They are cut the way that
  // reads nothing more often than the blocks would anyway.
  if (is_prepacked) {
    const auto pieces = static_cast<int64_t>(
        std::clamp(cost / static_cast<double>(threads) / kMinPieceCost, 1.0, kMaxPieces));
    const int64_t blocks = depth * columns / across / kRightBlockSize;
    if (blocks > 2) {
      across *= std::min(pieces, blocks);
    } else if (across == 1) {
      down *= pieces;
    }
  }
  const auto multiply_part = [&](int64_t index, int /*thread*/) {
    const ProductPart part = {Share(rows, 1, index / across, down),
                              Share(columns, kernel.panel_width, index % across, across)};
    if (part.rows.size() > 0 && part.columns.size() > 0) multiply(part);
  };
  pool.RunTasks(down * across, multiply_part, cost);
}

}  // namespace runnel
