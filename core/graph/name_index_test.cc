#include "core/graph/name_index.h"

#include <gtest/gtest.h>

#include <string>

namespace runnel {
namespace {

TEST(NameIndex, FindsWhatIsLeftAfterGrowingAndTruncating) {
  std::vector<std::string> names(1000);
  NameIndex index;
  EXPECT_EQ(index.Find("0"), -1);
  for (int i = 0; i < 1000; ++i) {
    names[i] = std::to_string(i);
    ASSERT_TRUE(index.Add(names[i]));
    ASSERT_FALSE(index.Add(names[i / 2]));
  }
  for (const int count : {1000, 600, 17, 0}) {
    index.Truncate(count);
    for (int i = 0; i < 1000; ++i) ASSERT_EQ(index.Find(names[i]), i < count ? i : -1);
  }
}

}  // namespace
}  // namespace runnel
