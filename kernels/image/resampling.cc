// The weights of each resizing method, and the loops that apply them forward and backward.
#include "kernels/image/resampling.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <utility>

#include "core/base/arithmetic.h"
#include "kernels/common/movement/run_copier.h"
#include "kernels/image/axis_filter.h"
#include "kernels/simd/image/loops.h"

namespace runnel {
namespace {

using simd::Between;

// The two original pixels around a resized one.
Between Around(const ResizeAxis& axis, int64_t pixel) {
  const float position = axis.Position(pixel);
  return {axis.Clamp(std::floor(position)), axis.Clamp(std::ceil(position)),
          position - std::floor(position)};
}

// Keys's cubic convolution kernel with the parameter `a`, at a distance from 0 to 2.
float Cubic(double a, double x) {
  return static_cast<float>(x <= 1 ? ((a + 2) * x - (a + 3)) * x * x + 1
                                   : a * (((x - 5) * x + 8) * x - 4));
}

using Tap = AxisFilter::Tap;

void AddLinear(Between between, std::vector<Tap>& taps) {
  taps.push_back({between.before, 1 - between.fraction});
  taps.push_back({between.after, between.fraction});
}

// With half-pixel centers, taps beyond the edge are dropped; otherwise they repeat the edge.
void AddCubic(const ResizeAxis& axis, int64_t pixel, std::vector<Tap>& taps) {
  constexpr float kSteps = 1024;  // TensorFlow's results come from a table of this resolution.
  const float position = axis.Position(pixel);
  const float base = std::floor(position);
  const float fraction = std::nearbyint((position - base) * kSteps) / kSteps;
  float total = 0;
  for (const float offset : {-1.0F, 0.0F, 1.0F, 2.0F}) {
    const int64_t source = axis.Clamp(base + offset);
    if (axis.half_pixel_centers && static_cast<float>(source) != base + offset) continue;
    const float weight = Cubic(axis.half_pixel_centers ? -0.5 : -0.75, std::abs(offset - fraction));
    taps.push_back({source, weight});
    total += weight;
  }
  if (!axis.half_pixel_centers || total == 0) return;
  for (Tap& tap : taps) tap.weight *= 1 / total;
}

void AddArea(const ResizeAxis& axis, int64_t pixel, std::vector<Tap>& taps) {
  const float begin = axis.Position(pixel);
  const float end = axis.Position(pixel + 1);
  const auto last = static_cast<int64_t>(std::ceil(end));
  for (auto i = static_cast<int64_t>(begin); i < last; ++i) {
    const auto left = static_cast<float>(i);
    const bool is_within = left < begin && left + 1 > end;
    const float overlap = is_within ? axis.scale : std::min(left + 1, end) - std::max(left, begin);
    taps.push_back({axis.Clamp(left), overlap / axis.scale});
  }
}

AxisFilter FilterFor(ResizeMethod method, const ResizeAxis& axis) {
  return {axis.resized, [&](int64_t pixel, std::vector<Tap>& taps) {
            if (method == ResizeMethod::kNearest) taps.push_back({axis.Nearest(pixel), 1});
            if (method == ResizeMethod::kBilinear) AddLinear(Around(axis, pixel), taps);
            if (method == ResizeMethod::kBicubic) AddCubic(axis, pixel, taps);
            if (method == ResizeMethod::kArea) AddArea(axis, pixel, taps);
          }};
}

// A term that is scaled is rounded to float, as TensorFlow's are although the sums are double.
void AddScaled(const double* from, float y_weight, float x_weight, int64_t count, double* to) {
  const bool is_whole = y_weight == 1 && x_weight == 1;
  for (int64_t i = 0; i < count; ++i) {
    to[i] += is_whole ? from[i] : static_cast<float>(from[i]) * y_weight * x_weight;
  }
}

// The two most recently used rows of the original, resized along their width.
class StretchedRows {
 public:
  StretchedRows(const Tensor& images, std::span<const Between> columns)
      : images_(images),
        columns_(columns),
        storage_(DType::kFloat, {2, std::ssize(columns), images.dim(3)}) {}

  // `row` counts through all images. Neighbouring rows do not displace each other.
  const float* operator[](int64_t row) {
    float* out = storage_.data<float>() + row % 2 * (storage_.num_elements() / 2);
    if (std::exchange(rows_[row % 2], row) != row) Stretch(row, out);
    return out;
  }

 private:
  void Stretch(int64_t row, float* out) {
    const auto& loops = simd::Loops<simd::ImageLoops>();
    const int64_t size = images_.shape().Product(2);
    if (images_.dtype() == DType::kFloat) {
      return loops.stretch(images_.data<float>() + row * size, images_.dim(3), columns_, out);
    }
    if (!widened_.has_value()) widened_ = Tensor(DType::kFloat, {size});
    loops.widen(images_.data<uint8_t>() + row * size, size, widened_.data<float>());
    loops.stretch(widened_.data<float>(), images_.dim(3), columns_, out);
  }

  const Tensor& images_;
  std::span<const Between> columns_;
  Tensor storage_;
  Tensor widened_;  // A row of an image of bytes.
  std::array<int64_t, 2> rows_ = {-1, -1};
};

}  // namespace

ResizeAxis::ResizeAxis(int64_t original, int64_t resized, bool align_corners,
                       bool half_pixel_centers)
    : original(original),
      resized(resized),
      align_corners(align_corners),
      half_pixel_centers(half_pixel_centers) {
  const int64_t trim = align_corners && resized > 1 ? 1 : 0;
  scale = static_cast<float>(original - trim) / static_cast<float>(resized - trim);
}

float ResizeAxis::Position(int64_t pixel) const {
  const auto x = static_cast<float>(pixel);
  return half_pixel_centers ? (x + 0.5F) * scale - 0.5F : x * scale;
}

int64_t ResizeAxis::Nearest(int64_t pixel) const {
  const float position = (static_cast<float>(pixel) + (half_pixel_centers ? 0.5F : 0)) * scale;
  return Clamp(align_corners ? std::round(position) : std::floor(position));
}

int64_t ResizeAxis::Clamp(float position) const {
  return std::clamp<int64_t>(static_cast<int64_t>(position), 0, original - 1);
}

void Resize::Nearest(const Tensor& images, Tensor& resized) const {
  const auto pixel_bytes = static_cast<int64_t>(images.dim(3) * ElementSize(images.dtype()));
  const int64_t row_bytes = width.resized * pixel_bytes;
  std::vector<int64_t> offsets(width.resized);
  for (int64_t x = 0; x < width.resized; ++x) offsets[x] = width.Nearest(x) * pixel_bytes;
  const auto resize_rows = [&](int64_t begin, int64_t end) {
    WithRunCopier(images.dtype(), images.dim(3), [&, pixel_bytes](auto copy) {
      const char* last = nullptr;
      for (int64_t row = begin; row < end; ++row) {
        const int64_t y =
            row / height.resized * height.original + height.Nearest(row % height.resized);
        const char* from = images.bytes() + y * width.original * pixel_bytes;
        char* to = resized.bytes() + row * row_bytes;
        if (std::exchange(last, from) == from) {
          std::copy_n(to - row_bytes, row_bytes, to);
          continue;
        }
        for (const int64_t offset : offsets)
          copy(from + offset, std::exchange(to, to + pixel_bytes));
      }
    });
  };
  threads.ParallelFor(resized.dim(0) * height.resized, 0.125 * row_bytes + width.resized,
                      resize_rows);
}

void Resize::Bilinear(const Tensor& images, Tensor& resized) const {
  std::vector<Between> columns;
  columns.reserve(width.resized);
  for (int64_t x = 0; x < width.resized; ++x) columns.push_back(Around(width, x));
  const int64_t channels = resized.dim(3);
  const int64_t row_size = width.resized * channels;
  // With many channels, a strip of columns at a time keeps the stretched rows in the cache.
  constexpr int64_t kStripSize = 1536;
  const bool uses_strips = channels > 4 && images.dtype() == DType::kFloat;
  const int64_t strip_width = uses_strips ? CeilDiv(kStripSize, channels) : width.resized;
  const auto resize_strip = [&](int64_t begin, int64_t end, int64_t x) {
    const int64_t count = std::min(strip_width, width.resized - x);
    StretchedRows stretched(images, std::span(columns).subspan(x, count));
    for (int64_t row = begin; row < end; ++row) {
      const Between y = Around(height, row % height.resized);
      const int64_t top = row / height.resized * height.original;
      simd::Loops<simd::ImageLoops>().interpolate(
          stretched[top + y.before], stretched[top + y.after], y.fraction, count * channels,
          resized.data<float>() + row * row_size + x * channels);
    }
  };
  threads.ParallelFor(resized.dim(0) * height.resized, 0.5 * row_size,
                      [&](int64_t begin, int64_t end) {
                        for (int64_t x = 0; x < width.resized; x += strip_width)
                          resize_strip(begin, end, x);
                      });
}

void Resize::Filter(ResizeMethod method, const Tensor& images, Tensor& resized) const {
  FilterImages(images, FilterFor(method, height), FilterFor(method, width), resized, threads);
}

void Resize::Gradient(ResizeMethod method, const Tensor& resized, Tensor& original) const {
  const AxisFilter rows = FilterFor(method, height);
  const AxisFilter columns = FilterFor(method, width);
  if (original.dtype() == DType::kFloat) {
    FilterImages(resized, rows.Transposed(height.original), columns.Transposed(width.original),
                 original, threads);
    return;
  }
  std::ranges::fill(original.flat<double>(), 0);
  const int64_t channels = original.dim(3);
  const double cost = rows.num_taps() * columns.num_taps() * channels;
  threads.ParallelFor(original.dim(0), cost, [&](int64_t begin, int64_t end) {
    const double* from = resized.data<double>() + begin * resized.shape().Product(1);
    for (int64_t row = begin * height.resized; row < end * height.resized; ++row) {
      const int64_t top = row / height.resized * height.original;
      const auto row_taps = rows[row % height.resized];
      for (int64_t column = 0; column < width.resized; ++column, from += channels) {
        for (const auto [y, y_weight] : row_taps) {
          for (const auto [x, x_weight] : columns[column]) {
            AddScaled(from, y_weight, x_weight, channels,
                      original.data<double>() + ((top + y) * width.original + x) * channels);
          }
        }
      }
    }
  });
}

}  // namespace runnel
