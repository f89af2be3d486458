// TFE_Execute: places an op, runs it, and hands out its results.
#include <chrono>

#include "c/eager/custom_device.h"
#include "c/eager/op.h"
#include "core/base/log.h"
#include "core/base/os/fork_delay.h"
#include "core/op/cancellation.h"

namespace runnel::c {
namespace {

using Slots = absl::InlinedVector<Tensor, 6>;

int64_t NowNanos() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

// For an op that asks for a device or has inputs on one. Takes the inputs off custom devices unless
// the result is one.
[[gnu::noinline]] StatusOr<DeviceRef> Place(TFE_Op& op) {
  StatusOr<DeviceRef> requested = op.context->FindDevice(op.device);
  if (requested.ok() && IsCustom(*requested)) return requested;
  RN_ASSIGN_OR_RETURN(DeviceRef device, CustomDeviceOfInputs(op));
  if (device != nullptr) return device;
  if (!requested.ok() && !op.context->allows_soft_placement) return requested;
  device = requested.value_or(nullptr);
  for (HandleRef& input : op.inputs) {
    if (!input->custom) continue;
    RN_ASSIGN_OR_RETURN(input, CopyToDevice(*input, device));
  }
  return device;
}

// An op that asks for nothing goes to the device of a resource that it uses.
[[gnu::noinline]] eager::DeviceRequest RequestOf(const TFE_Op& op) {
  if (!op.device.empty()) return {op.device, op.context->allows_soft_placement};
  for (const HandleRef& input : op.inputs) {
    if (input->dtype == DType::kResource && op.op->entry != nullptr) return {NameOf(input->device)};
  }
  return {};
}

// Whether inputs may be copied to where the op needs them.
[[gnu::noinline]] Status CheckPolicy(const TFE_Op& op, const eager::PreparedOp& prepared) {
  for (size_t i = 0; i < prepared.input_memory.size(); ++i) {
    const TFE_TensorHandle& input = *op.inputs[i];
    const Memory needed = prepared.input_memory[i];
    const DeviceMemory* memory = needed == Memory::kDevice ? prepared.assignment.device() : nullptr;
    if (needed == Memory::kAny || input.tensor.memory() == memory) continue;
    const TFE_ContextDevicePlacementPolicy policy = TFE_ContextGetDevicePlacementPolicy(op.context);
    if (policy == TFE_DEVICE_PLACEMENT_SILENT) break;
    if (policy == TFE_DEVICE_PLACEMENT_SILENT_FOR_INT32 && input.dtype == DType::kInt32) continue;
    const std::string problem =
        StrCat("Tensors on conflicting devices: ", op.op->name(), " needs input ", i, " on ",
               NameOf(OwnerOf(memory, op.context->accelerators)), ", but it is on ",
               NameOf(OwnerOf(input.tensor.memory(), op.context->accelerators)));
    RN_REQUIRE(policy == TFE_DEVICE_PLACEMENT_WARN, problem, "; copy it, or change the policy");
    Log(LogLevel::kWarning, problem);
  }
  return OkStatus();
}

// The device that a result's handle names.
[[gnu::noinline]] DeviceRef DeviceOfResult(const Tensor& result, const TFE_Context& context,
                                           const eager::PreparedOp& prepared,
                                           const DeviceRef& device) {
  if (result.memory() != nullptr) return OwnerOf(result.memory(), context.accelerators);
  return prepared.kernel == nullptr && MemoryOf(device) != nullptr &&
                 result.dtype() != DType::kResource
             ? nullptr
             : device;
}

Status Run(const TFE_Op& op, const eager::PreparedOp& prepared, const DeviceRef& device,
           Slots& slots) {
  TFE_Context& context = *op.context;
  const std::string& name = op.op->name();
  if (context.logs_placement.load(std::memory_order_relaxed)) {
    Log(LogLevel::kInfo, "Executing op ", name, " in device ", NameOf(device));
  }
  const Cancellation cancellation(op.cancellation ? &op.cancellation->should_stop : nullptr, 0);
  RN_RETURN_IF_ERROR(cancellation.Check());
  if (!context.collects_metadata.load(std::memory_order_relaxed)) [[likely]] {
    return context.runtime->Run(prepared, slots, &cancellation);
  }
  const int64_t start = NowNanos();
  RN_RETURN_IF_ERROR(context.runtime->Run(prepared, slots, &cancellation));
  const int64_t duration = NowNanos() - start;
  const std::scoped_lock lock(context.mutex);
  context.metadata.step_stats.push_back({NameOf(device), name, name + "()", start, duration});
  return OkStatus();
}

[[gnu::noinline]] Status ShowToTapes(const TFE_Op& op,
                                     std::shared_ptr<const eager::PreparedOp> prepared,
                                     std::span<const HandleRef> outputs) {
  eager::TapedOp taped_op{.op = std::move(prepared)};
  for (const HandleRef& input : op.inputs) taped_op.inputs.push_back(Taped(input.get()));
  for (const HandleRef& output : outputs) taped_op.outputs.push_back(Taped(output.get()));
  RN_RETURN_IF_ERROR(op.context->recorder->Record(taped_op));
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i]->tape_id = taped_op.outputs[i].id;
  return OkStatus();
}

Status Execute(TFE_Op& op, DeviceRef device, std::span<TFE_TensorHandle*> retvals,
               int& num_retvals) {
  const ForkDelay delay;
  TFE_Context& context = *op.context;
  std::shared_ptr<Executor> executor;
  if (context.may_be_async.load(std::memory_order_relaxed)) [[unlikely]] {
    executor = context.CurrentExecutor();
    RN_RETURN_IF_ERROR(executor->error());
  }
  Slots slots;
  for (const HandleRef& input : op.inputs) slots.push_back(OwnTensor(input.get()));
  const bool has_accelerators = !context.accelerators.empty();
  RN_ASSIGN_OR_RETURN(
      auto prepared,
      context.runtime->Prepare(op.op, op.attrs, slots,
                               has_accelerators ? RequestOf(op) : eager::DeviceRequest()));
  if (has_accelerators) {
    RN_RETURN_IF_ERROR(CheckPolicy(op, *prepared));
    if (const DeviceMemory* memory = prepared->assignment.device(); memory != MemoryOf(device)) {
      device = OwnerOf(memory, context.accelerators);
    }
  }
  const std::vector<DType>& types = prepared->output_types;
  RN_REQUIRE(types.size() <= retvals.size(), op.op->name(), " has ", types.size(),
             " outputs, but there is room for ", retvals.size());
  slots.resize(op.inputs.size() + types.size());

  Status status = Run(op, *prepared, device, slots);
  absl::InlinedVector<HandleRef, 4> outputs;
  if (status.ok()) [[likely]] {
    for (Tensor& output : std::span(slots).last(types.size())) {
      DeviceRef holder =
          has_accelerators ? DeviceOfResult(output, context, *prepared, device) : device;
      outputs.push_back(NewHandle(std::move(output), std::move(holder)));
    }
    if (context.recorder->is_recording())
      RN_RETURN_IF_ERROR(ShowToTapes(op, std::move(prepared), outputs));
  } else if (executor != nullptr && executor->is_async()) {
    executor->Fail(status);
    for (const DType type : types) {
      outputs.emplace_back(new TFE_TensorHandle{.dtype = type, .device = device, .error = status});
    }
  } else {
    return status;
  }
  num_retvals = static_cast<int>(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) retvals[i] = outputs[i].release();
  return OkStatus();
}

}  // namespace

extern "C" void TFE_Execute(TFE_Op* op, TFE_TensorHandle** retvals, int* num_retvals,
                            TF_Status* status) {
  Guard(status, [&]() -> Status {
    const auto room = Array(retvals, Required(num_retvals, "num_retvals"), "retvals");
    RN_RETURN_IF_ERROR(Required(op, "op").first_error);
    const auto is_custom = [](const HandleRef& input) { return input->custom != nullptr; };
    DeviceRef device;
    if (!op->device.empty() || std::ranges::any_of(op->inputs, is_custom)) {
      RN_ASSIGN_OR_RETURN(device, Place(*op));
    }
    RN_RETURN_IF_ERROR(IsCustom(device) ? ExecuteOnCustomDevice(*device, *op, retvals, num_retvals)
                                        : Execute(*op, std::move(device), room, *num_retvals));
    op->inputs.clear();
    op->next_argument = 0;
    return OkStatus();
  });
}

}  // namespace runnel::c
