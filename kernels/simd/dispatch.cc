// Finds out which instruction sets the processor and the environment allow.
#include "kernels/simd/dispatch.h"

#include <array>
#include <cstddef>

#include "kernels/simd/features.h"

namespace runnel::simd {
namespace {

constexpr std::array kInstructionSets = {InstructionSet::kBaseline, InstructionSet::kAvx2,
                                         InstructionSet::kAvx512};

Features FeaturesOf(InstructionSet set) {
  if (set == InstructionSet::kAvx512) return kAvx512Features;
  return set == InstructionSet::kAvx2 ? kAvx2Features : Features();
}

InstructionSet WidestWithin(Features features) {
  InstructionSet widest = InstructionSet::kBaseline;
  for (const InstructionSet set : kInstructionSets) {
    if (features.Includes(FeaturesOf(set))) widest = set;
  }
  return widest;
}

}  // namespace

std::span<const InstructionSet> SupportedInstructionSets() {
  const auto widest = static_cast<size_t>(WidestWithin(SupportedFeatures()));
  return std::span(kInstructionSets).first(widest + 1);
}

InstructionSet WidestInstructionSetUpTo(std::string_view name) {
  return WidestWithin(FeaturesUpTo(name));
}

InstructionSet ActiveInstructionSet() { return WidestWithin(ActiveFeatures()); }

}  // namespace runnel::simd
