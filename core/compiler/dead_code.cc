#include "core/compiler/dead_code.h"

namespace runnel::ir {
namespace {

class DeadCodeRemover {
 public:
  explicit DeadCodeRemover(Module& module)
      : main_(module.main()),
        is_live_node_(module.num_nodes()),
        is_live_value_(module.num_values()) {}

  void Run() {
    for (Value*& result : main_.results) Need(result);
    ForEachNode(main_, [&](Node& node) {
      if (node.is_removed) return;
      if (node.HasEffects()) Need(node);
      for (Value* output : node.outputs) {
        if (output->is_required) Need(output);
      }
    });
    while (!pending_.empty()) {
      Value* value = pending_.back();
      pending_.pop_back();
      NeedSourcesOf(*value);
    }
    Sweep(main_);
    for (Value* result : main_.results) ++result->uses;
  }

 private:
  void Need(Value*& value) {
    if (Resolve(value) == nullptr || is_live_value_[value->id]) return;
    is_live_value_[value->id] = true;
    value->uses = value->is_required ? 1 : 0;
    pending_.push_back(value);
  }

  void Need(Node& node) {
    if (is_live_node_[node.id]) return;
    is_live_node_[node.id] = true;
    Need(node.guard);
    if (node.kind == Kind::kLoop) {
      Need(node.blocks[kLoopCondition]->results[0]);
    } else {
      for (Value*& input : node.inputs) Need(input);
    }
    if (node.parent->owner != nullptr) Need(*node.parent->owner);
  }

  void NeedSourcesOf(const Value& value) {
    if (Node* node = value.producer) {
      Need(*node);
      if (node->kind == Kind::kLoop) {
        // Not resolved, as a parameter that was replaced still gives this output.
        const Value* parameter = node->blocks[kLoopCondition]->parameters[value.index];
        is_live_value_[parameter->id] = true;
        NeedSourcesOf(*parameter);
      } else {
        for (Block* block : node->blocks) Need(block->results[value.index]);
      }
    } else if (value.block != nullptr && value.block->owner != nullptr) {
      Node& loop = *value.block->owner;
      Need(loop);
      Need(loop.inputs[value.index]);
      Need(loop.blocks[kLoopBody]->results[value.index]);
    }
  }

  // Keeps the entries of each list at the positions where `deciders` is live.
  void Compact(const std::vector<Value*>& deciders,
               const std::vector<std::vector<Value*>*>& lists) {
    std::vector<bool> keep;
    keep.reserve(deciders.size());
    for (const Value* decider : deciders) keep.push_back(is_live_value_[decider->id]);
    for (std::vector<Value*>* list : lists) {
      size_t kept = 0;
      for (size_t i = 0; i < keep.size(); ++i) {
        if (keep[i]) (*list)[kept++] = (*list)[i];
      }
      list->resize(kept);
    }
  }

  static void Renumber(const std::vector<Value*>& values) {
    for (size_t i = 0; i < values.size(); ++i) values[i]->index = static_cast<int>(i);
  }

  void DropDeadOutputs(Node& node) {
    if (node.kind == Kind::kLoop) {
      std::vector<Value*>& carried = node.blocks[kLoopCondition]->parameters;
      Compact(carried, {&carried, &node.inputs, &node.outputs, &node.blocks[kLoopBody]->results});
      Renumber(carried);
    } else {
      std::vector<std::vector<Value*>*> lists = {&node.outputs};
      for (Block* block : node.blocks) lists.push_back(&block->results);
      Compact(node.outputs, lists);
    }
    Renumber(node.outputs);
  }

  void Sweep(Block& block) {
    std::erase_if(block.nodes, [&](const Node* node) { return !is_live_node_[node->id]; });
    for (Node* node : block.nodes) {
      if (!node->blocks.empty()) DropDeadOutputs(*node);
      for (Value* output : node->outputs) {
        if (!is_live_value_[output->id]) output->uses = 0;
      }
      for (Block* inner : node->blocks) Sweep(*inner);
      ForEachOperand(*node, [](Value* operand) { ++operand->uses; });
    }
  }

  Block& main_;
  std::vector<bool> is_live_node_;
  std::vector<bool> is_live_value_;
  std::vector<Value*> pending_;
};

}  // namespace

void RemoveDeadCode(Module& module) { DeadCodeRemover(module).Run(); }

}  // namespace runnel::ir
