// Parses the nodes' requests for devices, and merges those of colocated nodes.
#include "core/compiler/device_requests.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>

#include "core/graph/node_names.h"

namespace runnel {
namespace {

// Sets of colocated nodes, each known by one member's id.
class Groups {
 public:
  // On the CPU alone, colocation changes nothing.
  Groups(const Graph& graph, const DeviceSet& devices) : leaders_(graph.num_nodes()) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
    for (int id = 0; id < graph.num_nodes() && !devices.empty(); ++id) {
      const AttrValue* attr = graph.node(id)->attrs().Find(kColocationAttr);
      if (attr == nullptr) continue;
      for (const std::string_view name : attr->AsStrings()) {
        if (!name.starts_with(kColocationPrefix)) continue;
        const Node* other = graph.FindNode(name.substr(kColocationPrefix.size()));
        if (other != nullptr) leaders_[LeaderOf(id)] = LeaderOf(other->id());
      }
    }
    for (int id = 0; id < graph.num_nodes(); ++id) Add(*graph.node(id));
  }

  struct Group {
    DeviceName request;
    const Node* requester = nullptr;  // The first member that has a request.
    const Node* dissenter = nullptr;  // One whose request does not agree.
    bool has_several = false;
  };

  int LeaderOf(int id) {
    while (leaders_[id] != id) id = leaders_[id] = leaders_[leaders_[id]];
    return id;
  }
  // Null for a node on its own that asks for nothing.
  Group* Of(int id) {
    const auto found = groups_.find(LeaderOf(id));
    return found != groups_.end() ? &found->second : nullptr;
  }
  bool empty() const { return groups_.empty(); }

 private:
  void Add(const Node& node) {
    const int leader = LeaderOf(node.id());
    if (leader != node.id()) groups_[leader].has_several = true;
    if (node.device().empty()) return;
    Group& group = groups_[leader];
    const StatusOr<DeviceName> name = ParseDeviceName(node.device());
    if (!name.ok()) return;
    if (group.requester == nullptr) group.requester = &node;
    if (group.request.ConflictsWith(*name)) group.dissenter = &node;
    group.request = group.request.CompletedBy(*name);
  }

  std::vector<int> leaders_;
  std::map<int, Group> groups_;
};

bool NeedsNoKernel(const Node& node) {
  return FlowOpOf(node) != FlowOp::kNone || node.op_name().starts_with("Placeholder");
}

Status CheckNode(const Node& node, const Groups::Group& group, const DeviceSet& devices,
                 int num_cpus, bool is_soft) {
  RN_RETURN_IF_ERROR(ParseDeviceName(node.device()).status());
  if (is_soft) return OkStatus();
  RN_REQUIRE(group.dissenter == nullptr, "Cannot colocate nodes '", group.requester->name(),
             "' and '", group.dissenter->name(), "', which ask for ", group.request, " and ",
             group.dissenter->device());
  if (NeedsNoKernel(node) && devices.Find(group.request) != nullptr) return OkStatus();
  Status status = devices.Check(node.op(), node.attrs(), group.request, num_cpus);
  if (status.ok() || group.requester == &node) return status;
  return WithContext(status, "it is colocated with '", group.requester->name(), "'");
}

}  // namespace

std::vector<DeviceName> DeviceRequests(const Graph& graph, const Plan& plan,
                                       const DeviceSet& devices) {
  if (devices.empty()) return {};
  Groups groups(graph, devices);
  if (groups.empty()) return {};

  std::map<int, std::vector<const Accelerator*>> candidates;  // By leader.
  for (int id = 0; id < graph.num_nodes(); ++id) {
    const Node& node = *graph.node(id);
    const Groups::Group* group = groups.Of(id);
    if (group == nullptr || !group->has_several) continue;
    const auto [entry, is_new] = candidates.try_emplace(groups.LeaderOf(id));
    if (is_new) entry->second = devices.Candidates(group->request);
    if (plan.positions[id] < 0 || NeedsNoKernel(node)) continue;
    std::erase_if(entry->second, [&](const Accelerator* candidate) {
      return !CanPlaceOn(*candidate->device, node.op(), node.attrs());
    });
  }
  for (const auto& [leader, able] : candidates) {
    groups.Of(leader)->request = able.empty()
                                     ? DeviceName{.type = "CPU"}
                                     : DeviceName{.type = able[0]->type, .id = able[0]->id};
  }

  std::vector<DeviceName> requests(graph.num_nodes());
  for (int id = 0; id < graph.num_nodes(); ++id) {
    if (const Groups::Group* group = groups.Of(id)) requests[id] = group->request;
  }
  return requests;
}

Status CheckDeviceRequests(const Subgraph& subgraph, const DeviceSet& devices, int num_cpus,
                           bool is_soft) {
  const Graph& graph = *subgraph.graph;
  Groups groups(graph, devices);
  std::optional<Plan> plan;
  for (int id = 0; id < graph.num_nodes() && !groups.empty(); ++id) {
    const Node& node = *graph.node(id);
    const Groups::Group* group = groups.Of(id);
    if (group == nullptr || (plan && plan->positions[id] < 0)) continue;
    const Status status = CheckNode(node, *group, devices, num_cpus, is_soft);
    if (status.ok()) continue;
    if (!plan) {
      RN_ASSIGN_OR_RETURN(plan, Prune(subgraph, graph.library()));
    }
    if (plan->positions[id] < 0) continue;
    return WithContext(status, "Cannot assign a device for operation ", node.name());
  }
  return OkStatus();
}

}  // namespace runnel
