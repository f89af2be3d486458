// Conversions of AttrValue and NameAttrList.
#include <utility>

#include "core/formats/graph_messages.h"

namespace runnel {
namespace {

using ListValue = runnel_pb_AttrValue_ListValue;

template <typename T>
StatusOr<AttrValue> AsAttr(StatusOr<T> value) {
  if (!value.ok()) return std::move(value).status();
  return AttrValue(*std::move(value));
}

template <typename T, typename Element>
AttrValue ListOf(std::span<const Element> elements) {
  std::vector<T> values;
  values.reserve(elements.size());
  for (const Element element : elements) values.push_back(static_cast<T>(element));
  return values;
}

StatusOr<FunctionValue> ReadFunctionValue(const runnel_pb_NameAttrList* proto, FillBudget& budget) {
  RN_ASSIGN_OR_RETURN(AttrMap attrs,
                      ReadAttrs(Repeated(runnel_pb_NameAttrList_attr, proto), budget));
  return FunctionValue{String(runnel_pb_NameAttrList_name(proto)), std::move(attrs)};
}

void WriteFunctionValue(const FunctionValue& function, runnel_pb_NameAttrList* proto,
                        Arena& arena) {
  runnel_pb_NameAttrList_set_name(proto, Alias(function.name));
  WriteAttrs(function.attrs, runnel_pb_NameAttrList_add_attr, proto, arena);
}

StatusOr<AttrValue> ReadList(const ListValue* list, FillBudget& budget) {
  const auto strings = Repeated(runnel_pb_AttrValue_ListValue_s, list);
  const auto ints = Repeated(runnel_pb_AttrValue_ListValue_i, list);
  const auto floats = Repeated(runnel_pb_AttrValue_ListValue_f, list);
  const auto bools = Repeated(runnel_pb_AttrValue_ListValue_b, list);
  const auto types = Repeated(runnel_pb_AttrValue_ListValue_type, list);
  const auto shapes = Repeated(runnel_pb_AttrValue_ListValue_shape, list);
  const auto tensors = Repeated(runnel_pb_AttrValue_ListValue_tensor, list);
  const auto functions = Repeated(runnel_pb_AttrValue_ListValue_func, list);
  const auto count_kinds = [](const auto&... lists) { return ((lists.empty() ? 0 : 1) + ...); };
  RN_REQUIRE(count_kinds(strings, ints, floats, bools, types, shapes, tensors, functions) <= 1,
             "a list holds values of several kinds");
  if (!strings.empty()) return AttrValue(ReadStrings(strings));
  if (!ints.empty()) return ListOf<int64_t>(ints);
  if (!floats.empty()) return ListOf<float>(floats);
  if (!bools.empty()) return ListOf<bool>(bools);
  if (!types.empty()) return ListOf<DType>(types);
  if (!shapes.empty()) return AsAttr(ReadEach<PartialShape>(shapes, ReadPartialShape));
  if (!tensors.empty()) {
    return AsAttr(ReadEach<Tensor>(tensors, [&](auto* item) { return ReadTensor(item, budget); }));
  }
  if (functions.empty()) return AttrValue::EmptyList();
  return AsAttr(ReadEach<FunctionValue>(
      functions, [&](auto* item) { return ReadFunctionValue(item, budget); }));
}

// The accessors of all kinds but the list's own give nothing.
void WriteList(const AttrValue& value, ListValue* list, Arena& arena) {
  for (const std::string& item : value.AsStrings()) {
    runnel_pb_AttrValue_ListValue_add_s(list, Alias(item), arena);
  }
  for (const int64_t item : value.AsInts()) runnel_pb_AttrValue_ListValue_add_i(list, item, arena);
  for (const float item : value.AsFloats()) runnel_pb_AttrValue_ListValue_add_f(list, item, arena);
  for (const bool item : value.AsBools()) runnel_pb_AttrValue_ListValue_add_b(list, item, arena);
  for (const DType item : value.AsTypes()) {
    runnel_pb_AttrValue_ListValue_add_type(list, static_cast<int32_t>(item), arena);
  }
  for (const PartialShape& item : value.AsShapes()) {
    WriteShape(item, runnel_pb_AttrValue_ListValue_add_shape(list, arena), arena);
  }
  for (const Tensor& item : value.AsTensors()) {
    WriteTensor(item, TensorEncoding::kCompact,
                runnel_pb_AttrValue_ListValue_add_tensor(list, arena), arena);
  }
  for (const FunctionValue& item : value.AsFunctions()) {
    WriteFunctionValue(item, runnel_pb_AttrValue_ListValue_add_func(list, arena), arena);
  }
}

}  // namespace

std::vector<std::string> ReadStrings(std::span<const upb_StringView> strings) {
  std::vector<std::string> values;
  values.reserve(strings.size());
  for (const upb_StringView text : strings) values.push_back(String(text));
  return values;
}

StatusOr<AttrValue> ReadAttr(const runnel_pb_AttrValue* proto, FillBudget& budget) {
  if (proto == nullptr) return AttrValue();
  switch (runnel_pb_AttrValue_value_case(proto)) {
    case runnel_pb_AttrValue_value_list:
      return ReadList(runnel_pb_AttrValue_list(proto), budget);
    case runnel_pb_AttrValue_value_s:
      return AttrValue(View(runnel_pb_AttrValue_s(proto)));
    case runnel_pb_AttrValue_value_i:
      return AttrValue(runnel_pb_AttrValue_i(proto));
    case runnel_pb_AttrValue_value_f:
      return AttrValue(runnel_pb_AttrValue_f(proto));
    case runnel_pb_AttrValue_value_b:
      return AttrValue(runnel_pb_AttrValue_b(proto));
    case runnel_pb_AttrValue_value_type:
      return AttrValue(static_cast<DType>(runnel_pb_AttrValue_type(proto)));
    case runnel_pb_AttrValue_value_shape:
      return AsAttr(ReadPartialShape(runnel_pb_AttrValue_shape(proto)));
    case runnel_pb_AttrValue_value_tensor:
      return AsAttr(ReadTensor(runnel_pb_AttrValue_tensor(proto), budget));
    case runnel_pb_AttrValue_value_placeholder:
      return AttrValue::Placeholder(String(runnel_pb_AttrValue_placeholder(proto)));
    case runnel_pb_AttrValue_value_func:
      return AsAttr(ReadFunctionValue(runnel_pb_AttrValue_func(proto), budget));
    default:
      return AttrValue();
  }
}

void WriteAttr(const AttrValue& value, runnel_pb_AttrValue* proto, Arena& arena) {
  if (value.is_list()) {
    WriteList(value, runnel_pb_AttrValue_mutable_list(proto, arena), arena);
    return;
  }
  switch (value.kind()) {
    case AttrKind::kNone:
      break;
    case AttrKind::kString:
      runnel_pb_AttrValue_set_s(proto, Alias(value.AsString()));
      break;
    case AttrKind::kInt:
      runnel_pb_AttrValue_set_i(proto, value.AsInt());
      break;
    case AttrKind::kFloat:
      runnel_pb_AttrValue_set_f(proto, value.AsFloat());
      break;
    case AttrKind::kBool:
      runnel_pb_AttrValue_set_b(proto, value.AsBool());
      break;
    case AttrKind::kType:
      runnel_pb_AttrValue_set_type(proto, static_cast<int32_t>(value.AsType()));
      break;
    case AttrKind::kShape:
      WriteShape(value.AsShape(), runnel_pb_AttrValue_mutable_shape(proto, arena), arena);
      break;
    case AttrKind::kTensor:
      WriteTensor(value.AsTensor(), TensorEncoding::kCompact,
                  runnel_pb_AttrValue_mutable_tensor(proto, arena), arena);
      break;
    case AttrKind::kFunction:
      WriteFunctionValue(value.AsFunction(), runnel_pb_AttrValue_mutable_func(proto, arena), arena);
      break;
    case AttrKind::kPlaceholder:
      runnel_pb_AttrValue_set_placeholder(proto, Alias(value.AsString()));
      break;
  }
}

StatusOr<AttrMap> ReadAttrs(std::span<const runnel_pb_AttrEntry* const> entries,
                            FillBudget& budget) {
  std::vector<AttrMap::Entry> attrs;
  attrs.reserve(entries.size());
  for (const runnel_pb_AttrEntry* entry : entries) {
    const std::string_view name = View(runnel_pb_AttrEntry_key(entry));
    StatusOr<AttrValue> value = ReadAttr(runnel_pb_AttrEntry_value(entry), budget);
    if (!value.ok()) return WithContext(value.status(), "attr '", name, "'");
    attrs.emplace_back(name, *std::move(value));
  }
  return AttrMap(std::move(attrs));
}

StatusOr<AttrValue> ParseAttrValue(std::string_view bytes) {
  Arena arena;
  RN_ASSIGN_OR_RETURN(const auto* proto, PARSE_PROTO(arena, AttrValue, bytes));
  FillBudget budget;
  return ReadAttr(proto, budget);
}

std::string SerializeAttrValue(const AttrValue& value) {
  Arena arena;
  auto* proto = runnel_pb_AttrValue_new(arena);
  WriteAttr(value, proto, arena);
  return SERIALIZE_PROTO(arena, AttrValue, proto);
}

std::string SerializeNameAttrList(const FunctionValue& function) {
  Arena arena;
  auto* proto = runnel_pb_NameAttrList_new(arena);
  WriteFunctionValue(function, proto, arena);
  return SERIALIZE_PROTO(arena, NameAttrList, proto);
}

}  // namespace runnel
