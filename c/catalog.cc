// Questions about the registered ops and their kernels.
#include <memory>
#include <string>
#include <vector>

#include "c/tensor.h"
#include "core/formats/api_def.h"
#include "core/formats/graph_proto.h"
#include "core/op/registry.h"
#include "tensorflow/c/c_api_experimental.h"

struct TF_ApiDefMap {
  std::unique_ptr<runnel::ApiDefMap> map;
  bool was_read = false;
};

struct TF_AttrBuilder {
  std::string op_name;
  runnel::AttrMap attrs;
};

namespace runnel::c {
namespace {

// All but those that only the compiler makes.
StatusOr<std::vector<const Op*>> PublicOps() {
  std::vector<const Op*> ops;
  for (const std::string_view name : AllOpNames()) {
    RN_ASSIGN_OR_RETURN(const Op* op, FindOp(name));
    if (op->entry == nullptr || !name.starts_with('_')) ops.push_back(op);
  }
  return ops;
}

// The types that an implemented op can run with for one of its attrs. Empty means all.
DTypeSet RunnableTypes(const Op& op, const AttrSpec& attr) {
  DTypeSet types = &attr == MainTypeAttr(op.signature) ? op.entry->dtypes : DTypeSet();
  if (types.empty()) return attr.allowed_types;
  if (op.Has(kHalfThroughFloat) && types.contains(DType::kFloat)) types = types | kHalfTypes;
  return attr.allowed_types.empty() ? types : types & attr.allowed_types;
}

TF_Buffer* NewKernelList(std::span<const Op* const> ops) {
  std::vector<KernelDef> kernels;
  for (const Op* op : ops) {
    if (op->entry == nullptr) continue;
    KernelDef& kernel = kernels.emplace_back(KernelDef{.op = op->name(), .device_type = "CPU"});
    for (const AttrSpec& attr : op->signature.attrs) {
      const DTypeSet runnable = RunnableTypes(*op, attr);
      std::vector<DType> types;
      for (int type = 0; type < kNumDTypes; ++type) {
        if (runnable.contains(static_cast<DType>(type))) types.push_back(static_cast<DType>(type));
      }
      if (!types.empty()) kernel.constraints.Set(attr.name, std::move(types));
    }
  }
  return NewBuffer(SerializeKernelList(kernels));
}

bool CanRun(const Op& op, const AttrMap& attrs) {
  if (op.entry == nullptr) return false;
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

}  // namespace

extern "C" {

TF_Buffer* TF_GetAllOpList() {
  return GuardOrNull<TF_Buffer>(nullptr, []() -> StatusOr<TF_Buffer*> {
    RN_ASSIGN_OR_RETURN(const std::vector<const Op*> ops, PublicOps());
    std::vector<const Signature*> signatures;
    signatures.reserve(ops.size());
    for (const Op* op : ops) signatures.push_back(&op->signature);
    return NewBuffer(SerializeOpList(signatures));
  });
}

TF_Buffer* TF_GetAllRegisteredKernels(TF_Status* status) {
  return GuardOrNull<TF_Buffer>(status, []() -> StatusOr<TF_Buffer*> {
    RN_ASSIGN_OR_RETURN(const std::vector<const Op*> ops, PublicOps());
    return NewKernelList(ops);
  });
}

TF_Buffer* TF_GetRegisteredKernelsForOp(const char* name, TF_Status* status) {
  return GuardOrNull<TF_Buffer>(status, [&] {
    const StatusOr<const Op*> op = FindOp(Text(name, "name"));
    return op.ok() ? NewKernelList({&*op, 1}) : NewKernelList({});
  });
}

int TF_OpIsStateful(const char* op_type, TF_Status* status) {
  return GuardOr(0, status, [&]() -> StatusOr<int> {
    RN_ASSIGN_OR_RETURN(const Op* op, FindOp(Text(op_type, "op_type")));
    return op->signature.is_stateful ? 1 : 0;
  });
}

const char* TF_GetNumberAttrForOpListInput(const char* op_name, int input_index,
                                           TF_Status* status) {
  return GuardOrNull<const char>(status, [&]() -> StatusOr<const char*> {
    RN_ASSIGN_OR_RETURN(const Op* op, FindOp(Text(op_name, "op_name")));
    const std::vector<ArgSpec>& inputs = op->signature.inputs;
    RN_REQUIRE(input_index >= 0 && input_index < std::ssize(inputs), op_name, " has ",
               inputs.size(), " arguments, and none at index ", input_index);
    const ArgSpec& input = inputs[input_index];
    if (input.number_attr.empty())
      return NotFound("no attr gives the length of the argument '", input.name, "' of ", op_name);
    return input.number_attr.c_str();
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
    if (Text(device_type, "device_type") == "CPU" && CanRun(*op, builder->attrs)) return OkStatus();
    return NotFound("No registered '", op->name(), "' OpKernel for ", device_type,
                    " devices with the attrs ", builder->attrs);
  });
}

TF_ApiDefMap* TF_NewApiDefMap(TF_Buffer* op_list_buffer, TF_Status* status) {
  return GuardOrNull<TF_ApiDefMap>(status, [&]() -> StatusOr<TF_ApiDefMap*> {
    RN_ASSIGN_OR_RETURN(auto map, ApiDefMap::Create(Bytes(op_list_buffer, "op_list_buffer")));
    return new TF_ApiDefMap{std::move(map)};
  });
}

void TF_DeleteApiDefMap(TF_ApiDefMap* apimap) { delete apimap; }

void TF_ApiDefMapPut(TF_ApiDefMap* api_def_map, const char* text, size_t text_len,
                     TF_Status* status) {
  Guard(status, [&] {
    if (Required(api_def_map, "api_def_map").was_read)
      return FailedPrecondition("TF_ApiDefMapPut cannot follow TF_ApiDefMapGet");
    return api_def_map->map->Put(Bytes(text, text_len, "text"));
  });
}

TF_Buffer* TF_ApiDefMapGet(TF_ApiDefMap* api_def_map, const char* name, size_t name_len,
                           TF_Status* status) {
  return GuardOrNull<TF_Buffer>(status, [&]() -> StatusOr<TF_Buffer*> {
    Required(api_def_map, "api_def_map").was_read = true;
    const StatusOr<std::string> api_def = api_def_map->map->Get(Bytes(name, name_len, "name"));
    if (api_def.ok()) return NewBuffer(*api_def);
    if (absl::IsNotFound(api_def.status())) return nullptr;
    return api_def.status();
  });
}

}  // extern "C"
}  // namespace runnel::c
