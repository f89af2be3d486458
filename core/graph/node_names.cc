// The syntax of the names of nodes and their outputs.
#include "core/graph/node_names.h"

#include <algorithm>
#include <charconv>

namespace runnel {
namespace {

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

bool MayStartName(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || IsDigit(c) || c == '.';
}

bool MayContinueName(char c) {
  return MayStartName(c) || c == '_' || c == '/' || c == '-' || c == '>';
}

}  // namespace

TensorNameView ParseTensorName(std::string_view text) {
  if (text.starts_with('^')) return {text.substr(1), kControlIndex};
  size_t digits = text.size();
  while (digits > 0 && IsDigit(text[digits - 1])) --digits;
  int index = 0;
  if (digits < 2 || text[digits - 1] != ':' ||
      std::from_chars(text.data() + digits, text.data() + text.size(), index).ec != std::errc()) {
    return {text, 0};
  }
  return {text.substr(0, digits - 1), index};
}

std::string FormatTensorName(std::string_view node, int index) {
  if (index == kControlIndex) return StrCat("^", node);
  return index == 0 ? std::string(node) : StrCat(node, ":", index);
}

Status CheckNodeName(std::string_view name) {
  RN_REQUIRE(
      !name.empty() && MayStartName(name.front()) && std::ranges::all_of(name, MayContinueName),
      "'", name, "' is not a valid node name, which matches [A-Za-z0-9.][A-Za-z0-9_./>-]*");
  return OkStatus();
}

}  // namespace runnel
