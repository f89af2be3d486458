// Finds the tensors that the functions of registered gradients capture.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "core/graph/autodiff/graph_builder.h"
#include "core/graph/registered_gradient.h"

namespace runnel {

// The forward function that is split from a function has this after that function's name.
inline constexpr std::string_view kForwardSuffix = "_forward";

// A tensor that a gradient's function takes without its being an input of the node.
struct Capture {
  std::string gradient_name;
  int index = 0;  // Among that gradient's captures.
  DType type = DType::kInvalid;
  std::vector<TensorPlace> places;
};

// The captured tensors as one graph or function body sees them. A tensor that a body does not hold
// becomes one more argument of its backward function, which the caller then looks for in turn.
class CapturedValues {
 public:
  // `function` names the function whose body `builder` extends, and is empty for a graph.
  CapturedValues(GraphBuilder& builder, std::string function)
      : builder_(builder), function_(std::move(function)) {}

  // Fails the builder if no caller is left to ask.
  Value Find(const Capture& capture);
  std::vector<Value> FindAll(const std::vector<Capture>& captures);

  // What is needed from the caller, and the placeholders that stand for it.
  const std::vector<Capture>& imports() const { return imports_; }
  const std::vector<Output>& placeholders() const { return placeholders_; }

 private:
  Value FindHere(const Capture& capture) const;

  GraphBuilder& builder_;
  const std::string function_;
  std::map<std::pair<std::string, int>, Value> found_;
  std::vector<Capture> imports_;
  std::vector<Output> placeholders_;
};

}  // namespace runnel
