#include "core/graph/dim.h"

#include <gtest/gtest.h>

#include <limits>

namespace runnel {
namespace {

class DimTest : public testing::Test {
 protected:
  const Dim a_ = Dim::Symbol(0);
  const Dim b_ = Dim::Symbol(1);
};

TEST_F(DimTest, HasOneFormForEachValue) {
  EXPECT_EQ(StrCat(b_ * Dim(12) * a_ + Dim(1)), "12*s0*s1+1");
  EXPECT_TRUE(((a_ + b_) * (a_ - b_)).IsSameAs(a_ * a_ - b_ * b_));
  EXPECT_EQ((a_ + Dim(3) - a_).number(), 3);
  EXPECT_FALSE(a_.IsSameAs(b_));
  EXPECT_EQ(StrCat((a_ + b_).Renamed([](int64_t) -> int64_t { return 0; })), "2*s0");
}

TEST_F(DimTest, KnowsNothingOfTheUnknown) {
  EXPECT_FALSE(Dim().IsSameAs(Dim()));
  EXPECT_FALSE((Dim() + a_).is_known());
  EXPECT_FALSE(Dim().IsNonNegative());
  EXPECT_FALSE((a_ - Dim(1)).IsNonNegative());
  EXPECT_TRUE((a_ * b_ + Dim(1)).IsNonNegative());
}

TEST_F(DimTest, DividesOnlyExactly) {
  EXPECT_EQ(StrCat((a_ * b_ * Dim(384)).DividedExactlyBy(a_ * Dim(32))), "12*s1");
  EXPECT_EQ(StrCat((a_ * Dim(4) + Dim(2)).DividedExactlyBy(Dim(2))), "2*s0+1");
  for (const Dim& divisor : {Dim(0), Dim(-1), Dim(4), b_, a_ * a_, a_ + Dim(1), Dim()})
    EXPECT_FALSE((a_ * Dim(6)).DividedExactlyBy(divisor).is_known()) << StrCat(divisor);
}

TEST_F(DimTest, GivesUpOnOverflowAndOnLongExpressions) {
  const Dim largest(std::numeric_limits<int64_t>::max());
  EXPECT_FALSE((largest + Dim(1)).is_known());
  EXPECT_FALSE((largest * a_ * Dim(2)).is_known());
  Dim sum(0);
  Dim product(1);
  for (int i = 0; i < 10; ++i) {
    sum = sum + Dim::Symbol(i);
    product = product * a_;
  }
  EXPECT_FALSE(sum.is_known());
  EXPECT_FALSE(product.is_known());
}

}  // namespace
}  // namespace runnel
