// Joins two instructions of arithmetic into one pass, where the first feeds only the second.
#pragma once

#include "kernels/simd/element/merged_loops.h"

namespace runnel::math {

// Makes `second` do the work of both, if a loop for that exists. `result` names the result of
// `first` among the operands of `second`. An instruction has a `loop` and three `operands`.
template <typename Instruction>
bool MergeInto(Instruction& second, const Instruction& first, int result) {
  const simd::ElementLoop loop = simd::Loops<simd::MergedLoops>().of(first.loop, second.loop);
  const bool is_left = second.operands[0] == result;
  if (loop == nullptr || is_left == (second.operands[1] == result)) return false;
  second.loop = loop;
  second.operands[2] = second.operands[is_left ? 1 : 0];
  second.operands[0] = first.operands[0];
  second.operands[1] = first.operands[1];
  return true;
}

}  // namespace runnel::math
