// Follows single elements through the arithmetic on shapes, for graph building and the compiler.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/graph/dim.h"
#include "core/op/registry.h"

namespace runnel {

// A scalar or short vector of int32, int64 or bool, with what is known of each element. Sizes are
// taken not to overflow the type in which a graph computes with them.
struct ShapeValue {
  // Whether a tensor of this type and shape can be one.
  static bool Fits(DType type, const PartialShape& shape);
  // These are empty unless the tensor Fits.
  static std::optional<ShapeValue> Of(const Tensor& tensor);
  static std::optional<ShapeValue> Unknown(DType type, const PartialShape& shape);

  // Empty unless every element is a number.
  std::optional<Tensor> ToTensor() const;
  // Each element that is a number.
  std::vector<std::optional<int64_t>> Numbers() const;

  DType type = DType::kInvalid;
  Shape shape;
  Dims elements;
};

// What Size, Rank, or an op like Shape gives for a tensor with these dimensions.
ShapeValue Measure(std::string_view op, std::span<const Dim> dims, DType type);

// Whether EvaluateShapeValues knows the op.
bool IsShapeArithmetic(std::string_view op);

// The op's outputs. Empty if they are no shape values, if an axis or index is not a number, or if
// the op would fail. An op that gives only known elements succeeds in every run.
std::optional<std::vector<ShapeValue>> EvaluateShapeValues(const Op& op, const AttrMap& attrs,
                                                           std::span<const ShapeValue> inputs);

}  // namespace runnel
