#include "core/compiler/schedule.h"

#include <algorithm>
#include <unordered_set>

#include "core/compiler/fused_nodes.h"
#include "core/compiler/tasks.h"
#include "core/compiler/transfers.h"
#include "core/op/bind_kernel.h"

namespace runnel::ir {
namespace {

using Values = std::vector<Value*>;
using Operands = std::vector<Operand>;

Operand Keeping(int slot) { return {.slot = static_cast<uint32_t>(slot), .is_final = false}; }
Operand Final(int slot) { return {.slot = static_cast<uint32_t>(slot), .is_final = true}; }

// Each value that is not a constant has one owner at a time: the block that must empty its slot. A
// branch takes over the values whose last use is its node, and a loop's body the carried ones, so
// that buffers can be reused and lists changed in place in there too.
class Scheduler {
 public:
  Scheduler(Module& module, Block& top, ResourceManager& resources)
      : module_(module), top_(top), resources_(resources), states_(module.num_values()) {}

  StatusOr<Routine> Run() {
    for (const Value* parameter : top_.parameters)
      routine_.parameters.push_back(SlotOf(*parameter));
    if (&top_ == &module_.main()) {
      for (const Value* hoisted : module_.prologue().results)
        routine_.hoisted.push_back(SlotOf(*hoisted));
    }
    EmitNodes(top_, top_.parameters);
    RN_RETURN_IF_ERROR(certain_error_);
    // Nothing runs after the return, so a repeated result is final where it last appears.
    Operands results;
    for (const Value* result : top_.results) ++states_[result->id].appearances;
    for (const Value* result : top_.results) {
      const bool is_last = --states_[result->id].appearances == 0 && DiesAt(*result, top_, nullptr);
      results.push_back(is_last ? Final(SlotOf(*result)) : Keeping(SlotOf(*result)));
    }
    Emit(Instruction::kReturn, results);
    return std::move(routine_);
  }

 private:
  struct ValueState {
    int slot = -1;
    int appearances = 0;  // Scratch, zero between uses.
    const Block* owner = nullptr;
    bool is_used = false;
    const Node* last_user = nullptr;  // Null for a use as the owner's result.
  };

  // Constants and hoisted values fill their slots throughout, so theirs are never shared.
  int SlotOf(const Value& value) {
    int& slot = states_[value.id].slot;
    if (slot < 0) {
      slot = routine_.num_slots++;
      if (value.constant != nullptr) routine_.constants.emplace_back(slot, *value.constant);
    }
    return slot;
  }

  int TakeSlot() {
    if (free_slots_.empty()) return routine_.num_slots++;
    const int slot = free_slots_.back();
    free_slots_.pop_back();
    return slot;
  }

  bool DiesAt(const Value& value, const Block& block, const Node* user) const {
    const ValueState& state = states_[value.id];
    return state.owner == &block && state.is_used && state.last_user == user;
  }

  // What a node reads: its inputs, and the outer values that its blocks use.
  const Values& ReadsOf(Node& node) {
    if (node.blocks.empty()) return node.inputs;
    const auto [entry, is_new] = region_reads_.try_emplace(&node);
    Values& reads = entry->second;
    if (!is_new) return reads;
    std::unordered_set<const Value*> seen;
    const auto add = [&](Value* value) {
      const bool is_inner = value->block != nullptr && value->block->owner == &node;
      if (!is_inner && seen.insert(value).second) reads.push_back(value);
    };
    for (const Block* block : node.blocks) {
      for (Node* inner : block->nodes) {
        std::ranges::for_each(ReadsOf(*inner), add);
        if (inner->guard != nullptr) add(inner->guard);
      }
      std::ranges::for_each(block->results, add);
    }
    captures_[&node] = reads;
    std::ranges::for_each(node.inputs, add);
    return reads;
  }

  int Here() const { return static_cast<int>(routine_.steps.size()); }

  int Emit(Instruction instruction, const Operands& inputs = {}, const Operands& outputs = {}) {
    routine_.steps.push_back({.instruction = instruction,
                              .num_inputs = static_cast<int32_t>(inputs.size()),
                              .num_outputs = static_cast<int32_t>(outputs.size()),
                              .first_operand = static_cast<int32_t>(routine_.operands.size())});
    routine_.operands.insert(routine_.operands.end(), inputs.begin(), inputs.end());
    routine_.operands.insert(routine_.operands.end(), outputs.begin(), outputs.end());
    routine_.origins.emplace_back();
    return Here() - 1;
  }

  void SetOrigin(int step, const Node& node) {
    routine_.origins[step] = {
        node.origin.path(),
        std::string(node.kind == Kind::kOp ? node.op->name() : node.origin.op_name),
        FusedNodesOf(node),
        node.assignment.accelerator != nullptr ? node.assignment.accelerator->name : ""};
  }

  void JumpHere(int step) { routine_.steps[step].target = Here(); }

  void EmitRelease(const Values& values) {
    Operands operands;
    for (const Value* value : values) operands.push_back(Final(SlotOf(*value)));
    if (!operands.empty()) Emit(Instruction::kRelease, operands);
  }

  // Emits a step that reads `values`, and empties those for which `dies` holds. A kernel may
  // consume a final input, so one that appears twice is emptied by a step of its own.
  template <typename Dies>
  int EmitReading(Instruction instruction, const Values& values, const Dies& dies,
                  const Operands& outputs) {
    for (const Value* value : values) ++states_[value->id].appearances;
    Operands inputs;
    for (const Value* value : values) {
      const bool is_final = dies(*value) && states_[value->id].appearances == 1;
      inputs.push_back(is_final ? Final(SlotOf(*value)) : Keeping(SlotOf(*value)));
    }
    Values repeated;
    for (Value* value : values) {
      if (std::exchange(states_[value->id].appearances, 0) > 1 && dies(*value))
        repeated.push_back(value);
    }
    const int step = Emit(instruction, inputs, outputs);
    EmitRelease(repeated);
    return step;
  }

  void EmitNodes(Block& block, const Values& inherited) {
    const auto own = [&](const Value* value) {
      ValueState& state = states_[value->id];
      state = {.slot = state.slot, .owner = &block};
    };
    const auto use = [&](const Value* value, const Node* user) {
      ValueState& state = states_[value->id];
      if (state.owner != &block) return;
      state.is_used = true;
      state.last_user = user;
    };
    std::ranges::for_each(inherited, own);
    for (Node* node : block.nodes) {
      for (const Value* value : ReadsOf(*node)) use(value, node);
      if (node->guard != nullptr) use(node->guard, node);
      std::ranges::for_each(node->outputs, own);
    }
    for (const Value* result : block.results) use(result, nullptr);

    Values unused = inherited;
    std::erase_if(unused, [&](const Value* value) { return states_[value->id].is_used; });
    EmitRelease(unused);
    const std::vector<PlannedTask> tasks = PlanTasks(
        block, module_.precedence(), [&](Node& node) -> const Values& { return ReadsOf(node); });
    auto next = block.nodes.begin();
    if (!tasks.empty()) {
      while (*next != tasks.front().node) EmitGuarded(**next++);
      EmitTasks(block, tasks);
      next = std::find(next, block.nodes.end(), tasks.back().node) + 1;
    }
    while (next != block.nodes.end()) EmitGuarded(**next++);
  }

  // Tasks run in any order that their edges allow. So they share no free slots, and a value that
  // several of them read dies only when all have ended.
  void EmitTasks(const Block& block, const std::vector<PlannedTask>& planned) {
    const Values shared = KeepValuesThatTasksShare(block, planned);
    const int start = Emit(Instruction::kRunTasks);
    std::vector<Task> tasks;
    for (const PlannedTask& task : planned) {
      free_slots_.clear();
      const int first_step = Here();
      if (task.node != nullptr) EmitGuarded(*task.node);
      tasks.push_back({first_step, Emit(Instruction::kEndTask), task.after});
    }
    routine_.steps[start].target = static_cast<int32_t>(routine_.task_groups.size());
    routine_.task_groups.push_back(std::move(tasks));
    EmitRelease(shared);
    FreeSlots(shared, block);
  }

  // Returns the values that would die in one task though another reads them, and spares them.
  Values KeepValuesThatTasksShare(const Block& block, const std::vector<PlannedTask>& tasks) {
    std::unordered_set<const Value*> read_earlier;
    Values shared;
    for (const PlannedTask& task : tasks) {
      if (task.node == nullptr) continue;
      Values reads = ReadsOf(*task.node);
      if (task.node->guard != nullptr) reads.push_back(task.node->guard);
      for (Value* value : reads) {
        if (!read_earlier.contains(value) || !DiesAt(*value, block, task.node)) continue;
        states_[value->id].owner = nullptr;
        shared.push_back(value);
      }
      read_earlier.insert(reads.begin(), reads.end());
    }
    return shared;
  }

  // Copies a block's results to `destinations`, and lets go of them.
  void EmitResults(const Block& block, const Operands& destinations) {
    const auto dies = [&](const Value& value) { return DiesAt(value, block, nullptr); };
    if (!destinations.empty()) EmitReading(Instruction::kCopy, block.results, dies, destinations);
    FreeSlots(block.results, block);
  }

  // Lets later values have the slots of those that `block` made. Others' may be in use on another
  // path.
  void FreeSlots(const Values& values, const Block& block) {
    for (const Value* value : values) {
      int& slot = states_[value->id].slot;
      if (value->block == &block && value->producer != nullptr && slot >= 0)
        free_slots_.push_back(std::exchange(slot, -1));
    }
  }

  void EmitGuarded(Node& node) {
    const Block& block = *node.parent;
    Values dying = ReadsOf(node);
    const bool reads_guard = std::ranges::find(dying, node.guard) != dying.end();
    std::erase_if(dying, [&](const Value* value) { return !DiesAt(*value, block, &node); });
    const bool guard_dies =
        node.guard != nullptr && !reads_guard && DiesAt(*node.guard, block, &node);

    int skip = -1;
    if (node.guard != nullptr) {
      Operands operands = {guard_dies ? Final(SlotOf(*node.guard)) : Keeping(SlotOf(*node.guard))};
      for (const Value* value : dying) operands.push_back(Keeping(SlotOf(*value)));
      skip = Emit(Instruction::kSkipUnless, operands);
    }
    Operands outputs;
    Values unused;
    for (Value* output : node.outputs) {
      ValueState& state = states_[output->id];
      state.slot = TakeSlot();
      outputs.push_back(state.is_used ? Keeping(state.slot) : Final(state.slot));
      if (!state.is_used) unused.push_back(output);
    }
    if (node.kind == Kind::kLoop) {
      EmitLoop(node, dying);
      EmitRelease(unused);
    } else if (node.blocks.empty()) {
      EmitSimple(node, outputs);
    } else {
      EmitBranches(node, dying, outputs);
    }
    if (skip >= 0) JumpHere(skip);

    if (guard_dies) dying.push_back(node.guard);
    FreeSlots(dying, block);
    FreeSlots(unused, block);
  }

  void EmitSimple(Node& node, const Operands& outputs) {
    Step step{.instruction = InstructionOf(node.kind), .target = node.callee};
    Status error = node.error;
    routine_.has_effects |= node.HasEffects();
    if (node.kind == Kind::kOp) {
      if (node.op == &TransferOp()) step.instruction = Instruction::kTransfer;
      auto bound = Bind(node);
      error = bound.status();
      if (bound.ok()) {
        step.kernel = routine_.kernels.emplace_back(*std::move(bound)).get();
      } else {
        step.instruction = Instruction::kFail;
      }
    }
    if (!error.ok()) {
      step.target = static_cast<int32_t>(routine_.errors.size());
      routine_.errors.push_back(error);
    }
    const auto dies = [&](const Value& value) { return DiesAt(value, *node.parent, &node); };
    const int index = EmitReading(step.instruction, node.inputs, dies, outputs);
    routine_.steps[index].kernel = step.kernel;
    routine_.steps[index].target = step.target;
    SetOrigin(index, node);
    if (step.instruction == Instruction::kFail && node.parent == &top_ && node.guard == nullptr) {
      certain_error_.Update(routine_.origins[index].Annotate(error));
    }
  }

  StatusOr<std::unique_ptr<BoundKernel>> Bind(const Node& node) {
    const std::string path = node.origin.path();
    const KernelSetup setup{.attrs = *node.attrs,
                            .node_name = node.origin.node_name,
                            .node_path = path,
                            .resources = resources_,
                            .device = node.assignment.device(),
                            .node = node.origin.node,
                            .library = node.origin.library};
    return BindAssigned(*node.op, node.assignment, setup);
  }

  static Instruction InstructionOf(Kind kind) {
    switch (kind) {
      case Kind::kOp:
        return Instruction::kKernel;
      case Kind::kCopy:
        return Instruction::kCopy;
      case Kind::kSwitch:
        return Instruction::kSwitch;
      case Kind::kMerge:
        return Instruction::kMerge;
      case Kind::kRequireLive:
        return Instruction::kRequireSet;
      case Kind::kCall:
        return Instruction::kCall;
      default:
        return Instruction::kFail;
    }
  }

  void EmitBranches(Node& node, const Values& dying, const Operands& outputs) {
    const Operands selector = {Keeping(SlotOf(*node.inputs[0]))};
    std::vector<int> entries;  // The jump to each branch; an If falls through to its first.
    if (node.kind == Kind::kIf) {
      entries = {-1, Emit(Instruction::kJumpUnless, selector)};
    } else {
      const int table = Emit(Instruction::kJumpByIndex, selector);
      routine_.steps[table].target = static_cast<int32_t>(node.blocks.size());
      SetOrigin(table, node);
      for (size_t i = 0; i < node.blocks.size(); ++i) entries.push_back(Emit(Instruction::kJump));
    }
    std::vector<int> exits;
    for (size_t i = 0; i < node.blocks.size(); ++i) {
      if (i > 0) exits.push_back(Emit(Instruction::kJump));
      if (entries[i] >= 0) JumpHere(entries[i]);
      EmitNodes(*node.blocks[i], dying);
      EmitResults(*node.blocks[i], outputs);
    }
    for (const int exit : exits) JumpHere(exit);
  }

  // The carried values live in the slots of the loop's outputs.
  void EmitLoop(Node& loop, const Values& dying) {
    Block& condition = *loop.blocks[kLoopCondition];
    Block& setup = *loop.blocks[kLoopSetup];
    Block& body = *loop.blocks[kLoopBody];
    Operands carried;
    for (const Value* parameter : condition.parameters) {
      carried.push_back(
          Keeping(states_[parameter->id].slot = SlotOf(*loop.outputs[parameter->index])));
    }
    const Values& captures = captures_[&loop];
    const std::unordered_set<const Value*> captured(captures.begin(), captures.end());
    const auto moves_in = [&](const Value& value) {
      return DiesAt(value, *loop.parent, &loop) && !captured.contains(&value);
    };
    EmitReading(Instruction::kCopy, loop.inputs, moves_in, carried);

    const int top = Here();
    EmitNodes(condition, {});
    const Value& predicate = *condition.results[0];
    const int exit = Emit(Instruction::kJumpUnless,
                          {DiesAt(predicate, condition, nullptr) ? Final(SlotOf(predicate))
                                                                 : Keeping(SlotOf(predicate))});
    free_slots_.clear();  // The set-up's results last, so they cannot share the condition's slots.
    if (!setup.results.empty()) {
      const int skip = Emit(Instruction::kJumpIfSet, {Keeping(0)});
      EmitNodes(setup, {});
      routine_.operands[routine_.steps[skip].first_operand] = Keeping(SlotOf(*setup.results[0]));
      JumpHere(skip);
    }
    EmitNodes(body, condition.parameters);
    EmitNextIteration(body, carried);
    routine_.steps[Emit(Instruction::kJumpBack)].target = top;
    JumpHere(exit);

    Values leftovers = dying;
    std::erase_if(leftovers, [&](const Value* value) { return !captured.contains(value); });
    leftovers.insert(leftovers.end(), setup.results.begin(), setup.results.end());
    EmitRelease(leftovers);
  }

  // A carried value that is itself a result could be overwritten before it is read.
  void EmitNextIteration(const Block& body, const Operands& carried) {
    const bool permutes = std::ranges::any_of(body.results, [&](const Value* result) {
      return result->block == body.owner->blocks[kLoopCondition];
    });
    if (!permutes) return EmitResults(body, carried);
    Operands staged;
    for (size_t i = 0; i < carried.size(); ++i) staged.push_back(Keeping(TakeSlot()));
    EmitResults(body, staged);
    for (Operand& operand : staged) operand.is_final = true;
    Emit(Instruction::kCopy, staged, carried);
  }

  Module& module_;
  Block& top_;
  ResourceManager& resources_;
  Routine routine_;
  Status certain_error_;
  std::vector<ValueState> states_;
  std::vector<int> free_slots_;
  std::unordered_map<const Node*, Values> region_reads_;
  // The part of region_reads_ that the blocks themselves use.
  std::unordered_map<const Node*, Values> captures_;
};

}  // namespace

StatusOr<Routine> Schedule(Module& module, Block& block, ResourceManager& resources) {
  return Scheduler(module, block, resources).Run();
}

}  // namespace runnel::ir
