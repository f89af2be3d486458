// _FusedElementwise: a group of element-wise ops that runs as one step, block by block.
//
// Its attr `steps` names the ops, with their attrs, in order of execution; the last gives the
// output. `operands` lists their inputs, one step after another, as value numbers: the op's own
// inputs come first, and then the result of each step.
#pragma once

#include <memory>
#include <string_view>

#include "kernels/math/elementwise.h"

namespace runnel::math {

inline constexpr int kMaxFusedInputs = BlockWalk::kMaxOperands;
inline constexpr int kMaxFusedSteps = 256;

// Whether a step of `op` takes half or bfloat16, and computes with the op's kernel for float.
bool ComputesInFloat(std::string_view op, const AttrMap& attrs);

// The kernel of `op`, if that can be a step: a map of plain elements that never fails and takes no
// parameter. Otherwise null. `attrs` must be complete.
std::unique_ptr<ElementwiseKernel> FusableKernel(std::string_view op, const AttrMap& attrs);

}  // namespace runnel::math
