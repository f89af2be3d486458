// Reads JSON.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace runnel::command {

struct Json {
  enum class Kind : uint8_t { kNull, kBool, kNumber, kString, kArray, kObject };

  // The value of an object's key, or null.
  const Json* Find(std::string_view key) const;

  Kind kind = Kind::kNull;
  // A string's contents; anything else but an array or object as it was written. A number stays
  // text until its type is known, so that it is rounded only once.
  std::string text;
  // An object's keys and values alternate.
  std::vector<Json> items;
};

// Also takes a byte order mark, and NaN and Infinity as Python writes them. A Failure gives the
// line and column.
Json ParseJson(std::string_view text);

}  // namespace runnel::command
