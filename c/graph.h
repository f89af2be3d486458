// What a TF_Graph and a TF_Function are, and how operations and outputs cross the boundary.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "c/boundary.h"
#include "core/base/os/fork_delay.h"
#include "core/graph/graph.h"
#include "core/graph/shape_refiner.h"
#include "tensorflow/c/c_api.h"

namespace runnel::c {
struct PendingLoop;
}

struct TF_Graph : std::enable_shared_from_this<TF_Graph> {
  runnel::Graph graph;
  runnel::ShapeRefiner shapes{graph};  // Guarded by the graph's mutex.
  // The caller's share, until TF_DeleteGraph. Sessions hold others.
  std::shared_ptr<TF_Graph> self;
  // Set in the condition of a loop under construction, which owns this graph.
  runnel::c::PendingLoop* loop = nullptr;
};

struct TF_Function {
  explicit TF_Function(std::shared_ptr<const runnel::Function> value)
      : name(value->op.name()), function(std::move(value)) {}

  const std::string name;  // Outlasts `function`, which setting an attr replaces.
  std::shared_ptr<const runnel::Function> function;
};

namespace runnel::c {

// Access to a graph and its shapes, for as long as this lives. Throws to the guard if it is null.
class LockedGraph {
 public:
  explicit LockedGraph(TF_Graph* handle)
      : handle_(Required(handle, "graph")), lock_(handle_.graph.mutex()) {}

  Graph& operator*() const { return handle_.graph; }
  Graph* operator->() const { return &handle_.graph; }
  ShapeRefiner& shapes() const { return handle_.shapes; }

 private:
  TF_Graph& handle_;
  ForkDelay fork_delay_;
  std::lock_guard<std::mutex> lock_;
};

// A TF_Operation is a Node, and a TF_Output is laid out as an Output. None of these checks
// anything.

inline Node* FromC(const TF_Operation* operation) {
  return reinterpret_cast<Node*>(const_cast<TF_Operation*>(operation));
}
inline TF_Operation* ToC(Node* node) { return reinterpret_cast<TF_Operation*>(node); }
inline Output FromC(TF_Output output) { return {FromC(output.oper), output.index}; }
inline TF_Output ToC(Output output) { return {ToC(output.node), output.index}; }

static_assert(sizeof(Output) == sizeof(TF_Output) &&
              offsetof(Output, index) == offsetof(TF_Output, index));

// Views of the caller's arrays, which are checked as by Array().
inline std::span<const Output> Outputs(const TF_Output* outputs, int count, const char* name) {
  return Array(reinterpret_cast<const Output*>(outputs), count, name);
}
inline std::span<Node* const> Nodes(const TF_Operation* const* operations, int count,
                                    const char* name) {
  return Array(reinterpret_cast<Node* const*>(const_cast<TF_Operation* const*>(operations)), count,
               name);
}

// Throws to the guard if the operation is null.
inline const Node& RequiredNode(const TF_Operation* operation) {
  return Required(FromC(operation), "oper");
}

}  // namespace runnel::c
