// Softmax, cross-entropy and layer normalization.
#include "kernels/gpu/normalization_functors.h"

#include <cmath>
#include <limits>

#include "kernels/gpu/elements.h"
#include "kernels/gpu/group.h"
#include "kernels/math/scalar/combiners.h"

namespace runnel::gpu {
namespace {

// Rows are read in packs of this many elements where their alignment allows.
constexpr int kWidePack = 4;

template <typename T>
bool AllowsWidePacks(int64_t length, std::initializer_list<const void*> arrays) {
  return length % kWidePack == 0 && std::all_of(arrays.begin(), arrays.end(), [](const void* data) {
           return reinterpret_cast<uintptr_t>(data) % (kWidePack * sizeof(T)) == 0;
         });
}

// Combines term(element) over a row of `count` packs.
template <typename T, int kWidth, typename Combine>
RN_DEVICE float ReduceRow(const auto& group, const Pack<T, kWidth>* row, int64_t count,
                          Combine combine, const auto& term) {
  constexpr float kIdentity = Combine::template kIdentity<float>;
  const auto of_pack = [&](int64_t i) {
    const Pack<T, kWidth> pack = row[i];
    float total = term(Convert<float>(pack.lanes[0]));
    RN_UNROLL
    for (int j = 1; j < kWidth; ++j) total = combine(total, term(Convert<float>(pack.lanes[j])));
    return total;
  };
  return group.Reduce(count, float{kIdentity}, of_pack, combine);
}

template <typename T, int kWidth>
struct Softmax : SoftmaxLaunch {
  using Packed = Pack<T, kWidth>;

  RN_DEVICE void operator()(const auto& group, int64_t row) const {
    const int64_t count = length / kWidth;
    const Packed* in = static_cast<const Packed*>(from.data) + row * count;
    Packed* out = static_cast<Packed*>(to) + row * count;
    const float greatest = ReduceRow(group, in, count, scalar::Larger(), [](float x) { return x; });
    const float sum = ReduceRow(group, in, count, scalar::Plus(),
                                [&](float x) { return std::exp(x - greatest); });
    const float correction = gives_log ? std::log(sum) : 1 / sum;
    group.ForEach(count, [&](int64_t i) {
      Packed pack = in[i];
      RN_UNROLL
      for (int j = 0; j < kWidth; ++j) {
        const float x = Convert<float>(pack.lanes[j]) - greatest;
        pack.lanes[j] = Convert<T>(gives_log ? x - correction : std::exp(x) * correction);
      }
      out[i] = pack;
    });
  }
};

template <int kWidth>
struct LayerNorm : LayerNormLaunch {
  using Packed = Pack<float, kWidth>;

  RN_DEVICE void operator()(const auto& group, int64_t row) const {
    const int64_t count = length / kWidth;
    const Packed* in = reinterpret_cast<const Packed*>(from) + row * count;
    Packed* out = reinterpret_cast<Packed*>(to) + row * count;
    const auto size = static_cast<float>(length);
    const float mean =
        ReduceRow(group, in, count, scalar::Plus(), [](float x) { return x; }) / size;
    const float squares = ReduceRow(group, in, count, scalar::Plus(),
                                    [&](float x) { return (x - mean) * (x - mean); });
    const float inverse_deviation = 1 / std::sqrt(squares / size + epsilon);
    group.ForEach(count, [&](int64_t i) {
      Packed pack = in[i];
      const Packed scales = reinterpret_cast<const Packed*>(scale)[i];
      const Packed offsets = reinterpret_cast<const Packed*>(offset)[i];
      RN_UNROLL
      for (int j = 0; j < kWidth; ++j) {
        const float normal = (pack.lanes[j] - mean) * inverse_deviation;
        pack.lanes[j] = normal * scales.lanes[j] + offsets.lanes[j];
      }
      out[i] = pack;
    });
  }
};

template <typename T>
struct CrossEntropy : CrossEntropyLaunch {
  static RN_DEVICE float At(const StridedMatrix& matrix, int64_t row, int64_t column) {
    const int64_t index = row * matrix.row_stride + column * matrix.column_stride;
    return Convert<float>(static_cast<const T*>(matrix.data)[index]);
  }

  RN_DEVICE void operator()(const auto& group, int64_t row) const {
    constexpr float kLowest = scalar::Larger::kIdentity<float>;
    constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
    const float greatest = group.Reduce(
        length, float{kLowest}, [&](int64_t i) { return At(logits, row, i); }, scalar::Larger());
    const auto shifted = [&](int64_t i) { return At(logits, row, i) - greatest; };
    const float sum =
        group.Reduce(length, 0.0F, [&](int64_t i) { return std::exp(shifted(i)); }, scalar::Plus());
    const float log_sum = std::log(sum);

    const bool is_dense = probabilities.data != nullptr;
    const int64_t chosen = is_dense ? 0 : classes[row];
    const bool exists = InRange(chosen, length);
    float loss = kNan;
    if (is_dense) {
      const auto term = [&](int64_t i) {
        return At(probabilities, row, i) * (log_sum - shifted(i));
      };
      loss = group.Reduce(length, 0.0F, term, scalar::Plus());
    } else if (exists) {
      loss = log_sum - shifted(chosen);
    }
    if (group.leads()) static_cast<T*>(losses)[row] = Convert<T>(loss);
    group.ForEach(length, [&](int64_t i) {
      const float label = is_dense ? At(probabilities, row, i) : static_cast<float>(i == chosen);
      const float gradient = exists ? std::exp(shifted(i)) / sum - label : float{kNan};
      static_cast<T*>(gradients)[row * length + i] = Convert<T>(gradient);
    });
  }
};

}  // namespace

void LaunchSoftmax(Device& device, const SoftmaxLaunch& launch) {
  WithFloatType(launch.from.type, [&]<typename T>() {
    if (AllowsWidePacks<T>(launch.length, {launch.from.data, launch.to})) {
      LaunchRows(device, launch.rows, launch.length / kWidePack, Softmax<T, kWidePack>{launch});
    } else {
      LaunchRows(device, launch.rows, launch.length, Softmax<T, 1>{launch});
    }
  });
}

void LaunchLayerNorm(Device& device, const LayerNormLaunch& launch) {
  if (AllowsWidePacks<float>(launch.length,
                             {launch.from, launch.scale, launch.offset, launch.to})) {
    LaunchRows(device, launch.rows, launch.length / kWidePack, LayerNorm<kWidePack>{launch});
  } else {
    LaunchRows(device, launch.rows, launch.length, LayerNorm<1>{launch});
  }
}

void LaunchCrossEntropy(Device& device, const CrossEntropyLaunch& launch) {
  WithFloatType(launch.type, [&]<typename T>() {
    LaunchRows(device, launch.rows, launch.length, CrossEntropy<T>{launch});
  });
}

}  // namespace runnel::gpu
