// RFFT and ComplexAbs on a GPU, which together make the spectrograms of audio models.
#include "kernels/gpu/spectrum_functors.h"
#include "kernels/gpu/tensors.h"
#include "kernels/signal/fourier.h"

namespace runnel::gpu {
namespace {

// A pass takes time in proportion to its radix, so a length with a larger prime factor is left to
// the CPU's method.
constexpr int64_t kMaxRadix = 256;

// Factors of `length`, of which there is at least one. Empty if one would exceed kMaxRadix.
Shape RadicesOf(int64_t length) {
  Shape radices;
  for (const int64_t radix : {8, 4}) {
    for (; length % radix == 0; length /= radix) radices.push_back(radix);
  }
  for (int64_t radix = 2; radix <= kMaxRadix; ++radix) {
    for (; length % radix == 0; length /= radix) radices.push_back(radix);
  }
  if (length > 1) return {};
  return radices.empty() ? Shape{1} : radices;
}

float* PartsOf(const Tensor& tensor) {
  return reinterpret_cast<float*>(const_cast<char*>(tensor.bytes()));
}

class RealTransform final : public Kernel {
 public:
  Status Run(KernelContext& context) const override {
    RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
    const Tensor& samples = context.input(0);
    const Shape shape = context.output(0).shape();
    const int64_t length = IntAt(context.input(1), 0);
    const int64_t given = samples.shape().back();
    RN_REQUIRE(given == 0 || given >= length, "fft_length needs an input of at least ", length,
               " samples, but it has the shape ", samples.shape());
    if (samples.num_elements() == 0 || shape.num_elements() == 0) {
      context.AllocateZeros(0, shape);
    } else if (const Shape radices = RadicesOf(length); !radices.empty()) {
      TransformByPasses(context.device(), samples, radices, context.output(0));
    } else {
      Tensor bins(DType::kComplex64, shape);
      on_host_.TransformReal(FourierDirection::kForward, length, samples.MovedTo(nullptr), bins,
                             context.threads());
      context.set_output(0, bins.MovedTo(&context.device()));
    }
    return OkStatus();
  }

 private:
  static void TransformByPasses(Device& device, const Tensor& samples, const Shape& radices,
                                Tensor& bins) {
    const int64_t length = radices.num_elements();
    const int64_t rows = bins.num_elements() / bins.shape().back();
    Tensor from = samples;
    int64_t done = 1;
    for (int i = 0; i < radices.rank(); done *= radices[i++]) {
      const Tensor to =
          i + 1 < radices.rank() ? Tensor::In(&device, DType::kComplex64, {rows, length}) : bins;
      LaunchFourierPass(device, {.from = PartsOf(from),
                                 .reads_samples = i == 0,
                                 .from_stride = from.shape().back(),
                                 .to = PartsOf(to),
                                 .rows = rows,
                                 .to_length = Divisor(to.shape().back()),
                                 .radix = radices[i],
                                 .done = Divisor(done),
                                 .interleaved = Divisor(length / done / radices[i])});
      from = to;
    }
  }

  Fourier on_host_;
};

Status ComplexAbs(KernelContext& context) {
  const Tensor& numbers = context.input(0);
  LaunchComplexAbs(context.device(), PartsOf(numbers), numbers.num_elements(),
                   context.Allocate(0, numbers.shape()).data<float>());
  return OkStatus();
}

bool TransformsFloats(const AttrMap& attrs) {
  return attrs["Treal"].AsType() == DType::kFloat &&
         attrs["Tcomplex"].AsType() == DType::kComplex64;
}

bool GivesFloats(const AttrMap& attrs) {
  return attrs["T"].AsType() == DType::kComplex64 && attrs["Tout"].AsType() == DType::kFloat;
}

constexpr DeviceKernelEntry kKernels[] = {
    {.ops = "RFFT",
     .accepts = TransformsFloats,
     .host_memory = "fft_length",
     .kernel = KernelOf<RealTransform>},
    {.ops = "ComplexAbs", .accepts = GivesFloats, .kernel = KernelFrom<ComplexAbs>},
};
RN_REGISTER_DEVICE_KERNELS(kKernels);

}  // namespace
}  // namespace runnel::gpu
