// The loops between the two products of attention. Sizes and strides count floats.
#pragma once

#include <cstdint>

#include "kernels/simd/dispatch.h"

namespace runnel::simd {

// What can be done to each score, with an element of an operand where one is needed.
enum class ScoreOperation : uint8_t {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kKeepWhere,  // The filler replaces the score where the operand is zero.
  kDropWhere,  // The filler replaces the score where the operand is not zero.
  kTanh,
  kRoundToHalf,
  kRoundToBFloat16,
};

// Rows that may be read and written in whole vectors.
struct ScoreBlock {
  float* data = nullptr;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t stride = 0;
};

struct ScoreOperand {
  const float* data = nullptr;
  int64_t row_stride = 0;
  bool varies_along_rows = false;  // Otherwise one element serves a whole row.
  float filler = 0;
};

// The softmax of the keys so far, with an element for each query.
struct RunningSoftmax {
  float* maxima = nullptr;
  float* sums = nullptr;  // Of the exponentials of the scores less their maximum.
};

// For AttentionLoops::exponentiate. No panel of a product is wider.
inline constexpr int64_t kMaxScoreColumns = 64;

struct AttentionLoops {
  void (*adjust)(ScoreOperation operation, const ScoreOperand& operand, const ScoreBlock& scores);

  // Here each column belongs to a query. Replaces the scores of more keys by their exponentials,
  // and brings `mixed`, the weighted sums of the earlier keys' values, to the same scale. Without
  // rows, it stands for no earlier keys, and `softmax` is only written. Returns how many keys are
  // done. With `may_trim`, those leave out any last ones whose exponentials would all be zero.
  int64_t (*exponentiate)(const ScoreBlock& scores, const RunningSoftmax& softmax,
                          const ScoreBlock& mixed, bool may_trim);

  bool (*are_finite)(const float* values, int64_t count);

  // Divides each column of `mixed` by its sum, and writes it as a row of `output`.
  void (*write_rows)(const ScoreBlock& mixed, const float* sums, float* output, int64_t row_stride,
                     int64_t column_stride);

  // These two round a matrix to bfloat16, and make a word of each two neighbours: those within a
  // row, or those within a column. A last one that is left over is paired with zero. The second
  // may work in place.
  void (*pair_within_rows)(const float* from, int64_t from_stride, const ScoreBlock& words,
                           int64_t columns);
  void (*pair_within_columns)(const float* from, int64_t from_stride, const ScoreBlock& words,
                              int64_t rows);
};

}  // namespace runnel::simd
