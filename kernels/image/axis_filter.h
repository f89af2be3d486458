// Separable filters over batches of float images, [batch, height, width, channels].
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/base/thread_pool.h"
#include "core/tensor/tensor.h"
#include "kernels/simd/image/loops.h"

namespace runnel {

// Each filtered pixel along an axis, as a weighted sum of original ones.
class AxisFilter {
 public:
  using Tap = simd::WeightedRow;

  // `describe` adds a pixel's taps to an empty list.
  AxisFilter(int64_t size, FunctionRef<void(int64_t pixel, std::vector<Tap>& taps)> describe);

  std::span<const Tap> operator[](int64_t pixel) const {
    return std::span(taps_).subspan(starts_[pixel], starts_[pixel + 1] - starts_[pixel]);
  }
  double num_taps() const { return static_cast<double>(taps_.size()); }

  // Computes `pixels` filtered pixels from number `first` on. Here a pixel is any `count` floats.
  void Apply(const float* original, int64_t count, int64_t first, int64_t pixels, float* out) const;
  // The same for all pixels, where each is three floats and one more float follows the last.
  void ApplyToTriples(const float* original, float* out) const;
  // The filter that takes gradients back to an original of this size.
  AxisFilter Transposed(int64_t original_size) const;

 private:
  std::vector<Tap> taps_;
  std::vector<int64_t> starts_;
};

// Fills `filtered`, which is not empty and has the filters' sizes.
void FilterImages(const Tensor& images, const AxisFilter& rows, const AxisFilter& columns,
                  Tensor& filtered, ThreadPool& threads);

}  // namespace runnel
