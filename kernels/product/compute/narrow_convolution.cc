// Chooses between a narrow product of windows and filter, and the float methods on one band of the
// images at a time.
#include "kernels/product/compute/narrow_convolution.h"

#include <algorithm>

#include "kernels/product/compute/product_blocks.h"
#include "kernels/product/compute/windows.h"
#include "kernels/product/compute/winograd.h"
#include "kernels/product/compute/working_type.h"

namespace runnel {
namespace {

using simd::Slide;

// The floats of a band's input and output, for each thread. They stay in the second-level cache.
constexpr int64_t kBandSize = int64_t{96} * 1024;
// A band's lines are a multiple of this, the side of the largest of Winograd's tiles.
constexpr int64_t kLineUnit = 4;

// Consecutive elements of the input and of the output, which make a convolution of their own.
struct Band {
  Convolution convolution;
  int64_t input_offset;
  int64_t output_offset;
};

void ConvolveBand(const Band& band, const Tensor& input, const Weights& filter,
                  const NarrowOutput& output, ThreadPool& pool) {
  constexpr double kElementCost = 0.25;
  const Convolution& convolution = band.convolution;
  const int64_t outputs = convolution.outputs;
  Tensor wide(DType::kFloat, {convolution.batch, convolution.input_pixels(), convolution.inputs});
  Tensor sums(DType::kFloat, {convolution.batch * convolution.output_pixels(), outputs});
  pool.ParallelFor(wide.num_elements(), kElementCost, [&](int64_t begin, int64_t end) {
    WidenElements(input, band.input_offset + begin, end - begin, wide.data<float>() + begin);
  });
  if (wide.num_elements() > 0) {
    Convolve(convolution, wide.data<float>(), filter, {}, sums.data<float>(), pool);
  } else {
    std::ranges::fill(sums.flat<float>(), 0.0F);  // Every window is all padding.
  }
  pool.ParallelFor(
      sums.dim(0), kElementCost * static_cast<double>(outputs), [&](int64_t begin, int64_t end) {
        output.At(band.output_offset + begin * outputs, 0)
            .Finish(sums.data<float>() + begin * outputs, end - begin, outputs, outputs);
      });
}

// The outermost axis along which an image has more than one line.
Slide Convolution::* OuterAxis(const Convolution& convolution) {
  for (const auto axis : {&Convolution::depth, &Convolution::height}) {
    if ((convolution.*axis).input > 1 || (convolution.*axis).output > 1) return axis;
  }
  return &Convolution::width;
}

// Calls `visit` for bands of about `size` elements: several images, or some lines of one.
void ForEachBand(const Convolution& whole, int64_t size, FunctionRef<void(const Band&)> visit) {
  const int64_t input_size = whole.input_pixels() * whole.inputs;
  const int64_t output_size = whole.output_pixels() * whole.outputs;
  Convolution part = whole;
  if (const int64_t fit = size / (input_size + output_size); fit > 0 || input_size == 0) {
    const int64_t images = BlockLength(whole.batch, fit, 1);
    for (int64_t image = 0; image < whole.batch; image += images) {
      part.batch = std::min(images, whole.batch - image);
      visit({part, image * input_size, image * output_size});
    }
    return;
  }

  const auto axis = OuterAxis(whole);
  const Slide& slide = whole.*axis;
  const int64_t span = (slide.filter - 1) * slide.dilation + 1;
  // Neighbouring bands share some lines of the input, which should be the smaller part.
  const int64_t fit = size / CeilDiv(input_size + output_size, slide.output);
  const int64_t lines = BlockLength(slide.output, std::max(fit, span / slide.stride), kLineUnit);
  part.batch = 1;
  for (int64_t image = 0; image < whole.batch; ++image) {
    for (int64_t line = 0; line < slide.output; line += lines) {
      Slide& cut = part.*axis;
      cut.output = std::min(lines, slide.output - line);
      const int64_t first = line * slide.stride - slide.padding;
      const int64_t begin = std::clamp<int64_t>(first, 0, slide.input);
      const int64_t end = first + (cut.output - 1) * slide.stride + span;
      cut.input = std::clamp(end, begin, slide.input) - begin;
      cut.padding = begin - first;
      visit({part, image * input_size + begin * (input_size / slide.input),
             image * output_size + line * (output_size / slide.output)});
    }
  }
}

// Whether the micro-kernel's narrow arithmetic is faster than any method for floats.
bool PrefersWindows(const Convolution& convolution, const NarrowWeights& filter) {
  // Each window is copied, which a small filter does not repay.
  constexpr int64_t kMinDepth = 64;
  constexpr int64_t kMinOutputs = 32;
  return filter.kernel().word_depth > 1 && filter.rows() >= kMinDepth &&
         filter.columns() >= kMinOutputs && Windows::AreAffordable(convolution) &&
         ChooseWinograd(convolution, filter.reused()) == nullptr;
}

}  // namespace

void Convolve(const Convolution& convolution, const Tensor& input, const NarrowWeights& filter,
              const NarrowOutput& output, ThreadPool& pool) {
  const int64_t pixels = convolution.batch * convolution.output_pixels();
  const int64_t inputs = convolution.inputs;
  const bool is_one_product = convolution.groups == 1 && input.num_elements() > 0;
  if (is_one_product && convolution.is_pointwise()) {
    return filter.Multiply(pixels, input.dtype(),
                           {.data = input.bytes(), .row_stride = inputs, .run_length = inputs},
                           output, pool);
  }
  if (is_one_product && PrefersWindows(convolution, filter)) {
    const Windows windows(convolution, input.bytes(), input.dtype(), pool);
    const WindowRows rows(convolution, windows);
    return filter.Multiply(pixels, input.dtype(), rows.Of(windows.bytes()), output, pool);
  }
  // Each band reads all of the filter, so a large filter calls for large bands.
  const int64_t size = std::max(kBandSize * pool.num_threads(), 4 * filter.shape().num_elements());
  const bool has_many_bands = input.num_elements() + pixels * convolution.outputs > 2 * size;
  const Weights& floats = filter.AsFloats(filter.reused() || has_many_bands);
  ForEachBand(convolution, size,
              [&](const Band& band) { ConvolveBand(band, input, floats, output, pool); });
}

}  // namespace runnel
