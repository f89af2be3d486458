// A volume gives one image for each plane of the output, whose channels are those of all the planes
// under the filter. A dilation of d cuts an image into d * d phases, which do not affect one
// another.
#include "kernels/common/product/regrouped_convolution.h"

#include <algorithm>

#include "core/base/arithmetic.h"
#include "kernels/common/product/float_product.h"
#include "kernels/common/product/winograd.h"

namespace runnel {
namespace {

using simd::Slide;

// One phase of an axis, whose input includes its padding.
Slide PhaseOf(const Slide& slide) {
  const int64_t length = CeilDiv(slide.output, slide.dilation);
  return {.input = length + slide.filter - 1, .output = length, .filter = slide.filter};
}

// The convolution of all the flat images.
Convolution Regrouped(const Convolution& convolution) {
  const auto& [batch, depth, height, width, inputs, outputs, groups] = convolution;
  return {.batch = batch * depth.output * height.dilation * width.dilation,
          .height = PhaseOf(height),
          .width = PhaseOf(width),
          .inputs = depth.filter * inputs,
          .outputs = outputs};
}

// As many of those images as are taken at once: enough to repay a pass over the weights.
Convolution ChunkOf(Convolution flat) {
  constexpr int64_t kPixels = 1024;
  flat.batch = std::min(flat.batch, CeilDiv(kPixels, flat.output_pixels()));
  return flat;
}

// Moves pixels between one of the flat images and the tensors of the convolution itself.
class FlatImage {
 public:
  FlatImage(const Convolution& whole, const Convolution& flat, int64_t index)
      : whole_(whole),
        flat_(flat),
        plane_(index / whole.width.dilation / whole.height.dilation),
        top_(index / whole.width.dilation % whole.height.dilation),
        left_(index % whole.width.dilation) {}

  void Gather(const float* input, float* image) const {
    const auto& [batch, depth, height, width, inputs, outputs, groups] = whole_;
    const int64_t front = plane_ % depth.output * depth.stride - depth.padding;
    const float* volume = input + plane_ / depth.output * whole_.input_pixels() * inputs;
    for (int64_t row = 0; row < flat_.height.input; ++row) {
      const int64_t y = top_ + row * height.dilation - height.padding;
      for (int64_t column = 0; column < flat_.width.input; ++column) {
        const int64_t x = left_ + column * width.dilation - width.padding;
        for (int64_t tap = 0; tap < depth.filter; ++tap, image += inputs) {
          const int64_t z = front + tap * depth.dilation;
          if (std::min({x, y, z}) < 0 || x >= width.input || y >= height.input ||
              z >= depth.input) {
            std::fill_n(image, inputs, 0.0F);
          } else {
            std::copy_n(volume + ((z * height.input + y) * width.input + x) * inputs, inputs,
                        image);
          }
        }
      }
    }
  }

  // Calls visit(offset in the flat image, offset in the whole output) for each pixel of the result.
  void ForEachOutput(const auto& visit) const {
    const auto& [batch, depth, height, width, inputs, outputs, groups] = whole_;
    for (int64_t y = top_, row = 0; y < height.output; y += height.dilation, ++row) {
      int64_t pixel = row * flat_.width.output;
      for (int64_t x = left_; x < width.output; x += width.dilation, ++pixel)
        visit(pixel * outputs, ((plane_ * height.output + y) * width.output + x) * outputs);
    }
  }

 private:
  const Convolution& whole_;
  const Convolution& flat_;
  int64_t plane_;  // Of the output, numbered through the whole batch.
  int64_t top_;
  int64_t left_;
};

// Computes the flat images from `first` on, which `chunk` counts.
void ConvolveChunk(const Convolution& whole, const Convolution& chunk, int64_t first,
                   const float* input, const Weights& filter, simd::Epilogue epilogue,
                   float* output, ThreadPool& pool) {
  const auto for_each_output = [&](const auto& visit) {
    for (int64_t i = 0; i < chunk.batch; ++i) {
      const int64_t start = i * chunk.output_pixels() * chunk.outputs;
      FlatImage(whole, chunk, first + i).ForEachOutput([&](int64_t flat, int64_t at) {
        visit(start + flat, at);
      });
    }
  };
  Tensor images(DType::kFloat, {chunk.batch, chunk.input_pixels() * chunk.inputs});
  for (int64_t i = 0; i < chunk.batch; ++i)
    FlatImage(whole, chunk, first + i).Gather(input, images.data<float>() + i * images.dim(1));
  if (whole.height.dilation * whole.width.dilation == 1) {
    const int64_t offset = first * chunk.output_pixels() * chunk.outputs;
    return Convolve(chunk, images.data<float>(), filter, epilogue.At(offset, 0), output + offset,
                    pool);
  }

  const Shape shape = {chunk.batch, chunk.output_pixels(), chunk.outputs};
  Tensor residuals;
  if (const float* residual = epilogue.residual) {
    residuals = Tensor::Zeros(DType::kFloat, shape);
    for_each_output([&](int64_t flat, int64_t at) {
      std::copy_n(residual + at, chunk.outputs, residuals.data<float>() + flat);
    });
    epilogue.residual = residuals.data<float>();
  }
  Tensor results(DType::kFloat, shape);
  Convolve(chunk, images.data<float>(), filter, epilogue, results.data<float>(), pool);
  for_each_output([&](int64_t flat, int64_t at) {
    std::copy_n(results.data<float>() + flat, chunk.outputs, output + at);
  });
}

}  // namespace

bool RegroupingPays(const Convolution& convolution, bool filter_is_reused) {
  const auto& [batch, depth, height, width, inputs, outputs, groups] = convolution;
  // Fewer channels would not repay the copies, and a phase needs some pixels beside its padding.
  constexpr int64_t kMinChannels = 16;
  const auto suits = [](const Slide& slide) {
    return slide.filter == 3 && slide.stride == 1 && slide.output / slide.dilation >= 3;
  };
  if (groups != 1 || std::min(inputs, outputs) < kMinChannels || !suits(height) || !suits(width))
    return false;
  if (convolution.is_flat() && height.dilation * width.dilation == 1) return false;
  const Convolution flat = Regrouped(convolution);
  const bool wastes_little =
      4 * flat.batch * flat.output_pixels() <= 5 * batch * convolution.output_pixels();
  return wastes_little && ChooseWinograd(ChunkOf(flat), filter_is_reused) != nullptr;
}

bool ConvolveRegrouped(const Convolution& convolution, const float* input, const Weights& filter,
                       const simd::Epilogue& epilogue, float* output, ThreadPool& pool) {
  // A tap that is masked in one plane would not show among the stacked channels.
  if (filter.InputImportances(convolution.taps()) == nullptr) return false;
  const Convolution flat = Regrouped(convolution);
  const Weights* flat_filter = filter.WithPlanesAsChannels(convolution.depth.filter, flat.taps());
  if (flat_filter == nullptr || flat_filter->InputImportances(flat.taps()) == nullptr) return false;
  const int64_t chunks = flat.batch / ChunkOf(flat).batch;
  const auto convolve_chunk = [&](int64_t index, int /*thread*/) {
    const int64_t first = flat.batch * index / chunks;
    Convolution chunk = flat;
    chunk.batch = flat.batch * (index + 1) / chunks - first;
    ConvolveChunk(convolution, chunk, first, input, *flat_filter, epilogue, output, pool);
  };
  if (chunks >= pool.num_threads()) {
    pool.RunTasks(chunks, convolve_chunk);
  } else {
    for (int64_t index = 0; index < chunks; ++index) convolve_chunk(index, 0);
  }
  return true;
}

}  // namespace runnel
