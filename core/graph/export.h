// Turns a graph back into the form that files hold.
#pragma once

#include "core/graph/graph.h"

namespace runnel {

// Tensors in attrs are shared, not copied.
NodeDef ExportNode(const Node& node);
GraphDef ExportWithoutNodes(const Graph& graph);
GraphDef ExportGraph(const Graph& graph);

}  // namespace runnel
