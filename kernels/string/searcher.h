// Replaces the matches of a regular expression, and skips the text in which none can begin.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "kernels/common/regex/regex.h"

namespace runnel {

// Thread-safe.
class Searcher {
 public:
  explicit Searcher(Regex regex);

  const RE2& regex() const { return *regex_; }

  // What RE2's Replace or GlobalReplace makes of `text`. The rewrite must be valid.
  std::string Replaced(std::string_view text, const std::string& rewrite, bool everywhere) const;

 private:
  Regex regex_;
  // If this is true, no match is empty, and each begins with one of the bytes.
  bool knows_first_bytes_ = false;
  std::array<bool, 256> may_begin_ = {};
};

}  // namespace runnel
