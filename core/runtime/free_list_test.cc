#include "core/runtime/free_list.h"

#include <gtest/gtest.h>

namespace runnel {
namespace {

TEST(FreeListTest, DropsOnlyWhatNobodyHasTakenForAWhile) {
  using Item = std::shared_ptr<int>;
  const Item counted = std::make_shared<int>();
  FreeList<Item> list;
  const auto use_at_once = [&](int count) {
    std::vector<std::unique_ptr<Item>> taken(count);
    for (auto& item : taken) *(item = list.Take()) = counted;
    for (auto& item : taken) list.Return(std::move(item));
  };
  const auto items_left_after_drop = [&] {
    list.DropUnused();
    return counted.use_count() - 1;
  };
  use_at_once(5);
  EXPECT_EQ(items_left_after_drop(), 5);
  use_at_once(3);
  EXPECT_EQ(items_left_after_drop(), 3);
  EXPECT_EQ(items_left_after_drop(), 1);
  use_at_once(4);
  list.DropUnused();
  list.Clear();
  EXPECT_EQ(items_left_after_drop(), 0);
}

}  // namespace
}  // namespace runnel
