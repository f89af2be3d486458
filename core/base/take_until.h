// Splits text one field at a time.
#pragma once

#include <algorithm>
#include <string_view>

namespace runnel {

// Removes and returns what precedes the next `separator`.
inline std::string_view TakeUntil(std::string_view& text, std::string_view separator) {
  const std::string_view field = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), field.size() + separator.size()));
  return field;
}

}  // namespace runnel
