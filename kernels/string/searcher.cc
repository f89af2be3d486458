#include "kernels/string/searcher.h"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace runnel {
namespace {

// Whether a pattern is one class in brackets, perhaps with a plus.
bool IsOneClass(const std::string& pattern) {
  return pattern.starts_with('[') &&
         RE2::FullMatch(pattern, RE2(R"(\[(?:\[:\^?[a-z]+:\]|\\.|[^\]\\])+\]\+?)"));
}

}  // namespace

Searcher::Searcher(Regex regex) : regex_(std::move(regex)) {
  const ScopedMemoryReserve reserve;
  const std::string& pattern = regex_->pattern();
  // RE2's range is for the start of a text, where a word's boundary is not what it is elsewhere.
  if (pattern.find("\\b") != std::string::npos || pattern.find("\\B") != std::string::npos) return;
  std::string lowest;
  std::string highest;
  if (!regex_->PossibleMatchRange(&lowest, &highest, 1) || lowest.empty()) return;
  knows_first_bytes_ = true;
  const int last = highest.empty() ? UINT8_MAX : static_cast<uint8_t>(highest[0]);
  const bool is_one_class = IsOneClass(pattern);
  for (int byte = static_cast<uint8_t>(lowest[0]); byte <= last; ++byte) {
    may_begin_[byte] = !is_one_class || byte > INT8_MAX ||
                       RE2::FullMatch(std::string(1, static_cast<char>(byte)), *regex_);
  }
}

std::string Searcher::Replaced(std::string_view text, const std::string& rewrite,
                               bool everywhere) const {
  const ScopedMemoryReserve reserve;
  if (!knows_first_bytes_) {
    std::string result(text);
    if (everywhere) {
      RE2::GlobalReplace(&result, *regex_, rewrite);
    } else {
      RE2::Replace(&result, *regex_, rewrite);
    }
    return result;
  }
  constexpr int kMaxGroups = 10;  // A rewrite names a group by one digit.
  re2::StringPiece groups[kMaxGroups];
  const int num_groups = 1 + RE2::MaxSubmatch(rewrite);
  const auto may_begin = [this](char byte) { return may_begin_[static_cast<uint8_t>(byte)]; };
  std::string result;
  result.reserve(text.size());
  size_t done = 0;
  do {
    const size_t start = std::find_if(text.begin() + done, text.end(), may_begin) - text.begin();
    if (start == text.size() || !regex_->Match({text.data(), text.size()}, start, text.size(),
                                               RE2::UNANCHORED, groups, num_groups)) {
      break;
    }
    result.append(text.data() + done, groups[0].data());
    regex_->Rewrite(&result, rewrite, groups, num_groups);
    done = groups[0].data() + groups[0].size() - text.data();
  } while (everywhere);
  result.append(text.substr(done));
  return result;
}

}  // namespace runnel
