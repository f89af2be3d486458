// The fields of TensorFlow's messages that core/formats/proto leaves out.
#pragma once

#include <algorithm>
#include <string_view>
#include <utility>

namespace runnel {

// Text may hold such a field, whereas any other name that a message lacks is a mistake. `message`
// is without the names that enclose it.
inline bool IsOmittedField(std::string_view message, std::string_view field) {
  static constexpr std::pair<std::string_view, std::string_view> kOmitted[] = {
      {"ArgDef", "experimental_full_type"},
      {"ArgDef", "handle_data"},
      {"CompositeTensor", "type_spec"},
      {"FunctionDef", "arg_attr"},
      {"FunctionDef", "resource_arg_unique_id"},
      {"FunctionDefLibrary", "registered_gradients"},
      {"GraphDef", "debug_info"},
      {"GraphDef", "version"},
      {"MetaGraphDef", "object_graph_def"},
      {"MetaInfoDef", "any_info"},
      {"NodeDef", "experimental_debug_info"},
      {"NodeDef", "experimental_type"},
      {"OpDef", "deprecation"},
      {"OpDef", "is_distributed_communication"},
      {"SignatureDef", "defaults"},
      {"TensorProto", "resource_handle_val"},
      {"TensorProto", "variant_val"},
  };
  return std::ranges::count(kOmitted, std::pair(message, field)) > 0;
}

}  // namespace runnel
