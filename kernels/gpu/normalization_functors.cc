// Softmax, cross-entropy and layer normalization.
#include "kernels/gpu/normalization_functors.h"

#include <cmath>
#include <limits>

#include "kernels/common/scalar/combiners.h"
#include "kernels/gpu/elements.h"
#include "kernels/gpu/group.h"

namespace runnel::gpu {
namespace {

// One of the rows of a matrix of T, which is read in packs.
template <typename T, int kWidth>
struct Row {
  RN_DEVICE Row(const void* matrix, int64_t length, int64_t row)
      : matrix(matrix), packs(length / kWidth), first(row * packs) {}

  RN_DEVICE Pack<float, kWidth> operator[](int64_t i) const {
    return LoadFloats<T, kWidth>(matrix, first + i);
  }

  // Combines term(element) over all elements.
  template <typename Combine>
  RN_DEVICE float Reduce(const auto& group, Combine combine, const auto& term) const {
    constexpr float kIdentity = Combine::template kIdentity<float>;
    const auto of_pack = [&](int64_t i) {
      const Pack<float, kWidth> pack = (*this)[i];
      float total = term(pack.lanes[0]);
      RN_UNROLL
      for (int j = 1; j < kWidth; ++j) total = combine(total, term(pack.lanes[j]));
      return total;
    };
    return group.Reduce(packs, float{kIdentity}, of_pack, combine);
  }

  const void* matrix;
  int64_t packs;
  int64_t first;
};

template <typename T, int kWidth>
struct Softmax : SoftmaxLaunch {
  RN_DEVICE void operator()(const auto& group, int64_t index) const {
    const Row<T, kWidth> row(from.data, length, index);
    const float greatest = row.Reduce(group, scalar::Larger(), [](float x) { return x; });
    const float sum =
        row.Reduce(group, scalar::Plus(), [&](float x) { return std::exp(x - greatest); });
    const float correction = gives_log ? std::log(sum) : 1 / sum;
    group.ForEach(row.packs, [&](int64_t i) {
      const auto pack = row[i];
      StoreFloats<T, kWidth>(to, row.first + i, [&](int lane) {
        const float x = pack.lanes[lane] - greatest;
        return gives_log ? x - correction : std::exp(x) * correction;
      });
    });
  }
};

template <typename T, int kWidth>
struct LayerNorm : LayerNormLaunch {
  RN_DEVICE void operator()(const auto& group, int64_t index) const {
    const Row<T, kWidth> row(from.data, length, index);
    const auto size = static_cast<float>(length);
    const float mean = row.Reduce(group, scalar::Plus(), [](float x) { return x; }) / size;
    const float squares =
        row.Reduce(group, scalar::Plus(), [&](float x) { return (x - mean) * (x - mean); });
    const float inverse_deviation = 1 / std::sqrt(squares / size + epsilon);
    group.ForEach(row.packs, [&](int64_t i) {
      const auto pack = row[i];
      const auto scales = LoadFloats<T, kWidth>(scale, i);
      const auto offsets = LoadFloats<T, kWidth>(offset, i);
      StoreFloats<T, kWidth>(to, row.first + i, [&](int lane) {
        const float normal = (pack.lanes[lane] - mean) * inverse_deviation;
        return normal * scales.lanes[lane] + offsets.lanes[lane];
      });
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
  const auto start = [&]<typename T, int kWidth>() {
    LaunchRows(device, launch.rows, launch.length / kWidth, Softmax<T, kWidth>{launch});
  };
  WithFloatPacks(launch.from.type, launch.length, {launch.from.data, launch.to}, start);
}

void LaunchLayerNorm(Device& device, const LayerNormLaunch& launch) {
  const auto start = [&]<typename T, int kWidth>() {
    LaunchRows(device, launch.rows, launch.length / kWidth, LayerNorm<T, kWidth>{launch});
  };
  WithFloatPacks(launch.from.type, launch.length,
                 {launch.from.data, launch.scale, launch.offset, launch.to}, start);
}

void LaunchCrossEntropy(Device& device, const CrossEntropyLaunch& launch) {
  WithFloatType(launch.type, [&]<typename T>() {
    LaunchRows(device, launch.rows, launch.length, CrossEntropy<T>{launch});
  });
}

}  // namespace runnel::gpu
