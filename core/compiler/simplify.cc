#include "core/compiler/simplify.h"

#include <algorithm>
#include <ranges>

#include "core/compiler/broadcast_sums.h"
#include "core/compiler/constant_folding.h"
#include "core/compiler/dead_code.h"
#include "core/compiler/expression_table.h"
#include "core/compiler/group_elements.h"
#include "core/compiler/hoist.h"
#include "core/compiler/module_rewriter.h"
#include "core/compiler/shape_arithmetic.h"
#include "core/compiler/shape_inference.h"
#include "core/compiler/stable_gathers.h"

namespace runnel::ir {
namespace {

// Stops rules that undo each other's work.
constexpr int kMaxRewritesPerNode = 64;

// The rules for every op stand under the empty name.
using RulesByRoot = std::unordered_map<std::string_view, std::vector<const RewriteEntry*>>;

RulesByRoot RulesOf(RewritePhase phase, std::span<const std::string> disabled) {
  RulesByRoot rules;
  for (const RewriteEntry* rule : AllRewrites()) {
    if (rule->phase != phase || std::ranges::find(disabled, rule->name) != disabled.end()) continue;
    if (rule->roots.empty()) rules[""].push_back(rule);
    for (const auto root : std::views::split(rule->roots, ' '))
      rules[std::string_view(root.begin(), root.end())].push_back(rule);
  }
  return rules;
}

// One visit to every node.
class Sweep {
 public:
  struct Options {
    bool is_first = false;  // Infers shapes, places and expands ops.
    bool folds = false;     // Folds constants and merges equal nodes.
    bool is_backward = false;
    RulesByRoot rules;
    Precision precision = Precision::kFloat32;
  };

  Sweep(Module& module, StableVariables& variables, const Placer& placer, Options options)
      : module_(module),
        variables_(variables),
        placer_(placer),
        options_(std::move(options)),
        rewriter_(module, variables, placer, options_.precision) {}

  void Run(Block& block, const ShapeValueTable* outer_shape_values = nullptr) {
    if (options_.is_backward) return RunBackward(block);
    Computed computed = {.shape_values = {module_, outer_shape_values}};
    std::vector<Node*> pending;
    for (Node* original : std::exchange(block.nodes, {})) {
      pending = {original};
      for (int rewrites = 0; !pending.empty();) {
        Node* node = pending.back();
        if (!node->is_removed && Visit(*node, computed, rewrites < kMaxRewritesPerNode)) {
          // The added nodes are visited first. Then the root is again, if any of its outputs is
          // left.
          ++rewrites;
          pending.insert(pending.end(), rewriter_.added().rbegin(), rewriter_.added().rend());
          continue;
        }
        pending.pop_back();
        if (!node->is_removed) block.nodes.push_back(node);
      }
    }
  }

 private:
  // What a block's nodes have computed so far.
  struct Computed {
    ExpressionTable expressions;
    ShapeValueTable shape_values;
  };

  void RunBackward(Block& block) {
    const std::vector<Node*> originals = std::exchange(block.nodes, {});
    for (Node* node : std::views::reverse(originals)) {
      if (node->is_removed) continue;
      for (Block* inner : node->blocks) RunBackward(*inner);
      block.nodes.push_back(node);
      if (ApplyRules(*node))
        block.nodes.insert(block.nodes.end(), rewriter_.added().rbegin(), rewriter_.added().rend());
    }
    std::ranges::reverse(block.nodes);
  }

  // Whether the rewriter changed the node.
  bool Visit(Node& node, Computed& computed, bool may_rewrite) {
    ResolveInputs(node);
    if (const auto results = options_.folds ? ResultsOfIdleBranch(node) : std::nullopt) {
      rewriter_.ReplaceOutputs(node, *results);
      rewriter_.Remove(node);
      return false;
    }
    if (options_.is_first && node.kind == Kind::kLoop) {
      InferCarriedShapes(module_, node, variables_);
      Placer::EnterLoop(node);
    }
    for (Block* inner : node.blocks) Run(*inner, &computed.shape_values);
    // A node from a rewrite has its shapes already, with what was known of the value that it
    // replaces.
    const bool is_new = options_.is_first && !node.is_from_rewrite;
    if (is_new) {
      InferShapes(module_, node, variables_);
      placer_.Place(node);
    }
    if (node.kind != Kind::kOp) return false;
    if (options_.is_first && node.op->entry->kernel == nullptr &&
        node.assignment.kernel == nullptr && node.op->entry->expansion != nullptr) {
      return rewriter_.Expand(node);
    }
    if (is_new) placer_.Log(node);
    FindInvariance(node, variables_);
    if (options_.folds && FoldOrMerge(node, computed)) return false;
    if (options_.folds && may_rewrite && DecideBroadcastSum(rewriter_, node)) return true;
    if (options_.folds && may_rewrite && SplitStableGather(rewriter_, node, variables_))
      return true;
    return may_rewrite && ApplyRules(node);
  }

  bool FoldOrMerge(Node& node, Computed& computed) {
    if (IsDecidedAssertion(node)) rewriter_.Remove(node);
    if (!node.IsPureOp() && node.invariance != Invariance::kProgram) return node.is_removed;
    if (const auto constants = FoldConstants(module_, node)) {
      rewriter_.ReplaceOutputs(node, *constants);
    } else if (const Node* same = computed.expressions.FindOrAdd(node)) {
      rewriter_.ReplaceOutputs(node, same->outputs);
    } else if (!node.IsOp("ShapeN") && std::ranges::any_of(node.outputs, &Value::is_decided)) {
      // A ShapeN is left to the rewrite that takes it apart.
      std::vector<Value*> equals = node.outputs;
      for (Value*& value : equals) value = computed.shape_values.FindOrAdd(*value);
      rewriter_.ReplaceOutputs(node, equals);
    }
    return node.is_removed;
  }

  bool ApplyRules(Node& node) {
    if (!node.IsPureOp() || node.has_shape_error) return false;
    // A root that is left only for its other outputs has had its turn.
    if (std::ranges::any_of(node.outputs, &Value::replacement)) return false;
    return ApplyRulesFor(node.op->name(), node) || ApplyRulesFor("", node);
  }

  bool ApplyRulesFor(std::string_view root, Node& node) {
    const auto rules = options_.rules.find(root);
    return rules != options_.rules.end() &&
           std::ranges::any_of(rules->second, [&](const RewriteEntry* rule) {
             return rewriter_.TryRule(*rule, node);
           });
  }

  Module& module_;
  StableVariables& variables_;
  const Placer& placer_;
  const Options options_;
  ModuleRewriter rewriter_;
};

}  // namespace

void ExpandOps(Module& module, const Placer& placer) {
  StableVariables none;
  Sweep(module, none, placer, {.is_first = true}).Run(module.main());
  RemoveDeadCode(module);
}

void Simplify(Module& module, StableVariables& variables, const Placer& placer,
              std::span<const std::string> disabled_rewrites, Precision precision,
              std::span<const AssumedVariable> pinned) {
  using enum RewritePhase;
  FindMeasuredValues(module);
  const bool groups =
      placer.devices().empty() && std::ranges::count(disabled_rewrites, "group_elements") == 0;
  for (const RewritePhase phase : {kSimplify, kRecognize, kFuse, kChains, kLower}) {
    if (phase == kChains && groups) GroupElements(module, pinned);
    Sweep(module, variables, placer,
          {.is_first = phase == kSimplify,
           .folds = phase == kSimplify,
           .is_backward = phase == kChains,
           .rules = RulesOf(phase, disabled_rewrites),
           .precision = precision})
        .Run(module.main());
    RemoveDeadCode(module);
  }
}

}  // namespace runnel::ir
