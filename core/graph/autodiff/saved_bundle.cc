#include "core/graph/autodiff/saved_bundle.h"

#include <algorithm>

namespace runnel {
namespace {

using Values = std::vector<Value>;

bool StaysApart(DType type) { return type == DType::kResource; }

StatusOr<std::vector<DType>> ArgumentTypes(const FunctionLibrary& library,
                                           const FunctionValue& function) {
  RN_ASSIGN_OR_RETURN(const Op* op, library.FindOpOrFunction(function.name));
  return ExpandTypes(op->signature.inputs, function.attrs);
}

}  // namespace

Status BundleSavedValues(FunctionLibrary& library, FunctionSplit& split) {
  const std::vector<DType> saved_types = split.saved_types;
  std::vector<DType> bundled_types = saved_types;
  const auto num_apart = static_cast<int64_t>(std::erase_if(bundled_types, StaysApart));
  split.levels = 0;
  if (bundled_types.size() < 2) return OkStatus();
  split.saved_types.assign(num_apart, DType::kResource);
  split.saved_types.push_back(DType::kVariant);

  const auto forward = [&](GraphBuilder& builder, const Values& arguments) {
    const Values outputs = builder.Call(split.forward, arguments);
    Values results(outputs.begin(), outputs.end() - std::ssize(saved_types));
    Values bundled;
    for (const Value saved : std::span(outputs).last(saved_types.size()))
      (StaysApart(saved.type()) ? results : bundled).push_back(saved);
    results.push_back(builder.Apply("OptionalFromValue", bundled));
    return results;
  };
  RN_ASSIGN_OR_RETURN(std::vector<DType> types, ArgumentTypes(library, split.forward));
  RN_ASSIGN_OR_RETURN(split.forward, DefineFunction(library, "bundling_forward", types, forward));

  const int64_t num_given = std::ranges::count(split.is_given, true);
  const auto backward = [&](GraphBuilder& builder, const Values& arguments) {
    auto apart = arguments.begin() + num_given;
    const auto bundle = apart + num_apart;
    const Values contents =
        builder.ApplyAll("OptionalGetValue", static_cast<int>(bundled_types.size()), {*bundle},
                         {{"output_types", bundled_types},
                          {"output_shapes", std::vector<PartialShape>(bundled_types.size())}});
    Values operands(arguments.begin(), apart);
    auto bundled = contents.begin();
    for (const DType type : saved_types)
      operands.push_back(*(StaysApart(type) ? apart : bundled)++);
    operands.insert(operands.end(), bundle + 1, arguments.end());
    return builder.Call(split.backward, operands);
  };
  RN_ASSIGN_OR_RETURN(types, ArgumentTypes(library, split.backward));
  const auto first_saved = types.begin() + num_given;
  types.insert(types.erase(first_saved, first_saved + std::ssize(saved_types)),
               split.saved_types.begin(), split.saved_types.end());
  RN_ASSIGN_OR_RETURN(split.backward,
                      DefineFunction(library, "bundling_backward", types, backward));
  return OkStatus();
}

}  // namespace runnel
