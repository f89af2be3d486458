// Assert for a condition that may be on a GPU, in a form that can be replayed.
#include <vector>

#include "core/op/bind_kernel.h"
#include "kernels/common/device/device_routines.h"
#include "kernels/gpu/elementwise.h"
#include "kernels/gpu/tensors.h"

namespace runnel::gpu {
namespace {

Status Assert(KernelContext& context) {
  const Tensor& condition = context.input(0);
  if (condition.rank() == 0) {
    const bool holds = condition.memory() == nullptr
                           ? condition.scalar<bool>()
                           : !HasIndexOutside(gpu::Converted(condition, DType::kInt32), 1, 2);
    if (holds) return OkStatus();
  }
  // Only now does the data come to the host, for the CPU's kernel to word the error.
  std::vector<Tensor> inputs(context.num_inputs());
  for (int i = 0; i < context.num_inputs(); ++i) inputs[i] = context.input(i).MovedTo(nullptr);
  RN_ASSIGN_OR_RETURN(const Op* op, FindOp("Assert"));
  return EvaluateOp(*op, context.attrs(), std::move(inputs)).status();
}

constexpr DeviceKernelEntry kKernels[] = {
    {.ops = "Assert", .any_memory = "condition data", .priority = 1, .kernel = KernelFrom<Assert>},
};
RN_REGISTER_DEVICE_KERNELS(kKernels);

}  // namespace
}  // namespace runnel::gpu
