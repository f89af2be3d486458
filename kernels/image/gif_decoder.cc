// GIF files. Each frame is drawn on the screen as the one before it left that. What is transparent
// down to the bottom is black.
#include <algorithm>
#include <bit>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/base/arithmetic.h"
#include "kernels/common/bytes/byte_reader.h"
#include "kernels/image/decoders.h"

namespace runnel {
namespace {

// What becomes of a frame's rectangle before the next frame is drawn. Other values keep it.
constexpr int kRestoreBackground = 2;
constexpr int kRestorePrevious = 3;

constexpr std::string_view kBlack("\0\0\0", 3);

struct Frame {
  int64_t left = 0;
  int64_t top = 0;
  int64_t width = 0;
  int64_t height = 0;
  bool is_interlaced = false;
  int disposal = 0;
  std::optional<uint8_t> transparent_index;
  std::string_view palette;  // Red, green and blue for each index.
  int index_bits = 0;
  std::string compressed;
};

struct Animation {
  int64_t width = 0;
  int64_t height = 0;
  std::string_view background = kBlack;
  std::vector<Frame> frames;

  // The background does not show through a frame that can be transparent.
  std::string_view BackgroundOf(const Frame& frame) const {
    return frame.transparent_index ? kBlack : background;
  }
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

StatusOr<Animation> ReadAnimation(std::string_view file) {
  constexpr uint32_t kGraphicControl = 0xf9;
  ByteReader reader(file);
  Animation animation;
  reader.Bytes(6);  // The signature.
  animation.width = reader.Unsigned(2);
  animation.height = reader.Unsigned(2);
  const uint32_t screen_flags = reader.Unsigned(1);
  const size_t background_index = reader.Unsigned(1);
  reader.Bytes(1);  // The aspect ratio.
  const std::string_view global_palette = ReadPalette(reader, screen_flags, {});
  if (3 * background_index + 3 <= global_palette.size()) {
    animation.background = global_palette.substr(3 * background_index, 3);
  }

  Frame frame;
  for (uint32_t kind = reader.Unsigned(1); kind != ';'; kind = reader.Unsigned(1)) {
    RN_REQUIRE(!reader.ran_out(), "the GIF data ends early");
    if (kind == '!') {
      const uint32_t label = reader.Unsigned(1);
      const std::string extension = ReadBlocks(reader);
      if (label == kGraphicControl && extension.size() >= 4) {
        frame.disposal = extension[0] >> 2 & 7;
        if ((extension[0] & 1) != 0) frame.transparent_index = extension[3];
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
    // Some writers give a screen that is smaller than their frames, or none.
    animation.width = std::max(animation.width, frame.width);
    animation.height = std::max(animation.height, frame.height);
    animation.frames.push_back(std::exchange(frame, {}));
  }
  RN_REQUIRE(!animation.frames.empty(), "the GIF data holds no image");
  return animation;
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

Status Draw(const Frame& frame, std::string_view indices, Tensor canvas) {
  if (indices.empty()) return OkStatus();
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

// Fills a frame's rectangle, as far as that lies on the canvas.
void Fill(const Frame& frame, std::string_view color, Tensor canvas) {
  for (int64_t y = frame.top; y < std::min(frame.top + frame.height, canvas.dim(0)); ++y) {
    for (int64_t x = frame.left; x < std::min(frame.left + frame.width, canvas.dim(1)); ++x) {
      color.copy(canvas.bytes() + 3 * (y * canvas.dim(1) + x), 3);
    }
  }
}

// Every frame gives a whole screen, however little it changes. So a file's size bounds neither a
// recording nor a small picture on a large screen, and those have limits of their own.
Status CheckSize(const Animation& animation, std::string_view file) {
  constexpr int64_t kMaxUnbackedPixels = int64_t{1} << 24;
  constexpr int64_t kMaxRecordedPixels = int64_t{1} << 32;
  constexpr int64_t kMaxScreenPerDrawnPixel = 4;
  const int64_t screen = animation.width * animation.height;
  const int64_t pixels = SaturatingMul(screen, std::ssize(animation.frames));
  int64_t drawn = 0;
  for (const Frame& frame : animation.frames) {
    drawn = SaturatingAdd(drawn, frame.width * frame.height);
  }
  RN_RETURN_IF_ERROR(CheckPixelCount(drawn, file));
  if (pixels <= kMaxUnbackedPixels || CheckPixelCount(pixels, file).ok()) return OkStatus();
  RN_REQUIRE(screen / kMaxScreenPerDrawnPixel <= drawn, "the GIF image claims screens of ", pixels,
             " pixels in all, but draws only ", drawn);
  RN_REQUIRE(pixels <= kMaxRecordedPixels, "the ", animation.frames.size(),
             " frames of the GIF image have ", pixels, " pixels, but the limit is ",
             kMaxRecordedPixels);
  return OkStatus();
}

}  // namespace

StatusOr<Tensor> DecodeGif(std::string_view file, bool first_frame_only) {
  RN_ASSIGN_OR_RETURN(Animation animation, ReadAnimation(file));
  std::vector<Frame>& frames = animation.frames;
  if (first_frame_only) frames.resize(1);
  RN_RETURN_IF_ERROR(CheckSize(animation, file));
  // The frames prove their sizes before the screens are allocated.
  std::vector<std::string> indices(frames.size());
  for (size_t i = 0; i < frames.size(); ++i) {
    if (frames[i].width == 0) continue;
    RN_ASSIGN_OR_RETURN(indices[i], Decompress(frames[i]));
  }

  Tensor images(DType::kUInt8, {std::ssize(frames), animation.height, animation.width, 3});
  Tensor screen(DType::kUInt8, images.shape().Slice(1));
  const int64_t size = screen.num_elements();
  Fill({.width = animation.width, .height = animation.height}, animation.BackgroundOf(frames[0]),
       screen);
  for (int64_t i = 0; i < std::ssize(frames); ++i) {
    const Frame& frame = frames[i];
    CopyElements(screen, 0, images, i * size, size);
    RN_RETURN_IF_ERROR(Draw(frame, indices[i], images.Row(i)));
    if (frame.disposal == kRestoreBackground) {
      Fill(frame, animation.BackgroundOf(frame), screen);
    } else if (frame.disposal != kRestorePrevious) {
      RN_RETURN_IF_ERROR(Draw(frame, indices[i], screen));
    }
  }
  return images;
}

}  // namespace runnel
