// Orders nodes that refer to each other by position.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace runnel {

// The first of the pair has to come before the second.
using Dependency = std::pair<int, int>;

// Orders items 0 to count - 1 so that all dependencies hold. Of the items that are ready, the one
// with the lowest rank (if `ranks` is given), and then the lowest number, goes first. Items on or
// behind a cycle are left out.
std::vector<int> TopologicalOrder(int count, std::span<const Dependency> dependencies,
                                  std::span<const uint8_t> ranks = {});

}  // namespace runnel
