#include "core/base/os/permissions.h"

#include <unistd.h>

#include <cerrno>
#include <string>

#include "core/base/files.h"

#ifdef __linux__
#include <linux/limits.h>
#include <sys/xattr.h>
#endif

namespace runnel {
namespace {

// Under an access list, the mode's bits for the group are only a ceiling, so the mode alone could
// give the group more than it had. Returns false, with errno set, if the list cannot be copied.
bool CopyAccessList([[maybe_unused]] const char* original, [[maybe_unused]] const char* path) {
#ifdef __linux__
  constexpr const char* kName = "system.posix_acl_access";
  std::string list(XATTR_SIZE_MAX, '\0');
  const ssize_t size = getxattr(original, kName, list.data(), list.size());
  if (size > 0) return setxattr(path, kName, list.data(), size, 0) == 0;
  removexattr(path, kName);  // The new file may have inherited one from its directory.
#endif
  return true;
}

}  // namespace

Status SetPermissionsLike(const char* original, const struct stat& wanted, const char* path) {
  const auto failure = [&] {
    const int error_number = errno;
    return ErrnoStatus(error_number, StrCat("cannot set the permissions of '", path, "'"));
  };
  struct stat info{};
  if (stat(path, &info) != 0) return failure();
  const bool has_group = (info.st_uid == wanted.st_uid && info.st_gid == wanted.st_gid) ||
                         chown(path, wanted.st_uid, wanted.st_gid) == 0 ||
                         chown(path, info.st_uid, wanted.st_gid) == 0;
  constexpr mode_t kPermissions = S_IRWXU | S_IRWXG | S_IRWXO;
  mode_t mode = wanted.st_mode & kPermissions;
  if (!has_group) mode &= ~S_IRWXG | (mode & S_IRWXO) << 3;
  if (has_group && !CopyAccessList(original, path)) return failure();
  // Some file systems give all files one mode, and refuse to set any.
  const bool is_set = (info.st_mode & kPermissions) == mode || chmod(path, mode) == 0;
  return is_set ? OkStatus() : failure();
}

}  // namespace runnel
