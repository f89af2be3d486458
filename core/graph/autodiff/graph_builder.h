// The Builder that adds nodes to a graph, and functions defined through it.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "core/base/function_ref.h"
#include "core/graph/graph.h"
#include "core/graph/graph_to_function.h"
#include "core/graph/shape_refiner.h"

namespace runnel {

// Names its nodes "<prefix>/<op>", with a number where that is taken.
class GraphBuilder final : public Builder {
 public:
  // `library` holds the functions that nodes may call: the graph's own, or for a function's body,
  // its caller's.
  GraphBuilder(Graph& graph, ShapeRefiner& shapes, FunctionLibrary& library, std::string prefix)
      : graph_(graph), shapes_(shapes), library_(library), prefix_(std::move(prefix)) {}

  Graph& graph() const { return graph_; }
  ShapeRefiner& shapes() const { return shapes_; }
  FunctionLibrary& library() const { return library_; }

  Value Wrap(Output output) { return {this, output.node, output.index}; }
  std::vector<Value> Wrap(std::span<const Output> outputs);
  std::vector<Value> OutputsOf(Node& node);
  static Output Unwrap(Value value) { return {static_cast<Node*>(value.source), value.index}; }
  static std::vector<Output> Unwrap(std::span<const Value> values);

  Value Placeholder(DType type) { return Apply("Placeholder", {}, {{"dtype", type}}); }
  // A PartitionedCall of a function that has no attrs left open.
  std::vector<Value> Call(const FunctionValue& function, const std::vector<Value>& arguments);
  bool IsStateful(const FunctionValue& function) const;

 private:
  StatusOr<std::vector<Value>> Add(const Op& op, std::span<const Value> inputs,
                                   AttrMap attrs) override;
  StatusOr<const Op*> Find(std::string_view op) override { return library_.FindOpOrFunction(op); }
  DType TypeOf(Value value) override { return BaseType(Unwrap(value).type()); }
  PartialShape ShapeOf(Value value) override { return shapes_.ShapeOf(Unwrap(value)); }
  std::optional<Tensor> ConstantOf(Value value) override;

  Graph& graph_;
  ShapeRefiner& shapes_;
  FunctionLibrary& library_;
  const std::string prefix_;
  std::unordered_map<const Op*, int> name_counts_;
};

std::vector<DType> TypesOf(std::span<const Value> values);

// Adds the function that `outline` describes, under a name that ends in a hash of its definition.
StatusOr<FunctionValue> AddFunction(FunctionLibrary& library, const Graph& graph,
                                    FunctionOutline outline);

// The same for a function whose results `body` builds from its arguments.
StatusOr<FunctionValue> DefineFunction(
    FunctionLibrary& library, std::string name, std::span<const DType> argument_types,
    FunctionRef<std::vector<Value>(GraphBuilder&, const std::vector<Value>&)> body);

}  // namespace runnel
