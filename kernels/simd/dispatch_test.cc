// Tests the choice of an instruction set.
#include "kernels/simd/dispatch.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace runnel::simd {
namespace {

TEST(DispatchTest, EveryProcessorRunsTheBaseline) {
  EXPECT_EQ(SupportedInstructionSets().front(), InstructionSet::kBaseline);
}

TEST(DispatchTest, ANameOnlyEverNarrowsTheChoice) {
  const InstructionSet widest = SupportedInstructionSets().back();
  EXPECT_EQ(WidestInstructionSetUpTo("baseline"), InstructionSet::kBaseline);
  EXPECT_EQ(WidestInstructionSetUpTo("avx2"), std::min(widest, InstructionSet::kAvx2));
  EXPECT_EQ(WidestInstructionSetUpTo("avx512"), widest);
  EXPECT_EQ(WidestInstructionSetUpTo(""), widest);
  EXPECT_EQ(WidestInstructionSetUpTo("no such set"), widest);
}

}  // namespace
}  // namespace runnel::simd
