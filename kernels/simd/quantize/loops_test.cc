#include "kernels/simd/quantize/loops.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace runnel::simd {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

template <typename Level>
Level Expected(const Quantization& rule, float x) {
  constexpr double kLowest = std::numeric_limits<Level>::min();
  constexpr double kHighest = std::numeric_limits<Level>::max();
  if (std::isnan(x)) return static_cast<Level>(kLowest);
  const float steps = (std::clamp(x, rule.low, rule.high) - rule.origin) * rule.scale + rule.shift;
  const float whole = rule.rounding == Rounding::kDown       ? std::floor(steps)
                      : rule.rounding == Rounding::kHalfAway ? std::round(steps)
                                                             : std::nearbyint(steps);
  return static_cast<Level>(std::clamp<double>(whole - rule.offset, kLowest, kHighest));
}

template <typename Level>
void Check(const Quantization& rule, const std::vector<float>& values) {
  std::vector<Level> expected(values.size());
  std::ranges::transform(values, expected.begin(),
                         [&](float x) { return Expected<Level>(rule, x); });
  for (const InstructionSet set : SupportedInstructionSets()) {
    std::vector<Level> levels(values.size());
    LoopsFor<QuantizeLoops>(set).quantize(rule, values.data(), std::ssize(values),
                                          {sizeof(Level), std::numeric_limits<Level>::is_signed},
                                          levels.data());
    EXPECT_EQ(levels, expected);
  }
}

// The scales are powers of two, so that it does not matter whether a product is fused into a sum.
TEST(QuantizeLoopsTest, RoundsAndSaturatesInEveryType) {
  std::vector<float> values = {std::nanf(""), kInfinity, -kInfinity, 3e9, -3e9, 7e4, -7e4, -0.0F};
  for (int i = -700; i <= 700; ++i) values.push_back(static_cast<float>(i) / 8);
  for (const Rounding rounding : {Rounding::kDown, Rounding::kHalfAway, Rounding::kHalfToEven}) {
    for (const Quantization& rule : {
             Quantization{.scale = 4, .rounding = rounding, .offset = -37},
             Quantization{.low = -20, .high = 90, .scale = 2, .rounding = rounding},
             Quantization{.low = -9,
                          .high = 9,
                          .origin = -9,
                          .scale = 16,
                          .shift = 0.5,
                          .rounding = rounding},
         }) {
      Check<uint8_t>(rule, values);
      Check<int8_t>(rule, values);
      Check<uint16_t>(rule, values);
      Check<int16_t>(rule, values);
      Check<int32_t>(rule, values);
    }
  }
}

}  // namespace
}  // namespace runnel::simd
