// Batch normalization and its gradients. Each takes two sums for each channel, in parts that are
// then combined in double, and makes one more pass over the images.
#include <cmath>

#include "kernels/common/scalar/combiners.h"
#include "kernels/gpu/divisor.h"
#include "kernels/gpu/elements.h"
#include "kernels/gpu/group.h"
#include "kernels/gpu/library/direct.h"

namespace runnel::gpu::direct {
namespace {

// Sees the images as [outer, channels, inner]. A channel's samples are dealt out to its parts in
// turn, and each part has a thread.
struct Channels {
  explicit Channels(const BatchNormProblem& problem)
      : count(problem.channels),
        inner(problem.channels_first ? problem.pixels : 1),
        length(problem.batch * problem.pixels),
        parts(CeilDiv(length, std::clamp<int64_t>(elements() >> 18, 16, 256))) {}

  int64_t elements() const { return length * count.value(); }
  int64_t threads() const { return parts.value() * count.value(); }
  // How many neighbouring elements either share a channel or have consecutive ones.
  int64_t run() const { return inner.value() > 1 ? inner.value() : count.value(); }

  // The channel of each lane of the pack that starts at element `first`.
  RN_DEVICE auto OfLanes(int64_t first) const {
    int64_t outer = inner.Quotient(first);
    return [channel = count.Peel(outer), step = inner.value() > 1 ? 0 : 1](int lane) {
      return channel + lane * step;
    };
  }

  struct Part {
    int64_t channel;
    int64_t number;
  };

  // Neighbouring threads read neighbouring elements.
  RN_DEVICE Part PartOf(int64_t thread) const {
    const int64_t fastest = (inner.value() > 1 ? parts : count).Peel(thread);
    return inner.value() > 1 ? Part{thread, fastest} : Part{fastest, thread};
  }

  RN_DEVICE int64_t Element(int64_t channel, int64_t sample) const {
    const int64_t within = inner.Peel(sample);
    return (sample * count.value() + channel) * inner.value() + within;
  }

  RN_DEVICE int64_t SamplesIn(int64_t part) const { return parts.Quotient(length - 1 - part) + 1; }

  template <typename Visit>
  RN_DEVICE void ForEachElement(const Part& part, const Visit& visit) const {
    RN_UNROLL_FOR_LOADS
    for (int64_t i = part.number; i < length; i += parts.value()) visit(Element(part.channel, i));
  }

  // The two results of a part.
  RN_DEVICE float* SumsOf(float* scratch, const Part& part) const {
    return scratch + 2 * (part.channel * parts.value() + part.number);
  }

  // Adds up term(part, its two results) over a channel's parts.
  RN_DEVICE double Total(const auto& group, float* scratch, int64_t channel,
                         const auto& term) const {
    const auto of_part = [&](int64_t i) -> double {
      return term(i, SumsOf(scratch, {channel, i}));
    };
    return group.Reduce(parts.value(), 0.0, of_part, scalar::Plus());
  }

  Divisor count;
  Divisor inner;
  int64_t length;  // Of one channel.
  Divisor parts;
};

template <typename Problem>
struct Pass {
  Problem problem;
  Channels channels;
  float* scratch;

  RN_DEVICE float InverseDeviation(int64_t channel) const {
    return 1 / std::sqrt(problem.variance[channel] + problem.epsilon);
  }
};

template <typename T>
RN_DEVICE float Load(const void* images, int64_t index) {
  return LoadFloats<T, 1>(images, index).lanes[0];
}

// Gives a part's mean, and its squared distances from that mean. Measuring from the part's first
// sample keeps the digits that a large mean would cancel.
template <typename T>
struct MeasurePart : Pass<BatchNormForward> {
  RN_DEVICE void operator()(int64_t thread) const {
    const Channels::Part part = channels.PartOf(thread);
    const float first = Load<T>(problem.x, channels.Element(part.channel, part.number));
    const float origin = std::isfinite(first) ? first : 0;
    float sum = 0;
    float squares = 0;
    channels.ForEachElement(part, [&](int64_t i) {
      const float x = Load<T>(problem.x, i) - origin;
      sum += x;
      squares += x * x;
    });
    const float shift = sum / static_cast<float>(channels.SamplesIn(part.number));
    float* sums = channels.SumsOf(scratch, part);
    sums[0] = origin + shift;
    sums[1] = scalar::Larger()(squares - sum * shift, 0.0F);
  }
};

struct MeasureChannel : Pass<BatchNormForward> {
  RN_DEVICE void operator()(const auto& group, int64_t channel) const {
    const auto average = [&](const auto& term) {
      return channels.Total(group, scratch, channel, term) / static_cast<double>(channels.length);
    };
    const auto weight = [&](int64_t part) { return static_cast<double>(channels.SamplesIn(part)); };
    const double mean =
        average([&](int64_t part, const float* sums) { return weight(part) * sums[0]; });
    const double variance = average([&](int64_t part, const float* sums) {
      return sums[1] + weight(part) * (sums[0] - mean) * (sums[0] - mean);
    });
    if (!group.leads()) return;
    problem.mean[channel] = static_cast<float>(mean);
    problem.variance[channel] = static_cast<float>(variance);
  }
};

template <typename T, int kWidth>
struct Normalize : Pass<BatchNormForward> {
  RN_DEVICE void operator()(int64_t pack) const {
    const auto x = LoadFloats<T, kWidth>(problem.x, pack);
    const auto channel_of = channels.OfLanes(pack * kWidth);
    StoreFloats<T, kWidth>(problem.y, pack, [&](int lane) {
      const int64_t c = channel_of(lane);
      const float gain = problem.scale[c] * InverseDeviation(c);
      return (x.lanes[lane] - problem.mean[c]) * gain + problem.offset[c];
    });
  }
};

// Gives the sums of dy and of dy * (x - mean).
template <typename T>
struct SumGradientsOfPart : Pass<BatchNormBackward> {
  RN_DEVICE void operator()(int64_t thread) const {
    const Channels::Part part = channels.PartOf(thread);
    const float mean = problem.mean[part.channel];
    float plain = 0;
    float weighted = 0;
    channels.ForEachElement(part, [&](int64_t i) {
      const float dy = Load<T>(problem.y_gradient, i);
      plain += dy;
      weighted += dy * (Load<T>(problem.x, i) - mean);
    });
    float* sums = channels.SumsOf(scratch, part);
    sums[0] = plain;
    sums[1] = weighted;
  }
};

struct VectorGradients : Pass<BatchNormBackward> {
  RN_DEVICE void operator()(const auto& group, int64_t channel) const {
    const auto total = [&](int which) {
      const auto term = [which](int64_t /*part*/, const float* sums) { return sums[which]; };
      return static_cast<float>(channels.Total(group, scratch, channel, term));
    };
    const float plain = total(0);
    const float weighted = total(1);
    if (!group.leads()) return;
    problem.offset_gradient[channel] = plain;
    problem.scale_gradient[channel] = weighted * InverseDeviation(channel);
  }
};

template <typename T, int kWidth>
struct ImageGradient : Pass<BatchNormBackward> {
  RN_DEVICE void operator()(int64_t pack) const {
    const auto x = LoadFloats<T, kWidth>(problem.x, pack);
    const auto given = LoadFloats<T, kWidth>(problem.y_gradient, pack);
    const auto channel_of = channels.OfLanes(pack * kWidth);
    const float share = 1 / static_cast<float>(channels.length);
    StoreFloats<T, kWidth>(problem.x_gradient, pack, [&](int lane) {
      const int64_t c = channel_of(lane);
      const float inverse = InverseDeviation(c);
      float dy = given.lanes[lane];
      if (problem.measured) {
        const float normalized = (x.lanes[lane] - problem.mean[c]) * inverse;
        dy -= (problem.offset_gradient[c] + normalized * problem.scale_gradient[c]) * share;
      }
      return dy * (problem.scale[c] * inverse);
    });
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

}  // namespace

int64_t ScratchSize(const BatchNormProblem& problem) { return 2 * Channels(problem).threads(); }

void Solve(Device& device, const BatchNormForward& problem, float* scratch) {
  const Channels channels(problem);
  const Pass<BatchNormForward> pass = {problem, channels, scratch};
  WithFloatPacks(
      problem.type, channels.run(), {problem.x, problem.y}, [&]<typename T, int kWidth>() {
        if (problem.measures) {
          Launch(device, channels.threads(), MeasurePart<T>{pass});
          LaunchRows(device, problem.channels, channels.parts.value(), MeasureChannel{pass});
        }
        Launch(device, channels.elements() / kWidth, Normalize<T, kWidth>{pass});
      });
}

void Solve(Device& device, const BatchNormBackward& problem, float* scratch) {
  const Channels channels(problem);
  const Pass<BatchNormBackward> pass = {problem, channels, scratch};
  const auto start = [&]<typename T, int kWidth>() {
    Launch(device, channels.threads(), SumGradientsOfPart<T>{pass});
    LaunchRows(device, problem.channels, channels.parts.value(), VectorGradients{pass});
    Launch(device, channels.elements() / kWidth, ImageGradient<T, kWidth>{pass});
  };
  WithFloatPacks(problem.type, channels.run(), {problem.x, problem.y_gradient, problem.x_gradient},
                 start);
}

void Blend(Device& device, int64_t count, float a_factor, const float* a, float b_factor,
           const float* b, float* to) {
  Launch(device, count, WeightedSum{a_factor, a, b_factor, b, to});
}

}  // namespace runnel::gpu::direct
