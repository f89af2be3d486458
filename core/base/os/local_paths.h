// What the operating system says about local paths. No function here asks whether file access is
// confined, so they serve only the code that decides that, and the loader.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace runnel {

// These three return none on failure, and leave the reason in errno.
std::optional<std::string> WorkingDirectory();
// Where a path that exists leads: absolute, and without links.
std::optional<std::string> RealPath(const char* path);
// The text of a symbolic link, which is never empty.
std::optional<std::string> LinkTarget(const char* path);

enum class EntryKind : uint8_t {
  kMissing,
  kFileOrDirectory,
  kOther,    // A link, device, pipe or socket.
  kUnknown,  // The system would not tell.
};

// It does not follow a link at the end of the path.
EntryKind KindOfEntry(const char* path);

// Whether `text` matches a shell's pattern, in which no wildcard stands for a slash.
bool MatchesWildcards(const std::string& pattern, const std::string& text);
// The same for one name of a directory. A slash is a character like any other.
bool NameMatchesWildcards(const std::string& pattern, const std::string& name);

}  // namespace runnel
