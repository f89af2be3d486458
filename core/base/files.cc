// Passes each access to the file system of its path.
#include "core/base/files.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>

#include "core/base/file_system.h"
#include "core/base/os/process.h"

namespace runnel {
namespace {

StatusOr<FileSystem*> FileSystemForBoth(const std::string& from, const std::string& to) {
  RN_ASSIGN_OR_RETURN(FileSystem * source, FileSystemFor(from));
  RN_ASSIGN_OR_RETURN(const FileSystem* destination, FileSystemFor(to));
  if (source == destination) return source;
  return Unimplemented("cannot move '", from, "' to '", to, "', in another file system");
}

}  // namespace

StatusOr<std::unique_ptr<ReadableFile>> ReadableFile::Open(const std::string& path, FileUse use) {
  RN_ASSIGN_OR_RETURN(FileSystem * files, FileSystemFor(path, use));
  return files->Open(path);
}

StatusOr<std::unique_ptr<WritableFile>> WritableFile::Create(const std::string& path) {
  RN_ASSIGN_OR_RETURN(FileSystem * files, FileSystemFor(path));
  return files->Create(path);
}

StatusOr<std::unique_ptr<WritableFile>> WritableFile::CreateLike(const std::string& path,
                                                                 const std::string& original) {
  RN_ASSIGN_OR_RETURN(FileSystem * files, FileSystemForBoth(original, path));
  return files->CreateLike(path, original);
}

StatusOr<std::string> ReadFile(const std::string& path) {
  RN_ASSIGN_OR_RETURN(const auto file, ReadableFile::Open(path));
  std::string contents(file->size(), '\0');
  RN_RETURN_IF_ERROR(file->Read(0, contents.size(), contents.data()));
  return contents;
}

Status WriteFile(const std::string& path, std::string_view contents) {
  RN_ASSIGN_OR_RETURN(FileSystem * files, FileSystemFor(path));
  return files->WriteWhole(path, contents);
}

StatusOr<bool> LookForPath(const std::string& path) {
  RN_ASSIGN_OR_RETURN(FileSystem * files, FileSystemFor(path, FileUse::kLookUp));
  const Status status = files->CheckExists(path);
  // The latter comes of a file in the place of a directory.
  if (absl::IsNotFound(status) || absl::IsFailedPrecondition(status)) return false;
  RN_RETURN_IF_ERROR(status);
  return true;
}

bool PathExists(const std::string& path) { return LookForPath(path).value_or(false); }

bool IsDirectory(const std::string& path) {
  const StatusOr<FileSystem*> files = FileSystemFor(path, FileUse::kLookUp);
  return files.ok() && (*files)->IsDirectory(path);
}

Status CreateDirectories(const std::string& path) {
  if (path.empty()) return OkStatus();
  RN_ASSIGN_OR_RETURN(FileSystem * files, FileSystemFor(path));
  return files->CreateDirectories(path);
}

Status CreateDirectoriesFor(const std::string& file) {
  RN_ASSIGN_OR_RETURN(FileSystem * files, FileSystemFor(file));
  const std::string directory(Dirname(file));
  return directory.empty() ? OkStatus() : files->CreateDirectories(directory);
}

Status SyncDirectoryOf(const std::string& file) {
  RN_ASSIGN_OR_RETURN(FileSystem * files, FileSystemFor(file));
  return files->SyncDirectory(std::string(Dirname(file)));
}

Status CopyPermissions(const std::string& original, const std::string& path) {
  RN_ASSIGN_OR_RETURN(FileSystem * files, FileSystemForBoth(path, original));
  return files->CopyPermissions(original, path);
}

Status DuplicateFile(const std::string& from, const std::string& to) {
  RN_ASSIGN_OR_RETURN(FileSystem * files, FileSystemForBoth(from, to));
  return files->Duplicate(from, to);
}

Status RenameFile(const std::string& from, const std::string& to) {
  RN_ASSIGN_OR_RETURN(FileSystem * files, FileSystemForBoth(from, to));
  return files->Rename(from, to);
}

Status DeleteFile(const std::string& path) {
  RN_ASSIGN_OR_RETURN(FileSystem * files, FileSystemFor(path));
  return files->DeleteFile(path);
}

Status DeleteEmptyDirectory(const std::string& path) {
  RN_ASSIGN_OR_RETURN(FileSystem * files, FileSystemFor(path));
  return files->DeleteEmptyDirectory(path);
}

StatusOr<std::vector<std::string>> MatchingPaths(const std::string& pattern) {
  RN_ASSIGN_OR_RETURN(FileSystem * files, FileSystemFor(pattern, FileUse::kRead));
  // A file system's own way to match could look anywhere, while the general one checks each step.
  RN_ASSIGN_OR_RETURN(std::vector<std::string> paths, IsStrictlyConfined()
                                                          ? files->FileSystem::Match(pattern)
                                                          : files->Match(pattern));
  std::erase_if(
      paths, [](const std::string& path) { return !CheckFileAccess(path, FileUse::kRead).ok(); });
  std::ranges::sort(paths);
  return paths;
}

std::string TemporaryPathFor(std::string_view path) {
  static constinit std::atomic<uint64_t> count{0};
  const int64_t time = std::chrono::system_clock::now().time_since_epoch().count();
  return StrCat(path, ".new-", time, ProcessId(), count++);
}

std::string JoinPath(std::string_view directory, std::string_view name) {
  return StrCat(directory, directory.empty() || directory.ends_with('/') ? "" : "/", name);
}

std::string_view Dirname(std::string_view path) {
  const Uri uri(path);
  const size_t slash = uri.path.rfind('/');
  if (slash == std::string_view::npos) return uri.authority;
  return path.substr(0, uri.authority.size() + std::max<size_t>(slash, 1));
}

std::string_view Basename(std::string_view path) { return path.substr(path.rfind('/') + 1); }

Status ErrnoStatus(int error_number, std::string_view context) {
  // Abseil counts a file past the size limit as OUT_OF_RANGE; to a writer it is a full disk.
  const Status status = absl::ErrnoToStatus(error_number, context);
  if (error_number == EFBIG) return ResourceExhausted(status.message());
  return error_number == ELOOP ? FailedPrecondition(status.message()) : status;
}

}  // namespace runnel
