// Tensors and shapes, to and from their wire forms. Malformed bytes are INVALID_ARGUMENT.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/base/status.h"
#include "core/tensor/tensor.h"

namespace runnel {

// A TensorProto may give a few values for a great many elements. Beyond these limits it is
// RESOURCE_EXHAUSTED. Zeros take no memory until they are used, so they are limited a tensor at a
// time; other repeated values are limited over everything in one message or file.
inline constexpr int64_t kMaxZeroFillBytes = int64_t{1} << 34;
inline constexpr int64_t kMaxRepeatFillBytes = int64_t{1} << 31;
// Large repeats of a number share most of their memory. Those of a string do not.
inline constexpr int64_t kMaxStringFillBytes = int64_t{1} << 28;

StatusOr<Tensor> ParseTensorProto(std::string_view bytes);
std::string SerializeTensorProto(const Tensor& tensor);

StatusOr<PartialShape> ParseShapeProto(std::string_view bytes);
std::string SerializeShapeProto(const PartialShape& shape);

}  // namespace runnel
