#include "core/op/signature.h"

#include <algorithm>

namespace runnel {
namespace {

Status CheckType(const AttrSpec& spec, DType type) {
  RN_REQUIRE(IsValid(type), "is ", type, ", which is not a tensor's type");
  RN_REQUIRE(spec.allowed_types.empty() || spec.allowed_types.contains(type), "is ", type,
             ", which is not in the list of allowed values: ", spec.allowed_types);
  return OkStatus();
}

Status CheckString(const AttrSpec& spec, const std::string& text) {
  const auto& allowed = spec.allowed_strings;
  RN_REQUIRE(allowed.empty() || std::ranges::find(allowed, text) != allowed.end(), "is \"", text,
             "\", which is not in the list of allowed values: ", StrJoin(allowed));
  return OkStatus();
}

Status CheckValue(const AttrSpec& spec, const AttrValue& value) {
  RN_REQUIRE(value.kind() == spec.kind && value.is_list() == spec.is_list, "has a value of type ",
             AttrTypeName(value.kind(), value.is_list()), ", but must be ",
             AttrTypeName(spec.kind, spec.is_list));
  if (spec.minimum) {
    const int64_t amount = spec.is_list ? value.list_size() : value.AsInt();
    RN_REQUIRE(amount >= *spec.minimum, spec.is_list ? "has length " : "is ", amount,
               ", but must be at least ", *spec.minimum);
  }
  if (spec.is_list) {
    for (const DType type : value.AsTypes()) RN_RETURN_IF_ERROR(CheckType(spec, type));
    for (const std::string& text : value.AsStrings()) RN_RETURN_IF_ERROR(CheckString(spec, text));
  } else if (spec.kind == AttrKind::kType) {
    return CheckType(spec, value.AsType());
  } else if (spec.kind == AttrKind::kString) {
    return CheckString(spec, value.AsString());
  }
  return OkStatus();
}

const std::string& LengthAttr(const ArgSpec& arg) {
  return arg.number_attr.empty() ? arg.type_list_attr : arg.number_attr;
}

}  // namespace

int ArgSpec::Length(const AttrMap& attrs) const {
  if (!is_list()) return 1;
  const int64_t length =
      number_attr.empty() ? attrs[type_list_attr].list_size() : attrs[number_attr].AsInt();
  return static_cast<int>(std::clamp<int64_t>(length, 0, kMaxArity));
}

const AttrSpec* Signature::FindAttr(std::string_view attr_name) const {
  const auto found = std::ranges::find(attrs, attr_name, &AttrSpec::name);
  return found != attrs.end() ? &*found : nullptr;
}

Status InferAttrs(const Signature& signature, std::span<const DType> input_types, AttrMap& attrs) {
  const auto count = static_cast<int64_t>(input_types.size());
  int64_t spare = count;
  int open_lists = 0;
  for (const ArgSpec& arg : signature.inputs) {
    if (arg.is_list() && !attrs.Has(LengthAttr(arg))) {
      ++open_lists;
    } else {
      spare -= arg.Length(attrs);
    }
  }
  RN_REQUIRE(open_lists == 0 ? spare == 0 : spare >= 0 && spare % open_lists == 0, signature.name,
             " takes ", open_lists == 0 ? "" : "at least ", count - spare,
             " inputs, but was given ", count);

  for (const ArgSpec& arg : signature.inputs) {
    const bool is_open = arg.is_list() && !attrs.Has(LengthAttr(arg));
    const size_t length = is_open ? spare / open_lists : arg.Length(attrs);
    RN_REQUIRE(length <= input_types.size(), signature.name, " lacks its input '", arg.name, "'");
    if (is_open && arg.number_attr.empty()) {
      std::vector<DType> types(length);
      std::ranges::transform(input_types.first(length), types.begin(), BaseType);
      attrs.Set(arg.type_list_attr, std::move(types));
    } else if (is_open) {
      attrs.Set(arg.number_attr, static_cast<int64_t>(length));
    }
    if (length > 0 && !arg.type_attr.empty() && !attrs.Has(arg.type_attr)) {
      attrs.Set(arg.type_attr, BaseType(input_types[0]));
    }
    input_types = input_types.subspan(length);
  }
  return OkStatus();
}

Status CompleteAttrs(const Signature& signature, AttrMap& attrs) {
  for (const AttrSpec& spec : signature.attrs) {
    const AttrValue* value = attrs.Find(spec.name);
    if (value == nullptr) {
      RN_REQUIRE(spec.default_value, "missing attr '", spec.name, "' of ", signature.name);
      attrs.Set(spec.name, *spec.default_value);
      continue;
    }
    if (value->kind() == AttrKind::kPlaceholder) continue;
    // Old files write an empty list as no value at all.
    const bool is_blank =
        value->is_list() ? value->list_size() == 0 : value->kind() == AttrKind::kNone;
    if (spec.is_list && is_blank) attrs.Set(spec.name, AttrValue::EmptyList(spec.kind));
    if (const Status status = CheckValue(spec, *value); !status.ok()) {
      return InvalidArgument("attr '", spec.name, "' of ", signature.name, " ", status.message());
    }
  }
  return OkStatus();
}

StatusOr<std::vector<DType>> ExpandTypes(std::span<const ArgSpec> args, const AttrMap& attrs) {
  std::vector<DType> types;
  types.reserve(args.size());
  for (const ArgSpec& arg : args) {
    const size_t start = types.size();
    if (arg.type_list_attr.empty()) {
      const int64_t length = arg.is_list() ? attrs[arg.number_attr].AsInt() : 1;
      RN_REQUIRE(length >= 0 && length <= kMaxArity - static_cast<int64_t>(start), "'", arg.name,
                 "' has length ", length, "; the limit is ", kMaxArity);
      types.resize(start + length,
                   arg.type_attr.empty() ? arg.type : attrs[arg.type_attr].AsType());
    } else {
      const std::vector<DType>& listed = attrs[arg.type_list_attr].AsTypes();
      // A function from a file may name an attr of another kind here, or give a length as well.
      RN_REQUIRE(std::ssize(listed) == arg.Length(attrs), "'", arg.name, "' has length ",
                 arg.Length(attrs), ", but the attr '", arg.type_list_attr, "' lists ",
                 listed.size(), " types");
      types.insert(types.end(), listed.begin(), listed.end());
    }
    for (DType& type : std::span(types).subspan(start)) {
      RN_REQUIRE(IsValid(BaseType(type)), "'", arg.name, "' has no valid type");
      if (arg.is_ref) type = RefTo(type);
    }
  }
  return types;
}

Status CheckInputTypes(const Signature& signature, const AttrMap& attrs,
                       std::span<const DType> input_types) {
  RN_ASSIGN_OR_RETURN(const std::vector<DType> expected, ExpandTypes(signature.inputs, attrs));
  RN_REQUIRE(expected.size() == input_types.size(), signature.name, " takes ", expected.size(),
             " inputs, but was given ", input_types.size());
  size_t i = 0;
  for (const ArgSpec& arg : signature.inputs) {
    for (int left = arg.Length(attrs); left > 0; --left, ++i) {
      RN_REQUIRE(input_types[i] == expected[i] || BaseType(input_types[i]) == expected[i],
                 "input '", arg.name, "' of ", signature.name, " is ", input_types[i],
                 ", but must be ", expected[i]);
    }
  }
  return OkStatus();
}

std::optional<ArgRange> FindArg(std::span<const ArgSpec> args, const AttrMap& attrs,
                                std::string_view name) {
  int start = 0;
  for (const ArgSpec& arg : args) {
    if (arg.name == name) return ArgRange{start, arg.Length(attrs)};
    start += arg.Length(attrs);
  }
  return std::nullopt;
}

}  // namespace runnel
