// The memory traffic that the hot loops reach, on sizes from common models.
#include <benchmark/benchmark.h>

#include <array>
#include <vector>

#include "kernels/simd/nn/loops.h"

namespace runnel::simd {
namespace {

// Times body(in, out), which reads `count` floats and may write as many.
template <typename Body>
void Measure(benchmark::State& state, int64_t count, const Body& body) {
  std::vector<float> in(count);
  std::vector<float> out(count);
  for (int64_t i = 0; i < count; ++i) in[i] = static_cast<float>(i % 17);
  for (auto _ : state) body(in.data(), out.data());
  state.SetBytesProcessed(state.iterations() * count * static_cast<int64_t>(sizeof(float)));
}

void Softmax(benchmark::State& state) {
  const int64_t rows = state.range(0);
  const int64_t count = state.range(1);
  Measure(state, rows * count,
          [&](const float* in, float* out) { Loops<NnLoops>().softmax(in, out, rows, count); });
}
BENCHMARK(Softmax)->Args({512, 128})->Args({1, 1000})->Args({256, 10});

// Windows of 2 by 2 along two rows of an image.
void MaxPool(benchmark::State& state) {
  constexpr int64_t kWidth = 112;
  const int64_t channels = state.range(0);
  const std::array taps = {int64_t{0}, channels, kWidth * channels, (kWidth + 1) * channels};
  const WindowRun run = {
      .pixels = kWidth / 2, .step = 2 * channels, .channels = channels, .taps = taps};
  const bool is_backward = state.range(1) != 0;
  Measure(state, 2 * kWidth * channels, [&](const float* in, float* out) {
    is_backward ? Loops<NnLoops>().route_to_max(run, in, in, out)
                : Loops<NnLoops>().window_max(run, in, 0, out);
  });
}
BENCHMARK(MaxPool)->ArgNames({"channels", "backward"})->ArgsProduct({{32, 64}, {0, 1}});

void BatchNorm(benchmark::State& state) {
  constexpr int64_t kRows = 1024;
  const int64_t channels = state.range(0);
  Measure(state, kRows * channels, [&](const float* in, float* out) {
    Loops<NnLoops>().scale_columns({in, in}, in, in, kRows, channels, out);
  });
}
BENCHMARK(BatchNorm)->Arg(24)->Arg(256);

}  // namespace
}  // namespace runnel::simd
