// Compares each window's magnitudes with its tile's, and a filter's gradient with its likely error.
#include "kernels/common/product/winograd_guard.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "core/base/arithmetic.h"
#include "kernels/common/product/float_product.h"
#include "kernels/simd/product/magnitudes.h"

namespace runnel {
namespace {

using simd::Mass;

// A tile's errors follow the root of its sum of squares where they are independent, and its sum
// where they are not. A window's sum must reach this share of the first, and its mean this share of
// the tile's mean.
constexpr float kShareOfRoot = 0.5F;
constexpr float kShareOfMean = 1.0F / 12;
// A window with fewer large values than this may meet nothing but small weights.
constexpr float kLeastTerms = 6;
// Below this sum the squares underflow. Their overflow in turn keeps the transforms finite.
constexpr float kLeastSum = 0x1p-50F;

// The terms of an element of a filter's gradient must reach this share of the root of its energy.
constexpr float kShareOfEnergy = 1.0F / 64;

constexpr int64_t kMassFloats = sizeof(Mass) / sizeof(float);

// Masses that can also be added as plain floats.
class Masses {
 public:
  explicit Masses(int64_t count) : floats_(DType::kFloat, {count, kMassFloats}) {}

  Mass* data() { return reinterpret_cast<Mass*>(floats_.data<float>()); }
  const Mass* data() const { return reinterpret_cast<const Mass*>(floats_.data<float>()); }
  void Clear() { std::ranges::fill(floats_.flat<float>(), 0.0F); }

  // Adds `count` runs of `length` masses, which are `stride` apart, to those from `first` on.
  void Add(int64_t first, const Mass* runs, int64_t stride, int64_t count, int64_t length) {
    MultiplyLoops().accumulate({.sums = floats_.data<float>() + first * kMassFloats,
                                .a = reinterpret_cast<const float*>(runs),
                                .a_stride = stride * kMassFloats,
                                .count = count,
                                .width = length * kMassFloats});
  }

 private:
  Tensor floats_;
};

// Judges the windows under one row of tiles after another. For one thread.
class WindowJudge {
 public:
  WindowJudge(const Convolution& convolution, const TileShape& tile)
      : height_(convolution.height),
        width_(convolution.width),
        tile_(tile),
        across_(CeilDiv(width_.output, tile.columns)),
        padded_width_((across_ - 1) * tile.columns + tile.input_columns),
        columns_(padded_width_),
        windows_(width_.output),
        bounds_(DType::kFloat, {across_, tile.columns}) {}

  // `pixels` and `is_doubtful` are those of one image, and `top` is the tiles' first output row.
  void JudgeRowOfTiles(const Mass* pixels, int64_t top, uint8_t* is_doubtful) {
    FindBounds(pixels, top);
    const int64_t length = width_.output;
    const float* bounds = bounds_.data<float>();
    const Mass* windows = windows_.data();
    for (int64_t row = top; row < std::min(top + tile_.rows, height_.output); ++row) {
      SumColumns(pixels, row, height_.filter);
      windows_.Clear();
      windows_.Add(0, columns_.data(), 1, width_.filter, length);
      for (int64_t x = 0; x < length; ++x) {
        const auto [sum, squares] = windows[x];
        const bool is_trusted = sum > bounds[x] && sum * sum >= kLeastTerms * squares;
        is_doubtful[row * length + x] = is_trusted ? 0 : 1;
      }
    }
  }

 private:
  // Sums each column over the rows under `taps` taps of this output row's window.
  void SumColumns(const Mass* pixels, int64_t row, int64_t taps) {
    columns_.Clear();
    const int64_t length = std::min(width_.input, padded_width_ - width_.padding);
    for (int64_t tap = 0; tap < taps && length > 0; ++tap) {
      const int64_t y = row * height_.stride + tap * height_.dilation - height_.padding;
      if (y < 0 || y >= height_.input) continue;
      columns_.Add(width_.padding, pixels + y * width_.input, 0, 1, length);
    }
  }

  // Sets the sum that each window has to exceed. None exceeds that of a tile which is not finite,
  // and all exceed that of a tile of zeros.
  void FindBounds(const Mass* pixels, int64_t top) {
    const int64_t input_rows = height_.filter + tile_.rows - 1;
    const float share_of_sum = kShareOfMean * static_cast<float>(height_.filter * width_.filter) /
                               static_cast<float>(input_rows * tile_.input_columns);
    SumColumns(pixels, top, input_rows);
    for (int64_t i = 0; i < across_; ++i) {
      Mass total;
      for (const Mass& column :
           std::span(columns_.data() + i * tile_.columns, tile_.input_columns)) {
        total.sum += column.sum;
        total.squares += column.squares;
      }
      float bound = std::numeric_limits<float>::infinity();
      if (total.sum == 0) {
        bound = -1;
      } else if (std::isfinite(total.squares)) {
        bound = std::max(
            {kShareOfRoot * std::sqrt(total.squares), share_of_sum * total.sum, kLeastSum});
      }
      std::fill_n(bounds_.data<float>() + i * tile_.columns, tile_.columns, bound);
    }
  }

  const simd::Slide height_;
  const simd::Slide width_;
  const TileShape tile_;
  const int64_t across_;
  const int64_t padded_width_;
  Masses columns_;
  Masses windows_;
  Tensor bounds_;
};

// The output pixels, numbered through the whole batch, that tiles would not compute well.
std::vector<int64_t> FindDoubtfulPixels(const Convolution& convolution, const TileShape& tile,
                                        const float* input, const float* importances,
                                        ThreadPool& pool) {
  const int64_t inputs = convolution.inputs;
  const int64_t input_pixels = convolution.batch * convolution.input_pixels();
  const double cost = GuardCost(convolution) / 2;
  Masses masses(input_pixels);
  pool.ParallelFor(
      input_pixels, cost / static_cast<double>(input_pixels), [&](int64_t begin, int64_t end) {
        simd::Loops<simd::MagnitudeLoops>().weigh_rows(input + begin * inputs, end - begin, inputs,
                                                       importances, masses.data() + begin);
      });

  Tensor flags(DType::kUInt8, {convolution.batch, convolution.output_pixels()});
  const int64_t down = CeilDiv(convolution.height.output, tile.rows);
  const int64_t lines = convolution.batch * down;
  pool.ParallelFor(lines, cost / static_cast<double>(lines), [&](int64_t begin, int64_t end) {
    WindowJudge judge(convolution, tile);
    for (int64_t line = begin; line < end; ++line) {
      const int64_t image = line / down;
      judge.JudgeRowOfTiles(masses.data() + image * convolution.input_pixels(),
                            line % down * tile.rows,
                            flags.data<uint8_t>() + image * convolution.output_pixels());
    }
  });

  std::vector<int64_t> doubtful;
  const std::span<const uint8_t> all = flags.flat<uint8_t>();
  for (auto next = all.begin(); (next = std::find(next, all.end(), uint8_t{1})) != all.end();
       ++next) {
    doubtful.push_back(next - all.begin());
  }
  return doubtful;
}

// Copies the window of an output pixel, with its padding, to a row of taps * inputs floats.
void CopyWindow(const Convolution& convolution, const float* input, int64_t pixel, float* row) {
  const auto& [batch, depth, height, width, inputs, outputs, groups] = convolution;
  const int64_t line = pixel / width.output;
  const int64_t top = line % height.output * height.stride - height.padding;
  const int64_t left = pixel % width.output - width.padding;
  const int64_t first = std::max<int64_t>(left, 0);
  const int64_t count = std::min(left + width.filter, width.input) - first;
  for (int64_t tap = 0; tap < height.filter; ++tap, row += width.filter * inputs) {
    const int64_t y = top + tap * height.dilation;
    const bool is_inside = y >= 0 && y < height.input && count > 0;
    if (!is_inside || count < width.filter) std::fill_n(row, width.filter * inputs, 0.0F);
    if (!is_inside) continue;
    const int64_t from = (line / height.output * height.input + y) * width.input + first;
    std::copy_n(input + from * inputs, count * inputs, row + (first - left) * inputs);
  }
}

void ConvolvePixels(const Convolution& convolution, std::span<const int64_t> pixels,
                    const float* input, const Weights& filter, const simd::Epilogue& epilogue,
                    float* output, ThreadPool& pool) {
  const int64_t count = std::ssize(pixels);
  const int64_t depth = filter.rows();
  const int64_t outputs = convolution.outputs;
  Tensor windows(DType::kFloat, {count, depth});
  Tensor sums(DType::kFloat, {count, outputs});
  Tensor residuals(DType::kFloat, {epilogue.residual == nullptr ? 0 : count, outputs});
  FloatProduct product = {
      .rows = count,
      .left = {.data = windows.data<float>(), .row_stride = depth, .run_length = depth},
      .output = sums.data<float>(),
      .output_stride = outputs,
      .epilogue = epilogue};
  for (int64_t i = 0; i < count; ++i) {
    CopyWindow(convolution, input, pixels[i], windows.data<float>() + i * depth);
    if (epilogue.residual == nullptr) continue;
    std::copy_n(epilogue.residual + pixels[i] * outputs, outputs,
                residuals.data<float>() + i * outputs);
  }
  if (epilogue.residual != nullptr) product.epilogue.residual = residuals.data<float>();
  filter.Supply(product, 0, 1);
  Multiply(product, pool);
  for (int64_t i = 0; i < count; ++i) {
    std::copy_n(sums.data<float>() + i * outputs, outputs, output + pixels[i] * outputs);
  }
}

// For each element of a filter's gradient, the sum of the magnitudes of some of its terms.
Tensor SampleTerms(const Convolution& convolution, const float* input, const float* output_gradient,
                   ThreadPool& pool) {
  const int64_t pixels = convolution.batch * convolution.output_pixels();
  const int64_t depth = convolution.taps() * convolution.inputs;
  const int64_t outputs = convolution.outputs;
  // Independent errors grow with the root of the number of terms, so the sample has to as well.
  const int64_t spacing = std::max<int64_t>(1, std::llround(std::sqrt(pixels) / 4));
  const int64_t count = pixels / spacing;
  Tensor windows(DType::kFloat, {count, depth});
  Tensor gradients(DType::kFloat, {count, outputs});
  for (int64_t i = 0; i < count; ++i) {
    // Even spacing might meet the same column, or the same padding, in every row.
    constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    const int64_t pixel = i * spacing + static_cast<int64_t>(i * kGoldenRatio >> 32) % spacing;
    CopyWindow(convolution, input, pixel, windows.data<float>() + i * depth);
    std::copy_n(output_gradient + pixel * outputs, outputs, gradients.data<float>() + i * outputs);
  }
  for (Tensor* factors : {&windows, &gradients}) {
    for (float& factor : factors->flat<float>()) factor = std::abs(factor);
  }
  Tensor sums(DType::kFloat, {depth, outputs});
  Multiply(
      {.rows = depth,
       .left = {.data = windows.data<float>(), .row_stride = 1, .run_length = count, .step = depth},
       .right = {gradients.data<float>(), count, outputs, outputs},
       .output = sums.data<float>(),
       .output_stride = outputs},
      pool);
  return sums;
}

}  // namespace

double GuardCost(const Convolution& convolution) {
  constexpr double kCyclesPerPixel = 12;
  constexpr double kCyclesPerChannel = 0.1;
  return static_cast<double>(convolution.batch * convolution.input_pixels()) *
         (kCyclesPerPixel + kCyclesPerChannel * static_cast<double>(convolution.inputs));
}

bool ConvolveGuarded(const Convolution& convolution, const TileShape& tile, const float* input,
                     const Weights& filter, const simd::Epilogue& epilogue, float* output,
                     ThreadPool& pool, FunctionRef<void()> by_tiles) {
  const float* importances = filter.InputImportances(convolution.taps());
  if (importances == nullptr) return false;
  const std::vector<int64_t> doubtful =
      FindDoubtfulPixels(convolution, tile, input, importances, pool);
  const int64_t count = std::ssize(doubtful);
  if (count == convolution.batch * convolution.output_pixels()) return false;
  by_tiles();

  constexpr int64_t kChunk = 8 * simd::kTileRows;
  const double cost = ProductCost(kChunk, filter.rows(), convolution.outputs);
  pool.ParallelFor(CeilDiv(count, kChunk), cost, [&](int64_t begin, int64_t end) {
    for (int64_t first = begin * kChunk; first < end * kChunk; first += kChunk) {
      ConvolvePixels(convolution,
                     std::span(doubtful).subspan(first, std::min(kChunk, count - first)), input,
                     filter, epilogue, output, pool);
    }
  });
  return true;
}

DoubtfulLines FindDoubtfulLines(const Convolution& convolution, const float* input,
                                const float* output_gradient, const float* energies,
                                const float* filter_gradient, ThreadPool& pool) {
  constexpr float kLargest = std::numeric_limits<float>::max();
  const int64_t outputs = convolution.outputs;
  const int64_t tap_size = convolution.inputs * outputs;
  const int64_t rows = convolution.taps() * convolution.inputs;
  Tensor bounds(DType::kFloat, {tap_size});
  std::transform(energies, energies + tap_size, bounds.data<float>(), [](float energy) {
    return energy <= kLargest ? kShareOfEnergy * std::sqrt(energy)
                              : std::numeric_limits<float>::quiet_NaN();
  });

  // An element's terms come to at least its own magnitude, and to at least those of the sample.
  const Tensor sampled = SampleTerms(convolution, input, output_gradient, pool);
  std::vector<int64_t> doubtful;
  std::vector<int64_t> column_counts(outputs);
  for (int64_t first = 0; first < rows * outputs; first += tap_size) {
    const float* values = filter_gradient + first;
    const float* terms = sampled.data<float>() + first;
    const float* bound = bounds.data<float>();
    for (int64_t i = 0; i < tap_size; ++i) {
      const float magnitude = std::abs(values[i]);
      if (magnitude <= kLargest && std::max(magnitude, terms[i]) >= bound[i]) continue;
      doubtful.push_back(first + i);
      ++column_counts[i % outputs];
    }
  }

  // A column with this many doubtful elements costs less than their rows would.
  const int64_t many = std::max<int64_t>(2, rows / outputs);
  DoubtfulLines lines;
  for (int64_t column = 0; column < outputs; ++column) {
    if (column_counts[column] >= many) lines.columns.push_back(column);
  }
  for (const int64_t element : doubtful) {
    const bool is_listed = !lines.rows.empty() && lines.rows.back() == element / outputs;
    if (!is_listed && column_counts[element % outputs] < many) {
      lines.rows.push_back(element / outputs);
    }
  }
  return lines;
}

}  // namespace runnel
