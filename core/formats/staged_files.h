// Files that are written under temporary names, to be renamed into place.
#pragma once

#include <string>
#include <vector>

#include "core/base/files.h"
#include "core/base/function_ref.h"
#include "core/base/status.h"

namespace runnel {

class StagedFiles {
 public:
  using Writer = FunctionRef<Status(WritableFile&)>;

  StagedFiles() = default;
  ~StagedFiles();  // Deletes the temporary files that have not been renamed.
  StagedFiles(const StagedFiles&) = delete;
  StagedFiles& operator=(const StagedFiles&) = delete;

  // Has `write` fill a temporary file with the permissions of `original`, if that exists. Returns
  // the file's name once its contents are on the disk.
  StatusOr<std::string> Write(const std::string& path, const std::string& original, Writer write);
  // Returns the name of a temporary file for `path` that holds what `source` does.
  StatusOr<std::string> Duplicate(const std::string& path, const std::string& source);

 private:
  std::string NewName(const std::string& path);

  std::vector<std::string> temporaries_;
};

// SyncDirectoryOf, after a rename that cannot be undone. An error says that the new file is there.
Status SyncAfterReplacing(const std::string& path);

// For tidying up, which must not turn a success into a failure.
void DeleteIfPossible(const std::string& path) noexcept;

}  // namespace runnel
