// Products and convolutions with a thread for each element of the result, and their epilogues.
#include "kernels/gpu/divisor.h"
#include "kernels/gpu/elements.h"
#include "kernels/gpu/launch.h"
#include "kernels/gpu/library/direct.h"
#include "kernels/gpu/library/epilogue.h"

namespace runnel::gpu::direct {
namespace {

template <typename T>
struct DotProduct {
  ProductProblem problem;
  Divisor rows;
  Divisor columns;

  RN_DEVICE void operator()(int64_t index) const {
    const int64_t j = columns.Peel(index);
    const int64_t i = rows.Peel(index);
    const auto at = [batch = index](const Matrices& matrices, int64_t row, int64_t column) {
      return static_cast<T*>(matrices.data) + batch * matrices.batch_stride +
             row * matrices.row_stride + column * matrices.column_stride;
    };
    float sum = 0;
    for (int64_t k = 0; k < problem.depth; ++k) {
      sum += Convert<float>(*at(problem.left, i, k)) * Convert<float>(*at(problem.right, k, j));
    }
    *at(problem.output, i, j) = Convert<T>(sum);
  }
};

// An element of any of a convolution's tensors. For the filter, `item` is the output channel.
struct Place {
  int64_t item;
  int64_t channel;
  int64_t position[kImageAxes];
};

template <typename T>
struct Images {
  T* data;
  bool channels_first;
  Divisor channels;
  Divisor lengths[kImageAxes];

  RN_DEVICE Place PlaceOf(int64_t index) const {
    Place place = {};
    if (!channels_first) place.channel = channels.Peel(index);
    RN_UNROLL
    for (int i = kImageAxes - 1; i >= 0; --i) place.position[i] = lengths[i].Peel(index);
    if (channels_first) place.channel = channels.Peel(index);
    place.item = index;
    return place;
  }

  RN_DEVICE float operator[](const Place& place) const {
    int64_t index = place.item;
    if (channels_first) index = index * channels.value() + place.channel;
    RN_UNROLL
    for (int i = 0; i < kImageAxes; ++i) index = index * lengths[i].value() + place.position[i];
    return Convert<float>(data[channels_first ? index : index * channels.value() + place.channel]);
  }
};

// Each result is a sum over pairs of an output position and a tap that meet at an input position.
template <typename T>
struct WindowSum {
  ConvolutionProblem::Result result;
  int64_t batch;
  int64_t group_inputs;
  int64_t group_outputs;
  int64_t taps;
  int64_t output_pixels;
  Slide axes[kImageAxes];
  Images<T> input;
  Images<T> filter;
  Images<T> output;

  RN_DEVICE void operator()(int64_t index) const {
    if (result == ConvolutionProblem::Result::kOutput) {
      output.data[index] = Convert<T>(Output(output.PlaceOf(index)));
    } else if (result == ConvolutionProblem::Result::kInput) {
      input.data[index] = Convert<T>(InputGradient(input.PlaceOf(index)));
    } else {
      filter.data[index] = Convert<T>(FilterGradient(filter.PlaceOf(index)));
    }
  }

  RN_DEVICE static Place AtPixel(const Images<T>& images, int64_t pixel) {
    Place place = {};
    RN_UNROLL
    for (int i = kImageAxes - 1; i >= 0; --i) place.position[i] = images.lengths[i].Peel(pixel);
    return place;
  }

  // Sets the position of `x`. False if that is in the padding.
  RN_DEVICE bool FindInput(const Place& y, const Place& w, Place& x) const {
    bool inside = true;
    RN_UNROLL
    for (int i = 0; i < kImageAxes; ++i) {
      const Slide& axis = axes[i];
      x.position[i] = y.position[i] * axis.stride + w.position[i] * axis.dilation - axis.padding;
      inside &= x.position[i] >= 0 && x.position[i] < axis.input;
    }
    return inside;
  }

  // Sets the position of `y`. False if no window has this tap there.
  RN_DEVICE bool FindOutput(const Place& x, const Place& w, Place& y) const {
    bool found = true;
    RN_UNROLL
    for (int i = 0; i < kImageAxes; ++i) {
      const Slide& axis = axes[i];
      const int64_t start = x.position[i] + axis.padding - w.position[i] * axis.dilation;
      y.position[i] = start / axis.stride;
      found &= start >= 0 && start % axis.stride == 0 && y.position[i] < axis.output;
    }
    return found;
  }

  RN_DEVICE float Output(const Place& y) const {
    const int64_t first_input = y.channel / group_outputs * group_inputs;
    float sum = 0;
    for (int64_t tap = 0; tap < taps; ++tap) {
      Place w = AtPixel(filter, tap);
      Place x = {.item = y.item, .channel = first_input};
      if (!FindInput(y, w, x)) continue;
      for (w.item = y.channel; w.channel < group_inputs; ++w.channel, ++x.channel) {
        sum += input[x] * filter[w];
      }
    }
    return sum;
  }

  RN_DEVICE float InputGradient(const Place& x) const {
    const int64_t first_output = x.channel / group_inputs * group_outputs;
    float sum = 0;
    for (int64_t tap = 0; tap < taps; ++tap) {
      Place w = AtPixel(filter, tap);
      Place y = {.item = x.item};
      if (!FindOutput(x, w, y)) continue;
      w.channel = x.channel % group_inputs;
      for (int64_t i = 0; i < group_outputs; ++i) {
        w.item = y.channel = first_output + i;
        sum += output[y] * filter[w];
      }
    }
    return sum;
  }

  RN_DEVICE float FilterGradient(const Place& w) const {
    const int64_t input_channel = w.item / group_outputs * group_inputs + w.channel;
    double sum = 0;  // It can have millions of terms.
    for (int64_t pixel = 0; pixel < output_pixels; ++pixel) {
      Place y = AtPixel(output, pixel);
      Place x = {.channel = input_channel};
      if (!FindInput(y, w, x)) continue;
      for (y.channel = w.item; y.item < batch; ++y.item, ++x.item) sum += input[x] * output[y];
    }
    return static_cast<float>(sum);
  }
};

template <typename T, int kWidth>
struct ApplyEpilogue {
  Epilogue epilogue;
  void* sums;
  Divisor packs_per_row;

  RN_DEVICE void operator()(int64_t index) const {
    int64_t row = index;
    const int64_t in_row = packs_per_row.Peel(row);
    FinishPack<T, kWidth>(epilogue, LoadFloats<T, kWidth>(sums, index), sums, index, in_row);
  }
};

// Copies a pack of channels for one tap of one window.
template <typename T, int kWidth>
struct CopyTap {
  const Pack<T, kWidth>* input;
  Pack<T, kWidth>* rows;
  Slide axes[kImageAxes];
  Divisor packs;
  Divisor taps[kImageAxes];
  Divisor windows[kImageAxes];

  RN_DEVICE void operator()(int64_t index) const {
    int64_t source = index;
    const int64_t pack = packs.Peel(source);
    int64_t at[kImageAxes];
    RN_UNROLL
    for (int i = kImageAxes - 1; i >= 0; --i) at[i] = taps[i].Peel(source) * axes[i].dilation;
    RN_UNROLL
    for (int i = kImageAxes - 1; i >= 0; --i) {
      at[i] += windows[i].Peel(source) * axes[i].stride - axes[i].padding;
    }
    bool is_inside = true;
    RN_UNROLL
    for (int i = 0; i < kImageAxes; ++i) {
      is_inside &= at[i] >= 0 && at[i] < axes[i].input;
      source = source * axes[i].input + at[i];
    }
    StorePack(rows + index, is_inside ? input[source * packs.value() + pack] : Pack<T, kWidth>{});
  }
};

struct ScaleByRow {
  const float* from;
  const float* factors;
  Divisor columns;
  float* to;

  RN_DEVICE void operator()(int64_t i) const { to[i] = from[i] * factors[columns.Quotient(i)]; }
};

}  // namespace

void Solve(Device& device, const ProductProblem& problem) {
  WithFloatType(problem.type, [&]<typename T>() {
    Launch(device, problem.batch * problem.rows * problem.columns,
           DotProduct<T>{problem, Divisor(problem.rows), Divisor(problem.columns)});
  });
}

void Solve(Device& device, const ConvolutionProblem& problem) {
  const Slide* axes = problem.axes;
  const auto pixels = [&](int64_t Slide::* length) { return Pixels(problem, length); };
  const int64_t group_inputs = problem.inputs / problem.groups;
  const int64_t sizes[] = {problem.batch * pixels(&Slide::input) * problem.inputs,
                           problem.outputs * pixels(&Slide::filter) * group_inputs,
                           problem.batch * pixels(&Slide::output) * problem.outputs};
  WithFloatType(problem.type, [&]<typename T>() {
    const auto images = [&](void* data, int64_t channels, int64_t Slide::* length) {
      return Images<T>{
          static_cast<T*>(data),
          problem.channels_first,
          Divisor(channels),
          {Divisor(axes[0].*length), Divisor(axes[1].*length), Divisor(axes[2].*length)}};
    };
    Launch(device, sizes[static_cast<int>(problem.result)],
           WindowSum<T>{.result = problem.result,
                        .batch = problem.batch,
                        .group_inputs = group_inputs,
                        .group_outputs = problem.outputs / problem.groups,
                        .taps = pixels(&Slide::filter),
                        .output_pixels = pixels(&Slide::output),
                        .axes = {axes[0], axes[1], axes[2]},
                        .input = images(problem.input, problem.inputs, &Slide::input),
                        .filter = images(problem.filter, group_inputs, &Slide::filter),
                        .output = images(problem.output, problem.outputs, &Slide::output)});
  });
}

void Finish(Device& device, DType type, const Epilogue& epilogue, void* sums, int64_t count,
            int64_t columns) {
  const auto start = [&]<typename T, int kWidth>() {
    Launch(device, count / kWidth,
           ApplyEpilogue<T, kWidth>{epilogue, sums, Divisor(columns / kWidth)});
  };
  WithFloatPacks(type, columns, {sums, epilogue.bias, epilogue.residual, epilogue.slopes}, start);
}

void UnrollWindows(Device& device, const ConvolutionProblem& problem, void* rows) {
  WithFloatPacks(
      problem.type, problem.inputs, {problem.input, rows}, [&]<typename T, int kWidth>() {
        CopyTap<T, kWidth> copy = {.input = static_cast<const Pack<T, kWidth>*>(problem.input),
                                   .rows = static_cast<Pack<T, kWidth>*>(rows),
                                   .packs = Divisor(problem.inputs / kWidth)};
        int64_t count = problem.batch * copy.packs.value();
        for (int i = 0; i < kImageAxes; ++i) {
          const Slide& axis = copy.axes[i] = problem.axes[i];
          copy.taps[i] = Divisor(axis.filter);
          copy.windows[i] = Divisor(axis.output);
          count *= axis.filter * axis.output;
        }
        Launch(device, count, copy);
      });
}

void ScaleRows(Device& device, const float* from, const float* factors, int64_t rows,
               int64_t columns, float* to) {
  Launch(device, rows * columns, ScaleByRow{from, factors, Divisor(columns), to});
}

}  // namespace runnel::gpu::direct
