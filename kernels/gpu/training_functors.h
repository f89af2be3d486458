// The launches that only training needs: random numbers, and the optimizers' updates.
#pragma once

#include <cstdint>

#include "kernels/common/random/samplers.h"
#include "kernels/gpu/arrays.h"
#include "kernels/gpu/divisor.h"
#include "kernels/gpu/stream.h"
#include "kernels/state/update_rules.h"

namespace runnel::gpu {

// Fills an array of float, half or bfloat16, or of int64 for the distributions of integers.
struct RandomLaunch {
  Distribution distribution;
  Philox stream;
  IntegerSampler<uint64_t> integers;
  Output samples;
  int64_t count;
};
void LaunchRandom(Device& device, const RandomLaunch& launch);

// The variables and the gradient all have one type: float, half or bfloat16.
struct UpdateLaunch {
  struct Scalar {
    Input array;  // Without data, it is `value`.
    float value = 0;
  };

  int rule;  // Its place in update_rules::AllRules.
  bool flag;
  update_rules::Scalars<Scalar> scalars;
  void* variables[update_rules::kMaxVariables];
  Input gradient;
  int64_t count;  // Of the gradient's elements.

  // For a sparse gradient. Rows that are named twice are updated twice, in order.
  Indices rows;
  int64_t num_named;
  int64_t num_rows;
  Divisor row_size;
};
void LaunchUpdate(Device& device, const UpdateLaunch& launch);

}  // namespace runnel::gpu
