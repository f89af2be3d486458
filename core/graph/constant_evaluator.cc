// Computes the values that follow from a graph's constants and static shapes alone.
#include "core/graph/constant_evaluator.h"

#include <algorithm>

#include "core/graph/shape_refiner.h"
#include "core/graph/shape_values.h"
#include "core/graph/unbound_attrs.h"
#include "core/op/bind_kernel.h"
#include "core/op/early_evaluation.h"

namespace runnel {
namespace {

// The results of one node up to this size are kept without being counted.
constexpr size_t kFreeBytes = 4096;
// The size of a list is not known, and each op on it may double it.
constexpr size_t kBytesOfVariant = 8 << 20;

}  // namespace

ConstantEvaluator::Knowledge ConstantEvaluator::From(const ShapeValue& value) {
  if (std::optional<Tensor> tensor = value.ToTensor()) return {*std::move(tensor)};
  return {.shape = value.shape, .elements = value.Numbers()};
}

std::optional<ShapeValue> ConstantEvaluator::AsShapeValue(const Knowledge& known, DType type) {
  if (known.is_complete()) return ShapeValue::Of(known.value);
  if (!known.is_partial()) return std::nullopt;
  ShapeValue value = {type, known.shape.dims()};
  for (const std::optional<int64_t>& element : known.elements)
    value.elements.push_back(element ? Dim(*element) : Dim());
  return value;
}

const Tensor* ConstantEvaluator::ValueOf(Output output) {
  const Knowledge& known = Evaluate(output);
  return known.is_complete() ? &known.value : nullptr;
}

std::optional<std::vector<std::optional<int64_t>>> ConstantEvaluator::ElementsOf(Output output) {
  const auto& [value, shape, elements] = Evaluate(output);
  if (shape.rank() == 1) return elements;
  if (!kIntegerTypes.contains(value.dtype()) || value.rank() != 1 ||
      ValueForShapeRule(&value) == nullptr)
    return std::nullopt;
  const std::vector<int64_t> numbers = IntsAsVector(value);
  return std::vector<std::optional<int64_t>>(numbers.begin(), numbers.end());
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
  if (!kIndexTypes.contains(output.type()) || !ShapeValue::Fits(output.type(), shape)) return {};
  return {.shape = shape, .elements = std::vector<std::optional<int64_t>>(shape.num_elements())};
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
    if (input.has_rank()) outputs[i] = From(Measure(op, DimsFrom(input), node.output_types()[i]));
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
  const Knowledge& known = Known(input);
  if (!known.is_complete() && !known.is_partial() && node.op_name() == "Pack" &&
      nodes_.at(node.id())[0].is_partial()) {
    return {.shape = PartialShape::Scalar(), .elements = {std::nullopt}};
  }
  return known;
}

bool ConstantEvaluator::Suffices(const Node& node, int input_index) const {
  const Knowledge input = InputOf(node, input_index);
  if (input.is_complete()) return input.value.num_elements() <= max_elements_;
  // Shape arithmetic is all that partial values are for; it may not bring a huge result.
  const std::vector<Knowledge>& outputs = nodes_.at(node.id());
  return input.is_partial() && IsShapeArithmetic(node.op_name()) && !outputs.empty() &&
         outputs[0].is_partial();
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
  for (int i = 0; i < node.num_inputs(); ++i) {
    values.push_back(InputOf(node, i).value);
    if (!values.back().has_value()) return ComputePartly(node, outputs);
  }
  if (node.op_name() == "Switch") {  // Only the branch that is taken has a value.
    if (values[1].num_elements() == 1) outputs[values[1].scalar<bool>() ? 1 : 0] = {values[0]};
    return;
  }
  const std::optional<std::vector<Tensor>> results = Run(node, std::move(values));
  if (!results) return;
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = {(*results)[i]};
}

void ConstantEvaluator::ComputePartly(const Node& node, std::vector<Knowledge>& outputs) const {
  std::vector<ShapeValue> inputs;
  for (int i = 0; i < node.num_inputs(); ++i) {
    std::optional<ShapeValue> input =
        AsShapeValue(InputOf(node, i), BaseType(node.input_types()[i]));
    if (!input) return;
    inputs.push_back(*std::move(input));
  }
  const auto results = EvaluateShapeValues(node.op(), node.attrs(), inputs);
  if (!results) return;
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = From((*results)[i]);
}

}  // namespace runnel
