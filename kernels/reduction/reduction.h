// The axes of reductions, scans and searches, as the kernels of every device read them.
#pragma once

#include "kernels/common/iteration/reduce.h"

namespace runnel::math {

// The axes that an integer tensor lists. INVALID_ARGUMENT if one is missing or comes twice.
StatusOr<AxisSet> ReadDistinctAxes(const Tensor& listed, int rank);

// The shape of a reduction's result.
Shape ReducedDims(const Shape& dims, const AxisSet& axes, bool keep_dims);

// The one axis that a scalar names.
inline StatusOr<int> ReadAxis(const Tensor& axis, int rank) {
  RN_REQUIRE(axis.rank() == 0, "the axis must be a scalar, but has the shape ", axis.shape());
  return CanonicalAxis(IntAt(axis, 0), rank);
}

// The same, for a search, which needs an element to find.
inline StatusOr<int> ReadSearchedAxis(const Tensor& given, const Shape& shape) {
  RN_ASSIGN_OR_RETURN(const int axis, ReadAxis(given, shape.rank()));
  RN_REQUIRE(shape[axis] > 0, "axis ", axis, " of the shape ", shape, " is empty");
  return axis;
}

}  // namespace runnel::math
