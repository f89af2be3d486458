#include "kernels/common/arguments/index_values.h"

namespace runnel {
namespace {

// These accept a failed value, which may have no builder.
Value IntLike(Value like, int64_t number) { return like ? like.builder->Int(number) : like; }
Value IntsLike(Value like, const Shape& numbers) {
  return like ? like.builder->Ints(numbers) : like;
}

std::optional<int64_t> KnownInt(Value value) {
  const std::optional<Tensor> constant = value.constant();
  if (!constant || constant->num_elements() != 1) return std::nullopt;
  return IntAt(*constant, 0);
}

}  // namespace

Value RankOf(Value value) {
  const int rank = value.shape().rank();
  return rank >= 0 ? IntLike(value, rank) : Apply("Rank", {value});
}

Value AxisOf(Value value, Value axis) {
  const std::optional<int64_t> known = KnownInt(axis);
  if (known && *known >= 0) return IntLike(value, *known);
  if (known && value.shape().has_rank()) return IntLike(value, *known + value.shape().rank());
  const Value scalar = Apply("Reshape", {CastTo(axis, DType::kInt32), IntsLike(axis, {})});
  return Apply("FloorMod", {scalar, RankOf(value)});
}

Value DimOf(Value value, Value axis) {
  const std::optional<int64_t> known = KnownInt(axis);
  if (known && value.shape().dim(*known) >= 0) return IntLike(value, value.shape().dim(*known));
  return Apply("GatherV2", {ShapeVector(value), axis, IntLike(value, 0)});
}

Value Subvector(Value vector, Value begin, Value end) {
  return Apply("StridedSlice",
               {vector, Apply("Pack", {begin}), Apply("Pack", {end}), IntsLike(vector, {1})});
}

Value Column(Value matrix, int column) {
  return Apply("GatherV2", {matrix, IntLike(matrix, column), IntLike(matrix, 1)});
}

Value ProductOf(Value vector) { return Apply("Prod", {vector, IntLike(vector, 0)}); }

Value Flattened(Value value) {
  return value.shape().rank() == 1 ? value : Apply("Reshape", {value, IntsLike(value, {-1})});
}

Value TotalOf(Value value) { return Apply("Sum", {Flattened(value), IntLike(value, 0)}); }

Value Iota(Value count) {
  return Apply("Range", {ScalarLike(count, 0), count, ScalarLike(count, 1)});
}

Value Joined(std::vector<Value> vectors) {
  vectors.push_back(IntLike(vectors[0], 0));
  return Apply("ConcatV2", vectors);
}

}  // namespace runnel
