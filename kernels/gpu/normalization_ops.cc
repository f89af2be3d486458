// The GPU's kernels for softmax, the cross-entropy losses and layer normalization.
#include "kernels/common/movement/strided_copy.h"
#include "kernels/gpu/normalization_functors.h"
#include "kernels/gpu/tensors.h"
#include "kernels/nn/labels.h"

namespace runnel::gpu {
namespace {

template <bool kGivesLog>
Status Softmax(KernelContext& context) {
  const Tensor& logits = context.input(0);
  RN_REQUIRE(logits.rank() > 0, "logits must have at least one dimension, but are a scalar");
  Tensor& result = context.AllocateOrReuse(0, logits.shape(), {0});
  if (result.num_elements() == 0) return OkStatus();
  LaunchSoftmax(context.device(), {.from = InputOf(logits),
                                   .to = result.bytes(),
                                   .rows = logits.num_elements() / logits.dim(-1),
                                   .length = logits.dim(-1),
                                   .gives_log = kGivesLog});
  return OkStatus();
}

Status LayerNorm(KernelContext& context) {
  const Tensor& x = context.input(0);
  const Tensor& scale = context.input(1);
  const Tensor& offset = context.input(2);
  const int64_t length = x.rank() > 0 ? x.dim(-1) : 0;
  RN_REQUIRE(length > 0 && scale.num_elements() == length && offset.num_elements() == length,
             "the scale ", scale, " and the offset ", offset, " must fit the last axis of ", x);
  LaunchLayerNorm(context.device(), {.from = InputOf(x),
                                     .scale = scale.bytes(),
                                     .offset = offset.bytes(),
                                     .to = context.AllocateOrReuse(0, x.shape(), {0}).bytes(),
                                     .rows = x.num_elements() / length,
                                     .length = length,
                                     .epsilon = context.attrs()["epsilon"].AsFloat()});
  return OkStatus();
}

StridedMatrix AsMatrix(const Tensor& tensor) {
  const Shape strides = Layout::Broadcast(tensor.shape(), 2).strides;
  return {tensor.bytes(), strides[0], strides[1]};
}

// All but the labels. The outputs have been allocated.
CrossEntropyLaunch CrossEntropyOf(KernelContext& context) {
  Tensor& gradients = context.output(1);
  return {.type = gradients.dtype(),
          .logits = AsMatrix(context.input(0)),
          .losses = context.output(0).bytes(),
          .gradients = gradients.bytes(),
          .rows = gradients.dim(0),
          .length = gradients.dim(1)};
}

Status CrossEntropy(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  CrossEntropyLaunch launch = CrossEntropyOf(context);
  if (launch.length == 0) {
    context.AllocateZeros(0, {launch.rows});
    return OkStatus();
  }
  launch.probabilities = AsMatrix(context.input(1));
  LaunchCrossEntropy(context.device(), launch);
  return OkStatus();
}

Status SparseCrossEntropy(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  RN_RETURN_IF_ERROR(CheckLabels(context.input(0), context.input(1)));
  const IndicesOn classes(context.device(), context.input(1));
  CrossEntropyLaunch launch = CrossEntropyOf(context);
  launch.classes = classes.get();
  LaunchCrossEntropy(context.device(), launch);
  return OkStatus();
}

constexpr DeviceKernelEntry kKernels[] = {
    {.ops = "Softmax", .dtypes = kFloats, .kernel = KernelFrom<Softmax<false>>},
    {.ops = "LogSoftmax", .dtypes = kFloats, .kernel = KernelFrom<Softmax<true>>},
    {.ops = "_LayerNorm", .dtypes = kFloats, .kernel = KernelFrom<LayerNorm>},
    {.ops = "SoftmaxCrossEntropyWithLogits", .dtypes = kFloats, .kernel = KernelFrom<CrossEntropy>},
    {.ops = "SparseSoftmaxCrossEntropyWithLogits",
     .dtypes = kFloats,
     .any_memory = "labels",
     .kernel = KernelFrom<SparseCrossEntropy>},
};
RN_REGISTER_DEVICE_KERNELS(kKernels);

}  // namespace
}  // namespace runnel::gpu
