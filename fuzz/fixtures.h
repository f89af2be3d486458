// The project's own graphs, as serialized GraphDefs, from which seeds are made.
#pragma once

#include <string_view>

#include "fuzz/target.h"
#include "kernels/testing/syntax.h"

namespace runnel::fuzz {

// The statements that succeed, with their tensors as constants.
std::string OpCaseGraph(const optest::Case& test_case);

// A graph for each case in the .optest files that match `pattern`.
Inputs OpCaseGraphs(std::string_view pattern);

// Calls, branches and loops of both generations, with and without their gradients.
Inputs ControlFlowGraphs();

// The binary form of a message in text form, which must be valid.
std::string Binary(std::string_view message, std::string_view text);

}  // namespace runnel::fuzz
