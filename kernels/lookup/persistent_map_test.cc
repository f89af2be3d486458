#include "kernels/lookup/persistent_map.h"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <vector>

namespace runnel {
namespace {

TEST(PersistentMap, EveryVersionAgreesWithAnOrdinaryMap) {
  std::mt19937 random(7);  // NOLINT(cert-msc*)
  std::vector<std::pair<PersistentMap<int>, std::map<std::string, int>>> versions(1);
  for (int step = 0; step < 2000; ++step) {
    auto [map, expected] =
        random() % 8 == 0 ? versions[random() % versions.size()] : versions.back();
    const std::string key = std::to_string(random() % 50);
    if (random() % 3 == 0) {
      EXPECT_EQ(map.Erase(key), expected.erase(key) > 0);
      EXPECT_EQ(map.Find(key), nullptr);
    } else {
      map.Put(key, expected[key] = step);
    }
    versions.emplace_back(map, expected);
  }
  for (const auto& [map, expected] : versions) {
    ASSERT_EQ(map.size(), expected.size());
    auto next = expected.begin();
    map.ForEach([&](const int& value) {
      EXPECT_EQ(value, next->second);
      EXPECT_EQ(map.Find(next++->first), &value);
    });
  }
}

// Whole copies would hold over a hundred million items.
TEST(PersistentMap, VersionsShareTheirItems) {
  constexpr int kCount = 1 << 14;
  const auto value = std::make_shared<int>();
  std::vector<PersistentMap<std::shared_ptr<int>>> versions(1);
  for (int i = 0; i < kCount; ++i) {
    versions.push_back(versions.back());
    versions.back().Put(std::to_string(kCount + i), value);
  }
  EXPECT_EQ(value.use_count(), 1 + kCount);
}

}  // namespace
}  // namespace runnel
