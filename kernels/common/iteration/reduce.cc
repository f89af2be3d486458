// Reduces runs of axes in passes, each of which combines pieces of rows or of columns.
#include "kernels/common/iteration/reduce.h"

#include <algorithm>
#include <bit>

#include "kernels/common/iteration/combiners.h"
#include "kernels/common/iteration/conversion.h"

namespace runnel::math {
namespace {

using simd::ReduceLoops;

template <typename F, typename T>
void ReduceRows(const void* in, void* out, int64_t num_rows, int64_t length) {
  const T* row = static_cast<const T*>(in);
  for (int64_t r = 0; r < num_rows; ++r, row += length) {
    ComputeType<T> total = row[0];
    for (int64_t i = 1; i < length; ++i) total = F()(total, ComputeType<T>{row[i]});
    static_cast<ComputeType<T>*>(out)[r] = total;
  }
}

template <typename F, typename T>
[[gnu::noinline]] void CombineInto(ComputeType<T>* totals, const T* row, int64_t count) {
  RN_INDEPENDENT_ITERATIONS
  for (int64_t i = 0; i < count; ++i) totals[i] = F()(totals[i], ComputeType<T>{row[i]});
}

template <typename F, typename T>
void ReduceColumns(const void* in, void* out, int64_t num_columns, int64_t length, int64_t stride) {
  const T* row = static_cast<const T*>(in);
  auto* totals = static_cast<ComputeType<T>*>(out);
  std::copy_n(row, num_columns, totals);
  for (int64_t i = 1; i < length; ++i) CombineInto<F>(totals, row + i * stride, num_columns);
}

template <typename F, typename T>
void ScatterRows(const simd::LabelledRows& rows, int64_t first_label, int64_t end_label,
                 void* totals) {
  const auto [elements, labels, num_rows, width] = rows;
  for (int64_t i = 0; i < num_rows; ++i) {
    if (labels[i] < first_label || labels[i] >= end_label) continue;
    CombineInto<F>(static_cast<ComputeType<T>*>(totals) + labels[i] * width,
                   static_cast<const T*>(elements) + i * width, width);
  }
}

struct Reducer {
  ReduceLoops loops = {};
  const void* identity = nullptr;
};

// The types that have vector loops for sums and extrema.
constexpr DTypeSet kVectorTypes = kFloatTypes | kIndexTypes | DTypeSet{DType::kUInt8, DType::kBool};

// `vector_loops` serve kTypesInVectors.
template <typename F, DTypeSet kTypes, DTypeSet kTypesInVectors>
StatusOr<Reducer> ReducerOf(DType type, ReduceLoops simd::ReductionLoops::* vector_loops) {
  Reducer reducer;
  RN_RETURN_IF_ERROR(Dispatch<kTypes | kHalfTypes>(StorageType(type), [&]<typename T>() {
    reducer.identity = &F::template kIdentity<ComputeType<T>>;
    if constexpr (kTypesInVectors.contains(kDTypeOf<T>)) {
      reducer.loops = simd::LoopsOfType<simd::ReductionLoops>(kDTypeOf<T>).*vector_loops;
    } else {
      reducer.loops = {ReduceRows<F, T>, ReduceColumns<F, T>, ScatterRows<F, T>};
    }
  }));
  return reducer;
}

StatusOr<Reducer> ReducerFor(Reduction reduction, DType type) {
  using simd::ReductionLoops;
  constexpr DTypeSet kComparable = kOrderedTypes | DTypeSet{DType::kBool};
  switch (reduction) {
    case Reduction::kSum:
      return ReducerOf<Plus, kArithmeticTypes, kVectorTypes>(type, &ReductionLoops::sum);
    case Reduction::kProduct:
      return ReducerOf<Times, kArithmeticTypes, kFloatAndDouble>(type, &ReductionLoops::product);
    case Reduction::kMax:
      return ReducerOf<Larger, kComparable, kVectorTypes>(type, &ReductionLoops::max);
    default:
      return ReducerOf<Smaller, kComparable, kVectorTypes>(type, &ReductionLoops::min);
  }
}

// How many elements one pass combines into one.
constexpr int64_t kRowPiece = 4096;
constexpr int64_t kColumnPiece = 128;
constexpr int64_t kColumnsPerTask = 2048;
constexpr double kCostPerElement = 0.25;

// So few columns would leave lanes idle. Many rows of them are read as one, of up to kFoldedWidth.
constexpr int64_t kFewColumns = 16;
constexpr int64_t kFoldedWidth = 1024;

int64_t PowerOfTwoUpTo(int64_t limit) {
  return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(limit)));
}

// One pass, which views its input as [outer, length, inner] and combines pieces of the middle axis.
struct Pass {
  int64_t piece() const {
    if (inner == 1) return kRowPiece;
    return inner <= kFewColumns ? PowerOfTwoUpTo(kFoldedWidth / inner) * kColumnPiece
                                : kColumnPiece;
  }

  // Combines `count` rows of all `inner` columns. They hold elements of `type`, or else totals.
  void CombineFewColumns(const char* in, bool are_totals, char* out, int64_t count) const {
    const auto combine = (are_totals ? total_loops : loops).columns;
    const int64_t folded_rows = PowerOfTwoUpTo(std::min(kFoldedWidth / inner, count / 8));
    if (folded_rows < 16) return combine(in, out, inner, count, inner);
    alignas(kBufferAlignment) char folded[(kFoldedWidth + kFewColumns) * sizeof(Complex128)];
    const size_t total_size = ElementSize(TotalType(type));
    const int64_t width = folded_rows * inner;
    const int64_t rest = count % folded_rows;
    combine(in, folded, width, count / folded_rows, width);
    if (rest > 0) {
      const size_t size = are_totals ? total_size : ElementSize(type);
      CombineFewColumns(in + (count - rest) * inner * size, are_totals, folded + width * total_size,
                        rest);
    }
    CombineFewColumns(folded, /*are_totals=*/true, out, folded_rows + (rest > 0 ? 1 : 0));
  }

  void Run(const char* from, char* to, ThreadPool& threads) const {
    const size_t size = ElementSize(type);
    const size_t total_size = ElementSize(TotalType(type));
    const int64_t piece_length = piece();
    const int64_t num_pieces = CeilDiv(length, piece_length);
    if (inner == 1 && num_pieces == 1) {
      const double cost = kCostPerElement * static_cast<double>(length) + 4;
      return threads.ParallelFor(outer, cost, [&](int64_t begin, int64_t end) {
        loops.rows(from + begin * length * size, to + begin * total_size, end - begin, length);
      });
    }
    const int64_t num_strips = CeilDiv(inner, kColumnsPerTask);
    const int64_t task_size = std::min(length, piece_length) * std::min(inner, kColumnsPerTask);
    const auto run_tasks = [&](int64_t begin, int64_t end) {
      for (int64_t task = begin; task < end; ++task) {
        const int64_t result_row = task / num_strips;
        const int64_t column = task % num_strips * kColumnsPerTask;
        const int64_t start = result_row % num_pieces * piece_length;
        const int64_t count = std::min(piece_length, length - start);
        const int64_t first_row = result_row / num_pieces * length + start;
        const char* in = from + (first_row * inner + column) * size;
        char* out = to + (result_row * inner + column) * total_size;
        if (inner == 1) {
          // The whole pieces that follow one another are rows of one matrix.
          const int64_t pieces = std::clamp<int64_t>((length - start) / count, 1, end - task);
          loops.rows(in, out, pieces, count);
          task += pieces - 1;
        } else if (inner <= kFewColumns) {
          CombineFewColumns(in, /*are_totals=*/false, out, count);
        } else {
          loops.columns(in, out, std::min(kColumnsPerTask, inner - column), count, inner);
        }
      }
    };
    threads.ParallelFor(outer * num_pieces * num_strips,
                        kCostPerElement * static_cast<double>(task_size), run_tasks);
  }

  DType type;
  int64_t outer, length, inner;
  ReduceLoops loops = {};        // For elements of `type`.
  ReduceLoops total_loops = {};  // For their totals.
};

// Makes one pass over `x`. `length` shrinks to the number of pieces.
StatusOr<Tensor> ReducePieces(Reduction reduction, const Tensor& x, int64_t outer, int64_t& length,
                              int64_t inner, ThreadPool& threads) {
  Pass pass = {x.dtype(), outer, length, inner};
  // The parts of complex numbers are summed as columns of real ones, unless those would be tiny.
  if (reduction == Reduction::kSum && kComplexTypes.contains(x.dtype()) && length * inner >= 64) {
    pass.type = x.dtype() == DType::kComplex64 ? DType::kFloat : DType::kDouble;
    pass.inner *= 2;
  }
  RN_ASSIGN_OR_RETURN(pass.loops, ReduceLoopsFor(reduction, pass.type));
  pass.total_loops = pass.loops;
  if (kHalfTypes.contains(pass.type)) {
    RN_ASSIGN_OR_RETURN(pass.total_loops, ReduceLoopsFor(reduction, DType::kFloat));
  }
  length = CeilDiv(length, pass.piece());
  Tensor result(TotalType(x.dtype()), {outer * length * inner});
  pass.Run(x.bytes(), result.bytes(), threads);
  return result;
}

}  // namespace

StatusOr<ReduceLoops> ReduceLoopsFor(Reduction reduction, DType type) {
  RN_ASSIGN_OR_RETURN(const Reducer reducer, ReducerFor(reduction, type));
  return reducer.loops;
}

StatusOr<Tensor> FilledWithIdentity(Reduction reduction, DType type, const Shape& shape) {
  RN_ASSIGN_OR_RETURN(const Reducer reducer, ReducerFor(reduction, type));
  Tensor result(TotalType(type), shape);
  FillElements(reducer.identity, ElementSize(result.dtype()), result.num_elements(),
               result.bytes());
  return result;
}

StatusOr<Tensor> Reduce(Reduction reduction, const Tensor& x, const AxisSet& axes,
                        const Shape& shape, ThreadPool& threads) {
  if (x.num_elements() == 0) return FilledWithIdentity(reduction, x.dtype(), shape);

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
    while (length > 1) {
      RN_ASSIGN_OR_RETURN(partial, ReducePieces(reduction, partial, outer, length, inner, threads));
    }
  }
  if (kHalfTypes.contains(partial.dtype())) partial = ConvertedInVectors(x, DType::kFloat, threads);
  partial.Reshape(shape);
  return partial;
}

}  // namespace runnel::math
