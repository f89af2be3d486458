#include "core/base/files.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <utility>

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
    RN_REQUIRE(path_.find('\0') == std::string::npos, "a path holds a NUL byte: '", path_, "'");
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

}  // namespace

StatusOr<std::unique_ptr<ReadableFile>> ReadableFile::Open(const std::string& path) {
  auto file = std::make_unique<LocalReadableFile>(path);
  RN_RETURN_IF_ERROR(file->Open());
  return file;
}

StatusOr<std::unique_ptr<WritableFile>> WritableFile::Create(const std::string& path) {
  auto file = std::make_unique<LocalWritableFile>(path);
  RN_RETURN_IF_ERROR(file->Open());
  return file;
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

bool PathExists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

bool IsDirectory(const std::string& path) {
  struct stat info{};
  return stat(path.c_str(), &info) == 0 && S_ISDIR(info.st_mode);
}

Status CreateDirectories(const std::string& path) {
  for (size_t end = 0; end < path.size();) {
    end = std::min(path.find('/', end + 1), path.size());
    const std::string prefix = path.substr(0, end);
    if (!IsDirectory(prefix) && mkdir(prefix.c_str(), 0777) != 0 && errno != EEXIST) {
      return Failure("create the directory", prefix);
    }
  }
  return OkStatus();
}

Status RenameFile(const std::string& from, const std::string& to) {
  return rename(from.c_str(), to.c_str()) == 0 ? OkStatus() : Failure("rename", from);
}

Status DeleteFile(const std::string& path) {
  return unlink(path.c_str()) == 0 ? OkStatus() : Failure("delete", path);
}

Status DeleteEmptyDirectory(const std::string& path) {
  return rmdir(path.c_str()) == 0 ? OkStatus() : Failure("delete the directory", path);
}

StatusOr<std::vector<std::string>> MatchingPaths(const std::string& pattern) {
  glob_t matches{};
  const int result = glob(pattern.c_str(), GLOB_NOSORT, nullptr, &matches);
  const std::unique_ptr<glob_t, void (*)(glob_t*)> release(&matches, globfree);
  if (result == GLOB_NOSPACE) return ResourceExhausted("too many paths match '", pattern, "'");
  std::vector<std::string> paths(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  std::ranges::sort(paths);
  return paths;
}

std::string JoinPath(std::string_view directory, std::string_view name) {
  return StrCat(directory, directory.empty() || directory.ends_with('/') ? "" : "/", name);
}

std::string_view Dirname(std::string_view path) {
  const size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? "" : path.substr(0, std::max<size_t>(slash, 1));
}

std::string_view Basename(std::string_view path) { return path.substr(path.rfind('/') + 1); }

Status ErrnoStatus(int error_number, std::string_view context) {
  // Abseil counts a file past the size limit as OUT_OF_RANGE; to a writer it is a full disk.
  const Status status = absl::ErrnoToStatus(error_number, context);
  return error_number == EFBIG ? ResourceExhausted(status.message()) : status;
}

}  // namespace runnel
