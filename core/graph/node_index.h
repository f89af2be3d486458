// Follows the edges among NodeDefs, whose ops need not be known.
#pragma once

#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/graph/function.h"

namespace runnel {

// For the nodes of a graph or of a function, which must outlive it.
class NodeIndex {
 public:
  explicit NodeIndex(std::span<const NodeDef> nodes) : nodes_(nodes), positions_(nodes.size()) {
    for (size_t i = 0; i < nodes.size(); ++i) positions_.emplace(nodes[i].name, i);
  }

  // The position of the node that an input names, in any spelling; -1 if there is none.
  int SourceOf(std::string_view input) const {
    if (input.starts_with('^')) input.remove_prefix(1);
    const auto found = positions_.find(input.substr(0, input.find(':')));
    return found != positions_.end() ? found->second : -1;
  }

  // By position: whether the node is one of `roots` or is needed by one. The search leaves out the
  // nodes of `fed`.
  std::vector<bool> Ancestors(std::vector<std::string_view> roots,
                              std::span<const std::string_view> fed = {}) const {
    std::vector<bool> is_needed(nodes_.size());
    std::vector<bool> is_closed(nodes_.size());
    for (const std::string_view name : fed) {
      if (const int position = SourceOf(name); position >= 0) is_closed[position] = true;
    }
    while (!roots.empty()) {
      const int position = SourceOf(roots.back());
      roots.pop_back();
      if (position < 0 || is_closed[position]) continue;
      is_closed[position] = is_needed[position] = true;
      roots.insert(roots.end(), nodes_[position].inputs.begin(), nodes_[position].inputs.end());
    }
    return is_needed;
  }

 private:
  std::span<const NodeDef> nodes_;
  std::unordered_map<std::string_view, int> positions_;
};

}  // namespace runnel
