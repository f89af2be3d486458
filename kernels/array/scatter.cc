#include "kernels/array/scatter.h"

#include <algorithm>
#include <map>
#include <type_traits>
#include <vector>

#include "kernels/common/movement/run_copier.h"

namespace runnel {
namespace {

// Integers wrap around instead of overflowing.
template <Combiner kCombiner, typename T>
T Combine(const T& old_value, const T& update) {
  using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, ComputeType<T>>;
  const auto a = static_cast<Wrapping>(old_value);
  const auto b = static_cast<Wrapping>(update);
  if constexpr (kCombiner == Combiner::kAdd) {
    return static_cast<T>(a + b);
  } else if constexpr (kCombiner == Combiner::kSub) {
    return static_cast<T>(a - b);
  } else if constexpr (kCombiner == Combiner::kMul) {
    return static_cast<T>(a * b);
  } else if constexpr (kCombiner == Combiner::kMin) {
    return update < old_value ? update : old_value;
  } else if constexpr (kCombiner == Combiner::kMax) {
    return old_value < update ? update : old_value;
  } else if constexpr (!std::is_integral_v<T>) {
    return static_cast<T>(a / b);
  } else {
    const bool negates = std::is_signed_v<T> && update == static_cast<T>(-1);
    return negates ? static_cast<T>(0 - a) : static_cast<T>(old_value / update);
  }
}

// Gathers each row's updates first, so that a string that grows many times is copied only once.
void AppendRows(const Tensor& updates, int64_t step, std::span<const int64_t> rows,
                int64_t row_size, Tensor& target) {
  std::map<int64_t, std::vector<int64_t>> updates_by_row;
  for (int64_t i = 0; i < std::ssize(rows); ++i) {
    if (rows[i] >= 0) updates_by_row[rows[i]].push_back(i);
  }
  std::string joined;
  for (const auto& [row, positions] : updates_by_row) {
    for (int64_t j = 0; j < row_size; ++j) {
      TString& element = target.data<TString>()[row * row_size + j];
      joined = element.view();
      for (const int64_t i : positions) joined += updates.data<TString>()[i * step + j].view();
      element = joined;
    }
  }
}

// `step` is the distance between the rows of `updates`.
template <Combiner kCombiner>
Status CombineRows(const Tensor& updates, int64_t step, std::span<const int64_t> rows,
                   int64_t row_size, Tensor& target) {
  return Dispatch<CombinedTypes(kCombiner)>(target.dtype(), [&]<typename T>() -> Status {
    if constexpr (kCombiner == Combiner::kDiv && std::is_integral_v<T>) {
      RN_REQUIRE(std::ranges::count(updates.flat<T>(), 0) == 0, "integer division by zero");
    }
    if constexpr (std::is_same_v<T, TString>) {
      AppendRows(updates, step, rows, row_size, target);
    } else {
      for (int64_t i = 0; i < std::ssize(rows); ++i) {
        if (rows[i] < 0) continue;
        const T* from = updates.data<T>() + i * step;
        T* to = target.data<T>() + rows[i] * row_size;
#pragma GCC ivdep
        for (int64_t j = 0; j < row_size; ++j) to[j] = Combine<kCombiner>(to[j], from[j]);
      }
    }
    return OkStatus();
  });
}

Status AssignRows(const Tensor& updates, int64_t step, std::span<const int64_t> rows,
                  int64_t row_size, Tensor& target) {
  const size_t element_size = ElementSize(target.dtype());
  WithRunCopier(target.dtype(), row_size, [&](auto copy) {
    for (int64_t i = 0; i < std::ssize(rows); ++i) {
      if (rows[i] < 0) continue;
      copy(updates.bytes() + i * step * element_size,
           target.bytes() + rows[i] * row_size * element_size);
    }
  });
  return OkStatus();
}

// In the order of Combiner.
constexpr decltype(&AssignRows) kLoops[] = {
    AssignRows,
    CombineRows<Combiner::kAdd>,
    CombineRows<Combiner::kSub>,
    CombineRows<Combiner::kMul>,
    CombineRows<Combiner::kDiv>,
    CombineRows<Combiner::kMin>,
    CombineRows<Combiner::kMax>,
};

}  // namespace

Status ScatterRows(Combiner combiner, const Tensor& updates, std::span<const int64_t> rows,
                   int64_t row_size, Tensor& target) {
  if (rows.empty() || target.num_elements() == 0) return OkStatus();
  const auto loop = kLoops[static_cast<int>(combiner)];
  if (updates.rank() > 0) return loop(updates, row_size, rows, row_size, target);
  Tensor row(updates.dtype(), {row_size});
  for (int64_t i = 0; i < row_size; ++i) CopyElements(updates, 0, row, i, 1);
  return loop(row, 0, rows, row_size, target);
}

}  // namespace runnel
