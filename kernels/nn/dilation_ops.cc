// Grayscale morphological dilation, the maximum of input plus filter over a window.
#include <algorithm>
#include <limits>

#include "core/op/op.h"
#include "kernels/common/arguments/input_shaped.h"
#include "kernels/common/pooling/window_types.h"
#include "kernels/common/scalar/combiners.h"
#include "kernels/common/window/sliding_windows.h"

namespace runnel {
namespace {

// What an op of this file computes. The backward ops have the shape of the input of that number.
enum Result { kInputGradient = 0, kFilterGradient = 1, kDilated };

WindowSpec DilationWindow(const AttrMap& attrs, const PartialShape& filter) {
  return {attrs, 4, {1, filter.dim(0), filter.dim(1), 1}};
}

template <Result kResult>
Status DilationShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(PartialShape input, context.InputOfRank(0, 4));
  RN_ASSIGN_OR_RETURN(
      const PartialShape filter,
      InputShaped(context, 1, "the filter", {kUnknownDim, kUnknownDim, input.dim(3)}));
  input.dims()[3] = filter.dim(2);
  RN_ASSIGN_OR_RETURN(const PartialShape output,
                      WindowCounts(DilationWindow(context.attrs(), filter), input));
  if (kResult == kDilated) {
    context.set_output(0, output);
    return OkStatus();
  }
  context.set_output(0, kResult == kInputGradient ? input : filter);
  return CheckInputShape(context, 2, "out_backprop", output);
}

// The first greatest sum in a window, and the flat indices of its terms: -1 if there is none.
template <typename T>
struct Peak {
  T value = std::numeric_limits<T>::lowest();
  int64_t input = -1;
  int64_t filter = -1;
};

// Fills in a peak for each channel of output pixel number `pixel`.
template <typename T>
void FindPeaks(const SlidingWindows& windows, int64_t pixel, const T* input, const T* filter,
               std::span<Peak<T>> peaks) {
  const WindowAxis& height = windows.height;
  const WindowAxis& width = windows.width;
  const int64_t image = pixel / width.output / height.output;
  std::ranges::fill(peaks, Peak<T>());
  for (int64_t i = 0; i < height.size; ++i) {
    const int64_t y = TapPosition(height, pixel / width.output % height.output, i);
    for (int64_t j = 0; j < width.size && IsInside(height, y); ++j) {
      const int64_t x = TapPosition(width, pixel % width.output, j);
      if (!IsInside(width, x)) continue;
      const int64_t in = ((image * height.input + y) * width.input + x) * windows.channels;
      const int64_t tap = (i * width.size + j) * windows.channels;
      for (int64_t c = 0; c < windows.channels; ++c) {
        const T sum = scalar::Plus()(input[in + c], filter[tap + c]);
        if (sum > peaks[c].value) peaks[c] = {sum, in + c, tap + c};
      }
    }
  }
}

// Computes in WindowType; `output` is zeros of that type.
Status Dilate(KernelContext& context, Result result, const SlidingWindows& windows,
              Tensor& output) {
  const Tensor input = Widened(context.input(0));
  const Tensor filter = Widened(context.input(1));
  const Tensor gradient = result == kDilated ? Tensor() : Widened(context.input(2));
  const int64_t channels = windows.channels;
  const int64_t pixels = (result == kDilated ? output : gradient).num_elements() / channels;
  return Dispatch<kWindowTypes>(output.dtype(), [&]<typename T>() {
    T* out = output.data<T>();
    const auto compute_pixels = [&](int64_t begin, int64_t end) {
      std::vector<Peak<T>> peaks(channels);
      for (int64_t pixel = begin; pixel < end; ++pixel) {
        FindPeaks<T>(windows, pixel, input.data<T>(), filter.data<T>(), peaks);
        for (int64_t c = 0; c < channels; ++c) {
          const int64_t source = result == kInputGradient ? peaks[c].input : peaks[c].filter;
          if (result == kDilated) {
            out[pixel * channels + c] = peaks[c].value;
          } else if (source >= 0) {
            out[source] = scalar::Plus()(out[source], gradient.data<T>()[pixel * channels + c]);
          }
        }
      }
    };
    if (result == kDilated) {
      context.threads().ParallelFor(pixels, 3.0 * filter.num_elements(), compute_pixels);
    } else {
      compute_pixels(0, pixels);
    }
  });
}

template <Result kResult>
Status Dilation(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  Tensor& output = context.output(0);
  RN_ASSIGN_OR_RETURN(const SlidingWindows windows,
                      SlideOverSpace(DilationWindow(context.attrs(), context.input(1).shape()),
                                     context.input(0).shape()));
  if (output.num_elements() == 0) return OkStatus();
  RN_REQUIRE(context.input(1).num_elements() > 0,
             "the filter must not be empty, but has the shape ", context.input(1).shape());
  Tensor wide = Tensor::Zeros(WindowType(output.dtype()), output.shape());
  RN_RETURN_IF_ERROR(Dilate(context, kResult, windows, wide));
  output = Converted(wide, output.dtype());
  return OkStatus();
}

void DilationGradient(GradientContext& context) {
  const std::vector<Value> inputs = {context.input(0), context.input(1), context.gradient()};
  if (context.wants(0)) context.Set(0, Apply("Dilation2DBackpropInput", inputs, context.attrs()));
  if (context.wants(1)) context.Set(1, Apply("Dilation2DBackpropFilter", inputs, context.attrs()));
}

constexpr std::string_view kAttrs =
    "T: realnumbertype; strides: list(int) >= 4; rates: list(int) >= 4; "
    "padding: {'SAME', 'VALID'}";

constexpr OpEntry kOps[] = {
    {.name = "Dilation2D",
     .inputs = "input: T; filter: T",
     .outputs = "output: T",
     .attrs = kAttrs,
     .shape = DilationShape<kDilated>,
     .kernel = KernelFrom<Dilation<kDilated>>,
     .gradient = DilationGradient},
    {.name = "Dilation2DBackpropInput",
     .inputs = "input: T; filter: T; out_backprop: T",
     .outputs = "in_backprop: T",
     .attrs = kAttrs,
     .shape = DilationShape<kInputGradient>,
     .kernel = KernelFrom<Dilation<kInputGradient>>},
    {.name = "Dilation2DBackpropFilter",
     .inputs = "input: T; filter: T; out_backprop: T",
     .outputs = "filter_backprop: T",
     .attrs = kAttrs,
     .shape = DilationShape<kFilterGradient>,
     .kernel = KernelFrom<Dilation<kFilterGradient>>},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
