// Computes the values that follow from a graph's constants and static shapes alone.
#include "core/graph/constant_evaluator.h"

#include <algorithm>
#include <limits>

#include "core/graph/shape_refiner.h"
#include "core/graph/unbound_attrs.h"
#include "core/op/bind_kernel.h"
#include "core/op/early_evaluation.h"

namespace runnel {
namespace {

// The results of one node up to this size are kept without being counted.
constexpr size_t kFreeBytes = 4096;
// The size of a list is not known, and each op on it may double it.
constexpr size_t kBytesOfVariant = 8 << 20;

// An op that can work on partly known inputs. Running `mask_op`, or else the op itself, on the
// inputs' masks gives the outputs' masks.
struct PartialOp {
  std::string_view name;
  std::string_view data_type_attr;  // Arguments of this type may be partly known.
  std::string_view mask_op;
};

constexpr PartialOp kPartialOps[] = {
    {"Identity", "T"},
    {"StopGradient", "T"},
    {"Cast", "SrcT"},
    {"Reshape", "T"},
    {"Squeeze", "T"},
    {"ExpandDims", "T"},
    {"Pack", "T"},
    {"Unpack", "T"},
    {"Concat", "T"},
    {"ConcatV2", "T"},
    {"Split", "T"},
    {"SplitV", "T"},
    {"Slice", "T"},
    {"StridedSlice", "T"},
    {"Gather", "Tparams"},
    {"GatherV2", "Tparams"},
    {"ReverseV2", "T"},
    {"Tile", "T"},
    {"Prod", "T"},
    {"Add", "T", "Mul"},
    {"AddV2", "T", "Mul"},
    {"Sub", "T", "Mul"},
    {"Mul", "T"},
    {"FloorDiv", "T", "Mul"},
    {"FloorMod", "T", "Mul"},
    {"Maximum", "T", "Mul"},
    {"Minimum", "T", "Mul"},
};

const PartialOp* FindPartialOp(const Node& node) {
  if (node.num_outputs() == 0 || !kIndexTypes.contains(node.output_types()[0])) return nullptr;
  const PartialOp* found = std::ranges::find(kPartialOps, node.op_name(), &PartialOp::name);
  return found != std::end(kPartialOps) ? found : nullptr;
}

bool MayBePartial(const Node& node, int input_index) {
  const PartialOp* partial = FindPartialOp(node);
  if (partial == nullptr) return false;
  for (const ArgSpec& arg : node.op().signature.inputs) {
    input_index -= arg.Length(node.attrs());
    if (input_index < 0) return arg.type_attr == partial->data_type_attr;
  }
  return false;
}

Tensor Filled(DType type, const Shape& shape, int64_t value) {
  return IntTensor(type, shape, std::vector<int64_t>(shape.num_elements(), value));
}

bool Fits(DType type, int64_t number) {
  return number >= 0 && number < (type == DType::kInt32 ? std::numeric_limits<int32_t>::max()
                                                        : std::numeric_limits<int64_t>::max());
}

}  // namespace

const Tensor* ConstantEvaluator::ValueOf(Output output) {
  const Knowledge& known = Evaluate(output);
  return known.is_complete() ? &known.value : nullptr;
}

std::optional<std::vector<std::optional<int64_t>>> ConstantEvaluator::ElementsOf(Output output) {
  const auto& [value, mask] = Evaluate(output);
  if (!kIntegerTypes.contains(value.dtype()) || value.rank() != 1 ||
      ValueForShapeRule(&value) == nullptr)
    return std::nullopt;
  std::vector<std::optional<int64_t>> elements(value.num_elements());
  for (int64_t i = 0; i < value.num_elements(); ++i) {
    if (!mask.has_value() || IntAt(mask, i) != 0) elements[i] = IntAt(value, i);
  }
  return elements;
}

// Walks depth first, with a stack of its own. A node starts with what its shapes say, which is also
// what a cycle sees, and keeps that as soon as one input proves too little known.
const ConstantEvaluator::Knowledge& ConstantEvaluator::Evaluate(Output output) {
  shapes_.ShapeOf(output);  // Infers all ancestors, so that no rule runs, and calls back, below.
  struct Visit {
    const Node* node;
    int next_input;
  };
  std::vector<Visit> stack;
  const auto enter = [&](Node* node) {
    if (node == nullptr || nodes_.contains(node->id())) return false;
    std::vector<Knowledge> outputs;
    for (int i = 0; i < node->num_outputs(); ++i) outputs.push_back(NothingBut({node, i}));
    ComputeFromShapes(*node, outputs);
    nodes_.emplace(node->id(), std::move(outputs));
    if (NeedsInputs(*node)) stack.push_back({node, 0});
    return true;
  };
  enter(output.node);
  while (!stack.empty()) {
    const auto [node, index] = stack.back();
    if (index == node->num_inputs()) {
      Compute(*node, nodes_[node->id()]);
      stack.pop_back();
    } else if (enter(node->input(index).node)) {
      continue;
    } else if (Suffices(*node, index)) {
      ++stack.back().next_input;
    } else {
      stack.pop_back();
    }
  }
  return Known(output);
}

// Of an integer tensor that could be a shape, even the length alone is of use.
ConstantEvaluator::Knowledge ConstantEvaluator::NothingBut(Output output) {
  const PartialShape& shape = shapes_.ShapeOf(output);
  if (!kIndexTypes.contains(output.type()) || shape.rank() > 1 || !shape.IsFullyKnown() ||
      shape.num_elements() > kMaxRank)
    return {};
  return {Filled(output.type(), shape.dims(), 1), Filled(output.type(), shape.dims(), 0)};
}

void ConstantEvaluator::ComputeFromShapes(const Node& node, std::vector<Knowledge>& outputs) {
  const std::string& op = node.op_name();
  if (op == "Const") {
    const Tensor& value = node.attrs()["value"].AsTensor();
    if (value.dtype() == node.output_types()[0]) outputs[0] = {value};
  }
  if (op != "Shape" && op != "ShapeN" && op != "VariableShape" && op != "Size" && op != "Rank")
    return;
  for (int i = 0; i < node.num_inputs(); ++i) {
    PartialShape input = shapes_.ShapeOf(node.input(i));
    if (op == "VariableShape") {
      const HandleData& variable = shapes_.HandleOf(node.input(i));
      input = variable.empty() ? PartialShape() : variable[0].shape;
    }
    if (!input.has_rank()) continue;
    const DType type = node.output_types()[i];
    if (op == "Size" || op == "Rank") {
      const int64_t number = op == "Size" ? input.num_elements() : input.rank();
      if (Fits(type, number)) outputs[i] = {Filled(type, {}, number)};
      continue;
    }
    Shape dims;
    Shape mask;
    for (const int64_t dim : input.dims()) {
      mask.push_back(Fits(type, dim) ? 1 : 0);
      dims.push_back(Fits(type, dim) ? dim : 1);
    }
    outputs[i] = {IntTensor(type, {input.rank()}, dims),
                  mask.num_elements() == 1 ? Tensor() : IntTensor(type, {input.rank()}, mask)};
  }
}

bool ConstantEvaluator::NeedsInputs(Node& node) {
  const Op& op = node.op();
  if (op.name() == "Switch") return true;
  // A placeholder with a default is meant to be fed.
  if (op.effect != Effect::kPure || op.entry == nullptr || op.entry->kernel == nullptr ||
      op.name() == "PlaceholderWithDefault" || node.num_inputs() == 0 ||
      Known({&node, 0}).is_complete() || !CheckAttrsAreBound(node).ok()) {
    return false;
  }
  for (int i = 0; i < node.num_outputs(); ++i) {
    if (shapes_.ShapeOf({&node, i}).num_elements() > max_elements_) return false;
  }
  return true;
}

ConstantEvaluator::Knowledge ConstantEvaluator::InputOf(const Node& node, int index) const {
  const Output input = node.input(index);
  if (input.node == nullptr) return {};
  // What is packed into a vector is a scalar, even if its own shape does not say so.
  const Tensor& result = nodes_.at(node.id())[0].value;
  if (!Known(input).value.has_value() && node.op_name() == "Pack" && result.has_value()) {
    return {Filled(result.dtype(), {}, 1), Filled(result.dtype(), {}, 0)};
  }
  return Known(input);
}

bool ConstantEvaluator::Suffices(const Node& node, int input_index) const {
  const Knowledge input = InputOf(node, input_index);
  if (!input.value.has_value() || input.value.num_elements() > max_elements_) return false;
  return input.is_complete() || MayBePartial(node, input_index);
}

std::optional<std::vector<Tensor>> ConstantEvaluator::Run(const Node& node,
                                                          std::vector<Tensor> inputs) {
  if (max_elements_ == kUnlimited) {
    StatusOr<std::vector<Tensor>> results = EvaluateOp(node.op(), node.attrs(), std::move(inputs));
    return results.ok() ? std::optional(*std::move(results)) : std::nullopt;
  }
  auto results = EvaluateIfCheap(node.op(), node.attrs(), std::move(inputs));
  if (!results) return std::nullopt;
  size_t bytes = 0;
  for (const Tensor& result : *results)
    bytes += result.dtype() == DType::kVariant ? kBytesOfVariant : BytesWithText(result);
  if (bytes <= kFreeBytes) return results;
  if (bytes > spare_bytes_) return std::nullopt;
  spare_bytes_ -= bytes;
  return results;
}

void ConstantEvaluator::Compute(const Node& node, std::vector<Knowledge>& outputs) {
  std::vector<Tensor> values;
  bool is_complete = true;
  for (int i = 0; i < node.num_inputs(); ++i) {
    const Knowledge input = InputOf(node, i);
    values.push_back(input.value);
    is_complete &= input.is_complete();
  }
  if (node.op_name() == "Switch") {  // Only the branch that is taken has a value.
    if (values[1].num_elements() == 1) outputs[values[1].scalar<bool>() ? 1 : 0] = {values[0]};
    return;
  }
  // Shape arithmetic is all that partial values are for; it may not bring a huge result.
  if (!is_complete && !outputs[0].value.has_value()) return;
  const std::optional<std::vector<Tensor>> results = Run(node, values);
  if (!results) return;
  if (is_complete) {
    for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = {(*results)[i]};
    return;
  }

  for (int i = 0; i < node.num_inputs(); ++i) {
    if (!MayBePartial(node, i)) continue;
    const auto [value, mask] = InputOf(node, i);
    values[i] = mask.has_value() ? mask : Filled(value.dtype(), value.shape(), 1);
  }
  const std::string_view mask_op_name = FindPartialOp(node)->mask_op;
  const StatusOr<const Op*> mask_op = mask_op_name.empty() ? &node.op() : FindOp(mask_op_name);
  const auto masks =
      mask_op.ok() ? EvaluateOp(**mask_op, node.attrs(), std::move(values)) : mask_op.status();
  if (!masks.ok()) return;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Tensor& mask = (*masks)[i];
    std::vector<int64_t> elements = IntsAsVector((*results)[i]);
    bool all_known = true;
    for (size_t j = 0; j < elements.size(); ++j) {
      if (IntAt(mask, static_cast<int64_t>(j)) != 0) continue;
      elements[j] = 1;
      all_known = false;
    }
    outputs[i] = {IntTensor(mask.dtype(), mask.shape(), elements), all_known ? Tensor() : mask};
  }
}

}  // namespace runnel
