// Projective transforms of images, with which Keras's layers rotate, zoom and shift them.
#include <algorithm>
#include <cmath>

#include "core/op/op.h"
#include "kernels/nn/input_shaped.h"

namespace runnel {
namespace {

// What lies beyond an image's edges.
enum class Fill { kConstant, kNearest, kReflect, kWrap };

float MapIntoImage(Fill fill, float position, int64_t size) {
  const auto length = static_cast<float>(size);
  const float last = length - 1;
  if (fill == Fill::kConstant || (position >= 0 && position <= last)) return position;
  if (size <= 1) return 0;
  if (fill == Fill::kReflect) {
    position = std::fmod(position, 2 * length);
    if (position < -length) position += 2 * length;
    if (position < 0) position = -position - 1;
    if (position >= length) position = 2 * length - position - 1;
  } else if (fill == Fill::kWrap) {
    position -= length * (std::trunc(position / last) - (position < 0 ? 1 : 0));
  }
  return std::clamp(position, 0.0F, last);
}

class Warp final : public Kernel {
 public:
  Status Init(const KernelSetup& setup) override {
    constexpr std::string_view kFillNames[] = {"CONSTANT", "NEAREST", "REFLECT", "WRAP"};
    const std::string& interpolation = setup.attrs["interpolation"].AsString();
    is_bilinear_ = interpolation == "BILINEAR";
    RN_REQUIRE(is_bilinear_ || interpolation == "NEAREST",
               "interpolation must be NEAREST or BILINEAR, but is ", interpolation);
    const std::string& fill = setup.attrs["fill_mode"].AsString();
    const auto* name = std::ranges::find(kFillNames, fill);
    RN_REQUIRE(name != std::end(kFillNames), "fill_mode must be one of ", StrJoin(kFillNames),
               ", but is ", fill);
    fill_ = static_cast<Fill>(name - kFillNames);
    return OkStatus();
  }

  Status Run(KernelContext& context) const override {
    RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
    Tensor& output = context.output(0);
    RN_REQUIRE(output.shape().Product(1, 3) > 0, "output_shape must be positive, but is ",
               output.shape().Slice(1, 3));
    if (output.num_elements() == 0) return OkStatus();
    const DType type = output.dtype();
    const DType wide =
        ElementSize(type) <= 2 || type == DType::kFloat ? DType::kFloat : DType::kDouble;
    const Tensor images = Converted(context.input(0), wide);
    const Tensor& transforms = context.input(1);
    const float fill_value = context.num_inputs() > 3 ? context.input(3).scalar<float>() : 0;
    if (wide != type) output = Tensor(wide, output.shape());
    const int64_t height = output.dim(1);
    RN_RETURN_IF_ERROR(Dispatch<kFloatAndDouble>(wide, [&]<typename T>() {
      const int64_t row_size = output.shape().Product(2);
      context.threads().ParallelFor(
          output.dim(0) * height, 30.0 * row_size, [&](int64_t begin, int64_t end) {
            for (int64_t row = begin; row < end; ++row) {
              const float* transform =
                  transforms.data<float>() + (transforms.dim(0) == 1 ? 0 : 8 * (row / height));
              WarpRow<T>(images.Row(row / height), transform, fill_value, row % height,
                         output.flat<T>().subspan(row * row_size, row_size));
            }
          });
    }));
    output = Converted(output, type);
    return OkStatus();
  }

 private:
  // `t` maps an output pixel to a place in the image: a 3 by 3 matrix without its last element, 1.
  template <typename T>
  void WarpRow(const Tensor& image, const float* t, T fill_value, int64_t row,
               std::span<T> out) const {
    const int64_t channels = image.dim(2);
    // Null outside the image.
    const auto pixel_at = [&](float y, float x) -> const T* {
      const bool is_inside = y >= 0 && x >= 0 && y < static_cast<double>(image.dim(0)) &&
                             x < static_cast<double>(image.dim(1));
      if (!is_inside) return nullptr;
      return image.data<T>() +
             (static_cast<int64_t>(y) * image.dim(1) + static_cast<int64_t>(x)) * channels;
    };
    const auto v = static_cast<float>(row);
    for (int64_t column = 0; column * channels < std::ssize(out); ++column) {
      T* to = &out[column * channels];
      const auto u = static_cast<float>(column);
      const float projection = t[6] * u + t[7] * v + 1;
      const float x = MapIntoImage(fill_, (t[0] * u + t[1] * v + t[2]) / projection, image.dim(1));
      const float y = MapIntoImage(fill_, (t[3] * u + t[4] * v + t[5]) / projection, image.dim(0));
      if (projection == 0 || !is_bilinear_) {
        const T* nearest = projection == 0 ? nullptr : pixel_at(std::round(y), std::round(x));
        for (int64_t c = 0; c < channels; ++c) to[c] = nearest ? nearest[c] : fill_value;
        continue;
      }
      const float top = std::floor(y);
      const float left = std::floor(x);
      const T* corners[] = {pixel_at(top, left), pixel_at(top, left + 1), pixel_at(top + 1, left),
                            pixel_at(top + 1, left + 1)};
      for (int64_t c = 0; c < channels; ++c) {
        const auto value = [&](int corner) {
          return corners[corner] ? corners[corner][c] : fill_value;
        };
        const auto across = [&](int corner) {
          return (left + 1 - x) * value(corner) + (x - left) * value(corner + 1);
        };
        to[c] = (top + 1 - y) * across(0) + (y - top) * across(2);
      }
    }
  }

  bool is_bilinear_ = false;
  Fill fill_ = Fill::kConstant;
};

Status WarpShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape images, context.InputOfRank(0, 4));
  const int64_t transforms = context.input(1).dim(0);
  const bool is_shared = transforms == 1 || transforms == kUnknownDim;
  RN_RETURN_IF_ERROR(
      CheckInputShape(context, 1, "transforms", {is_shared ? transforms : images.dim(0), 8}));
  RN_ASSIGN_OR_RETURN(const PartialShape size, InputAsSizes(context, 2, "output_shape", 2));
  context.set_output(0, {images.dim(0), size.dim(0), size.dim(1), images.dim(3)});
  return context.num_inputs() > 3
             ? CheckInputShape(context, 3, "fill_value", PartialShape::Scalar())
             : OkStatus();
}

// As in TensorFlow, the gradient is warped back by the inverse transform. That is exact for moves
// by whole pixels, and otherwise an estimate.
void WarpGradient(GradientContext& context) {
  Builder& builder = context.builder();
  if (!kFloatTypes.contains(context.input(0).type())) return;
  const Value padding = builder.Constant(IntTensor(DType::kInt32, {2, 2}, Shape{0, 0, 0, 1}));
  const Value whole = Apply("PadV2", {context.input(1), padding, builder.Scalar(DType::kFloat, 1)});
  const Value inverse =
      Apply("MatrixInverse", {Apply("Reshape", {whole, builder.Ints({-1, 3, 3})})});
  const std::vector<Value> parts = builder.ApplyAll(
      "SplitV", 2,
      {Apply("Reshape", {inverse, builder.Ints({-1, 9})}), builder.Ints({8, 1}), builder.Int(1)},
      {{"num_split", 2}});
  const Value size =
      Apply("Slice", {ShapeVector(context.input(0)), builder.Ints({1}), builder.Ints({2})});
  context.Set(0,
              Apply("ImageProjectiveTransformV2", {context.gradient(), parts[0] / parts[1], size},
                    context.attrs().Subset({"interpolation", "fill_mode"})));
}

constexpr std::string_view kAttrs =
    "dtype: {uint8, int32, int64, half, bfloat16, float, double}; "
    "interpolation: string; fill_mode: string = 'CONSTANT'";

constexpr OpEntry kOps[] = {
    {.name = "ImageProjectiveTransformV2",
     .inputs = "images: dtype; transforms: float; output_shape: int32",
     .outputs = "transformed_images: dtype",
     .attrs = kAttrs,
     .shape = WarpShape,
     .kernel = KernelOf<Warp>,
     .gradient = WarpGradient},
    {.name = "ImageProjectiveTransformV3",
     .inputs = "images: dtype; transforms: float; output_shape: int32; fill_value: float",
     .outputs = "transformed_images: dtype",
     .attrs = kAttrs,
     .shape = WarpShape,
     .kernel = KernelOf<Warp>,
     .gradient = WarpGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
