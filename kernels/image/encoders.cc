// Writing through libjpeg-turbo and libpng. Both report errors by longjmp, so the functions that
// call them hold nothing that has a destructor.
#include "kernels/image/encoders.h"

// clang-format off
#include <cstdio>  // jpeglib.h relies on this coming first.
#include <jpeglib.h>
// clang-format on
#include <png.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <csetjmp>
#include <new>

namespace runnel {
namespace {

// No exception may pass through the libraries.
bool TryAppend(std::string& file, const unsigned char* bytes, size_t count) noexcept {
  try {
    file.append(reinterpret_cast<const char*>(bytes), count);
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

class JpegWriter {
 public:
  JpegWriter() {
    info_.err = jpeg_std_error(&errors_);
    info_.client_data = this;
    errors_.error_exit = [](j_common_ptr info) {
      std::longjmp(static_cast<JpegWriter*>(info->client_data)->on_error_, 1);
    };
    errors_.emit_message = [](j_common_ptr /*info*/, int /*level*/) {};
    destination_.init_destination = [](j_compress_ptr info) { Flush(info, 0); };
    destination_.empty_output_buffer = [](j_compress_ptr info) -> boolean {
      Flush(info, kChunkSize);
      return TRUE;
    };
    destination_.term_destination = [](j_compress_ptr info) {
      Flush(info, kChunkSize - info->dest->free_in_buffer);
    };
  }
  JpegWriter(const JpegWriter&) = delete;
  JpegWriter& operator=(const JpegWriter&) = delete;
  ~JpegWriter() { jpeg_destroy_compress(&info_); }

  // `marker` is the contents of an APP1 segment, if any.
  StatusOr<std::string> Write(const Tensor& image, const JpegSettings& settings,
                              std::string_view marker) {
    errno = 0;
    if (setjmp(on_error_) != 0) {
      if (errno == ENOMEM) throw std::bad_alloc();
      char message[JMSG_LENGTH_MAX];
      errors_.format_message(reinterpret_cast<j_common_ptr>(&info_), message);
      return Internal("cannot encode ", image, " as JPEG: ", std::string_view(message));
    }
    Configure(image, settings);
    jpeg_start_compress(&info_, TRUE);
    if (!marker.empty()) {
      jpeg_write_marker(&info_, JPEG_APP0 + 1, reinterpret_cast<const JOCTET*>(marker.data()),
                        marker.size());
    }
    for (int64_t y = 0; y < image.dim(0); ++y) {
      auto* row = const_cast<JSAMPLE*>(image.data<JSAMPLE>()) + y * image.dim(1) * image.dim(2);
      jpeg_write_scanlines(&info_, &row, 1);
    }
    jpeg_finish_compress(&info_);
    return std::move(file_);
  }

 private:
  static constexpr size_t kChunkSize = 4096;

  static void Flush(j_compress_ptr info, size_t count) {
    JpegWriter& writer = *static_cast<JpegWriter*>(info->client_data);
    if (!TryAppend(writer.file_, writer.chunk_, count)) std::longjmp(writer.on_error_, 1);
    info->dest->next_output_byte = writer.chunk_;
    info->dest->free_in_buffer = kChunkSize;
  }

  void Configure(const Tensor& image, const JpegSettings& settings) {
    constexpr int64_t kTooLarge = JPEG_MAX_DIMENSION + 1;
    jpeg_create_compress(&info_);
    info_.dest = &destination_;
    info_.image_height = std::min(image.dim(0), kTooLarge);
    info_.image_width = std::min(image.dim(1), kTooLarge);
    info_.input_components = static_cast<int>(image.dim(2));
    info_.in_color_space = image.dim(2) == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&info_);
    info_.optimize_coding = settings.optimize_size ? TRUE : FALSE;
    info_.density_unit = settings.density_in_inches ? 1 : 2;
    info_.X_density = settings.x_density;
    info_.Y_density = settings.y_density;
    jpeg_set_quality(&info_, settings.quality, TRUE);
    if (settings.progressive) jpeg_simple_progression(&info_);
    if (!settings.chroma_downsampling) {
      info_.comp_info[0].h_samp_factor = info_.comp_info[0].v_samp_factor = 1;
    }
  }

  jpeg_compress_struct info_ = {};
  jpeg_error_mgr errors_ = {};
  jpeg_destination_mgr destination_ = {};
  std::jmp_buf on_error_;
  JOCTET chunk_[kChunkSize];
  std::string file_;
};

class PngWriter {
 public:
  PngWriter()
      : png_(png_create_write_struct(
            PNG_LIBPNG_VER_STRING, nullptr,
            [](png_structp png, png_const_charp /*message*/) { png_longjmp(png, 1); },
            [](png_structp /*png*/, png_const_charp /*message*/) {})),
        info_(png_create_info_struct(png_)) {}
  PngWriter(const PngWriter&) = delete;
  PngWriter& operator=(const PngWriter&) = delete;
  ~PngWriter() { png_destroy_write_struct(&png_, &info_); }

  StatusOr<std::string> Write(const Tensor& image, int compression) {
    if (info_ == nullptr) throw std::bad_alloc();
    errno = 0;
    if (setjmp(png_jmpbuf(png_)) != 0) {
      if (errno == ENOMEM) throw std::bad_alloc();
      return Internal("cannot encode ", image, " as PNG");
    }
    WriteRows(image, compression);
    return std::move(file_);
  }

 private:
  static void Append(png_structp png, png_bytep bytes, size_t count) {
    if (!TryAppend(*static_cast<std::string*>(png_get_io_ptr(png)), bytes, count)) {
      png_error(png, "out of memory");
    }
  }

  void WriteRows(const Tensor& image, int compression) {
    constexpr int kColorTypes[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                   PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    constexpr int64_t kTooLarge = int64_t{PNG_UINT_31_MAX} + 1;
    const int bits = image.dtype() == DType::kUInt16 ? 16 : 8;
    png_set_write_fn(png_, &file_, Append, [](png_structp /*png*/) {});
    png_set_compression_level(png_, compression);
    png_set_compression_mem_level(png_, 9);
    png_set_IHDR(png_, info_, std::min(image.dim(1), kTooLarge), std::min(image.dim(0), kTooLarge),
                 bits, kColorTypes[image.dim(2) - 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png_, info_);
    if (bits == 16 && std::endian::native == std::endian::little) png_set_swap(png_);
    const size_t row_size = image.byte_size() / image.dim(0);
    for (int64_t y = 0; y < image.dim(0); ++y) {
      png_write_row(png_, image.data<png_byte>() + y * row_size);
    }
    png_write_end(png_, nullptr);
  }

  png_structp png_;
  png_infop info_;
  std::string file_;
};

}  // namespace

StatusOr<std::string> EncodeJpeg(const Tensor& image, const JpegSettings& settings) {
  std::string marker;
  if (!settings.xmp_metadata.empty()) {
    marker = StrCat("http://ns.adobe.com/xap/1.0/", '\0', settings.xmp_metadata);
  }
  return JpegWriter().Write(image, settings, marker);
}

StatusOr<std::string> EncodePng(const Tensor& image, int compression) {
  return PngWriter().Write(image, compression);
}

}  // namespace runnel
