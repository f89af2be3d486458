// A recursive-descent parser that writes the wire format as it reads, guided by upb's reflection.
#include "core/formats/text_format.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <limits>
#include <new>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "core/base/float_mode.h"
#include "core/formats/omitted_fields.h"
#include "core/formats/proto/catalog.upbdefs.h"
#include "core/formats/proto/checkpoint.upbdefs.h"
#include "core/formats/proto/config.upbdefs.h"
#include "core/formats/proto/example.upbdefs.h"
#include "core/formats/proto/partial.upbdefs.h"
#include "core/formats/proto/saved_model.upbdefs.h"
#include "core/formats/proto/summary.upbdefs.h"
#include "core/formats/upb_support.h"
#include "core/formats/wire.h"
#include "upb/text/encode.h"

namespace runnel {
namespace {

// The definitions of all of our messages.
class Schema {
 public:
  Schema() {
    // Asking for one message loads its file and that file's imports.
    if (!pool_ || !runnel_pb_ApiDefs_getmsgdef(pool_.get()) ||
        !runnel_pb_SavedSlice_getmsgdef(pool_.get()) ||
        !runnel_pb_ConfigProto_getmsgdef(pool_.get()) ||
        !runnel_pb_Example_getmsgdef(pool_.get()) || !runnel_pb_Summary_getmsgdef(pool_.get()) ||
        !runnel_pb_SavedModel_getmsgdef(pool_.get()) ||
        !runnel_pb_partial_MetaGraphDef_getmsgdef(pool_.get())) {
      throw std::bad_alloc();
    }
  }

  // Null if there is no such message.
  const upb_MessageDef* Find(std::string_view name) const {
    const std::string full_name = "runnel.pb." + std::string(name);
    return upb_DefPool_FindMessageByNameWithSize(pool_.get(), full_name.data(), full_name.size());
  }

 private:
  std::unique_ptr<upb_DefPool, decltype(&upb_DefPool_Free)> pool_{upb_DefPool_New(),
                                                                  upb_DefPool_Free};
};

// Null if there is no such message or field.
const upb_FieldDef* FieldNamed(const upb_MessageDef* message, std::string_view name) {
  return message ? upb_MessageDef_FindFieldByNameWithSize(message, name.data(), name.size())
                 : nullptr;
}

bool IsPartial(const upb_MessageDef* message) {
  return std::string_view(upb_MessageDef_FullName(message)).starts_with("runnel.pb.partial.");
}

// Decimal, octal or hexadecimal, as in C. A negative result is in two's complement.
bool ParseInteger(std::string_view word, bool is_signed, int bits, uint64_t& value) {
  const bool negative = word.starts_with('-');
  word.remove_prefix(negative ? 1 : 0);
  int base = word.starts_with('0') ? 8 : 10;
  if (word.starts_with("0x") || word.starts_with("0X")) {
    base = 16;
    word.remove_prefix(2);
  }
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value, base);
  if (error != std::errc() || end != word.end() || (negative && !is_signed)) return false;
  const uint64_t largest = std::numeric_limits<uint64_t>::max() >> (64 - bits + is_signed);
  if (value > largest + negative) return false;
  if (negative) value = 0 - value;
  return true;
}

bool ParseReal(std::string_view word, double& value) {
  if (absl::SimpleAtod(word, &value)) return true;
  const bool has_suffix = word.ends_with('f') || word.ends_with('F');
  return has_suffix && absl::SimpleAtod(word.substr(0, word.size() - 1), &value);
}

bool ParseVarintValue(const upb_FieldDef* field, std::string_view word, uint64_t& value) {
  switch (upb_FieldDef_CType(field)) {
    case kUpb_CType_Bool:
      value = word == "true" || word == "True" || word == "t" || word == "1";
      return value != 0 || word == "false" || word == "False" || word == "f" || word == "0";
    case kUpb_CType_Enum:
      if (const upb_EnumValueDef* named = upb_EnumDef_FindValueByNameWithSize(
              upb_FieldDef_EnumSubDef(field), word.data(), word.size())) {
        value = static_cast<int64_t>(upb_EnumValueDef_Number(named));
        return true;
      }
      [[fallthrough]];
    case kUpb_CType_Int32:
      return ParseInteger(word, /*is_signed=*/true, 32, value);
    case kUpb_CType_Int64:
      return ParseInteger(word, /*is_signed=*/true, 64, value);
    case kUpb_CType_UInt32:
      return ParseInteger(word, /*is_signed=*/false, 32, value);
    default:
      return ParseInteger(word, /*is_signed=*/false, 64, value);
  }
}

// Appends a field of a numeric, Boolean or enum type. False if `word` is not of that type.
bool AppendScalar(const upb_FieldDef* field, std::string_view word, std::string& output) {
  const uint32_t number = upb_FieldDef_Number(field);
  double real = 0;
  uint64_t integer = 0;
  switch (upb_FieldDef_Type(field)) {
    case kUpb_FieldType_Float:
      if (!ParseReal(word, real)) return false;
      wire::AppendTag(output, number, wire::Type::kFixed32);
      wire::AppendFixed(output, static_cast<float>(real));
      return true;
    case kUpb_FieldType_Double:
      if (!ParseReal(word, real)) return false;
      wire::AppendTag(output, number, wire::Type::kFixed64);
      wire::AppendFixed(output, real);
      return true;
    case kUpb_FieldType_Fixed32:
      if (!ParseInteger(word, /*is_signed=*/false, 32, integer)) return false;
      wire::AppendTag(output, number, wire::Type::kFixed32);
      wire::AppendFixed(output, static_cast<uint32_t>(integer));
      return true;
    default:
      if (!ParseVarintValue(field, word, integer)) return false;
      wire::AppendTag(output, number, wire::Type::kVarint);
      wire::AppendVarint(output, integer);
      return true;
  }
}

// Abseil's unescaping, like C's, lets "\x" take any number of digits, where this format has two at
// most. So each such escape is made to end a piece of the literal.
bool AppendUnescaped(std::string_view literal, std::string& value) {
  std::string piece;
  while (!literal.empty()) {
    size_t end = literal.find('\\');
    while (end < literal.size() - 1 && absl::ascii_tolower(literal[end + 1]) != 'x')
      end = literal.find('\\', end + 2);
    if (end < literal.size()) {
      const size_t limit = std::min(end + 4, literal.size());
      for (end += 2; end < limit && absl::ascii_isxdigit(literal[end]);) ++end;
    }
    end = std::min(end, literal.size());
    if (!absl::CUnescape(literal.substr(0, end), &piece)) return false;
    value += piece;
    literal.remove_prefix(end);
  }
  return true;
}

// Between calls, `rest_` starts at a token. Where a message or field definition is null, the text
// is of unknown meaning: it is checked for syntax and dropped.
class TextParser {
 public:
  TextParser(const Schema& schema, std::string_view text)
      : schema_(schema), text_(text), rest_(text) {
    constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
    Advance(rest_.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
  }

  Status ParseFile(const upb_MessageDef* message, std::string& output) {
    RN_REQUIRE(!text_.starts_with("\xff\xfe") && !text_.starts_with("\xfe\xff"),
               "it is UTF-16, but has to be saved as UTF-8");
    SingleFields seen;
    while (!rest_.empty()) RN_RETURN_IF_ERROR(ParseField(message, seen, output));
    return OkStatus();
  }

 private:
  // The fields of one message that have a value and cannot have another.
  using SingleFields = std::vector<const upb_FieldDef*>;

  // Consumes `count` characters, and the white space and comments after them.
  void Advance(size_t count) {
    rest_.remove_prefix(count);
    while (!rest_.empty()) {
      if (rest_.front() == '#') {
        rest_.remove_prefix(std::min(rest_.find_first_of("\r\n"), rest_.size()));
      } else if (absl::ascii_isspace(rest_.front())) {
        rest_.remove_prefix(1);
      } else {
        break;
      }
    }
  }

  bool Take(char symbol) {
    if (!rest_.starts_with(symbol)) return false;
    Advance(1);
    return true;
  }

  // The name, number or type URL that comes next, if any.
  std::string_view PeekWord() const {
    const auto in_word = [](char c) {
      return absl::ascii_isalnum(c) || c == '_' || c == '.' || c == '-' || c == '+' || c == '/';
    };
    return {rest_.begin(), std::find_if_not(rest_.begin(), rest_.end(), in_word)};
  }

  bool AtString() const { return rest_.starts_with('"') || rest_.starts_with('\''); }
  bool AtMessage() const { return rest_.starts_with('{') || rest_.starts_with('<'); }

  Status Expected(std::string_view what) const {
    const std::string_view before = text_.substr(0, text_.size() - rest_.size());
    const std::string_view next = rest_.substr(0, std::clamp<size_t>(PeekWord().size(), 1, 40));
    const std::string found =
        next.empty() ? "the end of the text" : "'" + absl::CHexEscape(next) + "'";
    return InvalidArgument("line ", std::ranges::count(before, '\n') + 1, ", column ",
                           before.size() - before.rfind('\n'), ": expected ", what, ", found ",
                           found);
  }

  // Null if the field is to be skipped.
  StatusOr<const upb_FieldDef*> FindField(const upb_MessageDef* message, std::string_view name,
                                          SingleFields& seen) const {
    const upb_FieldDef* field = FieldNamed(message, name);
    if (field == nullptr && message != nullptr && !IsPartial(message)) {
      const std::string_view type = upb_MessageDef_Name(message);
      if (!IsOmittedField(type, name)) return Expected(StrCat("a field of ", type));
      field = FieldNamed(schema_.Find(StrCat("partial.", type)), name);
    }
    if (field == nullptr) return nullptr;
    if (upb_FieldDef_IsRepeated(field)) return field;
    const upb_OneofDef* choice = upb_FieldDef_ContainingOneof(field);
    for (const upb_FieldDef* earlier : seen) {
      if (earlier == field || (choice && choice == upb_FieldDef_ContainingOneof(earlier)))
        return Expected(StrCat("no other value after that of '", upb_FieldDef_Name(earlier), "'"));
    }
    seen.push_back(field);
    return field;
  }

  Status ParseField(const upb_MessageDef* message, SingleFields& seen, std::string& output) {
    if ((message == nullptr || message == any_) && Take('[')) {
      RN_RETURN_IF_ERROR(ParseBracketedField(message, output));
    } else {
      const std::string_view name = PeekWord();
      if (name.empty()) return Expected("a field name");
      RN_ASSIGN_OR_RETURN(const upb_FieldDef* field, FindField(message, name, seen));
      Advance(name.size());
      if (!Take(':') && !AtMessage() && !rest_.starts_with('[')) return Expected("':' or '{'");
      const bool is_list = (!field || upb_FieldDef_IsRepeated(field)) && Take('[');
      RN_RETURN_IF_ERROR(is_list ? ParseList(field, output) : ParseValue(field, output));
    }
    if (!Take(',')) Take(';');
    return OkStatus();
  }

  // `[host/package.Type] { ... }` spells out the content of an Any, which is skipped if its type is
  // one that Runnel never reads.
  Status ParseBracketedField(const upb_MessageDef* message, std::string& output) {
    constexpr uint32_t kTypeUrlField = 1;
    constexpr uint32_t kValueField = 2;
    const std::string_view url = PeekWord();
    Advance(url.size());
    if (!Take(']')) return Expected("']'");
    Take(':');
    const upb_MessageDef* content = schema_.Find(url.substr(url.rfind('.') + 1));
    if (!message || !content) return ParseValue(nullptr, output);
    wire::AppendDelimitedField(output, kTypeUrlField, url);
    return ParseMessage(content, kValueField, output);
  }

  Status ParseList(const upb_FieldDef* field, std::string& output) {
    if (Take(']')) return OkStatus();
    RN_RETURN_IF_ERROR(ParseValue(field, output));
    while (Take(',')) RN_RETURN_IF_ERROR(ParseValue(field, output));
    return Take(']') ? OkStatus() : Expected("',' or ']'");
  }

  Status ParseValue(const upb_FieldDef* field, std::string& output) {
    const uint32_t number = field ? upb_FieldDef_Number(field) : 0;
    if (field ? upb_FieldDef_IsSubMessage(field) : AtMessage()) {
      return ParseMessage(field ? upb_FieldDef_MessageSubDef(field) : nullptr, number, output);
    }
    if (field ? upb_FieldDef_IsString(field) : AtString()) {
      RN_ASSIGN_OR_RETURN(const std::string value, ParseString());
      if (field) wire::AppendDelimitedField(output, number, value);
      return OkStatus();
    }
    const std::string_view word = PeekWord();
    if (word.empty()) return Expected("a value");
    if (field && !AppendScalar(field, word, output)) {
      return Expected(std::string("a value that suits the field ") + upb_FieldDef_Name(field));
    }
    Advance(word.size());
    return OkStatus();
  }

  Status ParseMessage(const upb_MessageDef* message, uint32_t number, std::string& output) {
    if (!AtMessage()) return Expected("'{'");
    if (++depth_ > kMaxMessageDepth) {
      return Expected("messages nested at most " + std::to_string(kMaxMessageDepth) + " deep");
    }
    const char closer = rest_.front() == '{' ? '}' : '>';
    Advance(1);
    std::string fields;
    SingleFields seen;
    while (!Take(closer)) RN_RETURN_IF_ERROR(ParseField(message, seen, fields));
    --depth_;
    if (message) wire::AppendDelimitedField(output, number, fields);
    return OkStatus();
  }

  // Adjacent literals are one string.
  StatusOr<std::string> ParseString() {
    if (!AtString()) return Expected("a quoted string");
    std::string value;
    while (AtString()) {
      size_t end = 1;
      while (end < rest_.size() && rest_[end] != rest_.front() && rest_[end] != '\n') {
        end += rest_[end] == '\\' ? 2 : 1;
      }
      if (end >= rest_.size() || rest_[end] == '\n') {
        return Expected("a string that ends on its line");
      }
      if (!AppendUnescaped(rest_.substr(1, end - 1), value)) {
        return Expected("a string with valid escapes");
      }
      Advance(end + 1);
    }
    return value;
  }

  const Schema& schema_;
  const upb_MessageDef* const any_ = schema_.Find("Any");
  const std::string_view text_;
  std::string_view rest_;
  int depth_ = 0;
};

}  // namespace

StatusOr<std::string> TextToBinary(std::string_view message, std::string_view text) {
  const ScopedFloatMode mode(ScopedFloatMode::Denormals::kKeep);
  const Schema schema;
  const upb_MessageDef* definition = schema.Find(message);
  if (!definition) return NotFound("there is no message type named ", message);
  std::string bytes;
  RN_RETURN_IF_ERROR(TextParser(schema, text).ParseFile(definition, bytes));
  return bytes;
}

StatusOr<std::string> BinaryToText(std::string_view message, std::string_view bytes) {
  const ScopedFloatMode mode(ScopedFloatMode::Denormals::kKeep);
  const Schema schema;
  const upb_MessageDef* definition = schema.Find(message);
  if (!definition) return NotFound("there is no message type named ", message);
  Arena arena;
  RN_ASSIGN_OR_RETURN(const upb_Message* parsed,
                      arena.Decode(bytes, upb_MessageDef_MiniTable(definition), message));
  const auto print = [&](char* buffer, size_t size) {
    return upb_TextEncode(parsed, definition, nullptr, UPB_TXTENC_SKIPUNKNOWN, buffer, size);
  };
  std::string text(print(nullptr, 0), '\0');
  print(text.data(), text.size() + 1);  // It writes a terminator too.
  return text;
}

}  // namespace runnel
