// Turns an image, [height, width, channels], into a file. As in TensorFlow, what the format cannot
// hold is INTERNAL.
#pragma once

#include <string>
#include <string_view>

#include "core/tensor/tensor.h"

namespace runnel {

struct JpegSettings {
  int quality = 95;
  bool progressive = false;
  bool optimize_size = false;
  bool chroma_downsampling = true;
  bool density_in_inches = true;
  int x_density = 300;
  int y_density = 300;
  std::string_view xmp_metadata;
};

// For uint8 with 1 or 3 channels.
StatusOr<std::string> EncodeJpeg(const Tensor& image, const JpegSettings& settings);

// For uint8 or uint16 with 1 to 4 channels. `compression` is zlib's level, or -1 for its default.
StatusOr<std::string> EncodePng(const Tensor& image, int compression);

}  // namespace runnel
