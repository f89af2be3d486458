// Ops that read or write a box of a tensor.
#include "core/op/op.h"
#include "kernels/array/arguments.h"
#include "kernels/array/strided_slice.h"
#include "kernels/array/update_target.h"
#include "kernels/common/arguments/index_values.h"

namespace runnel {
namespace {

// The extent of a slice along an axis of size `dim`, which may be unknown.
StatusOr<int64_t> SliceExtent(int axis, int64_t dim, int64_t begin, int64_t size) {
  RN_REQUIRE(begin >= 0 && size >= -1 && (dim < 0 || (begin <= dim && size <= dim - begin)),
             "a slice with begin ", begin, " and size ", size, " does not fit in axis ", axis,
             " of size ", dim);
  return size == -1 && dim >= 0 ? dim - begin : size;
}

Status SliceShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape begin_shape, context.InputOfRank(1, 1));
  RN_ASSIGN_OR_RETURN(const PartialShape vector, MergeShapes(begin_shape, context.input(2)));
  RN_ASSIGN_OR_RETURN(PartialShape shape, InputWithRank(context, 0, vector.dim(0)));
  if (!shape.has_rank()) return OkStatus();
  const auto begins = KnownElements(context, 1, shape.rank());
  const auto sizes = KnownElements(context, 2, shape.rank());
  for (int i = 0; i < shape.rank(); ++i) {
    int64_t& dim = shape.dims()[i];
    if (sizes[i] && (begins[i] || *sizes[i] != -1)) {
      RN_ASSIGN_OR_RETURN(dim, SliceExtent(i, dim, begins[i].value_or(0), *sizes[i]));
    } else {
      dim = kUnknownDim;
    }
  }
  context.set_output(0, std::move(shape));
  return OkStatus();
}

Status Slice(KernelContext& context) {
  const Tensor& input = context.input(0);
  const Shape vector = {input.rank()};
  RN_REQUIRE(context.input(1).shape() == vector && context.input(2).shape() == vector,
             "begin and size must have the shape ", vector, ", but have ", context.input(1).shape(),
             " and ", context.input(2).shape());
  const Shape begin = IntsAsShape(context.input(1));
  Shape extent = IntsAsShape(context.input(2));
  for (int i = 0; i < input.rank(); ++i) {
    RN_ASSIGN_OR_RETURN(extent[i], SliceExtent(i, input.dim(i), begin[i], extent[i]));
  }
  context.set_output(0, BoxOf(input, Layout::At(input.shape(), begin), extent, context.threads()));
  return OkStatus();
}

void SliceGradient(GradientContext& context) {
  const Value before = context.input(1);
  const Value after = ShapeVector(context.input(0), before.type()) -
                      ShapeVector(context.output(), before.type()) - before;
  const Value paddings = Apply("Pack", {before, after}, {{"axis", 1}});
  context.Set(0, Apply("Pad", {context.gradient(), paddings}));
}

// All strided ops take the subscript as inputs 1 to 3.
class SubscriptKernel : public Kernel {
 public:
  Status Init(const KernelSetup& setup) override {
    masks_ = SliceMasks::FromAttrs(setup.attrs);
    return OkStatus();
  }

 protected:
  Status Select(const KernelContext& context, const Shape& shape, Selection& selection) const {
    const Subscript subscript = {&context.input(1), &context.input(2), &context.input(3),
                                 context.input(3).num_elements(), masks_};
    return ResolveSubscript(shape, subscript, selection);
  }

 private:
  SliceMasks masks_;
};

// Applies `op` to `first`, the subscript of the op that is differentiated, and `rest`.
Value ApplyWithSubscript(GradientContext& context, std::string_view op, Value first,
                         std::initializer_list<Value> rest = {}) {
  std::vector<Value> inputs = {first, context.input(1), context.input(2), context.input(3)};
  inputs.insert(inputs.end(), rest);
  return Apply(op, inputs, context.attrs());
}

Status StridedSliceShape(ShapeContext& context) {
  PartialShape vector = PartialShape::OfRank(1);
  for (const int index : {1, 2, 3}) {
    RN_ASSIGN_OR_RETURN(vector, MergeShapes(vector, context.input(index)));
  }
  const PartialShape input = context.input(0);
  if (!input.has_rank() || !vector.IsFullyKnown()) return OkStatus();
  const Subscript subscript = {context.input_value(1), context.input_value(2),
                               context.input_value(3), vector.dim(0),
                               SliceMasks::FromAttrs(context.attrs())};
  Selection selection;
  RN_RETURN_IF_ERROR(ResolveSubscript(input.dims(), subscript, selection));
  context.set_output(0, selection.shape);
  if (kHandleTypes.contains(context.input_type(0))) {
    context.set_output_handle(0, context.input_handle(0));
  }
  return OkStatus();
}

class StridedSlice final : public SubscriptKernel {
 public:
  Status Run(KernelContext& context) const override {
    const Tensor& input = context.input(0);
    Selection selection;
    RN_RETURN_IF_ERROR(Select(context, input.shape(), selection));
    context.set_output(0, BoxOf(input, selection.layout, selection.shape, context.threads()));
    return OkStatus();
  }
};

void StridedSliceGradient(GradientContext& context) {
  const Value shape = ShapeVector(context.input(0), context.input(1).type());
  context.Set(0, ApplyWithSubscript(context, "StridedSliceGrad", shape, {context.gradient()}));
}

class StridedSliceGrad final : public SubscriptKernel {
 public:
  Status Run(KernelContext& context) const override {
    const Tensor& dims = context.input(0);
    const Tensor& dy = context.input(4);
    RN_REQUIRE(dims.rank() == 1, "shape must be a vector, but has shape ", dims.shape());
    Tensor& output = context.AllocateZeros(0, IntsAsShape(dims));
    Selection selection;
    RN_RETURN_IF_ERROR(Select(context, output.shape(), selection));
    RN_REQUIRE(dy.shape() == selection.shape, "dy has shape ", dy.shape(),
               ", but the slice has shape ", selection.shape);
    CopyBox(dy.shape(), dy, Layout::Dense(dy.shape()), output, selection.layout, context.threads());
    return OkStatus();
  }
};

void StridedSliceGradGradient(GradientContext& context) {
  context.Set(4, ApplyWithSubscript(context, "StridedSlice", context.gradient()));
}

// Whether `value` broadcasts to `shape`, once any surplus leading ones are dropped.
bool FillsShape(const Shape& value, const Shape& shape) {
  for (int back = 1; back <= value.rank(); ++back) {
    const int64_t dim = value[value.rank() - back];
    if (dim != 1 && (back > shape.rank() || dim != shape[shape.rank() - back])) return false;
  }
  return true;
}

template <UpdateTarget kTarget>
class StridedSliceUpdate final : public SubscriptKernel {
 public:
  Status Run(KernelContext& context) const override {
    const Tensor& value = context.input(4);
    return UpdateFirstInput(context, kTarget, value.dtype(), [&](Tensor& target) -> Status {
      Selection selection;
      RN_RETURN_IF_ERROR(Select(context, target.shape(), selection));
      if (selection.shape.num_elements() == 0) return OkStatus();
      RN_REQUIRE(FillsShape(value.shape(), selection.shape), "a value of shape ", value.shape(),
                 " cannot be broadcast to a slice of shape ", selection.shape);
      CopyBox(selection.shape, value, Layout::Broadcast(value.shape(), selection.shape.rank()),
              target, selection.layout, context.threads());
      return OkStatus();
    });
  }
};

void StridedSliceUpdateGradient(GradientContext& context) {
  const Value gradient = context.gradient();
  const Value value = context.input(4);
  if (context.wants(0)) {
    context.Set(0, ApplyWithSubscript(context, "TensorStridedSliceUpdate", gradient,
                                      {ScalarLike(value, 0)}));
  }
  if (context.wants(4)) {
    context.Set(4, SumLike(ApplyWithSubscript(context, "StridedSlice", gradient), value));
  }
}

#define RN_SLICE_MASKS                                                                       \
  "begin_mask: int = 0; end_mask: int = 0; ellipsis_mask: int = 0; new_axis_mask: int = 0; " \
  "shrink_axis_mask: int = 0"
constexpr std::string_view kReadAttrs = "T: type; Index: {int16, int32, int64}; " RN_SLICE_MASKS;
constexpr std::string_view kWriteAttrs = "T: type; Index: {int32, int64}; " RN_SLICE_MASKS;
#undef RN_SLICE_MASKS

constexpr OpEntry kOps[] = {
    {.name = "Slice",
     .inputs = "input: T; begin: Index; size: Index",
     .outputs = "output: T",
     .attrs = "T: type; Index: {int32, int64}",
     .shape = SliceShape,
     .kernel = KernelFrom<Slice>,
     .gradient = SliceGradient},
    {.name = "StridedSlice",
     .inputs = "input: T; begin: Index; end: Index; strides: Index",
     .outputs = "output: T",
     .attrs = kReadAttrs,
     .shape = StridedSliceShape,
     .kernel = KernelOf<StridedSlice>,
     .gradient = StridedSliceGradient},
    {.name = "StridedSliceGrad",
     .inputs = "shape: Index; begin: Index; end: Index; strides: Index; dy: T",
     .outputs = "output: T",
     .attrs = kWriteAttrs,
     .shape = ShapeFromFirstInput,
     .kernel = KernelOf<StridedSliceGrad>,
     .gradient = StridedSliceGradGradient},
    {.name = "TensorStridedSliceUpdate",
     .inputs = "input: T; begin: Index; end: Index; strides: Index; value: T",
     .outputs = "output: T",
     .attrs = kWriteAttrs,
     .shape = UnchangedShape,
     .kernel = KernelOf<StridedSliceUpdate<UpdateTarget::kTensor>>,
     .gradient = StridedSliceUpdateGradient},
    {.name = "StridedSliceAssign",
     .inputs = "ref: Ref(T); begin: Index; end: Index; strides: Index; value: T",
     .outputs = "output_ref: Ref(T)",
     .attrs = kWriteAttrs,
     .effect = Effect::kWritesVariables,
     .shape = UnchangedShape,
     .kernel = KernelOf<StridedSliceUpdate<UpdateTarget::kReference>>,
     .gradient = NoGradient},
    {.name = "ResourceStridedSliceAssign",
     .inputs = "ref: resource; begin: Index; end: Index; strides: Index; value: T",
     .attrs = kWriteAttrs,
     .traits = kStateful,
     .effect = Effect::kWritesVariables,
     .kernel = KernelOf<StridedSliceUpdate<UpdateTarget::kResource>>,
     .gradient = NoGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
