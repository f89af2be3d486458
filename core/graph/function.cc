#include "core/graph/function.h"

#include <algorithm>
#include <mutex>

namespace runnel {
namespace {

bool SameArg(const ArgSpec& a, const ArgSpec& b) {
  return std::tie(a.name, a.type, a.type_attr, a.number_attr, a.type_list_attr) ==
         std::tie(b.name, b.type, b.type_attr, b.number_attr, b.type_list_attr);
}

bool SameNode(const NodeDef& a, const NodeDef& b) {
  return std::tie(a.name, a.op, a.inputs, a.device, a.attrs) ==
         std::tie(b.name, b.op, b.inputs, b.device, b.attrs);
}

bool SameFunction(const FunctionDef& a, const FunctionDef& b) {
  return std::ranges::equal(a.signature.inputs, b.signature.inputs, SameArg) &&
         std::ranges::equal(a.signature.outputs, b.signature.outputs, SameArg) &&
         std::ranges::equal(a.nodes, b.nodes, SameNode) &&
         std::tie(a.attrs, a.results, a.control_results) ==
             std::tie(b.attrs, b.results, b.control_results);
}

struct FunctionOps {
  static FunctionOps& Get() {
    static FunctionOps& ops = *new FunctionOps;
    return ops;
  }

  std::mutex mutex;
  FunctionLibrary::FunctionMap by_name;
};

}  // namespace

void AddFunctionOp(std::shared_ptr<const Function> function) {
  const Op& op = function->op;
  FunctionOps& ops = FunctionOps::Get();
  const std::scoped_lock lock(ops.mutex);
  ops.by_name.emplace(op.name(), std::move(function));
  AddOp(op);
}

Status FunctionLibrary::CheckCanAdd(const FunctionDef& def) const {
  const std::string& name = def.signature.name;
  if (const auto existing = Find(name)) {
    RN_REQUIRE(&existing->def == &def || SameFunction(existing->def, def), "Cannot add function '",
               name, "' because a different function with the same name already exists.");
  }
  RN_REQUIRE(!FindOp(name).ok(), "Cannot add function '", name,
             "' because an op with the same name already exists.");
  return OkStatus();
}

Status FunctionLibrary::Add(std::shared_ptr<const Function> function) {
  RN_RETURN_IF_ERROR(CheckCanAdd(function->def));
  const std::string& name = function->op.name();
  functions_.try_emplace(name, std::move(function));
  return OkStatus();
}

Status FunctionLibrary::Remove(std::string_view name) {
  const auto found = functions_.find(name);
  if (found == functions_.end()) return NotFound("there is no function '", name, "' to remove");
  removed_.push_back(found->second);
  gradients_.erase(found->first);
  functions_.erase(found);
  return OkStatus();
}

Status FunctionLibrary::SetGradient(std::string_view function, std::string_view gradient) {
  const auto [entry, added] = gradients_.emplace(function, gradient);
  RN_REQUIRE(added || entry->second == gradient, "Cannot assign gradient function '", gradient,
             "' to '", function, "' because it already has gradient function '", entry->second,
             "'");
  return OkStatus();
}

std::shared_ptr<const Function> FunctionLibrary::Find(std::string_view name) const {
  const auto found = functions_.find(name);
  if (found != functions_.end()) return found->second;
  FunctionOps& ops = FunctionOps::Get();
  const std::scoped_lock lock(ops.mutex);
  const auto op = ops.by_name.find(name);
  return op != ops.by_name.end() ? op->second : nullptr;
}

std::string_view FunctionLibrary::GradientOf(std::string_view function) const {
  const auto found = gradients_.find(function);
  return found != gradients_.end() ? found->second : std::string_view();
}

StatusOr<const Op*> FunctionLibrary::FindOpOrFunction(std::string_view name) const {
  const auto found = functions_.find(name);
  if (found != functions_.end()) return &found->second->op;
  return FindOp(name);
}

}  // namespace runnel
