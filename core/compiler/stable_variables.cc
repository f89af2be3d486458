#include "core/compiler/stable_variables.h"

namespace runnel::ir {

StableVariables::StableVariables(Module& module) : all_written_(false) {
  ForEachNode(module.main(), [&](Node& node) {
    all_written_ |= node.kind == Kind::kCall;
    if (node.kind == Kind::kLoop) ExcludePolled(node);
    if (node.kind != Kind::kOp) return;
    all_written_ |= node.op->effect == Effect::kBlocks;
    if (node.op->effect == Effect::kWritesVariables) ExcludeInputsOf(node);
  });
}

void StableVariables::ExcludeInputsOf(Node& node) {
  for (Value*& input : node.inputs) {
    if (Resolve(input)->type != DType::kResource) continue;
    all_written_ |= input->constant == nullptr;
    if (input->constant == nullptr) continue;
    for (const Handle& handle : input->constant->flat<Handle>()) written_.insert(handle.get());
  }
}

// Follows the loop's predicate back through one iteration. A frame computes it in the body.
void StableVariables::ExcludePolled(Node& loop) {
  Value* predicate = Resolve(loop.blocks[kLoopCondition]->results[0]);
  if (predicate->producer == nullptr && predicate->block == loop.blocks[kLoopCondition]) {
    predicate = loop.blocks[kLoopBody]->results[predicate->index];
  }
  std::unordered_set<const Node*> seen;
  for (std::vector<Value*> pending = {predicate}; !pending.empty();) {
    Node* source = Resolve(pending.back())->producer;
    pending.pop_back();
    if (source == nullptr || source->parent->owner != &loop || !seen.insert(source).second)
      continue;
    if (source->kind == Kind::kOp && source->op->effect == Effect::kReadsVariables)
      ExcludeInputsOf(*source);
    ForEachOperand(*source, [&](Value* operand) { pending.push_back(operand); });
  }
}

std::shared_ptr<Variable> StableVariables::Find(const Value& handle) const {
  if (all_written_ || handle.type != DType::kResource || handle.constant == nullptr ||
      handle.constant->num_elements() != 1) {
    return nullptr;
  }
  auto variable = std::dynamic_pointer_cast<Variable>(handle.constant->scalar<Handle>());
  return written_.contains(variable.get()) ? nullptr : variable;
}

const AssumedVariable* StableVariables::Assume(const Value& handle) {
  std::shared_ptr<Variable> variable = Find(handle);
  if (variable == nullptr) return nullptr;
  if (const auto known = positions_.find(variable.get()); known != positions_.end())
    return &assumed_[known->second];
  const Tensor value = variable->Peek();
  if (!value.has_value()) return nullptr;
  positions_.emplace(variable.get(), assumed_.size());
  return &assumed_.emplace_back(std::move(variable), value.dtype(), value.shape());
}

}  // namespace runnel::ir
