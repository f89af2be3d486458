// The launches that normalize each row of a matrix of float, half or bfloat16. A warp or a block
// takes a row, and reads it again from the cache for each of its passes.
#pragma once

#include <cstdint>

#include "kernels/gpu/arrays.h"
#include "kernels/gpu/stream.h"

namespace runnel::gpu {

// In the next two, `to` may be `from`.
struct SoftmaxLaunch {
  Input from;
  void* to;
  int64_t rows;
  int64_t length;
  bool gives_log;
};
void LaunchSoftmax(Device& device, const SoftmaxLaunch& launch);

struct LayerNormLaunch {
  Input from;
  const void* scale;
  const void* offset;
  void* to;
  int64_t rows;
  int64_t length;
  float epsilon;
};
void LaunchLayerNorm(Device& device, const LayerNormLaunch& launch);

// A tensor that is broadcast to a matrix.
struct StridedMatrix {
  const void* data = nullptr;
  int64_t row_stride = 0;
  int64_t column_stride = 0;
};

// The labels are probabilities or, if those have no data, numbers of classes. A class that does not
// exist makes its row's loss and gradient NaN.
struct CrossEntropyLaunch {
  DType type;
  StridedMatrix logits;
  StridedMatrix probabilities;
  Indices classes;
  void* losses;
  void* gradients;
  int64_t rows;
  int64_t length;
};
void LaunchCrossEntropy(Device& device, const CrossEntropyLaunch& launch);

}  // namespace runnel::gpu
