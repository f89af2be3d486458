#include "core/runtime/unboxed_loop.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <unordered_map>
#include <vector>

#include "core/base/os/fork_delay.h"
#include "core/op/cancellation.h"
#include "core/op/element_map.h"

namespace runnel {
namespace {

const ElementMapKernel* ElementMapOf(const Step& step) {
  if (step.kernel->device != nullptr) return nullptr;
  const auto* kernel = dynamic_cast<const ElementMapKernel*>(step.kernel->kernel.get());
  return kernel != nullptr && kernel->CanMapArrays() ? kernel : nullptr;
}

// One iteration as straight-line code. Each value has a cell of its own, and the cells of the
// values that the iteration starts with change only at its end, so it can be abandoned anywhere.
class UnboxedLoop {
 public:
  UnboxedLoop(const Routine& routine, Tensor* slots) : routine_(routine), slots_(slots) {}

  // False if a step cannot be unboxed, or a carried value changes its shape.
  bool Translate(const Step& jump_back) {
    const Step* steps = routine_.steps.data();
    for (const Step* step = steps + jump_back.target; step != &jump_back;) {
      const Operand* operands = routine_.operands.data() + step->first_operand;
      if (step->instruction == Instruction::kJumpIfSet) {  // Over work that is done only once.
        const Step* target = steps + step->target;
        if (!slots_[operands[0].slot].has_value() || target <= step || target > &jump_back) {
          return false;
        }
        step = target;
      } else if (!TranslateStep(*step++, operands)) {
        return false;
      }
    }
    return CarryValues();
  }

  void Run(const Cancellation* cancellation) {
    while (Iterate() && (cancellation == nullptr || !cancellation->ShouldStop())) {
      ForkDelay::LetForkPass();
    }
    for (const auto& [slot, cell] : carried_) slots_[slot] = *cell;
  }

 private:
  // Without a kernel, a test of the predicate at `output`.
  struct Action {
    const ElementMapKernel* kernel;
    std::vector<const void*> inputs;
    void* output;
    int64_t count;
  };

  struct Move {
    const void* from;
    void* to;
    size_t size;
  };

  Tensor* NewCell(Tensor value) { return &cells_.emplace_back(std::move(value)); }

  // The cell of what `slot` holds when an iteration starts. Null if that cannot be unboxed.
  Tensor* InitialCell(uint32_t slot) {
    const Tensor& value = slots_[slot];
    if (!value.has_value() || !IsPlain(value.dtype()) || value.memory() != nullptr ||
        value.num_elements() > ElementMapKernel::kMaxArraySize) {
      return nullptr;
    }
    Tensor*& cell = initial_[slot];
    if (cell == nullptr) cell = NewCell(value.Clone());
    return cell;
  }

  Tensor* Read(Operand operand) {
    const auto written = written_.find(operand.slot);
    return written != written_.end() ? written->second : InitialCell(operand.slot);
  }

  bool TranslateStep(const Step& step, const Operand* operands) {
    switch (step.instruction) {
      case Instruction::kKernel:
        return TranslateKernel(step, operands);
      case Instruction::kCopy:
        for (int i = 0; i < step.num_inputs; ++i) {
          Tensor* cell = Read(operands[i]);
          if (cell == nullptr) return false;
          written_[operands[step.num_inputs + i].slot] = cell;
        }
        return true;
      case Instruction::kJumpUnless: {
        Tensor* predicate = Read(operands[0]);
        if (predicate == nullptr || predicate->dtype() != DType::kBool || predicate->rank() != 0) {
          return false;
        }
        actions_.push_back({.output = predicate->bytes()});
        return true;
      }
      default:
        return step.instruction == Instruction::kRelease;
    }
  }

  bool TranslateKernel(const Step& step, const Operand* operands) {
    const ElementMapKernel* kernel = ElementMapOf(step);
    if (kernel == nullptr) return false;
    const Tensor* first = Read(operands[0]);
    Action action = {.kernel = kernel};
    for (int i = 0; i < step.num_inputs; ++i) {
      const Tensor* input = Read(operands[i]);
      if (input == nullptr || input->shape() != first->shape()) return false;
      action.inputs.push_back(input->bytes());
    }
    Tensor* result = NewCell(Tensor(step.kernel->output_types[0], first->shape()));
    written_[operands[step.num_inputs].slot] = result;
    action.output = result->bytes();
    action.count = result->num_elements();
    actions_.push_back(std::move(action));
    return true;
  }

  // Between iterations, the slots of temporary values are empty.
  bool CarryValues() {
    std::vector<Move> final_moves;
    for (const auto& [slot, next] : written_) {
      if (!slots_[slot].has_value()) continue;
      Tensor* cell = InitialCell(slot);
      if (cell == nullptr || cell->dtype() != next->dtype() || cell->shape() != next->shape()) {
        return false;
      }
      carried_.emplace_back(slot, cell);
      // One carried value may become another, so all are read before any is written.
      Tensor* staged = NewCell(Tensor(next->dtype(), next->shape()));
      moves_.push_back({next->bytes(), staged->bytes(), next->byte_size()});
      final_moves.push_back({staged->bytes(), cell->bytes(), next->byte_size()});
    }
    moves_.insert(moves_.end(), final_moves.begin(), final_moves.end());
    return true;
  }

  bool Iterate() const {
    for (const auto& [kernel, inputs, output, count] : actions_) {
      const bool goes_on = kernel != nullptr ? kernel->MapArrays(inputs.data(), output, count)
                                             : *static_cast<const bool*>(output);
      if (!goes_on) return false;
    }
    for (const auto& [from, to, size] : moves_) {
      // The most common size is worth a copy that the compiler inlines.
      size == sizeof(float) ? std::memcpy(to, from, sizeof(float)) : std::memcpy(to, from, size);
    }
    return true;
  }

  const Routine& routine_;
  Tensor* slots_;
  std::deque<Tensor> cells_;
  std::unordered_map<uint32_t, Tensor*> initial_;
  std::unordered_map<uint32_t, Tensor*> written_;  // Each slot's latest value so far.
  std::vector<std::pair<uint32_t, Tensor*>> carried_;
  std::vector<Action> actions_;
  std::vector<Move> moves_;
};

// A quick test, which spares most loops the memory of a translation.
bool HasOnlyElementMaps(const Routine& routine, const Step& jump_back) {
  for (int i = jump_back.target; &routine.steps[i] < &jump_back;) {
    const Step& step = routine.steps[i];
    if (step.instruction == Instruction::kKernel && ElementMapOf(step) == nullptr) return false;
    i = step.instruction == Instruction::kJumpIfSet ? std::max(step.target, i + 1) : i + 1;
  }
  return true;
}

}  // namespace

void FastForwardLoop(const Routine& routine, const Step& jump_back, Tensor* slots,
                     const Cancellation* cancellation) {
  if (!HasOnlyElementMaps(routine, jump_back)) return;
  UnboxedLoop loop(routine, slots);
  if (loop.Translate(jump_back)) loop.Run(cancellation);
}

}  // namespace runnel
