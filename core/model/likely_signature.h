// Guesses what a frozen graph takes and gives.
#pragma once

#include "core/formats/meta_graph.h"
#include "core/graph/shape_refiner.h"

namespace runnel {

// The inputs are placeholders and the elements of datasets, as far as the outputs need them. The
// outputs are the values that come of those and that nothing reads, without what saving, training
// and control flow leave over.
SignatureDef LikelySignature(const GraphDef& graph);

// Sets the types and shapes in such a signature to what the imported graph shows.
void InferTensorInfos(SignatureDef& signature, const Graph& graph, ShapeRefiner& shapes);

}  // namespace runnel
