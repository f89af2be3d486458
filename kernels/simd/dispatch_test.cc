// Tests the choice of an instruction set.
#include "kernels/simd/dispatch.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "kernels/simd/features.h"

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

TEST(FeaturesTest, NoFeatureImpliesAnother) {
  const Features narrow_vnni = kAvx2Features | Features{Feature::kAvxVnni};
  EXPECT_FALSE(kAvx512Features.Includes(narrow_vnni));
  EXPECT_FALSE(narrow_vnni.Includes(kAvx512Features));
  EXPECT_EQ(narrow_vnni & kAvx512Features, kAvx2Features);
}

TEST(FeaturesTest, ALimitLeavesNoExtensions) {
  EXPECT_EQ(FeaturesUpTo("baseline"), Features());
  EXPECT_TRUE(kAvx2Features.Includes(FeaturesUpTo("avx2")));
  EXPECT_TRUE(SupportedFeatures().Includes(FeaturesUpTo("avx2")));
  EXPECT_EQ(FeaturesUpTo(""), SupportedFeatures());
}

}  // namespace
}  // namespace runnel::simd
