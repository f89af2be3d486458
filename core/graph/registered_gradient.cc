#include "core/graph/registered_gradient.h"

#include <utility>

namespace runnel {
namespace {

constexpr std::string_view kNameAttr = "_gradient_name";
constexpr std::string_view kFunctionAttr = "_gradient_function";
constexpr std::string_view kResultCountsAttr = "_result_counts";

// Its value is the function and the tensor of each place, in turn.
std::string CaptureAttr(size_t index) { return StrCat("_capture_", index); }

std::string RecordPrefix(std::string_view name) {
  return StrCat("__registered_gradient_", name, "_");
}

}  // namespace

std::string_view GradientNameOf(std::string_view op, const AttrMap& attrs) {
  // Python marks every call in this way, and the mark stands for the callee's own derivative.
  if (op == "PartitionedCall" || op == "StatefulPartitionedCall") return {};
  const std::string_view name = attrs["_gradient_op_type"].AsString();
  return name != op ? name : std::string_view();
}

// Records that differ have different names, so that one graph can import them all.
FunctionDef RecordOf(const RegisteredGradient& gradient) {
  std::vector<AttrMap::Entry> attrs = {{std::string(kNameAttr), gradient.name},
                                       {std::string(kFunctionAttr), gradient.function},
                                       {std::string(kResultCountsAttr), gradient.result_counts}};
  for (size_t i = 0; i < gradient.captures.size(); ++i) {
    std::vector<std::string> names;
    for (const TensorPlace& place : gradient.captures[i])
      names.insert(names.end(), {place.function, place.tensor});
    attrs.emplace_back(CaptureAttr(i), std::move(names));
  }
  FunctionDef record{.attrs = AttrMap(std::move(attrs))};
  record.signature.name = StrCat(RecordPrefix(gradient.name), record.attrs.Hash());
  return record;
}

StatusOr<RegisteredGradient> FindRegisteredGradient(const FunctionLibrary& library,
                                                    std::string_view name) {
  const std::string prefix = RecordPrefix(name);
  const AttrMap* best = nullptr;
  for (auto entry = library.functions().lower_bound(prefix);
       entry != library.functions().end() && entry->first.starts_with(prefix); ++entry) {
    const AttrMap& attrs = entry->second->def.attrs;
    if (attrs[kNameAttr].AsString() != name) continue;
    if (best != nullptr && attrs[kFunctionAttr] != (*best)[kFunctionAttr])
      return NotFound("several models have registered a custom gradient '", name, "'");
    if (best == nullptr || attrs[kResultCountsAttr].list_size() > 0) best = &attrs;
  }
  if (best == nullptr) {
    return NotFound("it has the custom gradient '", name,
                    "', which was not saved with the model. "
                    "tf.saved_model.save keeps custom gradients with "
                    "SaveOptions(experimental_custom_gradients=True).");
  }
  RegisteredGradient gradient{std::string(name), (*best)[kFunctionAttr].AsString(),
                              (*best)[kResultCountsAttr].AsInts()};
  while (const AttrValue* capture = best->Find(CaptureAttr(gradient.captures.size()))) {
    const std::vector<std::string>& names = capture->AsStrings();
    std::vector<TensorPlace>& places = gradient.captures.emplace_back();
    for (size_t i = 0; i + 1 < names.size(); i += 2) places.push_back({names[i], names[i + 1]});
  }
  return gradient;
}

}  // namespace runnel
