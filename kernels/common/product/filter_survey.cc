// Takes the size of each output and each input out of a filter, and looks for holes in the rest.
#include "kernels/common/product/filter_survey.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <vector>

#include "kernels/simd/product/magnitudes.h"

namespace runnel {
namespace {

// These compare weights with the mean weight, and allow for the spread in trained networks.
constexpr float kNegligibleWeight = 1.0F / 64;
constexpr float kMaxNegligibleShare = 1.0F / 8;
constexpr float kLeastMeanOfTap = 1.0F / 32;
constexpr float kLeastMeanOfInput = 1.0F / 1024;

// An input without weights still has to show that it is too large to be transformed.
constexpr float kLeastImportance = 0x1p-40F;

bool AreWhole(std::span<const float> weights) {
  return std::ranges::all_of(weights, [](float weight) { return weight == std::trunc(weight); });
}

bool AreFew(std::span<const float> weights) {
  constexpr size_t kFew = 16;
  std::vector<float> magnitudes;
  magnitudes.reserve(kFew);
  for (const float weight : weights) {
    if (std::ranges::find(magnitudes, std::abs(weight)) != magnitudes.end()) continue;
    if (magnitudes.size() == kFew) return false;
    magnitudes.push_back(std::abs(weight));
  }
  return true;
}

// Whether weights with this sum of magnitudes neither overflow nor underflow in the transforms.
bool IsModerate(double sum) { return sum == 0 || (sum > 0x1p-100 && sum < 0x1p50); }

// The factors give the weights a mean of about 1. They are zero where all weights are.
bool IsEven(const simd::Matrix& filter, int64_t taps, std::span<const float> input_factors,
            std::span<const float> output_factors) {
  const int64_t outputs = filter.columns;
  std::vector<float> tap_sums(taps * outputs);
  std::vector<float> least_inputs(outputs, std::numeric_limits<float>::infinity());
  std::vector<float> counts(outputs);
  const simd::FilterTally tally = {.taps = taps,
                                   .tap_stride = std::ssize(input_factors) * outputs,
                                   .outputs = outputs,
                                   .output_factors = output_factors.data(),
                                   .negligible = kNegligibleWeight,
                                   .tap_sums = tap_sums.data(),
                                   .least_inputs = least_inputs.data(),
                                   .counts = counts.data()};
  float used_inputs = 0;
  for (int64_t input = 0; input < std::ssize(input_factors); ++input) {
    if (input_factors[input] == 0) continue;
    simd::Loops<simd::MagnitudeLoops>().tally_input(filter.data + input * outputs,
                                                    input_factors[input], tally);
    ++used_inputs;
  }
  for (int64_t output = 0; output < outputs; ++output) {
    if (output_factors[output] == 0) continue;
    if (counts[output] > kMaxNegligibleShare * used_inputs * static_cast<float>(taps) ||
        least_inputs[output] < kLeastMeanOfInput * static_cast<float>(taps)) {
      return false;
    }
    for (int64_t tap = 0; tap < taps; ++tap) {
      if (tap_sums[tap * outputs + output] < kLeastMeanOfTap * used_inputs) return false;
    }
  }
  return true;
}

}  // namespace

bool SurveyFilter(const simd::Matrix& filter, int64_t taps, const float* scales,
                  float* importances) {
  const std::span weights(filter.data, filter.rows * filter.columns);
  if (AreWhole(weights) || AreFew(weights)) return false;
  const auto& loops = simd::Loops<simd::MagnitudeLoops>();

  std::vector<float> output_factors(filter.columns);
  loops.add_columns(filter.data, filter.rows, filter.columns, output_factors.data());
  int64_t used_outputs = 0;
  for (int64_t output = 0; output < filter.columns; ++output) {
    const double sum = output_factors[output];
    if (!IsModerate(sum) || (scales != nullptr && !IsModerate(sum * std::abs(scales[output])))) {
      return false;
    }
    if (sum == 0) continue;
    output_factors[output] = static_cast<float>(1 / sum);
    ++used_outputs;
  }

  const int64_t inputs = filter.rows / taps;
  std::vector<simd::Mass> rows(filter.rows);
  loops.weigh_rows(filter.data, filter.rows, filter.columns, output_factors.data(), rows.data());
  std::vector<float> means(inputs);
  for (int64_t row = 0; row < filter.rows; ++row) {
    means[row % inputs] += rows[row].sum / static_cast<float>(taps * used_outputs);
  }
  const float largest = std::ranges::max(means);
  std::vector<float> input_factors(inputs);
  for (int64_t input = 0; input < inputs; ++input) {
    importances[input] = std::max(kLeastImportance, means[input] / largest);
    if (means[input] > 0) input_factors[input] = 1 / means[input];
  }
  return IsEven(filter, taps, input_factors, output_factors);
}

}  // namespace runnel
