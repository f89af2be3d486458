// Turns the steps of a _FusedElementwise into a program on blocks of scratch memory, and runs it.
#include "kernels/fusion/fused_elementwise.h"

#include <algorithm>
#include <array>
#include <vector>

#include "core/base/arithmetic.h"
#include "core/op/registry.h"
#include "core/op/resource.h"
#include "kernels/fusion/merge_steps.h"
#include "kernels/simd/convert/loops.h"

namespace runnel::math {
namespace {

// Operands are places: the inputs, then the output, then the registers, each of which is a block
// of scratch memory.
struct Instruction {
  ElementLoop loop;
  uint16_t operands[3];
  uint16_t result;
};

// An input may be widened. A step's result may be both rounded and narrowed.
constexpr int kMaxPlaces = 2 * kMaxFusedInputs + 1 + 3 * kMaxFusedSteps;

const simd::NarrowFloatLoops& LoopsOf(DType type) {
  const auto& loops = simd::Loops<simd::ConversionLoops>();
  return type == DType::kHalf ? loops.half : loops.bfloat16;
}

void Execute(std::span<const Instruction> program, const void* const* places, int64_t count) {
  for (const auto& [loop, operands, result] : program) {
    loop(places[operands[0]], places[operands[1]], places[operands[2]],
         const_cast<void*>(places[result]), count);
  }
}

// If all that a program does with an input of this narrow type is to widen it for later steps, this
// makes it take the input in float instead.
bool TakeInFloat(std::vector<Instruction>& program, uint16_t input, DType type) {
  const auto reads = [&](const Instruction& step) {
    return std::ranges::count(step.operands, input) > 0;
  };
  const auto widening = std::ranges::find_if(program, reads);
  if (std::ranges::count_if(program, reads) != 1 || widening + 1 == program.end() ||
      widening->loop != LoopsOf(type).to_float) {
    return false;
  }
  const uint16_t widened = widening->result;
  for (auto step = program.erase(widening); step != program.end(); ++step) {
    std::ranges::replace(step->operands, widened, input);
    if (step->result == widened) break;
  }
  return true;
}

// Turns steps into instructions. Their operands number the inputs, and then the instructions.
//
// A step on half or bfloat16 computes in float and rounds its result, as the op does on its own.
// Between such steps the values stay floats.
class Assembler {
 public:
  explicit Assembler(const std::vector<DType>& input_types)
      : num_inputs_(static_cast<int>(input_types.size())), types_(input_types) {
    for (int i = 0; i < num_inputs_; ++i) values_.push_back({input_types[i], i});
  }

  // Consumes the step's operands. The last step's result is that of the last instruction.
  Status Append(const FunctionValue& step, std::span<const int64_t>& operands, bool is_last) {
    RN_ASSIGN_OR_RETURN(const FusedStep checked, CheckStep(step, operands, types_));
    const ElementFunction& function = checked.function;
    std::array<Forms*, 3> inputs = {};
    for (int i = 0; i < 3; ++i) inputs[i] = &values_[operands[std::min(i, function.arity - 1)]];
    operands = operands.subspan(function.arity);
    const bool only_renames =
        step.name == "Cast" && !is_last &&
        (kHalfTypes.contains(inputs[0]->type) || kHalfTypes.contains(function.result_type));
    values_.push_back(only_renames ? Recast(*inputs[0], function.result_type)
                                   : Call(function, inputs, checked.computes_in_float));
    types_.push_back(values_.back().type);
    if (is_last) Stored(values_.back());
    return OkStatus();
  }

  DType result_type() const { return values_.back().type; }
  const std::vector<Instruction>& program() const { return program_; }
  int64_t widest_element() const { return widest_element_; }
  double cost() const { return cost_; }

 private:
  static constexpr int kAbsent = -1;
  static constexpr float kConversionCost = 0.125F;

  // The numbers under which instructions find one value. Each form is made when first needed.
  struct Forms {
    DType type;
    int stored = kAbsent;     // In its own type.
    int widened = kAbsent;    // A half or bfloat16 as a float.
    int unrounded = kAbsent;  // The float that rounds to a half or bfloat16.
  };

  int Emit(ElementLoop loop, std::array<int, 3> operands, DType result_type, float cost) {
    Instruction& instruction = program_.emplace_back(Instruction{.loop = loop});
    std::ranges::copy(operands, instruction.operands);
    widest_element_ = std::max<int64_t>(widest_element_, ElementSize(result_type));
    cost_ += cost;
    return num_inputs_ + static_cast<int>(program_.size()) - 1;
  }

  int Convert(ElementLoop loop, int operand, DType result_type) {
    return Emit(loop, {operand, operand, operand}, result_type, kConversionCost);
  }

  int Stored(Forms& value) {
    if (value.stored == kAbsent) {
      value.stored = Convert(LoopsOf(value.type).from_float, value.unrounded, value.type);
    }
    return value.stored;
  }

  int Widened(Forms& value) {
    if (!kHalfTypes.contains(value.type)) return value.stored;
    if (value.widened == kAbsent) {
      const simd::NarrowFloatLoops& loops = LoopsOf(value.type);
      value.widened = value.unrounded == kAbsent
                          ? Convert(loops.to_float, value.stored, DType::kFloat)
                          : Convert(loops.round, value.unrounded, DType::kFloat);
    }
    return value.widened;
  }

  // Between float and half or bfloat16.
  Forms Recast(Forms& value, DType type) {
    if (type == DType::kFloat) return {.type = type, .stored = Widened(value)};
    return {.type = type, .unrounded = value.stored};
  }

  Forms Call(const ElementFunction& function, std::array<Forms*, 3> inputs, bool in_float) {
    std::array<int, 3> operands = {};
    for (int i = 0; i < 3; ++i) operands[i] = in_float ? Widened(*inputs[i]) : Stored(*inputs[i]);
    const int result = Emit(function.loop, operands, function.result_type, function.cost);
    if (in_float && function.result_type == DType::kFloat) {
      return {.type = inputs[function.arity - 1]->type, .unrounded = result};
    }
    return {.type = function.result_type, .stored = result};
  }

  int num_inputs_;
  std::vector<DType> types_;   // Those of the values.
  std::vector<Forms> values_;  // The inputs, and then the result of each step.
  std::vector<Instruction> program_;
  int64_t widest_element_ = 1;
  double cost_ = 0;
};

class FusedKernel final : public ElementMapKernel {
 public:
  Status Init(const KernelSetup& setup) override {
    const std::vector<DType> types = setup.attrs["Tin"].AsTypes();
    const std::vector<FunctionValue>& steps = setup.attrs["steps"].AsFunctions();
    RN_REQUIRE(types.size() <= kMaxFusedInputs && steps.size() <= kMaxFusedSteps,
               "too many inputs or steps: ", types.size(), " and ", steps.size());
    num_inputs_ = static_cast<int>(types.size());
    std::span<const int64_t> operands = setup.attrs["operands"].AsInts();
    Assembler assembler(types);
    for (const FunctionValue& step : steps) {
      RN_RETURN_IF_ERROR(assembler.Append(step, operands, &step == &steps.back()));
    }
    RN_REQUIRE(assembler.result_type() == setup.attrs["Tout"].AsType(), "the last step gives ",
               assembler.result_type());
    program_ = assembler.program();
    widest_element_ = assembler.widest_element();
    cost_ = assembler.cost();
    MergeSteps();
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
  // An instruction that another has taken in is left without a loop.
  void MergeSteps() {
    std::vector<int> readers(num_inputs_ + program_.size());
    for (const auto& [loop, operands, result] : program_) {
      ++readers[operands[0]];
      if (operands[1] != operands[0]) ++readers[operands[1]];
      if (operands[2] != operands[0] && operands[2] != operands[1]) ++readers[operands[2]];
    }
    for (Instruction& second : program_) {
      for (const int value : {second.operands[0], second.operands[1]}) {
        if (value < num_inputs_ || readers[value] != 1) continue;
        Instruction& first = program_[value - num_inputs_];
        if (MergeInto(second, first, value)) first.loop = nullptr;
      }
    }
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
      if (instruction.loop == nullptr) continue;
      instruction.result = assign(result_places[i]);
      for (uint16_t& operand : instruction.operands) {
        if (operand >= num_inputs_) operand = assign(result_places[operand - num_inputs_]);
      }
      if (instruction.result != num_inputs_) vacant.push_back(instruction.result);
    }
    std::erase_if(program_, [](const Instruction& merged) { return merged.loop == nullptr; });
  }

  int64_t RegisterSize(int64_t count) const {
    return RoundUp(count * widest_element_, kBufferAlignment);
  }

  void PlaceRegisters(Scratch& scratch, int64_t count, const void** places) const {
    for (int i = 0; i < num_registers_; ++i) {
      places[num_inputs_ + 1 + i] = scratch.data() + i * RegisterSize(count);
    }
  }

  // `places` holds the inputs already.
  void RunOneBlock(const void** places, void* output, int64_t count) const {
    Scratch scratch(num_registers_ * RegisterSize(count));
    PlaceRegisters(scratch, count, places);
    places[num_inputs_] = output;
    Execute(program_, places, count);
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

    const auto is_repeated_and_narrow = [&](const Tensor* x) {
      constexpr int64_t kMinSpared = 4096;
      return kHalfTypes.contains(x->dtype()) &&
             4 * x->num_elements() + kMinSpared <= shape.num_elements();
    };
    if (std::ranges::none_of(inputs, is_repeated_and_narrow)) {
      Walk(program_, inputs, result, context.threads());
      return OkStatus();
    }
    // An input that repeats is widened once, and not for every block.
    std::vector<Instruction> program = program_;
    std::vector<Tensor> widened(num_inputs_);
    std::vector<const Tensor*> operands(inputs.begin(), inputs.end());
    for (int i = 0; i < num_inputs_; ++i) {
      if (!is_repeated_and_narrow(inputs[i]) || !TakeInFloat(program, i, inputs[i]->dtype()))
        continue;
      widened[i] = Tensor(DType::kFloat, inputs[i]->shape());
      LoopsOf(inputs[i]->dtype())
          .to_float(inputs[i]->bytes(), nullptr, nullptr, widened[i].bytes(),
                    widened[i].num_elements());
      operands[i] = &widened[i];
    }
    Walk(program, operands, result, context.threads());
    return OkStatus();
  }

  void Walk(std::span<const Instruction> program, Operands inputs, Tensor& result,
            ThreadPool& threads) const {
    const BlockWalk walk(result.shape(), inputs);
    const auto run_blocks = [&](int64_t begin, int64_t end) {
      const void* places[kMaxPlaces];
      Scratch scratch(num_registers_ * RegisterSize(walk.block_size()));
      PlaceRegisters(scratch, walk.block_size(), places);
      walk.Visit(begin, end, [&](const void* const* blocks, int64_t offset, int64_t count) {
        std::copy_n(blocks, num_inputs_, places);
        places[num_inputs_] = result.bytes() + offset * ElementSize(result.dtype());
        Execute(program, places, count);
      });
    };
    threads.ParallelFor(walk.num_blocks(), cost_ * static_cast<double>(walk.block_size()),
                        run_blocks);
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

bool ComputesInFloat(std::string_view op, const AttrMap& attrs) {
  if (!kHalfTypes.contains(attrs["T"].AsType())) return false;
  const StatusOr<const Op*> found = FindOp(op);
  return found.ok() && (*found)->Has(kHalfThroughFloat);
}

std::unique_ptr<ElementwiseKernel> FusableKernel(std::string_view op, const AttrMap& attrs) {
  if (ComputesInFloat(op, attrs)) {
    AttrMap in_float = attrs;
    in_float.Set("T", DType::kFloat);
    return FusableKernel(op, in_float);
  }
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

StatusOr<FusedStep> CheckStep(const FunctionValue& step, std::span<const int64_t> operands,
                              std::span<const DType> types) {
  RN_ASSIGN_OR_RETURN(const Op* op, FindOp(step.name));
  AttrMap attrs = step.attrs;
  RN_RETURN_IF_ERROR(CompleteAttrs(op->signature, attrs));
  if (auto declared = WithoutUndeclaredAttrs(*op, attrs)) attrs = *declared;
  const std::unique_ptr<ElementwiseKernel> kernel = FusableKernel(step.name, attrs);
  RN_REQUIRE(kernel != nullptr, step.name, " cannot be fused");
  const ElementFunction& function = kernel->function();
  RN_REQUIRE(std::ssize(operands) >= function.arity, step.name, " lacks operands");
  DType own_types[3];
  for (int i = 0; i < function.arity; ++i) {
    RN_REQUIRE(operands[i] >= 0 && operands[i] < std::ssize(types), "there is no value ",
               operands[i], " yet");
    own_types[i] = types[operands[i]];
  }
  RN_RETURN_IF_ERROR(CheckInputTypes(op->signature, attrs, std::span(own_types, function.arity)));
  return FusedStep{function, ComputesInFloat(step.name, attrs)};
}

}  // namespace runnel::math
