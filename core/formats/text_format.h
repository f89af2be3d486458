// Converts between the text form of Protocol Buffers (.pbtxt) and their binary form.
#pragma once

#include <string>
#include <string_view>

#include "core/base/status.h"

namespace runnel {

// `message` names a message of core/formats/proto, such as "GraphDef".

// Returns the binary form. The fields of omitted_fields.h are skipped, but for the parts that
// proto/partial.proto declares. Mistakes, such as an unknown field or a second value for a single
// one, are INVALID_ARGUMENT, with their line and column.
StatusOr<std::string> TextToBinary(std::string_view message, std::string_view text);

// Returns the text form, for people to read. Fields that Runnel's definitions lack are left out.
StatusOr<std::string> BinaryToText(std::string_view message, std::string_view bytes);

}  // namespace runnel
