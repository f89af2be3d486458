#include "core/tensor/dtype.h"

#include <algorithm>

#include "core/base/text.h"

namespace runnel {
namespace {

constexpr std::string_view kNames[kNumDTypes] = {
    "invalid",
    "float",
    "double",
    "int32",
    "uint8",
    "int16",
    "int8",
    "string",
    "complex64",
    "int64",
    "bool",
    "qint8",
    "quint8",
    "qint32",
    "bfloat16",
    "qint16",
    "quint16",
    "uint16",
    "complex128",
    "half",
    "resource",
    "variant",
    "uint32",
    "uint64",
    "float8_e5m2",
    "float8_e4m3fn",
    "float8_e4m3fnuz",
    "float8_e4m3b11fnuz",
    "float8_e5m2fnuz",
    "int4",
    "uint4",
};

std::optional<DType> BaseTypeFromName(std::string_view name) {
  if (name == "float16") return DType::kHalf;
  if (name == "float32") return DType::kFloat;
  if (name == "float64") return DType::kDouble;
  const auto* found = std::ranges::find(kNames, name);
  if (found == std::end(kNames)) return std::nullopt;
  return static_cast<DType>(found - kNames);
}

}  // namespace

DType StorageType(DType type) {
  switch (type) {
    case DType::kQInt8:
      return DType::kInt8;
    case DType::kQUInt8:
      return DType::kUInt8;
    case DType::kQInt16:
      return DType::kInt16;
    case DType::kQUInt16:
      return DType::kUInt16;
    case DType::kQInt32:
      return DType::kInt32;
    default:
      return type;
  }
}

void AppendText(std::string& out, DType type) {
  if (type != DType::kInvalid && !IsValid(BaseType(type))) {
    out += StrCat("unknown type ", static_cast<int>(type));
    return;
  }
  out += kNames[static_cast<int>(BaseType(type))];
  if (IsRef(type)) out += "_ref";
}

void AppendText(std::string& out, DTypeSet types) {
  std::string_view lead;
  for (int i = 1; i < kNumDTypes; ++i) {
    if (!types.contains(static_cast<DType>(i))) continue;
    out += lead;
    out += kNames[i];
    lead = ", ";
  }
}

std::optional<DType> DTypeFromName(std::string_view name) {
  std::string lowered;
  if (name.starts_with("DT_")) {
    for (const char c : name.substr(3)) {
      lowered += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    }
    name = lowered;
  }
  if (!name.ends_with("_ref")) return BaseTypeFromName(name);
  name.remove_suffix(4);
  const std::optional<DType> base = BaseTypeFromName(name);
  return base && IsValid(*base) ? std::optional(RefTo(*base)) : std::nullopt;
}

}  // namespace runnel
