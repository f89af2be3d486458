// The product of bytes and invariant weights, which are packed once, and the rewrite that makes it.
#include <vector>

#include "core/op/resource.h"
#include "core/op/rewrite.h"
#include "kernels/common/product/narrow_weights.h"

namespace runnel {
namespace {

constexpr DTypeSet kByteTypes = {DType::kInt8, DType::kUInt8};

Status IntegerProductShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(PartialShape shape, context.InputOfRankAtLeast(0, 2));
  if (shape.has_rank()) shape.dims().back() = context.attrs()["columns"].AsInt();
  context.set_output(0, std::move(shape));
  return OkStatus();
}

Status IntegerProduct(KernelContext& context) {
  const Tensor& x = context.input(0);
  RN_ASSIGN_OR_RETURN(const NarrowWeights* weights, ObjectIn<NarrowWeights>(context.input(1)));
  RN_REQUIRE(kByteTypes.contains(weights->dtype()) &&
                 weights->columns() == context.attrs()["columns"].AsInt(),
             "the weights were prepared for another product");
  const int64_t depth = weights->rows();
  RN_REQUIRE(x.rank() >= 2 && x.dim(-1) == depth, "cannot multiply shapes ", x.shape(), " and ",
             weights->shape(), ": the inner dimensions differ");
  Shape shape = x.shape();
  shape.back() = weights->columns();
  weights->Multiply(x.num_elements() / depth, x.dtype(),
                    {.data = x.bytes(), .row_stride = depth, .run_length = depth},
                    {.type = DType::kInt32, .data = context.Allocate(0, shape).bytes()},
                    context.threads());
  return OkStatus();
}

constexpr OpEntry kOps[] = {
    {.name = "_IntegerProduct",
     .inputs = "x: T; weights: variant",
     .outputs = "y: int32",
     .attrs = "T: {int8, uint8}; columns: int >= 1",
     .shape = IntegerProductShape,
     .kernel = KernelFrom<IntegerProduct>},
};
RN_REGISTER_OPS(kOps);

void HoistIntegerWeights(Rewriter& rewriter, const MatchedOp& root) {
  const Value x = root.inputs[0];
  const Value values = root.inputs[1];
  const PartialShape shape = values.shape();
  if (!kByteTypes.contains(x.type()) || !kByteTypes.contains(values.type()) ||
      root.outputs[0].type() != DType::kInt32 || root.attr("adj_x").AsBool() ||
      x.shape().rank() < 2 || shape.rank() != 2 || shape.num_elements() <= 0 ||
      !rewriter.IsInvariant(values) || rewriter.IsInvariant(x)) {
    return;
  }
  const bool transposed = root.attr("adj_y").AsBool();
  const int64_t columns = shape.dim(transposed ? 0 : 1);
  const Value weights = rewriter.Apply("_PrepareWeights", {values},
                                       {{"columns", columns}, {"transposed", transposed}});
  rewriter.Replace(root.outputs[0],
                   rewriter.Apply("_IntegerProduct", {x, weights}, {{"columns", columns}}));
}

constexpr RewriteEntry kRewrites[] = {
    {"hoist_integer_weights", RewritePhase::kLower, "BatchMatMulV3", HoistIntegerWeights, "CPU", 1},
};
RN_REGISTER_REWRITES(kRewrites);

}  // namespace
}  // namespace runnel
