// The CUDA device and its libraries' error paths, on the fake runtime.
#include <cublasLt.h>
#include <cudnn.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <numeric>
#include <thread>

#include "core/op/device_kernel.h"
#include "kernels/cuda/plan_cache.h"
#include "kernels/cuda/shared_library.h"
#include "kernels/cuda/testing/fake_device.h"
#include "kernels/gpu/library/backend.h"

namespace runnel::cuda::fake {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr GpuSettings kGpu = {.total_bytes = kMemoryBytes};

Tensor Counting(int64_t count, int first) {
  Tensor tensor(DType::kInt32, {count});
  std::iota(tensor.data<int32_t>(), tensor.data<int32_t>() + count, first);
  return tensor;
}

std::vector<float> Floats(const Tensor& tensor) {
  const Tensor here = tensor.MovedTo(nullptr);
  return {here.flat<float>().begin(), here.flat<float>().end()};
}

// Its square is 1 + 2^-10 in float, and 1 in TF32.
constexpr float kNearOne = 1 + 0x1p-11F;

class DeviceTest : public testing::Test {
 protected:
  void TearDown() override {
    EXPECT_TRUE(device_.Synchronize().ok());
    EXPECT_EQ(AllocatedBytes(), 0);
  }

  static StatusOr<Tensor> Run(Device& device, std::string_view op, const Shape& x, const Shape& y,
                              AttrMap attrs = {}) {
    std::vector<Tensor> inputs = {Tensor::Zeros(DType::kFloat, x), Tensor::Zeros(DType::kFloat, y)};
    for (Tensor& input : inputs) *input.data<float>() = kNearOne;
    RN_ASSIGN_OR_RETURN(std::vector<Tensor> outputs,
                        EvaluateOn(device, op, inputs, std::move(attrs)));
    return outputs[0];
  }
  static StatusOr<Tensor> Multiply(Device& device) { return Run(device, "MatMul", {1, 2}, {2, 1}); }
  static StatusOr<Tensor> Convolve(Device& device) {
    return Run(device, "Conv2D", {1, 2, 2, 1}, {2, 2, 1, 1},
               {{"strides", std::vector<int64_t>(4, 1)}, {"padding", "VALID"}});
  }

  FakeDevice device_{kGpu};
};

TEST(FindGpusTest, TakesOnlyGpusThatTheBuildHasCodeFor) {  // The fake one is 8.6.
  for (const char* fitting : {"sm_80", "sm_86", "compute_75", "sm_90,sm_80"}) {
    EXPECT_EQ(FindGpus(fitting).size(), 1) << fitting;
  }
  for (const char* other : {"sm_75", "sm_89", "compute_90", "sm_75,compute_120"}) {
    EXPECT_EQ(FindGpus(other).size(), 0) << other;
  }
}

TEST(FindGpusTest, IsSilentWithoutADriver) {
  Fail("cudaGetDeviceCount", cudaErrorInsufficientDriver);
  testing::internal::CaptureStderr();
  EXPECT_TRUE(FindGpus("sm_80").empty());
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST_F(DeviceTest, StartsOnFirstUseAndAgainAfterAFailure) {
  const int streams = CallsOf("cudaStreamCreateWithFlags");
  device_.LimitMemory(0.5);
  EXPECT_EQ(device_.memory_bytes(), kMemoryBytes / 2);
  EXPECT_EQ(CallsOf("cudaStreamCreateWithFlags"), streams);
  Fail("cudaMemPoolCreate", cudaErrorDevicesUnavailable);
  EXPECT_THAT(device_.Allocate(8).status().ToString(),
              HasSubstr("INTERNAL: cudaMemPoolCreate failed"));
  EXPECT_TRUE(device_.Synchronize().ok());
  EXPECT_EQ(CallsOf("cudaStreamCreateWithFlags"), streams + 1);
}

TEST_F(DeviceTest, RunsOutOfMemoryAndRecovers) {
  device_.LimitMemory(1024.0 / kMemoryBytes);
  void* first = *device_.Allocate(1000);
  const Status refused = device_.Allocate(25).status();
  EXPECT_EQ(refused.code(), StatusCode::kResourceExhausted);
  EXPECT_THAT(std::string(refused.message()), HasSubstr("25 bytes on GPU 0, where 1000 of 1024"));
  EXPECT_EQ(device_.Allocate(SIZE_MAX).status().code(), StatusCode::kResourceExhausted);
  device_.Free(first, 1000);
  Fail("cudaMallocFromPoolAsync", cudaErrorMemoryAllocation);
  EXPECT_EQ(device_.Allocate(1024).status().code(), StatusCode::kResourceExhausted);
  device_.Free(*device_.Allocate(1024), 1024);
}

TEST_F(DeviceTest, CopiesOfAnySizeArriveThoughTheirSourceChanges) {
  constexpr int64_t kChunk = Staging::kChunkBytes / 4;
  const int chunks = CallsOf("cudaHostAlloc");
  for (const int64_t count : {int64_t{1}, kChunk, kChunk + 1, 20 * kChunk - 3}) {
    Tensor source = Counting(count, 7);
    const Tensor there = source.MovedTo(&device_);
    std::ranges::fill(source.flat<int32_t>(), 0);
    EXPECT_TRUE(SameContents(there.Clone().MovedTo(nullptr), Counting(count, 7))) << count;
  }
  EXPECT_LE(CallsOf("cudaHostAlloc") - chunks, Staging::kEnoughChunks + 3);
}

TEST_F(DeviceTest, AFailedCopyIsAStatusAndTheNextOneWorks) {
  const Tensor here = Counting(5, 1);
  for (const char* call : {"cudaEventCreateWithFlags", "cudaHostAlloc", "cudaMemcpyAsync",
                           "cudaEventRecord", "cudaEventSynchronize"}) {
    Fail(call, cudaErrorUnknown);
    const Status status = CatchExceptions([&] {
      here.MovedTo(&device_).MovedTo(nullptr);
      return OkStatus();
    });
    EXPECT_THAT(status.ToString(), HasSubstr(call));
  }
  EXPECT_TRUE(SameContents(here.MovedTo(&device_).MovedTo(nullptr), here));
}

TEST_F(DeviceTest, ThreadsShareIt) {
  std::vector<std::jthread> threads;
  for (int seed = 0; seed < 4; ++seed) {
    threads.emplace_back([this, seed] {
      for (int i = 1; i < 30; ++i) {
        const Tensor here = Counting(1000 * i, seed);
        EXPECT_TRUE(SameContents(here.MovedTo(&device_).MovedTo(nullptr), here));
        EXPECT_THAT(Floats(*(i % 2 == 0 ? Multiply(device_) : Convolve(device_))),
                    ElementsAre(kNearOne * kNearOne));
      }
    });
  }
}

TEST_F(DeviceTest, AForkedChildGetsAStatus) {
  Tensor there = Counting(3, 0).MovedTo(&device_);
  const pid_t child = fork();
  if (child == 0) {
    there.Reset();
    _exit(static_cast<int>(device_.Allocate(8).status().code()));
  }
  int outcome = 0;
  waitpid(child, &outcome, 0);
  EXPECT_EQ(WEXITSTATUS(outcome), static_cast<int>(StatusCode::kFailedPrecondition));
  EXPECT_TRUE(SameContents(there.MovedTo(nullptr), Counting(3, 0)));
}

TEST_F(DeviceTest, ARecordingKeepsItsMemoryAndRunsOnlyWhenReplayed) {
  Tensor input = Tensor::Vector<float>({2}).Reshaped({1, 1}).MovedTo(&device_);
  Tensor dropped = Tensor::Vector<float>({3}).Reshaped({1, 1}).MovedTo(&device_);
  Tensor output;
  auto recording = device_.Record([&] {
    output = input;
    for (int i = 0; i < 10; ++i) output = output.Clone();
    output = EvaluateOn(device_, "MatMul", {output, std::move(dropped)})->at(0);
    // Another thread's work is not recorded.
    std::thread([&] { EXPECT_THAT(Floats(input.Clone()), ElementsAre(2)); }).join();
    return OkStatus();
  });
  ASSERT_TRUE(recording.ok());
  EXPECT_NE(Floats(output)[0], 6);
  EXPECT_LE(AllocatedBytes(), 5 * sizeof(float) + 512);
  for (const float x : {2.0F, 5.0F}) {
    ASSERT_TRUE(device_.CopyFromHost(&x, input.bytes(), sizeof x).ok());
    ASSERT_TRUE((*recording)->Replay().ok());
    EXPECT_THAT(Floats(output), ElementsAre(3 * x));
  }
  recording->reset();
  EXPECT_THAT(Floats(output), ElementsAre(15));
}

TEST_F(DeviceTest, ARecordedUploadRepeatsItsBytes) {
  Tensor there;
  auto recording =
      device_.Record([&] { return there = Counting(3, 7).MovedTo(&device_), OkStatus(); });
  ASSERT_TRUE(recording.ok());
  for (int i = 0; i < 2; ++i) {
    ASSERT_TRUE(device_.Zero(there.bytes(), there.byte_size()).ok());
    ASSERT_TRUE((*recording)->Replay().ok());
    EXPECT_TRUE(SameContents(there.MovedTo(nullptr), Counting(3, 7)));
  }
}

TEST_F(DeviceTest, AFailedRecordingLeavesTheDeviceUsable) {
  const Tensor there = Counting(3, 0).MovedTo(&device_);
  const auto fetch = [&] { return there.Clone().MovedTo(nullptr), OkStatus(); };
  EXPECT_EQ(device_.Record(fetch).status().code(), StatusCode::kFailedPrecondition);
  for (const char* call : {"cudaStreamBeginCapture", "cudaGraphInstantiate"}) {
    Fail(call, cudaErrorUnknown);
    EXPECT_THAT(device_.Record([&] { return there.Clone(), OkStatus(); }).status().ToString(),
                HasSubstr(call));
  }
  EXPECT_TRUE(fetch().ok());
}

TEST_F(DeviceTest, Tf32IsOptIn) {
  FakeDevice rounding({.total_bytes = kMemoryBytes, .allows_tf32 = true});
  for (const auto op : {Multiply, Convolve}) {
    EXPECT_THAT(Floats(*op(device_)), ElementsAre(kNearOne * kNearOne));
    EXPECT_THAT(Floats(*op(rounding)), ElementsAre(1));
  }
}

TEST_F(DeviceTest, AProblemThatAllowsTf32HasAPlanOfItsOwn) {
  const Tensor operand = Tensor::Vector<float>({kNearOne, 0, 0, 0}).MovedTo(&device_);
  void* const data = const_cast<char*>(operand.bytes());
  for (const bool allows_tf32 : {false, true, false}) {
    const float expected = allows_tf32 ? 1 : kNearOne * kNearOne;
    Tensor result = Tensor::ZerosIn(&device_, DType::kFloat, {1});
    ASSERT_TRUE(*gpu::backend::Try(
        device_, gpu::ProductProblem{.depth = 4,
                                     .left = {.data = data, .row_stride = 4},
                                     .right = {.data = data, .row_stride = 1},
                                     .output = {.data = result.bytes(), .row_stride = 1},
                                     .allows_tf32 = allows_tf32}));
    EXPECT_THAT(Floats(result), ElementsAre(expected));

    const gpu::Slide window = {.input = 2, .filter = 2};
    result = Tensor::ZerosIn(&device_, DType::kFloat, {1});
    ASSERT_TRUE(*gpu::backend::Try(device_, gpu::ConvolutionProblem{.axes = {{}, window, window},
                                                                    .input = data,
                                                                    .filter = data,
                                                                    .output = result.bytes(),
                                                                    .allows_tf32 = allows_tf32}));
    EXPECT_THAT(Floats(result), ElementsAre(expected));
  }
}

TEST_F(DeviceTest, PlansAreMadeOnce) {
  const int products = CallsOf("cublasLtMatmulAlgoGetHeuristic");
  const int convolutions = CallsOf("heuristics");
  for (int i = 0; i < 3; ++i) ASSERT_TRUE(Multiply(device_).ok() && Convolve(device_).ok());
  EXPECT_EQ(CallsOf("cublasLtMatmulAlgoGetHeuristic"), products + 2);  // One for the windows.
  EXPECT_EQ(CallsOf("heuristics"), convolutions + 1);
}

TEST_F(DeviceTest, ALibraryErrorIsAStatus) {
  const auto expect = [&](auto op, const char* call, int error, const char* text) {
    Fail(call, error);
    EXPECT_THAT(op(device_).status().ToString(), testing::ContainsRegex(text));
  };
  expect(Multiply, "cublasLtCreate", CUBLAS_STATUS_ALLOC_FAILED,
         "RESOURCE_EXHAUSTED.*cublasLtCreate");
  expect(Multiply, "cublasLtMatmulAlgoGetHeuristic", CUBLAS_STATUS_INVALID_VALUE,
         "INTERNAL.*INVALID_VALUE");
  expect(Multiply, "cublasLtMatmul", CUBLAS_STATUS_EXECUTION_FAILED, "INTERNAL.*EXECUTION_FAILED");
  expect(Convolve, "cudnnCreate", CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED,
         "RESOURCE_EXHAUSTED");
  expect(Convolve, "cudnnBackendExecute", CUDNN_STATUS_EXECUTION_FAILED,
         "INTERNAL.*EXECUTION_FAILED");
  EXPECT_TRUE(Multiply(device_).ok() && Convolve(device_).ok());
}

TEST_F(DeviceTest, AnEngineThatRefusesIsPassedOver) {
  Fail("cudnnBackendExecute", CUDNN_STATUS_BAD_PARAM, 2);  // Leaves only the general engine.
  EXPECT_THAT(Floats(*Convolve(device_)), ElementsAre(kNearOne * kNearOne));
  EXPECT_EQ(device_.fallbacks(), 0);
}

TEST_F(DeviceTest, AConvolutionThatNoEngineTakesRunsAsAProduct) {
  Fail("heuristics", CUDNN_STATUS_NOT_SUPPORTED_SHAPE, 2);
  EXPECT_THAT(Floats(*Convolve(device_)), ElementsAre(kNearOne * kNearOne));
  EXPECT_EQ(device_.fallbacks(), 0);
}

TEST_F(DeviceTest, NoEngineIsTakenThatLosesOrSpreadsNan) {
  const auto with_nan = [](const Shape& shape) {
    Tensor x = Tensor::Zeros(DType::kFloat, shape);
    *x.data<float>() = NAN;
    return x;
  };
  const auto nans_in = [&](std::string_view op, const std::vector<Tensor>& inputs,
                           const AttrMap& attrs) {
    std::string pattern;
    for (const float x : Floats(EvaluateOn(device_, op, inputs, attrs)->at(0))) {
      pattern += std::isnan(x) ? 'n' : '.';
    }
    return pattern;
  };
  const AttrMap windows = {{"strides", std::vector<int64_t>(4, 1)}, {"padding", "VALID"}};
  const Shape image = {1, 1, 2, 4};
  const Shape grouped = {1, 2, 2, 2};
  const Tensor filter = Tensor::Zeros(DType::kFloat, grouped);
  EXPECT_EQ(nans_in("Conv2D", {with_nan(image), filter}, windows), "n.");
  Tensor nan_in_last_group = Tensor::Zeros(DType::kFloat, image);
  nan_in_last_group.flat<float>().back() = NAN;
  EXPECT_EQ(nans_in("Conv2D", {nan_in_last_group, filter}, windows), ".n");
  EXPECT_EQ(
      nans_in("Conv2DBackpropInputV2", {with_nan(image), filter, with_nan({1, 1, 1, 2})}, windows),
      "nn..nn..");
  EXPECT_EQ(nans_in("Conv2DBackpropFilterV2",
                    {with_nan(image), filter, Tensor::Zeros(DType::kFloat, {1, 1, 1, 2})}, windows),
            "n.......");

  AttrMap fused = {{"N", 1},
                   {"columns", 1},
                   {"has_bias", true},
                   {"activation", "clamp"},
                   {"high", INFINITY},
                   {"depth_rank", 1},
                   {"column_shape", std::vector<int64_t>{1}}};
  const Tensor bias = Tensor::Zeros(DType::kFloat, {1});
  EXPECT_EQ(nans_in("_FusedProduct", {with_nan({2, 3}), Tensor::Zeros(DType::kFloat, {3, 1}), bias},
                    fused),
            "n.");
  fused = fused.Subset({"N", "columns", "has_bias", "activation", "high"});
  for (const auto& [name, value] : windows) fused.Set(name, value);
  const Shape taps = {1, 2, 4, 1};
  fused.Set("filter_shape", PartialShape(taps));
  EXPECT_EQ(nans_in("_FusedConvolution",
                    {with_nan({1, 1, 3, 4}), Tensor::Zeros(DType::kFloat, taps), bias}, fused),
            "n.");
}

TEST_F(DeviceTest, WhatALibraryDeclinesIsComputedCountedAndLogged) {
  Fail("cublasLtMatmulAlgoGetHeuristic", CUBLAS_STATUS_NOT_SUPPORTED, 2);
  Fail("heuristics", CUDNN_STATUS_NOT_SUPPORTED_SHAPE, 2);
  testing::internal::CaptureStderr();
  for (const auto op : {Multiply, Convolve, Convolve}) {
    EXPECT_THAT(Floats(*op(device_)), ElementsAre(kNearOne * kNearOne));
  }
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              testing::AllOf(testing::ContainsRegex("Slow path 1 .* products of"),
                             testing::ContainsRegex("Slow path 2 .* convolution of"),
                             testing::Not(HasSubstr("Slow path 3"))));
  EXPECT_EQ(device_.fallbacks(), 3);
}

TEST_F(DeviceTest, AStrictDeviceRefusesToFallBack) {
  FakeDevice strict({.total_bytes = kMemoryBytes, .is_strict = true});
  Fail("cublasLtMatmulAlgoGetHeuristic", CUBLAS_STATUS_NOT_SUPPORTED);
  EXPECT_THAT(Multiply(strict).status().ToString(),
              testing::ContainsRegex("FAILED_PRECONDITION.*RUNNEL_GPU_STRICT.*declines"));
  EXPECT_TRUE(Convolve(strict).ok());
}

TEST_F(DeviceTest, WithoutTuningTheFirstEngineIsTaken) {
  FakeDevice hasty({.total_bytes = kMemoryBytes, .tunes = false});
  const int calls = CallsOf("cudnnBackendExecute");
  EXPECT_THAT(Floats(*Convolve(hasty)), ElementsAre(kNearOne * kNearOne));
  EXPECT_EQ(CallsOf("cudnnBackendExecute"), calls + 2);  // A trial, and the run itself.
}

TEST_F(DeviceTest, RecordingsKeepOnlyAShareOfTheMemory) {
  device_.LimitMemory(8000.0 / kMemoryBytes);
  const Tensor there = Counting(150, 0).MovedTo(&device_);
  const auto copy = [&] { return there.Clone(), OkStatus(); };
  auto first = device_.Record(copy);
  ASSERT_TRUE(first.ok());
  EXPECT_EQ(device_.Record(copy).status().code(), StatusCode::kResourceExhausted);
  first->reset();
  EXPECT_TRUE(device_.Record(copy).ok());
}

TEST_F(DeviceTest, AnAllocationEndsWithAWholeWord) {
  const Tensor odd = Tensor::In(&device_, DType::kHalf, {3});
  EXPECT_EQ(AllocatedBytes(), 8);
}

TEST_F(DeviceTest, SizesBeyond32BitsAreDeclined) {
  constexpr int64_t kHuge = int64_t{1} << 31;
  const gpu::Slide wide = {.input = 1 << 16, .output = 1 << 16};
  const auto declines = [&](const auto& problem) {
    return !gpu::backend::Try(device_, problem).value();
  };
  EXPECT_TRUE(declines(
      gpu::ProductProblem{.rows = kHuge, .left = {.row_stride = 1}, .output = {.row_stride = 1}}));
  EXPECT_TRUE(declines(
      gpu::ProductProblem{.rows = 2, .left = {.row_stride = kHuge}, .output = {.row_stride = 1}}));
  EXPECT_TRUE(declines(gpu::ConvolutionProblem{.axes = {{}, wide, wide}}));
  EXPECT_TRUE(declines(gpu::ConvolutionProblem{.inputs = 1 << 16, .outputs = 1 << 16}));
}

TEST(SharedLibraryTest, NamesWhatIsMissing) {
  EXPECT_THAT(SharedLibrary("libabsent.so.1").status().ToString(),
              testing::ContainsRegex("FAILED_PRECONDITION.*libabsent.so.1"));
  SharedLibrary library("libm.so.6");
  void (*function)() = nullptr;
  library.Find("absent_function", function);
  EXPECT_THAT(library.status().ToString(), HasSubstr("absent_function"));
}

TEST(PlanCacheTest, DropsThePlanThatWasUsedLongestAgo) {
  PlanCache<int, 2> cache;
  int made = 0;
  std::vector<int> plans;
  for (const int64_t key : {1, 2, 1, 3, 1, 2}) {
    plans.push_back(**cache.Get({key}, [&](int& plan) { return plan = ++made, OkStatus(); }));
  }
  EXPECT_THAT(plans, ElementsAre(1, 2, 1, 3, 1, 4));
}

}  // namespace
}  // namespace runnel::cuda::fake
