// Holds RowMap against std::map.
#include "kernels/lookup/row_map.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace runnel {
namespace {

TEST(RowMapTest, AgreesWithAnOrderedMapThroughRandomChanges) {
  constexpr int kNumKeys = 60;
  std::seed_seq seed = {7};
  std::mt19937 random(seed);
  RowMap map({.type = DType::kString}, {.type = DType::kInt32});
  std::map<int, int> expected;
  const auto key_of = [](int number) { return Tensor::String(StrCat("key ", number)); };

  for (int step = 0; step < 2000; ++step) {
    const int number = static_cast<int>(random() % kNumKeys);
    if (random() % 2 == 0) {
      map.Put(key_of(number), Tensor::Scalar(step), 0);
      expected[number] = step;
    } else {
      map.Erase(key_of(number), 0);
      expected.erase(number);
    }
    ASSERT_EQ(map.size(), std::ssize(expected));
    for (int other = 0; other < kNumKeys; ++other) {
      const int64_t entry = map.Find(key_of(other), 0);
      ASSERT_EQ(entry != RowMap::kAbsent, expected.contains(other));
      if (entry == RowMap::kAbsent) continue;
      ASSERT_TRUE(map.HasValue(entry, Tensor::Scalar(expected[other]), 0));
    }
  }
}

}  // namespace
}  // namespace runnel
