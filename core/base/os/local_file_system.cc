// The machine's own files.
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <optional>
#include <utility>

#include "core/base/arithmetic.h"
#include "core/base/file_system.h"
#include "core/base/folder.h"
#include "core/base/os/permissions.h"

namespace runnel {
namespace {

Status Failure(const char* action, const std::string& path) {
  const int error_number = errno;
  return ErrnoStatus(error_number, StrCat("cannot ", action, " '", path, "'"));
}

// None if there is no such file.
StatusOr<std::optional<struct stat>> InfoIfExists(const char* path) {
  struct stat info{};
  if (stat(path, &info) == 0) return std::optional(info);
  if (errno == ENOENT || errno == ENOTDIR) return std::optional<struct stat>();
  return Failure("inspect", path);
}

class Descriptor {
 public:
  explicit Descriptor(std::string path) : path_(std::move(path)) {}
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  Status Open(int flags, mode_t mode = 0666) {
    number_ = open(path_.c_str(), flags | O_CLOEXEC, mode);
    return number_ >= 0 ? OkStatus() : Failure("open", path_);
  }
  Status Close() {
    return close(std::exchange(number_, -1)) == 0 ? OkStatus() : Failure("close", path_);
  }

  int number() const { return number_; }
  const std::string& path() const { return path_; }

 private:
  std::string path_;
  int number_ = -1;
};

class LocalReadableFile final : public ReadableFile {
 public:
  explicit LocalReadableFile(const std::string& path) : file_(path) {}

  Status Open() {
    RN_RETURN_IF_ERROR(file_.Open(O_RDONLY | O_NONBLOCK));  // A pipe would wait for a writer.
    struct stat info{};
    if (fstat(file_.number(), &info) != 0) return Failure("inspect", file_.path());
    if (S_ISDIR(info.st_mode)) return FailedPrecondition("'", file_.path(), "' is a directory");
    if (!S_ISREG(info.st_mode) && file_.path() != "/dev/null") {
      return FailedPrecondition("'", file_.path(), "' is a pipe or a device, not a regular file; ",
                                "save its contents to a file first");
    }
    size_ = info.st_size;
    // The files of /proc and /sys have no blocks, and sizes that say nothing of their contents.
    constexpr uint64_t kLargestNominalSize = 64 << 10;
    return info.st_blocks == 0 && size_ <= kLargestNominalSize ? ReadToTheEnd() : OkStatus();
  }

  uint64_t size() const override { return size_; }

  Status Read(uint64_t offset, size_t length, void* out) const override {
    for (size_t done = 0; done < length;) {
      RN_ASSIGN_OR_RETURN(const size_t count,
                          ReadSome(offset + done, length - done, static_cast<char*>(out) + done));
      if (count == 0) {
        return OutOfRange("'", file_.path(), "' ends before the ", length, " bytes at offset ",
                          offset, "; it may be truncated");
      }
      done += count;
    }
    return OkStatus();
  }

 private:
  // Returns how many bytes it read, which is zero only at the end.
  StatusOr<size_t> ReadSome(uint64_t offset, size_t length, char* out) const {
    if (contents_) return offset < size_ ? contents_->copy(out, length, offset) : 0;
    for (;;) {
      const ssize_t count = pread(file_.number(), out, length, static_cast<off_t>(offset));
      if (count >= 0) return static_cast<size_t>(count);
      if (errno != EINTR) return Failure("read", file_.path());
    }
  }

  Status ReadToTheEnd() {
    constexpr size_t kLimit = 64 << 20;
    std::string contents;
    char chunk[4096];
    for (size_t count = 1; count > 0; contents.append(chunk, count)) {
      if (contents.size() > kLimit)
        return ResourceExhausted("'", file_.path(), "' states no size, and has over 64 MiB");
      RN_ASSIGN_OR_RETURN(count, ReadSome(contents.size(), sizeof(chunk), chunk));
    }
    size_ = contents.size();
    contents_ = std::move(contents);
    return OkStatus();
  }

  Descriptor file_;
  uint64_t size_ = 0;
  std::optional<std::string> contents_;  // Only of a file whose size has to be found by reading.
};

class LocalWritableFile final : public WritableFile {
 public:
  explicit LocalWritableFile(const std::string& path) : file_(path) {}

  Status Open(int flags, mode_t mode) { return file_.Open(O_WRONLY | O_CREAT | flags, mode); }

  Status Append(std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t count = write(file_.number(), bytes.data(), bytes.size());
      if (count < 0 && errno != EINTR) return Failure("write", file_.path());
      bytes.remove_prefix(std::max<ssize_t>(count, 0));
    }
    return OkStatus();
  }

  Status Sync() override {
    return fsync(file_.number()) == 0 ? OkStatus() : Failure("flush", file_.path());
  }

  Status Close() override { return file_.Close(); }

 private:
  Descriptor file_;
};

// Without "file://". It allocates nothing, so that a failed save can be undone without memory.
const char* Plain(const std::string& path) { return path.c_str() + Uri(path).authority.size(); }

class LocalFiles final : public FileSystem {
 public:
  StatusOr<std::unique_ptr<ReadableFile>> Open(const std::string& path) override {
    auto file = std::make_unique<LocalReadableFile>(Plain(path));
    RN_RETURN_IF_ERROR(file->Open());
    return file;
  }

  StatusOr<std::unique_ptr<WritableFile>> Create(const std::string& path) override {
    auto file = std::make_unique<LocalWritableFile>(Plain(path));
    RN_RETURN_IF_ERROR(file->Open(O_TRUNC, 0666));
    return file;
  }

  StatusOr<std::unique_ptr<WritableFile>> CreateLike(const std::string& path,
                                                     const std::string& original) override {
    RN_ASSIGN_OR_RETURN(const std::optional<struct stat> info, InfoIfExists(Plain(original)));
    auto file = std::make_unique<LocalWritableFile>(Plain(path));
    RN_RETURN_IF_ERROR(file->Open(O_EXCL, info ? 0600 : 0666));
    if (info) RN_RETURN_IF_ERROR(SetPermissionsLike(Plain(original), *info, Plain(path)));
    return file;
  }

  Status CopyPermissions(const std::string& original, const std::string& path) override {
    RN_ASSIGN_OR_RETURN(const std::optional<struct stat> info, InfoIfExists(Plain(original)));
    return info ? SetPermissionsLike(Plain(original), *info, Plain(path)) : OkStatus();
  }

  Status WriteWhole(const std::string& path, std::string_view contents) override {
    RN_ASSIGN_OR_RETURN(const std::optional<struct stat> info, InfoIfExists(Plain(path)));
    if (info && S_ISREG(info->st_mode) && info->st_size > 0 && info->st_nlink == 1 &&
        !IsStream(path) && access(Plain(path), W_OK) == 0) {
      RN_ASSIGN_OR_RETURN(const std::string target, WithoutLinks(Plain(path)));
      RN_ASSIGN_OR_RETURN(const bool is_replaced, TryToReplace(target, contents));
      if (is_replaced) return OkStatus();
    }
    return FileSystem::WriteWhole(path, contents);
  }

  // A symbolic link is copied, since under another name it might lead elsewhere.
  Status Duplicate(const std::string& from, const std::string& to) override {
    struct stat info{};
    const bool is_linked = lstat(Plain(from), &info) == 0 && S_ISREG(info.st_mode) &&
                           link(Plain(from), Plain(to)) == 0;
    return is_linked ? OkStatus() : Copy(from, to);
  }

  // A directory that may be written but not read cannot be flushed, nor can those of some file
  // systems.
  Status SyncDirectory(const std::string& path) override {
    Descriptor directory(path.empty() ? "." : Plain(path));
    const Status opened = directory.Open(O_RDONLY | O_DIRECTORY);
    if (!opened.ok()) return absl::IsPermissionDenied(opened) ? OkStatus() : opened;
    const bool is_done = fsync(directory.number()) == 0 || errno == EINVAL || errno == ENOTSUP;
    return is_done ? OkStatus() : Failure("flush the directory", directory.path());
  }

  // The system follows a link whose name has a slash or a dot after it.
  Status DeleteRecursively(const std::string& path, Undeleted& undeleted) override {
    const std::string name = path.substr(0, path.find_last_not_of('/') + 1);
    if (Basename(name) == "." || Basename(name) == "..") {
      ++undeleted.directories;
      return InvalidArgument("cannot delete '", path, "': give the directory's own name");
    }
    return FileSystem::DeleteRecursively(name, undeleted);
  }

  StatusOr<FileInfo> Stat(const std::string& path) override {
    struct stat info{};
    if (stat(Plain(path), &info) != 0) return Failure("inspect", path);
    return FileInfo{.size = static_cast<uint64_t>(info.st_size),
                    .modified_nanos = SaturatingAdd(
                        SaturatingMul(info.st_mtim.tv_sec, 1'000'000'000), info.st_mtim.tv_nsec),
                    .is_directory = S_ISDIR(info.st_mode)};
  }

  StatusOr<std::vector<std::string>> Children(const std::string& path) override {
    const std::unique_ptr<DIR, int (*)(DIR*)> directory(opendir(Plain(path)), closedir);
    if (directory == nullptr) return Failure("list", path);
    std::vector<std::string> names;
    for (;;) {
      errno = 0;  // Only this tells a failure from the end.
      const dirent* entry = readdir(directory.get());
      if (entry == nullptr && errno != 0) return Failure("list", path);
      if (entry == nullptr) return names;
      const std::string_view name = entry->d_name;
      if (name != "." && name != "..") names.emplace_back(name);
    }
  }

  Status CreateDirectory(const std::string& path) override {
    return mkdir(Plain(path), 0777) == 0 ? OkStatus() : Failure("create the directory", path);
  }

  Status DeleteFile(const std::string& path) override {
    return unlink(Plain(path)) == 0 ? OkStatus() : Failure("delete", path);
  }

  Status DeleteEmptyDirectory(const std::string& path) override {
    return rmdir(Plain(path)) == 0 ? OkStatus() : Failure("delete the directory", path);
  }

  Status Rename(const std::string& from, const std::string& to) override {
    // A moved link could turn a path outward between another run's check of it and its use.
    if (IsStrictlyConfined()) {
      struct stat info{};
      if (lstat(Plain(from), &info) != 0) return Failure("rename", from);
      if (!S_ISREG(info.st_mode)) {
        return PermissionDenied("'", from, "' is not a plain file, and file access is confined");
      }
    }
    return rename(Plain(from), Plain(to)) == 0 ? OkStatus() : Failure("rename", from);
  }

 private:
  // Such a name stands for a file that someone has open, and who would not see a replacement.
  static bool IsStream(const std::string& path) {
    const std::string_view name = Plain(path);
    return name.starts_with("/dev/std") || name.starts_with("/dev/fd/") ||
           name.starts_with("/proc/");
  }

  // Writes a file beside `path`, and renames it. False if the directory admits neither.
  StatusOr<bool> TryToReplace(const std::string& path, std::string_view contents) {
    const std::string temporary = TemporaryPathFor(path);
    Status status = CatchExceptions([&]() -> Status {
      RN_ASSIGN_OR_RETURN(const auto file, CreateLike(temporary, path));
      RN_RETURN_IF_ERROR(file->Append(contents));
      RN_RETURN_IF_ERROR(file->Close());
      return rename(temporary.c_str(), path.c_str()) == 0 ? OkStatus() : Failure("replace", path);
    });
    if (status.ok()) return true;
    unlink(temporary.c_str());
    // The name may be too long, and a mounted file is busy.
    if (absl::IsPermissionDenied(status) || absl::IsInvalidArgument(status) ||
        absl::IsFailedPrecondition(status)) {
      return false;
    }
    return status;
  }

  bool OwnsChildren(const std::string& path) override {
    struct stat info{};
    return lstat(Plain(path), &info) == 0 && S_ISDIR(info.st_mode);
  }
};

}  // namespace

FileSystem& LocalFileSystem() {
  static FileSystem& files = *new LocalFiles;
  return files;
}

}  // namespace runnel
