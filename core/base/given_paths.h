// The paths that a host gave to a graph, and those that belong to them.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace runnel {

// Goes by text alone, since the links on a path that the host gave are the host's own.
class GivenPaths {
 public:
  // Any text may be a path or a pattern. Text of nothing but dots, slashes and wildcards is left
  // out, because it is far more often punctuation than a name for a whole tree.
  void Add(std::string_view text);

  // Whether `path` was given, matches a pattern that was, lies under a given path, or lies beside
  // one as a checkpoint's files do: "prefix.index" or "prefix_temp/part", but not "prefix.txt".
  bool Covers(std::string_view path) const;

 private:
  std::set<std::string, std::less<>> paths_;
  std::vector<std::string> patterns_;
};

}  // namespace runnel
