// Partial runs, built on ordinary ones.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "core/runtime/session.h"

namespace runnel {

class CompiledRequest;
struct PartialStage;

// What a partial run needs from its session.
class RequestRunner {
 public:
  virtual ~RequestRunner() = default;
  // Session::Run, in which control edges from the `finished` nodes ask for nothing, and a fetch on
  // an untaken branch gives no value. Only the first `num_for_client` results become its own. The
  // others keep their memory, which a handle of TensorArrayV2 needs.
  //
  // `compiled` is null, or what an earlier call with the same nodes and request left there. The
  // session owns that for as long as its limits allow.
  virtual Status RunAfter(std::span<Node* const> finished, const Request& request,
                          std::shared_ptr<CompiledRequest>& compiled,
                          std::span<const Tensor* const> feed_values, std::span<Tensor> fetched,
                          size_t num_for_client, const RunSettings& settings) = 0;
};

// INVALID_ARGUMENT or OUT_OF_RANGE unless all of the request is of `graph`, whose mutex is held.
Status CheckRequest(const Graph& graph, const Request& request);

// Starts a session's partial runs, which must not outlive it. Thread-safe.
class PartialRuns {
 public:
  PartialRuns(const Graph& graph, RequestRunner& runner) : graph_(graph), runner_(runner) {}

  StatusOr<std::unique_ptr<PartialRun>> Start(const Request& request);

 private:
  struct Move;
  class StagedRun;

  static constexpr size_t kMaxMoves = 64;

  // Checks and plans a request, unless that has been done lately. No stage means a set-up.
  StatusOr<std::shared_ptr<Move>> MoveFor(const std::shared_ptr<const PartialStage>& stage,
                                          const Request& request);

  const Graph& graph_;
  RequestRunner& runner_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<Move>> moves_;  // The least recently used first.
};

}  // namespace runnel
