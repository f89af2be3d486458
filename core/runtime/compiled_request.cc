#include "core/runtime/compiled_request.h"

#include <algorithm>
#include <numeric>

#include "core/compiler/device_requests.h"
#include "core/runtime/partial_run.h"

namespace runnel {
namespace {

PartialShape DeclaredShape(const Node& node) {
  return node.op_name().starts_with("Placeholder") ? node.attrs()["shape"].AsShape()
                                                   : PartialShape();
}

// A sum, so that the order does not count.
size_t HashOf(const Request& request) {
  size_t hash = 0;
  const auto add = [&](uint64_t role, const Node* node, int index) {
    constexpr uint64_t kOdd = 0x9e3779b97f4a7c15;
    const uint64_t mixed = (reinterpret_cast<uintptr_t>(node) * kOdd + index + (role << 32)) * kOdd;
    hash += (mixed ^ mixed >> 29) * kOdd;
  };
  for (const Output& feed : request.feeds) add(0, feed.node, feed.index);
  for (const Output& fetch : request.fetches) add(1, fetch.node, fetch.index);
  for (const Node* target : request.targets) add(2, target, 0);
  return hash;
}

std::pair<uintptr_t, int> KeyOf(const Node* node) { return {reinterpret_cast<uintptr_t>(node), 0}; }
std::pair<uintptr_t, int> KeyOf(Output output) { return {KeyOf(output.node).first, output.index}; }

template <typename Item>
std::vector<int> SortedPositions(std::span<const Item> items) {
  std::vector<int> positions(items.size());
  std::iota(positions.begin(), positions.end(), 0);
  std::ranges::sort(positions, {}, [&](int i) { return KeyOf(items[i]); });
  return positions;
}

// Stores where each of `given` is in `own`. False if the two differ in more than their order.
template <typename Item>
bool FindPositions(std::span<const Item> given, const std::vector<Item>& own,
                   std::vector<int>& positions) {
  if (given.size() != own.size()) return false;
  const std::vector<int> from = SortedPositions(given);
  const std::vector<int> to = SortedPositions<Item>(own);
  positions.resize(given.size());
  for (size_t i = 0; i < given.size(); ++i) {
    if (given[from[i]] != own[to[i]]) return false;
    positions[from[i]] = to[i];
  }
  return true;
}

}  // namespace

StatusOr<std::shared_ptr<CompiledRequest>> CompiledRequest::Create(
    const Graph& graph, const SessionOptions& options, ResourceManager& resources,
    const Request& request, std::optional<std::span<Node* const>> finished) {
  const std::scoped_lock lock(graph.mutex());
  RN_RETURN_IF_ERROR(CheckRequest(graph, request));
  std::shared_ptr<CompiledRequest> compiled(new CompiledRequest(graph));
  compiled->feeds_.assign(request.feeds.begin(), request.feeds.end());
  compiled->fetches_.assign(request.fetches.begin(), request.fetches.end());
  compiled->targets_.assign(request.targets.begin(), request.targets.end());
  if (finished) compiled->finished_.assign(finished->begin(), finished->end());
  compiled->host_strings_ = HostStringsFor(graph, request.fetches, request.targets);
  const Subgraph subgraph{&graph,
                          compiled->feeds_,
                          compiled->fetches_,
                          compiled->targets_,
                          compiled->finished_,
                          finished.has_value()};
  RN_RETURN_IF_ERROR(CheckDeviceRequests(subgraph, options.devices, options.num_cpu_devices,
                                         options.allow_soft_placement));

  std::vector<PartialShape> shapes;
  for (const Output& feed : request.feeds) {
    compiled->feed_types_.push_back(BaseType(feed.type()));
    shapes.push_back(DeclaredShape(*feed.node));
  }
  const auto compile = [subgraph, &options, &resources](CompileOptions how) {
    how.placement = {.devices = &options.devices, .logs = options.logs_placement};
    how.precision = options.precision;
    const std::scoped_lock compile_lock(subgraph.graph->mutex());
    return Compile(subgraph, how, resources);
  };
  compiled->executable_.emplace(compile, std::move(shapes), options.optimize,
                                PreparedValues::In(resources));
  return compiled;
}

bool CompiledRequest::Serves(const Request& request) const {
  return std::ranges::equal(feeds_, request.feeds) &&
         std::ranges::equal(fetches_, request.fetches) &&
         std::ranges::equal(targets_, request.targets) &&
         graph_mutations_ == graph_.num_mutations();
}

bool CompiledRequest::ServesReordered(const Request& request, Reordering& order) const {
  std::vector<int> targets;
  return graph_mutations_ == graph_.num_mutations() &&
         FindPositions(request.feeds, feeds_, order.feeds) &&
         FindPositions(request.fetches, fetches_, order.fetches) &&
         FindPositions(request.targets, targets_, targets);
}

Status CompiledRequest::Run(const Invocation& invocation) {
  for (size_t i = 0; i < feeds_.size(); ++i) {
    const Tensor* value = invocation.feeds[i];
    RN_REQUIRE(value != nullptr, "the tensor fed to ", feeds_[i], " is null");
    RN_REQUIRE(value->dtype() == feed_types_[i], "the tensor fed to ", feeds_[i], " is ", *value,
               ", but its type must be ", feed_types_[i]);
  }
  return executable_->Run(invocation);
}

std::shared_ptr<CompiledRequest> RequestCache::Find(const Request& request, Reordering& order) {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(HashOf(request));
  if (found == entries_.end()) return nullptr;
  const CompiledRequest& compiled = *found->second.compiled;
  if (!compiled.Serves(request) && !compiled.ServesReordered(request, order)) return nullptr;
  found->second.last_use = ++clock_;
  return found->second.compiled;
}

void RequestCache::Add(const Request& request, std::shared_ptr<CompiledRequest> compiled) {
  Insert(HashOf(request), std::move(compiled));
}

void RequestCache::Keep(std::shared_ptr<CompiledRequest> compiled) {
  const auto address = reinterpret_cast<uintptr_t>(compiled.get());
  Insert(address, std::move(compiled));
}

void RequestCache::Insert(size_t key, std::shared_ptr<CompiledRequest> compiled) {
  const std::scoped_lock lock(mutex_);
  if (entries_.size() >= kCapacity) DropLeastRecentlyUsed();
  entries_[key] = {std::move(compiled), ++clock_};
}

void RequestCache::ShrinkToBudget(const PreparedValues& prepared) {
  const std::scoped_lock lock(mutex_);
  while (prepared.is_over_budget() && DropLeastRecentlyUsed()) continue;
}

// A caller that repeats its request does not come here, and holds the request instead.
bool RequestCache::DropLeastRecentlyUsed() {
  const auto is_held = [](const Entry& entry) { return entry.compiled.use_count() > 1; };
  const auto oldest = std::ranges::min_element(entries_, {}, [&](const auto& entry) {
    return std::pair(is_held(entry.second), entry.second.last_use);
  });
  if (oldest == entries_.end() || is_held(oldest->second)) return false;
  entries_.erase(oldest);
  return true;
}

void RequestCache::Remove(const Request& request) {
  const std::scoped_lock lock(mutex_);
  entries_.erase(HashOf(request));
}

void RequestCache::Clear() {
  const std::scoped_lock lock(mutex_);
  entries_.clear();
}

}  // namespace runnel
