// Pooling with a thread for each output, and its gradients with a thread for each input.
#include <limits>

#include "kernels/gpu/divisor.h"
#include "kernels/gpu/elements.h"
#include "kernels/gpu/launch.h"
#include "kernels/gpu/library/direct.h"

namespace runnel::gpu::direct {
namespace {

using enum PoolingProblem::Kind;

struct Range {
  int64_t begin;
  int64_t end;
};

RN_DEVICE Range Clipped(int64_t begin, int64_t end, int64_t length) {
  return {begin > 0 ? begin : 0, end < length ? end : length};
}

// The input under a window.
RN_DEVICE Range Under(const Slide& axis, int64_t window) {
  const int64_t start = window * axis.stride - axis.padding;
  return Clipped(start, start + axis.filter, axis.input);
}

// The windows over an input position.
RN_DEVICE Range Over(const Slide& axis, int64_t position) {
  const int64_t padded = position + axis.padding;
  const int64_t first = padded < axis.filter ? 0 : (padded - axis.filter) / axis.stride + 1;
  return Clipped(first, padded / axis.stride + 1, axis.output);
}

// Numbers the elements of the input or of the output.
struct Grid {
  Grid(const PoolingProblem& problem, int64_t Slide::* length)
      : channels(problem.channels),
        depth(problem.axes[0].*length),
        height(problem.axes[1].*length),
        width(problem.axes[2].*length),
        size(problem.batch * depth.value() * height.value() * width.value() * problem.channels) {}

  struct Place {
    int64_t image, z, y, x, channel;
  };

  RN_DEVICE Place PlaceOf(int64_t index) const {
    const int64_t channel = channels.Peel(index);
    const int64_t x = width.Peel(index);
    const int64_t y = height.Peel(index);
    const int64_t z = depth.Peel(index);
    return {index, z, y, x, channel};
  }

  // Calls visit(index, z, y, x) in order for a box in the image and channel of `place`.
  template <typename Visit>
  RN_DEVICE void ForEach(const Place& place, Range zs, Range ys, Range xs,
                         const Visit& visit) const {
    for (int64_t z = zs.begin; z < zs.end; ++z) {
      for (int64_t y = ys.begin; y < ys.end; ++y) {
        const int64_t line =
            ((place.image * depth.value() + z) * height.value() + y) * width.value();
        for (int64_t x = xs.begin; x < xs.end; ++x) {
          visit((line + x) * channels.value() + place.channel, z, y, x);
        }
      }
    }
  }

  Divisor channels;
  Divisor depth;
  Divisor height;
  Divisor width;
  int64_t size;
};

struct Windows {
  PoolingProblem problem;
  Grid inputs;
  Grid outputs;
  int64_t* maxima;
};

template <typename T>
struct Pool : Windows {
  RN_DEVICE void operator()(int64_t index) const {
    const Slide* axes = problem.axes;
    const Grid::Place window = outputs.PlaceOf(index);
    float sum = 0;
    float greatest = std::numeric_limits<float>::lowest();
    float first_greatest = 0;
    int64_t winner = -1;
    int64_t count = 0;
    inputs.ForEach(window, Under(axes[0], window.z), Under(axes[1], window.y),
                   Under(axes[2], window.x), [&](int64_t at, int64_t, int64_t, int64_t) {
                     const float x = Convert<float>(static_cast<const T*>(problem.input)[at]);
                     sum += x;
                     if (x > greatest) greatest = x;
                     // Unlike the maximum itself, its place heeds a NaN that comes first.
                     if (count++ == 0 || x > first_greatest) {
                       first_greatest = x;
                       winner = at;
                     }
                   });
    if (maxima != nullptr) {
      maxima[index] = winner;
      return;
    }
    auto taps = static_cast<float>(count);
    if (problem.pads_with_zeros) {
      const double whole = static_cast<double>(axes[0].filter) * axes[1].filter * axes[2].filter;
      if (count < whole && greatest < 0) greatest = 0;
      taps = static_cast<float>(whole);
    }
    static_cast<T*>(problem.output)[index] =
        Convert<T>(problem.kind == kMax ? greatest : sum / taps);
  }
};

// The padding never counts here.
template <typename T>
struct GatherGradient : Windows {
  RN_DEVICE void operator()(int64_t index) const {
    const Slide* axes = problem.axes;
    const Grid::Place place = inputs.PlaceOf(index);
    const auto length = [&](int axis, int64_t window) {
      const Range range = Under(axes[axis], window);
      return range.end - range.begin;
    };
    float sum = 0;
    outputs.ForEach(place, Over(axes[0], place.z), Over(axes[1], place.y), Over(axes[2], place.x),
                    [&](int64_t at, int64_t z, int64_t y, int64_t x) {
                      const float share = Convert<float>(static_cast<const T*>(problem.output)[at]);
                      if (problem.kind == kAverage) {
                        sum +=
                            share / static_cast<float>(length(0, z) * length(1, y) * length(2, x));
                      } else if (maxima[at] == index) {
                        sum += share;
                      }
                    });
    static_cast<T*>(problem.input_gradient)[index] = Convert<T>(sum);
  }
};

}  // namespace

void Solve(Device& device, const PoolingProblem& problem, int64_t* maxima) {
  const Windows windows = {problem, {problem, &Slide::input}, {problem, &Slide::output}, maxima};
  const bool is_gradient = problem.input_gradient != nullptr;
  WithFloatType(problem.type, [&]<typename T>() {
    if (!is_gradient || problem.kind == kMax)
      Launch(device, windows.outputs.size, Pool<T>{windows});
    if (is_gradient) Launch(device, windows.inputs.size, GatherGradient<T>{windows});
  });
}

}  // namespace runnel::gpu::direct
