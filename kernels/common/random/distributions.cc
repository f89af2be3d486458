// The samplers behind distributions.h.
#include "kernels/common/random/distributions.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "core/base/arithmetic.h"
#include "kernels/common/device/device_routines.h"
#include "kernels/common/random/unit_samples.h"

namespace runnel {
namespace {

// For samplers that use a fixed number of words. `convert(words, samples)` turns one block's words
// into its samples, and takes about `cost` cycles.
template <typename T, typename Convert>
void FillByBlocks(const Philox& stream, ThreadPool& threads, double cost, std::span<T> samples,
                  const Convert& convert) {
  constexpr int64_t kPerBlock = kSamplesPerBlock<T>;
  const int64_t count = std::ssize(samples);
  threads.ParallelFor(CeilDiv(count, kPerBlock), cost, [&](int64_t begin, int64_t end) {
    constexpr int64_t kBatch = 128;
    uint32_t words[kBatch * Philox::kBlockWords];
    T converted[kBatch * kPerBlock];
    Philox position = stream.Skipped(begin);
    for (int64_t block = begin; block < end; block += kBatch) {
      const int64_t num_blocks = std::min(kBatch, end - block);
      position.Generate(words, num_blocks);
      for (int64_t i = 0; i < num_blocks; ++i) {
        convert(words + i * Philox::kBlockWords, converted + i * kPerBlock);
      }
      const int64_t start = block * kPerBlock;
      std::copy_n(converted, std::min(num_blocks * kPerBlock, count - start), &samples[start]);
    }
  });
}

constexpr double kUniformCost = 20;
constexpr double kNormalCost = 150;

template <typename T>
void FillUniform(const Philox& stream, ThreadPool& threads, std::span<T> samples) {
  FillByBlocks(stream, threads, kUniformCost, samples, UniformSampler());
}

template <typename T>
void FillNormal(const Philox& stream, ThreadPool& threads, std::span<T> samples) {
  FillByBlocks(stream, threads, kNormalCost, samples, NormalSampler());
}

template <typename T>
void FillTruncatedNormal(const Philox& stream, ThreadPool& threads, std::span<T> samples) {
  const int64_t count = std::ssize(samples);
  const auto fill_groups = [&](int64_t begin, int64_t end) {
    for (int64_t group = begin; group < end; ++group) {
      SampleTruncatedNormal(stream, group, samples.data(), count);
    }
  };
  threads.ParallelFor(CeilDiv(count, kSamplesPerBlock<T>), 2 * kNormalCost, fill_groups);
}

constexpr DTypeSet kIntegerSampleTypes = kIndexTypes | DTypeSet{DType::kUInt32, DType::kUInt64};

Status FillIntegers(const Bounds& bounds, const Philox& stream, ThreadPool& threads,
                    Tensor& samples) {
  return Dispatch<kIntegerSampleTypes>(samples.dtype(), [&]<typename T>() -> Status {
    using Unsigned = std::make_unsigned_t<T>;
    T low = 0;
    T high = 0;
    if (bounds.minval != nullptr) {
      low = bounds.minval->scalar<T>();
      high = bounds.maxval->scalar<T>();
    }
    const IntegerSampler<Unsigned> sampler = {Unsigned(low), Unsigned(high) - Unsigned(low)};
    if (samples.memory() != nullptr) {
      gpu::FillRandomIntegers(stream, sampler.low, sampler.range, samples);
    } else {
      FillByBlocks(stream, threads, kUniformCost, samples.flat<Unsigned>(), sampler);
    }
    return OkStatus();
  });
}

}  // namespace

Status CheckBounds(const Bounds& bounds) {
  return Dispatch<kIntegerSampleTypes>(bounds.minval->dtype(), [&]<typename T>() -> Status {
    const T low = bounds.minval->scalar<T>();
    const T high = bounds.maxval->scalar<T>();
    RN_REQUIRE(low < high, "minval ", low, " must be less than maxval ", high);
    return OkStatus();
  });
}

Status FillRandom(Distribution distribution, const Bounds& bounds, const Philox& stream,
                  ThreadPool& threads, Tensor& samples) {
  if (distribution == Distribution::kAnyInteger || distribution == Distribution::kIntegerRange) {
    return FillIntegers(bounds, stream, threads, samples);
  }
  if (samples.memory() != nullptr) {
    gpu::FillRandomFloats(distribution, stream, samples);
    return OkStatus();
  }
  return Dispatch<kFloatTypes>(samples.dtype(), [&]<typename T>() {
    const auto fill = distribution == Distribution::kUniform  ? FillUniform<T>
                      : distribution == Distribution::kNormal ? FillNormal<T>
                                                              : FillTruncatedNormal<T>;
    fill(stream, threads, samples.flat<T>());
  });
}

int64_t WordsToShuffle(const Tensor& tensor) {
  return tensor.num_elements() > 1 ? tensor.dim(0) - 1 : 0;
}

Tensor Shuffled(const Tensor& tensor, const Philox& stream) {
  if (WordsToShuffle(tensor) == 0) return tensor;
  const int64_t num_rows = tensor.dim(0);
  const int64_t row_size = tensor.num_elements() / num_rows;
  std::vector<int64_t> order(num_rows);
  std::iota(order.begin(), order.end(), 0);
  PhiloxWords source(stream);
  Tensor shuffled(tensor.dtype(), tensor.shape());
  for (int64_t row = 0; row < num_rows; ++row) {
    std::swap(order[row], order[row + source.Next() % (num_rows - row)]);
    CopyElements(tensor, order[row] * row_size, shuffled, row * row_size, row_size);
  }
  return shuffled;
}

void FillCategorical(const Tensor& logits, const Philox& stream, Tensor& samples) {
  if (samples.num_elements() == 0) return;
  const int64_t num_classes = logits.dim(1);
  PhiloxWords source(stream);
  std::vector<double> cumulative(num_classes);
  std::vector<int64_t> drawn;
  drawn.reserve(samples.num_elements());
  for (int64_t row = 0; row < logits.dim(0); ++row) {
    const auto classes = logits.flat<double>().subspan(row * num_classes, num_classes);
    double largest = std::numeric_limits<double>::lowest();
    for (const double logit : classes) {
      if (std::isfinite(logit)) largest = std::max(largest, logit);
    }
    double total = 0;
    for (int64_t i = 0; i < num_classes; ++i) {
      if (std::isfinite(classes[i])) total += std::exp(classes[i] - largest);
      cumulative[i] = total;
    }
    for (int64_t i = 0; i < samples.dim(1); ++i) {
      const double point = NextUnit<double>(source) * total;
      drawn.push_back(std::ranges::upper_bound(cumulative, point) - cumulative.begin());
    }
  }
  samples = IntTensor(samples.dtype(), samples.shape(), drawn);
}

}  // namespace runnel
