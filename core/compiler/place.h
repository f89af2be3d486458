// Chooses a device for each node, as its shapes become known and before any rewrite sees it.
#pragma once

#include "core/compiler/ir.h"
#include "core/device/device_set.h"

namespace runnel::ir {

// Every request is met softly here; those that have to hold were checked beforehand.
class Placer {
 public:
  Placer(const DeviceSet& devices, bool logs) : devices_(devices), logs_(logs) {}

  const DeviceSet& devices() const { return devices_; }

  // Guesses where a loop's parameters are, for placing its blocks.
  static void EnterLoop(Node& loop);
  // Assigns an op its device, and notes where any node's outputs are likely to be.
  void Place(Node& node) const;
  // Places an op that a rewrite of `root` has made beside the root. False if the rewrite would
  // thereby take work away from the root's device.
  bool PlaceBeside(const Node& root, Node& node) const;

  // For log_device_placement. The second is for a node of the graph that leaves no step behind.
  void Log(const Node& node) const;
  void Log(const Origin& origin, const Op& op, const AttrMap& attrs) const;

 private:
  void Assign(Node& node, const DeviceName& request) const;

  const DeviceSet& devices_;
  const bool logs_;
};

// Whether a rewrite of `root` may take in `producer`, which would move its work to root's device.
bool MayMergeAcrossDevices(const Node& root, const Node& producer);

}  // namespace runnel::ir
