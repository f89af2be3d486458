// Lets the caller's memory be read as files.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "core/base/status.h"

namespace runnel {

// A read-only folder, which exists for as long as this does.
class MemoryFolder {
 public:
  // From each file's path within the folder to its contents, which must outlive the folder.
  using Files = std::map<std::string, std::string_view, std::less<>>;

  static StatusOr<std::unique_ptr<MemoryFolder>> Create(Files files);
  MemoryFolder(const MemoryFolder&) = delete;
  MemoryFolder& operator=(const MemoryFolder&) = delete;
  ~MemoryFolder();

  const std::string& path() const { return path_; }

 private:
  explicit MemoryFolder(std::string path) : path_(std::move(path)) {}

  const std::string path_;
};

}  // namespace runnel
