// Reading, converting and comparing the tensors of op tests.

#include "kernels/testing/value.h"

#include <bit>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <stdexcept>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "tensorflow/c/tf_tstring.h"

namespace runnel::optest {
namespace {

template <typename T>
Number Load(const void* data, size_t index) {
  return static_cast<const T*>(data)[index];
}

template <typename T>
void Store(void* data, size_t index, Number number) {
  static_cast<T*>(data)[index] = static_cast<T>(number);
}

Number LoadBfloat16(const void* data, size_t index) {
  return std::bit_cast<float>(uint32_t{static_cast<const uint16_t*>(data)[index]} << 16);
}

void StoreBfloat16(void* data, size_t index, Number number) {
  const auto bits = std::bit_cast<uint32_t>(static_cast<float>(number));
  static_cast<uint16_t*>(data)[index] = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

struct Format {
  TF_DataType dtype;
  std::string_view name;
  Number (*load)(const void* data, size_t index) = nullptr;
  void (*store)(void* data, size_t index, Number number) = nullptr;
  double tolerance = 0;
  int parts = 1;
};

constexpr Format kFormats[] = {
    {TF_FLOAT, "float", Load<float>, Store<float>, 1e-5},
    {TF_DOUBLE, "double", Load<double>, Store<double>, 1e-7},
    {TF_HALF, "half", Load<_Float16>, Store<_Float16>, 4e-3},
    {TF_BFLOAT16, "bfloat16", LoadBfloat16, StoreBfloat16, 2e-2},
    {TF_COMPLEX64, "complex64", Load<float>, Store<float>, 1e-5, 2},
    {TF_COMPLEX128, "complex128", Load<double>, Store<double>, 1e-7, 2},
    {TF_BOOL, "bool", Load<uint8_t>, Store<bool>},
    {TF_INT8, "int8", Load<int8_t>, Store<int8_t>},
    {TF_INT16, "int16", Load<int16_t>, Store<int16_t>},
    {TF_INT32, "int32", Load<int32_t>, Store<int32_t>},
    {TF_INT64, "int64", Load<int64_t>, Store<int64_t>},
    {TF_UINT8, "uint8", Load<uint8_t>, Store<uint8_t>},
    {TF_UINT16, "uint16", Load<uint16_t>, Store<uint16_t>},
    {TF_UINT32, "uint32", Load<uint32_t>, Store<uint32_t>},
    {TF_UINT64, "uint64", Load<uint64_t>, Store<uint64_t>},
    {TF_QINT8, "qint8", Load<int8_t>, Store<int8_t>},
    {TF_QINT16, "qint16", Load<int16_t>, Store<int16_t>},
    {TF_QINT32, "qint32", Load<int32_t>, Store<int32_t>},
    {TF_QUINT8, "quint8", Load<uint8_t>, Store<uint8_t>},
    {TF_QUINT16, "quint16", Load<uint16_t>, Store<uint16_t>},
    {TF_FLOAT8_E5M2, "float8_e5m2", Load<uint8_t>, Store<uint8_t>},
    {TF_FLOAT8_E4M3FN, "float8_e4m3fn", Load<uint8_t>, Store<uint8_t>},
    {TF_STRING, "string"},
    {TF_RESOURCE, "resource"},
    {TF_VARIANT, "variant"},
};

const Format& FormatOf(TF_DataType dtype) {
  for (const Format& format : kFormats) {
    if (format.dtype == dtype) return format;
  }
  throw std::runtime_error(absl::StrCat("unexpected dtype ", dtype));
}

size_t ElementCount(const std::vector<int64_t>& dims) {
  size_t count = 1;
  for (int64_t dim : dims) count *= dim;
  return count;
}

// SplitMix64, scaled to [0, 1).
Number NextRandom(uint64_t& state) {
  uint64_t bits = state += 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return std::ldexp(static_cast<Number>(bits ^ bits >> 31), -64);
}

// The tensor term that `3`, `"text"` or `[0.5, 1]` stands for.
Term ExpandShorthand(const Term& term) {
  Term tensor = {.kind = Term::Kind::kTensor, .text = "int32", .items = {term}, .has_values = true};
  if (term.kind == Term::Kind::kList) {
    tensor.items = term.items;
    tensor.dims = {std::ssize(term.items)};
  }
  for (const Term& item : tensor.items) {
    if (item.kind == Term::Kind::kString) {
      tensor.text = "string";
    } else if (item.IsWord("true") || item.IsWord("false")) {
      tensor.text = "bool";
    } else if (item.text.find_first_not_of("-0123456789") != std::string::npos) {
      tensor.text = "float";
    }
  }
  return tensor;
}

// `generator` is `iota` or `random`, with or without arguments.
std::vector<Number> Generate(const Term& generator, const Format& format, size_t count,
                             uint64_t seed) {
  const auto argument = [&](size_t index, Number otherwise) {
    return index < generator.items.size() ? ToNumber(generator.items[index]) : otherwise;
  };
  const bool is_inexact = IsInexact(format.dtype);
  std::vector<Number> numbers(count * format.parts);
  if (generator.text == "iota") {
    for (size_t i = 0; i < count; ++i)
      numbers[i * format.parts] = argument(0, 0) + argument(1, 1) * i;
    return numbers;
  }
  const Number low = argument(0, is_inexact ? -1 : 0);
  const Number high = argument(1, is_inexact ? 1 : format.dtype == TF_BOOL ? 2 : 10);
  for (Number& number : numbers) {
    number = low + (high - low) * NextRandom(seed);
    if (!is_inexact) number = std::floor(number);
  }
  return numbers;
}

void AppendElement(const Term& item, const std::string& temp_folder, Value& value) {
  if (value.dtype == TF_STRING) {
    if (item.kind != Term::Kind::kString) throw std::runtime_error(item.text + " is not a string");
    value.strings.push_back(absl::StrReplaceAll(item.text, {{"$TMP", temp_folder}}));
    return;
  }
  const bool is_complex = FormatOf(value.dtype).parts == 2;
  const bool is_pair = is_complex && item.kind == Term::Kind::kCall && item.items.size() == 2;
  value.numbers.push_back(ToNumber(is_pair ? item.items[0] : item));
  if (is_complex) value.numbers.push_back(is_pair ? ToNumber(item.items[1]) : 0);
}

bool IsClose(Number actual, Number expected, double tolerance) {
  if (std::isnan(expected)) return std::isnan(actual);
  if (tolerance == 0 || std::isinf(expected)) {
    return actual == expected && std::signbit(actual) == std::signbit(expected);
  }
  return std::abs(actual - expected) <= tolerance * (std::abs(expected) + 0.1);
}

std::string ElementText(const Value& value, size_t index) {
  if (value.dtype == TF_STRING)
    return absl::StrCat("\"", absl::CEscape(value.strings[index]), "\"");
  const Format& format = FormatOf(value.dtype);
  const auto part = [&](int which) {
    char text[40];
    std::snprintf(text, sizeof text, "%.*Lg", format.tolerance > 0 ? 9 : 20,
                  value.numbers[index * format.parts + which]);
    return std::string(text);
  };
  return format.parts == 1 ? part(0) : absl::StrCat("(", part(0), ", ", part(1), ")");
}

std::string ValueText(const Value& value) {
  constexpr size_t kMostShown = 48;
  const Format& format = FormatOf(value.dtype);
  const size_t count = value.strings.size() + value.numbers.size() / format.parts;
  std::string text = absl::StrCat(format.name, ShapeText(value.dims), "{");
  for (size_t i = 0; i < std::min(count, kMostShown); ++i) {
    absl::StrAppend(&text, i > 0 ? ", " : "", ElementText(value, i));
  }
  return text + (count > kMostShown ? ", ...}" : "}");
}

}  // namespace

Number ToNumber(const Term& term) {
  if (term.IsWord("true") || term.IsWord("false")) return term.IsWord("true");
  char* end = nullptr;
  const Number number = std::strtold(term.text.c_str(), &end);
  if (term.kind != Term::Kind::kWord || *end != '\0') {
    throw std::runtime_error(
        absl::StrCat("'", term.text, "' is neither a number nor a known name"));
  }
  return number;
}

TF_DataType ToDType(const Term& term) {
  for (const Format& format : kFormats) {
    if (format.name == term.text) return format.dtype;
  }
  throw std::runtime_error(absl::StrCat("'", term.text, "' is not a dtype"));
}

StaticShape ToShape(const Term& term) {
  if (term.IsWord("unknown")) return std::nullopt;
  if (term.kind != Term::Kind::kList) throw std::runtime_error(term.text + " is not a shape");
  std::vector<int64_t> dims;
  for (const Term& dim : term.items) dims.push_back(dim.IsWord("?") ? -1 : ToNumber(dim));
  return dims;
}

Value ToValue(const Term& term, uint64_t seed, const std::string& temp_folder) {
  if (term.kind != Term::Kind::kTensor) return ToValue(ExpandShorthand(term), seed, temp_folder);
  Value value = {.dtype = ToDType(term), .dims = term.dims};
  const size_t count = ElementCount(term.dims);
  const Term first =
      term.has_values && !term.items.empty() ? term.items[0] : Term{.text = "random"};
  if (term.has_values && term.items.size() != count && term.items.size() != 1) {
    throw std::runtime_error(absl::StrCat(term.text, ShapeText(term.dims), " needs ", count,
                                          " values, not ", term.items.size()));
  }
  if (first.kind == Term::Kind::kString || (first.text != "iota" && first.text != "random")) {
    for (size_t i = 0; i < count; ++i) {
      AppendElement(term.items[i % term.items.size()], temp_folder, value);
    }
    return value;
  }
  value.numbers = Generate(first, FormatOf(value.dtype), count, seed);
  if (value.dtype == TF_STRING) {
    for (Number number : value.numbers) value.strings.push_back(absl::StrCat(int64_t(number)));
    value.numbers.clear();
  }
  return value;
}

Value RandomValue(TF_DataType dtype, const std::vector<int64_t>& dims, uint64_t seed) {
  return {dtype, dims, Generate({.text = "random"}, FormatOf(dtype), ElementCount(dims), seed)};
}

TensorPointer ToTensor(const Value& value) {
  const size_t count = ElementCount(value.dims);
  if (value.dtype == TF_STRING) {
    auto* strings = new TF_TString[count];
    for (size_t i = 0; i < count; ++i) {
      TF_StringInit(&strings[i]);
      TF_StringCopy(&strings[i], value.strings[i].data(), value.strings[i].size());
    }
    const auto release = [](void* data, size_t size, void*) {
      auto* owned = static_cast<TF_TString*>(data);
      for (size_t i = 0; i < size / sizeof(TF_TString); ++i) TF_StringDealloc(&owned[i]);
      delete[] owned;
    };
    return {TF_NewTensor(TF_STRING, value.dims.data(), value.dims.size(), strings,
                         count * sizeof(TF_TString), release, nullptr),
            TF_DeleteTensor};
  }
  const Format& format = FormatOf(value.dtype);
  if (format.store == nullptr) throw std::runtime_error("only ops make resources and variants");
  TensorPointer tensor(TF_AllocateTensor(value.dtype, value.dims.data(), value.dims.size(),
                                         count * TF_DataTypeSize(value.dtype)),
                       TF_DeleteTensor);
  void* data = TF_TensorData(tensor.get());
  for (size_t i = 0; i < value.numbers.size(); ++i) format.store(data, i, value.numbers[i]);
  return tensor;
}

Value FromTensor(const TF_Tensor* tensor) {
  Value value = {.dtype = TF_TensorType(tensor)};
  for (int i = 0; i < TF_NumDims(tensor); ++i) value.dims.push_back(TF_Dim(tensor, i));
  const Format& format = FormatOf(value.dtype);
  const void* data = TF_TensorData(tensor);
  for (size_t i = 0, count = ElementCount(value.dims) * format.parts; i < count; ++i) {
    if (value.dtype == TF_STRING) {
      const TF_TString* string = static_cast<const TF_TString*>(data) + i;
      value.strings.emplace_back(TF_StringGetDataPointer(string), TF_StringGetSize(string));
    } else if (format.load != nullptr) {
      value.numbers.push_back(format.load(data, i));
    }
  }
  return value;
}

bool IsInexact(TF_DataType dtype) { return FormatOf(dtype).tolerance > 0; }

std::string Difference(const Value& actual, const Value& expected,
                       std::optional<double> tolerance) {
  const auto both = [&] {
    return absl::StrCat("\n  got      ", ValueText(actual), "\n  expected ", ValueText(expected));
  };
  const auto at = [&](size_t index) {
    return absl::StrCat("element ", index, " is ", ElementText(actual, index), ", not ",
                        ElementText(expected, index), both());
  };
  if (actual.dtype != expected.dtype) return "the dtype differs" + both();
  if (actual.dims != expected.dims) return "the shape differs" + both();
  for (size_t i = 0; i < expected.strings.size(); ++i) {
    if (actual.strings[i] != expected.strings[i]) return at(i);
  }
  const Format& format = FormatOf(actual.dtype);
  for (size_t i = 0; i < expected.numbers.size(); ++i) {
    if (!IsClose(actual.numbers[i], expected.numbers[i], tolerance.value_or(format.tolerance))) {
      return at(i / format.parts);
    }
  }
  return "";
}

std::string ShapeText(const StaticShape& shape) {
  if (!shape) return "unknown";
  std::string text;
  for (int64_t dim : *shape) {
    absl::StrAppend(&text, text.empty() ? "" : ", ", dim < 0 ? "?" : absl::StrCat(dim));
  }
  return absl::StrCat("[", text, "]");
}

}  // namespace runnel::optest
