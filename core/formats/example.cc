// Walks the messages of proto/example.proto.
#include "core/formats/example.h"

#include <array>
#include <cstring>

#include "core/formats/wire.h"

namespace runnel {
namespace {

// The one field of Features, FeatureLists, FeatureList and the lists of values.
constexpr uint64_t kItemsField = 1;
constexpr uint64_t kKeyField = 1;
constexpr uint64_t kValueField = 2;
constexpr std::array kTypeOfFeatureField = {DType::kInvalid, DType::kString, DType::kFloat,
                                            DType::kInt64};

// Visits the fields of one number, until `visit` returns false.
template <typename Visit>
bool ForEachField(std::string_view message, uint64_t number, const Visit& visit) {
  wire::Field field;
  while (!message.empty()) {
    if (!wire::ReadField(message, field) || (field.number == number && !visit(field))) return false;
  }
  return true;
}

bool IsDelimited(const wire::Field& field) { return field.type == wire::Type::kDelimited; }

// Adds the number of values in one field of a list. Numbers may be packed or one to a field.
bool CountValues(DType type, const wire::Field& field, int64_t& count) {
  if (type == DType::kString) {
    ++count;
    return IsDelimited(field);
  }
  if (type == DType::kFloat) {
    count += static_cast<int64_t>(field.bytes.size() / sizeof(float));
    return (IsDelimited(field) || field.type == wire::Type::kFixed32) &&
           field.bytes.size() % sizeof(float) == 0;
  }
  uint64_t value = 0;
  for (std::string_view packed = field.bytes; !packed.empty(); ++count) {
    if (!wire::ReadVarint(packed, value)) return false;
  }
  return IsDelimited(field) || field.type == wire::Type::kVarint;
}

}  // namespace

bool ForEachExampleEntry(std::string_view example, ExampleSection section,
                         FunctionRef<void(std::string_view key, std::string_view value)> visit) {
  const auto visit_entry = [&](const wire::Field& entry) {
    if (!IsDelimited(entry)) return false;
    std::string_view key;
    std::string_view value;
    wire::Field field;
    for (std::string_view rest = entry.bytes; !rest.empty();) {
      if (!wire::ReadField(rest, field) || !IsDelimited(field)) return false;
      if (field.number == kKeyField) key = field.bytes;
      if (field.number == kValueField) value = field.bytes;
    }
    visit(key, value);
    return true;
  };
  // Concatenated examples are one example, so a section can occur more than once.
  return ForEachField(example, static_cast<uint64_t>(section), [&](const wire::Field& map) {
    return !IsDelimited(map) || ForEachField(map.bytes, kItemsField, visit_entry);
  });
}

bool ForEachListStep(std::string_view feature_list, FunctionRef<void(std::string_view)> visit) {
  return ForEachField(feature_list, kItemsField, [&](const wire::Field& step) {
    if (IsDelimited(step)) visit(step.bytes);
    return IsDelimited(step);
  });
}

std::optional<Feature> Feature::Parse(std::string_view bytes) {
  Feature feature;
  wire::Field list;
  while (!bytes.empty()) {
    if (!wire::ReadField(bytes, list) || !IsDelimited(list) ||
        list.number >= kTypeOfFeatureField.size()) {
      return std::nullopt;
    }
    feature.dtype_ = kTypeOfFeatureField[list.number];
    feature.list_ = list.bytes;
  }
  const bool well_formed = ForEachField(feature.list_, kItemsField, [&](const wire::Field& field) {
    return CountValues(feature.dtype_, field, feature.size_);
  });
  return well_formed ? std::optional(feature) : std::nullopt;
}

void Feature::CopyTo(Tensor& tensor, int64_t start) const {
  ForEachField(list_, kItemsField, [&](wire::Field field) {
    if (dtype_ == DType::kString) {
      tensor.data<TString>()[start++] = field.bytes;
    } else if (dtype_ == DType::kFloat) {
      std::memcpy(tensor.data<float>() + start, field.bytes.data(), field.bytes.size());
      start += static_cast<int64_t>(field.bytes.size() / sizeof(float));
    } else {
      for (uint64_t value = 0; wire::ReadVarint(field.bytes, value);) {
        tensor.data<int64_t>()[start++] = static_cast<int64_t>(value);
      }
    }
    return true;
  });
}

}  // namespace runnel
