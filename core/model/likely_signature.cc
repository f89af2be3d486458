#include "core/model/likely_signature.h"

#include <algorithm>

#include "core/graph/control_flow.h"
#include "core/graph/node_names.h"
#include "core/model/node_index.h"

namespace runnel {
namespace {

bool IsPlaceholder(const NodeDef& node) {
  return node.op == "Placeholder" || node.op == "PlaceholderV2";
}

// For an unknown op, one output of unknown type.
std::vector<DType> OutputTypes(const NodeDef& node) {
  const StatusOr<const Op*> op = FindOp(node.op);
  AttrMap attrs = node.attrs;
  if (!op.ok() || !CompleteAttrs((*op)->signature, attrs).ok()) return {DType::kInvalid};
  return ExpandTypes((*op)->signature.outputs, attrs).value_or(std::vector<DType>());
}

// What each node's place in the graph says about it.
class Roles {
 public:
  Roles(std::span<const NodeDef> nodes, const NodeIndex& index)
      : nodes_(nodes), index_(index), is_used_(nodes.size()), is_computed_(nodes.size()) {
    std::vector<std::vector<int>> readers(nodes.size());
    std::vector<int> pending;
    for (int i = 0; i < std::ssize(nodes); ++i) {
      if (IsPlaceholder(nodes[i])) pending.push_back(i);
      for (const std::string& input : nodes[i].inputs) {
        const int source = index.SourceOf(input);
        if (source < 0 || IsAside(nodes[i])) continue;
        is_used_[source] = true;
        if (!input.starts_with('^')) readers[source].push_back(i);
      }
    }
    while (!pending.empty()) {
      const int source = pending.back();
      pending.pop_back();
      for (const int reader : readers[source]) {
        if (!is_computed_[reader]) pending.push_back(reader);
        is_computed_[reader] = true;
      }
    }
  }

  bool IsComputedFromPlaceholders(int position) const { return is_computed_[position]; }

  bool IsResult(int position) const {
    const NodeDef& node = nodes_[position];
    if (is_used_[position] || IsAside(node) || IsPlaceholder(node) || node.op == "Const")
      return false;
    const int source = node.inputs.empty() ? -1 : index_.SourceOf(node.inputs[0]);
    // A cond leaves an Identity of its predicate behind for each branch.
    const bool is_pivot = node.op == "Identity" && source >= 0 && IsSwitch(nodes_[source].op);
    return !is_pivot && !IsSwitch(node.op) && !IsExit(node.op);
  }

 private:
  // Whether it serves training or monitoring, so that what it reads may still be a result.
  static bool IsAside(const NodeDef& node) {
    return node.name.starts_with("gradients") ||
           node.name.find("/gradients") != std::string::npos || node.op.ends_with("Summary");
  }

  std::span<const NodeDef> nodes_;
  const NodeIndex& index_;
  std::vector<bool> is_used_;
  std::vector<bool> is_computed_;
};

void AddOutputs(const NodeDef& node, SignatureDef& signature) {
  int index = 0;
  for (const DType type : OutputTypes(node)) {
    if (!IsRef(type) && !kHandleTypes.contains(type))
      signature.outputs[FormatTensorName(node.name, index)] = {StrCat(node.name, ":", index), type};
    ++index;
  }
}

}  // namespace

SignatureDef LikelySignature(const GraphDef& graph) {
  const NodeIndex index(graph.nodes);
  const Roles roles(graph.nodes, index);
  SignatureDef signature;
  for (const bool from_placeholders : {true, false}) {
    for (int i = 0; i < std::ssize(graph.nodes); ++i) {
      if (roles.IsResult(i) && roles.IsComputedFromPlaceholders(i) == from_placeholders)
        AddOutputs(graph.nodes[i], signature);
    }
    if (!signature.outputs.empty()) break;
  }

  std::vector<std::string_view> outputs;
  for (const auto& [unused, output] : signature.outputs) outputs.push_back(output.name);
  const std::vector<bool> is_needed = index.Ancestors(outputs);
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    const NodeDef& node = graph.nodes[i];
    if (!IsPlaceholder(node) || (!is_needed[i] && !outputs.empty())) continue;
    signature.inputs[node.name] = {node.name + ":0", node.attrs["dtype"].AsType(),
                                   node.attrs["shape"].AsShape()};
  }
  return signature;
}

void InferTensorInfos(SignatureDef& signature, const Graph& graph, ShapeRefiner& shapes) {
  for (auto* infos : {&signature.inputs, &signature.outputs}) {
    for (auto& [unused, info] : *infos) {
      const TensorNameView name = ParseTensorName(info.name);
      const Output output{graph.FindNode(name.node), name.index};
      if (!graph.CheckOutput(output).ok()) continue;
      info.dtype = BaseType(output.type());
      info.shape = shapes.ShapeOf(output);
    }
  }
}

}  // namespace runnel
