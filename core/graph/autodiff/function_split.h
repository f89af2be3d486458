// Differentiates a function's body, giving one function for each direction.
#pragma once

#include <memory>
#include <set>
#include <vector>

#include "core/graph/autodiff/captured_values.h"
#include "core/graph/autodiff/graph_builder.h"
#include "core/graph/function_body.h"

namespace runnel {

// All that a split depends on, so calls with equal requests share one.
struct SplitRequest {
  struct Argument {
    // What the caller knows, for the gradient rules.
    PartialShape shape;
    HandleData handle;
    bool is_wanted = false;  // Whether its gradient is asked for.
    // Whether the backward function is given its value, which is otherwise saved if needed.
    bool is_given = false;
    bool is_zero_filled = false;  // Whether a missing gradient is to be zeros.

    bool operator==(const Argument& other) const;
  };
  struct Hash {
    size_t operator()(const SplitRequest& request) const;
  };

  FunctionValue function;
  std::vector<Argument> arguments;
  // For each result, the type of its seed; kInvalid if it has none.
  std::vector<DType> seed_types;

  bool operator==(const SplitRequest&) const = default;
};

struct FunctionSplit {
  // From the arguments to the results, followed by the saved values.
  FunctionValue forward;
  // From the given arguments, the saved values, the seeds and the captures to the gradients.
  FunctionValue backward;
  std::vector<bool> is_given;  // For each argument.
  std::vector<DType> saved_types;
  std::vector<Capture> captures;
  // For each argument, the type of its gradient; kInvalid if `backward` gives none.
  std::vector<DType> gradient_types;
  // The most calls that a saved value has been passed out of, since it was last packed.
  int levels = 0;
};

// INVALID_ARGUMENT unless the function has the arguments and results that `request` describes.
StatusOr<std::unique_ptr<FunctionBody>> BodyFor(const FunctionLibrary& library,
                                                const SplitRequest& request);

// A function's body, open for adding gradient nodes.
class DifferentiableBody {
 public:
  // `request` must outlive the result.
  static StatusOr<std::unique_ptr<DifferentiableBody>> Create(FunctionLibrary& library,
                                                              const SplitRequest& request);

  const SplitRequest& request() const { return request_; }
  GraphBuilder& builder() { return builder_; }
  // What to differentiate, with which seeds, and by what.
  const std::vector<Output>& results() const { return body_->results; }
  const std::vector<Value>& seeds() const { return seeds_; }
  const std::vector<Output>& wanted_arguments() const { return wanted_arguments_; }

  // Call once, with the gradient of each wanted argument. `inner_levels` is the highest `levels`
  // among the splits of the calls in the body.
  StatusOr<FunctionSplit> Split(const std::vector<Value>& found, const CapturedValues& captured,
                                int inner_levels);

 private:
  DifferentiableBody(FunctionLibrary& library, std::unique_ptr<FunctionBody> body,
                     const SplitRequest& request);

  Status ReplaceDirectCalls();
  Status AddSeeds();
  StatusOr<FunctionValue> AddForward(const std::vector<Output>& outputs);

  const SplitRequest& request_;
  std::unique_ptr<FunctionBody> body_;
  ShapeRefiner shapes_;
  GraphBuilder builder_;
  std::set<const Node*> replaced_;
  int num_forward_nodes_ = 0;
  std::vector<Value> seeds_;
  std::vector<Output> wanted_arguments_;
};

// Whether running the node twice has no effect that running it once has not, and gives the same.
bool IsRepeatable(const FunctionLibrary& library, const Node& node);

}  // namespace runnel
