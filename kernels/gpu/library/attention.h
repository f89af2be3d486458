// The op that a GPU makes of a product, a softmax and another product:
//
//   _Attention(query, key, value, bias...)
//     = Einsum(mix_equation, Softmax(Einsum(scores_equation, query, key) * scale + bias), value)
//
// Each of query, key and value may pass through a Transpose first, and the result afterwards.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/op/attr.h"
#include "kernels/gpu/library/problems.h"
#include "kernels/product/einsum_equation.h"

namespace runnel::gpu {

// The op's attrs.
struct AttentionForm {
  enum Operand : uint8_t { kQuery, kKey, kValue, kOutput };

  static StatusOr<AttentionForm> Read(const AttrMap& attrs);
  AttrMap ToAttrs() const;

  // Fills in all of `problem` but its type and pointers, and gives the output's shape. `inputs` are
  // those of the op. It fails where the separate ops would, and for what the kernel cannot do.
  // Of the sizes, only the depths have to be known for that.
  StatusOr<Shape> Plan(std::span<const PartialShape> inputs, AttentionProblem& problem) const;

  EinsumEquation scores_equation;
  EinsumEquation mix_equation;
  float scale = 1;
  // By operand, the permutation of its Transpose. Empty if there is none.
  std::array<std::vector<int64_t>, 4> orders;
  bool allows_tf32 = false;
};

}  // namespace runnel::gpu
