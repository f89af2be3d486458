// The one form in which rewrites see MatMul, the BatchMatMul ops and Einsum.
#pragma once

#include <optional>
#include <string_view>

#include "core/op/rewrite.h"
#include "kernels/product/einsum_equation.h"

namespace runnel {

// For RewriteEntry::roots.
inline constexpr std::string_view kContractionOps =
    "MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3 Einsum";

// An Einsum of two operands, or a product that accepts and gives the same as one.
struct Contraction {
  static std::optional<Contraction> Of(const MatchedOp& product);

  Contraction Swapped() const {
    return {{{equation.inputs[1], equation.inputs[0]}, equation.output}, right, left};
  }

  // The same with a letter for each axis, and so no ellipsis. Empty if a rank is unknown, or if an
  // axis might be broadcast.
  std::optional<Contraction> Spelled(Rewriter& rewriter) const;

  EinsumEquation equation;
  Value left;
  Value right;
};

}  // namespace runnel
