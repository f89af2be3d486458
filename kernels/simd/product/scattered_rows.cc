// Both loops keep their results in registers while all rows go by.
#include "kernels/simd/product/scattered_rows.h"

#include <algorithm>

#include "kernels/simd/vector.h"

namespace runnel::simd {
namespace {

void Mark(const Matrix& matrix, uint64_t* marks) {
  constexpr int64_t kHalf = kMarkedRows / 2;
  for (int64_t column = 0; column < matrix.columns; column += kLanes) {
    const int64_t available = std::min(kLanes, matrix.columns - column);
    const auto mark_half = [&](int64_t first) {
      BitsVec bits = {};
      for (int64_t row = std::min(matrix.rows, first + kHalf) - 1; row >= first; --row) {
        const Vec values = LoadUpTo(matrix.data + row * matrix.row_stride + column, available);
        bits = values != 0.0F ? bits + bits + 1 : bits + bits;
      }
      return bits;
    };
    const BitsVec low = mark_half(0);
    const BitsVec high = mark_half(kHalf);
    for (int64_t lane = 0; lane < available; ++lane) {
      marks[column + lane] = uint64_t{high[lane]} << kHalf | low[lane];
    }
  }
}

// Does kVectors vectors from `column` on. Only a lone vector may have fewer floats `available`.
template <int kVectors>
RUNNEL_INLINE void AddColumns(const ScatteredRows& rows, int64_t column, int64_t available,
                              float* sums) {
  Vec totals[kVectors] = {};
  for (int64_t i = 0; i < rows.count; ++i) {
    const float* row = rows.data + rows.offsets[i] + column;
    const Vec factor = Splat(rows.factors[i]);
    RUNNEL_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      totals[v] = MulAdd(LoadUpTo(row + v * kLanes, available), factor, totals[v]);
    }
  }
  RUNNEL_UNROLL
  for (int v = 0; v < kVectors; ++v) {
    float* sum = sums + column + v * kLanes;
    StoreUpTo(sum, LoadUpTo(sum, available) + totals[v], available);
  }
}

// Does as many groups of kVectors whole vectors as fit, and moves `column` past them.
template <int kVectors>
RUNNEL_INLINE void AddGroups(const ScatteredRows& rows, int64_t& column, float* sums) {
  for (; column + kVectors * kLanes <= rows.length; column += kVectors * kLanes) {
    AddColumns<kVectors>(rows, column, kLanes, sums);
  }
}

void Add(const ScatteredRows& given, float* sums) {
  const ScatteredRows rows = given;  // A copy, which the stores cannot be taken to change.
  int64_t column = 0;
  AddGroups<12>(rows, column, sums);
  AddGroups<6>(rows, column, sums);
  AddGroups<3>(rows, column, sums);
  for (; column < rows.length; column += kLanes) {
    AddColumns<1>(rows, column, rows.length - column, sums);
  }
}

}  // namespace

template <>
constinit const ScatteredRowLoops kLoops<ScatteredRowLoops, kThisInstructionSet> = {
    .mark = Mark,
    .add = Add,
};

}  // namespace runnel::simd
