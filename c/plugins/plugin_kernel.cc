#include "c/plugins/plugin_kernel.h"

#include <algorithm>
#include <atomic>

#include "c/tensor.h"
#include "core/device/device_name.h"
#include "core/graph/export.h"
#include "core/op/bind_kernel.h"
#include "core/runtime/stored_config.h"

TF_OpKernelConstruction::~TF_OpKernelConstruction() {
  if (has_state && spec.destroy != nullptr) spec.destroy(state);
}

namespace runnel::c {
namespace {

using Instance = TF_OpKernelConstruction;

Tensor& At(std::vector<Tensor>& tensors, int index, const char* kind) {
  if (index < 0 || index >= std::ssize(tensors))
    throw StatusException(OutOfRange("there is no ", kind, " ", index, " among ", tensors.size()));
  return tensors[index];
}

// ---- Creation ----

// Its number among the devices of its type.
int IdOf(const Device& device) {
  for (const DeviceGroup& group : AllDevices()) {
    const auto found = std::ranges::find(group.devices, &device);
    if (found != group.devices.end()) return static_cast<int>(found - group.devices.begin());
  }
  return 0;
}

Status DescribeDevice(Instance& instance) {
  const Device* device = instance.device;
  instance.device_id = device != nullptr ? IdOf(*device) : 0;
  instance.device_name =
      LocalDeviceName(device != nullptr ? device->type() : "CPU", instance.device_id);
  const DeviceKernel marks{.host_memory = instance.spec.def.host_memory_args};
  const Signature& signature = instance.op.signature;
  RN_ASSIGN_OR_RETURN(instance.input_places,
                      MemoryOf(marks, signature.inputs, instance.node.attrs));
  RN_ASSIGN_OR_RETURN(instance.output_places,
                      MemoryOf(marks, signature.outputs, instance.node.attrs));
  return OkStatus();
}

Status DescribeNode(Instance& instance, const KernelSetup& setup) {
  // A node that the compiler has made stands for one of another op.
  if (setup.node != nullptr && setup.node->op_name() == instance.op.name()) {
    instance.node = ExportNode(*setup.node);
    instance.graph_version = setup.node->graph()->versions().producer;
  }
  instance.node.name = setup.node_name;
  instance.node.op = instance.op.name();
  instance.node.attrs = setup.attrs;
  const bool names_functions = std::ranges::any_of(setup.attrs, [](const AttrMap::Entry& attr) {
    return attr.second.kind() == AttrKind::kFunction;
  });
  if (names_functions && setup.library != nullptr) instance.functions = *setup.library;
  instance.config = StoredConfig::In(setup.resources);
  RN_ASSIGN_OR_RETURN(instance.input_types, ExpandTypes(instance.op.signature.inputs, setup.attrs));
  RN_ASSIGN_OR_RETURN(instance.output_types,
                      ExpandTypes(instance.op.signature.outputs, setup.attrs));
  return OkStatus();
}

StatusOr<std::shared_ptr<const Instance>> Create(const KernelSpec& spec, const Op& op,
                                                 const KernelSetup& setup) {
  auto instance = std::make_shared<Instance>(spec, op);
  instance->device = setup.device;
  RN_RETURN_IF_ERROR(DescribeNode(*instance, setup));
  RN_RETURN_IF_ERROR(DescribeDevice(*instance));
  const OpDetails details = OriginsOf(op).details;
  if (details.removed_in_version && instance->graph_version >= *details.removed_in_version) {
    return Unimplemented("the op ", op.name(), " is not available in GraphDef version ",
                         instance->graph_version, ", having been removed in version ",
                         *details.removed_in_version, ": ", details.removal_reason);
  }
  if (spec.create != nullptr) instance->state = spec.create(instance.get());
  instance->has_state = true;
  RN_RETURN_IF_ERROR(instance->status);
  return instance;
}

// A stateful node has one state in its session, however many programs it is a part of.
struct SharedInstance final : Object {
  static constexpr std::string_view kKind = "plug-in kernel";
  std::string_view kind() const override { return kKind; }

  std::mutex mutex;
  std::shared_ptr<const Instance> instance;
};

StatusOr<std::shared_ptr<const Instance>> FindOrCreate(const KernelSpec& spec, const Op& op,
                                                       const KernelSetup& setup) {
  if (!op.signature.is_stateful) return Create(spec, op, setup);
  const auto shared = setup.resources.GetOrCreate<SharedInstance>(
      setup.node_path, [] { return std::make_shared<SharedInstance>(); });
  const std::scoped_lock lock(shared->mutex);
  const Instance* known = shared->instance.get();
  if (known == nullptr || &known->spec != &spec || known->device != setup.device ||
      known->node.attrs != setup.attrs) {
    RN_ASSIGN_OR_RETURN(shared->instance, Create(spec, op, setup));
  }
  return shared->instance;
}

// Null stands for the built-in kernel.
StatusOr<const KernelSpec*> ChooseCpuKernel(const PluginEntry& entry, const AttrMap& attrs) {
  const auto preference = [](const KernelSpec* spec) {
    return std::pair(spec->def.device_type == "CPU", spec->def.priority);
  };
  const KernelSpec* best = nullptr;
  bool is_tied = false;
  for (const KernelSpec* spec : entry.cpu_kernels) {
    if (!spec->Accepts(attrs) || (best != nullptr && preference(spec) < preference(best))) continue;
    is_tied = best != nullptr && preference(spec) == preference(best);
    best = spec;
  }
  const bool takes_over = best != nullptr && best->OutranksBuiltIn();
  if (!takes_over && entry.built_in != nullptr && CheckHasKernel(*entry.built_in, attrs).ok())
    return nullptr;
  RN_REQUIRE(best != nullptr, "No OpKernel was registered for the op ", entry.op->name(),
             " with the attrs ", attrs);
  RN_REQUIRE(!is_tied, "several kernels of the priority ", best->def.priority, " fit the op ",
             entry.op->name(), " with the attrs ", attrs);
  return best;
}

// ---- Running ----

int64_t StepIdOf(const RunEnvironment& environment) {
  static constinit std::atomic<int64_t> latest = 0;
  if (environment.step_id == 0) environment.step_id = ++latest;
  return environment.step_id;
}

// A kernel that has been started.
class RunningKernel final : public Object {
 public:
  static constexpr std::string_view kKind = "running kernel";
  std::string_view kind() const override { return kKind; }

  RunningKernel(const std::shared_ptr<const Instance>& instance, KernelContext& step)
      : call_(std::make_unique<TF_OpKernelContext>()) {
    call_->kernel = instance;
    call_->step_id = StepIdOf(step.environment());
    if (step.environment().cancellation != nullptr)
      call_->cancellation = *step.environment().cancellation;
    call_->outputs.resize(instance->output_types.size());
    call_->inputs.reserve(step.num_inputs());
    for (int i = 0; i < step.num_inputs(); ++i) {
      // Kernels written for TensorFlow rely on alignment, which a view may lack.
      Tensor& input = call_->inputs.emplace_back(step.TakeInput(i));
      if (reinterpret_cast<uintptr_t>(input.bytes()) % kBufferAlignment != 0) input = input.Clone();
    }
    if (instance->spec.compute != nullptr) {
      instance->spec.compute(instance->state, call_.get());
    } else {
      call_->Defer();
      instance->spec.compute_async(instance->state, call_.get(),
                                   reinterpret_cast<TF_AsyncOpKernelDoneCallback*>(call_.get()));
    }
  }

  ~RunningKernel() override {
    TF_OpKernelContext& call = *call_;
    const std::scoped_lock lock(call.mutex);
    if (call.unsettled > 0) call.abandoned = std::move(call_);
  }

  // Waits for the kernel, and gives its outputs to `step`.
  Status Finish(KernelContext& step) {
    constexpr std::chrono::milliseconds kPollInterval(5);
    std::unique_lock lock(call_->mutex);
    while (!call_->settled.wait_for(lock, kPollInterval, [&] { return call_->unsettled == 0; }))
      RN_RETURN_IF_ERROR(step.CheckCancelled());
    call_->ReturnVariables();
    RN_RETURN_IF_ERROR(call_->status);
    for (int i = 0; i < step.num_outputs(); ++i) {
      Tensor& output = call_->outputs[i];
      if (output.dtype() != step.output_type(i))
        return WrongOutputType(i, output.dtype(), step.output_type(i));
      step.set_output(i, std::exchange(output, {}).MovedTo(call_->kernel->output_memory(i)));
    }
    return OkStatus();
  }

 private:
  std::unique_ptr<TF_OpKernelContext> call_;
};

class PluginKernel : public Kernel {
 public:
  // Null chooses among the op's CPU kernels.
  explicit PluginKernel(const KernelSpec* spec = nullptr) : spec_(spec) {}

  Status Init(const KernelSetup& setup) override {
    if (spec_ == nullptr) {
      const PluginEntry& entry = PluginEntry::Of(*setup.op);
      RN_ASSIGN_OR_RETURN(spec_, ChooseCpuKernel(entry, setup.attrs));
      if (spec_ == nullptr) {
        RN_ASSIGN_OR_RETURN(built_in_, BindKernel(*entry.built_in, setup));
        return OkStatus();
      }
    }
    RN_ASSIGN_OR_RETURN(const Op* op, FindOp(spec_->def.op));
    RN_ASSIGN_OR_RETURN(instance_, FindOrCreate(*spec_, *op, setup));
    return OkStatus();
  }

  Status Run(KernelContext& context) const override {
    if (built_in_ != nullptr) return built_in_->kernel->Run(context);
    return RunningKernel(instance_, context).Finish(context);
  }

 protected:
  const std::shared_ptr<const Instance>& instance() const { return instance_; }

 private:
  const KernelSpec* spec_;
  std::shared_ptr<const Instance> instance_;
  std::unique_ptr<BoundKernel> built_in_;
};

class StartKernel final : public PluginKernel {
 public:
  Status Run(KernelContext& context) const override {
    context.set_output(
        0, Tensor::OfHandle(DType::kVariant, std::make_shared<RunningKernel>(instance(), context)));
    return OkStatus();
  }
};

Status FinishKernel(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(RunningKernel * running, ObjectIn<RunningKernel>(context.input(0)));
  return running->Finish(context);
}

}  // namespace

TF_Tensor* ShareTensor(Tensor tensor) { return new TF_Tensor{std::move(tensor)}; }

std::unique_ptr<Kernel> NewCpuKernel() { return KernelOf<PluginKernel>(); }
std::unique_ptr<Kernel> NewStartKernel() { return KernelOf<StartKernel>(); }
std::unique_ptr<Kernel> NewFinishKernel() { return KernelFrom<FinishKernel>(); }
std::unique_ptr<Kernel> NewDeviceKernel(const KernelSpec& spec) {
  return std::make_unique<PluginKernel>(&spec);
}

}  // namespace runnel::c

using runnel::Tensor;

void TF_OpKernelContext::Defer() {
  const std::scoped_lock lock(mutex);
  ++unsettled;
}

void TF_OpKernelContext::Settle() {
  std::unique_ptr<TF_OpKernelContext> self;  // Goes after the lock does.
  const std::scoped_lock lock(mutex);
  if (unsettled == 0 || --unsettled > 0) return;
  self = std::move(abandoned);
  settled.notify_all();
}

Tensor& TF_OpKernelContext::input(int index) { return runnel::c::At(inputs, index, "input"); }
Tensor& TF_OpKernelContext::output(int index) { return runnel::c::At(outputs, index, "output"); }
