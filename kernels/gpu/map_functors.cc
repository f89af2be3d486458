// The interpreter of element-wise programs.
#include "kernels/gpu/map_functors.h"

#include "kernels/gpu/elements.h"
#include "kernels/gpu/launch.h"
#include "kernels/gpu/map_functions.h"

namespace runnel::gpu {
namespace {

constexpr int kLanes = MapLaunch::kLanes;

// A large launch gives each thread this many packs of kLanes elements, a quarter of a row apart.
// Decoding a step then costs a quarter as much for each element, and more loads are in flight.
constexpr int kManyPacks = 4;

// The values of one thread.
template <typename Value, int kPacks>
struct Lanes {
  Value lanes[kPacks * kLanes];
};

// Where one thread's elements are.
struct Position {
  int64_t coordinates[MapLaunch::kMaxAxes];
  int64_t column;
  int64_t flat;  // In a dense array.
  int64_t pack_stride;
  int count;  // In each pack: fewer than kLanes at the end of a row.
};

template <typename Value, int kPacks>
RN_DEVICE Lanes<Value, kPacks> Splat(Value value) {
  Lanes<Value, kPacks> values;
  RN_UNROLL
  for (Value& lane : values.lanes) lane = value;
  return values;
}

template <typename Value, int kPacks, typename T>
RN_DEVICE Lanes<Value, kPacks> ReadAs(const MapLaunch::Source& source, int64_t row_start,
                                      const Position& at) {
  const T* row = static_cast<const T*>(source.array.data) + row_start;
  if (source.repeats) return Splat<Value, kPacks>(Convert<Value>(*row));
  Lanes<Value, kPacks> values;
  if (kPacks > 1 || (source.is_aligned && at.count == kLanes)) {
    RN_UNROLL
    for (int pack = 0; pack < kPacks; ++pack) {
      const auto stored =
          *reinterpret_cast<const Pack<T, kLanes>*>(row + at.column + pack * at.pack_stride);
      RN_UNROLL
      for (int i = 0; i < kLanes; ++i) {
        values.lanes[pack * kLanes + i] = Convert<Value>(stored.lanes[i]);
      }
    }
  } else {
    RN_UNROLL
    for (int i = 0; i < kLanes; ++i) {
      values.lanes[i] = Convert<Value>(row[at.column + (i < at.count ? i : 0)]);
    }
  }
  return values;
}

template <typename Value, int kPacks>
RN_DEVICE Lanes<Value, kPacks> Read(const MapLaunch::Source& source, int num_axes,
                                    const Position& at) {
  if (source.array.data == nullptr)
    return Splat<Value, kPacks>(static_cast<Value>(source.constant));
  int64_t start = 0;
  RN_UNROLL
  for (int axis = 0; axis < MapLaunch::kMaxAxes; ++axis) {
    if (axis == num_axes) break;
    start += at.coordinates[axis] * source.strides[axis];
  }
  const DType type = source.array.type;
  if constexpr (std::is_same_v<Value, float>) {
    if (type == DType::kFloat) return ReadAs<Value, kPacks, float>(source, start, at);
    if (type == DType::kHalf) return ReadAs<Value, kPacks, Half>(source, start, at);
    if (type == DType::kBFloat16) return ReadAs<Value, kPacks, BFloat16>(source, start, at);
  }
  if (type == DType::kInt64) return ReadAs<Value, kPacks, int64_t>(source, start, at);
  if (type == DType::kInt32) return ReadAs<Value, kPacks, int32_t>(source, start, at);
  return ReadAs<Value, kPacks, uint8_t>(source, start, at);
}

template <typename T, typename Value>
RN_DEVICE T Narrow(Value value) {
  if constexpr (std::is_same_v<T, uint8_t>) {
    return static_cast<T>(scalar::ConvertTo<int32_t>()(value));
  } else if constexpr (std::is_integral_v<T>) {
    return scalar::ConvertTo<T>()(value);
  } else {
    return Convert<T>(value);
  }
}

template <typename T, typename Value, int kPacks>
RN_DEVICE void WriteAs(const MapLaunch::Step& step, const Position& at,
                       const Lanes<Value, kPacks>& values) {
  RN_UNROLL
  for (int pack = 0; pack < kPacks; ++pack) {
    T* to = static_cast<T*>(step.array.data) + at.flat + pack * at.pack_stride;
    Pack<T, kLanes> stored;
    RN_UNROLL
    for (int i = 0; i < kLanes; ++i) stored.lanes[i] = Narrow<T>(values.lanes[pack * kLanes + i]);
    if (kPacks > 1 || (step.is_aligned && at.count == kLanes)) {
      StorePack(reinterpret_cast<Pack<T, kLanes>*>(to), stored);
    } else {
      RN_UNROLL
      for (int i = 0; i < kLanes; ++i) {
        if (i < at.count) to[i] = stored.lanes[i];
      }
    }
  }
}

template <typename Value, int kPacks>
RN_DEVICE void Write(const MapLaunch::Step& step, const Position& at,
                     const Lanes<Value, kPacks>& values) {
  const DType type = step.array.type;
  if constexpr (std::is_same_v<Value, float>) {
    if (type == DType::kFloat) return WriteAs<float>(step, at, values);
    if (type == DType::kHalf) return WriteAs<Half>(step, at, values);
    if (type == DType::kBFloat16) return WriteAs<BFloat16>(step, at, values);
  }
  if (type == DType::kInt64) return WriteAs<int64_t>(step, at, values);
  if (type == DType::kInt32) return WriteAs<int32_t>(step, at, values);
  WriteAs<uint8_t>(step, at, values);
}

// Replaces `x` by F of the operands.
template <typename F, typename Value, int kPacks>
RN_DEVICE void Apply(Lanes<Value, kPacks>& x, const Lanes<Value, kPacks>& y,
                     const Lanes<Value, kPacks>& z) {
  RN_UNROLL
  for (int i = 0; i < kPacks * kLanes; ++i) {
    if constexpr (kArityOf<F> == 1) {
      x.lanes[i] = static_cast<Value>(F()(x.lanes[i]));
    } else if constexpr (kArityOf<F> == 2) {
      x.lanes[i] = static_cast<Value>(F()(x.lanes[i], y.lanes[i]));
    } else {
      x.lanes[i] = static_cast<Value>(F()(x.lanes[i], y.lanes[i], z.lanes[i]));
    }
  }
}

template <typename T>
struct RoundTo {
  RN_DEVICE float operator()(float x) const { return Convert<float>(Convert<T>(x)); }
};

template <typename F>
constexpr int kNumberOf = AllFunctions::IndexOf<F>();

template <typename Value, int kPacks, typename... Functions>
struct Interpreter {
  MapLaunch launch;

  RN_DEVICE void operator()(int64_t thread) const {
    const Position at = PositionOf(thread);
    Lanes<Value, kPacks> previous = {};
    // It is indexed at run time, so it is not in registers. A plain chain never touches it.
    Lanes<Value, kPacks> saved[MapLaunch::kMaxSteps];
    for (int i = 0; i < launch.num_steps; ++i) {
      const MapLaunch::Step& step = launch.steps[i];
      Lanes<Value, kPacks> x = Fetch(step.operands[0], at, previous, saved);
      Lanes<Value, kPacks> y = {};
      Lanes<Value, kPacks> z = {};
      if (step.arity > 1) y = Fetch(step.operands[1], at, previous, saved);
      if (step.arity > 2) z = Fetch(step.operands[2], at, previous, saved);
      const int function = step.function;
      static_cast<void>(
          ((function == kNumberOf<Functions> && (Apply<Functions>(x, y, z), true)) || ...));
      if constexpr (std::is_integral_v<Value>) {
        if (step.narrows_to == DType::kInt32) Apply<scalar::ConvertTo<int32_t>>(x, y, z);
      } else if (step.narrows_to == DType::kHalf) {
        Apply<RoundTo<Half>>(x, y, z);
      } else if (step.narrows_to == DType::kBFloat16) {
        Apply<RoundTo<BFloat16>>(x, y, z);
      }
      previous = x;
      if (step.saves) saved[i] = x;
      if (step.array.data != nullptr) Write(step, at, x);
    }
  }

  RN_DEVICE Lanes<Value, kPacks> Fetch(int operand, const Position& at,
                                       const Lanes<Value, kPacks>& previous,
                                       Lanes<Value, kPacks>* saved) const {
    if (operand == MapLaunch::kPrevious) return previous;
    if (operand > MapLaunch::kPrevious) return saved[operand - MapLaunch::kFirstSaved];
    return Read<Value, kPacks>(launch.sources[operand], launch.num_axes, at);
  }

  RN_DEVICE Position PositionOf(int64_t thread) const {
    Position at = {};
    int64_t row = thread;
    at.column = launch.threads_per_row.Peel(row) * kLanes;
    at.flat = row * launch.row_length + at.column;
    at.pack_stride = launch.threads_per_row.value() * kLanes;
    const int64_t rest = launch.row_length - at.column;
    at.count = rest < kLanes ? static_cast<int>(rest) : kLanes;
    RN_UNROLL
    for (int axis = 0; axis < MapLaunch::kMaxAxes; ++axis) {
      if (axis == launch.num_axes) break;
      at.coordinates[axis] = launch.axes[axis].Peel(row);
    }
    return at;
  }
};

template <typename Value, int kPacks, typename... Functions>
void Interpret(Device& device, MapLaunch launch, TypeList<Functions...> /*functions*/) {
  launch.threads_per_row = Divisor(CeilDiv(launch.row_length, int64_t{kPacks} * kLanes));
  Launch(device, launch.num_rows * launch.threads_per_row.value(),
         Interpreter<Value, kPacks, Functions...>{launch});
}

// Whether there is work enough for many packs, and every pack would be whole and aligned.
bool SuitsManyPacks(const MapLaunch& launch) {
  constexpr int64_t kLeastElements = 1 << 19;
  const auto is_read_in_packs = [](const MapLaunch::Source& source) {
    return source.array.data == nullptr || source.repeats || source.is_aligned;
  };
  const auto is_written_in_packs = [](const MapLaunch::Step& step) {
    return step.array.data == nullptr || step.is_aligned;
  };
  return launch.num_rows * launch.row_length >= kLeastElements &&
         launch.row_length % (int64_t{kManyPacks} * kLanes) == 0 &&
         std::ranges::all_of(launch.sources, is_read_in_packs) &&
         std::ranges::all_of(launch.steps, is_written_in_packs);
}

}  // namespace

void LaunchMap(Device& device, const MapLaunch& launch) {
  const auto is_common = [](const MapLaunch::Step& step) {
    return step.function < CommonFunctions::kSize;
  };
  if (launch.is_integer) {
    Interpret<int64_t, 1>(device, launch, IntegerFunctions());
  } else if (!std::all_of(launch.steps, launch.steps + launch.num_steps, is_common)) {
    Interpret<float, 1>(device, launch, AllFunctions());
  } else if (SuitsManyPacks(launch)) {
    Interpret<float, kManyPacks>(device, launch, CommonFunctions());
  } else {
    Interpret<float, 1>(device, launch, CommonFunctions());
  }
}

}  // namespace runnel::gpu
