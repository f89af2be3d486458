// The gradients that a model registers, as tf.custom_gradient does. A node names one in an attr.
//
// A library holds each as a function without a body, whose attrs describe the gradient. So a
// registered gradient goes wherever the model's functions are exported, imported or copied.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/graph/function.h"

namespace runnel {

// The name that a node gives in place of its op for finding its gradient: that of another op, or of
// a registered gradient. Empty if the node has its op's own gradient.
std::string_view GradientNameOf(std::string_view op, const AttrMap& attrs);

// Where a tensor can be found.
struct TensorPlace {
  std::string function;  // Empty for the graph itself.
  std::string tensor;    // "node:1", or the name of an argument.
};

struct RegisteredGradient {
  std::string name;
  // Takes the gradient at each of the node's outputs, and then the captured tensors.
  std::string function;
  // For each input of the node, how many of the function's results make up its gradient: none, one,
  // or the values, indices and perhaps the dense shape of some rows. Empty if the model has no
  // object graph, which also leaves the captured tensors unknown.
  std::vector<int64_t> result_counts;
  // For each captured tensor, all of the places that hold it.
  std::vector<std::vector<TensorPlace>> captures;
};

FunctionDef RecordOf(const RegisteredGradient& gradient);

// NOT_FOUND unless `library` has a record of that name, and the records of that name agree on the
// function.
StatusOr<RegisteredGradient> FindRegisteredGradient(const FunctionLibrary& library,
                                                    std::string_view name);

}  // namespace runnel
