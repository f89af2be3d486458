#include "tools/runnel/array.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>

#include "tools/runnel/text.h"

namespace runnel::command {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64);

// NumPy's own types come first. The 8-bit floating-point types appear as their bytes.
constexpr ElementType kTypes[] = {
    {TF_BOOL, "bool", 'b'},
    {TF_INT8, "int8", 'i'},
    {TF_INT16, "int16", 'i'},
    {TF_INT32, "int32", 'i'},
    {TF_INT64, "int64", 'i'},
    {TF_UINT8, "uint8", 'u'},
    {TF_UINT16, "uint16", 'u'},
    {TF_UINT32, "uint32", 'u'},
    {TF_UINT64, "uint64", 'u'},
    {TF_HALF, "float16", 'f'},
    {TF_FLOAT, "float32", 'f'},
    {TF_DOUBLE, "float64", 'f'},
    {TF_COMPLEX64, "complex64", 'c'},
    {TF_COMPLEX128, "complex128", 'c'},
    {TF_STRING, "string", 'S'},
    {TF_BFLOAT16, "bfloat16", 'f'},
    {TF_QINT8, "qint8", 'i'},
    {TF_QINT16, "qint16", 'i'},
    {TF_QINT32, "qint32", 'i'},
    {TF_QUINT8, "quint8", 'u'},
    {TF_QUINT16, "quint16", 'u'},
    {TF_INT4, "int4", 'i'},
    {TF_UINT4, "uint4", 'u'},
    {TF_FLOAT8_E5M2, "float8_e5m2", 'u'},
    {TF_FLOAT8_E4M3FN, "float8_e4m3fn", 'u'},
    {TF_FLOAT8_E4M3FNUZ, "float8_e4m3fnuz", 'u'},
    {TF_FLOAT8_E4M3B11FNUZ, "float8_e4m3b11fnuz", 'u'},
    {TF_FLOAT8_E5M2FNUZ, "float8_e5m2fnuz", 'u'},
    {TF_RESOURCE, "resource", 'O'},
    {TF_VARIANT, "variant", 'O'},
};
constexpr ElementType kUnknownType = {TF_DataType{}, "unknown", 'O'};

// The upper half of a float, rounded to nearest, ties to even.
struct BFloat16 {
  explicit BFloat16(long double value) {
    const auto wide = std::bit_cast<uint32_t>(static_cast<float>(value));
    bits = std::isnan(value) ? 0x7fc0 : (wide + 0x7fff + (wide >> 16 & 1)) >> 16;
  }
  explicit operator long double() const { return std::bit_cast<float>(uint32_t{bits} << 16); }

  uint16_t bits;
};

// Returns visit(data), with `data` pointing to the elements, or to the parts of complex ones.
template <typename Visitor>
auto WithParts(const Array& array, const Visitor& visit) {
  void* data = TF_TensorData(array.get());
  const ElementType& type = array.type();
  const size_t size = TF_DataTypeSize(type.dtype) / (type.kind == 'c' ? 2 : 1);
  if (type.dtype == TF_BFLOAT16) return visit(static_cast<BFloat16*>(data));
  if (type.kind == 'f' || type.kind == 'c') {
    if (size == 2) return visit(static_cast<_Float16*>(data));
    return size == 4 ? visit(static_cast<float*>(data)) : visit(static_cast<double*>(data));
  }
  const bool is_signed = type.kind == 'i';
  switch (size) {
    case 1:
      return is_signed ? visit(static_cast<int8_t*>(data)) : visit(static_cast<uint8_t*>(data));
    case 2:
      return is_signed ? visit(static_cast<int16_t*>(data)) : visit(static_cast<uint16_t*>(data));
    case 4:
      return is_signed ? visit(static_cast<int32_t*>(data)) : visit(static_cast<uint32_t*>(data));
    case 8:
      return is_signed ? visit(static_cast<int64_t*>(data)) : visit(static_cast<uint64_t*>(data));
    default:
      throw Failure("a tensor of type ", type.name, " holds no numbers");
  }
}

// Whether it fits.
template <typename T>
bool Store(long double value, T& part) {
  if constexpr (std::integral<T>) {
    if (!(value >= std::numeric_limits<T>::min() && value <= std::numeric_limits<T>::max())) {
      return false;
    }
  }
  part = static_cast<T>(value);
  if constexpr (std::integral<T>) return part == value;
  return std::isinf(static_cast<long double>(part)) == std::isinf(value);
}

TF_TString* StringsOf(const TF_Tensor* tensor) {
  return static_cast<TF_TString*>(TF_TensorData(tensor));
}

void DeleteWithStrings(TF_Tensor* tensor) {
  for (TF_TString& text : std::span(StringsOf(tensor), TF_TensorElementCount(tensor)))
    TF_StringDealloc(&text);
  TF_DeleteTensor(tensor);
}

// Null if it is too large.
TF_Tensor* Allocate(TF_DataType dtype, const Dims& dims) {
  size_t size = dtype == TF_STRING ? sizeof(TF_TString) : TF_DataTypeSize(dtype);
  for (const int64_t dim : dims) {
    if (__builtin_mul_overflow(size, dim, &size)) return nullptr;
  }
  return TF_AllocateTensor(dtype, dims.data(), static_cast<int>(dims.size()), size);
}

}  // namespace

const ElementType& TypeOf(TF_DataType dtype) {
  const auto* found = std::ranges::find(kTypes, dtype, &ElementType::dtype);
  return found != std::end(kTypes) ? *found : kUnknownType;
}

const ElementType* FindType(char kind, size_t size) {
  for (const ElementType& type : kTypes) {
    if (type.kind == kind && size > 0 && TF_DataTypeSize(type.dtype) == size) return &type;
  }
  return nullptr;
}

std::string Describe(TF_DataType dtype, std::span<const int64_t> dims) {
  std::vector<std::string> lengths;
  for (const int64_t dim : dims) lengths.push_back(dim < 0 ? "?" : Concat(dim));
  return Concat(TypeOf(dtype).name, "[", Join(lengths, ","), "]");
}

std::string PositionOf(int64_t index, const Dims& dims) {
  std::vector<std::string> indices(dims.size());
  for (size_t axis = dims.size(); axis-- > 0; index /= dims[axis])
    indices[axis] = Concat(index % dims[axis]);
  return Concat("[", Join(indices, ","), "]");
}

Array::Array(TF_DataType dtype, const Dims& dims)
    : tensor_(Allocate(dtype, dims), dtype == TF_STRING ? DeleteWithStrings : TF_DeleteTensor) {
  if (tensor_ == nullptr) throw Failure("cannot make a tensor of ", Describe(dtype, dims));
  if (dtype != TF_STRING) std::ranges::fill(bytes(), 0);
}

Array::Array(TF_DataType dtype, const Dims& dims, std::string_view bytes,
             std::shared_ptr<void> owner)
    : Array(TF_NewTensor(
          dtype, dims.data(), static_cast<int>(dims.size()), const_cast<char*>(bytes.data()),
          bytes.size(),
          [](void*, size_t, void* held) { delete static_cast<std::shared_ptr<void>*>(held); },
          new std::shared_ptr<void>(std::move(owner)))) {
  if (tensor_ == nullptr) throw Failure("cannot make a tensor of ", Describe(dtype, dims));
}

Dims Array::dims() const {
  Dims dims(TF_NumDims(get()));
  for (int axis = 0; axis < std::ssize(dims); ++axis) dims[axis] = TF_Dim(get(), axis);
  return dims;
}

std::span<char> Array::bytes() const {
  return {static_cast<char*>(TF_TensorData(get())), TF_TensorByteSize(get())};
}

Number Array::NumberAt(int64_t index) const {
  const bool is_complex = type().kind == 'c';
  return WithParts(*this, [&](const auto* parts) {
    const auto part = [&](int64_t at) { return static_cast<long double>(parts[at]); };
    return is_complex ? Number{part(2 * index), part(2 * index + 1)} : Number{part(index)};
  });
}

void Array::Set(int64_t index, Number value) {
  const char kind = type().kind;
  const bool fits = WithParts(*this, [&](auto* parts) {
    if (kind == 'c')
      return Store(value.real, parts[2 * index]) && Store(value.imaginary, parts[2 * index + 1]);
    return value.imaginary == 0 && (kind != 'b' || value.real <= 1) &&
           Store(value.real, parts[index]);
  });
  if (fits) return;
  throw Failure(type().name, " cannot hold element ", PositionOf(index, dims()), ", which is ",
                value.imaginary != 0 ? "complex" : NumberText(value.real, TF_DOUBLE));
}

std::string_view Array::StringAt(int64_t index) const {
  const TF_TString* text = StringsOf(get()) + index;
  return {TF_StringGetDataPointer(text), TF_StringGetSize(text)};
}

void Array::Set(int64_t index, std::string_view value) {
  TF_StringCopy(StringsOf(get()) + index, value.data(), value.size());
  if (StringAt(index).size() != value.size()) throw std::bad_alloc();
}

Array Array::As(TF_DataType dtype) const {
  Array converted(dtype, dims());
  const char kind = converted.type().kind;
  // Real numbers go a block at a time. What is left after a number that does not fit goes through
  // Set, which says why.
  int64_t done = 0;
  for (bool fits = kind != 'c' && kind != 'b' && type().kind != 'c'; fits && done < size();) {
    long double block[256];
    const int64_t count = std::min(std::ssize(block), size() - done);
    WithParts(*this, [&](const auto* parts) {
      for (int64_t i = 0; i < count; ++i) block[i] = static_cast<long double>(parts[done + i]);
    });
    fits = WithParts(converted, [&](auto* parts) {
      int64_t i = 0;
      while (i < count && Store(block[i], parts[done + i])) ++i;
      return i == count;
    });
    if (fits) done += count;
  }
  for (int64_t i = done; i < size(); ++i) converted.Set(i, NumberAt(i));
  return converted;
}

std::string NumberText(long double value, TF_DataType dtype) {
  const char kind = TypeOf(dtype).kind;
  if (kind == 'i') return Concat(static_cast<int64_t>(value));
  if (kind == 'u') return Concat(static_cast<uint64_t>(value));
  if (kind == 'b') return value != 0 ? "true" : "false";
  if (std::isnan(value)) return "nan";
  char digits[32];
  const bool is_wide = dtype == TF_DOUBLE || dtype == TF_COMPLEX128;
  return {digits, is_wide ? std::to_chars(digits, std::end(digits), static_cast<double>(value)).ptr
                          : std::to_chars(digits, std::end(digits), static_cast<float>(value)).ptr};
}

}  // namespace runnel::command
