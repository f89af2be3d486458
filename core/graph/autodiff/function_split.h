// Differentiates a function's body, giving one function for each direction.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/graph/autodiff/graph_builder.h"
#include "core/graph/function_body.h"

namespace runnel {

struct FunctionSplit {
  // From the arguments to the results, followed by the saved values.
  FunctionValue forward;
  // From the given arguments, the saved values and the seeds to the gradients.
  FunctionValue backward;
  std::vector<DType> saved_types;
  // For each argument, the type of its gradient; kInvalid if `backward` gives none.
  std::vector<DType> gradient_types;
};

// A function's body, open for adding gradient nodes.
class DifferentiableBody {
 public:
  // `depth` counts the calls around this one. It is limited, as a function may call itself.
  static StatusOr<std::unique_ptr<DifferentiableBody>> Create(FunctionLibrary& library,
                                                              const FunctionValue& function,
                                                              int depth);

  const FunctionBody& body() const { return *body_; }
  // Tells the gradient rules what the caller knows of an argument.
  void Describe(int argument, const PartialShape& shape, const HandleData& handle);
  // Whether result `index` is the argument of that number.
  bool PassesThrough(int index) const;

  struct Request {
    // For each result, the type of its seed; kInvalid if it has none.
    std::vector<DType> seed_types;
    // For each argument: whether its gradient is asked for; whether `backward` is given its value,
    // which is otherwise saved if needed; and, if set, whether a missing gradient is to be zeros.
    std::vector<bool> wanted;
    std::vector<bool> given;
    std::vector<bool> zero_filled;
  };
  // Call once.
  StatusOr<FunctionSplit> Split(const Request& request);

 private:
  DifferentiableBody(FunctionLibrary& library, std::unique_ptr<FunctionBody> body, std::string name,
                     int depth);

  std::unique_ptr<FunctionBody> body_;
  ShapeRefiner shapes_;
  GraphBuilder builder_;
  const std::string name_;
  const int depth_;
};

// Whether running the node twice has no effect that running it once has not, and gives the same.
bool IsRepeatable(const FunctionLibrary& library, const Node& node);

}  // namespace runnel
