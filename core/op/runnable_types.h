// Which types the CPU kernel of an op serves. An empty set stands for all.
#pragma once

#include "core/op/registry.h"

namespace runnel {

// The entry's own types, and those that it computes as float.
inline DTypeSet KernelTypes(const OpEntry& entry) {
  const bool serves_halves =
      (entry.traits & kHalfThroughFloat) != 0 && entry.dtypes.contains(DType::kFloat);
  return serves_halves ? entry.dtypes | kHalfTypes : entry.dtypes;
}

// The values of one of its attrs with which an implemented op runs: what both its signature and its
// kernel allow.
inline DTypeSet RunnableTypes(const Op& op, const AttrSpec& attr) {
  const DTypeSet types = &attr == MainTypeAttr(op.signature) ? KernelTypes(*op.entry) : DTypeSet();
  if (types.empty()) return attr.allowed_types;
  return attr.allowed_types.empty() ? types : types & attr.allowed_types;
}

}  // namespace runnel
