// Finds the nodes that a request needs, and the order to run them in.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "core/graph/graph.h"

namespace runnel {

class OpSearch;

// How deeply calls, branches and loops may nest in one routine. Passes recurse over this nesting.
inline constexpr int kMaxNesting = 48;

// A part of a graph. All of it must belong to `graph`.
struct Subgraph {
  const Graph* graph = nullptr;
  std::span<const Output> feeds;
  std::span<const Output> fetches;
  std::span<Node* const> targets;
  // Nodes that have run already, so that control edges from them ask for nothing.
  std::span<Node* const> finished;
  // Whether a fetch on an untaken branch gives a tensor without a value, instead of an error.
  bool allows_dead_fetches = false;
};

// The ops of TensorFlow 1 control flow, each with its Ref form.
enum class FlowOp : uint8_t {
  kNone,
  kSwitch,
  kMerge,
  kEnter,
  kExit,
  kNextIteration,
  kControlTrigger
};
FlowOp FlowOpOf(const Node& node);

struct Plan {
  // A needed node, or a whole loop frame in its parent.
  struct Item {
    const Node* node = nullptr;
    int frame = 0;  // If `node` is null.
    // A kAsynchronous node has two items, of which the first only starts it.
    bool only_starts = false;
  };
  // A node is an item of the frame that its inputs are in: an Enter of the outer, an Exit of the
  // inner.
  struct Frame {
    std::vector<Item> items;
    std::vector<const Node*> enters;
    std::vector<const Node*> exits;
    std::vector<const Node*> next_iterations;
  };

  // Frame 0 is the outermost.
  std::vector<Frame> frames;
  // By node id: a number below num_needed, or -1 if the node is not needed.
  std::vector<int> positions;
  int num_needed = 0;
  // By node id: whether it is a target, or a needed node's control input.
  std::vector<bool> is_awaited;
  // From a node id and output index to the position among the feeds.
  std::map<std::pair<int, int>, int> feeds;

  // -1 if it is not fed.
  int FeedOf(Output output) const {
    const auto found = feeds.find({output.node->id(), output.index});
    return found != feeds.end() ? found->second : -1;
  }
};

// Where edges leave a choice, nodes run in the order of the graph, except that those that write
// variables go after those that read them, and those that may block go last. Asynchronous nodes
// start as early as they can, and finish among the last.
StatusOr<Plan> Prune(const Subgraph& subgraph, const FunctionLibrary& library);
// The same, for a caller that prunes many functions. `blocking_op` searches for Blocks.
StatusOr<Plan> Prune(const Subgraph& subgraph, OpSearch& blocking_op);
bool Blocks(const Op* op);

}  // namespace runnel
