// Adds the contents of a GraphDef to a graph.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/graph/graph.h"
#include "core/graph/node_names.h"

namespace runnel {

class ShapeRefiner;

// Names are those of the GraphDef; nodes and outputs are those of the graph.
struct ImportOptions {
  // Imported nodes are named "<prefix>/<name>".
  std::string prefix;
  // For the nodes that request no device.
  std::string default_device;
  // Whether a name, or the prefix, that is already in use gets a numeric suffix.
  bool uniquify_names = false;
  bool uniquify_prefix = false;
  // Whether colocation with a node that does not exist is an error.
  bool validate_colocation = true;
  // Whether a name that the GraphDef does not define may refer to a node of the graph.
  bool extends_graph = false;
  // Of the new nodes.
  Author author = Author::kImport;

  // Replaces inputs, data by data and control by control.
  std::map<TensorName, Output> input_map;
  // What all imported nodes wait for.
  std::vector<Node*> control_dependencies;

  std::vector<TensorName> return_outputs;
  std::vector<std::string> return_nodes;
};

struct ImportResults {
  // As the options asked for them.
  std::vector<Output> outputs;
  std::vector<Node*> nodes;
  // The keys of the input map that the GraphDef neither defines nor reads.
  std::vector<TensorName> missing_mappings;
};

// Adds everything, or on failure nothing, in time linear in `def`. Nodes are added in dependency
// order, and otherwise in their own. The only cycles allowed lead from NextIteration to Merge.
//
// `shapes` is the graph's refiner, if it has one. It checks the new nodes only if inputs are
// mapped: a file's own shapes were checked when it was written, and are inferred when first needed.
StatusOr<ImportResults> ImportGraphDef(GraphDef def, const ImportOptions& options, Graph& graph,
                                       ShapeRefiner* shapes = nullptr);

}  // namespace runnel
