// Makes an op's kernel, and runs one outside any program.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/op/kernel.h"
#include "core/op/registry.h"

namespace runnel {

// NOT_FOUND if the op has no kernel; INVALID_ARGUMENT if it has none for this type.
Status CheckHasKernel(const Op& op, const AttrMap& attrs);

// Fails as CheckHasKernel does, or as the kernel's Init.
StatusOr<std::unique_ptr<BoundKernel>> BindKernel(const Op& op, const KernelSetup& setup);

// Runs a kernel on `slots`: its inputs, which it may consume, then one empty tensor for each
// output. Exceptions become a status.
Status RunKernel(const BoundKernel& bound, std::span<Tensor> slots,
                 const RunEnvironment& environment);

// Binds and runs a pure op once, on this thread. `attrs` must be complete and fit the inputs.
StatusOr<std::vector<Tensor>> EvaluateOp(const Op& op, const AttrMap& attrs,
                                         std::vector<Tensor> inputs);

// The error for a kernel that left an output unset or gave it another type than was declared.
[[gnu::cold]] Status WrongOutputType(int index, DType given, DType declared);

}  // namespace runnel
