#include "core/runtime/partial_run.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/base/os/fork_delay.h"
#include "core/compiler/prune.h"
#include "core/graph/reached_ops.h"
#include "core/op/resource.h"

namespace runnel {
namespace {

using Endpoint = std::pair<Node*, int>;

Endpoint EndpointOf(Output output) { return {output.node, output.index}; }

// A reference has to stay one, and a named resource is the same in each part anyway.
bool NamesResource(const Node& node) {
  const bool gives_shared_reference =
      node.attrs().Has("container") && std::ranges::any_of(node.output_types(), IsRef);
  return (node.op().effect == Effect::kNamesResource || gives_shared_reference) &&
         node.attrs()["shared_name"].AsString() != kAnonymousResourceName;
}

// Each part is an ordinary run, fed with everything that earlier parts were given or computed.
class StagedRun final : public PartialRun {
 public:
  StagedRun(const Graph& graph, RequestRunner& runner, const Request& request)
      : graph_(graph), runner_(runner) {
    for (const Output& feed : request.feeds) unfed_.insert(EndpointOf(feed));
    feeds_ = unfed_;
    for (const Output& fetch : request.fetches) unfetched_.insert(EndpointOf(fetch));
    targets_.insert(request.targets.begin(), request.targets.end());
  }

  Status Continue(const Request& part, std::span<const Tensor* const> feed_values,
                  std::span<Tensor> fetched) override {
    return CatchExceptions([&] {
      const std::scoped_lock lock(mutex_);
      const ForkDelay delay;
      return RunPart(part, feed_values, fetched);
    });
  }

 private:
  Status CheckPart(const Request& part, std::span<const Tensor* const> feed_values) const {
    RN_RETURN_IF_ERROR(CheckRequest(graph_, part));
    for (size_t i = 0; i < part.feeds.size(); ++i) {
      RN_REQUIRE(unfed_.contains(EndpointOf(part.feeds[i])), "The feed ", part.feeds[i],
                 " was not specified in the partial run's set-up, or has already been fed");
      RN_REQUIRE(
          feed_values[i] != nullptr && feed_values[i]->dtype() == BaseType(part.feeds[i].type()),
          "the value fed to ", part.feeds[i], " must be a tensor of type ",
          BaseType(part.feeds[i].type()));
    }
    for (const Output& fetch : part.fetches) {
      RN_REQUIRE(unfetched_.contains(EndpointOf(fetch)), "The fetch ", fetch,
                 " was not specified in the partial run's set-up, or has already been fetched");
    }
    for (Node* target : part.targets) {
      RN_REQUIRE(targets_.contains(target), "The target ", target->name(),
                 " was not specified in the partial run's set-up");
    }
    return OkStatus();
  }

  // Null if the plan can do with the feeds so far.
  const Endpoint* MissingFeed(const Plan& plan) const {
    const auto missing = std::ranges::find_if(unfed_, [&](const Endpoint& feed) {
      return plan.FeedOf({feed.first, feed.second}) < 0 && plan.positions[feed.first->id()] >= 0;
    });
    return missing != unfed_.end() ? &*missing : nullptr;
  }

  // Adds to `targets` the Exit nodes that later parts need of the loops that this part runs, as far
  // as the feeds so far allow. Each such loop then runs only once.
  Status FinishLoops(Subgraph part, std::vector<Node*>& targets) const {
    RN_ASSIGN_OR_RETURN(const Plan plan, Prune(part, graph_.library()));
    if (plan.frames.size() == 1) return OkStatus();
    std::vector<Output> all_feeds(part.feeds.begin(), part.feeds.end());
    for (const auto& [node, index] : unfed_) {
      if (plan.FeedOf({node, index}) < 0) all_feeds.push_back({node, index});
    }
    std::vector<Output> all_fetches;
    for (const auto& [node, index] : unfetched_) all_fetches.push_back({node, index});
    const std::vector<Node*> all_targets(targets_.begin(), targets_.end());
    const StatusOr<Plan> rest =
        Prune({&graph_, all_feeds, all_fetches, all_targets, finished_}, graph_.library());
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
        if (effects_in_loops_.contains(item.node)) {
          return Unimplemented("this part would run a loop again, and repeat the effect of node '",
                               item.node->name(), "': give the loop all of its feeds at once");
        }
        nodes.push_back(item.node);
      }
    }
    return nodes;
  }

  // The nodes that will run and give values outside any loop, in order.
  StatusOr<std::vector<Node*>> NodesToKeep(const Plan& plan) const {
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

  // A dead node is not finished: later parts have to find it dead again, which has no effect.
  void MarkFinished(const std::vector<Node*>& nodes, std::set<Endpoint> dead) {
    for (Node* node : nodes) {
      bool is_dead = false;
      if (node->num_outputs() > 0) {
        is_dead = dead.contains({node, 0}) && dead.contains({node, node->num_outputs() - 1});
      } else if (FlowOpOf(*node) != FlowOp::kControlTrigger) {
        for (const Output& input : node->inputs()) is_dead |= dead.contains(EndpointOf(input));
        for (Node* source : node->control_inputs())
          is_dead |= dead.contains({source, kControlIndex});
      }
      if (is_dead) {
        dead.emplace(node, kControlIndex);
      } else {
        finished_.push_back(node);
      }
    }
  }

  Status RunPart(const Request& part, std::span<const Tensor* const> feed_values,
                 std::span<Tensor> fetched) {
    std::unique_lock graph_lock(graph_.mutex());
    RN_RETURN_IF_ERROR(CheckPart(part, feed_values));
    std::map<Endpoint, Tensor> known = known_;
    for (size_t i = 0; i < part.feeds.size(); ++i)
      known[EndpointOf(part.feeds[i])] = feed_values[i]->Kept();
    std::vector<Output> feeds;
    std::vector<const Tensor*> values;
    std::vector<const Tensor*> host_feeds;  // The other values are the graph's own results.
    for (const auto& [endpoint, value] : known) {
      feeds.push_back({endpoint.first, endpoint.second});
      values.push_back(&value);
      if (feeds_.contains(endpoint)) host_feeds.push_back(&value);
    }
    Subgraph subgraph{&graph_, feeds, part.fetches, part.targets, finished_};
    std::vector<Node*> targets(part.targets.begin(), part.targets.end());
    RN_RETURN_IF_ERROR(FinishLoops(subgraph, targets));
    subgraph.targets = targets;
    RN_ASSIGN_OR_RETURN(const Plan plan, Prune(subgraph, graph_.library()));
    RN_ASSIGN_OR_RETURN(const std::vector<Node*> nodes, NodesToKeep(plan));
    RN_ASSIGN_OR_RETURN(const std::vector<const Node*> effects, EffectsInLoops(plan));
    std::vector<Output> fetches(part.fetches.begin(), part.fetches.end());
    for (Node* node : nodes) {
      for (int i = 0; i < node->num_outputs(); ++i) fetches.push_back({node, i});
    }
    graph_lock.unlock();

    std::vector<Tensor> results(fetches.size());
    RN_RETURN_IF_ERROR(runner_.RunAfter(finished_, {feeds, fetches, part.targets}, values, results,
                                        part.fetches.size(), {.host_feeds = host_feeds}));
    graph_lock.lock();
    for (size_t i = 0; i < part.fetches.size(); ++i) {
      RN_REQUIRE(results[i].has_value(), fetches[i],
                 " has no value, because it is on a branch that was not taken");
    }
    std::set<Endpoint> dead;
    for (size_t i = part.fetches.size(); i < fetches.size(); ++i) {
      const bool forwards_reference =
          IsRef(fetches[i].type()) && FlowOpOf(*fetches[i].node) != FlowOp::kNone;
      if (!results[i].has_value()) {
        dead.insert(EndpointOf(fetches[i]));
      } else if (!forwards_reference) {
        known.emplace(EndpointOf(fetches[i]), std::move(results[i]));
      }
    }
    MarkFinished(nodes, std::move(dead));
    known_ = std::move(known);
    effects_in_loops_.insert(effects.begin(), effects.end());
    for (const Output& feed : part.feeds) unfed_.erase(EndpointOf(feed));
    for (const Output& fetch : part.fetches) unfetched_.erase(EndpointOf(fetch));
    std::move(results.begin(), results.begin() + std::ssize(fetched), fetched.begin());
    return OkStatus();
  }

  const Graph& graph_;
  RequestRunner& runner_;
  std::mutex mutex_;
  std::set<Endpoint> feeds_;
  std::set<Endpoint> unfed_;
  std::set<Endpoint> unfetched_;
  std::set<Node*> targets_;
  std::map<Endpoint, Tensor> known_;
  std::vector<Node*> finished_;
  std::set<const Node*> effects_in_loops_;
};

}  // namespace

Status CheckRequest(const Graph& graph, const Request& request) {
  for (const Output& feed : request.feeds)
    RN_RETURN_IF_ERROR(WithContext(graph.CheckOutput(feed), "a feed"));
  for (const Output& fetch : request.fetches)
    RN_RETURN_IF_ERROR(WithContext(graph.CheckOutput(fetch), "a fetch"));
  for (const Node* target : request.targets)
    RN_RETURN_IF_ERROR(WithContext(graph.CheckNode(target), "a target"));
  return OkStatus();
}

StatusOr<std::unique_ptr<PartialRun>> NewPartialRun(const Graph& graph, RequestRunner& runner,
                                                    const Request& request) {
  const ForkDelay delay;
  const std::scoped_lock lock(graph.mutex());
  RN_RETURN_IF_ERROR(CheckRequest(graph, request));
  RN_REQUIRE(!request.fetches.empty() || !request.targets.empty(),
             "Must specify at least one target to fetch or execute.");
  return std::make_unique<StagedRun>(graph, runner, request);
}

}  // namespace runnel
