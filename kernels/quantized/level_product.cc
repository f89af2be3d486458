// An exact product of small integers, on the integer micro-kernels.
#include <algorithm>
#include <cmath>

#include "core/op/op.h"
#include "kernels/nn/input_shaped.h"
#include "kernels/product/compute/batch_product.h"
#include "kernels/quantized/levels.h"

namespace runnel {
namespace {

// Counts levels from that of zero, so that a product of two stands for the real one. Also gives the
// step between levels, and an excess. That is 0 unless zero is too far away for the levels to fit
// their type. It is then what each level lacks, and no level is 0.
Status CenteredLevels(KernelContext& context) {
  constexpr DTypeSet kTypes = kQuantizedTypes - DTypeSet{DType::kQInt32};
  constexpr double kFarthestZero = 0x1p30;
  constexpr int32_t kFarthestNarrowZero = INT16_MAX - UINT8_MAX;
  const Tensor& input = context.input(0);
  const bool is_narrow = context.output_type(0) == DType::kInt16;
  RN_ASSIGN_OR_RETURN(const Range range, RangeIn(context, 1, 2));
  RN_REQUIRE(range.min < range.max, "the range of an operand must rise, but goes from ", range.min,
             " to ", range.max);
  const Grid grid(input.dtype(), range);
  const auto zero = static_cast<int32_t>(
      std::fmin(std::fmax(grid.UnclampedLevel(0), -kFarthestZero), kFarthestZero));
  const int32_t centre =
      is_narrow ? std::clamp(zero, -kFarthestNarrowZero, kFarthestNarrowZero) : zero;
  context.set_output(1, Tensor::Scalar(grid.step()));
  context.set_output(2, Tensor::Scalar(centre - zero));
  return Dispatch<kTypes>(input.dtype(), [&]<typename T>() {
    const auto centred = [centre](T level) { return level - centre; };
    context.set_output(
        0, is_narrow ? Mapped<T, int16_t>(input, centred) : Mapped<T, int32_t>(input, centred));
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
  RN_RETURN_IF_ERROR(CheckInputShape(context, 2, "a_excess", PartialShape::Scalar()));
  return CheckInputShape(context, 3, "b_excess", PartialShape::Scalar());
}

// A level of 0 is padding, and stays 0.
Tensor WithExcess(const Tensor& levels, int32_t excess) {
  if (excess == 0) return levels;
  return Mapped<int32_t, int32_t>(Converted(levels, DType::kInt32), [excess](int64_t level) {
    return static_cast<int32_t>(level == 0 ? 0 : level + excess);
  });
}

Status LevelProduct(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(const std::vector<PartialShape> shapes, context.RunShapeRule());
  const Tensor left = WithExcess(context.input(0), context.input(2).scalar<int32_t>());
  const Tensor right = WithExcess(context.input(1), context.input(3).scalar<int32_t>());
  const int64_t depth = right.dim(0);
  const int64_t columns = right.dim(1);
  const BatchProduct product = {.rows = left.shape().Product(0, left.rank() - 1),
                                .depth = depth,
                                .columns = columns,
                                .left = {.row_stride = depth},
                                .right = {.row_stride = columns},
                                .output = {.row_stride = columns}};
  RN_ASSIGN_OR_RETURN(context.output(0), Multiply(product, left, right, DType::kInt32,
                                                  shapes[0].dims(), context.threads()));
  return OkStatus();
}

constexpr OpEntry kOps[] = {
    {.name = "_CenteredLevels",
     .inputs = "x: T; min: float; max: float",
     .outputs = "levels: Tlevels; step: float; excess: int32",
     .attrs = "T: quantizedtype; Tlevels: {int16, int32}",
     .shape = UnchangedShapeAndRange,
     .kernel = KernelFrom<CenteredLevels>},
    {.name = "_LevelProduct",
     .inputs = "a: Ta; b: Tb; a_excess: int32; b_excess: int32",
     .outputs = "product: int32",
     .attrs = "rank: int; Ta: {int16, int32}; Tb: {int16, int32}",
     .shape = LevelProductShape,
     .kernel = KernelFrom<LevelProduct>},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
