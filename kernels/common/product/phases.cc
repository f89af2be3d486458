#include "kernels/common/product/phases.h"

#include <vector>

#include "core/base/arithmetic.h"
#include "kernels/common/movement/strided_copy.h"

namespace runnel {
namespace {

using simd::Slide;

// A phase along one axis.
struct Phase {
  int64_t first_pixel;
  int64_t last_tap;  // The new filter begins with it, and goes backward.
  Slide slide;       // From the output to the pixels of the phase.
};

// None if a phase is empty, has no tap, or would need negative padding.
std::vector<Phase> PhasesOf(const Slide& slide) {
  if (slide.dilation != 1 || slide.filter < slide.stride || slide.input < slide.stride) return {};
  std::vector<Phase> phases;
  for (int64_t pixel = 0; pixel < slide.stride; ++pixel) {
    const int64_t first_tap = (pixel + slide.padding) % slide.stride;
    const int64_t taps = CeilDiv(slide.filter - first_tap, slide.stride);
    const int64_t padding = taps - 1 - (pixel + slide.padding) / slide.stride;
    if (padding < 0) return {};
    phases.push_back({pixel,
                      first_tap + (taps - 1) * slide.stride,
                      {.input = slide.output,
                       .output = CeilDiv(slide.input - pixel, slide.stride),
                       .filter = taps,
                       .padding = padding}});
  }
  return phases;
}

}  // namespace

// The alternative multiplies first and adds the overlaps afterwards, which costs little beside deep
// products. Phases multiply their padding too, and repack the filter.
bool PhasesPay(const Convolution& convolution) {
  constexpr int64_t kMaxDepth = 96;
  constexpr int64_t kMinWidth = 16;
  const auto& [batch, depth, height, width, inputs, outputs, groups] = convolution;
  const int64_t phases = depth.stride * height.stride * width.stride;
  return groups == 1 && phases > 1 && convolution.taps() > phases && outputs <= kMaxDepth &&
         inputs >= 16 && width.output >= kMinWidth && batch * convolution.output_pixels() >= 256;
}

bool InputGradientByPhases(const Convolution& convolution, const Tensor& filter,
                           const float* output, Tensor& input, ThreadPool& pool) {
  const auto& [batch, depth, height, width, inputs, outputs, groups] = convolution;
  const std::vector<Phase> along_depth = PhasesOf(depth);
  const std::vector<Phase> along_height = PhasesOf(height);
  const std::vector<Phase> along_width = PhasesOf(width);
  if (along_depth.empty() || along_height.empty() || along_width.empty()) return false;

  const Tensor whole_filter =
      filter.Reshaped({depth.filter, height.filter, width.filter, inputs, outputs});
  const Shape image_shape = {batch, depth.input, height.input, width.input, inputs};
  const auto fill = [&](const Phase& z, const Phase& y, const Phase& x) {
    const Convolution part = {batch, z.slide, y.slide, x.slide, outputs, inputs};
    Layout taps = Layout::At(whole_filter.shape(), {z.last_tap, y.last_tap, x.last_tap, 0, 0});
    Layout pixels = Layout::At(image_shape, {0, z.first_pixel, y.first_pixel, x.first_pixel, 0});
    const int64_t strides[] = {depth.stride, height.stride, width.stride};
    for (int axis = 0; axis < 3; ++axis) {
      taps.strides[axis] *= -strides[axis];
      pixels.strides[axis + 1] *= strides[axis];
    }
    std::swap(taps.strides[3], taps.strides[4]);
    const Shape filter_shape = {z.slide.filter, y.slide.filter, x.slide.filter, part.inputs,
                                part.outputs};
    const Weights weights(BoxOf(whole_filter, taps, filter_shape, pool), {.columns = part.outputs});
    Tensor result(DType::kFloat,
                  {part.batch, z.slide.output, y.slide.output, x.slide.output, part.outputs});
    Convolve(part, output, weights, {}, result.data<float>(), pool);
    CopyBox(result.shape(), result, Layout::Dense(result.shape()), input, pixels, pool);
  };
  for (const Phase& z : along_depth) {
    for (const Phase& y : along_height) {
      for (const Phase& x : along_width) fill(z, y, x);
    }
  }
  return true;
}

}  // namespace runnel
