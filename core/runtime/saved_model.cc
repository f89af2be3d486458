// Imports a MetaGraph, restores its variables and runs its init op.
#include "core/runtime/saved_model.h"

#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "core/base/files.h"
#include "core/formats/bundle_index.h"
#include "core/formats/meta_graph.h"
#include "core/graph/import.h"
#include "core/graph/node_names.h"
#include "core/graph/transaction.h"
#include "core/runtime/unrestored_variables.h"

namespace runnel {
namespace {

// An import that is undone unless kept. It holds the graph's mutex only while it works.
class PendingImport {
 public:
  explicit PendingImport(Graph& graph) : graph_(graph) {}
  PendingImport(const PendingImport&) = delete;
  PendingImport& operator=(const PendingImport&) = delete;
  ~PendingImport() {
    const std::scoped_lock lock(graph_.mutex());
    if (transaction_) graph_.versions() = std::move(earlier_versions_);
    transaction_.reset();
  }

  Status Import(GraphDef def) {
    const std::scoped_lock lock(graph_.mutex());
    RN_REQUIRE(graph_.num_nodes() == 0, "the graph must be empty, but has ", graph_.num_nodes(),
               " nodes");
    earlier_versions_ = graph_.versions();
    transaction_.emplace(graph_, /*shapes=*/nullptr).IncludeLibrary();
    return ImportGraphDef(std::move(def), {.validate_colocation = false}, graph_).status();
  }

  void Keep() {
    if (transaction_) transaction_->Commit();
    transaction_.reset();
  }

 private:
  Graph& graph_;
  std::optional<Transaction> transaction_;
  VersionDef earlier_versions_;
};

struct PathFeed {
  std::string tensor;
  std::string path;
};

StatusOr<Output> FindOutput(const Graph& graph, std::string_view name) {
  const TensorNameView parsed = ParseTensorName(name);
  const std::scoped_lock lock(graph.mutex());
  Node* node = graph.FindNode(parsed.node);
  if (node == nullptr) return NotFound("the graph has no node '", parsed.node, "'");
  return Output{node, parsed.index};
}

// The paths give no access of their own: an asset's name comes from the model, and the checkpoint
// is only to be read.
Status RunTarget(Session& session, const Graph& graph, std::string_view target,
                 std::span<const PathFeed> paths, RunSettings settings) {
  settings.host_feeds.emplace();
  std::vector<Output> feeds;
  std::vector<Tensor> values;
  for (const PathFeed& feed : paths) {
    RN_ASSIGN_OR_RETURN(feeds.emplace_back(), FindOutput(graph, feed.tensor));
    values.push_back(Tensor::String(feed.path));
  }
  std::vector<const Tensor*> pointers;
  pointers.reserve(values.size());
  for (const Tensor& value : values) pointers.push_back(&value);
  RN_ASSIGN_OR_RETURN(const Output output, FindOutput(graph, target));
  return session.Run({.feeds = feeds, .targets = {&output.node, 1}}, pointers, {}, settings);
}

std::string CheckpointIn(const std::string& directory) {
  return JoinPath(directory, "variables/variables");
}

Status Initialize(Session& session, const Graph& graph, const MetaGraph& meta_graph,
                  const std::string& directory, bool restores, const RunSettings& settings) {
  std::vector<PathFeed> assets;
  for (const AssetFile& asset : meta_graph.assets) {
    assets.push_back({asset.tensor, JoinPath(JoinPath(directory, "assets"), asset.filename)});
  }
  if (restores) {
    std::vector<PathFeed> paths = assets;
    paths.push_back({meta_graph.saver->filename_tensor, CheckpointIn(directory)});
    RN_RETURN_IF_ERROR(
        WithContext(RunTarget(session, graph, meta_graph.saver->restore_op, paths, settings),
                    "restoring its variables"));
  }
  if (meta_graph.init_op.empty()) return OkStatus();
  return WithContext(RunTarget(session, graph, meta_graph.init_op, assets, settings),
                     "running its init op");
}

}  // namespace

StatusOr<std::unique_ptr<Session>> LoadMetaGraph(MetaGraph meta_graph, const std::string& directory,
                                                 const std::shared_ptr<Graph>& graph,
                                                 const SessionOptions& options,
                                                 const RunSettings& settings) {
  const ScopedFileConfinement confinement(options.files.confinement.get());
  // A model without variables can have a saver and no checkpoint.
  const std::string index = BundleIndexPath(CheckpointIn(directory));
  RN_ASSIGN_OR_RETURN(const bool restores, meta_graph.saver ? LookForPath(index) : false);
  SessionOptions model_options = options;
  model_options.unrestored_reason = WhyUnrestored(meta_graph, restores ? "" : index);
  if (!directory.empty()) {
    RN_ASSIGN_OR_RETURN(model_options.files.model, ModelFolder::Find(directory));
  }
  PendingImport import(*graph);
  RN_RETURN_IF_ERROR(import.Import(std::move(meta_graph.graph)));
  std::unique_ptr<Session> session = Session::Create(graph, model_options);
  RN_RETURN_IF_ERROR(Initialize(*session, *graph, meta_graph, directory, restores, settings));
  import.Keep();
  return session;
}

StatusOr<std::unique_ptr<Session>> LoadSavedModel(
    const std::string& directory, std::span<const std::string> tags,
    const std::shared_ptr<Graph>& graph, const SessionOptions& options, const RunSettings& settings,
    FunctionRef<void(std::string_view)> see_meta_graph) {
  const auto in_model = [&](const Status& status) {
    return WithContext(status, "cannot load the SavedModel '", directory, "'");
  };
  const ScopedFileConfinement confinement(options.files.confinement.get());
  RN_ASSIGN_OR_RETURN(std::string bytes, ReadMetaGraphBytes(directory, tags));
  StatusOr<MetaGraph> parsed = ParseMetaGraph(bytes);
  if (!parsed.ok()) return in_model(parsed.status());
  see_meta_graph(bytes);
  std::string().swap(bytes);  // Frees it before the weights arrive.

  auto session = LoadMetaGraph(*std::move(parsed), directory.empty() ? "." : directory, graph,
                               options, settings);
  if (!session.ok()) return in_model(session.status());
  return session;
}

}  // namespace runnel
