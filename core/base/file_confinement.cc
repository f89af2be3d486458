#include "core/base/file_confinement.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdlib>

#include "core/base/files.h"

namespace runnel {
namespace {

constexpr int kMaxLinks = 40;  // As in Linux.

constinit thread_local const FileConfinement* current_confinement = nullptr;

bool IsUri(std::string_view path) { return path.find("://") != std::string_view::npos; }

std::string_view WithoutFileScheme(std::string_view path) {
  constexpr std::string_view kScheme = "file://";
  if (path.starts_with(kScheme) && path.substr(kScheme.size()).starts_with('/'))
    path.remove_prefix(kScheme.size());
  return path;
}

// The root directory becomes the empty string.
std::string WithoutFinalSlashes(std::string path) {
  while (path.ends_with('/') && !path.ends_with("://")) path.pop_back();
  return path;
}

// Whether `path` is `folder` or begins with it, by their text alone.
bool IsWithin(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

StatusOr<std::string> Absolute(std::string_view path) {
  if (path.starts_with('/')) return std::string(path);
  char directory[PATH_MAX];
  if (getcwd(directory, sizeof(directory)) == nullptr)
    return ErrnoStatus(errno, "cannot find the working directory");
  std::string_view start = directory;  // It holds no links, so its parents are what they seem.
  for (; path.starts_with("../"); path.remove_prefix(3)) start = Dirname(start);
  return JoinPath(start, path);
}

StatusOr<std::string> WithoutLinks(const std::string& path) {
  char resolved[PATH_MAX];
  if (realpath(path.c_str(), resolved) != nullptr) return WithoutFinalSlashes(resolved);
  const int error_number = errno;
  return ErrnoStatus(error_number, StrCat("cannot find the folder '", path, "'"));
}

// Removes the first name from a path, with its slash.
std::string TakeName(std::string& path) {
  const size_t length = std::min(path.find('/'), path.size());
  std::string name = path.substr(0, length);
  path.erase(0, length + 1);
  return name;
}

// Follows the path `rest` from the root, as the system would, but looks at nothing outside
// `folder`. Devices, pipes and sockets are ways out too.
bool LeadsInto(const std::string& folder, std::string rest) {
  std::string place;
  for (int num_links = 0; !rest.empty();) {
    const std::string name = TakeName(rest);
    if (name.empty() || name == ".") continue;
    if (name == "..") {
      if (!place.empty()) place.resize(place.rfind('/'));
      continue;
    }
    place += "/" + name;
    if (IsWithin(folder, place)) continue;
    if (!IsWithin(place, folder)) return false;

    struct stat info{};
    if (lstat(place.c_str(), &info) != 0) {
      if (errno == ENOENT || errno == ENOTDIR) continue;
      return false;
    }
    if (S_ISREG(info.st_mode) || S_ISDIR(info.st_mode)) continue;
    char target[PATH_MAX];
    const ssize_t length = readlink(place.c_str(), target, sizeof(target));
    if (length <= 0 || ++num_links > kMaxLinks) return false;
    place.resize(target[0] == '/' ? 0 : place.rfind('/'));
    rest = StrCat(std::string_view(target, length), "/", rest);
  }
  return IsWithin(place, folder);
}

// Another file system resolves its own names, so only plain ones are let through.
bool IsPlainlyWithin(std::string_view uri, std::string_view folder) {
  if (!IsWithin(uri, folder)) return false;
  const std::string rest = StrCat(uri.substr(folder.size()), "/");
  return rest.find("/../") == std::string::npos && !IsUri(rest) &&
         rest.find_first_of("%\\") == std::string::npos;
}

}  // namespace

StatusOr<FileConfinement> FileConfinement::To(std::string_view folder) {
  RN_REQUIRE(!folder.empty(), "the name of the folder is empty");
  folder = WithoutFileScheme(folder);
  FileConfinement confinement;
  if (IsUri(folder)) {
    confinement.folder_ = WithoutFinalSlashes(std::string(folder));
    return confinement;
  }
  RN_ASSIGN_OR_RETURN(const std::string absolute, Absolute(folder));
  RN_ASSIGN_OR_RETURN(confinement.folder_, WithoutLinks(absolute + "/"));
  RN_REQUIRE(!confinement.folder_.empty(), "the root directory confines nothing");
  confinement.spelling_ = WithoutFinalSlashes(absolute);
  return confinement;
}

Status FileConfinement::Check(std::string_view path) const {
  if (folder_.empty()) return PermissionDenied("no file may be used here, so not '", path, "'");
  const auto verdict = [&](bool is_inside) {
    return is_inside ? OkStatus()
                     : PermissionDenied("'", path, "' is not a file in the folder '", folder_,
                                        "', to which file access is confined");
  };
  if (path.size() >= PATH_MAX || path.find('\0') != std::string_view::npos) return verdict(false);
  if (spelling_.empty()) return verdict(IsPlainlyWithin(path, folder_));

  const std::string_view local = WithoutFileScheme(path);
  if (IsUri(local)) return verdict(false);
  RN_ASSIGN_OR_RETURN(std::string absolute, Absolute(local));
  if (spelling_ != folder_ && IsWithin(absolute, spelling_)) {
    // The host's own spelling may hold links, which may have been turned elsewhere since.
    const StatusOr<std::string> folder_now = WithoutLinks(spelling_);
    if (!folder_now.ok() || *folder_now != folder_) return verdict(false);
    absolute.replace(0, spelling_.size(), folder_);
  }
  return verdict(LeadsInto(folder_, std::move(absolute)));
}

const FileConfinement* ScopedFileConfinement::Current() { return current_confinement; }

const FileConfinement* ScopedFileConfinement::Exchange(const FileConfinement* confinement) {
  return std::exchange(current_confinement, confinement);
}

Status CheckFileAccess(std::string_view path) {
  return current_confinement != nullptr ? current_confinement->Check(path) : OkStatus();
}

}  // namespace runnel
