// Carries a local file's permissions over to the file that replaces it.
#pragma once

#include <sys/stat.h>

#include "core/base/status.h"

namespace runnel {

// Gives `path` the mode and access list of `original`, whose status is `wanted`, and its owner and
// group as far as the process may. If the group cannot be kept, the new one gets no more rights
// than everyone has.
Status SetPermissionsLike(const char* original, const struct stat& wanted, const char* path);

}  // namespace runnel
