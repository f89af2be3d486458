#include "core/graph/autodiff/op_gradients.h"

#include <algorithm>
#include <numeric>

#include "core/graph/registered_gradient.h"

namespace runnel {
namespace {

using Values = std::vector<Value>;

StatusOr<Values> ApplyRule(const GradientSite& site, const Op& op, const AttrMap& attrs) {
  if (op.entry == nullptr || op.entry->gradient == nullptr)
    return NotFound("No gradient defined for op: ", op.name(), ".");
  GradientContext context(site.builder, op, attrs, site.builder.Wrap(site.node.inputs()),
                          site.builder.OutputsOf(site.node), site.seeds, site.wanted);
  op.entry->gradient(context);
  return Values(context.input_gradients().begin(), context.input_gradients().end());
}

// A rule relies on its op's signature, so the node has to fit that signature.
StatusOr<Values> ApplyRuleOfAnotherOp(const GradientSite& site, const Op& op) {
  const std::vector<DType> input_types = TypesOf(site.builder.Wrap(site.node.inputs()));
  AttrMap attrs = WithoutUndeclaredAttrs(op, site.node.attrs()).value_or(site.node.attrs());
  RN_RETURN_IF_ERROR(InferAttrs(op.signature, input_types, attrs));
  RN_RETURN_IF_ERROR(CompleteAttrs(op.signature, attrs));
  RN_RETURN_IF_ERROR(CheckInputTypes(op.signature, attrs, input_types));
  RN_ASSIGN_OR_RETURN(const std::vector<DType> types, ExpandTypes(op.signature.outputs, attrs));
  RN_REQUIRE(types == TypesOf(site.builder.OutputsOf(site.node)), op.name(), " would give (",
             StrJoin(types), "), which the node does not");
  return ApplyRule(site, op, attrs);
}

// The inputs of tf.custom_gradient's node are the decorated function's results, which get no
// gradient, and then its arguments. So if the function has one result fewer than the node has
// inputs, only the first input can be the one without.
StatusOr<std::vector<int64_t>> EvidentResultCounts(const Node& node, const Signature& signature) {
  const int64_t missing = node.num_inputs() - std::ssize(signature.outputs);
  if (std::ssize(signature.inputs) != node.num_outputs() || missing < 0 ||
      missing > (node.op_name() == "IdentityN" ? 1 : 0)) {
    return NotFound("only the object graph of a SavedModel says how to call function '",
                    signature.name, "'; load the model with TF_LoadSessionFromSavedModel");
  }
  std::vector<int64_t> counts(missing, 0);
  counts.resize(node.num_inputs(), 1);
  return counts;
}

Status CheckFits(const RegisteredGradient& gradient, const Signature& signature, const Node& node) {
  const std::vector<int64_t>& counts = gradient.result_counts;
  if (std::ranges::any_of(counts, [](int64_t count) { return count < 0 || count > 3; }))
    return Unimplemented("it gives a composite tensor other than IndexedSlices");
  RN_REQUIRE(std::ssize(counts) == node.num_inputs() &&
                 std::reduce(counts.begin(), counts.end()) == std::ssize(signature.outputs) &&
                 signature.inputs.size() == node.num_outputs() + gradient.captures.size(),
             "function '", signature.name, "' does not fit the node's inputs and outputs");
  return OkStatus();
}

// Adds rows, given by their values and indices, into zeros like `input`.
Value DenseGradient(Value input, Value values, Value indices) {
  const Value shape = Apply(input.type() == DType::kResource ? "VariableShape" : "Shape", {input});
  return Apply("UnsortedSegmentSum",
               {values, indices, Apply("Gather", {shape, input.builder->Int(0)})});
}

StatusOr<Values> CallRegisteredGradient(const GradientSite& site, RegisteredGradient gradient) {
  GraphBuilder& builder = site.builder;
  const std::shared_ptr<const Function> function = builder.library().Find(gradient.function);
  if (function == nullptr) return NotFound("Function ", gradient.function, " is not defined.");
  const Signature& signature = function->def.signature;
  if (gradient.result_counts.empty()) {
    RN_ASSIGN_OR_RETURN(gradient.result_counts, EvidentResultCounts(site.node, signature));
  }
  RN_RETURN_IF_ERROR(CheckFits(gradient, signature, site.node));

  // The function was traced on the node's own values, so it takes a handle in place of a handle's
  // gradient.
  Values arguments = builder.OutputsOf(site.node);
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].type() == DType::kResource) continue;
    arguments[i] = site.seeds[i] ? site.seeds[i] : Apply("ZerosLike", {arguments[i]});
  }
  for (int i = 0; i < std::ssize(gradient.captures); ++i) {
    arguments.push_back(
        site.captured.Find({gradient.name, i, signature.inputs[arguments.size()].type,
                            std::move(gradient.captures[i])}));
  }
  const Values results = builder.Call({gradient.function}, arguments);
  RN_RETURN_IF_ERROR(builder.status());
  RN_REQUIRE(results.size() == signature.outputs.size(), "function '", signature.name,
             "' gives a list of tensors");

  Values gradients(site.node.num_inputs());
  for (int64_t i = 0, next = 0; i < std::ssize(gradients); next += gradient.result_counts[i++]) {
    if (gradient.result_counts[i] == 0 || !site.wanted[i]) continue;
    const Value input = builder.Wrap(site.node.input(static_cast<int>(i)));
    RN_REQUIRE(results[next].type() == input.type() || input.type() == DType::kResource,
               "it gives ", results[next].type(), " for input ", i, ", which is ", input.type());
    gradients[i] = gradient.result_counts[i] == 1
                       ? results[next]
                       : DenseGradient(input, results[next], results[next + 1]);
  }
  return gradients;
}

}  // namespace

StatusOr<Values> OpGradients(const GradientSite& site) {
  const Node& node = site.node;
  const std::string_view name = GradientNameOf(node.op_name(), node.attrs());
  if (name.empty()) return ApplyRule(site, node.op(), node.attrs());
  StatusOr<Values> gradients;
  if (const StatusOr<const Op*> other = FindOp(name); other.ok()) {
    gradients = ApplyRuleOfAnotherOp(site, **other);
  } else {
    RN_ASSIGN_OR_RETURN(RegisteredGradient registered,
                        FindRegisteredGradient(site.builder.library(), name));
    gradients = CallRegisteredGradient(site, std::move(registered));
  }
  if (!gradients.ok()) return WithContext(gradients.status(), "custom gradient '", name, "'");
  return gradients;
}

}  // namespace runnel
