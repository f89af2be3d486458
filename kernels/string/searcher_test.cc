#include "kernels/string/searcher.h"

#include <gtest/gtest.h>

#include <random>
#include <span>
#include <string>

namespace runnel {
namespace {

std::string RandomText(std::span<const char* const> pieces, int max_count, std::mt19937& random) {
  std::string text;
  for (auto count = random() % (max_count + 1); count > 0; --count) {
    text += pieces[random() % pieces.size()];
  }
  return text;
}

TEST(SearcherTest, ReplacesWhatRe2Does) {
  constexpr const char* kPatternPieces[] = {
      "a",   "k", "é",    "-",    "[a-c]", "[^a]", "[[:punct:]]", "[]é]", "\\d",
      "\\s", ".", "(b)",  "\\b",  "\\B",   "^",    "$",           "|",    "|",
      "+",   "*", "(?i)", "(?m)", "?",     "\\C",  "\\z",         "\\n",  "(k|-)"};
  constexpr const char* kTextPieces[] = {"a", "A", "b", "k",  "K",      "é",    "É",
                                         "-", "]", "7", "\n", "\u212A", "\xff", " "};
  std::mt19937 random(7);
  for (int trial = 0; trial < 4000; ++trial) {
    const std::string pattern = RandomText(kPatternPieces, 4, random);
    const StatusOr<Regex> regex = CompileRegex(pattern);
    if (!regex.ok()) continue;
    const Searcher searcher(*regex);
    const std::string rewrite = (*regex)->NumberOfCapturingGroups() > 0 ? "<\\1>" : "<\\0>";
    for (int i = 0; i < 10; ++i) {
      const std::string text = RandomText(kTextPieces, 8, random);
      std::string once = text;
      std::string everywhere = text;
      RE2::Replace(&once, **regex, rewrite);
      RE2::GlobalReplace(&everywhere, **regex, rewrite);
      ASSERT_EQ(searcher.Replaced(text, rewrite, false), once) << pattern << " in " << text;
      ASSERT_EQ(searcher.Replaced(text, rewrite, true), everywhere) << pattern << " in " << text;
    }
  }
}

}  // namespace
}  // namespace runnel
