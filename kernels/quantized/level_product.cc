// An exact product of small integers, on the fast float kernels.
#include <algorithm>
#include <cstdlib>

#include "core/op/op.h"
#include "kernels/nn/input_shaped.h"
#include "kernels/product/compute/batch_product.h"

namespace runnel {
namespace {

// The left operand has the rank in the attr, and its last axis meets the rows of the right one.
Status LevelProductShape(ShapeContext& context) {
  const auto rank =
      static_cast<int>(std::clamp<int64_t>(context.attrs()["rank"].AsInt(), 1, kMaxRank));
  RN_ASSIGN_OR_RETURN(PartialShape shape, context.InputOfRank(0, rank));
  RN_ASSIGN_OR_RETURN(const PartialShape right,
                      InputShaped(context, 1, "the second operand", {shape.dim(-1), kUnknownDim}));
  shape.dims().back() = right.dim(1);
  context.set_output(0, shape);
  return OkStatus();
}

// No less than the magnitude of any element, and less than twice the greatest.
int64_t MagnitudeBound(const Tensor& levels) {
  uint64_t bits = 1;
  for (const int64_t level : levels.flat<int32_t>()) bits |= std::abs(level);
  return static_cast<int64_t>(bits);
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
  // A sum of this many terms is exact in float, in any order.
  const int64_t exact_depth = kMaxExactFloat / MagnitudeBound(left) / MagnitudeBound(right);
  if (exact_depth < kMinUsefulDepth) {
    RN_ASSIGN_OR_RETURN(
        output, Multiply(product, left, right, DType::kInt32, output.shape(), context.threads()));
    return OkStatus();
  }

  const Tensor float_left = Converted(left, DType::kFloat);
  const Tensor float_right = Converted(right, DType::kFloat);
  const auto from = [](const Tensor& tensor, int64_t offset) {
    return tensor.View(offset, {tensor.num_elements() - offset});
  };
  for (int64_t start = 0; start < depth; start += exact_depth) {
    product.depth = std::min(exact_depth, depth - start);
    RN_ASSIGN_OR_RETURN(
        const Tensor part,
        Multiply(product, from(float_left, start), from(float_right, start * columns),
                 DType::kFloat, output.shape(), context.threads()));
    const float* terms = part.data<float>();
    for (uint32_t& sum : output.flat<uint32_t>()) sum += static_cast<int32_t>(*terms++);
  }
  return OkStatus();
}

constexpr OpEntry kOps[] = {
    {.name = "_LevelProduct",
     .inputs = "a: int32; b: int32",
     .outputs = "product: int32",
     .attrs = "rank: int",
     .shape = LevelProductShape,
     .kernel = KernelFrom<LevelProduct>},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
