// Conversions between RGB and HSV, and changes of hue, saturation and contrast.
#include <algorithm>
#include <array>
#include <cmath>

#include "core/op/op.h"
#include "kernels/common/arguments/input_shaped.h"

namespace runnel {
namespace {

// A number and its derivative in one direction, so that the same code gives colors and gradients.
struct Dual {
  Dual(double value = 0, double slope = 0) : value(value), slope(slope) {}  // NOLINT(*-explicit-*)

  friend Dual operator+(Dual a, Dual b) { return {a.value + b.value, a.slope + b.slope}; }
  friend Dual operator-(Dual a, Dual b) { return {a.value - b.value, a.slope - b.slope}; }
  friend Dual operator*(Dual a, Dual b) {
    return {a.value * b.value, a.slope * b.value + a.value * b.slope};
  }
  friend Dual operator/(Dual a, Dual b) {
    return {a.value / b.value, (a.slope - a.value / b.value * b.slope) / b.value};
  }
  friend auto operator<=>(Dual a, Dual b) { return a.value <=> b.value; }
  friend bool operator==(Dual a, Dual b) { return a.value == b.value; }

  double value;
  double slope;
};

double Floor(double number) { return std::floor(number); }
double Floor(Dual number) { return std::floor(number.value); }

// Red, green and blue; or hue, as a fraction of a turn, saturation and value.
template <typename T>
using Color = std::array<T, 3>;

template <typename T>
T Hue(const Color<T>& rgb) {
  const auto [red, green, blue] = rgb;
  const T value = std::max({red, green, blue});
  const T range = value - std::min({red, green, blue});
  if (!(range > 0)) return 0;
  const T sixths = red == value     ? (green - blue) / range
                   : green == value ? (blue - red) / range + 2
                                    : (red - green) / range + 4;
  return sixths < 0 ? sixths / 6 + 1 : sixths / 6;
}

// The color of a hue whose components go from `least` to `greatest`.
template <typename T>
Color<T> WithHue(T hue, T least, T greatest) {
  const auto component = [&](T share) {
    return least + (greatest - least) * std::clamp<T>(share, 0, 1);
  };
  const auto distance = [&](double sixths) { return std::max(6 * hue - sixths, sixths - 6 * hue); };
  return {component(distance(3) - 1), component(2 - distance(2)), component(2 - distance(4))};
}

enum class ColorMap : uint8_t { kToHsv, kToRgb, kTurnHue, kScaleSaturation };
using enum ColorMap;

template <typename T>
Color<T> Mapped(ColorMap map, const Color<T>& color, T amount) {
  if (map == kToRgb) return WithHue<T>(color[0], color[2] * (1 - color[1]), color[2]);
  const T hue = Hue(color);
  const T least = std::min({color[0], color[1], color[2]});
  const T value = std::max({color[0], color[1], color[2]});
  if (map == kTurnHue) return WithHue<T>(hue + amount - Floor(hue + amount), least, value);
  const T saturation = value > 0 ? (value - least) / value : T(0);
  if (map == kToHsv) return {hue, saturation, value};
  return WithHue<T>(hue, value * (1 - std::clamp<T>(saturation * amount, 0, 1)), value);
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

template <ColorMap kMap>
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
        std::ranges::copy(Mapped<double>(kMap, {in[0], in[1], in[2]}, amount),
                          context.output(0).data<T>() + i);
      }
    });
  });
}

// _MapColorsGrad takes the colors, the amount and the result's gradient, and gives theirs.
Status MapColorsGrad(KernelContext& context) {
  const Tensor& colors = context.input(0);
  const Tensor& gradient = context.input(2);
  RN_REQUIRE(colors.num_elements() % 3 == 0 && colors.shape() == gradient.shape() &&
                 context.input(1).rank() == 0,
             "the gradient ", gradient, " and the amount do not fit the colors ", colors);
  const auto map = static_cast<ColorMap>(context.attrs()["map"].AsInt());
  double* at_colors = context.AllocateZeros(0, colors.shape()).data<double>();
  double* at_amount = context.AllocateZeros(1, {}).data<double>();
  for (int64_t i = 0; i < colors.num_elements(); i += 3) {
    const double* in = colors.data<double>() + i;
    for (int varied = 0; varied < 4; ++varied) {
      std::array<Dual, 4> given = {in[0], in[1], in[2], context.input(1).scalar<double>()};
      given[varied].slope = 1;
      const Color<Dual> result = Mapped<Dual>(map, {given[0], given[1], given[2]}, given[3]);
      double& sum = varied < 3 ? at_colors[i + varied] : *at_amount;
      for (int c = 0; c < 3; ++c) sum += result[c].slope * gradient.data<double>()[i + c];
    }
  }
  return OkStatus();
}

template <ColorMap kMap>
void ColorGradient(GradientContext& context) {
  Builder& builder = context.builder();
  const Value amount = context.num_inputs() > 1 ? CastTo(context.input(1), DType::kDouble)
                                                : builder.Scalar(DType::kDouble, 0);
  const std::vector<Value> gradients =
      builder.ApplyAll("_MapColorsGrad", 2,
                       {CastTo(context.input(0), DType::kDouble), amount,
                        CastTo(context.gradient(), DType::kDouble)},
                       {{"map", static_cast<int>(kMap)}});
  for (int i = 0; i < context.num_inputs(); ++i) {
    context.Set(i, ReshapeLike(CastTo(gradients[i], context.input(i).type()), context.input(i)));
  }
}

Value MeanOfImage(Builder& builder, Value images) {
  return Apply("Mean", {images, builder.Ints({-3, -2})}, {{"keep_dims", true}});
}

// The map is linear in the images, and its own transpose.
void ContrastGradient(GradientContext& context) {
  context.Set(0, Apply("AdjustContrastv2", {context.gradient(), context.input(1)}));
  if (!context.wants(1)) return;
  const Value images = CastTo(context.input(0), DType::kFloat);
  context.Set(1, SumLike(CastTo(context.gradient(), DType::kFloat) *
                             (images - MeanOfImage(context.builder(), images)),
                         context.input(1)));
}

std::vector<Value> AdjustContrast(Builder& builder, std::span<const Value> inputs,
                                  const AttrMap& /*attrs*/) {
  const Value images = CastTo(inputs[0], DType::kFloat);
  const Value factor = Apply("Reshape", {inputs[1], builder.Ints({})});
  const Value mean = MeanOfImage(builder, images);
  return {CastTo((images - mean) * factor + mean, inputs[0].type())};
}

constexpr OpEntry kOps[] = {
    {.name = "RGBToHSV",
     .inputs = "images: T",
     .outputs = "output: T",
     .attrs = "T: {half, bfloat16, float, double} = DT_FLOAT",
     .traits = kHalfThroughFloat,
     .shape = ConversionShape,
     .kernel = KernelFrom<MapColors<kToHsv>>,
     .gradient = ColorGradient<kToHsv>},
    {.name = "HSVToRGB",
     .inputs = "images: T",
     .outputs = "output: T",
     .attrs = "T: {half, bfloat16, float, double} = DT_FLOAT",
     .traits = kHalfThroughFloat,
     .shape = ConversionShape,
     .kernel = KernelFrom<MapColors<kToRgb>>,
     .gradient = ColorGradient<kToRgb>},
    {.name = "AdjustHue",
     .inputs = "images: T; delta: float",
     .outputs = "output: T",
     .attrs = "T: {half, float} = DT_FLOAT",
     .traits = kHalfThroughFloat,
     .shape = AdjustmentShape,
     .kernel = KernelFrom<MapColors<kTurnHue>>,
     .gradient = ColorGradient<kTurnHue>},
    {.name = "AdjustSaturation",
     .inputs = "images: T; scale: float",
     .outputs = "output: T",
     .attrs = "T: {half, float} = DT_FLOAT",
     .traits = kHalfThroughFloat,
     .shape = AdjustmentShape,
     .kernel = KernelFrom<MapColors<kScaleSaturation>>,
     .gradient = ColorGradient<kScaleSaturation>},
    {.name = "AdjustContrastv2",
     .inputs = "images: T; contrast_factor: float",
     .outputs = "output: T",
     .attrs = "T: {half, float} = DT_FLOAT",
     .shape = AdjustmentShape,
     .expansion = AdjustContrast,
     .gradient = ContrastGradient},
    {.name = "_MapColorsGrad",
     .inputs = "colors: double; amount: double; gradient: double",
     .outputs = "at_colors: double; at_amount: double",
     .attrs = "map: int",
     .kernel = KernelFrom<MapColorsGrad>},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
