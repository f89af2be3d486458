// Ops that surround a tensor with a constant or with its mirror image.
#include "core/op/op.h"
#include "kernels/array/arguments.h"
#include "kernels/array/margins.h"
#include "kernels/array/scatter.h"
#include "kernels/common/arguments/index_values.h"
#include "kernels/common/movement/strided_copy.h"

namespace runnel {
namespace {

Shape PaddedDims(Shape shape, const Margins& margins) {
  for (int i = 0; i < shape.rank(); ++i) {
    shape[i] = AddDims(shape[i], SaturatingAdd(margins.before[i], margins.after[i]));
  }
  return shape;
}

// The opposite of PaddedDims.
StatusOr<Shape> CroppedDims(Shape shape, const Margins& margins) {
  for (int i = 0; i < shape.rank(); ++i) {
    if (shape[i] < 0) continue;
    const int64_t total = SaturatingAdd(margins.before[i], margins.after[i]);
    RN_REQUIRE(total <= shape[i], "the paddings of axis ", i, " add up to ", total,
               ", which is more than its size ", shape[i]);
    shape[i] -= total;
  }
  return shape;
}

template <auto kResize>
Status ResizedShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape matrix, MergeShapes(context.input(1), {kUnknownDim, 2}));
  RN_ASSIGN_OR_RETURN(const PartialShape input, InputWithRank(context, 0, matrix.dim(0)));
  if (!input.has_rank()) return OkStatus();
  Shape shape = Shape::Filled(input.rank(), kUnknownDim);
  if (const Tensor* paddings = context.input_value(1)) {
    Margins margins;
    RN_RETURN_IF_ERROR(ReadMargins(*paddings, input.rank(), "paddings", margins));
    RN_ASSIGN_OR_RETURN(shape, StatusOr<Shape>(kResize(input.dims(), margins)));
  }
  context.set_output(0, shape);
  return OkStatus();
}

Status Pad(KernelContext& context) {
  const Tensor& input = context.input(0);
  Margins margins;
  RN_RETURN_IF_ERROR(ReadMargins(context.input(1), input.rank(), "paddings", margins));
  const Tensor value =
      context.num_inputs() > 2 ? context.input(2) : Tensor::Zeros(input.dtype(), {});
  RN_RETURN_IF_ERROR(CheckScalar(value.shape(), "constant_values"));
  context.set_output(0, Padded(input, margins.before, PaddedDims(input.shape(), margins), value,
                               context.threads()));
  return OkStatus();
}

void PadGradient(GradientContext& context) {
  const Value input = context.input(0);
  const Value paddings = context.input(1);
  const Value gradient = context.gradient();
  context.Set(0,
              Apply("Slice", {gradient, Column(paddings, 0), ShapeVector(input, paddings.type())}));
  if (context.num_inputs() > 2 && context.wants(2)) {
    const Value in_margin =
        Apply("PadV2", {Apply("ZerosLike", {input}), paddings, ScalarLike(input, 1)});
    context.Set(2, TotalOf(gradient * in_margin));
  }
}

// 1 if the image leaves out the element at the edge, or 0 if it repeats it.
int64_t MirrorGap(const AttrMap& attrs) { return attrs["mode"].AsString() == "REFLECT" ? 1 : 0; }

Status CheckMirrorFits(const Shape& original, const Margins& margins, int64_t gap) {
  for (int i = 0; i < original.rank(); ++i) {
    const int64_t widest = std::max(margins.before[i], margins.after[i]);
    RN_REQUIRE(widest <= original[i] - gap, "a padding of ", widest, " is too wide for axis ", i,
               " of the shape ", original, ": it must be ", gap == 0 ? "at most" : "less than",
               " the dimension");
  }
  return OkStatus();
}

Status MirrorPad(KernelContext& context) {
  const Tensor& input = context.input(0);
  const int64_t gap = MirrorGap(context.attrs());
  Margins margins;
  RN_RETURN_IF_ERROR(ReadMargins(context.input(1), input.rank(), "paddings", margins));
  RN_RETURN_IF_ERROR(CheckMirrorFits(input.shape(), margins, gap));
  Tensor& output = context.Allocate(0, PaddedDims(input.shape(), margins));
  if (output.num_elements() == 0) return OkStatus();

  // The box that is filled grows by one axis at a time, mirroring itself.
  Layout filled = Layout::At(output.shape(), margins.before);
  Shape extent = input.shape();
  CopyBox(extent, input, Layout::Dense(extent), output, filled, context.threads());
  for (int axis = input.rank() - 1; axis >= 0; --axis) {
    const int64_t stride = filled.strides[axis];
    const auto mirror = [&](int64_t count, int64_t last_source, int64_t first_target) {
      Layout source = {filled.offset + last_source * stride, filled.strides};
      source.strides[axis] = -stride;
      extent[axis] = count;
      CopyBox(extent, output, source, output,
              {filled.offset + first_target * stride, filled.strides}, context.threads());
    };
    const int64_t before = margins.before[axis];
    mirror(before, before - 1 + gap, -before);
    mirror(margins.after[axis], input.dim(axis) - 1 - gap, input.dim(axis));
    filled.offset -= before * stride;
    extent[axis] = output.dim(axis);
  }
  return OkStatus();
}

// Adds the two margins of `axis` onto the elements that they mirror, leaving `size` of them.
StatusOr<Tensor> FoldMargins(const Tensor& padded, int axis, int64_t before, int64_t size,
                             int64_t gap) {
  Shape shape = padded.shape();
  shape[axis] = size;
  Tensor folded = Tensor::Zeros(padded.dtype(), shape);
  Tensor rows(DType::kInt64, {padded.shape().Product(0, axis + 1)});
  for (int64_t row = 0; row < rows.num_elements(); ++row) {
    int64_t position = row % padded.dim(axis) - before;
    if (position < 0) position = gap - 1 - position;
    if (position >= size) position = 2 * size - 1 - gap - position;
    rows.data<int64_t>()[row] = row / padded.dim(axis) * size + position;
  }
  RN_RETURN_IF_ERROR(
      ScatterRows(Combiner::kAdd, padded, rows.flat<int64_t>(), shape.Product(axis + 1), folded));
  return folded;
}

Status MirrorPadGrad(KernelContext& context) {
  Tensor result = context.input(0);
  const int64_t gap = MirrorGap(context.attrs());
  Margins margins;
  RN_RETURN_IF_ERROR(ReadMargins(context.input(1), result.rank(), "paddings", margins));
  RN_ASSIGN_OR_RETURN(const Shape shape, CroppedDims(result.shape(), margins));
  RN_RETURN_IF_ERROR(CheckMirrorFits(shape, margins, gap));
  if (result.num_elements() == 0) result = Tensor(result.dtype(), shape);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (result.dim(axis) == shape[axis]) continue;
    RN_ASSIGN_OR_RETURN(result, FoldMargins(result, axis, margins.before[axis], shape[axis], gap));
  }
  context.set_output(0, std::move(result));
  return OkStatus();
}

void MirrorPadGradient(GradientContext& context) {
  context.Set(0, Apply("MirrorPadGrad", {context.gradient(), context.input(1)}, context.attrs()));
}

void MirrorPadGradGradient(GradientContext& context) {
  context.Set(0, Apply("MirrorPad", {context.gradient(), context.input(1)}, context.attrs()));
}

constexpr std::string_view kInputs = "input: T; paddings: Tpaddings";
constexpr std::string_view kPadAttrs = "T: type; Tpaddings: {int32, int64} = DT_INT32";
constexpr std::string_view kMirrorAttrs =
    "T: type; Tpaddings: {int32, int64} = DT_INT32; mode: {'REFLECT', 'SYMMETRIC'}";

constexpr OpEntry kOps[] = {
    {.name = "Pad",
     .inputs = kInputs,
     .outputs = "output: T",
     .attrs = kPadAttrs,
     .shape = ResizedShape<PaddedDims>,
     .kernel = KernelFrom<Pad>,
     .gradient = PadGradient},
    {.name = "PadV2",
     .inputs = "input: T; paddings: Tpaddings; constant_values: T",
     .outputs = "output: T",
     .attrs = kPadAttrs,
     .shape = ResizedShape<PaddedDims>,
     .kernel = KernelFrom<Pad>,
     .gradient = PadGradient},
    {.name = "MirrorPad",
     .inputs = kInputs,
     .outputs = "output: T",
     .attrs = kMirrorAttrs,
     .shape = ResizedShape<PaddedDims>,
     .kernel = KernelFrom<MirrorPad>,
     .gradient = MirrorPadGradient},
    {.name = "MirrorPadGrad",
     .inputs = kInputs,
     .outputs = "output: T",
     .attrs = kMirrorAttrs,
     .dtypes = kNumberTypes,
     .shape = ResizedShape<CroppedDims>,
     .kernel = KernelFrom<MirrorPadGrad>,
     .gradient = MirrorPadGradGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
