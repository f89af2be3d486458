#include "core/base/given_paths.h"

#include <algorithm>
#include <climits>

#include "core/base/file_system.h"
#include "core/base/folder.h"
#include "core/base/os/local_paths.h"

namespace runnel {
namespace {

// What savers append to a prefix, in any number and order.
struct Suffix {
  std::string_view word;
  std::string_view digits;  // If not empty, one or more of these follow the word.
};
constexpr std::string_view kDecimal = "0123456789?*";  // A pattern for shards has wildcards.
constexpr Suffix kCheckpointSuffixes[] = {
    {".index", ""},
    {".data", ""},
    {"-of-", kDecimal},
    {"-", kDecimal},
    {".part", ""},
    {".new-", kDecimal},
    {"_temp_", "0123456789abcdef"},
    {"_temp", ""},
};

bool TakeSuffix(std::string_view& rest, const Suffix& suffix) {
  if (!rest.starts_with(suffix.word)) return false;
  const size_t end =
      std::min(rest.find_first_not_of(suffix.digits, suffix.word.size()), rest.size());
  if (!suffix.digits.empty() && end == suffix.word.size()) return false;
  rest.remove_prefix(end);
  return true;
}

// Whether a given path still covers itself with `rest` appended.
bool StaysCovered(std::string_view rest, bool is_uri) {
  const auto take = [&](const Suffix& suffix) { return TakeSuffix(rest, suffix); };
  while (!rest.empty() && !rest.starts_with('/')) {
    if (std::ranges::none_of(kCheckpointSuffixes, take)) return false;
  }
  return !MayLeadUp(rest, is_uri);
}

}  // namespace

void GivenPaths::Add(std::string_view text) {
  if (text.size() >= PATH_MAX || text.find('\0') != std::string_view::npos) return;
  std::string path = TidyPath(text);
  if (path.find_first_not_of("./*?") == std::string::npos) return;
  if (paths_.insert(path).second && path.find_first_of("*?[") != std::string::npos)
    patterns_.push_back(std::move(path));
}

bool GivenPaths::Covers(std::string_view path) const {
  if (path.size() >= PATH_MAX) return false;
  const std::string tidy = TidyPath(path);
  const std::string_view whole = tidy;
  const bool is_uri = !Uri(whole).scheme.empty();
  for (size_t length = whole.size(); length > 0; --length) {
    if (paths_.contains(whole.substr(0, length)) && StaysCovered(whole.substr(length), is_uri))
      return true;
  }
  return std::ranges::any_of(patterns_, [&](const std::string& pattern) {
    // No wildcard stands for "..".
    return MatchesWildcards(pattern, tidy) &&
           !MayLeadUp(StrCat("/", whole.substr(whole.rfind('/', pattern.find_first_of("*?[")) + 1)),
                      is_uri);
  });
}

}  // namespace runnel
