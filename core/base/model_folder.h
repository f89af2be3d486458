// What a SavedModel may read of its own.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/base/folder.h"

namespace runnel {

// A link in the folder came with the model, so it does not open the way to other files, with two
// exceptions for the ways in which models are stored. The checkpoint may be anywhere. And if
// saved_model.pb is itself a link, as in a download cache or a build tool's tree of links, the
// assets may be in the store that it leads to. Immutable.
class ModelFolder {
 public:
  static StatusOr<ModelFolder> Find(const std::string& directory);

  bool Admits(std::string_view path, FileUse use) const;
  const Folder& folder() const { return folder_; }

 private:
  explicit ModelFolder(Folder folder) : folder_(std::move(folder)) {}
  bool LeadsIntoStore(std::string_view path) const;

  Folder folder_;
  std::optional<std::string> store_;  // The folder that really holds saved_model.pb.
};

}  // namespace runnel
