// Tells whether a path leads into a folder.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/file_confinement.h"

namespace runnel {

// A local directory or a URI. Immutable.
class Folder {
 public:
  // A local directory must exist.
  static StatusOr<Folder> Find(std::string_view path);

  // A URI, or an absolute path without links. It has no slash at its end, so the root is empty.
  const std::string& path() const { return path_; }

  // Whether `path` leads to a place in the folder, without a detour outside it, and is no device,
  // pipe or socket. The answer tells nothing about what exists elsewhere.
  bool Holds(std::string_view path) const;
  // What follows the folder's own name in `path`, by their text alone: "/a/b" for "folder/a/b".
  // None if the path starts elsewhere or goes through "..".
  std::optional<std::string> NameOf(std::string_view path) const;

 private:
  Folder() = default;

  std::string path_;
  std::optional<std::string> spelling_;  // The path as it was given, made absolute. None for a URI.
};

// A strict confinement that admits every use of what `folder` holds, and nothing else.
StatusOr<std::shared_ptr<const FileConfinement>> ConfinementTo(std::string_view folder);

// Where a local path that exists leads: absolute, without links, and with no slash at its end.
StatusOr<std::string> WithoutLinks(const std::string& path);

// The path without "file://", "./", repeated slashes and a slash at its end. It keeps "..".
std::string TidyPath(std::string_view path);

// Whether `name`, appended to a folder's path, could lead out of it other than through a link.
// `is_uri` says that another file system resolves it, which may know escapes.
bool MayLeadUp(std::string_view name, bool is_uri);

}  // namespace runnel
