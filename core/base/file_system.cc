// URIs, the registry of file systems, and the operations that follow from others.
#include "core/base/file_system.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <ranges>

#include "core/base/os/local_paths.h"

namespace runnel {
namespace {

bool IsScheme(std::string_view text) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  return !text.empty() && is_letter(text[0]) && std::ranges::all_of(text, [&](char c) {
    return is_letter(c) || (c >= '0' && c <= '9') || c == '.' || c == '-' || c == '+';
  });
}

bool IsLocal(std::string_view scheme) { return scheme.empty() || scheme == "file"; }

struct Schemes {
  static Schemes& Get() {
    static Schemes& schemes = *new Schemes;
    return schemes;
  }

  std::mutex mutex;
  std::map<std::string, FileSystem*, std::less<>> file_systems;
};

Status SchemeTaken(std::string_view scheme) {
  return AlreadyExists("a file system for the scheme '", scheme, "' is already registered");
}

Status Unsupported(const char* action, const std::string& path) {
  return Unimplemented("cannot ", action, " '", path, "': its file system has no such operation");
}

// A path that is absent, private, too long or a loop of links holds no match. Any other error might
// hide some.
Status UnlessUnreachable(const Status& status) {
  const bool is_unreachable = absl::IsNotFound(status) || absl::IsFailedPrecondition(status) ||
                              absl::IsPermissionDenied(status) || absl::IsInvalidArgument(status);
  return is_unreachable ? OkStatus() : status;
}

}  // namespace

Uri::Uri(std::string_view text) : path(text) {
  const size_t colon = text.find("://");
  if (colon == std::string_view::npos || !IsScheme(text.substr(0, colon))) return;
  scheme = text.substr(0, colon);
  authority = text.substr(0, text.find('/', colon + 3));
  path.remove_prefix(authority.size());
}

StatusOr<std::unique_ptr<ReadableFile>> FileSystem::Open(const std::string& path) {
  return Unsupported("read", path);
}
StatusOr<std::unique_ptr<WritableFile>> FileSystem::Create(const std::string& path) {
  return Unsupported("write", path);
}
StatusOr<FileInfo> FileSystem::Stat(const std::string& path) {
  return Unsupported("inspect", path);
}
StatusOr<std::vector<std::string>> FileSystem::Children(const std::string& path) {
  return Unsupported("list", path);
}
Status FileSystem::CreateDirectory(const std::string& path) {
  return Unsupported("create the directory", path);
}
Status FileSystem::DeleteFile(const std::string& path) { return Unsupported("delete", path); }
Status FileSystem::DeleteEmptyDirectory(const std::string& path) {
  return Unsupported("delete the directory", path);
}

Status FileSystem::CheckExists(const std::string& path) { return Stat(path).status(); }

bool FileSystem::IsDirectory(const std::string& path) {
  const StatusOr<FileInfo> info = Stat(path);
  return info.ok() && info->is_directory;
}

Status FileSystem::CreateDirectories(const std::string& path) {
  for (size_t end = Uri(path).authority.size(); end < path.size();) {
    end = std::min(path.find('/', end + 1), path.size());
    const std::string prefix = path.substr(0, end);
    if (IsDirectory(prefix)) continue;
    Status status = CreateDirectory(prefix);
    if (!status.ok() && !absl::IsAlreadyExists(status)) return status;
    RN_RETURN_IF_ERROR(SyncDirectory(std::string(Dirname(prefix))));
  }
  return OkStatus();
}

Status FileSystem::DeleteRecursively(const std::string& path, Undeleted& undeleted) {
  Status outcome = CheckExists(path);
  if (!outcome.ok()) {
    ++undeleted.directories;
    return outcome;
  }
  const auto record = [&](const Status& status, uint64_t& failures) {
    outcome.Update(status);
    if (!status.ok()) ++failures;
  };
  std::vector<std::string> directories;  // Parents precede their children.
  for (std::vector<std::string> pending = {path}; !pending.empty();) {
    const std::string next = std::move(pending.back());
    pending.pop_back();
    if (!OwnsChildren(next)) {
      record(DeleteFile(next), undeleted.files);
      continue;
    }
    const StatusOr<std::vector<std::string>> names = Children(next);
    record(names.status(), undeleted.directories);
    if (!names.ok()) continue;
    directories.push_back(next);
    for (const std::string& name : *names) pending.push_back(JoinPath(next, name));
  }
  for (const std::string& directory : std::views::reverse(directories))
    record(DeleteEmptyDirectory(directory), undeleted.directories);
  return outcome;
}

Status FileSystem::SyncDirectory(const std::string& /*path*/) { return OkStatus(); }

Status FileSystem::CopyPermissions(const std::string& /*original*/, const std::string& /*path*/) {
  return OkStatus();
}

StatusOr<std::unique_ptr<WritableFile>> FileSystem::CreateLike(const std::string& path,
                                                               const std::string& /*original*/) {
  return Create(path);
}

Status FileSystem::WriteWhole(const std::string& path, std::string_view contents) {
  RN_ASSIGN_OR_RETURN(const auto file, Create(path));
  RN_RETURN_IF_ERROR(file->Append(contents));
  return file->Close();
}

Status FileSystem::Duplicate(const std::string& from, const std::string& to) {
  return Copy(from, to);
}

// Both files belong to this file system.
Status FileSystem::Copy(const std::string& from, const std::string& to) {
  constexpr uint64_t kChunkSize = 1 << 20;
  RN_ASSIGN_OR_RETURN(const auto source, ReadableFile::Open(from));
  RN_ASSIGN_OR_RETURN(const auto destination, WritableFile::CreateLike(to, from));
  std::string chunk;
  for (uint64_t done = 0; done < source->size(); done += chunk.size()) {
    chunk.resize(std::min(kChunkSize, source->size() - done));
    RN_RETURN_IF_ERROR(source->Read(done, chunk.size(), chunk.data()));
    RN_RETURN_IF_ERROR(destination->Append(chunk));
  }
  RN_RETURN_IF_ERROR(destination->Sync());
  return destination->Close();
}

Status FileSystem::Rename(const std::string& from, const std::string& to) {
  if (from == to) return CheckExists(from);
  RN_RETURN_IF_ERROR(Copy(from, to));
  return DeleteFile(from);
}

// Lists a directory only for the parts of the pattern that hold a wildcard.
StatusOr<std::vector<std::string>> FileSystem::Match(const std::string& pattern) {
  const Uri uri(pattern);
  constexpr std::string_view kSpecial = "*?[\\";
  // The matches keep the spelling of the folders that precede the first wildcard.
  const size_t fixed = uri.path.rfind('/', uri.path.find_first_of(kSpecial)) + 1;
  std::vector<std::string> paths = {StrCat(uri.authority, uri.path.substr(0, fixed))};
  for (const auto range : std::views::split(uri.path.substr(fixed), '/')) {
    const std::string part(range.begin(), range.end());
    if (part.empty()) continue;
    for (const std::string& parent : std::exchange(paths, {})) {
      if (part.find_first_of(kSpecial) == std::string::npos) {
        paths.push_back(JoinPath(parent, part));
        continue;
      }
      const std::string folder = parent.empty() ? "." : std::string(Dirname(JoinPath(parent, "")));
      if (!CheckFileAccess(folder, FileUse::kList).ok()) continue;
      const StatusOr<std::vector<std::string>> names = Children(folder);
      RN_RETURN_IF_ERROR(UnlessUnreachable(names.status()));
      if (!names.ok()) continue;
      for (const std::string& name : *names) {
        if (NameMatchesWildcards(part, name)) paths.push_back(JoinPath(parent, name));
      }
    }
  }
  std::vector<std::string> matches;
  for (std::string& path : paths) {
    if (pattern.ends_with('/')) path = JoinPath(path, "");  // Only a directory has such a name.
    if (!CheckFileAccess(path, FileUse::kRead).ok()) continue;
    const Status status = CheckExists(path);
    RN_RETURN_IF_ERROR(UnlessUnreachable(status));
    if (status.ok()) matches.push_back(std::move(path));
  }
  return matches;
}

StatusOr<FileSystem*> FileSystemFor(const std::string& path, FileUse use) {
  RN_REQUIRE(path.find('\0') == std::string::npos, "a path holds a NUL byte: '", path, "'");
  RN_RETURN_IF_ERROR(CheckFileAccess(path, use));
  const std::string_view scheme = Uri(path).scheme;
  if (IsLocal(scheme)) return &LocalFileSystem();
  Schemes& schemes = Schemes::Get();
  const std::scoped_lock lock(schemes.mutex);
  const auto found = schemes.file_systems.find(scheme);
  if (found != schemes.file_systems.end()) return found->second;
  return Unimplemented("File system scheme '", scheme, "' not implemented (file: '", path,
                       "'); load a plug-in for it with TF_RegisterFilesystemPlugin");
}

Status CheckSchemeIsFree(std::string_view scheme) {
  if (IsLocal(scheme)) return SchemeTaken(scheme);
  RN_REQUIRE(IsScheme(scheme), "'", scheme, "' cannot be the scheme of a URI");
  Schemes& schemes = Schemes::Get();
  const std::scoped_lock lock(schemes.mutex);
  return schemes.file_systems.contains(scheme) ? SchemeTaken(scheme) : OkStatus();
}

Status RegisterFileSystem(std::string_view scheme, FileSystem* file_system) {
  RN_RETURN_IF_ERROR(CheckSchemeIsFree(scheme));
  Schemes& schemes = Schemes::Get();
  const std::scoped_lock lock(schemes.mutex);
  const bool is_new = schemes.file_systems.emplace(scheme, file_system).second;
  return is_new ? OkStatus() : SchemeTaken(scheme);
}

}  // namespace runnel
