#include "core/compiler/ir.h"

#include <functional>

namespace runnel::ir {

bool Node::HasEffects() const {
  if (kind != Kind::kOp) return kind == Kind::kCall || kind == Kind::kRequireLive;
  return op->effect != Effect::kPure && op->effect != Effect::kNamesResource &&
         op->effect != Effect::kReadsVariables;
}

Module::Module() : blocks_(2) {
  live_ = Constant(Tensor::Scalar(true));
  nothing_ = NewValue(DType::kInvalid);
}

Module::~Module() = default;

Value* Module::NewValue(DType type) {
  return &values_.emplace_back(Value{.id = num_values(), .type = type});
}

Node* Module::NewNode(Kind kind, Block& parent, const Origin& origin) {
  return &nodes_.emplace_back(
      Node{.kind = kind, .id = num_nodes(), .origin = origin, .parent = &parent});
}

Value* Module::AddOutput(Node& node, DType type) {
  Value* value = NewValue(type);
  value->index = static_cast<int>(node.outputs.size());
  value->block = node.parent;
  value->producer = &node;
  return node.outputs.emplace_back(value);
}

Value* Module::AddParameter(Block& block, DType type) {
  Value* value = NewValue(type);
  value->index = static_cast<int>(block.parameters.size());
  value->block = &block;
  return block.parameters.emplace_back(value);
}

Block& Module::AddBlock(Node& owner) {
  return *owner.blocks.emplace_back(&blocks_.emplace_back(Block{.owner = &owner}));
}

Value* Module::Constant(const Tensor& tensor) {
  constexpr size_t kMaxSharedBytes = 128;
  const bool is_small = tensor.dtype() != DType::kString && tensor.byte_size() <= kMaxSharedBytes;
  size_t hash = 0;
  if (is_small) {
    hash = std::hash<std::string_view>()({tensor.bytes(), tensor.byte_size()});
    for (const int64_t dim : tensor.shape()) hash = hash * 31 + dim;
    for (auto [same, end] = small_constants_.equal_range(hash); same != end; ++same) {
      if (SameContents(*same->second->constant, tensor)) return same->second;
    }
  }
  Value* value = NewValue(tensor.dtype());
  value->constant = &tensors_.emplace_back(tensor);
  value->shape = tensor.shape();
  if (is_small) small_constants_.emplace(hash, value);
  return value;
}

Value* Resolve(Value*& value) {
  if (value == nullptr) return nullptr;
  Value* last = value;
  while (last->replacement != nullptr) last = last->replacement;
  // Shortens the path, so that long chains of replacements stay linear.
  while (value != last) value = std::exchange(value->replacement, last);
  return value;
}

void ResolveInputs(Node& node) {
  for (Value*& input : node.inputs) Resolve(input);
  Resolve(node.guard);
}

}  // namespace runnel::ir
