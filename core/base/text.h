// Builds strings from mixed values, with little code at each call site.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace runnel {

// A type becomes printable by overloading AppendText in its own namespace. No overload depends on
// the locale; floating-point values take their shortest exact form.
void AppendText(std::string& out, std::string_view text);
void AppendText(std::string& out, char letter);
void AppendText(std::string& out, int64_t number);
void AppendText(std::string& out, uint64_t number);
void AppendText(std::string& out, float number);
void AppendText(std::string& out, double number);

template <std::integral T>
void AppendText(std::string& out, T number) {
  if constexpr (std::same_as<T, bool>) {
    out += number ? "true" : "false";
  } else if constexpr (std::signed_integral<T>) {
    AppendText(out, static_cast<int64_t>(number));
  } else {
    AppendText(out, static_cast<uint64_t>(number));
  }
}

// Refers to one printable value, which must outlive it.
class TextPart {
 public:
  TextPart(const char* text) : value_(text), append_(&AppendLiteral) {}
  template <typename T>
  TextPart(const T& value) : value_(&value), append_(&Append<T>) {}

  void AppendTo(std::string& out) const { append_(out, value_); }

 private:
  static void AppendLiteral(std::string& out, const void* text);
  template <typename T>
  static void Append(std::string& out, const void* value) {
    AppendText(out, *static_cast<const T*>(value));
  }

  const void* value_;
  void (*append_)(std::string&, const void*);
};

std::string ConcatParts(std::initializer_list<TextPart> parts);

// StrCat("axis ", 3, " of ", shape) gives "axis 3 of [2,4]".
template <typename... Parts>
std::string StrCat(const Parts&... parts) {
  return ConcatParts({TextPart(parts)...});
}

template <typename Range>
std::string StrJoin(const Range& items, std::string_view separator = ", ") {
  std::string out;
  std::string_view lead;
  for (const auto& item : items) {
    out += lead;
    TextPart(item).AppendTo(out);
    lead = separator;
  }
  return out;
}

}  // namespace runnel
