// What the host's side of the GPU kernels shares: the types that they take, and tensors as the
// arguments of functors.
#pragma once

#include <bit>
#include <cstdint>

#include "core/op/device_kernel.h"
#include "kernels/gpu/arrays.h"

namespace runnel::gpu {

// int32 is not among them. It mostly holds shapes and counters, which the host needs.
inline constexpr DTypeSet kFloats = {DType::kFloat, DType::kHalf, DType::kBFloat16};
inline constexpr DTypeSet kNumbers = kFloats | DTypeSet{DType::kInt64};
inline constexpr DTypeSet kElements = kNumbers | DTypeSet{DType::kBool};

inline Input InputOf(const Tensor& tensor) { return {tensor.bytes(), tensor.dtype()}; }
inline Output OutputOf(Tensor& tensor) { return {tensor.bytes(), tensor.dtype()}; }

// The widest word, up to 16 bytes, of which both addresses and `bytes` are multiples.
inline int WordSize(const void* from, const void* to, int64_t bytes) {
  return 1 << std::countr_zero(reinterpret_cast<uintptr_t>(from) | reinterpret_cast<uintptr_t>(to) |
                               static_cast<uintptr_t>(bytes) | 16);
}

// For DeviceKernelEntry::accepts: whether indices have a type that functors read.
inline bool HasUsualIndices(const AttrMap& attrs) {
  return kIndexTypes.contains(attrs["Tindices"].AsType());
}

// int32 or int64 indices from any memory, on a device. Keep it until the launch.
class IndicesOn {
 public:
  IndicesOn(Device& device, const Tensor& indices) : tensor_(indices.MovedTo(&device)) {}
  Indices get() const { return {tensor_.bytes(), tensor_.dtype() == DType::kInt64}; }

 private:
  Tensor tensor_;
};

}  // namespace runnel::gpu
