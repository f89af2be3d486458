#include "core/runtime/partial_run.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/compiler/prune.h"

namespace runnel {
namespace {

using Endpoint = std::pair<Node*, int>;

Endpoint EndpointOf(Output output) { return {output.node, output.index}; }

// Each part is an ordinary run, fed with everything that earlier parts were given or computed.
class StagedRun final : public PartialRun {
 public:
  StagedRun(const Graph& graph, RequestRunner& runner, const Request& request)
      : graph_(graph), runner_(runner) {
    for (const Output& feed : request.feeds) unfed_.insert(EndpointOf(feed));
    for (const Output& fetch : request.fetches) unfetched_.insert(EndpointOf(fetch));
    targets_.insert(request.targets.begin(), request.targets.end());
  }

  Status Continue(const Request& part, std::span<const Tensor* const> feed_values,
                  std::span<Tensor> fetched) override {
    return CatchExceptions([&] {
      const std::scoped_lock lock(mutex_);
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

  // The nodes that will run and whose outputs can be kept for later parts. Those behind a Switch or
  // in a loop may have no value to fetch, and a variable has to stay a reference.
  StatusOr<std::vector<Node*>> NodesToKeep(const Subgraph& subgraph) const {
    RN_ASSIGN_OR_RETURN(const Plan plan, Prune(subgraph));
    std::vector<Node*> nodes;
    std::set<const Node*> kept;
    for (const Plan::Item& item : plan.frames[0].items) {
      if (item.node == nullptr || FlowOpOf(*item.node) != FlowOp::kNone) continue;
      const auto is_certain = [&](const Node* source) {
        return plan.positions[source->id()] < 0 || kept.contains(source);
      };
      if (!std::ranges::all_of(item.node->inputs(), is_certain, &Output::node) ||
          !std::ranges::all_of(item.node->control_inputs(), is_certain)) {
        continue;
      }
      kept.insert(item.node);
      if (item.node->op().effect != Effect::kNamesResource)
        nodes.push_back(graph_.node(item.node->id()));
    }
    for (const auto& [node, index] : unfed_) {
      RN_REQUIRE(plan.FeedOf({node, index}) >= 0 || plan.positions[node->id()] < 0,
                 "this part of the run cannot be computed from the feeds so far: it needs ",
                 Output{node, index});
    }
    return nodes;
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
    for (const auto& [endpoint, value] : known) {
      feeds.push_back({endpoint.first, endpoint.second});
      values.push_back(&value);
    }
    RN_ASSIGN_OR_RETURN(const std::vector<Node*> nodes,
                        NodesToKeep({&graph_, feeds, part.fetches, part.targets, finished_}));
    std::vector<Output> fetches(part.fetches.begin(), part.fetches.end());
    for (Node* node : nodes) {
      for (int i = 0; i < node->num_outputs(); ++i) fetches.push_back({node, i});
    }
    graph_lock.unlock();

    std::vector<Tensor> results(fetches.size());
    RN_RETURN_IF_ERROR(
        runner_.RunAfter(finished_, {feeds, fetches, part.targets}, values, results));
    for (size_t i = part.fetches.size(); i < fetches.size(); ++i)
      known.emplace(EndpointOf(fetches[i]), std::move(results[i]));
    finished_.insert(finished_.end(), nodes.begin(), nodes.end());
    known_ = std::move(known);
    for (const Output& feed : part.feeds) unfed_.erase(EndpointOf(feed));
    for (const Output& fetch : part.fetches) unfetched_.erase(EndpointOf(fetch));
    std::move(results.begin(), results.begin() + std::ssize(fetched), fetched.begin());
    return OkStatus();
  }

  const Graph& graph_;
  RequestRunner& runner_;
  std::mutex mutex_;
  std::set<Endpoint> unfed_;
  std::set<Endpoint> unfetched_;
  std::set<Node*> targets_;
  std::map<Endpoint, Tensor> known_;
  std::vector<Node*> finished_;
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
  const std::scoped_lock lock(graph.mutex());
  RN_RETURN_IF_ERROR(CheckRequest(graph, request));
  RN_REQUIRE(!request.fetches.empty() || !request.targets.empty(),
             "Must specify at least one target to fetch or execute.");
  return std::make_unique<StagedRun>(graph, runner, request);
}

}  // namespace runnel
