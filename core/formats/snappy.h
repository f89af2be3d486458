// Decompression of Snappy's raw format, in which V1 checkpoints may hold their blocks.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace runnel {

// Returns nothing if `input` is malformed.
std::optional<std::string> SnappyUncompress(std::string_view input);

}  // namespace runnel
