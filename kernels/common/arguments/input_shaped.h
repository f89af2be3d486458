// Shape rules' checks of one input, with errors that name it.
#pragma once

#include <string_view>

#include "core/op/shape_rule.h"

namespace runnel {

// All that `expected` and the input's own shape know; an error that names the input if they differ.
inline StatusOr<PartialShape> InputShaped(const ShapeContext& context, int index,
                                          std::string_view name, const PartialShape& expected) {
  const PartialShape given = context.input(index);
  RN_REQUIRE(given.IsCompatibleWith(expected), name, " must have the shape ", expected,
             ", but has ", given);
  return MergeShapes(given, expected);
}

inline Status CheckInputShape(const ShapeContext& context, int index, std::string_view name,
                              const PartialShape& expected) {
  return InputShaped(context, index, name, expected).status();
}

// The `count` dimensions that an integer vector spells, as far as they are known.
inline StatusOr<PartialShape> InputAsSizes(ShapeContext& context, int index, std::string_view name,
                                           int count) {
  RN_RETURN_IF_ERROR(CheckInputShape(context, index, name, {count}));
  RN_ASSIGN_OR_RETURN(const PartialShape sizes, context.InputAsShape(index));
  return sizes.has_rank() ? sizes : PartialShape::OfRank(count);
}

}  // namespace runnel
