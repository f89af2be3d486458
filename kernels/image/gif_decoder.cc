// GIF files. Each frame is drawn over the one before it, the first over black.
#include <algorithm>
#include <bit>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "kernels/image/byte_reader.h"
#include "kernels/image/decoders.h"

namespace runnel {
namespace {

struct Frame {
  int64_t left = 0;
  int64_t top = 0;
  int64_t width = 0;
  int64_t height = 0;
  bool is_interlaced = false;
  std::optional<uint8_t> transparent_index;
  std::string_view palette;  // Red, green and blue for each index.
  int index_bits = 0;
  std::string compressed;
};

// Joins a run of blocks, each of which starts with its length.
std::string ReadBlocks(ByteReader& reader) {
  std::string joined;
  while (const uint32_t length = reader.Unsigned(1)) joined += reader.Bytes(length);
  return joined;
}

std::string_view ReadPalette(ByteReader& reader, uint32_t flags, std::string_view otherwise) {
  return (flags & 0x80) != 0 ? reader.Bytes(size_t{6} << (flags & 7)) : otherwise;
}

StatusOr<std::vector<Frame>> ReadFrames(std::string_view file) {
  constexpr uint32_t kGraphicControl = 0xf9;
  ByteReader reader(file);
  reader.Bytes(10);  // The signature, and the size of the screen.
  const uint32_t screen_flags = reader.Unsigned(1);
  reader.Bytes(2);  // The background color and the aspect ratio.
  const std::string_view global_palette = ReadPalette(reader, screen_flags, {});

  std::vector<Frame> frames;
  Frame frame;
  for (uint32_t kind = reader.Unsigned(1); kind != ';'; kind = reader.Unsigned(1)) {
    RN_REQUIRE(!reader.ran_out(), "the GIF data ends early");
    if (kind == '!') {
      const uint32_t label = reader.Unsigned(1);
      const std::string extension = ReadBlocks(reader);
      if (label == kGraphicControl && extension.size() >= 4 && (extension[0] & 1) != 0) {
        frame.transparent_index = extension[3];
      }
      continue;
    }
    RN_REQUIRE(kind == ',', "the GIF data has a block of the unknown kind ", kind);
    for (int64_t* field : {&frame.left, &frame.top, &frame.width, &frame.height}) {
      *field = reader.Unsigned(2);
    }
    const uint32_t flags = reader.Unsigned(1);
    frame.is_interlaced = (flags & 0x40) != 0;
    frame.palette = ReadPalette(reader, flags, global_palette);
    frame.index_bits = static_cast<int>(reader.Unsigned(1));
    frame.compressed = ReadBlocks(reader);
    frames.push_back(std::exchange(frame, {}));
  }
  RN_REQUIRE(!frames.empty(), "the GIF data holds no image");
  return frames;
}

// Undoes the LZW compression of a frame's color indices.
StatusOr<std::string> Decompress(const Frame& frame) {
  RN_REQUIRE(frame.index_bits >= 1 && frame.index_bits <= 8, "a GIF frame cannot have ",
             frame.index_bits, " bits a pixel");
  constexpr int kMaxCodeBits = 12;
  // Each code beyond the reserved ones stands for a piece of what has been produced already.
  struct Piece {
    size_t start;
    size_t length;
  };
  std::vector<Piece> pieces;
  const uint32_t clear_code = 1U << frame.index_bits;
  const uint32_t first_piece_code = clear_code + 2;
  const auto count = static_cast<size_t>(frame.width * frame.height);

  ByteReader reader(frame.compressed);
  std::string indices;
  uint32_t pending = 0;
  int pending_bits = 0;
  while (indices.size() < count) {
    const size_t num_codes = first_piece_code + pieces.size();
    const int code_bits = std::min<int>(std::bit_width(num_codes - 1), kMaxCodeBits);
    for (; pending_bits < code_bits; pending_bits += 8)
      pending |= reader.Unsigned(1) << pending_bits;
    const uint32_t code = pending & ((1U << code_bits) - 1);
    pending >>= code_bits;
    pending_bits -= code_bits;
    RN_REQUIRE(!reader.ran_out() && code != clear_code + 1, "a GIF frame ends after ",
               indices.size(), " of its ", count, " pixels");
    RN_REQUIRE(code < num_codes, "a GIF frame uses the undefined code ", code);
    if (code == clear_code) {
      pieces.clear();
      continue;
    }
    const size_t start = indices.size();
    if (code < clear_code) {
      indices.push_back(static_cast<char>(code));
    } else {  // One at a time, because the latest piece ends with the first index that it adds.
      const Piece piece = pieces[code - first_piece_code];
      for (size_t i = 0; i < piece.length; ++i) indices.push_back(indices[piece.start + i]);
    }
    if (num_codes < 1U << kMaxCodeBits) pieces.push_back({start, indices.size() - start + 1});
  }
  return indices;
}

// The rows of a frame, in the order in which they are stored.
std::vector<int64_t> RowOrder(const Frame& frame) {
  std::vector<int64_t> rows;
  const auto add_pass = [&](int64_t first, int64_t step) {
    for (int64_t row = first; row < frame.height; row += step) rows.push_back(row);
  };
  add_pass(0, frame.is_interlaced ? 8 : 1);
  for (int64_t step = 8; frame.is_interlaced && step > 1; step /= 2) add_pass(step / 2, step);
  return rows;
}

Status Draw(const Frame& frame, Tensor canvas) {
  if (frame.width == 0) return OkStatus();
  RN_ASSIGN_OR_RETURN(const std::string indices, Decompress(frame));
  const int64_t visible_width = std::min(frame.width, canvas.dim(1) - frame.left);
  const char* row_indices = indices.data();
  for (const int64_t row : RowOrder(frame)) {
    const int64_t y = frame.top + row;
    for (int64_t x = 0; x < visible_width && y < canvas.dim(0); ++x) {
      const size_t index = static_cast<uint8_t>(row_indices[x]);
      if (index == frame.transparent_index) continue;
      RN_REQUIRE(3 * index < frame.palette.size(), "a GIF frame uses color ", index,
                 " of a palette of ", frame.palette.size() / 3);
      frame.palette.copy(canvas.bytes() + 3 * (y * canvas.dim(1) + frame.left + x), 3, 3 * index);
    }
    row_indices += frame.width;
  }
  return OkStatus();
}

}  // namespace

StatusOr<Tensor> DecodeGif(std::string_view file, bool first_frame_only) {
  RN_ASSIGN_OR_RETURN(std::vector<Frame> frames, ReadFrames(file));
  if (first_frame_only) frames.resize(1);
  Shape shape = {std::ssize(frames), 0, 0, 3};
  for (const Frame& frame : frames) {
    shape[1] = std::max(shape[1], frame.height);
    shape[2] = std::max(shape[2], frame.width);
  }
  RN_RETURN_IF_ERROR(CheckPixelCount(shape.Product(0, 3), file));
  Tensor images = Tensor::Zeros(DType::kUInt8, shape);
  const int64_t image_size = shape.Product(1);
  for (int64_t i = 0; i < shape[0]; ++i) {
    if (i > 0) CopyElements(images, (i - 1) * image_size, images, i * image_size, image_size);
    RN_RETURN_IF_ERROR(Draw(frames[i], images.Row(i)));
  }
  return images;
}

}  // namespace runnel
