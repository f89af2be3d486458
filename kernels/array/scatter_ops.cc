// Ops that write slices into a tensor or a variable by index.
#include "core/op/op.h"
#include "kernels/array/index_tuples.h"
#include "kernels/array/scatter.h"
#include "kernels/array/update_target.h"
#include "kernels/common/device/device_routines.h"
#include "kernels/common/movement/gather.h"
#include "kernels/common/resource/variable_kind.h"

namespace runnel {
namespace {

// For ops whose indices are numbers of rows.
Status CheckRowUpdates(const PartialShape& params, const PartialShape& indices,
                       const PartialShape& updates) {
  RN_REQUIRE(params.rank() != 0, "the variable must have rank 1 or more, but is a scalar");
  if (!params.has_rank() || updates.rank() == 0) return OkStatus();
  const PartialShape expected = ConcatShapes(indices, params.dims().Slice(1));
  RN_REQUIRE(expected.IsCompatibleWith(updates), "updates must be a scalar or have the shape ",
             expected, " (that of indices, then that of a row), but has ", updates);
  return OkStatus();
}

Status ScatterShape(ShapeContext& context) {
  const PartialShape params = VariableShape(context, 0);
  if (context.num_outputs() > 0) context.set_output(0, params);
  return CheckRowUpdates(params, context.input(1), context.input(2));
}

Status ScatterAnywhere(Combiner combiner, const Tensor& updates, const Tensor& rows,
                       int64_t row_size, Tensor& target) {
  if (target.memory() == nullptr) {
    return ScatterRows(combiner, updates, rows.flat<int64_t>(), row_size, target);
  }
  gpu::Scatter(combiner, updates, rows, row_size, target);
  return OkStatus();
}

Status Scatter(KernelContext& context, UpdateTarget target, Combiner combiner) {
  const Tensor& indices = context.input(1);
  const Tensor& updates = context.input(2);
  return UpdateFirstInput(context, target, updates.dtype(), [&](Tensor& params) -> Status {
    RN_RETURN_IF_ERROR(CheckRowUpdates(params.shape(), indices.shape(), updates.shape()));
    RN_ASSIGN_OR_RETURN(const Tensor rows, CheckedIndices(indices, params.dim(0)));
    return ScatterAnywhere(combiner, updates, rows, params.shape().Product(1), params);
  });
}

// For ops whose indices are tuples of coordinates.
Status CheckTupleUpdates(const PartialShape& params, const PartialShape& indices,
                         const PartialShape& updates) {
  RN_REQUIRE(params.rank() != 0 && indices.rank() != 0 && updates.rank() != 0,
             "the tensor, indices and updates must have rank 1 or more, but have the shapes ",
             params, ", ", indices, " and ", updates);
  const bool has_updates = indices.num_elements() > 0 || updates.num_elements() > 0;
  RN_REQUIRE(!has_updates || (params.num_elements() != 0 && indices.num_elements() != 0),
             "indices of shape ", indices, " cannot put updates of shape ", updates,
             " into the shape ", params);
  const int64_t depth = indices.dim(-1);
  if (!params.has_rank() || depth < 0 || indices.rank() < 2) return OkStatus();
  RN_REQUIRE(depth <= params.rank(), "indices of shape ", indices, " hold ", depth,
             " coordinates each, but the tensor has shape ", params);
  const PartialShape expected = ConcatShapes(indices.dims().Slice(0, indices.rank() - 1),
                                             params.dims().Slice(static_cast<int>(depth)));
  RN_REQUIRE(expected.IsCompatibleWith(updates), "updates must have the shape ", expected,
             ", given indices of shape ", indices, " and a tensor of shape ", params, ", but has ",
             updates);
  return OkStatus();
}

Status ScatterTuples(const KernelContext& context, Combiner combiner, const Tensor& indices,
                     const Tensor& updates, Tensor& params) {
  RN_ASSIGN_OR_RETURN(const bool ignore_bad, IgnoresBadIndices(context.attrs()));
  RN_RETURN_IF_ERROR(CheckTupleUpdates(params.shape(), indices.shape(), updates.shape()));
  if (indices.num_elements() == 0) return OkStatus();
  RN_REQUIRE(indices.rank() >= 2, "indices must have rank 2 or more, but has shape ",
             indices.shape());
  const auto depth = static_cast<int>(indices.dim(-1));
  RN_ASSIGN_OR_RETURN(const Tensor rows, RowsOfTuples(indices, indices.num_elements() / depth,
                                                      depth, params.shape(), ignore_bad));
  return ScatterAnywhere(combiner, updates, rows, params.shape().Product(depth), params);
}

Status ScatterNdShape(ShapeContext& context) {
  RN_RETURN_IF_ERROR(context.InputOfRank(2, 1).status());
  RN_ASSIGN_OR_RETURN(const PartialShape shape, context.InputAsShape(2));
  context.set_output(0, shape);
  return CheckTupleUpdates(shape, context.input(0), context.input(1));
}

Status ScatterNd(KernelContext& context) {
  const Tensor& dims = context.input(2);
  RN_REQUIRE(dims.rank() == 1, "shape must be a vector, but has shape ", dims.shape());
  return ScatterTuples(context, Combiner::kAdd, context.input(0), context.input(1),
                       context.AllocateZeros(0, IntsAsShape(dims)));
}

void ScatterNdGradient(GradientContext& context) {
  context.Set(1, Apply("GatherNd", {context.gradient(), context.input(0)},
                       context.attrs().Subset({"bad_indices_policy"})));
}

Status TensorScatterShape(ShapeContext& context) {
  context.set_output(0, context.input(0));
  return CheckTupleUpdates(context.input(0), context.input(1), context.input(2));
}

Status VariableScatterNdShape(ShapeContext& context) {
  const PartialShape params = VariableShape(context, 0);
  if (context.num_outputs() > 0) context.set_output(0, params);
  return CheckTupleUpdates(params, context.input(1), context.input(2));
}

Status ScatterNdInto(KernelContext& context, UpdateTarget target, Combiner combiner) {
  Tensor indices = context.input(1);
  // A variable accepts a vector of indices as tuples of one.
  if (target != UpdateTarget::kTensor && indices.rank() == 1) indices.Reshape({indices.dim(0), 1});
  const Tensor& updates = context.input(2);
  return UpdateFirstInput(context, target, updates.dtype(), [&](Tensor& params) {
    return ScatterTuples(context, combiner, indices, updates, params);
  });
}

// The gradient of a minimum or maximum is shared equally among the values that reach it.
void TensorScatterGradient(GradientContext& context, Combiner combiner) {
  const AttrMap policy = context.attrs().Subset({"bad_indices_policy"});
  const Value gradient = context.gradient();
  const Value indices = context.input(1);
  const Value updates = context.input(2);
  const auto at_indices = [&](Value value) {
    return Apply("GatherNd", {value, CastTo(indices, DType::kInt64)}, policy);
  };
  if (combiner == Combiner::kMin || combiner == Combiner::kMax) {
    const auto ties = [&](Value a, Value b) { return CastTo(Apply("Equal", {a, b}), a.type()); };
    const Value tensor_ties = ties(context.input(0), context.output());
    const Value update_ties = ties(updates, at_indices(context.output()));
    const Value share =
        gradient / Apply("TensorScatterAdd", {tensor_ties, indices, update_ties}, policy);
    context.Set(0, share * tensor_ties);
    context.Set(2, at_indices(share) * update_ties);
    return;
  }
  context.Set(0, combiner == Combiner::kAssign
                     ? Apply("TensorScatterUpdate",
                             {gradient, indices, Apply("ZerosLike", {updates})}, policy)
                     : gradient);
  context.Set(2, combiner == Combiner::kSub ? -at_indices(gradient) : at_indices(gradient));
}

template <auto kScatter, UpdateTarget kTarget, Combiner kCombiner>
Status Bound(KernelContext& context) {
  return kScatter(context, kTarget, kCombiner);
}

template <Combiner kCombiner>
constexpr OpEntry ReferenceOp(std::string_view name, std::string_view attrs) {
  return {.name = name,
          .inputs = "ref: Ref(T); indices: Tindices; updates: T",
          .outputs = "output_ref: Ref(T)",
          .attrs = attrs,
          .effect = Effect::kWritesVariables,
          .dtypes = CombinedTypes(kCombiner),
          .shape = ScatterShape,
          .kernel = KernelFrom<Bound<Scatter, UpdateTarget::kReference, kCombiner>>,
          .gradient = NoGradient};
}

template <Combiner kCombiner>
constexpr OpEntry ResourceOp(std::string_view name) {
  return {.name = name,
          .inputs = "resource: resource; indices: Tindices; updates: dtype",
          .attrs = kCombiner == Combiner::kAssign ? "dtype: type; Tindices: {int32, int64}"
                                                  : "dtype: numbertype; Tindices: {int32, int64}",
          .traits = kStateful,
          .effect = Effect::kWritesVariables,
          .dtypes = CombinedTypes(kCombiner),
          .shape = ScatterShape,
          .kernel = KernelFrom<Bound<Scatter, UpdateTarget::kResource, kCombiner>>,
          .gradient = NoGradient};
}

constexpr std::string_view kAnyTypeNdAttrs =
    "T: type; Tindices: {int32, int64}; use_locking: bool = true; bad_indices_policy: string = ''";
constexpr std::string_view kNumberNdAttrs =
    "T: numbertype; Tindices: {int32, int64}; use_locking: bool = false; "
    "bad_indices_policy: string = ''";

template <Combiner kCombiner>
constexpr OpEntry ReferenceNdOp(std::string_view name) {
  OpEntry op = ReferenceOp<kCombiner>(
      name, kCombiner == Combiner::kAssign ? kAnyTypeNdAttrs : kNumberNdAttrs);
  op.shape = VariableScatterNdShape;
  op.kernel = KernelFrom<Bound<ScatterNdInto, UpdateTarget::kReference, kCombiner>>;
  return op;
}

template <Combiner kCombiner>
constexpr OpEntry ResourceNdOp(std::string_view name) {
  OpEntry op = ResourceOp<kCombiner>(name);
  op.inputs = "ref: resource; indices: Tindices; updates: T";
  op.attrs = kAnyTypeNdAttrs;
  op.shape = VariableScatterNdShape;
  op.kernel = KernelFrom<Bound<ScatterNdInto, UpdateTarget::kResource, kCombiner>>;
  return op;
}

template <Combiner kCombiner>
constexpr OpEntry TensorOp(
    std::string_view name,
    std::string_view attrs = "T: type; Tindices: {int32, int64}; bad_indices_policy: string = ''",
    std::string_view inputs = "tensor: T; indices: Tindices; updates: T") {
  return {.name = name,
          .inputs = inputs,
          .outputs = "output: T",
          .attrs = attrs,
          .dtypes = CombinedTypes(kCombiner),
          .shape = TensorScatterShape,
          .kernel = KernelFrom<Bound<ScatterNdInto, UpdateTarget::kTensor, kCombiner>>,
          .gradient = [](GradientContext& context) { TensorScatterGradient(context, kCombiner); }};
}

constexpr std::string_view kNumberAttrs =
    "T: numbertype; Tindices: {int32, int64}; use_locking: bool = false";
constexpr std::string_view kOrderedAttrs =
    "T: {half, bfloat16, float, double, int32, int64}; Tindices: {int32, int64}; "
    "use_locking: bool = false";

using enum Combiner;

constexpr OpEntry kOps[] = {
    {.name = "ScatterNd",
     .inputs = "indices: Tindices; updates: T; shape: Tindices",
     .outputs = "output: T",
     .attrs = "T: type; Tindices: {int16, int32, int64}; bad_indices_policy: string = ''",
     .dtypes = CombinedTypes(kAdd),
     .shape = ScatterNdShape,
     .kernel = KernelFrom<ScatterNd>,
     .gradient = ScatterNdGradient},
    TensorOp<kAssign>(
        "TensorScatterUpdate",
        "T: type; Tindices: {int16, int32, int64, uint16}; bad_indices_policy: string = ''"),
    TensorOp<kAdd>("TensorScatterAdd"),
    TensorOp<kSub>("TensorScatterSub"),
    TensorOp<kMin>("TensorScatterMin"),
    TensorOp<kMax>("TensorScatterMax"),
    TensorOp<kAdd>(
        "ScatterNdNonAliasingAdd",
        "T: {numbertype, bool}; Tindices: {int32, int64}; bad_indices_policy: string = ''",
        "input: T; indices: Tindices; updates: T"),
    ReferenceOp<kAssign>("ScatterUpdate",
                         "T: type; Tindices: {int32, int64}; use_locking: bool = true"),
    ReferenceOp<kAdd>("ScatterAdd", kNumberAttrs),
    ReferenceOp<kSub>("ScatterSub", kNumberAttrs),
    ReferenceOp<kMul>("ScatterMul", kNumberAttrs),
    ReferenceOp<kDiv>("ScatterDiv", kNumberAttrs),
    ReferenceOp<kMin>("ScatterMin", kOrderedAttrs),
    ReferenceOp<kMax>("ScatterMax", kOrderedAttrs),
    ReferenceNdOp<kAssign>("ScatterNdUpdate"),
    ReferenceNdOp<kAdd>("ScatterNdAdd"),
    ReferenceNdOp<kSub>("ScatterNdSub"),
    ReferenceNdOp<kMin>("ScatterNdMin"),
    ReferenceNdOp<kMax>("ScatterNdMax"),
    ResourceOp<kAssign>("ResourceScatterUpdate"),
    ResourceOp<kAdd>("ResourceScatterAdd"),
    ResourceOp<kSub>("ResourceScatterSub"),
    ResourceOp<kMul>("ResourceScatterMul"),
    ResourceOp<kDiv>("ResourceScatterDiv"),
    ResourceOp<kMin>("ResourceScatterMin"),
    ResourceOp<kMax>("ResourceScatterMax"),
    ResourceNdOp<kAssign>("ResourceScatterNdUpdate"),
    ResourceNdOp<kAdd>("ResourceScatterNdAdd"),
    ResourceNdOp<kSub>("ResourceScatterNdSub"),
    ResourceNdOp<kMin>("ResourceScatterNdMin"),
    ResourceNdOp<kMax>("ResourceScatterNdMax"),
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
