// Each instruction set's loops against plain ones, on sizes around the vector widths.
#include "kernels/simd/movement/loops.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <numeric>
#include <vector>

namespace runnel::simd {
namespace {

TEST(MovementLoopsTest, RepeatsElementsOfEverySize) {
  std::vector<uint8_t> from(80);
  std::iota(from.begin(), from.end(), 1);
  for (const InstructionSet set : SupportedInstructionSets()) {
    for (int log_size = 0; log_size < 5; ++log_size) {
      const int64_t size = int64_t{1} << log_size;
      for (const int64_t times : {0, 1, 3, 16, 67}) {
        std::vector<uint8_t> expected(5 * times * size + 1);
        for (int64_t i = 0; i < 5 * times * size; ++i)
          expected[i] = from[i / size / times * size + i % size];
        std::vector<uint8_t> to(expected.size());
        LoopsFor<MovementLoops>(set).repeat[log_size](from.data(), 5, times, to.data());
        EXPECT_EQ(to, expected) << size << " bytes, " << times << " times";
      }
    }
  }
}

TEST(MovementLoopsTest, PicksEveryFewWords) {
  for (const InstructionSet set : SupportedInstructionSets()) {
    for (int stride = 2; stride <= MovementLoops::kMaxStride; ++stride) {
      for (const int count : {1, 16, 17, 48, 61}) {
        for (int rows = 1; rows <= stride; ++rows) {
          std::vector<int32_t> from((count - 1) * stride + rows);
          std::iota(from.begin(), from.end(), 0);
          const int to_stride = count + 1;
          std::vector<int32_t> to(static_cast<size_t>(rows) * to_stride, -1);
          std::vector<void*> starts;
          for (size_t start = 0; start < to.size(); start += to_stride)
            starts.push_back(&to[start]);
          LoopsFor<MovementLoops>(set).pick_words[stride - 2](from.data(), count, starts);
          for (int n = 0; n < std::ssize(to); ++n) {
            const int i = n % to_stride;
            EXPECT_EQ(to[n], i < count ? i * stride + n / to_stride : -1);
          }
        }
      }
    }
  }
}

}  // namespace
}  // namespace runnel::simd
