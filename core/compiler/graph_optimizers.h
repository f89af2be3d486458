// Rewrites of whole graphs that plug-ins supply. They run before the compiler's own passes.
#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/compiler/prune.h"
#include "core/device/device_set.h"

namespace runnel {

struct Callee;

// The nodes that one request needs, each with the device that it is likely to get.
struct GraphToOptimize {
  GraphDef graph;
  std::set<std::string> fed;           // All of these are placeholders.
  std::vector<std::string> fetched;    // Outputs, and then targets.
  std::vector<std::string> preserved;  // The nodes of both, sorted.
};

using GraphOptimizer = std::function<StatusOr<GraphDef>(const GraphToOptimize&)>;

// For programs that are compiled later, wherever a device of the type is present. Thread-safe.
void RegisterGraphOptimizer(std::string device_type, GraphOptimizer optimizer);
bool HasGraphOptimizer(std::string_view device_type);

// A request on a graph of its own.
struct OptimizedGraph {
  Graph graph;
  std::vector<Output> feeds;
  std::vector<Output> fetches;
  std::vector<Node*> targets;
  Subgraph subgraph;
  Plan plan;
};

// Null if no optimizer applies. One that fails, or gives a graph that cannot serve the request, is
// passed over with a warning. `plan` is that of `subgraph`, whose nodes may call `library`.
std::unique_ptr<OptimizedGraph> RunGraphOptimizers(const Subgraph& subgraph, const Plan& plan,
                                                   const FunctionLibrary& library,
                                                   const DeviceSet& devices);
// The same for the body of a function that is run on its own.
std::unique_ptr<OptimizedGraph> RunGraphOptimizers(const Callee& callee,
                                                   const FunctionLibrary& library,
                                                   const DeviceSet& devices);

}  // namespace runnel
