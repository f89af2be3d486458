#include "core/compiler/shape_inference.h"

#include <algorithm>
#include <forward_list>
#include <unordered_map>

#include "core/compiler/dimension_rules.h"
#include "core/compiler/shape_arithmetic.h"
#include "core/op/early_evaluation.h"

namespace runnel::ir {
namespace {

class NodeShapes final : public ShapeContext {
 public:
  NodeShapes(Symbols& symbols, Node& node, StableVariables& variables)
      : symbols_(symbols), node_(node), variables_(variables) {}

  const AttrMap& attrs() const override { return *node_.attrs; }
  int num_inputs() const override { return static_cast<int>(node_.inputs.size()); }
  int num_outputs() const override { return static_cast<int>(node_.outputs.size()); }
  DType input_type(int index) const override { return node_.inputs[index]->type; }
  PartialShape input(int index) const override { return node_.inputs[index]->shape; }
  const Tensor* input_value(int index) override {
    const Value& value = *node_.inputs[index];
    if (value.elements.empty()) return ValueForShapeRule(value.constant);
    const std::optional<ShapeValue> known = ShapeValueOf(symbols_, value);
    std::optional<Tensor> tensor = known ? known->ToTensor() : std::nullopt;
    return tensor ? &computed_.emplace_front(*std::move(tensor)) : nullptr;
  }
  void set_output(int index, PartialShape shape) override {
    node_.outputs[index]->shape = std::move(shape);
  }

  std::optional<std::vector<std::optional<int64_t>>> input_elements(int index) override {
    Value* value = node_.inputs[index];
    if (value->constant != nullptr) return ShapeContext::input_elements(index);
    const std::optional<ShapeValue> known = ShapeValueOf(symbols_, *value);
    if (!known || known->shape.empty()) return std::nullopt;
    return known->Numbers();
  }

  // Declared shapes are not enforced, so only what the run will check is told.
  HandleData input_handle(int index) const override {
    const AssumedVariable* variable = variables_.Assume(*node_.inputs[index]);
    if (variable == nullptr) return {};
    return {ShapeAndType{variable->shape, variable->type}};
  }

 private:
  Symbols& symbols_;
  Node& node_;
  StableVariables& variables_;
  std::forward_list<Tensor> computed_;
};

void Forget(Value& value) {
  value.shape = {};
  value.dims.clear();
  value.elements.clear();
  value.is_decided = false;
}

void ForgetShapes(Node& node) {
  for (Value* output : node.outputs) Forget(*output);
}

void SetDims(Value& value, Dims dims) {
  value.shape = PartialShape::OfRank(static_cast<int>(dims.size()));
  Symbols::Refine(value, std::move(dims));
}

// A rule speaks of the variables behind references, whereas here they are handles.
bool InvolvesReferences(const Signature& signature) {
  return std::ranges::any_of(signature.inputs, &ArgSpec::is_ref) ||
         std::ranges::any_of(signature.outputs, &ArgSpec::is_ref);
}

void InferOpShapes(Module& module, Node& node, StableVariables& variables) {
  const ShapeRule rule = node.op->entry->shape;
  if (rule == nullptr || InvolvesReferences(node.op->signature)) return;
  NodeShapes context(module.symbols(), node, variables);
  node.error = CatchExceptions([&] { return rule(context); });
  node.has_shape_error = !node.error.ok();
  if (node.has_shape_error) return ForgetShapes(node);
  InferDims(module, node);
  InferElements(module.symbols(), node);
}

// Gives `output`, which is one of `sources`, what all of them agree on.
void Join(Symbols& symbols, std::span<Value* const> sources, Value& output) {
  const int rank = sources[0]->shape.rank();
  if (rank < 0) return;
  Dims common = symbols.DimsOf(*sources[0]);
  for (Value* source : sources.subspan(1)) {
    if (source->shape.rank() != rank) return;
    const Dims dims = symbols.DimsOf(*source);
    for (int axis = 0; axis < rank; ++axis) {
      if (!dims[axis].IsSameAs(common[axis])) common[axis] = {};
    }
  }
  SetDims(output, std::move(common));
}

// Assumes that the shapes of the first values last, and gives up what the bodies contradict. One
// round visits a whole nest of loops once, and what was given up stays so. Settling each inner loop
// in each round would take time exponential in the nesting.
class LoopNest {
 public:
  LoopNest(Module& module, StableVariables& variables) : module_(module), variables_(variables) {}

  // Whether a round bears out all that is still assumed.
  bool IsSettledAfterRound(Node& loop) {
    is_settled_ = true;
    VisitLoop(loop);
    return is_settled_;
  }

 private:
  // What has been seen to change between a carried parameter and its next value.
  struct Changes {
    bool of_rank = false;
    std::vector<bool> of_axis;
  };

  void VisitLoop(Node& loop) {
    const std::vector<Value*>& carried = loop.blocks[kLoopCondition]->parameters;
    for (Value* parameter : carried) Assume(*parameter, *Resolve(loop.inputs[parameter->index]));
    VisitBlocks(loop);
    std::vector<Value*> contradicted;
    for (Value* parameter : carried) {
      if (!Holds(*parameter, *Resolve(loop.blocks[kLoopBody]->results[parameter->index])))
        contradicted.push_back(parameter);
    }
    for (Value* parameter : contradicted) Assume(*parameter, *loop.inputs[parameter->index]);
    is_settled_ &= contradicted.empty();
  }

  void VisitBlocks(Node& owner) {
    for (const Block* block : owner.blocks) {
      for (Node* node : block->nodes) {
        if (node->kind == Kind::kLoop) {
          VisitLoop(*node);
        } else {
          VisitBlocks(*node);
        }
        InferShapes(module_, *node, variables_);
      }
    }
  }

  void Assume(Value& parameter, Value& first) {
    Forget(parameter);
    Changes& changes = changes_[&parameter];
    if (changes.of_rank || !first.shape.has_rank()) return;
    Dims dims = module_.symbols().DimsOf(first);
    changes.of_axis.resize(dims.size());
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      if (changes.of_axis[axis]) dims[axis] = {};
    }
    SetDims(parameter, std::move(dims));
  }

  // Whether `next` has what was assumed of `parameter`. If not, notes what differs.
  bool Holds(Value& parameter, Value& next) {
    if (!parameter.shape.has_rank()) return true;
    Changes& changes = changes_[&parameter];
    changes.of_rank = next.shape.rank() != parameter.shape.rank();
    if (changes.of_rank) return false;
    const Dims before = module_.symbols().DimsOf(parameter);
    const Dims after = module_.symbols().DimsOf(next);
    bool holds = true;
    for (size_t axis = 0; axis < before.size(); ++axis) {
      if (changes.of_axis[axis] || before[axis].IsSameAs(after[axis])) continue;
      changes.of_axis[axis] = true;
      holds = false;
    }
    return holds;
  }

  Module& module_;
  StableVariables& variables_;
  std::unordered_map<const Value*, Changes> changes_;
  bool is_settled_ = true;
};

}  // namespace

void InferShapes(Module& module, Node& node, StableVariables& variables) {
  ResolveInputs(node);
  ForgetShapes(node);
  if (node.kind == Kind::kOp) return InferOpShapes(module, node, variables);
  if (node.kind == Kind::kMerge) {
    std::vector<Value*> sources;
    for (size_t i = 1; i < node.inputs.size(); i += 2) sources.push_back(node.inputs[i]);
    return Join(module.symbols(), sources, *node.outputs[0]);
  }
  if (node.blocks.empty()) return;
  for (Value* output : node.outputs) {
    std::vector<Value*> sources;
    if (node.kind == Kind::kLoop) {
      sources = {node.blocks[kLoopCondition]->parameters[output->index]};
    } else {
      for (Block* block : node.blocks) sources.push_back(Resolve(block->results[output->index]));
    }
    Join(module.symbols(), sources, *output);
  }
}

void InferCarriedShapes(Module& module, Node& loop, StableVariables& variables) {
  constexpr int kMaxRounds = 8;
  LoopNest nest(module, variables);
  for (int round = 0; round < kMaxRounds; ++round) {
    if (nest.IsSettledAfterRound(loop)) return;
  }
  for (Value* parameter : loop.blocks[kLoopCondition]->parameters) Forget(*parameter);
}

}  // namespace runnel::ir
