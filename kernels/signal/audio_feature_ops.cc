// The features that speech models start from: spectrograms and mel-frequency cepstral coefficients.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>
#include <vector>

#include "core/op/op.h"
#include "kernels/common/arguments/input_shaped.h"
#include "kernels/signal/fourier.h"

namespace runnel {
namespace {

using std::numbers::pi;

constexpr int64_t kMaxSize = int64_t{1} << 31;

int64_t PaddedLength(int64_t window) {
  return static_cast<int64_t>(std::bit_ceil<uint64_t>(window));
}

// [samples, channels] gives [channels, frames, bins].
Status SpectrogramShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape audio, context.InputOfRank(0, 2));
  const int64_t window = context.attrs()["window_size"].AsInt();
  const int64_t stride = context.attrs()["stride"].AsInt();
  RN_REQUIRE(window > 1 && window < kMaxSize, "window_size must be from 2 to 2^31 - 1, but is ",
             window);
  RN_REQUIRE(stride > 0, "stride must be positive, but is ", stride);
  const int64_t samples = audio.dim(0);
  const int64_t frames = samples < window ? 0 : (samples - window) / stride + 1;
  context.set_output(0, {audio.dim(1), samples == kUnknownDim ? kUnknownDim : frames,
                         PaddedLength(window) / 2 + 1});
  return OkStatus();
}

Status AudioSpectrogram(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  Tensor& output = context.output(0);
  if (output.num_elements() == 0) return OkStatus();
  const int64_t window = context.attrs()["window_size"].AsInt();
  const int64_t stride = context.attrs()["stride"].AsInt();
  const bool squared = context.attrs()["magnitude_squared"].AsBool();
  const int64_t channels = output.dim(0);
  const int64_t frames = output.dim(1);
  const int64_t length = PaddedLength(window);
  const RealFourier fourier(length);
  std::vector<double> hann(window);
  for (int64_t i = 0; i < window; ++i) hann[i] = 0.5 - 0.5 * std::cos(2 * pi * i / window);

  context.threads().ParallelFor(
      channels * frames, FourierCost(length), [&](int64_t begin, int64_t end) {
        std::vector<double> samples(length);
        std::vector<Complex128> bins(output.dim(2));
        std::vector<Complex128> scratch(fourier.scratch_size());
        for (int64_t row = begin; row < end; ++row) {
          const float* in =
              context.input(0).data<float>() + row % frames * stride * channels + row / frames;
          for (int64_t i = 0; i < window; ++i) samples[i] = in[i * channels] * hann[i];
          fourier.Forward(samples.data(), bins.data(), scratch.data());
          std::ranges::transform(
              bins, output.data<float>() + row * output.dim(2), [&](Complex128 bin) {
                const auto power =
                    static_cast<float>(bin.real() * bin.real() + bin.imag() * bin.imag());
                return squared ? power : std::sqrt(power);
              });
        }
      });
  return OkStatus();
}

double Mel(double hertz) { return 1127 * std::log1p(hertz / 700); }

// Overlapping triangular filters, evenly spaced on the mel scale between two frequencies.
class MelFilterbank {
 public:
  MelFilterbank(int64_t bins, double sample_rate, double lowest, double highest, int64_t filters)
      : energies_(filters + 2) {
    const double hertz_per_bin = sample_rate / 2 / static_cast<double>(bins - 1);
    const double spacing = (Mel(highest) - Mel(lowest)) / static_cast<double>(filters + 1);
    const auto bin_at = [&](double position) {
      return static_cast<int64_t>(std::min(position, static_cast<double>(bins)));
    };
    const int64_t last = std::min(bin_at(highest / hertz_per_bin), bins - 1);
    for (int64_t bin = bin_at(lowest / hertz_per_bin + 1.5); bin <= last; ++bin) {
      const double position =
          (Mel(static_cast<double>(bin) * hertz_per_bin) - Mel(lowest)) / spacing;
      const int64_t below = std::clamp<int64_t>(static_cast<int64_t>(position), 0, filters);
      shares_.push_back({bin, below, position - static_cast<double>(below)});
    }
  }

  // The logarithm of each filter's response to a power spectrum. Valid until the next call.
  std::span<const double> LogResponses(const float* powers) {
    constexpr double kFloor = 1e-12;
    std::ranges::fill(energies_, 0.0);
    double falling = 0;  // Summed over the bins between one pair of peaks.
    double rising = 0;
    for (size_t i = 0; i < shares_.size(); ++i) {
      const Share& share = shares_[i];
      const double magnitude = std::sqrt(double{powers[share.bin]});
      falling += magnitude * (1 - share.rise);
      rising += magnitude * share.rise;
      if (i + 1 == shares_.size() || shares_[i + 1].peak_below != share.peak_below) {
        energies_[share.peak_below] += std::exchange(falling, 0);
        energies_[share.peak_below + 1] += std::exchange(rising, 0);
      }
    }
    for (double& energy : energies_) energy = std::log(std::max(energy, kFloor));
    return std::span(energies_).subspan(1, energies_.size() - 2);
  }

 private:
  // A bin lies between the peaks of two filters, the fraction `rise` of the way up.
  struct Share {
    int64_t bin;
    int64_t peak_below;
    double rise;
  };

  std::vector<Share> shares_;
  // The first and the last stand for the two limits, and are not filters.
  std::vector<double> energies_;
};

Status MfccShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape spectrogram, context.InputOfRank(0, 3));
  const int64_t filters = context.attrs()["filterbank_channel_count"].AsInt();
  const int64_t coefficients = context.attrs()["dct_coefficient_count"].AsInt();
  RN_REQUIRE(
      coefficients > 0 && coefficients <= filters && filters < kMaxSize,
      "dct_coefficient_count must be from 1 to filterbank_channel_count, which must be below "
      "2^31, but they are ",
      coefficients, " and ", filters);
  context.set_output(0, {spectrogram.dim(0), spectrogram.dim(1), coefficients});
  return CheckInputShape(context, 1, "sample_rate", PartialShape::Scalar());
}

// A row of the type II discrete cosine transform for each coefficient.
Tensor CosineBasis(int64_t coefficients, int64_t length) {
  Tensor basis(DType::kDouble, {coefficients, length});
  double* out = basis.data<double>();
  for (int64_t k = 0; k < coefficients; ++k) {
    for (int64_t i = 0; i < length; ++i)
      *out++ = std::sqrt(2.0 / length) * std::cos(pi / length * k * (i + 0.5));
  }
  return basis;
}

Status Mfcc(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  const Tensor& spectrogram = context.input(0);
  Tensor& output = context.output(0);
  const int32_t sample_rate = context.input(1).scalar<int32_t>();
  const float lowest = context.attrs()["lower_frequency_limit"].AsFloat();
  const float highest = context.attrs()["upper_frequency_limit"].AsFloat();
  const int64_t filters = context.attrs()["filterbank_channel_count"].AsInt();
  const int64_t bins = spectrogram.dim(2);
  RN_REQUIRE(bins > 1, "the spectrogram needs at least 2 bins, but has the shape ",
             spectrogram.shape());
  RN_REQUIRE(sample_rate > 0, "sample_rate must be positive, but is ", sample_rate);
  RN_REQUIRE(lowest >= 0 && lowest < highest,
             "the frequency limits must rise from 0 or more, but are ", lowest, " and ", highest);
  if (output.num_elements() == 0) return OkStatus();

  const Tensor basis = CosineBasis(output.dim(2), filters);
  MelFilterbank filterbank(bins, sample_rate, lowest, highest, filters);
  float* out = output.data<float>();
  for (int64_t start = 0; start < spectrogram.num_elements(); start += bins) {
    const std::span<const double> responses =
        filterbank.LogResponses(spectrogram.data<float>() + start);
    for (int64_t row = 0; row < basis.num_elements(); row += filters) {
      *out++ = static_cast<float>(
          std::inner_product(responses.begin(), responses.end(), basis.data<double>() + row, 0.0));
    }
  }
  return OkStatus();
}

constexpr OpEntry kOps[] = {
    {.name = "AudioSpectrogram",
     .inputs = "input: float",
     .outputs = "spectrogram: float",
     .attrs = "window_size: int; stride: int; magnitude_squared: bool = false",
     .shape = SpectrogramShape,
     .kernel = KernelFrom<AudioSpectrogram>},
    {.name = "Mfcc",
     .inputs = "spectrogram: float; sample_rate: int32",
     .outputs = "output: float",
     .attrs = "upper_frequency_limit: float = 4000; lower_frequency_limit: float = 20; "
              "filterbank_channel_count: int = 40; dct_coefficient_count: int = 13",
     .shape = MfccShape,
     .kernel = KernelFrom<Mfcc>},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
