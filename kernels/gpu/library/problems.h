// Plain descriptions of the GPU's heavy work: products, convolution, pooling, norms and attention.
// Sizes and strides count elements. No size is zero, and every pointer is to the device's memory.
// The type is float, half or bfloat16; sums are always kept in float.
#pragma once

#include <cstdint>
#include <limits>

#include "core/tensor/dtype.h"
#include "kernels/simd/product/loops.h"

namespace runnel::gpu {

using simd::Activation;
using simd::Slide;

// What becomes of a sum: activation(sum + bias + residual). The arrays have the problem's type.
struct Epilogue {
  const void* bias = nullptr;      // One for each column, or null.
  const void* residual = nullptr;  // Laid out like the output, which it is not; or null.
  Activation activation = Activation::kNone;
  float low = 0;                                        // For kClamp.
  float high = std::numeric_limits<float>::infinity();  // For kClamp.
  float slope = 0;                                      // For kLeakyRelu.
  const void* slopes = nullptr;                         // For kPrelu: one for each column.
};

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
  Matrices output;           // Its column stride is 1.
  Epilogue epilogue;         // Only for one dense matrix.
  bool allows_tf32 = false;  // Even on a device that does not by itself.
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
  Epilogue epilogue;         // Only for an output whose channels are last.
  bool allows_tf32 = false;  // As in ProductProblem.
};

// Of one image, or of the filter.
inline int64_t Pixels(const ConvolutionProblem& problem, int64_t Slide::* length) {
  return problem.axes[0].*length * problem.axes[1].*length * problem.axes[2].*length;
}

// The input is [batch, depth, height, width, channels], and the output likewise. No dilation.
struct PoolingProblem {
  enum class Kind : uint8_t { kMax, kAverage };

  DType type = DType::kFloat;
  Kind kind = Kind::kMax;
  // Whether the padding counts, as zeros. If not, each window holds some of the input.
  bool pads_with_zeros = false;
  bool keeps_nan = false;  // Whether a maximum is XLA's, in which a NaN wins and -inf stays.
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
  // If set, the batch's own mean and variance are written, and then used.
  bool measures = false;
  const float* offset = nullptr;
  float* mean = nullptr;
  float* variance = nullptr;
  void* y = nullptr;
};

struct BatchNormBackward : BatchNormProblem {
  bool measured = false;  // Otherwise the mean and the variance were constants.
  const void* y_gradient = nullptr;
  const float* mean = nullptr;
  const float* variance = nullptr;
  void* x_gradient = nullptr;
  float* scale_gradient = nullptr;
  float* offset_gradient = nullptr;
};

// Element (i, j) of the matrix at (a, b) in a batch with two axes is
// data[a * batch_strides[0] + b * batch_strides[1] + i * row_stride + j * column_stride].
struct HeadMatrices {
  void* data = nullptr;
  int64_t batch_strides[2] = {};
  int64_t row_stride = 0;
  int64_t column_stride = 0;
};

// output = softmax(query * transpose(key) * scale + bias) * value, for each place in the batch. The
// depths are multiples of kDepthStep. The rows of all but the bias are contiguous, and aligned to
// kDepthStep elements. The bias has a column stride of 0 or 1.
struct AttentionProblem {
  static constexpr int kDepthStep = 4;
  static constexpr int kMaxDepth = 128;

  DType type = DType::kFloat;
  bool allows_tf32 = false;
  int64_t batch[2] = {1, 1};
  int64_t queries = 1;
  int64_t keys = 1;
  int key_depth = kDepthStep;
  int value_depth = kDepthStep;
  float scale = 1;
  HeadMatrices query;
  HeadMatrices key;
  HeadMatrices value;
  HeadMatrices bias;  // Without data, there is none.
  HeadMatrices output;
};

}  // namespace runnel::gpu
