#include "core/compiler/prune.h"

#include <algorithm>

#include "core/graph/node_order.h"
#include "core/graph/reached_ops.h"
#include "core/graph/unbound_attrs.h"

namespace runnel {
namespace {

constexpr char kCycleError[] = "the graph has a cycle that is not a loop";

// Of the items that are ready, those of the lowest rank go first.
enum Rank : uint8_t { kStartRank, kPlainRank, kWriterRank, kBlockingRank };

uint8_t RankOf(const Node& node, OpSearch& blocking_op) {
  if (node.op().effect == Effect::kPure) return kPlainRank;
  const bool may_call = node.op().entry == nullptr || node.op().entry->kernel == nullptr;
  if (may_call ? blocking_op.IsReachedBy(node) : Blocks(&node.op())) return kBlockingRank;
  return node.op().effect == Effect::kWritesVariables ? kWriterRank : kPlainRank;
}

uint8_t RankOfStart(const Node& node) {
  const auto may_write = [](DType type) { return IsRef(type) || type == DType::kResource; };
  return std::ranges::any_of(node.input_types(), may_write) ? kWriterRank : kStartRank;
}

class Pruner {
 public:
  Pruner(const Subgraph& subgraph, OpSearch& blocking_op)
      : subgraph_(subgraph), graph_(*subgraph.graph), blocking_op_(blocking_op) {}

  StatusOr<Plan> Run() {
    RN_RETURN_IF_ERROR(FindNeededNodes());
    RN_RETURN_IF_ERROR(AssignFrames());
    RN_RETURN_IF_ERROR(OrderItems());
    return std::move(plan_);
  }

 private:
  // The frames that a node's inputs and outputs are in.
  struct NodeFrames {
    int in = 0;
    int out = 0;
  };
  struct Nesting {
    int parent = 0;
    int depth = 0;
  };

  Status FindNeededNodes() {
    std::vector<bool> is_finished(graph_.num_nodes());
    for (const Node* node : subgraph_.finished) is_finished[node->id()] = true;
    for (const Output& feed : subgraph_.feeds) {
      const auto position = static_cast<int>(plan_.feeds.size());
      RN_REQUIRE(plan_.feeds.emplace(std::pair(feed.node->id(), feed.index), position).second,
                 "Endpoint \"", feed, "\" fed more than once.");
      if (feed.node->op_name().starts_with("Placeholder")) is_finished[feed.node->id()] = true;
    }

    plan_.positions.assign(graph_.num_nodes(), -1);
    plan_.is_awaited.resize(graph_.num_nodes());
    const auto need = [&](const Node* node) {
      if (std::exchange(plan_.positions[node->id()], 0) < 0) nodes_.push_back(node);
    };
    const auto await = [&](const Node* node) {
      if (is_finished[node->id()]) return;
      plan_.is_awaited[node->id()] = true;
      need(node);
    };
    for (const Output& fetch : subgraph_.fetches) {
      if (plan_.FeedOf(fetch) < 0) need(fetch.node);
    }
    std::ranges::for_each(subgraph_.targets, await);
    for (size_t visited = 0; visited < nodes_.size(); ++visited) {
      const Node* node = nodes_[visited];
      RN_RETURN_IF_ERROR(CheckAttrsAreBound(*node));
      for (const Output& input : node->inputs()) {
        RN_REQUIRE(input.node != nullptr, "node '", node->name(),
                   "' has an input that is not connected");
        if (plan_.FeedOf(input) < 0) need(input.node);
      }
      std::ranges::for_each(node->control_inputs(), await);
    }

    std::ranges::sort(nodes_, {}, &Node::id);
    for (const Node* node : nodes_) {
      plan_.positions[node->id()] = plan_.num_needed++;
      flow_ops_.push_back(FlowOpOf(*node));
    }
    return OkStatus();
  }

  // Calls visit(position) for the source of each edge into a needed node; -1 stands for a feed.
  template <typename Visitor>
  void ForEachSource(const Node& node, const Visitor& visit) const {
    for (const Output& input : node.inputs()) {
      visit(plan_.FeedOf(input) < 0 ? plan_.positions[input.node->id()] : -1);
    }
    for (const Node* source : node.control_inputs()) {
      if (plan_.is_awaited[source->id()]) visit(plan_.positions[source->id()]);
    }
  }

  // All but loops' back edges.
  std::vector<Dependency> ForwardEdges() const {
    std::vector<Dependency> edges;
    for (int i = 0; i < plan_.num_needed; ++i) {
      ForEachSource(*nodes_[i], [&](int source) {
        if (source >= 0 && flow_ops_[source] != FlowOp::kNextIteration)
          edges.emplace_back(source, i);
      });
    }
    return edges;
  }

  Status AssignFrames() {
    frames_.resize(plan_.num_needed);
    nesting_.emplace_back();
    if (std::ranges::all_of(flow_ops_, [](FlowOp op) { return op == FlowOp::kNone; }))
      return OkStatus();

    std::map<std::pair<int, std::string_view>, int> children;
    const std::vector<int> order = TopologicalOrder(plan_.num_needed, ForwardEdges());
    RN_REQUIRE(std::ssize(order) == plan_.num_needed, kCycleError);
    for (const int i : order) {
      NodeFrames& frames = frames_[i];
      ForEachSource(*nodes_[i], [&](int source) {
        if (source >= 0) frames.in = std::max(frames.in, frames_[source].out);
      });
      frames.out = frames.in;
      if (flow_ops_[i] == FlowOp::kEnter) {
        const std::string& name = nodes_[i]->attrs()["frame_name"].AsString();
        const auto [child, is_new] =
            children.emplace(std::pair(frames.in, std::string_view(name)), nesting_.size());
        if (is_new) nesting_.push_back({frames.in, nesting_[frames.in].depth + 1});
        frames.out = child->second;
        RN_REQUIRE(nesting_[frames.out].depth <= kMaxNesting,
                   "loops nest deeper than the limit of ", kMaxNesting);
      } else if (flow_ops_[i] == FlowOp::kExit || flow_ops_[i] == FlowOp::kNextIteration) {
        RN_REQUIRE(frames.in != 0, nodes_[i]->op_name(), " node '", nodes_[i]->name(),
                   "' is not inside a loop");
        if (flow_ops_[i] == FlowOp::kExit) frames.out = nesting_[frames.in].parent;
      }
    }
    return CheckFrames();
  }

  Status CheckFrames() const {
    for (int i = 0; i < plan_.num_needed; ++i) {
      bool agree = true;
      ForEachSource(*nodes_[i], [&](int source) {
        agree &= frames_[i].in == (source < 0 ? 0 : frames_[source].out);
      });
      RN_REQUIRE(agree, "node '", nodes_[i]->name(), "' has inputs from different frames");
    }
    for (const Output& fetch : subgraph_.fetches) {
      RN_REQUIRE(plan_.FeedOf(fetch) >= 0 || frames_[plan_.positions[fetch.node->id()]].out == 0,
                 "cannot fetch ", fetch, ", which is inside a loop");
    }
    return OkStatus();
  }

  // Adds an item before each asynchronous node, and returns the positions of those nodes.
  std::vector<int> AddStarts(std::vector<Dependency>& edges, std::vector<uint8_t>& ranks) const {
    std::vector<int> started;
    std::map<int, int> start_of;
    for (int i = 0; i < plan_.num_needed; ++i) {
      if (!nodes_[i]->op().Has(kAsynchronous)) continue;
      started.push_back(i);
      start_of[i] = static_cast<int>(ranks.size());
      ranks.push_back(RankOfStart(*nodes_[i]));
    }
    for (auto& [unused, target] : edges) {
      if (const auto start = start_of.find(target); start != start_of.end()) target = start->second;
    }
    for (const auto& [node, start] : start_of) edges.emplace_back(start, node);
    return started;
  }

  // Items are numbered as the nodes, then the frames, and then the starts. Edges join items of the
  // same frame only.
  Status OrderItems() {
    const auto item_of_frame = [&](int frame) { return plan_.num_needed + frame; };
    const int num_items = item_of_frame(static_cast<int>(nesting_.size()));
    std::vector<Dependency> edges = ForwardEdges();
    std::erase_if(edges,
                  [&](const Dependency& edge) { return flow_ops_[edge.first] == FlowOp::kEnter; });
    for (auto& [source, unused] : edges) {
      if (flow_ops_[source] == FlowOp::kExit) source = item_of_frame(frames_[source].in);
    }
    std::vector<uint8_t> ranks(num_items, kPlainRank);
    plan_.frames.resize(nesting_.size());
    for (int i = 0; i < plan_.num_needed; ++i) {
      const NodeFrames& frames = frames_[i];
      ranks[i] = RankOf(*nodes_[i], blocking_op_);
      for (int frame = frames.in; frame != 0; frame = nesting_[frame].parent) {
        ranks[item_of_frame(frame)] = std::max(ranks[item_of_frame(frame)], ranks[i]);
      }
      if (flow_ops_[i] == FlowOp::kEnter) {
        edges.emplace_back(i, item_of_frame(frames.out));
        plan_.frames[frames.out].enters.push_back(nodes_[i]);
      } else if (flow_ops_[i] == FlowOp::kExit) {
        plan_.frames[frames.in].exits.push_back(nodes_[i]);
      } else if (flow_ops_[i] == FlowOp::kNextIteration) {
        plan_.frames[frames.in].next_iterations.push_back(nodes_[i]);
      }
    }

    const std::vector<int> started = AddStarts(edges, ranks);
    const std::vector<int> order = TopologicalOrder(static_cast<int>(ranks.size()), edges, ranks);
    RN_REQUIRE(order.size() == ranks.size(), kCycleError);
    for (const int item : order) {
      if (item < plan_.num_needed) {
        plan_.frames[frames_[item].in].items.push_back({.node = nodes_[item]});
      } else if (item >= num_items) {
        const int i = started[item - num_items];
        plan_.frames[frames_[i].in].items.push_back({.node = nodes_[i], .only_starts = true});
      } else if (const int frame = item - plan_.num_needed; frame != 0) {
        plan_.frames[nesting_[frame].parent].items.push_back({.frame = frame});
      }
    }
    return OkStatus();
  }

  const Subgraph& subgraph_;
  const Graph& graph_;
  OpSearch& blocking_op_;
  Plan plan_;
  // By position.
  std::vector<const Node*> nodes_;
  std::vector<FlowOp> flow_ops_;
  std::vector<NodeFrames> frames_;
  // By frame.
  std::vector<Nesting> nesting_;
};

}  // namespace

FlowOp FlowOpOf(const Node& node) {
  if (node.op().entry == nullptr) return FlowOp::kNone;
  std::string_view name = node.op_name();
  if (name.starts_with("Ref")) name.remove_prefix(3);
  if (name == "Switch") return FlowOp::kSwitch;
  if (name == "Merge") return FlowOp::kMerge;
  if (name == "Enter") return FlowOp::kEnter;
  if (name == "Exit") return FlowOp::kExit;
  if (name == "NextIteration") return FlowOp::kNextIteration;
  return name == "ControlTrigger" ? FlowOp::kControlTrigger : FlowOp::kNone;
}

StatusOr<Plan> Prune(const Subgraph& subgraph, const FunctionLibrary& library) {
  OpSearch blocking_op(library, Blocks);
  return Prune(subgraph, blocking_op);
}

StatusOr<Plan> Prune(const Subgraph& subgraph, OpSearch& blocking_op) {
  return Pruner(subgraph, blocking_op).Run();
}

bool Blocks(const Op* op) { return op != nullptr && op->effect == Effect::kBlocks; }

}  // namespace runnel
