// Turns the steps of a _FusedElementwise into a program on blocks of scratch memory, and runs it.
#include "kernels/math/fused_elementwise.h"

#include <algorithm>
#include <vector>

#include "core/base/arithmetic.h"
#include "core/op/registry.h"
#include "core/op/resource.h"

namespace runnel::math {
namespace {

// Operands are places: the inputs, then the output, then the registers, each of which is a block
// of scratch memory.
struct Instruction {
  ElementLoop loop;
  uint16_t operands[3];
  uint16_t result;
};

constexpr int kMaxPlaces = kMaxFusedInputs + 1 + kMaxFusedSteps;

class FusedKernel final : public ElementMapKernel {
 public:
  Status Init(const KernelSetup& setup) override {
    std::vector<DType> types = setup.attrs["Tin"].AsTypes();
    const std::vector<FunctionValue>& steps = setup.attrs["steps"].AsFunctions();
    RN_REQUIRE(types.size() <= kMaxFusedInputs && steps.size() <= kMaxFusedSteps,
               "too many inputs or steps: ", types.size(), " and ", steps.size());
    num_inputs_ = static_cast<int>(types.size());
    std::span<const int64_t> operands = setup.attrs["operands"].AsInts();
    for (const FunctionValue& step : steps) RN_RETURN_IF_ERROR(Append(step, operands, types));
    RN_REQUIRE(types.back() == setup.attrs["Tout"].AsType(), "the last step gives ", types.back());
    AssignRegisters();
    return OkStatus();
  }

  Status Run(KernelContext& context) const override {
    const Tensor* inputs[kMaxFusedInputs];
    const void* places[kMaxPlaces];
    const Tensor& first = context.input(0);
    bool one_shape = true;
    for (int i = 0; i < num_inputs_; ++i) {
      inputs[i] = &context.input(i);
      places[i] = inputs[i]->bytes();
      one_shape &= inputs[i]->shape() == first.shape();
    }
    const int64_t count = first.num_elements();
    if (!one_shape || count > BlockWalk::kBlockSize) {
      return RunInBlocks(context, Operands(inputs, num_inputs_));
    }
    RunOneBlock(places, context.AllocateOrReuse(0, first.shape(), {0}).bytes(), count);
    return OkStatus();
  }

  bool CanMapArrays() const override { return true; }
  bool MapArrays(const void* const* inputs, void* output, int64_t count) const override {
    const void* places[kMaxPlaces];
    std::copy_n(inputs, num_inputs_, places);
    RunOneBlock(places, output, count);
    return true;
  }

 private:
  // Adds an instruction on value numbers. Consumes its operands, and adds its result to `types`.
  Status Append(const FunctionValue& step, std::span<const int64_t>& operands,
                std::vector<DType>& types) {
    RN_ASSIGN_OR_RETURN(const Op* op, FindOp(step.name));
    AttrMap attrs = step.attrs;
    RN_RETURN_IF_ERROR(CompleteAttrs(op->signature, attrs));
    if (auto declared = WithoutUndeclaredAttrs(*op, attrs)) attrs = *declared;
    const std::unique_ptr<ElementwiseKernel> kernel = FusableKernel(step.name, attrs);
    RN_REQUIRE(kernel != nullptr, step.name, " cannot be fused");
    const ElementFunction& function = kernel->function();
    RN_REQUIRE(std::ssize(operands) >= function.arity, step.name, " lacks operands");

    Instruction instruction = {.loop = function.loop};
    DType operand_types[3];
    for (int i = 0; i < 3; ++i) {
      const int64_t value = operands[std::min(i, function.arity - 1)];
      RN_REQUIRE(value >= 0 && value < std::ssize(types), "there is no value ", value, " yet");
      instruction.operands[i] = static_cast<uint16_t>(value);
      operand_types[i] = types[value];
    }
    RN_RETURN_IF_ERROR(
        CheckInputTypes(op->signature, attrs, std::span(operand_types, function.arity)));
    operands = operands.subspan(function.arity);
    program_.push_back(instruction);
    types.push_back(function.result_type);
    widest_element_ = std::max<int64_t>(widest_element_, ElementSize(function.result_type));
    cost_ += function.cost;
    return OkStatus();
  }

  // Turns value numbers into places. Going backward, a value gets a register at its last use and
  // gives it up where it is made. No instruction works in place, since element sizes can differ.
  void AssignRegisters() {
    constexpr uint16_t kUnassigned = kMaxPlaces;
    std::vector<uint16_t> result_places(program_.size(), kUnassigned);
    std::vector<uint16_t> vacant;
    const auto assign = [&](uint16_t& place) {
      if (place != kUnassigned) return place;
      if (vacant.empty()) vacant.push_back(num_inputs_ + 1 + num_registers_++);
      place = vacant.back();
      vacant.pop_back();
      return place;
    };
    result_places.back() = num_inputs_;
    for (size_t i = program_.size(); i-- > 0;) {
      Instruction& instruction = program_[i];
      instruction.result = assign(result_places[i]);
      for (uint16_t& operand : instruction.operands) {
        if (operand >= num_inputs_) operand = assign(result_places[operand - num_inputs_]);
      }
      if (instruction.result != num_inputs_) vacant.push_back(instruction.result);
    }
  }

  int64_t RegisterSize(int64_t count) const {
    return RoundUp(count * widest_element_, kBufferAlignment);
  }

  void PlaceRegisters(Scratch& scratch, int64_t count, const void** places) const {
    for (int i = 0; i < num_registers_; ++i) {
      places[num_inputs_ + 1 + i] = scratch.data() + i * RegisterSize(count);
    }
  }

  void Execute(const void* const* places, int64_t count) const {
    for (const auto& [loop, operands, result] : program_) {
      loop(places[operands[0]], places[operands[1]], places[operands[2]],
           const_cast<void*>(places[result]), count);
    }
  }

  // `places` holds the inputs already.
  void RunOneBlock(const void** places, void* output, int64_t count) const {
    Scratch scratch(num_registers_ * RegisterSize(count));
    PlaceRegisters(scratch, count, places);
    places[num_inputs_] = output;
    Execute(places, count);
  }

  Status RunInBlocks(KernelContext& context, Operands inputs) const {
    RN_ASSIGN_OR_RETURN(const Shape shape, BroadcastShapeOf(inputs));
    const auto donor = std::ranges::find_if(
        inputs, [&](const Tensor* x) { return x->shape() == shape && x->is_exclusive(); });
    Tensor& result =
        donor == inputs.end()
            ? context.Allocate(0, shape)
            : context.AllocateOrReuse(0, shape, {static_cast<int>(donor - inputs.begin())});
    if (result.num_elements() == 0) return OkStatus();

    const BlockWalk walk(shape, inputs);
    const auto run_blocks = [&](int64_t begin, int64_t end) {
      const void* places[kMaxPlaces];
      Scratch scratch(num_registers_ * RegisterSize(walk.block_size()));
      PlaceRegisters(scratch, walk.block_size(), places);
      walk.Visit(begin, end, [&](const void* const* blocks, int64_t offset, int64_t count) {
        std::copy_n(blocks, num_inputs_, places);
        places[num_inputs_] = result.bytes() + offset * ElementSize(result.dtype());
        Execute(places, count);
      });
    };
    context.threads().ParallelFor(walk.num_blocks(), cost_ * static_cast<double>(walk.block_size()),
                                  run_blocks);
    return OkStatus();
  }

  std::vector<Instruction> program_;
  int num_inputs_ = 0;
  int num_registers_ = 0;
  int64_t widest_element_ = 1;
  double cost_ = 0;
};

constexpr OpEntry kOps[] = {
    {.name = "_FusedElementwise",
     .inputs = "inputs: Tin",
     .outputs = "output: Tout",
     .attrs = "Tin: list(type) >= 1; Tout: type; steps: list(func) >= 1; operands: list(int)",
     .shape = BroadcastShape,
     .kernel = KernelOf<FusedKernel>},
};
RN_REGISTER_OPS(kOps);

}  // namespace

std::unique_ptr<ElementwiseKernel> FusableKernel(std::string_view op, const AttrMap& attrs) {
  const StatusOr<const Op*> found = FindOp(op);
  if (!found.ok() || (*found)->entry == nullptr || (*found)->entry->kernel == nullptr) return {};
  std::unique_ptr<Kernel> any = (*found)->entry->kernel();
  if (dynamic_cast<ElementwiseKernel*>(any.get()) == nullptr) return {};
  std::unique_ptr<ElementwiseKernel> kernel(static_cast<ElementwiseKernel*>(any.release()));

  ResourceManager no_resources;
  if (!kernel->Init({attrs, op, op, no_resources}).ok() || !kernel->IsPlainMap()) return {};
  const ElementFunction& function = kernel->function();
  const bool fusable =
      function.refusal == nullptr && function.parameter == nullptr && IsPlain(attrs["T"].AsType());
  return fusable ? std::move(kernel) : nullptr;
}

}  // namespace runnel::math
