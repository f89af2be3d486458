// Kernels that can also run on bare arrays, which lets the executor keep a loop's values unboxed.
#pragma once

#include <cstdint>

#include "core/op/kernel.h"

namespace runnel {

class ElementMapKernel : public Kernel {
 public:
  // The most elements that MapArrays is given.
  static constexpr int64_t kMaxArraySize = 256;

  // Whether, on inputs of one shape, Run is pure, gives one output of that shape, and does the
  // same as MapArrays.
  virtual bool CanMapArrays() const = 0;
  // Computes `count` elements. `output` overlaps no input. False if Run would fail.
  virtual bool MapArrays(const void* const* inputs, void* output, int64_t count) const = 0;
};

}  // namespace runnel
