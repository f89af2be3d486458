// The ops on first-in-first-out, padding, shuffling and priority queues.
#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "core/op/named_resource.h"
#include "core/op/op.h"
#include "core/op/waiting.h"
#include "kernels/common/movement/strided_copy.h"
#include "kernels/common/resource/handle_op.h"
#include "kernels/queue/queue.h"

namespace runnel {
namespace {

enum class Variety : uint8_t { kPlain, kPadding, kShuffling, kPriority };
using enum Variety;

template <Variety kVariety>
StatusOr<Queue::Options> OptionsOf(const AttrMap& attrs) {
  constexpr bool kPads = kVariety == kPadding;
  Queue::Options options = {
      .types = attrs["component_types"].AsTypes(),
      .shapes = attrs["shapes"].AsShapes(),
      .capacity = attrs["capacity"].AsInt(),
      .min_after_dequeue = kVariety == kShuffling ? attrs["min_after_dequeue"].AsInt() : 0,
      .has_priorities = kVariety == kPriority};
  if (options.has_priorities) {
    options.types.insert(options.types.begin(), DType::kInt64);
    if (!options.shapes.empty())
      options.shapes.insert(options.shapes.begin(), PartialShape::Scalar());
  }
  RN_REQUIRE(options.shapes.size() == options.types.size() || (options.shapes.empty() && !kPads),
             "there are ", options.shapes.size(), " shapes for ", options.types.size(), " types");
  for (const PartialShape& shape : options.shapes) {
    RN_REQUIRE(kPads ? shape.has_rank() : shape.IsFullyKnown(), "too little is known of the shape ",
               shape);
  }
  RN_REQUIRE(options.min_after_dequeue >= 0 &&
                 (options.capacity <= 0 || options.min_after_dequeue < options.capacity),
             "min_after_dequeue must be from 0 to below the capacity, but is ",
             options.min_after_dequeue);
  return options;
}

template <Variety kVariety>
class QueueKernel final : public NamedResourceKernel<Queue> {
 public:
  Status Init(const KernelSetup& setup) override {
    RN_ASSIGN_OR_RETURN(options_, OptionsOf<kVariety>(setup.attrs));
    name_ = setup.attrs["shared_name"].AsString();
    return NamedResourceKernel::Init(setup);
  }

 private:
  StatusOr<std::shared_ptr<Queue>> Make(const KernelContext& context) const override {
    if (kVariety != kShuffling) return std::make_shared<Queue>(options_, std::nullopt);
    const AttrMap& attrs = context.attrs();
    return std::make_shared<Queue>(
        options_, Philox::FromSeeds(attrs["seed"].AsInt(), attrs["seed2"].AsInt()));
  }

  Status CheckFits(const Queue& shared, const Queue& wanted) const override {
    RN_REQUIRE(shared.options() == wanted.options(), "the shared queue ", name_,
               " was made with other attrs");
    return OkStatus();
  }

  Queue::Options options_;
  std::string name_;
};

template <Variety kVariety>
Status QueueShape(ShapeContext& context) {
  const std::vector<DType>& types = context.attrs()["component_types"].AsTypes();
  const std::vector<PartialShape>& shapes = context.attrs()["shapes"].AsShapes();
  HandleData components;
  if (kVariety == kPriority) components.push_back({PartialShape::Scalar(), DType::kInt64});
  for (size_t i = 0; i < std::min(types.size(), shapes.size()); ++i) {
    components.push_back({shapes[i], types[i]});
  }
  context.set_output_handle(0, components);
  return ScalarShape(context);
}

// The queue that is input 0, which must have the types that the attr `types_attr` lists.
StatusOr<Queue*> InputQueue(const KernelContext& context, std::string_view types_attr) {
  RN_ASSIGN_OR_RETURN(Queue * queue, ObjectIn<Queue>(context.input(0)));
  const std::vector<DType>& types = context.attrs()[types_attr].AsTypes();
  RN_REQUIRE(types == queue->options().types, "the queue holds (", StrJoin(queue->options().types),
             "), not (", StrJoin(types), ")");
  RN_REQUIRE(context.attrs()["timeout_ms"].AsInt() == -1,
             "timeout_ms is not supported; set a timeout in the run's options");
  return queue;
}

template <bool kMany>
Status Enqueue(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(Queue * queue, InputQueue(context, "Tcomponents"));
  const std::vector<PartialShape>& shapes = queue->options().shapes;
  std::vector<Queue::Tuple> tuples(kMany && context.input(1).rank() > 0 ? context.input(1).dim(0)
                                                                        : 1);
  for (int i = 0; i + 1 < context.num_inputs(); ++i) {
    const Tensor component = context.input(i + 1).Kept();
    PartialShape expected = shapes.empty() ? PartialShape() : shapes[i];
    if (i == 0 && queue->options().has_priorities) expected = PartialShape::Scalar();
    if (kMany) {
      RN_REQUIRE(component.rank() > 0 && component.dim(0) == std::ssize(tuples), "component ", i,
                 " must have ", tuples.size(), " rows, but is ", component);
      expected = ConcatShapes({kUnknownDim}, expected);
    }
    RN_REQUIRE(expected.Admits(component.shape()), "component ", i, " must have shape ", expected,
               ", but is ", component);
    for (int64_t row = 0; row < std::ssize(tuples); ++row) {
      tuples[row].push_back(kMany ? component.Row(row) : component);
    }
  }
  return FinishWhenDone(context, queue->Enqueue(std::move(tuples)));
}

// Each output has the dimensions `leading`, then those of its component.
Status SetComponentShapes(ShapeContext& context, const PartialShape& leading) {
  const HandleData components = context.input_handle(0);
  if (std::ssize(components) != context.num_outputs()) return OkStatus();
  for (int i = 0; i < context.num_outputs(); ++i) {
    context.set_output(i, ConcatShapes(leading, components[i].shape));
  }
  return OkStatus();
}

Status DequeueShape(ShapeContext& context) {
  return SetComponentShapes(context, PartialShape::Scalar());
}

Status DeliverTuple(KernelContext& context, const Queue::Options& /*options*/,
                    const std::vector<Queue::Tuple>& tuples) {
  for (int i = 0; i < context.num_outputs(); ++i) context.set_output(i, tuples[0][i]);
  return OkStatus();
}

Status Dequeue(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(Queue * queue, InputQueue(context, "component_types"));
  return FinishWhenDone(context, queue->Dequeue(1, 1, DeliverTuple));
}

// One component of all tuples, each padded with zeros to the largest.
Tensor PaddedBatch(const std::vector<Queue::Tuple>& tuples, int component, DType type,
                   const PartialShape& declared, ThreadPool& threads) {
  Shape shape = declared.dims();
  for (int axis = 0; axis < shape.rank(); ++axis) {
    shape[axis] = std::max<int64_t>(shape[axis], 0);
    for (const Queue::Tuple& tuple : tuples) {
      shape[axis] = std::max(shape[axis], tuple[component].dim(axis));
    }
  }
  shape.insert(0, std::ssize(tuples));
  Tensor batch = Tensor::Zeros(type, shape);
  for (int64_t i = 0; i < batch.dim(0); ++i) {
    const Tensor& item = tuples[i][component];
    Tensor row = batch.Row(i);
    CopyBox(item.shape(), item, Layout::Dense(item.shape()), row, Layout::Dense(row.shape()),
            threads);
  }
  return batch;
}

Status DeliverBatch(KernelContext& context, const Queue::Options& options,
                    const std::vector<Queue::Tuple>& tuples) {
  for (int i = 0; i < context.num_outputs(); ++i) {
    context.set_output(
        i, PaddedBatch(tuples, i, options.types[i], options.shapes[i], context.threads()));
  }
  return OkStatus();
}

template <bool kExact>
Status DequeueBatchShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const std::optional<int64_t> count, context.InputAsInt(1));
  RN_REQUIRE(count.value_or(0) >= 0, "n must not be negative, but is ", *count);
  return SetComponentShapes(context, {kExact ? count.value_or(kUnknownDim) : kUnknownDim});
}

template <bool kExact>
Status DequeueBatch(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.RunShapeRule().status());
  RN_ASSIGN_OR_RETURN(Queue * queue, InputQueue(context, "component_types"));
  RN_REQUIRE(!queue->options().shapes.empty(), "only a queue with shapes can give batches");
  const int64_t count = IntAt(context.input(1), 0);
  return FinishWhenDone(context, queue->Dequeue(count, kExact ? count : 1, DeliverBatch));
}

Status Size(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(const Queue* queue, ObjectIn<Queue>(context.input(0)));
  context.set_output(0, Tensor::Scalar(static_cast<int32_t>(queue->size())));
  return OkStatus();
}

Status IsClosed(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(const Queue* queue, ObjectIn<Queue>(context.input(0)));
  context.set_output(0, Tensor::Scalar(queue->is_closed()));
  return OkStatus();
}

Status Close(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(Queue * queue, ObjectIn<Queue>(context.input(0)));
  queue->Close(context.attrs()["cancel_pending_enqueues"].AsBool());
  return OkStatus();
}

constexpr std::string_view kReference = "handle: Ref(string)";
constexpr std::string_view kResource = "handle: resource";

constexpr std::string_view kOrderedAttrs =
    "component_types: list(type) >= 1; shapes: list(shape) >= 0 = []; capacity: int = -1; "
    "container: string = ''; shared_name: string = ''";
constexpr std::string_view kPriorityAttrs =
    "component_types: list(type) >= 0 = []; shapes: list(shape) >= 0; capacity: int = -1; "
    "container: string = ''; shared_name: string = ''";
constexpr std::string_view kShuffledAttrs =
    "component_types: list(type) >= 1; shapes: list(shape) >= 0 = []; capacity: int = -1; "
    "min_after_dequeue: int = 0; seed: int = 0; seed2: int = 0; container: string = ''; "
    "shared_name: string = ''";

template <Variety kVariety = kPlain>
constexpr OpEntry QueueOp(std::string_view name, std::string_view handle, std::string_view attrs) {
  return OpaqueHandleOp(name, "",
                        {.outputs = handle,
                         .attrs = attrs,
                         .shape = handle == kResource ? QueueShape<kVariety> : OldHandleShape,
                         .kernel = KernelOf<QueueKernel<kVariety>>});
}

constexpr OpEntry EnqueueWith(KernelFactory kernel) {
  return {.attrs = "Tcomponents: list(type) >= 1; timeout_ms: int = -1",
          .traits = kWaitsOrWakes,
          .effect = Effect::kOtherState,
          .kernel = kernel};
}

constexpr OpEntry DequeueWith(ShapeRule shape, KernelFactory kernel) {
  return {.outputs = "components: component_types",
          .attrs = "component_types: list(type) >= 1; timeout_ms: int = -1",
          .traits = kWaitsOrWakes,
          .effect = Effect::kBlocks,
          .shape = shape,
          .kernel = kernel};
}

// An enqueue may wait too, but is not kBlocks, so that it goes before the same run's dequeues.
constexpr OpEntry kEnqueue = EnqueueWith(KernelFrom<Enqueue<false>>);
constexpr OpEntry kEnqueueMany = EnqueueWith(KernelFrom<Enqueue<true>>);
constexpr OpEntry kDequeue = DequeueWith(DequeueShape, KernelFrom<Dequeue>);
constexpr OpEntry kDequeueMany =
    DequeueWith(DequeueBatchShape<true>, KernelFrom<DequeueBatch<true>>);
constexpr OpEntry kDequeueUpTo =
    DequeueWith(DequeueBatchShape<false>, KernelFrom<DequeueBatch<false>>);
constexpr OpEntry kSize = {
    .outputs = "size: int32", .shape = ScalarShape, .kernel = KernelFrom<Size>};
constexpr OpEntry kIsClosed = {
    .outputs = "is_closed: bool", .shape = ScalarShape, .kernel = KernelFrom<IsClosed>};
constexpr OpEntry kClose = {.attrs = "cancel_pending_enqueues: bool = false",
                            .traits = kWaitsOrWakes,
                            .kernel = KernelFrom<Close>};

constexpr OpEntry kOps[] = {
    QueueOp("FIFOQueue", kReference, kOrderedAttrs),
    QueueOp("FIFOQueueV2", kResource, kOrderedAttrs),
    QueueOp<kPadding>("PaddingFIFOQueue", kReference, kOrderedAttrs),
    QueueOp<kPadding>("PaddingFIFOQueueV2", kResource, kOrderedAttrs),
    QueueOp<kShuffling>("RandomShuffleQueue", kReference, kShuffledAttrs),
    QueueOp<kShuffling>("RandomShuffleQueueV2", kResource, kShuffledAttrs),
    QueueOp<kPriority>("PriorityQueue", kReference, kPriorityAttrs),
    QueueOp<kPriority>("PriorityQueueV2", kResource, kPriorityAttrs),
    OpaqueHandleOp("QueueEnqueue", "handle: Ref(string); components: Tcomponents", kEnqueue),
    OpaqueHandleOp("QueueEnqueueV2", "handle: resource; components: Tcomponents", kEnqueue),
    OpaqueHandleOp("QueueEnqueueMany", "handle: Ref(string); components: Tcomponents",
                   kEnqueueMany),
    OpaqueHandleOp("QueueEnqueueManyV2", "handle: resource; components: Tcomponents", kEnqueueMany),
    OpaqueHandleOp("QueueDequeue", kReference, kDequeue),
    OpaqueHandleOp("QueueDequeueV2", kResource, kDequeue),
    OpaqueHandleOp("QueueDequeueMany", "handle: Ref(string); n: int32", kDequeueMany),
    OpaqueHandleOp("QueueDequeueManyV2", "handle: resource; n: int32", kDequeueMany),
    OpaqueHandleOp("QueueDequeueUpTo", "handle: Ref(string); n: int32", kDequeueUpTo),
    OpaqueHandleOp("QueueDequeueUpToV2", "handle: resource; n: int32", kDequeueUpTo),
    OpaqueHandleOp("QueueSize", kReference, kSize),
    OpaqueHandleOp("QueueSizeV2", kResource, kSize),
    OpaqueHandleOp("QueueIsClosed", kReference, kIsClosed),
    OpaqueHandleOp("QueueIsClosedV2", kResource, kIsClosed),
    OpaqueHandleOp("QueueClose", kReference, kClose),
    OpaqueHandleOp("QueueCloseV2", kResource, kClose),
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
