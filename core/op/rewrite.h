// Rules that replace a pattern of ops with something faster. Each lives beside the kernel it makes.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/op/op.h"

namespace runnel {

// One use of a pure op in the program being compiled. False if there is none.
struct Application {
  std::string_view op;
  const AttrMap* attrs = nullptr;
  std::vector<Value> inputs;
  std::vector<Value> outputs;

  explicit operator bool() const { return attrs != nullptr; }
  const AttrValue& attr(std::string_view name) const { return (*attrs)[name]; }
};

// The program around a rule's root. Calls are inlined, identities are gone, and small constant
// expressions are folded. Value::shape() can be relied on: a run whose feeds or variables differ
// from their declared shapes uses a program compiled without that knowledge. Value::constant()
// knows constants, but not variables.
//
// Ops added through Builder run just before the root. What nothing uses afterwards is removed.
class Rewriter : public Builder {
 public:
  // What makes `value`, if that is pure and may be merged into the root.
  virtual Application Producer(Value value) = 0;
  // How many inputs, fetches and results refer to `value`.
  virtual int UseCount(Value value) = 0;
  // Whether pure work on `value` would be hoisted: done once and not on every run, or once and not
  // in every iteration of the root's loop. True of constants and of variables that are only read.
  virtual bool IsInvariant(Value value) = 0;
  // Makes all users of one of the root's outputs use `replacement`, which has the same type and
  // value.
  virtual void Replace(Value root_output, Value replacement) = 0;

  // Producer(value) if it is an `op` and `value` is its output 0.
  Application Match(Value value, std::string_view op);
  // The same, if also `value` has one use and the op's other outputs have none.
  Application MatchSoleUse(Value value, std::string_view op);
};

// Each phase is one sweep over the program. In all but kChains the sweep goes forward, and also
// visits the ops that rules add, so small rules build on each other's results.
enum class RewritePhase : uint8_t {
  kSimplify,   // Algebra and canonical forms.
  kRecognize,  // Many primitives become one op: layer norm, GELU.
  kFuse,       // Products and convolutions take in their neighbours.
  kChains,     // Goes backward, so that the last op of a group can gather all of it at once.
  kLower,      // Final forms, such as packed weights.
};

struct RewriteEntry {
  std::string_view name;
  RewritePhase phase;
  // The ops to try it on, separated by spaces. Empty means every pure op.
  std::string_view roots;
  // Calls Replace if the pattern is there. Of a root's rules, tried in order of name, the first
  // that does so wins. It must not match what it makes without making progress.
  void (*apply)(Rewriter& rewriter, const Application& root);
  // If set, only for roots placed on this type of device. On any device but the CPU, a rule
  // takes effect only if the device has kernels for what it makes.
  std::string_view device_type;
};

// In order of name.
std::vector<const RewriteEntry*> AllRewrites();

}  // namespace runnel

#define RN_REGISTER_REWRITES(table) \
  RN_REGISTER_IN_SECTION("runnel_rewrites", ::runnel::RewriteEntry, table)
