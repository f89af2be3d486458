// Follows where each value is certain to be, and copies it where that is not what a user needs.
#include "core/compiler/transfers.h"

#include <algorithm>
#include <map>
#include <optional>
#include <unordered_set>

#include "core/compiler/hoist.h"

namespace runnel::ir {
namespace {

// Null is the host. Without a value, only the run can tell.
using Location = std::optional<Device*>;

constexpr Location kHost = static_cast<Device*>(nullptr);

Status Transfer(KernelContext& context) {
  context.set_output(0, context.input(0).MovedTo(context.output_memory(0)));
  return OkStatus();
}

constexpr OpEntry kTransfer = {.name = "_Transfer",
                               .inputs = "value: T",
                               .outputs = "moved: T",
                               .attrs = "T: type",
                               .shape = UnchangedShape,
                               .kernel = KernelFrom<Transfer>};

const DeviceKernel& TransferKernel() {
  static const auto* const kernel = new DeviceKernel{.any_memory = {"value"}, .is_built_in = true};
  return *kernel;
}

class TransferInserter {
 public:
  TransferInserter(Module& module, const DeviceSet& devices, Interface interface)
      : module_(module), devices_(devices), interface_(interface) {}

  void Run() {
    const Location outside = interface_ == Interface::kHost ? kHost : Location();
    Block& main = module_.main();
    for (const Value* parameter : main.parameters) {
      SetLocation(*parameter, outside);
    }
    Visit(main, std::vector(main.results.size(), outside));
  }

 private:
  Location LocationOf(const Value& value) const {
    if (value.constant != nullptr || !IsValid(value.type) || !IsPlain(value.type)) return kHost;
    return value.id < std::ssize(locations_) ? locations_[value.id] : Location();
  }

  void SetLocation(const Value& value, Location location) {
    locations_.resize(module_.num_values());
    locations_[value.id] = location;
  }

  // Where all of the values are that can be present.
  Location CommonLocation(const std::vector<Value*>& values) const {
    std::optional<Location> common;
    for (const Value* value : values) {
      if (value == module_.nothing()) continue;
      if (common.value_or(LocationOf(*value)) != LocationOf(*value)) return {};
      common = LocationOf(*value);
    }
    return common.value_or(kHost);
  }

  // The block's list is rebuilt as it goes, and gets a node only after that node's own blocks. So
  // what is appended to any open block runs before the node at hand.
  void Visit(Block& block, const std::vector<Location>& result_locations) {
    open_.insert(&block);
    for (Node* node : std::exchange(block.nodes, {})) {
      ResolveInputs(*node);
      VisitNode(*node);
      block.nodes.push_back(node);
    }
    const Origin origin = block.owner != nullptr ? block.owner->origin : Origin();
    for (size_t i = 0; i < result_locations.size(); ++i) {
      Value*& result = block.results[i];
      const Node* source = Resolve(result)->producer;
      Bring(result, result_locations[i], block, source != nullptr ? source->origin : origin);
    }
    open_.erase(&block);
  }

  void VisitNode(Node& node) {
    switch (node.kind) {
      case Kind::kOp:
        return VisitOp(node);
      case Kind::kLoop:
        return VisitLoop(node);
      case Kind::kIf:
      case Kind::kCase:
        return VisitBranches(node);
      case Kind::kCopy:
        return SetLocation(*node.outputs[0], LocationOf(*node.inputs[0]));
      case Kind::kMerge:
        return VisitMerge(node);
      case Kind::kCall:
        return;
      case Kind::kSwitch:
        Bring(node.inputs[0], kHost, *node.parent, node.origin);
        [[fallthrough]];
      default:
        for (const Value* output : node.outputs) SetLocation(*output, kHost);
    }
  }

  void VisitOp(Node& node) {
    const Footprint footprint = FootprintOf(*node.op, *node.attrs, node.assignment);
    const auto location = [&](Memory memory) {
      if (memory == Memory::kAny) return Location();
      return memory == Memory::kHost ? kHost : node.assignment.device();
    };
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const bool must_move =
          footprint.inputs[i] == Memory::kAny && IsOutOfReach(*node.inputs[i], node.assignment);
      Bring(node.inputs[i], location(must_move ? Memory::kDevice : footprint.inputs[i]),
            *node.parent, node.origin);
    }
    for (const Value* output : node.outputs) {
      SetLocation(*output, footprint.is_view ? LocationOf(*node.inputs[0])
                                             : location(footprint.outputs[output->index]));
    }
  }

  // Whether a kernel that takes any memory needs the value on its device all the same.
  bool IsOutOfReach(const Value& value, const Assignment& assignment) const {
    if (assignment.kernel == nullptr || assignment.kernel->device_type == kAnyDeviceType)
      return false;
    const Location location = LocationOf(value);
    if (location == kHost) {
      // An invariant is then copied once, in the prologue, and not by each replay.
      const bool is_invariant = InvarianceIn(module_.main(), value) == Invariance::kProgram;
      return interface_ == Interface::kReplayed && is_invariant && value.shape.rank() != 0;
    }
    return devices_.accelerators().size() > 1;
  }

  void VisitMerge(Node& node) {
    std::vector<Value*> values;
    for (size_t i = 1; i < node.inputs.size(); i += 2) values.push_back(node.inputs[i]);
    SetLocation(*node.outputs[0], CommonLocation(values));
    SetLocation(*node.outputs[1], kHost);
  }

  void VisitBranches(Node& node) {
    Bring(node.inputs[0], kHost, *node.parent, node.origin);
    for (Block* block : node.blocks) Visit(*block, std::vector<Location>(block->results.size()));
    for (const Value* output : node.outputs) {
      std::vector<Value*> values;
      values.reserve(node.blocks.size());
      for (const Block* block : node.blocks) values.push_back(block->results[output->index]);
      SetLocation(*output, CommonLocation(values));
    }
  }

  // A carried value is kept where its next value is computed, if that can be told.
  void VisitLoop(Node& loop) {
    Block& body = *loop.blocks[kLoopBody];
    std::vector<Location> carried;
    for (const Value* parameter : loop.blocks[kLoopCondition]->parameters) {
      const Value& next = *Resolve(body.results[parameter->index]);
      const bool is_known = next.likely_device != nullptr ||
                            (next.producer != nullptr && next.producer->kind == Kind::kOp);
      const Location location = carried.emplace_back(is_known ? next.likely_device : Location());
      Bring(loop.inputs[parameter->index], location, *loop.parent, loop.origin);
      SetLocation(*parameter, location);
      SetLocation(*loop.outputs[parameter->index], location);
    }
    Visit(*loop.blocks[kLoopCondition], {kHost});
    Visit(body, carried);
  }

  // Replaces `value`, which `user` needs in `destination`, by a copy if it might be elsewhere.
  void Bring(Value*& value, Location destination, Block& user, const Origin& origin) {
    if (!destination || !IsValid(value->type) || !IsPlain(value->type) ||
        LocationOf(*value) == destination) {
      return;
    }
    Value*& copy = copies_[{value, *destination}];
    if (copy == nullptr || !open_.contains(copy->block)) {
      copy = AppendTransfer(*value, *destination, OutermostFor(*value, user), origin);
    }
    value = copy;
  }

  // Outside every loop that does not make the value. Short of that it stays in its branch, which
  // should cost nothing when it is not taken.
  static Block& OutermostFor(const Value& value, Block& user) {
    const Node* home = value.block != nullptr ? value.block->owner : nullptr;
    Block* block = &user;
    for (Node* owner = user.owner; owner != nullptr && owner != home;
         owner = owner->parent->owner) {
      if (owner->kind == Kind::kLoop) block = owner->parent;
    }
    return *block;
  }

  Value* AppendTransfer(Value& value, Device* destination, Block& block, const Origin& origin) {
    Node* node = module_.Append(Kind::kOp, block, origin);
    node->is_from_rewrite = true;
    node->op = &TransferOp();
    node->attrs = module_.Keep({{"T", value.type}});
    node->inputs = {&value};
    if (destination != nullptr) {
      const auto there =
          std::ranges::find(devices_.accelerators(), destination, &Accelerator::device);
      node->assignment = {&*there, &TransferKernel()};
    }
    Value* copy = module_.AddOutput(*node, value.type);
    copy->shape = value.shape;
    SetLocation(*copy, destination);
    return copy;
  }

  Module& module_;
  const DeviceSet& devices_;
  const Interface interface_;
  std::vector<Location> locations_;  // By value id.
  std::unordered_set<const Block*> open_;
  std::map<std::pair<const Value*, Device*>, Value*> copies_;
};

}  // namespace

const Op& TransferOp() {
  static const auto* const op =
      new Op{*ParseSignature(kTransfer.name, kTransfer.inputs, kTransfer.outputs, kTransfer.attrs),
             &kTransfer, Effect::kPure};
  return *op;
}

void InsertTransfers(Module& module, const DeviceSet& devices, Interface interface) {
  if (!devices.empty()) TransferInserter(module, devices, interface).Run();
}

}  // namespace runnel::ir
