// An exact product of small integers, on the fast float kernels.
#include <algorithm>
#include <cmath>

#include "core/op/op.h"
#include "kernels/nn/input_shaped.h"
#include "kernels/product/compute/batch_product.h"
#include "kernels/quantized/levels.h"

namespace runnel {
namespace {

// Counts levels from that of zero, so that a product of two stands for the real one. Also gives the
// step between levels, and a bound on their magnitude.
Status CenteredLevels(KernelContext& context) {
  constexpr DTypeSet kTypes = kQuantizedTypes - DTypeSet{DType::kQInt32};
  constexpr double kFarthestZero = 0x1p30;
  const Tensor& input = context.input(0);
  RN_ASSIGN_OR_RETURN(const Range range, RangeIn(context, 1, 2));
  RN_REQUIRE(range.min < range.max, "the range of an operand must rise, but goes from ", range.min,
             " to ", range.max);
  const Grid grid(input.dtype(), range);
  const auto zero = static_cast<float>(
      std::fmin(std::fmax(grid.UnclampedLevel(0), -kFarthestZero), kFarthestZero));
  const float bound = std::max(zero - static_cast<float>(grid.levels().lowest),
                               static_cast<float>(grid.levels().highest) - zero);
  context.set_output(1, Tensor::Scalar(grid.step()));
  context.set_output(2, Tensor::Scalar(static_cast<int64_t>(bound)));
  return Dispatch<kTypes>(input.dtype(), [&]<typename T>() {
    context.set_output(0, Mapped<T, float>(input, [zero](T level) { return level - zero; }));
  });
}

// The left operand has the rank in the attr, and its last axis meets the rows of the right one.
Status LevelProductShape(ShapeContext& context) {
  const auto rank =
      static_cast<int>(std::clamp<int64_t>(context.attrs()["rank"].AsInt(), 1, kMaxRank));
  RN_ASSIGN_OR_RETURN(PartialShape shape, context.InputOfRank(0, rank));
  RN_ASSIGN_OR_RETURN(const PartialShape right,
                      InputShaped(context, 1, "the second operand", {shape.dim(-1), kUnknownDim}));
  shape.dims().back() = right.dim(1);
  context.set_output(0, shape);
  RN_RETURN_IF_ERROR(CheckInputShape(context, 2, "a_bound", PartialShape::Scalar()));
  return CheckInputShape(context, 3, "b_bound", PartialShape::Scalar());
}

Status LevelProduct(KernelContext& context) {
  constexpr int64_t kMaxExactFloat = 1 << 24;
  constexpr int64_t kMinUsefulDepth = 16;
  RN_ASSIGN_OR_RETURN(const std::vector<PartialShape> shapes, context.RunShapeRule());
  const Tensor& left = context.input(0);
  const Tensor& right = context.input(1);
  Tensor& output = context.AllocateZeros(0, shapes[0].dims());
  if (left.num_elements() == 0 || right.num_elements() == 0) return OkStatus();

  const int64_t depth = right.dim(0);
  const int64_t columns = right.dim(1);
  BatchProduct product = {.rows = left.num_elements() / depth,
                          .depth = depth,
                          .columns = columns,
                          .left = {.row_stride = depth},
                          .right = {.row_stride = columns},
                          .output = {.row_stride = columns}};
  const auto bound = [&](int input) {
    return std::max<int64_t>(1, IntAt(context.input(input), 0));
  };
  // A sum of this many terms is exact in float, in any order.
  const int64_t exact_depth = kMaxExactFloat / bound(2) / bound(3);
  if (exact_depth < kMinUsefulDepth) {
    RN_ASSIGN_OR_RETURN(
        output, Multiply(product, Converted(left, DType::kInt32), Converted(right, DType::kInt32),
                         DType::kInt32, output.shape(), context.threads()));
    return OkStatus();
  }

  const auto from = [](const Tensor& tensor, int64_t offset) {
    return tensor.View(offset, {tensor.num_elements() - offset});
  };
  for (int64_t start = 0; start < depth; start += exact_depth) {
    product.depth = std::min(exact_depth, depth - start);
    RN_ASSIGN_OR_RETURN(const Tensor part,
                        Multiply(product, from(left, start), from(right, start * columns),
                                 DType::kFloat, output.shape(), context.threads()));
    const float* terms = part.data<float>();
    for (uint32_t& sum : output.flat<uint32_t>()) sum += static_cast<int32_t>(*terms++);
  }
  return OkStatus();
}

constexpr OpEntry kOps[] = {
    {.name = "_CenteredLevels",
     .inputs = "x: T; min: float; max: float",
     .outputs = "levels: float; step: float; bound: int64",
     .attrs = "T: quantizedtype",
     .shape = UnchangedShapeAndRange,
     .kernel = KernelFrom<CenteredLevels>},
    {.name = "_LevelProduct",
     .inputs = "a: float; b: float; a_bound: int64; b_bound: int64",
     .outputs = "product: int32",
     .attrs = "rank: int",
     .shape = LevelProductShape,
     .kernel = KernelFrom<LevelProduct>},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
