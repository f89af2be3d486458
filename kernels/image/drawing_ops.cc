// Draws the outlines of boxes on images.
#include <algorithm>

#include "core/op/gradient_refusal.h"
#include "core/op/op.h"
#include "kernels/common/arguments/input_shaped.h"

namespace runnel {
namespace {

// Red, green, blue and alpha. An image with fewer channels takes the first ones.
Tensor DefaultColors(int64_t channels) {
  constexpr float kColors[][3] = {{1, 1, 0},     {0, 0, 1},   {1, 0, 0},   {0, 1, 0}, {0.5, 0, 0.5},
                                  {0.5, 0.5, 0}, {0.5, 0, 0}, {0, 0, 0.5}, {0, 1, 1}, {1, 0, 1}};
  Tensor colors(DType::kFloat, {std::ssize(kColors), 4});
  std::ranges::fill(colors.flat<float>(), 1.0F);
  for (int64_t i = 0; i < colors.dim(0) && channels > 1; ++i) {
    std::ranges::copy(kColors[i], colors.data<float>() + 4 * i);
  }
  return colors;
}

// `box` is top, left, bottom and right, as fractions of the image.
void DrawBox(const float* box, const float* color, Tensor image) {
  const auto edge = [&](int side) {
    const auto size = static_cast<float>(image.dim(side % 2));
    const float position = box[side] * (size - 1);
    return static_cast<int64_t>(position > -1 ? std::min(position, 2 * size) : -1);
  };
  const auto paint = [&](int64_t top, int64_t left, int64_t bottom, int64_t right) {
    for (int64_t y = std::max<int64_t>(top, 0); y <= std::min(bottom, image.dim(0) - 1); ++y) {
      for (int64_t x = std::max<int64_t>(left, 0); x <= std::min(right, image.dim(1) - 1); ++x) {
        std::copy_n(color, image.dim(2),
                    image.data<float>() + (y * image.dim(1) + x) * image.dim(2));
      }
    }
  };
  if (edge(0) > edge(2) || edge(1) > edge(3)) return;
  for (const int side : {0, 2}) paint(edge(side), edge(1), edge(side), edge(3));
  for (const int side : {1, 3}) paint(edge(0), edge(side), edge(2), edge(side));
}

Status DrawShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape images, context.InputOfRank(0, 4));
  context.set_output(0, images);
  return CheckInputShape(context, 1, "boxes", {images.dim(0), kUnknownDim, 4});
}

Status DrawBoundingBoxes(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.RunShapeRule().status());
  Tensor images = context.input(0).Clone();
  const Tensor& boxes = context.input(1);
  const int64_t channels = images.dim(3);
  RN_REQUIRE(channels == 1 || channels == 3 || channels == 4,
             "the images must have 1, 3 or 4 channels, but have ", channels);
  const bool has_colors = context.num_inputs() > 2 && context.input(2).num_elements() > 0;
  const Tensor colors = has_colors ? context.input(2) : DefaultColors(channels);
  RN_REQUIRE(colors.rank() == 2 && colors.dim(1) >= channels,
             "colors must be a matrix of at least ", channels, " columns, but has the shape ",
             colors.shape());
  for (int64_t i = 0; i < boxes.num_elements() / 4 && images.num_elements() > 0; ++i) {
    DrawBox(boxes.data<float>() + 4 * i,
            colors.data<float>() + i % boxes.dim(1) % colors.dim(0) * colors.dim(1),
            images.Row(i / boxes.dim(1)));
  }
  context.set_output(0, images);
  return OkStatus();
}

constexpr OpEntry DrawOp(std::string_view name, std::string_view inputs) {
  return {.name = name,
          .inputs = inputs,
          .outputs = "output: T",
          .attrs = "T: {float, half} = DT_FLOAT",
          .traits = kHalfThroughFloat,
          .shape = DrawShape,
          .kernel = KernelFrom<DrawBoundingBoxes>,
          .gradient = RefuseContinuousInputs};
}

constexpr OpEntry kOps[] = {
    DrawOp("DrawBoundingBoxes", "images: T; boxes: float"),
    DrawOp("DrawBoundingBoxesV2", "images: T; boxes: float; colors: float"),
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
