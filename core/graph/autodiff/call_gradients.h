// The gradients of the nodes that call functions: calls, If, Case and While.
#pragma once

#include <span>
#include <vector>

#include "core/graph/autodiff/function_split.h"
#include "core/graph/autodiff/gradient_site.h"

namespace runnel {

// Whether the node's gradient follows from the functions that it calls.
bool CallsFunctions(const FunctionLibrary& library, const Node& node);

// The functions that have to be differentiated first. This changes nothing.
StatusOr<std::vector<SplitRequest>> SplitsNeededBy(const GradientSite& site);

// The gradient of each input, or an absent value, given the answer to each of those requests. The
// node comes to call functions that also give what the gradients need, so nothing runs twice and
// random draws agree in both directions.
StatusOr<std::vector<Value>> CallGradients(const GradientSite& site,
                                           std::span<const FunctionSplit* const> splits);

}  // namespace runnel
