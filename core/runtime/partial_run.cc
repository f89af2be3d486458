// Runs the parts of partial runs, and keeps their plans for later runs that take the same steps.
#include "core/runtime/partial_run.h"

#include <algorithm>

#include "core/base/os/fork_delay.h"
#include "core/runtime/partial_stage.h"

namespace runnel {

// A request at some stage: the set-up, or one part.
struct PartialRuns::Move {
  // Where a part led, which depends on the branches that were taken.
  struct Outcome {
    std::vector<bool> has_value;
    std::vector<size_t> kept;
    std::shared_ptr<const PartialStage> stage;
  };

  bool Is(const PartialStage* at, const Request& request, const Graph& graph) const {
    return from.get() == at && graph_mutations == graph.num_mutations() &&
           std::ranges::equal(feeds, request.feeds) &&
           std::ranges::equal(fetches, request.fetches) &&
           std::ranges::equal(targets, request.targets);
  }

  std::shared_ptr<const PartialStage> from;  // Null for a set-up.
  uint64_t graph_mutations = 0;
  std::vector<Output> feeds;
  std::vector<Output> fetches;
  std::vector<Node*> targets;
  PartPlan plan;

  std::mutex mutex;  // For the rest.
  std::weak_ptr<CompiledRequest> compiled;
  std::shared_ptr<const Outcome> latest_outcome;
};

class PartialRuns::StagedRun final : public PartialRun {
 public:
  StagedRun(PartialRuns& shared, std::shared_ptr<const PartialStage> stage)
      : shared_(shared), stage_(std::move(stage)) {}

  Status Continue(const Request& part, std::span<const Tensor* const> feed_values,
                  std::span<Tensor> fetched) override {
    return CatchExceptions([&] {
      const std::scoped_lock lock(mutex_);
      const ForkDelay delay;
      return RunPart(part, feed_values, fetched);
    });
  }

 private:
  Status RunPart(const Request& part, std::span<const Tensor* const> feed_values,
                 std::span<Tensor> fetched) {
    RN_ASSIGN_OR_RETURN(const std::shared_ptr<Move> move, shared_.MoveFor(stage_, part));
    const PartPlan& plan = move->plan;
    for (size_t i = 0; i < part.feeds.size(); ++i) {
      const DType type = BaseType(part.feeds[i].type());
      RN_REQUIRE(feed_values[i] != nullptr && feed_values[i]->dtype() == type, "the value fed to ",
                 part.feeds[i], " must be a tensor of type ", type);
    }
    std::vector<Tensor> known = known_;
    for (const size_t position : plan.given) known.push_back(feed_values[position]->Kept());
    std::vector<Tensor> results(plan.fetches.size());
    RN_RETURN_IF_ERROR(Execute(*move, known, results));
    RN_ASSIGN_OR_RETURN(const auto outcome, OutcomeOf(*move, results));

    for (const size_t index : outcome->kept) known.push_back(std::move(results[index]));
    known_ = std::move(known);
    stage_ = outcome->stage;
    std::move(results.begin(), results.begin() + std::ssize(fetched), fetched.begin());
    return OkStatus();
  }

  Status Execute(Move& move, const std::vector<Tensor>& known, std::span<Tensor> results) const {
    const PartPlan& plan = move.plan;
    std::vector<const Tensor*> values;
    std::vector<const Tensor*> host_feeds;  // The other values are the graph's own results.
    for (size_t i = 0; i < known.size(); ++i) {
      values.push_back(&known[i]);
      if (plan.is_given[i]) host_feeds.push_back(&known[i]);
    }
    std::unique_lock lock(move.mutex);
    std::shared_ptr<CompiledRequest> compiled = move.compiled.lock();
    lock.unlock();
    Status status = shared_.runner_.RunAfter(
        stage_->finished, {plan.feeds, plan.fetches, move.targets}, compiled, values, results,
        plan.num_for_client, {.host_feeds = host_feeds});
    lock.lock();
    move.compiled = compiled;
    return status;
  }

  StatusOr<std::shared_ptr<const Move::Outcome>> OutcomeOf(Move& move,
                                                           std::span<const Tensor> results) const {
    std::vector<bool> has_value(results.size());
    for (size_t i = 0; i < results.size(); ++i) has_value[i] = results[i].has_value();
    const std::scoped_lock lock(move.mutex);
    if (move.latest_outcome == nullptr || move.latest_outcome->has_value != has_value) {
      const std::scoped_lock graph_lock(shared_.graph_.mutex());
      for (size_t i = 0; i < move.plan.num_for_client; ++i) {
        RN_REQUIRE(has_value[i], move.fetches[i],
                   " has no value, because it is on a branch that was not taken");
      }
      Move::Outcome outcome = {has_value};
      outcome.stage =
          std::make_shared<PartialStage>(move.plan.StageAfter(*stage_, has_value, outcome.kept));
      move.latest_outcome = std::make_shared<Move::Outcome>(std::move(outcome));
    }
    return move.latest_outcome;
  }

  PartialRuns& shared_;
  std::mutex mutex_;
  std::shared_ptr<const PartialStage> stage_;
  std::vector<Tensor> known_;  // The values of the stage's.
};

Status CheckRequest(const Graph& graph, const Request& request) {
  for (const Output& feed : request.feeds)
    RN_RETURN_IF_ERROR(WithContext(graph.CheckOutput(feed), "a feed"));
  for (const Output& fetch : request.fetches)
    RN_RETURN_IF_ERROR(WithContext(graph.CheckOutput(fetch), "a fetch"));
  for (const Node* target : request.targets)
    RN_RETURN_IF_ERROR(WithContext(graph.CheckNode(target), "a target"));
  return OkStatus();
}

StatusOr<std::unique_ptr<PartialRun>> PartialRuns::Start(const Request& request) {
  const ForkDelay delay;
  RN_ASSIGN_OR_RETURN(const std::shared_ptr<Move> set_up, MoveFor(nullptr, request));
  return std::make_unique<StagedRun>(*this, set_up->latest_outcome->stage);
}

StatusOr<std::shared_ptr<PartialRuns::Move>> PartialRuns::MoveFor(
    const std::shared_ptr<const PartialStage>& stage, const Request& request) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(
      moves_, [&](const auto& move) { return move->Is(stage.get(), request, graph_); });
  if (found != moves_.end()) {
    std::rotate(found, found + 1, moves_.end());
    return moves_.back();
  }

  const std::scoped_lock graph_lock(graph_.mutex());
  RN_RETURN_IF_ERROR(CheckRequest(graph_, request));
  auto move = std::make_shared<Move>();
  move->from = stage;
  move->graph_mutations = graph_.num_mutations();
  move->feeds.assign(request.feeds.begin(), request.feeds.end());
  move->fetches.assign(request.fetches.begin(), request.fetches.end());
  move->targets.assign(request.targets.begin(), request.targets.end());
  if (stage != nullptr) {
    RN_ASSIGN_OR_RETURN(move->plan, PartPlan::Make(graph_, *stage, request));
  } else {
    RN_REQUIRE(!request.fetches.empty() || !request.targets.empty(),
               "Must specify at least one target to fetch or execute.");
    move->latest_outcome = std::make_shared<Move::Outcome>(
        Move::Outcome{.stage = std::make_shared<PartialStage>(PartialStage::Of(request))});
  }
  if (moves_.size() == kMaxMoves) moves_.erase(moves_.begin());
  return moves_.emplace_back(std::move(move));
}

}  // namespace runnel
