// A window of each image at its own offset, with noise where it reaches beyond the image.
#include <algorithm>
#include <cmath>
#include <limits>

#include "core/op/gradient_refusal.h"
#include "core/op/op.h"
#include "kernels/common/arguments/input_shaped.h"
#include "kernels/common/random/distributions.h"

namespace runnel {
namespace {

enum class Noise : uint8_t { kZero, kUniform, kGaussian };

StatusOr<Noise> NoiseOf(const AttrMap& attrs) {
  const std::string& name = attrs["noise"].AsString();
  if (attrs["uniform_noise"].AsBool()) {
    RN_REQUIRE(name.empty() || name == "uniform", "uniform_noise contradicts the noise '", name,
               "'");
    return Noise::kUniform;
  }
  if (name.empty() || name == "gaussian") return Noise::kGaussian;
  RN_REQUIRE(name == "zero" || name == "uniform",
             "noise must be uniform, gaussian or zero, but is '", name, "'");
  return name == "zero" ? Noise::kZero : Noise::kUniform;
}

// Uniform noise has the range of the image. Gaussian noise has each channel's range, mean and
// deviation.
Status FillWithNoise(Noise noise, const Tensor& image, Tensor& glimpse, ThreadPool& threads) {
  if (noise == Noise::kZero || image.num_elements() == 0) return OkStatus();
  RN_RETURN_IF_ERROR(
      FillRandom(noise == Noise::kUniform ? Distribution::kUniform : Distribution::kNormal, {},
                 Philox::FromSeeds(0, 0), threads, glimpse));
  const int64_t channels = noise == Noise::kUniform ? 1 : image.dim(2);
  const double pixels = static_cast<double>(image.num_elements()) / static_cast<double>(channels);
  for (int64_t channel = 0; channel < channels; ++channel) {
    double least = std::numeric_limits<double>::infinity();
    double greatest = -least;
    double mean = 0;
    double mean_square = 0;
    for (int64_t at = channel; at < image.num_elements(); at += channels) {
      const double value = image.data<float>()[at];
      least = std::min(least, value);
      greatest = std::max(greatest, value);
      mean += value / pixels;
      mean_square += value * value / pixels;
    }
    const double deviation = std::sqrt(std::max(mean_square - mean * mean, 0.0));
    for (int64_t at = channel; at < glimpse.num_elements(); at += channels) {
      float& sample = glimpse.data<float>()[at];
      const double value = noise == Noise::kUniform ? least + sample * (greatest - least)
                                                    : mean + sample * deviation;
      sample = static_cast<float>(std::min(std::max(value, least), greatest));
    }
  }
  return OkStatus();
}

// An offset names the window's center in the first version. In the second it names its corner,
// unless it is both normalized and centered.
int64_t FirstPixel(float offset, int64_t image_size, int64_t size, const AttrMap& attrs,
                   int version) {
  const auto length = static_cast<float>(image_size);
  const bool is_normalized = attrs["normalized"].AsBool();
  const bool is_centered = attrs["centered"].AsBool();
  const bool names_center = version == 1 || (is_normalized && is_centered);
  if (is_normalized) offset *= length;
  if (is_centered) offset = (names_center ? offset / 2 : offset) + length / 2;
  if (names_center) offset -= static_cast<float>(size) / 2;
  return offset > static_cast<float>(-size) && offset < length ? static_cast<int64_t>(offset)
                                                               : image_size;
}

Status GlimpseShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape images, context.InputOfRank(0, 4));
  RN_ASSIGN_OR_RETURN(const PartialShape size, InputAsSizes(context, 1, "size", 2));
  RN_ASSIGN_OR_RETURN(const PartialShape offsets,
                      InputShaped(context, 2, "offsets", {images.dim(0), 2}));
  context.set_output(0, {offsets.dim(0), size.dim(0), size.dim(1), images.dim(3)});
  return OkStatus();
}

template <int kVersion>
Status ExtractGlimpse(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(const Noise noise, NoiseOf(context.attrs()));
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  Tensor& output = context.output(0);
  if (output.num_elements() == 0) return OkStatus();
  std::ranges::fill(output.flat<float>(), 0);
  const int64_t channels = output.dim(3);
  for (int64_t i = 0; i < output.dim(0); ++i) {
    const Tensor image = context.input(0).Row(i);
    Tensor glimpse = output.Row(i);
    int64_t corner[2];
    int64_t begin[2];  // The part of the glimpse that the image covers.
    int64_t end[2];
    for (const int axis : {0, 1}) {
      corner[axis] = FirstPixel(context.input(2).data<float>()[2 * i + axis], image.dim(axis),
                                glimpse.dim(axis), context.attrs(), kVersion);
      begin[axis] = std::max<int64_t>(-corner[axis], 0);
      end[axis] = std::min(glimpse.dim(axis), image.dim(axis) - corner[axis]);
    }
    if (end[0] - begin[0] < glimpse.dim(0) || end[1] - begin[1] < glimpse.dim(1)) {
      RN_RETURN_IF_ERROR(FillWithNoise(noise, image, glimpse, context.threads()));
    }
    for (int64_t y = begin[0]; y < end[0] && begin[1] < end[1]; ++y) {
      CopyElements(image, ((corner[0] + y) * image.dim(1) + corner[1] + begin[1]) * channels,
                   glimpse, (y * glimpse.dim(1) + begin[1]) * channels,
                   (end[1] - begin[1]) * channels);
    }
  }
  return OkStatus();
}

template <int kVersion>
constexpr OpEntry GlimpseOp(std::string_view name) {
  return {.name = name,
          .inputs = "input: float; size: int32; offsets: float",
          .outputs = "glimpse: float",
          .attrs =
              "centered: bool = true; normalized: bool = true; uniform_noise: bool = true; "
              "noise: string = 'uniform'",
          .effect = Effect::kOtherState,
          .shape = GlimpseShape,
          .kernel = KernelFrom<ExtractGlimpse<kVersion>>,
          .gradient = RefuseFirstInput};
}

constexpr OpEntry kOps[] = {GlimpseOp<1>("ExtractGlimpse"), GlimpseOp<2>("ExtractGlimpseV2")};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
