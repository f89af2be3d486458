// Turns a graph back into the form that files hold.
#include "core/graph/export.h"

#include <algorithm>

#include "core/graph/node_names.h"

namespace runnel {

NodeDef ExportNode(const Node& node) {
  NodeDef def{.name = node.name(),
              .op = node.op_name(),
              .device = node.device(),
              .attrs = node.stored_attrs(),
              .opaque = node.opaque()};
  for (const Output& input : node.inputs())
    def.inputs.push_back(FormatTensorName(input.node->name(), input.index));
  for (const Node* source : node.control_inputs())
    def.inputs.push_back(FormatTensorName(source->name(), kControlIndex));
  std::sort(def.inputs.begin() + node.num_inputs(), def.inputs.end());
  return def;
}

GraphDef ExportWithoutNodes(const Graph& graph) {
  GraphDef def{.versions = graph.versions()};
  for (const auto& [name, function] : graph.library().functions())
    def.functions.push_back(function->def);
  def.gradients.assign(graph.library().gradients().begin(), graph.library().gradients().end());
  return def;
}

GraphDef ExportGraph(const Graph& graph) {
  GraphDef def = ExportWithoutNodes(graph);
  def.nodes.reserve(graph.num_nodes());
  for (int id = 0; id < graph.num_nodes(); ++id) def.nodes.push_back(ExportNode(*graph.node(id)));
  return def;
}

}  // namespace runnel
