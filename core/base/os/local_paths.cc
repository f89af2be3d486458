#include "core/base/os/local_paths.h"

#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdlib>

namespace runnel {

std::optional<std::string> WorkingDirectory() {
  char directory[PATH_MAX];
  if (getcwd(directory, sizeof(directory)) == nullptr) return std::nullopt;
  return directory;
}

std::optional<std::string> RealPath(const char* path) {
  char resolved[PATH_MAX];
  if (realpath(path, resolved) == nullptr) return std::nullopt;
  return resolved;
}

std::optional<std::string> LinkTarget(const char* path) {
  char target[PATH_MAX];
  const ssize_t length = readlink(path, target, sizeof(target));
  if (length <= 0) return std::nullopt;
  return std::string(target, length);
}

EntryKind KindOfEntry(const char* path) {
  struct stat info{};
  if (lstat(path, &info) != 0) {
    return errno == ENOENT || errno == ENOTDIR ? EntryKind::kMissing : EntryKind::kUnknown;
  }
  return S_ISREG(info.st_mode) || S_ISDIR(info.st_mode) ? EntryKind::kFileOrDirectory
                                                        : EntryKind::kOther;
}

bool MatchesWildcards(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), FNM_PATHNAME) == 0;
}

bool NameMatchesWildcards(const std::string& pattern, const std::string& name) {
  return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

}  // namespace runnel
