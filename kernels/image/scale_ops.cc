// Scaling and shifting images through a choice of filters, as `tf.image.resize` does.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "core/op/gradient_refusal.h"
#include "core/op/op.h"
#include "kernels/common/arguments/input_shaped.h"
#include "kernels/image/axis_filter.h"

namespace runnel {
namespace {

// A weight for each distance from 0 to the radius.
struct SamplingKernel {
  std::string_view name;
  float radius;
  float (*weight)(float distance);
};

template <int kLobes>
float Lanczos(float x) {
  if (x <= 1e-3F) return 1;
  const float angle = std::numbers::pi_v<float> * x;
  return kLobes * std::sin(angle) * std::sin(angle / kLobes) / (angle * angle);
}

float Gaussian(float x) { return x < 1.5F ? std::exp(-2 * x * x) : 0; }
float Box(float x) { return x < 0.5F ? 1 : x == 0.5F ? 0.5F : 0; }
float Triangle(float x) { return 1 - x; }

float KeysCubic(float x) {
  return x < 1 ? (1.5F * x - 2.5F) * x * x + 1 : ((2.5F - 0.5F * x) * x - 4) * x + 2;
}

float MitchellCubic(float x) {
  return (x < 1 ? (21 * x - 36) * x * x + 16 : ((36 - 7 * x) * x - 60) * x + 32) / 18;
}

constexpr SamplingKernel kKernels[] = {{"lanczos1", 1, Lanczos<1>},
                                       {"lanczos3", 3, Lanczos<3>},
                                       {"lanczos5", 5, Lanczos<5>},
                                       {"gaussian", 1.5F, Gaussian},
                                       {"box", 1, Box},
                                       {"triangle", 1, Triangle},
                                       {"keyscubic", 2, KeysCubic},
                                       {"mitchellcubic", 2, MitchellCubic}};

// The filter for axis 1 or 2. A pixel whose center falls outside the original is zero.
StatusOr<AxisFilter> FilterAlong(const KernelContext& context, int axis, int64_t original,
                                 int64_t scaled) {
  std::string name = context.attrs()["kernel_type"].AsString();
  for (char& letter : name) letter += letter >= 'A' && letter <= 'Z' ? 'a' - 'A' : 0;
  const auto* kernel = std::ranges::find(kKernels, name, &SamplingKernel::name);
  RN_REQUIRE(kernel != std::end(kKernels), "there is no kernel_type '", name, "'");
  const float scale = context.input(2).data<float>()[axis - 1];
  RN_REQUIRE(scale > 0, "scale must be positive, but is ", scale);
  const float step = 1 / scale;
  const float shift = -step * context.input(3).data<float>()[axis - 1];
  const float stretch = context.attrs()["antialias"].AsBool() ? std::max(step, 1.0F) : 1;
  const auto clamped = [&](float position) {
    return static_cast<int64_t>(std::clamp<double>(position, 0, static_cast<double>(original - 1)));
  };
  return AxisFilter(scaled, [&](int64_t pixel, std::vector<AxisFilter::Tap>& taps) {
    const float center = (static_cast<float>(pixel) + 0.5F) * step + shift;
    if (!(center >= 0 && center <= static_cast<float>(original))) return;
    const int64_t last = clamped(std::floor(center + kernel->radius * stretch - 0.5F));
    float total = 0;
    for (int64_t source = clamped(std::ceil(center - kernel->radius * stretch - 0.5F));
         source <= last; ++source) {
      const float distance = std::abs((static_cast<float>(source) + 0.5F - center) * (1 / stretch));
      taps.push_back({source, distance > kernel->radius ? 0 : kernel->weight(distance)});
      total += taps.back().weight;
    }
    if (std::abs(total) < 1000 * std::numeric_limits<float>::min()) return taps.clear();
    for (AxisFilter::Tap& tap : taps) tap.weight *= 1 / total;
  });
}

template <bool kIsBackward>
Status ScaleShape(ShapeContext& context) {
  RN_RETURN_IF_ERROR(CheckInputShape(context, 2, "scale", {2}));
  RN_RETURN_IF_ERROR(CheckInputShape(context, 3, "translation", {2}));
  RN_ASSIGN_OR_RETURN(const PartialShape given, context.InputOfRank(0, 4));
  PartialShape result = {given.dim(0), kUnknownDim, kUnknownDim, given.dim(3)};
  if (kIsBackward) {
    RN_ASSIGN_OR_RETURN(result, InputShaped(context, 1, "original_image", result));
  } else {
    RN_ASSIGN_OR_RETURN(const PartialShape size, InputAsSizes(context, 1, "size", 2));
    std::ranges::copy(size.dims(), result.dims().begin() + 1);
  }
  context.set_output(0, result);
  return OkStatus();
}

template <bool kIsBackward>
Status Scale(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  const Tensor input = Converted(context.input(0), DType::kFloat);
  Tensor& output = context.output(0);
  const Shape& original = kIsBackward ? output.shape() : input.shape();
  const Shape& scaled = kIsBackward ? input.shape() : output.shape();
  RN_REQUIRE(original.Product(1) > 0 && scaled.Product(1) > 0,
             "height, width and channels must be positive, but the original has the shape ",
             original, " and the scaled one ", scaled);
  if (output.num_elements() == 0) return OkStatus();
  RN_ASSIGN_OR_RETURN(AxisFilter rows, FilterAlong(context, 1, original[1], scaled[1]));
  RN_ASSIGN_OR_RETURN(AxisFilter columns, FilterAlong(context, 2, original[2], scaled[2]));
  if (kIsBackward) {
    rows = rows.Transposed(original[1]);
    columns = columns.Transposed(original[2]);
  }
  FilterImages(input, rows, columns, output, context.threads());
  return OkStatus();
}

// The two ops are each other's transposes.
template <bool kIsBackward>
void ScaleGradient(GradientContext& context) {
  for (const int scale_or_translation : {2, 3}) RefuseGradientOf(context, scale_or_translation);
  const Value input = context.input(0);
  if (!kFloatTypes.contains(input.type())) return;
  Builder& builder = context.builder();
  const Value size =
      kIsBackward ? Apply("Slice", {ShapeVector(input), builder.Ints({1}), builder.Ints({2})})
                  : CastTo(input, DType::kFloat);
  const Value gradient = Apply(kIsBackward ? "ScaleAndTranslate" : "ScaleAndTranslateGrad",
                               {context.gradient(), size, context.input(2), context.input(3)},
                               context.attrs().Subset({"kernel_type", "antialias"}));
  context.Set(0, CastTo(gradient, input.type()));
}

constexpr OpEntry kOps[] = {
    {.name = "ScaleAndTranslate",
     .inputs = "images: T; size: int32; scale: float; translation: float",
     .outputs = "resized_images: float",
     .attrs = "T: {int8, uint8, int16, uint16, int32, int64, bfloat16, half, float, double}; "
              "kernel_type: string = 'lanczos3'; antialias: bool = true",
     .shape = ScaleShape<false>,
     .kernel = KernelFrom<Scale<false>>,
     .gradient = ScaleGradient<false>},
    {.name = "ScaleAndTranslateGrad",
     .inputs = "grads: T; original_image: T; scale: float; translation: float",
     .outputs = "output: T",
     .attrs = "T: {float}; kernel_type: string = 'lanczos3'; antialias: bool = true",
     .shape = ScaleShape<true>,
     .kernel = KernelFrom<Scale<true>>,
     .gradient = ScaleGradient<true>},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
