// ParseSignature: the spec strings of TF_OpDefinitionBuilder.
#include <algorithm>
#include <charconv>
#include <functional>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "core/base/float_mode.h"
#include "core/op/signature.h"

namespace runnel {
namespace {

class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool AtEnd() { return Rest().empty(); }
  bool AtQuote() { return Rest().starts_with('\'') || rest_.starts_with('"'); }

  bool Accept(std::string_view token) {
    if (!Rest().starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  Status Expect(std::string_view token) {
    return Accept(token) ? OkStatus() : Unexpected(StrCat("'", token, "'"));
  }

  // A name, a keyword or a number; empty if none follows.
  std::string_view Word() {
    const auto in_word = [](char c) {
      return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
             c == '_' || c == '.' || c == '-' || c == '+';
    };
    const std::string_view text = Rest();
    const std::string_view word(text.begin(), std::ranges::find_if_not(text, in_word));
    rest_.remove_prefix(word.size());
    return word;
  }

  template <typename T>
  StatusOr<T> Number() {
    const std::string_view word = Word();
    T value{};
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    const std::string_view suffix(end, word.data() + word.size());
    const bool is_whole_word =
        suffix.empty() || (std::is_floating_point_v<T> && (suffix == "f" || suffix == "F"));
    RN_REQUIRE(error == std::errc() && is_whole_word, "'", word, "' is not a number");
    return value;
  }

  StatusOr<DType> Type() {
    const std::string_view word = Word();
    const std::optional<DType> type = DTypeFromName(word);
    RN_REQUIRE(type, "'", word, "' is not a type");
    return *type;
  }

  StatusOr<std::string> Quoted() {
    if (!AtQuote()) return Unexpected("a quoted string");
    const char quote = Next();
    size_t length = 0;
    while (length < rest_.size() && rest_[length] != quote) length += rest_[length] == '\\' ? 2 : 1;
    if (length >= rest_.size()) return Unexpected("a closing quote");
    std::string text;
    std::string error;
    RN_REQUIRE(absl::CUnescape({rest_.data(), length}, &text, &error), error);
    rest_.remove_prefix(length + 1);
    return text;
  }

  // The start of a nested message, in which the colon is optional.
  Status ExpectMessage(std::string_view field) {
    RN_RETURN_IF_ERROR(Expect(field));
    Accept(":");
    return Expect("{");
  }

  Status Unexpected(std::string_view wanted) {
    return InvalidArgument("expected ", wanted, " at '", Rest(), "'");
  }

 private:
  std::string_view Rest() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_;
  }

  char Next() {
    const char c = rest_.front();
    rest_.remove_prefix(1);
    return c;
  }

  std::string_view rest_;
};

std::optional<DTypeSet> NamedTypeSet(std::string_view name) {
  if (name == "numbertype" || name == "numerictype") return kNumberTypes | kQuantizedTypes;
  if (name == "realnumbertype" || name == "realnumerictype") return kRealTypes;
  if (name == "quantizedtype") return kQuantizedTypes;
  return std::nullopt;
}

// After the opening brace of "{float, numbertype}" or "{'SAME', 'VALID'}".
Status ParseChoices(Scanner& in, AttrSpec& spec) {
  spec.kind = in.AtQuote() ? AttrKind::kString : AttrKind::kType;
  while (!in.Accept("}")) {
    if (spec.kind == AttrKind::kString) {
      RN_ASSIGN_OR_RETURN(spec.allowed_strings.emplace_back(), in.Quoted());
    } else {
      const std::string_view word = in.Word();
      const DTypeSet types =
          NamedTypeSet(word).value_or(DTypeSet{DTypeFromName(word).value_or(DType::kInvalid)});
      RN_REQUIRE(!types.empty(), "'", word, "' is not a type");
      spec.allowed_types = spec.allowed_types | types;
    }
    in.Accept(",");
  }
  return OkStatus();
}

Status ParseKind(Scanner& in, AttrSpec& spec) {
  if (in.Accept("{")) return ParseChoices(in, spec);
  const std::string_view word = in.Word();
  if (const std::optional<DTypeSet> types = NamedTypeSet(word)) {
    spec.kind = AttrKind::kType;
    spec.allowed_types = *types;
    return OkStatus();
  }
  for (int kind = 1; kind <= static_cast<int>(AttrKind::kFunction); ++kind) {
    spec.kind = static_cast<AttrKind>(kind);
    if (word == AttrTypeName(spec.kind, false)) return OkStatus();
  }
  return InvalidArgument("'", word, "' is not an attr type");
}

StatusOr<bool> ParseBool(Scanner& in) {
  const std::string_view word = in.Word();
  const bool value = word == "true" || word == "True";
  RN_REQUIRE(value || word == "false" || word == "False", "'", word, "' is not a bool");
  return value;
}

// "{ dim { size: 2 } }" or "{ unknown_rank: true }".
StatusOr<PartialShape> ParseShape(Scanner& in) {
  RN_RETURN_IF_ERROR(in.Expect("{"));
  Shape dims;
  bool has_unknown_rank = false;
  while (!in.Accept("}")) {
    if (in.Accept("unknown_rank:")) {
      RN_ASSIGN_OR_RETURN(has_unknown_rank, ParseBool(in));
      continue;
    }
    RN_RETURN_IF_ERROR(in.ExpectMessage("dim"));
    RN_RETURN_IF_ERROR(in.Expect("size:"));
    RN_ASSIGN_OR_RETURN(const int64_t size, in.Number<int64_t>());
    dims.push_back(size);
    RN_RETURN_IF_ERROR(in.Expect("}"));
  }
  RN_REQUIRE(!has_unknown_rank || dims.empty(), "a shape of unknown rank has ", dims.size(),
             " dimensions");
  return has_unknown_rank ? PartialShape() : PartialShape(std::move(dims));
}

// "{ dtype: DT_FLOAT tensor_shape {} float_val: 1 }", for real types.
StatusOr<Tensor> ParseTensor(Scanner& in) {
  for (const char* token : {"{", "dtype:"}) RN_RETURN_IF_ERROR(in.Expect(token));
  RN_ASSIGN_OR_RETURN(const DType type, in.Type());
  PartialShape shape = PartialShape::Scalar();
  if (in.Accept("tensor_shape")) {
    in.Accept(":");
    RN_ASSIGN_OR_RETURN(shape, ParseShape(in));
  }
  std::vector<double> values;
  while (!in.Accept("}")) {
    if (!in.Word().ends_with("_val") || !in.Accept(":")) return in.Unexpected("a tensor's value");
    RN_ASSIGN_OR_RETURN(values.emplace_back(), in.Number<double>());
  }
  RN_REQUIRE(kRealTypes.contains(type) && shape.num_elements() == std::ssize(values),
             "a default tensor must be real and list all of its elements");
  return Converted(Tensor::Vector<double>(values), type).Reshaped(shape.dims());
}

template <typename T, typename ParseOne>
StatusOr<AttrValue> ParseOneOrList(Scanner& in, bool is_list, ParseOne parse_one) {
  if (!is_list) {
    RN_ASSIGN_OR_RETURN(T value, std::invoke(parse_one, in));
    return AttrValue(std::move(value));
  }
  RN_RETURN_IF_ERROR(in.Expect("["));
  std::vector<T> values;
  while (!in.Accept("]")) {
    RN_ASSIGN_OR_RETURN(T value, std::invoke(parse_one, in));
    values.push_back(std::move(value));
    in.Accept(",");
  }
  return AttrValue(std::move(values));
}

// "{ name: 'f' }" or "{}".
StatusOr<FunctionValue> ParseFunction(Scanner& in) {
  RN_RETURN_IF_ERROR(in.Expect("{"));
  FunctionValue function;
  if (in.Accept("name:")) {
    RN_ASSIGN_OR_RETURN(function.name, in.Quoted());
    // Other bytes need not be UTF-8, and would then make the whole list of ops unreadable.
    RN_REQUIRE(std::ranges::all_of(function.name, absl::ascii_isgraph), "the function name '",
               absl::CEscape(function.name), "' is not plain ASCII");
  }
  RN_RETURN_IF_ERROR(in.Expect("}"));
  return function;
}

StatusOr<AttrValue> ParseDefault(Scanner& in, const AttrSpec& spec) {
  switch (spec.kind) {
    case AttrKind::kString:
      return ParseOneOrList<std::string>(in, spec.is_list, &Scanner::Quoted);
    case AttrKind::kInt:
      return ParseOneOrList<int64_t>(in, spec.is_list, &Scanner::Number<int64_t>);
    case AttrKind::kFloat:
      return ParseOneOrList<float>(in, spec.is_list, &Scanner::Number<float>);
    case AttrKind::kBool:
      return ParseOneOrList<bool>(in, spec.is_list, ParseBool);
    case AttrKind::kType:
      return ParseOneOrList<DType>(in, spec.is_list, &Scanner::Type);
    case AttrKind::kShape:
      return ParseOneOrList<PartialShape>(in, spec.is_list, ParseShape);
    case AttrKind::kTensor:
      return ParseOneOrList<Tensor>(in, spec.is_list, ParseTensor);
    default:
      return ParseOneOrList<FunctionValue>(in, spec.is_list, ParseFunction);
  }
}

Status ParseAttr(Scanner& in, AttrSpec& spec) {
  spec.is_list = in.Accept("list(");
  RN_RETURN_IF_ERROR(ParseKind(in, spec));
  if (spec.is_list) RN_RETURN_IF_ERROR(in.Expect(")"));
  if (in.Accept(">=")) {
    RN_ASSIGN_OR_RETURN(spec.minimum, in.Number<int64_t>());
  }
  if (in.Accept("=")) {
    RN_ASSIGN_OR_RETURN(spec.default_value, ParseDefault(in, spec));
  }
  return OkStatus();
}

// An attr that gives a list's length allows no empty list unless it says so.
Status ParseArg(Scanner& in, std::vector<AttrSpec>& attrs, ArgSpec& arg) {
  const auto find = [&](std::string_view name) {
    return std::ranges::find(attrs, name, &AttrSpec::name);
  };
  arg.is_ref = in.Accept("Ref(");
  std::string_view word = in.Word();
  if (in.Accept("*")) {
    const auto length = find(word);
    RN_REQUIRE(length != attrs.end() && length->kind == AttrKind::kInt, "'", word,
               "' is not an int attr");
    length->minimum = length->minimum.value_or(1);
    arg.number_attr = word;
    word = in.Word();
  }
  if (const auto attr = find(word); attr != attrs.end() && attr->kind == AttrKind::kType) {
    (attr->is_list ? arg.type_list_attr : arg.type_attr) = word;
    if (attr->is_list) attr->minimum = attr->minimum.value_or(1);
  } else {
    arg.type = DTypeFromName(word).value_or(DType::kInvalid);
    RN_REQUIRE(IsValid(arg.type), "'", word, "' is neither a type nor a type attr");
  }
  return arg.is_ref ? in.Expect(")") : OkStatus();
}

template <typename Spec, typename ParseRest>
Status ParseList(std::string_view text, std::vector<Spec>& specs, ParseRest parse_rest) {
  for (Scanner in(text); !in.AtEnd();) {
    Spec& spec = specs.emplace_back();
    spec.name = in.Word();
    if (spec.name.empty()) return in.Unexpected("a name");
    RN_RETURN_IF_ERROR(in.Expect(":"));
    RN_RETURN_IF_ERROR(parse_rest(in, spec));
    if (!in.AtEnd()) RN_RETURN_IF_ERROR(in.Expect(";"));
  }
  return OkStatus();
}

}  // namespace

StatusOr<Signature> ParseSignature(std::string_view name, std::string_view inputs,
                                   std::string_view outputs, std::string_view attrs) {
  Signature signature{.name = std::string(name)};
  const ScopedFloatMode mode(ScopedFloatMode::Denormals::kKeep);
  const auto parse_arg = [&](Scanner& in, ArgSpec& arg) {
    return ParseArg(in, signature.attrs, arg);
  };
  Status status = ParseList(attrs, signature.attrs, ParseAttr);
  if (status.ok()) status = ParseList(inputs, signature.inputs, parse_arg);
  if (status.ok()) status = ParseList(outputs, signature.outputs, parse_arg);
  if (!status.ok()) return WithContext(status, "the signature of ", name);
  return signature;
}

}  // namespace runnel
