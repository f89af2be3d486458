// The table of kernels for devices, and binding them.
#include "core/op/device_kernel.h"

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>
#include <ranges>
#include <utility>

#include "core/op/bind_kernel.h"
#include "core/op/linker_section.h"
#include "core/op/resource.h"
#include "core/op/resource_cycles.h"

RN_DEFINE_SECTION_READER(KernelTables, runnel_device_kernels, runnel::DeviceKernelEntry)

namespace runnel {
namespace {

std::vector<std::string> Words(std::string_view text) {
  std::vector<std::string> words;
  for (const auto word : std::views::split(text, ' ')) words.emplace_back(word.begin(), word.end());
  return words;
}

bool Accepts(const DeviceKernelEntry& entry, std::string_view op_name, const AttrMap& attrs) {
  const StatusOr<const Op*> op = FindOp(op_name);
  if (!op.ok() || (entry.kernel == nullptr && ((*op)->entry == nullptr || !(*op)->entry->kernel))) {
    return false;
  }
  if (const AttrSpec* main_type = MainTypeAttr((*op)->signature)) {
    const DType type = attrs[main_type->name].AsType();
    if (entry.dtypes.empty() ? !IsPlain(type) : !entry.dtypes.contains(type)) return false;
  }
  return entry.accepts == nullptr || entry.accepts(attrs);
}

DeviceKernel KernelFor(const DeviceKernelEntry& entry, const std::string& op) {
  DeviceKernel kernel{
      .op = op,
      .device_type = std::string(entry.device_type),
      .constraints =
          entry.dtypes.empty() || entry.device_type == kAnyDeviceType ? "" : StrCat(entry.dtypes),
      .accepts = [&entry, op](const AttrMap& attrs) { return Accepts(entry, op, attrs); },
      .host_memory = Words(entry.host_memory),
      .any_memory = Words(entry.any_memory),
      .priority = entry.priority,
      .is_built_in = true};
  if (entry.kernel != nullptr) kernel.make = entry.kernel;
  return kernel;
}

class KernelTable {
 public:
  static KernelTable& Get() {
    static auto* const table = new KernelTable;
    return *table;
  }

  void Add(DeviceKernel kernel) {
    const auto rank = [](const DeviceKernel* ranked) {
      return std::pair(ranked->priority, ranked->device_type != kAnyDeviceType);
    };
    const std::scoped_lock lock(mutex_);
    const DeviceKernel* added = &kernels_.emplace_back(std::move(kernel));
    std::vector<const DeviceKernel*>& list = by_op_[added->op];
    list.insert(std::ranges::lower_bound(list, rank(added), std::greater<>(), rank), added);
  }

  std::vector<const DeviceKernel*> Of(std::string_view op) const {
    const std::scoped_lock lock(mutex_);
    const auto found = by_op_.find(op);
    return found != by_op_.end() ? found->second : std::vector<const DeviceKernel*>();
  }

 private:
  KernelTable() {
    for (const auto table : KernelTables()) {
      for (const DeviceKernelEntry& entry : table) {
        for (const std::string& op : Words(entry.ops)) Add(KernelFor(entry, op));
      }
    }
  }

  mutable std::mutex mutex_;
  std::deque<DeviceKernel> kernels_;
  std::map<std::string, std::vector<const DeviceKernel*>, std::less<>> by_op_;
};

bool RunsOn(const DeviceKernel& kernel, const Device& device) {
  if (kernel.device_type != device.type()) return kernel.device_type == kAnyDeviceType;
  return kernel.is_built_in != device.is_plug_in();
}

}  // namespace

void RegisterDeviceKernel(DeviceKernel kernel) { KernelTable::Get().Add(std::move(kernel)); }

std::vector<const DeviceKernel*> DeviceKernelsOf(std::string_view op) {
  return KernelTable::Get().Of(op);
}

const DeviceKernel* FindDeviceKernel(const Op& op, const AttrMap& attrs, const Device& device) {
  for (const DeviceKernel* kernel : DeviceKernelsOf(op.name())) {
    if (RunsOn(*kernel, device) && (!kernel->accepts || kernel->accepts(attrs))) return kernel;
  }
  return nullptr;
}

StatusOr<std::vector<Memory>> MemoryOf(const DeviceKernel& kernel, std::span<const ArgSpec> args,
                                       const AttrMap& attrs) {
  std::vector<Memory> memory;
  for (const ArgSpec& arg : args) {
    Memory listed = Memory::kDevice;
    if (std::ranges::count(kernel.any_memory, arg.name) > 0) listed = Memory::kAny;
    if (std::ranges::count(kernel.host_memory, arg.name) > 0) listed = Memory::kHost;
    RN_ASSIGN_OR_RETURN(const std::vector<DType> types, ExpandTypes({&arg, 1}, attrs));
    for (const DType type : types) {
      memory.push_back(!IsRef(type) && IsPlain(type) ? listed : Memory::kHost);
    }
  }
  return memory;
}

StatusOr<std::unique_ptr<BoundKernel>> BindDeviceKernel(const Op& op, const DeviceKernel& kernel,
                                                        const KernelSetup& setup) {
  auto bound = std::make_unique<BoundKernel>();
  bound->attrs = setup.attrs;
  bound->shape_rule = op.entry != nullptr ? op.entry->shape : nullptr;
  bound->device = setup.device;
  RN_ASSIGN_OR_RETURN(bound->output_types, ExpandTypes(op.signature.outputs, setup.attrs));
  std::ranges::replace_if(bound->output_types, IsRef, DType::kResource);
  RN_ASSIGN_OR_RETURN(const auto outputs, MemoryOf(kernel, op.signature.outputs, setup.attrs));
  for (const Memory memory : outputs) {
    bound->output_memory.push_back(memory == Memory::kHost ? nullptr : setup.device);
  }
  bound->kernel = kernel.make ? kernel.make() : op.entry->kernel();  // NOLINT(*NullDereference)
  RN_RETURN_IF_ERROR(bound->kernel->Init({.attrs = bound->attrs,
                                          .node_name = setup.node_name,
                                          .node_path = setup.node_path,
                                          .resources = setup.resources,
                                          .device = setup.device,
                                          .op = &op,
                                          .node = setup.node,
                                          .library = setup.library}));
  WatchWhatItStores(op, setup, bound->kernel);
  return bound;
}

StatusOr<std::vector<Tensor>> EvaluateOn(Device& device, std::string_view op_name,
                                         std::vector<Tensor> inputs, AttrMap attrs) {
  RN_ASSIGN_OR_RETURN(const Op* op, FindOp(op_name));
  std::vector<DType> types;
  types.reserve(inputs.size());
  for (const Tensor& input : inputs) types.push_back(input.dtype());
  RN_RETURN_IF_ERROR(InferAttrs(op->signature, types, attrs));
  RN_RETURN_IF_ERROR(CompleteAttrs(op->signature, attrs));
  RN_RETURN_IF_ERROR(CheckInputTypes(op->signature, attrs, types));
  const DeviceKernel* kernel = FindDeviceKernel(*op, attrs, device);
  if (kernel == nullptr) {
    return NotFound("there is no ", device.type(), " kernel of ", op_name, " for ", StrJoin(types));
  }
  ResourceManager no_resources;
  RN_ASSIGN_OR_RETURN(const auto bound, BindDeviceKernel(*op, *kernel,
                                                         {.attrs = attrs,
                                                          .node_name = op_name,
                                                          .node_path = op_name,
                                                          .resources = no_resources,
                                                          .device = &device}));
  RN_ASSIGN_OR_RETURN(const auto memory, MemoryOf(*kernel, op->signature.inputs, attrs));
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (memory[i] == Memory::kAny) continue;
    inputs[i] = inputs[i].MovedTo(memory[i] == Memory::kDevice ? &device : nullptr);
  }
  inputs.resize(types.size() + bound->output_types.size());
  ThreadPool this_thread(1);
  RN_RETURN_IF_ERROR(RunKernel(*bound, inputs, {.threads = &this_thread}));
  inputs.erase(inputs.begin(), inputs.begin() + std::ssize(types));
  return inputs;
}

}  // namespace runnel
