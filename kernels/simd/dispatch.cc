// Finds out which instruction sets the processor and the environment allow.
#include "kernels/simd/dispatch.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdlib>

namespace runnel::simd {
namespace {

InstructionSet WidestSupported() {
#ifdef __x86_64__
  __builtin_cpu_init();
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("f16c");
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
  if (avx2) return avx512 ? InstructionSet::kAvx512 : InstructionSet::kAvx2;
#endif
  return InstructionSet::kBaseline;
}

}  // namespace

std::span<const InstructionSet> SupportedInstructionSets() {
  static constexpr std::array kAll = {InstructionSet::kBaseline, InstructionSet::kAvx2,
                                      InstructionSet::kAvx512};
  return std::span(kAll).first(static_cast<size_t>(WidestSupported()) + 1);
}

InstructionSet WidestInstructionSetUpTo(std::string_view name) {
  if (name == "baseline") return InstructionSet::kBaseline;
  if (name == "avx2") return std::min(InstructionSet::kAvx2, WidestSupported());
  return WidestSupported();
}

InstructionSet ActiveInstructionSet() {
  static const InstructionSet active = [] {
    const char* limit = std::getenv("RUNNEL_MAX_ISA");
    return WidestInstructionSetUpTo(limit == nullptr ? "" : limit);
  }();
  return active;
}

}  // namespace runnel::simd
