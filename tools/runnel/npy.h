// NumPy's .npy files.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "tools/runnel/array.h"

namespace runnel::command {

// Takes numbers, bools, bytes and text, in either byte order, in C or Fortran order. Given the
// owner of the file's bytes, the array may share them.
Array ArrayFromNpy(std::string_view file, std::shared_ptr<void> owner = nullptr);

// A file in two parts, which spares copying an array's numbers.
struct NpyFile {
  std::string start;
  std::string_view rest;  // Within the array.
};

// Strings become bytes, and bfloat16 becomes float32.
NpyFile ArrayAsNpy(const Array& array);

}  // namespace runnel::command
