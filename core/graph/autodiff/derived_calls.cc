// For as a While loop, and SymbolicGradient by automatic differentiation.
#include "core/graph/autodiff/derived_calls.h"

#include "core/graph/autodiff/backprop.h"
#include "core/graph/autodiff/gradients.h"

namespace runnel {
namespace {

using Values = std::vector<Value>;

// A counting loop carries its index, limit and step before the body's own values.
constexpr int kNumCounters = 3;

Values CallAs(Builder& builder, const FunctionValue& function, const Values& arguments,
              const std::vector<DType>& result_types) {
  return builder.ApplyAll("StatefulPartitionedCall", static_cast<int>(result_types.size()),
                          arguments, {{"f", function}, {"Tout", result_types}});
}

// Positive while the index has not reached the limit. The counters are int64, so none overflows.
Value StepsAhead(const Values& counters) {
  return (counters[1] - counters[0]) * Apply("Sign", {counters[2]});
}

Values CountingLoop(GraphBuilder& builder, Values carried, const AttrMap& attrs) {
  const Value zero = builder.Int(0, DType::kInt64);
  for (Value& counter : std::span(carried).first(kNumCounters)) {
    counter =
        CastTo(Apply("EnsureShape", {counter}, {{"shape", PartialShape::Scalar()}}), DType::kInt64);
  }
  const Value ends = Apply("LogicalOr", {Apply("Greater", {StepsAhead(carried), zero}),
                                         Apply("Equal", {carried[0], carried[1]})});
  const Value complaint = builder.Constant(Tensor::String("start, limit and delta never meet:"));
  builder.ApplyAll("Assert", 0, {ends, complaint, carried[0], carried[1], carried[2]});

  const std::vector<DType> types = TypesOf(carried);
  const StatusOr<FunctionValue> condition = DefineFunction(
      builder.library(), "for_condition", types, [](GraphBuilder& inner, const Values& values) {
        return Values{Apply("Greater", {StepsAhead(values), inner.Int(0, DType::kInt64)})};
      });
  const StatusOr<FunctionValue> body = DefineFunction(
      builder.library(), "for_body", types, [&](GraphBuilder& inner, const Values& values) {
        Values arguments = {CastTo(values[0], DType::kInt32)};
        arguments.insert(arguments.end(), values.begin() + kNumCounters, values.end());
        Values next = CallAs(inner, attrs["body"].AsFunction(), arguments, attrs["T"].AsTypes());
        next.insert(next.begin(), {values[0] + values[2], values[1], values[2]});
        return next;
      });
  if (!condition.ok()) return {builder.Fail(condition.status())};
  if (!body.ok()) return {builder.Fail(body.status())};
  const Values results = builder.ApplyAll("While", static_cast<int>(types.size()), carried,
                                          {{"cond", *condition}, {"body", *body}});
  return {results.begin() + kNumCounters, results.end()};
}

// The arguments are the function's inputs, then the gradients of its outputs.
Values InputGradients(GraphBuilder& builder, const Values& arguments, const AttrMap& attrs) {
  const FunctionValue& function = attrs["f"].AsFunction();
  const std::vector<DType>& types = attrs["Tout"].AsTypes();
  const std::string_view custom = builder.library().GradientOf(function.name);
  if (!custom.empty()) {
    return CallAs(builder, {std::string(custom), function.attrs}, arguments, types);
  }
  if (arguments.size() < types.size()) {
    return {builder.Fail(InvalidArgument("it has fewer inputs than outputs"))};
  }
  const StatusOr<GradientFunction> derived =
      FunctionGradient(builder.library(), function, std::vector<bool>(types.size(), true),
                       TypesOf(std::span(arguments).subspan(types.size())));
  if (!derived.ok()) return {builder.Fail(derived.status())};
  const Values found = builder.Call(derived->function, arguments);
  if (!builder.status().ok()) return {Value()};
  Values gradients;
  for (size_t i = 0, next = 0; i < types.size(); ++i) {
    gradients.push_back(IsValid(derived->gradient_types[i]) ? found[next++]
                                                            : ZeroGradient(arguments[i], types[i]));
  }
  return gradients;
}

}  // namespace

StatusOr<FunctionValue> DeriveFunction(FunctionLibrary& library, const Node& node) {
  std::vector<DType> types;
  for (const Output& input : node.inputs()) types.push_back(BaseType(input.type()));
  return DefineFunction(library, "derived_" + node.op_name(), types,
                        [&](GraphBuilder& builder, const Values& arguments) {
                          return node.op_name() == "For"
                                     ? CountingLoop(builder, arguments, node.attrs())
                                     : InputGradients(builder, arguments, node.attrs());
                        });
}

}  // namespace runnel
