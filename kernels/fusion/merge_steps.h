// Joins two instructions of arithmetic into one pass, where the first feeds only the second.
#pragma once

#include "kernels/simd/element/merged_loops.h"

namespace runnel::math {

// Makes `second` do the work of both, if a loop for that exists. `result` names the result of
// `first` among the operands of `second`. An instruction has a `loop` and three `operands`.
template <typename Instruction>
bool MergeInto(Instruction& second, const Instruction& first, int result) {
  using enum simd::OtherOperand;
  const bool is_left = second.operands[0] == result;
  if (is_left == (second.operands[1] == result)) return false;
  const auto other = second.operands[is_left ? 1 : 0];
  const simd::MergedStep merged =
      simd::Loops<simd::MergedLoops>().of(first.loop, second.loop,
                                          other == first.operands[1] ? kSharedY
                                          : is_left                  ? kOnTheRight
                                                                     : kOnTheLeft);
  if (merged.loop == nullptr) return false;
  second.loop = merged.loop;
  second.operands[2] = merged.takes_other ? other : first.operands[2];
  second.operands[0] = first.operands[0];
  second.operands[1] = first.operands[1];
  return true;
}

}  // namespace runnel::math
