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

// Visits all that is new, and then passes each match back to those that lead to it.
bool OpSearch::IsReachedBy(std::string_view op_or_function) {
  const std::string asked(op_or_function);
  if (const auto answer = answers_.find(asked); answer != answers_.end()) return answer->second;
  std::unordered_map<std::string_view, std::vector<std::string_view>> callers = {{asked, {}}};
  std::vector<std::string_view> reaching;
  for (std::vector<std::string_view> pending = {asked}; !pending.empty();) {
    const std::string_view name = pending.back();
    pending.pop_back();
    if (const auto answer = answers_.find(std::string(name)); answer != answers_.end()) {
      if (answer->second) reaching.push_back(name);
    } else if (const auto function = library_.Find(name)) {
      std::vector<std::string_view> applied;
      for (const NodeDef& def : function->def.nodes) AppendApplied(def.op, def.attrs, applied);
      for (const std::string_view callee : applied) {
        const auto [entry, is_new] = callers.try_emplace(callee);
        entry->second.push_back(name);
        if (is_new) pending.push_back(callee);
      }
    } else if (matches_(FindOp(name).value_or(nullptr))) {
      reaching.push_back(name);
    }
  }
  while (!reaching.empty()) {
    const std::string_view name = reaching.back();
    reaching.pop_back();
    answers_[std::string(name)] = true;
    const std::vector<std::string_view> next = std::exchange(callers[name], {});
    reaching.insert(reaching.end(), next.begin(), next.end());
  }
  for (const auto& [name, unused] : callers) answers_.emplace(name, false);
  return answers_[asked];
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
