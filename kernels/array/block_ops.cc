// Ops that move blocks of an image into its batch or channel axis, and back.
#include "core/op/op.h"
#include "kernels/array/arguments.h"
#include "kernels/array/margins.h"
#include "kernels/array/permutation.h"
#include "kernels/common/movement/strided_copy.h"

namespace runnel {
namespace {

// The arguments of the batch ops. Before a run, block sizes and margins may be unknown (negative).
struct Blocks {
  Shape sizes;
  Margins margins;
};

// The ops for 4-D images have no input block_shape, but this attr for both of their axes.
int64_t SquareBlockSize(const auto& context) {
  return context.num_inputs() == 2 ? context.attrs()["block_size"].AsInt() : kUnknownDim;
}

// `block_shape` and `margins` are null where they are absent or not known.
Status ReadBlocks(int64_t square_size, int count, const Tensor* block_shape, const Tensor* margins,
                  Blocks& blocks) {
  const Shape unknown = Shape::Filled(count, kUnknownDim);
  blocks.sizes = Shape::Filled(count, square_size);
  if (block_shape != nullptr) {
    blocks.sizes = IntsAsShape(*block_shape);
    RN_REQUIRE(std::ranges::all_of(blocks.sizes, [](int64_t size) { return size > 0; }),
               "block_shape must be positive, but is ", blocks.sizes);
  }
  if (margins != nullptr) return ReadMargins(*margins, count, "the margins", blocks.margins);
  blocks.margins = {unknown, unknown};
  return OkStatus();
}

Status ReadBlocks(const KernelContext& context, Blocks& blocks) {
  const Tensor& margins = context.input(context.num_inputs() - 1);
  return ReadBlocks(SquareBlockSize(context), static_cast<int>(margins.dim(0)),
                    context.num_inputs() > 2 ? &context.input(1) : nullptr, &margins, blocks);
}

StatusOr<int64_t> DivideDim(int64_t dim, int64_t divisor, std::string_view name) {
  if (dim < 0 || divisor < 0) return kUnknownDim;
  RN_REQUIRE(dim % divisor == 0, name, ", ", dim, ", is not divisible by ", divisor);
  return dim / divisor;
}

Status SpaceToBatchDims(const Blocks& blocks, Shape& shape) {
  for (int i = 0; i < blocks.sizes.rank(); ++i) {
    const int64_t padded =
        AddDims(shape[i + 1], AddDims(blocks.margins.before[i], blocks.margins.after[i]));
    RN_ASSIGN_OR_RETURN(shape[i + 1], DivideDim(padded, blocks.sizes[i], "the padded size"));
    shape[0] = MultiplyDims(shape[0], blocks.sizes[i]);
  }
  return OkStatus();
}

Status BatchToSpaceDims(const Blocks& blocks, Shape& shape) {
  int64_t block_volume = 1;
  for (int i = 0; i < blocks.sizes.rank(); ++i) {
    block_volume = MultiplyDims(block_volume, blocks.sizes[i]);
    const int64_t whole = MultiplyDims(shape[i + 1], blocks.sizes[i]);
    const int64_t cropped = AddDims(blocks.margins.before[i], blocks.margins.after[i]);
    RN_REQUIRE(whole < 0 || cropped <= whole, "cannot crop ", cropped, " from axis ", i + 1,
               " of size ", whole);
    shape[i + 1] = whole < 0 || cropped < 0 ? kUnknownDim : whole - cropped;
  }
  RN_ASSIGN_OR_RETURN(shape[0], DivideDim(shape[0], block_volume, "the batch size"));
  return OkStatus();
}

template <Status (*kResize)(const Blocks&, Shape&)>
Status BatchOpShape(ShapeContext& context) {
  const int margins_input = context.num_inputs() - 1;
  const bool is_nd = margins_input == 2;
  RN_ASSIGN_OR_RETURN(const PartialShape block_shape,
                      is_nd ? context.InputOfRank(1, 1) : PartialShape{2});
  RN_ASSIGN_OR_RETURN(const PartialShape margins,
                      MergeShapes(context.input(margins_input), {block_shape.dim(0), 2}));
  RN_ASSIGN_OR_RETURN(PartialShape shape, InputWithRank(context, 0, is_nd ? -1 : 4));
  if (!shape.has_rank()) return OkStatus();
  const int64_t count = margins.dim(0);
  RN_REQUIRE(count < shape.rank(), "an input with ", count,
             " block axes needs a batch axis too, but has shape ", shape);
  if (count < 0) {
    context.set_output(0, PartialShape::OfRank(shape.rank()));
    return OkStatus();
  }
  Blocks blocks;
  RN_RETURN_IF_ERROR(ReadBlocks(SquareBlockSize(context), static_cast<int>(count),
                                is_nd ? context.input_value(1) : nullptr,
                                context.input_value(margins_input), blocks));
  RN_RETURN_IF_ERROR(kResize(blocks, shape.dims()));
  context.set_output(0, std::move(shape));
  return OkStatus();
}

// How the two sides of a batch op correspond. The space side is taken whole, with its margins.
class BlockGrid {
 public:
  BlockGrid(const Blocks& blocks, const Shape& batch_side) : whole_(batch_side) {
    const int count = blocks.sizes.rank();
    whole_[0] /= blocks.sizes.num_elements();
    corner_ = Shape::Filled(whole_.rank(), 0);
    for (int i = 0; i < count; ++i) {
      whole_[i + 1] *= blocks.sizes[i];
      corner_[i + 1] = blocks.margins.before[i];
    }
    // The batch side is [position in the block..., batch, block..., rest].
    const Shape strides = whole_.Strides();
    extent_ = blocks.sizes;
    in_space_.strides = strides.Slice(1, count + 1);
    for (int axis = 0; axis < whole_.rank(); ++axis) {
      const int64_t block = axis >= 1 && axis <= count ? blocks.sizes[axis - 1] : 1;
      extent_.push_back(whole_[axis] / block);
      in_space_.strides.push_back(strides[axis] * block);
    }
  }

  void ToBatch(const Tensor& space, Tensor& batch, ThreadPool& threads) const {
    const Tensor whole = Padded(space, corner_, whole_, Tensor::Zeros(space.dtype(), {}), threads);
    CopyBox(extent_, whole, in_space_, batch, Layout::Dense(extent_), threads);
  }

  Tensor ToSpace(const Tensor& batch, const Shape& shape, ThreadPool& threads) const {
    Tensor whole = Tensor::In(batch.memory(), batch.dtype(), whole_);
    CopyBox(extent_, batch, Layout::Dense(extent_), whole, in_space_, threads);
    return BoxOf(whole, Layout::At(whole_, corner_), shape, threads);
  }

 private:
  Shape whole_;
  Shape corner_;
  Shape extent_;
  Layout in_space_;
};

Status SpaceToBatch(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  Tensor& output = context.output(0);
  if (output.num_elements() == 0) return OkStatus();
  Blocks blocks;
  RN_RETURN_IF_ERROR(ReadBlocks(context, blocks));
  BlockGrid(blocks, output.shape()).ToBatch(context.input(0), output, context.threads());
  return OkStatus();
}

Status BatchToSpace(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(const std::vector<PartialShape> shapes, context.RunShapeRule());
  const Tensor& input = context.input(0);
  if (input.num_elements() == 0) {
    context.Allocate(0, shapes[0].dims());
    return OkStatus();
  }
  Blocks blocks;
  RN_RETURN_IF_ERROR(ReadBlocks(context, blocks));
  context.set_output(
      0, BlockGrid(blocks, input.shape()).ToSpace(input, shapes[0].dims(), context.threads()));
  return OkStatus();
}

// Each op of this file is undone by its opposite, given the same arguments.
void ApplyOpposite(GradientContext& context, std::string_view opposite) {
  std::vector<Value> inputs = {context.gradient()};
  for (int i = 1; i < context.num_inputs(); ++i) inputs.push_back(context.input(i));
  context.Set(0, Apply(opposite, inputs, context.attrs().Subset({"block_size", "data_format"})));
}

bool HasChannelsLast(const AttrMap& attrs) { return attrs["data_format"].AsString() == "NHWC"; }

template <bool kToDepth>
Status DepthOpShape(ShapeContext& context) {
  if (context.attrs()["data_format"].AsString() == "NCHW_VECT_C") return OkStatus();
  RN_ASSIGN_OR_RETURN(PartialShape shape, context.InputOfRank(0, 4));
  const int64_t block = context.attrs()["block_size"].AsInt();
  const int channel_axis = HasChannelsLast(context.attrs()) ? 3 : 1;
  for (int axis = 1; axis < 4; ++axis) {
    const bool is_channel = axis == channel_axis;
    const int64_t factor = is_channel ? SaturatingMul(block, block) : block;
    int64_t& dim = shape.dims()[axis];
    RN_ASSIGN_OR_RETURN(dim, is_channel == kToDepth
                                 ? MultiplyDims(dim, factor)
                                 : DivideDim(dim, factor, is_channel ? "the depth" : "a side"));
  }
  context.set_output(0, std::move(shape));
  return OkStatus();
}

template <bool kToDepth>
Status DepthOp(KernelContext& context) {
  if (context.attrs()["data_format"].AsString() == "NCHW_VECT_C") {
    return Unimplemented("the data format NCHW_VECT_C is not supported");
  }
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  const Tensor& input = context.input(0);
  Tensor& output = context.output(0);
  if (output.num_elements() == 0) return OkStatus();

  // The space side, with each image axis split into blocks and positions in a block.
  const int64_t block = context.attrs()["block_size"].AsInt();
  const bool channels_last = HasChannelsLast(context.attrs());
  Shape space = (kToDepth ? input : output).shape();
  for (const int axis : channels_last ? Shape{2, 1} : Shape{3, 2}) {
    space[axis] /= block;
    space.insert(axis + 1, block);
  }
  const Shape depth_order = channels_last ? Shape{0, 1, 3, 2, 4, 5} : Shape{0, 3, 5, 1, 2, 4};
  const Shape extent = Permuted(space, depth_order);
  const Layout in_space = {0, Permuted(space.Strides(), depth_order)};
  const Layout in_depth = Layout::Dense(extent);
  CopyBox(extent, input, kToDepth ? in_space : in_depth, output, kToDepth ? in_depth : in_space,
          context.threads());
  return OkStatus();
}

constexpr std::string_view kDepthAttrs =
    "T: type; block_size: int >= 2; data_format: {'NHWC', 'NCHW', 'NCHW_VECT_C'} = 'NHWC'";

constexpr OpEntry kOps[] = {
    {.name = "SpaceToBatchND",
     .inputs = "input: T; block_shape: Tblock_shape; paddings: Tpaddings",
     .outputs = "output: T",
     .attrs = "T: type; Tblock_shape: {int32, int64} = DT_INT32; "
              "Tpaddings: {int32, int64} = DT_INT32",
     .shape = BatchOpShape<SpaceToBatchDims>,
     .kernel = KernelFrom<SpaceToBatch>,
     .gradient = [](GradientContext& context) { ApplyOpposite(context, "BatchToSpaceND"); }},
    {.name = "SpaceToBatch",
     .inputs = "input: T; paddings: Tpaddings",
     .outputs = "output: T",
     .attrs = "T: type; Tpaddings: {int32, int64} = DT_INT32; block_size: int >= 2",
     .shape = BatchOpShape<SpaceToBatchDims>,
     .kernel = KernelFrom<SpaceToBatch>,
     .gradient = [](GradientContext& context) { ApplyOpposite(context, "BatchToSpace"); }},
    {.name = "BatchToSpaceND",
     .inputs = "input: T; block_shape: Tblock_shape; crops: Tcrops",
     .outputs = "output: T",
     .attrs = "T: type; Tblock_shape: {int32, int64} = DT_INT32; Tcrops: {int32, int64} = DT_INT32",
     .shape = BatchOpShape<BatchToSpaceDims>,
     .kernel = KernelFrom<BatchToSpace>,
     .gradient = [](GradientContext& context) { ApplyOpposite(context, "SpaceToBatchND"); }},
    {.name = "BatchToSpace",
     .inputs = "input: T; crops: Tidx",
     .outputs = "output: T",
     .attrs = "T: type; block_size: int >= 2; Tidx: {int32, int64} = DT_INT32",
     .shape = BatchOpShape<BatchToSpaceDims>,
     .kernel = KernelFrom<BatchToSpace>,
     .gradient = [](GradientContext& context) { ApplyOpposite(context, "SpaceToBatch"); }},
    {.name = "SpaceToDepth",
     .inputs = "input: T",
     .outputs = "output: T",
     .attrs = kDepthAttrs,
     .shape = DepthOpShape<true>,
     .kernel = KernelFrom<DepthOp<true>>,
     .gradient = [](GradientContext& context) { ApplyOpposite(context, "DepthToSpace"); }},
    {.name = "DepthToSpace",
     .inputs = "input: T",
     .outputs = "output: T",
     .attrs = kDepthAttrs,
     .shape = DepthOpShape<false>,
     .kernel = KernelFrom<DepthOp<false>>,
     .gradient = [](GradientContext& context) { ApplyOpposite(context, "SpaceToDepth"); }},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
