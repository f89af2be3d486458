// How the kernels of plug-ins change variables, and add and zero tensor lists.
#include <algorithm>
#include <optional>

#include "c/plugins/callbacks.h"
#include "c/plugins/plugin_kernel.h"
#include "c/tensor.h"
#include "kernels/list/tensor_list.h"
#include "tensorflow/c/kernels_experimental.h"

struct TF_VariableInputLockHolder {
  ~TF_VariableInputLockHolder() {
    for (runnel::Variable* variable : variables) {
      call.borrowed.erase(variable);
      call.locked.erase(variable);
    }
  }

  TF_OpKernelContext& call;
  std::vector<runnel::Variable*> variables;
};

namespace runnel::c {
namespace {

using CopyFunction = void (*)(TF_OpKernelContext*, TF_Tensor*, TF_Tensor*);

// For what takes the variable's lock itself.
StatusOr<Variable*> UnlockedVariable(TF_OpKernelContext* ctx, int index) {
  RN_ASSIGN_OR_RETURN(Variable * variable, ObjectIn<Variable>(Required(ctx, "ctx").input(index)));
  if (!ctx->locked.contains(variable)) return variable;
  return FailedPrecondition("the kernel has locked the variable ", variable->name(), " already");
}

Status Assign(TF_OpKernelContext* ctx, int index, int value_index, bool validate_shape) {
  RN_ASSIGN_OR_RETURN(Variable * variable, UnlockedVariable(ctx, index));
  const Tensor& value = ctx->input(value_index);
  if (const Tensor old = variable->Peek(); old.has_value()) {
    RN_REQUIRE(old.dtype() == value.dtype() && (!validate_shape || old.shape() == value.shape()),
               "cannot assign ", value, " to the variable ", variable->name(), ", which holds ",
               old);
  }
  ctx->borrowed.erase(variable);
  variable->Assign(value);
  return OkStatus();
}

Status ForwardReference(TF_OpKernelContext& call, int input_index, int output_index) {
  const Tensor& reference = call.input(input_index);
  Tensor& output = call.output(output_index);
  const DType type = call.kernel->input_types[input_index];
  RN_REQUIRE(IsRef(type) && type == call.kernel->output_types[output_index], "input ", input_index,
             " and output ", output_index, " are not references of one type");
  output = reference;
  return OkStatus();
}

std::string_view NameOf(const TF_StringView* name) {
  return Bytes(Required(name, "var_name").data, name->len, "var_name");
}

StatusOr<const VariantValue*> ValueAt(TF_OpKernelContext& call, int index) {
  RN_REQUIRE(call.input(index).rank() == 0, "input ", index, " is ", call.input(index),
             ", not a scalar");
  return ObjectIn<VariantValue>(call.input(index));
}

// Null unless `value` is a list whose items a callback can work on.
const TensorList* AsPlainList(const VariantValue& value) {
  const auto* list = dynamic_cast<const TensorList*>(&value);
  return list != nullptr && IsPlain(list->type()) ? list : nullptr;
}

using AddFunction = void (*)(TF_OpKernelContext*, TF_Tensor*, TF_Tensor*, TF_Tensor*);

StatusOr<Handle> Add(TF_OpKernelContext& call, AddFunction add, const VariantValue& a,
                     const VariantValue& b) {
  RN_REQUIRE(a.kind() == b.kind(), "cannot add a ", a.kind(), " and a ", b.kind());
  const TensorList* terms = AsPlainList(b);
  if (terms == nullptr) return a.Plus(b);
  // Adding a list of zeros checks that the two fit, and gives a copy to change.
  TensorList zeros(terms->type(), terms->element_shape());
  zeros.Resize(terms->size());
  RN_ASSIGN_OR_RETURN(Handle result, a.Plus(zeros));
  auto& sum = static_cast<TensorList&>(*result);
  Device* device = call.kernel->device;
  RN_RETURN_IF_ERROR(terms->ForEachItem([&](int64_t i, Tensor item) -> Status {
    if (const Tensor* other = sum.Find(i)) {
      RN_REQUIRE(other->shape() == item.shape(), "cannot add the items ", *other, " and ", item);
      const Tensor term = std::exchange(item, Tensor::In(device, other->dtype(), other->shape()));
      add(&call, ShareTensor(other->MovedTo(device)), ShareTensor(term.MovedTo(device)),
          ShareTensor(item));
      item = item.MovedTo(other->memory());
    }
    return sum.Set(i, std::move(item));
  }));
  return result;
}

StatusOr<Handle> Zeroed(TF_OpKernelContext& call, CopyFunction zero, const VariantValue& value) {
  const TensorList* list = AsPlainList(value);
  if (list == nullptr) return value.Zeroed();
  auto zeros = std::make_shared<TensorList>(*list);
  RN_RETURN_IF_ERROR(list->ForEachItem([&](int64_t i, const Tensor& like) {
    const Tensor item = Tensor::In(call.kernel->device, like.dtype(), like.shape());
    zero(&call, ShareTensor(like.MovedTo(call.kernel->device)), ShareTensor(item));
    return zeros->Set(i, item.MovedTo(like.memory()));
  }));
  return zeros;
}

}  // namespace

extern "C" {

void TF_AssignVariable(TF_OpKernelContext* ctx, int input_index, int value_index,
                       bool validate_shape, CopyFunction /*copyFunc*/, TF_Status* status) {
  Guard(status, [&] { return Assign(ctx, input_index, value_index, validate_shape); });
}

void TF_AssignRefVariable(TF_OpKernelContext* ctx, int input_ref_index, int output_ref_index,
                          int value_index, bool /*use_locking*/, bool validate_shape,
                          CopyFunction /*copyFunc*/, TF_Status* status) {
  Guard(status, [&] {
    RN_RETURN_IF_ERROR(ForwardReference(Required(ctx, "ctx"), input_ref_index, output_ref_index));
    return Assign(ctx, input_ref_index, value_index, validate_shape);
  });
}

void TF_AssignUpdateVariable(TF_OpKernelContext* ctx, int input_index, int value_index, int Op,
                             int /*isVariantType*/, CopyFunction /*copyFunc*/,
                             void (*updateFunc)(TF_OpKernelContext* ctx, TF_Tensor* tensor,
                                                TF_Tensor* value, int Op),
                             TF_Status* status) {
  Guard(status, [&]() -> Status {
    RN_ASSIGN_OR_RETURN(Variable * variable, UnlockedVariable(ctx, input_index));
    if (updateFunc == nullptr) ThrowNull("updateFunc");
    const Tensor& value = ctx->input(value_index);
    ctx->borrowed.erase(variable);
    VariableUpdate update{variable};
    RN_ASSIGN_OR_RETURN(const Tensor* target,
                        update.Mutable(0, value.dtype(), ctx->kernel->device));
    RN_REQUIRE(target->shape() == value.shape(), "cannot update the variable ", variable->name(),
               ", which holds ", *target, ", with ", value);
    updateFunc(ctx, ShareTensor(*target), ShareTensor(value), Op);
    return OkStatus();
  });
}

void TF_MaybeLockVariableInputMutexesInOrder(TF_OpKernelContext* ctx, bool /*do_lock*/,
                                             bool /*sparse*/, const int* inputs, size_t len,
                                             CopyFunction /*copyFunc*/,
                                             TF_VariableInputLockHolder** lockHolder,
                                             TF_Status* status) {
  Guard(status, [&]() -> Status {
    Required(lockHolder, "lockHolder") = nullptr;
    auto holder = std::make_unique<TF_VariableInputLockHolder>(Required(ctx, "ctx"));
    std::vector<Variable*> variables;
    for (const int index : Array(inputs, static_cast<int>(len), "inputs")) {
      if (ctx->input(index).dtype() != DType::kResource) continue;
      RN_ASSIGN_OR_RETURN(variables.emplace_back(), UnlockedVariable(ctx, index));
    }
    std::ranges::sort(variables, std::less<>());  // As VariableUpdate does.
    holder->variables = std::move(variables);
    for (Variable* variable : holder->variables) ctx->locked.try_emplace(variable, variable);
    *lockHolder = holder.release();
    return OkStatus();
  });
}

void TF_ReleaseVariableInputLockHolder(TF_VariableInputLockHolder* lockHolder) {
  delete lockHolder;
}

void TF_GetInputTensorFromVariable(TF_OpKernelContext* ctx, int input, bool /*lock_held*/,
                                   bool /*isVariantType*/, bool /*sparse*/,
                                   CopyFunction /*copyFunc*/, TF_Tensor** out, TF_Status* status) {
  Guard(status, [&]() -> Status {
    TF_Tensor*& result = Required(out, "out");
    RN_ASSIGN_OR_RETURN(Tensor value, Required(ctx, "ctx").Borrow(input));
    result = ShareTensor(std::move(value));
    return OkStatus();
  });
}

void TF_OpKernelContext_ForwardRefInputToRefOutput(TF_OpKernelContext* ctx, int32_t input_index,
                                                   int32_t output_index) {
  Guard(nullptr, [&] { return ForwardReference(Required(ctx, "ctx"), input_index, output_index); });
}

void TF_TemporaryVariable(TF_OpKernelContext* ctx, TF_DataType dtype, const int64_t* dims,
                          int num_dims, TF_StringView* var_name,
                          void (*plugin_allocator)(TF_OpKernelContext*, TF_Tensor*, TF_DataType,
                                                   const int64_t*, int, TF_Status*),
                          TF_Status* tf_status) {
  Guard(tf_status, [&]() -> Status {
    Tensor& output = Required(ctx, "ctx").output(0);
    if (plugin_allocator == nullptr) ThrowNull("plugin_allocator");
    RN_REQUIRE(ctx->kernel->output_types[0] == RefTo(FromC(dtype)),
               "output 0 is not a reference to ", FromC(dtype));
    const Shape shape(Array(dims, num_dims, "dims"));
    TF_Tensor value{Tensor(FromC(dtype), {0})};
    RN_RETURN_IF_ERROR(CallWithStatus(plugin_allocator, ctx, &value, dtype, dims, num_dims));
    RN_REQUIRE(value.tensor.dtype() == FromC(dtype) && value.tensor.shape() == shape,
               "the allocator gave ", value.tensor, " in place of ", FromC(dtype), shape);
    auto variable = std::make_shared<Variable>(std::string(NameOf(var_name)), shape);
    variable->Assign(value.tensor);
    output = Tensor::OfHandle(DType::kResource, std::move(variable));
    return OkStatus();
  });
}

void TF_DestroyTemporaryVariable(TF_OpKernelContext* ctx, int index, TF_StringView* var_name,
                                 TF_Status* tf_status) {
  Guard(tf_status, [&]() -> Status {
    RN_ASSIGN_OR_RETURN(Variable * variable, UnlockedVariable(ctx, index));
    RN_REQUIRE(IsRef(ctx->kernel->input_types[index]), "input ", index, " is not a reference");
    Tensor value = variable->Peek();
    if (variable->name() != NameOf(var_name) || !value.has_value())
      return NotFound("there is no temporary variable '", NameOf(var_name), "'");
    ctx->output(0) = std::move(value);
    variable->Assign({});
    return OkStatus();
  });
}

void TF_AddNVariant(TF_OpKernelContext* ctx, AddFunction binary_add_func, TF_Status* status) {
  Guard(status, [&]() -> Status {
    TF_OpKernelContext& call = Required(ctx, "ctx");
    if (binary_add_func == nullptr) ThrowNull("binary_add_func");
    RN_ASSIGN_OR_RETURN(const VariantValue* sum, ValueAt(call, 0));
    Handle result = call.input(0).scalar<Handle>();
    for (int i = 1; i < std::ssize(call.inputs); ++i) {
      RN_ASSIGN_OR_RETURN(const VariantValue* term, ValueAt(call, i));
      RN_ASSIGN_OR_RETURN(result, Add(call, binary_add_func, *sum, *term));
      sum = static_cast<const VariantValue*>(result.get());
    }
    call.output(0) = Tensor::OfHandle(DType::kVariant, std::move(result));
    return OkStatus();
  });
}

void TF_ZerosLikeVariant(TF_OpKernelContext* ctx, CopyFunction zeros_like_func, TF_Status* status) {
  Guard(status, [&]() -> Status {
    RN_ASSIGN_OR_RETURN(const VariantValue* value, ValueAt(Required(ctx, "ctx"), 0));
    if (zeros_like_func == nullptr) ThrowNull("zeros_like_func");
    RN_ASSIGN_OR_RETURN(Handle zeros, Zeroed(*ctx, zeros_like_func, *value));
    ctx->output(0) = Tensor::OfHandle(DType::kVariant, std::move(zeros));
    return OkStatus();
  });
}

}  // extern "C"
}  // namespace runnel::c

runnel::StatusOr<runnel::Tensor> TF_OpKernelContext::Borrow(int index) {
  RN_ASSIGN_OR_RETURN(runnel::Variable * variable,
                      runnel::ObjectIn<runnel::Variable>(input(index)));
  if (const auto known = borrowed.find(variable); known != borrowed.end()) return known->second;
  const auto held = locked.find(variable);
  if (held == locked.end() && kernel->op.effect == runnel::Effect::kReadsVariables)
    return variable->Read(variable->Peek().dtype(), kernel->device);
  std::optional<Lock> brief;
  Lock& lock = held != locked.end() ? held->second : brief.emplace(variable);
  RN_ASSIGN_OR_RETURN(const runnel::Tensor* value,
                      lock.update.Mutable(0, lock.type, kernel->device));
  return borrowed[variable] = *value;
}

void TF_OpKernelContext::ReturnVariables() {
  locked.clear();
  // An update that changes nothing outdates hoisted work, and copies in other memory.
  for (auto& [variable, value] : borrowed) {
    value.Reset();
    Lock lock(variable);
    lock.update.Mutable(0, lock.type, kernel->device).IgnoreError();
  }
}
