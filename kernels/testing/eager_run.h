// Evaluates a case's graph op by op.

#pragma once

#include <vector>

#include "kernels/testing/case_graph.h"

namespace runnel::optest {

// Computes `fetches` with TFE_Execute. Throws StatusError if an op fails.
std::vector<Value> RunEagerly(CaseGraph& graph, const std::vector<TF_Output>& fetches);

}  // namespace runnel::optest
