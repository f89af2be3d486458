// Devices that the client implements with callbacks.
#include "c/eager/custom_device.h"

#include <array>
#include <vector>

#include "c/tensor.h"
#include "core/compiler/device_name.h"

namespace runnel::c {
namespace {

TFE_Context* ContextOf(const Device& device) {
  TFE_Context* context = device.custom->context;
  if (context != nullptr) return context;
  throw StatusException(FailedPrecondition("the context of ", device.name, " has been deleted"));
}

// Tells the tapes that `outputs` depend on `inputs` by way of a custom device, so that they refuse
// a gradient rather than lose it. An output that has an id already was made by ordinary ops, which
// a tape can follow.
Status ShowToTapes(const Device& device, std::span<TFE_TensorHandle* const> inputs,
                   std::span<TFE_TensorHandle* const> outputs) {
  eager::Recorder& recorder = *ContextOf(device)->recorder;
  if (!recorder.is_recording()) return OkStatus();
  const auto taped = [](const TFE_TensorHandle& handle) {
    if (handle.tensor.has_value()) return eager::TapedTensor{handle.tensor, handle.tape_id};
    const bool is_discrete = kIntegerTypes.contains(handle.dtype) || handle.dtype == DType::kBool;
    return eager::TapedTensor{Tensor(is_discrete ? DType::kBool : DType::kFloat, {0}),
                              handle.tape_id};
  };
  eager::Application application;
  for (const TFE_TensorHandle* input : inputs) {
    if (input != nullptr) application.inputs.push_back(taped(*input));
  }
  std::vector<TFE_TensorHandle*> unknown(outputs.begin(), outputs.end());
  std::erase_if(unknown, [](auto* output) { return output == nullptr || output->tape_id != 0; });
  for (const TFE_TensorHandle* output : unknown) application.outputs.push_back(taped(*output));
  RN_RETURN_IF_ERROR(recorder.Record(application));
  for (size_t i = 0; i < unknown.size(); ++i) unknown[i]->tape_id = application.outputs[i].id;
  return OkStatus();
}

// Calls a callback that makes a new handle from `inputs`.
template <typename Callback>
StatusOr<HandleRef> HandleFrom(const Device& device, std::span<TFE_TensorHandle* const> inputs,
                               const Callback& callback) {
  HandleRef handle = CallClient([&](TF_Status* status) { return HandleRef(callback(status)); });
  if (handle == nullptr) return Internal(device.name, " gave neither a tensor nor an error");
  RN_RETURN_IF_ERROR(ShowToTapes(device, inputs, std::array{handle.get()}));
  return handle;
}

Status CheckVersion(int version) {
  RN_REQUIRE(version == TFE_CUSTOM_DEVICE_VERSION, "the callbacks are of version ", version,
             ", not ", TFE_CUSTOM_DEVICE_VERSION);
  return OkStatus();
}

}  // namespace

StatusOr<HandleRef> CopyToDevice(TFE_TensorHandle& handle, const DeviceRef& device) {
  if (IsCustom(device)) {
    const Device::Custom& target = *device->custom;
    return HandleFrom(*device, std::array{&handle}, [&](TF_Status* status) {
      return target.callbacks.copy_tensor_to_device(ContextOf(*device), &handle, status,
                                                    target.info);
    });
  }
  if (handle.custom) {
    const Device::Custom& source = *handle.device->custom;
    return HandleFrom(*handle.device, std::array{&handle}, [&](TF_Status* status) {
      return source.callbacks.copy_tensor_from_device(ContextOf(*handle.device), &handle,
                                                      NameOf(device), status, source.info);
    });
  }
  HandleRef copy = NewHandle(handle.tensor.MovedTo(MemoryOf(device)), device);
  copy->tape_id = handle.tape_id.load();
  return copy;
}

StatusOr<DeviceRef> CustomDeviceOfInputs(const TFE_Op& op) {
  DeviceRef device;
  for (const HandleRef& input : op.inputs) {
    if (!input->custom) continue;
    RN_REQUIRE(device == nullptr || device == input->device, "the inputs of ", op.op->name(),
               " are on both ", NameOf(device), " and ", NameOf(input->device),
               ", so it needs a device of its own");
    device = input->device;
  }
  if (device == nullptr) return device;
  ContextOf(*device);
  const auto shall_pin = device->custom->callbacks.shall_pin_to_this_device;
  TF_Status status;
  const bool declines = shall_pin != nullptr && !shall_pin(&op, &status) && status.value.ok();
  return declines ? nullptr : device;
}

Status ExecuteOnCustomDevice(const Device& device, const TFE_Op& op, TFE_TensorHandle** retvals,
                             int* num_retvals) {
  TF_Status status;
  device.custom->callbacks.execute(&op, num_retvals, retvals, &status, device.custom->info);
  RN_RETURN_IF_ERROR(status.value);
  std::vector<TFE_TensorHandle*> inputs;
  for (const HandleRef& input : op.inputs) inputs.push_back(input.get());
  return ShowToTapes(device, inputs, Array(retvals, *num_retvals, "the device's results"));
}

extern "C" {

void TFE_RegisterCustomDevice(TFE_Context* ctx, TFE_CustomDevice device, const char* device_name,
                              void* device_info, TF_Status* status) {
  Guard(status, [&]() -> Status {
    const std::string name(Text(device_name, "device_name"));
    RN_RETURN_IF_ERROR(CheckVersion(device.version));
    RN_REQUIRE(device.copy_tensor_to_device && device.copy_tensor_from_device && device.execute &&
                   device.delete_device,
               "a custom device needs callbacks to copy, execute and delete");
    auto entry = std::make_shared<Device>(name);
    const Status added = CatchExceptions([&]() -> Status {
      RN_ASSIGN_OR_RETURN(const DeviceName parsed, ParseDeviceName(name));
      RN_REQUIRE(parsed.job && parsed.replica && parsed.task && parsed.type && parsed.id, "'", name,
                 "' is not of the form /job:<job>/replica:<n>/task:<n>/device:<type>:<n>");
      entry->type = *parsed.type;
      entry->id = *parsed.id;
      entry->custom = std::make_unique<Device::Custom>(device, device_info, ctx);
      const ForkSafeLock lock(Required(ctx, "ctx").mutex);
      if (parsed.MatchesCpu(NumCpuDevices(ctx->config)) ||
          ctx->runtime->devices().Find(parsed) != nullptr ||
          !ctx->custom_devices.emplace(name, entry).second) {
        return AlreadyExists("there is a device ", name, " already");
      }
      return OkStatus();
    });
    if (!added.ok()) device.delete_device(device_info);
    return added;
  });
}

bool TFE_IsCustomDevice(TFE_Context* ctx, const char* device_name) {
  return GuardOr(false, nullptr, [&] {
    const ForkSafeLock lock(Required(ctx, "ctx").mutex);
    return ctx->custom_devices.contains(Text(device_name, "device_name"));
  });
}

TFE_TensorHandle* TFE_NewCustomDeviceTensorHandle(TFE_Context* ctx, const char* device_name,
                                                  TF_DataType dtype, void* data,
                                                  TFE_CustomDeviceTensorHandle methods,
                                                  TF_Status* status) {
  return GuardOrNull<TFE_TensorHandle>(status, [&]() -> StatusOr<TFE_TensorHandle*> {
    RN_RETURN_IF_ERROR(CheckVersion(methods.version));
    RN_REQUIRE(methods.num_dims && methods.dim && methods.deallocator,
               "a custom tensor needs callbacks for its shape and to deallocate it");
    auto custom = std::make_unique<CustomTensor>(data, methods);
    RN_ASSIGN_OR_RETURN(DeviceRef device,
                        Required(ctx, "ctx").FindDevice(Text(device_name, "device_name")));
    RN_REQUIRE(IsCustom(device), device_name, " is not a custom device");
    return new TFE_TensorHandle{
        .dtype = FromC(dtype), .device = std::move(device), .custom = std::move(custom)};
  });
}

TFE_TensorHandle* TFE_CreatePackedTensorHandle(TFE_Context* ctx, TFE_TensorHandle** handles,
                                               int* num_handles, TF_Status* status) {
  return GuardOrNull<TFE_TensorHandle>(status, [&]() -> StatusOr<TFE_TensorHandle*> {
    Required(ctx, "ctx");
    const auto parts = Array(handles, Required(num_handles, "num_handles"), "handles");
    for (TFE_TensorHandle* part : parts) {
      if (!Usable(part).custom) continue;
      const Device& device = *part->device;
      if (device.custom->callbacks.pack == nullptr) break;
      RN_ASSIGN_OR_RETURN(HandleRef packed, HandleFrom(device, parts, [&](TF_Status* outcome) {
                            return device.custom->callbacks.pack(ContextOf(device), handles,
                                                                 *num_handles, outcome,
                                                                 device.custom->info);
                          }));
      return packed.release();
    }
    return Unimplemented("only a custom device with a `pack` callback can pack tensors");
  });
}

}  // extern "C"
}  // namespace runnel::c
