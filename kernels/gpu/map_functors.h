// The one launch behind all element-wise work: a short program that each thread interprets on a few
// consecutive elements. Such work waits for memory, so interpreting costs little, and a chain of
// any ops makes one pass without being compiled.
#pragma once

#include <cstdint>

#include "kernels/gpu/arrays.h"
#include "kernels/gpu/divisor.h"
#include "kernels/gpu/stream.h"

namespace runnel::gpu {

// The elements form rows, whose numbers have up to kMaxAxes coordinates, the innermost first.
// Arrays hold float, half, bfloat16, int32, int64, uint8 or bool.
struct MapLaunch {
  static constexpr int kLanes = 4;  // The elements that move in one instruction.
  static constexpr int kMaxAxes = 4;
  static constexpr int kMaxSources = 16;
  static constexpr int kMaxSteps = 24;

  // An operand is the number of a source, or one of these.
  static constexpr int kPrevious = kMaxSources;      // The result of the step before.
  static constexpr int kFirstSaved = kPrevious + 1;  // Plus the number of a step that saves.

  struct Source {
    Input array;  // Without data, it is `constant` everywhere.
    int64_t strides[kMaxAxes];
    float constant;
    bool repeats;     // It has one element for a whole row.
    bool is_aligned;  // Each row starts on a multiple of kLanes elements in memory.
  };

  struct Step {
    Output array;      // Dense. Without data, the result is not written.
    uint8_t function;  // Its place in AllFunctions.
    uint8_t arity;
    uint8_t operands[3];
    DType narrows_to;  // If int32, half or bfloat16, the result becomes a value of that type.
    bool saves;
    bool is_aligned;
  };

  // Whether values are int64, and no array is of a floating type. Otherwise they are float.
  bool is_integer;
  int num_steps;
  int num_axes;
  int64_t num_rows;
  int64_t row_length;
  Divisor threads_per_row;  // LaunchMap sets it.
  Divisor axes[kMaxAxes];
  Source sources[kMaxSources];
  Step steps[kMaxSteps];
};

void LaunchMap(Device& device, const MapLaunch& launch);

}  // namespace runnel::gpu
