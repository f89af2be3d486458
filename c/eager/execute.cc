// TFE_Execute: places an op, runs it, and hands out its results.
#include <chrono>
#include <cstdio>

#include "c/eager/custom_device.h"
#include "c/eager/op.h"
#include "core/op/cancellation.h"

namespace runnel::c {
namespace {

using Slots = absl::InlinedVector<Tensor, 6>;

int64_t NowNanos() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

// For an op that asks for a device or has inputs on one. Brings the inputs to the host unless the
// result is a custom device.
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

Status Run(const TFE_Op& op, const eager::PreparedOp& prepared, const DeviceRef& device,
           Slots& slots) {
  TFE_Context& context = *op.context;
  const std::string& name = op.op->name();
  if (context.logs_placement.load(std::memory_order_relaxed)) {
    std::fprintf(stderr, "Executing op %s in device %s\n", name.c_str(), NameOf(device));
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

[[gnu::noinline]] void ShowToTapes(const TFE_Op& op,
                                   std::shared_ptr<const eager::PreparedOp> prepared,
                                   std::span<const HandleRef> outputs) {
  eager::Application application{.op = std::move(prepared)};
  for (const HandleRef& input : op.inputs) application.inputs.push_back(Taped(input.get()));
  for (const HandleRef& output : outputs) application.outputs.push_back(Taped(output.get()));
  op.context->recorder->Record(application);
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i]->tape_id = application.outputs[i].id;
}

Status ExecuteOnHost(TFE_Op& op, const DeviceRef& device, std::span<TFE_TensorHandle*> retvals,
                     int& num_retvals) {
  TFE_Context& context = *op.context;
  std::shared_ptr<Executor> executor;
  if (context.may_be_async.load(std::memory_order_relaxed)) [[unlikely]] {
    executor = context.CurrentExecutor();
    RN_RETURN_IF_ERROR(executor->error());
  }
  Slots slots;
  for (const HandleRef& input : op.inputs) slots.push_back(HostTensor(input.get()));
  RN_ASSIGN_OR_RETURN(auto prepared, context.runtime->Prepare(*op.op, op.attrs, slots));
  const std::vector<DType>& types = prepared->output_types;
  RN_REQUIRE(types.size() <= retvals.size(), op.op->name(), " has ", types.size(),
             " outputs, but there is room for ", retvals.size());
  slots.resize(op.inputs.size() + types.size());

  Status status = Run(op, *prepared, device, slots);
  absl::InlinedVector<HandleRef, 4> outputs;
  if (status.ok()) [[likely]] {
    for (Tensor& output : std::span(slots).last(types.size())) {
      outputs.push_back(NewHandle(std::move(output), device));
    }
    if (context.recorder->is_recording()) ShowToTapes(op, std::move(prepared), outputs);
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
  op.inputs.clear();
  op.next_argument = 0;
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
      if (IsCustom(device)) return ExecuteOnCustomDevice(*device, *op, retvals, num_retvals);
    }
    return ExecuteOnHost(*op, device, room, *num_retvals);
  });
}

}  // namespace runnel::c
