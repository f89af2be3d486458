// Tests output sizes and padding.
#include "kernels/common/window/window.h"

#include <gtest/gtest.h>

#include <limits>

#include "core/tensor/shape.h"

namespace runnel {
namespace {

TEST(WindowTest, SamePutsTheOddPaddingAfter) {
  const WindowAxis axis = *PlaceWindow({.input = 8, .size = 5, .stride = 2}, Padding::kSame);
  EXPECT_EQ(axis.output, 4);
  EXPECT_EQ(axis.pad_before, 1);
  EXPECT_EQ(axis.pad_after, 2);
}

TEST(WindowTest, CountsDilationAndExplicitPadding) {
  const WindowAxis axis = {.input = 9, .size = 3, .dilation = 2, .pad_before = 1, .pad_after = 2};
  EXPECT_EQ(PlaceWindow(axis, Padding::kValid)->output, 5);
  EXPECT_EQ(PlaceWindow(axis, Padding::kExplicit)->output, 8);
}

TEST(WindowTest, OnlySameDoesWithoutTheWindowsSize) {
  const WindowAxis axis = {.input = 9, .size = kUnknownDim, .stride = 2};
  EXPECT_EQ(PlaceWindow(axis, Padding::kSame)->output, 5);
  EXPECT_EQ(PlaceWindow(axis, Padding::kValid)->output, kUnknownDim);
}

TEST(WindowTest, ASlightOverhangGivesNothingAndMoreIsAnError) {
  EXPECT_EQ(PlaceWindow({.input = 2, .size = 3}, Padding::kValid)->output, 0);
  EXPECT_FALSE(PlaceWindow({.input = 2, .size = 4}, Padding::kValid).ok());
}

TEST(WindowTest, RefusesImpossibleNumbers) {
  constexpr int64_t kHuge = std::numeric_limits<int64_t>::max();
  EXPECT_FALSE(PlaceWindow({.stride = 0}, Padding::kSame).ok());
  EXPECT_FALSE(PlaceWindow({.dilation = -1}, Padding::kSame).ok());
  EXPECT_FALSE(PlaceWindow({.size = kHuge, .dilation = 2}, Padding::kSame).ok());
  EXPECT_FALSE(PlaceWindow({.pad_before = -1}, Padding::kExplicit).ok());
  EXPECT_FALSE(PlaceWindow({.pad_before = kHuge, .pad_after = kHuge}, Padding::kExplicit).ok());
}

}  // namespace
}  // namespace runnel
