// The session options that say which files a graph may use.
#include <memory>

#include "c/session.h"
#include "core/base/folder.h"
#include "tensorflow/c/runnel.h"

namespace runnel::c {

FileRules FileRulesOf(const TF_SessionOptions& options) {
  FileRules rules{.confinement = options.confinement};
  if (options.confines_files && rules.confinement == nullptr)
    rules.confinement = std::make_shared<FileConfinement>();
  for (const std::string& folder : options.allowed_folders) rules.Allow(folder);
  rules.AllowFromEnvironment();
  return rules;
}

StatusOr<SessionOptions> ToSessionOptions(const TF_SessionOptions* options,
                                          std::string_view model_folder) {
  RN_ASSIGN_OR_RETURN(SessionOptions converted, ToSessionOptions(options));
  if (options->confines_files && options->confinement == nullptr) {
    RN_ASSIGN_OR_RETURN(converted.files.confinement, ConfinementTo(model_folder));
  }
  return converted;
}

extern "C" {

void RN_AllowFileAccess(TF_SessionOptions* options, const char* folder) {
  Guard(nullptr,
        [&] { Required(options, "options").allowed_folders.emplace_back(Text(folder, "folder")); });
}

void RN_ConfineFileAccess(TF_SessionOptions* options, const char* folder, TF_Status* status) {
  Guard(status, [&]() -> Status {
    // First, so that a caller who overlooks a failure is still confined.
    Required(options, "options").confines_files = true;
    options->confinement = nullptr;
    if (folder == nullptr) return OkStatus();
    RN_ASSIGN_OR_RETURN(options->confinement, ConfinementTo(folder));
    return OkStatus();
  });
}

}  // extern "C"
}  // namespace runnel::c
