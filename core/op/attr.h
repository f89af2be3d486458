// The constant parameters of an op.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/tensor/tensor.h"

namespace runnel {

enum class AttrKind : uint8_t {
  kNone,  // No value; or an empty list read from a file, which does not say of what.
  kString,
  kInt,
  kFloat,
  kBool,
  kType,
  kShape,
  kTensor,
  kFunction,
  kPlaceholder,  // In a function's body: stands for the function's attr of the name AsString().
};

struct FunctionValue;

// One value or a list, immutable and cheap to copy. An accessor of the wrong kind gives zero or
// empty; a node's attrs have been checked against its signature, so kernels need not ask.
class AttrValue {
 public:
  AttrValue() = default;
  AttrValue(int value) : AttrValue(int64_t{value}) {}
  AttrValue(int64_t value) : kind_(AttrKind::kInt), integer_(value) {}
  AttrValue(float value) : kind_(AttrKind::kFloat), real_(value) {}
  AttrValue(double value) : AttrValue(static_cast<float>(value)) {}
  AttrValue(bool value) : kind_(AttrKind::kBool), integer_(value ? 1 : 0) {}
  AttrValue(DType value) : kind_(AttrKind::kType), integer_(static_cast<int>(value)) {}
  AttrValue(const char* value) : AttrValue(std::string(value)) {}
  AttrValue(std::string_view value) : AttrValue(std::string(value)) {}
  AttrValue(std::string value);
  AttrValue(PartialShape value);
  AttrValue(Tensor value);
  AttrValue(FunctionValue value);
  AttrValue(std::vector<std::string> values);
  AttrValue(std::vector<int64_t> values);
  AttrValue(std::vector<float> values);
  AttrValue(std::vector<bool> values);
  AttrValue(std::vector<DType> values);
  AttrValue(std::vector<PartialShape> values);
  AttrValue(std::vector<Tensor> values);
  AttrValue(std::vector<FunctionValue> values);
  static AttrValue EmptyList(AttrKind kind = AttrKind::kNone);
  static AttrValue Placeholder(std::string name);

  // For a list, the kind of its elements.
  AttrKind kind() const { return kind_; }
  bool is_list() const { return is_list_; }
  int64_t list_size() const { return is_list_ ? integer_ : 0; }

  int64_t AsInt() const { return is_list_ ? 0 : integer_; }
  float AsFloat() const { return real_; }
  bool AsBool() const { return AsInt() != 0; }
  DType AsType() const { return static_cast<DType>(AsInt()); }
  const std::string& AsString() const;
  const PartialShape& AsShape() const;
  const Tensor& AsTensor() const;
  const FunctionValue& AsFunction() const;
  const std::vector<std::string>& AsStrings() const;
  const std::vector<int64_t>& AsInts() const;
  const std::vector<float>& AsFloats() const;
  const std::vector<bool>& AsBools() const;
  const std::vector<DType>& AsTypes() const;
  const std::vector<PartialShape>& AsShapes() const;
  const std::vector<Tensor>& AsTensors() const;
  const std::vector<FunctionValue>& AsFunctions() const;

  // Exact: floats compare by their bits. All empty lists are equal. Equal values hash equally.
  bool operator==(const AttrValue& other) const;
  size_t Hash() const;

 private:
  template <typename T>
  AttrValue(AttrKind kind, T value);
  template <typename T>
  AttrValue(AttrKind kind, std::vector<T> values);
  template <typename T>
  const T& Payload(AttrKind kind, bool is_list) const;
  // Returns visit(&AsX) for the accessor that fits this value's payload.
  template <typename Visitor>
  auto WithAccessor(const Visitor& visit) const;
  friend void AppendText(std::string& out, const AttrValue& value);

  AttrKind kind_ = AttrKind::kNone;
  bool is_list_ = false;
  float real_ = 0;
  int64_t integer_ = 0;  // An int, bool or type; or a list's length.
  std::shared_ptr<const void> payload_;
};

// Attrs by name, in sorted order.
class AttrMap {
 public:
  using Entry = std::pair<std::string, AttrValue>;

  AttrMap();
  AttrMap(std::initializer_list<Entry> entries);
  // In any order; of equal names the last counts.
  explicit AttrMap(std::vector<Entry> entries);
  AttrMap(const AttrMap& other);
  AttrMap(AttrMap&& other) noexcept;
  AttrMap& operator=(const AttrMap& other);
  AttrMap& operator=(AttrMap&& other) noexcept;
  ~AttrMap();

  // Null if absent.
  const AttrValue* Find(std::string_view name) const;
  bool Has(std::string_view name) const { return Find(name) != nullptr; }
  // A value of kind kNone if absent, so `attrs["axis"].AsInt()` is 0 for an op without that attr.
  const AttrValue& operator[](std::string_view name) const;
  void Set(std::string_view name, AttrValue value);
  void Erase(std::string_view name);
  // Those of the named attrs that are present, as when passing them on to a gradient op.
  AttrMap Subset(std::initializer_list<std::string_view> names) const;

  size_t size() const { return entries_.size(); }
  bool empty() const { return entries_.empty(); }
  std::vector<Entry>::const_iterator begin() const { return entries_.begin(); }
  std::vector<Entry>::const_iterator end() const { return entries_.end(); }

  bool operator==(const AttrMap& other) const;
  size_t Hash() const;

 private:
  std::vector<Entry> entries_;
};

// The value of a `func` attr: a function's name, and the attrs to instantiate it with.
struct FunctionValue {
  std::string name;
  AttrMap attrs;

  bool operator==(const FunctionValue&) const = default;
};

// "int", "list(type)": the spelling in signatures.
std::string AttrTypeName(AttrKind kind, bool is_list);

void AppendText(std::string& out, const AttrValue& value);
void AppendText(std::string& out, const AttrMap& attrs);
void AppendText(std::string& out, const FunctionValue& function);

}  // namespace runnel
