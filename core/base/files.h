// All of the library's file access. A path is local, or a URI whose scheme chooses a FileSystem.
// Errors name the path and carry the code that fits errno.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/status.h"

namespace runnel {

// An open file. Thread-safe.
class ReadableFile {
 public:
  static StatusOr<std::unique_ptr<ReadableFile>> Open(const std::string& path);
  virtual ~ReadableFile() = default;

  // The size when it was opened.
  virtual uint64_t size() const = 0;
  // Fills all of `out`, or fails; OUT_OF_RANGE means that the file ends too soon.
  virtual Status Read(uint64_t offset, size_t length, void* out) const = 0;
};

// A file being written, without buffering. Destroying it closes it and ignores errors.
class WritableFile {
 public:
  // Creates the file, or empties it.
  static StatusOr<std::unique_ptr<WritableFile>> Create(const std::string& path);
  virtual ~WritableFile() = default;

  virtual Status Append(std::string_view bytes) = 0;
  // Passes on what a file system holds back, without waiting for the disk.
  virtual Status Flush() { return OkStatus(); }
  // Returns once the contents are on the disk.
  virtual Status Sync() = 0;
  virtual Status Close() = 0;
};

StatusOr<std::string> ReadFile(const std::string& path);
Status WriteFile(const std::string& path, std::string_view contents);

// An error if that cannot be told, which PathExists takes for a no.
StatusOr<bool> LookForPath(const std::string& path);
bool PathExists(const std::string& path);
bool IsDirectory(const std::string& path);
// Creates the missing parents too. An existing directory is no error.
Status CreateDirectories(const std::string& path);
// Replaces `to`; atomically if both are local.
Status RenameFile(const std::string& from, const std::string& to);
Status DeleteFile(const std::string& path);
Status DeleteEmptyDirectory(const std::string& path);
// The paths that match a shell pattern, sorted.
StatusOr<std::vector<std::string>> MatchingPaths(const std::string& pattern);

std::string JoinPath(std::string_view directory, std::string_view name);
// "a/b" for "a/b/c"; empty for "c".
std::string_view Dirname(std::string_view path);
std::string_view Basename(std::string_view path);

// The status for an errno value, with the message "<context>: <description>".
Status ErrnoStatus(int error_number, std::string_view context);

}  // namespace runnel
