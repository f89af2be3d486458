// What a partial run has to do in each part. This depends on no tensor, so runs can share it.
#pragma once

#include <set>
#include <span>
#include <utility>
#include <vector>

#include "core/runtime/session.h"

namespace runnel {

// How far a partial run has come.
struct PartialStage {
  using Endpoint = std::pair<Node*, int>;

  // The stage before the first part.
  static PartialStage Of(const Request& whole);

  std::set<Endpoint> feeds;
  std::set<Endpoint> unfed;
  std::set<Endpoint> unfetched;
  std::set<Node*> targets;
  std::vector<Output> known;  // What earlier parts were given or computed, and a run holds.
  std::vector<Node*> finished;
  std::set<const Node*> effects_in_loops;
};

// One part, as an ordinary run.
struct PartPlan {
  // Checks the part. The graph's mutex must be held.
  static StatusOr<PartPlan> Make(const Graph& graph, const PartialStage& stage,
                                 const Request& part);

  // The stage that follows, given which of `fetches` had a value. `kept` receives the numbers of
  // those that are known there, after all of `feeds`. The graph's mutex must be held.
  PartialStage StageAfter(const PartialStage& stage, const std::vector<bool>& has_value,
                          std::vector<size_t>& kept) const;

  std::vector<Output> feeds;    // What the stage knows, and then the part's own without repeats.
  std::vector<size_t> given;    // For each of the latter, its position among the part's feeds.
  std::vector<bool> is_given;   // For each of `feeds`, whether the client fed it, in any part.
  std::vector<Output> fetches;  // The part's own, and then what later parts may need.
  size_t num_for_client = 0;
  std::vector<Node*> nodes;  // Those that run outside any loop, in order.
  std::vector<const Node*> effects_in_loops;
};

}  // namespace runnel
