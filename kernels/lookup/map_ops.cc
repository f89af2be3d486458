// Maps from tensors to tensors, as variant values: an op gives a changed map and leaves its input.
#include <memory>
#include <string>
#include <vector>

#include "core/op/op.h"
#include "core/op/resource.h"
#include "kernels/list/rows.h"
#include "kernels/list/variant_value.h"
#include "kernels/lookup/persistent_map.h"

namespace runnel {
namespace {

// Equal only for tensors of the same type, shape and contents.
StatusOr<std::string> Identity(const Tensor& key) {
  RN_REQUIRE(!kHandleTypes.contains(key.dtype()), "a key cannot be a ", key.dtype());
  std::string text = StrCat(key);
  if (IsPlain(key.dtype())) return text.append(key.bytes(), key.byte_size());
  for (const TString& item : key.flat<TString>()) text += StrCat(item.size(), ':', item.view());
  return text;
}

class MapValue final : public VariantValue {
 public:
  static constexpr std::string_view kKind = "tensor map";
  std::string_view kind() const override { return kKind; }

  struct Entry {
    Tensor key;
    Tensor value;
  };
  size_t size() const { return entries_.size(); }

  std::vector<const Entry*> Entries() const {
    std::vector<const Entry*> entries;
    entries_.ForEach([&](const Entry& entry) { entries.push_back(&entry); });
    return entries;
  }

  StatusOr<const Entry*> Find(const Tensor& key) const {
    RN_ASSIGN_OR_RETURN(const std::string identity, Identity(key));
    return entries_.Find(identity);
  }

  Status Put(const Tensor& key, const Tensor& value) {
    RN_ASSIGN_OR_RETURN(const std::string identity, Identity(key));
    RN_RETURN_IF_ERROR(NoteNesting(value));
    entries_.Put(identity, {key.Kept(), value.Kept()});
    return OkStatus();
  }

  Status Erase(const Tensor& key) {
    RN_ASSIGN_OR_RETURN(const std::string identity, Identity(key));
    RN_REQUIRE(entries_.Erase(identity), "the map has no key ", SummarizeElements(key, 10));
    return OkStatus();
  }

  // A missing key stands for zeros. The work is in proportion to the smaller map.
  StatusOr<Handle> Plus(const VariantValue& other) const override {
    const auto& addend = static_cast<const MapValue&>(other);
    if (addend.size() > size()) return addend.Plus(*this);
    auto sum = std::make_shared<MapValue>(*this);
    for (const Entry* entry : addend.Entries()) {
      Tensor value = entry->value;
      RN_ASSIGN_OR_RETURN(const Entry* own, Find(entry->key));
      if (own != nullptr) {
        RN_ASSIGN_OR_RETURN(value, AddValues(own->value, value));
      }
      RN_RETURN_IF_ERROR(sum->Put(entry->key, value));
    }
    return sum;
  }

  StatusOr<Handle> Zeroed() const override { return std::make_shared<MapValue>(); }

 private:
  PersistentMap<Entry> entries_;
};

Status Empty(KernelContext& context) {
  context.set_output(0, Tensor::OfHandle(DType::kVariant, std::make_shared<MapValue>()));
  return OkStatus();
}

Status Size(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(const MapValue* map, ObjectIn<MapValue>(context.input(0)));
  context.set_output(0, Tensor::Scalar(static_cast<int32_t>(map->size())));
  return OkStatus();
}

Status Insert(KernelContext& context) {
  // The same value may be the map too, so it is held before that is taken.
  const Tensor key = context.input(1);
  const Tensor value = context.input(2);
  RN_ASSIGN_OR_RETURN(MapValue * map, ForwardObject<MapValue>(context));
  return map->Put(key, value);
}

Status Erase(KernelContext& context) {
  const Tensor key = context.input(1);
  RN_ASSIGN_OR_RETURN(MapValue * map, ForwardObject<MapValue>(context));
  return map->Erase(key);
}

Status HasKey(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(const MapValue* map, ObjectIn<MapValue>(context.input(0)));
  RN_ASSIGN_OR_RETURN(const MapValue::Entry* entry, map->Find(context.input(1)));
  context.set_output(0, Tensor::Scalar(entry != nullptr));
  return OkStatus();
}

Status Lookup(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(const MapValue* map, ObjectIn<MapValue>(context.input(0)));
  RN_ASSIGN_OR_RETURN(const MapValue::Entry* entry, map->Find(context.input(1)));
  RN_REQUIRE(entry != nullptr, "the map has no key ", SummarizeElements(context.input(1), 10));
  const Tensor& value = entry->value;
  RN_REQUIRE(value.dtype() == context.output_type(0), "the value is ", value, ", not ",
             context.output_type(0));
  context.set_output(0, value);
  return OkStatus();
}

Status StackKeys(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(const MapValue* map, ObjectIn<MapValue>(context.input(0)));
  RN_REQUIRE(map->size() > 0, "the map is empty");
  std::vector<const Tensor*> keys;
  for (const MapValue::Entry* entry : map->Entries()) {
    RN_REQUIRE(entry->key.dtype() == context.output_type(0), "a key is ", entry->key, ", not ",
               context.output_type(0));
    keys.push_back(&entry->key);
  }
  RN_ASSIGN_OR_RETURN(context.output(0), StackItems(context.output_type(0), {}, keys));
  return OkStatus();
}

void LookupGradient(GradientContext& context) {
  const Value empty = context.builder().Apply("EmptyTensorMap", {});
  context.Set(0, Apply("TensorMapInsert", {empty, context.input(1), context.gradient()}));
}

// The key is put in first, so that it is there to be erased.
void InsertGradient(GradientContext& context) {
  const Value key = context.input(1);
  const Value zeros = Apply("ZerosLike", {context.input(2)});
  const Value empty = context.builder().Apply("EmptyTensorMap", {});
  const Value with_key =
      Apply("AddN", {context.gradient(), Apply("TensorMapInsert", {empty, key, zeros})});
  const AttrMap attrs = context.attrs().Subset({"value_dtype"});
  context.Set(0, Apply("TensorMapErase", {with_key, key}, attrs));
  context.Set(2, Apply("TensorMapLookup", {with_key, key}, attrs));
}

constexpr std::string_view kKeyInputs = "input_handle: variant; key: key_dtype";
constexpr std::string_view kEntryAttrs = "key_dtype: type; value_dtype: type";

constexpr OpEntry kOps[] = {
    {.name = "EmptyTensorMap",
     .outputs = "handle: variant",
     .shape = ScalarShape,
     .kernel = KernelFrom<Empty>,
     .gradient = NoGradient},
    {.name = "TensorMapSize",
     .inputs = "input_handle: variant",
     .outputs = "size: int32",
     .shape = ScalarShape,
     .kernel = KernelFrom<Size>,
     .gradient = NoGradient},
    {.name = "TensorMapInsert",
     .inputs = "input_handle: variant; key: key_dtype; value: value_dtype",
     .outputs = "output_handle: variant",
     .attrs = kEntryAttrs,
     .shape = ScalarShape,
     .kernel = KernelFrom<Insert>,
     .gradient = InsertGradient},
    {.name = "TensorMapErase",
     .inputs = kKeyInputs,
     .outputs = "output_handle: variant",
     .attrs = kEntryAttrs,
     .shape = ScalarShape,
     .kernel = KernelFrom<Erase>,
     .gradient = PassGradient},
    {.name = "TensorMapHasKey",
     .inputs = kKeyInputs,
     .outputs = "has_key: bool",
     .attrs = "key_dtype: type",
     .shape = ScalarShape,
     .kernel = KernelFrom<HasKey>,
     .gradient = NoGradient},
    {.name = "TensorMapLookup",
     .inputs = kKeyInputs,
     .outputs = "value: value_dtype",
     .attrs = kEntryAttrs,
     .kernel = KernelFrom<Lookup>,
     .gradient = LookupGradient},
    {.name = "TensorMapStackKeys",
     .inputs = "input_handle: variant",
     .outputs = "keys: key_dtype",
     .attrs = "key_dtype: type",
     .kernel = KernelFrom<StackKeys>,
     .gradient = NoGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
