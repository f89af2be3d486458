// Ops that reorder axes.
#include "core/op/op.h"
#include "kernels/array/arguments.h"
#include "kernels/array/permutation.h"
#include "kernels/common/arguments/index_values.h"
#include "kernels/common/movement/strided_copy.h"

namespace runnel {
namespace {

Status TransposeShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape vector, context.InputOfRank(1, 1));
  RN_ASSIGN_OR_RETURN(const PartialShape input, InputWithRank(context, 0, vector.dim(0)));
  if (!input.has_rank()) return OkStatus();
  if (const Tensor* perm = context.input_value(1)) {
    RN_ASSIGN_OR_RETURN(const Shape axes, ReadAxes(*perm, input.rank()));
    context.set_output(0, Permuted(input.dims(), axes));
  } else {
    context.set_output(0, input.rank() < 2 ? input : PartialShape::OfRank(input.rank()));
  }
  return OkStatus();
}

Status Transpose(KernelContext& context) {
  const Tensor& input = context.input(0);
  RN_ASSIGN_OR_RETURN(const Shape permutation, ReadPermutation(context.input(1), input.rank()));
  context.set_output(0, Transposed(input, permutation, context.threads()));
  return OkStatus();
}

Status ConjugateTranspose(KernelContext& context) {
  RN_RETURN_IF_ERROR(Transpose(context));
  Tensor& output = context.output(0);
  if (!kComplexTypes.contains(output.dtype())) return OkStatus();
  if (!output.is_exclusive()) output = output.Clone();
  return Dispatch<kComplexTypes>(output.dtype(), [&]<typename T>() {
    for (T& value : output.flat<T>()) value = std::conj(value);
  });
}

template <bool kConjugates>
void TransposeGradient(GradientContext& context) {
  const Value perm = context.input(1);
  const Value rank = CastTo(RankOf(context.input(0)), perm.type());
  const Value inverse = Apply("InvertPermutation", {Apply("FloorMod", {perm, rank})});
  context.Set(
      0, Apply(kConjugates ? "ConjugateTranspose" : "Transpose", {context.gradient(), inverse}));
}

Status InvertPermutationShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(PartialShape shape, context.InputOfRank(0, 1));
  context.set_output(0, std::move(shape));
  return OkStatus();
}

Status InvertPermutation(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  return Dispatch<kIndexTypes>(context.output_type(0), [&]<typename T>() -> Status {
    const std::span<const T> x = context.input(0).flat<T>();
    const std::span<T> y = context.output(0).flat<T>();
    std::ranges::fill(y, -1);
    for (int64_t i = 0; i < std::ssize(x); ++i) {
      RN_REQUIRE(x[i] >= 0 && x[i] < std::ssize(x), "x[", i, "] = ", x[i], " is not in [0, ",
                 x.size(), ")");
      RN_REQUIRE(y[x[i]] == -1, x[i], " occurs twice in x");
      y[x[i]] = static_cast<T>(i);
    }
    return OkStatus();
  });
}

constexpr OpEntry TransposeOp(std::string_view name, KernelFactory kernel, GradientRule gradient) {
  return {.name = name,
          .inputs = "x: T; perm: Tperm",
          .outputs = "y: T",
          .attrs = "T: type; Tperm: {int32, int64} = DT_INT32",
          .shape = TransposeShape,
          .kernel = kernel,
          .gradient = gradient};
}

constexpr OpEntry kOps[] = {
    TransposeOp("Transpose", KernelFrom<Transpose>, TransposeGradient<false>),
    TransposeOp("ConjugateTranspose", KernelFrom<ConjugateTranspose>, TransposeGradient<true>),
    {.name = "InvertPermutation",
     .inputs = "x: T",
     .outputs = "y: T",
     .attrs = "T: {int32, int64} = DT_INT32",
     .shape = InvertPermutationShape,
     .kernel = KernelFrom<InvertPermutation>,
     .gradient = NoGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
