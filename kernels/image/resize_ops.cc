// The four ways to resize a batch of images, and their backward ops.
#include "core/op/op.h"
#include "kernels/common/arguments/input_shaped.h"
#include "kernels/image/resampling.h"

namespace runnel {
namespace {

using enum ResizeMethod;

Status ResizeShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape images, context.InputOfRank(0, 4));
  RN_ASSIGN_OR_RETURN(const PartialShape size, InputAsSizes(context, 1, "size", 2));
  context.set_output(0, {images.dim(0), size.dim(0), size.dim(1), images.dim(3)});
  return OkStatus();
}

// The gradient has the shape of the original images, which are input 1.
Status ResizeGradShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape original, context.InputOfRank(1, 4));
  context.set_output(0, original);
  return CheckInputShape(context, 0, "grads",
                         {original.dim(0), kUnknownDim, kUnknownDim, original.dim(3)});
}

StatusOr<Resize> PlanResize(KernelContext& context, const Shape& original, const Shape& resized) {
  const bool align_corners = context.attrs()["align_corners"].AsBool();
  const bool half_pixel_centers = context.attrs()["half_pixel_centers"].AsBool();
  RN_REQUIRE(!align_corners || !half_pixel_centers,
             "align_corners and half_pixel_centers cannot both be true");
  RN_REQUIRE(original.Product(1) > 0 && resized.Product(1) > 0,
             "height, width and channels must be positive, but the original has the shape ",
             original, " and the resized one ", resized);
  return Resize{{original[1], resized[1], align_corners, half_pixel_centers},
                {original[2], resized[2], align_corners, half_pixel_centers},
                context.threads()};
}

template <ResizeMethod kMethod>
Status ResizeImages(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  const Tensor& images = context.input(0);
  Tensor& resized = context.output(0);
  RN_ASSIGN_OR_RETURN(const Resize resize, PlanResize(context, images.shape(), resized.shape()));
  if (resized.num_elements() == 0) return OkStatus();
  if (resized.shape() == images.shape() && kMethod != kArea) {
    resized = Converted(images, resized.dtype());
  } else if (kMethod == kNearest) {
    resize.Nearest(images, resized);
  } else if (kMethod == kBilinear) {
    resize.Bilinear(images.dtype() == DType::kUInt8 ? images : Converted(images, DType::kFloat),
                    resized);
  } else {
    resize.Filter(kMethod, Converted(images, DType::kFloat), resized);
  }
  return OkStatus();
}

template <ResizeMethod kMethod>
Status ResizeGrad(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  const Tensor& gradient = context.input(0);
  Tensor& output = context.output(0);
  RN_ASSIGN_OR_RETURN(const Resize resize, PlanResize(context, output.shape(), gradient.shape()));
  if (output.num_elements() == 0) return OkStatus();
  const DType type = output.dtype();
  const bool is_integer = kIntegerTypes.contains(type);
  const DType sum_type = is_integer || type == DType::kDouble ? DType::kDouble : DType::kFloat;
  if (sum_type != type) output = Tensor(sum_type, output.shape());
  resize.Gradient(kMethod, Converted(gradient, sum_type), output);
  // By way of int64, a sum that is too large wraps around.
  output = Converted(is_integer ? Converted(output, DType::kInt64) : output, type);
  return OkStatus();
}

// Applies a resizing op, with the attrs of the one at hand, to that one's gradient.
Value ApplyToGradient(GradientContext& context, std::string_view op, Value second_input) {
  return Apply(op, {context.gradient(), second_input},
               context.attrs().Subset({"align_corners", "half_pixel_centers"}));
}

Value SizeOfInput(GradientContext& context) {
  Builder& builder = context.builder();
  return Apply("Slice", {ShapeVector(context.input(0)), builder.Ints({1}), builder.Ints({2})});
}

void NearestGradient(GradientContext& context) {
  context.Set(0, ApplyToGradient(context, "ResizeNearestNeighborGrad", SizeOfInput(context)));
}

template <ResizeMethod kMethod>
void InterpolationGradient(GradientContext& context) {
  constexpr std::string_view kBackward = kMethod == kBilinear  ? "ResizeBilinearGrad"
                                         : kMethod == kBicubic ? "ResizeBicubicGrad"
                                                               : "_ResizeAreaGrad";
  const Value images = context.input(0);
  if (!kFloatTypes.contains(images.type())) return;
  const Value gradient =
      ApplyToGradient(context, kBackward,
                      kHalfTypes.contains(images.type()) ? CastTo(images, DType::kFloat) : images);
  context.Set(0, CastTo(gradient, images.type()));
}

// A backward op is linear, and the forward op is its transpose.
template <ResizeMethod kMethod>
void ResizeGradGradient(GradientContext& context) {
  constexpr std::string_view kForward = kMethod == kNearest    ? "ResizeNearestNeighbor"
                                        : kMethod == kBilinear ? "ResizeBilinear"
                                                               : "ResizeBicubic";
  context.Set(0, ApplyToGradient(context, kForward, SizeOfInput(context)));
}

constexpr OpEntry kOps[] = {
    {.name = "ResizeNearestNeighbor",
     .inputs = "images: T; size: int32",
     .outputs = "resized_images: T",
     .attrs = "T: {int8, uint8, int16, uint16, int32, int64, half, float, double, bfloat16}; "
              "align_corners: bool = false; half_pixel_centers: bool = false",
     .shape = ResizeShape,
     .kernel = KernelFrom<ResizeImages<kNearest>>,
     .gradient = NearestGradient},
    {.name = "ResizeBilinear",
     .inputs = "images: T; size: int32",
     .outputs = "resized_images: float",
     .attrs = "T: {int8, uint8, int16, uint16, int32, int64, bfloat16, half, float, double}; "
              "align_corners: bool = false; half_pixel_centers: bool = false",
     .shape = ResizeShape,
     .kernel = KernelFrom<ResizeImages<kBilinear>>,
     .gradient = InterpolationGradient<kBilinear>},
    {.name = "ResizeBicubic",
     .inputs = "images: T; size: int32",
     .outputs = "resized_images: float",
     .attrs = "T: {int8, uint8, int16, uint16, int32, int64, half, float, double, bfloat16}; "
              "align_corners: bool = false; half_pixel_centers: bool = false",
     .shape = ResizeShape,
     .kernel = KernelFrom<ResizeImages<kBicubic>>,
     .gradient = InterpolationGradient<kBicubic>},
    {.name = "ResizeArea",
     .inputs = "images: T; size: int32",
     .outputs = "resized_images: float",
     .attrs = "T: {int8, uint8, int16, uint16, int32, int64, half, float, double, bfloat16}; "
              "align_corners: bool = false",
     .shape = ResizeShape,
     .kernel = KernelFrom<ResizeImages<kArea>>,
     .gradient = InterpolationGradient<kArea>},
    {.name = "ResizeNearestNeighborGrad",
     .inputs = "grads: T; size: int32",
     .outputs = "output: T",
     .attrs = "T: {uint8, int8, int32, half, float, double, bfloat16}; "
              "align_corners: bool = false; half_pixel_centers: bool = false",
     .shape = ResizeShape,
     .kernel = KernelFrom<ResizeGrad<kNearest>>,
     .gradient = ResizeGradGradient<kNearest>},
    {.name = "ResizeBilinearGrad",
     .inputs = "grads: float; original_image: T",
     .outputs = "output: T",
     .attrs = "T: {float, bfloat16, half, double}; align_corners: bool = false; "
              "half_pixel_centers: bool = false",
     .shape = ResizeGradShape,
     .kernel = KernelFrom<ResizeGrad<kBilinear>>,
     .gradient = ResizeGradGradient<kBilinear>},
    {.name = "ResizeBicubicGrad",
     .inputs = "grads: float; original_image: T",
     .outputs = "output: T",
     .attrs = "T: {float, double}; align_corners: bool = false; "
              "half_pixel_centers: bool = false",
     .shape = ResizeGradShape,
     .kernel = KernelFrom<ResizeGrad<kBicubic>>,
     .gradient = ResizeGradGradient<kBicubic>},
    {.name = "_ResizeAreaGrad",
     .inputs = "grads: float; original_image: T",
     .outputs = "output: T",
     .attrs = "T: {float, double}; align_corners: bool = false",
     .shape = ResizeGradShape,
     .kernel = KernelFrom<ResizeGrad<kArea>>},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
