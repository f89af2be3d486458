// One combination of feeds, fetches and targets, ready to run; and a session's cache of them.
#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "core/runtime/executable.h"
#include "core/runtime/session.h"

namespace runnel {

// For each feed and fetch of a request, its position in the request that was compiled.
struct Reordering {
  std::vector<int> feeds;
  std::vector<int> fetches;

  bool is_identity() const {
    return std::ranges::is_sorted(feeds) && std::ranges::is_sorted(fetches);
  }
};

class CompiledRequest {
 public:
  // A part of a partial run has `finished` nodes. Checks the request; compiling waits for the first
  // run. The arguments must outlive the result.
  static StatusOr<std::shared_ptr<CompiledRequest>> Create(
      const Graph& graph, const SessionOptions& options, ResourceManager& resources,
      const Request& request, std::optional<std::span<Node* const>> finished = std::nullopt);

  // Whether it is this request, and the graph's nodes have not changed since.
  bool Serves(const Request& request) const;
  // The same, for a request that may list its parts in another order, which is stored in `order`.
  bool ServesReordered(const Request& request, Reordering& order) const;
  // Checks the feeds' types too.
  Status Run(const Invocation& invocation);
  StatusOr<const Program*> DeclaredProgram() { return executable_->DeclaredProgram(); }
  const std::optional<HostStrings>& host_strings() const { return host_strings_; }

 private:
  explicit CompiledRequest(const Graph& graph)
      : graph_(graph), graph_mutations_(graph.num_mutations()) {}

  const Graph& graph_;
  const uint64_t graph_mutations_;
  std::vector<Output> feeds_;
  std::vector<Output> fetches_;
  std::vector<Node*> targets_;
  std::vector<Node*> finished_;
  std::vector<DType> feed_types_;
  std::optional<HostStrings> host_strings_;
  std::optional<Executable> executable_;
};

// Keeps the most recently used requests. Thread-safe.
class RequestCache {
 public:
  static constexpr size_t kCapacity = 512;

  // Null if absent. The order of feeds, fetches and targets does not count, so a result that was
  // compiled for another order changes `order`.
  std::shared_ptr<CompiledRequest> Find(const Request& request, Reordering& order);
  void Add(const Request& request, std::shared_ptr<CompiledRequest> compiled);
  // Owns a request that Find will not give, within the same limits.
  void Keep(std::shared_ptr<CompiledRequest> compiled);
  // Drops requests that no caller holds, until their programs and values fit the budget.
  void ShrinkToBudget(const PreparedValues& prepared);
  void Remove(const Request& request);
  void Clear();

 private:
  struct Entry {
    std::shared_ptr<CompiledRequest> compiled;
    uint64_t last_use = 0;
  };

  void Insert(size_t key, std::shared_ptr<CompiledRequest> compiled);
  // False if callers hold all of the requests. Needs mutex_.
  bool DropLeastRecentlyUsed();

  std::mutex mutex_;
  // By hash. Two requests that collide only take turns.
  std::unordered_map<size_t, Entry> entries_;
  uint64_t clock_ = 0;
};

}  // namespace runnel
