// Fused batch normalization and its backward op on a GPU. The reserved outputs mean what they do on
// the CPU, so the two ops may run on different devices.
#include <algorithm>
#include <limits>

#include "kernels/common/movement/strided_copy.h"
#include "kernels/gpu/library/direct.h"
#include "kernels/gpu/library/solve.h"

namespace runnel::gpu {
namespace {

// Unlike other problems, this one may be empty.
BatchNormProblem Describe(const AttrMap& attrs, const Tensor& x, const Tensor& scale) {
  const bool channels_first = attrs["data_format"].AsString().starts_with("NC");
  return {.type = x.dtype(),
          .channels_first = channels_first,
          .batch = x.dim(0),
          .pixels = channels_first ? x.shape().Product(2) : x.shape().Product(1, x.rank() - 1),
          .channels = scale.num_elements(),
          .epsilon = attrs["epsilon"].AsFloat(),
          .x = x.bytes(),
          .scale = scale.data<float>()};
}

// a_factor * a + b_factor * b, where `b` may have no value.
Tensor Blended(Device& device, float a_factor, const Tensor& a, float b_factor, const Tensor& b) {
  Tensor result = Tensor::In(&device, DType::kFloat, a.shape());
  direct::Blend(device, a.num_elements(), a_factor, a.data<float>(), b_factor, b.data<float>(),
                result.data<float>());
  return result;
}

Tensor ScratchFor(Device& device, const BatchNormProblem& problem) {
  return Tensor::In(&device, DType::kFloat, {direct::ScratchSize(problem)});
}

Status BatchNorm(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.RunShapeRule().status());
  Device& device = context.device();
  const Tensor& x = context.input(0);
  const Tensor& scale = context.input(1);
  const bool is_training = context.attrs()["is_training"].AsBool();
  const auto statistic = [&](int input) {
    if (!is_training) return context.input(input);
    Tensor measured = Tensor::In(&device, DType::kFloat, scale.shape());
    if (x.num_elements() == 0) {
      FillWith(Tensor::Scalar(std::numeric_limits<float>::quiet_NaN()), measured,
               context.threads());
    }
    return measured;
  };
  Tensor mean = statistic(3);
  Tensor variance = statistic(4);
  const BatchNormForward problem = {Describe(context.attrs(), x, scale),
                                    is_training,
                                    context.input(2).data<float>(),
                                    mean.data<float>(),
                                    variance.data<float>(),
                                    context.Allocate(0, x.shape()).bytes()};
  if (x.num_elements() > 0) {
    Tensor scratch = is_training ? ScratchFor(device, problem) : Tensor();
    direct::Solve(device, problem, scratch.data<float>());
  }

  const float factor = is_training ? context.attrs()["exponential_avg_factor"].AsFloat() : 1;
  const auto moving_average = [&](int input, float correction, const Tensor& current) {
    if (factor == 1 && correction == 1) return current;
    return Blended(device, factor * correction, current, 1 - factor,
                   factor == 1 ? Tensor() : context.input(input));
  };
  const auto count = static_cast<double>(problem.batch * problem.pixels);
  const auto bessel = static_cast<float>(is_training && count > 1 ? count / (count - 1) : 1);
  context.set_output(1, moving_average(3, 1, mean));
  context.set_output(2, moving_average(4, bessel, variance));
  context.set_output(3, mean);
  context.set_output(4, variance);
  if (context.num_outputs() > 5) context.AllocateZeros(5, {});
  return OkStatus();
}

Status BatchNormGrad(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  const Tensor& x = context.input(1);
  const Tensor& scale = context.input(2);
  if (x.num_elements() == 0) {
    for (const int i : {1, 2}) context.AllocateZeros(i, scale.shape());
    return OkStatus();
  }
  const BatchNormBackward problem = {Describe(context.attrs(), x, scale),
                                     context.attrs()["is_training"].AsBool(),
                                     context.input(0).bytes(),
                                     context.input(3).data<float>(),
                                     context.input(4).data<float>(),
                                     context.output(0).bytes(),
                                     context.output(1).data<float>(),
                                     context.output(2).data<float>()};
  direct::Solve(context.device(), problem, ScratchFor(context.device(), problem).data<float>());
  return OkStatus();
}

bool HasFloatVectors(const AttrMap& attrs) {
  return !attrs.Has("U") || attrs["U"].AsType() == DType::kFloat;
}

constexpr DeviceKernelEntry kKernels[] = {
    {.ops = "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3",
     .dtypes = kLibraryTypes,
     .accepts = HasFloatVectors,
     .kernel = KernelFrom<BatchNorm>},
    {.ops = "FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3",
     .dtypes = kLibraryTypes,
     .kernel = KernelFrom<BatchNormGrad>},
};
RN_REGISTER_DEVICE_KERNELS(kKernels);

}  // namespace
}  // namespace runnel::gpu
