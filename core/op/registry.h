// Finds ops by name.
#pragma once

#include <string_view>
#include <vector>

#include "core/op/op.h"
#include "core/op/signature.h"

namespace runnel {

// What a node applies: a registered op, or a function of its graph's library.
struct Op {
  Signature signature;
  // Null for a function, and for an op that is known by its signature only.
  const OpEntry* entry = nullptr;
  Effect effect = Effect::kOtherState;

  const std::string& name() const { return signature.name; }
  bool Has(uint32_t trait) const { return entry != nullptr && (entry->traits & trait) != 0; }
};

// Parses the op's signature on first use. The result lives for ever. NOT_FOUND if there is no such
// op. Thread-safe.
StatusOr<const Op*> FindOp(std::string_view name);

// Every registered op, implemented or only known, in sorted order.
std::vector<std::string_view> AllOpNames();

// The attr that OpEntry::dtypes restricts; null if the op has none.
const AttrSpec* MainTypeAttr(const Signature& signature);

}  // namespace runnel

// Registers ops that graphs may hold but that cannot run. `text` is a char array with one op a
// line, "Name | inputs | outputs | attrs | traits"; lines that begin with '#' are comments. An
// OpEntry of the same name wins.
#define RN_REGISTER_KNOWN_OPS(text) RN_REGISTER_IN_SECTION("runnel_known_ops", char, text)
