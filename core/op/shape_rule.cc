#include "core/op/shape_rule.h"

namespace runnel {

std::optional<std::vector<std::optional<int64_t>>> ShapeContext::input_elements(int index) {
  const Tensor* value = input_value(index);
  if (value == nullptr || value->rank() != 1) return std::nullopt;
  const std::vector<int64_t> elements = IntsAsVector(*value);
  return std::vector<std::optional<int64_t>>(elements.begin(), elements.end());
}

StatusOr<PartialShape> ShapeContext::InputOfRank(int index, int rank) const {
  PartialShape shape = input(index);
  if (!shape.has_rank()) return PartialShape::OfRank(rank);
  RN_REQUIRE(shape.rank() == rank, "input ", index, " must have rank ", rank, ", but has shape ",
             shape);
  return shape;
}

StatusOr<PartialShape> ShapeContext::InputOfRankAtLeast(int index, int rank) const {
  PartialShape shape = input(index);
  RN_REQUIRE(!shape.has_rank() || shape.rank() >= rank, "input ", index, " must have rank ", rank,
             " or more, but has shape ", shape);
  return shape;
}

StatusOr<PartialShape> ShapeContext::InputAsShape(int index) {
  const PartialShape vector = input(index);
  RN_REQUIRE(vector.rank() <= 1 && vector.dim(0) <= kMaxRank, "input ", index,
             " must be a vector of at most ", kMaxRank, " dimensions, but has shape ", vector);
  if (vector.rank() == 0) {
    const Tensor* value = input_value(index);
    RN_REQUIRE(value == nullptr || IntAt(*value, 0) == -1, "input ", index,
               " must be a vector of dimensions, but is a scalar");
    return PartialShape();
  }
  const auto elements = input_elements(index);
  if (!elements) {
    return vector.dim(0) < 0 ? PartialShape()
                             : PartialShape::OfRank(static_cast<int>(vector.dim(0)));
  }
  Shape dims;
  for (const std::optional<int64_t>& element : *elements) {
    dims.push_back(element.value_or(kUnknownDim));
    RN_REQUIRE(dims.back() >= kUnknownDim, "input ", index, " has the negative dimension ",
               dims.back());
  }
  return PartialShape(std::move(dims));
}

StatusOr<std::optional<int64_t>> ShapeContext::InputAsInt(int index) {
  const Tensor* value = input_value(index);
  const PartialShape shape = value != nullptr ? value->shape() : input(index);
  RN_REQUIRE(!shape.IsFullyKnown() || shape.num_elements() == 1, "input ", index,
             " must be a scalar, but has shape ", shape);
  return value != nullptr ? std::optional(IntAt(*value, 0)) : std::nullopt;
}

Status UnchangedShape(ShapeContext& context) {
  context.set_output(0, context.input(0));
  if (kHandleTypes.contains(context.input_type(0))) {
    context.set_output_handle(0, context.input_handle(0));
  }
  return OkStatus();
}

Status ScalarShape(ShapeContext& context) {
  for (int i = 0; i < context.num_outputs(); ++i) context.set_output(i, PartialShape::Scalar());
  return OkStatus();
}

Status BroadcastShape(ShapeContext& context) {
  PartialShape shape = context.input(0);
  for (int i = 1; i < context.num_inputs(); ++i) {
    RN_ASSIGN_OR_RETURN(shape, BroadcastShapes(shape, context.input(i)));
  }
  context.set_output(0, std::move(shape));
  return OkStatus();
}

Status SharedShape(ShapeContext& context) {
  PartialShape shape;
  for (int i = 0; i < context.num_inputs(); ++i) {
    RN_ASSIGN_OR_RETURN(shape, MergeShapes(shape, context.input(i)));
  }
  context.set_output(0, std::move(shape));
  return OkStatus();
}

Status ShapeFromAttr(ShapeContext& context) {
  context.set_output(0, context.attrs()["shape"].AsShape());
  return OkStatus();
}

Status ShapeFromFirstInput(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(PartialShape shape, context.InputAsShape(0));
  context.set_output(0, std::move(shape));
  return OkStatus();
}

}  // namespace runnel
