// Local response normalization: each value is divided by a power of its neighbours' energy.
#include <algorithm>
#include <cmath>

#include "core/op/op.h"
#include "kernels/nn/input_shaped.h"

namespace runnel {
namespace {

class LrnKernel : public Kernel {
 public:
  Status Init(const KernelSetup& setup) override {
    radius_ = setup.attrs["depth_radius"].AsInt();
    bias_ = setup.attrs["bias"].AsFloat();
    alpha_ = setup.attrs["alpha"].AsFloat();
    beta_ = setup.attrs["beta"].AsFloat();
    RN_REQUIRE(radius_ >= 0 && radius_ <= std::numeric_limits<int32_t>::max(),
               "depth_radius must be from 0 to 2^31 - 1, but is ", radius_);
    return OkStatus();
  }

  Status Run(KernelContext& context) const override {
    RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
    const Tensor& output = context.output(0);
    if (output.num_elements() == 0) return OkStatus();
    const int64_t channels = output.dim(3);
    const double cost = static_cast<double>(channels) * (30 + 2 * std::min(radius_, channels));
    context.threads().ParallelFor(output.num_elements() / channels, cost,
                                  [&](int64_t begin, int64_t end) {
                                    for (int64_t pixel = begin; pixel < end; ++pixel) {
                                      ComputePixel(context, pixel * channels, channels);
                                    }
                                  });
    return OkStatus();
  }

 protected:
  virtual void ComputePixel(KernelContext& context, int64_t offset, int64_t channels) const = 0;

  template <typename Body>
  void ForEachNeighbour(int64_t channel, int64_t channels, const Body& body) const {
    const int64_t end = std::min(channels, channel + radius_ + 1);
    for (int64_t i = std::max<int64_t>(0, channel - radius_); i < end; ++i) body(i);
  }

  float Energy(const float* pixel, int64_t channel, int64_t channels) const {
    float sum = 0;
    ForEachNeighbour(channel, channels, [&](int64_t i) { sum += pixel[i] * pixel[i]; });
    return bias_ + alpha_ * sum;
  }

  // energy ^ -beta. Networks use two exponents, which roots give faster.
  float Gain(float energy) const {
    if (beta_ == 0.5F) return 1 / std::sqrt(energy);
    if (beta_ == 0.75F) return 1 / (std::sqrt(energy) * std::sqrt(std::sqrt(energy)));
    return std::pow(energy, -beta_);
  }

  int64_t radius_ = 0;
  float bias_ = 0;
  float alpha_ = 0;
  float beta_ = 0;
};

class Lrn final : public LrnKernel {
  void ComputePixel(KernelContext& context, int64_t offset, int64_t channels) const override {
    const float* in = context.input(0).data<float>() + offset;
    float* out = context.output(0).data<float>() + offset;
    for (int64_t c = 0; c < channels; ++c) out[c] = in[c] * Gain(Energy(in, c, channels));
  }
};

class LrnGrad final : public LrnKernel {
  void ComputePixel(KernelContext& context, int64_t offset, int64_t channels) const override {
    const float* gradient = context.input(0).data<float>() + offset;
    const float* in = context.input(1).data<float>() + offset;
    const float* normalized = context.input(2).data<float>() + offset;
    float* out = context.output(0).data<float>() + offset;
    std::fill_n(out, channels, 0.0F);
    for (int64_t c = 0; c < channels; ++c) {
      const float energy = Energy(in, c, channels);
      out[c] += gradient[c] * Gain(energy);
      const float through_energy = -2 * alpha_ * beta_ * gradient[c] * normalized[c] / energy;
      ForEachNeighbour(c, channels, [&](int64_t i) { out[i] += through_energy * in[i]; });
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
