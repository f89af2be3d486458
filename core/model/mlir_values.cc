#include "core/model/mlir_values.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "core/formats/tensor_proto.h"
#include "core/formats/text_format.h"

namespace runnel {
namespace {

// More numbers than this are written as their bytes.
constexpr int64_t kMaxSpelledNumbers = 64;

struct TypeSpelling {
  DType type;
  std::string_view plain;      // Empty if it is the dialect's own, under the name of the DType.
  std::string_view reference;  // Without "ref". Empty if it is the name of the DType.
};
constexpr TypeSpelling kSpellings[] = {
    {DType::kFloat, "f32", "f32"},
    {DType::kDouble, "f64", "f64"},
    {DType::kHalf, "f16"},
    {DType::kBFloat16, "bf16"},
    {DType::kBool, "i1"},
    {DType::kInt4, "i4"},
    {DType::kInt8, "i8"},
    {DType::kInt16, "i16"},
    {DType::kInt32, "i32"},
    {DType::kInt64, "i64"},
    {DType::kUInt4, "ui4"},
    {DType::kUInt8, "ui8"},
    {DType::kUInt16, "ui16"},
    {DType::kUInt32, "ui32"},
    {DType::kUInt64, "ui64"},
    {DType::kComplex64, "complex<f32>"},
    {DType::kComplex128, "complex<f64>"},
    {DType::kFloat8E5M2, "f8E5M2", "float8e5m2"},
    {DType::kFloat8E4M3FN, "f8E4M3FN", "float8e4m3fn"},
    {DType::kFloat8E4M3FNUZ, "f8E4M3FNUZ", "float8e4m3fnuz"},
    {DType::kFloat8E4M3B11FNUZ, "f8E4M3B11FNUZ", "float8e4m3b11fnuz"},
    {DType::kFloat8E5M2FNUZ, "f8E5M2FNUZ", "float8e5m2fnuz"},
};

std::string Hex(std::string_view bytes) {
  return absl::AsciiStrToUpper(absl::BytesToHexString(bytes));
}

// A literal needs a point, and what is not finite is written as its bits.
template <typename T>
std::string FloatLiteral(T value) {
  if (!std::isfinite(value)) {
    std::string bytes(reinterpret_cast<const char*>(&value), sizeof value);
    std::ranges::reverse(bytes);
    return "0x" + Hex(bytes);
  }
  std::string text = StrCat(value);
  if (text.find('.') == std::string::npos) text.insert(std::min(text.find('e'), text.size()), ".0");
  return text;
}

std::string Dimensions(const PartialShape& shape) {
  if (!shape.has_rank()) return "*";
  std::vector<std::string> dims;
  for (const int64_t dim : shape.dims()) dims.push_back(dim < 0 ? "?" : StrCat(dim));
  return StrJoin(dims, "x");
}

std::string ElementLiteral(const Tensor& tensor, int64_t index) {
  switch (tensor.dtype()) {
    case DType::kString:
      return MlirString(tensor.data<TString>()[index].view());
    case DType::kBool:
      return StrCat(tensor.bytes()[index] != 0);
    case DType::kFloat:
      return FloatLiteral(tensor.data<float>()[index]);
    case DType::kDouble:
      return FloatLiteral(tensor.data<double>()[index]);
    case DType::kUInt64:
      return StrCat(tensor.data<uint64_t>()[index]);
    default:
      return StrCat(IntAt(tensor, index));
  }
}

std::string NestedLiterals(const Tensor& tensor) {
  const Shape strides = tensor.shape().Strides();
  std::string text(tensor.rank(), '[');
  for (int64_t i = 0; i < tensor.num_elements(); ++i) {
    if (i > 0) {
      const auto rows_ended = std::count_if(strides.begin(), strides.end() - 1,
                                            [&](int64_t stride) { return i % stride == 0; });
      text += std::string(rows_ended, ']') + ", " + std::string(rows_ended, '[');
    }
    text += ElementLiteral(tensor, i);
  }
  return text + std::string(tensor.rank(), ']');
}

bool IsOneValueRepeated(const Tensor& tensor) {
  const size_t size = ElementSize(tensor.dtype());
  return IsPlain(tensor.dtype()) &&
         std::memcmp(tensor.bytes(), tensor.bytes() + size, tensor.byte_size() - size) == 0;
}

std::string DenseElements(const Tensor& tensor) {
  constexpr DTypeSet kNeverAsBytes = {DType::kString, DType::kBool};
  if (tensor.num_elements() == 0) return "";
  const Tensor shown = IsOneValueRepeated(tensor) ? tensor.View(0, Shape()) : tensor;
  const bool is_spelled = kNeverAsBytes.contains(shown.dtype()) ||
                          ((kIntegerTypes | kFloatAndDouble).contains(shown.dtype()) &&
                           shown.num_elements() <= kMaxSpelledNumbers);
  return is_spelled ? NestedLiterals(shown)
                    : StrCat("\"0x", Hex({shown.bytes(), shown.byte_size()}), "\"");
}

std::string TensorAttribute(const Tensor& tensor) {
  const std::string type = MlirTensorType(MlirElementType(tensor.dtype()), tensor.shape());
  if (!(kQuantizedTypes | kHandleTypes).contains(tensor.dtype()))
    return StrCat("dense<", DenseElements(tensor), "> : ", type);
  // The dialect keeps what MLIR has no literal for as the text of a TensorProto.
  const StatusOr<std::string> proto = BinaryToText("TensorProto", SerializeTensorProto(tensor));
  ThrowIfError(proto.status());
  return StrCat("#tf_type<tensor_proto : \"0x", Hex("tftensor$" + *proto), "\"> : ", type);
}

// Element `index` of a list.
AttrValue ItemOf(const AttrValue& list, size_t index) {
  switch (list.kind()) {
    case AttrKind::kInt:
      return list.AsInts()[index];
    case AttrKind::kFloat:
      return list.AsFloats()[index];
    case AttrKind::kBool:
      return static_cast<bool>(list.AsBools()[index]);
    case AttrKind::kType:
      return list.AsTypes()[index];
    case AttrKind::kShape:
      return list.AsShapes()[index];
    case AttrKind::kTensor:
      return list.AsTensors()[index];
    case AttrKind::kFunction:
      return list.AsFunctions()[index];
    default:
      return list.AsStrings()[index];
  }
}

}  // namespace

std::string MlirString(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    if (absl::ascii_isprint(letter) && letter != '"' && letter != '\\') {
      quoted += letter;
    } else {
      quoted += "\\" + Hex({&letter, 1});
    }
  }
  return quoted + "\"";
}

std::string MlirElementType(DType type) {
  if (!IsValid(BaseType(type))) return "none";
  const auto* spelling = std::ranges::find(kSpellings, BaseType(type), &TypeSpelling::type);
  const bool is_listed = spelling != std::end(kSpellings);
  if (!IsRef(type)) return is_listed ? std::string(spelling->plain) : StrCat("!tf_type.", type);
  return is_listed && !spelling->reference.empty() ? StrCat("!tf_type.", spelling->reference, "ref")
                                                   : StrCat("!tf_type.", BaseType(type), "ref");
}

std::string MlirTensorType(std::string_view element_type, const PartialShape& shape) {
  return StrCat("tensor<", Dimensions(shape), shape.rank() == 0 ? "" : "x", element_type, ">");
}

std::string MlirAttribute(const AttrValue& value,
                          FunctionRef<std::string(const FunctionValue&)> symbol_of) {
  if (value.is_list()) {
    std::vector<std::string> items;
    items.reserve(value.list_size());
    for (int64_t i = 0; i < value.list_size(); ++i)
      items.push_back(MlirAttribute(ItemOf(value, i), symbol_of));
    return StrCat("[", StrJoin(items), "]");
  }
  switch (value.kind()) {
    case AttrKind::kInt:
      return StrCat(value.AsInt());
    case AttrKind::kFloat:
      return FloatLiteral(value.AsFloat()) + " : f32";
    case AttrKind::kBool:
      return StrCat(value.AsBool());
    case AttrKind::kType:
      return MlirElementType(value.AsType());
    case AttrKind::kShape:
      return StrCat("#tf_type.shape<", Dimensions(value.AsShape()), ">");
    case AttrKind::kTensor:
      return TensorAttribute(value.AsTensor());
    case AttrKind::kFunction:
      return symbol_of(value.AsFunction());
    case AttrKind::kNone:
      return "unit";
    default:
      return MlirString(value.AsString());
  }
}

}  // namespace runnel
