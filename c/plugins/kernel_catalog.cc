// Questions about the kernels of the library and of plug-ins.
#include <algorithm>

#include "c/plugins/op_table.h"
#include "c/tensor.h"
#include "core/op/device_kernel.h"
#include "core/op/runnable_types.h"
#include "tensorflow/c/c_api_experimental.h"

struct TF_AttrBuilder {
  std::string op_name;
  runnel::AttrMap attrs;
};

namespace runnel::c {
namespace {

std::vector<DType> Listed(DTypeSet set) {
  std::vector<DType> types;
  for (int type = 0; type < kNumDTypes; ++type) {
    if (set.contains(static_cast<DType>(type))) types.push_back(static_cast<DType>(type));
  }
  return types;
}

KernelDef CpuKernelDef(const Op& op) {
  KernelDef def{.op = op.name(), .device_type = "CPU"};
  for (const AttrSpec& attr : op.signature.attrs) {
    const DTypeSet runnable = RunnableTypes(op, attr);
    if (!runnable.empty()) def.constraints.Set(attr.name, Listed(runnable));
  }
  return def;
}

// Leaves out the ops that only the compiler makes.
void ListKernels(const Op& op, std::vector<KernelDef>& defs) {
  const OpOrigins origins = OriginsOf(op);
  if (origins.built_in != nullptr && !op.name().starts_with('_'))
    defs.push_back(CpuKernelDef(*origins.built_in));
  for (const DeviceKernel* kernel : DeviceKernelsOf(op.name())) {
    if (!kernel->is_built_in || kernel->device_type == kAnyDeviceType || op.name().starts_with('_'))
      continue;
    defs.push_back({.op = op.name(),
                    .device_type = kernel->device_type,
                    .host_memory_args = kernel->host_memory,
                    .priority = kernel->priority});
  }
  for (const KernelSpec* spec : origins.kernels) defs.push_back(spec->def);
}

bool BuiltInCanRun(const Op& op, const AttrMap& attrs) {
  for (const AttrSpec& attr : op.signature.attrs) {
    const DTypeSet runnable = RunnableTypes(op, attr);
    const AttrValue* value = attrs.Find(attr.name);
    if (value == nullptr || runnable.empty()) continue;
    for (const DType type : value->is_list() ? value->AsTypes() : std::vector{value->AsType()}) {
      if (!runnable.contains(type)) return false;
    }
  }
  return true;
}

bool CanRun(const Op& op, const AttrMap& attrs, std::string_view device_type) {
  if (device_type != "CPU") {
    return std::ranges::any_of(DeviceKernelsOf(op.name()), [&](const DeviceKernel* kernel) {
      return kernel->device_type == device_type && (!kernel->accepts || kernel->accepts(attrs));
    });
  }
  const OpOrigins origins = OriginsOf(op);
  if (origins.built_in != nullptr && BuiltInCanRun(*origins.built_in, attrs)) return true;
  return std::ranges::any_of(origins.kernels, [&](const KernelSpec* spec) {
    return spec->IsForCpu() && spec->Accepts(attrs);
  });
}

}  // namespace

extern "C" {

TF_Buffer* TF_GetAllRegisteredKernels(TF_Status* status) {
  return GuardOrNull<TF_Buffer>(status, [&]() -> StatusOr<TF_Buffer*> {
    std::vector<KernelDef> defs;
    for (const std::string_view name : AllOpNames()) {
      RN_ASSIGN_OR_RETURN(const Op* op, FindOp(name));
      ListKernels(*op, defs);
    }
    return NewBuffer(SerializeKernelList(defs));
  });
}

TF_Buffer* TF_GetRegisteredKernelsForOp(const char* name, TF_Status* status) {
  return GuardOrNull<TF_Buffer>(status, [&] {
    std::vector<KernelDef> defs;
    if (const StatusOr<const Op*> op = FindOp(Text(name, "name")); op.ok()) ListKernels(**op, defs);
    return NewBuffer(SerializeKernelList(defs));
  });
}

TF_AttrBuilder* TF_NewAttrBuilder(const char* op_name) {
  return GuardOrNull<TF_AttrBuilder>(nullptr, [&] {
    return new TF_AttrBuilder{.op_name = std::string(Text(op_name, "op_name"))};
  });
}

void TF_DeleteAttrBuilder(TF_AttrBuilder* builder) { delete builder; }

void TF_AttrBuilderSetType(TF_AttrBuilder* builder, const char* attr_name, TF_DataType value) {
  Guard(nullptr, [&] {
    Required(builder, "builder").attrs.Set(Text(attr_name, "attr_name"), FromC(value));
  });
}

void TF_AttrBuilderSetTypeList(TF_AttrBuilder* builder, const char* attr_name,
                               const TF_DataType* values, int num_values) {
  Guard(nullptr, [&] {
    std::vector<DType> types;
    for (const TF_DataType type : Array(values, num_values, "values")) types.push_back(FromC(type));
    Required(builder, "builder").attrs.Set(Text(attr_name, "attr_name"), std::move(types));
  });
}

void TF_AttrBuilderCheckCanRunOnDevice(TF_AttrBuilder* builder, const char* device_type,
                                       TF_Status* status) {
  Guard(status, [&]() -> Status {
    RN_ASSIGN_OR_RETURN(const Op* op, FindOp(Required(builder, "builder").op_name));
    if (CanRun(*op, builder->attrs, Text(device_type, "device_type"))) return OkStatus();
    return NotFound("No registered '", op->name(), "' OpKernel for ", device_type,
                    " devices with the attrs ", builder->attrs);
  });
}

}  // extern "C"
}  // namespace runnel::c
