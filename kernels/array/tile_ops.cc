// Ops that repeat a tensor.
#include "core/op/op.h"
#include "kernels/array/arguments.h"
#include "kernels/common/arguments/index_values.h"
#include "kernels/common/movement/strided_copy.h"

namespace runnel {
namespace {

StatusOr<int64_t> TiledDim(int axis, int64_t dim, int64_t multiple) {
  RN_REQUIRE(multiple >= 0, "multiples[", axis, "] must not be negative, but is ", multiple);
  return MultiplyDims(dim, multiple);
}

Status TileShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape vector, context.InputOfRank(1, 1));
  RN_ASSIGN_OR_RETURN(PartialShape shape, InputWithRank(context, 0, vector.dim(0)));
  if (!shape.has_rank()) return OkStatus();
  const auto multiples = KnownElements(context, 1, shape.rank());
  for (int i = 0; i < shape.rank(); ++i) {
    int64_t& dim = shape.dims()[i];
    RN_ASSIGN_OR_RETURN(
        dim, multiples[i] ? TiledDim(i, dim, *multiples[i]) : MultiplyDims(dim, kUnknownDim));
  }
  context.set_output(0, std::move(shape));
  return OkStatus();
}

Status Tile(KernelContext& context) {
  const Tensor& input = context.input(0);
  const Tensor& multiples = context.input(1);
  RN_REQUIRE(multiples.rank() == 1 && multiples.dim(0) == input.rank(),
             "multiples must be a vector of ", input.rank(), " numbers, but has shape ",
             multiples.shape());
  // Each axis of the output is read as two: which copy, and where in that copy.
  const Shape strides = input.shape().Strides();
  Shape shape = input.shape();
  Shape extent;
  Layout source;
  const auto add_axis = [&](int64_t size, int64_t stride) {
    if (size == 1) return;
    extent.push_back(size);
    source.strides.push_back(stride);
  };
  for (int i = 0; i < input.rank(); ++i) {
    const int64_t multiple = IntAt(multiples, i);
    RN_ASSIGN_OR_RETURN(shape[i], TiledDim(i, shape[i], multiple));
    add_axis(multiple, 0);
    add_axis(input.dim(i), strides[i]);
  }
  if (shape == input.shape()) {
    context.set_output(0, context.TakeInput(0));
  } else {
    CopyBox(extent, input, source, context.Allocate(0, shape), Layout::Dense(extent),
            context.threads());
  }
  return OkStatus();
}

void TileGradient(GradientContext& context) {
  Builder& builder = context.builder();
  const Value input = context.input(0);
  const Value multiples = context.input(1);
  const Value pairs =
      Apply("Pack", {multiples, ShapeVector(input, multiples.type())}, {{"axis", 1}});
  const Value copies = Apply("Reshape", {context.gradient(), Flattened(pairs)});
  const Value copy_axes = Iota(RankOf(input)) * builder.Int(2);
  context.Set(0, ReshapeLike(Apply("Sum", {copies, copy_axes}), input));
}

// Checks that `input` broadcasts to `shape`, and fills in the unknown dimensions that this decides.
Status BroadcastDims(const Shape& input, Shape& shape) {
  const int added = shape.rank() - input.rank();
  bool fits = added >= 0;
  for (int i = 0; fits && i < input.rank(); ++i) {
    if (input[i] == 1 || input[i] < 0) continue;
    if (shape[added + i] < 0) shape[added + i] = input[i];
    fits = shape[added + i] == input[i];
  }
  RN_REQUIRE(fits, "cannot broadcast the shape ", PartialShape(input), " to ", PartialShape(shape));
  return OkStatus();
}

Status BroadcastToShape(ShapeContext& context) {
  RN_RETURN_IF_ERROR(context.InputOfRank(1, 1).status());
  RN_ASSIGN_OR_RETURN(PartialShape shape, context.InputAsShape(1));
  if (shape.has_rank()) RN_RETURN_IF_ERROR(BroadcastDims(context.input(0).dims(), shape.dims()));
  context.set_output(0, std::move(shape));
  return OkStatus();
}

Status BroadcastTo(KernelContext& context) {
  const Tensor& input = context.input(0);
  const Tensor& dims = context.input(1);
  RN_REQUIRE(dims.rank() == 1, "shape must be a vector, but has shape ", dims.shape());
  Shape shape = IntsAsShape(dims);
  RN_RETURN_IF_ERROR(CountElements(shape).status());
  RN_RETURN_IF_ERROR(BroadcastDims(input.shape(), shape));
  context.set_output(
      0, BoxOf(input, Layout::Broadcast(input.shape(), shape.rank()), shape, context.threads()));
  return OkStatus();
}

void BroadcastToGradient(GradientContext& context) {
  context.Set(0, SumLike(context.gradient(), context.input(0)));
}

constexpr OpEntry kOps[] = {
    {.name = "Tile",
     .inputs = "input: T; multiples: Tmultiples",
     .outputs = "output: T",
     .attrs = "T: type; Tmultiples: {int32, int64} = DT_INT32",
     .shape = TileShape,
     .kernel = KernelFrom<Tile>,
     .gradient = TileGradient},
    {.name = "BroadcastTo",
     .inputs = "input: T; shape: Tidx",
     .outputs = "output: T",
     .attrs = "T: type; Tidx: {int32, int64} = DT_INT32",
     .shape = BroadcastToShape,
     .kernel = KernelFrom<BroadcastTo>,
     .gradient = BroadcastToGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
