// Ops that gather rows and combine them by segment, as embedding look-ups do, and their gradients.
#include <algorithm>
#include <cmath>

#include "core/op/op.h"
#include "kernels/common/arguments/index_values.h"
#include "kernels/common/movement/gather.h"
#include "kernels/simd/element/loops.h"

namespace runnel {
namespace {

enum class Combiner { kSum, kMean, kSqrtN };

// The inputs of all of these ops. The last is num_segments, or in a gradient the rows of the data.
enum Input { kData, kIndices, kSegmentIds, kOutputRows };

double Divisor(Combiner combiner, int64_t segment_size) {
  const auto size = static_cast<double>(segment_size);
  return combiner == Combiner::kSum ? 1 : combiner == Combiner::kMean ? size : std::sqrt(size);
}

// The shape of the data, with the number of rows that the output has if an input gives it.
StatusOr<PartialShape> CheckInputs(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(PartialShape shape, context.InputOfRankAtLeast(kData, 1));
  RN_ASSIGN_OR_RETURN(const PartialShape indices, context.InputOfRank(kIndices, 1));
  RN_ASSIGN_OR_RETURN(const PartialShape ids, context.InputOfRank(kSegmentIds, 1));
  RN_REQUIRE(indices.IsCompatibleWith(ids),
             "indices and segment_ids must have one shape, but have ", indices, " and ", ids);
  std::optional<int64_t> rows;
  if (context.num_inputs() > kOutputRows) {
    RN_RETURN_IF_ERROR(context.InputOfRank(kOutputRows, 0).status());
    RN_ASSIGN_OR_RETURN(rows, context.InputAsInt(kOutputRows));
    RN_REQUIRE(rows.value_or(0) >= 0, "the output cannot have ", *rows, " rows");
  }
  if (shape.has_rank()) shape.dims()[0] = rows.value_or(kUnknownDim);
  return shape;
}

Status SegmentShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(PartialShape shape, CheckInputs(context));
  context.set_output(0, std::move(shape));
  return OkStatus();
}

Status CompactGradShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(PartialShape shape, CheckInputs(context));
  if (shape.has_rank()) shape.dims()[0] = kUnknownDim;
  context.set_output(0, std::move(shape));
  context.set_output(1, {kUnknownDim});
  return OkStatus();
}

template <typename T>
void AddRow(const T* __restrict from, T* __restrict to, int64_t size) {
  for (int64_t i = 0; i < size; ++i) to[i] += from[i];
}

constexpr size_t kRowsAhead = 6;

// Fetches the start of a row, after which the processor goes on by itself.
template <typename T>
void PrefetchRow(const T* row, int64_t size) {
  constexpr int64_t kLine = 64 / sizeof(T);
  for (int64_t i = 0; i < std::min(size, 4 * kLine); i += kLine) __builtin_prefetch(row + i);
}

// Unchecked. `ids` are sorted and `output` holds zeros.
template <typename T>
void CombineSegments(Combiner combiner, const Tensor& data, std::span<const int64_t> indices,
                     std::span<const int64_t> ids, Tensor& output, ThreadPool& threads) {
  const int64_t width = data.shape().Product(1);
  const double cost = static_cast<double>(width) * indices.size() / output.dim(0);
  threads.ParallelFor(output.dim(0), cost, [&](int64_t first_segment, int64_t end_segment) {
    size_t next = std::ranges::lower_bound(ids, first_segment) - ids.begin();
    while (next < ids.size() && ids[next] < end_segment) {
      const size_t first = next;
      T* row = output.data<T>() + ids[first] * width;
      for (; next < ids.size() && ids[next] == ids[first]; ++next) {
        AddRow(data.data<T>() + indices[next] * width, row, width);
      }
      if (combiner == Combiner::kSum) continue;
      const auto divisor = static_cast<T>(Divisor(combiner, next - first));
      for (int64_t i = 0; i < width; ++i) row[i] /= divisor;
    }
  });
}

template <Combiner kCombiner>
Status SparseSegment(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(const auto shapes, context.RunShapeRule());
  const Tensor indices = Converted(context.input(kIndices), DType::kInt64);
  const Tensor id_tensor = Converted(context.input(kSegmentIds), DType::kInt64);
  const std::span<const int64_t> ids = id_tensor.flat<int64_t>();
  const auto fall = std::ranges::is_sorted_until(ids);
  RN_REQUIRE(fall == ids.end(), "segment_ids must be sorted, but ", *fall, " follows ", fall[-1]);
  RN_REQUIRE(ids.empty() || ids[0] >= 0, "segment_ids must not be negative, but one is ", ids[0]);
  Shape shape = shapes[0].dims();
  if (shape[0] == kUnknownDim) shape[0] = ids.empty() ? 0 : SaturatingAdd(ids.back(), 1);
  RN_REQUIRE(ids.empty() || ids.back() < shape[0], "the segment id ", ids.back(),
             " is not below num_segments, ", shape[0]);
  RN_RETURN_IF_ERROR(CheckIndices(indices, context.input(kData).dim(0)));

  // Integers of every size wrap around alike, so one loop serves them all.
  const DType type = context.input(kData).dtype();
  const Tensor data =
      Converted(context.input(kData), kIntegerTypes.contains(type) ? DType::kUInt64 : type);
  Tensor output = Tensor::Zeros(data.dtype(), shape);
  if (output.num_elements() > 0) {
    RN_RETURN_IF_ERROR(
        Dispatch<kFloatAndDouble | DTypeSet{DType::kUInt64}>(data.dtype(), [&]<typename T>() {
          CombineSegments<T>(kCombiner, data, indices.flat<int64_t>(), ids, output,
                             context.threads());
        }));
  }
  context.set_output(0, Converted(output, type));
  return OkStatus();
}

// Adds each segment's scaled gradient to the rows of output 0 that `targets` give for its members.
Status SpreadGradient(KernelContext& context, Combiner combiner, std::span<const int64_t> targets,
                      int64_t output_rows) {
  const Tensor& gradient = context.input(kData);
  const Tensor id_tensor = Converted(context.input(kSegmentIds), DType::kInt64);
  RN_RETURN_IF_ERROR(WithContext(CheckIndices(id_tensor, gradient.dim(0)), "segment_ids"));
  Shape shape = gradient.shape();
  shape[0] = output_rows;
  Tensor& output = context.AllocateZeros(0, shape);
  if (output.num_elements() == 0) return OkStatus();

  const std::span<const int64_t> ids = id_tensor.flat<int64_t>();
  std::vector<int64_t> segment_sizes(gradient.dim(0));
  for (const int64_t id : ids) ++segment_sizes[id];
  const int64_t width = shape.Product(1);
  return Dispatch<kFloatAndDouble>(gradient.dtype(), [&]<typename T>() {
    Tensor scaled = combiner == Combiner::kSum ? gradient : gradient.Clone();
    for (int64_t id = 0; id < scaled.dim(0) && combiner != Combiner::kSum; ++id) {
      const auto scale = static_cast<T>(1 / Divisor(combiner, segment_sizes[id]));
      for (T& element : scaled.flat<T>().subspan(id * width, width)) element *= scale;
    }
    const simd::ElementLoop add = simd::LoopsOfType<simd::ElementLoops>(kDTypeOf<T>).add;
    const T* from = scaled.data<T>();
    T* rows = output.data<T>();
    for (size_t i = 0; i < ids.size(); ++i) {
      PrefetchRow(rows + targets[std::min(i + kRowsAhead, ids.size() - 1)] * width, width);
      T* to = rows + targets[i] * width;
      add(to, from + ids[i] * width, nullptr, to, width);
    }
  });
}

// With a second output, the result holds only the rows that were gathered, and that output lists
// them.
template <Combiner kCombiner>
Status SparseSegmentGrad(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.RunShapeRule().status());
  const int64_t data_rows = IntAt(context.input(kOutputRows), 0);
  const Tensor indices = Converted(context.input(kIndices), DType::kInt64);
  RN_RETURN_IF_ERROR(CheckIndices(indices, data_rows));
  if (context.num_outputs() == 1)
    return SpreadGradient(context, kCombiner, indices.flat<int64_t>(), data_rows);

  std::vector<int64_t> targets = IntsAsVector(indices);
  std::vector<int64_t> rows = targets;
  std::ranges::sort(rows);
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  for (int64_t& target : targets) target = std::ranges::lower_bound(rows, target) - rows.begin();
  context.set_output(1, IntTensor(context.output_type(1), {std::ssize(rows)}, rows));
  return SpreadGradient(context, kCombiner, targets, std::ssize(rows));
}

// The forward and backward ops are each other's gradients, so one rule serves both.
template <Combiner kCombiner, bool kIsBackward>
void SegmentGradient(GradientContext& context) {
  constexpr std::string_view kNames[] = {"Sum", "Mean", "SqrtN"};
  const std::string op = StrCat("SparseSegment", kNames[static_cast<int>(kCombiner)],
                                kIsBackward ? "WithNumSegments" : "Grad");
  const Value rows = DimOf(context.input(kData), context.builder().Int(0));
  Value gradient = context.gradient();
  if (context.num_outputs() > 1) {  // It has only the rows that the indices name.
    gradient =
        Apply("UnsortedSegmentSum", {gradient, context.output(1), context.input(kOutputRows)});
  }
  context.Set(kData,
              Apply(op, {gradient, context.input(kIndices), context.input(kSegmentIds), rows}));
}

#define RN_FLOATS "T: {bfloat16, half, float, double}; "
#define RN_INDEX_TYPES "Tidx: {int32, int64} = DT_INT32; Tsegmentids: {int32, int64} = DT_INT32"
#define RN_FORWARD RN_INDEX_TYPES "; sparse_gradient: bool = false"
#define RN_COUNTED RN_FORWARD "; Tnumsegments: {int32, int64} = DT_INT32"

template <Combiner kCombiner>
constexpr OpEntry ForwardOp(std::string_view name) {
  constexpr bool kIsSum = kCombiner == Combiner::kSum;
  OpEntry op = {.name = name,
                .inputs = "data: T; indices: Tidx; segment_ids: Tsegmentids",
                .outputs = "output: T",
                .attrs = kIsSum ? "T: realnumbertype; " RN_FORWARD : RN_FLOATS RN_FORWARD,
                .traits = kHalfThroughFloat,
                .shape = SegmentShape,
                .kernel = KernelFrom<SparseSegment<kCombiner>>,
                .gradient = SegmentGradient<kCombiner, false>};
  if (name.ends_with("WithNumSegments")) {
    op.inputs = "data: T; indices: Tidx; segment_ids: Tsegmentids; num_segments: Tnumsegments";
    op.attrs = kIsSum ? "T: realnumbertype; " RN_COUNTED : RN_FLOATS RN_COUNTED;
  }
  return op;
}

template <Combiner kCombiner>
constexpr OpEntry BackwardOp(std::string_view name) {
  OpEntry op = {.name = name,
                .inputs = "grad: T; indices: Tidx; segment_ids: Tsegmentids; output_dim0: int32",
                .outputs = "output: T",
                .attrs = RN_FLOATS RN_INDEX_TYPES,
                .traits = kHalfThroughFloat,
                .shape = SegmentShape,
                .kernel = KernelFrom<SparseSegmentGrad<kCombiner>>,
                .gradient = SegmentGradient<kCombiner, true>};
  if (name.ends_with("V2")) {
    op.inputs = "grad: T; indices: Tidx; segment_ids: Tsegmentids; dense_output_dim0: int32";
    op.outputs = "output: T; sorted_unique_indices: Tidx";
    op.shape = CompactGradShape;
  }
  return op;
}

#undef RN_FLOATS
#undef RN_INDEX_TYPES
#undef RN_FORWARD
#undef RN_COUNTED

using enum Combiner;

constexpr OpEntry kOps[] = {
    ForwardOp<kSum>("SparseSegmentSum"),
    ForwardOp<kMean>("SparseSegmentMean"),
    ForwardOp<kSqrtN>("SparseSegmentSqrtN"),
    ForwardOp<kSum>("SparseSegmentSumWithNumSegments"),
    ForwardOp<kMean>("SparseSegmentMeanWithNumSegments"),
    ForwardOp<kSqrtN>("SparseSegmentSqrtNWithNumSegments"),
    BackwardOp<kSum>("SparseSegmentSumGrad"),
    BackwardOp<kMean>("SparseSegmentMeanGrad"),
    BackwardOp<kSqrtN>("SparseSegmentSqrtNGrad"),
    BackwardOp<kSum>("SparseSegmentSumGradV2"),
    BackwardOp<kMean>("SparseSegmentMeanGradV2"),
    BackwardOp<kSqrtN>("SparseSegmentSqrtNGradV2"),
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
