// Runs an op before any run asks for it, to learn a shape or to fold a constant.
#pragma once

#include <optional>
#include <vector>

#include "core/op/registry.h"

namespace runnel {

// Like EvaluateOp, but gives nothing if the op fails, or might take more than some milliseconds and
// megabytes. A file of a few bytes could otherwise ask for hours and terabytes.
std::optional<std::vector<Tensor>> EvaluateIfCheap(const Op& op, const AttrMap& attrs,
                                                   std::vector<Tensor> inputs);

// What a shape rule may be shown of a constant before a run: null if `value` is null or huge. A
// rule may read every element, and a few bytes of a file can make billions.
const Tensor* ValueForShapeRule(const Tensor* value);

// The memory that a tensor's elements take, with the text of its strings.
size_t BytesWithText(const Tensor& tensor);

}  // namespace runnel
