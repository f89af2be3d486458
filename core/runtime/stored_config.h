// The options of a session or eager context, where the kernels of plug-ins can find them.
#pragma once

#include <memory>
#include <string>

#include "core/op/resource.h"

namespace runnel {

struct StoredConfig final : Object {
  static constexpr std::string_view kKind = "configuration";
  std::string_view kind() const override { return kKind; }

  // Set it before any kernel is made.
  static std::string& In(ResourceManager& resources) {
    return resources.GetOrCreate<StoredConfig>("", [] { return std::make_shared<StoredConfig>(); })
        ->proto;
  }

  std::string proto;  // A serialized ConfigProto.
};

}  // namespace runnel
