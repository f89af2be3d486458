// Rules that drop or merge ops that only move data. None hides an error that a run would report.
#include "core/op/rewrite.h"
#include "kernels/array/permutation.h"
#include "kernels/array/strided_slice.h"

namespace runnel {
namespace {

bool HasConstantArguments(const MatchedOp& op) {
  return std::all_of(op.inputs.begin() + 1, op.inputs.end(),
                     [](Value input) { return input.constant().has_value(); });
}

bool IsConstantOf(Value value, const Shape& shape, int64_t element) {
  const std::optional<Tensor> constant = value.constant();
  return constant && constant->shape() == shape &&
         std::ranges::count(IntsAsVector(*constant), element) == constant->num_elements();
}

// Whether Reshape can be told `shape`, with a -1 for what is unknown.
bool IsSpellable(const PartialShape& shape) {
  const auto num_unknown = std::ranges::count(shape.dims(), kUnknownDim);
  return shape.has_rank() &&
         (num_unknown == 0 || (num_unknown == 1 && std::ranges::count(shape.dims(), 0) == 0));
}

// These tell whether an op gives back its first input, which has the dimensions `input`.

bool BroadcastIsIdle(const MatchedOp& op, const Shape& input) {
  const std::optional<Tensor> shape = op.inputs[1].constant();
  return shape && shape->rank() == 1 && IntsAsShape(*shape) == input &&
         PartialShape(input).IsFullyKnown();
}

bool TileIsIdle(const MatchedOp& op, const Shape& input) {
  return IsConstantOf(op.inputs[1], {input.rank()}, 1);
}

bool PadIsIdle(const MatchedOp& op, const Shape& input) {
  return IsConstantOf(op.inputs[1], {input.rank(), 2}, 0) &&
         (op.inputs.size() == 2 || op.inputs[2].shape().rank() == 0);
}

bool SliceIsIdle(const MatchedOp& op, const Shape& input) {
  const std::optional<Tensor> size = op.inputs[2].constant();
  return IsConstantOf(op.inputs[1], {input.rank()}, 0) && size &&
         size->shape() == Shape{input.rank()} &&
         std::ranges::equal(IntsAsShape(*size), input,
                            [](int64_t size, int64_t dim) { return size == -1 || size == dim; });
}

bool StridedSliceIsIdle(const MatchedOp& op, const Shape& input) {
  const SliceMasks masks = SliceMasks::FromAttrs(*op.attrs);
  if (masks.new_axis != 0 || masks.shrink_axis != 0 || !HasConstantArguments(op)) return false;
  const Tensor begin = *op.inputs[1].constant();
  const Tensor end = *op.inputs[2].constant();
  const Tensor strides = *op.inputs[3].constant();
  if (!IsConstantOf(op.inputs[3], strides.shape(), 1)) return false;
  // A range that takes all of the longest possible axis takes all of any.
  Shape longest = input;
  std::ranges::replace(longest, kUnknownDim, INT64_MAX);
  Selection selection;
  const Subscript subscript = {&begin, &end, &strides, strides.num_elements(), masks};
  return ResolveSubscript(longest, subscript, selection).ok() && selection.shape == longest;
}

bool EnsureShapeIsIdle(const MatchedOp& op, const Shape& input) {
  const StatusOr<PartialShape> merged = MergeShapes(input, op.attr("shape").AsShape());
  return merged.ok() && merged->dims() == input;
}

template <bool (*kIsIdle)(const MatchedOp&, const Shape&)>
void Bypass(Rewriter& rewriter, const MatchedOp& root) {
  const PartialShape input = root.inputs[0].shape();
  if (input.has_rank() && kIsIdle(root, input.dims())) {
    rewriter.Replace(root.outputs[0], root.inputs[0]);
  }
}

// Takes the place of a Reshape, Squeeze or ExpandDims with nothing, or with a Reshape that skips a
// safe one before it, or that has a constant target.
void SimplifyReshape(Rewriter& rewriter, const MatchedOp& root) {
  const Value output = root.outputs[0];
  const MatchedOp inner = rewriter.Producer(root.inputs[0]);
  const Value source = rewriter.IsSafeReshape(inner) ? inner.inputs[0] : root.inputs[0];
  const bool is_safe = rewriter.IsSafeReshape(root);
  for (const Value input : {root.inputs[0], source}) {
    if (is_safe && rewriter.SameShape(input, output)) return rewriter.Replace(output, input);
  }

  const bool skips = source != root.inputs[0];
  if (root.op != "Reshape" && !skips) return;
  const Value given = root.op == "Reshape" ? root.inputs[1] : Value();
  const std::optional<Tensor> constant = given.constant();
  Value target;
  if (constant && IsSpellable(IntsAsShape(*constant))) {
    target = given;
  } else if (is_safe) {
    const PartialShape shape = output.shape();
    target = IsSpellable(shape) ? rewriter.Ints(shape.dims(), DType::kInt64) : given;
  }
  if (target && (skips || target != given))
    rewriter.Replace(output, Apply("Reshape", {source, target}));
}

std::optional<Shape> ConstantPermutation(const MatchedOp& transpose) {
  const std::optional<Tensor> perm = transpose.inputs[1].constant();
  if (!perm || perm->num_elements() > kMaxRank) return std::nullopt;
  StatusOr<Shape> axes = ReadPermutation(*perm, static_cast<int>(perm->num_elements()));
  return axes.ok() ? std::optional(*std::move(axes)) : std::nullopt;
}

void SimplifyTranspose(Rewriter& rewriter, const MatchedOp& root) {
  const std::optional<Shape> order = ConstantPermutation(root);
  if (!order) return;
  const Value input = root.inputs[0];
  const MatchedOp inner = rewriter.Match(input, "Transpose");
  const std::optional<Shape> inner_order = inner ? ConstantPermutation(inner) : std::nullopt;
  if (inner_order && inner_order->rank() == order->rank()) {
    const Value both = rewriter.Ints(Permuted(*inner_order, *order));
    return rewriter.Replace(root.outputs[0], Apply("Transpose", {inner.inputs[0], both}));
  }

  const PartialShape shape = input.shape();
  if (shape.rank() != order->rank()) return;
  if (std::ranges::is_sorted(*order)) return rewriter.Replace(root.outputs[0], input);
  Shape long_axes;
  for (const int64_t axis : *order) {
    if (shape.dim(axis) != 1) long_axes.push_back(axis);
  }
  if (std::ranges::is_sorted(long_axes) && IsSpellable(shape)) {
    const Value dims = rewriter.Ints(Permuted(shape.dims(), *order), DType::kInt64);
    rewriter.Replace(root.outputs[0], Apply("Reshape", {input, dims}));
  }
}

constexpr RewritePhase kPhase = RewritePhase::kSimplify;

constexpr RewriteEntry kRewrites[] = {
    {"idle_broadcast", kPhase, "BroadcastTo", Bypass<BroadcastIsIdle>},
    {"idle_ensure_shape", kPhase, "EnsureShape", Bypass<EnsureShapeIsIdle>},
    {"idle_pad", kPhase, "Pad PadV2", Bypass<PadIsIdle>},
    {"idle_slice", kPhase, "Slice", Bypass<SliceIsIdle>},
    {"idle_strided_slice", kPhase, "StridedSlice", Bypass<StridedSliceIsIdle>},
    {"idle_tile", kPhase, "Tile", Bypass<TileIsIdle>},
    {"simplify_reshape", kPhase, "Reshape Squeeze ExpandDims", SimplifyReshape},
    {"simplify_transpose", kPhase, "Transpose", SimplifyTranspose},
};
RN_REGISTER_REWRITES(kRewrites);

}  // namespace
}  // namespace runnel
