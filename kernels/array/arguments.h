// Reading the axes, sizes and fill values that array ops take as inputs.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/op/shape_rule.h"

namespace runnel {

// The value of a scalar, or of a vector of one element, which old graphs pass instead.
inline StatusOr<int64_t> ScalarArgument(const Tensor& tensor, std::string_view name) {
  RN_REQUIRE(tensor.rank() <= 1 && tensor.num_elements() == 1, name,
             " must be a scalar, but has shape ", tensor.shape());
  return IntAt(tensor, 0);
}

inline Status CheckScalar(const PartialShape& shape, std::string_view name) {
  RN_REQUIRE(shape.rank() <= 0, name, " must be a scalar, but has shape ", shape);
  return OkStatus();
}

// Unknown dimensions; a negative `rank` is unknown too.
StatusOr<PartialShape> UnknownDims(int64_t rank);

// The shape of input `index`, whose rank must be `rank` unless that is negative.
StatusOr<PartialShape> InputWithRank(const ShapeContext& context, int index, int64_t rank);

// What is known of each element of the integer vector that is input `index`, of length `size`.
std::vector<std::optional<int64_t>> KnownElements(ShapeContext& context, int index, int size);

void SetAllOutputs(ShapeContext& context, const PartialShape& shape);

}  // namespace runnel
