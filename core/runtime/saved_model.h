// Loads a SavedModel into a graph and a session.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "core/base/function_ref.h"
#include "core/formats/meta_graph.h"
#include "core/graph/graph.h"
#include "core/runtime/session.h"

namespace runnel {

// Imports the MetaGraph that has exactly `tags` into `graph`, and returns a session in which its
// variables are restored and its init op has run; `settings` apply to those two runs. Before that,
// `see_meta_graph` is given the serialized MetaGraphDef.
//
// `graph` must be empty, and is empty again after a failure. This takes the graph's mutex, and
// nobody else may change the graph meanwhile.
StatusOr<std::unique_ptr<Session>> LoadSavedModel(
    const std::string& directory, std::span<const std::string> tags,
    const std::shared_ptr<Graph>& graph, const SessionOptions& options, const RunSettings& settings,
    FunctionRef<void(std::string_view)> see_meta_graph);

// The same, for a MetaGraph that has been read from `directory` already. That is empty for a frozen
// graph.
StatusOr<std::unique_ptr<Session>> LoadMetaGraph(MetaGraph meta_graph, const std::string& directory,
                                                 const std::shared_ptr<Graph>& graph,
                                                 const SessionOptions& options,
                                                 const RunSettings& settings);

}  // namespace runnel
