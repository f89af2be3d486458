// Local response normalization: each value is divided by a power of its neighbours' energy.
#include <algorithm>
#include <cmath>

#include "core/op/op.h"
#include "kernels/common/arguments/input_shaped.h"
#include "kernels/simd/nn/loops.h"

namespace runnel {
namespace {

class LrnKernel : public Kernel {
 public:
  Status Init(const KernelSetup& setup) override {
    response_ = {setup.attrs["depth_radius"].AsInt(), setup.attrs["bias"].AsFloat(),
                 setup.attrs["alpha"].AsFloat(), setup.attrs["beta"].AsFloat()};
    RN_REQUIRE(response_.radius >= 0, "depth_radius must not be negative, but is ",
               response_.radius);
    return OkStatus();
  }

  Status Run(KernelContext& context) const override {
    RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
    const Tensor& output = context.output(0);
    if (output.num_elements() == 0) return OkStatus();
    const int64_t channels = output.dim(3);
    simd::LocalResponse response = response_;
    response.radius = std::min(response.radius, channels - 1);
    context.threads().ParallelFor(output.num_elements() / channels,
                                  static_cast<double>(channels) * (3 + response.radius),
                                  [&](int64_t begin, int64_t end) {
                                    ComputePixels(context, response, channels, begin, end);
                                  });
    return OkStatus();
  }

 private:
  virtual void ComputePixels(KernelContext& context, const simd::LocalResponse& response,
                             int64_t channels, int64_t begin, int64_t end) const = 0;

  simd::LocalResponse response_;
};

class Lrn final : public LrnKernel {
  void ComputePixels(KernelContext& context, const simd::LocalResponse& response, int64_t channels,
                     int64_t begin, int64_t end) const override {
    constexpr int64_t kBlockPixels = 16;
    const int64_t stride = response.radius + channels;
    Tensor padded = Tensor::Zeros(DType::kFloat,
                                  {std::min(kBlockPixels, end - begin) * stride + response.radius});
    for (int64_t first = begin; first < end; first += kBlockPixels) {
      const int64_t pixels = std::min(kBlockPixels, end - first);
      for (int64_t i = 0; i < pixels; ++i) {
        CopyElements(context.input(0), (first + i) * channels, padded, i * stride + response.radius,
                     channels);
      }
      simd::Loops<simd::NnLoops>().normalize_locally(
          response, padded.data<float>(), pixels, channels,
          context.output(0).data<float>() + first * channels);
    }
  }
};

class LrnGrad final : public LrnKernel {
  void ComputePixels(KernelContext& context, const simd::LocalResponse& response, int64_t channels,
                     int64_t begin, int64_t end) const override {
    const auto [radius, bias, alpha, beta] = response;
    for (int64_t offset = begin * channels; offset < end * channels; offset += channels) {
      const float* gradient = context.input(0).data<float>() + offset;
      const float* in = context.input(1).data<float>() + offset;
      const float* normalized = context.input(2).data<float>() + offset;
      float* out = context.output(0).data<float>() + offset;
      std::fill_n(out, channels, 0.0F);
      for (int64_t c = 0; c < channels; ++c) {
        const int64_t first = std::max<int64_t>(0, c - radius);
        const int64_t last = std::min(channels - 1, c + radius);
        float energy = bias;
        for (int64_t i = first; i <= last; ++i) energy += alpha * in[i] * in[i];
        out[c] += gradient[c] * std::pow(energy, -beta);
        const float through_energy = -2 * alpha * beta * gradient[c] * normalized[c] / energy;
        for (int64_t i = first; i <= last; ++i) out[i] += through_energy * in[i];
      }
    }
  }
};

// All inputs and the output are batches of images of one shape.
Status LrnShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(PartialShape shape, context.InputOfRank(0, 4));
  for (int i = 1; i < context.num_inputs(); ++i) {
    RN_ASSIGN_OR_RETURN(shape, InputShaped(context, i, "each image", shape));
  }
  context.set_output(0, shape);
  return OkStatus();
}

void LrnGradient(GradientContext& context) {
  context.Set(0, Apply("LRNGrad", {context.gradient(), context.input(0), context.output()},
                       context.attrs()));
}

constexpr std::string_view kAttrs =
    "depth_radius: int = 5; bias: float = 1; alpha: float = 1; beta: float = 0.5; "
    "T: {half, bfloat16, float} = DT_FLOAT";

constexpr OpEntry kOps[] = {
    {.name = "LRN",
     .inputs = "input: T",
     .outputs = "output: T",
     .attrs = kAttrs,
     .traits = kHalfThroughFloat,
     .shape = LrnShape,
     .kernel = KernelOf<Lrn>,
     .gradient = LrnGradient},
    {.name = "LRNGrad",
     .inputs = "input_grads: T; input_image: T; output_image: T",
     .outputs = "output: T",
     .attrs = kAttrs,
     .traits = kHalfThroughFloat,
     .shape = LrnShape,
     .kernel = KernelOf<LrnGrad>},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
