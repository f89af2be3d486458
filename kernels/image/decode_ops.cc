// The ops that decode images. Most take any format, whatever their name says.
#include "core/op/op.h"
#include "kernels/common/arguments/input_shaped.h"
#include "kernels/common/movement/strided_copy.h"
#include "kernels/image/decoders.h"

namespace runnel {
namespace {

// The format that an op is named for.
enum class Format { kAny, kJpeg, kPng, kGif, kBmp };

StatusOr<Format> DetectFormat(std::string_view file) {
  if (file.starts_with("\xff\xd8\xff")) return Format::kJpeg;
  if (file.starts_with("\x89PNG\r\n\x1a\n")) return Format::kPng;
  if (file.starts_with("GIF8")) return Format::kGif;
  if (file.starts_with("BM")) return Format::kBmp;
  return InvalidArgument("the ", file.size(),
                         " bytes of contents are not a JPEG, PNG, GIF or BMP file");
}

StatusOr<JpegOptions> ReadJpegOptions(const AttrMap& attrs) {
  if (!attrs.Has("ratio")) return JpegOptions();
  const int64_t ratio = attrs["ratio"].AsInt();
  RN_REQUIRE(ratio == 1 || ratio == 2 || ratio == 4 || ratio == 8,
             "ratio must be 1, 2, 4 or 8, but is ", ratio);
  const std::string& dct = attrs["dct_method"].AsString();
  RN_REQUIRE(dct.empty() || dct == "INTEGER_FAST" || dct == "INTEGER_ACCURATE",
             "dct_method must be empty, INTEGER_FAST or INTEGER_ACCURATE, but is ", dct);
  return JpegOptions{.ratio = static_cast<int>(ratio),
                     .fancy_upscaling = attrs["fancy_upscaling"].AsBool(),
                     .accurate_dct = dct == "INTEGER_ACCURATE",
                     .recover_truncated = attrs["try_recover_truncated"].AsBool(),
                     .acceptable_fraction = attrs["acceptable_fraction"].AsFloat()};
}

// Whether the op gives a GIF file's frames along a leading axis.
bool KeepsFrames(Format op, const AttrMap& attrs) {
  return op == Format::kGif || (op == Format::kAny && attrs["expand_animations"].AsBool());
}

template <Format kOp>
Status DecodeShape(ShapeContext& context) {
  RN_RETURN_IF_ERROR(CheckInputShape(context, 0, "contents", PartialShape::Scalar()));
  const int64_t channels = context.attrs()["channels"].AsInt();
  RN_REQUIRE(channels >= 0, "channels must not be negative, but is ", channels);
  if (kOp == Format::kGif) {
    context.set_output(0, {kUnknownDim, kUnknownDim, kUnknownDim, 3});
  } else if (!KeepsFrames(kOp, context.attrs())) {
    context.set_output(0, {kUnknownDim, kUnknownDim, channels == 0 ? kUnknownDim : channels});
  }
  return OkStatus();
}

// Float pixels span [0, 1]. Bytes become the high halves of 16-bit pixels.
Tensor WithPixelType(const Tensor& image, DType type) {
  Tensor result = Converted(image, type);
  if (type == DType::kFloat) {
    const float scale = image.dtype() == DType::kUInt8 ? 1.0F / 255 : 1.0F / 65535;
    for (float& value : result.flat<float>()) value *= scale;
  } else if (type != image.dtype()) {
    for (uint16_t& value : result.flat<uint16_t>()) value <<= 8;
  }
  return result;
}

StatusOr<Tensor> DecodeGifFor(Format op, const AttrMap& attrs, std::string_view file,
                              int channels) {
  RN_REQUIRE(channels == 0 || channels == 3, "channels must be 0 or 3 for a GIF image, but is ",
             channels);
  const bool keeps_frames = KeepsFrames(op, attrs);
  RN_ASSIGN_OR_RETURN(Tensor frames, DecodeGif(file, op == Format::kAny && !keeps_frames));
  if (keeps_frames) return frames;
  RN_REQUIRE(frames.dim(0) == 1, "the GIF image has ", frames.dim(0),
             " frames; use DecodeGif or DecodeImage");
  return frames.Row(0);
}

StatusOr<Tensor> DecodeFile(Format op, const KernelContext& context) {
  const std::string_view file = context.input(0).scalar<TString>();
  const int64_t requested = op == Format::kGif ? 3 : context.attrs()["channels"].AsInt();
  RN_REQUIRE(requested >= 0 && requested <= 4 && requested != 2,
             "channels must be 0, 1, 3 or 4, but is ", requested);
  const auto channels = static_cast<int>(requested);
  RN_ASSIGN_OR_RETURN(const JpegOptions jpeg_options, ReadJpegOptions(context.attrs()));
  RN_ASSIGN_OR_RETURN(const Format format, DetectFormat(file));
  RN_REQUIRE(op == Format::kAny || (op == Format::kBmp) == (format == Format::kBmp),
             "DecodeBmp takes only BMP files, and the ops for other formats none; use DecodeImage");
  switch (format) {
    case Format::kJpeg:
      return DecodeJpeg(file, channels, jpeg_options);
    case Format::kPng:
      return DecodePng(file, channels,
                       context.output_type(0) == DType::kUInt8 ? DType::kUInt8 : DType::kUInt16);
    case Format::kGif:
      return DecodeGifFor(op, context.attrs(), file, channels);
    default:
      return DecodeBmp(file, channels);
  }
}

template <Format kOp>
Status Decode(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.RunShapeRule().status());
  RN_ASSIGN_OR_RETURN(Tensor image, DecodeFile(kOp, context));
  if (kOp == Format::kGif && image.rank() == 3) image.Reshape({1, image.dim(0), image.dim(1), 3});
  context.set_output(0, WithPixelType(image, context.output_type(0)));
  return OkStatus();
}

// The window is [top, left, height, width].
Status DecodeAndCropShape(ShapeContext& context) {
  RN_RETURN_IF_ERROR(CheckInputShape(context, 0, "contents", PartialShape::Scalar()));
  RN_ASSIGN_OR_RETURN(const PartialShape window, InputAsSizes(context, 1, "crop_window", 4));
  const int64_t channels = context.attrs()["channels"].AsInt();
  context.set_output(0, {window.dim(2), window.dim(3), channels > 0 ? channels : kUnknownDim});
  return OkStatus();
}

Status DecodeAndCrop(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.RunShapeRule().status());
  RN_ASSIGN_OR_RETURN(const Tensor image, DecodeFile(Format::kJpeg, context));
  const Shape window = IntsAsShape(context.input(1));
  for (const int axis : {0, 1}) {
    RN_REQUIRE(window[axis] >= 0 && window[axis + 2] > 0 &&
                   window[axis] + window[axis + 2] <= image.dim(axis),
               "the crop window ", window, " is not inside an image of shape ", image.shape());
  }
  context.set_output(0, BoxOf(image, Layout::At(image.shape(), {window[0], window[1], 0}),
                              {window[2], window[3], image.dim(2)}, context.threads()));
  return OkStatus();
}

Status ExtractJpegShapeShape(ShapeContext& context) {
  context.set_output(0, {3});
  return CheckInputShape(context, 0, "contents", PartialShape::Scalar());
}

Status ExtractJpegShape(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.RunShapeRule().status());
  RN_ASSIGN_OR_RETURN(const Shape shape, JpegShape(context.input(0).scalar<TString>()));
  context.set_output(0, IntTensor(context.output_type(0), {3}, shape));
  return OkStatus();
}

template <Format kOp>
constexpr OpEntry DecodeOp(std::string_view name, std::string_view outputs,
                           std::string_view attrs) {
  return {.name = name,
          .inputs = "contents: string",
          .outputs = outputs,
          .attrs = attrs,
          .shape = DecodeShape<kOp>,
          .kernel = KernelFrom<Decode<kOp>>,
          .gradient = NoGradient};
}

constexpr std::string_view kJpegAttrs =
    "channels: int = 0; ratio: int = 1; fancy_upscaling: bool = true; "
    "try_recover_truncated: bool = false; acceptable_fraction: float = 1; "
    "dct_method: string = ''";

constexpr OpEntry kOps[] = {
    DecodeOp<Format::kAny>("DecodeImage", "image: dtype",
                           "channels: int = 0; dtype: {uint8, uint16, float} = DT_UINT8; "
                           "expand_animations: bool = true"),
    DecodeOp<Format::kJpeg>("DecodeJpeg", "image: uint8", kJpegAttrs),
    DecodeOp<Format::kPng>("DecodePng", "image: dtype",
                           "channels: int = 0; dtype: {uint8, uint16} = DT_UINT8"),
    DecodeOp<Format::kGif>("DecodeGif", "image: uint8", ""),
    DecodeOp<Format::kBmp>("DecodeBmp", "image: uint8", "channels: int = 0"),
    {.name = "DecodeAndCropJpeg",
     .inputs = "contents: string; crop_window: int32",
     .outputs = "image: uint8",
     .attrs = kJpegAttrs,
     .shape = DecodeAndCropShape,
     .kernel = KernelFrom<DecodeAndCrop>,
     .gradient = NoGradient},
    {.name = "ExtractJpegShape",
     .inputs = "contents: string",
     .outputs = "image_shape: output_type",
     .attrs = "output_type: {int32, int64} = DT_INT32",
     .shape = ExtractJpegShapeShape,
     .kernel = KernelFrom<ExtractJpegShape>,
     .gradient = NoGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
