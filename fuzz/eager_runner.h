// Runs nodes one at a time, which reaches their kernels many times faster than a session does.
#pragma once

#include <vector>

#include "core/graph/function.h"

namespace runnel::fuzz {

// Whether none of the nodes takes a reference, or could wait for ever.
bool CanRunEagerly(const std::vector<NodeDef>& nodes);

// Goes on after a failure. Returns whether the last node ran.
bool RunEagerly(const std::vector<NodeDef>& nodes);

}  // namespace runnel::fuzz
