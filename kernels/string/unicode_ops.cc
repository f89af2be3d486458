// Ops that convert between encoded strings and code points.
#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "core/op/op.h"
#include "kernels/common/sparse/row_splits.h"
#include "kernels/string/map_strings.h"
#include "kernels/string/unicode.h"

namespace runnel {
namespace {

struct NamedEncoding {
  std::string_view name;  // In lower case, without punctuation.
  Encoding encoding;
  // Where the name leaves the byte order open: a leading mark can choose this instead.
  std::optional<Encoding> little_endian;
};

constexpr NamedEncoding kEncodings[] = {
    {"utf8", Encoding::kUtf8},
    {"utf16", Encoding::kUtf16Big, Encoding::kUtf16Little},
    {"utf16be", Encoding::kUtf16Big},
    {"utf16le", Encoding::kUtf16Little},
    {"utf32", Encoding::kUtf32Big, Encoding::kUtf32Little},
    {"utf32be", Encoding::kUtf32Big},
    {"utf32le", Encoding::kUtf32Little},
    {"latin1", Encoding::kLatin1},
    {"iso88591", Encoding::kLatin1},
    {"ascii", Encoding::kAscii},
    {"usascii", Encoding::kAscii},
};

StatusOr<NamedEncoding> FindEncoding(const std::string& given) {
  constexpr std::string_view kLegacyFamilies[] = {"big5", "cp",   "euc",   "gb",    "ibm",
                                                  "iso",  "koi8", "latin", "shift", "windows"};
  std::string name = absl::AsciiStrToLower(given);
  std::erase_if(name, [](char c) { return !absl::ascii_isalnum(c); });
  for (const NamedEncoding& known : kEncodings) {
    if (known.name == name) return known;
  }
  const bool is_legacy = std::ranges::any_of(
      kLegacyFamilies, [&](std::string_view family) { return name.starts_with(family); });
  return (is_legacy ? Unimplemented : InvalidArgument)(
      "the encoding '", given, "' is not one of UTF-8, UTF-16, UTF-32, ISO-8859-1 and US-ASCII");
}

// Removes a byte order mark, where the encoding's name calls for looking at one.
Encoding TakeByteOrder(const NamedEncoding& named, std::string_view& text) {
  constexpr int32_t kByteOrderMark = 0xFEFF;
  if (!named.little_endian || text.empty()) return named.encoding;
  for (const Encoding candidate : {named.encoding, *named.little_endian}) {
    std::string_view rest = text;
    if (TakeCharacter(candidate, rest) != kByteOrderMark) continue;
    text = rest;
    return candidate;
  }
  return named.encoding;
}

// Some code points are reserved never to be characters.
bool IsCharacter(int32_t code) {
  const bool is_reserved = (code >= 0xFDD0 && code <= 0xFDEF) || (code & 0xFFFE) == 0xFFFE;
  return code >= 0 && code <= kMaxCodePoint && !IsSurrogate(code) && !is_reserved;
}

// The attrs that the ops share, and what they do with malformed input.
class UnicodeKernel : public Kernel {
 public:
  Status Init(const KernelSetup& setup) override {
    const AttrMap& attrs = setup.attrs;
    if (attrs.Has("input_encoding")) {
      RN_ASSIGN_OR_RETURN(input_, FindEncoding(attrs["input_encoding"].AsString()));
    }
    if (attrs.Has("output_encoding")) {
      RN_ASSIGN_OR_RETURN(output_, FindEncoding(attrs["output_encoding"].AsString()));
    }
    const int64_t replacement = attrs["replacement_char"].AsInt();
    RN_REQUIRE(replacement >= 0 && replacement <= kMaxCodePoint, "replacement_char is ",
               replacement, ", but must be a code point");
    is_strict_ = attrs["errors"].AsString() == "strict";
    if (attrs["errors"].AsString() == "replace") replacement_ = replacement;
    replaces_controls_ = attrs["replace_control_characters"].AsBool();
    return OkStatus();
  }

 protected:
  // Calls emit(code, byte offset) for each character.
  Status Decode(std::string_view text, FunctionRef<void(int32_t, int64_t)> emit) const {
    std::string_view rest = text;
    const Encoding encoding = TakeByteOrder(input_, rest);
    for (size_t offset = 0; !rest.empty(); offset = text.size() - rest.size()) {
      const int32_t code = TakeCharacter(encoding, rest);
      if (code != kMalformed && !(replaces_controls_ && code < ' ')) {
        emit(code, offset);
        continue;
      }
      RN_REQUIRE(!is_strict_, "byte ", offset, " of a string does not begin a valid character");
      if (replacement_) emit(*replacement_, offset);
    }
    return OkStatus();
  }

  Status Encode(std::span<const int32_t> codes, std::string& out) const {
    const bool checks = is_strict_ || replacement_.has_value();
    for (size_t i = 0; i < codes.size(); ++i) {
      int32_t code = codes[i];
      if (checks && !IsCharacter(code)) {
        RN_REQUIRE(!is_strict_, code, " is not a Unicode character");
        code = *replacement_;
      } else if (i + 1 < codes.size() && JoinSurrogates(code, codes[i + 1]) != kMalformed) {
        code = JoinSurrogates(code, codes[++i]);
      }
      if (code >= 0 && code <= kMaxCodePoint) Append(code, out);
    }
    return OkStatus();
  }

  void Append(int32_t code, std::string& out) const {
    AppendCharacter(output_.encoding, code, out);
  }

 private:
  NamedEncoding input_ = kEncodings[0];
  NamedEncoding output_ = kEncodings[0];
  std::optional<int32_t> replacement_;
  bool is_strict_ = false;
  bool replaces_controls_ = false;
};

Status DecodeShape(ShapeContext& context) {
  context.set_output(0, {AddDims(context.input(0).num_elements(), 1)});
  for (int i = 1; i < context.num_outputs(); ++i) context.set_output(i, {kUnknownDim});
  return OkStatus();
}

class UnicodeDecode final : public UnicodeKernel {
  Status Run(KernelContext& context) const override {
    std::vector<int64_t> splits = {0};
    std::vector<int32_t> codes;
    std::vector<int64_t> offsets;
    for (const TString& text : context.input(0).flat<TString>()) {
      RN_RETURN_IF_ERROR(Decode(text, [&](int32_t code, int64_t offset) {
        codes.push_back(code);
        offsets.push_back(offset);
      }));
      splits.push_back(std::ssize(codes));
    }
    RN_ASSIGN_OR_RETURN(context.output(0), RowSplitsTensor(context.output_type(0), splits));
    context.set_output(1, Tensor::Vector<int32_t>(codes));
    if (context.num_outputs() > 2) context.set_output(2, Tensor::Vector<int64_t>(offsets));
    return OkStatus();
  }
};

Status EncodeShape(ShapeContext& context) {
  RN_RETURN_IF_ERROR(context.InputOfRank(0, 1).status());
  RN_ASSIGN_OR_RETURN(const PartialShape splits, context.InputOfRank(1, 1));
  RN_REQUIRE(splits.dim(0) != 0, "input_splits must not be empty");
  context.set_output(0, {splits.dim(0) < 0 ? kUnknownDim : splits.dim(0) - 1});
  return OkStatus();
}

class UnicodeEncode final : public UnicodeKernel {
  Status Run(KernelContext& context) const override {
    RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
    const std::span<const int32_t> codes = context.input(0).flat<int32_t>();
    RN_ASSIGN_OR_RETURN(const auto splits, ReadRowSplits(context.input(1), codes.size()));
    for (size_t row = 0; row + 1 < splits.size(); ++row) {
      std::string text;
      RN_RETURN_IF_ERROR(Encode(codes.subspan(splits[row], splits[row + 1] - splits[row]), text));
      context.output(0).data<TString>()[row] = text;
    }
    return OkStatus();
  }
};

class UnicodeTranscode final : public UnicodeKernel {
  Status Run(KernelContext& context) const override {
    TString* out = context.Allocate(0, context.input(0).shape()).data<TString>();
    for (const TString& text : context.input(0).flat<TString>()) {
      std::string encoded;
      RN_RETURN_IF_ERROR(Decode(text, [&](int32_t code, int64_t) { Append(code, encoded); }));
      *out++ = encoded;
    }
    return OkStatus();
  }
};

constexpr OpEntry DecodeOp(std::string_view name, std::string_view outputs) {
  return {.name = name,
          .inputs = "input: string",
          .outputs = outputs,
          .attrs =
              "input_encoding: string; errors: {'strict', 'replace', 'ignore'} = 'replace'; "
              "replacement_char: int = 65533; replace_control_characters: bool = false; "
              "Tsplits: {int32, int64} = DT_INT64",
          .shape = DecodeShape,
          .kernel = KernelOf<UnicodeDecode>,
          .gradient = NoGradient};
}

constexpr OpEntry kOps[] = {
    DecodeOp("UnicodeDecode", "row_splits: Tsplits; char_values: int32"),
    DecodeOp("UnicodeDecodeWithOffsets",
             "row_splits: Tsplits; char_values: int32; char_to_byte_starts: int64"),
    {.name = "UnicodeEncode",
     .inputs = "input_values: int32; input_splits: Tsplits",
     .outputs = "output: string",
     .attrs =
         "errors: {'ignore', 'replace', 'strict'} = 'replace'; "
         "output_encoding: {'UTF-8', 'UTF-16-BE', 'UTF-32-BE'}; replacement_char: int = 65533; "
         "Tsplits: {int32, int64} = DT_INT64",
     .shape = EncodeShape,
     .kernel = KernelOf<UnicodeEncode>,
     .gradient = NoGradient},
    StringMapOp(
        "UnicodeTranscode", "output: string",
        "input_encoding: string; output_encoding: {'UTF-8', 'UTF-16-BE', 'UTF-32-BE'}; "
        "errors: {'strict', 'replace', 'ignore'} = 'replace'; replacement_char: int = 65533; "
        "replace_control_characters: bool = false",
        KernelOf<UnicodeTranscode>),
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
