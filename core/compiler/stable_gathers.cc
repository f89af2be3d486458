#include "core/compiler/stable_gathers.h"

#include "core/op/device.h"

namespace runnel::ir {
namespace {

void GatherFromRead(Rewriter& rewriter, const MatchedOp& root) {
  const runnel::Value table =
      rewriter.Apply("ReadVariableOp", {root.inputs[0]}, root.attrs->Subset({"dtype"}));
  rewriter.Replace(root.outputs[0],
                   rewriter.Apply("GatherV2", {table, root.inputs[1], rewriter.Int(0)}));
}

}  // namespace

bool SplitStableGather(ModuleRewriter& rewriter, Node& node, StableVariables& variables) {
  const Device* device = node.assignment.device();
  if (device == nullptr || !device->replays_programs() || !node.IsOp("ResourceGather") ||
      node.has_shape_error || (*node.attrs)["batch_dims"].AsInt() != 0 ||
      variables.Assume(*node.inputs[0]) == nullptr) {
    return false;
  }
  return rewriter.TryRule({.apply = GatherFromRead}, node);
}

}  // namespace runnel::ir
