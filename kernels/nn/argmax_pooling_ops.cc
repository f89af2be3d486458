// Max pooling that also says where each maximum was, and the backward ops that use those places.
#include <cstring>

#include "core/op/op.h"
#include "kernels/common/arguments/input_shaped.h"
#include "kernels/common/pooling/pooling.h"
#include "kernels/common/pooling/window_types.h"
#include "kernels/common/scalar/combiners.h"

namespace runnel {
namespace {

bool IndicesCountBatch(const AttrMap& attrs) { return attrs["include_batch_in_index"].AsBool(); }

Status MaxPoolWithArgmaxShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape output, PooledShape(context, {}, context.input(0)));
  context.set_output(0, output);
  context.set_output(1, output);
  return OkStatus();
}

Status MaxPoolWithArgmax(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  const Tensor& input = context.input(0);
  Tensor& output = context.output(0);
  RN_ASSIGN_OR_RETURN(const Pooling pooling, PlanPooling(context, {}, input.shape()));
  if (output.num_elements() == 0) return OkStatus();

  Tensor indices(DType::kInt64, output.shape());
  RN_RETURN_IF_ERROR(pooling.LocateMaxima(Widened(input), indices));
  const int64_t period =
      IndicesCountBatch(context.attrs()) ? input.num_elements() : pooling.windows.input_size();
  for (int64_t i = 0; i < output.num_elements(); ++i) {
    int64_t& index = indices.data<int64_t>()[i];
    CopyElements(input, index, output, i, 1);
    index %= period;
  }
  context.set_output(1, Converted(indices, context.output_type(1)));
  return OkStatus();
}

// The backward ops' `argmax` as flat indices into the whole input.
StatusOr<std::vector<int64_t>> CheckedIndices(const KernelContext& context) {
  const Tensor& input = context.input(0);
  const Tensor& argmax = context.input(2);
  std::vector<int64_t> indices = IntsAsVector(argmax);
  const bool count_batch = IndicesCountBatch(context.attrs());
  const int64_t limit = input.shape().Product(count_batch ? 0 : 1);
  const int64_t per_image = argmax.shape().Product(1);
  for (int64_t i = 0; i < argmax.num_elements(); ++i) {
    RN_REQUIRE(indices[i] >= 0 && indices[i] < limit, "argmax must be in [0, ", limit,
               "), but holds ", indices[i]);
    if (!count_batch) indices[i] += i / per_image * limit;
  }
  return indices;
}

// One backward op maps the pooled shape to the input's, and the other maps it back.
template <bool kToInput>
Status BackwardShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape input, context.InputOfRank(0, 4));
  RN_ASSIGN_OR_RETURN(PartialShape pooled, PooledShape(context, {}, input));
  RN_ASSIGN_OR_RETURN(pooled, InputShaped(context, 2, "argmax", pooled));
  context.set_output(0, kToInput ? input : pooled);
  return CheckInputShape(context, 1, "grad", kToInput ? pooled : input);
}

Status MaxPoolGradWithArgmax(KernelContext& context) {
  return RunPooling(context, {}, nullptr, [&](const Pooling&, Tensor& output) -> Status {
    RN_ASSIGN_OR_RETURN(const std::vector<int64_t> indices, CheckedIndices(context));
    const Tensor gradient = Widened(context.input(1));
    std::memset(output.bytes(), 0, output.byte_size());
    return Dispatch<kWindowTypes>(output.dtype(), [&]<typename T>() {
      for (size_t i = 0; i < indices.size(); ++i) {
        T& sum = output.data<T>()[indices[i]];
        sum = scalar::Plus()(sum, gradient.data<T>()[i]);
      }
    });
  });
}

Status MaxPoolGradGradWithArgmax(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  RN_RETURN_IF_ERROR(PlanPooling(context, {}, context.input(0).shape()).status());
  RN_ASSIGN_OR_RETURN(const std::vector<int64_t> indices, CheckedIndices(context));
  for (int64_t i = 0; i < std::ssize(indices); ++i) {
    CopyElements(context.input(1), indices[i], context.output(0), i, 1);
  }
  return OkStatus();
}

Value ApplyBackward(GradientContext& context, std::string_view op, Value argmax) {
  return Apply(op, {context.input(0), context.gradient(), argmax},
               context.attrs().Subset({"ksize", "strides", "padding", "include_batch_in_index"}));
}

void MaxPoolWithArgmaxGradient(GradientContext& context) {
  context.Set(0, ApplyBackward(context, "MaxPoolGradWithArgmax", context.output(1)));
}

void MaxPoolGradWithArgmaxGradient(GradientContext& context) {
  context.Set(1, ApplyBackward(context, "MaxPoolGradGradWithArgmax", context.input(2)));
}

void MaxPoolGradGradWithArgmaxGradient(GradientContext& context) {
  context.Set(1, ApplyBackward(context, "MaxPoolGradWithArgmax", context.input(2)));
}

constexpr std::string_view kBackwardAttrs =
    "ksize: list(int) >= 4; strides: list(int) >= 4; padding: {'SAME', 'VALID'}; "
    "include_batch_in_index: bool = false; Targmax: {int32, int64}; "
    "T: realnumbertype";

constexpr OpEntry kOps[] = {
    {.name = "MaxPoolWithArgmax",
     .inputs = "input: T",
     .outputs = "output: T; argmax: Targmax",
     .attrs = "ksize: list(int) >= 4; strides: list(int) >= 4; "
              "Targmax: {int32, int64} = DT_INT64; padding: {'SAME', 'VALID'}; "
              "include_batch_in_index: bool = false; T: realnumbertype",
     .shape = MaxPoolWithArgmaxShape,
     .kernel = KernelFrom<MaxPoolWithArgmax>,
     .gradient = MaxPoolWithArgmaxGradient},
    {.name = "MaxPoolGradWithArgmax",
     .inputs = "input: T; grad: T; argmax: Targmax",
     .outputs = "output: T",
     .attrs = kBackwardAttrs,
     .shape = BackwardShape<true>,
     .kernel = KernelFrom<MaxPoolGradWithArgmax>,
     .gradient = MaxPoolGradWithArgmaxGradient},
    {.name = "MaxPoolGradGradWithArgmax",
     .inputs = "input: T; grad: T; argmax: Targmax",
     .outputs = "output: T",
     .attrs = kBackwardAttrs,
     .shape = BackwardShape<false>,
     .kernel = KernelFrom<MaxPoolGradGradWithArgmax>,
     .gradient = MaxPoolGradGradWithArgmaxGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
