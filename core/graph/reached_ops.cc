#include "core/graph/reached_ops.h"

#include <algorithm>
#include <unordered_set>
#include <vector>

namespace runnel {
namespace {

// Appends the op, and the functions that its attrs name.
void AppendApplied(std::string_view op, const AttrMap& attrs,
                   std::vector<std::string_view>& names) {
  names.push_back(op);
  for (const auto& [unused, value] : attrs) {
    if (value.kind() != AttrKind::kFunction) continue;
    if (!value.is_list()) names.emplace_back(value.AsFunction().name);
    for (const FunctionValue& function : value.AsFunctions()) names.emplace_back(function.name);
  }
}

}  // namespace

bool OpSearch::IsReachedBy(const Node& node) {
  std::vector<std::string_view> names;
  AppendApplied(node.op_name(), node.attrs(), names);
  return std::ranges::any_of(names, [&](std::string_view name) { return IsReachedBy(name); });
}

bool OpSearch::IsReachedBy(std::string_view op_or_function) {
  std::unordered_set<std::string_view> seen;
  std::vector<std::string_view> pending = {op_or_function};
  bool is_reached = false;
  while (!is_reached && !pending.empty()) {
    const std::string_view name = pending.back();
    pending.pop_back();
    if (!seen.insert(name).second) continue;
    if (const auto answer = answers_.find(name); answer != answers_.end()) {
      is_reached = answer->second;
    } else if (const auto function = library_.Find(name)) {
      for (const NodeDef& def : function->def.nodes) AppendApplied(def.op, def.attrs, pending);
    } else {
      is_reached = matches_(FindOp(name).value_or(nullptr));
    }
  }
  // A search that finds nothing clears all that it has passed.
  if (!is_reached) {
    for (const std::string_view name : seen) answers_.emplace(name, false);
  }
  answers_.emplace(op_or_function, is_reached);
  return is_reached;
}

std::vector<const NodeDef*> ReachedNodesOf(std::string_view wanted, const FunctionLibrary& library,
                                           std::string_view op, const AttrMap& attrs) {
  std::vector<const NodeDef*> nodes;
  std::unordered_set<std::string_view> seen;
  std::vector<std::string_view> names;
  AppendApplied(op, attrs, names);
  for (size_t next = 0; next < names.size(); ++next) {
    const auto function = seen.insert(names[next]).second ? library.Find(names[next]) : nullptr;
    if (function == nullptr) continue;
    for (const NodeDef& def : function->def.nodes) {
      if (def.op == wanted) nodes.push_back(&def);
      AppendApplied(def.op, def.attrs, names);
    }
  }
  return nodes;
}

}  // namespace runnel
