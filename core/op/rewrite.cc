#include "core/op/rewrite.h"

#include <algorithm>

#include "core/op/linker_section.h"

namespace runnel {

RN_DEFINE_SECTION_READER(RewriteTables, runnel_rewrites, RewriteEntry)

Application Rewriter::Match(Value value, std::string_view op) {
  Application producer = Producer(value);
  if (producer.op != op || producer.outputs[0] != value) return {};
  return producer;
}

Application Rewriter::MatchSoleUse(Value value, std::string_view op) {
  Application producer = Match(value, op);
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
  std::ranges::sort(rewrites, {}, &RewriteEntry::name);
  return rewrites;
}

}  // namespace runnel
