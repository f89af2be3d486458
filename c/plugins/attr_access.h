// Finds the attrs that plug-ins ask for by name.
#pragma once

#include "c/attr_values.h"

namespace runnel::c {

// Throws to the guard: NOT_FOUND if it is absent, and INVALID_ARGUMENT if it is of another kind.
inline const AttrValue& RequiredAttr(const AttrMap& attrs, const char* name, AttrKind kind,
                                     bool is_list = false) {
  const AttrValue* value = attrs.Find(Text(name, "attr_name"));
  if (value == nullptr) throw StatusException(NotFound("the node has no attr '", name, "'"));
  if (!IsOfKind(*value, kind, is_list)) {
    throw StatusException(InvalidArgument("the attr '", name, "' is of the kind ",
                                          AttrTypeName(value->kind(), value->is_list()), ", not ",
                                          AttrTypeName(kind, is_list)));
  }
  return *value;
}

}  // namespace runnel::c
