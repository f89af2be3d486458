// The equations of Einsum, and what they mean for operands of given shapes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/base/status.h"
#include "core/tensor/shape.h"

namespace runnel {

// Each term has a letter for each axis, and kEllipsis at most once, for any number of axes.
struct EinsumEquation {
  static constexpr char kEllipsis = '.';

  static StatusOr<EinsumEquation> Parse(std::string_view text, int num_inputs);
  std::string ToString() const;

  std::vector<std::string> inputs;
  std::string output;
};

// An equation whose axes have been given labels, which count from 0.
struct LabeledEquation {
  // All of `shapes`, one for each input, must have a rank.
  static StatusOr<LabeledEquation> Bind(const EinsumEquation& equation,
                                        std::span<const PartialShape> shapes);

  // The sizes of axes with these labels.
  Shape SizesOf(const Shape& labels) const;

  Shape inputs[2];
  Shape output;
  // By label; may be kUnknownDim. An input's axis under the ellipsis may have size 1 instead.
  Shape sizes;
};

}  // namespace runnel
