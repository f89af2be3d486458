// The geometry of slices, their text form and their keys.
#include "core/formats/tensor_slice.h"

#include <algorithm>
#include <bit>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "core/base/arithmetic.h"

namespace runnel {
namespace {

// Keys are made of codes that sort as their values do.

// The number of bytes, then the bytes, most significant first.
void AppendOrderedUnsigned(std::string& key, uint64_t value) {
  const int64_t size = CeilDiv(std::bit_width(value), 8);
  key += static_cast<char>(size);
  for (int64_t i = size - 1; i >= 0; --i) key += static_cast<char>(value >> (8 * i));
}

// Two's complement in as few bytes as leave one leading bit for each, and those bits inverted.
void AppendOrderedSigned(std::string& key, int64_t value) {
  const auto magnitude = static_cast<uint64_t>(value < 0 ? ~value : value);
  const int64_t size = CeilDiv(std::bit_width(magnitude) + 1, 7);
  const __int128 code = value ^ (((__int128{1} << size) - 1) << (7 * size));
  for (int64_t i = size - 1; i >= 0; --i) key += static_cast<char>(code >> (8 * i));
}

void AppendOrderedString(std::string& key, std::string_view text) {
  for (const char byte : text) {
    key += byte;
    if (byte == '\x00' || byte == '\xff') key += static_cast<char>(~byte);
  }
  key += {'\x00', '\x01'};
}

// The axis along which the slices have the most different starts.
int MostDividedAxis(std::span<const TensorSlice> slices) {
  std::vector<size_t> counts;
  for (int axis = 0; axis < slices[0].starts().rank(); ++axis) {
    std::set<int64_t> starts;
    for (const TensorSlice& slice : slices) starts.insert(slice.starts()[axis]);
    counts.push_back(starts.size());
  }
  return static_cast<int>(std::ranges::max_element(counts) - counts.begin());
}

}  // namespace

StatusOr<TensorSlice> TensorSlice::Create(const Shape& full_shape, Shape starts, Shape lengths) {
  RN_RETURN_IF_ERROR(CountElements(full_shape).status());
  RN_REQUIRE(starts.rank() == full_shape.rank() && lengths.rank() == full_shape.rank(),
             "a slice of rank ", starts.rank(), " does not fit the shape ", full_shape);
  for (int i = 0; i < full_shape.rank(); ++i) {
    const int64_t length = lengths[i] == kWholeDim ? full_shape[i] : lengths[i];
    RN_REQUIRE(starts[i] >= 0 && length >= 0 && length <= full_shape[i] - starts[i],
               "the slice at ", starts, " of size ", lengths, " is outside the shape ", full_shape);
  }
  TensorSlice slice;
  slice.full_shape_ = full_shape;
  slice.starts_ = std::move(starts);
  slice.lengths_ = std::move(lengths);
  return slice;
}

TensorSlice TensorSlice::Whole(const Shape& full_shape) {
  TensorSlice slice;
  slice.full_shape_ = full_shape;
  slice.starts_ = Shape::Filled(full_shape.rank(), 0);
  slice.lengths_ = Shape::Filled(full_shape.rank(), kWholeDim);
  return slice;
}

StatusOr<std::optional<TensorSlice>> TensorSlice::Parse(std::string_view text) {
  if (text.empty()) return std::optional<TensorSlice>();
  const auto malformed = [&] {
    return InvalidArgument("expected a shape and a slice such as '4 6 0,2:-', got '", text, "'");
  };
  std::vector<std::string_view> words = absl::StrSplit(text, ' ');
  if (words.size() < 2) return malformed();
  Shape starts;
  Shape lengths;
  for (const std::string_view extent : absl::StrSplit(words.back(), ':', absl::SkipEmpty())) {
    starts.push_back(0);
    lengths.push_back(kWholeDim);
    if (extent == "-") continue;
    const size_t comma = extent.find(',');
    if (comma == std::string_view::npos ||
        !absl::SimpleAtoi(extent.substr(0, comma), &starts.back()) ||
        !absl::SimpleAtoi(extent.substr(comma + 1), &lengths.back()) || lengths.back() <= 0) {
      return malformed();
    }
  }
  words.pop_back();
  Shape full_shape;
  for (const std::string_view word : words) {
    full_shape.push_back(0);
    if (!absl::SimpleAtoi(word, &full_shape.back())) return malformed();
  }
  RN_ASSIGN_OR_RETURN(TensorSlice slice, Create(full_shape, starts, lengths));
  return std::optional(std::move(slice));
}

Shape TensorSlice::shape() const {
  Shape shape = lengths_;
  for (int i = 0; i < shape.rank(); ++i) {
    if (shape[i] == kWholeDim) shape[i] = full_shape_[i];
  }
  return shape;
}

TensorSlice TensorSlice::Intersect(const TensorSlice& other) const {
  const Shape mine = shape();
  const Shape theirs = other.shape();
  TensorSlice common = *this;
  for (int i = 0; i < mine.rank(); ++i) {
    const int64_t end = std::min(starts_[i] + mine[i], other.starts_[i] + theirs[i]);
    common.starts_[i] = std::max(starts_[i], other.starts_[i]);
    common.lengths_[i] = std::max<int64_t>(end - common.starts_[i], 0);
  }
  return common;
}

std::string TensorSlice::Key(std::string_view name) const {
  std::string key;
  AppendOrderedUnsigned(key, 0);
  AppendOrderedString(key, name);
  AppendOrderedUnsigned(key, starts_.size());
  for (int i = 0; i < starts_.rank(); ++i) {
    AppendOrderedSigned(key, starts_[i]);
    AppendOrderedSigned(key, lengths_[i]);
  }
  return key;
}

void AppendText(std::string& out, const TensorSlice& slice) {
  out += StrJoin(slice.full_shape(), " ");
  for (int i = 0; i < slice.starts().rank(); ++i) {
    out += i == 0 ? ' ' : ':';
    const int64_t length = slice.lengths()[i];
    out += length == kWholeDim ? "-" : StrCat(slice.starts()[i], ",", length);
  }
}

// Sorts the slices along one axis, and compares each only with those that start before it ends.
Status CheckApart(std::span<const TensorSlice> slices) {
  if (slices.size() < 2) return OkStatus();
  RN_REQUIRE(!slices[0].full_shape().empty(), "a scalar has ", slices.size(), " slices");
  const int axis = MostDividedAxis(slices);
  const auto start_of = [&](const TensorSlice& slice) { return slice.starts()[axis]; };
  std::vector<TensorSlice> sorted(slices.begin(), slices.end());
  std::ranges::sort(sorted, {}, start_of);
  for (auto slice = sorted.begin(); slice != sorted.end(); ++slice) {
    const int64_t end = start_of(*slice) + slice->shape()[axis];
    for (auto later = slice + 1; later != sorted.end() && start_of(*later) < end; ++later) {
      RN_REQUIRE(slice->Intersect(*later).shape().num_elements() == 0, "the slices '", *slice,
                 "' and '", *later, "' overlap");
    }
  }
  return OkStatus();
}

void CopyOverlap(const TensorSlice& from_slice, const Tensor& from, const TensorSlice& to_slice,
                 Tensor& to) {
  const TensorSlice common = from_slice.Intersect(to_slice);
  const Shape shape = common.shape();
  const int64_t count = shape.num_elements();
  const int64_t row_length = shape.empty() ? 1 : shape.back();
  const Shape from_strides = from.shape().Strides();
  const Shape to_strides = to.shape().Strides();
  for (int64_t first = 0; first < count; first += row_length) {
    int64_t from_index = 0;
    int64_t to_index = 0;
    int64_t rest = first;
    for (int i = shape.rank() - 1; i >= 0; --i) {
      const int64_t position = common.starts()[i] + rest % shape[i];
      rest /= shape[i];
      from_index += (position - from_slice.starts()[i]) * from_strides[i];
      to_index += (position - to_slice.starts()[i]) * to_strides[i];
    }
    CopyElements(from, from_index, to, to_index, row_length);
  }
}

}  // namespace runnel
