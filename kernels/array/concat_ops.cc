// Ops that join tensors along an axis.
#include "core/op/op.h"
#include "kernels/array/arguments.h"
#include "kernels/common/arguments/index_values.h"
#include "kernels/common/movement/strided_copy.h"

namespace runnel {
namespace {

// Fills output 0 from `count` inputs, each of which holds a part of every one of `rows` rows.
void JoinRows(KernelContext& context, int first_input, int count, int64_t rows) {
  Tensor& output = context.output(0);
  if (output.num_elements() == 0) return;
  const auto width_of = [&](const Tensor& tensor) {
    return rows == 1 ? tensor.num_elements() : tensor.num_elements() / rows;
  };
  const int64_t stride = width_of(output);
  ForEachBandOfRows(output, rows, context.threads(), [&](int64_t first, int64_t height) {
    RowLayout target = {first * stride, stride};
    for (int i = first_input; i < first_input + count; ++i) {
      const Tensor& part = context.input(i);
      const int64_t width = width_of(part);
      CopyRows(height, width, part, {first * width, width}, output, target, context.threads());
      target.offset += width;
    }
  });
}

Status PackShape(ShapeContext& context) {
  PartialShape shape;
  for (int i = 0; i < context.num_inputs(); ++i) {
    RN_ASSIGN_OR_RETURN(shape, MergeShapes(shape, context.input(i)));
  }
  if (!shape.has_rank()) return OkStatus();
  RN_ASSIGN_OR_RETURN(const int axis,
                      CanonicalAxis(context.attrs()["axis"].AsInt(), shape.rank() + 1));
  shape.dims().insert(axis, context.num_inputs());
  context.set_output(0, std::move(shape));
  return OkStatus();
}

class Pack final : public Kernel {
 public:
  Status Init(const KernelSetup& setup) override {
    axis_ = setup.attrs["axis"].AsInt();
    return OkStatus();
  }

  Status Run(KernelContext& context) const override {
    const int count = context.num_inputs();
    Shape shape = context.input(0).shape();
    for (int i = 1; i < count; ++i) {
      RN_REQUIRE(context.input(i).shape() == shape,
                 "all values must have one shape, but value 0 has ", shape, " and value ", i,
                 " has ", context.input(i).shape());
    }
    RN_ASSIGN_OR_RETURN(const int axis, CanonicalAxis(axis_, shape.rank() + 1));
    shape.insert(axis, count);
    if (count == 1) {
      context.set_output(0, context.input(0).Reshaped(shape));
    } else {
      context.Allocate(0, shape);
      JoinRows(context, 0, count, shape.Product(0, axis));
    }
    return OkStatus();
  }

 private:
  int64_t axis_ = 0;
};

void PackGradient(GradientContext& context) {
  const int count = context.num_inputs();
  const std::vector<Value> parts = context.builder().ApplyAll(
      "Unpack", count, {context.gradient()}, {{"num", count}, {"axis", context.attrs()["axis"]}});
  for (int i = 0; i < count; ++i) context.Set(i, parts[i]);
}

// Extends `joined` by `part` along `axis`. Dimensions may be unknown.
Status AppendDims(const Shape& part, int axis, Shape& joined) {
  bool fits = part.rank() == joined.rank();
  for (int i = 0; fits && i < part.rank(); ++i) {
    fits = i == axis || part[i] == joined[i] || part[i] < 0 || joined[i] < 0;
  }
  RN_REQUIRE(fits, "cannot join the shapes ", PartialShape(joined), " and ", PartialShape(part),
             " along axis ", axis, ": all other dimensions must be equal");
  for (int i = 0; i < part.rank(); ++i) {
    joined[i] = i == axis ? AddDims(joined[i], part[i]) : std::max(joined[i], part[i]);
  }
  return OkStatus();
}

// Concat takes the axis before the values, and ConcatV2 after them.
template <int kFirstValue>
int AxisInput(int num_inputs) {
  return kFirstValue == 0 ? num_inputs - 1 : 0;
}

template <int kFirstValue>
Status ConcatShape(ShapeContext& context) {
  const int end = kFirstValue + context.num_inputs() - 1;
  RN_ASSIGN_OR_RETURN(const std::optional<int64_t> given,
                      context.InputAsInt(AxisInput<kFirstValue>(context.num_inputs())));
  int rank = -1;
  for (int i = kFirstValue; i < end && rank < 0; ++i) rank = context.input(i).rank();
  if (rank < 0) return OkStatus();
  RN_REQUIRE(rank > 0, "cannot concatenate scalars; use Pack");

  PartialShape shape = PartialShape::OfRank(rank);
  RN_ASSIGN_OR_RETURN(const int axis, CanonicalAxis(given.value_or(0), rank));
  if (given) shape.dims()[axis] = 0;
  for (int i = kFirstValue; i < end; ++i) {
    RN_ASSIGN_OR_RETURN(const PartialShape part, context.InputOfRank(i, rank));
    if (given) RN_RETURN_IF_ERROR(AppendDims(part.dims(), axis, shape.dims()));
  }
  context.set_output(0, std::move(shape));
  return OkStatus();
}

template <int kFirstValue>
Status Concat(KernelContext& context) {
  const int count = context.num_inputs() - 1;
  RN_ASSIGN_OR_RETURN(const int64_t given,
                      ScalarArgument(context.input(AxisInput<kFirstValue>(count + 1)), "axis"));
  Shape shape = context.input(kFirstValue).shape();
  // Old graphs join scalars into a vector.
  const bool joins_scalars = shape.empty() && given == 0;
  RN_ASSIGN_OR_RETURN(const int axis, CanonicalAxis(given, joins_scalars ? 1 : shape.rank()));
  for (int i = 1; i < count; ++i) {
    RN_RETURN_IF_ERROR(AppendDims(context.input(kFirstValue + i).shape(), axis, shape));
  }
  if (joins_scalars) shape.push_back(count);
  context.Allocate(0, shape);
  JoinRows(context, kFirstValue, count, shape.Product(0, axis));
  return OkStatus();
}

template <int kFirstValue>
void ConcatGradient(GradientContext& context) {
  const int count = context.num_inputs() - 1;
  const Value axis =
      AxisOf(context.input(kFirstValue), context.input(AxisInput<kFirstValue>(count + 1)));
  std::vector<Value> sizes;
  for (int i = 0; i < count; ++i) sizes.push_back(DimOf(context.input(kFirstValue + i), axis));
  const std::vector<Value> parts = context.builder().ApplyAll(
      "SplitV", count, {context.gradient(), Apply("Pack", sizes), axis}, {{"num_split", count}});
  for (int i = 0; i < count; ++i) context.Set(kFirstValue + i, parts[i]);
}

// Each value is one row of the result, with a leading axis of size 1.
Status ParallelConcatShape(ShapeContext& context) {
  const PartialShape& shape = context.attrs()["shape"].AsShape();
  RN_REQUIRE(shape.IsFullyKnown() && shape.dim(0) == context.num_inputs(),
             "shape must be fully known and start with the number of values, ",
             context.num_inputs(), ", but is ", shape);
  Shape row = shape.dims();
  row[0] = 1;
  for (int i = 0; i < context.num_inputs(); ++i) {
    RN_REQUIRE(context.input(i).Admits(row), "value ", i, " must have the shape ", row,
               ", but has ", context.input(i));
  }
  context.set_output(0, shape);
  return OkStatus();
}

Status ParallelConcat(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  JoinRows(context, 0, context.num_inputs(), 1);
  return OkStatus();
}

void ParallelConcatGradient(GradientContext& context) {
  Builder& builder = context.builder();
  const int count = context.num_inputs();
  const std::vector<Value> rows = builder.ApplyAll(
      "Split", count, {builder.Int(0), context.gradient()}, {{"num_split", count}});
  for (int i = 0; i < count; ++i) context.Set(i, rows[i]);
}

Status ConcatOffsetShape(ShapeContext& context) {
  for (int i = 0; i < context.num_outputs(); ++i) context.set_output(i, context.input(i + 1));
  return OkStatus();
}

Status ConcatOffset(KernelContext& context) {
  RN_RETURN_IF_ERROR(CheckScalar(context.input(0).shape(), "concat_dim"));
  Shape joined = IntsAsShape(context.input(1));
  RN_ASSIGN_OR_RETURN(const int axis, CanonicalAxis(IntAt(context.input(0), 0), joined.rank()));
  joined[axis] = 0;
  Shape offset = Shape::Filled(joined.rank(), 0);
  for (int i = 0; i < context.num_outputs(); ++i) {
    const Tensor& part = context.input(i + 1);
    RN_REQUIRE(part.rank() == 1, "shape ", i, " must be a vector, but has shape ", part.shape());
    offset[axis] = joined[axis];
    RN_RETURN_IF_ERROR(AppendDims(IntsAsShape(part), axis, joined));
    context.set_output(i, IntTensor(part.dtype(), part.shape(), offset));
  }
  return OkStatus();
}

constexpr OpEntry kOps[] = {
    {.name = "Pack",
     .inputs = "values: N * T",
     .outputs = "output: T",
     .attrs = "N: int >= 1; T: type; axis: int = 0",
     .shape = PackShape,
     .kernel = KernelOf<Pack>,
     .gradient = PackGradient},
    {.name = "Concat",
     .inputs = "concat_dim: int32; values: N * T",
     .outputs = "output: T",
     .attrs = "N: int >= 2; T: type",
     .shape = ConcatShape<1>,
     .kernel = KernelFrom<Concat<1>>,
     .gradient = ConcatGradient<1>},
    {.name = "ConcatV2",
     .inputs = "values: N * T; axis: Tidx",
     .outputs = "output: T",
     .attrs = "N: int >= 2; T: type; Tidx: {int32, int64} = DT_INT32",
     .shape = ConcatShape<0>,
     .kernel = KernelFrom<Concat<0>>,
     .gradient = ConcatGradient<0>},
    {.name = "ParallelConcat",
     .inputs = "values: N * T",
     .outputs = "output: T",
     .attrs = "N: int >= 1; T: type; shape: shape",
     .shape = ParallelConcatShape,
     .kernel = KernelFrom<ParallelConcat>,
     .gradient = ParallelConcatGradient},
    {.name = "ConcatOffset",
     .inputs = "concat_dim: int32; shape: N * shape_type",
     .outputs = "offset: N * shape_type",
     .attrs = "N: int >= 2; shape_type: {int32, int64} = DT_INT32",
     .shape = ConcatOffsetShape,
     .kernel = KernelFrom<ConcatOffset>,
     .gradient = NoGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
