// Ops that pick slices of a tensor or a variable by index.
#include <cstring>

#include "core/op/op.h"
#include "kernels/array/arguments.h"
#include "kernels/array/index_tuples.h"
#include "kernels/common/arguments/index_values.h"
#include "kernels/common/device/device_routines.h"
#include "kernels/common/movement/gather.h"
#include "kernels/common/resource/variable_kind.h"

namespace runnel {
namespace {

// Where the ops of this file get `params` from: input 0 itself, or the variable that it names.
struct FromTensor {
  static PartialShape StaticShape(const ShapeContext& context) { return context.input(0); }
  static Value Dims(Value params, DType type) { return ShapeVector(params, type); }
  static StatusOr<Tensor> Read(const KernelContext& context) { return context.input(0); }
};

struct FromVariable {
  static PartialShape StaticShape(const ShapeContext& context) { return VariableShape(context, 0); }
  static Value Dims(Value handle, DType type) {
    return Apply("VariableShape", {handle}, {{"out_type", type}});
  }
  static StatusOr<Tensor> Read(const KernelContext& context) {
    RN_ASSIGN_OR_RETURN(const Variable* variable, ObjectIn<Variable>(context.input(0)));
    return AsSeenBy(VariableKind::kResource,
                    variable->Read(context.output_type(0), context.output_memory(0)));
  }
};

// An op without an axis input gathers along the first axis after the batch axes.
int64_t ImpliedAxis(int64_t batch_dims, int indices_rank) {
  return batch_dims < 0 ? batch_dims + indices_rank : batch_dims;
}

template <typename Source>
Status GatherRule(ShapeContext& context) {
  const PartialShape params = Source::StaticShape(context);
  const PartialShape indices = context.input(1);
  RN_REQUIRE(params.rank() != 0, "params must have rank 1 or more, but is a scalar");
  int64_t batch_dims = context.attrs()["batch_dims"].AsInt();
  std::optional<int64_t> axis = ImpliedAxis(batch_dims, std::max(indices.rank(), 0));
  if (context.num_inputs() > 2) {
    RN_RETURN_IF_ERROR(CheckScalar(context.input(2), "axis"));
    RN_ASSIGN_OR_RETURN(axis, context.InputAsInt(2));
  }
  if (!params.has_rank() || !indices.has_rank()) return OkStatus();

  // Without the axis, only the rank is known, and the last axis is as good as any.
  int64_t axis_or_last = axis.value_or(-1);
  Shape shape;
  RN_RETURN_IF_ERROR(GatherShape(params.dims(), indices.dims(), axis_or_last, batch_dims, shape));
  context.set_output(0, axis ? shape : PartialShape::OfRank(shape.rank()));
  return OkStatus();
}

template <typename Source>
class Gather final : public Kernel {
 public:
  Status Init(const KernelSetup& setup) override {
    batch_dims_ = setup.attrs["batch_dims"].AsInt();
    return OkStatus();
  }

  Status Run(KernelContext& context) const override {
    RN_ASSIGN_OR_RETURN(const Tensor params, Source::Read(context));
    const Tensor& indices = context.input(1);
    int64_t axis = ImpliedAxis(batch_dims_, indices.rank());
    if (context.num_inputs() > 2) {
      RN_REQUIRE(context.input(2).rank() == 0, "axis must be a scalar, but has shape ",
                 context.input(2).shape());
      axis = IntAt(context.input(2), 0);
    }
    RN_ASSIGN_OR_RETURN(context.output(0),
                        Gathered(params, indices, axis, batch_dims_, context.threads()));
    return OkStatus();
  }

 private:
  int64_t batch_dims_ = 0;
};

// Views params as [batch, outer, rows, inner], and the gradient as [batch, outer, picks, inner].
// With `outer` moved out of the way, each batch's picks add into segments of their own.
Value SumAlongAxis(Value gradient, Value indices, Value dims, Value axis, Value batch_dims) {
  Builder& builder = *gradient.builder;
  const Value one = builder.Int(1);
  const Value batch = ProductOf(Subvector(dims, builder.Int(0), batch_dims));
  const Value outer = ProductOf(Subvector(dims, batch_dims, axis));
  const Value rows = ProductOf(Subvector(dims, axis, axis + one));
  const Value inner = ProductOf(Subvector(dims, axis + one, Apply("Size", {dims})));
  const Value picks =
      ProductOf(Subvector(ShapeVector(indices, dims.type()), batch_dims, RankOf(indices)));
  const auto reshaped = [](Value value, const std::vector<Value>& sizes) {
    return Apply("Reshape", {value, Apply("Pack", sizes)});
  };
  const auto swap_middle = [&](Value value) {
    return Apply("Transpose", {value, builder.Ints({0, 2, 1, 3})});
  };
  const Value segments = reshaped(CastTo(indices, dims.type()), {batch, picks}) +
                         Apply("ExpandDims", {Iota(batch) * rows, one});
  const Value sums = Apply(
      "UnsortedSegmentSum",
      {swap_middle(reshaped(gradient, {batch, outer, picks, inner})), segments, batch * rows});
  return Apply("Reshape", {swap_middle(reshaped(sums, {batch, rows, outer, inner})), dims});
}

template <typename Source>
void GatherGradient(GradientContext& context) {
  Builder& builder = context.builder();
  const Value gradient = context.gradient();
  if (!gradient) return;
  const Value indices = context.input(1);
  const Value dims = Source::Dims(context.input(0), DType::kInt64);
  const int64_t given_batch_dims = context.attrs()["batch_dims"].AsInt();
  Value batch_dims = builder.Int(given_batch_dims);
  if (given_batch_dims < 0) batch_dims = batch_dims + RankOf(indices);
  const Value axis =
      context.num_inputs() > 2 ? AxisOf(context.input(0), context.input(2)) : batch_dims;

  if (const std::optional<Tensor> known = axis.constant(); known && IntAt(*known, 0) == 0) {
    const Value rows = Apply("GatherV2", {dims, axis, axis});
    context.Set(0, Apply("UnsortedSegmentSum", {gradient, indices, rows}));
  } else {
    context.Set(0, SumAlongAxis(gradient, indices, dims, axis, batch_dims));
  }
}

// Leaves the rank unknown if the length of the index tuples is.
StatusOr<PartialShape> GatherNdDims(const PartialShape& params, const PartialShape& indices) {
  RN_REQUIRE(params.rank() != 0 && indices.rank() != 0,
             "params and indices must have rank 1 or more, but have the shapes ", params, " and ",
             indices);
  const int64_t depth = indices.dim(-1);
  if (!params.has_rank() || depth < 0) return PartialShape();
  RN_REQUIRE(depth <= params.rank(), "indices of shape ", indices, " hold ", depth,
             " coordinates each, but params has shape ", params);
  return ConcatShapes(indices.dims().Slice(0, indices.rank() - 1),
                      params.dims().Slice(static_cast<int>(depth)));
}

template <typename Source>
Status GatherNdRule(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(PartialShape shape,
                      GatherNdDims(Source::StaticShape(context), context.input(1)));
  context.set_output(0, std::move(shape));
  return OkStatus();
}

template <typename Source>
Status GatherNd(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(const bool ignore_bad, IgnoresBadIndices(context.attrs()));
  RN_ASSIGN_OR_RETURN(const Tensor params, Source::Read(context));
  const Tensor& indices = context.input(1);
  RN_ASSIGN_OR_RETURN(const PartialShape shape, GatherNdDims(params.shape(), indices.shape()));
  const int64_t count = indices.shape().Product(0, indices.rank() - 1);
  RN_REQUIRE(count == 0 || params.num_elements() > 0, "cannot gather ", count,
             " slices from the empty params of shape ", params.shape());
  Tensor& output = context.Allocate(0, shape.dims());
  if (count == 0) return OkStatus();

  const auto depth = static_cast<int>(indices.dim(-1));
  const int64_t row_size = params.shape().Product(depth);
  RN_ASSIGN_OR_RETURN(const Tensor rows,
                      RowsOfTuples(indices, count, depth, params.shape(), ignore_bad));
  if (output.memory() != nullptr) {
    gpu::Gather(params, rows, {1, params.shape().Product(0, depth), count, row_size}, output);
    return OkStatus();
  }
  if (!ignore_bad) {
    GatherRows(params, rows.flat<int64_t>(), row_size, output, context.threads());
    return OkStatus();
  }
  std::memset(output.bytes(), 0, output.byte_size());
  for (int64_t i = 0; i < count; ++i) {
    const int64_t row = rows.data<int64_t>()[i];
    if (row >= 0) CopyElements(params, row * row_size, output, i * row_size, row_size);
  }
  return OkStatus();
}

template <typename Source>
void GatherNdGradient(GradientContext& context) {
  Value indices = CastTo(context.input(1), DType::kInt64);
  Value gradient = context.gradient();
  if (indices.shape().rank() < 2) {  // ScatterNd takes no lone tuple.
    indices = Apply("Pack", {indices});
    gradient = Apply("Pack", {gradient});
  }
  const Value dims = Source::Dims(context.input(0), DType::kInt64);
  context.Set(0, Apply("ScatterNd", {indices, gradient, dims},
                       context.attrs().Subset({"bad_indices_policy"})));
}

constexpr OpEntry kOps[] = {
    {.name = "Gather",
     .inputs = "params: Tparams; indices: Tindices",
     .outputs = "output: Tparams",
     .attrs = "validate_indices: bool = true; Tparams: type; Tindices: {int32, int64}",
     .shape = GatherRule<FromTensor>,
     .kernel = KernelOf<Gather<FromTensor>>,
     .gradient = GatherGradient<FromTensor>},
    {.name = "GatherV2",
     .inputs = "params: Tparams; indices: Tindices; axis: Taxis",
     .outputs = "output: Tparams",
     .attrs = "batch_dims: int = 0; Tparams: type; Tindices: {int16, int32, int64}; "
              "Taxis: {int32, int64}",
     .shape = GatherRule<FromTensor>,
     .kernel = KernelOf<Gather<FromTensor>>,
     .gradient = GatherGradient<FromTensor>},
    {.name = "ResourceGather",
     .inputs = "resource: resource; indices: Tindices",
     .outputs = "output: dtype",
     .attrs = "batch_dims: int = 0; validate_indices: bool = true; dtype: type; "
              "Tindices: {int32, int64}",
     .traits = kStateful,
     .effect = Effect::kReadsVariables,
     .shape = GatherRule<FromVariable>,
     .kernel = KernelOf<Gather<FromVariable>>,
     .gradient = GatherGradient<FromVariable>},
    {.name = "GatherNd",
     .inputs = "params: Tparams; indices: Tindices",
     .outputs = "output: Tparams",
     .attrs = "Tparams: type; Tindices: {int16, int32, int64}; bad_indices_policy: string = ''",
     .shape = GatherNdRule<FromTensor>,
     .kernel = KernelFrom<GatherNd<FromTensor>>,
     .gradient = GatherNdGradient<FromTensor>},
    {.name = "ResourceGatherNd",
     .inputs = "resource: resource; indices: Tindices",
     .outputs = "output: dtype",
     .attrs = "dtype: type; Tindices: {int32, int64}",
     .traits = kStateful,
     .effect = Effect::kReadsVariables,
     .shape = GatherNdRule<FromVariable>,
     .kernel = KernelFrom<GatherNd<FromVariable>>,
     .gradient = GatherNdGradient<FromVariable>},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
