// The check of the caller's names that a graph or a function keeps and later exports.
#pragma once

#include <string>
#include <string_view>

#include "c/boundary.h"
#include "core/formats/utf8.h"

namespace runnel::c {

// Throws INVALID_ARGUMENT to the guard unless the text is UTF-8. `name` is that of the C parameter.
inline std::string Utf8Text(std::string_view text, const char* name) {
  ThrowIfError(CheckUtf8(text, name));
  return std::string(text);
}

inline std::string Utf8Text(const char* text, const char* name) {
  return Utf8Text(Text(text, name), name);
}

}  // namespace runnel::c
