// Reads and writes JSON.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace runnel::command {

struct Json {
  enum class Kind : uint8_t { kNull, kBool, kNumber, kString, kArray, kObject };

  // The value of an object's key, or null.
  const Json* Find(std::string_view key) const;

  Kind kind = Kind::kNull;
  // A string's contents; anything else but an array or object as it was written.
  std::string text;
  // An object's keys and values alternate.
  std::vector<Json> items;
};

// Also takes a byte order mark, and NaN and Infinity as Python writes them. A Failure gives the
// line and column.
Json ParseJson(std::string_view text);

// The functions below return JSON text, and take it as items and values.

// What is not UTF-8 becomes U+FFFD. Null gives null.
std::string JsonString(std::string_view text);
std::string JsonString(const char* text);
inline std::string JsonBool(bool value) { return value ? "true" : "false"; }
std::string JsonArray(const std::vector<std::string>& items);
using JsonMembers = std::vector<std::pair<std::string, std::string>>;
std::string JsonObject(const JsonMembers& members);

}  // namespace runnel::command
