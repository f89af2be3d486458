// Convolution by its definition, for the types and shapes that no tuned loop takes.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/product/compute/convolution.h"
#include "kernels/product/compute/windows.h"

namespace runnel {

// Calls term(input, filter, output) with the indices of the elements in each multiply-add that
// goes into the output pixels [begin, end).
template <typename Term>
void ForEachTerm(const Convolution& convolution, int64_t begin, int64_t end, const Term& term) {
  const int64_t group_inputs = convolution.group_inputs();
  const int64_t group_outputs = convolution.group_outputs();
  ForEachTapRun(convolution, begin, end, [&](const TapRun& run) {
    for (int64_t i = 0; i < run.count; ++i) {
      int64_t input = (run.input_pixel + i * convolution.width.stride) * convolution.inputs;
      for (int64_t first = 0; first < convolution.outputs; first += group_outputs) {
        const int64_t output = (run.output_pixel + i) * convolution.outputs + first;
        for (int64_t c = 0; c < group_inputs; ++c, ++input) {
          const int64_t filter = (run.tap * group_inputs + c) * convolution.outputs + first;
          for (int64_t j = 0; j < group_outputs; ++j) term(input, filter + j, output + j);
        }
      }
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
    ForEachTerm(convolution, begin, end,
                [&](int64_t x, int64_t w, int64_t y) { output[y] += input[x] * filter[w]; });
  });
}

template <typename T>
void InputGradientPlainly(const Convolution& convolution, const T* filter, const T* output,
                          T* input, ThreadPool& pool) {
  const int64_t pixels = convolution.output_pixels();
  const int64_t image_size = convolution.input_pixels() * convolution.inputs;
  const double cost = static_cast<double>(pixels) * TermsPerPixel(convolution);
  pool.ParallelFor(convolution.batch, cost, [&](int64_t begin, int64_t end) {
    std::fill(input + begin * image_size, input + end * image_size, T{});
    ForEachTerm(convolution, begin * pixels, end * pixels,
                [&](int64_t x, int64_t w, int64_t y) { input[x] += output[y] * filter[w]; });
  });
}

template <typename T>
void FilterGradientPlainly(const Convolution& convolution, const T* input, const T* output,
                           T* filter) {
  std::fill_n(filter, convolution.taps() * convolution.group_inputs() * convolution.outputs, T{});
  ForEachTerm(convolution, 0, convolution.batch * convolution.output_pixels(),
              [&](int64_t x, int64_t w, int64_t y) { filter[w] += input[x] * output[y]; });
}

}  // namespace runnel
