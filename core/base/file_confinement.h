// Limits which files a thread may use while it runs a graph.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/base/status.h"

namespace runnel {

enum class FileUse : uint8_t {
  kList,            // For the names in a folder. Each is checked again before a graph sees it.
  kLookUp,          // Only whether the path exists.
  kReadCheckpoint,  // The contents reach a graph only as tensors whose checksums are right.
  kRead,
  kWrite,  // Also to create, move or delete.
};

// Which paths may be used. This class admits none, and its subclasses some. Thread-safe.
class FileConfinement {
 public:
  virtual ~FileConfinement() = default;

  // PERMISSION_DENIED unless `path` may be used in that way.
  virtual Status Check(std::string_view path, FileUse use) const;
  // Whether even the host's own paths are distrusted. No link may then be moved, and a pattern is
  // checked folder by folder.
  virtual bool IsStrict() const { return true; }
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
Status CheckFileAccess(std::string_view path, FileUse use = FileUse::kWrite);
bool IsStrictlyConfined();

}  // namespace runnel
