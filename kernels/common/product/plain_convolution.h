// Convolution as a sum of small products, for the types and shapes that no tuned path takes.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/common/product/convolution.h"
#include "kernels/common/product/plain_product.h"
#include "kernels/common/product/windows.h"

namespace runnel {

// What one group contributes to a TapRun: [count, inputs] of the input, [inputs, outputs] of the
// filter and [count, outputs] of the output. Each matrix has an offset and a row stride.
struct TapProduct {
  int64_t count;
  int64_t inputs;
  int64_t outputs;
  int64_t input;
  int64_t input_stride;
  int64_t filter;
  int64_t transposed_filter;  // In [taps, outputs, inputs], whose rows have no gaps.
  int64_t output;
  int64_t stride;  // Of both the filter and the output.
};

// Visits all the products that go into the output pixels [begin, end).
template <typename Visit>
void ForEachTapProduct(const Convolution& convolution, int64_t begin, int64_t end,
                       const Visit& visit) {
  const int64_t inputs = convolution.group_inputs();
  const int64_t outputs = convolution.group_outputs();
  ForEachTapRun(convolution, begin, end, [&](const TapRun& run) {
    for (int64_t group = 0; group < convolution.groups; ++group) {
      visit(TapProduct{
          .count = run.count,
          .inputs = inputs,
          .outputs = outputs,
          .input = run.input_pixel * convolution.inputs + group * inputs,
          .input_stride = convolution.width.stride * convolution.inputs,
          .filter = run.tap * inputs * convolution.outputs + group * outputs,
          .transposed_filter = (run.tap * convolution.outputs + group * outputs) * inputs,
          .output = run.output_pixel * convolution.outputs + group * outputs,
          .stride = convolution.outputs});
    }
  });
}

// The number of multiply-adds for one output pixel.
inline double TermsPerPixel(const Convolution& convolution) {
  return static_cast<double>(convolution.taps() * convolution.group_inputs() * convolution.outputs);
}

template <typename T>
void ConvolvePlainly(const Convolution& convolution, const T* input, const T* filter, T* output,
                     ThreadPool& pool) {
  const int64_t pixels = convolution.batch * convolution.output_pixels();
  pool.ParallelFor(pixels, TermsPerPixel(convolution), [&](int64_t begin, int64_t end) {
    std::fill(output + begin * convolution.outputs, output + end * convolution.outputs, T{});
    ForEachTapProduct(convolution, begin, end, [&](const TapProduct& p) {
      AddProduct<T>({p.count,
                     p.inputs,
                     p.outputs,
                     {input + p.input, p.input_stride},
                     {filter + p.filter, p.stride},
                     {output + p.output, p.stride}});
    });
  });
}

template <typename T>
void InputGradientPlainly(const Convolution& convolution, const T* transposed_filter,
                          const T* output, T* input, ThreadPool& pool) {
  const int64_t pixels = convolution.output_pixels();
  const int64_t image_size = convolution.input_pixels() * convolution.inputs;
  const double cost = static_cast<double>(pixels) * TermsPerPixel(convolution);
  pool.ParallelFor(convolution.batch, cost, [&](int64_t begin, int64_t end) {
    std::fill(input + begin * image_size, input + end * image_size, T{});
    ForEachTapProduct(convolution, begin * pixels, end * pixels, [&](const TapProduct& p) {
      AddProduct<T>({p.count,
                     p.outputs,
                     p.inputs,
                     {output + p.output, p.stride},
                     {transposed_filter + p.transposed_filter, p.inputs},
                     {input + p.input, p.input_stride}});
    });
  });
}

template <typename T>
void FilterGradientPlainly(const Convolution& convolution, const T* input, const T* output,
                           T* filter) {
  std::fill_n(filter, convolution.taps() * convolution.group_inputs() * convolution.outputs, T{});
  ForEachTapProduct(convolution, 0, convolution.batch * convolution.output_pixels(),
                    [&](const TapProduct& p) {
                      AddProduct<T>({p.inputs,
                                     p.count,
                                     p.outputs,
                                     {input + p.input, 1, p.input_stride},
                                     {output + p.output, p.stride},
                                     {filter + p.filter, p.stride}});
                    });
}

}  // namespace runnel
