// What the C API and the gradient tape ask of automatic differentiation.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/graph/graph.h"
#include "core/graph/shape_refiner.h"

namespace runnel {

// Any of it may be invalid; AddGradients checks.
struct GradientRequest {
  // New nodes are named under it, and no node may be already. The default is "gradients", numbered
  // if that is taken.
  std::optional<std::string> prefix;
  std::span<const Output> ys;
  std::span<const Output> xs;
  // The weight of each y. Empty means ones.
  std::span<const Output> seeds;
};

// The gradient of the weighted sum of `ys` with respect to each of `xs`; a null node where none
// flows. INVALID_ARGUMENT if no y depends on an x at all; NOT_FOUND if an op on the way has no
// rule.
StatusOr<std::vector<Output>> AddGradients(Graph& graph, ShapeRefiner& shapes,
                                           const GradientRequest& request);

struct GradientFunction {
  // Takes the callee's inputs, then the seeds. It runs the callee again.
  FunctionValue function;
  // For each input, the type of its gradient among the results; kInvalid if it has none.
  std::vector<DType> gradient_types;
};

// Adds to `library` the gradient of a function, or of an op such as If or While. `seed_types` has
// an entry for each output, kInvalid where no gradient arrives. UNIMPLEMENTED if running it again
// would have side effects or draw other random numbers.
StatusOr<GradientFunction> FunctionGradient(FunctionLibrary& library, const FunctionValue& callee,
                                            const std::vector<bool>& wanted,
                                            std::span<const DType> seed_types);

}  // namespace runnel
