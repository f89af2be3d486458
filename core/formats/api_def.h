// The documentation and naming of ops from which language bindings generate their code.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "core/base/status.h"

namespace runnel {

// An ApiDef for each op of a list. Not thread-safe.
class ApiDefMap {
 public:
  // `op_list` is a serialized OpList. Each ApiDef starts as what its OpDef implies.
  static StatusOr<std::unique_ptr<ApiDefMap>> Create(std::string_view op_list);
  ~ApiDefMap();

  // Overrides with ApiDefs in text form, in which `field: <<END` starts a string that runs to the
  // line `END`. Those of ops outside the list are ignored. After a failure, the ApiDefs before the
  // one at fault have taken effect.
  Status Put(std::string_view text);

  // The serialized ApiDef of `op`, or NOT_FOUND. Its descriptions use the new names of whatever
  // was renamed.
  StatusOr<std::string> Get(std::string_view op) const;

 private:
  struct Definitions;
  ApiDefMap();

  std::unique_ptr<Definitions> definitions_;
};

}  // namespace runnel
