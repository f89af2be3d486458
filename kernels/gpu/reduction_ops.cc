// The GPU's kernels for reductions, scans, searches and segment ops.
#include <algorithm>

#include "kernels/common/device/device_routines.h"
#include "kernels/common/movement/strided_copy.h"
#include "kernels/gpu/elementwise.h"
#include "kernels/gpu/movement_functors.h"
#include "kernels/gpu/reduce.h"
#include "kernels/gpu/tensors.h"
#include "kernels/reduction/reduction.h"
#include "kernels/reduction/segment.h"

namespace runnel::gpu {
namespace {

using enum Combiner;

enum class Finish : uint8_t { kNone, kAverage, kNorm };

template <Combiner kCombiner, Finish kFinish = Finish::kNone>
Status ReduceAxes(KernelContext& context) {
  const Tensor& x = context.input(0);
  RN_ASSIGN_OR_RETURN(const math::AxisSet axes, math::ReadDistinctAxes(context.input(1), x.rank()));
  Tensor& result = context.Allocate(
      0, math::ReducedDims(x.shape(), axes, context.attrs()["keep_dims"].AsBool()));
  Reduction reduction = {.combiner = kCombiner,
                         .squares = kFinish == Finish::kNorm,
                         .takes_root = kFinish == Finish::kNorm};
  if (kFinish == Finish::kAverage && (x.num_elements() > 0 || kFloats.contains(x.dtype()))) {
    reduction.divisor = x.num_elements() / std::max<int64_t>(result.num_elements(), 1);
  }
  Reduce(reduction, x, axes, result);
  return OkStatus();
}

Status L2Loss(KernelContext& context) {
  Reduce({.squares = true, .divisor = 2}, context.input(0), math::AxisSet().set(),
         context.Allocate(0, {}));
  return OkStatus();
}

Status BiasAddGrad(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  const Tensor& x = context.input(0);
  const int axis = context.attrs()["data_format"].AsString() == "NCHW" ? 1 : x.rank() - 1;
  Reduce({}, x, math::AxisSet().set().reset(axis), context.output(0));
  return OkStatus();
}

template <Combiner kCombiner>
Status Cumulative(KernelContext& context) {
  const Tensor& x = context.input(0);
  RN_ASSIGN_OR_RETURN(const int axis, math::ReadAxis(context.input(1), x.rank()));
  Scan(kCombiner, context.attrs()["exclusive"].AsBool(), context.attrs()["reverse"].AsBool(), x,
       axis, context.Allocate(0, x.shape()));
  return OkStatus();
}

template <bool kWantsLargest>
Status Search(KernelContext& context) {
  const Tensor& x = context.input(0);
  RN_ASSIGN_OR_RETURN(const int axis, math::ReadSearchedAxis(context.input(1), x.shape()));
  Shape shape = x.shape();
  shape.erase(axis);
  Tensor& result = context.Allocate(0, shape);
  if (result.num_elements() == 0) return OkStatus();
  LaunchSearch(context.device(), StripsOf(x, axis), kWantsLargest, OutputOf(result));
  return OkStatus();
}

bool GivesUsualIndices(const AttrMap& attrs) {
  return kIndexTypes.contains(attrs["output_type"].AsType());
}

// The ids decide the result's size, so they are the host's.
template <Combiner kCombiner, Finish kFinish = Finish::kNone>
Status SortedSegments(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.RunShapeRule().status());
  const Tensor& data = context.input(0);
  Shape shape = data.shape();
  RN_ASSIGN_OR_RETURN(shape[0], math::CountSortedSegments(context.input(1)));
  Tensor& result = context.Allocate(0, shape);
  const IndicesOn ids(context.device(), context.input(1));
  LaunchSegments(context.device(), {.from = InputOf(data),
                                    .ids = ids.get(),
                                    .to = OutputOf(result),
                                    .combiner = kCombiner,
                                    .averages = kFinish == Finish::kAverage,
                                    .num_rows = data.dim(0),
                                    .num_results = result.num_elements(),
                                    .row_size = Divisor(shape.Product(1))});
  return OkStatus();
}

// What an unsorted segment of `type` holds before it has a row, as float or int64.
Tensor EmptySegment(Combiner combiner, DType type) {
  if (type == DType::kInt64) {
    if (combiner == kMin || combiner == kMax) {
      return Tensor::Scalar<int64_t>(combiner == kMin ? INT64_MAX : INT64_MIN);
    }
    return Tensor::Scalar<int64_t>(combiner == kMul ? 1 : 0);
  }
  if (combiner == kMin || combiner == kMax) {
    const auto largest = static_cast<float>(math::LargestFinite(type));
    return Tensor::Scalar(combiner == kMin ? largest : -largest);
  }
  return Tensor::Scalar(combiner == kMul ? 1.0F : 0.0F);
}

// Narrow floats are combined as floats, and rounded once.
Status ReduceUnsorted(KernelContext& context, Combiner combiner) {
  RN_ASSIGN_OR_RETURN(const std::vector<PartialShape> shapes, context.RunShapeRule());
  const Shape& shape = shapes[0].dims();
  // A negative id leaves its row out.
  RN_RETURN_IF_ERROR(
      math::CheckUnsortedIds(IndicesToCheck(context.input(1), INT64_MIN, shape[0]), shape[0]));
  Device& device = context.device();
  const Tensor initial = EmptySegment(combiner, context.output_type(0));
  Tensor result = Tensor::In(&device, initial.dtype(), shape);
  FillWith(initial, result, context.threads());
  const Tensor data = gpu::Converted(context.input(0), result.dtype());
  const IndicesOn ids(device, context.input(1));
  LaunchScatter(device, {.updates = data.bytes(),
                         .rows = ids.get(),
                         .target = OutputOf(result),
                         .combiner = combiner,
                         .has_one_update = false,
                         .keeps_nan = true,
                         .num_updates = data.num_elements(),
                         .target_rows = shape[0],
                         .row_size = Divisor(shape.Product(1))});
  context.set_output(0, gpu::Converted(result, context.output_type(0)));
  return OkStatus();
}

template <KernelFunction kFunction>
constexpr DeviceKernelEntry AlongAxes(std::string_view ops, DTypeSet types = kNumbers,
                                      bool (*accepts)(const AttrMap&) = nullptr) {
  return {.ops = ops,
          .dtypes = types,
          .accepts = accepts,
          .host_memory = "reduction_indices axis dimension segment_ids",
          .kernel = KernelFrom<kFunction>};
}

template <Combiner kCombiner>
Status UnsortedSegments(KernelContext& context) {
  return ReduceUnsorted(context, kCombiner);
}

template <Combiner kCombiner>
constexpr DeviceKernelEntry Unsorted(std::string_view op) {
  return {.ops = op,
          .dtypes = kNumbers,
          .accepts = HasUsualIndices,
          .host_memory = "num_segments",
          .any_memory = "segment_ids",
          .kernel = KernelFrom<UnsortedSegments<kCombiner>>};
}

constexpr DeviceKernelEntry kKernels[] = {
    AlongAxes<ReduceAxes<kAdd>>("Sum"),
    AlongAxes<ReduceAxes<kMul>>("Prod"),
    AlongAxes<ReduceAxes<kMin>>("Min All"),
    AlongAxes<ReduceAxes<kMax>>("Max Any"),
    AlongAxes<ReduceAxes<kAdd, Finish::kAverage>>("Mean"),
    AlongAxes<ReduceAxes<kAdd, Finish::kNorm>>("EuclideanNorm", kFloats),
    AlongAxes<L2Loss>("L2Loss", kFloats),
    AlongAxes<BiasAddGrad>("BiasAddGrad"),
    AlongAxes<Cumulative<kAdd>>("Cumsum"),
    AlongAxes<Cumulative<kMul>>("Cumprod"),
    AlongAxes<Search<true>>("ArgMax", kNumbers, GivesUsualIndices),
    AlongAxes<Search<false>>("ArgMin", kNumbers, GivesUsualIndices),
    AlongAxes<SortedSegments<kAdd>>("SegmentSum"),
    AlongAxes<SortedSegments<kMul>>("SegmentProd"),
    AlongAxes<SortedSegments<kMin>>("SegmentMin"),
    AlongAxes<SortedSegments<kMax>>("SegmentMax"),
    AlongAxes<SortedSegments<kAdd, Finish::kAverage>>("SegmentMean"),
    Unsorted<kAdd>("UnsortedSegmentSum"),
    Unsorted<kMul>("UnsortedSegmentProd"),
    Unsorted<kMin>("UnsortedSegmentMin"),
    Unsorted<kMax>("UnsortedSegmentMax"),
};
RN_REGISTER_DEVICE_KERNELS(kKernels);

}  // namespace
}  // namespace runnel::gpu
