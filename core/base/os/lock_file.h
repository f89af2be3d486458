// A lock that processes share through a local file.
#pragma once

#include <string>
#include <utility>

namespace runnel {

// The file exists only while it is locked, or after its holder was killed, which also frees it.
class LockFile {
 public:
  explicit LockFile(std::string path) : path_(std::move(path)) {}
  ~LockFile();
  LockFile(const LockFile&) = delete;
  LockFile& operator=(const LockFile&) = delete;

  // Waits for the lock, and returns zero or an errno value. On a file system that has no locks, it
  // returns zero at once.
  [[nodiscard]] int Acquire();

 private:
  void Close();

  const std::string path_;
  int descriptor_ = -1;
  bool is_held_ = false;
};

}  // namespace runnel
