#include "core/model/likely_signature.h"

#include <algorithm>

#include "core/graph/control_flow.h"
#include "core/graph/node_index.h"
#include "core/graph/node_names.h"

namespace runnel {
namespace {

// An attr of a few bytes can ask for millions.
constexpr int kMaxListedOutputs = 256;

// A graph that was trained on a dataset is run by feeding the elements.
bool IsInput(const NodeDef& node) {
  return node.op == "Placeholder" || node.op == "PlaceholderV2" || node.op == "IteratorGetNext";
}

bool ReadsOnlyShapes(const NodeDef& node) {
  const StatusOr<const Op*> op = FindOp(node.op);
  return op.ok() && (*op)->Has(kReadsOnlyShapes);
}

// For an unknown op, one output of unknown type. Nothing for a very long list.
std::vector<DType> OutputTypes(const NodeDef& node) {
  const StatusOr<const Op*> op = FindOp(node.op);
  AttrMap attrs = node.attrs;
  if (!op.ok() || !CompleteAttrs((*op)->signature, attrs).ok()) return {DType::kInvalid};
  for (const ArgSpec& output : (*op)->signature.outputs) {
    if (output.Length(attrs) > kMaxListedOutputs) return {};
  }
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
      if (IsInput(nodes[i])) pending.push_back(i);
      const bool reads_values = !ReadsOnlyShapes(nodes[i]);
      for (const std::string& input : nodes[i].inputs) {
        const int source = index.SourceOf(input);
        if (source < 0 || IsAside(nodes[i])) continue;
        is_used_[source] = true;
        if (reads_values && !input.starts_with('^')) readers[source].push_back(i);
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

  bool IsComputedFromInputs(int position) const { return is_computed_[position]; }

  bool IsResult(int position) const {
    const NodeDef& node = nodes_[position];
    if (is_used_[position] || IsAside(node) || IsInput(node) || node.op == "Const") return false;
    const int source = node.inputs.empty() ? -1 : index_.SourceOf(node.inputs[0]);
    // A cond leaves Identities of its predicate behind.
    const bool is_pivot = node.op == "Identity" && source >= 0 && IsSwitch(nodes_[source].op);
    return !is_pivot && !node.name.ends_with("/pred_id") && !IsSwitch(node.op) && !IsExit(node.op);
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

void AddTensors(const NodeDef& node, std::map<std::string, TensorInfo>& infos) {
  const PartialShape& shape = IsInput(node) ? node.attrs["shape"].AsShape() : PartialShape();
  int index = 0;
  for (const DType type : OutputTypes(node)) {
    if (!IsRef(type) && !kHandleTypes.contains(type))
      infos[FormatTensorName(node.name, index)] = {StrCat(node.name, ":", index), type, shape};
    ++index;
  }
}

}  // namespace

SignatureDef LikelySignature(const GraphDef& graph) {
  const NodeIndex index(graph.nodes);
  const Roles roles(graph.nodes, index);
  SignatureDef signature;
  for (const bool from_inputs : {true, false}) {
    for (int i = 0; i < std::ssize(graph.nodes); ++i) {
      if (roles.IsResult(i) && roles.IsComputedFromInputs(i) == from_inputs)
        AddTensors(graph.nodes[i], signature.outputs);
    }
    if (!signature.outputs.empty()) break;
  }

  std::vector<std::string_view> outputs;
  for (const auto& [unused, output] : signature.outputs) outputs.push_back(output.name);
  const std::vector<bool> is_needed = index.Ancestors(outputs);
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    if (IsInput(graph.nodes[i]) && (is_needed[i] || outputs.empty()))
      AddTensors(graph.nodes[i], signature.inputs);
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
