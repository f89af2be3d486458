// Ops that cut a tensor into parts along an axis.
#include "core/op/op.h"
#include "kernels/array/arguments.h"
#include "kernels/common/movement/strided_copy.h"
#include "kernels/simd/movement/loops.h"

namespace runnel {
namespace {

bool HasFewColumnsOfWords(const Tensor& whole, int64_t columns) {
  return whole.memory() == nullptr && ElementSize(whole.dtype()) == sizeof(uint32_t) &&
         columns > 1 && columns <= simd::MovementLoops::kMaxStride;
}

// In one pass, with a column for each output.
void CopyColumnsToOutputs(KernelContext& context, const Tensor& whole) {
  const int columns = context.num_outputs();
  context.threads().ParallelFor(
      whole.num_elements() / columns, 0.5 * columns, [&](int64_t begin, int64_t end) {
        const size_t offset = begin * sizeof(uint32_t);
        void* targets[simd::MovementLoops::kMaxStride];
        for (int i = 0; i < columns; ++i) targets[i] = context.output(i).bytes() + offset;
        simd::Loops<simd::MovementLoops>().pick_words[columns - 2](
            whole.bytes() + offset * columns, end - begin, std::span(targets, columns));
      });
}

// Cuts a tensor along one axis into the outputs, which are views where they are contiguous. Output
// i gets the next size_of(i) positions, and the shape shape_of(i).
void CutIntoOutputs(KernelContext& context, const Tensor& whole, int axis, const auto& size_of,
                    const auto& shape_of) {
  const int64_t rows = whole.shape().Product(0, axis);
  const int64_t inner = whole.shape().Product(axis + 1);
  const int64_t stride = whole.dim(axis) * inner;
  const auto is_view = [&](int64_t width) { return rows == 1 || (rows > 0 && width == stride); };
  const auto for_each_part = [&](const auto& visit) {
    int64_t offset = 0;
    for (int i = 0; i < context.num_outputs(); ++i) {
      const int64_t width = size_of(i) * inner;
      if (context.wants_output(i)) visit(i, offset, width);
      offset += width;
    }
  };
  for_each_part([&](int i, int64_t offset, int64_t width) {
    if (is_view(width)) {
      context.set_output(i, whole.View(offset, shape_of(i)));
    } else {
      context.Allocate(i, shape_of(i));
    }
  });
  if (rows == 1) return;
  bool gives_columns = context.num_outputs() == stride;
  for (int i = 0; i < context.num_outputs() && gives_columns; ++i) {
    gives_columns = context.wants_output(i) && size_of(i) * inner == 1;
  }
  if (gives_columns && HasFewColumnsOfWords(whole, stride))
    return CopyColumnsToOutputs(context, whole);
  ForEachBandOfRows(whole, rows, context.threads(), [&](int64_t first, int64_t count) {
    for_each_part([&](int i, int64_t offset, int64_t width) {
      if (is_view(width)) return;
      CopyRows(count, width, whole, {first * stride + offset, stride}, context.output(i),
               {first * width, width}, context.threads());
    });
  });
}

std::vector<Value> OutputGradients(GradientContext& context) {
  std::vector<Value> gradients;
  for (int i = 0; i < context.num_outputs(); ++i) gradients.push_back(context.gradient(i));
  return gradients;
}

// Turns the whole's shape into that of a part, and returns the canonical axis.
StatusOr<int> UnpackDims(int64_t given_axis, int count, Shape& shape) {
  RN_ASSIGN_OR_RETURN(const int axis, CanonicalAxis(given_axis, shape.rank()));
  RN_REQUIRE(shape[axis] < 0 || shape[axis] == count, "cannot unpack axis ", axis, " of the shape ",
             PartialShape(shape), " into ", count, " values");
  shape.erase(axis);
  return axis;
}

Status UnpackShape(ShapeContext& context) {
  PartialShape shape = context.input(0);
  if (!shape.has_rank()) return OkStatus();
  RN_RETURN_IF_ERROR(
      UnpackDims(context.attrs()["axis"].AsInt(), context.num_outputs(), shape.dims()).status());
  SetAllOutputs(context, shape);
  return OkStatus();
}

class Unpack final : public Kernel {
 public:
  Status Init(const KernelSetup& setup) override {
    axis_ = setup.attrs["axis"].AsInt();
    return OkStatus();
  }

  Status Run(KernelContext& context) const override {
    Shape shape = context.input(0).shape();
    RN_ASSIGN_OR_RETURN(const int axis, UnpackDims(axis_, context.num_outputs(), shape));
    CutIntoOutputs(
        context, context.input(0), axis, [](int) { return 1; },
        [&](int) -> const Shape& { return shape; });
    return OkStatus();
  }

 private:
  int64_t axis_ = 0;
};

void UnpackGradient(GradientContext& context) {
  context.Set(0, Apply("Pack", OutputGradients(context), context.attrs().Subset({"axis"})));
}

// Like UnpackDims.
StatusOr<int> SplitDims(int64_t given_axis, int count, Shape& shape) {
  RN_ASSIGN_OR_RETURN(const int axis, CanonicalAxis(given_axis, shape.rank()));
  if (shape[axis] < 0) return axis;
  RN_REQUIRE(shape[axis] % count == 0, "cannot split axis ", axis, " of the shape ",
             PartialShape(shape), " evenly into ", count, " parts");
  shape[axis] /= count;
  return axis;
}

Status SplitShape(ShapeContext& context) {
  RN_RETURN_IF_ERROR(CheckScalar(context.input(0), "split_dim"));
  RN_ASSIGN_OR_RETURN(const std::optional<int64_t> axis, context.InputAsInt(0));
  PartialShape shape = context.input(1);
  if (!shape.has_rank()) return OkStatus();
  if (axis) RN_RETURN_IF_ERROR(SplitDims(*axis, context.num_outputs(), shape.dims()).status());
  SetAllOutputs(context, axis ? shape : PartialShape::OfRank(shape.rank()));
  return OkStatus();
}

Status Split(KernelContext& context) {
  const Tensor& split_dim = context.input(0);
  RN_REQUIRE(split_dim.rank() == 0, "split_dim must be a scalar, but has shape ",
             split_dim.shape());
  Shape shape = context.input(1).shape();
  RN_ASSIGN_OR_RETURN(const int axis, SplitDims(IntAt(split_dim, 0), context.num_outputs(), shape));
  CutIntoOutputs(
      context, context.input(1), axis, [&](int) { return shape[axis]; },
      [&](int) -> const Shape& { return shape; });
  return OkStatus();
}

template <int kValueInput, int kAxisInput>
void SplitGradient(GradientContext& context) {
  std::vector<Value> parts = OutputGradients(context);
  if (parts.size() == 1) return context.Set(kValueInput, parts[0]);
  parts.push_back(context.input(kAxisInput));
  context.Set(kValueInput, Apply("ConcatV2", parts));
}

// The sizes of the parts of an axis of size `total`. A -1 takes the rest, if `total` is known.
StatusOr<Shape> PartSizes(const Tensor& size_splits, int count, int64_t total) {
  RN_REQUIRE(size_splits.rank() == 1 && size_splits.dim(0) == count,
             "size_splits must be a vector of ", count, " sizes, but has shape ",
             size_splits.shape());
  Shape sizes = IntsAsShape(size_splits);
  int64_t* rest = nullptr;
  int64_t sum = 0;
  for (int64_t& size : sizes) {
    RN_REQUIRE(size >= 0 || (size == -1 && rest == nullptr), "size_splits is ", sizes,
               ", but may hold no negative size other than one -1");
    if (size == -1) rest = &size;
    if (size > 0) sum = SaturatingAdd(sum, size);
  }
  if (total < 0) return sizes;
  RN_REQUIRE(rest != nullptr ? sum <= total : sum == total, "size_splits is ", sizes,
             ", which does not add up to the dimension ", total);
  if (rest != nullptr) *rest = total - sum;
  return sizes;
}

Status SplitVShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const std::optional<int64_t> given, context.InputAsInt(2));
  RN_ASSIGN_OR_RETURN(PartialShape shape, context.InputOfRankAtLeast(0, 1));
  if (!shape.has_rank()) return OkStatus();
  if (!given) {
    SetAllOutputs(context, PartialShape::OfRank(shape.rank()));
    return OkStatus();
  }
  RN_ASSIGN_OR_RETURN(const int axis, CanonicalAxis(*given, shape.rank()));
  Shape sizes = Shape::Filled(context.num_outputs(), kUnknownDim);
  if (const Tensor* size_splits = context.input_value(1)) {
    RN_ASSIGN_OR_RETURN(sizes, PartSizes(*size_splits, context.num_outputs(), shape.dim(axis)));
  }
  for (int i = 0; i < context.num_outputs(); ++i) {
    shape.dims()[axis] = sizes[i];
    context.set_output(i, shape);
  }
  return OkStatus();
}

Status SplitV(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(const int64_t given, ScalarArgument(context.input(2), "split_dim"));
  Shape shape = context.input(0).shape();
  RN_ASSIGN_OR_RETURN(const int axis, CanonicalAxis(given, shape.rank()));
  RN_ASSIGN_OR_RETURN(const Shape sizes,
                      PartSizes(context.input(1), context.num_outputs(), shape[axis]));
  const auto shape_of = [&](int i) -> const Shape& {
    shape[axis] = sizes[i];
    return shape;
  };
  CutIntoOutputs(context, context.input(0), axis, [&](int i) { return sizes[i]; }, shape_of);
  return OkStatus();
}

constexpr OpEntry kOps[] = {
    {.name = "Unpack",
     .inputs = "value: T",
     .outputs = "output: num * T",
     .attrs = "num: int >= 0; T: type; axis: int = 0",
     .shape = UnpackShape,
     .kernel = KernelOf<Unpack>,
     .gradient = UnpackGradient},
    {.name = "Split",
     .inputs = "split_dim: int32; value: T",
     .outputs = "output: num_split * T",
     .attrs = "num_split: int >= 1; T: type",
     .shape = SplitShape,
     .kernel = KernelFrom<Split>,
     .gradient = SplitGradient<1, 0>},
    {.name = "SplitV",
     .inputs = "value: T; size_splits: Tlen; split_dim: int32",
     .outputs = "output: num_split * T",
     .attrs = "num_split: int >= 1; T: type; Tlen: {int8, int32, int64} = DT_INT64",
     .shape = SplitVShape,
     .kernel = KernelFrom<SplitV>,
     .gradient = SplitGradient<0, 2>},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
