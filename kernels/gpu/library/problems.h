// Plain descriptions of the work that goes to cuBLASLt and cuDNN, or to what stands in for them.
// Sizes and strides count elements. No size is zero, and every pointer is to the device's memory.
// The type is float or half; sums are always kept in float.
#pragma once

#include <cstdint>
#include <limits>

#include "core/tensor/dtype.h"
#include "kernels/simd/product/loops.h"

namespace runnel::gpu {

using simd::Activation;
// Only for float. Its residual is never the output.
using simd::Epilogue;
using simd::Slide;

inline bool DoesNothing(const Epilogue& epilogue) {
  return epilogue.bias == nullptr && epilogue.residual == nullptr &&
         epilogue.activation == Activation::kNone;
}

inline bool IsRelu(const Epilogue& epilogue) {
  return epilogue.activation == Activation::kClamp && epilogue.low == 0 &&
         epilogue.high == std::numeric_limits<float>::infinity();
}

// Element (i, j) of matrix b is data[b * batch_stride + i * row_stride + j * column_stride].
struct Matrices {
  void* data = nullptr;
  int64_t batch_stride = 0;
  int64_t row_stride = 0;
  int64_t column_stride = 1;
};

// output = epilogue(left * right), for each of `batch` matrices.
struct ProductProblem {
  DType type = DType::kFloat;
  int64_t batch = 1;
  int64_t rows = 1;
  int64_t depth = 1;
  int64_t columns = 1;
  Matrices left;
  Matrices right;
  Matrices output;    // Its column stride is 1.
  Epilogue epilogue;  // Only for one dense matrix.
};

// Depth, height and width. Axes that are not used come first, and are left at their defaults.
inline constexpr int kImageAxes = 3;

// The input is [batch, depth, height, width, inputs], the output likewise, and the filter is
// [outputs, depth, height, width, inputs / groups]. With `channels_first`, the last axis of all
// three comes second instead.
struct ConvolutionProblem {
  // Which tensor is written: the output, or the gradient of another, given that of the output.
  enum class Result : uint8_t { kInput, kFilter, kOutput };

  DType type = DType::kFloat;
  Result result = Result::kOutput;
  bool channels_first = false;
  int64_t batch = 1;
  int64_t inputs = 1;
  int64_t outputs = 1;
  int64_t groups = 1;
  Slide axes[kImageAxes];
  void* input = nullptr;
  void* filter = nullptr;
  void* output = nullptr;
  Epilogue epilogue;  // Only for an output whose channels are last.
};

// The input is [batch, depth, height, width, channels], and the output likewise. No dilation.
struct PoolingProblem {
  enum class Kind : uint8_t { kMax, kAverage };

  DType type = DType::kFloat;
  Kind kind = Kind::kMax;
  // Whether the padding counts, as zeros. If not, each window holds some of the input.
  bool pads_with_zeros = false;
  int64_t batch = 1;
  int64_t channels = 1;
  Slide axes[kImageAxes];
  const void* input = nullptr;  // Null for the gradient of an average.
  // Pooling writes `output`. Its gradient reads that as the output's, and writes `input_gradient`.
  void* output = nullptr;
  void* input_gradient = nullptr;
};

// The images are [batch, pixels, channels], or [batch, channels, pixels] with `channels_first`. The
// vectors are float, with an element for each channel.
struct BatchNormProblem {
  DType type = DType::kFloat;
  bool channels_first = false;
  int64_t batch = 1;
  int64_t pixels = 1;
  int64_t channels = 1;
  float epsilon = 0;
  const void* x = nullptr;
  const float* scale = nullptr;
};

// y = (x - mean) / sqrt(variance + epsilon) * scale + offset.
struct BatchNormForward : BatchNormProblem {
  // If set, the batch's own mean and variance are used and written, the variance with Bessel's
  // correction. Both must hold zeros before.
  bool measures = false;
  const float* offset = nullptr;
  float* mean = nullptr;
  float* variance = nullptr;
  void* y = nullptr;
};

// The gradients of a normalization that measured the batch.
struct BatchNormBackward : BatchNormProblem {
  const void* y_gradient = nullptr;
  const float* mean = nullptr;
  const float* inverse_deviation = nullptr;  // 1 / sqrt(variance + epsilon)
  void* x_gradient = nullptr;
  float* scale_gradient = nullptr;
  float* offset_gradient = nullptr;
};

}  // namespace runnel::gpu
