// Each part is an ordinary run, fed with what earlier parts were given or computed.
#include "core/runtime/partial_stage.h"

#include <algorithm>
#include <map>
#include <optional>

#include "core/compiler/prune.h"
#include "core/graph/reached_ops.h"
#include "core/op/resource.h"

namespace runnel {
namespace {

using Endpoint = PartialStage::Endpoint;

Endpoint EndpointOf(Output output) { return {output.node, output.index}; }

// A reference has to stay one, and a named resource is the same in each part anyway.
bool NamesResource(const Node& node) {
  const bool gives_shared_reference =
      node.attrs().Has("container") && std::ranges::any_of(node.output_types(), IsRef);
  return (node.op().effect == Effect::kNamesResource || gives_shared_reference) &&
         node.attrs()["shared_name"].AsString() != kAnonymousResourceName;
}

// Whether a later part may have to go back through nodes that have run: to find a branch dead
// again, to run a loop again, or to reach a reference.
bool MayBeRevisited(const Plan& plan) {
  return plan.frames.size() > 1 || std::ranges::any_of(plan.frames[0].items, [](const auto& item) {
           return FlowOpOf(*item.node) != FlowOp::kNone ||
                  std::ranges::any_of(item.node->output_types(), IsRef);
         });
}

// A dead node is not finished: later parts have to find it dead again, which has no effect.
void MarkFinished(const std::vector<Node*>& nodes, std::set<Endpoint> dead,
                  std::vector<Node*>& finished) {
  for (Node* node : nodes) {
    bool is_dead = false;
    if (node->num_outputs() > 0) {
      is_dead = dead.contains({node, 0}) && dead.contains({node, node->num_outputs() - 1});
    } else if (FlowOpOf(*node) != FlowOp::kControlTrigger) {
      for (const Output& input : node->inputs()) is_dead |= dead.contains(EndpointOf(input));
      for (Node* source : node->control_inputs()) is_dead |= dead.contains({source, kControlIndex});
    }
    if (is_dead) {
      dead.emplace(node, kControlIndex);
    } else {
      finished.push_back(node);
    }
  }
}

class Planner {
 public:
  Planner(const Graph& graph, const PartialStage& stage) : graph_(graph), stage_(stage) {}

  StatusOr<PartPlan> PlanPart(const Request& part) const {
    RN_RETURN_IF_ERROR(CheckPart(part));
    PartPlan made = {.feeds = stage_.known, .num_for_client = part.fetches.size()};
    std::map<Endpoint, size_t> positions;
    for (size_t i = 0; i < part.feeds.size(); ++i) positions[EndpointOf(part.feeds[i])] = i;
    for (const auto& [endpoint, position] : positions) {
      made.feeds.push_back(part.feeds[position]);
      made.given.push_back(position);
    }
    for (const Output& feed : made.feeds)
      made.is_given.push_back(stage_.feeds.contains(EndpointOf(feed)));

    Subgraph subgraph{&graph_, made.feeds, part.fetches, part.targets, stage_.finished};
    std::vector<Node*> targets(part.targets.begin(), part.targets.end());
    RN_RETURN_IF_ERROR(FinishLoops(subgraph, targets));
    subgraph.targets = targets;
    RN_ASSIGN_OR_RETURN(const Plan plan, Prune(subgraph, graph_.library()));
    RN_ASSIGN_OR_RETURN(made.nodes, NodesThatRun(plan));
    RN_ASSIGN_OR_RETURN(made.effects_in_loops, EffectsInLoops(plan));
    made.fetches.assign(part.fetches.begin(), part.fetches.end());
    const std::optional<std::set<const Node*>> sources = SourcesOfTheRest(subgraph, plan);
    for (Node* node : made.nodes) {
      if (sources && !sources->contains(node)) continue;
      for (int i = 0; i < node->num_outputs(); ++i) made.fetches.push_back({node, i});
    }
    return made;
  }

 private:
  Status CheckPart(const Request& part) const {
    for (const Output& feed : part.feeds) {
      RN_REQUIRE(stage_.unfed.contains(EndpointOf(feed)), "The feed ", feed,
                 " was not specified in the partial run's set-up, or has already been fed");
    }
    for (const Output& fetch : part.fetches) {
      RN_REQUIRE(stage_.unfetched.contains(EndpointOf(fetch)), "The fetch ", fetch,
                 " was not specified in the partial run's set-up, or has already been fetched");
    }
    for (Node* target : part.targets) {
      RN_REQUIRE(stage_.targets.contains(target), "The target ", target->name(),
                 " was not specified in the partial run's set-up");
    }
    return OkStatus();
  }

  // All that is left of the whole request, with this part, whose plan is `plan`.
  StatusOr<Plan> PlanOfTheRest(const Subgraph& part, const Plan& plan) const {
    std::vector<Output> all_feeds(part.feeds.begin(), part.feeds.end());
    for (const auto& [node, index] : stage_.unfed) {
      if (plan.FeedOf({node, index}) < 0) all_feeds.push_back({node, index});
    }
    std::vector<Output> all_fetches;
    for (const auto& [node, index] : stage_.unfetched) all_fetches.push_back({node, index});
    const std::vector<Node*> all_targets(stage_.targets.begin(), stage_.targets.end());
    return Prune({&graph_, all_feeds, all_fetches, all_targets, stage_.finished}, graph_.library());
  }

  // The nodes whose values later parts may ask for, or nothing if any may be. The others are not
  // fetched, so they can be fused and hoisted as in an ordinary run.
  std::optional<std::set<const Node*>> SourcesOfTheRest(const Subgraph& part,
                                                        const Plan& plan) const {
    if (MayBeRevisited(plan)) return std::nullopt;
    const StatusOr<Plan> rest = PlanOfTheRest(part, plan);
    if (!rest.ok()) return std::nullopt;
    std::set<const Node*> sources(stage_.targets.begin(), stage_.targets.end());
    for (const auto& [node, index] : stage_.unfetched) sources.insert(node);
    for (const Plan::Frame& frame : rest->frames) {
      for (const Plan::Item& item : frame.items) {
        if (item.node == nullptr || plan.positions[item.node->id()] >= 0) continue;
        for (const Output& input : item.node->inputs()) {
          if (input.node->op_name() != "Const") sources.insert(input.node);
        }
      }
    }
    return sources;
  }

  // Null if the plan can do with the feeds so far.
  const Endpoint* MissingFeed(const Plan& plan) const {
    const auto missing = std::ranges::find_if(stage_.unfed, [&](const Endpoint& feed) {
      return plan.FeedOf({feed.first, feed.second}) < 0 && plan.positions[feed.first->id()] >= 0;
    });
    return missing != stage_.unfed.end() ? &*missing : nullptr;
  }

  // Adds to `targets` the Exit nodes that later parts need of the loops that this part runs, as far
  // as the feeds so far allow. Each such loop then runs only once.
  Status FinishLoops(Subgraph part, std::vector<Node*>& targets) const {
    RN_ASSIGN_OR_RETURN(const Plan plan, Prune(part, graph_.library()));
    if (plan.frames.size() == 1) return OkStatus();
    const StatusOr<Plan> rest = PlanOfTheRest(part, plan);
    if (!rest.ok()) return OkStatus();  // The part that is at fault will say so.

    const auto runs_now = [&](const Node* node) { return plan.positions[node->id()] >= 0; };
    for (const Plan::Item& item : rest->frames[0].items) {
      const Plan::Frame& loop = rest->frames[item.frame];
      if (item.node != nullptr || std::ranges::none_of(loop.exits, runs_now)) continue;
      for (const Node* exit : loop.exits) {
        if (runs_now(exit)) continue;
        targets.push_back(graph_.node(exit->id()));
        part.targets = targets;
        const StatusOr<Plan> larger = Prune(part, graph_.library());
        if (!larger.ok() || MissingFeed(*larger) != nullptr) targets.pop_back();
      }
    }
    return OkStatus();
  }

  // The nodes with effects that the plan runs inside loops. None may have run in an earlier part.
  StatusOr<std::vector<const Node*>> EffectsInLoops(const Plan& plan) const {
    OpSearch effect(graph_.library(), [](const Op* op) {
      return op != nullptr && op->entry != nullptr && op->entry->kernel != nullptr &&
             op->effect != Effect::kPure && op->effect != Effect::kNamesResource &&
             op->effect != Effect::kReadsVariables;
    });
    std::vector<const Node*> nodes;
    for (const Plan::Frame& frame : std::span(plan.frames).subspan(1)) {
      for (const Plan::Item& item : frame.items) {
        if (item.node == nullptr || !effect.IsReachedBy(*item.node)) continue;
        if (stage_.effects_in_loops.contains(item.node)) {
          return Unimplemented("this part would run a loop again, and repeat the effect of node '",
                               item.node->name(), "': give the loop all of its feeds at once");
        }
        nodes.push_back(item.node);
      }
    }
    return nodes;
  }

  // The nodes that will run and give values outside any loop, in order.
  StatusOr<std::vector<Node*>> NodesThatRun(const Plan& plan) const {
    std::vector<Node*> nodes;
    const auto keep = [&](const Node* node) {
      if (!NamesResource(*node) && FlowOpOf(*node) != FlowOp::kEnter)
        nodes.push_back(graph_.node(node->id()));
    };
    for (const Plan::Item& item : plan.frames[0].items) {
      if (item.node != nullptr) {
        keep(item.node);
      } else {
        std::ranges::for_each(plan.frames[item.frame].exits, keep);
      }
    }
    const Endpoint* missing = MissingFeed(plan);
    RN_REQUIRE(missing == nullptr,
               "this part of the run cannot be computed from the feeds so far: it needs ",
               Output{missing->first, missing->second});
    return nodes;
  }

  const Graph& graph_;
  const PartialStage& stage_;
};

}  // namespace

PartialStage PartialStage::Of(const Request& whole) {
  PartialStage stage;
  for (const Output& feed : whole.feeds) stage.feeds.insert(EndpointOf(feed));
  stage.unfed = stage.feeds;
  for (const Output& fetch : whole.fetches) stage.unfetched.insert(EndpointOf(fetch));
  stage.targets.insert(whole.targets.begin(), whole.targets.end());
  return stage;
}

StatusOr<PartPlan> PartPlan::Make(const Graph& graph, const PartialStage& stage,
                                  const Request& part) {
  return Planner(graph, stage).PlanPart(part);
}

PartialStage PartPlan::StageAfter(const PartialStage& stage, const std::vector<bool>& has_value,
                                  std::vector<size_t>& kept) const {
  PartialStage next = stage;
  next.known = feeds;
  std::set<Endpoint> known;
  for (const Output& feed : feeds) {
    known.insert(EndpointOf(feed));
    next.unfed.erase(EndpointOf(feed));
  }
  for (size_t i = 0; i < num_for_client; ++i) next.unfetched.erase(EndpointOf(fetches[i]));
  std::set<Endpoint> dead;
  for (size_t i = num_for_client; i < fetches.size(); ++i) {
    const bool forwards_reference =
        IsRef(fetches[i].type()) && FlowOpOf(*fetches[i].node) != FlowOp::kNone;
    if (!has_value[i]) {
      dead.insert(EndpointOf(fetches[i]));
    } else if (!forwards_reference && known.insert(EndpointOf(fetches[i])).second) {
      next.known.push_back(fetches[i]);
      kept.push_back(i);
    }
  }
  MarkFinished(nodes, std::move(dead), next.finished);
  next.effects_in_loops.insert(effects_in_loops.begin(), effects_in_loops.end());
  return next;
}

}  // namespace runnel
