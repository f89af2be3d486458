#include "core/base/os/lock_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace runnel {
namespace {

// NFS locks a file only for a writer. Elsewhere a reader will do, as of another user's file.
int OpenForLocking(const char* path) {
  constexpr int kFlags = O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
  const int descriptor = open(path, O_RDWR | kFlags, 0666);
  return descriptor < 0 && errno == EACCES ? open(path, O_RDONLY | kFlags, 0666) : descriptor;
}

}  // namespace

LockFile::~LockFile() {
  if (is_held_) unlink(path_.c_str());
  Close();
}

// Closing alone would not unlock it while a forked child has a copy of the descriptor.
void LockFile::Close() {
  if (descriptor_ < 0) return;
  flock(descriptor_, LOCK_UN);
  close(std::exchange(descriptor_, -1));
}

int LockFile::Acquire() {
  while (!is_held_) {
    Close();
    descriptor_ = OpenForLocking(path_.c_str());
    if (descriptor_ < 0) return errno;
    if (flock(descriptor_, LOCK_EX) != 0) {
      if (errno == EINTR) continue;
      if (errno != ENOLCK && errno != ENOSYS && errno != ENOTSUP) return errno;
    }
    // The holder before has deleted its file, so the name may be gone or belong to another.
    struct stat locked{};
    struct stat named{};
    if (fstat(descriptor_, &locked) != 0 || lstat(path_.c_str(), &named) != 0) {
      if (errno == ENOENT || errno == ESTALE) continue;
      return errno;
    }
    is_held_ = locked.st_dev == named.st_dev && locked.st_ino == named.st_ino;
  }
  return 0;
}

}  // namespace runnel
