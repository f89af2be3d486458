#include "tools/runnel/json.h"

#include <algorithm>
#include <cstdio>

#include "tools/runnel/text.h"

namespace runnel::command {
namespace {

constexpr std::string_view kEscapeLetters = "\"\\/bfnrt";
constexpr std::string_view kEscapedBytes = "\"\\/\b\f\n\r\t";

}  // namespace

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
