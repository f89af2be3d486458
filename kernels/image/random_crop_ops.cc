// Picks a random crop of a given area and aspect ratio that covers enough of some object.
#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "kernels/common/arguments/input_shaped.h"
#include "kernels/common/random/random_op.h"
#include "kernels/common/random/unit_samples.h"

namespace runnel {
namespace {

// In pixels, without its bottom and right edges.
struct Rectangle {
  double Area() const {
    return static_cast<double>(std::max<int64_t>(bottom - top, 0)) *
           static_cast<double>(std::max<int64_t>(right - left, 0));
  }
  Rectangle Within(const Rectangle& other) const {
    return {std::max(top, other.top), std::max(left, other.left), std::min(bottom, other.bottom),
            std::min(right, other.right)};
  }

  int64_t top, left, bottom, right;
};

// A height is drawn among those that give an allowed area, and then a place.
std::optional<Rectangle> DrawCrop(const Rectangle& image, std::span<const float> area_range,
                                  float aspect_ratio, PhiloxWords& words) {
  const auto rounded = [](float size) { return std::llrint(std::min(size, 0x1p40F)); };
  const auto width_at = [&](int64_t height) {
    return rounded(static_cast<float>(height) * aspect_ratio);
  };
  const auto area_at = [&](int64_t height) {
    return static_cast<float>(height) * static_cast<float>(width_at(height));
  };
  const auto below = [&](int64_t count) -> int64_t { return count > 0 ? words.Next() % count : 0; };
  const float least_area = area_range[0] * static_cast<float>(image.Area());
  const float most_area = area_range[1] * static_cast<float>(image.Area());

  int64_t tallest = rounded(std::sqrt(most_area / aspect_ratio));
  if (width_at(tallest) > image.right) {
    tallest = static_cast<int64_t>((static_cast<double>(image.right) + 0.5) / aspect_ratio);
    if (width_at(tallest) > image.right) --tallest;
  }
  tallest = std::min(tallest, image.bottom);
  int64_t height = std::min<int64_t>(rounded(std::sqrt(least_area / aspect_ratio)), tallest);
  if (height < tallest) height += below(tallest - height + 1);
  if (area_at(height) < least_area) ++height;
  if (area_at(height) > most_area) --height;

  const int64_t width = width_at(height);
  if (area_at(height) < least_area || area_at(height) > most_area || height <= 0 || width <= 0 ||
      height > image.bottom || width > image.right) {
    return std::nullopt;
  }
  const int64_t top = below(image.bottom - height);
  const int64_t left = below(image.right - width);
  return Rectangle{top, left, top + height, left + width};
}

StatusOr<std::vector<Rectangle>> ReadObjects(const KernelContext& context, const Rectangle& image) {
  const std::span<const float> edges = context.input(1).flat<float>();
  for (const float edge : edges) {
    RN_REQUIRE(edge >= 0 && edge <= 1, "a box's edges must be from 0 to 1, but one is ", edge);
  }
  const auto pixel = [&](size_t i) {
    return static_cast<int64_t>(edges[i] * static_cast<float>(i % 2 ? image.right : image.bottom));
  };
  std::vector<Rectangle> objects;
  for (size_t i = 0; i < edges.size(); i += 4) {
    objects.push_back({pixel(i), pixel(i + 1), pixel(i + 2), pixel(i + 3)});
  }
  if (!objects.empty()) return objects;
  RN_REQUIRE(context.attrs()["use_image_if_no_bounding_boxes"].AsBool(),
             "there are no bounding boxes, and use_image_if_no_bounding_boxes is not set");
  return std::vector{image};
}

template <typename Source>
Status CropShape(ShapeContext& context) {
  RN_RETURN_IF_ERROR(Source::Check(context));
  RN_RETURN_IF_ERROR(CheckInputShape(context, 0, "image_size", {3}));
  RN_RETURN_IF_ERROR(CheckInputShape(context, 1, "bounding_boxes", {kUnknownDim, kUnknownDim, 4}));
  if (context.num_inputs() > 2) {
    RN_RETURN_IF_ERROR(CheckInputShape(context, 2, "min_object_covered", PartialShape::Scalar()));
  }
  const auto is_range = [&](std::string_view name, float limit) {
    const std::vector<float>& ends = context.attrs()[name].AsFloats();
    return ends.size() == 2 &&
           std::ranges::all_of(ends, [&](float end) { return end > 0 && end <= limit; });
  };
  RN_REQUIRE(is_range("aspect_ratio_range", std::numeric_limits<float>::max()),
             "aspect_ratio_range must be two positive numbers");
  RN_REQUIRE(is_range("area_range", 1), "area_range must be two numbers above 0 and up to 1");
  RN_REQUIRE(context.attrs()["max_attempts"].AsInt() > 0, "max_attempts must be positive");
  context.set_output(0, {3});
  context.set_output(1, {3});
  context.set_output(2, {1, 1, 4});
  return OkStatus();
}

// If no attempt succeeds, the crop is the whole image.
Status PickCrop(KernelContext& context, PhiloxWords words) {
  const AttrMap& attrs = context.attrs();
  const Rectangle image = {0, 0, IntAt(context.input(0), 0), IntAt(context.input(0), 1)};
  RN_REQUIRE(std::min(image.bottom, image.right) > 0 &&
                 std::max(image.bottom, image.right) <= std::numeric_limits<int32_t>::max(),
             "an image cannot have ", image.bottom, " by ", image.right, " pixels");
  const float coverage = context.num_inputs() > 2 ? context.input(2).scalar<float>()
                                                  : attrs["min_object_covered"].AsFloat();
  RN_REQUIRE(coverage >= 0, "min_object_covered must not be negative, but is ", coverage);
  RN_ASSIGN_OR_RETURN(const std::vector<Rectangle> objects, ReadObjects(context, image));

  const std::vector<float>& ratios = attrs["aspect_ratio_range"].AsFloats();
  Rectangle crop = image;
  for (int64_t attempt = attrs["max_attempts"].AsInt(); attempt > 0; --attempt) {
    RN_RETURN_IF_ERROR(context.CheckCancelled());
    const float ratio = NextUnit<float>(words) * (ratios[1] - ratios[0]) + ratios[0];
    const auto drawn = DrawCrop(image, attrs["area_range"].AsFloats(), ratio, words);
    if (drawn && std::ranges::any_of(objects, [&](const Rectangle& object) {
          return object.Area() > 0 &&
                 static_cast<float>(object.Within(*drawn).Area() / object.Area()) >= coverage;
        })) {
      crop = *drawn;
      break;
    }
  }
  const DType type = context.output_type(0);
  const auto share = [](int64_t part, int64_t whole) {
    return static_cast<float>(part) / static_cast<float>(whole);
  };
  context.set_output(0, IntTensor(type, {3}, Shape{crop.top, crop.left, 0}));
  context.set_output(
      1, IntTensor(type, {3}, Shape{crop.bottom - crop.top, crop.right - crop.left, -1}));
  context.set_output(
      2, Tensor::Vector<float>({share(crop.top, image.bottom), share(crop.left, image.right),
                                share(crop.bottom, image.bottom), share(crop.right, image.right)})
             .Reshaped({1, 1, 4}));
  return OkStatus();
}

template <typename Source>
Status SampleCrop(KernelContext& context, const Source& source) {
  RN_RETURN_IF_ERROR(context.RunShapeRule().status());
  // An attempt takes at most a block.
  RN_ASSIGN_OR_RETURN(const Philox stream,
                      source.Take(context, context.attrs()["max_attempts"].AsInt()));
  return PickCrop(context, PhiloxWords(stream));
}

template <typename Source>
constexpr OpEntry CropOp(std::string_view name, std::string_view inputs, std::string_view attrs) {
  return RandomOp<Source, SampleCrop<Source>>(CropShape<Source>,
                                              {.name = name,
                                               .inputs = inputs,
                                               .outputs = "begin: T; size: T; bboxes: float",
                                               .attrs = attrs});
}

#define RN_CROP_ATTRS                                                                       \
  "T: {uint8, int8, int16, int32, int64}; aspect_ratio_range: list(float) = [0.75, 1.33]; " \
  "area_range: list(float) = [0.05, 1]; max_attempts: int = 100; "                          \
  "use_image_if_no_bounding_boxes: bool = false; "

constexpr OpEntry kOps[] = {
    CropOp<NodeStream>("SampleDistortedBoundingBox", "image_size: T; bounding_boxes: float",
                       RN_CROP_ATTRS
                       "seed: int = 0; seed2: int = 0; min_object_covered: float = 0.1"),
    CropOp<NodeStream>("SampleDistortedBoundingBoxV2",
                       "image_size: T; bounding_boxes: float; min_object_covered: float",
                       RN_CROP_ATTRS "seed: int = 0; seed2: int = 0"),
    CropOp<SeedInput<3>>(
        "StatelessSampleDistortedBoundingBox",
        "image_size: T; bounding_boxes: float; min_object_covered: float; seed: Tseed",
        RN_CROP_ATTRS "Tseed: {int32, int64}"),
};
RN_REGISTER_OPS(kOps);

#undef RN_CROP_ATTRS

}  // namespace
}  // namespace runnel
