#include "core/compiler/module_rewriter.h"

#include <algorithm>
#include <ranges>

#include "core/compiler/constant_folding.h"
#include "core/compiler/dimension_rules.h"
#include "core/compiler/fused_nodes.h"
#include "core/compiler/hoist.h"
#include "core/compiler/shape_check.h"
#include "core/compiler/shape_inference.h"

namespace runnel::ir {
namespace {

Value* Unwrap(runnel::Value value) { return static_cast<Value*>(value.source); }

// Looking through such a node for each of its consumers would take quadratic time. So rules do not
// see it as a producer, and only the removal of dead code drops it.
bool IsWide(const Node& node) {
  constexpr size_t kMaxOperands = 512;
  return node.inputs.size() + node.outputs.size() > kMaxOperands;
}

bool IsUnused(const Node& node) {
  return !node.is_removed && node.kind == Kind::kOp && !node.HasEffects() &&
         std::ranges::all_of(node.outputs, [](const Value* output) { return output->uses == 0; });
}

void Redirect(Value& from, Value& to) {
  if (&from == &to) return;
  // A value counts one use for being required, however often it is.
  const bool required_twice = from.is_required && to.is_required;
  to.uses += std::exchange(from.uses, 0) - (required_twice ? 1 : 0);
  to.is_required |= std::exchange(from.is_required, false);
  to.is_only_measured |= from.is_only_measured && to.producer != nullptr;
  from.replacement = &to;
}

// A value is required only for its errors. Those of a broadcast that cannot fail are its operands',
// so it need not be spelled out.
void RequireOperandsInstead(Module& module, Value& value) {
  if (!value.is_required || value.producer == nullptr || !IsSafeBroadcast(module, *value.producer))
    return;
  value.is_required = false;
  --value.uses;
  for (Value* input : value.producer->inputs) {
    if (input->producer != nullptr && !std::exchange(input->is_required, true)) ++input->uses;
  }
}

// Gives `to`, a new value that replaces `from`, what is known of the shape of either.
void InheritShape(Symbols& symbols, Value& from, Value& to) {
  to.shape = MergeShapes(to.shape, from.shape).value_or(from.shape);
  // The users of `from` may have taken over its symbols already.
  if (from.shape.has_rank()) Symbols::Refine(to, symbols.DimsOf(from));
}

}  // namespace

void ModuleRewriter::Begin(Node& root, bool is_rewrite) {
  root_ = &root;
  is_rewrite_ = is_rewrite;
  lacks_kernel_ = false;
  added_.clear();
  replacements_.clear();
  ClearStatus();
}

bool ModuleRewriter::TryRule(const RewriteEntry& rule, Node& root) {
  const Accelerator* accelerator = root.assignment.accelerator;
  const std::string_view type =
      accelerator != nullptr ? std::string_view(accelerator->type) : "CPU";
  if (!rule.device_type.empty() && rule.device_type != type) return false;
  Begin(root, /*is_rewrite=*/true);
  rule.apply(*this, View(root));
  if (lacks_kernel_) replacements_.clear();
  return Commit();
}

bool ModuleRewriter::Expand(Node& root) {
  Begin(root, /*is_rewrite=*/false);
  const MatchedOp view = View(root);
  if (NeedsShapeCheck(root)) AddShapeCheck(view.inputs);
  const std::vector<runnel::Value> outputs =
      root.op->entry->expansion(*this, view.inputs, *root.attrs);
  for (size_t i = 0; i < view.outputs.size(); ++i) {
    Replace(view.outputs[i], i < outputs.size() ? outputs[i] : runnel::Value());
  }
  if (!status().ok()) {
    if (root.HasEffects()) module_.AddOutput(root, DType::kBool)->is_required = true;
    root.kind = Kind::kFail;
    root.error = status();
    return Commit();
  }
  Commit();
  Remove(root);
  return true;
}

void ModuleRewriter::AddShapeCheck(std::span<const runnel::Value> inputs) {
  std::vector<runnel::Value> shapes;
  for (const runnel::Value input : inputs) shapes.push_back(ShapeVector(input, DType::kInt64));
  if (!status().ok()) return;
  const auto outputs = Add(ShapeCheckOp(), shapes, ShapeCheckAttrs(*root_));
  ThrowIfError(outputs.status());
  Value* checked = Unwrap(outputs->front());
  if (checked->producer == nullptr) return;  // It was folded, so the shapes fit.
  checked->is_required = true;
  ++checked->uses;
}

bool ModuleRewriter::Commit() {
  if (!status().ok()) replacements_.clear();
  for (auto& [from, to] : replacements_) {
    // The root's shape is a fact about the value. For an older value it would hold only from here
    // on.
    if (to->producer != nullptr && !added_.empty() && to->producer->id >= added_[0]->id) {
      InheritShape(module_.symbols(), *from, *to);
    }
    Redirect(*from, *to);
    RequireOperandsInstead(module_, *to);
  }
  for (Node* node : std::views::reverse(added_)) RemoveIfUnused(*node);
  if (replacements_.empty()) return false;
  removed_.clear();
  RemoveIfUnused(*root_);
  if (is_rewrite_) RecordFusion(*root_, added_, removed_);
  return true;
}

void ModuleRewriter::ReplaceOutputs(Node& node, std::span<Value* const> values) {
  for (size_t i = 0; i < values.size(); ++i) {
    Value* value = values[i];
    Redirect(*node.outputs[i], *Resolve(value));
  }
  RemoveIfUnused(node);
}

void ModuleRewriter::RemoveIfUnused(Node& node) {
  if (IsUnused(node)) Remove(node);
}

void ModuleRewriter::Remove(Node& node) {
  if (std::exchange(node.is_removed, true)) return;
  for (std::vector<Node*> pending = {&node}; !pending.empty();) {
    Node* removed = pending.back();
    pending.pop_back();
    removed_.push_back(removed);
    ForEachOperand(*removed, [&](Value*& operand) {
      --Resolve(operand)->uses;
      Node* producer = operand->producer;
      if (producer == nullptr || IsWide(*producer) || !IsUnused(*producer)) return;
      producer->is_removed = true;
      pending.push_back(producer);
    });
  }
}

std::vector<runnel::Value> ModuleRewriter::Wrap(std::span<Value*> values) {
  std::vector<runnel::Value> wrapped;
  wrapped.reserve(values.size());
  for (Value* value : values) wrapped.push_back({this, value});
  return wrapped;
}

MatchedOp ModuleRewriter::View(Node& node) {
  ResolveInputs(node);
  return {node.op->name(), node.attrs, Wrap(node.inputs), Wrap(node.outputs)};
}

// Merging a producer that would be hoisted would repeat its work on every run.
MatchedOp ModuleRewriter::Producer(runnel::Value value) {
  Node* node = value ? Unwrap(value)->producer : nullptr;
  const bool can_merge = node != nullptr && node->IsPureOp() && !node->has_shape_error &&
                         node->parent == root_->parent && Resolve(node->guard) == root_->guard &&
                         node->invariance == root_->invariance && !IsWide(*node) &&
                         MayMergeAcrossDevices(*root_, *node);
  return can_merge ? View(*node) : MatchedOp();
}

MatchedOp ModuleRewriter::Definition(runnel::Value value) {
  Node* node = value ? Unwrap(value)->producer : nullptr;
  return node != nullptr && node->IsPureOp() && !IsWide(*node) ? View(*node) : MatchedOp();
}

bool ModuleRewriter::SameSize(runnel::Value a, int a_axis, runnel::Value b, int b_axis) {
  const auto size = [&](runnel::Value value, int axis) {
    const Dims dims = value ? module_.symbols().DimsOf(*Unwrap(value)) : Dims();
    return axis >= 0 && axis < std::ssize(dims) ? dims[axis] : Dim();
  };
  return size(a, a_axis).IsSameAs(size(b, b_axis));
}

bool ModuleRewriter::IsSafeReshape(const MatchedOp& op) {
  return op && !op.outputs.empty() && ir::IsSafeReshape(module_, *Unwrap(op.outputs[0])->producer);
}

int ModuleRewriter::UseCount(runnel::Value value) { return value ? Unwrap(value)->uses : 0; }

bool ModuleRewriter::IsInvariant(runnel::Value value) {
  const Invariance invariance =
      value ? InvarianceIn(*root_->parent, *Unwrap(value)) : Invariance::kNone;
  return invariance == Invariance::kProgram ||
         (invariance == Invariance::kLoop && root_->guard == nullptr);
}

Precision ModuleRewriter::permitted_precision() const { return precision_; }

bool ModuleRewriter::OutlastsRuns(const runnel::Value& value) const {
  return value && InvarianceIn(*root_->parent, *Unwrap(value)) == Invariance::kProgram;
}

void ModuleRewriter::Replace(runnel::Value root_output, runnel::Value replacement) {
  if (replacement && root_output.type() == replacement.type()) {
    if (root_output != replacement)
      replacements_.emplace_back(Unwrap(root_output), Unwrap(replacement));
  } else {
    Fail(Internal("a value of type ", root_output.type(), " cannot be replaced by one of type ",
                  replacement.type()));
  }
}

StatusOr<std::vector<runnel::Value>> ModuleRewriter::Add(const Op& op,
                                                         std::span<const runnel::Value> inputs,
                                                         AttrMap attrs) {
  if (op.entry == nullptr) return NotFound("the op ", op.name(), " is not implemented");
  if (op.name() == "Const")
    return std::vector<runnel::Value>{{this, module_.Constant(attrs["value"].AsTensor())}};
  if (op.Has(kPassesInput) && op.signature.inputs.size() == 1)
    return std::vector(inputs.begin(), inputs.end());
  if (op.entry->expansion != nullptr && op.entry->kernel == nullptr)
    return op.entry->expansion(*this, inputs, attrs);
  RN_ASSIGN_OR_RETURN(const std::vector<DType> types, ExpandTypes(op.signature.outputs, attrs));

  Node* node = module_.NewNode(Kind::kOp, *root_->parent, root_->origin);
  node->is_from_rewrite = is_rewrite_;
  node->op = &op;
  node->attrs = module_.Keep(std::move(attrs));
  node->guard = root_->guard;
  for (const runnel::Value& input : inputs) node->inputs.push_back(Unwrap(input));
  for (const DType type : types) module_.AddOutput(*node, type);
  InferShapes(module_, *node, variables_);
  if (auto constants = FoldConstants(module_, *node)) return Wrap(*constants);
  FindInvariance(*node, variables_);
  if (is_rewrite_ && !placer_.PlaceBeside(*root_, *node)) lacks_kernel_ = true;
  ForEachOperand(*node, [](Value* operand) { ++operand->uses; });
  added_.push_back(node);
  return Wrap(node->outputs);
}

DType ModuleRewriter::TypeOf(runnel::Value value) { return Unwrap(value)->type; }
PartialShape ModuleRewriter::ShapeOf(runnel::Value value) { return Unwrap(value)->shape; }

std::optional<Tensor> ModuleRewriter::ConstantOf(runnel::Value value) {
  const Tensor* constant = Unwrap(value)->constant;
  return constant != nullptr ? std::optional(*constant) : std::nullopt;
}

}  // namespace runnel::ir
