// Reads the custom gradients that a GraphDef lists, and what a SavedModel's object graph says of
// their functions.
#pragma once

#include <string_view>

#include "core/graph/function.h"

namespace runnel {

// Appends a record (see RecordOf) to the functions of `graph` for each gradient that `graph_def`,
// its serialized form, registers. `object_graph` is a serialized SavedObjectGraph and `restore_op`
// the node that restores the variables; both are empty outside a SavedModel.
//
// A model runs without its gradients, so a malformed one is left out. Asking for it then fails.
void AddRegisteredGradients(std::string_view graph_def, std::string_view object_graph,
                            std::string_view restore_op, GraphDef& graph);

// The same, given the serialized MetaGraphDef that `graph` is from.
void AddRegisteredGradients(std::string_view meta_graph_def, GraphDef& graph);

}  // namespace runnel
