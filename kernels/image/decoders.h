// Turns image files into tensors. Bad data is INVALID_ARGUMENT, and nothing is printed.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/tensor/tensor.h"

namespace runnel {

// For all of these, `channels` is 1 (gray), 3 (RGB), 4 (RGBA), or 0 for as many as the file has.

struct JpegOptions {
  // Height and width are divided by this: 1, 2, 4 or 8.
  int ratio = 1;
  bool fancy_upscaling = true;
  bool accurate_dct = false;
  // Whether a file that ends early is decoded as if it were complete.
  bool recover_truncated = false;
  // The share of the rows that must be readable. The rest are black.
  float acceptable_fraction = 1;
};

// uint8 [height, width, channels], with no alpha.
StatusOr<Tensor> DecodeJpeg(std::string_view file, int channels, const JpegOptions& options);
// [height, width, channels] as the file's header has them.
StatusOr<Shape> JpegShape(std::string_view file);

// [height, width, channels] of `type`, which is uint8 or uint16.
StatusOr<Tensor> DecodePng(std::string_view file, int channels, DType type);

// uint8 [frames, height, width, 3]: the whole screen after each frame.
StatusOr<Tensor> DecodeGif(std::string_view file, bool first_frame_only);

// uint8 [height, width, channels]. A file with a palette has 1 channel if that is all gray, else 3.
StatusOr<Tensor> DecodeBmp(std::string_view file, int channels);

inline uint8_t Luminance(int red, int green, int blue) {
  return static_cast<uint8_t>((299 * red + 587 * green + 114 * blue) / 1000);
}

// Refuses a header that claims more pixels than a real file of this size holds. Deflate packs about
// 8,300 one-bit pixels into a byte, and the other formats fewer.
inline Status CheckPixelCount(int64_t pixels, std::string_view file) {
  constexpr int64_t kMaxPixelsPerByte = 8300;
  RN_REQUIRE(pixels / kMaxPixelsPerByte <= std::ssize(file), "the image claims ", pixels,
             " pixels, which a file of ", file.size(), " bytes cannot hold");
  return OkStatus();
}

}  // namespace runnel
