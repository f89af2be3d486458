// Makes several additions to a graph succeed or fail as one.
#pragma once

#include <optional>
#include <utility>

#include "core/graph/graph.h"
#include "core/graph/shape_refiner.h"

namespace runnel {

// Unless committed, removes the nodes added during its life. Transactions may nest.
class Transaction {
 public:
  // `shapes` is the graph's refiner, or null if it has none.
  Transaction(Graph& graph, ShapeRefiner* shapes)
      : graph_(graph), shapes_(shapes), first_node_(graph.num_nodes()) {}
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

  ~Transaction() {
    if (committed_) return;
    if (shapes_ != nullptr) shapes_->Truncate(first_node_);
    graph_.Truncate(first_node_);
    if (library_) graph_.library() = *std::move(library_);
  }

  // Makes later changes to the graph's functions part of the transaction. It copies the library.
  void IncludeLibrary() { library_ = graph_.library(); }
  void Commit() { committed_ = true; }

 private:
  Graph& graph_;
  ShapeRefiner* shapes_;
  int first_node_;
  std::optional<FunctionLibrary> library_;
  bool committed_ = false;
};

}  // namespace runnel
