#include "core/base/folder.h"

#include <algorithm>
#include <cerrno>
#include <climits>
#include <ranges>

#include "core/base/file_system.h"
#include "core/base/os/local_paths.h"

namespace runnel {
namespace {

constexpr int kMaxLinks = 40;  // As in Linux.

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
  const std::optional<std::string> directory = WorkingDirectory();
  if (!directory) return ErrnoStatus(errno, "cannot find the working directory");
  std::string_view start = *directory;  // It holds no links, so its parents are what they seem.
  for (; path.starts_with("../"); path.remove_prefix(3)) start = Dirname(start);
  return JoinPath(start, path);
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

    const EntryKind kind = KindOfEntry(place.c_str());
    if (kind == EntryKind::kUnknown) return false;
    if (kind != EntryKind::kOther) continue;
    const std::optional<std::string> target = LinkTarget(place.c_str());
    if (!target || ++num_links > kMaxLinks) return false;
    place.resize(target->starts_with('/') ? 0 : place.rfind('/'));
    rest = StrCat(*target, "/", rest);
  }
  return IsWithin(place, folder);
}

class FolderConfinement final : public FileConfinement {
 public:
  explicit FolderConfinement(Folder folder) : folder_(std::move(folder)) {}

  Status Check(std::string_view path, FileUse /*use*/) const override {
    if (folder_.Holds(path)) return OkStatus();
    return PermissionDenied("'", path, "' is not a file in the folder '", folder_.path(),
                            "', to which file access is confined");
  }

 private:
  const Folder folder_;
};

}  // namespace

StatusOr<Folder> Folder::Find(std::string_view path) {
  RN_REQUIRE(!path.empty(), "the name of the folder is empty");
  path = WithoutFileScheme(path);
  Folder folder;
  if (IsUri(path)) {
    folder.path_ = WithoutFinalSlashes(std::string(path));
    return folder;
  }
  RN_ASSIGN_OR_RETURN(const std::string absolute, Absolute(path));
  RN_ASSIGN_OR_RETURN(folder.path_, WithoutLinks(absolute + "/"));
  folder.spelling_ = WithoutFinalSlashes(absolute);
  return folder;
}

bool Folder::Holds(std::string_view path) const {
  if (path.size() >= PATH_MAX || path.find('\0') != std::string_view::npos) return false;
  // Another file system resolves its own names, so only plain ones are let through.
  if (!spelling_) {
    return IsWithin(path, path_) && !MayLeadUp(path.substr(path_.size()), /*is_uri=*/true);
  }
  const std::string_view local = WithoutFileScheme(path);
  StatusOr<std::string> absolute = Absolute(local);
  if (IsUri(local) || !absolute.ok()) return false;
  if (*spelling_ != path_ && IsWithin(*absolute, *spelling_)) {
    // The host's own spelling may hold links, which may have been turned elsewhere since.
    const StatusOr<std::string> path_now = WithoutLinks(*spelling_);
    if (!path_now.ok() || *path_now != path_) return false;
    absolute->replace(0, spelling_->size(), path_);
  }
  return LeadsInto(path_, *std::move(absolute));
}

std::optional<std::string> Folder::NameOf(std::string_view path) const {
  path = WithoutFileScheme(path);
  const StatusOr<std::string> absolute = IsUri(path) ? std::string(path) : Absolute(path);
  if (!absolute.ok()) return std::nullopt;
  const std::string whole = TidyPath(*absolute);
  const std::string start = TidyPath(spelling_.value_or(path_));
  if (!IsWithin(whole, start)) return std::nullopt;
  std::string name = whole.substr(start.size());
  if (MayLeadUp(name, IsUri(path))) return std::nullopt;
  return name;
}

StatusOr<std::shared_ptr<const FileConfinement>> ConfinementTo(std::string_view folder) {
  RN_ASSIGN_OR_RETURN(Folder found, Folder::Find(folder));
  RN_REQUIRE(!found.path().empty(), "the root directory confines nothing");
  return std::make_shared<const FolderConfinement>(std::move(found));
}

StatusOr<std::string> WithoutLinks(const std::string& path) {
  const std::string local(WithoutFileScheme(path));
  if (const auto resolved = RealPath(local.c_str())) return WithoutFinalSlashes(*resolved);
  const int error_number = errno;
  return ErrnoStatus(error_number, StrCat("cannot find the folder '", path, "'"));
}

std::string TidyPath(std::string_view path) {
  const Uri uri(WithoutFileScheme(path));
  std::string tidy(uri.authority);
  for (const auto range : std::views::split(uri.path, '/')) {
    const std::string_view name(range.begin(), range.end());
    if (name.empty() || name == ".") continue;
    if (!tidy.empty() || uri.path.starts_with('/')) tidy += '/';
    tidy += name;
  }
  return tidy;
}

bool MayLeadUp(std::string_view name, bool is_uri) {
  return StrCat(name, "/").find("/../") != std::string::npos ||
         (is_uri && (IsUri(name) || name.find_first_of("%\\") != std::string_view::npos));
}

}  // namespace runnel
