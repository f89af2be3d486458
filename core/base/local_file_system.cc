// The machine's own files.
#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <utility>

#include "core/base/arithmetic.h"
#include "core/base/file_confinement.h"
#include "core/base/file_system.h"

namespace runnel {
namespace {

Status Failure(const char* action, const std::string& path) {
  const int error_number = errno;
  return ErrnoStatus(error_number, StrCat("cannot ", action, " '", path, "'"));
}

class Descriptor {
 public:
  explicit Descriptor(std::string path) : path_(std::move(path)) {}
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  Status Open(int flags) {
    number_ = open(path_.c_str(), flags | O_CLOEXEC, 0666);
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
    RN_RETURN_IF_ERROR(file_.Open(O_RDONLY));
    struct stat info{};
    if (fstat(file_.number(), &info) != 0) return Failure("inspect", file_.path());
    if (S_ISDIR(info.st_mode)) return FailedPrecondition("'", file_.path(), "' is a directory");
    size_ = info.st_size;
    return OkStatus();
  }

  uint64_t size() const override { return size_; }

  Status Read(uint64_t offset, size_t length, void* out) const override {
    for (size_t done = 0; done < length;) {
      const ssize_t count = pread(file_.number(), static_cast<char*>(out) + done, length - done,
                                  static_cast<off_t>(offset + done));
      if (count == 0) {
        return OutOfRange("'", file_.path(), "' ends before the ", length, " bytes at offset ",
                          offset, "; it may be truncated");
      }
      if (count < 0 && errno != EINTR) return Failure("read", file_.path());
      done += std::max<ssize_t>(count, 0);
    }
    return OkStatus();
  }

 private:
  Descriptor file_;
  uint64_t size_ = 0;
};

class LocalWritableFile final : public WritableFile {
 public:
  explicit LocalWritableFile(const std::string& path) : file_(path) {}

  Status Open() { return file_.Open(O_WRONLY | O_CREAT | O_TRUNC); }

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
    RN_RETURN_IF_ERROR(file->Open());
    return file;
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
    if (ScopedFileConfinement::Current() != nullptr) {
      struct stat info{};
      if (lstat(Plain(from), &info) != 0) return Failure("rename", from);
      if (!S_ISREG(info.st_mode)) {
        return PermissionDenied("'", from, "' is not a plain file, and file access is confined");
      }
    }
    return rename(Plain(from), Plain(to)) == 0 ? OkStatus() : Failure("rename", from);
  }

  StatusOr<std::vector<std::string>> Match(const std::string& pattern) override {
    glob_t matches{};
    // A folder that is absent or private holds no matches. Other errors would hide some.
    const auto gives_up = [](const char* /*folder*/, int error) -> int {
      return error != ENOENT && error != EACCES && error != ELOOP && error != ENAMETOOLONG;
    };
    const int result = glob(Plain(pattern), GLOB_NOSORT, gives_up, &matches);
    const std::unique_ptr<glob_t, void (*)(glob_t*)> release(&matches, globfree);
    if (result == GLOB_ABORTED) return Failure("look for", pattern);
    if (result == GLOB_NOSPACE) return ResourceExhausted("too many paths match '", pattern, "'");
    std::vector<std::string> paths(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
    for (std::string& path : paths) path.insert(0, Uri(pattern).authority);
    return paths;
  }

 private:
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
