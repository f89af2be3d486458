// The gradients of a convolution with respect to its input and its filter.
#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "core/base/arithmetic.h"
#include "kernels/common/movement/strided_copy.h"
#include "kernels/common/product/convolution.h"
#include "kernels/common/product/float_product.h"
#include "kernels/common/product/phases.h"
#include "kernels/common/product/plain_convolution.h"
#include "kernels/common/product/regrouped_convolution.h"
#include "kernels/common/product/sparse_gradient.h"
#include "kernels/common/product/windows.h"
#include "kernels/common/product/winograd.h"
#include "kernels/simd/attention/loops.h"

namespace runnel {
namespace {

constexpr DTypeSet kPlainTypes = {DType::kDouble, DType::kUInt64};

// Each output channel depends on the input channel in the same place and no other.
bool IsChannelwise(const Convolution& convolution) {
  return convolution.groups > 1 && convolution.groups == convolution.inputs &&
         convolution.groups == convolution.outputs;
}

// The input's gradient as a convolution of the output's, where it is one and that is the fastest
// way to it.
std::optional<Convolution> Reversed(const Convolution& convolution) {
  Convolution reversed = convolution;
  std::swap(reversed.inputs, reversed.outputs);
  for (simd::Slide* slide : {&reversed.depth, &reversed.height, &reversed.width}) {
    std::swap(slide->input, slide->output);
    slide->padding = (slide->filter - 1) * slide->dilation - slide->padding;
    if (slide->stride != 1 || slide->padding < 0) return std::nullopt;
  }
  const bool has_few_inputs = convolution.groups == 1 && convolution.inputs <= 4;
  if (has_few_inputs || IsChannelwise(convolution) ||
      ChooseWinograd(reversed, /*filter_is_reused=*/false) != nullptr ||
      RegroupingPays(reversed, /*filter_is_reused=*/false)) {
    return reversed;
  }
  return std::nullopt;
}

// The filter of that convolution: the taps in reverse order, each transposed.
Tensor ReversedFilter(const Convolution& convolution, const float* filter) {
  const int64_t inputs = convolution.group_inputs();
  const int64_t outputs = convolution.outputs;
  Tensor reversed(DType::kFloat, {convolution.taps(), outputs, inputs});
  auto* next = reversed.data<float>();
  for (int64_t tap = convolution.taps() - 1; tap >= 0; --tap) {
    for (int64_t j = 0; j < outputs; ++j) {
      for (int64_t c = 0; c < inputs; ++c) *next++ = filter[(tap * inputs + c) * outputs + j];
    }
  }
  return reversed;
}

// Adds to the input's gradient what the output pixels [begin, end) send back, channel by channel.
void ScatterChannelwise(const Convolution& convolution, const float* filter, const float* output,
                        int64_t begin, int64_t end, float* input) {
  const int64_t channels = convolution.inputs;
  ForEachTapRun(convolution, begin, end, [&](const TapRun& run) {
    MultiplyLoops().accumulate({.sums = input + run.input_pixel * channels,
                                .sums_stride = convolution.width.stride * channels,
                                .a = output + run.output_pixel * channels,
                                .a_stride = channels,
                                .b = filter + run.tap * channels,
                                .count = run.count,
                                .width = channels});
  });
}

// The same for any convolution. A product gives the gradient of each window, a few at a time, and
// these are added where they belong. `panels` holds each group's filter, transposed and packed.
void ScatterWindows(const Convolution& convolution, const float* panels, const float* output,
                    int64_t begin, int64_t end, float* input, ThreadPool& pool) {
  constexpr int64_t kChunkSize = int64_t{32} * 1024;
  const int64_t channels = convolution.group_inputs();
  const int64_t depth = convolution.group_outputs();
  const int64_t window_size = convolution.taps() * channels;
  const int64_t chunk = std::min(end - begin, std::max<int64_t>(kChunkSize / window_size, 48));
  Tensor windows(DType::kFloat, {chunk, window_size});
  for (int64_t first = begin; first < end; first += chunk) {
    const int64_t count = std::min(chunk, end - first);
    for (int64_t group = 0; group < convolution.groups; ++group) {
      Multiply({.rows = count,
                .left = {.data = output + first * convolution.outputs + group * depth,
                         .row_stride = convolution.outputs,
                         .run_length = depth},
                .right = {.rows = depth, .columns = window_size},
                .packed_right = panels + group * PackedSize(depth, window_size),
                .output = windows.data<float>(),
                .output_stride = window_size},
               pool);
      ForEachTapRun(convolution, first, first + count, [&](const TapRun& run) {
        MultiplyLoops().accumulate(
            {.sums = input + run.input_pixel * convolution.inputs + group * channels,
             .sums_stride = convolution.width.stride * convolution.inputs,
             .a = windows.data<float>() + (run.output_pixel - first) * window_size +
                  run.tap * channels,
             .a_stride = window_size,
             .count = run.count,
             .width = channels});
      });
    }
  }
}

Tensor PackTransposedFilter(const Convolution& convolution, const float* filter) {
  const int64_t depth = convolution.group_outputs();
  const int64_t window_size = convolution.taps() * convolution.group_inputs();
  Tensor panels(DType::kFloat, {convolution.groups, PackedSize(depth, window_size)});
  for (int64_t group = 0; group < convolution.groups; ++group) {
    MultiplyLoops().pack({filter + group * depth, depth, window_size, 1, convolution.outputs},
                         nullptr, panels.data<float>() + group * panels.dim(1));
  }
  return panels;
}

// Whether the windows cover each input pixel once, as those of most upsampling layers do, in lines
// long enough for products of their own.
bool TilesTheInput(const Convolution& convolution) {
  const auto tiles = [](const simd::Slide& slide) {
    return slide.filter == slide.stride && slide.dilation == 1 && slide.padding == 0 &&
           slide.input == slide.output * slide.stride;
  };
  return convolution.groups == 1 && convolution.is_flat() && tiles(convolution.height) &&
         tiles(convolution.width) && convolution.width.output >= 3 * simd::kTileRows;
}

// Each line of the input is then a product of a line of the output and a line of the filter.
void SpreadLines(const Convolution& convolution, const float* filter, const float* output,
                 float* input, ThreadPool& pool) {
  const int64_t depth = convolution.outputs;
  const int64_t columns = convolution.width.filter * convolution.inputs;
  const int64_t pixels = convolution.width.output;
  const int64_t taps = convolution.height.filter;
  Tensor panels(DType::kFloat, {taps, PackedSize(depth, columns)});
  for (int64_t tap = 0; tap < taps; ++tap) {
    MultiplyLoops().pack({filter + tap * columns * depth, depth, columns, 1, depth}, nullptr,
                         panels.data<float>() + tap * panels.dim(1));
  }
  const auto spread = [&](int64_t begin, int64_t end) {
    for (int64_t line = begin; line < end; ++line) {
      Multiply({.rows = pixels,
                .left = {.data = output + line / taps * pixels * depth,
                         .row_stride = depth,
                         .run_length = depth},
                .right = {.rows = depth, .columns = columns},
                .packed_right = panels.data<float>() + line % taps * panels.dim(1),
                .output = input + line * pixels * columns,
                .output_stride = columns},
               pool);
    }
  };
  pool.ParallelFor(convolution.batch * convolution.height.input,
                   ProductCost(pixels, depth, columns), spread);
}

// Returns false, having written nothing, unless the gradient is best taken as other convolutions.
bool InputGradientByConvolving(const Convolution& convolution, const Tensor& filter,
                               const float* output, Tensor& input, ThreadPool& pool) {
  const std::optional<Convolution> reversed = Reversed(convolution);
  if (!reversed && !PhasesPay(convolution)) return false;
  // Those multiply the filter by their padding, which would turn an infinity into NaN.
  const auto* weights = filter.data<float>();
  if (!simd::Loops<simd::AttentionLoops>().are_finite(weights, filter.num_elements())) return false;
  if (!reversed) return InputGradientByPhases(convolution, filter, output, input, pool);
  Convolve(*reversed, output,
           Weights(ReversedFilter(convolution, weights), {.columns = reversed->outputs}), {},
           input.data<float>(), pool);
  return true;
}

void FloatInputGradient(const Convolution& convolution, const float* filter, const float* output,
                        float* input, ThreadPool& pool) {
  if (TilesTheInput(convolution)) return SpreadLines(convolution, filter, output, input, pool);
  const bool is_channelwise = IsChannelwise(convolution);
  const Tensor panels = is_channelwise ? Tensor() : PackTransposedFilter(convolution, filter);
  const int64_t pixels = convolution.output_pixels();
  const int64_t image_size = convolution.input_pixels() * convolution.inputs;
  const auto scatter = [&](int64_t begin, int64_t end) {
    std::fill(input + begin * image_size, input + end * image_size, 0.0F);
    if (is_channelwise) {
      ScatterChannelwise(convolution, filter, output, begin * pixels, end * pixels, input);
    } else {
      ScatterWindows(convolution, panels.data<float>(), output, begin * pixels, end * pixels, input,
                     pool);
    }
  };
  // Windows overlap, so only whole images can go to different threads.
  const double cost = static_cast<double>(pixels) * TermsPerPixel(convolution) / 8;
  pool.ParallelFor(convolution.batch, cost, scatter);
}

// For the channels in `part`. The taps in one column of the filter meet the same output pixels, so
// a few of them share each pass over those.
void ChannelwiseFilterGradient(const Convolution& convolution, const float* input,
                               const float* output, Interval part, float* filter) {
  const int64_t channels = convolution.inputs;
  std::vector<simd::Correlation> passes(convolution.width.filter,
                                        {.own_stride = convolution.width.stride * channels,
                                         .shared_stride = channels,
                                         .width = part.size()});
  const auto finish = [](simd::Correlation& pass) {
    if (pass.rows > 0) MultiplyLoops().correlate(pass);
    pass.rows = 0;
  };
  const int64_t pixels = convolution.batch * convolution.output_pixels();
  ForEachTapRun(convolution, 0, pixels, [&](const TapRun& run) {
    simd::Correlation& pass = passes[run.tap_column];
    const float* shared = output + run.output_pixel * channels + part.begin;
    if (pass.shared != shared) finish(pass);
    pass.shared = shared;
    pass.count = run.count;
    pass.sums[pass.rows] = filter + run.tap * channels + part.begin;
    pass.own[pass.rows] = input + run.input_pixel * channels + part.begin;
    if (++pass.rows == simd::Correlation::kMaxRows) finish(pass);
  });
  std::ranges::for_each(passes, finish);
}

void ChannelwiseFilterGradient(const Convolution& convolution, const float* input,
                               const float* output, float* filter, ThreadPool& pool) {
  constexpr int64_t kUnit = 32;
  const int64_t channels = convolution.inputs;
  std::fill_n(filter, convolution.taps() * channels, 0.0F);
  const double cost = static_cast<double>(convolution.batch * convolution.output_pixels()) *
                      static_cast<double>(convolution.taps()) * kUnit / 8;
  pool.ParallelFor(CeilDiv(channels, kUnit), cost, [&](int64_t begin, int64_t end) {
    ChannelwiseFilterGradient(convolution, input, output,
                              {begin * kUnit, std::min(end * kUnit, channels)}, filter);
  });
}

// The transpose of the matrix of windows, times the output's gradient. A row of it is one channel
// under one tap, with a run for each line of the output. Unless `only_rows` is empty, `filter` has
// just those rows.
void MultiplyTransposedWindows(const Convolution& convolution, const float* input,
                               const float* output, std::span<const int64_t> only_rows,
                               float* filter, ThreadPool& pool) {
  const Windows windows(convolution, input, pool);
  const Tensor run_offsets = windows.WindowOffsets(convolution.width.output);
  const Tensor tap_offsets = windows.TapOffsets(1);
  const int64_t channels = convolution.group_inputs();
  const int64_t columns = convolution.group_outputs();
  Tensor row_offsets(DType::kInt64, {convolution.taps(), channels});
  auto* next = row_offsets.data<int64_t>();
  for (const int64_t offset : tap_offsets.flat<int64_t>()) {
    for (int64_t c = 0; c < channels; ++c) *next++ = offset + c;
  }
  // The rows ascend, so no offset is overwritten before it is read.
  next = row_offsets.data<int64_t>();
  for (const int64_t row : only_rows) *next++ = row_offsets.data<int64_t>()[row];
  for (int64_t group = 0; group < convolution.groups; ++group) {
    Multiply({.rows = only_rows.empty() ? row_offsets.num_elements() : std::ssize(only_rows),
              .left = {.data = windows.data() + group * channels,
                       .row_offsets = row_offsets.data<int64_t>(),
                       .run_offsets = run_offsets.flat<int64_t>(),
                       .run_length = convolution.width.output,
                       .step = convolution.width.stride * convolution.inputs},
              .right = {output + group * columns, convolution.batch * convolution.output_pixels(),
                        columns, convolution.outputs},
              .output = filter + group * columns,
              .output_stride = convolution.outputs},
             pool);
  }
}

// These two replace some rows, or some columns, of a filter's gradient that has one group.
void RecomputeRows(const Convolution& convolution, const float* input, const float* output,
                   std::span<const int64_t> rows, float* filter, ThreadPool& pool) {
  if (rows.empty()) return;
  const int64_t outputs = convolution.outputs;
  Tensor part(DType::kFloat, {std::ssize(rows), outputs});
  MultiplyTransposedWindows(convolution, input, output, rows, part.data<float>(), pool);
  for (int64_t i = 0; i < std::ssize(rows); ++i) {
    std::copy_n(part.data<float>() + i * outputs, outputs, filter + rows[i] * outputs);
  }
}

void RecomputeColumns(const Convolution& convolution, const float* input, const float* output,
                      std::span<const int64_t> columns, float* filter, ThreadPool& pool) {
  if (columns.empty()) return;
  Convolution narrow = convolution;
  narrow.outputs = std::ssize(columns);
  Tensor gradients(DType::kFloat, {narrow.batch * narrow.output_pixels(), narrow.outputs});
  auto* next = gradients.data<float>();
  for (int64_t pixel = 0; pixel < gradients.dim(0); ++pixel) {
    for (const int64_t column : columns) *next++ = output[pixel * convolution.outputs + column];
  }
  Tensor part(DType::kFloat, {narrow.taps() * narrow.inputs, narrow.outputs});
  MultiplyTransposedWindows(narrow, input, gradients.data<float>(), {}, part.data<float>(), pool);
  next = part.data<float>();
  for (int64_t row = 0; row < part.dim(0); ++row) {
    for (const int64_t column : columns) filter[row * convolution.outputs + column] = *next++;
  }
}

void FloatFilterGradient(const Convolution& convolution, const float* input, const float* output,
                         float* filter, ThreadPool& pool) {
  if (IsChannelwise(convolution)) {
    ChannelwiseFilterGradient(convolution, input, output, filter, pool);
  } else if (!Windows::AreAffordable(convolution)) {
    FilterGradientPlainly(convolution, input, output, filter);
  } else if (const auto* transforms = ChooseWinograd(convolution, /*filter_is_reused=*/false);
             transforms != nullptr &&
             convolution.batch * convolution.output_pixels() >= kMinPixelsToSample) {
    if (FilterGradientSparsely(convolution, input, output, filter, pool)) return;
    const DoubtfulLines doubtful =
        FilterGradientByWinograd(convolution, *transforms, input, output, filter, pool);
    RecomputeRows(convolution, input, output, doubtful.rows, filter, pool);
    RecomputeColumns(convolution, input, output, doubtful.columns, filter, pool);
  } else {
    MultiplyTransposedWindows(convolution, input, output, {}, filter, pool);
  }
}

}  // namespace

Status InputGradient(const Convolution& convolution, const Tensor& filter,
                     const Tensor& output_gradient, Tensor& input_gradient, ThreadPool& pool) {
  if (filter.dtype() == DType::kFloat) {
    const auto* output = output_gradient.data<float>();
    if (!InputGradientByConvolving(convolution, filter, output, input_gradient, pool)) {
      FloatInputGradient(convolution, filter.data<float>(), output, input_gradient.data<float>(),
                         pool);
    }
    return OkStatus();
  }
  const Tensor transposed = Transposed(
      filter.Reshaped({convolution.taps(), convolution.group_inputs(), convolution.outputs}),
      {0, 2, 1}, pool);
  return Dispatch<kPlainTypes>(filter.dtype(), [&]<typename T>() {
    InputGradientPlainly(convolution, transposed.data<T>(), output_gradient.data<T>(),
                         input_gradient.data<T>(), pool);
  });
}

Status FilterGradient(const Convolution& convolution, const Tensor& input,
                      const Tensor& output_gradient, Tensor& filter_gradient, ThreadPool& pool) {
  if (input.dtype() == DType::kFloat) {
    FloatFilterGradient(convolution, input.data<float>(), output_gradient.data<float>(),
                        filter_gradient.data<float>(), pool);
    return OkStatus();
  }
  return Dispatch<kPlainTypes>(input.dtype(), [&]<typename T>() {
    FilterGradientPlainly(convolution, input.data<T>(), output_gradient.data<T>(),
                          filter_gradient.data<T>());
  });
}

}  // namespace runnel
