#include "core/base/model_folder.h"

#include "core/base/files.h"

namespace runnel {
namespace {

// Whether a file is named after a hash of its contents, as those of a download cache are.
bool IsDigest(std::string_view name) {
  constexpr size_t kMinDigits = 32;
  return name.size() >= kMinDigits &&
         name.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

}  // namespace

StatusOr<ModelFolder> ModelFolder::Find(const std::string& directory) {
  RN_ASSIGN_OR_RETURN(Folder folder, Folder::Find(directory));
  ModelFolder model(std::move(folder));
  for (const char* name : {"saved_model.pb", "saved_model.pbtxt"}) {
    const StatusOr<std::string> file = WithoutLinks(JoinPath(directory, name));
    if (!file.ok()) continue;
    model.store_ = Dirname(*file);
    break;
  }
  return model;
}

bool ModelFolder::Admits(std::string_view path, FileUse use) const {
  if (use == FileUse::kWrite) return false;
  if (const std::optional<std::string> name = folder_.NameOf(path)) {
    const bool is_for_restoring = use == FileUse::kLookUp || use == FileUse::kReadCheckpoint;
    if (is_for_restoring && Dirname(*name) == "/variables") return true;
    if (LeadsIntoStore(path)) return true;
  }
  return folder_.Holds(path);
}

bool ModelFolder::LeadsIntoStore(std::string_view path) const {
  if (!store_) return false;
  const std::string file = WithoutLinks(std::string(path)).value_or("");
  return file.starts_with(JoinPath(*store_, "assets/")) ||
         (Dirname(file) == *store_ && IsDigest(Basename(file)));
}

}  // namespace runnel
