// Conversions of OpDef, OpList and KernelList.
#include <utility>

#include "core/formats/graph_messages.h"
#include "core/formats/proto/catalog.upb.h"
#include "core/formats/wire.h"

namespace runnel {
namespace {

using ArgDef = runnel_pb_OpDef_ArgDef;
using AttrDef = runnel_pb_OpDef_AttrDef;

// Documentation has no place in a Signature, so it joins the opaque fields.
constexpr uint32_t kArgDescriptionField = 2;
constexpr uint32_t kOpSummaryField = 5;
constexpr uint32_t kOpDescriptionField = 6;

void KeepText(std::string& opaque, uint32_t field, std::string_view text) {
  if (!text.empty()) wire::AppendDelimitedField(opaque, field, text);
}

std::vector<ArgSpec> ReadArgs(std::span<const ArgDef* const> protos) {
  std::vector<ArgSpec> args;
  args.reserve(protos.size());
  for (const ArgDef* proto : protos) {
    args.push_back({
        .name = String(runnel_pb_OpDef_ArgDef_name(proto)),
        .type = static_cast<DType>(runnel_pb_OpDef_ArgDef_type(proto)),
        .type_attr = String(runnel_pb_OpDef_ArgDef_type_attr(proto)),
        .number_attr = String(runnel_pb_OpDef_ArgDef_number_attr(proto)),
        .type_list_attr = String(runnel_pb_OpDef_ArgDef_type_list_attr(proto)),
        .is_ref = runnel_pb_OpDef_ArgDef_is_ref(proto),
        .opaque = OpaqueFields(proto),
    });
    KeepText(args.back().opaque, kArgDescriptionField,
             View(runnel_pb_OpDef_ArgDef_description(proto)));
  }
  return args;
}

void WriteArg(const ArgSpec& arg, ArgDef* proto, Arena& arena) {
  RESTORE_OPAQUE_FIELDS(arena, OpDef__ArgDef, proto, arg.opaque);
  runnel_pb_OpDef_ArgDef_set_name(proto, Alias(arg.name));
  runnel_pb_OpDef_ArgDef_set_type(proto, static_cast<int32_t>(arg.type));
  runnel_pb_OpDef_ArgDef_set_type_attr(proto, Alias(arg.type_attr));
  runnel_pb_OpDef_ArgDef_set_number_attr(proto, Alias(arg.number_attr));
  runnel_pb_OpDef_ArgDef_set_type_list_attr(proto, Alias(arg.type_list_attr));
  runnel_pb_OpDef_ArgDef_set_is_ref(proto, arg.is_ref);
}

Status ReadAttrType(std::string_view type, AttrSpec& spec) {
  spec.is_list = type.starts_with("list(");
  for (const AttrKind kind :
       {AttrKind::kType, AttrKind::kInt, AttrKind::kString, AttrKind::kFloat, AttrKind::kBool,
        AttrKind::kShape, AttrKind::kTensor, AttrKind::kFunction}) {
    spec.kind = kind;
    if (AttrTypeName(kind, spec.is_list) == type) return OkStatus();
  }
  return InvalidArgument("the attr '", spec.name, "' is of the unknown type '", type, "'");
}

StatusOr<AttrSpec> ReadAttrSpec(const AttrDef* proto, FillBudget& budget) {
  AttrSpec spec;
  spec.name = String(runnel_pb_OpDef_AttrDef_name(proto));
  RN_RETURN_IF_ERROR(ReadAttrType(View(runnel_pb_OpDef_AttrDef_type(proto)), spec));
  if (const auto* value = runnel_pb_OpDef_AttrDef_default_value(proto)) {
    RN_ASSIGN_OR_RETURN(spec.default_value, ReadAttr(value, budget));
  }
  if (runnel_pb_OpDef_AttrDef_has_minimum_(proto)) {
    spec.minimum = runnel_pb_OpDef_AttrDef_minimum(proto);
  }
  RN_ASSIGN_OR_RETURN(const AttrValue allowed,
                      ReadAttr(runnel_pb_OpDef_AttrDef_allowed_values(proto), budget));
  for (const DType type : allowed.AsTypes())
    spec.allowed_types = spec.allowed_types | DTypeSet{type};
  spec.allowed_strings = allowed.AsStrings();
  return spec;
}

void WriteAttrSpec(const AttrSpec& spec, AttrDef* proto, Arena& arena) {
  runnel_pb_OpDef_AttrDef_set_name(proto, Alias(spec.name));
  runnel_pb_OpDef_AttrDef_set_type(proto, arena.Copy(AttrTypeName(spec.kind, spec.is_list)));
  if (spec.default_value) {
    WriteAttr(*spec.default_value, runnel_pb_OpDef_AttrDef_mutable_default_value(proto, arena),
              arena);
  }
  runnel_pb_OpDef_AttrDef_set_has_minimum_(proto, spec.minimum.has_value());
  runnel_pb_OpDef_AttrDef_set_minimum(proto, spec.minimum.value_or(0));
  if (spec.allowed_types.empty() && spec.allowed_strings.empty()) return;
  auto* allowed = runnel_pb_AttrValue_mutable_list(
      runnel_pb_OpDef_AttrDef_mutable_allowed_values(proto, arena), arena);
  for (int type = 0; type < kNumDTypes; ++type) {
    if (spec.allowed_types.contains(static_cast<DType>(type))) {
      runnel_pb_AttrValue_ListValue_add_type(allowed, type, arena);
    }
  }
  for (const std::string& text : spec.allowed_strings) {
    runnel_pb_AttrValue_ListValue_add_s(allowed, Alias(text), arena);
  }
}

StatusOr<KernelDef> ReadKernel(const runnel_pb_KernelDef* proto, FillBudget& budget) {
  std::vector<AttrMap::Entry> constraints;
  for (const auto* constraint : Repeated(runnel_pb_KernelDef_constraint, proto)) {
    RN_ASSIGN_OR_RETURN(
        AttrValue allowed,
        ReadAttr(runnel_pb_KernelDef_AttrConstraint_allowed_values(constraint), budget));
    constraints.emplace_back(View(runnel_pb_KernelDef_AttrConstraint_name(constraint)),
                             std::move(allowed));
  }
  return KernelDef{
      .op = String(runnel_pb_KernelDef_op(proto)),
      .device_type = String(runnel_pb_KernelDef_device_type(proto)),
      .constraints = AttrMap(std::move(constraints)),
      .host_memory_args = ReadStrings(Repeated(runnel_pb_KernelDef_host_memory_arg, proto)),
      .label = String(runnel_pb_KernelDef_label(proto)),
      .priority = runnel_pb_KernelDef_priority(proto),
  };
}

void WriteKernel(const KernelDef& kernel, runnel_pb_KernelDef* proto, Arena& arena) {
  runnel_pb_KernelDef_set_op(proto, Alias(kernel.op));
  runnel_pb_KernelDef_set_device_type(proto, Alias(kernel.device_type));
  for (const auto& [name, allowed] : kernel.constraints) {
    auto* constraint = runnel_pb_KernelDef_add_constraint(proto, arena);
    runnel_pb_KernelDef_AttrConstraint_set_name(constraint, Alias(name));
    WriteAttr(allowed, runnel_pb_KernelDef_AttrConstraint_mutable_allowed_values(constraint, arena),
              arena);
  }
  for (const std::string& arg : kernel.host_memory_args) {
    runnel_pb_KernelDef_add_host_memory_arg(proto, Alias(arg), arena);
  }
  runnel_pb_KernelDef_set_label(proto, Alias(kernel.label));
  runnel_pb_KernelDef_set_priority(proto, kernel.priority);
}

}  // namespace

void SetDescription(Signature& signature, std::string_view description) {
  KeepText(signature.opaque, kOpDescriptionField, description);
}

StatusOr<Signature> ReadSignature(const runnel_pb_OpDef* proto, FillBudget& budget) {
  RN_ASSIGN_OR_RETURN(std::vector<AttrSpec> attrs,
                      ReadEach<AttrSpec>(Repeated(runnel_pb_OpDef_attr, proto),
                                         [&](auto* attr) { return ReadAttrSpec(attr, budget); }));
  Signature signature{
      .name = String(runnel_pb_OpDef_name(proto)),
      .inputs = ReadArgs(Repeated(runnel_pb_OpDef_input_arg, proto)),
      .outputs = ReadArgs(Repeated(runnel_pb_OpDef_output_arg, proto)),
      .attrs = std::move(attrs),
      .control_outputs = ReadStrings(Repeated(runnel_pb_OpDef_control_output, proto)),
      .is_stateful = runnel_pb_OpDef_is_stateful(proto),
      .is_commutative = runnel_pb_OpDef_is_commutative(proto),
      .is_aggregate = runnel_pb_OpDef_is_aggregate(proto),
      .allows_uninitialized_input = runnel_pb_OpDef_allows_uninitialized_input(proto),
      .opaque = OpaqueFields(proto),
  };
  KeepText(signature.opaque, kOpSummaryField, View(runnel_pb_OpDef_summary(proto)));
  SetDescription(signature, View(runnel_pb_OpDef_description(proto)));
  return signature;
}

void WriteSignature(const Signature& signature, runnel_pb_OpDef* proto, Arena& arena) {
  RESTORE_OPAQUE_FIELDS(arena, OpDef, proto, signature.opaque);
  runnel_pb_OpDef_set_name(proto, Alias(signature.name));
  for (const ArgSpec& arg : signature.inputs) {
    WriteArg(arg, runnel_pb_OpDef_add_input_arg(proto, arena), arena);
  }
  for (const ArgSpec& arg : signature.outputs) {
    WriteArg(arg, runnel_pb_OpDef_add_output_arg(proto, arena), arena);
  }
  for (const AttrSpec& attr : signature.attrs) {
    WriteAttrSpec(attr, runnel_pb_OpDef_add_attr(proto, arena), arena);
  }
  for (const std::string& name : signature.control_outputs) {
    runnel_pb_OpDef_add_control_output(proto, Alias(name), arena);
  }
  runnel_pb_OpDef_set_is_stateful(proto, signature.is_stateful);
  runnel_pb_OpDef_set_is_commutative(proto, signature.is_commutative);
  runnel_pb_OpDef_set_is_aggregate(proto, signature.is_aggregate);
  runnel_pb_OpDef_set_allows_uninitialized_input(proto, signature.allows_uninitialized_input);
}

StatusOr<Signature> ParseOpDef(std::string_view bytes) {
  Arena arena;
  RN_ASSIGN_OR_RETURN(const auto* proto, PARSE_PROTO(arena, OpDef, bytes));
  FillBudget budget;
  return ReadSignature(proto, budget);
}

std::string SerializeOpDef(const Signature& signature) {
  Arena arena;
  auto* proto = runnel_pb_OpDef_new(arena);
  WriteSignature(signature, proto, arena);
  return SERIALIZE_PROTO(arena, OpDef, proto);
}

StatusOr<std::vector<Signature>> ParseOpList(std::string_view bytes) {
  Arena arena;
  RN_ASSIGN_OR_RETURN(const auto* proto, PARSE_PROTO(arena, OpList, bytes));
  FillBudget budget;
  return ReadEach<Signature>(Repeated(runnel_pb_OpList_op, proto),
                             [&](auto* op) { return ReadSignature(op, budget); });
}

std::string SerializeOpList(std::span<const Signature* const> signatures) {
  Arena arena;
  auto* proto = runnel_pb_OpList_new(arena);
  for (const Signature* signature : signatures) {
    WriteSignature(*signature, runnel_pb_OpList_add_op(proto, arena), arena);
  }
  return SERIALIZE_PROTO(arena, OpList, proto);
}

StatusOr<std::vector<KernelDef>> ParseKernelList(std::string_view bytes) {
  Arena arena;
  RN_ASSIGN_OR_RETURN(const auto* proto, PARSE_PROTO(arena, KernelList, bytes));
  FillBudget budget;
  return ReadEach<KernelDef>(Repeated(runnel_pb_KernelList_kernel, proto),
                             [&](auto* kernel) { return ReadKernel(kernel, budget); });
}

std::string SerializeKernelList(std::span<const KernelDef> kernels) {
  Arena arena;
  auto* proto = runnel_pb_KernelList_new(arena);
  for (const KernelDef& kernel : kernels) {
    WriteKernel(kernel, runnel_pb_KernelList_add_kernel(proto, arena), arena);
  }
  return SERIALIZE_PROTO(arena, KernelList, proto);
}

}  // namespace runnel
