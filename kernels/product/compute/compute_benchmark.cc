// Times products and convolutions of common shapes on one thread.
//
// "peak" is the rate of useful multiply-adds as a share of what the micro-kernel does from the
// first-level cache, which is the processor's limit. Winograd's method can exceed 1, and so can
// types narrower than float.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <random>

#include "core/base/arithmetic.h"
#include "core/tensor/buffer_pool.h"
#include "kernels/product/compute/batch_product.h"
#include "kernels/product/compute/convolution.h"
#include "kernels/product/compute/float_product.h"
#include "kernels/product/compute/narrow_convolution.h"
#include "kernels/product/compute/plain_convolution.h"

namespace runnel {
namespace {

// The values vary, since a filter of a few values is kept from Winograd's method.
Tensor Filled(const Shape& shape) {
  Tensor tensor(DType::kFloat, shape);
  std::minstd_rand random(1);
  std::uniform_real_distribution<float> uniform(-0.1F, 0.1F);
  std::ranges::generate(tensor.flat<float>(), [&] { return uniform(random); });
  return tensor;
}

double PeakMultiplyAddsPerSecond() {
  constexpr int64_t kDepth = 4096;
  const int64_t width = FloatKernel().panel_width;
  const Tensor operand = Filled({width});
  Tensor output = Filled({simd::kTileRows, width});
  const simd::Product product = {
      .rows = simd::kTileRows,
      .columns = width,
      .left = {.data = operand.data<float>(), .run_length = kDepth, .step = 0},
      .right = {.data = operand.data<float>()},
      .output = output.data<float>(),
      .output_stride = width};
  std::chrono::duration<double> best = std::chrono::seconds(1);
  for (int trial = 0; trial < 200; ++trial) {
    const auto start = std::chrono::steady_clock::now();
    FloatKernel().multiply(product);
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  return static_cast<double>(simd::kTileRows * kDepth * width) / best.count();
}

void CountTerms(benchmark::State& state, double terms) {
  state.counters["peak"] = {terms / PeakMultiplyAddsPerSecond(),
                            benchmark::Counter::kIsIterationInvariantRate};
}

// Times body(input, filter, output, pool) for the square, padded convolution that the arguments
// describe.
template <typename Body>
void Time(benchmark::State& state, const Body& body) {
  const int64_t side = state.range(1);
  const int64_t filter_side = state.range(2);
  const int64_t stride = state.range(3);
  const simd::Slide slide = {side, CeilDiv(side, stride), filter_side, stride, 1, filter_side / 2};
  const Convolution convolution = {state.range(0), {}, slide, slide, state.range(4), state.range(5),
                                   state.range(6)};
  const int64_t batch = convolution.batch;
  Tensor input = Filled({batch, convolution.input_pixels(), convolution.inputs});
  Tensor filter = Filled({convolution.taps(), convolution.group_inputs(), convolution.outputs});
  Tensor output = Filled({batch, convolution.output_pixels(), convolution.outputs});
  const Weights weights(filter, {.columns = convolution.outputs, .reused = true});
  ThreadPool pool(1);
  BufferPool buffers;
  const BufferPool::Scope scope(&buffers);
  body(convolution, weights, input, filter, output, pool);
  for ([[maybe_unused]] const auto iteration : state) {
    body(convolution, weights, input, filter, output, pool);
  }
  CountTerms(state,
             static_cast<double>(batch * convolution.output_pixels()) * TermsPerPixel(convolution));
}

void Forward(benchmark::State& state) {
  Time(state, [](const Convolution& convolution, const Weights& weights, const Tensor& input,
                 const Tensor& /*filter*/, Tensor& output, ThreadPool& pool) {
    Convolve(convolution, input.data<float>(), weights, {.activation = simd::Activation::kClamp},
             output.data<float>(), pool);
  });
}

template <DType kType>
void NarrowForward(benchmark::State& state) {
  Tensor narrow_input;
  Tensor narrow_output;
  std::optional<NarrowWeights> weights;
  Time(state, [&](const Convolution& convolution, const Weights& /*weights*/, const Tensor& input,
                  const Tensor& filter, const Tensor& output, ThreadPool& pool) {
    if (!weights) {
      narrow_input = Converted(input, kType);
      narrow_output = Converted(output, kType);
      weights.emplace(Converted(filter, kType),
                      Weights::Options{.columns = convolution.outputs, .reused = true});
    }
    Convolve(convolution, narrow_input, *weights, {.type = kType, .data = narrow_output.bytes()},
             pool);
  });
}

// A product of two operands that both change from run to run.
template <DType kType>
void Unprepared(benchmark::State& state) {
  const int64_t rows = state.range(0);
  const int64_t depth = state.range(1);
  const int64_t columns = state.range(2);
  const BatchProduct product = {
      .rows = rows,
      .depth = depth,
      .columns = columns,
      .left = {.row_stride = depth},
      .right = state.range(3) == 0 ? MatrixLayout{{}, columns, 1} : MatrixLayout{{}, 1, depth},
      .output = {.row_stride = columns}};
  const Tensor left = Converted(Filled({rows, depth}), kType);
  const Tensor right = Converted(Filled({depth, columns}), kType);
  const DType type = kIntegerTypes.contains(kType) ? DType::kInt32 : kType;
  ThreadPool pool(1);
  BufferPool buffers;
  const BufferPool::Scope scope(&buffers);
  for ([[maybe_unused]] const auto iteration : state) {
    benchmark::DoNotOptimize(Multiply(product, left, right, type, {rows, columns}, pool));
  }
  CountTerms(state, static_cast<double>(rows * depth * columns));
}

void BackwardToInput(benchmark::State& state) {
  Time(state, [](const Convolution& convolution, const Weights& /*weights*/, Tensor& input,
                 const Tensor& filter, const Tensor& output, ThreadPool& pool) {
    InputGradient(convolution, filter, output, input, pool).IgnoreError();
  });
}

void BackwardToFilter(benchmark::State& state) {
  Time(state, [](const Convolution& convolution, const Weights& /*weights*/, const Tensor& input,
                 Tensor& filter, const Tensor& output, ThreadPool& pool) {
    FilterGradient(convolution, input, output, filter, pool).IgnoreError();
  });
}

void Describe(benchmark::Benchmark* benchmark) {
  benchmark->ArgNames({"batch", "side", "filter", "stride", "in", "out", "groups"})
      ->Unit(benchmark::kMicrosecond);
}

void TrainingShapes(benchmark::Benchmark* benchmark) {
  benchmark->Args({64, 28, 3, 1, 1, 32, 1})
      ->Args({64, 12, 3, 1, 32, 64, 1})
      ->Args({8, 28, 3, 2, 64, 128, 1})
      ->Args({8, 14, 1, 1, 256, 256, 1})
      ->Args({8, 28, 3, 1, 96, 96, 96});
}

void ProductShapes(benchmark::Benchmark* benchmark) {
  benchmark->ArgNames({"rows", "depth", "columns", "transposed"})
      ->Unit(benchmark::kMicrosecond)
      ->Args({4, 4, 4, 0})
      ->Args({64, 64, 64, 1})
      ->Args({1, 1024, 1024, 0})
      ->Args({1, 1024, 1024, 1})
      ->Args({1024, 1024, 1, 0})
      ->Args({1, 100'000, 1, 0})
      ->Args({1024, 1024, 1024, 0});
}

void InferenceShapes(benchmark::Benchmark* benchmark) {
  benchmark
      // Matrix products.
      ->Args({1, 1, 1, 1, 128, 512, 1})
      ->Args({128, 1, 1, 1, 256, 1024, 1})
      ->Args({128, 1, 1, 1, 1024, 256, 1})
      ->Args({512, 1, 1, 1, 4096, 2048, 1})
      ->Args({256, 1, 1, 1, 256, 10, 1})
      // First and last layers.
      ->Args({1, 224, 7, 2, 3, 64, 1})
      ->Args({1, 224, 3, 2, 3, 32, 1})
      ->Args({1, 112, 3, 1, 32, 1, 1})
      // Pointwise.
      ->Args({1, 112, 1, 1, 16, 96, 1})
      ->Args({1, 56, 1, 1, 144, 24, 1})
      ->Args({1, 56, 1, 1, 64, 256, 1})
      ->Args({1, 14, 1, 1, 1024, 256, 1})
      ->Args({1, 7, 1, 1, 512, 2048, 1})
      // Winograd.
      ->Args({1, 56, 3, 1, 64, 64, 1})
      ->Args({1, 28, 3, 1, 128, 128, 1})
      ->Args({1, 14, 3, 1, 256, 256, 1})
      ->Args({1, 7, 3, 1, 512, 512, 1})
      // Winograd along rows.
      ->Args({1, 46, 7, 1, 128, 128, 1})
      // Depthwise.
      ->Args({1, 112, 3, 1, 32, 32, 32})
      ->Args({1, 112, 3, 2, 96, 96, 96})
      ->Args({1, 14, 3, 1, 576, 576, 576})
      ->Args({1, 14, 5, 1, 672, 672, 672})
      ->Args({1, 7, 5, 1, 1152, 1152, 1152});
}

BENCHMARK(Forward)->Apply(Describe)->Apply(TrainingShapes)->Apply(InferenceShapes);
BENCHMARK(NarrowForward<DType::kHalf>)->Apply(Describe)->Apply(InferenceShapes);
BENCHMARK(NarrowForward<DType::kBFloat16>)->Apply(Describe)->Apply(InferenceShapes);
BENCHMARK(Unprepared<DType::kFloat>)->Apply(ProductShapes);
BENCHMARK(Unprepared<DType::kHalf>)->Apply(ProductShapes);
BENCHMARK(Unprepared<DType::kBFloat16>)->Apply(ProductShapes);
BENCHMARK(Unprepared<DType::kInt8>)->Apply(ProductShapes);
BENCHMARK(Unprepared<DType::kInt16>)->Apply(ProductShapes);
BENCHMARK(BackwardToInput)->Apply(Describe)->Apply(TrainingShapes);
BENCHMARK(BackwardToFilter)->Apply(Describe)->Apply(TrainingShapes);

}  // namespace
}  // namespace runnel
