// Checks gradient rules against finite differences.

#pragma once

#include "kernels/testing/case_graph.h"

namespace runnel::optest {

// Checks the gradient of `y` with respect to each float, double or complex feed that it depends on.
// Throws std::runtime_error if one is wrong.
void CheckGradients(CaseGraph& graph, TF_Output y);

}  // namespace runnel::optest
