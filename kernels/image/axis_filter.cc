// Building and applying lists of taps.
#include "kernels/image/axis_filter.h"

namespace runnel {

AxisFilter::AxisFilter(int64_t size, FunctionRef<void(int64_t, std::vector<Tap>&)> describe) {
  starts_.reserve(size + 1);
  starts_.push_back(0);
  std::vector<Tap> own;
  for (int64_t pixel = 0; pixel < size; ++pixel) {
    own.clear();
    describe(pixel, own);
    taps_.insert(taps_.end(), own.begin(), own.end());
    starts_.push_back(std::ssize(taps_));
  }
}

void AxisFilter::Apply(const float* original, int64_t count, int64_t first, int64_t pixels,
                       float* out) const {
  simd::Loops<simd::ImageLoops>().sum_rows(original, count, taps_.data(),
                                           std::span(starts_).subspan(first, pixels + 1), out);
}

void AxisFilter::ApplyToTriples(const float* original, float* out) const {
  simd::Loops<simd::ImageLoops>().sum_triples(original, taps_.data(), starts_, out);
}

AxisFilter AxisFilter::Transposed(int64_t original_size) const {
  std::vector<std::vector<Tap>> users(original_size);
  for (int64_t pixel = 0; pixel + 1 < std::ssize(starts_); ++pixel) {
    for (const auto [source, weight] : (*this)[pixel]) users[source].push_back({pixel, weight});
  }
  return {original_size, [&](int64_t pixel, std::vector<Tap>& taps) { taps.swap(users[pixel]); }};
}

void FilterImages(const Tensor& images, const AxisFilter& rows, const AxisFilter& columns,
                  Tensor& filtered, ThreadPool& threads) {
  const int64_t height = filtered.dim(1);
  const int64_t width = filtered.dim(2);
  const int64_t channels = images.dim(3);
  const int64_t line = images.shape().Product(2);
  const double cost = line * rows.num_taps() / height + 2 * channels * columns.num_taps();
  threads.ParallelFor(filtered.dim(0) * height, cost, [&](int64_t begin, int64_t end) {
    Tensor blended_storage(DType::kFloat, {line + 1});
    float* blended = blended_storage.data<float>();
    blended[line] = 0;
    for (int64_t row = begin; row < end; ++row) {
      const float* image = images.data<float>() + row / height * images.dim(1) * line;
      rows.Apply(image, line, row % height, 1, blended);
      float* out = filtered.data<float>() + row * width * channels;
      channels == 3 ? columns.ApplyToTriples(blended, out)
                    : columns.Apply(blended, channels, 0, width, out);
    }
  });
}

}  // namespace runnel
