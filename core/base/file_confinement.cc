#include "core/base/file_confinement.h"

#include <utility>

namespace runnel {
namespace {

constinit thread_local const FileConfinement* current_confinement = nullptr;

}  // namespace

Status FileConfinement::Check(std::string_view path, FileUse /*use*/) const {
  return PermissionDenied("no file may be used here, so not '", path, "'");
}

const FileConfinement* ScopedFileConfinement::Current() { return current_confinement; }

const FileConfinement* ScopedFileConfinement::Exchange(const FileConfinement* confinement) {
  return std::exchange(current_confinement, confinement);
}

Status CheckFileAccess(std::string_view path, FileUse use) {
  return current_confinement != nullptr ? current_confinement->Check(path, use) : OkStatus();
}

bool IsStrictlyConfined() {
  return current_confinement != nullptr && current_confinement->IsStrict();
}

}  // namespace runnel
