// Reduces runs of axes in passes, each of which combines pieces of rows or of columns.
#include "kernels/common/iteration/reduce.h"

#include <algorithm>

#include "kernels/common/iteration/combiners.h"

namespace runnel::math {
namespace {

using simd::ReduceLoops;

template <typename F, typename T>
void ReduceRows(const void* in, void* out, int64_t num_rows, int64_t length) {
  const T* row = static_cast<const T*>(in);
  for (int64_t r = 0; r < num_rows; ++r, row += length) {
    T total = row[0];
    for (int64_t i = 1; i < length; ++i) total = F()(total, row[i]);
    static_cast<T*>(out)[r] = total;
  }
}

template <typename F, typename T>
void ReduceColumns(const void* in, void* out, int64_t num_columns, int64_t length, int64_t stride) {
  const T* row = static_cast<const T*>(in);
  std::copy_n(row, num_columns, static_cast<T*>(out));
  for (int64_t i = 1; i < length; ++i) {
    PlainLoop<F, T>(out, row + i * stride, nullptr, out, num_columns);
  }
}

struct Reducer {
  ReduceLoops loops = {};
  const void* identity = nullptr;
};

template <typename F, DTypeSet kTypes>
StatusOr<Reducer> ReducerOf(DType type, ReduceLoops simd::ReductionLoops::* float_loops) {
  Reducer reducer;
  RN_RETURN_IF_ERROR(Dispatch<kTypes>(StorageType(type), [&]<typename T>() {
    reducer = {{ReduceRows<F, T>, ReduceColumns<F, T>}, &F::template kIdentity<T>};
  }));
  if (type == DType::kFloat && float_loops != nullptr) {
    reducer.loops = simd::Loops<simd::ReductionLoops>().*float_loops;
  }
  return reducer;
}

StatusOr<Reducer> ReducerFor(Reduction reduction, DType type) {
  constexpr DTypeSet kComparable = kOrderedTypes | DTypeSet{DType::kBool};
  switch (reduction) {
    case Reduction::kSum:
      return ReducerOf<Plus, kArithmeticTypes>(type, &simd::ReductionLoops::sum);
    case Reduction::kProduct:
      return ReducerOf<Times, kArithmeticTypes>(type, nullptr);
    case Reduction::kMax:
      return ReducerOf<Larger, kComparable>(type, &simd::ReductionLoops::max);
    default:
      return ReducerOf<Smaller, kComparable>(type, &simd::ReductionLoops::min);
  }
}

// How many elements one pass combines into one. Columns are read a strip at a time, which stays
// in the cache only if it is short.
constexpr int64_t kRowPiece = 4096;
constexpr int64_t kColumnPiece = 64;
constexpr int64_t kColumnsPerTask = 1024;
constexpr double kCostPerElement = 0.25;

// Views `x` as [outer, length, inner] and combines pieces of the middle axis, which shrinks to
// their number.
Tensor ReducePieces(const ReduceLoops& loops, const Tensor& x, int64_t outer, int64_t& length,
                    int64_t inner, ThreadPool& threads) {
  const int64_t piece = std::min(length, inner == 1 ? kRowPiece : kColumnPiece);
  const int64_t num_pieces = CeilDiv(length, piece);
  Tensor result(x.dtype(), {outer * num_pieces * inner});
  const size_t size = ElementSize(x.dtype());

  if (inner == 1 && num_pieces == 1) {
    const double cost = kCostPerElement * static_cast<double>(length) + 4;
    threads.ParallelFor(outer, cost, [&](int64_t begin, int64_t end) {
      loops.rows(x.bytes() + begin * length * size, result.bytes() + begin * size, end - begin,
                 length);
    });
  } else {
    const int64_t num_strips = CeilDiv(inner, kColumnsPerTask);
    const double cost =
        kCostPerElement * static_cast<double>(piece * std::min(inner, kColumnsPerTask));
    threads.ParallelFor(outer * num_pieces * num_strips, cost, [&](int64_t begin, int64_t end) {
      for (int64_t task = begin; task < end; ++task) {
        const int64_t result_row = task / num_strips;
        const int64_t column = task % num_strips * kColumnsPerTask;
        const int64_t start = result_row % num_pieces * piece;
        const int64_t count = std::min(piece, length - start);
        const int64_t first_row = result_row / num_pieces * length + start;
        const char* in = x.bytes() + (first_row * inner + column) * size;
        char* out = result.bytes() + (result_row * inner + column) * size;
        if (inner == 1) {
          loops.rows(in, out, 1, count);
        } else {
          loops.columns(in, out, std::min(kColumnsPerTask, inner - column), count, inner);
        }
      }
    });
  }
  length = num_pieces;
  return result;
}

}  // namespace

StatusOr<Tensor> FilledWithIdentity(Reduction reduction, DType type, const Shape& shape) {
  RN_ASSIGN_OR_RETURN(const Reducer reducer, ReducerFor(reduction, type));
  Tensor result(type, shape);
  FillElements(reducer.identity, ElementSize(type), result.num_elements(), result.bytes());
  return result;
}

StatusOr<Tensor> Reduce(Reduction reduction, const Tensor& x, const AxisSet& axes,
                        const Shape& shape, ThreadPool& threads) {
  if (x.num_elements() == 0) return FilledWithIdentity(reduction, x.dtype(), shape);
  RN_ASSIGN_OR_RETURN(const Reducer reducer, ReducerFor(reduction, x.dtype()));

  // Each run of neighbouring axes is reduced at once. The outermost goes first, because wide
  // columns are the fastest case.
  Tensor partial = x;
  int64_t outer = 1;
  for (int axis = 0; axis < x.rank();) {
    if (!axes[axis]) {
      outer *= x.dim(axis++);
      continue;
    }
    int64_t length = 1;
    while (axis < x.rank() && (axes[axis] || x.dim(axis) == 1)) length *= x.dim(axis++);
    const int64_t inner = x.shape().Product(axis);
    while (length > 1)
      partial = ReducePieces(reducer.loops, partial, outer, length, inner, threads);
  }
  partial.Reshape(shape);
  return partial;
}

}  // namespace runnel::math
