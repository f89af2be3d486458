#include "core/compiler/graph_optimizers.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "core/base/log.h"
#include "core/compiler/callees.h"
#include "core/graph/export.h"
#include "core/graph/import.h"

namespace runnel {
namespace {

using OptimizerMap = std::map<std::string, GraphOptimizer, std::less<>>;

struct Optimizers {
  static Optimizers& Get() {
    static Optimizers& optimizers = *new Optimizers;
    return optimizers;
  }

  std::mutex mutex;
  OptimizerMap by_device_type;
};

OptimizerMap OptimizersFor(const DeviceSet& devices) {
  Optimizers& all = Optimizers::Get();
  const std::scoped_lock lock(all.mutex);
  OptimizerMap chosen = all.by_device_type;
  std::erase_if(chosen, [&](const auto& entry) {
    return entry.first != "CPU" &&
           std::ranges::count(devices.accelerators(), entry.first, &Accelerator::type) == 0;
  });
  return chosen;
}

// A request as an optimizer sees it, and the way back.
class ExportedRequest {
 public:
  ExportedRequest(const Subgraph& subgraph, const Plan& plan, const FunctionLibrary& library,
                  const DeviceSet& devices)
      : subgraph_(subgraph), plan_(plan), devices_(devices) {
    request_.graph.versions = subgraph.graph->versions();
    for (const auto& [name, function] : library.functions())
      request_.graph.functions.push_back(function->def);
    request_.graph.gradients.assign(library.gradients().begin(), library.gradients().end());
    for (const Output& feed : subgraph.feeds) AddFeed(feed);
    for (int id = 0; id < subgraph.graph->num_nodes(); ++id) {
      if (plan.positions[id] >= 0) AddNode(*subgraph.graph->node(id));
    }

    std::set<std::string> preserved = request_.fed;
    for (const Output& fetch : subgraph.fetches) {
      const TensorName& name = returns_.return_outputs.emplace_back(NameOf(fetch));
      request_.fetched.push_back(StrCat(name.node, ":", name.index));
      preserved.insert(name.node);
    }
    for (const Node* target : subgraph.targets) {
      if (!plan.is_awaited[target->id()]) continue;
      returns_.return_nodes.push_back(target->name());
      request_.fetched.push_back(target->name());
      preserved.insert(target->name());
    }
    request_.preserved.assign(preserved.begin(), preserved.end());
  }

  // On success, the next optimizer starts from this one's graph.
  StatusOr<std::unique_ptr<OptimizedGraph>> Apply(const GraphOptimizer& optimizer) {
    RN_ASSIGN_OR_RETURN(GraphDef def, optimizer(request_));
    RN_ASSIGN_OR_RETURN(std::unique_ptr<OptimizedGraph> optimized, Import(def));
    request_.graph = std::move(def);
    return optimized;
  }

 private:
  TensorName NameOf(Output output) const {
    const int feed = plan_.FeedOf(output);
    return feed >= 0 ? returns_.return_outputs[feed]
                     : TensorName{output.node->name(), output.index};
  }

  void AddFeed(Output feed) {
    const Node& node = *feed.node;
    NodeDef def{.name = node.name(), .op = "Placeholder", .device = std::string(kCpuDeviceName)};
    def.attrs = {{"dtype", BaseType(feed.type())}, {"shape", PartialShape()}};
    if (node.op_name() == "Placeholder") def.attrs = node.attrs();
    if (feed.index > 0 || node.num_outputs() > 1 || plan_.positions[node.id()] >= 0) {
      do {
        def.name += StrCat("/fed_", feed.index);
      } while (subgraph_.graph->FindNode(def.name) != nullptr);
    }
    request_.fed.insert(def.name);
    returns_.return_outputs.push_back({def.name});
    request_.graph.nodes.push_back(std::move(def));
  }

  void AddNode(const Node& node) {
    NodeDef& def = request_.graph.nodes.emplace_back(ExportNode(node));
    def.inputs.clear();
    for (const Output& input : node.inputs()) {
      const TensorName name = NameOf(input);
      def.inputs.push_back(FormatTensorName(name.node, name.index));
    }
    for (const Node* source : node.control_inputs()) {
      if (plan_.is_awaited[source->id()])
        def.inputs.push_back(FormatTensorName(source->name(), kControlIndex));
    }
    def.device = LikelyDevice(node);
  }

  std::string_view LikelyDevice(const Node& node) const {
    const DeviceName request = ParseDeviceName(node.device()).value_or(DeviceName());
    return devices_.Assign(node.op(), node.attrs(), request, /*is_small_and_on_host=*/false)
        .device_name();
  }

  StatusOr<std::unique_ptr<OptimizedGraph>> Import(GraphDef def) const {
    // A guess that the optimizer has left alone must not become a request.
    for (NodeDef& node : def.nodes) {
      const Node* original = subgraph_.graph->FindNode(node.name);
      if (original != nullptr && node.device == LikelyDevice(*original))
        node.device = original->device();
    }
    auto optimized = std::make_unique<OptimizedGraph>();
    RN_ASSIGN_OR_RETURN(ImportResults found,
                        ImportGraphDef(std::move(def), returns_, optimized->graph));
    const auto first_fetch = found.outputs.begin() + std::ssize(subgraph_.feeds);
    optimized->feeds.assign(found.outputs.begin(), first_fetch);
    optimized->fetches.assign(first_fetch, found.outputs.end());
    optimized->targets = std::move(found.nodes);
    const auto type = [](Output output) { return BaseType(output.type()); };
    RN_REQUIRE(std::ranges::equal(optimized->feeds, subgraph_.feeds, {}, type, type) &&
                   std::ranges::equal(optimized->fetches, subgraph_.fetches, {}, type, type),
               "it has changed the type of a feed or a fetch");
    optimized->subgraph = {.graph = &optimized->graph,
                           .feeds = optimized->feeds,
                           .fetches = optimized->fetches,
                           .targets = optimized->targets,
                           .allows_dead_fetches = subgraph_.allows_dead_fetches};
    RN_ASSIGN_OR_RETURN(optimized->plan, Prune(optimized->subgraph, optimized->graph.library()));
    return optimized;
  }

  const Subgraph& subgraph_;
  const Plan& plan_;
  const DeviceSet& devices_;
  GraphToOptimize request_;
  // Its outputs are the feeds, and then the fetches.
  ImportOptions returns_{.validate_colocation = false};
};

}  // namespace

void RegisterGraphOptimizer(std::string device_type, GraphOptimizer optimizer) {
  Optimizers& all = Optimizers::Get();
  const std::scoped_lock lock(all.mutex);
  all.by_device_type.emplace(std::move(device_type), std::move(optimizer));
}

bool HasGraphOptimizer(std::string_view device_type) {
  Optimizers& all = Optimizers::Get();
  const std::scoped_lock lock(all.mutex);
  return all.by_device_type.contains(device_type);
}

std::unique_ptr<OptimizedGraph> RunGraphOptimizers(const Subgraph& subgraph, const Plan& plan,
                                                   const FunctionLibrary& library,
                                                   const DeviceSet& devices) {
  const OptimizerMap optimizers = OptimizersFor(devices);
  if (optimizers.empty()) return nullptr;
  ExportedRequest request(subgraph, plan, library, devices);
  std::unique_ptr<OptimizedGraph> latest;
  for (const auto& [device_type, optimizer] : optimizers) {
    StatusOr<std::unique_ptr<OptimizedGraph>> optimized = request.Apply(optimizer);
    if (optimized.ok()) {
      latest = *std::move(optimized);
    } else {
      Log(LogLevel::kWarning, "the graph optimizer for ", device_type,
          " is passed over: ", optimized.status().message());
    }
  }
  return latest;
}

std::unique_ptr<OptimizedGraph> RunGraphOptimizers(const Callee& callee,
                                                   const FunctionLibrary& library,
                                                   const DeviceSet& devices) {
  const FunctionBody& body = *callee.body;
  if (body.function == nullptr) return nullptr;
  std::vector<Output> arguments;
  arguments.reserve(body.arguments.size());
  for (Node* argument : body.arguments) arguments.push_back({argument, 0});
  std::vector<Node*> targets;
  for (int id = 0; id < body.graph.num_nodes(); ++id) {
    if (callee.plan.is_awaited[id]) targets.push_back(body.graph.node(id));
  }
  return RunGraphOptimizers({&body.graph, arguments, body.results, targets}, callee.plan, library,
                            devices);
}

}  // namespace runnel
