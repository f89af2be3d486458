// PNG files, through libpng.
#include <png.h>

#include <bit>
#include <cerrno>
#include <csetjmp>
#include <cstdio>
#include <new>

#include "kernels/image/decoders.h"

namespace runnel {
namespace {

// Owns libpng's state for one file, and turns its errors into a status.
class PngReader {
 public:
  explicit PngReader(std::string_view file)
      : unread_(file),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, OnError, OnWarning)),
        info_(png_create_info_struct(png_)) {
    png_set_read_fn(png_, this, Read);
  }
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  // Runs calls(png, info). An error leaves it by longjmp, so it must hold nothing that has a
  // destructor.
  template <typename Calls>
  Status Try(const Calls& calls) {
    if (info_ == nullptr) throw std::bad_alloc();
    errno = 0;
    if (setjmp(png_jmpbuf(png_)) != 0) {
      if (errno == ENOMEM) throw std::bad_alloc();
      return InvalidArgument("invalid PNG data: ", std::string_view(message_));
    }
    calls(png_, info_);
    return OkStatus();
  }

 private:
  static void OnError(png_structp png, png_const_charp message) {
    PngReader& reader = *static_cast<PngReader*>(png_get_error_ptr(png));
    std::snprintf(reader.message_, sizeof(reader.message_), "%s", message);
    png_longjmp(png, 1);
  }

  static void OnWarning(png_structp /*png*/, png_const_charp /*message*/) {}

  static void Read(png_structp png, png_bytep to, size_t count) {
    std::string_view& unread = static_cast<PngReader*>(png_get_io_ptr(png))->unread_;
    if (count > unread.size()) png_error(png, "the file ends early");
    unread.remove_prefix(unread.copy(reinterpret_cast<char*>(to), count));
  }

  char message_[128] = {};
  std::string_view unread_;
  png_structp png_;
  png_infop info_;
};

// Has libpng turn whatever the file holds into `channels` channels of 8 or 16 bits.
void RequestFormat(png_structp png, png_infop info, int channels, bool is_16_bit) {
  const int color_type = png_get_color_type(png, info);
  const bool has_color = (color_type & PNG_COLOR_MASK_COLOR) != 0;
  const bool has_transparent_colors = png_get_valid(png, info, PNG_INFO_tRNS) != 0;
  if (channels == 0) channels = png_get_channels(png, info);
  png_set_expand(png);
  if (channels % 2 == 1) {
    png_set_strip_alpha(png);
  } else if ((color_type & PNG_COLOR_MASK_ALPHA) == 0 && !has_transparent_colors) {
    png_set_add_alpha(png, 0xffff, PNG_FILLER_AFTER);
  }
  if (channels >= 3 && !has_color) png_set_gray_to_rgb(png);
  if (channels < 3 && has_color) png_set_rgb_to_gray(png, PNG_ERROR_ACTION_NONE, 0.299, 0.587);
  if (is_16_bit) {
    png_set_expand_16(png);
  } else {
    png_set_strip_16(png);
  }
}

int ChannelsOfPalette(png_structp png, png_infop info) {
  return png_get_valid(png, info, PNG_INFO_tRNS) != 0 ? 4 : 3;
}

}  // namespace

StatusOr<Tensor> DecodePng(std::string_view file, int channels, DType type) {
  PngReader reader(file);
  Shape shape = {0, 0, 0};
  RN_RETURN_IF_ERROR(reader.Try([&](png_structp png, png_infop info) {
    png_read_info(png, info);
    shape[0] = png_get_image_height(png, info);
    shape[1] = png_get_image_width(png, info);
  }));
  RN_RETURN_IF_ERROR(CheckPixelCount(shape.Product(0, 2), file));

  int passes = 0;
  size_t row_bytes = 0;
  RN_RETURN_IF_ERROR(reader.Try([&](png_structp png, png_infop info) {
    const bool has_palette = png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE;
    RequestFormat(png, info, channels == 0 && has_palette ? ChannelsOfPalette(png, info) : channels,
                  type == DType::kUInt16);
    passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    shape[2] = png_get_channels(png, info);
    row_bytes = png_get_rowbytes(png, info);
  }));

  Tensor image = Tensor::Zeros(type, shape);
  RN_REQUIRE(row_bytes * shape[0] == image.byte_size(), "the PNG data does not convert to ", image);
  RN_RETURN_IF_ERROR(reader.Try([&](png_structp png, png_infop /*info*/) {
    for (int pass = 0; pass < passes; ++pass) {
      for (int64_t y = 0; y < shape[0]; ++y) {
        png_read_row(png, image.data<uint8_t>() + y * row_bytes, nullptr);
      }
    }
    png_read_end(png, nullptr);
  }));
  if (type == DType::kUInt16 && std::endian::native == std::endian::little) {
    for (uint16_t& value : image.flat<uint16_t>()) value = std::rotl(value, 8);
  }
  return image;
}

}  // namespace runnel
