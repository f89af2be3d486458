// Batch normalization with a thread for each channel's sums, then one for each element.
#include <cmath>

#include "kernels/gpu/divisor.h"
#include "kernels/gpu/elements.h"
#include "kernels/gpu/launch.h"
#include "kernels/gpu/library/direct.h"

namespace runnel::gpu::direct {
namespace {

// Sees the images as [outer, channels, inner].
struct Channels {
  explicit Channels(const BatchNormProblem& problem)
      : count(problem.channels),
        inner(problem.channels_first ? problem.pixels : 1),
        length(problem.batch * problem.pixels) {}

  int64_t elements() const { return length * count.value(); }

  RN_DEVICE int64_t Of(int64_t index) const {
    index = inner.Quotient(index);
    return count.Peel(index);
  }

  // The sum of term(index) over a channel's elements.
  template <typename Term>
  RN_DEVICE double Sum(int64_t channel, const Term& term) const {
    double sum = 0;
    for (int64_t i = 0; i < length; ++i) {
      int64_t outer = i;
      const int64_t within = inner.Peel(outer);
      sum += term((outer * count.value() + channel) * inner.value() + within);
    }
    return sum;
  }

  Divisor count;
  Divisor inner;
  int64_t length;  // Of one channel.
};

template <typename T>
RN_DEVICE float Load(const void* images, int64_t index) {
  return Convert<float>(static_cast<const T*>(images)[index]);
}

template <typename T>
struct Measure {
  BatchNormForward problem;
  Channels channels;

  RN_DEVICE void operator()(int64_t c) const {
    const int64_t length = channels.length;
    const double mean = channels.Sum(c, [&](int64_t i) { return Load<T>(problem.x, i); }) / length;
    const double squares = channels.Sum(c, [&](int64_t i) {
      const double centered = Load<T>(problem.x, i) - mean;
      return centered * centered;
    });
    problem.mean[c] = static_cast<float>(mean);
    problem.variance[c] = static_cast<float>(squares / (length > 1 ? length - 1 : 1));
  }
};

template <typename T>
struct Normalize {
  BatchNormForward problem;
  Channels channels;
  float variance_factor;  // Undoes Bessel's correction.

  RN_DEVICE void operator()(int64_t i) const {
    const int64_t c = channels.Of(i);
    const float gain =
        problem.scale[c] / std::sqrt(problem.variance[c] * variance_factor + problem.epsilon);
    static_cast<T*>(problem.y)[i] =
        Convert<T>((Load<T>(problem.x, i) - problem.mean[c]) * gain + problem.offset[c]);
  }
};

template <typename T>
struct VectorGradients {
  BatchNormBackward problem;
  Channels channels;

  RN_DEVICE void operator()(int64_t c) const {
    const auto dy = [&](int64_t i) { return Load<T>(problem.y_gradient, i); };
    const double products = channels.Sum(
        c, [&](int64_t i) { return dy(i) * (Load<T>(problem.x, i) - problem.mean[c]); });
    problem.scale_gradient[c] = static_cast<float>(products * problem.inverse_deviation[c]);
    problem.offset_gradient[c] = static_cast<float>(channels.Sum(c, dy));
  }
};

template <typename T>
struct ImageGradient {
  BatchNormBackward problem;
  Channels channels;
  bool frozen;

  RN_DEVICE void operator()(int64_t i) const {
    const int64_t c = channels.Of(i);
    const float inverse = problem.inverse_deviation[c];
    float dy = Load<T>(problem.y_gradient, i);
    if (!frozen) {
      const float normalized = (Load<T>(problem.x, i) - problem.mean[c]) * inverse;
      dy -= (problem.offset_gradient[c] + normalized * problem.scale_gradient[c]) /
            static_cast<float>(channels.length);
    }
    static_cast<T*>(problem.x_gradient)[i] = Convert<T>(dy * (problem.scale[c] * inverse));
  }
};

struct WeightedSum {
  float a_factor;
  const float* a;
  float b_factor;
  const float* b;
  float* to;

  RN_DEVICE void operator()(int64_t i) const {
    to[i] = a_factor * a[i] + (b != nullptr ? b_factor * b[i] : 0);
  }
};

struct InverseDeviation {
  const float* variances;
  float epsilon;
  float* to;

  RN_DEVICE void operator()(int64_t i) const { to[i] = 1 / std::sqrt(variances[i] + epsilon); }
};

}  // namespace

void Solve(Device& device, const BatchNormForward& problem) {
  const Channels channels(problem);
  const auto length = static_cast<double>(channels.length);
  const auto factor = static_cast<float>(problem.measures ? (length - 1) / length : 1);
  WithFloatType(problem.type, [&]<typename T>() {
    if (problem.measures) Launch(device, problem.channels, Measure<T>{problem, channels});
    Launch(device, channels.elements(), Normalize<T>{problem, channels, factor});
  });
}

void Solve(Device& device, const BatchNormBackward& problem) {
  const Channels channels(problem);
  WithFloatType(problem.type, [&]<typename T>() {
    Launch(device, problem.channels, VectorGradients<T>{problem, channels});
    Launch(device, channels.elements(), ImageGradient<T>{problem, channels, false});
  });
}

void FrozenInputGradient(Device& device, const BatchNormBackward& problem) {
  const Channels channels(problem);
  WithFloatType(problem.type, [&]<typename T>() {
    Launch(device, channels.elements(), ImageGradient<T>{problem, channels, true});
  });
}

void Blend(Device& device, int64_t count, float a_factor, const float* a, float b_factor,
           const float* b, float* to) {
  Launch(device, count, WeightedSum{a_factor, a, b_factor, b, to});
}

void InvertDeviations(Device& device, int64_t count, const float* variances, float epsilon,
                      float* to) {
  Launch(device, count, InverseDeviation{variances, epsilon, to});
}

}  // namespace runnel::gpu::direct
