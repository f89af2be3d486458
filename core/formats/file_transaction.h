// Replaces several files together, or not at all.
#pragma once

#include <string>
#include <vector>

#include "core/base/files.h"
#include "core/base/function_ref.h"
#include "core/base/status.h"

namespace runnel {

// Nothing at the destinations changes before Commit, which only renames. If one of its renames
// fails it undoes the others. Only the death of the process between two of them leaves a mixture,
// and then the replaced files are still there, as "<path>.old-<number>".
class FileTransaction {
 public:
  FileTransaction();
  ~FileTransaction();  // Deletes its temporary files.
  FileTransaction(const FileTransaction&) = delete;
  FileTransaction& operator=(const FileTransaction&) = delete;

  // Has `write` fill a temporary file, and flushes it to the disk.
  Status Write(const std::string& path, FunctionRef<Status(WritableFile&)> write);
  void Move(const std::string& from, const std::string& to);

  // Puts the files in place, in the order in which they were given. Call it once.
  Status Commit();

 private:
  struct Rename {
    std::string from;
    std::string to;
  };

  std::string suffix_;  // Keeps concurrent transactions apart.
  std::vector<Rename> moves_;
  std::vector<std::string> temporaries_;
};

}  // namespace runnel
