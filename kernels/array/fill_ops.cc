// Ops that make tensors out of one or two values.
#include "core/op/op.h"
#include "kernels/array/arguments.h"
#include "kernels/common/arguments/index_values.h"
#include "kernels/common/movement/run_copier.h"
#include "kernels/common/movement/strided_copy.h"
#include "kernels/common/variant/variant_value.h"

namespace runnel {
namespace {

Status FillShape(ShapeContext& context) {
  RN_RETURN_IF_ERROR(context.InputOfRank(0, 1).status());
  RN_RETURN_IF_ERROR(CheckScalar(context.input(1), "value"));
  if (const Tensor* dims = context.input_value(0)) {
    const Shape shape = IntsAsShape(*dims);
    RN_REQUIRE(PartialShape(shape).IsFullyKnown(), "dims must not be negative, but is ", shape);
  }
  if (kHandleTypes.contains(context.input_type(1))) {
    context.set_output_handle(0, context.input_handle(1));
  }
  return ShapeFromFirstInput(context);
}

Status Fill(KernelContext& context) {
  const Tensor& dims = context.input(0);
  const Tensor& value = context.input(1);
  RN_REQUIRE(dims.rank() <= 1, "dims must be a vector, but has shape ", dims.shape());
  RN_REQUIRE(value.rank() <= 1 && value.num_elements() == 1,
             "value must be a scalar, but has shape ", value.shape());
  FillWith(value, context.Allocate(0, IntsAsShape(dims)), context.threads());
  return OkStatus();
}

void FillGradient(GradientContext& context) { context.Set(1, TotalOf(context.gradient())); }

Status ZerosLike(KernelContext& context) {
  const Tensor& input = context.input(0);
  if (input.dtype() == DType::kVariant) {
    RN_ASSIGN_OR_RETURN(context.output(0), ZeroValues(input));
  } else {
    context.AllocateZeros(0, input.shape());
  }
  return OkStatus();
}

Status OnesLike(KernelContext& context) {
  const Tensor one = Converted(Tensor::Scalar(1), context.output_type(0));
  FillWith(one, context.AllocateOrReuse(0, context.input(0).shape(), {0}), context.threads());
  return OkStatus();
}

// Zeroes even without `init`, so that no earlier contents of the memory show.
Status Empty(KernelContext& context) {
  const Tensor& dims = context.input(0);
  RN_REQUIRE(dims.rank() == 1, "shape must be a vector, but has shape ", dims.shape());
  context.AllocateZeros(0, IntsAsShape(dims));
  return OkStatus();
}

StatusOr<int> OneHotAxis(const AttrMap& attrs, int indices_rank) {
  const int64_t axis = attrs["axis"].AsInt();
  RN_REQUIRE(axis >= -1 && axis <= indices_rank, "axis must be in [-1, ", indices_rank,
             "], but is ", axis);
  return axis == -1 ? indices_rank : static_cast<int>(axis);
}

Status OneHotShape(ShapeContext& context) {
  RN_RETURN_IF_ERROR(CheckScalar(context.input(1), "depth"));
  RN_RETURN_IF_ERROR(CheckScalar(context.input(2), "on_value"));
  RN_RETURN_IF_ERROR(CheckScalar(context.input(3), "off_value"));
  RN_ASSIGN_OR_RETURN(const std::optional<int64_t> depth, context.InputAsInt(1));
  RN_REQUIRE(depth.value_or(0) >= 0, "depth must not be negative, but is ", *depth);
  PartialShape shape = context.input(0);
  if (!shape.has_rank()) return OkStatus();
  RN_ASSIGN_OR_RETURN(const int axis, OneHotAxis(context.attrs(), shape.rank()));
  shape.dims().insert(axis, depth.value_or(kUnknownDim));
  context.set_output(0, std::move(shape));
  return OkStatus();
}

Status OneHot(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  Tensor& output = context.output(0);
  if (output.num_elements() == 0) return OkStatus();
  FillWith(context.input(3), output, context.threads());

  const Tensor indices = Converted(context.input(0), DType::kInt64);
  RN_ASSIGN_OR_RETURN(const int axis, OneHotAxis(context.attrs(), indices.rank()));
  const int64_t outer = indices.shape().Product(0, axis);
  const int64_t depth = output.dim(axis);
  const int64_t inner = indices.shape().Product(axis);
  const size_t element_size = ElementSize(output.dtype());
  const char* on_value = context.input(2).bytes();
  WithRunCopier(output.dtype(), 1, [&](auto copy) {
    const int64_t* index = indices.data<int64_t>();
    for (int64_t i = 0; i < outer; ++i) {
      for (int64_t j = 0; j < inner; ++j, ++index) {
        if (*index < 0 || *index >= depth) continue;
        copy(on_value, output.bytes() + ((i * depth + *index) * inner + j) * element_size);
      }
    }
  });
  return OkStatus();
}

void OneHotGradient(GradientContext& context) {
  for (const int value : {2, 3}) {
    if (!context.wants(value)) continue;
    const Value gradient = context.gradient();
    const Value holds_value =
        Apply("OneHot",
              {context.input(0), context.input(1), ScalarLike(gradient, value == 2 ? 1 : 0),
               ScalarLike(gradient, value == 3 ? 1 : 0)},
              context.attrs().Subset({"axis"}));
    context.Set(value, TotalOf(gradient * holds_value));
  }
}

constexpr OpEntry kOps[] = {
    {.name = "Fill",
     .inputs = "dims: index_type; value: T",
     .outputs = "output: T",
     .attrs = "T: type; index_type: {int32, int64} = DT_INT32",
     .shape = FillShape,
     .kernel = KernelFrom<Fill>,
     .gradient = FillGradient},
    {.name = "ZerosLike",
     .inputs = "x: T",
     .outputs = "y: T",
     .attrs = "T: type",
     .shape = UnchangedShape,
     .kernel = KernelFrom<ZerosLike>,
     .gradient = NoGradient},
    {.name = "OnesLike",
     .inputs = "x: T",
     .outputs = "y: T",
     .attrs = "T: {realnumbertype, complex64, complex128, bool}",
     .shape = UnchangedShape,
     .kernel = KernelFrom<OnesLike>,
     .gradient = NoGradient},
    {.name = "Empty",
     .inputs = "shape: int32",
     .outputs = "output: dtype",
     .attrs = "dtype: type; init: bool = false",
     .traits = kStateful,
     .effect = Effect::kOtherState,
     .shape = ShapeFromFirstInput,
     .kernel = KernelFrom<Empty>,
     .gradient = NoGradient},
    {.name = "OneHot",
     .inputs = "indices: TI; depth: int32; on_value: T; off_value: T",
     .outputs = "output: T",
     .attrs = "axis: int = -1; T: type; TI: {uint8, int8, int32, int64} = DT_INT64",
     .shape = OneHotShape,
     .kernel = KernelFrom<OneHot>,
     .gradient = OneHotGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
