// The vector code behind NnLoops.
#include "kernels/simd/nn/loops.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <type_traits>
#include <utility>

#include "kernels/simd/narrow_vector.h"
#include "kernels/simd/vector.h"
#include "kernels/simd/vector_math.h"

namespace runnel::simd {
namespace {

// How a loop body reads and writes its vector: all of it, or the few lanes left at the end.
struct AllLanes {
  RUNNEL_INLINE Vec Read(const float* from) const { return Load(from); }
  RUNNEL_INLINE void Write(float* to, Vec v) const { Store(to, v); }
  RUNNEL_INLINE Vec OrElse(Vec v, float /*filler*/) const { return v; }

  static constexpr int64_t count =
      kLanes;  // NOLINT(readability-identifier-naming): as in LastLanes.
};

struct LastLanes {
  RUNNEL_INLINE Vec Read(const float* from) const { return LoadPartial(from, count); }
  RUNNEL_INLINE void Write(float* to, Vec v) const { StorePartial(to, v, count); }
  RUNNEL_INLINE Vec OrElse(Vec v, float filler) const {
    return FirstLanes(count) ? v : Splat(filler);
  }

  int64_t count;
};

// Calls body(offset, lanes) for each vector of `count` floats.
template <typename Body>
RUNNEL_INLINE void ForEachVector(int64_t count, const Body& body) {
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) body(i, AllLanes{});
  if (i < count) body(i, LastLanes{count - i});
}

RUNNEL_INLINE Vec SplatMaxOfRow(const float* row, int64_t count) {
  constexpr float kNothing = -std::numeric_limits<float>::infinity();
  Vec greatest = Splat(kNothing);
  ForEachVector(count, [&](int64_t i, auto lanes) {
    greatest = Max(greatest, lanes.OrElse(lanes.Read(row + i), kNothing));
  });
  return Splat(MaxOfLanes(greatest));
}

// Rows up to this length would leave most lanes idle.
constexpr int64_t kShortRow = kLanes / 2;

// Gives each lane a row of its own. There are at most kLanes rows.
RUNNEL_INLINE void SoftmaxAcrossLanes(const float* in, float* out, int64_t rows, int64_t count) {
  float columns[kShortRow][kLanes] = {};
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t i = 0; i < count; ++i) columns[i][row] = in[row * count + i];
  }
  Vec greatest = Load(columns[0]);
  for (int64_t i = 1; i < count; ++i) greatest = Max(greatest, Load(columns[i]));
  Vec sum = {};
  for (int64_t i = 0; i < count; ++i) {
    const Vec power = Exp(Load(columns[i]) - greatest);
    Store(columns[i], power);
    sum += power;
  }
  const Vec scale = 1.0F / sum;
  for (int64_t i = 0; i < count; ++i) Store(columns[i], Load(columns[i]) * scale);
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t i = 0; i < count; ++i) out[row * count + i] = columns[i][row];
  }
}

RUNNEL_INTERLEAVED void Softmax(const float* in, float* out, int64_t rows, int64_t count) {
  if (count <= kShortRow) {
    for (int64_t row = 0; row < rows; row += kLanes)
      SoftmaxAcrossLanes(in + row * count, out + row * count, std::min(kLanes, rows - row), count);
    return;
  }
  for (; rows > 0; --rows, in += count, out += count) {
    const Vec greatest = SplatMaxOfRow(in, count);
    Vec sum = {};
    const int64_t done = kLanes * MapInterleaved<Vec>(in, out, count / kLanes, kLanes, [&](Vec x) {
                           const Vec power = Exp(x - greatest);
                           sum += power;
                           return power;
                         });
    ForEachVector(count - done, [&](int64_t i, auto lanes) {
      const Vec power = Exp(lanes.Read(in + done + i) - greatest);
      lanes.Write(out + done + i, power);
      sum += lanes.OrElse(power, 0);
    });
    const float scale = 1 / SumOfLanes(sum);
    Map(out, out, count, [&](Vec power) { return power * scale; });
  }
}

[[gnu::flatten]] void LogSoftmax(const float* in, float* out, int64_t rows, int64_t count) {
  for (; rows > 0; --rows, in += count, out += count) {
    const Vec greatest = SplatMaxOfRow(in, count);
    Vec sum = {};
    ForEachVector(count, [&](int64_t i, auto lanes) {
      sum += lanes.OrElse(Exp(lanes.Read(in + i) - greatest), 0);
    });
    const float log_sum = std::log(SumOfLanes(sum));
    Map(in, out, count, [&](Vec x) { return x - greatest - log_sum; });
  }
}

// Calls body(input offset, output offset, taps, lanes) for each vector of each pixel.
template <typename Taps, typename Body>
RUNNEL_INLINE void ForEachWindow(const WindowRun run, const Taps taps, const Body body) {
  for (int64_t pixel = 0; pixel < run.pixels; ++pixel) {
    const int64_t input = run.input + pixel * run.step;
    const int64_t output = run.output + pixel * run.channels;
    ForEachVector(run.channels,
                  [&](int64_t c, auto lanes) { body(input + c, output + c, taps, lanes); });
  }
}

// The same. The commonest window, 2 by 2, gets a copy in which the taps stay in registers.
template <typename Body>
RUNNEL_INLINE void ForEachWindow(const WindowRun& run, const Body body) {
  if (const auto taps = run.taps; taps.size() == 4) {
    ForEachWindow(run, std::array{taps[0], taps[1], taps[2], taps[3]}, body);
  } else {
    ForEachWindow(run, taps, body);
  }
}

#define RUNNEL_UNROLL_TAPS _Pragma("GCC unroll 4")

// Gives finish(the combination of `start` and the window's elements) for each window. Where there
// are enough channels, several vectors share each step through the taps.
template <typename Combine, typename Finish>
RUNNEL_INLINE void ReduceWindows(WindowRun run, const float* in, float* out, Vec start,
                                 Combine combine, Finish finish) {
  constexpr int64_t kVectors = 4;
  if (run.step == run.channels) run.channels *= std::exchange(run.pixels, 1);
  if (run.channels < kVectors * kLanes) {
    return ForEachWindow(run, [=](int64_t input, int64_t output, const auto& taps, auto lanes) {
      Vec total = start;
      RUNNEL_UNROLL_TAPS
      for (const int64_t tap : taps) total = combine(total, lanes.Read(in + input + tap));
      lanes.Write(out + output, finish(total));
    });
  }
  for (int64_t pixel = 0; pixel < run.pixels; ++pixel) {
    for (int64_t next = 0; next < run.channels; next += kVectors * kLanes) {
      const int64_t c = std::min(next, run.channels - kVectors * kLanes);  // The last may overlap.
      const float* from = in + run.input + pixel * run.step + c;
      Vec totals[kVectors] = {start, start, start, start};
      for (const int64_t tap : run.taps) {
        RUNNEL_UNROLL
        for (int v = 0; v < kVectors; ++v)
          totals[v] = combine(totals[v], Load(from + tap + v * kLanes));
      }
      float* to = out + run.output + pixel * run.channels + c;
      RUNNEL_UNROLL
      for (int v = 0; v < kVectors; ++v) Store(to + v * kLanes, finish(totals[v]));
    }
  }
}

[[gnu::flatten]] void WindowMax(const WindowRun& run, const float* in, float floor, float* out) {
  ReduceWindows(
      run, in, out, Splat(floor), [](Vec a, Vec b) { return Max(a, b); }, std::identity());
}

[[gnu::flatten]] void WindowSum(const WindowRun& run, const float* in, float scale, float* out) {
  ReduceWindows(
      run, in, out, Vec{}, [](Vec a, Vec b) { return a + b; },
      [scale](Vec sum) { return sum * scale; });
}

[[gnu::flatten]] void RouteToMax(const WindowRun& run, const float* in, const float* out_gradient,
                                 float* in_gradient) {
  ForEachWindow(run, [=](int64_t input, int64_t output, const auto& taps, auto lanes) {
    const auto num_taps = static_cast<int32_t>(taps.size());
    Vec greatest = lanes.Read(in + input + taps[0]);
    IntVec winner = {};
    RUNNEL_UNROLL_TAPS
    for (int32_t i = 1; i < num_taps; ++i) {
      const Vec x = lanes.Read(in + input + taps[i]);
      winner = x > greatest ? IntVec{} + i : winner;
      greatest = Max(greatest, x);
    }
    const Vec gradient = lanes.Read(out_gradient + output);
    RUNNEL_UNROLL_TAPS
    for (int32_t i = 0; i < num_taps; ++i) {
      float* to = in_gradient + input + taps[i];
      lanes.Write(to, lanes.Read(to) + (winner == i ? gradient : Vec{}));
    }
  });
}

[[gnu::flatten]] void SpreadOverWindow(const WindowRun& run, const float* out_gradient, float scale,
                                       float* in_gradient) {
  ForEachWindow(run, run.taps, [=](int64_t input, int64_t output, const auto& taps, auto lanes) {
    const Vec share = lanes.Read(out_gradient + output) * scale;
    for (const int64_t tap : taps) {
      float* to = in_gradient + input + tap;
      lanes.Write(to, lanes.Read(to) + share);
    }
  });
}

// T is the type of x's values.
template <typename T = float>
RUNNEL_INLINE Vec ReadCentered(CenteredColumns x, int64_t row_start, int64_t column, auto lanes) {
  const T* from = static_cast<const T*>(x.values) + row_start + column;
  if constexpr (std::is_same_v<T, float>) {
    return lanes.Read(from) - lanes.Read(x.center + column);
  } else {
    return LoadWidened<T>(from, lanes.count) - lanes.Read(x.center + column);
  }
}

// Calls body<T>() for the type of x's values.
RUNNEL_INLINE void WithTypeOf(CenteredColumns x, auto body) {
  if (x.type == DType::kHalf) return body.template operator()<Half>();
  if (x.type == DType::kBFloat16) return body.template operator()<BFloat16>();
  body.template operator()<float>();
}

[[gnu::flatten]] void ColumnSums(CenteredColumns a, CenteredColumns b, int64_t rows,
                                 int64_t channels, float* sums, float* products) {
  const bool are_same = a.values == b.values && a.center == b.center;
  WithTypeOf(a, [=]<typename T>() {
    ForEachVector(channels, [&](int64_t c, auto lanes) {
      // Four chains hide the latency of the additions.
      Vec sum[4] = {};
      Vec product[4] = {};
      const auto add = [&](int chain, int64_t row) {
        const Vec x = ReadCentered<T>(a, row * channels, c, lanes);
        sum[chain] += x;
        product[chain] =
            MulAdd(x, are_same ? x : ReadCentered<T>(b, row * channels, c, lanes), product[chain]);
      };
      int64_t row = 0;
      for (; row + 4 <= rows; row += 4) {
        RUNNEL_UNROLL
        for (int chain = 0; chain < 4; ++chain) add(chain, row + chain);
      }
      for (; row < rows; ++row) add(0, row);
      lanes.Write(sums + c, (sum[0] + sum[1]) + (sum[2] + sum[3]));
      lanes.Write(products + c, (product[0] + product[1]) + (product[2] + product[3]));
    });
  });
}

[[gnu::flatten]] void ScaleColumns(CenteredColumns x, const float* scale, const float* shift,
                                   int64_t rows, int64_t channels, void* out) {
  WithTypeOf(x, [=]<typename T>() {
    for (int64_t row = 0; row < rows * channels; row += channels) {
      ForEachVector(channels, [&](int64_t c, auto lanes) {
        const Vec y =
            MulAdd(ReadCentered<T>(x, row, c, lanes), lanes.Read(scale + c), lanes.Read(shift + c));
        T* to = static_cast<T*>(out) + row + c;
        if constexpr (std::is_same_v<T, float>) {
          lanes.Write(to, y);
        } else {
          StoreNarrowed<T>(to, y, lanes.count);
        }
      });
    }
  });
}

[[gnu::flatten]] void MixColumns(CenteredColumns a, const float* a_scale, CenteredColumns b,
                                 const float* b_scale, int64_t rows, int64_t channels, float* out) {
  for (int64_t row = 0; row < rows * channels; row += channels) {
    ForEachVector(channels, [&](int64_t c, auto lanes) {
      lanes.Write(out + row + c, MulAdd(ReadCentered(a, row, c, lanes), lanes.Read(a_scale + c),
                                        ReadCentered(b, row, c, lanes) * lanes.Read(b_scale + c)));
    });
  }
}

RUNNEL_INLINE Vec Power(Vec x, float exponent) {
  using Eigen::internal::psqrt;
  if (exponent == 1) return x;
  if (exponent == 0.5F) return psqrt(x);
  if (exponent == 0.75F) return psqrt(x) * psqrt(psqrt(x));
  return Exp(Eigen::internal::plog(x) * exponent);
}

[[gnu::flatten]] void NormalizeLocally(LocalResponse response, const float* padded, int64_t rows,
                                       int64_t channels, float* out) {
  for (; rows > 0; --rows, padded += response.radius + channels, out += channels) {
    ForEachVector(channels, [&](int64_t c, auto lanes) {
      Vec squares = {};
      for (int64_t i = 0; i <= 2 * response.radius; ++i) {
        const Vec neighbour = lanes.Read(padded + c + i);
        squares = MulAdd(neighbour, neighbour, squares);
      }
      lanes.Write(out + c, lanes.Read(padded + c + response.radius) /
                               Power(squares * response.alpha + response.bias, response.beta));
    });
  }
}

[[gnu::flatten]] void RoundToSteps(EvenSteps steps, const float* in, int64_t count, float* out) {
  Map(in, out, count, [&](Vec x) {
    const Vec offset = Clamp(x, Splat(steps.min), Splat(steps.max)) - steps.min;
    return Eigen::internal::pfloor<Vec>(offset * steps.inverse_step - steps.steps_below_zero +
                                        0.5F) *
           steps.step;
  });
}

}  // namespace

template <>
constinit const NnLoops kLoops<NnLoops, kThisInstructionSet> = {
    .softmax = Softmax,
    .log_softmax = LogSoftmax,
    .window_max = WindowMax,
    .window_sum = WindowSum,
    .route_to_max = RouteToMax,
    .spread_over_window = SpreadOverWindow,
    .column_sums = ColumnSums,
    .scale_columns = ScaleColumns,
    .mix_columns = MixColumns,
    .normalize_locally = NormalizeLocally,
    .round_to_steps = RoundToSteps,
};

}  // namespace runnel::simd
