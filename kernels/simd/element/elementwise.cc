// The loops of ElementLoops.
#include <bit>
#include <type_traits>

#include "kernels/simd/element/extrema.h"
#include "kernels/simd/element/loops.h"
#include "kernels/simd/vector_math.h"

namespace runnel::simd {
namespace {

namespace packet = Eigen::internal;

// Makes a loop of a function of one vector or of two.
template <auto kFunction>
[[gnu::flatten]] bool Loop(const void* x, const void* y, const void* /*z*/, void* out,
                           int64_t count) {
  const auto compute = [x, y](int64_t i, auto load) {
    const Vec first = load(static_cast<const float*>(x) + i);
    if constexpr (std::is_invocable_v<decltype(kFunction), Vec>) {
      static_cast<void>(y);
      return kFunction(first);
    } else {
      return kFunction(first, load(static_cast<const float*>(y) + i));
    }
  };
  auto* results = static_cast<float*>(out);
  if (count == 1) {  // Scalars are common, and masked moves would more than double their time.
    *results = compute(0, [](const float* from) { return Splat(*from); })[0];
    return true;
  }
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    Store(results + i, compute(i, [](const float* from) { return Load(from); }));
  }
  if (const int64_t rest = count - i; rest > 0) {
    const auto load_rest = [rest](const float* from) { return LoadPartial(from, rest); };
    StorePartial(results + i, compute(i, load_rest), rest);
  }
  return true;
}

// exp(x) - 1. Near zero, where the subtraction would cancel, Taylor's series takes over.
Vec Expm1(Vec x) {
  const Vec series = x * Polynomial(x, 1.0F, 1.0F / 2, 1.0F / 6, 1.0F / 24, 1.0F / 120, 1.0F / 720,
                                    1.0F / 5040, 1.0F / 40320);
  return Abs(x) < 0.5F ? series : Exp(x) - 1.0F;
}

// To a relative error of 1e-6, also in the far tail. For z >= 0 it is exp(-z^2) times a slowly
// falling factor, to which the polynomial is fitted.
Vec Erfc(Vec x) {
  const Vec z = Min(Abs(x), Splat(10));
  const Vec t = 1.0F / MulAdd(z, Splat(0.4F), Splat(1));
  const Vec factor =
      t * Polynomial(t - 1.0F, 1.0F, 1.82095551F, 1.60838294F, 0.470383465F, -0.24574022F,
                     -0.0484132543F, 0.251957476F, 0.186333016F, 0.0402894728F);
  // The exponential would magnify the rounding of z^2. The square of z's first 12 bits is exact.
  const Vec head = std::bit_cast<Vec>(std::bit_cast<BitsVec>(z) & 0xfffff000U);
  const Vec tail = Exp(-head * head) * (Exp((head - z) * (head + z)) * factor);
  return x < 0.0F ? 2.0F - tail : tail;
}

Vec Add(Vec x, Vec y) { return x + y; }
Vec Subtract(Vec x, Vec y) { return x - y; }
Vec Multiply(Vec x, Vec y) { return x * y; }
Vec Divide(Vec x, Vec y) { return x / y; }
Vec SquaredDifference(Vec x, Vec y) { return (x - y) * (x - y); }
Vec Negate(Vec x) { return -x; }
Vec Square(Vec x) { return x * x; }
Vec Reciprocal(Vec x) { return 1.0F / x; }

Vec Sqrt(Vec x) {
#ifdef __AVX512F__
  return _mm512_sqrt_ps(x);  // Eigen's is an approximation here.
#else
  return packet::psqrt(x);
#endif
}

Vec Rsqrt(Vec x) { return 1.0F / Sqrt(x); }
Vec Floor(Vec x) { return packet::pfloor(x); }
Vec Ceil(Vec x) { return packet::pceil(x); }
Vec Round(Vec x) { return packet::print(x); }
Vec Log(Vec x) { return packet::plog(x); }
Vec Log1p(Vec x) { return packet::plog1p(x); }
Vec Sin(Vec x) { return packet::psin(x); }
Vec Cos(Vec x) { return packet::pcos(x); }

Vec Relu(Vec x) { return Max(x, Splat(0)); }
Vec Relu6(Vec x) { return Clamp(x, Splat(0), Splat(6)); }
Vec Elu(Vec x) { return x < 0.0F ? Expm1(x) : x; }
Vec Selu(Vec x) { return float{kSeluScale} * (x < 0.0F ? float{kSeluAlpha} * Expm1(x) : x); }
Vec Softplus(Vec x) { return Relu(x) + Log1p(Exp(-Abs(x))); }
Vec Softsign(Vec x) { return x / (1.0F + Abs(x)); }
Vec LeakyRelu(Vec x, Vec slope) { return x > 0.0F ? x : x * slope; }
Vec ReluGrad(Vec gradient, Vec x) { return gradient * (x > 0.0F ? Splat(1) : Splat(0)); }
Vec SigmoidGrad(Vec y, Vec gradient) { return gradient * y * (1.0F - y); }
Vec TanhGrad(Vec y, Vec gradient) { return gradient * (1.0F - y * y); }

}  // namespace

template <>
constinit const ElementLoops kLoops<ElementLoops, kThisInstructionSet> = {
    .add = Loop<Add>,
    .subtract = Loop<Subtract>,
    .multiply = Loop<Multiply>,
    .divide = Loop<Divide>,
    .maximum = Loop<MaxOrNan>,
    .minimum = Loop<MinOrNan>,
    .squared_difference = Loop<SquaredDifference>,
    .negate = Loop<Negate>,
    .abs = Loop<Abs>,
    .square = Loop<Square>,
    .reciprocal = Loop<Reciprocal>,
    .sqrt = Loop<Sqrt>,
    .rsqrt = Loop<Rsqrt>,
    .floor = Loop<Floor>,
    .ceil = Loop<Ceil>,
    .round = Loop<Round>,
    .exp = Loop<Exp>,
    .expm1 = Loop<Expm1>,
    .log = Loop<Log>,
    .log1p = Loop<Log1p>,
    .sin = Loop<Sin>,
    .cos = Loop<Cos>,
    .tanh = Loop<Tanh>,
    .sigmoid = Loop<Sigmoid>,
    .erf = Loop<Erf>,
    .erfc = Loop<Erfc>,
    .relu = Loop<Relu>,
    .relu6 = Loop<Relu6>,
    .elu = Loop<Elu>,
    .selu = Loop<Selu>,
    .softplus = Loop<Softplus>,
    .softsign = Loop<Softsign>,
    .swish = Loop<Swish>,
    .gelu = Loop<Gelu>,
    .approximate_gelu = Loop<ApproximateGelu>,
    .leaky_relu = Loop<LeakyRelu>,
    .relu_grad = Loop<ReluGrad>,
    .sigmoid_grad = Loop<SigmoidGrad>,
    .tanh_grad = Loop<TanhGrad>,
};

}  // namespace runnel::simd
