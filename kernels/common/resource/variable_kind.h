// The two generations of variables, which share their kernels.
#pragma once

#include <cstdint>

#include "core/op/variable.h"

namespace runnel {

enum class VariableKind : uint8_t {
  kReference,  // Ops take `Ref(T)`, and give it back as their output.
  kResource,   // Ops take a handle.
};

// To TensorFlow, a resource variable does not exist before its first assignment, so most ops report
// NOT_FOUND where Variable says FAILED_PRECONDITION.
template <typename T>
StatusOr<T> AsSeenBy(VariableKind kind, StatusOr<T> access) {
  if (kind == VariableKind::kResource && absl::IsFailedPrecondition(access.status())) {
    return Status(StatusCode::kNotFound, access.status().message());
  }
  return access;
}

// The shape of the value of the variable that is input `index`.
inline PartialShape VariableShape(const ShapeContext& context, int index) {
  if (context.input_type(index) != DType::kResource) return context.input(index);
  const HandleData data = context.input_handle(index);
  return data.empty() ? PartialShape() : data[0].shape;
}

}  // namespace runnel
