// cuDNN's convolution, pooling and batch norm, from their descriptors.
#include <cudnn.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/cuda/testing/mock_library.h"

struct cudnnContext {
  cudaStream_t stream = nullptr;
};

namespace runnel::cuda::fake {
namespace {

using Index = Array::Index;
using Tensor = cudnnTensorDescriptor_t;
using Filter = cudnnFilterDescriptor_t;
using Conv = cudnnConvolutionDescriptor_t;

#define RN_REAL(function, ...)                                                               \
  Require(reinterpret_cast<decltype(&::function)>(RealFunction("libcudnn.so.9", #function))( \
              __VA_ARGS__) == CUDNN_STATUS_SUCCESS,                                          \
          #function " refuses its descriptors")
#define RN_ENTER(function) RN_FAKE_ENTER(cudnnStatus_t, #function)

Array Read(Tensor tensor, const void* data) {
  cudnnDataType_t type;
  int rank, dims[CUDNN_DIM_MAX], strides[CUDNN_DIM_MAX];
  RN_REAL(cudnnGetTensorNdDescriptor, tensor, CUDNN_DIM_MAX, &type, &rank, dims, strides);
  Require(rank == 4 || rank == 5, "a tensor has neither 4 nor 5 axes");
  return {data, type == CUDNN_DATA_HALF, {dims, dims + rank}, {strides, strides + rank}};
}

// Its axes are KCRS whatever the format, which says whether they lie as KCRS or as KRSC.
Array Read(Filter filter, const void* data) {
  cudnnDataType_t type;
  cudnnTensorFormat_t format;
  int rank, dims[CUDNN_DIM_MAX];
  RN_REAL(cudnnGetFilterNdDescriptor, filter, CUDNN_DIM_MAX, &type, &format, &rank, dims);
  Array array = {data, type == CUDNN_DATA_HALF, {dims, dims + rank}, Index(rank)};
  int64_t stride = 1;
  const auto place = [&](int axis) {
    array.strides[axis] = std::exchange(stride, stride * dims[axis]);
  };
  if (format == CUDNN_TENSOR_NHWC) place(1);
  for (int axis = rank - 1; axis >= 2; --axis) place(axis);
  if (format == CUDNN_TENSOR_NCHW) place(1);
  place(0);
  return array;
}

// Windows over the axes after the first two.
struct Windows {
  // Calls visit(tap, x) for each tap of the window at `y` that is inside the input. `x` has the
  // batch and channel of `y`.
  void ForEachTap(const Index& y, const Array& input, const auto& visit) const {
    ForEachIndex(Index(sizes, sizes + rank), [&](const Index& tap) {
      Index x = y;
      for (int i = 0; i < rank; ++i) {
        x[2 + i] = y[2 + i] * strides[i] - paddings[i] + tap[i] * dilations[i];
        if (x[2 + i] < 0 || x[2 + i] >= input.dims[2 + i]) return;
      }
      visit(tap, x);
    });
  }

  int rank = 0;
  int sizes[3];
  int paddings[3];
  int strides[3];
  int dilations[3] = {1, 1, 1};
};

cudnnStatus_t Run(cudnnHandle_t handle, std::vector<Array> arrays, std::function<void()> work) {
  Enqueue(handle->stream, [arrays = std::move(arrays), work = std::move(work)] {
    for (const Array& array : arrays) array.RequireAllocated();
    work();
  });
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t Mock_cudnnCreate(cudnnHandle_t* handle) {
  RN_ENTER(cudnnCreate);
  *handle = new cudnnContext;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t Mock_cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUDNN_STATUS_SUCCESS;
}

// Convolution. Of each kind, algorithm 1 is ranked above algorithm 0 and needs a workspace.

template <typename Ranked>
cudnnStatus_t Rank(int room, int* count, Ranked* ranked, decltype(Ranked::algo) fourier) {
  using Algorithm = decltype(Ranked::algo);
  Require(room >= 4, "there is no room for the algorithms");
  ranked[0] = {.algo = fourier, .status = CUDNN_STATUS_SUCCESS};
  ranked[1] = {.algo = Algorithm(5), .status = CUDNN_STATUS_NOT_SUPPORTED};
  ranked[2] = {.algo = Algorithm(1), .status = CUDNN_STATUS_SUCCESS};
  ranked[3] = {.algo = Algorithm(0), .status = CUDNN_STATUS_SUCCESS};
  *count = 4;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t Mock_cudnnGetConvolutionForwardAlgorithm_v7(cudnnHandle_t, Tensor, Filter, Conv,
                                                          Tensor, int room, int* count,
                                                          cudnnConvolutionFwdAlgoPerf_t* ranked) {
  RN_ENTER(cudnnGetConvolutionForwardAlgorithm_v7);
  return Rank(room, count, ranked, CUDNN_CONVOLUTION_FWD_ALGO_FFT);
}

cudnnStatus_t Mock_cudnnGetConvolutionBackwardDataAlgorithm_v7(
    cudnnHandle_t, Filter, Tensor, Conv, Tensor, int room, int* count,
    cudnnConvolutionBwdDataAlgoPerf_t* ranked) {
  return Rank(room, count, ranked, CUDNN_CONVOLUTION_BWD_DATA_ALGO_FFT);
}

cudnnStatus_t Mock_cudnnGetConvolutionBackwardFilterAlgorithm_v7(
    cudnnHandle_t, Tensor, Tensor, Conv, Filter, int room, int* count,
    cudnnConvolutionBwdFilterAlgoPerf_t* ranked) {
  return Rank(room, count, ranked, CUDNN_CONVOLUTION_BWD_FILTER_ALGO_FFT);
}

// Also requires that the descriptors fit one another.
size_t WorkspaceOf(Tensor x, Filter w, Conv convolution, Tensor y, int algorithm) {
  const Index dims = Read(y, nullptr).dims;
  int expected[CUDNN_DIM_MAX];
  RN_REAL(cudnnGetConvolutionNdForwardOutputDim, convolution, x, w, static_cast<int>(dims.size()),
          expected);
  Require(dims == Index(expected, expected + dims.size()),
          "a convolution's output has other sizes");
  Require(algorithm <= 1, "an algorithm was chosen that should have been passed over");
  return algorithm * kWorkspaceBytes;
}

cudnnStatus_t Mock_cudnnGetConvolutionForwardWorkspaceSize(cudnnHandle_t, Tensor x, Filter w,
                                                           Conv convolution, Tensor y,
                                                           cudnnConvolutionFwdAlgo_t algorithm,
                                                           size_t* bytes) {
  *bytes = WorkspaceOf(x, w, convolution, y, algorithm);
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t Mock_cudnnGetConvolutionBackwardDataWorkspaceSize(
    cudnnHandle_t, Filter w, Tensor y, Conv convolution, Tensor x,
    cudnnConvolutionBwdDataAlgo_t algorithm, size_t* bytes) {
  *bytes = WorkspaceOf(x, w, convolution, y, algorithm);
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t Mock_cudnnGetConvolutionBackwardFilterWorkspaceSize(
    cudnnHandle_t, Tensor x, Tensor y, Conv convolution, Filter w,
    cudnnConvolutionBwdFilterAlgo_t algorithm, size_t* bytes) {
  *bytes = WorkspaceOf(x, w, convolution, y, algorithm);
  return CUDNN_STATUS_SUCCESS;
}

struct Convolution {
  Tensor x;
  const void* x_data;
  Filter w;
  const void* w_data;
  Tensor y;
  const void* y_data;
  Conv descriptor;
  int algorithm;
  void* workspace;
  size_t workspace_bytes;
};

// Computes tensor number `result` of x, w and y, and calls store(that, index, sum) for each
// element.
cudnnStatus_t Convolve(cudnnHandle_t handle, const Convolution& call, int result,
                       std::function<void(const Array&, const Index&, double)> store) {
  if (call.workspace_bytes < WorkspaceOf(call.x, call.w, call.descriptor, call.y, call.algorithm)) {
    return CUDNN_STATUS_BAD_PARAM;
  }
  const std::vector<Array> tensors = {Read(call.x, call.x_data), Read(call.w, call.w_data),
                                      Read(call.y, call.y_data)};
  Windows windows;
  cudnnConvolutionMode_t mode;
  cudnnDataType_t sums;
  cudnnMathType_t math;
  int groups;
  RN_REAL(cudnnGetConvolutionNdDescriptor, call.descriptor, 3, &windows.rank, windows.paddings,
          windows.strides, windows.dilations, &mode, &sums);
  RN_REAL(cudnnGetConvolutionMathType, call.descriptor, &math);
  RN_REAL(cudnnGetConvolutionGroupCount, call.descriptor, &groups);
  const Index& filter = tensors[1].dims;
  std::copy(filter.begin() + 2, filter.end(), windows.sizes);
  Require(mode == CUDNN_CROSS_CORRELATION && sums == CUDNN_DATA_FLOAT,
          "the filter is flipped, or sums are narrow");
  Require(filter[1] * groups == tensors[0].dims[1] && filter[0] % groups == 0,
          "the groups do not fit");
  for (const Array& tensor : tensors) {
    Require(reinterpret_cast<uintptr_t>(tensor.data) % 16 == 0, "a tensor is not aligned");
  }
  return Run(handle, tensors, [=] {
    if (call.workspace_bytes > 0) RequireAllocated(call.workspace, call.workspace_bytes);
    const Array &x = tensors[0], &w = tensors[1], &y = tensors[2];
    const int a = (result + 1) % 3, b = (result + 2) % 3;
    std::vector<double> totals(tensors[result].extent());
    ForEachIndex(y.dims, [&](const Index& at_y) {
      windows.ForEachTap(at_y, x, [&](Index at_w, Index at_x) {
        at_w.insert(at_w.begin(), {at_y[1], 0});
        at_x[1] = at_y[1] / (w.dims[0] / groups) * w.dims[1];
        int64_t offsets[] = {x.Offset(at_x), w.Offset(at_w), y.Offset(at_y)};
        for (int c = 0; c < w.dims[1];
             ++c, offsets[0] += x.strides[1], offsets[1] += w.strides[1]) {
          totals[offsets[result]] += Product(tensors[a].Load(offsets[a]),
                                             tensors[b].Load(offsets[b]), math != CUDNN_FMA_MATH);
        }
      });
    });
    const Array& written = tensors[result];
    ForEachIndex(written.dims,
                 [&](const Index& at) { store(written, at, totals[written.Offset(at)]); });
  });
}

auto Blending(const void* alpha, const void* beta) {
  return [alpha = Factor(alpha), beta = Factor(beta)](
             const Array& to, const Index& at, double value) { to.Blend(at, value, alpha, beta); };
}

cudnnStatus_t Mock_cudnnConvolutionForward(cudnnHandle_t handle, const void* alpha, Tensor x,
                                           const void* x_data, Filter w, const void* w_data,
                                           Conv convolution, cudnnConvolutionFwdAlgo_t algorithm,
                                           void* workspace, size_t bytes, const void* beta,
                                           Tensor y, void* y_data) {
  RN_ENTER(cudnnConvolutionForward);
  return Convolve(handle,
                  {x, x_data, w, w_data, y, y_data, convolution, algorithm, workspace, bytes}, 2,
                  Blending(alpha, beta));
}

cudnnStatus_t Mock_cudnnConvolutionBackwardData(cudnnHandle_t handle, const void* alpha, Filter w,
                                                const void* w_data, Tensor y, const void* y_data,
                                                Conv convolution,
                                                cudnnConvolutionBwdDataAlgo_t algorithm,
                                                void* workspace, size_t bytes, const void* beta,
                                                Tensor x, void* x_data) {
  RN_ENTER(cudnnConvolutionBackwardData);
  return Convolve(handle,
                  {x, x_data, w, w_data, y, y_data, convolution, algorithm, workspace, bytes}, 0,
                  Blending(alpha, beta));
}

cudnnStatus_t Mock_cudnnConvolutionBackwardFilter(cudnnHandle_t handle, const void* alpha, Tensor x,
                                                  const void* x_data, Tensor y, const void* y_data,
                                                  Conv convolution,
                                                  cudnnConvolutionBwdFilterAlgo_t algorithm,
                                                  void* workspace, size_t bytes, const void* beta,
                                                  Filter w, void* w_data) {
  RN_ENTER(cudnnConvolutionBackwardFilter);
  return Convolve(handle,
                  {x, x_data, w, w_data, y, y_data, convolution, algorithm, workspace, bytes}, 1,
                  Blending(alpha, beta));
}

cudnnStatus_t Mock_cudnnConvolutionBiasActivationForward(
    cudnnHandle_t handle, const void* alpha1, Tensor x, const void* x_data, Filter w,
    const void* w_data, Conv convolution, cudnnConvolutionFwdAlgo_t algorithm, void* workspace,
    size_t bytes, const void* alpha2, Tensor z, const void* z_data, Tensor bias,
    const void* bias_data, cudnnActivationDescriptor_t activation, Tensor y, void* y_data) {
  RN_ENTER(cudnnConvolutionBiasActivationForward);
  cudnnActivationMode_t mode;
  cudnnNanPropagation_t nans;
  double ceiling;
  RN_REAL(cudnnGetActivationDescriptor, activation, &mode, &nans, &ceiling);
  const Array residual = Read(z, z_data);
  const Array row = Read(bias, bias_data);
  if (z_data == nullptr || residual.dims != Read(y, y_data).dims ||
      row.extent() != residual.dims[1] || row.dims[1] != residual.dims[1] || row.strides[1] != 1) {
    return CUDNN_STATUS_BAD_PARAM;
  }
  if (mode != CUDNN_ACTIVATION_RELU &&
      (mode != CUDNN_ACTIVATION_IDENTITY ||
       algorithm != CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM)) {
    return CUDNN_STATUS_NOT_SUPPORTED;
  }
  Run(handle, {residual, row}, [] {});
  return Convolve(
      handle, {x, x_data, w, w_data, y, y_data, convolution, algorithm, workspace, bytes}, 2,
      [=, alpha1 = Factor(alpha1), alpha2 = Factor(alpha2)](const Array& to, const Index& at,
                                                            double sum) {
        sum = alpha1 * sum + (alpha2 != 0 ? alpha2 * residual[at] : 0) + row.Load(at[1]);
        to.Blend(at, mode == CUDNN_ACTIVATION_RELU && sum < 0 ? 0 : sum);
      });
}

// Pooling.

struct Pooling : Windows {
  Pooling(cudnnPoolingDescriptor_t pooling, Tensor x, Tensor y) {
    cudnnNanPropagation_t nans;
    RN_REAL(cudnnGetPoolingNdDescriptor, pooling, 3, &mode, &nans, &rank, sizes, paddings, strides);
    int expected[CUDNN_DIM_MAX];
    RN_REAL(cudnnGetPoolingNdForwardOutputDim, pooling, x, rank + 2, expected);
    Require(Read(y, nullptr).dims == Index(expected, expected + rank + 2),
            "a pooling's output has other sizes");
  }

  bool is_max() const {
    return mode == CUDNN_POOLING_MAX || mode == CUDNN_POOLING_MAX_DETERMINISTIC;
  }

  double CountAt(const Index& y, const Array& input) const {
    double count = 0;
    ForEachTap(y, input, [&](const Index&, const Index&) { ++count; });
    if (mode == CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING) return count;
    return sizes[0] * sizes[1] * (rank == 3 ? sizes[2] : 1);
  }

  cudnnPoolingMode_t mode;
};

cudnnStatus_t Mock_cudnnPoolingForward(cudnnHandle_t handle, cudnnPoolingDescriptor_t descriptor,
                                       const void* alpha, Tensor x, const void* x_data,
                                       const void* beta, Tensor y, void* y_data) {
  RN_ENTER(cudnnPoolingForward);
  const Pooling pooling(descriptor, x, y);
  const Array input = Read(x, x_data), output = Read(y, y_data);
  return Run(handle, {input, output}, [=, store = Blending(alpha, beta)] {
    ForEachIndex(output.dims, [&](const Index& window) {
      double sum = 0;
      float greatest = std::numeric_limits<float>::lowest();
      pooling.ForEachTap(window, input, [&](const Index&, const Index& at) {
        sum += input[at];
        greatest = std::max(greatest, input[at]);
      });
      store(output, window, pooling.is_max() ? greatest : sum / pooling.CountAt(window, input));
    });
  });
}

cudnnStatus_t Mock_cudnnPoolingBackward(cudnnHandle_t handle, cudnnPoolingDescriptor_t descriptor,
                                        const void* alpha, Tensor y, const void* y_data, Tensor dy,
                                        const void* dy_data, Tensor x, const void* x_data,
                                        const void* beta, Tensor dx, void* dx_data) {
  RN_ENTER(cudnnPoolingBackward);
  const Pooling pooling(descriptor, dx, dy);
  const Array input = Read(x, x_data), output = Read(y, y_data);
  const Array from = Read(dy, dy_data), to = Read(dx, dx_data);
  return Run(handle, {input, output, from, to}, [=, store = Blending(alpha, beta)] {
    std::vector<double> totals(to.extent());
    ForEachIndex(from.dims, [&](const Index& window) {
      const double share = from[window] / (pooling.is_max() ? 1 : pooling.CountAt(window, to));
      bool given = false;
      pooling.ForEachTap(window, to, [&](const Index&, const Index& at) {
        if (pooling.is_max() && (given || input[at] != output[window])) return;
        totals[to.Offset(at)] += share;
        given = true;
      });
    });
    ForEachIndex(to.dims, [&](const Index& at) { store(to, at, totals[to.Offset(at)]); });
  });
}

// Batch norm.

Array ReadVector(Tensor vector, const void* data, const Array& images, cudnnBatchNormMode_t mode) {
  Array array = Read(vector, data);
  Require(mode == CUDNN_BATCHNORM_SPATIAL && !array.is_half && array.dims[1] == images.dims[1] &&
              array.extent() == images.dims[1],
          "a vector of batch norm does not fit the images");
  // So that an index into the images finds its channel.
  std::ranges::fill(array.strides, 0);
  array.strides[1] = 1;
  return array;
}

// Of each channel.
double SamplesIn(const Array& images) {
  return static_cast<double>(images.extent()) / static_cast<double>(images.dims[1]);
}

// For each channel, the mean of term(index).
std::vector<double> Means(const Array& images, const auto& term) {
  std::vector<double> means(images.dims[1]);
  const double count = SamplesIn(images);
  ForEachIndex(images.dims, [&](const Index& at) { means[at[1]] += term(at) / count; });
  return means;
}

cudnnStatus_t Mock_cudnnBatchNormalizationForwardInference(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, const void* alpha, const void* beta, Tensor x,
    const void* x_data, Tensor y, void* y_data, Tensor vector, const void* scale_data,
    const void* bias_data, const void* mean_data, const void* variance_data, double epsilon) {
  RN_ENTER(cudnnBatchNormalizationForwardInference);
  const Array input = Read(x, x_data), output = Read(y, y_data);
  const auto read = [&](const void* data) { return ReadVector(vector, data, input, mode); };
  const Array scale = read(scale_data), bias = read(bias_data);
  const Array mean = read(mean_data), variance = read(variance_data);
  return Run(
      handle, {input, output, scale, bias, mean, variance}, [=, store = Blending(alpha, beta)] {
        ForEachIndex(input.dims, [&](const Index& at) {
          store(output, at,
                (input[at] - mean[at]) / std::sqrt(variance[at] + epsilon) * scale[at] + bias[at]);
        });
      });
}

cudnnStatus_t Mock_cudnnBatchNormalizationForwardTraining(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, const void* alpha, const void* beta, Tensor x,
    const void* x_data, Tensor y, void* y_data, Tensor vector, const void* scale_data,
    const void* bias_data, double factor, void* mean_data, void* variance_data, double epsilon,
    void* saved_mean, void* saved_inverse) {
  RN_ENTER(cudnnBatchNormalizationForwardTraining);
  Require(saved_mean == nullptr && saved_inverse == nullptr, "the mock saves no statistics");
  const Array input = Read(x, x_data), output = Read(y, y_data);
  const auto read = [&](const void* data) { return ReadVector(vector, data, input, mode); };
  const Array scale = read(scale_data), bias = read(bias_data);
  const Array running_mean = read(mean_data), running_variance = read(variance_data);
  return Run(handle, {input, output, scale, bias, running_mean, running_variance},
             [=, store = Blending(alpha, beta)] {
               const auto mean = Means(input, [&](const Index& at) { return input[at]; });
               const auto centered = [&](const Index& at) { return input[at] - mean[at[1]]; };
               const auto variance =
                   Means(input, [&](const Index& at) { return std::pow(centered(at), 2); });
               ForEachIndex(input.dims, [&](const Index& at) {
                 store(output, at,
                       centered(at) / std::sqrt(variance[at[1]] + epsilon) * scale[at] + bias[at]);
               });
               const double count = SamplesIn(input);
               ForEachIndex(scale.dims, [&](const Index& at) {
                 running_mean.Blend(at, (1 - factor) * running_mean[at] + factor * mean[at[1]]);
                 running_variance.Blend(at, (1 - factor) * running_variance[at] +
                                                factor * variance[at[1]] * count / (count - 1));
               });
             });
}

cudnnStatus_t Mock_cudnnBatchNormalizationBackward(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, const void* alpha, const void* beta,
    const void* vector_alpha, const void* vector_beta, Tensor x, const void* x_data, Tensor dy,
    const void* dy_data, Tensor dx, void* dx_data, Tensor vector, const void* scale_data,
    void* dscale_data, void* dbias_data, double /*epsilon*/, const void* mean_data,
    const void* inverse_data) {
  RN_ENTER(cudnnBatchNormalizationBackward);
  const Array input = Read(x, x_data), from = Read(dy, dy_data), to = Read(dx, dx_data);
  const auto read = [&](const void* data) { return ReadVector(vector, data, input, mode); };
  const Array scale = read(scale_data), dscale = read(dscale_data), dbias = read(dbias_data);
  const Array mean = read(mean_data), inverse = read(inverse_data);
  return Run(
      handle, {input, from, to, scale, dscale, dbias, mean, inverse},
      [=, store = Blending(alpha, beta), store_vector = Blending(vector_alpha, vector_beta)] {
        const auto normalized = [&](const Index& at) {
          return (input[at] - mean[at]) * inverse[at];
        };
        const auto shifts = Means(input, [&](const Index& at) { return from[at]; });
        const auto gains = Means(input, [&](const Index& at) { return from[at] * normalized(at); });
        ForEachIndex(input.dims, [&](const Index& at) {
          store(
              to, at,
              scale[at] * inverse[at] * (from[at] - shifts[at[1]] - normalized(at) * gains[at[1]]));
        });
        const double count = SamplesIn(input);
        ForEachIndex(scale.dims, [&](const Index& at) {
          store_vector(dscale, at, gains[at[1]] * count);
          store_vector(dbias, at, shifts[at[1]] * count);
        });
      });
}

}  // namespace

void* CudnnMock(std::string_view name) {
  RN_MOCKED(cudnnBatchNormalizationBackward);
  RN_MOCKED(cudnnBatchNormalizationForwardInference);
  RN_MOCKED(cudnnBatchNormalizationForwardTraining);
  RN_MOCKED(cudnnConvolutionBackwardData);
  RN_MOCKED(cudnnConvolutionBackwardFilter);
  RN_MOCKED(cudnnConvolutionBiasActivationForward);
  RN_MOCKED(cudnnConvolutionForward);
  RN_MOCKED(cudnnCreate);
  RN_MOCKED(cudnnGetConvolutionBackwardDataAlgorithm_v7);
  RN_MOCKED(cudnnGetConvolutionBackwardDataWorkspaceSize);
  RN_MOCKED(cudnnGetConvolutionBackwardFilterAlgorithm_v7);
  RN_MOCKED(cudnnGetConvolutionBackwardFilterWorkspaceSize);
  RN_MOCKED(cudnnGetConvolutionForwardAlgorithm_v7);
  RN_MOCKED(cudnnGetConvolutionForwardWorkspaceSize);
  RN_MOCKED(cudnnPoolingBackward);
  RN_MOCKED(cudnnPoolingForward);
  RN_MOCKED(cudnnSetStream);
  return nullptr;
}

}  // namespace runnel::cuda::fake
