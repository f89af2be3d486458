// The syntax of the names of nodes and their outputs.
#pragma once

#include <compare>
#include <string>
#include <string_view>

#include "core/graph/graph.h"

namespace runnel {

// An output, or with kControlIndex the completion, of a node that is known by name.
struct TensorName {
  std::string node;
  int index = 0;

  auto operator<=>(const TensorName&) const = default;
};

// The same, pointing into the text that it was parsed from.
struct TensorNameView {
  std::string_view node;
  int index = 0;
};

// Splits "node", "node:1" or "^node". Whatever fits no other form is a node's name.
TensorNameView ParseTensorName(std::string_view text);

// The inverse, which leaves out ":0".
std::string FormatTensorName(std::string_view node, int index);

// INVALID_ARGUMENT unless `name` matches [A-Za-z0-9.][A-Za-z0-9_./>-]*.
Status CheckNodeName(std::string_view name);

// A node asks to share another's device by listing "loc:@other" in this attr.
inline constexpr std::string_view kColocationAttr = "_class";
inline constexpr std::string_view kColocationPrefix = "loc:@";

}  // namespace runnel
