// The vector code behind AttentionLoops.
#include "kernels/simd/attention/loops.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "kernels/simd/narrow_vector.h"
#include "kernels/simd/typed_vector.h"
#include "kernels/simd/vector.h"
#include "kernels/simd/vector_math.h"

namespace runnel::simd {
namespace {

template <typename Function>
RUNNEL_INLINE void Transform(const ScoreBlock block, Function function) {
  for (int64_t i = 0; i < block.rows; ++i) {
    float* row = block.data + i * block.stride;
    for (int64_t j = 0; j < block.columns; j += kLanes)
      Store(row + j, function(Load(row + j), i, j));
  }
}

template <typename Function>
RUNNEL_INLINE void Combine(const ScoreBlock scores, const ScoreOperand operand, Function function) {
  if (operand.varies_along_rows) {
    Transform(scores, [&](Vec score, int64_t i, int64_t j) {
      const float* row = operand.data + i * operand.row_stride;
      return function(score, LoadUpTo(row + j, scores.columns - j));
    });
  } else {
    Transform(scores, [&](Vec score, int64_t i, int64_t /*j*/) {
      return function(score, Splat(operand.data[i * operand.row_stride]));
    });
  }
}

[[gnu::flatten]] void Adjust(ScoreOperation operation, const ScoreOperand& operand,
                             const ScoreBlock& scores) {
  const Vec filler = Splat(operand.filler);
  switch (operation) {
    case ScoreOperation::kAdd:
      return Combine(scores, operand, [](Vec x, Vec y) { return x + y; });
    case ScoreOperation::kSubtract:
      return Combine(scores, operand, [](Vec x, Vec y) { return x - y; });
    case ScoreOperation::kMultiply:
      return Combine(scores, operand, [](Vec x, Vec y) { return x * y; });
    case ScoreOperation::kDivide:
      if (!operand.varies_along_rows && operand.row_stride == 0 &&
          std::isnormal(1 / *operand.data)) {
        const float factor = 1 / *operand.data;
        return Transform(scores, [=](Vec x, int64_t, int64_t) { return x * factor; });
      }
      return Combine(scores, operand, [](Vec x, Vec y) { return x / y; });
    case ScoreOperation::kKeepWhere:
      return Combine(scores, operand, [=](Vec x, Vec y) { return y != 0.0F ? x : filler; });
    case ScoreOperation::kDropWhere:
      return Combine(scores, operand, [=](Vec x, Vec y) { return y != 0.0F ? filler : x; });
    case ScoreOperation::kTanh:
      return Transform(scores, [](Vec x, int64_t, int64_t) { return Tanh(x); });
    case ScoreOperation::kRoundToHalf:
      return Transform(scores, [](Vec x, int64_t, int64_t) { return RoundedTo<Half>(x); });
    case ScoreOperation::kRoundToBFloat16:
      return Transform(scores, [](Vec x, int64_t, int64_t) { return RoundedTo<BFloat16>(x); });
  }
}

// A NaN may be passed over. It reaches the sum all the same.
RUNNEL_INLINE Vec MaxOfColumn(const float* column, int64_t rows, int64_t stride, Vec floor) {
  constexpr int kCopies = 4;  // Independent maxima hide the latency.
  Vec maxima[kCopies] = {floor, floor, floor, floor};
  int64_t i = 0;
  for (; i + kCopies <= rows; i += kCopies) {
    RUNNEL_UNROLL
    for (int k = 0; k < kCopies; ++k) maxima[k] = Max(maxima[k], Load(column + (i + k) * stride));
  }
  for (; i < rows; ++i) maxima[0] = Max(maxima[0], Load(column + i * stride));
  return Max(Max(maxima[0], maxima[1]), Max(maxima[2], maxima[3]));
}

// How many rows there are up to the last whose exponential is not zero, in the first `lanes`.
RUNNEL_INLINE int64_t RowsWithWeight(const float* column, int64_t at_least, int64_t rows,
                                     int64_t stride, Vec greatest, int64_t lanes) {
  constexpr float kNegligible = -88;  // Exp gives zero below this.
  const uint32_t used = LaneBits(FirstLanes(lanes));
  const auto is_negligible = [&](int64_t row) {
    return (LaneBits(Load(column + row * stride) - greatest < kNegligible) & used) == used;
  };
  while (rows > at_least && is_negligible(rows - 1)) --rows;
  return rows;
}

RUNNEL_INTERLEAVED int64_t Exponentiate(const ScoreBlock& given, const RunningSoftmax& softmax,
                                        const ScoreBlock& mixed, bool may_trim) {
  const ScoreBlock scores = given;  // A copy, which the stores below cannot be taken to change.
  const bool is_first = mixed.rows == 0;
  // A finite floor gives zeros, and not NaN, while every key so far is masked by minus infinity.
  const auto earlier_at = [&](int64_t j) {
    return is_first ? Splat(std::numeric_limits<float>::lowest()) : Load(softmax.maxima + j);
  };
  Vec maxima[kMaxScoreColumns / kLanes];
  int64_t rows = !may_trim ? scores.rows : is_first ? 1 : 0;
  for (int64_t j = 0; j < scores.columns; j += kLanes) {
    maxima[j / kLanes] = MaxOfColumn(scores.data + j, scores.rows, scores.stride, earlier_at(j));
    rows = RowsWithWeight(scores.data + j, rows, scores.rows, scores.stride, maxima[j / kLanes],
                          std::min(kLanes, scores.columns - j));
  }
  for (int64_t j = 0; j < scores.columns; j += kLanes) {
    const Vec earlier = earlier_at(j);
    const Vec greatest = maxima[j / kLanes];
    float* column = scores.data + j;
    Vec sum = {};
    const auto power_of = [&](Vec score) {
      const Vec power = Exp(score - greatest);
      sum += power;
      return power;
    };
    for (int64_t i = MapInterleaved<Vec>(column, column, rows, scores.stride, power_of); i < rows;
         ++i) {
      Store(column + i * scores.stride, power_of(Load(column + i * scores.stride)));
    }
    if (!is_first) {
      const Vec shrinkage = Exp(earlier - greatest);
      sum = MulAdd(Load(softmax.sums + j), shrinkage, sum);
      Transform({mixed.data + j, mixed.rows, kLanes, mixed.stride},
                [=](Vec x, int64_t, int64_t) { return x * shrinkage; });
    }
    Store(softmax.maxima + j, greatest);
    Store(softmax.sums + j, sum);
  }
  return rows;
}

[[gnu::flatten]] bool AreFinite(const float* values, int64_t count) {
  BitsVec nans = {};
  ForEachVector(count, [&](int64_t i, int64_t available) {
    nans |= std::bit_cast<BitsVec>(LoadUpTo(values + i, available) * 0.0F);
  });
  return SumOfLanes(std::bit_cast<Vec>(nans)) == 0;
}

[[gnu::flatten]] void WriteRows(const ScoreBlock& mixed, const float* sums, float* output,
                                int64_t row_stride, int64_t column_stride) {
  for (int64_t j = 0; j < mixed.columns; j += kLanes) {
    const Vec scale = 1.0F / Load(sums + j);
    const int64_t queries = std::min(kLanes, mixed.columns - j);
    for (int64_t i = 0; i < mixed.rows; i += kLanes) {
      const int64_t count = std::min(kLanes, mixed.rows - i);
      Eigen::internal::PacketBlock<Vec, kLanes> square;
      RUNNEL_UNROLL
      for (int k = 0; k < kLanes; ++k)
        square.packet[k] =
            k < count ? Load(mixed.data + (i + k) * mixed.stride + j) * scale : Vec{};
      Eigen::internal::ptranspose(square);
      for (int64_t k = 0; k < queries; ++k) {
        float* to = output + (j + k) * row_stride + i * column_stride;
        if (column_stride == 1) {
          StoreUpTo(to, square.packet[k], count);
        } else {
          for (int64_t lane = 0; lane < count; ++lane)
            to[lane * column_stride] = square.packet[k][lane];
        }
      }
    }
  }
}

[[gnu::flatten]] void PairWithinRows(const float* from, int64_t from_stride,
                                     const ScoreBlock& given, int64_t columns) {
  const ScoreBlock words = given;
  for (int64_t i = 0; i < words.rows; ++i, from += from_stride) {
    auto* to = reinterpret_cast<uint16_t*>(words.data + i * words.stride);
    ForEachVector(columns, [&](int64_t j, int64_t available) {
      StoreNarrowed<BFloat16>(to + j, LoadUpTo(from + j, available), kLanes);
    });
  }
}

[[gnu::flatten]] void PairWithinColumns(const float* from, int64_t from_stride,
                                        const ScoreBlock& given, int64_t rows) {
  const ScoreBlock words = given;
  for (int64_t i = 0; i < words.rows; ++i, from += 2 * from_stride) {
    const bool has_second = 2 * i + 1 < rows;
    ForEachVector(words.columns, [&](int64_t j, int64_t available) {
      const Vec first = LoadUpTo(from + j, available);
      const Vec second = has_second ? LoadUpTo(from + from_stride + j, available) : Vec{};
      const BitsVec pairs =
          CarriedToBFloat16(first) >> 16 | (CarriedToBFloat16(second) & kBFloat16Bits);
      Store(words.data + i * words.stride + j, std::bit_cast<Vec>(pairs));
    });
  }
}

}  // namespace

template <>
constinit const AttentionLoops kLoops<AttentionLoops, kThisInstructionSet> = {
    .adjust = Adjust,
    .exponentiate = Exponentiate,
    .are_finite = AreFinite,
    .write_rows = WriteRows,
    .pair_within_rows = PairWithinRows,
    .pair_within_columns = PairWithinColumns,
};

}  // namespace runnel::simd
