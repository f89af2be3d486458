// Finds ops by name.
#pragma once

#include <optional>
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
  bool is_built_in = false;  // Neither a function nor defined by a plug-in.

  const std::string& name() const { return signature.name; }
  bool Has(uint32_t trait) const { return entry != nullptr && (entry->traits & trait) != 0; }
};

// Complete attrs without those that a built-in op does not declare, or nothing if there are none
// such. Names with a leading underscore stay. Ops share rules and kernels, which rely on a
// sibling's attrs being absent.
std::optional<AttrMap> WithoutUndeclaredAttrs(const Op& op, const AttrMap& attrs);

// Parses the op's signature on first use. The result lives for ever. NOT_FOUND if there is no such
// op. Thread-safe.
StatusOr<const Op*> FindOp(std::string_view name);

// Every registered op, implemented or only known, in sorted order.
std::vector<std::string_view> AllOpNames();

// Registers an op that lives for ever, under a name that FindOp does not know. Thread-safe.
void AddOp(const Op& op);
// Gives a registered op another entry, which lives for ever, and that entry's effect. Nodes that
// exist see the change, so no other thread may be using this op.
void ReplaceEntry(const Op& op, const OpEntry& entry);

// The two ops that stand for a kAsynchronous one in a program, with the same attrs. The first takes
// its inputs and gives a variant, from which the second gives its outputs.
struct AsynchronousSteps {
  static std::string StartName(std::string_view op) { return StrCat("_Start", op); }
  static std::string FinishName(std::string_view op) { return StrCat("_Finish", op); }
};

// The attr that OpEntry::dtypes restricts; null if the op has none.
const AttrSpec* MainTypeAttr(const Signature& signature);

}  // namespace runnel

// Registers ops that graphs may hold but that cannot run. `text` is a char array with one op a
// line, "Name | inputs | outputs | attrs | traits"; lines that begin with '#' are comments. An
// OpEntry of the same name wins.
#define RN_REGISTER_KNOWN_OPS(text) RN_REGISTER_IN_SECTION("runnel_known_ops", char, text)
