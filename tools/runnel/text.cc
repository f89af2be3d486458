#include "tools/runnel/text.h"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstring>

namespace runnel::command {
namespace {

constexpr uint32_t kFirstOfLength[] = {0, 0, 0x80, 0x800, 0x10000};

bool IsCharacter(uint32_t code_point) {
  return code_point <= 0x10ffff && (code_point < 0xd800 || code_point > 0xdfff);
}

bool IsContinuation(char byte) { return (byte & 0xc0) == 0x80; }

size_t WidthOf(std::string_view text) {
  return text.size() - std::ranges::count_if(text, IsContinuation);
}

}  // namespace

std::string Join(const std::vector<std::string>& items, std::string_view separator) {
  std::string text;
  for (const std::string& item : items) {
    if (&item != items.data()) text += separator;
    text += item;
  }
  return text;
}

std::string Decimal(double value, int decimals) {
  char digits[64];
  std::snprintf(digits, sizeof digits, "%.*f", decimals, value);
  return digits;
}

std::string Counted(size_t count, std::string_view noun) {
  return Concat(count, " ", noun, count == 1 ? "" : "s");
}

size_t Utf8Length(std::string_view text) {
  if (text.empty()) return 0;
  const auto first = static_cast<uint8_t>(text[0]);
  const size_t length = std::countl_one(first);
  if (length == 0) return 1;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  uint32_t code_point = first & (0x7f >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if (!IsContinuation(byte)) return 0;
    code_point = code_point << 6 | (byte & 0x3f);
  }
  return code_point >= kFirstOfLength[length] && IsCharacter(code_point) ? length : 0;
}

bool IsUtf8(std::string_view text) {
  while (const size_t length = Utf8Length(text)) text.remove_prefix(length);
  return text.empty();
}

bool AppendUtf8(std::string& text, uint32_t code_point) {
  if (!IsCharacter(code_point)) return false;
  int length = 4;
  while (code_point < kFirstOfLength[length]) --length;
  const uint32_t marker = length == 1 ? 0 : 0xff00 >> length;
  text += static_cast<char>(marker | code_point >> 6 * (length - 1));
  for (int i = length - 2; i >= 0; --i)
    text += static_cast<char>(0x80 | (code_point >> 6 * i & 0x3f));
  return true;
}

std::string Printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const size_t length = Utf8Length(text);
    const auto first = static_cast<uint8_t>(text[0]);
    const bool is_control = first < 0x20 || first == 0x7f ||
                            (first == 0xc2 && length == 2 && static_cast<uint8_t>(text[1]) < 0xa0);
    if (length == 0 || is_control) {
      char escape[5];
      std::snprintf(escape, sizeof escape, "\\x%02x", first);
      shown += escape;
      text.remove_prefix(1);
    } else {
      shown += text.substr(0, length);
      text.remove_prefix(length);
    }
  }
  return shown;
}

void Print(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }

void PrintLine(std::string_view text) { Print(Concat(text, "\n")); }

void PrintTable(const Table& rows, size_t numeric_columns) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], WidthOf(Printable(row[i])));
  }
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string cell = Printable(row[i]);
      const std::string padding(widths[i] - WidthOf(cell), ' ');
      line += i < numeric_columns ? Concat("  ", padding, cell) : Concat("  ", cell, padding);
    }
    PrintLine(line.erase(line.find_last_not_of(' ') + 1));
  }
}

}  // namespace runnel::command
