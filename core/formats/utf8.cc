#include "core/formats/utf8.h"

#include <utf8_range.h>

#include "absl/strings/escaping.h"

namespace runnel {

Status CheckUtf8(std::string_view text, std::string_view what) {
  RN_REQUIRE(utf8_range_IsValid(text.data(), text.size()) != 0, what, " is '",
             absl::CHexEscape(text), "', which is not UTF-8");
  return OkStatus();
}

}  // namespace runnel
