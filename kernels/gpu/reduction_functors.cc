// Reductions, scans, searches and sorted segments.
#include "kernels/gpu/reduction_functors.h"

#include <cmath>

#include "kernels/gpu/group.h"
#include "kernels/gpu/typed_access.h"

namespace runnel::gpu {
namespace {

template <typename T>
RN_DEVICE ValueOf<T> Load(const Input& array, int64_t i) {
  return Convert<ValueOf<T>>(static_cast<const T*>(array.data)[i]);
}

// The items of one part of a row.
struct Run {
  int64_t first;
  int64_t count;
};

RN_DEVICE Run RunOf(int64_t index, const Divisor& parts, int64_t length, int64_t part_length) {
  const int64_t start = parts.Peel(index) * part_length;
  return {index * length + start, std::min(part_length, length - start)};
}

template <typename T>
struct Reducer : ReduceLaunch {
  using Value = ValueOf<T>;

  Divisor by_parts;
  Divisor by_inner;

  RN_DEVICE Value Term(int64_t i) const {
    const Value x = Load<T>(from.array, i);
    return squares ? scalar::Times()(x, x) : x;
  }

  RN_DEVICE void Finish(int64_t index, Value total) const {
    if (divisor != 1) total /= static_cast<Value>(divisor);
    if constexpr (std::is_same_v<Value, float>) {
      if (takes_root) total = std::sqrt(total);
    }
    Store(to, index, total);
  }

  RN_DEVICE void operator()(const auto& group, int64_t index) const {
    const Run run = RunOf(index, by_parts, from.length, part_length);
    WithAssociative<Value>(combiner, [&](auto combine, Value identity) {
      const auto term = [&](int64_t i) { return Term(run.first + i); };
      const Value total = group.Reduce(run.count, identity, term, combine);
      if (group.leads()) Finish(index, total);
    });
  }

  RN_DEVICE void operator()(int64_t index) const {
    int64_t outer = index;
    const int64_t column = by_inner.Peel(outer);
    const int64_t part = by_parts.Peel(outer);
    const int64_t first = outer * from.length * from.inner + column;
    WithAssociative<Value>(combiner, [&](auto combine, Value total) {
      RN_UNROLL_FOR_LOADS
      for (int64_t i = part; i < from.length; i += parts) {
        total = combine(total, Term(first + i * from.inner));
      }
      Finish(index, total);
    });
  }
};

template <typename T>
struct Scanner : ScanLaunch {
  using Value = ValueOf<T>;

  Divisor by_parts;
  Divisor by_inner;

  RN_DEVICE void operator()(const auto& group, int64_t index) const {
    const Run run = RunOf(index, by_parts, from.length, part_length);
    const auto place = [&](int64_t i) { return run.first + (is_reversed ? run.count - 1 - i : i); };
    WithAssociative<Value>(combiner, [&](auto combine, Value identity) {
      const Value seed = seeds != nullptr ? static_cast<const Value*>(seeds)[index] : identity;
      group.Scan(
          run.count, identity, seed, [&](int64_t i) { return Load<T>(from.array, place(i)); },
          combine,
          [&](int64_t i, Value before, Value with) {
            Store(to, place(i), is_exclusive ? before : with);
          });
    });
  }

  RN_DEVICE void operator()(int64_t outer) const {
    const int64_t column = by_inner.Peel(outer);
    const int64_t first = outer * from.length * from.inner + column;
    WithAssociative<Value>(combiner, [&](auto combine, Value before) {
      for (int64_t i = 0; i < from.length; ++i) {
        const int64_t place = first + (is_reversed ? from.length - 1 - i : i) * from.inner;
        const Value with = combine(before, Load<T>(from.array, place));
        Store(to, place, is_exclusive ? before : with);
        before = with;
      }
    });
  }
};

template <typename Value>
struct Candidate {
  Value value;
  int64_t index;
};

template <typename Value>
struct Better {
  bool wants_largest;

  RN_DEVICE bool Beats(Value a, Value b) const { return wants_largest ? a > b : a < b; }

  RN_DEVICE Candidate<Value> operator()(Candidate<Value> a, Candidate<Value> b) const {
    return Beats(b.value, a.value) || (b.value == a.value && b.index < a.index) ? b : a;
  }
};

// Each thread starts from None(), which no NaN replaces. So a NaN never meets another candidate.
template <typename T>
struct Searcher {
  using Value = ValueOf<T>;

  Strips from;
  Output to;
  Better<Value> better;
  Divisor by_inner;

  RN_DEVICE Candidate<Value> None() const {
    constexpr Value kLowest = scalar::Larger::kIdentity<Value>;
    constexpr Value kHighest = scalar::Smaller::kIdentity<Value>;
    return {better.wants_largest ? kLowest : kHighest, 0};
  }

  RN_DEVICE void operator()(const auto& group, int64_t row) const {
    const auto candidate = [&](int64_t i) {
      return Candidate<Value>{Load<T>(from.array, row * from.length + i), i};
    };
    const Candidate<Value> best = group.Reduce(from.length, None(), candidate, better);
    if (group.leads()) Store(to, row, best.index);
  }

  RN_DEVICE void operator()(int64_t index) const {
    int64_t outer = index;
    const int64_t column = by_inner.Peel(outer);
    const int64_t first = outer * from.length * from.inner + column;
    Candidate<Value> best = None();
    for (int64_t i = 0; i < from.length; ++i) {
      best = better(best, {Load<T>(from.array, first + i * from.inner), i});
    }
    Store(to, index, best.index);
  }
};

template <typename T>
struct SegmentReducer : SegmentLaunch {
  using Value = ValueOf<T>;

  RN_DEVICE int64_t FirstRowFrom(int64_t segment) const {
    int64_t low = 0;
    for (int64_t high = num_rows; low < high;) {
      const int64_t middle = low + (high - low) / 2;
      if (ids[middle] < segment) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  RN_DEVICE void operator()(int64_t index) const {
    int64_t segment = index;
    const int64_t column = row_size.Peel(segment);
    const int64_t begin = FirstRowFrom(segment);
    const int64_t end = FirstRowFrom(segment + 1);
    if (begin == end) return Store(to, index, static_cast<Value>(combiner == Combiner::kMul));
    WithAssociative<Value>(combiner, [&](auto combine, Value total) {
      for (int64_t row = begin; row < end; ++row) {
        total = combine(total, Load<T>(from, row * row_size.value() + column));
      }
      Store(to, index, averages ? total / static_cast<Value>(end - begin) : total);
    });
  }
};

template <typename F>
void LaunchOnStrips(Device& device, const Strips& strips, int64_t parts, int64_t part_length,
                    const F& functor) {
  if (strips.AreRows()) {
    LaunchRows(device, strips.outer * parts, part_length, functor);
  } else {
    Launch(device, strips.outer * parts * strips.inner, functor);
  }
}

}  // namespace

void LaunchReduce(Device& device, const ReduceLaunch& launch) {
  const auto start = [&]<typename T>() {
    LaunchOnStrips(device, launch.from, launch.parts, launch.part_length,
                   Reducer<T>{launch, Divisor(launch.parts), Divisor(launch.from.inner)});
  };
  if (launch.from.array.type == DType::kBool) {
    start.operator()<bool>();
  } else {
    WithNumberType(launch.from.array.type, start);
  }
}

void LaunchScan(Device& device, const ScanLaunch& launch) {
  WithNumberType(launch.from.array.type, [&]<typename T>() {
    LaunchOnStrips(device, launch.from, launch.parts, launch.part_length,
                   Scanner<T>{launch, Divisor(launch.parts), Divisor(launch.from.inner)});
  });
}

void LaunchSearch(Device& device, const Strips& from, bool wants_largest, const Output& to) {
  WithNumberType(from.array.type, [&]<typename T>() {
    LaunchOnStrips(device, from, 1, from.length,
                   Searcher<T>{from, to, {wants_largest}, Divisor(from.inner)});
  });
}

void LaunchSegments(Device& device, const SegmentLaunch& launch) {
  WithNumberType(launch.from.type, [&]<typename T>() {
    Launch(device, launch.num_results, SegmentReducer<T>{launch});
  });
}

}  // namespace runnel::gpu
