// TFE_Op: describing an op, with its inputs and attrs.
#include "c/eager/op.h"

#include <algorithm>

#include "c/attr_values.h"
#include "core/device/device_name.h"
#include "core/formats/graph_proto.h"

namespace runnel::c {
namespace {

// A TFE_OpAttrs is the op itself.
const TFE_Op& OwnerOf(const TFE_OpAttrs* attrs) {
  return Required(reinterpret_cast<const TFE_Op*>(attrs), "attrs");
}

// As in TensorFlow, the first value that an attr is given stays.
void SetIfAbsent(AttrMap& attrs, std::string_view name, AttrValue value) {
  if (!attrs.Has(name)) attrs.Set(name, std::move(value));
}

// A type that an earlier input implies counts as a first value. Generated bindings rely on that:
// after the inputs, they set such attrs to their defaults.
void SetUnlessImplied(TFE_Op& op, std::string_view name, AttrValue value) {
  const std::vector<ArgSpec>& args = op.op->signature.inputs;
  const bool types_an_input = std::ranges::find(args, name, &ArgSpec::type_attr) != args.end();
  if (!types_an_input || !AttrsSoFar(op).Has(name)) SetIfAbsent(op.attrs, name, std::move(value));
}

void TrySetAttr(TFE_Op* op, const char* attr_name, TF_Status* status,
                FunctionRef<StatusOr<AttrValue>()> make_value) noexcept {
  Guard(status, [&]() -> Status {
    RN_ASSIGN_OR_RETURN(AttrValue value, make_value());
    SetUnlessImplied(Required(op, "op"), Text(attr_name, "attr_name"), std::move(value));
    return OkStatus();
  });
}

// For the setters that have no status: executing the op reports their errors.
void SetAttr(TFE_Op* op, const char* attr_name, FunctionRef<AttrValue()> make_value) noexcept {
  GuardAndRemember(op, [&] { SetUnlessImplied(*op, Text(attr_name, "attr_name"), make_value()); });
}

FunctionValue AsFunction(const TFE_Op* op) {
  return {Required(op, "the function").op->name(), AttrsSoFar(*op)};
}

StatusOr<std::string> CheckedDeviceName(const char* device_name) {
  std::string name = device_name != nullptr ? device_name : "";
  if (name.empty()) return name;
  RN_REQUIRE(name.starts_with('/'), "expected a device such as '/device:CPU:0', got '", name, "'");
  RN_RETURN_IF_ERROR(ParseDeviceName(name).status());
  return name;
}

StatusOr<TF_AttrType> AttrTypeOf(const Op& op, const char* attr_name, unsigned char* is_list) {
  const AttrSpec* spec = op.signature.FindAttr(Text(attr_name, "attr_name"));
  RN_REQUIRE(spec != nullptr, op.name(), " has no attr '", attr_name, "'");
  Required(is_list, "is_list") = spec->is_list ? 1 : 0;
  return AttrTypeToC(spec->kind);
}

int ArgumentLength(TFE_Op* op, std::vector<ArgSpec> Signature::* side, const char* name,
                   TF_Status* status) {
  return GuardOr(-1, status, [&]() -> StatusOr<int> {
    const Signature& signature = Required(op, "op").op->signature;
    const auto arg = std::ranges::find(signature.*side, Text(name, "the name"), &ArgSpec::name);
    RN_REQUIRE(arg != (signature.*side).end(), signature.name, " has no argument '", name, "'");
    if (!arg->is_list()) return 1;
    const std::string& length = arg->number_attr.empty() ? arg->type_list_attr : arg->number_attr;
    AttrMap attrs = op->attrs;
    if (const AttrSpec* spec = signature.FindAttr(length); spec != nullptr && spec->default_value) {
      SetIfAbsent(attrs, length, *spec->default_value);
    }
    if (!attrs.Has(length)) return NotFound("the attr '", length, "' has not been set or implied");
    return arg->Length(attrs);
  });
}

}  // namespace

AttrMap AttrsSoFar(const TFE_Op& op) {
  AttrMap attrs = op.attrs;
  size_t first = 0;
  for (const ArgSpec& arg : op.op->signature.inputs) {
    const bool length_is_known =
        !arg.is_list() || attrs.Has(arg.number_attr) || attrs.Has(arg.type_list_attr);
    if (first >= op.inputs.size() || !length_is_known) break;
    const int length = arg.Length(attrs);
    if (length > 0 && !arg.type_attr.empty()) {
      SetIfAbsent(attrs, arg.type_attr, op.inputs[first]->dtype);
    }
    first += length;
  }
  return attrs;
}

extern "C" {

TFE_Op* TFE_NewOp(TFE_Context* ctx, const char* op_or_function_name, TF_Status* status) {
  return GuardOrNull<TFE_Op>(status, [&]() -> StatusOr<TFE_Op*> {
    RN_ASSIGN_OR_RETURN(auto found,
                        Required(ctx, "ctx").runtime->Find(Text(op_or_function_name, "the name")));
    return new TFE_Op{.context = ctx, .op = std::move(found)};
  });
}

void TFE_DeleteOp(TFE_Op* op) { delete op; }

void TFE_OpReset(TFE_Op* op_to_reset, const char* op_or_function_name, const char* raw_device_name,
                 TF_Status* status) {
  Guard(status, [&]() -> Status {
    TFE_Context* ctx = Required(op_to_reset, "op_to_reset").context;
    RN_ASSIGN_OR_RETURN(auto found, ctx->runtime->Find(Text(op_or_function_name, "the name")));
    RN_ASSIGN_OR_RETURN(std::string device, CheckedDeviceName(raw_device_name));
    *op_to_reset = {.context = ctx, .op = std::move(found), .device = std::move(device)};
    return OkStatus();
  });
}

const char* TFE_OpGetName(const TFE_Op* op, TF_Status* status) {
  return GuardOrNull<const char>(status, [&] { return Required(op, "op").op->name().c_str(); });
}

TFE_Context* TFE_OpGetContext(const TFE_Op* op, TF_Status* status) {
  return GuardOrNull<TFE_Context>(status, [&] { return Required(op, "op").context; });
}

void TFE_OpSetDevice(TFE_Op* op, const char* device_name, TF_Status* status) {
  Guard(status, [&]() -> Status {
    RN_ASSIGN_OR_RETURN(Required(op, "op").device, CheckedDeviceName(device_name));
    return OkStatus();
  });
}

const char* TFE_OpGetDevice(const TFE_Op* op, TF_Status* status) {
  return GuardOrNull<const char>(status, [&] { return Required(op, "op").device.c_str(); });
}

void TFE_OpSetCancellationManager(TFE_Op* op, TFE_CancellationManager* manager, TF_Status* status) {
  Guard(status, [&] { Required(op, "op").cancellation = manager; });
}

void TFE_OpAddInput(TFE_Op* op, TFE_TensorHandle* input, TF_Status* status) {
  Guard(status, [&] {
    const std::vector<ArgSpec>& args = Required(op, "op").op->signature.inputs;
    op->inputs.push_back(Share(Required(input, "input")));
    // A list that is given a tensor at a time does not say where it ends.
    const bool in_list = op->next_argument < args.size() && args[op->next_argument].is_list();
    op->next_argument = in_list ? args.size() : op->next_argument + 1;
  });
}

void TFE_OpAddInputList(TFE_Op* op, TFE_TensorHandle** inputs, int num_inputs, TF_Status* status) {
  Guard(status, [&]() -> Status {
    const Signature& signature = Required(op, "op").op->signature;
    const std::span<TFE_TensorHandle*> list = Array(inputs, num_inputs, "inputs");
    std::vector<DType> types;
    for (TFE_TensorHandle* input : list) types.push_back(Required(input, "an input").dtype);
    if (op->next_argument < signature.inputs.size()) {
      const ArgSpec& arg = signature.inputs[op->next_argument];
      RN_REQUIRE(arg.is_list(), "the input '", arg.name, "' of ", signature.name, " is not a list");
      if (arg.number_attr.empty()) {
        SetIfAbsent(op->attrs, arg.type_list_attr, std::move(types));
      } else {
        SetIfAbsent(op->attrs, arg.number_attr, num_inputs);
      }
      ++op->next_argument;
    }
    for (TFE_TensorHandle* input : list) op->inputs.push_back(Share(*input));
    return OkStatus();
  });
}

int TFE_OpGetFlatInputCount(const TFE_Op* op, TF_Status* status) {
  return GuardOr(-1, status, [&] { return static_cast<int>(Required(op, "op").inputs.size()); });
}

TFE_TensorHandle* TFE_OpGetFlatInput(const TFE_Op* op, int index, TF_Status* status) {
  return GuardOrNull<TFE_TensorHandle>(status, [&]() -> StatusOr<TFE_TensorHandle*> {
    const auto count = std::ssize(Required(op, "op").inputs);
    RN_REQUIRE(index >= 0 && index < count, "the op has ", count, " inputs, and none at ", index);
    return op->inputs[index].get();
  });
}

int TFE_OpGetInputLength(TFE_Op* op, const char* input_name, TF_Status* status) {
  return ArgumentLength(op, &Signature::inputs, input_name, status);
}

int TFE_OpGetOutputLength(TFE_Op* op, const char* output_name, TF_Status* status) {
  return ArgumentLength(op, &Signature::outputs, output_name, status);
}

TF_AttrType TFE_OpGetAttrType(TFE_Op* op, const char* attr_name, unsigned char* is_list,
                              TF_Status* status) {
  return GuardOr(TF_ATTR_INT, status,
                 [&] { return AttrTypeOf(*Required(op, "op").op, attr_name, is_list); });
}

TF_AttrType TFE_OpNameGetAttrType(TFE_Context* ctx, const char* op_or_function_name,
                                  const char* attr_name, unsigned char* is_list,
                                  TF_Status* status) {
  const std::unique_ptr<TFE_Op> op(TFE_NewOp(ctx, op_or_function_name, status));
  return op != nullptr ? TFE_OpGetAttrType(op.get(), attr_name, is_list, status) : TF_ATTR_INT;
}

void TFE_OpSetAttrString(TFE_Op* op, const char* attr_name, const void* value, size_t length) {
  SetAttr(op, attr_name, [&] { return Bytes(value, length, "value"); });
}

void TFE_OpSetAttrInt(TFE_Op* op, const char* attr_name, int64_t value) {
  SetAttr(op, attr_name, [&] { return value; });
}

void TFE_OpSetAttrFloat(TFE_Op* op, const char* attr_name, float value) {
  SetAttr(op, attr_name, [&] { return value; });
}

void TFE_OpSetAttrBool(TFE_Op* op, const char* attr_name, unsigned char value) {
  SetAttr(op, attr_name, [&] { return value != 0; });
}

void TFE_OpSetAttrType(TFE_Op* op, const char* attr_name, TF_DataType value) {
  SetAttr(op, attr_name, [&] { return FromC(value); });
}

void TFE_OpSetAttrShape(TFE_Op* op, const char* attr_name, const int64_t* dims, int num_dims,
                        TF_Status* status) {
  TrySetAttr(op, attr_name, status, [&] { return PartialShapeFromC(dims, num_dims); });
}

void TFE_OpSetAttrFunction(TFE_Op* op, const char* attr_name, const TFE_Op* value) {
  SetAttr(op, attr_name, [&] { return AsFunction(value); });
}

void TFE_OpSetAttrFunctionName(TFE_Op* op, const char* attr_name, const char* data, size_t length) {
  SetAttr(op, attr_name,
          [&] { return FunctionValue{.name = std::string(Bytes(data, length, "data"))}; });
}

void TFE_OpSetAttrTensor(TFE_Op* op, const char* attr_name, TF_Tensor* tensor, TF_Status* status) {
  TrySetAttr(op, attr_name, status, [&] { return CopyForAttr(tensor); });
}

void TFE_OpSetAttrStringList(TFE_Op* op, const char* attr_name, const void* const* values,
                             const size_t* lengths, int num_values) {
  SetAttr(op, attr_name, [&] { return StringListOf(values, lengths, num_values); });
}

void TFE_OpSetAttrIntList(TFE_Op* op, const char* attr_name, const int64_t* values,
                          int num_values) {
  SetAttr(op, attr_name, [&] { return ListOf<int64_t>(values, num_values); });
}

void TFE_OpSetAttrFloatList(TFE_Op* op, const char* attr_name, const float* values,
                            int num_values) {
  SetAttr(op, attr_name, [&] { return ListOf<float>(values, num_values); });
}

void TFE_OpSetAttrBoolList(TFE_Op* op, const char* attr_name, const unsigned char* values,
                           int num_values) {
  SetAttr(op, attr_name, [&] { return ListOf<bool>(values, num_values); });
}

void TFE_OpSetAttrTypeList(TFE_Op* op, const char* attr_name, const TF_DataType* values,
                           int num_values) {
  SetAttr(op, attr_name, [&] { return ListOf<DType>(values, num_values); });
}

void TFE_OpSetAttrShapeList(TFE_Op* op, const char* attr_name, const int64_t** dims,
                            const int* num_dims, int num_values, TF_Status* status) {
  TrySetAttr(op, attr_name, status, [&] { return ShapeListOf(dims, num_dims, num_values); });
}

void TFE_OpSetAttrFunctionList(TFE_Op* op, const char* attr_name, const TFE_Op** value,
                               int num_values) {
  SetAttr(op, attr_name, [&] {
    std::vector<FunctionValue> list;
    for (const TFE_Op* function : Array(value, num_values, "value")) {
      list.push_back(AsFunction(function));
    }
    return list;
  });
}

void TFE_OpSetAttrValueProto(const TFE_Op* op, const char* attr_name, const void* proto,
                             size_t proto_len, TF_Status* status) {
  TrySetAttr(const_cast<TFE_Op*>(op), attr_name, status,
             [&] { return ParseAttrValue(Bytes(proto, proto_len, "proto")); });
}

const TFE_OpAttrs* TFE_OpGetAttrs(const TFE_Op* op) {
  return reinterpret_cast<const TFE_OpAttrs*>(op);
}

void TFE_OpAddAttrs(TFE_Op* op, const TFE_OpAttrs* attrs) {
  GuardAndRemember(op, [&] {
    for (const auto& [name, value] : AttrsSoFar(OwnerOf(attrs))) SetUnlessImplied(*op, name, value);
  });
}

void TFE_OpAttrsSerialize(const TFE_OpAttrs* attrs, TF_Buffer* buf, TF_Status* status) {
  Guard(status,
        [&] { Fill(EmptyBuffer(buf, "buf"), SerializeNameAttrList(AsFunction(&OwnerOf(attrs)))); });
}

}  // extern "C"
}  // namespace runnel::c
