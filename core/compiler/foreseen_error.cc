#include "core/compiler/foreseen_error.h"

namespace runnel::ir {
namespace {

bool NeedsVariablesValue(const Node& node) {
  return node.op->effect == Effect::kReadsVariables && !node.inputs.empty() &&
         !node.outputs.empty() && !node.IsOp("VarIsInitializedOp") &&
         !node.op->signature.allows_uninitialized_input;
}

Status ErrorOf(Node& node, const StableVariables& variables) {
  if (node.has_shape_error) return node.error;
  if (!NeedsVariablesValue(node)) return OkStatus();
  const std::shared_ptr<Variable> variable = variables.Find(*Resolve(node.inputs[0]));
  if (variable == nullptr || variable->form().is_initialized()) return OkStatus();
  return FailedPrecondition("the variable ", variable->name(), " has no value");
}

}  // namespace

Status ForeseenError(Module& module, const StableVariables& variables) {
  for (Node* node : module.main().nodes) {
    if (node->is_removed || node->kind != Kind::kOp || node->guard != nullptr) continue;
    if (const Status error = ErrorOf(*node, variables); !error.ok())
      return StepOrigin{node->origin.path(), std::string(node->origin.op_name)}.Annotate(error);
  }
  return OkStatus();
}

}  // namespace runnel::ir
