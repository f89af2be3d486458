// Ops that give the same memory under another shape or type.
#include "core/op/gradient_refusal.h"
#include "core/op/op.h"

namespace runnel {
namespace {

Status ForwardReshaped(KernelContext& context, const Shape& shape) {
  context.set_output(0, context.TakeInput(0));
  context.output(0).Reshape(shape);
  return OkStatus();
}

void ReshapeGradient(GradientContext& context) {
  context.Set(0, ReshapeLike(context.gradient(), context.input(0)));
}

// Replaces the -1 in `wanted`, if there is one, so that it has as many elements as `input`. If
// `wanted` holds a zero, the other dimensions on both sides decide.
Status CompleteShape(const Shape& input, Shape& wanted) {
  int64_t* open_dim = nullptr;
  int64_t given_product = 1;
  bool has_zero = false;
  for (int64_t& dim : wanted) {
    RN_REQUIRE(dim >= -1, "the shape ", wanted, " has a negative dimension other than -1");
    RN_REQUIRE(dim != -1 || open_dim == nullptr, "the shape ", wanted, " has more than one -1");
    if (dim == -1) open_dim = &dim;
    if (dim > 0) given_product = SaturatingMul(given_product, dim);
    has_zero |= dim == 0;
  }
  const int64_t size = input.num_elements();
  int64_t open_size = 1;
  if (open_dim != nullptr) {
    for (const int64_t dim : input) {
      if (dim > 0 || !has_zero) open_size = SaturatingMul(open_size, dim);
    }
    open_size /= given_product;
  }
  RN_REQUIRE(size == (has_zero ? 0 : SaturatingMul(open_size, given_product)),
             "cannot reshape a tensor of shape ", input, " (", size, " elements) to ", wanted);
  if (open_dim != nullptr) *open_dim = open_size;
  return OkStatus();
}

Status ReshapeShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(PartialShape shape, context.InputAsShape(1));
  const PartialShape input = context.input(0);
  if (shape.has_rank() && input.IsFullyKnown()) {
    // A size that is not known yet is determined just as a -1 is, except in an empty tensor.
    const int64_t num_open = std::ranges::count(shape.dims(), kUnknownDim);
    const bool has_zero = std::ranges::count(shape.dims(), 0) > 0;
    if (num_open == 0 || (num_open == 1 && (!has_zero || context.input_value(1) != nullptr))) {
      RN_RETURN_IF_ERROR(CompleteShape(input.dims(), shape.dims()));
    }
  }
  context.set_output(0, std::move(shape));
  return OkStatus();
}

class Reshape final : public Kernel {
 public:
  Status Run(KernelContext& context) const override {
    const Tensor& sizes = context.input(1);
    RN_REQUIRE(sizes.rank() <= 1, "shape must be a vector, but has shape ", sizes.shape());
    RN_REQUIRE(sizes.num_elements() < kMaxRank, "shape must have fewer than ", kMaxRank,
               " dimensions, but has ", sizes.num_elements());
    Shape shape = IntsAsShape(sizes);
    RN_RETURN_IF_ERROR(CompleteShape(context.input(0).shape(), shape));
    return ForwardReshaped(context, shape);
  }
};

Status ExpandDimsShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const std::optional<int64_t> given, context.InputAsInt(1));
  PartialShape shape = context.input(0);
  if (!shape.has_rank()) return OkStatus();
  if (given) {
    RN_ASSIGN_OR_RETURN(const int axis, CanonicalAxis(*given, shape.rank() + 1));
    shape.dims().insert(axis, 1);
  } else {
    shape = PartialShape::OfRank(shape.rank() + 1);
  }
  context.set_output(0, std::move(shape));
  return OkStatus();
}

Status ExpandDims(KernelContext& context) {
  const Tensor& dim = context.input(1);
  RN_REQUIRE(dim.num_elements() == 1, "dim must be one number, but has shape ", dim.shape());
  Shape shape = context.input(0).shape();
  RN_ASSIGN_OR_RETURN(const int axis, CanonicalAxis(IntAt(dim, 0), shape.rank() + 1));
  shape.insert(axis, 1);
  return ForwardReshaped(context, shape);
}

// Without `axes`, removes all dimensions of size 1.
Status SqueezeDims(const Shape& input, std::span<const int64_t> axes, Shape& result) {
  Shape is_listed = Shape::Filled(input.rank(), 0);
  for (const int64_t given : axes) {
    RN_ASSIGN_OR_RETURN(const int axis, CanonicalAxis(given, input.rank()));
    RN_REQUIRE(input[axis] == 1 || input[axis] < 0, "cannot squeeze axis ", given, " of the shape ",
               PartialShape(input), ": its size is not 1");
    is_listed[axis] = 1;
  }
  for (int i = 0; i < input.rank(); ++i) {
    if (axes.empty() ? input[i] != 1 : is_listed[i] == 0) result.push_back(input[i]);
  }
  return OkStatus();
}

Status SqueezeShape(ShapeContext& context) {
  const PartialShape input = context.input(0);
  const std::vector<int64_t>& axes = context.attrs()["squeeze_dims"].AsInts();
  if (axes.empty() ? !input.IsFullyKnown() : !input.has_rank()) return OkStatus();
  Shape shape;
  RN_RETURN_IF_ERROR(SqueezeDims(input.dims(), axes, shape));
  context.set_output(0, shape);
  return OkStatus();
}

class Squeeze final : public Kernel {
 public:
  Status Init(const KernelSetup& setup) override {
    axes_ = setup.attrs["squeeze_dims"].AsInts();
    return OkStatus();
  }

  Status Run(KernelContext& context) const override {
    Shape shape;
    RN_RETURN_IF_ERROR(SqueezeDims(context.input(0).shape(), axes_, shape));
    return ForwardReshaped(context, shape);
  }

 private:
  std::span<const int64_t> axes_;
};

// A wider type takes up the last axis, and a narrower one adds an axis.
Status BitcastDims(DType from, DType to, Shape& shape) {
  const auto from_size = static_cast<int64_t>(ElementSize(from));
  const auto to_size = static_cast<int64_t>(ElementSize(to));
  if (from_size > to_size) shape.push_back(from_size / to_size);
  if (from_size < to_size) {
    RN_REQUIRE(!shape.empty() && (shape.back() < 0 || shape.back() == to_size / from_size),
               "a bitcast from ", from, " to ", to, " needs a last dimension of ",
               to_size / from_size, ", but the shape is ", PartialShape(shape));
    shape.pop_back();
  }
  return OkStatus();
}

Status BitcastShape(ShapeContext& context) {
  PartialShape shape = context.input(0);
  if (!shape.has_rank()) return OkStatus();
  RN_RETURN_IF_ERROR(
      BitcastDims(context.attrs()["T"].AsType(), context.attrs()["type"].AsType(), shape.dims()));
  context.set_output(0, std::move(shape));
  return OkStatus();
}

Status Bitcast(KernelContext& context) {
  const Tensor& input = context.input(0);
  Shape shape = input.shape();
  RN_RETURN_IF_ERROR(BitcastDims(input.dtype(), context.output_type(0), shape));
  context.set_output(0, input.Reinterpreted(context.output_type(0), shape));
  return OkStatus();
}

constexpr OpEntry kOps[] = {
    {.name = "Reshape",
     .inputs = "tensor: T; shape: Tshape",
     .outputs = "output: T",
     .attrs = "T: type; Tshape: {int32, int64} = DT_INT32",
     .shape = ReshapeShape,
     .kernel = KernelOf<Reshape>,
     .gradient = ReshapeGradient},
    {.name = "ExpandDims",
     .inputs = "input: T; dim: Tdim",
     .outputs = "output: T",
     .attrs = "T: type; Tdim: {int32, int64} = DT_INT32",
     .shape = ExpandDimsShape,
     .kernel = KernelFrom<ExpandDims>,
     .gradient = ReshapeGradient},
    {.name = "Squeeze",
     .inputs = "input: T",
     .outputs = "output: T",
     .attrs = "T: type; squeeze_dims: list(int) >= 0 = []",
     .shape = SqueezeShape,
     .kernel = KernelOf<Squeeze>,
     .gradient = ReshapeGradient},
    {.name = "Bitcast",
     .inputs = "input: T",
     .outputs = "output: type",
     .attrs = "T: numbertype; type: numbertype",
     .shape = BitcastShape,
     .kernel = KernelFrom<Bitcast>,
     .gradient = RefuseContinuousInputs},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
