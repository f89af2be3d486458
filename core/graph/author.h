// Who made a node or a function, which decides what files it may name.
#pragma once

#include <cstdint>

namespace runnel {

enum class Author : uint8_t {
  kLibrary,  // Derived from others, as a gradient is. It may hold copies of imported constants.
  kHost,     // Built through the C API.
  kImport,   // Read from a GraphDef or FunctionDef, and therefore only data.
};

}  // namespace runnel
