// The functions of tensor.h that convert between element types.
#include <algorithm>
#include <limits>

#include "core/tensor/tensor.h"

namespace runnel {
namespace {

constexpr DTypeSet kConvertibleTypes = kNumberTypes | DTypeSet{DType::kBool};

template <typename To, typename From>
To Convert(From value) {
  if constexpr (std::is_same_v<To, bool>) {
    return static_cast<ComputeType<From>>(value) != ComputeType<From>{};
  } else if constexpr (kIsComplex<From> && kIsComplex<To>) {
    return static_cast<To>(value);
  } else if constexpr (kIsComplex<From>) {
    return Convert<To>(value.real());
  } else if constexpr (kIsComplex<To>) {
    return static_cast<typename To::value_type>(value);
  } else if constexpr (std::is_integral_v<To> && !std::is_integral_v<From>) {
    // Out of range is undefined in C++. Going through int64_t makes narrow types wrap.
    const double real = value;
    if (std::is_same_v<To, uint64_t> && real >= 0x1p63 && real < 0x1p64)
      return static_cast<To>(real);
    const bool fits = std::is_same_v<To, int32_t> ? real > -0x1p31 - 1 && real < 0x1p31
                                                  : real >= -0x1p63 && real < 0x1p63;
    return fits ? static_cast<To>(static_cast<int64_t>(real)) : std::numeric_limits<To>::min();
  } else {
    return static_cast<To>(static_cast<ComputeType<To>>(value));
  }
}

template <typename To, typename From>
void ConvertAll(const From* from, int64_t count, To* to) {
  std::transform(from, from + count, to, Convert<To, From>);
}

}  // namespace

int64_t IntAt(const Tensor& tensor, int64_t index) {
  if (tensor.dtype() == DType::kInt32) return tensor.data<int32_t>()[index];
  if (tensor.dtype() == DType::kInt64) return tensor.data<int64_t>()[index];
  int64_t value = 0;
  ThrowIfError(Dispatch<kIntegerTypes>(
      tensor.dtype(), [&]<typename T>() { value = Convert<int64_t>(tensor.data<T>()[index]); }));
  return value;
}

Shape IntsAsShape(const Tensor& tensor) {
  Shape values;
  for (int64_t i = 0; i < tensor.num_elements(); ++i) values.push_back(IntAt(tensor, i));
  return values;
}

std::vector<int64_t> IntsAsVector(const Tensor& tensor) {
  std::vector<int64_t> values(tensor.num_elements());
  ThrowIfError(Dispatch<kIntegerTypes>(tensor.dtype(), [&]<typename T>() {
    ConvertAll(tensor.data<T>(), tensor.num_elements(), values.data());
  }));
  return values;
}

Tensor IntTensor(DType type, const Shape& shape, std::span<const int64_t> values) {
  Tensor tensor(type, shape);
  ThrowIfError(Dispatch<kIntegerTypes>(type, [&]<typename T>() {
    ConvertAll(values.data(), tensor.num_elements(), tensor.data<T>());
  }));
  return tensor;
}

Tensor Converted(const Tensor& tensor, DType type) {
  if (tensor.dtype() == type) return tensor;
  Tensor result(type, tensor.shape());
  ThrowIfError(Dispatch<kConvertibleTypes>(tensor.dtype(), [&]<typename From>() {
    return Dispatch<kConvertibleTypes>(type, [&]<typename To>() {
      ConvertAll(tensor.data<From>(), tensor.num_elements(), result.data<To>());
    });
  }));
  return result;
}

}  // namespace runnel
