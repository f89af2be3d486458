// The GPU's kernels for element-wise ops, casts and fused chains.
#include <algorithm>
#include <vector>

#include "kernels/gpu/elementwise.h"
#include "kernels/gpu/tensors.h"

namespace runnel::gpu {
namespace {

// Runs a plan on the op's inputs, whose shapes the op's shape rule checks.
class MapKernel : public Kernel {
 public:
  Status Run(KernelContext& context) const override {
    std::vector<const Tensor*> inputs = InputsOf(context);
    const Shape& first = inputs[0]->shape();
    if (parameter_.has_value()) inputs.push_back(&parameter_);
    const auto is_like_first = [&](const Tensor* x) { return x->shape() == first; };
    if (std::all_of(inputs.begin(), inputs.begin() + context.num_inputs(), is_like_first)) {
      return Map(context, inputs, first);
    }
    RN_ASSIGN_OR_RETURN(const std::vector<PartialShape> shapes, context.RunShapeRule());
    return Map(context, inputs, shapes[0].dims());
  }

 protected:
  static std::vector<const Tensor*> InputsOf(const KernelContext& context) {
    std::vector<const Tensor*> inputs(context.num_inputs());
    for (int i = 0; i < context.num_inputs(); ++i) inputs[i] = &context.input(i);
    return inputs;
  }

  Status Map(KernelContext& context, std::span<const Tensor* const> inputs,
             const Shape& shape) const {
    int donor = 0;
    const auto can_give = [&](const Tensor& x) {
      return x.dtype() == context.output_type(0) && x.shape() == shape && x.is_exclusive();
    };
    while (donor + 1 < context.num_inputs() && !can_give(context.input(donor))) ++donor;
    plan_.Run(inputs, context.AllocateOrReuse(0, shape, {donor}));
    return OkStatus();
  }

  void Plan(int num_inputs, std::span<const MapStep> steps) { plan_ = MapPlan(num_inputs, steps); }

  Status PlanOp(std::string_view op, const AttrMap& attrs) {
    const std::optional<MapStep> step = StepFor(op, attrs);
    if (!step) return Unimplemented("a GPU has no function for ", op, " with these attrs");
    Plan(step->arity, {&*step, 1});
    if (const AttrValue* alpha = attrs.Find("alpha")) parameter_ = Tensor::Scalar(alpha->AsFloat());
    return OkStatus();
  }

 private:
  MapPlan plan_;
  Tensor parameter_;
};

class OneOpKernel : public MapKernel {
 public:
  Status Init(const KernelSetup& setup) override { return PlanOp(setup.op->name(), setup.attrs); }
};

// `vector` with trailing axes of size 1, up to `rank`, so that it broadcasts along them.
Tensor AsColumn(const Tensor& vector, int rank) {
  Shape shape = vector.shape();
  while (shape.rank() < rank) shape.push_back(1);
  return vector.Reshaped(shape);
}

class BiasAddKernel final : public MapKernel {
 public:
  Status Init(const KernelSetup& setup) override {
    channels_first_ = setup.attrs["data_format"].AsString() == "NCHW";
    return PlanOp("AddV2", setup.attrs);
  }

  Status Run(KernelContext& context) const override {
    RN_RETURN_IF_ERROR(context.RunShapeRule().status());
    const Tensor& x = context.input(0);
    const Tensor bias = AsColumn(context.input(1), channels_first_ ? x.rank() - 1 : 1);
    const Tensor* inputs[] = {&x, &bias};
    return Map(context, inputs, x.shape());
  }

 private:
  bool channels_first_ = false;
};

class SelectKernel final : public MapKernel {
 public:
  Status Init(const KernelSetup& setup) override { return PlanOp("SelectV2", setup.attrs); }

  Status Run(KernelContext& context) const override {
    RN_RETURN_IF_ERROR(context.RunShapeRule().status());
    const Tensor condition = AsColumn(context.input(0), context.input(1).rank());
    const Tensor* inputs[] = {&condition, &context.input(1), &context.input(2)};
    return Map(context, inputs, context.input(1).shape());
  }
};

class ClipKernel final : public OneOpKernel {
 public:
  Status Run(KernelContext& context) const override {
    const Shape& shape = context.input(0).shape();
    for (const int index : {1, 2}) {
      const Shape& bound = context.input(index).shape();
      RN_REQUIRE(bound.empty() || bound == shape, "a bound must be a scalar or have the shape ",
                 shape, ", but has ", bound);
    }
    return OneOpKernel::Run(context);
  }
};

class AddNKernel final : public MapKernel {
 public:
  Status Init(const KernelSetup& setup) override {
    const auto count = static_cast<int>(setup.attrs["N"].AsInt());
    std::optional<MapStep> step = StepFor("AddV2", setup.attrs);
    if (!step) return UnsupportedType(setup.attrs["T"].AsType());
    // Narrow floats are rounded once, at the end.
    if (kHalfTypes.contains(step->result_type)) step->result_type = DType::kFloat;
    std::vector<MapStep> steps(count - 1, *step);
    for (int i = 1; i < count; ++i) steps[i - 1].operands = {i == 1 ? 0 : count + i - 2, i};
    if (count > 1) Plan(count, steps);
    return OkStatus();
  }

  Status Run(KernelContext& context) const override {
    if (context.num_inputs() > 1) return MapKernel::Run(context);
    context.set_output(0, context.TakeInput(0));
    return OkStatus();
  }
};

// The steps of a _FusedElementwise. Empty if one has no function here, or the attrs make no sense.
std::vector<MapStep> FusedSteps(const AttrMap& attrs) {
  const std::vector<DType>& input_types = attrs["Tin"].AsTypes();
  const auto is_mapped = [](DType type) { return kMapTypes.contains(type); };
  if (!std::ranges::all_of(input_types, is_mapped)) return {};
  std::span<const int64_t> operands = attrs["operands"].AsInts();
  std::vector<MapStep> steps;
  for (const FunctionValue& op : attrs["steps"].AsFunctions()) {
    std::optional<MapStep> step = StepFor(op.name, op.attrs);
    if (!step || std::ssize(operands) < step->arity) return {};
    for (int i = 0; i < step->arity; ++i) {
      if (operands[i] < 0 || operands[i] >= std::ssize(input_types) + std::ssize(steps)) return {};
      step->operands[i] = static_cast<int>(operands[i]);
    }
    operands = operands.subspan(step->arity);
    steps.push_back(*step);
  }
  if (steps.empty() || steps.back().result_type != attrs["Tout"].AsType()) return {};
  return steps;
}

class FusedKernel final : public MapKernel {
 public:
  Status Init(const KernelSetup& setup) override {
    const std::vector<MapStep> steps = FusedSteps(setup.attrs);
    if (steps.empty()) return Unimplemented("a GPU cannot run these steps");
    Plan(static_cast<int>(setup.attrs["Tin"].AsTypes().size()), steps);
    return OkStatus();
  }
};

// For arithmetic on token ids and masks. Placement keeps that of shapes on the host.
constexpr DTypeSet kElementsAndInt32 = kElements | DTypeSet{DType::kInt32};

constexpr DeviceKernelEntry kKernels[] = {
    {.ops = "Add AddV2 Mul Maximum Minimum Sub SquaredDifference Square Neg Abs Sign Relu "
            "ReluGrad Relu6 Relu6Grad SelectV2 Less LessEqual Greater GreaterEqual LogicalAnd "
            "LogicalOr LogicalNot",
     .dtypes = kElementsAndInt32,
     .kernel = KernelOf<OneOpKernel>},
    {.ops = "Div Reciprocal Sqrt Rsqrt Exp Log Tanh TanhGrad Sigmoid SigmoidGrad Erf LeakyRelu "
            "LeakyReluGrad Floor Ceil Round Pow MulNoNan DivNoNan Xdivy FloorDiv FloorMod "
            "TruncateDiv TruncateMod ReciprocalGrad SqrtGrad RsqrtGrad Expm1 Log1p Xlogy Xlog1py "
            "Sin Cos Tan Asin Acos Atan Atan2 Sinh Cosh Asinh Acosh Atanh Erfc Elu EluGrad Selu "
            "SeluGrad Softplus SoftplusGrad Softsign SoftsignGrad RealDiv Mod Rint Inv InvGrad "
            "_Swish _Gelu IsNan IsInf IsFinite",
     .dtypes = kFloats,
     .kernel = KernelOf<OneOpKernel>},
    {.ops = "Equal NotEqual",
     .dtypes = kElementsAndInt32,
     .accepts = [](const AttrMap& attrs) { return StepFor("Equal", attrs).has_value(); },
     .kernel = KernelOf<OneOpKernel>},
    {.ops = "Cast",
     .accepts = [](const AttrMap& attrs) { return StepFor("Cast", attrs).has_value(); },
     .kernel = KernelOf<OneOpKernel>},
    {.ops = "BiasAdd BiasAddV1", .dtypes = kElementsAndInt32, .kernel = KernelOf<BiasAddKernel>},
    {.ops = "Select", .dtypes = kElementsAndInt32, .kernel = KernelOf<SelectKernel>},
    {.ops = "ClipByValue", .dtypes = kElementsAndInt32, .kernel = KernelOf<ClipKernel>},
    {.ops = "AddN", .dtypes = kElementsAndInt32, .kernel = KernelOf<AddNKernel>},
    {.ops = "_FusedElementwise",
     .accepts = [](const AttrMap& attrs) { return !FusedSteps(attrs).empty(); },
     .kernel = KernelOf<FusedKernel>},
    // The CPU's kernel, through Accumulate.
    {.ops = "AssignAdd AssignSub AssignAddVariableOp AssignSubVariableOp", .dtypes = kNumbers},
};
RN_REGISTER_DEVICE_KERNELS(kKernels);

}  // namespace
}  // namespace runnel::gpu
