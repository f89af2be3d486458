// What the mocks of cuBLASLt and cuDNN share. The installed libraries check every descriptor that
// needs no GPU, and the mocks compute what the documentation says that the descriptors mean.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/tensor/dtype.h"
#include "core/tensor/half.h"
#include "kernels/cuda/testing/fake_runtime.h"

namespace runnel::cuda::fake {

// Null for a function that is not replaced.
void* CublasMock(std::string_view name);
void* CudnnMock(std::string_view name);

// A test that defines this function gets it in place of CudnnMock.
[[gnu::weak]] void* OwnCudnnMock(std::string_view name);

// What the mocks ask for, to see that they get it.
inline constexpr size_t kWorkspaceBytes = 512;

// The product of two operands, which tensor cores first cut down to TF32.
inline double Product(float a, float b, bool in_tf32) {
  const auto operand = [&](float x) {
    return in_tf32 ? std::bit_cast<float>(std::bit_cast<uint32_t>(x) & 0xffffe000U) : x;
  };
  return static_cast<double>(operand(a)) * operand(b);
}

// Numbers in the device's memory, at any strides.
struct Array {
  using Index = std::vector<int64_t>;

  int64_t Offset(const Index& index) const {
    int64_t offset = 0;
    for (size_t i = 0; i < dims.size(); ++i) offset += index[i] * strides[i];
    return offset;
  }

  float Load(int64_t offset) const {
    if (type == DType::kFloat) return static_cast<const float*>(data)[offset];
    return type == DType::kHalf ? static_cast<float>(static_cast<const Half*>(data)[offset])
                                : static_cast<float>(static_cast<const BFloat16*>(data)[offset]);
  }
  float operator[](const Index& index) const { return Load(Offset(index)); }

  void Store(const Index& index, double value) const {
    const int64_t offset = Offset(index);
    const auto result = static_cast<float>(value);
    if (type == DType::kBFloat16) {
      static_cast<BFloat16*>(const_cast<void*>(data))[offset] = BFloat16(result);
    } else if (type == DType::kHalf) {
      static_cast<Half*>(const_cast<void*>(data))[offset] = Half(result);
    } else {
      static_cast<float*>(const_cast<void*>(data))[offset] = result;
    }
  }

  int64_t extent() const {
    int64_t last = 0;
    for (size_t i = 0; i < dims.size(); ++i) last += (dims[i] - 1) * strides[i];
    return last + 1;
  }
  void RequireAllocated() const { fake::RequireAllocated(data, extent() * ElementSize(type)); }

  const void* data = nullptr;
  DType type = DType::kFloat;
  Index dims;
  Index strides;
};

// Visits every index within `dims`, in row-major order.
template <typename Visit>
void ForEachIndex(const Array::Index& dims, const Visit& visit) {
  Array::Index index(dims.size());
  for (size_t axis = 1; axis > 0;) {
    visit(index);
    for (axis = dims.size(); axis > 0 && ++index[axis - 1] == dims[axis - 1]; --axis) {
      index[axis - 1] = 0;
    }
  }
}

// A careless Relu turns NaN into 0, as some of the libraries' kernels do.
inline double Relu(double x, bool is_careless) { return x < 0 || (is_careless && x != x) ? 0 : x; }

// A function of the installed library.
void* RealFunction(const char* soname, const char* name);

}  // namespace runnel::cuda::fake

// For the look-up functions: returns Mock_<function> if that is the one named, once the compiler
// has checked its type against the header's.
#define RN_MOCKED(function) \
  if (name == #function) return reinterpret_cast<void*>(decltype(&::function){Mock_##function})
