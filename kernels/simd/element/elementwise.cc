// The loops of ElementLoops.
#include <bit>
#include <complex>
#include <functional>
#include <type_traits>

#include "kernels/simd/element/extrema.h"
#include "kernels/simd/element/loops.h"
#include "kernels/simd/element/merged_loops.h"
#include "kernels/simd/typed_math.h"

namespace runnel::simd {
namespace {

namespace packet = Eigen::internal;

// Reads only the operands that the function takes.
template <typename Function, typename V>
V ApplyTo(const void* x, [[maybe_unused]] const void* y, [[maybe_unused]] const void* z,
          auto read) {
  if constexpr (std::is_invocable_v<Function, V>) {
    return Function()(read(x));
  } else if constexpr (std::is_invocable_v<Function, V, V>) {
    return Function()(read(x), read(y));
  } else {
    return Function()(read(x), read(y), read(z));
  }
}

template <typename T, typename Function>
[[gnu::flatten]] bool Loop(const void* x, const void* y, const void* z, void* out, int64_t count) {
  using V = VectorOf<T>;
  ForEachVector<kLanesIn<V>>(count, [=](int64_t i, int64_t available) {
    // Scalars are common, and masked moves would more than double their time.
    const auto read = [=](const void* operand) {
      const T* from = static_cast<const T*>(operand) + i;
      if constexpr (std::is_arithmetic_v<T>) {
        if (available == 1) return Filled<V>(*from);
      }
      return Read<V>(from, available);
    };
    const V result = ApplyTo<Function, V>(x, y, z, read);
    T* to = static_cast<T*>(out) + i;
    if constexpr (std::is_arithmetic_v<T>) {
      if (available == 1) {
        *to = result[0];
        return;
      }
    }
    Write(to, result, available);
  });
  return true;
}

template <typename T, typename Function>
RUNNEL_INTERLEAVED bool LongLoop(const void* x, const void* /*y*/, const void* /*z*/, void* out,
                                 int64_t count) {
  constexpr int64_t kStep = kLanesIn<VectorOf<T>>;
  const auto* from = static_cast<const T*>(x);
  auto* to = static_cast<T*>(out);
  const int64_t done =
      kStep * MapInterleaved<VectorOf<T>>(from, to, count / kStep, kStep, Function());
  return Loop<T, Function>(from + done, nullptr, nullptr, to + done, count - done);
}

// LoopOf for a long function of one vector of floats or doubles.
template <typename T, typename Function>
constexpr ElementLoop LongLoopOf(Function /*function*/) {
  if constexpr (kInterleavingPays) {
    return LongLoop<T, Function>;
  } else {
    return Loop<T, Function>;
  }
}

// A lane holds two neighbours here, which become floats and go back without moving between lanes.
template <typename Function>
[[gnu::flatten]] bool BFloat16Loop(const void* x, const void* y, const void* z, void* out,
                                   int64_t count) {
  ForEachVector<2 * kLanes>(count, [=](int64_t i, int64_t available) {
    const auto compute = [&](auto widen) {
      return CarriedToBFloat16(ApplyTo<Function, Vec>(x, y, z, [&](const void* operand) {
        const auto* from = static_cast<const uint16_t*>(operand) + i;
        return std::bit_cast<Vec>(widen(LoadElements<BitsVec>(from, available)));
      }));
    };
    const BitsVec first = compute([](BitsVec pairs) { return pairs << 16; });
    const BitsVec second = compute([](BitsVec pairs) { return pairs & kBFloat16Bits; });
    StoreElements(static_cast<uint16_t*>(out) + i, first >> 16 | (second & kBFloat16Bits),
                  available);
  });
  return true;
}

// Makes a loop over elements of type T of a function of one to three vectors.
template <typename T, typename Function>
constexpr ElementLoop LoopOf(Function /*function*/) {
  if constexpr (std::is_same_v<T, BFloat16>) {
    return BFloat16Loop<Function>;
  } else {
    return Loop<T, Function>;
  }
}

// To a relative error of 1e-6, also in the far tail. For z >= 0 it is exp(-z^2) times a slowly
// falling factor, to which the polynomial is fitted.
Vec Erfc(Vec x) {
  const Vec z = Min(Abs(x), Splat(10));
  const Vec t = 1.0F / MulAdd(z, Splat(0.4F), Splat(1));
  const Vec factor =
      t * Polynomial(t - 1.0F, 1.0F, 1.82095551F, 1.60838294F, 0.470383465F, -0.24574022F,
                     -0.0484132543F, 0.251957476F, 0.186333016F, 0.0402894728F);
  // The exponential would magnify the rounding of z^2, so what that lost is put back. The square of
  // z's first 12 bits is exact.
  const Vec head = std::bit_cast<Vec>(std::bit_cast<BitsVec>(z) & 0xfffff000U);
  const Vec square = Rounded(z * z);
  const Vec excess = MulAdd(head - z, head + z, square - head * head);
  const Vec tail = Exp(-square) * MulAdd(excess, factor, factor);
  return x < 0.0F ? 2.0F - tail : tail;
}

// The functions in which the sign of an integer makes no difference. Integers take those of their
// unsigned type, which wraps around.
template <typename T>
constexpr ElementLoops RingLoops() {
  using V = VectorOf<T>;
  return {.add = LoopOf<T>([](V x, V y) { return x + y; }),
          .subtract = LoopOf<T>([](V x, V y) { return x - y; }),
          .multiply = LoopOf<T>([](V x, V y) { return x * y; }),
          .squared_difference = LoopOf<T>([](V x, V y) { return (x - y) * (x - y); }),
          .negate = LoopOf<T>([](V x) { return -x; }),
          .square = LoopOf<T>([](V x) { return x * x; })};
}

template <typename T>
constexpr ElementLoops WithExtrema(ElementLoops loops) {
  using V = VectorOf<T>;
  loops.maximum = LoopOf<T>([](V x, V y) { return MaxOrNan(x, y); });
  loops.minimum = LoopOf<T>([](V x, V y) { return MinOrNan(x, y); });
  loops.relu = LoopOf<T>([](V x) { return Max(x, V()); });
  return loops;
}

template <typename T>
constexpr ElementLoops kIntegerLoops = WithExtrema<T>(RingLoops<std::make_unsigned_t<T>>());

// These functions are so cheap that a pass of their own to convert would double the time.
template <typename T>
constexpr ElementLoops FieldLoops() {
  using V = VectorOf<T>;
  ElementLoops loops = WithExtrema<T>(RingLoops<T>());
  loops.divide = LoopOf<T>([](V x, V y) { return x / y; });
  loops.relu_grad = LoopOf<T>([](V gradient, V x) { return gradient * (x > 0 ? V() + 1 : V()); });
  return loops;
}

template <typename T>
constexpr ElementLoops kNarrowFloatLoops = FieldLoops<T>();

template <typename T>
constexpr ElementLoops RealLoops() {
  using V = VectorOf<T>;
  ElementLoops loops = FieldLoops<T>();
  loops.abs = LoopOf<T>([](V x) { return Abs(x); });
  loops.sign = LoopOf<T>([](V x) {
    return x > 0 ? V() + 1 : x < 0 ? V() - 1 : NanUnless(x == x, V());
  });
  loops.reciprocal = LoopOf<T>([](V x) { return 1 / x; });
  loops.floor_divide = LoopOf<T>([](V x, V y) { return Floor(x / y); });
  loops.divide_no_nan = LoopOf<T>([](V x, V y) { return y == 0 ? V() : x / y; });
  loops.clip = LoopOf<T>([](V x, V low, V high) { return MaxOrNan(MinOrNan(x, high), low); });
  loops.sqrt = LoopOf<T>([](V x) { return Sqrt(x); });
  loops.floor = LoopOf<T>([](V x) { return Floor(x); });
  loops.ceil = LoopOf<T>([](V x) { return packet::pceil(x); });
  loops.round = LoopOf<T>([](V x) { return packet::print(x); });

  loops.exp = LongLoopOf<T>([](V x) { return Exp(x); });
  loops.expm1 = LongLoopOf<T>([](V x) { return Expm1(x); });
  loops.log = LongLoopOf<T>([](V x) { return Log(x); });
  loops.log1p = LongLoopOf<T>([](V x) { return Log1p(x); });
  loops.tanh = LongLoopOf<T>([](V x) { return Tanh(x); });
  loops.sigmoid = LongLoopOf<T>([](V x) { return Sigmoid(x); });

  loops.relu6 = LoopOf<T>([](V x) { return Min(Max(x, V()), V() + 6); });
  loops.elu = LongLoopOf<T>([](V x) { return x < 0 ? Expm1(x) : x; });
  loops.selu =
      LongLoopOf<T>([](V x) { return T{kSeluScale} * (x < 0 ? T{kSeluAlpha} * Expm1(x) : x); });
  loops.softplus = LongLoopOf<T>([](V x) { return Max(x, V()) + Log1p(Exp(-Abs(x))); });
  loops.softsign = LoopOf<T>([](V x) { return x / (1 + Abs(x)); });
  loops.leaky_relu = LoopOf<T>([](V x, V slope) { return x > 0 ? x : x * slope; });

  loops.sigmoid_grad = LoopOf<T>([](V y, V gradient) { return gradient * y * (1 - y); });
  loops.tanh_grad = LoopOf<T>([](V y, V gradient) { return gradient * (1 - y * y); });
  loops.relu6_grad =
      LoopOf<T>([](V gradient, V x) { return gradient * ((x > 0) & (x < 6) ? V() + 1 : V()); });
  loops.leaky_relu_grad =
      LoopOf<T>([](V gradient, V x, V slope) { return x > 0 ? gradient : gradient * slope; });
  loops.elu_grad = LoopOf<T>([](V gradient, V y) { return y < 0 ? gradient * (y + 1) : gradient; });
  loops.softplus_grad = LoopOf<T>([](V gradient, V x) { return gradient / (1 + Exp(-x)); });
  return loops;
}

constexpr ElementLoops kFloatLoops = [] {
  ElementLoops loops = RealLoops<float>();
  loops.rsqrt = LoopOf<float>([](Vec x) { return packet::prsqrt(x); });
  loops.sin = LoopOf<float>([](Vec x) { return packet::psin(x); });
  loops.cos = LoopOf<float>([](Vec x) { return packet::pcos(x); });
  loops.erf = LongLoopOf<float>([](Vec x) { return Erf(x); });
  loops.erfc = LongLoopOf<float>([](Vec x) { return Erfc(x); });
  loops.swish = LongLoopOf<float>([](Vec x) { return Swish(x); });
  loops.gelu = LongLoopOf<float>([](Vec x) { return Gelu(x); });
  loops.approximate_gelu = LongLoopOf<float>([](Vec x) { return ApproximateGelu(x); });
  return loops;
}();

constexpr ElementLoops kDoubleLoops = [] {
  ElementLoops loops = RealLoops<double>();
  loops.rsqrt = LoopOf<double>([](DoubleVec x) { return 1 / Sqrt(x); });
  return loops;
}();

// Applies a loop over real numbers to both parts of complex ones.
template <ElementLoop kLoop>
bool LoopOverParts(const void* x, const void* y, const void* z, void* out, int64_t count) {
  return kLoop(x, y, z, out, 2 * count);
}

// The parts alternate in each vector. Products that are equal cancel exactly, so a number times its
// conjugate is real.
template <typename V>
V ComplexProduct(V x, V y) {
  const V by_real = Rounded(x * Shuffled<EvenLanesTwice>(y, y));
  const V by_imag = Rounded(Shuffled<PairsSwapped>(x, x) * Shuffled<OddLanesTwice>(y, y));
  return Shuffled<EvenOfFirstOddOfSecond>(by_real - by_imag, by_real + by_imag);
}

template <typename T>
constexpr ElementLoops kComplexLoops = {
    .add = LoopOverParts<RingLoops<T>().add>,
    .subtract = LoopOverParts<RingLoops<T>().subtract>,
    .multiply = LoopOverParts<LoopOf<T>([](auto x, auto y) { return ComplexProduct(x, y); })>,
    .negate = LoopOverParts<RingLoops<T>().negate>,
    .square = LoopOverParts<LoopOf<T>([](auto x) { return ComplexProduct(x, x); })>};

// Narrower integers fill the baseline's vectors well enough in plain loops.
const ElementLoops& ElementLoopsOf(DType type) {
  switch (type) {
    case DType::kFloat:
      return kFloatLoops;
    case DType::kDouble:
      return kDoubleLoops;
    case DType::kHalf:
      return kNarrowFloatLoops<Half>;
    case DType::kBFloat16:
      return kNarrowFloatLoops<BFloat16>;
    case DType::kInt32:
      return kIntegerLoops<int32_t>;
    case DType::kInt64:
      return kIntegerLoops<int64_t>;
    case DType::kComplex64:
      return kComplexLoops<float>;
    case DType::kComplex128:
      return kComplexLoops<double>;
    default:
      return kNoLoops<ElementLoops>;
  }
}

template <typename T, typename Second>
ElementLoop MergedWith(ElementLoop first) {
  using V = VectorOf<T>;
  constexpr ElementLoops kSteps = RingLoops<T>();
  if (first == kSteps.add) return LoopOf<T>([](V x, V y, V z) { return Second()(x + y, z); });
  if (first == kSteps.subtract) return LoopOf<T>([](V x, V y, V z) { return Second()(x - y, z); });
  if (first != kSteps.multiply) return nullptr;
  return LoopOf<T>([](V x, V y, V z) { return Second()(Rounded(x * y), z); });
}

template <typename T>
MergedStep MergedFor(const ElementLoops& steps, ElementLoop first, ElementLoop second,
                     OtherOperand other) {
  using V = VectorOf<T>;
  if (second == steps.multiply) return {MergedWith<T, std::multiplies<>>(first)};
  if (second == steps.add) {
    if (other == OtherOperand::kSharedY &&
        first == MergedWith<T, std::multiplies<>>(steps.subtract)) {
      return {LoopOf<T>([](V x, V y, V z) { return Rounded((x - y) * z) + y; }), false};
    }
    return {MergedWith<T, std::plus<>>(first)};
  }
  // Between zeros of both signs, the side of an operand decides.
  if (other != OtherOperand::kOnTheRight) return {};
  if (first == steps.minimum && second == steps.maximum) {
    return {LoopOf<T>([](V x, V y, V z) { return MaxOrNan(MinOrNan(x, y), z); })};
  }
  if (first == steps.maximum && second == steps.minimum) {
    return {LoopOf<T>([](V x, V y, V z) { return MinOrNan(MaxOrNan(x, y), z); })};
  }
  return {};
}

MergedStep Merged(ElementLoop first, ElementLoop second, OtherOperand other) {
  const MergedStep step = MergedFor<float>(kFloatLoops, first, second, other);
  return step.loop != nullptr ? step : MergedFor<double>(kDoubleLoops, first, second, other);
}

template <typename T>
[[gnu::flatten]] void SumTerms(const void* const* terms, int num_terms, int64_t begin, int64_t end,
                               void* out) {
  using V = VectorOf<T>;
  constexpr int64_t kStep = kLanesIn<V>;
  const auto sum = [&]<int kVectors>(int64_t i, int64_t available) {
    const auto read = [&](int term, int v) {
      return Read<V>(static_cast<const T*>(terms[term]) + i + v * kStep, available);
    };
    V sums[kVectors];
    RUNNEL_UNROLL
    for (int v = 0; v < kVectors; ++v) sums[v] = read(0, v);
    for (int term = 1; term < num_terms; ++term) {
      RUNNEL_UNROLL
      for (int v = 0; v < kVectors; ++v) sums[v] += read(term, v);
    }
    RUNNEL_UNROLL
    for (int v = 0; v < kVectors; ++v)
      Write(static_cast<T*>(out) + i + v * kStep, sums[v], available);
  };
  for (; begin + 4 * kStep <= end; begin += 4 * kStep) sum.template operator()<4>(begin, kStep);
  for (; begin < end; begin += kStep) sum.template operator()<1>(begin, end - begin);
}

}  // namespace

template <>
constinit const MergedLoops kLoops<MergedLoops, kThisInstructionSet> = {Merged, SumTerms<float>,
                                                                        SumTerms<double>};
template <>
constinit const ElementLoops kLoops<ElementLoops, kThisInstructionSet> = kFloatLoops;
template <>
constinit const ByType<ElementLoops> kLoops<ByType<ElementLoops>, kThisInstructionSet> = {
    ElementLoopsOf};

}  // namespace runnel::simd
