// A short seeded run of every target, without guidance from coverage; and tests of the sandbox.
#include <gtest/gtest.h>

#include "core/base/files.h"
#include "core/tensor/tensor.h"
#include "fuzz/sandbox.h"
#include "fuzz/target.h"

namespace runnel::fuzz {
namespace {

constexpr int kMutantsPerTarget = 1000;

class SeededRun : public testing::TestWithParam<const Target*> {};

TEST_P(SeededRun, SurvivesMutants) {
  const Target& target = *GetParam();
  const Inputs seeds = target.seeds();
  size_t accepted_seeds = 0;
  for (const std::string& seed : seeds) accepted_seeds += fuzz::Run(target, seed) ? 1 : 0;
  EXPECT_GT(accepted_seeds, seeds.size() / 2);

  // Mutants that all pass, or all fail, would test little.
  Random random(1);
  int accepted = 0;
  for (int i = 0; i < kMutantsPerTarget; ++i) {
    accepted += fuzz::Run(target, Mutated(target, random.Pick(seeds), random)) ? 1 : 0;
  }
  EXPECT_GT(accepted, kMutantsPerTarget / 100);
  EXPECT_LT(accepted, kMutantsPerTarget);
}

INSTANTIATE_TEST_SUITE_P(Fuzz, SeededRun, testing::ValuesIn(kTargets),
                         [](const auto& test) { return std::string(test.param->name); });

TEST(Sandbox, HidesOtherFilesAndForgetsItsOwn) {
  const std::string outside = testing::TempDir() + "outside";
  ASSERT_TRUE(WriteFile(outside, "text").ok());
  {
    const Sandbox sandbox;
    EXPECT_TRUE(WriteFile("inside", "text").ok());
    for (const std::string& path : {outside, std::string("../outside")}) {
      EXPECT_FALSE(ReadFile(path).ok());
      EXPECT_FALSE(WriteFile(path, "other").ok());
      EXPECT_FALSE(DeleteFile(path).ok());
      EXPECT_FALSE(RenameFile("inside", path).ok());
      EXPECT_FALSE(CreateDirectories(path + "-folder").ok());
      EXPECT_FALSE(PathExists(path));
      EXPECT_TRUE(MatchingPaths(path + "*").value_or(Inputs()).empty());
    }
  }
  EXPECT_EQ(ReadFile(outside).value(), "text");
  const Sandbox sandbox;
  EXPECT_FALSE(PathExists("inside"));
}

TEST(Sandbox, RefusesLargeAllocations) {
  const Sandbox sandbox;
  EXPECT_ANY_THROW(Tensor(DType::kFloat, {1 << 24}));
}

}  // namespace
}  // namespace runnel::fuzz
