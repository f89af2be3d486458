// What a kernel can do while it runs, apart from changing variables.
#include <algorithm>

#include "c/plugins/plugin_kernel.h"
#include "c/tensor.h"
#include "core/formats/wire.h"
#include "tensorflow/c/kernels_experimental.h"
#include "tensorflow/c/runnel.h"

namespace runnel::c {
namespace {

constexpr std::string_view kDefaultContainer = "localhost";

TF_OpKernelContext& CallOf(TF_OpKernelContext* ctx) { return Required(ctx, "ctx"); }
const TF_OpKernelConstruction& KernelOf(TF_OpKernelContext* ctx) { return *CallOf(ctx).kernel; }

// For functions that take no status.
template <typename T, typename Body>
T Ask(T on_failure, const Body& body) {
  return GuardOr<T>(on_failure, nullptr, body);
}

Shape ShapeFromC(const int64_t* dims, int num_dims) { return Shape(Array(dims, num_dims, "dims")); }

StatusOr<ArgRange> RangeOf(TF_OpKernelContext* ctx, const char* name) {
  const TF_OpKernelConstruction& kernel = KernelOf(ctx);
  const auto range = FindArg(kernel.op.signature.inputs, kernel.node.attrs, Text(name, "name"));
  RN_REQUIRE(range, kernel.op.name(), " has no input '", name, "'");
  return *range;
}

Status GetInput(TF_OpKernelContext& call, int index, TF_Tensor** tensor) {
  TF_Tensor*& result = Required(tensor, "tensor");
  Tensor value = call.input(index);
  if (IsRef(call.kernel->input_types[index])) {
    RN_ASSIGN_OR_RETURN(value, call.Borrow(index));
  }
  result = ShareTensor(std::move(value));
  return OkStatus();
}

StatusOr<TF_Tensor*> AllocateOutput(TF_OpKernelContext& call, int index, DType type,
                                    const Shape& shape) {
  Tensor& output = call.output(index);
  const DType declared = call.kernel->output_types[index];
  RN_REQUIRE(type == declared, "output ", index, " is declared as ", declared, ", not as ", type);
  output = Tensor::In(call.kernel->output_memory(index), type, shape);
  return ShareTensor(output);
}

std::string ResourceHandleProto(const std::string& device, const Variable& variable) {
  constexpr uint32_t kDevice = 1, kContainer = 2, kName = 3;
  std::string proto;
  wire::AppendDelimitedField(proto, kDevice, device);
  wire::AppendDelimitedField(proto, kContainer, kDefaultContainer);
  wire::AppendDelimitedField(proto, kName, variable.name());
  return proto;
}

std::string FunctionDefLibraryProto(const FunctionLibrary& library) {
  std::string proto;
  for (const auto& [name, function] : library.functions())
    wire::AppendDelimitedField(proto, 1, SerializeFunctionDef(function->def));
  for (const auto& [function, gradient] : library.gradients()) {
    std::string pair;
    wire::AppendDelimitedField(pair, 1, function);
    wire::AppendDelimitedField(pair, 2, gradient);
    wire::AppendDelimitedField(proto, 2, pair);
  }
  return proto;
}

void RefuseRendezvous(TF_Status* status) {
  Guard(status,
        [] { return Unimplemented("Runnel makes no partitions, and so has no rendezvous"); });
}

void Send(void* /*rendezvous*/, TF_RendezvousSend_Params* params) {
  if (params != nullptr) RefuseRendezvous(params->status);
}

void Receive(void* /*rendezvous*/, TF_RendezvousAsyncRecv_Params* params) {
  if (params == nullptr || params->on_done.callback == nullptr) return;
  TF_Status status;
  RefuseRendezvous(&status);
  TF_RendezvousDoneCallback_Params done{.context = params->on_done.context, .status = &status};
  params->on_done.callback(params->on_done.context, &done);
}

void Abort(void* /*rendezvous*/, const TF_Status* /*status*/) {}

}  // namespace

extern "C" {

void TF_OpKernelContext_Failure(TF_OpKernelContext* ctx, TF_Status* status) {
  if (ctx == nullptr || status == nullptr) return;
  const std::scoped_lock lock(ctx->mutex);
  ctx->status.Update(status->value);
}

void TF_RunAsyncOpKernelDoneCallback(TF_AsyncOpKernelDoneCallback* done) {
  TF_DecNumDeferredOps(reinterpret_cast<TF_OpKernelContext*>(done));
}

void TF_IncNumDeferredOps(TF_OpKernelContext* context) {
  if (context != nullptr) context->Defer();
}

void TF_DecNumDeferredOps(TF_OpKernelContext* context) {
  if (context != nullptr) context->Settle();
}

void RN_CheckKernelCancelled(TF_OpKernelContext* ctx, TF_Status* status) {
  Guard(status, [&] {
    const std::scoped_lock lock(CallOf(ctx).mutex);
    return ctx->abandoned != nullptr ? Cancelled("the run has ended") : ctx->cancellation.Check();
  });
}

// ---- Inputs ----

int TF_NumInputs(TF_OpKernelContext* ctx) {
  return ctx != nullptr ? static_cast<int>(ctx->inputs.size()) : 0;
}

TF_DataType TF_InputDatatype(TF_OpKernelContext* ctx, int index) {
  return ToC(index >= 0 && index < TF_NumInputs(ctx) ? ctx->kernel->input_types[index]
                                                     : DType::kInvalid);
}

bool TF_IsHostMemoryInput(TF_OpKernelContext* ctx, int i, TF_Status* status) {
  return GuardOr(false, status, [&] {
    CallOf(ctx).input(i);
    return ctx->kernel->input_places[i] == Memory::kHost;
  });
}

bool TF_IsRefInput(TF_OpKernelContext* ctx, int i, TF_Status* status) {
  return GuardOr(false, status, [&] {
    CallOf(ctx).input(i);
    return IsRef(ctx->kernel->input_types[i]);
  });
}

void TF_GetInput(TF_OpKernelContext* ctx, int i, TF_Tensor** tensor, TF_Status* status) {
  Guard(status, [&] { return GetInput(CallOf(ctx), i, tensor); });
}

void TF_GetInputByName(TF_OpKernelContext* ctx, const char* inputName, TF_Tensor** tensor,
                       TF_Status* status) {
  Guard(status, [&]() -> Status {
    RN_ASSIGN_OR_RETURN(const ArgRange range, RangeOf(ctx, inputName));
    RN_REQUIRE(range.length == 1, "the input '", inputName, "' is a list of ", range.length);
    return GetInput(*ctx, range.start, tensor);
  });
}

void TF_InputRange(TF_OpKernelContext* ctx, const char* name, TF_InputRange_Args* args) {
  if (args == nullptr) return;
  args->start = args->stop = -1;
  Guard(args->status, [&]() -> Status {
    RN_ASSIGN_OR_RETURN(const ArgRange range, RangeOf(ctx, name));
    args->start = range.start;
    args->stop = range.start + range.length;
    return OkStatus();
  });
}

void TF_GetSerializedResourceHandleProto(TF_OpKernelContext* ctx, int i,
                                         TF_Buffer* serialized_resource_handle_proto,
                                         TF_Status* status) {
  Guard(status, [&]() -> Status {
    RN_ASSIGN_OR_RETURN(const Variable* variable, ObjectIn<Variable>(CallOf(ctx).input(i)));
    Fill(EmptyBuffer(serialized_resource_handle_proto, "serialized_resource_handle_proto"),
         ResourceHandleProto(ctx->kernel->device_name, *variable));
    return OkStatus();
  });
}

// ---- Outputs ----

int TF_NumOutputs(TF_OpKernelContext* ctx) {
  return ctx != nullptr ? static_cast<int>(ctx->outputs.size()) : 0;
}

TF_DataType TF_ExpectedOutputDataType(TF_OpKernelContext* ctx, int i) {
  return ToC(i >= 0 && i < TF_NumOutputs(ctx) ? ctx->kernel->output_types[i] : DType::kInvalid);
}

bool TF_IsHostMemoryOutput(TF_OpKernelContext* ctx, int i, TF_Status* status) {
  return GuardOr(false, status, [&] {
    CallOf(ctx).output(i);
    return ctx->kernel->output_places[i] == Memory::kHost;
  });
}

TF_Tensor* TF_AllocateOutput(TF_OpKernelContext* context, int index, TF_DataType dtype,
                             const int64_t* dims, int num_dims, size_t /*len*/, TF_Status* status) {
  return GuardOrNull<TF_Tensor>(status, [&] {
    return AllocateOutput(CallOf(context), index, FromC(dtype), ShapeFromC(dims, num_dims));
  });
}

TF_Tensor* TF_ForwardInputOrAllocateOutput(TF_OpKernelContext* context,
                                           const int* candidate_input_indices,
                                           int num_candidate_input_indices, int output_index,
                                           const int64_t* output_dims, int output_num_dims,
                                           int* forwarded_input, TF_Status* status) {
  if (forwarded_input != nullptr) *forwarded_input = -1;
  return GuardOrNull<TF_Tensor>(status, [&]() -> StatusOr<TF_Tensor*> {
    TF_OpKernelContext& call = CallOf(context);
    Tensor& output = call.output(output_index);
    const DType type = call.kernel->output_types[output_index];
    const Shape shape = ShapeFromC(output_dims, output_num_dims);
    RN_ASSIGN_OR_RETURN(const int64_t count, CountElements(shape));
    for (const int index :
         Array(candidate_input_indices, num_candidate_input_indices, "candidate_input_indices")) {
      const Tensor& input = call.input(index);
      if (!input.is_exclusive() || input.dtype() != type || input.num_elements() != count ||
          input.memory() != call.kernel->output_memory(output_index)) {
        continue;
      }
      output = input.Reshaped(shape);
      if (forwarded_input != nullptr) *forwarded_input = index;
      return ShareTensor(output);
    }
    return AllocateOutput(call, output_index, type, shape);
  });
}

void TF_SetOutput(TF_OpKernelContext* ctx, int i, const TF_Tensor* tensor, TF_Status* status) {
  Guard(status, [&] {
    Tensor& output = CallOf(ctx).output(i);
    const Tensor& value = Required(tensor, "tensor").tensor;
    const DType declared = ctx->kernel->output_types[i];
    RN_REQUIRE(value.dtype() == declared, "output ", i, " is declared as ", declared, ", but is ",
               value);
    // The strings in a caller's tensor are the caller's to release.
    output = declared == DType::kString ? value.Kept() : value;
    return OkStatus();
  });
}

TF_Tensor* TF_GetMutableOutput(TF_OpKernelContext* ctx, int i, TF_Status* status) {
  return GuardOrNull<TF_Tensor>(status, [&]() -> StatusOr<TF_Tensor*> {
    const Tensor& output = CallOf(ctx).output(i);
    if (!output.has_value()) return FailedPrecondition("output ", i, " has not been set");
    return ShareTensor(output);
  });
}

TF_Tensor* TF_AllocateTemp(TF_OpKernelContext* context, TF_DataType dtype, const int64_t* dims,
                           int num_dims, TF_AllocatorAttributes* alloc_attrs, TF_Status* status) {
  return GuardOrNull<TF_Tensor>(status, [&]() -> StatusOr<TF_Tensor*> {
    DeviceMemory* memory = KernelOf(context).device;
    if (alloc_attrs != nullptr) {
      RN_REQUIRE(alloc_attrs->struct_size > 0, "alloc_attrs->struct_size must be set");
      if (alloc_attrs->struct_size >= TF_ALLOCATOR_ATTRIBUTES_STRUCT_SIZE &&
          alloc_attrs->on_host != 0)
        memory = nullptr;
    }
    return ShareTensor(Tensor::In(memory, FromC(dtype), ShapeFromC(dims, num_dims)));
  });
}

// ---- Surroundings ----

SP_Stream TF_GetStream(TF_OpKernelContext* ctx, TF_Status* status) {
  return GuardOrNull<SP_Stream_st>(status, [&]() -> StatusOr<SP_Stream> {
    Device* device = KernelOf(ctx).device;
    if (device == nullptr || !device->is_plug_in())
      return FailedPrecondition(ctx->kernel->device_name,
                                " is not a plug-in's device, and has no stream");
    return static_cast<SP_Stream>(device->stream());
  });
}

int TF_GetDeviceId(TF_OpKernelContext* ctx) { return ctx != nullptr ? ctx->kernel->device_id : -1; }

TF_StringView TF_GetDeviceName(TF_OpKernelContext* ctx) {
  return Ask(ViewOf(""), [&] { return ViewOf(KernelOf(ctx).device_name); });
}

int64_t TF_StepId(TF_OpKernelContext* ctx) { return ctx != nullptr ? ctx->step_id : 0; }
int64_t TF_GetStepId(TF_OpKernelContext* ctx) { return TF_StepId(ctx); }
uint64_t TF_GetFrameId(TF_OpKernelContext* /*ctx*/) { return 0; }
int64_t TF_GetIterId(TF_OpKernelContext* /*ctx*/) { return 0; }

int TF_GetGraphDefVersion(TF_OpKernelContext* ctx) {
  return ctx != nullptr ? ctx->kernel->graph_version : 0;
}

TF_StringView TF_GetOpKernelName(TF_OpKernelContext* ctx) {
  return Ask(ViewOf(""), [&] { return ViewOf(KernelOf(ctx).node.name); });
}

TF_StringView TF_GetOpKernelRequestedInput(TF_OpKernelContext* ctx, size_t index) {
  return Ask(ViewOf(""), [&] { return ViewOf(KernelOf(ctx).node.inputs.at(index)); });
}

TF_StringView TF_GetResourceMgrDefaultContainerName(TF_OpKernelContext* /*ctx*/) {
  return ViewOf(kDefaultContainer);
}

void TF_GetSerializedFunctionDefLibrary(TF_OpKernelContext* ctx,
                                        TF_Buffer* serialized_function_def_library,
                                        TF_Status* status) {
  Guard(status, [&] {
    Fill(EmptyBuffer(serialized_function_def_library, "serialized_function_def_library"),
         FunctionDefLibraryProto(KernelOf(ctx).functions));
  });
}

void TF_GetSerializedConfigProto(TF_OpKernelContext* ctx, TF_Buffer* serialized_config_proto,
                                 TF_Status* status) {
  Guard(status, [&] {
    Fill(EmptyBuffer(serialized_config_proto, "serialized_config_proto"), KernelOf(ctx).config);
  });
}

TF_RendezvousThunk TF_GetRendezvous(TF_OpKernelContext* /*ctx*/) {
  return {.send_func = Send, .async_recv_func = Receive, .start_abort_func = Abort};
}

}  // extern "C"
}  // namespace runnel::c
