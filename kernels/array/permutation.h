// Orders of axes.
#pragma once

#include "core/tensor/tensor.h"

namespace runnel {

// The `rank` axes that the vector `perm` lists, counted from the front.
inline StatusOr<Shape> ReadAxes(const Tensor& perm, int rank) {
  RN_REQUIRE(perm.rank() == 1 && perm.dim(0) == rank, "perm must be a vector of ", rank,
             " axes, but has shape ", perm.shape());
  Shape axes = IntsAsShape(perm);
  for (int64_t& axis : axes) {
    RN_ASSIGN_OR_RETURN(axis, CanonicalAxis(axis, rank));
  }
  return axes;
}

// The same, and none may repeat.
inline StatusOr<Shape> ReadPermutation(const Tensor& perm, int rank) {
  RN_ASSIGN_OR_RETURN(Shape axes, ReadAxes(perm, rank));
  Shape uses = Shape::Filled(rank, 0);
  for (const int64_t axis : axes) {
    RN_REQUIRE(++uses[axis] == 1, "perm is ", IntsAsShape(perm), ", which repeats axis ", axis);
  }
  return axes;
}

// Element i of the result is values[permutation[i]].
inline Shape Permuted(const Shape& values, const Shape& permutation) {
  Shape result;
  for (const int64_t axis : permutation) result.push_back(values[axis]);
  return result;
}

}  // namespace runnel
