#include "core/compiler/tokens.h"

#include <algorithm>

namespace runnel::ir {
namespace {

// Whether `a` is live only if `b` is. Looks a few steps back, which is enough for nested branches.
bool Implies(const Value* a, const Value* b, int steps = 6) {
  if (a == b || b == nullptr) return true;
  if (a == nullptr || a->producer == nullptr || steps == 0) return false;
  const Node& source = *a->producer;
  return Implies(source.guard, b, steps - 1) ||
         (source.kind == Kind::kCopy && Implies(source.inputs[0], b, steps - 1));
}

}  // namespace

Value* TokenBuilder::Both(Block& block, Value* a, Value* b) {
  if (a == module_.nothing() || Implies(a, b)) return a;
  if (b == module_.nothing() || Implies(b, a)) return b;
  if (a->id > b->id) std::swap(a, b);
  Value*& both = conjunctions_[{&block, a, b}];
  if (both == nullptr) {
    Node* node = module_.Append(Kind::kCopy, block, {});
    node->guard = a;
    node->inputs = {b};
    both = module_.AddOutput(*node, DType::kBool);
  }
  return both;
}

Value* TokenBuilder::Any(Block& block, std::span<Value* const> tokens) {
  if (std::ranges::find(tokens, nullptr) != tokens.end()) return nullptr;
  std::vector<Value*> open(tokens.begin(), tokens.end());
  std::erase(open, module_.nothing());
  std::ranges::sort(open, {}, &Value::id);
  open.erase(std::unique(open.begin(), open.end()), open.end());
  if (open.size() < 2) return open.empty() ? module_.nothing() : open[0];
  const Node* source = open[0]->producer;
  if (source != nullptr && source->kind == Kind::kSwitch && source->outputs == open)
    return source->guard;

  Node* merge = module_.Append(Kind::kMerge, block, {});
  for (Value* token : open) merge->inputs.insert(merge->inputs.end(), {token, module_.live()});
  Value* any = module_.AddOutput(*merge, DType::kBool);
  module_.AddOutput(*merge, DType::kInt32);
  return any;
}

std::array<Value*, 2> TokenBuilder::Split(Block& block, Value* guard, Value* predicate,
                                          const Origin& origin) {
  if (const Tensor* known = Resolve(predicate)->constant; known != nullptr && known->rank() == 0) {
    std::array<Value*, 2> tokens = {module_.nothing(), module_.nothing()};
    tokens[known->scalar<bool>() ? 1 : 0] = guard;
    return tokens;
  }
  Node*& node = switches_[{&block, guard, predicate}];
  if (node == nullptr) {
    node = module_.Append(Kind::kSwitch, block, origin);
    node->guard = guard;
    node->inputs = {predicate};
    module_.AddOutput(*node, DType::kBool);
    module_.AddOutput(*node, DType::kBool);
  }
  return {node->outputs[0], node->outputs[1]};
}

}  // namespace runnel::ir
