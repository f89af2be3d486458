// Arrays on a device whose element type is known only at run time.
#pragma once

#include <cstdint>

#include "core/tensor/dtype.h"
#include "kernels/common/device/portable.h"

namespace runnel::gpu {

struct Input {
  const void* data = nullptr;
  DType type = DType::kInvalid;
};

struct Output {
  void* data = nullptr;
  DType type = DType::kInvalid;
};

// int32 or int64. They are unchecked, so a functor tests each with InRange before it uses it.
struct Indices {
  const void* data = nullptr;
  bool is_wide = false;

  RN_DEVICE int64_t operator[](int64_t i) const {
    return is_wide ? static_cast<const int64_t*>(data)[i] : static_cast<const int32_t*>(data)[i];
  }
};

RN_DEVICE inline bool InRange(int64_t index, int64_t limit) {
  return static_cast<uint64_t>(index) < static_cast<uint64_t>(limit);
}

}  // namespace runnel::gpu
