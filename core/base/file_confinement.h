// Keeps the file access of graphs that are not trusted within one folder.
#pragma once

#include <string>
#include <string_view>

#include "core/base/status.h"

namespace runnel {

// Which paths may be used. Immutable.
class FileConfinement {
 public:
  // Admits no path at all.
  FileConfinement() = default;
  // Admits what is in `folder`: a local directory, which must exist, or a URI.
  static StatusOr<FileConfinement> To(std::string_view folder);

  // PERMISSION_DENIED unless `path` leads to a place in the folder, without a detour outside it.
  // The answer tells nothing about what exists elsewhere.
  Status Check(std::string_view path) const;

 private:
  std::string folder_;    // A URI, or an absolute path without links. No slash at its end.
  std::string spelling_;  // The path as it was given, made absolute. Empty for a URI.
};

// While this lives, the functions of files.h obey `confinement` on this thread, and in the tasks
// that it gives to a ThreadPool. Null leaves things as they are.
class ScopedFileConfinement {
 public:
  explicit ScopedFileConfinement(const FileConfinement* confinement)
      : is_active_(confinement != nullptr), outer_(is_active_ ? Exchange(confinement) : nullptr) {}
  ~ScopedFileConfinement() {
    if (is_active_) Exchange(outer_);
  }
  ScopedFileConfinement(const ScopedFileConfinement&) = delete;
  ScopedFileConfinement& operator=(const ScopedFileConfinement&) = delete;

  // What this thread obeys, or null.
  static const FileConfinement* Current();

 private:
  static const FileConfinement* Exchange(const FileConfinement* confinement);

  bool is_active_;
  const FileConfinement* outer_;
};

// Checks `path` against this thread's confinement, if it has one.
Status CheckFileAccess(std::string_view path);

}  // namespace runnel
