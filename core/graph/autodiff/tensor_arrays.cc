#include "core/graph/autodiff/tensor_arrays.h"

#include <algorithm>
#include <array>

namespace runnel {
namespace {

// Every generation has these ops, apart from Pack and Unpack, which only the first has.
constexpr std::array<std::string_view, 4> kWriters = {"Write", "Scatter", "Split", "Unpack"};
constexpr std::array<std::string_view, 5> kReaders = {"Read", "Gather", "Concat", "Pack", "Size"};
// The older generations give only a handle, and their first flow is any constant.
constexpr std::string_view kCreate = "TensorArrayV3";
constexpr std::array<std::string_view, 2> kOlderCreators = {"TensorArray", "TensorArrayV2"};
constexpr std::array<std::string_view, 6> kForwarders = {"Identity", "Switch", "Merge",
                                                         "Enter",    "Exit",   "NextIteration"};

bool IsOneOf(std::string_view name, std::span<const std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

// "Read" for TensorArrayRead, TensorArrayReadV2 and TensorArrayReadV3; empty for other ops.
std::string_view ActionOf(const Node& node) {
  constexpr std::string_view kPrefix = "TensorArray";
  std::string_view name = node.op_name();
  if (node.op().entry == nullptr || !name.starts_with(kPrefix)) return {};
  if (name.ends_with("V2") || name.ends_with("V3")) name.remove_suffix(2);
  return name.substr(kPrefix.size());
}

bool IsWriter(const Node& node) { return IsOneOf(ActionOf(node), kWriters); }
bool ReadsOrWrites(const Node& node) { return IsWriter(node) || IsOneOf(ActionOf(node), kReaders); }
bool UsesOlderArray(const Node& node) {
  return ReadsOrWrites(node) && !node.op_name().ends_with("V3");
}

bool ForwardsValueOrReference(const Node& node) {
  const std::string_view name = node.op_name();
  return IsOneOf(name.substr(name.starts_with("Ref") ? 3 : 0), kForwarders);
}

// The node whose value `output` carries through branches and loops; null if there is none.
const Node* OriginOf(Output output) {
  std::set<const Node*> passed;
  while (output.node != nullptr && ForwardsValueOrReference(*output.node)) {
    if (!passed.insert(output.node).second) return nullptr;
    output = output.node->input(0);
  }
  return output.node;
}

// The node that made the older array that `user` reads or writes; null for a gradient array.
const Node* CreatorFor(const Node& user) {
  const Node* origin = OriginOf(user.input(0));
  return origin != nullptr && IsOneOf(origin->op_name(), kOlderCreators) ? origin : nullptr;
}

// A shape in the form that list ops take.
Value Spelled(Builder& builder, const PartialShape& shape) {
  return shape.rank() < 0 ? builder.Int(-1) : builder.Ints(shape.dims());
}

}  // namespace

bool IsArrayOp(const Node& node) { return node.op_name() == kCreate || ReadsOrWrites(node); }

std::span<const Output> InputsWithoutArray(const Node& node) {
  return node.inputs().subspan(ReadsOrWrites(node) ? 1 : 0);
}

Value NewListFor(Builder& builder, const Node& creator, Value size) {
  const AttrMap& attrs = creator.attrs();
  return Apply("TensorListReserve", {Spelled(builder, attrs["element_shape"].AsShape()), size},
               {{"element_dtype", attrs["dtype"].AsType()}});
}

std::vector<Value> ApplyListOp(Builder& builder, const Node& node,
                               const std::vector<Value>& inputs) {
  if (node.op_name() == kCreate) return {Value(), NewListFor(builder, node, inputs[0])};
  const Value list = inputs.back();
  if (list.type() != DType::kVariant || (UsesOlderArray(node) && CreatorFor(node) == nullptr)) {
    const Value failed = builder.Fail(Unimplemented(
        "the flow of node '", node.name(), "' cannot be traced to the start of its tensor array"));
    return std::vector(node.num_outputs(), failed);
  }
  const std::string_view action = ActionOf(node);
  if (action == "Size") return {Apply("TensorListLength", {list})};
  if (action == "Scatter")
    return {Apply("TensorListScatterIntoExistingList", {list, inputs[1], inputs[0]})};
  if (action == "Write") {
    return {Apply("TensorListSetItem", {list, inputs[0], inputs[1]},
                  {{"resize_if_index_out_of_bounds", true}})};
  }

  const Value shape = Spelled(builder, node.attrs()["element_shape"].AsShape());
  if (action == "Split") return {Apply("TensorListSplit", {inputs[0], shape, inputs[1]})};
  if (action == "Unpack") return {Apply("TensorListFromTensor", {inputs[0], shape})};
  const AttrMap attrs = {{"element_dtype", node.attrs()["dtype"].AsType()}};
  if (action == "Pack") return {Apply("TensorListStack", {list, shape}, attrs)};
  if (action == "Concat") {
    return builder.ApplyAll("TensorListConcatV2", 2, {list, shape, builder.Ints({}, DType::kInt64)},
                            attrs);
  }
  return {Apply(action == "Read" ? "TensorListGetItem" : "TensorListGather",
                {list, inputs[0], shape}, attrs)};
}

const Node* ArrayFlows::ArrayStartedBy(const Node& node) const {
  const auto found = creators_.find(&node);
  return found != creators_.end() ? found->second : nullptr;
}

void ArrayFlows::NoteStart(const Node& user) {
  const Node* start = OriginOf(user.inputs().back());
  const Node* creator = CreatorFor(user);
  if (start == nullptr || start->op_name() != "Const" || creator == nullptr) return;
  const Node*& known = creators_.try_emplace(start, creator).first->second;
  if (known != creator) known = nullptr;
}

ArrayFlows::ArrayFlows(const Graph& graph) {
  for (int id = 0; id < graph.num_nodes(); ++id) {
    if (UsesOlderArray(*graph.node(id))) NoteStart(*graph.node(id));
  }
  std::vector<Output> pending;
  const auto add = [&](Output output) {
    if (flows_.emplace(output.node, output.index).second) pending.push_back(output);
  };
  for (int id = 0; id < graph.num_nodes(); ++id) {
    if (graph.node(id)->op_name() == kCreate) add({graph.node(id), 1});
    if (ArrayStartedBy(*graph.node(id)) != nullptr) add({graph.node(id), 0});
  }
  while (!pending.empty()) {
    const Output flow = pending.back();
    pending.pop_back();
    for (const Consumer& edge : flow.node->consumers()) {
      if (edge.output_index != flow.index) continue;
      const bool is_last_input = edge.input_index == edge.node->num_inputs() - 1;
      if (IsOneOf(edge.node->op_name(), kForwarders) || (IsWriter(*edge.node) && is_last_input))
        add({edge.node, 0});
      if (edge.node->op_name() == "Switch") add({edge.node, 1});
    }
  }
}

}  // namespace runnel
