// Which files a run may use. What was loaded or imported is data, and does not choose them.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/given_paths.h"
#include "core/base/model_folder.h"
#include "core/graph/graph.h"

namespace runnel {

// What holds for all runs of a session or an eager context.
struct FileRules {
  // Lets graphs read and write in a folder, which need not exist yet. The root allows every path.
  void Allow(const std::string& folder);
  // Allows what RUNNEL_FILE_ACCESS names: "any", or folders separated by colons.
  void AllowFromEnvironment();

  // If set, this alone decides, for the host's own nodes too.
  std::shared_ptr<const FileConfinement> confinement;
  bool allows_any = false;
  std::vector<Folder> folders;
  GivenPaths future_folders;
  std::optional<ModelFolder> model;
};

// The strings in the nodes and functions that the host built, any of which may be a path.
struct HostStrings {
  std::vector<Tensor> tensors;
};

// For a request of `graph`, whose mutex is held. None if the request involves nothing imported, so
// that the host has chosen every path.
std::optional<HostStrings> HostStringsFor(const Graph& graph, std::span<const Output> fetches,
                                          std::span<Node* const> targets);
// The same, for one op or function that is applied eagerly.
std::optional<HostStrings> HostStringsFor(const FunctionLibrary& library, const Op& op,
                                          const AttrMap& attrs);

// Confines this thread for one run. It looks at no string until a file is used. The arguments must
// outlive it.
class RunFileAccess final : private FileConfinement {
 public:
  // `feeds` are the tensors that come from the host.
  RunFileAccess(const FileRules& rules, const std::optional<HostStrings>& host_strings,
                std::span<const Tensor* const> feeds)
      : rules_(rules), host_strings_(host_strings), feeds_(feeds), scope_(Choose()) {}

 private:
  const FileConfinement* Choose() const {
    if (rules_.confinement != nullptr) return rules_.confinement.get();
    return host_strings_ && !rules_.allows_any ? this : nullptr;
  }
  Status Check(std::string_view path, FileUse use) const override;
  bool IsStrict() const override { return false; }
  bool IsGiven(std::string_view path) const;

  const FileRules& rules_;
  const std::optional<HostStrings>& host_strings_;
  const std::span<const Tensor* const> feeds_;
  mutable std::mutex mutex_;
  mutable std::unique_ptr<GivenPaths> given_;
  const ScopedFileConfinement scope_;
};

}  // namespace runnel
