// Ops that write JPEG and PNG files.
#include "core/op/op.h"
#include "kernels/common/arguments/input_shaped.h"
#include "kernels/image/encoders.h"

namespace runnel {
namespace {

Status JpegOpShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape image, context.InputOfRank(0, 3));
  const int64_t channels = image.dim(2);
  const std::string& format = context.attrs()["format"].AsString();
  RN_REQUIRE(channels == kUnknownDim || (channels == 1 && format != "rgb") ||
                 (channels == 3 && format != "grayscale"),
             "an image with ", channels, " channels cannot be a JPEG of the format '", format, "'");
  if (context.num_inputs() > 1) {
    RN_RETURN_IF_ERROR(CheckInputShape(context, 1, "quality", PartialShape::Scalar()));
  }
  return ScalarShape(context);
}

Status WriteJpeg(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.RunShapeRule().status());
  const AttrMap& attrs = context.attrs();
  const bool has_attrs = context.num_inputs() == 1;
  const int64_t quality = has_attrs ? attrs["quality"].AsInt() : IntAt(context.input(1), 0);
  RN_REQUIRE(quality >= 0 && quality <= 100, "quality must be from 0 to 100, but is ", quality);
  JpegSettings settings;
  if (has_attrs) {
    settings = {.progressive = attrs["progressive"].AsBool(),
                .optimize_size = attrs["optimize_size"].AsBool(),
                .chroma_downsampling = attrs["chroma_downsampling"].AsBool(),
                .density_in_inches = attrs["density_unit"].AsString() == "in",
                .x_density = static_cast<int>(attrs["x_density"].AsInt()),
                .y_density = static_cast<int>(attrs["y_density"].AsInt()),
                .xmp_metadata = attrs["xmp_metadata"].AsString()};
  }
  settings.quality = static_cast<int>(quality);
  RN_ASSIGN_OR_RETURN(const std::string file, EncodeJpeg(context.input(0), settings));
  context.set_output(0, Tensor::String(file));
  return OkStatus();
}

Status PngOpShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape images, context.InputOfRankAtLeast(0, 3));
  RN_REQUIRE(images.dim(-1) != 0 && images.dim(-1) <= 4,
             "a PNG has 1 to 4 channels, but the images have the shape ", images);
  if (images.has_rank()) context.set_output(0, images.dims().Slice(0, images.rank() - 3));
  return OkStatus();
}

Status WritePngs(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  const int64_t compression = context.attrs()["compression"].AsInt();
  RN_REQUIRE(compression >= -1 && compression <= 9, "compression must be from -1 to 9, but is ",
             compression);
  const Tensor& images = context.input(0);
  const Shape shape = images.shape().Slice(images.rank() - 3);
  for (int64_t i = 0; i < context.output(0).num_elements(); ++i) {
    RN_ASSIGN_OR_RETURN(
        const std::string file,
        EncodePng(images.View(i * shape.num_elements(), shape), static_cast<int>(compression)));
    context.output(0).data<TString>()[i] = file;
  }
  return OkStatus();
}

constexpr OpEntry kOps[] = {
    {.name = "EncodeJpeg",
     .inputs = "image: uint8",
     .outputs = "contents: string",
     .attrs =
         "format: {'', 'grayscale', 'rgb'} = ''; quality: int = 95; progressive: bool = false; "
         "optimize_size: bool = false; chroma_downsampling: bool = true; "
         "density_unit: {'in', 'cm'} = 'in'; x_density: int = 300; y_density: int = 300; "
         "xmp_metadata: string = ''",
     .shape = JpegOpShape,
     .kernel = KernelFrom<WriteJpeg>,
     .gradient = NoGradient},
    {.name = "EncodeJpegVariableQuality",
     .inputs = "images: uint8; quality: int32",
     .outputs = "contents: string",
     .shape = JpegOpShape,
     .kernel = KernelFrom<WriteJpeg>,
     .gradient = NoGradient},
    {.name = "EncodePng",
     .inputs = "image: T",
     .outputs = "contents: string",
     .attrs = "compression: int = -1; T: {uint8, uint16} = DT_UINT8",
     .shape = PngOpShape,
     .kernel = KernelFrom<WritePngs>,
     .gradient = NoGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
