// Follows the feeds' elements through a module, to see that the host never reads them.
#include "core/compiler/static_work.h"

#include <algorithm>

namespace runnel::ir {

Device* DeviceToReplayOn(Module& module) {
  std::vector<bool> varies(module.num_values());  // Between runs with feeds of the same shapes.
  for (const Value* feed : module.main().parameters) {
    if (!IsPlain(feed->type)) return nullptr;
    varies[feed->id] = true;
  }
  Device* device = nullptr;
  for (Node* node : module.main().nodes) {
    if (node->invariance == Invariance::kProgram) continue;
    // An assertion that the host checks has the same outcome in each run, and is not replayed.
    if ((!node->IsPureOp() && !node->IsOp("Assert")) || node->guard != nullptr) return nullptr;
    if (Device* own = node->assignment.device()) {
      if (!own->replays_programs() || (device != nullptr && device != own)) return nullptr;
      device = own;
    }
    if (node->op->Has(kReadsOnlyShapes)) continue;
    ResolveInputs(*node);
    const Footprint footprint = FootprintOf(*node->op, *node->attrs, node->assignment);
    bool reads_feeds = false;
    for (size_t i = 0; i < node->inputs.size(); ++i) {
      if (!varies[node->inputs[i]->id]) continue;
      if (footprint.inputs[i] == Memory::kHost) return nullptr;
      reads_feeds = true;
    }
    if (reads_feeds && std::ranges::count(footprint.outputs, Memory::kHost) > 0) return nullptr;
    for (const Value* output : node->outputs) varies[output->id] = reads_feeds;
  }
  return device;
}

}  // namespace runnel::ir
