// Conversions between RGB and HSV, and changes of hue, saturation and contrast.
#include <algorithm>
#include <array>
#include <cmath>

#include "core/op/op.h"
#include "kernels/nn/input_shaped.h"

namespace runnel {
namespace {

// Red, green and blue; or hue, as a fraction of a turn, saturation and value.
using Color = std::array<double, 3>;

double Least(const Color& rgb) { return std::min({rgb[0], rgb[1], rgb[2]}); }
double Greatest(const Color& rgb) { return std::max({rgb[0], rgb[1], rgb[2]}); }

double Hue(const Color& rgb) {
  const auto [red, green, blue] = rgb;
  const double value = Greatest(rgb);
  const double range = value - Least(rgb);
  if (!(range > 0)) return 0;
  const double sixths = red == value     ? (green - blue) / range
                        : green == value ? (blue - red) / range + 2
                                         : (red - green) / range + 4;
  return sixths < 0 ? sixths / 6 + 1 : sixths / 6;
}

// The color of a hue whose components go from `least` to `greatest`.
Color WithHue(double hue, double least, double greatest) {
  const auto component = [&](double share) {
    return least + (greatest - least) * std::clamp(share, 0.0, 1.0);
  };
  return {component(std::abs(6 * hue - 3) - 1), component(2 - std::abs(6 * hue - 2)),
          component(2 - std::abs(6 * hue - 4))};
}

Color ToHsv(const Color& rgb, double /*amount*/) {
  const double value = Greatest(rgb);
  return {Hue(rgb), value > 0 ? (value - Least(rgb)) / value : 0, value};
}

Color ToRgb(const Color& hsv, double /*amount*/) {
  return WithHue(hsv[0], hsv[2] * (1 - hsv[1]), hsv[2]);
}

Color TurnHue(const Color& rgb, double turns) {
  const double hue = Hue(rgb) + turns;
  return WithHue(hue - std::floor(hue), Least(rgb), Greatest(rgb));
}

Color ScaleSaturation(const Color& rgb, double scale) {
  Color hsv = ToHsv(rgb, 0);
  hsv[1] = std::clamp(hsv[1] * scale, 0.0, 1.0);
  return ToRgb(hsv, 0);
}

// An adjustment takes images and an amount; a conversion takes colors in any arrangement.
Status AdjustmentShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape images, context.InputOfRankAtLeast(0, 3));
  context.set_output(0, images);
  return CheckInputShape(context, 1, "the amount", PartialShape::Scalar());
}

Status ConversionShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(PartialShape colors, context.InputOfRankAtLeast(0, 1));
  if (colors.has_rank() && colors.dim(-1) == kUnknownDim) colors.dims().back() = 3;
  context.set_output(0, colors);
  return OkStatus();
}

template <Color (*kMap)(const Color&, double)>
Status MapColors(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  const Tensor& images = context.input(0);
  RN_REQUIRE(images.dim(-1) == 3, "the images must have 3 channels, but have the shape ",
             images.shape());
  const double amount = context.num_inputs() > 1 ? context.input(1).scalar<float>() : 0;
  return Dispatch<kFloatAndDouble>(images.dtype(), [&]<typename T>() {
    context.threads().ParallelFor(images.num_elements() / 3, 40, [&](int64_t begin, int64_t end) {
      for (int64_t i = 3 * begin; i < 3 * end; i += 3) {
        const T* in = images.data<T>() + i;
        std::ranges::copy(kMap({in[0], in[1], in[2]}, amount), context.output(0).data<T>() + i);
      }
    });
  });
}

std::vector<Value> AdjustContrast(Builder& builder, std::span<const Value> inputs,
                                  const AttrMap& /*attrs*/) {
  const Value images = CastTo(inputs[0], DType::kFloat);
  const Value factor = Apply("Reshape", {inputs[1], builder.Ints({})});
  const Value mean = Apply("Mean", {images, builder.Ints({-3, -2})}, {{"keep_dims", true}});
  return {CastTo((images - mean) * factor + mean, inputs[0].type())};
}

constexpr OpEntry kOps[] = {
    {.name = "RGBToHSV",
     .inputs = "images: T",
     .outputs = "output: T",
     .attrs = "T: {half, bfloat16, float, double} = DT_FLOAT",
     .traits = kHalfThroughFloat,
     .shape = ConversionShape,
     .kernel = KernelFrom<MapColors<ToHsv>>},
    {.name = "HSVToRGB",
     .inputs = "images: T",
     .outputs = "output: T",
     .attrs = "T: {half, bfloat16, float, double} = DT_FLOAT",
     .traits = kHalfThroughFloat,
     .shape = ConversionShape,
     .kernel = KernelFrom<MapColors<ToRgb>>},
    {.name = "AdjustHue",
     .inputs = "images: T; delta: float",
     .outputs = "output: T",
     .attrs = "T: {half, float} = DT_FLOAT",
     .traits = kHalfThroughFloat,
     .shape = AdjustmentShape,
     .kernel = KernelFrom<MapColors<TurnHue>>},
    {.name = "AdjustSaturation",
     .inputs = "images: T; scale: float",
     .outputs = "output: T",
     .attrs = "T: {half, float} = DT_FLOAT",
     .traits = kHalfThroughFloat,
     .shape = AdjustmentShape,
     .kernel = KernelFrom<MapColors<ScaleSaturation>>},
    {.name = "AdjustContrastv2",
     .inputs = "images: T; contrast_factor: float",
     .outputs = "output: T",
     .attrs = "T: {half, float} = DT_FLOAT",
     .shape = AdjustmentShape,
     .expansion = AdjustContrast},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
