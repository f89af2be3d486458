#include "core/graph/node_order.h"

#include <functional>
#include <numeric>
#include <queue>

namespace runnel {

std::vector<int> TopologicalOrder(int count, std::span<const Dependency> dependencies,
                                  std::span<const uint8_t> ranks) {
  // The followers of item i are followers[starts[i]] up to followers[starts[i + 1]].
  std::vector<int> waiting_for(count);
  std::vector<int> starts(count + 1);
  for (const auto& [before, after] : dependencies) {
    ++waiting_for[after];
    ++starts[before];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<int> followers(dependencies.size());
  for (const auto& [before, after] : dependencies) followers[--starts[before]] = after;

  using RankedItem = std::pair<int, int>;
  std::priority_queue<RankedItem, std::vector<RankedItem>, std::greater<>> ready;
  const auto make_ready = [&](int item) { ready.emplace(ranks.empty() ? 0 : ranks[item], item); };
  for (int item = 0; item < count; ++item) {
    if (waiting_for[item] == 0) make_ready(item);
  }
  std::vector<int> order;
  order.reserve(count);
  while (!ready.empty()) {
    const int item = order.emplace_back(ready.top().second);
    ready.pop();
    for (int i = starts[item]; i < starts[item + 1]; ++i) {
      if (--waiting_for[followers[i]] == 0) make_ready(followers[i]);
    }
  }
  return order;
}

}  // namespace runnel
