// Writes a graph as MLIR, in TensorFlow's tf_executor dialect.
#pragma once

#include <string>

#include "core/base/status.h"
#include "core/graph/function.h"

namespace runnel {

// A module whose function @main holds the graph, followed by the functions that it refers to. Only
// constants, placeholders and variables have shapes. NOT_FOUND if it uses an unknown op.
StatusOr<std::string> GraphAsMlir(GraphDef graph);

}  // namespace runnel
