// Ops that report and check shapes, and that compute how shapes broadcast.
#include <limits>

#include "core/op/op.h"
#include "kernels/array/arguments.h"

namespace runnel {
namespace {

Status SetSizes(KernelContext& context, int index, const Shape& shape,
                std::span<const int64_t> sizes) {
  Tensor& output = context.Allocate(index, shape);
  if (output.dtype() == DType::kInt64) {
    std::ranges::copy(sizes, output.data<int64_t>());
    return OkStatus();
  }
  int32_t* out = output.data<int32_t>();
  for (const int64_t size : sizes) {
    RN_REQUIRE(size <= std::numeric_limits<int32_t>::max(), "the size ", size,
               " does not fit in int32; ask for int64");
    *out++ = static_cast<int32_t>(size);
  }
  return OkStatus();
}

Status ShapesShape(ShapeContext& context) {
  for (int i = 0; i < context.num_inputs(); ++i) context.set_output(i, {context.input(i).rank()});
  return OkStatus();
}

Status Shapes(KernelContext& context) {
  for (int i = 0; i < context.num_inputs(); ++i) {
    const Shape& shape = context.input(i).shape();
    RN_RETURN_IF_ERROR(SetSizes(context, i, {shape.rank()}, shape));
  }
  return OkStatus();
}

Status Size(KernelContext& context) {
  const int64_t size = context.input(0).num_elements();
  return SetSizes(context, 0, {}, {&size, 1});
}

Status Rank(KernelContext& context) {
  const int64_t rank = context.input(0).rank();
  return SetSizes(context, 0, {}, {&rank, 1});
}

Status EnsureShapeShape(ShapeContext& context) {
  RN_RETURN_IF_ERROR(UnchangedShape(context));
  RN_ASSIGN_OR_RETURN(PartialShape shape,
                      MergeShapes(context.input(0), context.attrs()["shape"].AsShape()));
  context.set_output(0, std::move(shape));
  return OkStatus();
}

class EnsureShape final : public Kernel {
 public:
  Status Init(const KernelSetup& setup) override {
    expected_ = setup.attrs["shape"].AsShape();
    return OkStatus();
  }

  Status Run(KernelContext& context) const override {
    RN_REQUIRE(expected_.Admits(context.input(0).shape()), "the shape ", context.input(0).shape(),
               " is not compatible with the expected shape ", expected_);
    context.set_output(0, context.TakeInput(0));
    return OkStatus();
  }

 private:
  PartialShape expected_;
};

// The two shapes that the inputs spell, brought to one rank by leading ones.
struct AlignedShapes {
  Shape x;
  Shape y;
  bool were_equal = false;
};

Status AlignShapes(const KernelContext& context, AlignedShapes& aligned) {
  const Tensor& x = context.input(0);
  const Tensor& y = context.input(1);
  RN_REQUIRE(x.rank() == 1 && y.rank() == 1, "both inputs must be vectors, but have the shapes ",
             x.shape(), " and ", y.shape());
  const int64_t rank = std::max(x.dim(0), y.dim(0));
  for (int64_t from_end = rank; from_end > 0; --from_end) {
    const int64_t x_dim = from_end <= x.dim(0) ? IntAt(x, x.dim(0) - from_end) : 1;
    const int64_t y_dim = from_end <= y.dim(0) ? IntAt(y, y.dim(0) - from_end) : 1;
    RN_REQUIRE(x_dim == y_dim || x_dim == 1 || y_dim == 1, "Incompatible shapes: ", IntsAsShape(x),
               " vs. ", IntsAsShape(y));
    aligned.x.push_back(x_dim);
    aligned.y.push_back(y_dim);
  }
  aligned.were_equal = x.dim(0) == y.dim(0) && aligned.x == aligned.y;
  return OkStatus();
}

Status BroadcastArgsShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape x, context.InputOfRank(0, 1));
  RN_ASSIGN_OR_RETURN(const PartialShape y, context.InputOfRank(1, 1));
  const bool known = x.IsFullyKnown() && y.IsFullyKnown();
  context.set_output(0, {known ? std::max(x.dim(0), y.dim(0)) : kUnknownDim});
  return OkStatus();
}

Status BroadcastArgs(KernelContext& context) {
  AlignedShapes shapes;
  RN_RETURN_IF_ERROR(AlignShapes(context, shapes));
  for (int i = 0; i < shapes.x.rank(); ++i) {
    if (shapes.x[i] == 1) shapes.x[i] = shapes.y[i];
  }
  return SetSizes(context, 0, {shapes.x.rank()}, shapes.x);
}

Status BroadcastGradientArgsShape(ShapeContext& context) {
  RN_RETURN_IF_ERROR(context.InputOfRank(0, 1).status());
  RN_RETURN_IF_ERROR(context.InputOfRank(1, 1).status());
  SetAllOutputs(context, {kUnknownDim});
  return OkStatus();
}

// Unless the shapes are equal, every axis of size 1 is listed, even if the other has size 1 too.
Status BroadcastGradientArgs(KernelContext& context) {
  AlignedShapes shapes;
  RN_RETURN_IF_ERROR(AlignShapes(context, shapes));
  for (const int output : {0, 1}) {
    const Shape& shape = output == 0 ? shapes.x : shapes.y;
    Shape axes;
    for (int i = 0; i < shape.rank() && !shapes.were_equal; ++i) {
      if (shape[i] == 1) axes.push_back(i);
    }
    RN_RETURN_IF_ERROR(SetSizes(context, output, {axes.rank()}, axes));
  }
  return OkStatus();
}

constexpr std::string_view kSizeAttrs = "T: type; out_type: {int32, int64} = DT_INT32";
constexpr std::string_view kBroadcastAttrs = "T: {int32, int64} = DT_INT32";

constexpr OpEntry kOps[] = {
    {.name = "Shape",
     .inputs = "input: T",
     .outputs = "output: out_type",
     .attrs = kSizeAttrs,
     .traits = kReadsOnlyShapes,
     .shape = ShapesShape,
     .kernel = KernelFrom<Shapes>,
     .gradient = NoGradient},
    {.name = "ShapeN",
     .inputs = "input: N * T",
     .outputs = "output: N * out_type",
     .attrs = "N: int >= 1; T: type; out_type: {int32, int64} = DT_INT32",
     .traits = kReadsOnlyShapes,
     .shape = ShapesShape,
     .kernel = KernelFrom<Shapes>,
     .gradient = NoGradient},
    {.name = "Size",
     .inputs = "input: T",
     .outputs = "output: out_type",
     .attrs = kSizeAttrs,
     .traits = kReadsOnlyShapes,
     .shape = ScalarShape,
     .kernel = KernelFrom<Size>,
     .gradient = NoGradient},
    {.name = "Rank",
     .inputs = "input: T",
     .outputs = "output: int32",
     .attrs = "T: type",
     .traits = kReadsOnlyShapes,
     .shape = ScalarShape,
     .kernel = KernelFrom<Rank>,
     .gradient = NoGradient},
    {.name = "EnsureShape",
     .inputs = "input: T",
     .outputs = "output: T",
     .attrs = "shape: shape; T: type",
     .shape = EnsureShapeShape,
     .kernel = KernelOf<EnsureShape>,
     .gradient = PassGradient},
    {.name = "BroadcastArgs",
     .inputs = "s0: T; s1: T",
     .outputs = "r0: T",
     .attrs = kBroadcastAttrs,
     .shape = BroadcastArgsShape,
     .kernel = KernelFrom<BroadcastArgs>,
     .gradient = NoGradient},
    {.name = "BroadcastGradientArgs",
     .inputs = "s0: T; s1: T",
     .outputs = "r0: T; r1: T",
     .attrs = kBroadcastAttrs,
     .shape = BroadcastGradientArgsShape,
     .kernel = KernelFrom<BroadcastGradientArgs>,
     .gradient = NoGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
