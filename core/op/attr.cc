#include "core/op/attr.h"

#include <algorithm>
#include <bit>
#include <functional>

namespace runnel {
namespace {

size_t Mix(size_t hash, size_t value) { return (std::rotl(hash, 23) ^ value) * 0x9e3779b97f4a7c15; }

template <typename T>
bool Same(const T& a, const T& b) {
  return a == b;
}
bool Same(float a, float b) { return std::bit_cast<uint32_t>(a) == std::bit_cast<uint32_t>(b); }
bool Same(const Tensor& a, const Tensor& b) { return SameContents(a, b); }
template <typename T>
bool Same(const std::vector<T>& a, const std::vector<T>& b) {
  return std::ranges::equal(a, b, [](const T& x, const T& y) { return Same(x, y); });
}

size_t HashOf(int64_t value) { return value; }
size_t HashOf(bool value) { return value ? 1 : 0; }
size_t HashOf(float value) { return std::bit_cast<uint32_t>(value); }
size_t HashOf(DType value) { return static_cast<size_t>(value); }
size_t HashOf(std::string_view value) { return std::hash<std::string_view>()(value); }
size_t HashOf(const FunctionValue& value) { return Mix(HashOf(value.name), value.attrs.Hash()); }

size_t HashOf(const PartialShape& shape) {
  size_t hash = shape.rank();
  for (const int64_t dim : shape.dims()) hash = Mix(hash, dim);
  return hash;
}

size_t HashOf(const Tensor& tensor) {
  size_t hash = Mix(HashOf(tensor.dtype()), tensor.num_elements());
  if (tensor.dtype() != DType::kString) {
    return Mix(hash, HashOf(std::string_view(tensor.bytes(), tensor.byte_size())));
  }
  for (const TString& text : tensor.flat<TString>()) hash = Mix(hash, HashOf(text.view()));
  return hash;
}

template <typename T>
size_t HashOf(const std::vector<T>& values) {
  size_t hash = 0;
  for (const T& value : values) hash = Mix(hash, HashOf(value));
  return hash;
}

template <typename T>
std::string TextOf(const T& value) {
  return StrCat(value);
}
std::string TextOf(const std::string& value) { return StrCat("\"", value, "\""); }
template <typename T>
std::string TextOf(const std::vector<T>& values) {
  std::string out;
  for (const T& value : values) out += (out.empty() ? "" : ", ") + TextOf(value);
  return "[" + out + "]";
}

// Never destroyed, since other threads may still run while the process exits.
template <typename T>
const T& Empty() {
  alignas(T) static char storage[sizeof(T)];
  static const T* const empty = new (storage) T();
  return *empty;
}

bool NameIsBefore(const AttrMap::Entry& entry, std::string_view name) { return entry.first < name; }

}  // namespace

template <typename T>
AttrValue::AttrValue(AttrKind kind, T value)
    : kind_(kind), payload_(std::make_shared<T>(std::move(value))) {}

template <typename T>
AttrValue::AttrValue(AttrKind kind, std::vector<T> values)
    : kind_(kind),
      is_list_(true),
      integer_(static_cast<int64_t>(values.size())),
      payload_(values.empty() ? nullptr : std::make_shared<std::vector<T>>(std::move(values))) {}

AttrValue::AttrValue(std::string value) : AttrValue(AttrKind::kString, std::move(value)) {}
AttrValue::AttrValue(PartialShape value) : AttrValue(AttrKind::kShape, std::move(value)) {}
AttrValue::AttrValue(Tensor value) : AttrValue(AttrKind::kTensor, std::move(value)) {}
AttrValue::AttrValue(FunctionValue value) : AttrValue(AttrKind::kFunction, std::move(value)) {}
AttrValue::AttrValue(std::vector<std::string> values)
    : AttrValue(AttrKind::kString, std::move(values)) {}
AttrValue::AttrValue(std::vector<int64_t> values) : AttrValue(AttrKind::kInt, std::move(values)) {}
AttrValue::AttrValue(std::vector<float> values) : AttrValue(AttrKind::kFloat, std::move(values)) {}
AttrValue::AttrValue(std::vector<bool> values) : AttrValue(AttrKind::kBool, std::move(values)) {}
AttrValue::AttrValue(std::vector<DType> values) : AttrValue(AttrKind::kType, std::move(values)) {}
AttrValue::AttrValue(std::vector<PartialShape> values)
    : AttrValue(AttrKind::kShape, std::move(values)) {}
AttrValue::AttrValue(std::vector<Tensor> values)
    : AttrValue(AttrKind::kTensor, std::move(values)) {}
AttrValue::AttrValue(std::vector<FunctionValue> values)
    : AttrValue(AttrKind::kFunction, std::move(values)) {}

AttrValue AttrValue::EmptyList(AttrKind kind) { return {kind, std::vector<int64_t>()}; }
AttrValue AttrValue::Placeholder(std::string name) {
  return {AttrKind::kPlaceholder, std::move(name)};
}

template <typename T>
const T& AttrValue::Payload(AttrKind kind, bool is_list) const {
  const bool fits = kind_ == kind && is_list_ == is_list && payload_ != nullptr;
  return fits ? *static_cast<const T*>(payload_.get()) : Empty<T>();
}

const std::string& AttrValue::AsString() const {
  return Payload<std::string>(kind_ == AttrKind::kPlaceholder ? kind_ : AttrKind::kString, false);
}
const PartialShape& AttrValue::AsShape() const {
  return Payload<PartialShape>(AttrKind::kShape, false);
}
const Tensor& AttrValue::AsTensor() const { return Payload<Tensor>(AttrKind::kTensor, false); }
const FunctionValue& AttrValue::AsFunction() const {
  return Payload<FunctionValue>(AttrKind::kFunction, false);
}
const std::vector<std::string>& AttrValue::AsStrings() const {
  return Payload<std::vector<std::string>>(AttrKind::kString, true);
}
const std::vector<int64_t>& AttrValue::AsInts() const {
  return Payload<std::vector<int64_t>>(AttrKind::kInt, true);
}
const std::vector<float>& AttrValue::AsFloats() const {
  return Payload<std::vector<float>>(AttrKind::kFloat, true);
}
const std::vector<bool>& AttrValue::AsBools() const {
  return Payload<std::vector<bool>>(AttrKind::kBool, true);
}
const std::vector<DType>& AttrValue::AsTypes() const {
  return Payload<std::vector<DType>>(AttrKind::kType, true);
}
const std::vector<PartialShape>& AttrValue::AsShapes() const {
  return Payload<std::vector<PartialShape>>(AttrKind::kShape, true);
}
const std::vector<Tensor>& AttrValue::AsTensors() const {
  return Payload<std::vector<Tensor>>(AttrKind::kTensor, true);
}
const std::vector<FunctionValue>& AttrValue::AsFunctions() const {
  return Payload<std::vector<FunctionValue>>(AttrKind::kFunction, true);
}

template <typename Visitor>
auto AttrValue::WithAccessor(const Visitor& visit) const {
  switch (kind_) {
    case AttrKind::kInt:
      return is_list_ ? visit(&AttrValue::AsInts) : visit(&AttrValue::AsInt);
    case AttrKind::kFloat:
      return is_list_ ? visit(&AttrValue::AsFloats) : visit(&AttrValue::AsFloat);
    case AttrKind::kBool:
      return is_list_ ? visit(&AttrValue::AsBools) : visit(&AttrValue::AsBool);
    case AttrKind::kType:
      return is_list_ ? visit(&AttrValue::AsTypes) : visit(&AttrValue::AsType);
    case AttrKind::kShape:
      return is_list_ ? visit(&AttrValue::AsShapes) : visit(&AttrValue::AsShape);
    case AttrKind::kTensor:
      return is_list_ ? visit(&AttrValue::AsTensors) : visit(&AttrValue::AsTensor);
    case AttrKind::kFunction:
      return is_list_ ? visit(&AttrValue::AsFunctions) : visit(&AttrValue::AsFunction);
    default:
      return is_list_ ? visit(&AttrValue::AsStrings) : visit(&AttrValue::AsString);
  }
}

bool AttrValue::operator==(const AttrValue& other) const {
  if (is_list_ != other.is_list_ || integer_ != other.integer_) return false;
  if (is_list_ && integer_ == 0) return true;
  return kind_ == other.kind_ &&
         WithAccessor([&](auto get) { return Same((this->*get)(), (other.*get)()); });
}

size_t AttrValue::Hash() const {
  return WithAccessor([&](auto get) { return HashOf((this->*get)()); });
}

void AppendText(std::string& out, const AttrValue& value) {
  if (value.kind() == AttrKind::kPlaceholder) {
    out += "$" + value.AsString();
  } else {
    out += value.WithAccessor([&](auto get) { return TextOf((value.*get)()); });
  }
}

AttrMap::AttrMap() = default;
AttrMap::AttrMap(std::initializer_list<Entry> entries) : AttrMap(std::vector<Entry>(entries)) {}
AttrMap::AttrMap(const AttrMap& other) = default;
AttrMap::AttrMap(AttrMap&& other) noexcept = default;
AttrMap& AttrMap::operator=(const AttrMap& other) = default;
AttrMap& AttrMap::operator=(AttrMap&& other) noexcept = default;
AttrMap::~AttrMap() = default;

AttrMap::AttrMap(std::vector<Entry> entries) : entries_(std::move(entries)) {
  if (!std::ranges::is_sorted(entries_, {}, &Entry::first)) {
    std::ranges::stable_sort(entries_, {}, &Entry::first);
  }
  const auto same_name = [](const Entry& a, const Entry& b) { return a.first == b.first; };
  entries_.erase(entries_.begin(),
                 std::unique(entries_.rbegin(), entries_.rend(), same_name).base());
}

const AttrValue* AttrMap::Find(std::string_view name) const {
  const auto found = std::lower_bound(entries_.begin(), entries_.end(), name, NameIsBefore);
  return found != entries_.end() && found->first == name ? &found->second : nullptr;
}

const AttrValue& AttrMap::operator[](std::string_view name) const {
  const AttrValue* value = Find(name);
  return value != nullptr ? *value : Empty<AttrValue>();
}

void AttrMap::Set(std::string_view name, AttrValue value) {
  const auto found = std::lower_bound(entries_.begin(), entries_.end(), name, NameIsBefore);
  if (found != entries_.end() && found->first == name) {
    found->second = std::move(value);
  } else {
    entries_.emplace(found, std::string(name), std::move(value));
  }
}

void AttrMap::Erase(std::string_view name) {
  const auto found = std::lower_bound(entries_.begin(), entries_.end(), name, NameIsBefore);
  if (found != entries_.end() && found->first == name) entries_.erase(found);
}

AttrMap AttrMap::Subset(std::initializer_list<std::string_view> names) const {
  AttrMap subset;
  for (const std::string_view name : names) {
    if (const AttrValue* value = Find(name)) subset.Set(name, *value);
  }
  return subset;
}

bool AttrMap::operator==(const AttrMap& other) const { return entries_ == other.entries_; }

size_t AttrMap::Hash() const {
  size_t hash = 0;
  for (const auto& [name, value] : entries_) hash = Mix(Mix(hash, name.size()), value.Hash());
  return hash;
}

std::string AttrTypeName(AttrKind kind, bool is_list) {
  constexpr std::string_view kNames[] = {"none", "string", "int",    "float", "bool",
                                         "type", "shape",  "tensor", "func",  "placeholder"};
  const std::string_view name = kNames[static_cast<int>(kind)];
  return is_list ? StrCat("list(", name, ")") : std::string(name);
}

void AppendText(std::string& out, const AttrMap& attrs) {
  std::string_view lead;
  for (const auto& [name, value] : attrs) {
    out += StrCat(lead, name, "=", value);
    lead = ", ";
  }
}

void AppendText(std::string& out, const FunctionValue& function) {
  out += function.attrs.empty() ? function.name : StrCat(function.name, "[", function.attrs, "]");
}

}  // namespace runnel
