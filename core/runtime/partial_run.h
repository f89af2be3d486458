// Partial runs, built on ordinary ones.
#pragma once

#include <memory>
#include <span>

#include "core/runtime/session.h"

namespace runnel {

// What a partial run needs from its session.
class RequestRunner {
 public:
  virtual ~RequestRunner() = default;
  // Session::Run, in which control edges from the `finished` nodes ask for nothing, and a fetch on
  // an untaken branch gives no value. Only the first `num_for_client` results become its own. The
  // others keep their memory, which a handle of TensorArrayV2 needs.
  virtual Status RunAfter(std::span<Node* const> finished, const Request& request,
                          std::span<const Tensor* const> feed_values, std::span<Tensor> fetched,
                          size_t num_for_client, const RunSettings& settings) = 0;
};

// INVALID_ARGUMENT or OUT_OF_RANGE unless all of the request is of `graph`, whose mutex is held.
Status CheckRequest(const Graph& graph, const Request& request);

StatusOr<std::unique_ptr<PartialRun>> NewPartialRun(const Graph& graph, RequestRunner& runner,
                                                    const Request& request);

}  // namespace runnel
