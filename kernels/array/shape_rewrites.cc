// Rules that turn what is known of partly known shapes into constants.
#include "core/op/bind_kernel.h"
#include "core/op/rewrite.h"

namespace runnel {
namespace {

void FoldRank(Rewriter& rewriter, const Application& root) {
  const int rank = root.inputs[0].shape().rank();
  if (rank >= 0) rewriter.Replace(root.outputs[0], rewriter.Int(rank));
}

// Separate ops fold, and are merged with their equals, one by one.
void SeparateShapes(Rewriter& rewriter, const Application& root) {
  for (size_t i = 0; i < root.inputs.size(); ++i) {
    rewriter.Replace(root.outputs[i], Apply("Shape", {root.inputs[i]}, *root.attrs));
  }
}

// Some of the dimensions of `tensor`.
struct PickedDims {
  Value tensor;
  // For each output of the op that picks them, the axes that it holds the dimensions of.
  std::vector<Tensor> axes;
};

// Sees whether `op` selects from the result of a Shape, by running it on the numbers of the axes.
std::optional<PickedDims> MatchPickedDims(Rewriter& rewriter, const Application& op) {
  if (op.op != "StridedSlice" && op.op != "Slice" && op.op != "GatherV2" && op.op != "Unpack") {
    return std::nullopt;
  }
  const Application shape = rewriter.Match(op.inputs[0], "Shape");
  const int rank = shape ? shape.inputs[0].shape().rank() : -1;
  if (rank < 0) return std::nullopt;
  Shape axes;
  for (int axis = 0; axis < rank; ++axis) axes.push_back(axis);
  std::vector<Tensor> arguments = {IntTensor(op.inputs[0].type(), {rank}, axes)};
  for (const Value input : std::span(op.inputs).subspan(1)) {
    std::optional<Tensor> constant = input.constant();
    if (!constant || constant->num_elements() > kMaxRank) return std::nullopt;
    arguments.push_back(*std::move(constant));
  }
  StatusOr<std::vector<Tensor>> picked = EvaluateOp(**FindOp(op.op), *op.attrs, arguments);
  if (!picked.ok()) return std::nullopt;
  return PickedDims{shape.inputs[0], *std::move(picked)};
}

void FoldPickedDims(Rewriter& rewriter, const Application& root) {
  const std::optional<PickedDims> picked = MatchPickedDims(rewriter, root);
  if (!picked) return;
  const PartialShape shape = picked->tensor.shape();
  for (size_t i = 0; i < root.outputs.size(); ++i) {
    const Tensor& axes = picked->axes[i];
    Shape dims = IntsAsShape(axes);
    for (int64_t& dim : dims) dim = shape.dim(dim);
    const bool known =
        std::ranges::all_of(dims, [](int64_t dim) { return dim >= 0 && dim <= INT32_MAX; });
    if (known && rewriter.UseCount(root.outputs[i]) > 0) {
      rewriter.Replace(root.outputs[i],
                       rewriter.Constant(IntTensor(axes.dtype(), axes.shape(), dims)));
    }
  }
}

// Whether `size` is the one unknown dimension of `tensor`, as a scalar.
bool IsOpenDimOf(Rewriter& rewriter, Value size, Value tensor) {
  const Application picker = rewriter.Producer(size);
  if (!picker) return false;
  const std::optional<PickedDims> picked = MatchPickedDims(rewriter, picker);
  if (!picked || picked->tensor != tensor) return false;
  const Tensor& axis =
      picked->axes[std::ranges::find(picker.outputs, size) - picker.outputs.begin()];
  return axis.rank() == 0 && tensor.shape().dim(IntAt(axis, 0)) < 0;
}

// The product of all dimensions but the unknown one; 0 unless there is exactly one such.
int64_t KnownProduct(const Shape& dims) {
  if (std::ranges::count(dims, kUnknownDim) != 1) return 0;
  return std::max<int64_t>(SaturatingMul(dims.num_elements(), -1), 0);
}

// Reshape(x, [Shape(x)[0], 4, 5]) is Reshape(x, [-1, 4, 5]) if the rest of x has 20 elements.
void FoldReshapeTarget(Rewriter& rewriter, const Application& root) {
  const Value input = root.inputs[0];
  const Application pack = rewriter.Match(root.inputs[1], "Pack");
  const int64_t product = KnownProduct(input.shape().dims());
  if (!pack || product == 0) return;
  Shape target;
  for (const Value size : pack.inputs) {
    const std::optional<Tensor> constant = size.constant();
    if (constant && constant->rank() == 0 && IntAt(*constant, 0) > 0) {
      target.push_back(IntAt(*constant, 0));
    } else if (IsOpenDimOf(rewriter, size, input)) {
      target.push_back(kUnknownDim);
    } else {
      return;
    }
  }
  if (KnownProduct(target) != product) return;
  rewriter.Replace(root.outputs[0],
                   Apply("Reshape", {input, rewriter.Ints(target, DType::kInt64)}));
}

// Spares computing a tensor of which only the shape matters.
void FillKnownShape(Rewriter& rewriter, const Application& root) {
  const Value like = root.inputs[0];
  if (!kNumberTypes.contains(like.type()) || !like.shape().IsFullyKnown()) return;
  const Value value = ScalarLike(like, root.op == "OnesLike" ? 1 : 0);
  rewriter.Replace(root.outputs[0], Apply("Fill", {ShapeVector(like, DType::kInt64), value}));
}

constexpr RewritePhase kPhase = RewritePhase::kSimplify;

constexpr RewriteEntry kRewrites[] = {
    {"fill_known_shape", kPhase, "ZerosLike OnesLike", FillKnownShape},
    {"fold_picked_dims", kPhase, "StridedSlice Slice GatherV2 Unpack", FoldPickedDims},
    {"fold_rank", kPhase, "Rank", FoldRank},
    {"fold_reshape_target", kPhase, "Reshape", FoldReshapeTarget},
    {"separate_shapes", kPhase, "ShapeN", SeparateShapes},
};
RN_REGISTER_REWRITES(kRewrites);

}  // namespace
}  // namespace runnel
