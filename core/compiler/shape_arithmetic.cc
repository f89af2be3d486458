#include "core/compiler/shape_arithmetic.h"

#include <algorithm>

#include "core/op/truth.h"

namespace runnel::ir {
namespace {

bool ReadsOnlyShapes(const Node& node) {
  return node.kind == Kind::kOp && node.op->Has(kReadsOnlyShapes);
}

void SetElements(Value& value, Dims elements, bool has_decided_inputs) {
  if (std::ssize(elements) != value.shape.num_elements()) return;
  value.is_decided = has_decided_inputs && std::ranges::all_of(elements, &Dim::is_known);
  if (std::ranges::any_of(elements, &Dim::is_known)) value.elements = std::move(elements);
}

void InferMeasurements(Symbols& symbols, Node& node) {
  for (size_t i = 0; i < std::min(node.inputs.size(), node.outputs.size()); ++i) {
    Value& input = *node.inputs[i];
    if (!input.shape.has_rank()) continue;
    Dims dims = symbols.DimsOf(input);
    for (Dim& dim : dims) {
      if (input.is_only_measured && !dim.number()) dim = symbols.Fresh();
    }
    Value& output = *node.outputs[i];
    SetElements(output, Measure(node.op->name(), dims, output.type).elements, true);
  }
}

// Whether no error is lost if the value is not computed.
bool CannotFail(const Value* value) { return IsDecided(*value) || value->producer == nullptr; }

bool IsMadeWithin(const Value& value, const Node& owner) {
  for (const Node* node = value.producer; node != nullptr; node = node->parent->owner) {
    if (node == &owner) return true;
  }
  return false;
}

}  // namespace

std::optional<ShapeValue> ShapeValueOf(Symbols& symbols, const Value& value) {
  if (value.constant != nullptr) return ShapeValue::Of(*value.constant);
  std::optional<ShapeValue> known = ShapeValue::Unknown(value.type, value.shape);
  if (known && known->elements.size() == value.elements.size())
    known->elements = symbols.Current(value.elements);
  return known;
}

void FindMeasuredValues(Module& module) {
  ForEachNode(module.main(), [&](Node& node) {
    if (!ReadsOnlyShapes(node)) return;
    module.set_measures_shapes();
    for (Value*& input : node.inputs) {
      Value& measured = *Resolve(input);
      measured.is_only_measured = measured.producer != nullptr && !measured.is_required;
    }
  });
  ForEachNode(module.main(), [](Node& node) {
    if (ReadsOnlyShapes(node)) return;
    ForEachOperand(node, [](Value*& operand) { Resolve(operand)->is_only_measured = false; });
  });
  for (Value*& result : module.main().results) Resolve(result)->is_only_measured = false;
}

void InferElements(Symbols& symbols, Node& node) {
  if (node.IsOp("Shape") || node.IsOp("ShapeN") || node.IsOp("Size") || node.IsOp("Rank"))
    return InferMeasurements(symbols, node);
  const auto fits = [](const Value* value) { return ShapeValue::Fits(value->type, value->shape); };
  if (!std::ranges::all_of(node.outputs, fits) || !IsShapeArithmetic(node.op->name())) return;
  std::vector<ShapeValue> inputs;
  for (const Value* input : node.inputs) {
    std::optional<ShapeValue> known = ShapeValueOf(symbols, *input);
    if (!known) return;
    inputs.push_back(*std::move(known));
  }
  auto outputs = EvaluateShapeValues(*node.op, *node.attrs, inputs);
  if (!outputs || outputs->size() != node.outputs.size()) return;
  const bool has_decided_inputs =
      std::ranges::all_of(node.inputs, [](const Value* input) { return IsDecided(*input); });
  for (Value* output : node.outputs)
    SetElements(*output, std::move((*outputs)[output->index].elements), has_decided_inputs);
}

bool IsDecidedAssertion(Node& node) {
  if (!node.IsOp("Assert")) return false;
  ResolveInputs(node);
  const Tensor* condition = node.inputs[0]->constant;
  return condition != nullptr && condition->rank() == 0 && condition->scalar<bool>() &&
         std::ranges::all_of(node.inputs, CannotFail);
}

std::optional<std::vector<Value*>> ResultsOfIdleBranch(Node& node) {
  if (node.kind != Kind::kIf || node.inputs[0]->constant == nullptr) return std::nullopt;
  const Block& taken = *node.blocks[IsTrue(*node.inputs[0]->constant) ? 0 : 1];
  if (!taken.nodes.empty()) return std::nullopt;
  bool hides_errors = false;
  const auto check = [&](Value*& operand) {
    hides_errors |= !CannotFail(Resolve(operand)) && !IsMadeWithin(*operand, node);
  };
  ForEachOperand(node, check);
  for (const Block* block : node.blocks)
    ForEachNode(*block, [&](Node& inner) { ForEachOperand(inner, check); });
  return hides_errors ? std::nullopt : std::optional(taken.results);
}

Value* ShapeValueTable::FindOrAdd(Value& value) {
  Symbols& symbols = module_.symbols();
  const std::optional<ShapeValue> known =
      value.is_decided ? ShapeValueOf(symbols, value) : std::nullopt;
  if (!known) return &value;
  if (const std::optional<Tensor> constant = known->ToTensor()) return module_.Constant(*constant);

  size_t hash = static_cast<size_t>(value.type) * 2 + known->shape.size();
  for (const Dim& element : known->elements) hash = hash * 0x9e3779b97f4a7c15 + element.Hash();
  for (const ShapeValueTable* table = this; table != nullptr; table = table->outer_) {
    const auto found = table->values_.find(hash);
    if (found == table->values_.end()) continue;
    Value& earlier = *found->second;
    Node& source = *earlier.producer;
    const bool is_at_hand =
        !source.is_removed && earlier.replacement == nullptr &&
        (source.guard == nullptr || Resolve(source.guard) == value.producer->guard);
    if (is_at_hand && earlier.type == value.type && earlier.shape == value.shape &&
        AreSame(symbols.Current(earlier.elements), known->elements)) {
      return &earlier;
    }
  }
  return values_[hash] = &value;
}

}  // namespace runnel::ir
