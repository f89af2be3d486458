// TF_KernelBuilder, and what a kernel can ask while it is being created.
#include <algorithm>
#include <memory>
#include <utility>

#include "c/attr_values.h"
#include "c/plugins/attr_access.h"
#include "c/plugins/callbacks.h"
#include "c/plugins/plugin_kernel.h"
#include "c/tensor.h"
#include "core/formats/wire.h"
#include "tensorflow/c/kernels_experimental.h"

struct TF_KernelBuilder {
  runnel::c::KernelSpec spec;
  runnel::Status first_error;
};

namespace runnel::c {
namespace {

TF_KernelBuilder* NewBuilder(const char* op_name, const char* device_name, KernelSpec spec) {
  return GuardOrNull<TF_KernelBuilder>(nullptr, [&] {
    spec.def.op = op_name != nullptr ? op_name : "";  // A KernelDef may yet supply both.
    spec.def.device_type = device_name != nullptr ? device_name : "";
    return new TF_KernelBuilder{std::move(spec)};
  });
}

// Calls change(def), and keeps its error for the registration.
void Edit(TF_KernelBuilder* builder, FunctionRef<void(KernelDef&)> change) {
  GuardAndRemember(builder, [&] { change(builder->spec.def); });
}

StatusOr<Registration> Finish(TF_KernelBuilder& builder, const char* serialized_kernel_def) {
  RN_RETURN_IF_ERROR(builder.first_error);
  if (serialized_kernel_def != nullptr) {
    std::string list;
    wire::AppendDelimitedField(list, 1, serialized_kernel_def);
    RN_ASSIGN_OR_RETURN(std::vector<KernelDef> defs, ParseKernelList(list));
    builder.spec.def = std::move(defs.at(0));
  }
  return KernelRegistration(std::move(builder.spec));
}

const AttrMap& AttrsOf(const TF_OpKernelConstruction* ctx) {
  return Required(ctx, "ctx").node.attrs;
}

const AttrValue& One(const TF_OpKernelConstruction* ctx, const char* name, AttrKind kind) {
  return RequiredAttr(AttrsOf(ctx), name, kind);
}

const AttrValue& List(const TF_OpKernelConstruction* ctx, const char* name, AttrKind kind) {
  return RequiredAttr(AttrsOf(ctx), name, kind, /*is_list=*/true);
}

int32_t Narrowed(int64_t number) {
  if (!std::in_range<int32_t>(number))
    throw StatusException(InvalidArgument("the attr's value ", number, " does not fit an int32"));
  return static_cast<int32_t>(number);
}

}  // namespace

extern "C" {

TF_KernelBuilder* TF_NewKernelBuilder(const char* op_name, const char* device_name,
                                      void* (*create_func)(TF_OpKernelConstruction*),
                                      void (*compute_func)(void*, TF_OpKernelContext*),
                                      void (*delete_func)(void*)) {
  return NewBuilder(op_name, device_name,
                    {.create = create_func, .compute = compute_func, .destroy = delete_func});
}

TF_KernelBuilder* TF_NewAsyncKernelBuilder(
    const char* op_name, const char* device_name, void* (*create_func)(TF_OpKernelConstruction*),
    void (*compute_async_func)(void*, TF_OpKernelContext*, TF_AsyncOpKernelDoneCallback* done),
    void (*delete_func)(void*)) {
  return NewBuilder(
      op_name, device_name,
      {.create = create_func, .compute_async = compute_async_func, .destroy = delete_func});
}

void TF_DeleteKernelBuilder(TF_KernelBuilder* builder) { delete builder; }

void TF_KernelBuilder_TypeConstraint(TF_KernelBuilder* kernel_builder, const char* attr_name,
                                     TF_DataType type, TF_Status* status) {
  Guard(status, [&] {
    AttrMap& constraints = Required(kernel_builder, "kernel_builder").spec.def.constraints;
    RN_REQUIRE(IsValid(FromC(type)), static_cast<int>(type), " is not a type");
    std::vector<DType> types = constraints[Text(attr_name, "attr_name")].AsTypes();
    types.push_back(FromC(type));
    constraints.Set(attr_name, std::move(types));
    return OkStatus();
  });
}

void TF_KernelBuilder_HostMemory(TF_KernelBuilder* kernel_builder, const char* arg_name) {
  Edit(kernel_builder,
       [&](KernelDef& def) { def.host_memory_args.emplace_back(Text(arg_name, "arg_name")); });
}

void TF_KernelBuilder_Priority(TF_KernelBuilder* kernel_builder, int32_t priority_number) {
  Edit(kernel_builder, [&](KernelDef& def) { def.priority = priority_number; });
}

void TF_KernelBuilder_Label(TF_KernelBuilder* kernel_builder, const char* label) {
  Edit(kernel_builder, [&](KernelDef& def) { def.label = Text(label, "label"); });
}

void TF_RegisterKernelBuilder(const char* kernel_name, TF_KernelBuilder* builder,
                              TF_Status* status) {
  TF_RegisterKernelBuilderWithKernelDef(nullptr, kernel_name, builder, status);
}

void TF_RegisterKernelBuilderWithKernelDef(const char* serialized_kernel_def, const char* /*name*/,
                                           TF_KernelBuilder* builder, TF_Status* status) {
  const std::unique_ptr<TF_KernelBuilder> owner(builder);
  Guard(status,
        [&] { return Submit(Finish(Required(builder, "builder"), serialized_kernel_def)); });
}

void TF_OpKernelConstruction_Failure(TF_OpKernelConstruction* ctx, TF_Status* status) {
  if (ctx != nullptr && status != nullptr) ctx->status.Update(status->value);
}

TF_StringView TF_OpKernelConstruction_GetName(TF_OpKernelConstruction* ctx) {
  return ViewOf(ctx != nullptr ? std::string_view(ctx->node.name) : "");
}

TF_Buffer* TF_OpKernelConstruction_GetNodeDef(TF_OpKernelConstruction* ctx, TF_Status* status) {
  return GuardOrNull<TF_Buffer>(
      status, [&] { return NewBuffer(SerializeNodeDef(Required(ctx, "ctx").node)); });
}

bool TF_OpKernelConstruction_HasAttr(TF_OpKernelConstruction* ctx, const char* attr_name,
                                     TF_Status* status) {
  return GuardOr(false, status, [&] { return AttrsOf(ctx).Has(Text(attr_name, "attr_name")); });
}

void TF_OpKernelConstruction_GetAttrSize(TF_OpKernelConstruction* ctx, const char* attr_name,
                                         int32_t* list_size, int32_t* total_size,
                                         TF_Status* status) {
  Guard(status, [&] {
    Required(list_size, "list_size") = Required(total_size, "total_size") = -1;
    const AttrValue* value = AttrsOf(ctx).Find(Text(attr_name, "attr_name"));
    RN_REQUIRE(value != nullptr, "the node has no attr '", attr_name, "'");
    if (value->is_list()) *list_size = Narrowed(value->list_size());
    *total_size = *list_size == 0 ? 0 : Narrowed(TotalSize(*value));
    return OkStatus();
  });
}

void TF_OpKernelConstruction_GetAttrType(TF_OpKernelConstruction* ctx, const char* attr_name,
                                         TF_DataType* val, TF_Status* status) {
  Guard(status, [&] { Required(val, "val") = ToC(One(ctx, attr_name, AttrKind::kType).AsType()); });
}

void TF_OpKernelConstruction_GetAttrInt32(TF_OpKernelConstruction* ctx, const char* attr_name,
                                          int32_t* val, TF_Status* status) {
  Guard(status,
        [&] { Required(val, "val") = Narrowed(One(ctx, attr_name, AttrKind::kInt).AsInt()); });
}

void TF_OpKernelConstruction_GetAttrInt64(TF_OpKernelConstruction* ctx, const char* attr_name,
                                          int64_t* val, TF_Status* status) {
  Guard(status, [&] { Required(val, "val") = One(ctx, attr_name, AttrKind::kInt).AsInt(); });
}

void TF_OpKernelConstruction_GetAttrFloat(TF_OpKernelConstruction* ctx, const char* attr_name,
                                          float* val, TF_Status* status) {
  Guard(status, [&] { Required(val, "val") = One(ctx, attr_name, AttrKind::kFloat).AsFloat(); });
}

void TF_OpKernelConstruction_GetAttrBool(TF_OpKernelConstruction* ctx, const char* attr_name,
                                         TF_Bool* val, TF_Status* status) {
  Guard(status,
        [&] { Required(val, "val") = One(ctx, attr_name, AttrKind::kBool).AsBool() ? 1 : 0; });
}

void TF_OpKernelConstruction_GetAttrString(TF_OpKernelConstruction* ctx, const char* attr_name,
                                           char* val, size_t max_length, TF_Status* status) {
  Guard(status, [&] {
    One(ctx, attr_name, AttrKind::kString)
        .AsString()
        .copy(val, Bytes(val, max_length, "val").size());
  });
}

void TF_OpKernelConstruction_GetAttrTensor(TF_OpKernelConstruction* ctx, const char* attr_name,
                                           TF_Tensor** val, TF_Status* status) {
  Guard(status, [&] {
    TF_Tensor*& result = Required(val, "val");
    result = nullptr;
    result = NewTensorHandle(One(ctx, attr_name, AttrKind::kTensor).AsTensor());
  });
}

void TF_OpKernelConstruction_GetAttrTensorShape(TF_OpKernelConstruction* ctx, const char* attr_name,
                                                int64_t* dims, size_t num_dims, TF_Status* status) {
  Guard(status, [&] {
    const PartialShape& shape = One(ctx, attr_name, AttrKind::kShape).AsShape();
    RN_REQUIRE(shape.IsFullyKnown() && shape.dims().size() == num_dims, "the attr '", attr_name,
               "' is ", shape, ", not a known shape of rank ", num_dims);
    std::ranges::copy(shape.dims(), Array(dims, shape.rank(), "dims").begin());
    return OkStatus();
  });
}

TF_Buffer* TF_OpKernelConstruction_GetAttrFunction(TF_OpKernelConstruction* ctx,
                                                   const char* attr_name, TF_Status* status) {
  return GuardOrNull<TF_Buffer>(status, [&] {
    return NewBuffer(SerializeNameAttrList(One(ctx, attr_name, AttrKind::kFunction).AsFunction()));
  });
}

void TF_OpKernelConstruction_GetAttrTypeList(TF_OpKernelConstruction* ctx, const char* attr_name,
                                             TF_DataType* vals, int max_vals, TF_Status* status) {
  Guard(status, [&] { CopyList(List(ctx, attr_name, AttrKind::kType).AsTypes(), vals, max_vals); });
}

void TF_OpKernelConstruction_GetAttrInt32List(TF_OpKernelConstruction* ctx, const char* attr_name,
                                              int32_t* vals, int max_vals, TF_Status* status) {
  Guard(status, [&] {
    const std::vector<int64_t>& list = List(ctx, attr_name, AttrKind::kInt).AsInts();
    std::ranges::for_each(list, Narrowed);
    CopyList(list, vals, max_vals);
  });
}

void TF_OpKernelConstruction_GetAttrInt64List(TF_OpKernelConstruction* ctx, const char* attr_name,
                                              int64_t* vals, int max_vals, TF_Status* status) {
  Guard(status, [&] { CopyList(List(ctx, attr_name, AttrKind::kInt).AsInts(), vals, max_vals); });
}

void TF_OpKernelConstruction_GetAttrFloatList(TF_OpKernelConstruction* ctx, const char* attr_name,
                                              float* vals, int max_vals, TF_Status* status) {
  Guard(status,
        [&] { CopyList(List(ctx, attr_name, AttrKind::kFloat).AsFloats(), vals, max_vals); });
}

void TF_OpKernelConstruction_GetAttrBoolList(TF_OpKernelConstruction* ctx, const char* attr_name,
                                             TF_Bool* vals, int max_vals, TF_Status* status) {
  Guard(status, [&] { CopyList(List(ctx, attr_name, AttrKind::kBool).AsBools(), vals, max_vals); });
}

void TF_OpKernelConstruction_GetAttrStringList(TF_OpKernelConstruction* ctx, const char* attr_name,
                                               char** values, size_t* lengths, int max_values,
                                               void* storage, size_t storage_size,
                                               TF_Status* status) {
  Guard(status, [&] {
    return CopyStrings(List(ctx, attr_name, AttrKind::kString).AsStrings(), values, lengths,
                       max_values, storage, storage_size);
  });
}

void TF_OpKernelConstruction_GetAttrTensorList(TF_OpKernelConstruction* ctx, const char* attr_name,
                                               TF_Tensor** vals, int max_values,
                                               TF_Status* status) {
  Guard(status, [&] {
    CopyToNewObjects(List(ctx, attr_name, AttrKind::kTensor).AsTensors(), vals, max_values,
                     TF_DeleteTensor, NewTensorHandle);
  });
}

}  // extern "C"
}  // namespace runnel::c
