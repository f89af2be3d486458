// Holds each instruction set's loops against plain ones, on sizes that leave every remainder.
#include "kernels/simd/linalg/loops.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <numeric>
#include <vector>

namespace runnel::simd {
namespace {

constexpr int64_t kMaxCount = 70;

// Small integers, so that every result is exact.
std::vector<double> Pattern(int64_t count, int64_t step) {
  std::vector<double> values(count);
  for (int64_t i = 0; i < count; ++i) values[i] = static_cast<double>(i * step % 17 - 8);
  return values;
}

class LinalgLoopsTest : public testing::TestWithParam<InstructionSet> {
 protected:
  const LinalgLoops& loops_ = LoopsFor<LinalgLoops>(GetParam());
};

TEST_P(LinalgLoopsTest, Dot) {
  for (int64_t count = 0; count <= kMaxCount; ++count) {
    const std::vector<double> x = Pattern(count, 3);
    const std::vector<double> y = Pattern(count, 5);
    EXPECT_EQ(loops_.dot(x.data(), y.data(), count),
              std::inner_product(x.begin(), x.end(), y.begin(), 0.0));
  }
}

TEST_P(LinalgLoopsTest, AddMultiple) {
  for (int64_t count = 0; count <= kMaxCount; ++count) {
    std::vector<double> sums = Pattern(kMaxCount, 3);
    const std::vector<double> terms = Pattern(count, 5);
    std::vector<double> expected = sums;
    for (int64_t i = 0; i < count; ++i) expected[i] -= 1.5 * terms[i];
    loops_.add_multiple(sums.data(), -1.5, terms.data(), count);
    EXPECT_EQ(sums, expected);
  }
}

TEST_P(LinalgLoopsTest, Rotate) {
  for (int64_t count = 0; count <= kMaxCount; ++count) {
    const std::vector<double> old_x = Pattern(kMaxCount, 3);
    const std::vector<double> old_y = Pattern(kMaxCount, 5);
    std::vector<double> x = old_x;
    std::vector<double> y = old_y;
    loops_.rotate(x.data(), y.data(), count, 0.5, 0.25);
    for (int64_t i = 0; i < kMaxCount; ++i) {
      EXPECT_EQ(x[i], i < count ? old_x[i] / 2 + old_y[i] / 4 : old_x[i]);
      EXPECT_EQ(y[i], i < count ? old_y[i] / 2 - old_x[i] / 4 : old_y[i]);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Supported, LinalgLoopsTest,
                         testing::ValuesIn(SupportedInstructionSets().begin(),
                                           SupportedInstructionSets().end()));

}  // namespace
}  // namespace runnel::simd
