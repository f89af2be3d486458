// TF_OpDefinitionBuilder, and the ops and gradients that runnel.h lets plug-ins register.
#include <algorithm>
#include <memory>

#include "c/boundary.h"
#include "c/graph.h"
#include "c/plugins/op_table.h"
#include "core/formats/wire.h"
#include "tensorflow/c/runnel.h"

struct TF_OpDefinitionBuilder {
  runnel::Signature traits;  // With the name, and none of the lists.
  std::string inputs;        // As ParseSignature takes them.
  std::string outputs;
  std::string attrs;
  runnel::c::OpDetails details;
  runnel::Status first_error;
};

namespace runnel::c {
namespace {

// Calls change(builder), and keeps its error for the registration.
template <typename Change>
void Edit(TF_OpDefinitionBuilder* builder, const Change& change) {
  GuardAndRemember(builder, [&] { change(*builder); });
}

void AddSpec(std::string& list, const char* spec) { list += StrCat(Text(spec, "a spec"), ";"); }

Status CheckOpName(std::string_view name) {
  const auto is_upper = [](char c) { return c >= 'A' && c <= 'Z'; };
  const auto is_allowed = [&](char c) {
    return is_upper(c) || (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_' || c == '>';
  };
  RN_REQUIRE(!name.empty() && (is_upper(name[0]) || name[0] == '_') &&
                 std::ranges::all_of(name, is_allowed),
             "'", name, "' cannot be the name of an op, which must be in CamelCase");
  return OkStatus();
}

// What parsing leaves unchecked.
Status CheckSignature(const Signature& signature) {
  std::vector<std::string_view> names;
  for (const ArgSpec& arg : signature.inputs) names.push_back(arg.name);
  for (const ArgSpec& arg : signature.outputs) names.push_back(arg.name);
  Signature defaults{.name = signature.name};
  AttrMap attrs;
  for (const AttrSpec& attr : signature.attrs) {
    names.push_back(attr.name);
    if (!attr.default_value) continue;
    defaults.attrs.push_back(attr);
    attrs.Set(attr.name, *attr.default_value);
  }
  std::ranges::sort(names);
  const auto repeated = std::ranges::adjacent_find(names);
  RN_REQUIRE(repeated == names.end(), signature.name, " has the name '", *repeated, "' twice");
  return CompleteAttrs(defaults, attrs);
}

// As the field `deprecation` of an OpDef.
std::string DeprecationField(const OpDetails& details) {
  std::string message;
  wire::AppendTag(message, 1, wire::Type::kVarint);
  wire::AppendVarint(message, details.removed_in_version.value_or(0));
  wire::AppendDelimitedField(message, 2, details.removal_reason);
  std::string field;
  wire::AppendDelimitedField(field, 8, message);
  return field;
}

StatusOr<Registration> Finish(const TF_OpDefinitionBuilder& builder) {
  RN_RETURN_IF_ERROR(builder.first_error);
  RN_RETURN_IF_ERROR(CheckOpName(builder.traits.name));
  RN_ASSIGN_OR_RETURN(Signature lists, ParseSignature(builder.traits.name, builder.inputs,
                                                      builder.outputs, builder.attrs));
  RN_RETURN_IF_ERROR(CheckSignature(lists));
  Signature signature = builder.traits;
  signature.inputs = std::move(lists.inputs);
  signature.outputs = std::move(lists.outputs);
  signature.attrs = std::move(lists.attrs);
  const auto is_resource = [](const ArgSpec& arg) { return arg.type == DType::kResource; };
  signature.is_stateful |= std::ranges::any_of(signature.inputs, is_resource) ||
                           std::ranges::any_of(signature.outputs, is_resource);
  if (builder.details.removed_in_version) signature.opaque = DeprecationField(builder.details);
  return OpRegistration(std::move(signature), builder.details);
}

}  // namespace

void PluginGradientRule(GradientContext& context) {
  std::vector<Value> arguments;
  arguments.reserve(context.num_inputs() + context.num_outputs());
  for (int i = 0; i < context.num_inputs(); ++i) arguments.push_back(context.input(i));
  for (int i = 0; i < context.num_outputs(); ++i) arguments.push_back(context.gradient(i));
  const std::string& name = PluginEntry::Of(context.op()).gradient_op;
  const std::vector<Value> gradients =
      context.builder().ApplyAll(name, 0, arguments, context.attrs());
  for (int i = 0; i < std::min<int64_t>(context.num_inputs(), std::ssize(gradients)); ++i) {
    if (!context.wants(i)) continue;
    const DType type = context.input(i).type();
    if (gradients[i].type() != type && type != DType::kResource) {
      context.builder().Fail(InvalidArgument("output ", i, " of ", name, " is ",
                                             gradients[i].type(), ", but must be ", type));
    }
    context.Set(i, gradients[i]);
  }
}

extern "C" {

TF_OpDefinitionBuilder* TF_NewOpDefinitionBuilder(const char* op_name) {
  return GuardOrNull<TF_OpDefinitionBuilder>(nullptr, [&] {
    return new TF_OpDefinitionBuilder{.traits = {.name = std::string(Text(op_name, "op_name"))}};
  });
}

void TF_DeleteOpDefinitionBuilder(TF_OpDefinitionBuilder* builder) { delete builder; }

void TF_RegisterOpDefinition(TF_OpDefinitionBuilder* builder, TF_Status* status) {
  const std::unique_ptr<TF_OpDefinitionBuilder> owner(builder);
  Guard(status, [&] { return Submit(Finish(Required(builder, "builder"))); });
}

void TF_OpDefinitionBuilderAddAttr(TF_OpDefinitionBuilder* builder, const char* attr_spec) {
  Edit(builder, [&](auto& edited) { AddSpec(edited.attrs, attr_spec); });
}

void TF_OpDefinitionBuilderAddInput(TF_OpDefinitionBuilder* builder, const char* input_spec) {
  Edit(builder, [&](auto& edited) { AddSpec(edited.inputs, input_spec); });
}

void TF_OpDefinitionBuilderAddOutput(TF_OpDefinitionBuilder* builder, const char* output_spec) {
  Edit(builder, [&](auto& edited) { AddSpec(edited.outputs, output_spec); });
}

void TF_OpDefinitionBuilderSetIsCommutative(TF_OpDefinitionBuilder* builder, bool is_commutative) {
  if (builder != nullptr) builder->traits.is_commutative = is_commutative;
}

void TF_OpDefinitionBuilderSetIsAggregate(TF_OpDefinitionBuilder* builder, bool is_aggregate) {
  if (builder != nullptr) builder->traits.is_aggregate = is_aggregate;
}

void TF_OpDefinitionBuilderSetIsStateful(TF_OpDefinitionBuilder* builder, bool is_stateful) {
  if (builder != nullptr) builder->traits.is_stateful = is_stateful;
}

void TF_OpDefinitionBuilderSetAllowsUninitializedInput(TF_OpDefinitionBuilder* builder,
                                                       bool allows_uninitialized_input) {
  if (builder != nullptr) builder->traits.allows_uninitialized_input = allows_uninitialized_input;
}

void TF_OpDefinitionBuilderDeprecated(TF_OpDefinitionBuilder* builder, int version,
                                      const char* explanation) {
  Edit(builder, [&](auto& edited) {
    edited.details.removed_in_version = version;
    edited.details.removal_reason = Text(explanation, "explanation");
  });
}

void TF_OpDefinitionBuilderSetShapeInferenceFunction(
    TF_OpDefinitionBuilder* builder,
    void (*shape_inference_func)(TF_ShapeInferenceContext* ctx, TF_Status* status)) {
  if (builder != nullptr) builder->details.shape_function = shape_inference_func;
}

void RN_RegisterFunctionAsOp(const TF_Function* function, TF_Status* status) {
  Guard(status, [&] {
    const std::shared_ptr<const Function> shared = Required(function, "function").function;
    StatusOr<Registration> registration = ClaimOpName(shared->op.name());
    if (registration.ok()) {
      registration->op = &shared->op.signature;
      registration->apply = [shared] { AddFunctionOp(shared); };
    }
    return Submit(std::move(registration));
  });
}

void RN_RegisterOpGradient(const char* op_name, const char* gradient_op_name, TF_Status* status) {
  Guard(status, [&] {
    const std::string gradient_op(Text(gradient_op_name, "gradient_op_name"));
    return Submit(GradientRegistration(std::string(Text(op_name, "op_name")), gradient_op));
  });
}

}  // extern "C"
}  // namespace runnel::c
