// The GPU's kernels for random ops and optimizers. They are the CPU's, through the routines here.
#include <algorithm>
#include <optional>

#include "kernels/common/device/device_routines.h"
#include "kernels/gpu/tensors.h"
#include "kernels/gpu/training_functors.h"

namespace runnel::gpu {

void FillRandomFloats(Distribution distribution, const Philox& stream, Tensor& samples) {
  LaunchRandom(*DeviceOf(samples),
               {distribution, stream, {}, OutputOf(samples), samples.num_elements()});
}

void FillRandomIntegers(const Philox& stream, uint64_t low, uint64_t range, Tensor& samples) {
  LaunchRandom(*DeviceOf(samples), {Distribution::kIntegerRange,
                                    stream,
                                    {low, range},
                                    OutputOf(samples),
                                    samples.num_elements()});
}

void ApplyUpdate(int rule, bool flag, std::span<const Tensor* const> scalars,
                 std::span<Tensor* const> variables, const Tensor& gradient,
                 const Tensor* indices) {
  Device& device = *DeviceOf(gradient);
  UpdateLaunch launch = {
      .rule = rule, .flag = flag, .gradient = InputOf(gradient), .count = gradient.num_elements()};
  for (size_t i = 0; i < scalars.size() && scalars[i] != nullptr; ++i) {
    if (scalars[i]->memory() != nullptr) {
      launch.scalars[i].array = InputOf(*scalars[i]);
    } else {
      launch.scalars[i].value = runnel::Converted(*scalars[i], DType::kFloat).scalar<float>();
    }
  }
  std::ranges::transform(variables, launch.variables, [](Tensor* x) { return x->bytes(); });
  std::optional<IndicesOn> rows;
  if (indices != nullptr) {
    launch.rows = rows.emplace(device, *indices).get();
    launch.num_named = indices->num_elements();
    launch.num_rows = variables[0]->dim(0);
    launch.row_size = Divisor(variables[0]->shape().Product(1));
  }
  LaunchUpdate(device, launch);
}

namespace {

// The stream's position is the host's, and so is the variable that may hold it.
constexpr std::string_view kRandomArguments = "shape seed key counter alg algorithm minval maxval";

bool SamplesFloats(const AttrMap& attrs) { return kFloats.contains(attrs["dtype"].AsType()); }

bool SamplesInt64(const AttrMap& attrs) {
  return attrs[attrs.Has("Tout") ? "Tout" : "dtype"].AsType() == DType::kInt64;
}

constexpr DeviceKernelEntry kKernels[] = {
    {.ops = "RandomUniform RandomStandardNormal TruncatedNormal StatelessRandomUniform "
            "StatelessRandomNormal StatelessTruncatedNormal StatelessRandomUniformV2 "
            "StatelessRandomNormalV2 StatelessTruncatedNormalV2 StatefulUniform "
            "StatefulStandardNormal StatefulStandardNormalV2 StatefulTruncatedNormal",
     .accepts = SamplesFloats,
     .host_memory = kRandomArguments},
    {.ops = "RandomUniformInt StatelessRandomUniformInt StatelessRandomUniformIntV2 "
            "StatelessRandomUniformFullInt StatelessRandomUniformFullIntV2 StatefulUniformInt "
            "StatefulUniformFullInt",
     .accepts = SamplesInt64,
     .host_memory = kRandomArguments},
    {.ops = "ApplyGradientDescent ResourceApplyGradientDescent ApplyProximalGradientDescent "
            "ResourceApplyProximalGradientDescent SparseApplyProximalGradientDescent "
            "ResourceSparseApplyProximalGradientDescent ApplyMomentum ResourceApplyMomentum "
            "SparseApplyMomentum ResourceSparseApplyMomentum ResourceApplyKerasMomentum "
            "ResourceSparseApplyKerasMomentum ApplyAdagrad ResourceApplyAdagrad "
            "SparseApplyAdagrad ResourceSparseApplyAdagrad ApplyAdagradV2 ResourceApplyAdagradV2 "
            "SparseApplyAdagradV2 ResourceSparseApplyAdagradV2 ApplyAdagradDA "
            "ResourceApplyAdagradDA SparseApplyAdagradDA ResourceSparseApplyAdagradDA "
            "ApplyAdadelta ResourceApplyAdadelta SparseApplyAdadelta ResourceSparseApplyAdadelta "
            "ApplyRMSProp ResourceApplyRMSProp SparseApplyRMSProp ResourceSparseApplyRMSProp "
            "ApplyCenteredRMSProp ResourceApplyCenteredRMSProp SparseApplyCenteredRMSProp "
            "ResourceSparseApplyCenteredRMSProp ApplyAdam ResourceApplyAdam "
            "ResourceApplyAdamWithAmsgrad ApplyAdaMax ResourceApplyAdaMax ApplyAddSign "
            "ResourceApplyAddSign ApplyPowerSign ResourceApplyPowerSign",
     .dtypes = kFloats,
     .host_memory = "global_step",
     .any_memory = "indices alpha lr l1 l2 momentum rho epsilon beta beta1 beta2 beta1_power "
                   "beta2_power logbase sign_decay"},
    // These check their scalars.
    {.ops = "ApplyProximalAdagrad ResourceApplyProximalAdagrad SparseApplyProximalAdagrad "
            "ResourceSparseApplyProximalAdagrad ApplyFtrlV2 ResourceApplyFtrlV2 SparseApplyFtrlV2 "
            "ResourceSparseApplyFtrlV2 ApplyFtrl ResourceApplyFtrl SparseApplyFtrl "
            "ResourceSparseApplyFtrl",
     .dtypes = kFloats,
     .host_memory = "lr l1 l2 l2_shrinkage lr_power",
     .any_memory = "indices"},
};
RN_REGISTER_DEVICE_KERNELS(kKernels);

}  // namespace
}  // namespace runnel::gpu
