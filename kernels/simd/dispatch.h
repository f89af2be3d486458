// Chooses at run time among the copies of the inner loops, one for each instruction set.
#pragma once

#include <span>
#include <string_view>

namespace runnel::simd {

// Each one includes those before it.
enum class InstructionSet {
  kBaseline,
  kAvx2,    // with FMA and F16C
  kAvx512,  // F, DQ, BW and VL
};

// The instruction sets that this processor runs, narrowest first.
std::span<const InstructionSet> SupportedInstructionSets();

// The widest supported set that is no wider than the one named: "baseline", "avx2" or "avx512".
// Any other name sets no limit.
InstructionSet WidestInstructionSetUpTo(std::string_view name);

// The set that kernels use. The environment variable RUNNEL_MAX_ISA names its limit.
InstructionSet ActiveInstructionSet();

// A topic's table of function pointers. The topic's simd_library defines it, for each set, with
//   template <>
//   constinit const MyLoops kLoops<MyLoops, kThisInstructionSet> = {...};
// Nothing else in such a library is visible from outside.
template <typename Table, InstructionSet set>
extern const Table kLoops;

#pragma GCC diagnostic push
#ifdef __clang__
#pragma GCC diagnostic ignored "-Wundefined-var-template"
#endif

// The copy of a table for `set`, which must be supported.
template <typename Table>
const Table& LoopsFor([[maybe_unused]] InstructionSet set) {
#ifdef __x86_64__
  if (set == InstructionSet::kAvx512) return kLoops<Table, InstructionSet::kAvx512>;
  if (set == InstructionSet::kAvx2) return kLoops<Table, InstructionSet::kAvx2>;
#endif
  return kLoops<Table, InstructionSet::kBaseline>;
}

#pragma GCC diagnostic pop

// The copy of a table that kernels use.
template <typename Table>
const Table& Loops() {
  static const Table& active = LoopsFor<Table>(ActiveInstructionSet());
  return active;
}

}  // namespace runnel::simd
