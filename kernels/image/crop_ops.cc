// CropAndResize, which samples a grid in each of some boxes, and its backward ops.
#include <algorithm>
#include <cmath>
#include <optional>

#include "core/op/op.h"
#include "kernels/common/arguments/input_shaped.h"

namespace runnel {
namespace {

// Where one row or column of a crop lies in the image.
struct Sample {
  int64_t before;
  int64_t after;
  float fraction;
  // How far along the box it is, from 0 to 1.
  float progress;
};

// Empty if it is outside the image. `low` and `high` are the box's edges, as fractions of the
// image.
std::optional<Sample> Locate(float low, float high, int64_t index, int64_t crop_size,
                             int64_t image_size, bool nearest) {
  const auto last = static_cast<float>(image_size - 1);
  const auto steps = static_cast<float>(crop_size - 1);
  float position = crop_size > 1
                       ? low * last + static_cast<float>(index) * ((high - low) * last / steps)
                       : 0.5F * (low + high) * last;
  if (!(position >= 0 && position <= last)) return std::nullopt;
  if (nearest) position = std::round(position);
  return Sample{std::min(static_cast<int64_t>(position), image_size - 1),
                std::min(static_cast<int64_t>(std::ceil(position)), image_size - 1),
                position - std::floor(position),
                crop_size > 1 ? static_cast<float>(index) / steps : 0.5F};
}

// A pixel of a crop that lies inside the image. Offsets count elements.
struct CropPixel {
  int64_t box;
  int64_t offset;
  Sample y;
  Sample x;
  int64_t top_left;
  int64_t top_right;
  int64_t bottom_left;
  int64_t bottom_right;
};

struct Cropping {
  // `first` is the number of the input with the boxes. Their image numbers follow.
  static StatusOr<Cropping> Make(const KernelContext& context, int first, const Shape& images,
                                 const Shape& crops) {
    RN_REQUIRE(images.Product(1, 3) > 0 && crops.Product(1, 3) > 0,
               "height and width must be positive, but the images have the shape ", images,
               " and the crops ", crops);
    Cropping cropping = {context.input(first).flat<float>(),
                         context.input(first + 1).flat<int32_t>(), images, crops,
                         context.attrs()["method"].AsString() == "nearest"};
    for (const float edge : cropping.boxes) {
      RN_REQUIRE(std::isfinite(edge), "boxes must be finite, but hold ", edge);
    }
    for (const int32_t image : cropping.box_images) {
      if (image < 0 || image >= images[0]) {
        return OutOfRange("box_ind must be in [0, ", images[0], "), but holds ", image);
      }
    }
    return cropping;
  }

  // Calls body(CropPixel) for the boxes [begin, end).
  template <typename Body>
  void ForEachPixel(int64_t begin, int64_t end, const Body& body) const {
    const int64_t channels = images[3];
    if (channels == 0) return;
    for (int64_t box = begin; box < end; ++box) {
      const float* edges = &boxes[4 * box];
      const auto offset = [&](int64_t y, int64_t x) {
        return ((box_images[box] * images[1] + y) * images[2] + x) * channels;
      };
      for (int64_t row = 0; row < crops[1]; ++row) {
        const auto y = Locate(edges[0], edges[2], row, crops[1], images[1], nearest);
        for (int64_t column = 0; y && column < crops[2]; ++column) {
          const auto x = Locate(edges[1], edges[3], column, crops[2], images[2], nearest);
          if (!x) continue;
          body(CropPixel{box, ((box * crops[1] + row) * crops[2] + column) * channels, *y, *x,
                         offset(y->before, x->before), offset(y->before, x->after),
                         offset(y->after, x->before), offset(y->after, x->after)});
        }
      }
    }
  }

  std::span<const float> boxes;
  std::span<const int32_t> box_images;
  Shape images;
  Shape crops;
  bool nearest;
};

float Interpolate(float from, float to, float fraction) { return from + (to - from) * fraction; }

// Checks the boxes, which are input `first`, and their image numbers.
StatusOr<int64_t> CountBoxes(ShapeContext& context, int first) {
  RN_ASSIGN_OR_RETURN(const PartialShape boxes,
                      InputShaped(context, first, "boxes", {kUnknownDim, 4}));
  RN_ASSIGN_OR_RETURN(const PartialShape numbers,
                      InputShaped(context, first + 1, "box_ind", {boxes.dim(0)}));
  return numbers.dim(0);
}

Status CropShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape images, context.InputOfRank(0, 4));
  RN_ASSIGN_OR_RETURN(const int64_t boxes, CountBoxes(context, 1));
  RN_ASSIGN_OR_RETURN(const PartialShape size, InputAsSizes(context, 3, "crop_size", 2));
  context.set_output(0, {boxes, size.dim(0), size.dim(1), images.dim(3)});
  return OkStatus();
}

Status CropAndResize(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  Tensor& crops = context.output(0);
  RN_ASSIGN_OR_RETURN(const Cropping cropping,
                      Cropping::Make(context, 1, context.input(0).shape(), crops.shape()));
  const Tensor images = Converted(context.input(0), DType::kFloat);
  const float* in = images.data<float>();
  const int64_t channels = images.dim(3);
  std::ranges::fill(crops.flat<float>(), context.attrs()["extrapolation_value"].AsFloat());
  const auto sample = [&](const CropPixel& pixel) {
    float* out = crops.data<float>() + pixel.offset;
    if (cropping.nearest) {
      std::copy_n(in + pixel.top_left, channels, out);
      return;
    }
    for (int64_t c = 0; c < channels; ++c) {
      out[c] = Interpolate(
          Interpolate(in[pixel.top_left + c], in[pixel.top_right + c], pixel.x.fraction),
          Interpolate(in[pixel.bottom_left + c], in[pixel.bottom_right + c], pixel.x.fraction),
          pixel.y.fraction);
    }
  };
  context.threads().ParallelFor(
      crops.dim(0), 4.0 * crops.shape().Product(1),
      [&](int64_t begin, int64_t end) { cropping.ForEachPixel(begin, end, sample); });
  return OkStatus();
}

Status CheckCropGradients(ShapeContext& context, int64_t boxes, const PartialShape& images) {
  return CheckInputShape(context, 0, "grads", {boxes, kUnknownDim, kUnknownDim, images.dim(3)});
}

Status GradImageShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const int64_t boxes, CountBoxes(context, 1));
  RN_ASSIGN_OR_RETURN(const PartialShape images, InputAsSizes(context, 3, "image_size", 4));
  context.set_output(0, images);
  return CheckCropGradients(context, boxes, images);
}

Status CropAndResizeGradImage(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  const Tensor& gradients = context.input(0);
  Tensor sums = Tensor::Zeros(DType::kFloat, context.output(0).shape());
  RN_ASSIGN_OR_RETURN(const Cropping cropping,
                      Cropping::Make(context, 1, sums.shape(), gradients.shape()));
  cropping.ForEachPixel(0, gradients.dim(0), [&](const CropPixel& pixel) {
    for (int64_t c = 0; c < sums.dim(3); ++c) {
      float* out = sums.data<float>() + c;
      const float gradient = gradients.data<float>()[pixel.offset + c];
      const float top = gradient * (1 - pixel.y.fraction);
      const float bottom = gradient * pixel.y.fraction;
      out[pixel.top_left] += top * (1 - pixel.x.fraction);
      out[pixel.top_right] += top * pixel.x.fraction;
      out[pixel.bottom_left] += bottom * (1 - pixel.x.fraction);
      out[pixel.bottom_right] += bottom * pixel.x.fraction;
    }
  });
  context.set_output(0, Converted(sums, context.output_type(0)));
  return OkStatus();
}

Status GradBoxesShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape images, context.InputOfRank(1, 4));
  RN_ASSIGN_OR_RETURN(const int64_t boxes, CountBoxes(context, 2));
  context.set_output(0, {boxes, 4});
  return CheckCropGradients(context, boxes, images);
}

Status CropAndResizeGradBoxes(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.RunShapeRule().status());
  const Tensor& gradients = context.input(0);
  const Tensor images = Converted(context.input(1), DType::kFloat);
  RN_ASSIGN_OR_RETURN(const Cropping cropping,
                      Cropping::Make(context, 2, images.shape(), gradients.shape()));
  float* sums = context.AllocateZeros(0, {gradients.dim(0), 4}).data<float>();
  cropping.ForEachPixel(0, gradients.dim(0), [&](const CropPixel& pixel) {
    float down = 0;
    float across = 0;
    for (int64_t c = 0; c < images.dim(3); ++c) {
      const float* in = images.data<float>() + c;
      const float gradient = gradients.data<float>()[pixel.offset + c];
      down +=
          gradient * Interpolate(in[pixel.bottom_left] - in[pixel.top_left],
                                 in[pixel.bottom_right] - in[pixel.top_right], pixel.x.fraction);
      across +=
          gradient * Interpolate(in[pixel.top_right] - in[pixel.top_left],
                                 in[pixel.bottom_right] - in[pixel.bottom_left], pixel.y.fraction);
    }
    down *= static_cast<float>(images.dim(1) - 1);
    across *= static_cast<float>(images.dim(2) - 1);
    float* edges = sums + 4 * pixel.box;
    edges[0] += down * (1 - pixel.y.progress);
    edges[1] += across * (1 - pixel.x.progress);
    edges[2] += down * pixel.y.progress;
    edges[3] += across * pixel.x.progress;
  });
  return OkStatus();
}

void CropGradient(GradientContext& context) {
  const Value images = context.input(0);
  const Value boxes = context.input(1);
  const Value box_images = context.input(2);
  if (context.wants(0) && kFloatTypes.contains(images.type())) {
    context.Set(0, Apply("CropAndResizeGradImage",
                         {context.gradient(), boxes, box_images, ShapeVector(images)},
                         {{"T", images.type()}, {"method", context.attrs()["method"]}}));
  }
  if (context.wants(1) && context.attrs()["method"].AsString() == "nearest") {
    context.Set(1, Apply("ZerosLike", {boxes}));
  } else if (context.wants(1)) {
    context.Set(1,
                Apply("CropAndResizeGradBoxes", {context.gradient(), images, boxes, box_images}));
  }
}

constexpr OpEntry kOps[] = {
    {.name = "CropAndResize",
     .inputs = "image: T; boxes: float; box_ind: int32; crop_size: int32",
     .outputs = "crops: float",
     .attrs = "T: {uint8, uint16, int8, int16, int32, int64, half, float, double}; "
              "method: {'bilinear', 'nearest'} = 'bilinear'; extrapolation_value: float = 0",
     .shape = CropShape,
     .kernel = KernelFrom<CropAndResize>,
     .gradient = CropGradient},
    {.name = "CropAndResizeGradImage",
     .inputs = "grads: float; boxes: float; box_ind: int32; image_size: int32",
     .outputs = "output: T",
     .attrs = "T: {float, half, double}; method: {'bilinear', 'nearest'} = 'bilinear'",
     .shape = GradImageShape,
     .kernel = KernelFrom<CropAndResizeGradImage>},
    {.name = "CropAndResizeGradBoxes",
     .inputs = "grads: float; image: T; boxes: float; box_ind: int32",
     .outputs = "output: float",
     .attrs = "T: {uint8, uint16, int8, int16, int32, int64, half, float, double}; "
              "method: {'bilinear'} = 'bilinear'",
     .shape = GradBoxesShape,
     .kernel = KernelFrom<CropAndResizeGradBoxes>},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
