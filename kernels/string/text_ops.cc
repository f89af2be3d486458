// Ops that measure, recase and cut single strings.
#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <vector>

#include "absl/strings/ascii.h"
#include "core/op/op.h"
#include "kernels/common/movement/strided_copy.h"
#include "kernels/string/ascii.h"
#include "kernels/string/map_strings.h"
#include "kernels/string/unicode.h"

namespace runnel {
namespace {

// What positions and lengths count.
class Unit {
 public:
  explicit Unit(const AttrMap& attrs) : is_byte_(attrs["unit"].AsString() == "BYTE") {}

  bool is_byte() const { return is_byte_; }

  int64_t Count(std::string_view text) const {
    return std::ssize(text) - (is_byte_ ? 0 : std::ranges::count_if(text, IsUtf8Continuation));
  }

  // The number of bytes in the first `count` units, or in all if there are fewer.
  size_t PrefixSize(std::string_view text, uint64_t count) const {
    if (is_byte_) return std::min<size_t>(count, text.size());
    size_t size = 0;
    for (; count > 0 && size < text.size(); --count) {
      ++size;
      while (size < text.size() && IsUtf8Continuation(text[size])) ++size;
    }
    return size;
  }

 private:
  bool is_byte_;
};

// A string with a mark at every few units, so that finding a position does not read all of it.
class MarkedText {
 public:
  static constexpr int64_t kSpacing = 64;

  MarkedText(std::string_view text, Unit unit) : unit_(unit), count_(unit.Count(text)) {
    marks_.reserve(count_ / kSpacing + 1);
    for (int64_t position = 0; position <= count_; position += kSpacing) {
      marks_.push_back(text);
      text.remove_prefix(unit.PrefixSize(text, kSpacing));
    }
  }

  int64_t count() const { return count_; }

  // The text from a position on, which is from 0 to count().
  std::string_view From(int64_t position) const {
    const std::string_view text = marks_[position / kSpacing];
    return text.substr(unit_.PrefixSize(text, position % kSpacing));
  }

 private:
  Unit unit_;
  int64_t count_;
  std::vector<std::string_view> marks_;
};

Status StringLength(KernelContext& context) {
  const Unit unit(context.attrs());
  return MapStrings<int32_t>(context, [&](std::string_view text) { return unit.Count(text); });
}

// Changes the ASCII letters from kFirst on, or applies kUtf8.
template <char kFirst, std::string (*kUtf8)(std::string_view)>
Status ChangeCase(KernelContext& context) {
  const std::string& encoding = context.attrs()["encoding"].AsString();
  RN_REQUIRE(encoding.empty() || encoding == "utf-8", "encoding must be '' or 'utf-8', but is '",
             encoding, "'");
  return FillFromStrings<TString>(context, [&](std::string_view text, TString& out) {
    if (encoding.empty() || AsciiPrefixSize(text) == text.size()) {
      CopyRecased(text, kFirst, out.ResizeUninitialized(text.size()));
    } else {
      out = kUtf8(text);
    }
  });
}

Status StringStrip(KernelContext& context) {
  return MapStrings<TString>(
      context, [](std::string_view text) { return absl::StripAsciiWhitespace(text); });
}

Status SubstrShape(ShapeContext& context) {
  const StatusOr<PartialShape> cuts = MergeShapes(context.input(1), context.input(2));
  RN_REQUIRE(cuts.ok(), "pos and len must have one shape, but have ", context.input(1), " and ",
             context.input(2));
  RN_ASSIGN_OR_RETURN(const PartialShape shape, BroadcastShapes(context.input(0), *cuts));
  context.set_output(0, shape);
  return OkStatus();
}

Status Substr(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  Tensor& output = context.output(0);
  // A single number is not repeated, but read again.
  const auto broadcast = [&](const Tensor& input) {
    Tensor numbers = Converted(input, DType::kInt64);
    if (input.num_elements() == 1) return numbers;
    return BoxOf(numbers, Layout::Broadcast(input.shape(), output.rank()), output.shape(),
                 context.threads());
  };
  const auto reader_of = [](const Tensor& numbers) {
    return [all = numbers.data<int64_t>(), step = numbers.num_elements() == 1 ? 0 : 1](int64_t i) {
      return all[i * step];
    };
  };
  // Broadcasting the strings themselves would copy a long one for each of its pieces.
  const Tensor& texts = context.input(0);
  const bool repeats_texts = output.num_elements() > texts.num_elements();
  Tensor sources(DType::kInt64, repeats_texts ? texts.shape() : Shape());
  if (repeats_texts) {
    std::iota(sources.flat<int64_t>().begin(), sources.flat<int64_t>().end(), int64_t{0});
    sources = broadcast(sources);
  }
  const Tensor positions = broadcast(context.input(1));
  const Tensor lengths = broadcast(context.input(2));
  const Unit unit(context.attrs());
  std::unordered_map<int64_t, MarkedText> marked_texts;
  const auto source_at = reader_of(sources);
  const auto position_at = reader_of(positions);
  const auto length_at = reader_of(lengths);
  const TString* wholes = texts.data<TString>();
  const std::span<TString> parts = output.flat<TString>();
  // Returns the number of the first part whose position is out of range. Bytes get a loop in which
  // the compiler knows the unit.
  int64_t size = 0;
  const auto cut = [&](const Unit known, bool repeats) __attribute__((always_inline)) {
    for (int64_t i = 0; i < std::ssize(parts); ++i) {
      const int64_t source = repeats ? source_at(i) : i;
      std::string_view text = wholes[source];
      const bool is_marked =
          !known.is_byte() && repeats && std::ssize(text) > 2 * MarkedText::kSpacing;
      const MarkedText* marked =
          is_marked ? &marked_texts.try_emplace(source, text, known).first->second : nullptr;
      const int64_t position = position_at(i);
      size = is_marked ? marked->count() : known.Count(text);
      if (position < -size || position > size) return i;
      const int64_t start = position < 0 ? position + size : position;
      text = is_marked ? marked->From(start) : text.substr(known.PrefixSize(text, start));
      // A negative length turns into a huge one, and so takes the rest.
      parts[i] = text.substr(0, known.PrefixSize(text, length_at(i)));
    }
    return std::ssize(parts);
  };
  const int64_t done =
      unit.is_byte() && !repeats_texts ? cut(unit, false) : cut(unit, repeats_texts);
  RN_REQUIRE(done == std::ssize(parts), "pos ", position_at(done), " is out of range for string ",
             done, ", whose length is ", size);
  return OkStatus();
}

constexpr OpEntry kOps[] = {
    StringMapOp("StringLength", "output: int32", "unit: {'BYTE', 'UTF8_CHAR'} = 'BYTE'",
                KernelFrom<StringLength>),
    StringMapOp("StringLower", "output: string", "encoding: string = ''",
                KernelFrom<ChangeCase<'A', Utf8ToLower>>),
    StringMapOp("StringUpper", "output: string", "encoding: string = ''",
                KernelFrom<ChangeCase<'a', Utf8ToUpper>>),
    StringMapOp("StringStrip", "output: string", "", KernelFrom<StringStrip>),
    {.name = "Substr",
     .inputs = "input: string; pos: T; len: T",
     .outputs = "output: string",
     .attrs = "T: {int32, int64}; unit: {'BYTE', 'UTF8_CHAR'} = 'BYTE'",
     .shape = SubstrShape,
     .kernel = KernelFrom<Substr>,
     .gradient = NoGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
