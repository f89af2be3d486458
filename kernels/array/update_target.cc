#include "kernels/array/update_target.h"

#include "core/op/device.h"
#include "kernels/common/resource/variable_kind.h"

namespace runnel {
namespace {

Status UpdateTensor(KernelContext& context, FunctionRef<Status(Tensor& value)> update) {
  const Tensor& input = context.input(0);
  bool is_read_again = false;
  for (int i = 1; i < context.num_inputs(); ++i) is_read_again |= &context.input(i) == &input;
  Tensor value = is_read_again ? input : context.TakeInput(0);
  if (!value.is_exclusive()) value = value.Clone();
  RN_RETURN_IF_ERROR(update(value));
  context.set_output(0, std::move(value));
  return OkStatus();
}

}  // namespace

Status UpdateFirstInput(KernelContext& context, UpdateTarget target, DType type,
                        FunctionRef<Status(Tensor& value)> update) {
  if (target == UpdateTarget::kTensor) return UpdateTensor(context, update);
  const VariableKind kind =
      target == UpdateTarget::kReference ? VariableKind::kReference : VariableKind::kResource;
  RN_ASSIGN_OR_RETURN(Variable * variable, ObjectIn<Variable>(context.input(0)));
  DeviceMemory* memory = context.is_on_device() ? &context.device() : nullptr;
  VariableUpdate lock({variable});
  RN_ASSIGN_OR_RETURN(Tensor * value, AsSeenBy(kind, lock.Mutable(0, type, memory)));
  RN_RETURN_IF_ERROR(update(*value));
  if (kind == VariableKind::kReference) context.set_output(0, context.input(0));
  return OkStatus();
}

}  // namespace runnel
