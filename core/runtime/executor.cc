#include "core/runtime/executor.h"

#include <chrono>

#include "core/op/bind_kernel.h"
#include "core/op/cancellation.h"
#include "core/op/device.h"
#include "core/op/truth.h"
#include "core/runtime/unboxed_loop.h"

namespace runnel {
namespace {

// A traced loop could otherwise fill the memory.
constexpr size_t kMaxTracedSteps = 1'000'000;

// Unboxing a loop takes about as long as a few dozen of its iterations.
constexpr uint32_t kIterationsWorthUnboxing = 64;

int64_t NowNs() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

// The operands of one step, in the slots of one run.
class StepView {
 public:
  StepView(const Step& step, const Operand* operands, Tensor* slots)
      : step_(step), operands_(operands + step.first_operand), slots_(slots) {}

  Tensor& input(int index) const { return slots_[operands_[index].slot]; }
  Tensor& output(int index) const { return input(step_.num_inputs + index); }

  void PassInput(int index, Tensor& destination) const {
    if (operands_[index].is_final) {
      destination = std::move(input(index));
    } else {
      destination = input(index);
    }
  }

  void ReleaseFinalOperands() const {
    for (int i = 0; i < step_.num_inputs + step_.num_outputs; ++i) {
      if (operands_[i].is_final) slots_[operands_[i].slot].Reset();
    }
  }

  // Later steps rely on their inputs' types, so what the kernel gave is checked.
  Status RunKernel(const RunEnvironment& environment) const {
    const BoundKernel& bound = *step_.kernel;
    KernelContext context(bound, slots_, operands_, step_.num_inputs, environment);
    Status status = bound.kernel->Run(context);
    for (int i = 0; i < step_.num_outputs; ++i) {
      if (output(i).dtype() != bound.output_types[i] && context.wants_output(i)) [[unlikely]] {
        status.Update(WrongOutputType(i, output(i).dtype(), bound.output_types[i]));
      }
    }
    return status;
  }

  void Merge() const {
    for (int i = 0; i < step_.num_inputs; i += 2) {
      if (!input(i).has_value()) continue;
      PassInput(i + 1, output(0));
      if (!operands_[step_.num_inputs + 1].is_final) output(1) = Tensor::Scalar<int32_t>(i / 2);
      return;
    }
  }

 private:
  const Step& step_;
  const Operand* operands_;
  Tensor* slots_;
};

class Execution {
 public:
  Execution(const Program& program, const Routine& routine, Tensor* slots,
            const RunEnvironment& environment, std::vector<StepRecord>* trace)
      : program_(program),
        environment_(environment),
        trace_(trace),
        current_{&routine, slots, routine.steps.data()} {}

  Status Run(std::span<Tensor> results) {
    Status status = CatchExceptions([&] { return RunSteps(results); });
    if (status.ok()) [[likely]]
      return status;
    return CatchExceptions([&] {
      const StepOrigin& origin = OriginOf(*current_.step);
      return origin.op_name.empty() ? status : origin.Annotate(status);
    });
  }

 private:
  // Where one routine is in its run. Calls use no native stack, so recursion cannot overflow it.
  struct Activation {
    const Routine* routine;
    Tensor* slots;
    const Step* step;
    std::vector<Tensor> own_slots;

    StepView view() const { return {*step, routine->operands.data(), slots}; }
  };

  const StepOrigin& OriginOf(const Step& step) const {
    return current_.routine->origins[&step - current_.routine->steps.data()];
  }

  Status RunSteps(std::span<Tensor> results) {
    for (;;) {
      const Step& step = *current_.step;
      const StepView view = current_.view();
      const Step* next = &step + 1;
      if (step.instruction == Instruction::kKernel) [[likely]] {
        RN_RETURN_IF_ERROR(trace_ == nullptr ? view.RunKernel(environment_)
                                             : RunTraced(step, view));
      } else if (step.instruction == Instruction::kCall) {
        RN_RETURN_IF_ERROR(Call(program_.functions[step.target]));
        continue;
      } else if (step.instruction != Instruction::kReturn) {
        RN_RETURN_IF_ERROR(RunControl(step, view, next));
      } else if (!callers_.empty()) {
        Return();
        continue;
      } else {
        for (int i = 0; i < step.num_inputs; ++i) view.PassInput(i, results[i]);
        return OkStatus();
      }
      view.ReleaseFinalOperands();
      current_.step = next;
    }
  }

  Status RunControl(const Step& step, const StepView& view, const Step*& next) {
    const auto jump = [&] { next = current_.routine->steps.data() + step.target; };
    switch (step.instruction) {
      case Instruction::kTransfer:
        if (!view.input(0).has_value()) break;
        return trace_ == nullptr ? Transfer(view) : RunTraced(step, view);
      case Instruction::kCopy:
        for (int i = 0; i < step.num_inputs; ++i) view.PassInput(i, view.output(i));
        break;
      case Instruction::kJump:
        jump();
        break;
      case Instruction::kJumpBack:
        jump();
        if (++iterations_ % kIterationsWorthUnboxing == 0 && trace_ == nullptr) {
          FastForwardLoop(*current_.routine, step, current_.slots, environment_.cancellation);
        }
        return CheckCancelled();
      case Instruction::kJumpUnless:
        if (!IsTrue(view.input(0))) jump();
        break;
      case Instruction::kJumpIfSet:
        if (view.input(0).has_value()) jump();
        break;
      case Instruction::kJumpByIndex:
        RN_REQUIRE(view.input(0).rank() == 0, "the branch index must be a scalar, but is ",
                   view.input(0));
        next += std::min<uint32_t>(view.input(0).scalar<uint32_t>(), step.target - 1);
        break;
      case Instruction::kSkipUnless:
        if (view.input(0).has_value()) break;
        for (int i = 1; i < step.num_inputs; ++i) view.input(i).Reset();
        jump();
        break;
      case Instruction::kSwitch:
        RN_REQUIRE(view.input(0).rank() == 0, "the predicate must be a scalar, but is ",
                   view.input(0));
        view.output(IsTrue(view.input(0)) ? 1 : 0) = Tensor::Scalar(true);
        break;
      case Instruction::kMerge:
        view.Merge();
        break;
      case Instruction::kRequireSet:
        return view.input(0).has_value() ? OkStatus() : current_.routine->errors[step.target];
      case Instruction::kFail:
        return current_.routine->errors[step.target];
      default:
        break;
    }
    return OkStatus();
  }

  Status CheckCancelled() const {
    const Cancellation* cancellation = environment_.cancellation;
    return cancellation != nullptr && cancellation->ShouldStop() ? cancellation->Check()
                                                                 : OkStatus();
  }

  [[gnu::noinline]] Status Transfer(const StepView& view) { return view.RunKernel(environment_); }

  [[gnu::noinline]] Status RunTraced(const Step& step, const StepView& view) {
    const int64_t start = NowNs();
    Status status = view.RunKernel(environment_);
    if (Device* device = step.kernel->device) status.Update(device->Synchronize());
    const int64_t duration = NowNs() - start;
    const StepOrigin& origin = OriginOf(step);
    if (trace_->size() < kMaxTracedSteps)
      trace_->push_back(
          {origin.node_name, origin.op_name, start, duration, origin.fused, origin.device});
    return status;
  }

  [[gnu::noinline]] Status Call(const Routine& routine) {
    RN_RETURN_IF_ERROR(CheckCancelled());
    if (callers_.size() >= kMaxCallDepth) {
      return ResourceExhausted("functions call each other deeper than the limit of ",
                               kMaxCallDepth);
    }
    Activation callee{
        .routine = &routine, .step = routine.steps.data(), .own_slots = NewSlots(routine)};
    callee.slots = callee.own_slots.data();
    for (int i = 0; i < current_.step->num_inputs; ++i)
      current_.view().PassInput(i, callee.slots[routine.parameters[i]]);
    callers_.push_back(std::move(current_));
    current_ = std::move(callee);
    return OkStatus();
  }

  [[gnu::noinline]] void Return() {
    const StepView call = callers_.back().view();
    for (int i = 0; i < current_.step->num_inputs; ++i)
      current_.view().PassInput(i, call.output(i));
    call.ReleaseFinalOperands();
    current_ = std::move(callers_.back());
    callers_.pop_back();
    ++current_.step;
  }

  const Program& program_;
  const RunEnvironment& environment_;
  std::vector<StepRecord>* const trace_;
  Activation current_;
  std::vector<Activation> callers_;
  uint32_t iterations_ = 0;  // Of all loops.
};

}  // namespace

std::vector<Tensor> NewSlots(const Routine& routine) {
  std::vector<Tensor> slots(routine.num_slots);
  for (const auto& [slot, constant] : routine.constants) slots[slot] = constant;
  return slots;
}

Status Execute(const Program& program, const Routine& routine, std::span<Tensor> slots,
               std::span<Tensor> results, const RunEnvironment& environment,
               std::vector<StepRecord>* trace) {
  return Execution(program, routine, slots.data(), environment, trace).Run(results);
}

}  // namespace runnel
