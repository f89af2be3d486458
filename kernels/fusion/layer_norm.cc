// The op for layer normalization along the last axis.
#include "core/op/op.h"
#include "kernels/simd/element/loops.h"

namespace runnel::math {
namespace {

class LayerNormKernel final : public Kernel {
 public:
  Status Init(const KernelSetup& setup) override {
    epsilon_ = setup.attrs["epsilon"].AsFloat();
    return OkStatus();
  }

  Status Run(KernelContext& context) const override {
    const Tensor& x = context.input(0);
    const Tensor& scale = context.input(1);
    const Tensor& offset = context.input(2);
    const int64_t length = x.rank() > 0 ? x.dim(-1) : 0;
    RN_REQUIRE(length > 0 && scale.num_elements() == length && offset.num_elements() == length,
               "the scale ", scale, " and the offset ", offset, " must fit the last axis of ", x);
    float* out = context.AllocateOrReuse(0, x.shape(), {0}).data<float>();
    const auto normalize = [&](int64_t begin, int64_t end) {
      simd::Loops<simd::ReductionLoops>().layer_norm(
          x.data<float>() + begin * length, scale.data<float>(), offset.data<float>(), epsilon_,
          out + begin * length, end - begin, length);
    };
    context.threads().ParallelFor(x.num_elements() / length, 50 + 0.5 * static_cast<double>(length),
                                  normalize);
    return OkStatus();
  }

 private:
  float epsilon_ = 0;
};

constexpr OpEntry kOps[] = {
    {.name = "_LayerNorm",
     .inputs = "x: T; scale: T; offset: T",
     .outputs = "y: T",
     .attrs = "epsilon: float; T: {half, bfloat16, float}",
     .traits = kHalfThroughFloat,
     .shape = UnchangedShape,
     .kernel = KernelOf<LayerNormKernel>},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel::math
