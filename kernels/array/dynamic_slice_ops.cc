// XLA's ops that read or write a box at a computed corner, as the caches of decoding loops do.
// A corner that would put the box outside the tensor is moved until the box fits.
#include <algorithm>

#include "core/op/op.h"
#include "kernels/array/arguments.h"
#include "kernels/array/update_target.h"
#include "kernels/common/movement/strided_copy.h"

namespace runnel {
namespace {

// Either size may be unknown.
Status CheckFits(int axis, int64_t extent, int64_t dim) {
  RN_REQUIRE(dim < 0 || extent <= dim, "a slice of size ", extent, " does not fit in axis ", axis,
             " of size ", dim);
  return OkStatus();
}

Status CheckNotNegative(int axis, int64_t extent) {
  RN_REQUIRE(extent >= 0, "the slice has the negative size ", extent, " along axis ", axis);
  return OkStatus();
}

// Where a box of the size `extent` lies in a tensor of `shape`, if it starts as near to `start` as
// it can.
StatusOr<Layout> NearestBox(const Shape& shape, const Tensor& start, const Shape& extent) {
  RN_REQUIRE(start.shape() == Shape{shape.rank()}, "an input of shape ", shape,
             " needs one start index for each axis, but they have shape ", start.shape());
  RN_REQUIRE(extent.rank() == shape.rank(), "a slice of shape ", extent,
             " must have the rank of the input, whose shape is ", shape);
  Shape corner = IntsAsShape(start);
  for (int i = 0; i < shape.rank(); ++i) {
    RN_RETURN_IF_ERROR(CheckNotNegative(i, extent[i]));
    RN_RETURN_IF_ERROR(CheckFits(i, extent[i], shape[i]));
    corner[i] = std::clamp<int64_t>(corner[i], 0, shape[i] - extent[i]);
  }
  return Layout::At(shape, corner);
}

Status DynamicSliceShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape start, context.InputOfRank(1, 1));
  RN_ASSIGN_OR_RETURN(const PartialShape vector, MergeShapes(start, context.input(2)));
  RN_ASSIGN_OR_RETURN(PartialShape shape, InputWithRank(context, 0, vector.dim(0)));
  if (!shape.has_rank()) return OkStatus();
  const auto sizes = KnownElements(context, 2, shape.rank());
  for (int i = 0; i < shape.rank(); ++i) {
    if (sizes[i]) {
      RN_RETURN_IF_ERROR(CheckNotNegative(i, *sizes[i]));
      RN_RETURN_IF_ERROR(CheckFits(i, *sizes[i], shape.dim(i)));
    }
    shape.dims()[i] = sizes[i].value_or(kUnknownDim);
  }
  context.set_output(0, std::move(shape));
  return OkStatus();
}

Status DynamicSlice(KernelContext& context) {
  const Tensor& input = context.input(0);
  const Tensor& sizes = context.input(2);
  RN_REQUIRE(sizes.shape() == Shape{input.rank()}, "an input of shape ", input.shape(),
             " needs one size for each axis, but they have shape ", sizes.shape());
  const Shape extent = IntsAsShape(sizes);
  RN_ASSIGN_OR_RETURN(const Layout box, NearestBox(input.shape(), context.input(1), extent));
  context.set_output(0, BoxOf(input, box, extent, context.threads()));
  return OkStatus();
}

void DynamicSliceGradient(GradientContext& context) {
  const Value zeros = Apply("ZerosLike", {context.input(0)});
  context.Set(0, Apply("XlaDynamicUpdateSlice", {zeros, context.gradient(), context.input(1)}));
}

Status DynamicUpdateSliceShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape start, context.InputOfRank(2, 1));
  RN_ASSIGN_OR_RETURN(PartialShape shape, InputWithRank(context, 0, start.dim(0)));
  RN_ASSIGN_OR_RETURN(const PartialShape update, InputWithRank(context, 1, shape.rank()));
  for (int i = 0; i < shape.rank(); ++i)
    RN_RETURN_IF_ERROR(CheckFits(i, update.dim(i), shape.dim(i)));
  context.set_output(0, std::move(shape));
  return OkStatus();
}

// Where nothing else uses the input, it costs only the update's elements.
Status DynamicUpdateSlice(KernelContext& context) {
  const Tensor& update = context.input(1);
  const Shape& extent = update.shape();
  RN_ASSIGN_OR_RETURN(const Layout box,
                      NearestBox(context.input(0).shape(), context.input(2), extent));
  return UpdateFirstInput(context, UpdateTarget::kTensor, update.dtype(), [&](Tensor& target) {
    CopyBox(extent, update, Layout::Dense(extent), target, box, context.threads());
    return OkStatus();
  });
}

void DynamicUpdateSliceGradient(GradientContext& context) {
  const Value update = context.input(1);
  const Value start = context.input(2);
  if (context.wants(0)) {
    const Value zeros = Apply("ZerosLike", {update});
    context.Set(0, Apply("XlaDynamicUpdateSlice", {context.gradient(), zeros, start}));
  }
  if (context.wants(1)) {
    const Value sizes = ShapeVector(update, start.type());
    context.Set(1, Apply("XlaDynamicSlice", {context.gradient(), start, sizes}));
  }
}

constexpr OpEntry kOps[] = {
    {.name = "XlaDynamicSlice",
     .inputs = "input: T; start_indices: Tindices; size_indices: Tindices",
     .outputs = "output: T",
     .attrs = "T: type; Tindices: {int32, int64}",
     .shape = DynamicSliceShape,
     .kernel = KernelFrom<DynamicSlice>,
     .gradient = DynamicSliceGradient},
    {.name = "XlaDynamicUpdateSlice",
     .inputs = "input: T; update: T; indices: Tindices",
     .outputs = "output: T",
     .attrs = "T: type; Tindices: {int32, int64}",
     .shape = DynamicUpdateSliceShape,
     .kernel = KernelFrom<DynamicUpdateSlice>,
     .gradient = DynamicUpdateSliceGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
