// Naming the process's devices for a session, and matching requests and kernels to them.
#include "core/device/device_set.h"

#include <algorithm>
#include <charconv>
#include <ranges>

#include "core/op/bind_kernel.h"

namespace runnel {
namespace {

template <typename T>
T OrThrow(StatusOr<T> result) {
  ThrowIfError(result.status());
  return *std::move(result);
}

StatusOr<std::vector<Device*>> Visible(const std::vector<Device*>& devices, std::string_view list) {
  if (list.empty()) return devices;
  std::vector<Device*> visible;
  for (const auto part : std::views::split(list, ',')) {
    std::string_view text(part.begin(), part.end());
    text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
    size_t ordinal = 0;
    const auto [stop, error] = std::from_chars(text.begin(), text.end(), ordinal);
    RN_REQUIRE(error == std::errc() && stop == text.end() && ordinal < devices.size() &&
                   std::ranges::count(visible, devices[ordinal]) == 0,
               "visible_device_list is '", list, "', but must list different ordinals below ",
               devices.size());
    visible.push_back(devices[ordinal]);
  }
  return visible;
}

std::string DescribeKernels(const Op& op) {
  std::vector<std::string> kernels;
  const auto add = [&](std::string_view type, const std::string& constraints) {
    kernels.push_back(constraints.empty() ? std::string(type) : StrCat(type, " for ", constraints));
  };
  if (op.entry != nullptr && op.entry->kernel != nullptr) {
    add("CPU", op.entry->dtypes.empty() ? "" : StrCat(op.entry->dtypes));
  }
  for (const DeviceKernel* kernel : DeviceKernelsOf(op.name())) {
    add(kernel->device_type, kernel->constraints);
  }
  return kernels.empty() ? "none" : StrJoin(kernels, "; ");
}

std::string DescribeTypes(const Op& op, const AttrMap& attrs) {
  std::string text;
  for (const AttrSpec& spec : op.signature.attrs) {
    if (spec.kind != AttrKind::kType || spec.is_list) continue;
    text += StrCat(text.empty() ? " with " : ", ", spec.name, "=", attrs[spec.name].AsType());
  }
  return text;
}

// The CPU's own kernel, if it is declared to work on any device's tensors.
const DeviceKernel* PortableKernelOf(const Op& op) {
  for (const DeviceKernel* kernel : DeviceKernelsOf(op.name())) {
    if (kernel->device_type == kAnyDeviceType && !kernel->make) return kernel;
  }
  return nullptr;
}

}  // namespace

Footprint FootprintOf(const Op& op, const AttrMap& attrs, const Assignment& assignment) {
  const bool is_on_host = assignment.kernel == nullptr;
  const DeviceKernel* kernel = is_on_host ? PortableKernelOf(op) : assignment.kernel;
  const DeviceKernel plain;
  if (kernel == nullptr) kernel = &plain;
  Footprint footprint{OrThrow(MemoryOf(*kernel, op.signature.inputs, attrs)),
                      OrThrow(MemoryOf(*kernel, op.signature.outputs, attrs))};
  if (is_on_host) {
    std::ranges::replace(footprint.inputs, Memory::kDevice, Memory::kHost);
    std::ranges::replace(footprint.outputs, Memory::kDevice, Memory::kHost);
  }
  footprint.is_view = kernel->device_type == kAnyDeviceType && !kernel->make &&
                      footprint.outputs.size() == 1 && footprint.outputs[0] == Memory::kAny &&
                      !footprint.inputs.empty() && footprint.inputs[0] == Memory::kAny;
  return footprint;
}

StatusOr<std::unique_ptr<BoundKernel>> BindAssigned(const Op& op, const Assignment& assignment,
                                                    const KernelSetup& setup) {
  if (assignment.kernel != nullptr) return BindDeviceKernel(op, *assignment.kernel, setup);
  const Status status = CheckHasKernel(op, setup.attrs);
  if (status.ok() || DeviceKernelsOf(op.name()).empty()) return BindKernel(op, setup);
  return Status(status.code(), StrCat(status.message(), ". Its kernels: ", DescribeKernels(op)));
}

bool OnlyCounts(const Op& op, const AttrMap& attrs) {
  if (!CheckHasKernel(op, attrs).ok()) return false;
  std::vector<DType> types = OrThrow(ExpandTypes(op.signature.inputs, attrs));
  for (const DType type : OrThrow(ExpandTypes(op.signature.outputs, attrs))) types.push_back(type);
  // A variable of int64, such as a count of steps, belongs with the weights that it goes with.
  const bool has_state = std::ranges::any_of(
      types, [](DType type) { return IsRef(type) || kHandleTypes.contains(type); });
  std::erase_if(types, [](DType type) { return kHandleTypes.contains(BaseType(type)); });
  return !types.empty() && std::ranges::all_of(types, [&](DType type) {
    return BaseType(type) == DType::kInt32 || BaseType(type) == DType::kBool ||
           (type == DType::kInt64 && !has_state);
  });
}

bool CanPlaceOn(const Device& device, const Op& op, const AttrMap& attrs) {
  // Calls, control flow and expansions are placed part by part.
  const bool has_parts = op.entry == nullptr
                             ? !FindOp(op.name()).ok()
                             : op.entry->kernel == nullptr && DeviceKernelsOf(op.name()).empty();
  if (has_parts || op.Has(kPassesInput) || FindDeviceKernel(op, attrs, device) != nullptr) {
    return true;
  }
  return OnlyCounts(op, attrs) || (op.entry != nullptr && op.entry->expansion != nullptr);
}

StatusOr<DeviceSet> DeviceSet::Create(const Options& options) {
  DeviceSet set;
  for (DeviceGroup& group : AllDevices()) {
    const auto limit = options.device_count.find(group.type);
    const int count = limit != options.device_count.end() ? limit->second : INT32_MAX;
    if (count <= 0) continue;
    // As in TensorFlow, the options for GPUs serve plug-ins' devices too.
    RN_ASSIGN_OR_RETURN(group.devices, Visible(group.devices, options.visible_gpus));
    for (int id = 0; id < count && id < std::ssize(group.devices); ++id) {
      if (options.gpu_memory_fraction > 0) {
        group.devices[id]->LimitMemory(std::min(options.gpu_memory_fraction, 1.0));
      }
      set.accelerators_.push_back(
          {LocalDeviceName(group.type, id), group.type, id, group.devices[id]});
    }
  }
  return set;
}

const Accelerator* DeviceSet::Find(const DeviceName& name) const {
  for (const Accelerator& accelerator : accelerators_) {
    if (name.Matches(accelerator.type, accelerator.id)) return &accelerator;
  }
  return nullptr;
}

std::vector<const Accelerator*> DeviceSet::Candidates(const DeviceName& request) const {
  std::vector<const Accelerator*> candidates;
  if (request.type == "CPU") return candidates;
  for (const DeviceName& name : {request, DeviceName{.type = request.type}, DeviceName()}) {
    for (const Accelerator& accelerator : accelerators_) {
      if (name.Matches(accelerator.type, accelerator.id)) candidates.push_back(&accelerator);
    }
    if (!candidates.empty()) break;
  }
  return candidates;
}

Assignment DeviceSet::Assign(const Op& op, const AttrMap& attrs, const DeviceName& request,
                             bool is_small_and_on_host) const {
  for (const Accelerator* accelerator : Candidates(request)) {
    const DeviceKernel* kernel = FindDeviceKernel(op, attrs, *accelerator->device);
    if (kernel == nullptr) continue;
    const bool is_demanded = !kernel->is_built_in && request.type.has_value();
    if (is_small_and_on_host && !is_demanded && OnlyCounts(op, attrs)) break;
    return {accelerator, kernel};
  }
  return {};
}

Status DeviceSet::Check(const Op& op, const AttrMap& attrs, const DeviceName& request,
                        int num_cpus) const {
  if (request.MatchesCpu(num_cpus)) return OkStatus();
  std::vector<std::string_view> names = {kCpuDeviceName};
  for (const Accelerator& accelerator : accelerators_) {
    if (request.Matches(accelerator.type, accelerator.id) &&
        CanPlaceOn(*accelerator.device, op, attrs)) {
      return OkStatus();
    }
    names.push_back(accelerator.name);
  }
  const Accelerator* found = Find(request);
  return InvalidArgument("Could not satisfy device specification '", request, "': ",
                         found != nullptr ? StrCat("there is no ", found->type, " kernel of ",
                                                   op.name(), DescribeTypes(op, attrs))
                                          : "there is no such device",
                         ". Devices: ", StrJoin(names), ". Kernels of ", op.name(), ": ",
                         DescribeKernels(op), ". Set allow_soft_placement to run it elsewhere.");
}

}  // namespace runnel
