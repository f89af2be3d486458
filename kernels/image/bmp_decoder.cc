// BMP files: with a palette, whose indices may be run-length encoded, or with colors in bit fields.
#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <vector>

#include "core/base/arithmetic.h"
#include "kernels/common/bytes/byte_reader.h"
#include "kernels/image/decoders.h"

namespace runnel {
namespace {

using Rgba = std::array<uint8_t, 4>;

constexpr uint32_t kUncompressed = 0;
constexpr uint32_t kRuns8 = 1;
constexpr uint32_t kRuns4 = 2;
constexpr uint32_t kBitFields = 3;
constexpr uint32_t kBitFieldsWithAlpha = 6;

constexpr int64_t kFileHeaderSize = 14;
// The sizes of some versions of the header that follows.
constexpr int64_t kCoreHeaderSize = 12;
constexpr int64_t kInfoHeaderSize = 40;
constexpr int64_t kHeaderSizeWithAlpha = 56;

struct Header {
  int64_t pixels_offset = 0;
  int64_t size = 0;
  int64_t width = 0;
  int64_t height = 0;
  bool is_top_down = false;
  int bits = 0;
  uint32_t compression = kUncompressed;
  int64_t used_colors = 0;             // Zero means as many as the bits allow.
  std::array<uint32_t, 4> masks = {};  // Of red, green, blue and alpha.

  bool has_palette() const { return bits <= 8; }
  bool has_runs() const { return compression == kRuns8 || compression == kRuns4; }
  bool has_masks() const { return compression == kBitFields || compression == kBitFieldsWithAlpha; }
};

Status CheckFormat(const Header& header) {
  const int bits = header.bits;
  if (header.compression != kUncompressed && !header.has_runs() && !header.has_masks()) {
    return Unimplemented("a BMP image with compression ", header.compression,
                         ", such as an embedded JPEG or PNG file, cannot be decoded");
  }
  RN_REQUIRE(bits == 24 || (bits <= 32 && std::has_single_bit(static_cast<unsigned>(bits))),
             "a BMP image must have 1, 2, 4, 8, 16, 24 or 32 bits a pixel, but has ", bits);
  const bool fits = header.has_runs() ? bits == (header.compression == kRuns8 ? 8 : 4)
                                      : !header.has_masks() || !header.has_palette();
  RN_REQUIRE(fits, "a BMP image of ", bits, " bits a pixel cannot have compression ",
             header.compression);
  RN_REQUIRE(header.width > 0 && header.height > 0, "a BMP image cannot have the size ",
             header.height, " by ", header.width);
  for (const uint32_t mask : header.masks) {
    RN_REQUIRE(std::countl_zero(mask) + std::popcount(mask) + std::countr_zero(mask) >= 32 &&
                   static_cast<int>(std::bit_width(mask)) <= std::max(bits, 8),
               "the BMP mask ", mask, " is not one run of a pixel's ", bits, " bits");
  }
  return OkStatus();
}

StatusOr<Header> ReadHeader(std::string_view file) {
  ByteReader reader(file);
  Header header;
  reader.Bytes(10);  // The signature, the file's size, and reserved fields.
  header.pixels_offset = reader.Unsigned(4);
  header.size = reader.Unsigned(4);
  const size_t dimension_bytes = header.size == kCoreHeaderSize ? 2 : 4;
  header.width = static_cast<int32_t>(reader.Unsigned(dimension_bytes));
  const int64_t signed_height = static_cast<int32_t>(reader.Unsigned(dimension_bytes));
  header.height = std::abs(signed_height);
  header.is_top_down = signed_height < 0;
  reader.Bytes(2);  // The number of planes.
  header.bits = static_cast<int>(reader.Unsigned(2));
  if (header.size >= kInfoHeaderSize) {
    header.compression = reader.Unsigned(4);
    reader.Bytes(12);  // The size of the pixels, and the resolution.
    header.used_colors = reader.Unsigned(4);
    reader.Bytes(4);  // How many colors are important.
  }
  if (header.has_masks()) {
    const bool has_alpha =
        header.compression == kBitFieldsWithAlpha || header.size >= kHeaderSizeWithAlpha;
    for (int i = 0; i < (has_alpha ? 4 : 3); ++i) header.masks[i] = reader.Unsigned(4);
  } else if (header.bits == 16) {
    header.masks = {0x7c00, 0x03e0, 0x001f, 0};
  } else if (!header.has_palette()) {
    header.masks = {0xff0000, 0xff00, 0xff, header.bits == 32 ? 0xff000000 : 0};
  }
  RN_REQUIRE(!reader.ran_out(), "the BMP data ends within its header, after ", file.size(),
             " bytes");
  RN_RETURN_IF_ERROR(CheckFormat(header));
  return header;
}

// The palette lies between the header and the pixels. Without one, indices are levels of gray.
std::vector<Rgba> ReadPalette(const Header& header, std::string_view file) {
  const int64_t levels = int64_t{1} << header.bits;
  const size_t entry_size = header.size == kCoreHeaderSize ? 3 : 4;
  ByteReader reader(file.substr(0, header.pixels_offset));
  reader.Bytes(kFileHeaderSize + (header.size < kCoreHeaderSize ? kInfoHeaderSize : header.size));
  const int64_t count = header.used_colors == 0 ? levels : std::min(levels, header.used_colors);
  std::vector<Rgba> palette;
  while (std::ssize(palette) < count && reader.remaining() >= entry_size) {
    const std::string_view entry = reader.Bytes(entry_size);
    const auto byte = [&](int i) { return static_cast<uint8_t>(entry[i]); };
    palette.push_back({byte(2), byte(1), byte(0), 255});
  }
  if (!palette.empty()) return palette;
  for (int64_t level = 0; level < levels; ++level) {
    const auto gray = static_cast<uint8_t>(level * 255 / (levels - 1));
    palette.push_back({gray, gray, gray, 255});
  }
  return palette;
}

// Index number `x` of those that are packed into `bytes`, from the high bits of each byte down.
uint8_t PackedIndex(std::string_view bytes, int bits, int64_t x) {
  const auto byte = static_cast<uint8_t>(bytes[x * bits / 8]);
  return byte >> (8 - bits - x * bits % 8) & ((1 << bits) - 1);
}

// Undoes the run-length encoding: gives an index for each pixel, in the order of the stored rows.
// Pixels that the runs skip have index 0, and runs end at the image's edge.
StatusOr<std::vector<uint8_t>> ExpandRuns(const Header& header, std::string_view data) {
  constexpr uint32_t kEndOfRow = 0;
  constexpr uint32_t kEndOfImage = 1;
  constexpr uint32_t kMove = 2;
  std::vector<uint8_t> indices(header.width * header.height);
  ByteReader reader(data);
  int64_t x = 0;
  int64_t row = 0;
  const auto put = [&](uint8_t index) {
    if (x < header.width) indices[row * header.width + x] = index;
    ++x;
  };
  while (row < header.height && (row + 1 < header.height || x < header.width)) {
    const uint32_t repeats = reader.Unsigned(1);
    const std::string_view second = reader.Bytes(1);
    RN_REQUIRE(!reader.ran_out(), "the runs of the BMP image end in row ", row);
    const uint32_t code = static_cast<uint8_t>(second[0]);
    if (repeats > 0) {
      const uint32_t period = 8 / header.bits;
      for (uint32_t i = 0; i < repeats; ++i) put(PackedIndex(second, header.bits, i % period));
    } else if (code == kEndOfImage) {
      break;
    } else if (code == kEndOfRow) {
      x = 0;
      ++row;
    } else if (code == kMove) {
      x += reader.Unsigned(1);
      row += reader.Unsigned(1);
    } else {  // So many indices follow, filled out to an even number of bytes.
      const std::string_view literal = reader.Bytes(CeilDiv(int64_t{code} * header.bits, 16) * 2);
      RN_REQUIRE(!reader.ran_out(), "the runs of the BMP image end in row ", row);
      for (uint32_t i = 0; i < code; ++i) put(PackedIndex(literal, header.bits, i));
    }
  }
  return indices;
}

// The field of a pixel under `mask`, stretched to span a byte.
uint8_t Field(uint32_t pixel, uint32_t mask, uint8_t if_absent) {
  if (mask == 0) return if_absent;
  const int shift = std::countr_zero(mask);
  const uint64_t value = (pixel & mask) >> shift;
  const uint64_t largest = mask >> shift;
  return largest == 255 ? value : (value * 255 + largest / 2) / largest;
}

// Makes the image from color_at(stored row, x).
template <typename ColorAt>
Tensor Paint(const Header& header, int channels, const ColorAt& color_at) {
  Tensor image(DType::kUInt8, {header.height, header.width, channels});
  auto* out = image.data<uint8_t>();
  for (int64_t y = 0; y < header.height; ++y) {
    const int64_t row = header.is_top_down ? y : header.height - 1 - y;
    for (int64_t x = 0; x < header.width; ++x) {
      const Rgba color = color_at(row, x);
      if (channels == 1) {
        *out++ = Luminance(color[0], color[1], color[2]);
      } else {
        for (int c = 0; c < channels; ++c) *out++ = color[c];
      }
    }
  }
  return image;
}

// Gives one channel, unless asked for more, if the palette is all gray.
template <typename IndexAt>
StatusOr<Tensor> PaintFromPalette(const Header& header, std::string_view file, int channels,
                                  const IndexAt& index_at) {
  const std::vector<Rgba> palette = ReadPalette(header, file);
  const auto is_gray = [](const Rgba& color) {
    return color[0] == color[1] && color[1] == color[2];
  };
  if (channels == 0) channels = std::ranges::all_of(palette, is_gray) ? 1 : 3;
  size_t largest = 0;
  Tensor image = Paint(header, channels, [&](int64_t row, int64_t x) {
    const size_t index = index_at(row, x);
    largest = std::max(largest, index);
    return index < palette.size() ? palette[index] : Rgba();
  });
  RN_REQUIRE(largest < palette.size(), "the BMP image uses color ", largest, " of a palette of ",
             palette.size());
  return image;
}

}  // namespace

StatusOr<Tensor> DecodeBmp(std::string_view file, int channels) {
  RN_ASSIGN_OR_RETURN(const Header header, ReadHeader(file));
  const int64_t row_bytes = header.has_runs() ? 0 : CeilDiv(header.width * header.bits, 32) * 4;
  const int64_t needed =
      SaturatingAdd(header.pixels_offset, SaturatingMul(row_bytes, header.height));
  RN_REQUIRE(needed <= std::ssize(file), "the BMP image needs ", needed, " bytes, but has ",
             file.size());
  const std::string_view data = file.substr(header.pixels_offset);

  if (header.has_runs()) {
    RN_RETURN_IF_ERROR(CheckPixelCount(header.width * header.height, file));
    RN_ASSIGN_OR_RETURN(const std::vector<uint8_t> indices, ExpandRuns(header, data));
    return PaintFromPalette(header, file, channels, [&](int64_t row, int64_t x) {
      return indices[row * header.width + x];
    });
  }
  if (header.has_palette()) {
    return PaintFromPalette(header, file, channels, [&](int64_t row, int64_t x) {
      return PackedIndex(data.substr(row * row_bytes), header.bits, x);
    });
  }
  const std::array<uint32_t, 4> masks = header.masks;
  const int64_t pixel_bytes = header.bits / 8;
  if (channels == 0) channels = header.bits == 32 || masks[3] != 0 ? 4 : 3;
  // Nearly all files have whole bytes of blue, green and red, which need no arithmetic.
  const bool has_plain_bytes = !header.has_masks() && header.bits >= 24;
  return Paint(header, channels, [&](int64_t row, int64_t x) -> Rgba {
    const char* bytes = data.data() + row * row_bytes + x * pixel_bytes;
    const auto byte = [&](int i) { return static_cast<uint8_t>(bytes[i]); };
    if (has_plain_bytes)
      return {byte(2), byte(1), byte(0), pixel_bytes == 4 ? byte(3) : uint8_t{255}};
    const uint32_t pixel = ByteReader(std::string_view(bytes, pixel_bytes)).Unsigned(pixel_bytes);
    return {Field(pixel, masks[0], 0), Field(pixel, masks[1], 0), Field(pixel, masks[2], 0),
            Field(pixel, masks[3], 255)};
  });
}

}  // namespace runnel
