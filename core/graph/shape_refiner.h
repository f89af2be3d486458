// Infers what can be known of a graph's shapes before it runs.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <unordered_set>
#include <vector>

#include "core/graph/graph.h"

namespace runnel {

class ConstantEvaluator;

// Applies a node's shape rule when its shapes, or a descendant's, are first asked for, and
// remembers the result. A rule that fails leaves its outputs unknown. Not thread-safe, even for
// questions; the outputs and nodes that it is given must be valid and of its graph.
class ShapeRefiner {
 public:
  explicit ShapeRefiner(const Graph& graph);
  // For a graph whose nodes call the functions of `library`, as a function's body does. It looks
  // into calls that nest at most `max_call_depth` deep.
  ShapeRefiner(const FunctionLibrary& library, int max_call_depth);
  ~ShapeRefiner();

  // Infers the node's shapes anew, and returns its rule's verdict. Errors of ancestors do not
  // count.
  Status Check(const Node& node);

  // The references last until the next change to what is known of that node.
  const PartialShape& ShapeOf(Output output) { return FactsOf(output).shape; }
  const HandleData& HandleOf(Output output) { return FactsOf(output).handle; }
  // Null unless the value follows from constants and shapes, and is small or a constant itself.
  const Tensor* ValueOf(Output output);

  // These add what the caller knows. Consumers that were inferred already do not learn of it.
  // INVALID_ARGUMENT if `shape` contradicts what is known.
  Status RefineShape(Output output, const PartialShape& shape);
  void SetHandle(Output output, HandleData data) { FactsOf(output).handle = std::move(data); }

  // To call after a node's attrs or inputs have changed. Its shapes stay, as its consumers rely on
  // them, but values are computed anew.
  void NodeChanged(const Node& node);
  // To call instead if the node has only gained outputs, and its earlier ones keep their values.
  void NodeGainedOutputs(const Node& node);
  // To call with Graph::Truncate.
  void Truncate(int count);

 private:
  class Context;

  struct OutputFacts {
    PartialShape shape;
    HandleData handle;
  };

  struct NodeFacts {
    enum class State : uint8_t { kUnvisited, kWaitingForInputs, kInferred };
    State state = State::kUnvisited;
    std::vector<OutputFacts> outputs;
  };

  // What is left for looking into called functions, which may recurse or multiply without end.
  struct CallBudget {
    int depth;
    int64_t nodes;
    // A second look at a function draws on what all calls in the graph share.
    int64_t& repeated_nodes;
    std::unordered_set<const Function*> visited;
  };

  // For the body of a function that a node of `caller` calls.
  ShapeRefiner(const ShapeRefiner& caller, CallBudget& budget);

  NodeFacts& FactsOf(const Node& node);
  OutputFacts& FactsOf(Output output);
  void InferInputsOf(const Node& node);
  Status Infer(const Node& node);
  void InferCall(const FunctionValue& callee, Context& context);

  const int max_call_depth_ = 0;
  const FunctionLibrary& library_;
  CallBudget* budget_ = nullptr;  // Null outside a function's body.
  int64_t repeated_nodes_left_ = 1 << 16;
  std::deque<NodeFacts> nodes_;  // By id. Grows on demand.
  std::unique_ptr<ConstantEvaluator> constants_;
};

}  // namespace runnel
