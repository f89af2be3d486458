// The policy of placement: accelerators first, but shape arithmetic stays on the host.
#include "core/compiler/place.h"

#include <algorithm>

#include "core/base/log.h"

namespace runnel::ir {
namespace {

// Shapes, axes and counters are scalars or vectors. Of unknown rank, int64 is more often data.
bool IsSmall(const Value* value) {
  if (kHandleTypes.contains(value->type)) return true;
  return value->shape.has_rank() ? value->shape.rank() <= 1 : value->type != DType::kInt64;
}

bool IsSmallAndOnHost(const Node& node) {
  return std::ranges::none_of(node.inputs, &Value::likely_device) &&
         std::ranges::all_of(node.outputs, IsSmall);
}

// An op goes to its variable, rather than the variable to the op.
DeviceName RequestOf(const Node& node) {
  for (const Value* input : node.inputs) {
    if (input->request != nullptr && *input->request != DeviceName()) return *input->request;
  }
  return node.origin.request != nullptr ? *node.origin.request : DeviceName();
}

Device* FirstDeviceOf(std::span<Value*> values) {
  for (Value*& value : values) {
    if (Resolve(value)->likely_device != nullptr) return value->likely_device;
  }
  return nullptr;
}

void LogPlacement(const Origin& origin, const Op& op, const Assignment& assignment) {
  Log(LogLevel::kInfo, origin.path(), ": (", op.name(), "): ", assignment.device_name());
}

}  // namespace

void Placer::EnterLoop(Node& loop) {
  for (Value* parameter : loop.blocks[kLoopCondition]->parameters) {
    parameter->likely_device = loop.inputs[parameter->index]->likely_device;
  }
}

void Placer::Place(Node& node) const {
  if (devices_.empty()) return;
  if (node.kind == Kind::kOp) return Assign(node, RequestOf(node));
  if (node.kind == Kind::kMerge || node.kind == Kind::kCopy) {
    node.outputs[0]->likely_device = FirstDeviceOf(node.inputs);
  }
  for (Block* block : node.blocks) {
    if (node.kind == Kind::kLoop && !block->IsLoopBody()) continue;
    for (Value* output : node.outputs) {
      if (Device* device = Resolve(block->results[output->index])->likely_device) {
        output->likely_device = device;
      }
    }
  }
}

bool Placer::PlaceBeside(const Node& root, Node& node) const {
  if (devices_.empty()) return true;
  const Accelerator* accelerator = root.assignment.accelerator;
  Assign(node, accelerator != nullptr ? DeviceName{.type = accelerator->type, .id = accelerator->id}
                                      : DeviceName{.type = "CPU"});
  if (node.assignment.accelerator == accelerator || OnlyCounts(*node.op, *node.attrs)) return true;
  // The host may prepare weights, but only a kernel of the same device could use its objects.
  return node.invariance == Invariance::kProgram && root.invariance != Invariance::kProgram &&
         std::ranges::all_of(node.outputs, IsPlain, &Value::type);
}

void Placer::Assign(Node& node, const DeviceName& request) const {
  node.assignment = devices_.Assign(*node.op, *node.attrs, request, IsSmallAndOnHost(node));
  const Footprint footprint = FootprintOf(*node.op, *node.attrs, node.assignment);
  for (Value* output : node.outputs) {
    const bool is_on_host = footprint.outputs[output->index] == Memory::kHost;
    output->likely_device = is_on_host ? nullptr : node.assignment.device();
    if (output->type == DType::kResource) output->request = node.origin.request;
  }
  if (footprint.is_view) node.outputs[0]->likely_device = node.inputs[0]->likely_device;
}

void Placer::Log(const Node& node) const {
  if (logs_) LogPlacement(node.origin, *node.op, node.assignment);
}

void Placer::Log(const Origin& origin, const Op& op, const AttrMap& attrs) const {
  if (!logs_) return;
  const DeviceName request = origin.request != nullptr ? *origin.request : DeviceName();
  LogPlacement(origin, op, devices_.Assign(op, attrs, request, /*is_small_and_on_host=*/true));
}

bool MayMergeAcrossDevices(const Node& root, const Node& producer) {
  const DeviceKernel* kernel = producer.assignment.kernel;
  return root.assignment.accelerator == producer.assignment.accelerator ||
         (kernel != nullptr && kernel->device_type == kAnyDeviceType) ||
         (kernel == nullptr && OnlyCounts(*producer.op, *producer.attrs));
}

}  // namespace runnel::ir
