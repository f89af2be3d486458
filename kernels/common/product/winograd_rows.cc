// A row of the filter is cut into chunks of as many taps as a tile has outputs. Chunk c of tile t
// then reads the same pixels as chunk 0 of tile t + c, so each pixel is transformed once, and a
// tile's chunks are one run of the product's left operand.
#include "kernels/common/product/winograd_rows.h"

#include <algorithm>
#include <utility>

#include "core/base/arithmetic.h"
#include "kernels/common/product/float_product.h"
#include "kernels/common/product/points.h"
#include "kernels/common/product/windows.h"
#include "kernels/common/product/winograd_guard.h"
#include "kernels/simd/product/row_matrices.h"

namespace runnel {
namespace {

using simd::kRowPoints;
using simd::kRowTile;

// Each block reads all the weights, so it has at least this many tiles if the image does.
constexpr int64_t kMinBlockTiles = 48;

bool IsPointwise(const simd::Slide& slide) { return slide.filter == 1 && slide.keeps_places(); }

// The same convolution with long rows, and many of them in an image.
Convolution AsRows(Convolution convolution) {
  if (IsPointwise(convolution.width) && convolution.width.input == 1) {
    std::swap(convolution.height, convolution.width);
  }
  if (IsPointwise(convolution.height)) {
    const int64_t rows = std::exchange(convolution.batch, 1) * convolution.height.input;
    convolution.height = {.input = rows, .output = rows};
  }
  return convolution;
}

// A rectangle of tiles in one image's output, whose points fit in the cache.
struct Block {
  int64_t image;
  int64_t top;
  int64_t first_tile;
  int64_t rows;
  int64_t tiles;  // In each row.
};

class Blocking {
 public:
  explicit Blocking(const Convolution& convolution)
      : convolution_(convolution), tiles_(CeilDiv(convolution.width.output, kRowTile)) {
    const int64_t height = convolution.height.output;
    const int64_t wanted = std::max(
        kMinBlockTiles, kCachedPoints / (kRowPoints * (convolution.inputs + convolution.outputs)));
    // The rows that two blocks share are transformed twice, so a block should not be thin.
    down_ = CeilDiv(height, std::max(CeilDiv(wanted, tiles_), 2 * convolution.height.filter - 1));
    across_ = CeilDiv(tiles_, CeilDiv(wanted, CeilDiv(height, down_)));
  }

  int64_t count() const { return convolution_.batch * down_ * across_; }

  Block operator[](int64_t index) const {
    const int64_t height = convolution_.height.output;
    const int64_t row = index / across_ % down_;
    const int64_t column = index % across_;
    const int64_t top = height * row / down_;
    const int64_t first_tile = tiles_ * column / across_;
    return {.image = index / across_ / down_,
            .top = top,
            .first_tile = first_tile,
            .rows = height * (row + 1) / down_ - top,
            .tiles = tiles_ * (column + 1) / across_ - first_tile};
  }

  int64_t chunks() const { return CeilDiv(convolution_.width.filter, kRowTile); }
  int64_t product_depth() const {
    return convolution_.height.filter * chunks() * convolution_.inputs;
  }
  int64_t InputTiles(const Block& block) const { return block.tiles + chunks() - 1; }
  int64_t InputRows(const Block& block) const {
    const simd::Slide& height = convolution_.height;
    return (block.rows - 1) * height.stride + (height.filter - 1) * height.dilation + 1;
  }

  // In cycles, of the last block, which is a largest one.
  double BlockCost() const {
    const Block block = (*this)[count() - 1];
    const int64_t tiles = block.rows * block.tiles;
    const double transformed =
        static_cast<double>(InputRows(block)) *
            static_cast<double>(InputTiles(block) * RoundUp(convolution_.inputs, 8)) +
        static_cast<double>(tiles * RoundUp(convolution_.outputs, 8));
    return kRowPoints * (ProductCost(tiles, product_depth(), convolution_.outputs) +
                         kTransformCost * transformed);
  }

 private:
  Convolution convolution_;
  int64_t tiles_;  // In a row of the output.
  int64_t down_;
  int64_t across_;
};

struct Operands {
  const float* input;
  const float* weights;
  const simd::Epilogue& epilogue;
  float* output;
};

void ConvolveBlock(const Convolution& convolution, const Blocking& blocking, const Block& block,
                   const Operands& operands, ThreadPool& pool) {
  const auto& [batch, depth, height, width, inputs, outputs, groups] = convolution;
  const auto& transforms = simd::Loops<simd::WinogradRowLoops>();
  const int64_t first_pixel = block.first_tile * kRowTile;
  const int64_t input_tiles = blocking.InputTiles(block);
  Points values(kRowPoints, blocking.InputRows(block) * input_tiles, inputs);
  for (int64_t row = 0; row < blocking.InputRows(block); ++row) {
    const int64_t y = block.top * height.stride - height.padding + row;
    simd::PixelRow<const float> pixels = {.channels = inputs};
    if (y >= 0 && y < height.input) {
      pixels.data = operands.input + (block.image * height.input + y) * width.input * inputs;
      pixels.length = width.input;
    }
    transforms.input(pixels, first_pixel - width.padding, input_tiles,
                     values.Row(row * input_tiles), values.stride());
  }

  const int64_t tiles = block.rows * block.tiles;
  const int64_t row_size = input_tiles * inputs;
  const Tensor tile_offsets =
      GridOffsets({1, 1, block.rows, block.tiles}, {0, 0, height.stride * row_size, inputs});
  const Tensor run_offsets =
      GridOffsets({1, 1, 1, height.filter}, {0, 0, 0, height.dilation * row_size});
  Points sums(kRowPoints, tiles, outputs);
  const int64_t point_size = PackedSize(blocking.product_depth(), outputs);
  for (int64_t point = 0; point < kRowPoints; ++point) {
    Multiply({.rows = tiles,
              .left = {.data = values.Matrix(point),
                       .row_offsets = tile_offsets.data<int64_t>(),
                       .run_offsets = run_offsets.flat<int64_t>(),
                       .run_length = blocking.chunks() * inputs},
              .right = {.rows = blocking.product_depth(), .columns = outputs},
              .packed_right = operands.weights + point * point_size,
              .output = sums.Matrix(point),
              .output_stride = outputs},
             pool);
  }

  const int64_t length = std::min(block.tiles * kRowTile, width.output - first_pixel);
  for (int64_t row = 0; row < block.rows; ++row) {
    const int64_t line = block.image * height.output + block.top + row;
    const int64_t offset = (line * width.output + first_pixel) * outputs;
    transforms.output(sums.Row(row * block.tiles), sums.stride(), operands.epilogue.At(offset, 0),
                      {operands.output + offset, length, outputs});
  }
}

}  // namespace

bool WinogradRowsPay(const Convolution& given) {
  const Convolution convolution = AsRows(given);
  const auto& [batch, depth, height, width, inputs, outputs, groups] = convolution;
  if (groups != 1 || !convolution.is_flat() || width.stride != 1 || width.dilation != 1 ||
      !Windows::AreAffordable(convolution)) {
    return false;
  }
  const Blocking blocking(convolution);
  const double direct =
      ProductCost(batch * convolution.output_pixels(), convolution.taps() * inputs, outputs);
  const auto weights = static_cast<double>(kRowPoints * blocking.product_depth() * outputs);
  const double cost = static_cast<double>(blocking.count()) * blocking.BlockCost() +
                      GuardCost(convolution) + PriceOfKeeping(weights, convolution);
  return cost < kWinogradMargin * direct;
}

bool ConvolveByWinogradRows(const Convolution& given, const float* input, const Weights& filter,
                            const simd::Epilogue& epilogue, float* output, ThreadPool& pool) {
  const Convolution convolution = AsRows(given);
  const Blocking blocking(convolution);
  const TileShape tile = {1, kRowTile, (blocking.chunks() - 1) * kRowTile + kRowPoints};
  return ConvolveGuarded(convolution, tile, input, filter, epilogue, output, pool, [&] {
    const Operands operands = {
        input, filter.RowPoints(convolution.height.filter, convolution.width.filter), epilogue,
        output};
    pool.ParallelFor(blocking.count(), blocking.BlockCost(), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        ConvolveBlock(convolution, blocking, blocking[i], operands, pool);
      }
    });
  });
}

}  // namespace runnel
