// Each thread makes one element of the result.
#include "kernels/gpu/spectrum_functors.h"

#include <cmath>
#include <numbers>

#include "kernels/gpu/launch.h"

namespace runnel::gpu {
namespace {

struct JoinTransforms : FourierPass {
  RN_DEVICE void operator()(int64_t index) const {
    int64_t row = index;
    int64_t bin = to_length.Peel(row);
    const int64_t sequence = interleaved.Peel(bin);
    int64_t round = bin;
    const int64_t step = interleaved.value();
    int64_t at = row * from_stride + done.Peel(round) * step * radix + sequence;
    const int64_t length = done.value() * radix;
    const float unit = -2 * std::numbers::pi_v<float> / static_cast<float>(length);
    float real = 0;
    float imag = 0;
    // Angles are counted in whole units, and stay within half a turn, where floats are closest.
    for (int64_t term = 0, turn = 0; term < radix; ++term, at += step) {
      const float x = reads_samples ? from[at] : from[2 * at];
      const float y = reads_samples ? 0 : from[2 * at + 1];
      const float angle = unit * static_cast<float>(2 * turn > length ? turn - length : turn);
      const float cosine = std::cos(angle);
      const float sine = 2 * turn == length ? 0 : std::sin(angle);
      real += x * cosine - y * sine;
      imag += x * sine + y * cosine;
      turn += turn + bin < length ? bin : bin - length;
    }
    to[2 * index] = real;
    to[2 * index + 1] = imag;
  }
};

struct Magnitude {
  const float* from;
  float* to;

  RN_DEVICE void operator()(int64_t i) const { to[i] = std::hypot(from[2 * i], from[2 * i + 1]); }
};

}  // namespace

void LaunchFourierPass(Device& device, const FourierPass& pass) {
  Launch(device, pass.rows * pass.to_length.value(), JoinTransforms{pass});
}

void LaunchComplexAbs(Device& device, const float* complex_numbers, int64_t count, float* to) {
  Launch(device, count, Magnitude{complex_numbers, to});
}

}  // namespace runnel::gpu
