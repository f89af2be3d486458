#include "core/op/rewrite.h"

#include <algorithm>

#include "core/op/linker_section.h"

namespace runnel {

RN_DEFINE_SECTION_READER(RewriteTables, runnel_rewrites, RewriteEntry)

bool Rewriter::SameShape(Value a, Value b) {
  const int rank = a.shape().rank();
  if (rank < 0 || rank != b.shape().rank()) return false;
  for (int axis = 0; axis < rank; ++axis) {
    if (!SameSize(a, axis, b, axis)) return false;
  }
  return true;
}

MatchedOp Rewriter::Match(Value value, std::string_view op) {
  MatchedOp producer = Producer(value);
  if (producer.op != op || producer.outputs[0] != value) return {};
  return producer;
}

MatchedOp Rewriter::MatchSoleUse(Value value, std::string_view op) {
  MatchedOp producer = Match(value, op);
  int uses = 0;
  for (const Value& output : producer.outputs) uses += UseCount(output);
  if (uses != 1) return {};
  return producer;
}

std::vector<const RewriteEntry*> AllRewrites() {
  std::vector<const RewriteEntry*> rewrites;
  for (const auto table : RewriteTables()) {
    for (const RewriteEntry& entry : table) rewrites.push_back(&entry);
  }
  std::ranges::sort(rewrites, {}, [](const RewriteEntry* rule) {
    return std::pair(-rule->priority, rule->name);
  });
  return rewrites;
}

}  // namespace runnel
