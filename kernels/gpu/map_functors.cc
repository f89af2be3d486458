// The interpreter of element-wise programs.
#include "kernels/gpu/map_functors.h"

#include "kernels/gpu/elements.h"
#include "kernels/gpu/launch.h"
#include "kernels/gpu/map_functions.h"

namespace runnel::gpu {
namespace {

constexpr int kLanes = MapLaunch::kLanes;

template <typename Value>
using Lanes = Pack<Value, kLanes>;

// Where one thread's elements are.
struct Position {
  int64_t coordinates[MapLaunch::kMaxAxes];
  int64_t column;
  int64_t flat;  // In a dense array.
  int count;     // Fewer than kLanes at the end of a row.
};

template <typename Value>
RN_DEVICE Lanes<Value> Splat(Value value) {
  return {{value, value, value, value}};
}

template <typename Value, typename T>
RN_DEVICE Lanes<Value> ReadAs(const MapLaunch::Source& source, int64_t row_start,
                              const Position& at) {
  const T* row = static_cast<const T*>(source.array.data) + row_start;
  if (source.repeats) return Splat(Convert<Value>(*row));
  Lanes<Value> values;
  if (source.is_aligned && at.count == kLanes) {
    const Lanes<T> stored = *reinterpret_cast<const Lanes<T>*>(row + at.column);
    RN_UNROLL
    for (int i = 0; i < kLanes; ++i) values.lanes[i] = Convert<Value>(stored.lanes[i]);
  } else {
    RN_UNROLL
    for (int i = 0; i < kLanes; ++i) {
      values.lanes[i] = Convert<Value>(row[at.column + (i < at.count ? i : 0)]);
    }
  }
  return values;
}

template <typename Value>
RN_DEVICE Lanes<Value> Read(const MapLaunch::Source& source, int num_axes, const Position& at) {
  if (source.array.data == nullptr) return Splat(static_cast<Value>(source.constant));
  int64_t start = 0;
  RN_UNROLL
  for (int axis = 0; axis < MapLaunch::kMaxAxes; ++axis) {
    if (axis == num_axes) break;
    start += at.coordinates[axis] * source.strides[axis];
  }
  const DType type = source.array.type;
  if constexpr (std::is_same_v<Value, float>) {
    if (type == DType::kFloat) return ReadAs<Value, float>(source, start, at);
    if (type == DType::kHalf) return ReadAs<Value, Half>(source, start, at);
    if (type == DType::kBFloat16) return ReadAs<Value, BFloat16>(source, start, at);
  }
  if (type == DType::kInt64) return ReadAs<Value, int64_t>(source, start, at);
  if (type == DType::kInt32) return ReadAs<Value, int32_t>(source, start, at);
  return ReadAs<Value, uint8_t>(source, start, at);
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

template <typename T, typename Value>
RN_DEVICE void WriteAs(const MapLaunch::Step& step, const Position& at,
                       const Lanes<Value>& values) {
  T* to = static_cast<T*>(step.array.data) + at.flat;
  Lanes<T> stored;
  RN_UNROLL
  for (int i = 0; i < kLanes; ++i) stored.lanes[i] = Narrow<T>(values.lanes[i]);
  if (step.is_aligned && at.count == kLanes) {
    return StorePack(reinterpret_cast<Lanes<T>*>(to), stored);
  }
  RN_UNROLL
  for (int i = 0; i < kLanes; ++i) {
    if (i < at.count) to[i] = stored.lanes[i];
  }
}

template <typename Value>
RN_DEVICE void Write(const MapLaunch::Step& step, const Position& at, const Lanes<Value>& values) {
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
template <typename F, typename Value>
RN_DEVICE void Apply(Lanes<Value>& x, const Lanes<Value>& y, const Lanes<Value>& z) {
  RN_UNROLL
  for (int i = 0; i < kLanes; ++i) {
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

template <typename Value, typename... Functions>
struct Interpreter {
  MapLaunch launch;

  RN_DEVICE void operator()(int64_t thread) const {
    const Position at = PositionOf(thread);
    Lanes<Value> previous = {};
    // It is indexed at run time, so it is not in registers. A plain chain never touches it.
    Lanes<Value> saved[MapLaunch::kMaxSteps];
    for (int i = 0; i < launch.num_steps; ++i) {
      const MapLaunch::Step& step = launch.steps[i];
      Lanes<Value> x = Fetch(step.operands[0], at, previous, saved);
      Lanes<Value> y = {};
      Lanes<Value> z = {};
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

  RN_DEVICE Lanes<Value> Fetch(int operand, const Position& at, const Lanes<Value>& previous,
                               Lanes<Value>* saved) const {
    if (operand == MapLaunch::kPrevious) return previous;
    if (operand > MapLaunch::kPrevious) return saved[operand - MapLaunch::kFirstSaved];
    return Read<Value>(launch.sources[operand], launch.num_axes, at);
  }

  RN_DEVICE Position PositionOf(int64_t thread) const {
    Position at = {};
    int64_t row = thread;
    at.column = launch.threads_per_row.Peel(row) * kLanes;
    at.flat = row * launch.row_length + at.column;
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

template <typename Value, typename... Functions>
void Interpret(Device& device, const MapLaunch& launch, TypeList<Functions...> /*functions*/) {
  Launch(device, launch.num_rows * launch.threads_per_row.value(),
         Interpreter<Value, Functions...>{launch});
}

}  // namespace

void LaunchMap(Device& device, const MapLaunch& launch) {
  const auto is_common = [](const MapLaunch::Step& step) {
    return step.function < CommonFunctions::kSize;
  };
  if (launch.is_integer) {
    Interpret<int64_t>(device, launch, IntegerFunctions());
  } else if (std::all_of(launch.steps, launch.steps + launch.num_steps, is_common)) {
    Interpret<float>(device, launch, CommonFunctions());
  } else {
    Interpret<float>(device, launch, AllFunctions());
  }
}

}  // namespace runnel::gpu
