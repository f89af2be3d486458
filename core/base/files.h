// All of the library's file access. A path is local, or a URI whose scheme chooses a FileSystem.
// Errors name the path and carry the code that fits errno.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/file_confinement.h"
#include "core/base/status.h"

namespace runnel {

// An open file. Thread-safe.
class ReadableFile {
 public:
  // FAILED_PRECONDITION for a directory, and for a pipe, socket or device, which has no size.
  static StatusOr<std::unique_ptr<ReadableFile>> Open(const std::string& path,
                                                      FileUse use = FileUse::kRead);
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
  // Creates a new file that is at no time open to more users than `original`, if that exists.
  static StatusOr<std::unique_ptr<WritableFile>> CreateLike(const std::string& path,
                                                            const std::string& original);
  virtual ~WritableFile() = default;

  virtual Status Append(std::string_view bytes) = 0;
  // Passes on what a file system holds back, without waiting for the disk.
  virtual Status Flush() { return OkStatus(); }
  // Returns once the contents are on the disk.
  virtual Status Sync() = 0;
  virtual Status Close() = 0;
};

StatusOr<std::string> ReadFile(const std::string& path);
// A failure or a kill leaves a local file's earlier contents, unless it can only be written in
// place: it has several hard links or is mounted, or no other file can be made beside it.
Status WriteFile(const std::string& path, std::string_view contents);

// An error if that cannot be told, which PathExists takes for a no.
StatusOr<bool> LookForPath(const std::string& path);
bool PathExists(const std::string& path);
bool IsDirectory(const std::string& path);
// Creates the missing parents too. An existing directory is no error.
Status CreateDirectories(const std::string& path);
// Creates the directories that writing `file` needs. Only `file` itself has to be accessible.
Status CreateDirectoriesFor(const std::string& file);
// Returns once the names in the directory of `file` are on the disk.
Status SyncDirectoryOf(const std::string& file);
// Gives `path` the mode, owner and group of `original`, as far as the process may. Does nothing if
// `original` does not exist.
Status CopyPermissions(const std::string& original, const std::string& path);
// Makes the new file `to` hold what `from` does, without copying where a hard link can serve.
Status DuplicateFile(const std::string& from, const std::string& to);
// Replaces `to`; atomically if both are local.
Status RenameFile(const std::string& from, const std::string& to);
Status DeleteFile(const std::string& path);
Status DeleteEmptyDirectory(const std::string& path);
// The paths that match a shell pattern, sorted. A wildcard matches a leading dot too.
StatusOr<std::vector<std::string>> MatchingPaths(const std::string& pattern);

// "<path>.new-<number>", which no other call or process gives.
std::string TemporaryPathFor(std::string_view path);
std::string JoinPath(std::string_view directory, std::string_view name);
// "a/b" for "a/b/c"; empty for "c".
std::string_view Dirname(std::string_view path);
std::string_view Basename(std::string_view path);

// The status for an errno value, with the message "<context>: <description>".
Status ErrnoStatus(int error_number, std::string_view context);

}  // namespace runnel
