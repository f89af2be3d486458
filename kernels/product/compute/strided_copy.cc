// Walks all but the last axis like an odometer.
#include "kernels/product/compute/strided_copy.h"

namespace runnel {

void CopyStrided(const Shape& shape, const Tensor& from, const Shape& from_strides, Tensor& to,
                 const Shape& to_strides) {
  const int rank = shape.rank();
  const bool has_runs = rank > 0 && from_strides.back() == 1 && to_strides.back() == 1;
  const int outer = has_runs ? rank - 1 : rank;
  if (shape.num_elements() == 0) return;
  Shape index = Shape::Filled(outer, 0);
  int64_t source = 0;
  int64_t target = 0;
  for (int64_t count = shape.Product(0, outer); count > 0; --count) {
    CopyElements(from, source, to, target, has_runs ? shape.back() : 1);
    for (int axis = outer - 1; axis >= 0; --axis) {
      source += from_strides[axis];
      target += to_strides[axis];
      if (++index[axis] < shape[axis]) break;
      index[axis] = 0;
      source -= shape[axis] * from_strides[axis];
      target -= shape[axis] * to_strides[axis];
    }
  }
}

}  // namespace runnel
