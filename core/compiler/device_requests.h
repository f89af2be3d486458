// What the nodes of a graph ask of devices, alone and in the groups that colocation makes.
#pragma once

#include <vector>

#include "core/compiler/prune.h"
#include "core/device/device_set.h"

namespace runnel {

// The request of each node, by id; or nothing if none has one. Colocated nodes share a request,
// which names one device that can run all of them that the plan needs. What cannot be parsed or
// reconciled is left out.
std::vector<DeviceName> DeviceRequests(const Graph& graph, const Plan& plan,
                                       const DeviceSet& devices);

// INVALID_ARGUMENT if a needed node's request is malformed or, unless placement is soft, cannot be
// met. Within functions a request is only ever a wish.
Status CheckDeviceRequests(const Subgraph& subgraph, const DeviceSet& devices, int num_cpus,
                           bool is_soft);

}  // namespace runnel
