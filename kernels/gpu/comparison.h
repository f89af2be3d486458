// For tests: runs an op on the first GPU and on the CPU, and compares the results.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "core/op/device_kernel.h"

namespace runnel::gpu {

// The spacing of a 16-bit float's values, as a share of them, at most. For other types, 0.
double LastPlace(DType type);

// Allows an error of `tolerance` × (1 + the expected magnitude), and unless that is 0, a LastPlace.
void ExpectClose(const Tensor& actual, const Tensor& expected, double tolerance);

// Inputs may be in either memory. Throws if the op fails.
std::vector<Tensor> OnCpu(std::string_view op, std::vector<Tensor> inputs, AttrMap attrs = {});

class ComparisonTest : public ::testing::Test {
 protected:
  void SetUp() override;

  // Seeded. Uniform in [low, high), and converted to `type`.
  Tensor Random(DType type, const Shape& shape, double low = -4, double high = 4);
  // In [0, limit).
  int Pick(int64_t limit);
  Shape RandomShape(int rank, int largest_dim);
  // `shape` with some axes made 1, and some leading ones dropped.
  Shape Narrowed(const Shape& shape);
  // A copy on the device that starts one element past an aligned address.
  Tensor Misaligned(const Tensor& tensor);

  // Inputs may be in either memory. The outputs are the host's.
  std::vector<Tensor> OnDevice(std::string_view op, std::vector<Tensor> inputs,
                               const AttrMap& attrs = {});
  // The message of the INVALID_ARGUMENT that is expected.
  std::string RefusalOf(std::string_view op, std::vector<Tensor> inputs, const AttrMap& attrs = {});
  // The tolerance is as for ExpectClose.
  void ExpectAsOnCpu(std::string_view op, const std::vector<Tensor>& inputs,
                     const AttrMap& attrs = {}, double tolerance = 0);

  Device* device_ = nullptr;
  std::mt19937 engine_{7};
};

inline Tensor Ints(const Shape& values) { return Tensor::Vector<int32_t>(values); }

}  // namespace runnel::gpu
