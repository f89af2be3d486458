// Holds ItemTree against a map, and checks what its versions share.
#include "kernels/list/item_tree.h"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <vector>

namespace runnel {
namespace {

using Model = std::map<int64_t, int32_t>;

Model ContentsOf(const ItemTree& tree) {
  Model contents;
  const Status status = tree.ForEach([&](int64_t index, const Tensor& item) {
    EXPECT_EQ(tree.Find(index), &item);
    contents[index] = item.scalar<int32_t>();
    return OkStatus();
  });
  EXPECT_TRUE(status.ok());
  EXPECT_EQ(tree.count(), std::ssize(contents));
  return contents;
}

ItemTree Counting(int32_t count) {
  ItemTree tree;
  for (int32_t i = 0; i < count; ++i) tree.Set(i, Tensor::Scalar(i));
  return tree;
}

// How many of the first `count` items the two trees do not hold in the same place.
int Unshared(const ItemTree& a, const ItemTree& b, int count) {
  int unshared = 0;
  for (int i = 0; i < count; ++i) unshared += a.Find(i) != b.Find(i) ? 1 : 0;
  return unshared;
}

TEST(ItemTreeTest, VersionsBehaveAsSeparateMaps) {
  constexpr int kVersions = 4;
  std::mt19937 random(1);  // NOLINT: the test has to repeat.
  const auto below = [&](int limit) { return static_cast<int32_t>(random() % limit); };
  std::vector<ItemTree> trees(kVersions);
  std::vector<Model> models(kVersions);
  for (int step = 0; step < 2000; ++step) {
    const int own = below(kVersions);
    const int other = below(kVersions);
    const int32_t index = below(below(8) == 0 ? 5000 : 80);
    ItemTree& tree = trees[own];
    Model& model = models[own];
    switch (below(8)) {
      case 0:
        tree = trees[other];
        model = models[other];
        break;
      case 1:
        tree.Truncate(index);
        model.erase(model.lower_bound(index), model.end());
        break;
      case 2:
        ASSERT_TRUE(tree.Add(trees[other]).ok());
        for (const auto& [i, term] : Model(models[other]))
          model[i] = static_cast<int32_t>(int64_t{model[i]} + term);
        break;
      case 3:
        tree = trees[other].Zeroed().value();
        model = models[other];
        for (auto& [unused, value] : model) value = 0;
        break;
      default:
        for (int32_t i = index + below(20); i >= index; --i)
          tree.Set(i, Tensor::Scalar(model[i] = below(100)));
    }
    for (int i = 0; i < kVersions; ++i) ASSERT_EQ(ContentsOf(trees[i]), models[i]) << step;
  }
}

TEST(ItemTreeTest, AChangeCopiesOnlyTheItemsBesideIt) {
  constexpr int kCount = 1000;
  constexpr int kFew = 16;
  const ItemTree original = Counting(kCount);
  ItemTree changed = original;
  changed.Set(500, Tensor::Scalar(-1));
  EXPECT_EQ(original.Find(500)->scalar<int32_t>(), 500);
  EXPECT_LE(Unshared(original, changed, kCount), kFew);

  const ItemTree zeros = original.Zeroed().value();
  EXPECT_LE(Unshared(zeros, changed.Zeroed().value(), kCount), kFew);
  ASSERT_TRUE(changed.Add(zeros).ok());
  EXPECT_LE(Unshared(original, changed, kCount), kFew);
}

TEST(ItemTreeTest, RefusesToAddItemsOfDifferentShapes) {
  ItemTree terms;
  terms.Set(9, Tensor::Zeros(DType::kInt32, {2}));
  EXPECT_EQ(Counting(20).Add(terms).code(), StatusCode::kInvalidArgument);
}

}  // namespace
}  // namespace runnel
