// Keeps the plans for the problems that were met last.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>

#include "core/base/status.h"

namespace runnel::cuda {

// Every number that a plan depends on, then zeros.
using PlanKey = std::array<int64_t, 28>;

// Not thread-safe.
template <typename Plan, size_t kCapacity = 1024>
class PlanCache {
 public:
  // `make` fills in a new plan and returns a status. The result is valid until the next call.
  template <typename Make>
  StatusOr<Plan*> Get(const PlanKey& key, const Make& make) {
    auto found = entries_.find(key);
    if (found == entries_.end()) {
      Plan plan;
      RN_RETURN_IF_ERROR(make(plan));
      if (entries_.size() == kCapacity) {
        entries_.erase(std::ranges::min_element(
            entries_, {}, [](const auto& entry) { return entry.second.last_use; }));
      }
      found = entries_.emplace(key, Entry{std::move(plan)}).first;
    }
    found->second.last_use = ++uses_;
    return &found->second.plan;
  }

 private:
  struct Entry {
    Plan plan;
    uint64_t last_use = 0;
  };

  std::map<PlanKey, Entry> entries_;
  uint64_t uses_ = 0;
};

}  // namespace runnel::cuda
