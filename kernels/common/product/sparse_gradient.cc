// For each output channel, adds up the windows of the pixels where its gradient is not zero.
#include "kernels/common/product/sparse_gradient.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <span>
#include <vector>

#include "core/base/arithmetic.h"
#include "kernels/common/product/windows.h"
#include "kernels/simd/product/magnitudes.h"
#include "kernels/simd/product/scattered_rows.h"

namespace runnel {
namespace {

// With a larger share of values that are not zero, Winograd's method is faster.
constexpr double kMaxDensity = 0.3;

// The windows of this many pixels stay in the cache while all channels go by.
constexpr int64_t kBlockPixels = 4 * simd::kMarkedRows;

constexpr int64_t kLine = 16;  // The floats in a cache line.

// The share of the values that are not zero, in a sample.
double EstimateDensity(std::span<const float> values) {
  constexpr uint64_t kSamples = 512;
  constexpr uint64_t kPrime = 2'654'435'761;  // Steps of this size favour no channel.
  int found = 0;
  for (uint64_t i = 0; i < kSamples; ++i) found += values[i * kPrime % values.size()] != 0 ? 1 : 0;
  return static_cast<double>(found) / kSamples;
}

bool IsFinite(const float* pixels, int64_t count, int64_t channels) {
  std::vector<float> sums(channels);
  simd::Loops<simd::MagnitudeLoops>().add_columns(pixels, count, channels, sums.data());
  return std::ranges::all_of(sums, [](float sum) { return std::isfinite(sum); });
}

class WindowAdder {
 public:
  WindowAdder(const Convolution& convolution, const float* input, const float* gradient,
              ThreadPool& pool)
      : windows_(convolution, input, pool),
        window_offsets_(windows_.WindowOffsets(1)),
        run_offsets_(windows_.TapOffsets(convolution.width.filter)),
        run_length_(convolution.width.filter * convolution.inputs),
        gradient_(gradient),
        outputs_(convolution.outputs) {}

  // Adds to the rows [begin, end) of `sums`, which is [outputs, taps * inputs].
  void AddChannels(int64_t begin, int64_t end, float* sums) const {
    const int64_t pixels = window_offsets_.num_elements();
    const int64_t channels = end - begin;
    const int64_t depth = run_offsets_.num_elements() * run_length_;
    std::vector<uint64_t> marks(kBlockPixels / simd::kMarkedRows * channels);
    for (int64_t first = 0; first < pixels; first += kBlockPixels) {
      const int64_t words = CeilDiv(std::min(kBlockPixels, pixels - first), simd::kMarkedRows);
      for (int64_t word = 0; word < words; ++word) {
        const int64_t pixel = first + word * simd::kMarkedRows;
        loops_.mark({gradient_ + pixel * outputs_ + begin,
                     std::min(simd::kMarkedRows, pixels - pixel), channels, outputs_},
                    &marks[word * channels]);
      }
      for (int64_t channel = begin; channel < end; ++channel) {
        AddMarked(first, channel, {&marks[channel - begin], words, channels},
                  sums + channel * depth);
      }
    }
  }

 private:
  // Those of one channel in one block of pixels.
  struct Marks {
    const uint64_t* words;
    int64_t count;
    int64_t stride;
  };

  void AddMarked(int64_t first_pixel, int64_t channel, const Marks& marks, float* sums) const {
    const int64_t* window_offsets = window_offsets_.data<int64_t>();
    std::array<int64_t, kBlockPixels> offsets;
    std::array<float, kBlockPixels> factors;
    int64_t count = 0;
    for (int64_t word = 0; word < marks.count; ++word) {
      for (uint64_t bits = marks.words[word * marks.stride]; bits != 0; bits &= bits - 1) {
        const int64_t pixel = first_pixel + word * simd::kMarkedRows + std::countr_zero(bits);
        offsets[count] = window_offsets[pixel];
        factors[count++] = gradient_[pixel * outputs_ + channel];
      }
    }
    if (count == 0) return;
    for (const int64_t run : run_offsets_.flat<int64_t>()) {
      loops_.add({windows_.data() + run, offsets.data(), factors.data(), count, run_length_}, sums);
      sums += run_length_;
    }
  }

  const simd::ScatteredRowLoops& loops_ = simd::Loops<simd::ScatteredRowLoops>();
  Windows windows_;
  Tensor window_offsets_;
  Tensor run_offsets_;
  int64_t run_length_;
  const float* gradient_;
  int64_t outputs_;
};

}  // namespace

bool FilterGradientSparsely(const Convolution& convolution, const float* input,
                            const float* output_gradient, float* filter_gradient,
                            ThreadPool& pool) {
  const int64_t pixels = convolution.batch * convolution.output_pixels();
  const int64_t outputs = convolution.outputs;
  const double density = EstimateDensity(std::span(output_gradient, pixels * outputs));
  if (density > kMaxDensity ||
      !IsFinite(input, convolution.batch * convolution.input_pixels(), convolution.inputs)) {
    return false;
  }

  const int64_t depth = convolution.taps() * convolution.inputs;
  const WindowAdder adder(convolution, input, output_gradient, pool);
  Tensor transposed = Tensor::Zeros(DType::kFloat, {outputs, depth});
  const double cost = static_cast<double>(pixels) * (1 + density * static_cast<double>(depth) / 8);
  // Each thread takes whole cache lines of the gradient.
  pool.ParallelFor(CeilDiv(outputs, kLine), kLine * cost, [&](int64_t begin, int64_t end) {
    adder.AddChannels(begin * kLine, std::min(outputs, end * kLine), transposed.data<float>());
  });
  // A band of rows at a time, so that each cache line of the source is read once.
  const float* from = transposed.data<float>();
  for (int64_t band = 0; band < depth; band += kLine) {
    for (int64_t channel = 0; channel < outputs; ++channel) {
      for (int64_t row = band; row < std::min(depth, band + kLine); ++row) {
        filter_gradient[row * outputs + channel] = from[channel * depth + row];
      }
    }
  }
  return true;
}

}  // namespace runnel
