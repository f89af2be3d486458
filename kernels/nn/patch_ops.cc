// Copies each window of an image or a volume into the channels of one output pixel.
#include <cstring>

#include "core/op/op.h"
#include "kernels/common/window/sliding_windows.h"

namespace runnel {
namespace {

WindowSpec PatchWindow(const AttrMap& attrs, int rank) {
  return {attrs, rank, Shape(attrs["ksizes"].AsInts())};
}

template <int kRank>
Status PatchesShape(ShapeContext& context) {
  const WindowSpec spec = PatchWindow(context.attrs(), kRank);
  RN_RETURN_IF_ERROR(CheckPositive("ksizes", spec.sizes));
  RN_ASSIGN_OR_RETURN(PartialShape output, WindowCounts(spec, context.input(0)));
  output.dims().back() = MultiplyDims(output.dim(-1), spec.sizes.num_elements());
  context.set_output(0, output);
  return OkStatus();
}

// Writes the patch of output pixel number `pixel`. The padding is zeros.
void CopyPatch(const SlidingWindows& windows, int64_t pixel, const char* input, size_t pixel_bytes,
               char* patch) {
  const auto& [batch, channels, depth, height, width] = windows;
  const int64_t row = pixel / width.output;
  const int64_t plane = row / height.output;
  const int64_t image = plane / depth.output;
  for (int64_t i = 0; i < depth.size; ++i) {
    const int64_t z = TapPosition(depth, plane % depth.output, i);
    for (int64_t j = 0; j < height.size; ++j) {
      const int64_t y = TapPosition(height, row % height.output, j);
      for (int64_t k = 0; k < width.size; ++k, patch += pixel_bytes) {
        const int64_t x = TapPosition(width, pixel % width.output, k);
        if (IsInside(depth, z) && IsInside(height, y) && IsInside(width, x)) {
          const int64_t source = ((image * depth.input + z) * height.input + y) * width.input + x;
          std::memcpy(patch, input + source * pixel_bytes, pixel_bytes);
        } else {
          std::memset(patch, 0, pixel_bytes);
        }
      }
    }
  }
}

template <int kRank>
Status ExtractPatches(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  const Tensor& input = context.input(0);
  Tensor& output = context.output(0);
  RN_ASSIGN_OR_RETURN(const SlidingWindows windows,
                      SlideOverSpace(PatchWindow(context.attrs(), kRank), input.shape()));
  if (output.num_elements() == 0) return OkStatus();
  const size_t pixel_bytes = windows.channels * ElementSize(input.dtype());
  const size_t patch_bytes = windows.taps() * pixel_bytes;
  context.threads().ParallelFor(output.num_elements() / output.dim(-1),
                                10.0 * windows.taps() + patch_bytes / 8.0,
                                [&](int64_t begin, int64_t end) {
                                  for (int64_t pixel = begin; pixel < end; ++pixel) {
                                    CopyPatch(windows, pixel, input.bytes(), pixel_bytes,
                                              output.bytes() + pixel * patch_bytes);
                                  }
                                });
  return OkStatus();
}

// Extracts patches from an image of pixel numbers, which says where each gradient belongs.
template <int kRank>
void PatchesGradient(GradientContext& context) {
  Builder& builder = context.builder();
  const Value shape = ShapeVector(context.input(0));
  const auto dims = [&](int begin, int count) {
    return Apply("Slice", {shape, builder.Ints({begin}), builder.Ints({count})});
  };
  const auto reshape = [&](Value value, Value first, Value middle, Value last) {
    return Apply("Reshape", {value, Apply("ConcatV2", {first, middle, last, builder.Int(0)})});
  };
  const auto swap_batch_and_pixels = [&](Value value) {
    return Apply("Transpose", {value, builder.Ints({1, 0, 2})});
  };

  const Value space = dims(1, kRank - 2);
  const Value pixels = Apply("Prod", {space, builder.Int(0)});
  // Counting from 1 leaves the padding with 0, and then with -1, which the sum drops.
  const Value numbers = Apply("Range", {builder.Int(1), pixels + 1, builder.Int(1)});
  const Value one = builder.Ints({1});
  const Value patches = Apply(kRank == 4 ? "ExtractImagePatches" : "ExtractVolumePatches",
                              {reshape(numbers, one, space, one)},
                              context.attrs().Subset({"ksizes", "strides", "rates", "padding"}));
  const Value sources = Apply("Reshape", {patches, builder.Ints({-1})}) - 1;

  const Value gradient =
      reshape(context.gradient(), dims(0, 1), ShapeVector(sources), dims(kRank - 1, 1));
  const Value sums =
      Apply("UnsortedSegmentSum", {swap_batch_and_pixels(gradient), sources, pixels});
  context.Set(0, Apply("Reshape", {swap_batch_and_pixels(sums), shape}));
}

constexpr OpEntry kOps[] = {
    {.name = "ExtractImagePatches",
     .inputs = "images: T",
     .outputs = "patches: T",
     .attrs = "ksizes: list(int) >= 4; strides: list(int) >= 4; rates: list(int) >= 4; "
              "T: {realnumbertype, complex64, complex128, bool}; padding: {'SAME', 'VALID'}",
     .shape = PatchesShape<4>,
     .kernel = KernelFrom<ExtractPatches<4>>,
     .gradient = PatchesGradient<4>},
    {.name = "ExtractVolumePatches",
     .inputs = "input: T",
     .outputs = "patches: T",
     .attrs = "ksizes: list(int) >= 5; strides: list(int) >= 5; T: realnumbertype; "
              "padding: {'SAME', 'VALID'}",
     .shape = PatchesShape<5>,
     .kernel = KernelFrom<ExtractPatches<5>>,
     .gradient = PatchesGradient<5>},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
