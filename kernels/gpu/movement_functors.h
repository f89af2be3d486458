// The launches that move elements: by strides, and by indices. Where they do no arithmetic they
// move words of 1, 2, 4, 8 or 16 bytes, to which all addresses must be aligned.
#pragma once

#include <cstdint>

#include "kernels/array/combiner.h"
#include "kernels/gpu/arrays.h"
#include "kernels/gpu/divisor.h"
#include "kernels/gpu/stream.h"

namespace runnel::gpu {

inline constexpr int kMaxWordSize = 16;

// Strides are in bytes.
struct CopyAxis {
  Divisor size;
  int64_t from_stride = 0;
  int64_t to_stride = 0;
};

// Nested loops, the innermost first.
struct CopyNest {
  static constexpr int kMaxAxes = 6;

  const char* from = nullptr;
  char* to = nullptr;
  int word_size = 1;
  int num_axes = 0;
  CopyAxis axes[kMaxAxes];
};

// Copies one word in each turn of the loops.
void LaunchCopy(Device& device, const CopyNest& nest);

// Writes the start of `pattern`, which is the host's, in each turn.
void LaunchFill(Device& device, const CopyNest& nest, const char (&pattern)[kMaxWordSize]);

// Copies a matrix in each turn, tile by tile, so that reads and writes are both coalesced. Words
// are adjacent along `read_axis` in the source, and along `write_axis` in the target.
void LaunchTranspose(Device& device, const CopyNest& nest, const CopyAxis& read_axis,
                     const CopyAxis& write_axis);

// Sets the word to 1 if an index is outside [lowest, limit).
struct IndexCheckLaunch {
  Indices indices;
  int64_t count;
  int64_t lowest;
  int64_t limit;
  int32_t* error_word;
};
void LaunchIndexCheck(Device& device, const IndexCheckLaunch& launch);

// From [batches, matrices_per_batch, matrix_rows, row_words] by the rows [batches, picks].
struct GatherLaunch {
  const void* from;
  Indices rows;
  void* to;
  int word_size;
  int64_t num_words;  // In the result.
  int64_t matrix_rows;
  Divisor matrices_per_batch;
  Divisor picks;
  Divisor row_words;
};
void LaunchGather(Device& device, const GatherLaunch& launch);

// Merges row i of `updates` into row rows[i] of `target`, atomically. Any type can be assigned;
// floats and int64 can be combined, but integers not divided.
struct ScatterLaunch {
  const void* updates;
  Indices rows;
  Output target;
  Combiner combiner;
  bool has_one_update;  // It stands for every element.
  bool keeps_nan;       // Whether a NaN among the updates wins a minimum or a maximum.
  int64_t num_updates;  // In elements.
  int64_t target_rows;
  Divisor row_size;
  // For an assignment that may name a row twice: room for a number for each row of the target, of
  // which only the named ones are touched. The last update of a row then wins as a whole.
  int64_t* winners = nullptr;
};
void LaunchScatter(Device& device, const ScatterLaunch& launch);

// Turns tuples of coordinates into numbers of rows, and into -1 if one is out of range.
struct TupleLaunch {
  static constexpr int kMaxAxes = 8;

  Indices tuples;
  int64_t* rows;
  int64_t count;
  int depth;
  // One launch takes in some of the axes, and goes on from the rows that the one before it left.
  int first_axis;
  int num_axes;
  int64_t dims[kMaxAxes];
};
void LaunchTuples(Device& device, const TupleLaunch& launch);

// [outer, depth, inner] from the indices [outer, inner].
struct OneHotLaunch {
  Indices indices;
  const void* on_value;
  const void* off_value;
  void* to;
  int word_size;
  int64_t num_words;
  Divisor depth;
  Divisor inner;
};
void LaunchOneHot(Device& device, const OneHotLaunch& launch);

}  // namespace runnel::gpu
