#include "tools/runnel/json.h"

#include <algorithm>
#include <charconv>
#include <cstdio>

#include "tools/runnel/text.h"

namespace runnel::command {
namespace {

// Above the rank of any tensor.
constexpr int kMaxDepth = 300;

constexpr std::string_view kEscapeLetters = "\"\\/bfnrt";
constexpr std::string_view kEscapedBytes = "\"\\/\b\f\n\r\t";

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text), rest_(text) {}

  Json ParseAll() {
    if (text_.starts_with("\xff\xfe") || text_.starts_with("\xfe\xff") ||
        text_.substr(0, 2).find('\0') != std::string_view::npos) {
      throw Failure("it is UTF-16 or binary, but JSON has to be saved as UTF-8");
    }
    if (Take("\xef\xbb\xbf")) text_ = rest_;
    Json value = ParseValue(0);
    SkipSpace();
    if (!rest_.empty()) Expected("the end");
    return value;
  }

 private:
  [[noreturn]] void Expected(std::string_view what) const {
    const std::string_view before = text_.substr(0, text_.size() - rest_.size());
    const std::string_view found = rest_.substr(0, std::min<size_t>(rest_.find('\n', 1), 16));
    throw Failure("invalid JSON at line ", std::ranges::count(before, '\n') + 1, ", column ",
                  before.size() - before.rfind('\n'), ": expected ", what, ", but found ",
                  rest_.empty() ? "the end" : Concat("`", Printable(found), "`"));
  }

  bool Take(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  // Returns how many there were.
  size_t Skip(std::string_view letters) {
    const size_t count = std::min(rest_.find_first_not_of(letters), rest_.size());
    rest_.remove_prefix(count);
    return count;
  }

  void SkipSpace() { Skip(" \t\r\n"); }

  bool TakeToken(std::string_view token) {
    SkipSpace();
    return Take(token);
  }

  Json ParseValue(int depth) {
    if (depth > kMaxDepth) Expected("less nesting");
    if (TakeToken("[")) return ParseItems(Json::Kind::kArray, "]", depth);
    if (Take("{")) return ParseItems(Json::Kind::kObject, "}", depth);
    if (Take("\"")) return {Json::Kind::kString, ParseString()};
    if (Take("null")) return {Json::Kind::kNull, "null"};
    for (const char* word : {"true", "false"}) {
      if (Take(word)) return {Json::Kind::kBool, word};
    }
    for (const char* word : {"NaN", "Infinity", "-Infinity"}) {
      if (Take(word)) return {Json::Kind::kNumber, word};
    }
    return {Json::Kind::kNumber, ParseNumber()};
  }

  Json ParseItems(Json::Kind kind, std::string_view closer, int depth) {
    Json value{kind};
    if (TakeToken(closer)) return value;
    do {
      if (kind == Json::Kind::kObject) {
        if (!TakeToken("\"")) Expected("a key in double quotes");
        value.items.push_back({Json::Kind::kString, ParseString()});
        if (!TakeToken(":")) Expected("`:`");
      }
      value.items.push_back(ParseValue(depth + 1));
    } while (TakeToken(","));
    if (!Take(closer)) Expected(Concat("`,` or `", closer, "`"));
    return value;
  }

  // Leading zeros are refused, so that "1,000" is not read as two numbers.
  std::string ParseNumber() {
    const char* start = rest_.data();
    const auto take_digits = [this](const char* what) {
      if (Skip("0123456789") == 0) Expected(what);
    };
    Take("-");
    if (!Take("0")) take_digits("a number, true, false, text in double quotes or `[`");
    if (Take(".")) take_digits("a digit");
    if (Take("e") || Take("E")) {
      if (!Take("+")) Take("-");
      take_digits("a digit");
    }
    return {start, rest_.data()};
  }

  // From after the opening quote.
  std::string ParseString() {
    std::string contents;
    while (!Take("\"")) {
      if (Take("\\")) {
        ParseEscape(contents);
        continue;
      }
      if (rest_.empty() || static_cast<uint8_t>(rest_[0]) < ' ') Expected("a closing `\"`");
      const size_t length = Utf8Length(rest_);
      if (length == 0) Expected("UTF-8");
      contents += rest_.substr(0, length);
      rest_.remove_prefix(length);
    }
    return contents;
  }

  void ParseEscape(std::string& contents) {
    if (Take("u")) {
      uint32_t code_point = ParseCodeUnit();
      if (code_point >> 10 == 0xd800 >> 10 && Take("\\u")) {
        const uint32_t low = ParseCodeUnit();
        if (low >> 10 == 0xdc00 >> 10)
          code_point = 0x10000 + (code_point % 1024 << 10) + low % 1024;
      }
      if (!AppendUtf8(contents, code_point)) Expected("both halves of a surrogate pair");
      return;
    }
    const size_t index = rest_.empty() ? std::string_view::npos : kEscapeLetters.find(rest_[0]);
    if (index == std::string_view::npos) Expected("an escape after `\\`, such as `\\\\`");
    contents += kEscapedBytes[index];
    rest_.remove_prefix(1);
  }

  uint32_t ParseCodeUnit() {
    const std::string_view digits = rest_.substr(0, 4);
    uint32_t unit = 0;
    const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), unit, 16).ptr;
    if (end - digits.data() != 4) Expected("four hexadecimal digits");
    rest_.remove_prefix(4);
    return unit;
  }

  std::string_view text_;
  std::string_view rest_;
};

}  // namespace

const Json* Json::Find(std::string_view key) const {
  for (size_t i = 0; kind == Kind::kObject && i < items.size(); i += 2) {
    if (items[i].text == key) return &items[i + 1];
  }
  return nullptr;
}

Json ParseJson(std::string_view text) { return Parser(text).ParseAll(); }

std::string JsonString(std::string_view text) {
  std::string json = "\"";
  while (!text.empty()) {
    const size_t length = Utf8Length(text);
    const std::string_view character = text.substr(0, std::max<size_t>(length, 1));
    text.remove_prefix(character.size());
    const size_t escape = kEscapedBytes.find(character[0]);
    if (length == 0) {
      json += "\\ufffd";
    } else if (escape != std::string_view::npos && character != "/") {
      json += {'\\', kEscapeLetters[escape]};
    } else if (Printable(character) != character) {
      char code[7];  // A control character's last byte is its code point.
      std::snprintf(code, sizeof code, "\\u%04x", static_cast<uint8_t>(character.back()));
      json += code;
    } else {
      json += character;
    }
  }
  return json + "\"";
}

std::string JsonString(const char* text) {
  return text != nullptr ? JsonString(std::string_view(text)) : "null";
}

std::string JsonArray(const std::vector<std::string>& items) {
  return Concat("[", Join(items), "]");
}

std::string JsonObject(const JsonMembers& members) {
  std::vector<std::string> items;
  for (const auto& [key, value] : members) items.push_back(Concat(JsonString(key), ": ", value));
  return Concat("{", Join(items), "}");
}

}  // namespace runnel::command
