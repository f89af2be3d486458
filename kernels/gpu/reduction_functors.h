// The launches that combine elements along an axis. They read floats of 32 or 16 bits, int64 or
// bool, compute in float or int64, and combine in an order that is the same on every run.
#pragma once

#include <cstdint>

#include "kernels/array/combiner.h"
#include "kernels/gpu/arrays.h"
#include "kernels/gpu/divisor.h"
#include "kernels/gpu/stream.h"

namespace runnel::gpu {

// An array of the shape [outer, length, inner], to be walked along its middle axis.
struct Strips {
  Input array;
  int64_t outer;
  int64_t length;
  int64_t inner;

  // Whether a strip is a row that threads share. Otherwise each thread has a strip to itself.
  bool AreRows() const { return inner == 1 && length >= 16; }
};

// Gives [outer, parts, inner]. The parts of a row are runs of `part_length`; those of any other
// strip take turns, so that neighbouring threads read neighbouring elements.
struct ReduceLaunch {
  Strips from;
  Output to;
  Combiner combiner;  // kAdd, kMul, kMin or kMax.
  int64_t part_length;
  int64_t parts;
  bool squares = false;  // Each element, first.
  int64_t divisor = 1;   // Of each result. It must not be zero for integers.
  bool takes_root = false;
};
void LaunchReduce(Device& device, const ReduceLaunch& launch);

// Gives running results in the shape of `from`. Only rows can have more than one part.
struct ScanLaunch {
  Strips from;
  Output to;
  Combiner combiner;
  bool is_exclusive;
  bool is_reversed;
  int64_t part_length;
  int64_t parts = 1;
  const void* seeds = nullptr;  // For each part, what comes before it, as float or int64.
};
void LaunchScan(Device& device, const ScanLaunch& launch);

// Gives [outer, inner]: where each strip first has its extremum. NaN never wins.
void LaunchSearch(Device& device, const Strips& from, bool wants_largest, const Output& to);

// Combines the rows of a matrix that have the same id. The ids are sorted, and a segment without
// rows is 1 in a product and otherwise 0.
struct SegmentLaunch {
  Input from;
  Indices ids;
  Output to;
  Combiner combiner;
  bool averages;
  int64_t num_rows;
  int64_t num_results;  // In elements.
  Divisor row_size;
};
void LaunchSegments(Device& device, const SegmentLaunch& launch);

}  // namespace runnel::gpu
