// Passes each access to the file system of its path.
#include "core/base/files.h"

#include <algorithm>
#include <cerrno>

#include "core/base/file_confinement.h"
#include "core/base/file_system.h"

namespace runnel {

StatusOr<std::unique_ptr<ReadableFile>> ReadableFile::Open(const std::string& path) {
  RN_ASSIGN_OR_RETURN(FileSystem * files, FileSystemFor(path));
  return files->Open(path);
}

StatusOr<std::unique_ptr<WritableFile>> WritableFile::Create(const std::string& path) {
  RN_ASSIGN_OR_RETURN(FileSystem * files, FileSystemFor(path));
  return files->Create(path);
}

StatusOr<std::string> ReadFile(const std::string& path) {
  RN_ASSIGN_OR_RETURN(const auto file, ReadableFile::Open(path));
  std::string contents(file->size(), '\0');
  RN_RETURN_IF_ERROR(file->Read(0, contents.size(), contents.data()));
  return contents;
}

Status WriteFile(const std::string& path, std::string_view contents) {
  RN_ASSIGN_OR_RETURN(const auto file, WritableFile::Create(path));
  RN_RETURN_IF_ERROR(file->Append(contents));
  return file->Close();
}

StatusOr<bool> LookForPath(const std::string& path) {
  RN_ASSIGN_OR_RETURN(FileSystem * files, FileSystemFor(path));
  const Status status = files->CheckExists(path);
  // The latter comes of a file in the place of a directory.
  if (absl::IsNotFound(status) || absl::IsFailedPrecondition(status)) return false;
  RN_RETURN_IF_ERROR(status);
  return true;
}

bool PathExists(const std::string& path) { return LookForPath(path).value_or(false); }

bool IsDirectory(const std::string& path) {
  const StatusOr<FileSystem*> files = FileSystemFor(path);
  return files.ok() && (*files)->IsDirectory(path);
}

Status CreateDirectories(const std::string& path) {
  if (path.empty()) return OkStatus();
  RN_ASSIGN_OR_RETURN(FileSystem * files, FileSystemFor(path));
  return files->CreateDirectories(path);
}

Status RenameFile(const std::string& from, const std::string& to) {
  RN_ASSIGN_OR_RETURN(FileSystem * source, FileSystemFor(from));
  RN_ASSIGN_OR_RETURN(const FileSystem* destination, FileSystemFor(to));
  if (source == destination) return source->Rename(from, to);
  return Unimplemented("cannot rename '", from, "' to '", to, "', in another file system");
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
  RN_ASSIGN_OR_RETURN(FileSystem * files, FileSystemFor(pattern));
  // A file system's own way to match could look anywhere, while the general one checks each step.
  const bool is_confined = ScopedFileConfinement::Current() != nullptr;
  RN_ASSIGN_OR_RETURN(std::vector<std::string> paths,
                      is_confined ? files->FileSystem::Match(pattern) : files->Match(pattern));
  std::ranges::sort(paths);
  return paths;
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
  return error_number == EFBIG ? ResourceExhausted(status.message()) : status;
}

}  // namespace runnel
