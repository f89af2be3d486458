// Padding, and the offsets of windows and taps.
#include "kernels/common/product/windows.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/base/arithmetic.h"

namespace runnel {
namespace {

using simd::Slide;

// The input position under a tap, which may be outside.
int64_t Position(const Slide& slide, int64_t output, int64_t tap) {
  return output * slide.stride + tap * slide.dilation - slide.padding;
}

bool IsInside(const Slide& slide, int64_t position) {
  return position >= 0 && position < slide.input;
}

// How many outputs have `tap` before input position `limit`, if there were no end to them.
int64_t OutputsBefore(const Slide& slide, int64_t tap, int64_t limit) {
  const int64_t distance = std::max<int64_t>(0, limit - Position(slide, 0, tap));
  return slide.stride == 1 ? distance : CeilDiv(distance, slide.stride);
}

// The length of an axis with its padding.
int64_t PaddedLength(const Slide& slide) {
  return slide.padding +
         std::max(slide.input, Position(slide, slide.output - 1, slide.filter - 1) + 1);
}

Shape PaddedShape(const Convolution& convolution) {
  return {convolution.batch, PaddedLength(convolution.depth), PaddedLength(convolution.height),
          PaddedLength(convolution.width), convolution.inputs};
}

void Pad(const Convolution& convolution, const char* input, Tensor& padded, ThreadPool& pool) {
  const auto& [batch, depth, height, width, inputs, outputs, groups] = convolution;
  const int64_t pixel_bytes = inputs * static_cast<int64_t>(ElementSize(padded.dtype()));
  const int64_t length = padded.dim(3) * pixel_bytes;
  const int64_t before = width.padding * pixel_bytes;
  const int64_t inside = width.input * pixel_bytes;
  const auto pad_lines = [&](int64_t begin, int64_t end) {
    for (int64_t line = begin; line < end; ++line) {
      const int64_t plane = line / padded.dim(2);
      const int64_t y = line % padded.dim(2) - height.padding;
      const int64_t z = plane % padded.dim(1) - depth.padding;
      char* to = padded.bytes() + line * length;
      if (!IsInside(height, y) || !IsInside(depth, z)) {
        std::fill_n(to, length, '\0');
        continue;
      }
      const int64_t from = (plane / padded.dim(1) * depth.input + z) * height.input + y;
      std::fill_n(to, before, '\0');
      std::copy_n(input + from * inside, inside, to + before);
      std::fill(to + before + inside, to + length, '\0');
    }
  };
  pool.ParallelFor(padded.shape().Product(0, 3), static_cast<double>(length) / 16, pad_lines);
}

}  // namespace

Tensor GridOffsets(const Shape& counts, const Shape& steps) {
  Tensor offsets(DType::kInt64, {counts.num_elements()});
  auto* next = offsets.data<int64_t>();
  const int64_t line_count = counts[3];
  const int64_t line_step = steps[3];
  for (int64_t n = 0; n < counts[0]; ++n) {
    for (int64_t z = 0; z < counts[1]; ++z) {
      for (int64_t y = 0; y < counts[2]; ++y) {
        const int64_t line = n * steps[0] + z * steps[1] + y * steps[2];
        for (int64_t x = 0; x < line_count; ++x) *next++ = line + x * line_step;
      }
    }
  }
  return offsets;
}

void ForEachTapRun(const Convolution& convolution, int64_t begin, int64_t end,
                   FunctionRef<void(const TapRun&)> visit) {
  const auto& [batch, depth, height, width, inputs, outputs, groups] = convolution;
  // The pixels of a line for which each column of taps is inside.
  std::vector<std::pair<int64_t, int64_t>> inside(width.filter);
  for (int64_t x = 0; x < width.filter; ++x) {
    inside[x] = {OutputsBefore(width, x, 0),
                 std::min(width.output, OutputsBefore(width, x, width.input))};
  }
  const auto visit_taps = [&](int64_t line_start, int64_t tap_line, int64_t input_line) {
    for (int64_t x = 0; x < width.filter; ++x) {
      const int64_t first = std::max(begin - line_start, inside[x].first);
      const int64_t limit = std::min(end - line_start, inside[x].second);
      if (first >= limit) continue;
      visit({.tap = tap_line * width.filter + x,
             .tap_column = x,
             .input_pixel = input_line * width.input + Position(width, first, x),
             .output_pixel = line_start + first,
             .count = limit - first});
    }
  };
  for (int64_t line = begin / width.output; line * width.output < end; ++line) {
    const int64_t plane = line / height.output;
    const int64_t output_y = line % height.output;
    const int64_t image = plane / depth.output;
    const int64_t output_z = plane % depth.output;
    for (int64_t tap_z = 0; tap_z < depth.filter; ++tap_z) {
      const int64_t z = Position(depth, output_z, tap_z);
      for (int64_t tap_y = 0; tap_y < height.filter && IsInside(depth, z); ++tap_y) {
        const int64_t y = Position(height, output_y, tap_y);
        if (!IsInside(height, y)) continue;
        visit_taps(line * width.output, tap_z * height.filter + tap_y,
                   (image * depth.input + z) * height.input + y);
      }
    }
  }
}

bool Windows::AreAffordable(const Convolution& convolution) {
  constexpr int64_t kMaxGrowth = 16;
  const int64_t pixels =
      convolution.input_pixels() + convolution.output_pixels() + convolution.taps();
  return PaddedShape(convolution).Product(1, 4) / kMaxGrowth <= pixels;
}

Windows::Windows(const Convolution& convolution, const void* input, DType type, ThreadPool& pool)
    : convolution_(convolution), data_(input) {
  const Shape shape = PaddedShape(convolution);
  strides_ = shape.Strides();
  if (shape.Product(1, 4) == convolution.input_pixels()) return;
  padded_ = Tensor(type, shape);
  Pad(convolution, static_cast<const char*>(input), padded_, pool);
  data_ = padded_.bytes();
}

Tensor Windows::WindowOffsets(int64_t step) const {
  const auto& [batch, depth, height, width, inputs, outputs, groups] = convolution_;
  return GridOffsets({batch, depth.output, height.output, width.output / step},
                     {strides_[0], strides_[1] * depth.stride, strides_[2] * height.stride,
                      strides_[3] * width.stride * step});
}

Tensor Windows::TapOffsets(int64_t step) const {
  const auto& [batch, depth, height, width, inputs, outputs, groups] = convolution_;
  return GridOffsets({1, depth.filter, height.filter, width.filter / step},
                     {0, strides_[1] * depth.dilation, strides_[2] * height.dilation,
                      strides_[3] * width.dilation * step});
}

WindowRows::WindowRows(const Convolution& convolution, const Windows& windows)
    : row_offsets_(windows.WindowOffsets(1)) {
  // A line of taps is one run where nothing lies between them, which matters with few channels.
  const bool taps_touch = convolution.groups == 1 && convolution.width.dilation == 1;
  const int64_t taps_per_run = taps_touch ? convolution.width.filter : 1;
  run_offsets_ = windows.TapOffsets(taps_per_run);
  run_length_ = taps_per_run * convolution.group_inputs();
}

}  // namespace runnel
