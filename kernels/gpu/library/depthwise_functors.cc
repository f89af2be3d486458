// Depthwise convolution and its gradients. cuDNN's engines for these are slow, and some of them let
// a NaN reach other windows and channels.
#include "kernels/gpu/arrays.h"
#include "kernels/gpu/divisor.h"
#include "kernels/gpu/launch.h"
#include "kernels/gpu/library/direct.h"
#include "kernels/gpu/library/epilogue.h"

namespace runnel::gpu::direct {
namespace {

using Result = ConvolutionProblem::Result;

// How many neighbouring results along the width share a thread, and so each weight that it loads.
constexpr int kRun = 4;

// The input or the output. Strides count packs of channels.
struct Images {
  Images(const ConvolutionProblem& problem, void* data, int64_t packs, int64_t Slide::* length)
      : data(data),
        packs(packs),
        height(problem.axes[1].*length),
        width(problem.axes[2].*length),
        pixel_stride(problem.channels_first ? 1 : packs),
        pack_stride(problem.channels_first ? height * width : 1) {}

  RN_DEVICE int64_t LineStart(int64_t image, int64_t y, int64_t pack) const {
    return image * height * width * packs + y * width * pixel_stride + pack * pack_stride;
  }

  void* data;
  int64_t packs;
  int64_t height;
  int64_t width;
  int64_t pixel_stride;
  int64_t pack_stride;
};

// Packs are wider than one channel only if each input has one output.
struct Operands {
  Operands(const ConvolutionProblem& problem, int pack_width)
      : input(problem, problem.input, problem.inputs / pack_width, &Slide::input),
        output(problem, problem.output, problem.outputs / pack_width, &Slide::output),
        filter(problem.filter),
        height(problem.axes[1]),
        width(problem.axes[2]),
        multiplier(problem.outputs / problem.inputs) {}

  // The input position that a tap meets in a window, or -1 for the padding.
  static RN_DEVICE int64_t Under(const Slide& axis, int64_t window, int64_t tap) {
    const int64_t position = window * axis.stride + tap * axis.dilation - axis.padding;
    return InRange(position, axis.input) ? position : -1;
  }

  Images input;
  Images output;
  void* filter;
  Slide height;
  Slide width;
  Divisor multiplier;
};

template <int kWidth>
RN_DEVICE void AddProducts(Pack<float, kWidth>& sums, const Pack<float, kWidth>& a,
                           const Pack<float, kWidth>& b) {
  RN_UNROLL
  for (int i = 0; i < kWidth; ++i) sums.lanes[i] += a.lanes[i] * b.lanes[i];
}

// Computes a run of the output, or of the input's gradient.
template <typename T, int kWidth, bool kIsForward>
struct SlideFilter : Operands {
  Epilogue epilogue;
  bool channels_first;
  Divisor packs;
  Divisor runs;
  Divisor lines;
  Divisor strides[2];

  // Where a tap leads from a position of the result, or -1.
  RN_DEVICE int64_t Source(const Slide& axis, const Divisor& stride, int64_t position,
                           int64_t tap) const {
    if constexpr (kIsForward) return Under(axis, position, tap);
    int64_t window = position + axis.padding - tap * axis.dilation;
    return window >= 0 && stride.Peel(window) == 0 && window < axis.output ? window : -1;
  }

  RN_DEVICE void operator()(int64_t image) const {
    const Images& from = kIsForward ? input : output;
    const Images& to = kIsForward ? output : input;
    int64_t pack = channels_first ? 0 : packs.Peel(image);
    const int64_t first = runs.Peel(image) * kRun;
    const int64_t y = lines.Peel(image);
    if (channels_first) pack = packs.Peel(image);

    Pack<float, kWidth> sums[kRun] = {};
    const int64_t columns = kIsForward ? 1 : multiplier.value();  // Of the filter, for this pack.
    for (int64_t column = pack * columns; column < (pack + 1) * columns; ++column) {
      for (int64_t row = 0; row < height.filter; ++row) {
        const int64_t from_y = Source(height, strides[0], y, row);
        if (from_y < 0) continue;
        const int64_t line =
            from.LineStart(image, from_y, kIsForward ? multiplier.Quotient(pack) : column);
        for (int64_t tap = 0; tap < width.filter; ++tap) {
          const auto weights =
              LoadFloats<T, kWidth>(filter, (row * width.filter + tap) * output.packs + column);
          // A load that does not count is made all the same, so that the four can overlap.
          RN_UNROLL
          for (int i = 0; i < kRun; ++i) {
            const int64_t x = Source(width, strides[1], first + i, tap);
            const auto values =
                LoadFloats<T, kWidth>(from.data, line + (x < 0 ? 0 : x) * from.pixel_stride);
            if (x >= 0) AddProducts(sums[i], values, weights);
          }
        }
      }
    }
    RN_UNROLL
    for (int i = 0; i < kRun; ++i) {
      if (first + i >= to.width) break;
      const int64_t index = to.LineStart(image, y, pack) + (first + i) * to.pixel_stride;
      FinishPack<T, kWidth>(epilogue, sums[i], to.data, index, pack);
    }
  }
};

// Adds up one tap's gradient over some of the output's lines, which are dealt out to the parts.
template <typename T, int kWidth>
struct SumFilterGradient : Operands {
  int64_t all_lines;
  int64_t parts;
  Divisor packs;
  Divisor taps[2];
  Divisor lines;

  RN_DEVICE void operator()(int64_t index) const {
    int64_t part = index;
    const int64_t pack = packs.Peel(part);
    const int64_t tap = taps[1].Peel(part);
    const int64_t row = taps[0].Peel(part);
    Pack<float, kWidth> total = {};
    for (int64_t line = part; line < all_lines; line += parts) {
      int64_t image = line;
      const int64_t y = lines.Peel(image);
      if (Under(height, y, row) < 0) continue;
      const int64_t seen = input.LineStart(image, Under(height, y, row), multiplier.Quotient(pack));
      const int64_t given = output.LineStart(image, y, pack);
      RN_UNROLL_FOR_LOADS
      for (int64_t x = 0; x < width.output; ++x) {
        const int64_t under = Under(width, x, tap);
        const auto values =
            LoadFloats<T, kWidth>(input.data, seen + (under < 0 ? 0 : under) * input.pixel_stride);
        const auto gradients = LoadFloats<T, kWidth>(output.data, given + x * output.pixel_stride);
        if (under >= 0) AddProducts(total, values, gradients);
      }
    }
    StoreFloats<float, kWidth>(filter, index, [&](int lane) { return total.lanes[lane]; });
  }
};

template <typename T, int kWidth, bool kIsForward>
void StartSliding(Device& device, const ConvolutionProblem& problem, const Operands& operands) {
  const Images& to = kIsForward ? operands.output : operands.input;
  const int64_t runs = CeilDiv(to.width, kRun);
  Launch(device, problem.batch * to.height * runs * to.packs,
         SlideFilter<T, kWidth, kIsForward>{
             operands,
             problem.epilogue,
             problem.channels_first,
             Divisor(to.packs),
             Divisor(runs),
             Divisor(to.height),
             {Divisor(operands.height.stride), Divisor(operands.width.stride)}});
}

}  // namespace

int64_t DepthwiseParts(const ConvolutionProblem& problem) {
  constexpr int64_t kSumsThatFillDevice = 1 << 20;
  const int64_t weights = problem.axes[1].filter * problem.axes[2].filter * problem.outputs;
  return std::min(CeilDiv(kSumsThatFillDevice, weights), problem.batch * problem.axes[1].output);
}

void SolveDepthwise(Device& device, const ConvolutionProblem& problem) {
  const auto start = [&]<typename T, int kWidth>() {
    const Operands operands(problem, kWidth);
    if (problem.result == Result::kOutput) {
      return StartSliding<T, kWidth, true>(device, problem, operands);
    }
    if (problem.result == Result::kInput) {
      return StartSliding<T, kWidth, false>(device, problem, operands);
    }
    const auto& [depth, height, width] = problem.axes;
    const int64_t parts = DepthwiseParts(problem);
    Launch(device, parts * height.filter * width.filter * operands.output.packs,
           SumFilterGradient<T, kWidth>{operands,
                                        problem.batch * height.output,
                                        parts,
                                        Divisor(operands.output.packs),
                                        {Divisor(height.filter), Divisor(width.filter)},
                                        Divisor(height.output)});
  };
  const bool has_packs = !problem.channels_first && problem.inputs == problem.outputs;
  const Epilogue& epilogue = problem.epilogue;
  WithFloatPacks(problem.type, has_packs ? problem.inputs : 1,
                 {problem.input, problem.filter, problem.output, epilogue.bias, epilogue.residual,
                  epilogue.slopes},
                 start);
}

}  // namespace runnel::gpu::direct
