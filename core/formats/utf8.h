// Checks the text that goes into the string fields of Protocol Buffers.
#pragma once

#include <string_view>

#include "core/base/status.h"

namespace runnel {

// INVALID_ARGUMENT, calling the text `what`, unless it is UTF-8. No parser would accept a message
// that held it.
Status CheckUtf8(std::string_view text, std::string_view what);

}  // namespace runnel
