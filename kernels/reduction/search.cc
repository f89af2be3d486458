// Ops that find positions: of an extremum, or of a value among sorted ones.
#include <algorithm>
#include <functional>

#include "kernels/common/iteration/combiners.h"
#include "kernels/common/iteration/elementwise.h"
#include "kernels/reduction/reduction.h"

namespace runnel::math {
namespace {

Status ArgShape(ShapeContext& context) {
  PartialShape shape = context.input(0);
  RN_ASSIGN_OR_RETURN(const std::optional<int64_t> given, context.InputAsInt(1));
  if (!shape.has_rank()) return OkStatus();
  if (!given || shape.rank() == 0) {
    context.set_output(0, PartialShape::OfRank(std::max(shape.rank() - 1, 0)));
    return OkStatus();
  }
  RN_ASSIGN_OR_RETURN(const int axis, CanonicalAxis(*given, shape.rank()));
  shape.dims().erase(axis);
  context.set_output(0, shape);
  return OkStatus();
}

// The first index of the extremum among `length` elements that are `stride` apart. NaN never wins.
using FindLoop = int64_t (*)(const void* elements, int64_t length, int64_t stride);

template <typename Extremum, typename Beats, typename T>
int64_t FindBest(const void* elements, int64_t length, int64_t stride) {
  T best = Extremum::template kIdentity<T>;
  int64_t best_index = 0;
  for (int64_t i = 0; i < length; ++i) {
    if (const T value = static_cast<const T*>(elements)[i * stride]; Beats()(value, best)) {
      best = value;
      best_index = i;
    }
  }
  return best_index;
}

Status FindAlongAxis(KernelContext& context, FindLoop find) {
  const Tensor& x = context.input(0);
  RN_ASSIGN_OR_RETURN(const int axis, ReadSearchedAxis(context.input(1), x.shape()));
  const int64_t length = x.dim(axis);
  Shape shape = x.shape();
  shape.erase(axis);
  Tensor found(DType::kInt64, shape);
  const int64_t inner = shape.Product(axis);
  const auto find_range = [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t first = i / inner * length * inner + i % inner;
      found.data<int64_t>()[i] = find(x.bytes() + first * ElementSize(x.dtype()), length, inner);
    }
  };
  context.threads().ParallelFor(found.num_elements(), static_cast<double>(length), find_range);
  context.set_output(0, Converted(found, context.output_type(0)));
  return OkStatus();
}

template <typename Extremum, typename Beats>
Status Arg(KernelContext& context) {
  return Dispatch<kOrderedTypes | DTypeSet{DType::kBool}>(
      StorageType(context.input(0).dtype()),
      [&]<typename T>() { return FindAlongAxis(context, FindBest<Extremum, Beats, T>); });
}

// How many of the sorted `bounds` are below `value`, or with `or_equal` not above it. Unlike the
// standard algorithms, this is defined for bounds that are not sorted.
template <typename Bound, typename T>
int64_t CountBelow(const Bound* bounds, int64_t count, T value, bool or_equal) {
  int64_t low = 0;
  while (count > 0) {
    const int64_t half = count / 2;
    const Bound bound = bounds[low + half];
    const bool is_below = or_equal ? !(value < bound) : bound < value;
    low += is_below ? half + 1 : 0;
    count = is_below ? count - half - 1 : half;
  }
  return low;
}

Status BoundShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape sorted, context.InputOfRank(0, 2));
  RN_ASSIGN_OR_RETURN(const PartialShape values, context.InputOfRank(1, 2));
  RN_ASSIGN_OR_RETURN(const int64_t num_rows, MergeDims(sorted.dim(0), values.dim(0)));
  context.set_output(0, {num_rows, values.dim(1)});
  return OkStatus();
}

template <bool kUpper>
Status Bound(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.RunShapeRule().status());
  const Tensor& sorted = context.input(0);
  const Tensor& values = context.input(1);
  Tensor found(DType::kInt64, values.shape());
  RN_RETURN_IF_ERROR(Dispatch<kOrderedTypes>(values.dtype(), [&]<typename T>() {
    for (int64_t i = 0; i < values.num_elements(); ++i) {
      const T* row = sorted.data<T>() + i / values.dim(1) * sorted.dim(1);
      found.data<int64_t>()[i] = CountBelow(row, sorted.dim(1), values.data<T>()[i], kUpper);
    }
  }));
  context.set_output(0, Converted(found, context.output_type(0)));
  return OkStatus();
}

class BucketizeKernel final : public Kernel {
 public:
  Status Init(const KernelSetup& setup) override {
    boundaries_ = setup.attrs["boundaries"].AsFloats();
    RN_REQUIRE(std::ranges::is_sorted(boundaries_), "the boundaries must be sorted");
    return OkStatus();
  }

  Status Run(KernelContext& context) const override {
    const Tensor& x = context.input(0);
    auto* buckets = context.Allocate(0, x.shape()).data<int32_t>();
    return Dispatch<kFloatAndDouble | kIndexTypes>(x.dtype(), [&]<typename T>() {
      for (const T value : x.flat<T>()) {
        *buckets++ = static_cast<int32_t>(
            CountBelow(boundaries_.data(), std::ssize(boundaries_), value, /*or_equal=*/true));
      }
    });
  }

 private:
  std::span<const float> boundaries_;
};

constexpr OpEntry ArgOp(std::string_view name, std::string_view attrs, KernelFactory kernel) {
  return {.name = name,
          .inputs = "input: T; dimension: Tidx",
          .outputs = "output: output_type",
          .attrs = attrs,
          .traits = kHalfThroughFloat,
          .shape = ArgShape,
          .kernel = kernel,
          .gradient = NoGradient};
}

template <bool kUpper>
constexpr OpEntry BoundOp(std::string_view name) {
  return {.name = name,
          .inputs = "sorted_inputs: T; values: T",
          .outputs = "output: out_type",
          .attrs = "T: type; out_type: {int32, int64} = DT_INT32",
          .traits = kHalfThroughFloat,
          .dtypes = kOrderedTypes,
          .shape = BoundShape,
          .kernel = KernelFrom<Bound<kUpper>>,
          .gradient = NoGradient};
}

constexpr OpEntry kOps[] = {
    ArgOp("ArgMax",
          "T: {quantizedtype, realnumbertype, bool}; Tidx: {int16, int32, int64} = DT_INT32; "
          "output_type: {int16, uint16, int32, int64} = DT_INT64",
          KernelFrom<Arg<Larger, std::greater<>>>),
    ArgOp("ArgMin",
          "T: {quantizedtype, realnumbertype, bool}; Tidx: {int32, int64} = DT_INT32; "
          "output_type: {int32, int64} = DT_INT64",
          KernelFrom<Arg<Smaller, std::less<>>>),
    BoundOp<false>("LowerBound"),
    BoundOp<true>("UpperBound"),
    {.name = "Bucketize",
     .inputs = "input: T",
     .outputs = "output: int32",
     .attrs = "T: {int32, int64, float, double}; boundaries: list(float)",
     .shape = UnchangedShape,
     .kernel = KernelOf<BucketizeKernel>,
     .gradient = NoGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel::math
