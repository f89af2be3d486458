// The functions of tensor.h that describe a tensor in text.
#include <algorithm>

#include "core/tensor/tensor.h"

namespace runnel {
namespace {

std::string ElementText(const Tensor& tensor, int64_t index) {
  constexpr DTypeSet kPrintable =
      kNumberTypes | kQuantizedTypes | kHandleTypes | DTypeSet{DType::kBool, DType::kString};
  std::string text = "?";
  Dispatch<kPrintable>(tensor.dtype(), [&]<typename T>() {
    const T& value = tensor.data<T>()[index];
    if constexpr (kIsComplex<T>) {
      text = StrCat("(", value.real(), ",", value.imag(), ")");
    } else if constexpr (std::is_same_v<T, Handle>) {
      text = StrCat("<", value ? value->kind() : "empty", ">");
    } else if constexpr (std::is_same_v<T, TString>) {
      text = value.view();
    } else {
      text = StrCat(static_cast<ComputeType<T>>(value));
    }
  }).IgnoreError();
  return text;
}

}  // namespace

void AppendText(std::string& out, const Tensor& tensor) {
  out += tensor.has_value() ? StrCat(tensor.dtype(), tensor.shape()) : "no value";
}

std::string SummarizeElements(const Tensor& tensor, int64_t limit) {
  const int64_t total = tensor.num_elements();
  const int64_t count = limit < 0 ? total : std::min(limit, total);
  const int rank = tensor.rank();
  const Shape strides = tensor.shape().Strides();
  std::string out(rank, '[');
  for (int64_t i = 0; i < count; ++i) {
    if (i > 0) {
      const auto rows_ended = std::count_if(strides.begin(), strides.end() - 1,
                                            [&](int64_t stride) { return i % stride == 0; });
      out += rows_ended == 0 ? " " : std::string(rows_ended, ']') + std::string(rows_ended, '[');
    }
    out += ElementText(tensor, i);
  }
  if (count < total) out += "...";
  return out + std::string(rank, ']');
}

}  // namespace runnel
