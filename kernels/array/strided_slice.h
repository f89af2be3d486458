// What a Python-style subscript such as x[1:, ..., None, ::-1, 0] selects.
#pragma once

#include <cstdint>

#include "core/op/attr.h"
#include "kernels/common/movement/strided_copy.h"

namespace runnel {

// Bit i of a mask concerns item i of the subscript.
struct SliceMasks {
  static SliceMasks FromAttrs(const AttrMap& attrs);

  int64_t begin = 0;
  int64_t end = 0;
  int64_t ellipsis = 0;
  int64_t new_axis = 0;
  int64_t shrink_axis = 0;
};

// Three vectors of `length` items. Before a run, those that are not known are null.
struct Subscript {
  const Tensor* begin = nullptr;
  const Tensor* end = nullptr;
  const Tensor* strides = nullptr;
  int64_t length = 0;
  SliceMasks masks;
};

struct Selection {
  Shape shape;
  // Where a box of `shape` lies in the input. It has meaning only if all arguments were known.
  Layout layout;
};

// Checks `subscript` against `input`, whose dimensions may be unknown, as may the result's.
Status ResolveSubscript(const Shape& input, const Subscript& subscript, Selection& selection);

}  // namespace runnel
