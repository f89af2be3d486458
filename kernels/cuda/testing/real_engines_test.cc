// The installed cuDNN plans our graphs for a GPU that is only described to it, so its own
// heuristics and engines judge them. Nothing is computed.
#include <cublasLt.h>
#include <cudnn.h>
#include <gtest/gtest.h>

#include <cstring>
#include <vector>

#include "core/op/device_kernel.h"
#include "kernels/cuda/testing/fake_device.h"
#include "kernels/cuda/testing/mock_library.h"

namespace runnel::cuda::fake {
namespace {

#define RN_REAL(function) \
  reinterpret_cast<decltype(&::function)>(RealFunction("libcudnn.so.9", #function))

constexpr char kH100[] = R"({
  "deviceName": "H100", "deviceVer": 900, "driverVer": 13000, "cudaDeviceId": 0, "pciDeviceId": 0,
  "isTccDriver": 0, "supportCoopLaunch": 1, "multiProcessorCount": 132, "warpSize": 32,
  "maxGridSize": [2147483647, 65535, 65535], "maxBlockSize": [1024, 1024, 64],
  "maxThreadsPerBlock": 1024, "maxThreadsPerSM": 2048, "maxCtasPerSM": 32,
  "regsPerBlock": 65536, "maxRegistersPerSM": 65536, "maxSharedMemoryPerBlock": 49152,
  "maxSharedMemoryPerBlockOptin": 232448, "reservedSharedMemoryPerBlock": 1024,
  "totalGlobalMem": 85017493504, "l2CacheSize": 52428800,
  "smClockRateKHz": 1980000, "memClockRateKHz": 2619000})";

cudnnBackendDescriptor_t described_gpu = nullptr;
// How many tensors the latest run had.
int64_t latest_tensors = 0;

cudnnStatus_t NameGpu(cudnnBackendDescriptor_t descriptor, cudnnBackendAttributeName_t name) {
  return RN_REAL(cudnnBackendSetAttribute)(descriptor, name, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1,
                                           static_cast<const void*>(&described_gpu));
}

// The description takes the place of the handle.
cudnnStatus_t Mock_cudnnBackendSetAttribute(cudnnBackendDescriptor_t descriptor,
                                            cudnnBackendAttributeName_t name,
                                            cudnnBackendAttributeType_t type, int64_t count,
                                            const void* values) {
  if (name == CUDNN_ATTR_OPERATIONGRAPH_HANDLE) return CUDNN_STATUS_SUCCESS;
  if (name == CUDNN_ATTR_EXECUTION_PLAN_HANDLE) {
    return NameGpu(descriptor, CUDNN_ATTR_EXECUTION_PLAN_DEVICEPROP);
  }
  if (name == CUDNN_ATTR_ENGINEHEUR_MODE) NameGpu(descriptor, CUDNN_ATTR_ENGINEHEUR_DEVICEPROP);
  if (name == CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS) latest_tensors = count;
  return RN_REAL(cudnnBackendSetAttribute)(descriptor, name, type, count, values);
}

cudnnStatus_t Mock_cudnnBackendExecute(cudnnHandle_t, cudnnBackendDescriptor_t,
                                       cudnnBackendDescriptor_t) {
  return CUDNN_STATUS_SUCCESS;
}

using Ints = std::vector<int64_t>;

class RealEnginesTest : public testing::TestWithParam<std::pair<DType, bool>> {
 protected:
  void TearDown() override { Fail("cublasLtMatmulAlgoGetHeuristic", 0, 0); }

  void SetUp() override {
    // So that no convolution gets by as a product.
    Fail("cublasLtMatmulAlgoGetHeuristic", CUBLAS_STATUS_NOT_SUPPORTED, INT32_MAX);
    if (described_gpu != nullptr) return;
    cudnnBackendDescriptor_t gpu = nullptr;
    const bool is_described =
        RN_REAL(cudnnBackendCreateDescriptor)(CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR, &gpu) == 0 &&
        RN_REAL(cudnnBackendSetAttribute)(gpu, CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION,
                                          CUDNN_TYPE_CHAR, sizeof kH100, kH100) == 0 &&
        RN_REAL(cudnnBackendFinalize)(gpu) == 0;
    if (!is_described) GTEST_SKIP() << "this cuDNN takes no such description of a GPU";
    described_gpu = gpu;
  }

  Tensor Any(const Shape& shape) { return Tensor::In(&device_, GetParam().first, shape); }

  // The result's shape. The device is strict, so a problem without an engine fails.
  Shape Plan(const std::string& op, std::vector<Tensor> inputs, const AttrMap& attrs) {
    const auto outputs = EvaluateOn(device_, op, std::move(inputs), attrs);
    EXPECT_TRUE(outputs.ok()) << op << ": " << outputs.status();
    return outputs.ok() ? (*outputs)[0].shape() : Shape();
  }

  FakeDevice device_{
      {.total_bytes = kMemoryBytes, .allows_tf32 = GetParam().second, .is_strict = true}};
};

TEST_P(RealEnginesTest, EachKindOfLayerHasAnAllowedEngine) {
  struct Layer {
    std::string op;
    Shape image;
    Shape filter;
    Ints strides;
    std::string format = "NHWC";
    int64_t dilation = 1;
  };
  const Layer layers[] = {
      {"Conv2D", {2, 96, 96, 3}, {7, 7, 3, 64}, {1, 2, 2, 1}},
      {"Conv2D", {8, 28, 28, 1}, {5, 5, 1, 32}, {1, 1, 1, 1}},
      {"Conv2D", {1, 7, 7, 256}, {3, 3, 256, 256}, {1, 1, 1, 1}},
      {"Conv2D", {2, 28, 28, 128}, {1, 1, 128, 256}, {1, 2, 2, 1}},
      {"Conv2D", {1, 1, 300, 80}, {1, 3, 80, 7}, {1, 1, 1, 1}, "NHWC", 4},
      {"Conv2D", {2, 32, 20, 20}, {3, 3, 32, 48}, {1, 1, 1, 1}, "NCHW"},
      {"Conv3D", {1, 8, 12, 12, 16}, {3, 3, 3, 16, 32}, {1, 1, 1, 1, 1}, "NDHWC"},
  };
  for (const auto& [op, image, filter, strides, format, dilation] : layers) {
    Ints dilations(strides.size(), 1);
    dilations[2] = dilation;
    const AttrMap attrs = {{"strides", strides},
                           {"dilations", dilations},
                           {"padding", "SAME"},
                           {"data_format", format}};
    const Shape output = Plan(op, {Any(image), Any(filter)}, attrs);
    const std::string version = op == "Conv3D" ? "V2" : "";
    Plan(StrCat(op, "BackpropInput", version),
         {Tensor::Vector<int32_t>(image), Any(filter), Any(output)}, attrs);
    Plan(StrCat(op, "BackpropFilter", version),
         {Any(image), Tensor::Vector<int32_t>(filter), Any(output)}, attrs);
  }
}

// The fake's clock counts launches, so an engine that holds the epilogue wins if there is one.
TEST_P(RealEnginesTest, AnEngineHoldsABiasAResidualAndARelu) {
  const Shape image = {2, 14, 14, 64};
  const Shape filter = {3, 3, 64, 64};
  for (const bool has_residual : {false, true}) {
    std::vector<Tensor> inputs = {Any(image), Any(filter), Any({64})};
    if (has_residual) inputs.push_back(Any(image));
    Plan("_FusedConvolution", inputs,
         {{"N", has_residual ? 2 : 1},
          {"columns", 64},
          {"filter_shape", PartialShape(filter)},
          {"strides", Ints(4, 1)},
          {"padding", "SAME"},
          {"has_bias", true},
          {"has_residual", has_residual},
          {"activation", "clamp"},
          {"high", INFINITY}});
    EXPECT_EQ(latest_tensors, std::ssize(inputs) + 1);
  }
}

INSTANTIATE_TEST_SUITE_P(, RealEnginesTest,
                         testing::Values(std::pair{DType::kFloat, false},
                                         std::pair{DType::kFloat, true},
                                         std::pair{DType::kHalf, false},
                                         std::pair{DType::kBFloat16, false}));

}  // namespace

void* OwnCudnnMock(std::string_view name) {
  RN_MOCKED(cudnnBackendExecute);
  RN_MOCKED(cudnnBackendSetAttribute);
  return name == "cudnnCreate" || name == "cudnnSetStream" ? CudnnMock(name) : nullptr;
}

}  // namespace runnel::cuda::fake
