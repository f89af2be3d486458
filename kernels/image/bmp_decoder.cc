// Uncompressed BMP files of 8, 24 or 32 bits a pixel.
#include <cstdlib>

#include "core/base/arithmetic.h"
#include "kernels/image/byte_reader.h"
#include "kernels/image/decoders.h"

namespace runnel {

StatusOr<Tensor> DecodeBmp(std::string_view file, int channels) {
  ByteReader header(file);
  header.Bytes(10);  // The signature, the file's size, and reserved fields.
  const int64_t pixels_offset = header.Unsigned(4);
  header.Bytes(4);  // The header's size.
  const int64_t width = static_cast<int32_t>(header.Unsigned(4));
  const int64_t signed_height = static_cast<int32_t>(header.Unsigned(4));
  header.Bytes(2);  // The number of planes.
  const int64_t bits = header.Unsigned(2);
  RN_REQUIRE(!header.ran_out(), "the BMP data ends within its header, after ", file.size(),
             " bytes");
  RN_REQUIRE(bits == 8 || bits == 24 || bits == 32,
             "a BMP image must have 8, 24 or 32 bits a pixel, but has ", bits);
  const int64_t height = std::abs(signed_height);
  RN_REQUIRE(width > 0 && height > 0, "a BMP image cannot have the size ", height, " by ", width);
  const int64_t stored_channels = bits / 8;
  const int64_t row_bytes = RoundUp(width * stored_channels, 4);
  const int64_t needed = SaturatingAdd(pixels_offset, SaturatingMul(row_bytes, height));
  RN_REQUIRE(needed <= std::ssize(file), "the BMP image needs ", needed, " bytes, but has ",
             file.size());

  Tensor image(DType::kUInt8, {height, width, channels == 0 ? stored_channels : channels});
  uint8_t* out = image.data<uint8_t>();
  const int color_step = stored_channels == 1 ? 0 : 1;
  for (int64_t y = 0; y < height; ++y) {
    // Rows are stored from the bottom up, unless the height is negative.
    const int64_t row = signed_height > 0 ? height - 1 - y : y;
    const auto* in =
        reinterpret_cast<const uint8_t*>(file.data()) + pixels_offset + row * row_bytes;
    for (int64_t x = 0; x < width; ++x, in += stored_channels) {
      const uint8_t rgba[] = {in[2 * color_step], in[color_step], in[0],
                              stored_channels == 4 ? in[3] : uint8_t{255}};
      if (image.dim(2) == 1) {
        *out++ = Luminance(rgba[0], rgba[1], rgba[2]);
      } else {
        out = std::copy_n(rgba, image.dim(2), out);
      }
    }
  }
  return image;
}

}  // namespace runnel
