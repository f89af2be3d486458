// Computes the values that follow from a graph's constants and static shapes alone.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <vector>

#include "core/graph/graph.h"

namespace runnel {

class ShapeRefiner;
struct ShapeValue;

// Evaluates pure ancestors on demand, each once. It also follows single elements through the
// arithmetic on shape vectors, so that [batch, h * w] is half known even if the batch size is not.
// Not thread-safe.
class ConstantEvaluator {
 public:
  static constexpr int64_t kUnlimited = std::numeric_limits<int64_t>::max();

  // Runs no op that is known to read or write more than `max_elements` in one tensor. Unless that
  // is kUnlimited, it runs only what is cheap, and keeps only so many large results.
  ConstantEvaluator(ShapeRefiner& shapes, int64_t max_elements)
      : shapes_(shapes), max_elements_(max_elements) {}

  // Null unless wholly known, which it is not if computing it fails. Valid until Truncate.
  const Tensor* ValueOf(Output output);
  // Empty unless `output` is an integer vector of known length.
  std::optional<std::vector<std::optional<int64_t>>> ElementsOf(Output output);

  // Gives a node with one output, such as a function's argument, a value.
  void Assume(const Node& node, const Tensor& value) { nodes_[node.id()] = {{value}}; }
  // Nothing is known of the new outputs.
  void NodeGainedOutputs(const Node& node) {
    if (nodes_.contains(node.id())) nodes_[node.id()].resize(node.num_outputs());
  }
  // Forgets the nodes from position `count` on.
  void Truncate(int count) { nodes_.erase(nodes_.lower_bound(count), nodes_.end()); }

 private:
  struct Knowledge {
    Tensor value;  // Without a value unless all of it is known.
    // Otherwise, for an integer scalar or short vector: its shape, and the elements that are known.
    PartialShape shape;
    std::vector<std::optional<int64_t>> elements;

    bool is_complete() const { return value.has_value(); }
    bool is_partial() const { return shape.has_rank(); }
  };

  static Knowledge From(const ShapeValue& value);
  static std::optional<ShapeValue> AsShapeValue(const Knowledge& known, DType type);

  const Knowledge& Evaluate(Output output);
  // These take nodes and outputs whose inputs, as far as they matter, have been visited.
  const Knowledge& Known(Output output) const { return nodes_.at(output.node->id())[output.index]; }
  Knowledge InputOf(const Node& node, int index) const;
  bool NeedsInputs(Node& node);
  bool Suffices(const Node& node, int input_index) const;
  void ComputePartly(const Node& node, std::vector<Knowledge>& outputs) const;
  void Compute(const Node& node, std::vector<Knowledge>& outputs);
  std::optional<std::vector<Tensor>> Run(const Node& node, std::vector<Tensor> inputs);
  void ComputeFromShapes(const Node& node, std::vector<Knowledge>& outputs);
  Knowledge NothingBut(Output output);

  ShapeRefiner& shapes_;
  int64_t max_elements_;
  size_t spare_bytes_ = 64 << 20;                // For large results.
  std::map<int, std::vector<Knowledge>> nodes_;  // By id, once visited.
};

}  // namespace runnel
