// Rules that replace a pattern of ops with something faster. Each lives beside the kernel it makes.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/op/op.h"

namespace runnel {

// One use of a pure op in the program being compiled. False if there is none.
struct MatchedOp {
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
  virtual MatchedOp Producer(Value value) = 0;
  // What makes `value`, if that is pure, wherever it runs. This is for learning what a value holds;
  // a rule must not use the op's inputs.
  virtual MatchedOp Definition(Value value) = 0;
  // Whether two axes, counted from 0, have the same size in every run that computes both values.
  virtual bool SameSize(Value a, int a_axis, Value b, int b_axis) = 0;
  // Whether `op` is a Reshape, Squeeze or ExpandDims that succeeds in every run. If its input has
  // an open dimension, a safe Reshape would give the same for any input with as many elements.
  virtual bool IsSafeReshape(const MatchedOp& op) = 0;
  // How many inputs, fetches and results refer to `value`.
  virtual int UseCount(Value value) = 0;
  // Whether pure work on `value` would be hoisted: done once and not on every run, or once and not
  // in every iteration of the root's loop. True of constants and of variables that are only read.
  virtual bool IsInvariant(Value value) = 0;
  // Makes all users of one of the root's outputs use `replacement`, which has the same type and
  // value.
  virtual void Replace(Value root_output, Value replacement) = 0;

  // Whether the two have the same rank, and SameSize along every axis.
  bool SameShape(Value a, Value b);
  // Producer(value) if it is an `op` and `value` is its output 0.
  MatchedOp Match(Value value, std::string_view op);
  // The same, if also `value` has one use and the op's other outputs have none.
  MatchedOp MatchSoleUse(Value value, std::string_view op);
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
  // Calls Replace if the pattern is there. It must not match what it makes without making progress.
  void (*apply)(Rewriter& rewriter, const MatchedOp& root);
  // If set, only for roots placed on this type of device. On any device but the CPU, a rule
  // takes effect only if the device has kernels for what it makes.
  std::string_view device_type;
  // A root's rules are tried from the highest priority down, and the first that replaces anything
  // wins. Rules that can meet at one root must differ in this. Those for every op come last.
  int priority = 0;
};

// For RewriteEntry::device_type.
inline constexpr std::string_view kOnAllDevices;

// From the highest priority down, and then in order of name.
std::vector<const RewriteEntry*> AllRewrites();

}  // namespace runnel

#define RN_REGISTER_REWRITES(table) \
  RN_REGISTER_IN_SECTION("runnel_rewrites", ::runnel::RewriteEntry, table)
