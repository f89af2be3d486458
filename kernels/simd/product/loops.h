// The inner loops of matrix products and convolutions. They use one thread and allocate nothing.
// Sizes and strides count elements, which are floats unless it says otherwise.
#pragma once

#include <cstdint>
#include <limits>
#include <span>

#include "kernels/simd/dispatch.h"

namespace runnel::simd {

enum class Activation {
  kNone,
  kClamp,  // Relu and Relu6
  kLeakyRelu,
  kPrelu,  // a slope for each column
  kSigmoid,
  kTanh,
  kSwish,
  kGelu,
  kApproximateGelu,
  kHardSwish,
};

// What becomes of a sum before it is stored: activation(sum + bias + residual).
template <typename T>
struct EpilogueOf {
  const T* bias = nullptr;      // One for each column, or null.
  const T* residual = nullptr;  // Laid out like the output, which it may be; or null.
  Activation activation = Activation::kNone;
  float low = 0;                                        // For kClamp.
  float high = std::numeric_limits<float>::infinity();  // For kClamp.
  float slope = 0;                                      // For kLeakyRelu.
  const T* slopes = nullptr;                            // For kPrelu.

  // The epilogue of the part of the output that starts `offset` elements in, in this column.
  EpilogueOf At(int64_t offset, int64_t column) const {
    EpilogueOf part = *this;
    if (bias != nullptr) part.bias += column;
    if (slopes != nullptr) part.slopes += column;
    if (residual != nullptr) part.residual += offset;
    return part;
  }
};

using Epilogue = EpilogueOf<float>;

// The left operand of a product, read in place. Each row is made of runs of equally spaced
// elements, so that the windows of a convolution are the rows of a matrix without being copied.
// Element k of run r of row i is data[RowOffset(i) + run_offsets[r] + k * step].
template <typename T>
struct LeftOperandOf {
  const T* data = nullptr;
  int64_t row_stride = 0;
  const int64_t* row_offsets = nullptr;  // Replaces row_stride unless null.
  std::span<const int64_t> run_offsets = kOneRun;
  int64_t run_length = 0;
  int64_t step = 1;

  int64_t depth() const { return static_cast<int64_t>(run_offsets.size()) * run_length; }
  int64_t RowOffset(int64_t i) const { return row_offsets ? row_offsets[i] : i * row_stride; }

  // The operand without its first `count` rows.
  LeftOperandOf From(int64_t count) const {
    LeftOperandOf rest = *this;
    if (row_offsets != nullptr) {
      rest.row_offsets += count;
    } else {
      rest.data += count * row_stride;
    }
    return rest;
  }

  static constexpr int64_t kOneRun[] = {0};
};

using LeftOperand = LeftOperandOf<float>;

// The right operand of a product, in panels of MicroKernel::panel_width columns. Row k of panel p
// starts at data[p * panel_stride + k * step]. The last panel is read in whole vectors.
struct Panels {
  const float* data = nullptr;
  int64_t step = 0;
  int64_t panel_stride = 0;
};

// output = epilogue(left * right).
struct Product {
  int64_t rows = 0;
  int64_t columns = 0;
  LeftOperand left;
  Panels right;
  float* output = nullptr;
  int64_t output_stride = 0;
  Epilogue epilogue;
  std::span<const float> upcoming;  // Brought into the cache meanwhile, for the next product.
};

// A matrix with any strides.
template <typename T>
struct MatrixOf {
  const T* data = nullptr;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t row_stride = 0;
  int64_t column_stride = 1;
};

using Matrix = MatrixOf<float>;

// `count` rows of `width` floats: sums[i] += a[i] * b[i], or just a[i] where b is null. A stride of
// zero reuses a row.
struct Accumulation {
  float* sums = nullptr;
  int64_t sums_stride = 0;
  const float* a = nullptr;
  int64_t a_stride = 0;
  const float* b = nullptr;
  int64_t b_stride = 0;
  int64_t count = 0;
  int64_t width = 0;
};

// For each of a few rows of `width` sums: sums[r] += shared[i] * own[r][i], for every i below
// `count`. The strides lead from one i to the next.
struct Correlation {
  static constexpr int kMaxRows = 3;

  int rows = 0;
  float* sums[kMaxRows] = {};
  const float* own[kMaxRows] = {};
  int64_t own_stride = 0;
  const float* shared = nullptr;
  int64_t shared_stride = 0;
  int64_t count = 0;
  int64_t width = 0;
};

// A product is fastest where its rows are a multiple of this.
inline constexpr int64_t kTileRows = 6;

// What float products need besides their micro-kernel (micro_kernel.h).
struct MultiplyLoops {
  // Copies `matrix` into consecutive panels, the last one filled out with zeros. Unless `scales`
  // is null, it holds a factor for each column.
  void (*pack)(const Matrix& matrix, const float* scales, float* panels);

  // For a product too narrow to fill a vector: output[i * output_stride] is the dot product of
  // `vector` and row i of `left`, whose step must be 1.
  void (*dot_rows)(const LeftOperand& left, int64_t rows, const float* vector, float* output,
                   int64_t output_stride);

  // Applies an epilogue in place to rows of sums that are `stride` apart, and not its residual.
  void (*finish)(const Epilogue& epilogue, float* sums, int64_t rows, int64_t columns,
                 int64_t stride);

  void (*accumulate)(const Accumulation& accumulation);
  void (*correlate)(const Correlation& correlation);
};

// A matrix of any type.
template <typename T>
struct Strided {
  T* data = nullptr;
  int64_t row_stride = 0;
  int64_t column_stride = 1;
};

// How a filter slides along one axis of an image.
struct Slide {
  int64_t input = 1;
  int64_t output = 1;
  int64_t filter = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t padding = 0;  // Zeros before the input. As many as are needed follow it.

  bool keeps_places() const { return stride == 1 && padding == 0 && input == output; }
};

// A convolution of each channel of one image with a filter of its own.
struct Depthwise {
  Slide height;
  Slide width;
  int64_t channels = 0;
  const float* input = nullptr;   // [height, width, channels]
  const float* filter = nullptr;  // [height, width, channels]
  float* output = nullptr;        // [height, width, channels]
  Epilogue epilogue;              // Its residual must not be the output.
};

struct DepthwiseLoops {
  void (*convolve_row)(const Depthwise& convolution, int64_t output_row);
};

// The part of a square of pixels that lies inside its image.
struct Patch {
  int64_t offset = 0;  // Of the square's first pixel, which may lie outside, in the image.
  int64_t row_stride = 0;
  int64_t channels = 0;
  int64_t first_row = 0;
  int64_t end_row = 0;
  int64_t first_column = 0;
  int64_t end_column = 0;
};

// Winograd's method for 3x3 filters. It turns a square of (tile + 2)^2 input pixels into as many
// "points", multiplies each point by a matrix of its own, and turns the results into tile^2 pixels
// of output. Consecutive points are `point_stride` apart.
struct WinogradTransforms {
  int64_t tile;

  // From a [3, 3, inputs, outputs] filter, with optional scales for the outputs, to packed panels
  // that are `width` wide. That is the usual width, or any whole vectors that hold all the outputs.
  void (*filter)(const float* filter, int64_t inputs, int64_t outputs, const float* scales,
                 int64_t width, float* points, int64_t point_stride);
  void (*input)(const float* image, const Patch& patch, float* points, int64_t point_stride);
  void (*output)(const float* points, int64_t point_stride, const Epilogue& epilogue,
                 const Patch& patch, float* image);

  // The transposes of `output` and `filter`, which carry gradients the other way. The points of
  // the second are plain [inputs, outputs] matrices, each of `size` floats.
  void (*output_gradient)(const float* image, const Patch& patch, float* points,
                          int64_t point_stride);
  void (*filter_gradient)(const float* points, int64_t point_stride, int64_t size, float* filter);
};

struct WinogradLoops {
  WinogradTransforms two_by_two;
  WinogradTransforms four_by_four;
};

template <typename Float>
struct PixelRow {
  Float* data = nullptr;
  int64_t length = 0;
  int64_t channels = 0;
};

// Winograd's method along a row, with the matrices of row_matrices.h. A point has the channels of
// one tile after another, and consecutive points are `point_stride` apart.
struct WinogradRowLoops {
  // The pixels before and after the row are zero.
  void (*input)(const PixelRow<const float>& row, int64_t first_pixel, int64_t tiles, float* points,
                int64_t point_stride);
  void (*output)(const float* points, int64_t point_stride, const Epilogue& epilogue,
                 const PixelRow<float>& row);
};

}  // namespace runnel::simd
