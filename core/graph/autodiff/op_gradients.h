// The gradient of a node that is not found by looking into the functions that it calls.
#pragma once

#include <vector>

#include "core/graph/autodiff/gradient_site.h"

namespace runnel {

// The gradient of each input, or an absent value. It comes from what the node names in place of its
// op (see GradientNameOf), or else from its op's rule. NOT_FOUND if that does not exist.
StatusOr<std::vector<Value>> OpGradients(const GradientSite& site);

}  // namespace runnel
