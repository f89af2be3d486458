// Builds and prints text, and reports failures.
#pragma once

#include <concepts>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace runnel::command {

template <typename... Parts>
std::string Concat(const Parts&... parts) {
  std::string text;
  const auto append = [&text]<typename Part>(const Part& part) {
    if constexpr (std::integral<Part>) {
      text += std::to_string(part);
    } else {
      text += part;
    }
  };
  (append(parts), ...);
  return text;
}

std::string Join(const std::vector<std::string>& items, std::string_view separator = ", ");
// With a fixed number of decimals.
std::string Decimal(double value, int decimals);
// "1 node", "2 nodes".
std::string Counted(size_t count, std::string_view noun);

// Ends the command with exit code 1.
class Failure : public std::runtime_error {
 public:
  template <typename... Parts>
  explicit Failure(const Parts&... parts) : std::runtime_error(Concat(parts...)) {}
};

// Ends it with exit code 2.
class UsageError : public Failure {
 public:
  using Failure::Failure;
};

// The length of the UTF-8 character that `text` starts with; 0 if it starts with none.
size_t Utf8Length(std::string_view text);
bool IsUtf8(std::string_view text);
// False if there is no such character.
bool AppendUtf8(std::string& text, uint32_t code_point);

// With \xNN for the bytes that are not UTF-8, or that a terminal would act on.
std::string Printable(std::string_view text);

// To standard output, as it is.
void Print(std::string_view text);
void PrintLine(std::string_view text = "");

// In columns. The first `numeric_columns` are aligned to the right. Cells are made Printable.
using Table = std::vector<std::vector<std::string>>;
void PrintTable(const Table& rows, size_t numeric_columns = 0);

}  // namespace runnel::command
