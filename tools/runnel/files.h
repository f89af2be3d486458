// Reads and writes whole files.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace runnel::command {

struct FileContents {
  std::string_view bytes;  // Aligned as a tensor's are.
  std::shared_ptr<void> owner;
};

// "-" is standard input.
FileContents ReadFile(const std::string& path);
// `rest` follows the contents.
void WriteFile(const std::string& path, std::string_view contents, std::string_view rest = {});

}  // namespace runnel::command
