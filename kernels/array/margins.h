// The amounts by which a tensor is padded or cropped.
#pragma once

#include <string_view>

#include "core/tensor/tensor.h"

namespace runnel {

struct Margins {
  Shape before;
  Shape after;
};

// Reads a matrix that has a row of two amounts for each of `rank` axes.
inline Status ReadMargins(const Tensor& matrix, int rank, std::string_view name, Margins& margins) {
  RN_REQUIRE(matrix.shape() == Shape({rank, 2}), name, " must have the shape [", rank,
             ",2], but has ", matrix.shape());
  for (int64_t axis = 0; axis < rank; ++axis) {
    margins.before.push_back(IntAt(matrix, 2 * axis));
    margins.after.push_back(IntAt(matrix, 2 * axis + 1));
    RN_REQUIRE(margins.before.back() >= 0 && margins.after.back() >= 0, name,
               " must not be negative, but row ", axis, " is [", margins.before.back(), ",",
               margins.after.back(), "]");
  }
  return OkStatus();
}

}  // namespace runnel
