#include "kernels/array/arguments.h"

namespace runnel {

StatusOr<PartialShape> UnknownDims(int64_t rank) {
  RN_REQUIRE(rank <= kMaxRank, "rank ", rank, " is above the limit of ", kMaxRank);
  return rank < 0 ? PartialShape() : PartialShape::OfRank(static_cast<int>(rank));
}

StatusOr<PartialShape> InputWithRank(const ShapeContext& context, int index, int64_t rank) {
  if (rank < 0) return context.input(index);
  RN_RETURN_IF_ERROR(UnknownDims(rank).status());
  return context.InputOfRank(index, static_cast<int>(rank));
}

std::vector<std::optional<int64_t>> KnownElements(ShapeContext& context, int index, int size) {
  auto elements = context.input_elements(index).value_or(std::vector<std::optional<int64_t>>());
  elements.resize(size);
  return elements;
}

void SetAllOutputs(ShapeContext& context, const PartialShape& shape) {
  for (int i = 0; i < context.num_outputs(); ++i) context.set_output(i, shape);
}

}  // namespace runnel
