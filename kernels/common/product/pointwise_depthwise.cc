// Slides a band of expanded rows down each image.
#include "kernels/common/product/pointwise_depthwise.h"

#include <algorithm>

#include "kernels/common/product/float_product.h"

namespace runnel {
namespace {

// In floats. A band shares the second-level cache with the input and output that stream past.
constexpr int64_t kBandSize = int64_t{48} * 1024;

// An image of no more floats than this stays in the cache as it is.
constexpr int64_t kMaxWholeIntermediate = int64_t{128} * 1024;

void Expand(const PointwiseDepthwise& layers, const float* input, int64_t pixels, float* expanded,
            ThreadPool& pool) {
  const Weights& weights = layers.pointwise;
  FloatProduct product = {
      .rows = pixels,
      .left = {.data = input, .row_stride = weights.rows(), .run_length = weights.rows()},
      .output = expanded,
      .output_stride = weights.columns(),
      .epilogue = layers.pointwise_epilogue};
  weights.Supply(product, 0, 1);
  Multiply(product, pool);
}

// Computes the output rows [begin, end) of one image.
void ConvolveRows(const PointwiseDepthwise& layers, const float* image, int64_t begin, int64_t end,
                  float* output, ThreadPool& pool) {
  const simd::Slide& height = layers.depthwise.height;
  const simd::Slide& width = layers.depthwise.width;
  const int64_t channels = layers.depthwise.inputs;
  const int64_t row_size = width.input * channels;
  const int64_t reach = (height.filter - 1) * height.dilation + 1;
  // The input row that is `offset` below the top of an output row's windows, or the nearest edge.
  const auto input_row = [&](int64_t output_row, int64_t offset) {
    return std::clamp<int64_t>(output_row * height.stride - height.padding + offset, 0,
                               height.input);
  };
  // Moving the rows that two bands share should be a small part of the work.
  const int64_t new_rows = std::max(kBandSize / row_size - reach, 2 * (reach - height.stride));
  const int64_t step = std::max<int64_t>(1, new_rows / height.stride + 1);
  Tensor band(DType::kFloat,
              {std::min(height.input, (step - 1) * height.stride + reach), row_size});
  auto* rows = band.data<float>();

  simd::Depthwise depthwise = {.height = height,
                               .width = width,
                               .channels = channels,
                               .input = rows,
                               .filter = layers.filter.Rows(),
                               .output = output,
                               .epilogue = layers.epilogue};
  int64_t top = 0;  // The band holds the rows [top, bottom).
  int64_t bottom = 0;
  for (int64_t first = begin; first < end; first += step) {
    const int64_t last = std::min(first + step, end) - 1;
    const int64_t new_top = input_row(first, 0);
    const int64_t kept = std::max<int64_t>(0, bottom - new_top);
    if (kept > 0 && new_top > top) {
      std::copy(rows + (new_top - top) * row_size, rows + (bottom - top) * row_size, rows);
    }
    top = new_top;
    bottom = input_row(last, reach);
    Expand(layers, image + (top + kept) * width.input * layers.pointwise.rows(),
           (bottom - top - kept) * width.input, rows + kept * row_size, pool);
    depthwise.height.input = bottom - top;
    depthwise.height.padding = height.padding + top;
    for (int64_t row = first; row <= last; ++row) {
      simd::Loops<simd::DepthwiseLoops>().convolve_row(depthwise, row);
    }
  }
}

}  // namespace

void ExpandAndConvolve(const PointwiseDepthwise& layers, const float* input, float* output,
                       ThreadPool& pool) {
  const Convolution& depthwise = layers.depthwise;
  const int64_t pixels = depthwise.input_pixels();
  const int64_t channels = depthwise.inputs;
  const int64_t height = depthwise.height.output;
  const int64_t lines = depthwise.batch * height;
  // Where two threads' shares meet, both expand the rows between, so a share should not be thin.
  const int64_t shares = pool.num_threads();
  const bool shares_are_thin = shares > 1 && lines / shares < 4 * depthwise.height.filter;
  if (shares_are_thin || (depthwise.batch == 1 && pixels * channels <= kMaxWholeIntermediate)) {
    Tensor expanded(DType::kFloat, {depthwise.batch, pixels, channels});
    Expand(layers, input, depthwise.batch * pixels, expanded.data<float>(), pool);
    Convolve(depthwise, expanded.data<float>(), layers.filter, layers.epilogue, output, pool);
    return;
  }
  const double cost =
      ProductCost(pixels, layers.pointwise.rows(), channels) / static_cast<double>(height);
  const int64_t tasks = pool.WorthSharing(lines, cost) ? shares : 1;
  pool.RunTasks(tasks, [&](int64_t task, int /*thread*/) {
    const int64_t end = lines * (task + 1) / tasks;
    for (int64_t line = lines * task / tasks; line < end; line += height - line % height) {
      const int64_t image = line / height;
      ConvolveRows(layers, input + image * pixels * layers.pointwise.rows(), line % height,
                   std::min(height, end - image * height),
                   output + image * depthwise.output_pixels() * channels, pool);
    }
  });
}

}  // namespace runnel
