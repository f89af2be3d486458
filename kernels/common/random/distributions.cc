// The samplers behind distributions.h.
#include "kernels/common/random/distributions.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "core/base/arithmetic.h"
#include "kernels/common/device/device_routines.h"
#include "kernels/common/movement/gather.h"
#include "kernels/common/random/unit_samples.h"
#include "kernels/simd/element/loops.h"

namespace runnel {
namespace {

// The blocks that are generated and converted at a time.
constexpr int64_t kBatch = 128;
constexpr int64_t kBatchWords = kBatch * Philox::kBlockWords;

// For samplers that use a fixed number of words. `convert(words, number of blocks, samples)` turns
// blocks into their samples, and takes about `cost` cycles for each.
template <typename T, typename Convert>
void FillByBatches(const Philox& stream, ThreadPool& threads, double cost, std::span<T> samples,
                   const Convert& convert) {
  constexpr int64_t kPerBlock = kSamplesPerBlock<T>;
  const int64_t count = std::ssize(samples);
  threads.ParallelFor(CeilDiv(count, kPerBlock), cost, [&](int64_t begin, int64_t end) {
    uint32_t words[kBatchWords];
    T converted[kBatch * kPerBlock];
    Philox position = stream.Skipped(begin);
    for (int64_t block = begin; block < end; block += kBatch) {
      const int64_t num_blocks = std::min(kBatch, end - block);
      position.Generate(words, num_blocks);
      convert(words, num_blocks, converted);
      const int64_t start = block * kPerBlock;
      std::copy_n(converted, std::min(num_blocks * kPerBlock, count - start), &samples[start]);
    }
  });
}

// Makes a `convert` of one of samplers.h's samplers.
template <typename Sampler>
auto BlockByBlock(Sampler sampler) {
  return [sampler]<typename T>(const uint32_t* words, int64_t num_blocks, T* samples) {
    for (int64_t i = 0; i < num_blocks; ++i) {
      sampler(words + i * Philox::kBlockWords, samples + i * kSamplesPerBlock<T>);
    }
  };
}

// NormalSampler for many blocks, with vector instructions.
template <typename Real>
void NormalsFrom(const uint32_t* words, int64_t num_blocks, Real* samples) {
  BlockByBlock(UniformSampler())(words, num_blocks, samples);
  const auto& loops = simd::Loops<simd::RandomLoops>();
  if constexpr (std::is_same_v<Real, float>) {
    loops.normal_floats(samples, 2 * num_blocks);
  } else {
    loops.normal_doubles(samples, num_blocks);
  }
}

constexpr double kUniformCost = 8;
constexpr double kNormalCost = 25;

template <typename T>
void FillUniform(const Philox& stream, ThreadPool& threads, std::span<T> samples) {
  FillByBatches(stream, threads, kUniformCost, samples, BlockByBlock(UniformSampler()));
}

template <typename T>
void FillNormal(const Philox& stream, ThreadPool& threads, std::span<T> samples) {
  FillByBatches(stream, threads, kNormalCost, samples,
                [](const uint32_t* words, int64_t num_blocks, T* out) {
                  RealOf<T> reals[kBatch * kSamplesPerBlock<T>];
                  NormalsFrom(words, num_blocks, reals);
                  for (int64_t i = 0; i < num_blocks * kSamplesPerBlock<T>; ++i)
                    out[i] = T(reals[i]);
                });
}

// SampleTruncatedNormal for up to kBatch groups. The first two blocks of a group's stretch nearly
// always hold enough samples, and those are made with vector instructions.
template <typename T>
void SampleTruncatedGroups(const Philox& stream, int64_t first, int64_t num_groups,
                           std::span<T> samples) {
  constexpr int64_t kGroup = kSamplesPerBlock<T>;
  uint32_t words[kBatchWords];
  RealOf<T> normals[2][kBatch * kGroup];
  for (const int block : {0, 1}) {
    stream.Skipped(first * kBlocksPerGroup<T> + block)
        .GenerateApart(kBlocksPerGroup<T>, words, num_groups);
    NormalsFrom(words, num_groups, normals[block]);
  }
  for (int64_t i = 0; i < num_groups; ++i) {
    RealOf<T> accepted[2 * kGroup];
    int64_t count = 0;
#pragma GCC unroll 8
    for (int64_t j = 0; j < 2 * kGroup; ++j) {
      accepted[count] = normals[j / kGroup][i * kGroup + j % kGroup];
      count += std::abs(accepted[count]) < 2 ? 1 : 0;
    }
    if (count < kGroup) {
      SampleTruncatedNormal(stream, first + i, samples.data(), std::ssize(samples));
      continue;
    }
    const int64_t start = (first + i) * kGroup;
    const int64_t wanted = std::min(kGroup, std::ssize(samples) - start);
    for (int64_t j = 0; j < wanted; ++j) samples[start + j] = T(accepted[j]);
  }
}

template <typename T>
void FillTruncatedNormal(const Philox& stream, ThreadPool& threads, std::span<T> samples) {
  const auto fill_groups = [&](int64_t begin, int64_t end) {
    for (; begin < end; begin += kBatch) {
      SampleTruncatedGroups(stream, begin, std::min(kBatch, end - begin), samples);
    }
  };
  threads.ParallelFor(CeilDiv(std::ssize(samples), kSamplesPerBlock<T>), 3 * kNormalCost,
                      fill_groups);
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
    const Unsigned range = Unsigned(high) - Unsigned(low);
    if (samples.memory() != nullptr) {
      gpu::FillRandomIntegers(stream, Unsigned(low), range, samples);
    } else {
      FillByBatches(stream, threads, 3 * kUniformCost, samples.flat<Unsigned>(),
                    BlockByBlock(IntegerSampler<Unsigned>(low, range)));
    }
    return OkStatus();
  });
}

template <typename T>
void ShuffleInPlace(std::span<T> items, Philox position) {
  const int64_t size = std::ssize(items);
  uint32_t distances[kBatchWords];
  for (int64_t first = 0; first < size; first += kBatchWords) {
    const int64_t count = std::min(kBatchWords, size - first);
    position.Generate(distances, CeilDiv(count, Philox::kBlockWords));
    // A division of doubles is much the quickest, and rounds no quotient of 32 bits up to a whole
    // number. The items are fetched meanwhile.
    for (int64_t i = 0; i < count; ++i) {
      const int64_t choices = size - first - i;
      const auto quotient = static_cast<int64_t>(distances[i] / static_cast<double>(choices));
      distances[i] -= static_cast<uint32_t>(quotient * choices);
      __builtin_prefetch(&items[first + i + distances[i]]);
    }
    for (int64_t i = 0; i < count; ++i)
      std::swap(items[first + i], items[first + i + distances[i]]);
  }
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

Tensor Shuffled(const Tensor& tensor, const Philox& stream, ThreadPool& threads) {
  if (WordsToShuffle(tensor) == 0) return tensor;
  const int64_t num_rows = tensor.dim(0);
  const int64_t row_size = tensor.num_elements() / num_rows;
  if (IsPlain(tensor.dtype()) && row_size * ElementSize(tensor.dtype()) == sizeof(uint32_t)) {
    Tensor shuffled = tensor.Clone();
    ShuffleInPlace(std::span(reinterpret_cast<uint32_t*>(shuffled.bytes()), num_rows), stream);
    return shuffled;
  }
  std::vector<int64_t> order(num_rows);
  std::iota(order.begin(), order.end(), 0);
  ShuffleInPlace(std::span(order), stream);
  Tensor shuffled(tensor.dtype(), tensor.shape());
  GatherRows(tensor, order, row_size, shuffled, threads);
  return shuffled;
}

void FillCategorical(const Tensor& logits, const Philox& stream, Tensor& samples) {
  if (samples.num_elements() == 0) return;
  const int64_t num_classes = logits.dim(1);
  PhiloxWords source(stream);
  const simd::ElementLoop exp = simd::LoopsOfType<simd::ElementLoops>(DType::kDouble).exp;
  std::vector<double> cumulative(num_classes);
  std::vector<int64_t> drawn;
  drawn.reserve(samples.num_elements());
  for (int64_t row = 0; row < logits.dim(0); ++row) {
    const auto classes = logits.flat<double>().subspan(row * num_classes, num_classes);
    double largest = std::numeric_limits<double>::lowest();
    for (const double logit : classes) {
      if (std::isfinite(logit)) largest = std::max(largest, logit);
    }
    std::ranges::transform(classes, cumulative.begin(), [largest](double logit) {
      return std::isfinite(logit) ? logit - largest : -std::numeric_limits<double>::infinity();
    });
    exp(cumulative.data(), nullptr, nullptr, cumulative.data(), num_classes);
    std::partial_sum(cumulative.begin(), cumulative.end(), cumulative.begin());
    const double total = cumulative.back();
    for (int64_t i = 0; i < samples.dim(1); ++i) {
      const double point = NextUnit<double>(source) * total;
      drawn.push_back(std::ranges::upper_bound(cumulative, point) - cumulative.begin());
    }
  }
  samples = IntTensor(samples.dtype(), samples.shape(), drawn);
}

}  // namespace runnel
