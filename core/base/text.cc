#include "core/base/text.h"

#include <charconv>

namespace runnel {
namespace {

template <typename T>
void AppendNumber(std::string& out, T number) {
  char digits[32];
  out.append(digits, std::to_chars(digits, digits + sizeof(digits), number).ptr);
}

}  // namespace

void AppendText(std::string& out, std::string_view text) { out += text; }
void AppendText(std::string& out, char letter) { out += letter; }
void AppendText(std::string& out, int64_t number) { AppendNumber(out, number); }
void AppendText(std::string& out, uint64_t number) { AppendNumber(out, number); }
void AppendText(std::string& out, float number) { AppendNumber(out, number); }
void AppendText(std::string& out, double number) { AppendNumber(out, number); }

void TextPart::AppendLiteral(std::string& out, const void* text) {
  out += text != nullptr ? static_cast<const char*>(text) : "(null)";
}

std::string ConcatParts(std::initializer_list<TextPart> parts) {
  std::string out;
  for (const TextPart& part : parts) part.AppendTo(out);
  return out;
}

}  // namespace runnel
