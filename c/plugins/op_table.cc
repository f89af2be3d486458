#include "c/plugins/op_table.h"

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>

#include "c/plugins/plugin_kernel.h"
#include "core/op/device_kernel.h"
#include "core/op/runnable_types.h"

namespace runnel::c {
namespace {

// All that plug-ins have said about one name.
struct Extension {
  std::optional<Op> defined;   // If a plug-in has defined it.
  std::optional<Op> original;  // Otherwise, the registry's op before its entry was replaced.
  OpDetails details;
  std::deque<KernelSpec> kernels;
  std::string gradient_op;
  std::optional<Op> start;  // The two steps, once it is asynchronous.
  std::optional<Op> finish;
  std::deque<PluginEntry> entries;  // Programs may still refer to earlier ones.
};

struct Extensions {
  static Extensions& Get() {
    static Extensions& extensions = *new Extensions;
    return extensions;
  }

  std::mutex mutex;
  std::map<std::string, Extension> by_name;
};

bool IsFunctionOp(std::string_view name) { return FunctionLibrary().Find(name) != nullptr; }

bool HasState(const ArgSpec& arg) { return arg.is_ref || arg.type == DType::kResource; }

Effect EffectOf(const Signature& signature, bool is_defined_by_plugin) {
  if (std::ranges::any_of(signature.inputs, HasState)) return Effect::kWritesVariables;
  const bool is_pure = is_defined_by_plugin && !signature.is_stateful &&
                       !signature.outputs.empty() &&
                       std::ranges::none_of(signature.outputs, HasState);
  return is_pure ? Effect::kPure : Effect::kOtherState;
}

// What the built-in kernel and the plug-ins' serve together, for OpEntry::dtypes.
DTypeSet TypesOfAllKernels(const Signature& signature, const PluginEntry& entry) {
  const AttrSpec* main_type = MainTypeAttr(signature);
  DTypeSet types = KernelTypes(entry);
  if (main_type == nullptr || (entry.built_in != nullptr && types.empty())) return {};
  for (const KernelSpec* spec : entry.cpu_kernels) {
    const std::vector<DType>& allowed = spec->def.constraints[main_type->name].AsTypes();
    if (allowed.empty()) return {};
    for (const DType type : allowed) types = types | DTypeSet{type};
  }
  return types;
}

void UseCpuKernels(const Signature& signature, const Extension& extension, PluginEntry& entry) {
  entry.kernel = NewCpuKernel;
  entry.dtypes = TypesOfAllKernels(signature, entry);
  entry.traits &= ~kHalfThroughFloat;
  const auto is_asynchronous = [](const KernelSpec* spec) {
    return spec->compute_async != nullptr;
  };
  if (entry.built_in != nullptr) {
    // The compiler must not bypass the op, or fuse it into one of its own kernels.
    if (std::ranges::none_of(entry.cpu_kernels, &KernelSpec::OutranksBuiltIn)) return;
    entry.traits &= ~(kPassesInput | kReadsOnlyShapes);
    if (entry.effect == Effect::kPure) entry.effect = Effect::kOtherState;
  } else if (std::ranges::any_of(entry.cpu_kernels, is_asynchronous)) {
    entry.effect = Effect::kBlocks;
    const auto is_on_cpu = [](const KernelSpec& spec) { return spec.def.device_type == "CPU"; };
    if (std::ranges::all_of(extension.kernels, is_on_cpu)) entry.traits |= kAsynchronous;
  }
}

// Registers or updates one of the two ops that stand for an asynchronous one.
void SetStep(std::optional<Op>& step, Signature signature, KernelFactory kernel,
             const PluginEntry& whole, Extension& extension) {
  PluginEntry& entry = extension.entries.emplace_back(whole);
  entry.kernel = kernel;
  entry.shape = nullptr;
  entry.traits = 0;
  if (step) return ReplaceEntry(*step, entry);
  AddOp(step.emplace(std::move(signature), &entry, entry.effect));
}

void SetSteps(const Op& op, const PluginEntry& entry, Extension& extension) {
  Signature start = op.signature;
  Signature finish = op.signature;
  start.name = AsynchronousSteps::StartName(op.name());
  finish.name = AsynchronousSteps::FinishName(op.name());
  start.outputs = finish.inputs = {ArgSpec{.name = "running_kernel", .type = DType::kVariant}};
  SetStep(extension.start, std::move(start), NewStartKernel, entry, extension);
  SetStep(extension.finish, std::move(finish), NewFinishKernel, entry, extension);
}

void UpdateEntry(const Op& op, Extension& extension) {
  if (!extension.defined && !extension.original) extension.original = op;
  PluginEntry entry;
  if (extension.original && extension.original->entry != nullptr) {
    entry.built_in = &*extension.original;
    static_cast<OpEntry&>(entry) = *entry.built_in->entry;
  } else {
    entry.name = op.name();
    entry.effect = EffectOf(op.signature, extension.defined.has_value());
  }
  entry.op = &op;
  entry.details = extension.details;
  entry.gradient_op = extension.gradient_op;
  for (const KernelSpec& spec : extension.kernels) {
    if (spec.IsForCpu()) entry.cpu_kernels.push_back(&spec);
  }
  if (entry.built_in != nullptr && entry.kernel == nullptr) entry.cpu_kernels.clear();
  if (entry.built_in != nullptr && entry.cpu_kernels.empty() && entry.gradient_op.empty()) return;

  if (entry.details.shape_function != nullptr) entry.shape = PluginShapeRule;
  if (!entry.gradient_op.empty()) entry.gradient = PluginGradientRule;
  if (!entry.cpu_kernels.empty()) UseCpuKernels(op.signature, extension, entry);
  if ((entry.traits & kAsynchronous) != 0) SetSteps(op, entry, extension);
  ReplaceEntry(op, extension.entries.emplace_back(std::move(entry)));
}

// Calls change(extension), and brings the op up to date if it exists.
void Extend(const std::string& name, FunctionRef<void(Extension&)> change) {
  Extensions& extensions = Extensions::Get();
  const std::scoped_lock lock(extensions.mutex);
  Extension& extension = extensions.by_name[name];
  change(extension);
  const StatusOr<const Op*> op = FindOp(name);
  if (op.ok() && !IsFunctionOp(name)) UpdateEntry(**op, extension);
}

void OfferToDevices(const KernelSpec& spec) {
  if (spec.def.device_type == "CPU") return;
  RegisterDeviceKernel(
      {.op = spec.def.op,
       .device_type = spec.def.device_type,
       .constraints = spec.def.constraints.empty() ? "" : StrCat(spec.def.constraints),
       .accepts = [&spec](const AttrMap& attrs) { return spec.Accepts(attrs); },
       .host_memory = spec.def.host_memory_args,
       .priority = spec.def.priority,
       .make = [&spec] { return NewDeviceKernel(spec); }});
}

Status CheckIsNoFunction(std::string_view name) {
  RN_REQUIRE(!IsFunctionOp(name), "the op '", name, "' is defined by a function");
  return OkStatus();
}

template <typename T>
bool Contains(const std::vector<T>& allowed, const T& value) {
  return std::find(allowed.begin(), allowed.end(), value) != allowed.end();
}

bool Satisfies(const AttrValue& value, const AttrValue& allowed) {
  const auto is_allowed = [&](DType type) { return Contains(allowed.AsTypes(), type); };
  if (value.is_list()) return std::ranges::all_of(value.AsTypes(), is_allowed);
  switch (value.kind()) {
    case AttrKind::kType:
      return is_allowed(value.AsType());
    case AttrKind::kInt:
      return Contains(allowed.AsInts(), value.AsInt());
    case AttrKind::kBool:
      return Contains(allowed.AsBools(), value.AsBool());
    case AttrKind::kString:
      return Contains(allowed.AsStrings(), value.AsString());
    default:
      return false;
  }
}

}  // namespace

bool KernelSpec::IsForCpu() const {
  return def.device_type == "CPU" || def.device_type == kAnyDeviceType;
}

bool KernelSpec::Accepts(const AttrMap& attrs) const {
  return attrs["_kernel"].AsString() == def.label &&
         std::ranges::all_of(def.constraints, [&](const AttrMap::Entry& constraint) {
           return Satisfies(attrs[constraint.first], constraint.second);
         });
}

StatusOr<Registration> ClaimOpName(const std::string& name) {
  RN_REQUIRE(!name.empty(), "an op needs a name");
  const std::string claim = StrCat("the op '", name, "'");
  return Registration{.claim = claim, .check = [=] {
                        return FindOp(name).ok() ? AlreadyExists(claim, " is already registered")
                                                 : OkStatus();
                      }};
}

StatusOr<Registration> OpRegistration(Signature signature, OpDetails details) {
  RN_ASSIGN_OR_RETURN(Registration registration, ClaimOpName(signature.name));
  const auto shared = std::make_shared<const Signature>(std::move(signature));
  registration.op = shared.get();
  registration.apply = [shared, details = std::move(details)] {
    Extend(shared->name, [&](Extension& extension) {
      extension.details = details;
      AddOp(extension.defined.emplace(*shared));
    });
  };
  return registration;
}

StatusOr<Registration> KernelRegistration(KernelSpec spec) {
  const std::string name = spec.def.op;
  RN_REQUIRE(!name.empty() && !spec.def.device_type.empty(),
             "a kernel needs the names of an op and of a type of device");
  if (spec.compute == nullptr && spec.compute_async == nullptr)
    return FailedPrecondition("the kernel for '", name, "' has no function to compute with");
  const auto check = [name, is_for_cpu = spec.def.device_type == "CPU"]() -> Status {
    const Op* op = FindOp(name).value_or(nullptr);
    const bool is_compiled_away = op != nullptr && op->entry != nullptr &&
                                  op->entry->kernel == nullptr && op->entry->expansion != nullptr;
    if (is_for_cpu && is_compiled_away) {
      return Unimplemented("the op '", name, "' is built from other ops, and takes no CPU kernel");
    }
    return CheckIsNoFunction(name);
  };
  return Registration{.check = check, .apply = [spec = std::move(spec)] {
                        Extend(spec.def.op, [&](Extension& extension) {
                          OfferToDevices(extension.kernels.emplace_back(spec));
                        });
                      }};
}

Registration GradientRegistration(const std::string& op, const std::string& gradient_op) {
  const std::string claim = StrCat("the gradient of '", op, "'");
  const auto check = [=]() -> Status {
    const Op* found = FindOp(op).value_or(nullptr);
    if (found != nullptr && found->entry != nullptr && found->entry->gradient != nullptr)
      return AlreadyExists(claim, " is already registered");
    return CheckIsNoFunction(op);
  };
  return {.claim = claim, .check = check, .apply = [=] {
            Extend(op, [&](Extension& extension) { extension.gradient_op = gradient_op; });
          }};
}

OpOrigins OriginsOf(const Op& op) {
  Extensions& extensions = Extensions::Get();
  const std::scoped_lock lock(extensions.mutex);
  const auto found = extensions.by_name.find(op.name());
  if (found == extensions.by_name.end()) return {.built_in = op.entry != nullptr ? &op : nullptr};
  const Extension& extension = found->second;
  OpOrigins origins{.details = extension.details};
  if (extension.original && extension.original->entry != nullptr)
    origins.built_in = &*extension.original;
  for (const KernelSpec& spec : extension.kernels) origins.kernels.push_back(&spec);
  return origins;
}

}  // namespace runnel::c
