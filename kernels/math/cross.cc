// The cross product of vectors along the last axis.
#include "kernels/common/iteration/combiners.h"
#include "kernels/common/iteration/elementwise.h"

namespace runnel::math {
namespace {

Status CrossShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape a, context.InputOfRankAtLeast(0, 1));
  RN_ASSIGN_OR_RETURN(const PartialShape shape, MergeShapes(a, context.input(1)));
  RN_REQUIRE(shape.dim(-1) < 0 || shape.dim(-1) == 3, "the last dimension of ", shape,
             " must be 3");
  context.set_output(0, shape);
  return OkStatus();
}

Status Cross(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  Tensor& product = context.output(0);
  return Dispatch<kOrderedTypes>(product.dtype(), [&]<typename T>() {
    for (int64_t start = 0; start < product.num_elements(); start += 3) {
      const T* a = context.input(0).data<T>() + start;
      const T* b = context.input(1).data<T>() + start;
      for (int i = 0; i < 3; ++i) {
        const int j = (i + 1) % 3;
        const int k = (i + 2) % 3;
        product.data<T>()[start + i] =
            static_cast<T>(Wrapping(a[j]) * Wrapping(b[k]) - Wrapping(a[k]) * Wrapping(b[j]));
      }
    }
  });
}

void CrossGradient(GradientContext& context) {
  context.Set(0, Call("Cross", context.input(1), context.gradient()));
  context.Set(1, Call("Cross", context.gradient(), context.input(0)));
}

constexpr OpEntry kOps[] = {
    {.name = "Cross",
     .inputs = "a: T; b: T",
     .outputs = "product: T",
     .attrs = kRealAttr,
     .traits = kHalfThroughFloat,
     .shape = CrossShape,
     .kernel = KernelFrom<Cross>,
     .gradient = CrossGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel::math
