#include "core/graph/autodiff/tensor_arrays.h"

#include <algorithm>
#include <array>

namespace runnel {
namespace {

constexpr std::string_view kCreate = "TensorArrayV3";
constexpr std::array<std::string_view, 3> kWriters = {"TensorArrayWriteV3", "TensorArrayScatterV3",
                                                      "TensorArraySplitV3"};
constexpr std::array<std::string_view, 4> kReaders = {"TensorArrayReadV3", "TensorArrayGatherV3",
                                                      "TensorArrayConcatV3", "TensorArraySizeV3"};
constexpr std::array<std::string_view, 6> kForwarders = {"Identity", "Switch", "Merge",
                                                         "Enter",    "Exit",   "NextIteration"};

bool IsOneOf(const Node& node, std::span<const std::string_view> ops) {
  return std::ranges::find(ops, node.op_name()) != ops.end();
}

// A shape in the form that list ops take.
Value Spelled(Builder& builder, const PartialShape& shape) {
  return shape.rank() < 0 ? builder.Int(-1) : builder.Ints(shape.dims());
}

}  // namespace

bool IsArrayOp(const Node& node) {
  return node.op_name() == kCreate || IsOneOf(node, kWriters) || IsOneOf(node, kReaders);
}

std::span<const Output> InputsWithoutArray(const Node& node) {
  return node.inputs().subspan(IsOneOf(node, kWriters) || IsOneOf(node, kReaders) ? 1 : 0);
}

std::vector<Value> ApplyListOp(Builder& builder, const Node& node,
                               const std::vector<Value>& inputs) {
  const std::string& op = node.op_name();
  const Value list = inputs.back();
  if (op != kCreate && list.type() != DType::kVariant) {
    const Value failed = builder.Fail(Unimplemented(
        "the flow of node '", node.name(), "' cannot be traced to the ", kCreate, " that made it"));
    return std::vector(node.num_outputs(), failed);
  }
  if (op == "TensorArraySizeV3") return {Apply("TensorListLength", {list})};
  if (op == "TensorArrayScatterV3")
    return {Apply("TensorListScatterIntoExistingList", {list, inputs[1], inputs[0]})};
  if (op == "TensorArrayWriteV3") {
    return {Apply("TensorListSetItem", {list, inputs[0], inputs[1]},
                  {{"resize_if_index_out_of_bounds", true}})};
  }

  const Value shape = Spelled(builder, node.attrs()["element_shape"].AsShape());
  if (op == "TensorArraySplitV3") return {Apply("TensorListSplit", {inputs[0], shape, inputs[1]})};
  const AttrMap attrs = {{"element_dtype", node.attrs()["dtype"].AsType()}};
  if (op == kCreate) return {Value(), Apply("TensorListReserve", {shape, inputs[0]}, attrs)};
  if (op == "TensorArrayConcatV3") {
    return builder.ApplyAll("TensorListConcatV2", 2, {list, shape, builder.Ints({}, DType::kInt64)},
                            attrs);
  }
  return {Apply(op == "TensorArrayReadV3" ? "TensorListGetItem" : "TensorListGather",
                {list, inputs[0], shape}, attrs)};
}

ArrayFlows::ArrayFlows(const Graph& graph) {
  std::vector<Output> pending;
  const auto add = [&](Output output) {
    if (flows_.emplace(output.node, output.index).second) pending.push_back(output);
  };
  for (int id = 0; id < graph.num_nodes(); ++id) {
    if (graph.node(id)->op_name() == kCreate) add({graph.node(id), 1});
  }
  while (!pending.empty()) {
    const Output flow = pending.back();
    pending.pop_back();
    for (const Consumer& edge : flow.node->consumers()) {
      if (edge.output_index != flow.index) continue;
      const bool is_last_input = edge.input_index == edge.node->num_inputs() - 1;
      if (IsOneOf(*edge.node, kForwarders) || (IsOneOf(*edge.node, kWriters) && is_last_input))
        add({edge.node, 0});
      if (edge.node->op_name() == "Switch") add({edge.node, 1});
    }
  }
}

}  // namespace runnel
