// The session option that keeps a graph's file access within a folder.
#include "core/base/file_confinement.h"

#include <memory>

#include "c/session.h"
#include "tensorflow/c/runnel.h"

namespace runnel::c {

StatusOr<SessionOptions> ToSessionOptions(const TF_SessionOptions* options,
                                          std::string_view model_folder) {
  RN_ASSIGN_OR_RETURN(SessionOptions converted, ToSessionOptions(options));
  if (options->confines_files && options->files == nullptr) {
    RN_ASSIGN_OR_RETURN(FileConfinement files, FileConfinement::To(model_folder));
    converted.files = std::make_shared<FileConfinement>(std::move(files));
  }
  return converted;
}

extern "C" void RN_ConfineFileAccess(TF_SessionOptions* options, const char* folder,
                                     TF_Status* status) {
  Guard(status, [&]() -> Status {
    // First, so that a caller who overlooks a failure is still confined.
    Required(options, "options").confines_files = true;
    options->files = nullptr;
    if (folder == nullptr) return OkStatus();
    RN_ASSIGN_OR_RETURN(FileConfinement files, FileConfinement::To(folder));
    options->files = std::make_shared<FileConfinement>(std::move(files));
    return OkStatus();
  });
}

}  // namespace runnel::c
