#include "core/graph/reached_ops.h"

#include <unordered_set>

namespace runnel {

bool ReachesOp(const FunctionLibrary& library, const Node& node,
               FunctionRef<bool(const Op*)> matches) {
  return ReachesOp(library, node.op_name(), node.attrs(), matches);
}

bool ReachesOp(const FunctionLibrary& library, std::string_view applied,
               const AttrMap& applied_attrs, FunctionRef<bool(const Op*)> matches) {
  std::unordered_set<std::string_view> seen;
  std::vector<std::string_view> pending;
  const auto add = [&](std::string_view name) {
    if (seen.insert(name).second) pending.push_back(name);
  };
  const auto add_with_callees = [&](std::string_view op, const AttrMap& attrs) {
    add(op);
    for (const auto& [unused, value] : attrs) {
      if (value.kind() != AttrKind::kFunction) continue;
      if (!value.is_list()) add(value.AsFunction().name);
      for (const FunctionValue& function : value.AsFunctions()) add(function.name);
    }
  };

  add_with_callees(applied, applied_attrs);
  while (!pending.empty()) {
    const std::string_view name = pending.back();
    pending.pop_back();
    if (const auto function = library.Find(name)) {
      for (const NodeDef& def : function->def.nodes) add_with_callees(def.op, def.attrs);
    } else if (matches(FindOp(name).value_or(nullptr))) {
      return true;
    }
  }
  return false;
}

}  // namespace runnel
