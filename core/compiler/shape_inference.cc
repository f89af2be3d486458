#include "core/compiler/shape_inference.h"

#include <algorithm>

#include "core/op/early_evaluation.h"

namespace runnel::ir {
namespace {

using Elements = std::vector<std::optional<int64_t>>;

// What is known of the elements of an integer scalar or short vector.
std::optional<Elements> ElementsOf(Value* value, int steps = 3) {
  const int64_t count = Resolve(value)->shape.num_elements();
  if (!kIntegerTypes.contains(value->type) || value->shape.rank() > 1 || count < 0 ||
      count > kMaxRank) {
    return std::nullopt;
  }
  Elements elements;
  Node* source = steps > 0 ? value->producer : nullptr;
  if (value->constant != nullptr) {
    for (int64_t i = 0; i < count; ++i) elements.emplace_back(IntAt(*value->constant, i));
  } else if (source != nullptr && source->IsOp("Shape")) {
    for (const int64_t dim : Resolve(source->inputs[0])->shape.dims()) {
      elements.push_back(dim >= 0 ? std::optional(dim) : std::nullopt);
    }
  } else if (source != nullptr && (source->IsOp("Pack") || source->IsOp("ConcatV2"))) {
    for (Value* part : std::span(source->inputs).first((*source->attrs)["N"].AsInt())) {
      const Elements known = ElementsOf(part, steps - 1).value_or(Elements());
      elements.insert(elements.end(), known.begin(), known.end());
    }
  }
  return std::ssize(elements) == count ? elements : Elements(count);
}

class NodeShapes final : public ShapeContext {
 public:
  NodeShapes(Node& node, StableVariables& variables) : node_(node), variables_(variables) {}

  const AttrMap& attrs() const override { return *node_.attrs; }
  int num_inputs() const override { return static_cast<int>(node_.inputs.size()); }
  int num_outputs() const override { return static_cast<int>(node_.outputs.size()); }
  DType input_type(int index) const override { return node_.inputs[index]->type; }
  PartialShape input(int index) const override { return node_.inputs[index]->shape; }
  const Tensor* input_value(int index) override {
    return ValueForShapeRule(node_.inputs[index]->constant);
  }
  void set_output(int index, PartialShape shape) override {
    node_.outputs[index]->shape = std::move(shape);
  }

  std::optional<Elements> input_elements(int index) override {
    Value* value = node_.inputs[index];
    if (value->constant != nullptr) return ShapeContext::input_elements(index);
    if (value->shape.rank() != 1) return std::nullopt;
    return ElementsOf(value);
  }

  // Declared shapes are not enforced, so only what the run will check is told.
  HandleData input_handle(int index) const override {
    const AssumedVariable* variable = variables_.Assume(*node_.inputs[index]);
    if (variable == nullptr) return {};
    return {ShapeAndType{variable->shape, variable->type}};
  }

 private:
  Node& node_;
  StableVariables& variables_;
};

void ForgetShapes(Node& node) {
  for (Value* output : node.outputs) output->shape = {};
}

// A rule speaks of the variables behind references, whereas here they are handles.
bool InvolvesReferences(const Signature& signature) {
  return std::ranges::any_of(signature.inputs, &ArgSpec::is_ref) ||
         std::ranges::any_of(signature.outputs, &ArgSpec::is_ref);
}

void InferOpShapes(Node& node, StableVariables& variables) {
  const ShapeRule rule = node.op->entry->shape;
  if (rule == nullptr || InvolvesReferences(node.op->signature)) return;
  NodeShapes context(node, variables);
  node.error = CatchExceptions([&] { return rule(context); });
  node.has_shape_error = !node.error.ok();
  if (node.has_shape_error) ForgetShapes(node);
}

}  // namespace

void InferShapes(Node& node, StableVariables& variables) {
  ResolveInputs(node);
  ForgetShapes(node);
  if (node.kind == Kind::kOp) {
    InferOpShapes(node, variables);
  } else if (node.kind == Kind::kMerge) {
    PartialShape& shape = node.outputs[0]->shape = node.inputs[1]->shape;
    for (size_t i = 3; i < node.inputs.size(); i += 2)
      shape = CommonShape(shape, node.inputs[i]->shape);
  } else if (node.kind == Kind::kLoop) {
    for (Value* output : node.outputs)
      output->shape = node.blocks[kLoopCondition]->parameters[output->index]->shape;
  } else if (node.kind == Kind::kIf || node.kind == Kind::kCase) {
    for (Value* output : node.outputs) {
      output->shape = Resolve(node.blocks[0]->results[output->index])->shape;
      for (Block* block : node.blocks) {
        output->shape = CommonShape(output->shape, Resolve(block->results[output->index])->shape);
      }
    }
  }
}

// Assumes that the first values' shapes last, and gives up what the body contradicts.
void InferCarriedShapes(Node& loop, StableVariables& variables) {
  constexpr int kMaxRounds = 4;
  const std::vector<Value*>& carried = loop.blocks[kLoopCondition]->parameters;
  Block& body = *loop.blocks[kLoopBody];
  for (Value* parameter : carried) parameter->shape = Resolve(loop.inputs[parameter->index])->shape;
  for (int round = 0; round < kMaxRounds; ++round) {
    for (Node* node : body.nodes) {
      // Looking into inner blocks on each round would take time exponential in the nesting.
      if (node->blocks.empty()) {
        InferShapes(*node, variables);
      } else {
        ForgetShapes(*node);
      }
    }
    bool is_settled = true;
    for (Value* parameter : carried) {
      const PartialShape common =
          CommonShape(parameter->shape, Resolve(body.results[parameter->index])->shape);
      is_settled &= common == std::exchange(parameter->shape, common);
    }
    if (is_settled) return;
  }
  for (Value* parameter : carried) parameter->shape = {};
}

}  // namespace runnel::ir
