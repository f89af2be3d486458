#include "core/runtime/unrestored_variables.h"

#include <algorithm>

#include "core/graph/node_index.h"

namespace runnel {
namespace {

// tf.saved_model.save copies each variable of a Keras 3 model, with a node of this kind, and saves
// and restores only the copy.
bool CopiesVariable(const NodeDef& node) {
  return node.name.ends_with("/Initializer/ReadVariableOp") && !node.inputs.empty();
}

bool ServesUnrestoredOriginals(const MetaGraph& meta_graph) {
  const std::vector<NodeDef>& nodes = meta_graph.graph.nodes;
  if (std::ranges::none_of(nodes, CopiesVariable)) return false;
  std::vector<std::string_view> outputs;
  for (const auto& [key, signature] : meta_graph.signatures) {
    for (const auto& [unused, info] : signature.outputs) outputs.push_back(info.name);
  }
  const NodeIndex index(nodes);
  const std::vector<bool> is_served = index.Ancestors(std::move(outputs));
  const std::vector<bool> is_set =
      index.Ancestors({meta_graph.saver->restore_op, meta_graph.init_op});
  return std::ranges::any_of(nodes, [&](const NodeDef& node) {
    const int original = CopiesVariable(node) ? index.SourceOf(node.inputs[0]) : -1;
    return original >= 0 && is_served[original] && !is_set[original];
  });
}

}  // namespace

std::string WhyUnrestored(const MetaGraph& meta_graph, std::string_view missing_index) {
  if (!meta_graph.saver) return "";
  if (!missing_index.empty()) {
    const auto is_variable = [](const NodeDef& node) { return node.op.starts_with("Var"); };
    if (std::ranges::none_of(meta_graph.graph.nodes, is_variable)) return "";
    return StrCat("No variable was restored, because '", missing_index,
                  "' does not exist: copy the SavedModel's whole folder");
  }
  if (!ServesUnrestoredOriginals(meta_graph)) return "";
  return "This looks like a Keras 3 model written by tf.saved_model.save, whose signatures read "
         "variables that it does not restore: write it with model.export(FOLDER) instead";
}

}  // namespace runnel
