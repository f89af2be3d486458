// Chooses how to convolve: depthwise, by Winograd's method, or as a product of windows and filter.
#include "kernels/common/product/convolution.h"

#include <algorithm>
#include <vector>

#include "kernels/common/product/bands.h"
#include "kernels/common/product/float_product.h"
#include "kernels/common/product/narrow_convolution.h"
#include "kernels/common/product/plain_convolution.h"
#include "kernels/common/product/reduced_product.h"
#include "kernels/common/product/regrouped_convolution.h"
#include "kernels/common/product/windows.h"
#include "kernels/common/product/winograd.h"
#include "kernels/common/product/winograd_rows.h"

namespace runnel {
namespace {

// The input with each channel repeated for each output that it feeds.
Tensor RepeatChannels(const Convolution& convolution, const float* input) {
  const int64_t count = convolution.batch * convolution.input_pixels() * convolution.inputs;
  const int64_t repeats = convolution.group_outputs();
  Tensor repeated(DType::kFloat, {count, repeats});
  for (int64_t i = 0; i < count; ++i) {
    std::fill_n(repeated.data<float>() + i * repeats, repeats, input[i]);
  }
  return repeated;
}

void ConvolveDepthwise(const Convolution& convolution, const float* input, const Weights& filter,
                       const simd::Epilogue& epilogue, float* output, ThreadPool& pool) {
  Tensor repeated;
  if (convolution.group_outputs() > 1) {
    repeated = RepeatChannels(convolution, input);
    input = repeated.data<float>();
  }
  const int64_t channels = convolution.outputs;
  const int64_t rows = convolution.height.output;
  const float* taps = filter.Rows();
  const auto convolve_row = simd::Loops<simd::DepthwiseLoops>().convolve_row;
  const double cost =
      static_cast<double>(convolution.width.output) * TermsPerPixel(convolution) / 6;
  pool.ParallelFor(convolution.batch * rows, cost, [&](int64_t begin, int64_t end) {
    for (int64_t line = begin; line < end; ++line) {
      const int64_t image = line / rows;
      const int64_t offset = image * convolution.output_pixels() * channels;
      convolve_row({.height = convolution.height,
                    .width = convolution.width,
                    .channels = channels,
                    .input = input + image * convolution.input_pixels() * channels,
                    .filter = taps,
                    .output = output + offset,
                    .epilogue = epilogue.At(offset, 0)},
                   line % rows);
    }
  });
}

// `windows` are the rows of the first group's product.
void MultiplyGroups(const Convolution& convolution, const simd::LeftOperand& windows,
                    const Weights& filter, const simd::Epilogue& epilogue, float* output,
                    ThreadPool& pool) {
  const auto multiply_pixels = [&](int64_t first, int64_t count) {
    for (int64_t group = 0; group < convolution.groups; ++group) {
      const int64_t column = group * convolution.group_outputs();
      const int64_t offset = first * convolution.outputs + column;
      FloatProduct product = {.rows = count,
                              .left = windows.From(first),
                              .output = output + offset,
                              .output_stride = convolution.outputs,
                              .epilogue = epilogue.At(offset, column)};
      product.left.data += group * convolution.group_inputs();
      filter.Supply(product, group, convolution.groups);
      Multiply(product, pool);
    }
  };
  const int64_t pixels = convolution.batch * convolution.output_pixels();
  if (convolution.groups == 1 || convolution.group_inputs() > 32) return multiply_pixels(0, pixels);

  // Narrow groups share cache lines, so all of them take a band of pixels before the next.
  constexpr int64_t kBandPixels = 16 * simd::kTileRows;
  pool.ParallelFor(pixels, TermsPerPixel(convolution) / 12, [&](int64_t begin, int64_t end) {
    for (; begin < end; begin += kBandPixels)
      multiply_pixels(begin, std::min(kBandPixels, end - begin));
  });
}

void ConvolveWindows(const Convolution& convolution, const float* input, const Weights& filter,
                     const simd::Epilogue& epilogue, float* output, ThreadPool& pool) {
  const Windows windows(convolution, input, pool);
  const WindowRows rows(convolution, windows);
  MultiplyGroups(convolution, rows.Of(windows.data()), filter, epilogue, output, pool);
}

// False, with nothing written, unless a form of Winograd's method suits the shapes and the values.
bool TryWinograd(const Convolution& convolution, const float* input, const Weights& filter,
                 const simd::Epilogue& epilogue, float* output, ThreadPool& pool) {
  if (const auto* transforms = ChooseWinograd(convolution, filter.reused())) {
    return ConvolveByWinograd(convolution, *transforms, input, filter, epilogue, output, pool);
  }
  if (RegroupingPays(convolution, filter.reused()))
    return ConvolveRegrouped(convolution, input, filter, epilogue, output, pool);
  return filter.reused() && WinogradRowsPay(convolution) &&
         ConvolveByWinogradRows(convolution, input, filter, epilogue, output, pool);
}

void ConvolveWhole(const Convolution& convolution, const float* input, const Weights& filter,
                   const simd::Epilogue& epilogue, float* output, ThreadPool& pool) {
  const auto& [batch, depth, height, width, inputs, outputs, groups] = convolution;
  if (groups == inputs && (groups > 1 || outputs == 1) && convolution.is_flat()) {
    ConvolveDepthwise(convolution, input, filter, epilogue, output, pool);
  } else if (convolution.is_pointwise()) {
    MultiplyGroups(convolution,
                   {.data = input, .row_stride = inputs, .run_length = convolution.group_inputs()},
                   filter, epilogue, output, pool);
  } else if (const ReducedWeights* reduced = ReducedFilterFor(convolution, filter)) {
    ConvolveReduced(convolution, input, *reduced, epilogue, output, pool);
  } else if (TryWinograd(convolution, input, filter, epilogue, output, pool)) {
    return;
  } else if (Windows::AreAffordable(convolution)) {
    ConvolveWindows(convolution, input, filter, epilogue, output, pool);
  } else {
    ConvolvePlainly(convolution, input, filter.Rows(), output, pool);
    MultiplyLoops().finish(epilogue, output, batch * convolution.output_pixels(), outputs, outputs);
  }
}

// The methods for dense filters pass over the input more than once, to pad it or to weigh it. A
// large input is best taken in bands that stay in the cache meanwhile. Empty if that does not pay.
std::vector<Band> BandsThatPay(const Convolution& convolution, const Weights& filter) {
  constexpr int64_t kBandSize = int64_t{160} * 1024;
  const int64_t input_size = convolution.batch * convolution.input_pixels() * convolution.inputs;
  std::vector<Band> bands;
  if (convolution.groups > 1 || convolution.is_pointwise() || !filter.reused() ||
      input_size < 4 * kBandSize || filter.shape().num_elements() > kBandSize / 2 ||
      RegroupingPays(convolution, filter.reused())) {
    return bands;
  }
  ForEachBand(convolution, kBandSize, [&](const Band& band) { bands.push_back(band); });
  const auto is_empty = [](const Band& band) { return band.convolution.input_pixels() == 0; };
  if (std::ranges::any_of(bands, is_empty)) bands.clear();
  return bands;
}

}  // namespace

void Convolve(const Convolution& convolution, const float* input, const Weights& filter,
              const simd::Epilogue& epilogue, float* output, ThreadPool& pool) {
  const std::vector<Band> bands = BandsThatPay(convolution, filter);
  if (std::ssize(bands) < 2 * int64_t{pool.num_threads()})
    return ConvolveWhole(convolution, input, filter, epilogue, output, pool);
  pool.RunTasks(std::ssize(bands), [&](int64_t index, int /*thread*/) {
    const auto& [part, input_offset, output_offset] = bands[index];
    ConvolveWhole(part, input + input_offset, filter, epilogue.At(output_offset, 0),
                  output + output_offset, pool);
  });
}

Status Convolve(const Convolution& convolution, const Tensor& input, const Tensor& filter,
                Tensor& output, ThreadPool& pool) {
  if (output.dtype() == DType::kFloat) {
    Convolve(convolution, input.data<float>(), Weights(filter, {.columns = convolution.outputs}),
             {}, output.data<float>(), pool);
    return OkStatus();
  }
  if (kHalfTypes.contains(output.dtype())) {
    Convolve(convolution, input, NarrowWeights(filter, {.columns = convolution.outputs}),
             {.type = output.dtype(), .data = output.bytes()}, pool);
    return OkStatus();
  }
  return Dispatch<DTypeSet{DType::kDouble, DType::kUInt64}>(output.dtype(), [&]<typename T>() {
    ConvolvePlainly(convolution, input.data<T>(), filter.data<T>(), output.data<T>(), pool);
  });
}

}  // namespace runnel
