// What stands behind a URI scheme. Code that only reads and writes files uses files.h instead.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/files.h"

namespace runnel {

// "scheme://host/path". Anything else is all path.
struct Uri {
  explicit Uri(std::string_view text);

  std::string_view scheme;
  std::string_view authority;  // All that precedes the path: "scheme://host".
  std::string_view path;
};

struct FileInfo {
  uint64_t size = 0;
  int64_t modified_nanos = 0;  // Since the Unix epoch.
  bool is_directory = false;
};

// What a recursive deletion had to leave.
struct Undeleted {
  uint64_t files = 0;
  uint64_t directories = 0;
};

// Paths are whole URIs, as the caller gave them. Thread-safe.
class FileSystem {
 public:
  virtual ~FileSystem() = default;

  // These are UNIMPLEMENTED unless overridden. A missing path is NOT_FOUND.
  virtual StatusOr<std::unique_ptr<ReadableFile>> Open(const std::string& path);
  virtual StatusOr<std::unique_ptr<WritableFile>> Create(const std::string& path);
  virtual StatusOr<FileInfo> Stat(const std::string& path);
  // The names in a directory, in any order.
  virtual StatusOr<std::vector<std::string>> Children(const std::string& path);
  // ALREADY_EXISTS if it does.
  virtual Status CreateDirectory(const std::string& path);
  virtual Status DeleteFile(const std::string& path);
  virtual Status DeleteEmptyDirectory(const std::string& path);

  // These are written in terms of the others unless overridden.
  virtual Status CheckExists(const std::string& path);
  virtual bool IsDirectory(const std::string& path);
  virtual Status CreateDirectories(const std::string& path);
  virtual Status DeleteRecursively(const std::string& path, Undeleted& undeleted);
  virtual StatusOr<std::unique_ptr<WritableFile>> CreateLike(const std::string& path,
                                                             const std::string& original);
  virtual Status WriteWhole(const std::string& path, std::string_view contents);
  virtual Status Duplicate(const std::string& from, const std::string& to);
  virtual Status Copy(const std::string& from, const std::string& to);
  virtual Status Rename(const std::string& from, const std::string& to);
  // The URIs that match a shell pattern, in any order.
  virtual StatusOr<std::vector<std::string>> Match(const std::string& pattern);

  // These do nothing unless overridden. The empty path is the working directory.
  virtual Status SyncDirectory(const std::string& path);
  virtual Status CopyPermissions(const std::string& original, const std::string& path);

 protected:
  // Whether DeleteRecursively should look into `path`. A link to a directory is only unlinked.
  virtual bool OwnsChildren(const std::string& path) { return IsDirectory(path); }
};

// Serves paths without a scheme, and "file://".
FileSystem& LocalFileSystem();

// UNIMPLEMENTED if nothing serves the path's scheme. Every access to a file starts here.
StatusOr<FileSystem*> FileSystemFor(const std::string& path, FileUse use = FileUse::kWrite);

// ALREADY_EXISTS if the scheme is taken; INVALID_ARGUMENT if no URI could have it.
Status CheckSchemeIsFree(std::string_view scheme);
// `file_system` must live for ever. Fails as CheckSchemeIsFree does.
Status RegisterFileSystem(std::string_view scheme, FileSystem* file_system);

}  // namespace runnel
