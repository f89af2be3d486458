// Lets one kernel update a tensor, a reference variable or a resource variable.
#pragma once

#include <cstdint>

#include "core/base/function_ref.h"
#include "core/op/kernel.h"

namespace runnel {

// What input 0 is. A tensor's updated value is output 0, and so is a reference itself.
enum class UpdateTarget : uint8_t { kTensor, kReference, kResource };

// Calls `update` on the value of input 0, in memory that nothing else sees. `update` must make all
// of its checks before it writes, so that a failure leaves a variable as it was.
Status UpdateFirstInput(KernelContext& context, UpdateTarget target, DType type,
                        FunctionRef<Status(Tensor& value)> update);

}  // namespace runnel
