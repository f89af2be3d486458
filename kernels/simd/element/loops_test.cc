// Each instruction set's loops against plain ones in double, on sizes around the vector widths.
#include "kernels/simd/element/loops.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>
#include <random>
#include <vector>

#include "core/tensor/tensor.h"
#include "kernels/simd/element/merged_loops.h"

namespace runnel::simd {
namespace {

constexpr int64_t kSizes[] = {1, 2, 3, 7, 8, 15, 17, 33, 67, 221};
constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kUntouched = 12345;
constexpr float kThird = 3;  // Every third operand.

std::vector<float> RandomFloats(int64_t count, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<float> values(count);
  for (float& value : values) value = std::uniform_real_distribution<float>(-8, 8)(random);
  return values;
}

bool IsClose(float actual, double exact, double floor = 1e-6) {
  const auto expected = static_cast<float>(exact);
  if (std::isnan(expected)) return std::isnan(actual);
  if (std::isinf(expected)) return actual == expected;
  return std::abs(actual - expected) <= 3e-6 * std::abs(expected) + floor;
}

double Largest(double x, double y) { return std::isnan(y) ? y : std::max(x, y); }
double Smallest(double x, double y) { return std::isnan(y) ? y : std::min(x, y); }
double Sum(double x, double y) { return x + y; }
double Elu(double x, double alpha) { return x < 0 ? alpha * std::expm1(x) : x; }

double ApproximateGelu(double x) {
  return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
}

struct Function {
  const char* name;
  ElementLoop ElementLoops::* loop;
  double (*plain)(double x, double y);
};

#define FUNCTION(name, formula) \
  {#name, &ElementLoops::name,  \
   [](double x, [[maybe_unused]] double y) -> double { return formula; }}

constexpr Function kFunctions[] = {
    FUNCTION(add, x + y),
    FUNCTION(subtract, x - y),
    FUNCTION(multiply, (x * y)),
    FUNCTION(divide, x / y),
    FUNCTION(maximum, Largest(x, y)),
    FUNCTION(minimum, Smallest(x, y)),
    FUNCTION(squared_difference, (x - y) * (x - y)),
    FUNCTION(negate, -x),
    FUNCTION(abs, std::abs(x)),
    FUNCTION(square, (x * x)),
    FUNCTION(reciprocal, 1 / x),
    FUNCTION(sqrt, std::sqrt(x)),
    FUNCTION(rsqrt, 1 / std::sqrt(x)),
    FUNCTION(floor, std::floor(x)),
    FUNCTION(ceil, std::ceil(x)),
    FUNCTION(round, std::rint(x)),
    FUNCTION(exp, std::exp(x)),
    FUNCTION(expm1, std::expm1(x)),
    FUNCTION(log, std::log(x)),
    FUNCTION(log1p, std::log1p(x)),
    FUNCTION(sin, std::sin(x)),
    FUNCTION(cos, std::cos(x)),
    FUNCTION(tanh, std::tanh(x)),
    FUNCTION(sigmoid, 1 / (1 + std::exp(-x))),
    FUNCTION(erf, std::erf(x)),
    FUNCTION(erfc, std::erfc(x)),
    FUNCTION(relu, Largest(x, 0)),
    FUNCTION(relu6, Smallest(Largest(x, 0), 6)),
    FUNCTION(elu, Elu(x, 1)),
    FUNCTION(selu, (kSeluScale * Elu(x, kSeluAlpha))),
    FUNCTION(softplus, x > 50 ? x : std::log1p(std::exp(x))),
    FUNCTION(softsign, x / (1 + std::abs(x))),
    FUNCTION(swish, x / (1 + std::exp(-x))),
    FUNCTION(gelu, x / 2 * std::erfc(-x / std::numbers::sqrt2)),
    FUNCTION(approximate_gelu, ApproximateGelu(x)),
    FUNCTION(leaky_relu, x > 0 ? x : x * y),
    FUNCTION(relu_grad, (x * (y > 0 ? 1 : 0))),
    FUNCTION(sigmoid_grad, (y * x * (1 - x))),
    FUNCTION(tanh_grad, (y * (1 - x * x))),
    FUNCTION(sign, std::isnan(x) || x == 0 ? x : std::copysign(1, x)),
    FUNCTION(floor_divide, std::floor(x / y)),
    FUNCTION(divide_no_nan, y == 0 ? 0 : x / y),
    FUNCTION(clip, Largest(Smallest(x, kThird), y)),
    FUNCTION(relu6_grad, (x * (y > 0 && y < 6 ? 1 : 0))),
    FUNCTION(leaky_relu_grad, (x * (y > 0 ? 1 : kThird))),
    FUNCTION(elu_grad, (x * (y < 0 ? y + 1 : 1))),
    FUNCTION(softplus_grad, x / (1 + std::exp(-y))),
};
static_assert(std::size(kFunctions) == sizeof(ElementLoops) / sizeof(ElementLoop));

void CheckFunctions(const std::vector<float>& x, const std::vector<float>& y) {
  const std::vector<float> z(x.size(), kThird);
  for (const InstructionSet set : SupportedInstructionSets()) {
    for (const Function& function : kFunctions) {
      std::vector<float> out(x.size() + 1, kUntouched);
      (LoopsFor<ElementLoops>(set).*function.loop)(x.data(), y.data(), z.data(), out.data(),
                                                   std::ssize(x));
      EXPECT_EQ(out.back(), kUntouched) << function.name;
      for (size_t i = 0; i < x.size(); ++i) {
        EXPECT_TRUE(IsClose(out[i], function.plain(x[i], y[i])))
            << function.name << "(" << x[i] << ", " << y[i] << ") gave " << out[i] << " in set "
            << static_cast<int>(set);
      }
    }
  }
}

TEST(ElementLoopsTest, MatchPlainLoops) {
  for (const int64_t size : kSizes) CheckFunctions(RandomFloats(size, 1), RandomFloats(size, 2));
}

// The loops that `type` has, on operands of that type. `tolerance` is relative.
void CheckType(DType type, const std::vector<float>& xs, const std::vector<float>& ys,
               double tolerance) {
  const Tensor x = Converted(Tensor::Vector<float>(xs), type);
  const Tensor y = Converted(Tensor::Vector<float>(ys), type);
  const Tensor z = Converted(Tensor::Vector<float>(std::vector(xs.size(), kThird)), type);
  const auto at = [](const Tensor& tensor, size_t i) {
    return Converted(tensor, DType::kDouble).data<double>()[i];
  };
  for (const InstructionSet set : SupportedInstructionSets()) {
    for (const Function& function : kFunctions) {
      const ElementLoop loop = LoopsFor<ByType<ElementLoops>>(set).of(type).*function.loop;
      if (loop == nullptr) continue;
      Tensor out(type, x.shape());
      loop(x.bytes(), y.bytes(), z.bytes(), out.bytes(), x.num_elements());
      for (size_t i = 0; i < xs.size(); ++i) {
        const double expected =
            at(Converted(Tensor::Scalar(function.plain(at(x, i), at(y, i))), type), 0);
        const double actual = at(out, i);
        EXPECT_TRUE(actual == expected || (std::isnan(actual) && std::isnan(expected)) ||
                    std::abs(actual - expected) <= tolerance * std::abs(expected))
            << StrCat(function.name, "(", at(x, i), ", ", at(y, i), ") in ", type, " is off by ",
                      actual - expected, " in set ", static_cast<int>(set));
      }
    }
  }
}

TEST(ElementLoopsTest, MatchPlainLoopsInOtherTypes) {
  for (const int64_t size : {1, 7, 67}) {
    const std::vector<float> x = RandomFloats(size, 1);
    const std::vector<float> y = RandomFloats(size, 2);
    CheckType(DType::kDouble, x, y, 2e-15);
    for (const DType type : {DType::kHalf, DType::kBFloat16, DType::kInt32, DType::kInt64})
      CheckType(type, x, y, 0);
  }
  CheckType(DType::kDouble, {kNan, 1, kInfinity, -kInfinity, 0, -1, 0.5, 200, -200, 1e6, 1e-20},
            {1, kNan, 2, 2, 0, 1, kInfinity, 3, 3, 1, 1}, 2e-15);
}

TEST(ComparisonLoopsTest, CompareAndSelect) {
  std::vector<float> xs = RandomFloats(131, 1);
  const std::vector<float> ys = RandomFloats(131, 2);
  xs[5] = kNan;
  xs[6] = ys[6];
  for (const InstructionSet set : SupportedInstructionSets()) {
    for (const DType type : {DType::kFloat, DType::kDouble, DType::kInt32, DType::kInt64}) {
      const ComparisonLoops& loops = LoopsFor<ByType<ComparisonLoops>>(set).of(type);
      const Tensor x = Converted(Tensor::Vector<float>(xs), type);
      const Tensor y = Converted(Tensor::Vector<float>(ys), type);
      const Tensor a = Converted(x, DType::kDouble);
      const Tensor b = Converted(y, DType::kDouble);
      const auto check = [&](ElementLoop loop, const std::function<bool(double, double)>& holds) {
        Tensor mask(DType::kBool, x.shape());
        Tensor chosen(type, x.shape());
        loop(x.bytes(), y.bytes(), nullptr, mask.bytes(), x.num_elements());
        loops.select(mask.bytes(), x.bytes(), y.bytes(), chosen.bytes(), x.num_elements());
        for (int64_t i = 0; i < x.num_elements(); ++i) {
          const bool expected = holds(a.data<double>()[i], b.data<double>()[i]);
          EXPECT_EQ(mask.data<bool>()[i], expected);
          EXPECT_TRUE(SameContents(chosen.Row(i), (expected ? x : y).Row(i)));
        }
      };
      check(loops.equal, std::equal_to());
      check(loops.not_equal, std::not_equal_to());
      check(loops.less, std::less());
      check(loops.less_equal, std::less_equal());
      check(loops.greater, std::greater());
      check(loops.greater_equal, std::greater_equal());
    }
  }
}

TEST(ElementLoopsTest, ErfcKeepsItsDigitsInTheTail) {
  std::vector<float> x(4000);
  for (size_t i = 0; i < x.size(); ++i) x[i] = -3 + 0.003F * static_cast<float>(i);
  for (const InstructionSet set : SupportedInstructionSets()) {
    std::vector<float> out(x.size());
    LoopsFor<ElementLoops>(set).erfc(x.data(), nullptr, nullptr, out.data(), std::ssize(x));
    for (size_t i = 0; i < x.size(); ++i)
      EXPECT_NEAR(out[i] / std::erfc(double{x[i]}), 1, 1e-6) << x[i];
  }
}

TEST(ElementLoopsTest, HandleSpecialValues) {
  CheckFunctions({kNan, 1, kInfinity, -kInfinity, 0, -1, 0.5, 2.5, 200, -200, 1e6, 1e-20},
                 {1, kNan, 2, 2, 0, 1, kInfinity, -kInfinity, 3, 3, 1, 1});
}

void CheckReduction(const ReduceLoops& loops, double (*combine)(double, double), int64_t rows,
                    int64_t columns) {
  std::vector<float> in = RandomFloats(rows * columns, 3);
  if (rows > 2) in[2 * columns - 1] = kNan;
  const auto plain = [&](int64_t first, int64_t length, int64_t stride) {
    double total = in[first];
    for (int64_t i = 1; i < length; ++i) total = combine(total, in[first + i * stride]);
    return total;
  };
  std::vector<float> out(rows + 1, kUntouched);
  loops.rows(in.data(), out.data(), rows, columns);
  EXPECT_EQ(out.back(), kUntouched);
  for (int64_t r = 0; r < rows; ++r) {
    EXPECT_TRUE(IsClose(out[r], plain(r * columns, columns, 1), 1e-4)) << columns;
  }
  out.assign(columns + 1, kUntouched);
  loops.columns(in.data(), out.data(), columns, rows, columns);
  EXPECT_EQ(out.back(), kUntouched);
  for (int64_t c = 0; c < columns; ++c) {
    EXPECT_TRUE(IsClose(out[c], plain(c, rows, columns), 1e-4)) << columns;
  }
}

TEST(ReductionLoopsTest, MatchPlainLoops) {
  for (const InstructionSet set : SupportedInstructionSets()) {
    const auto& loops = LoopsFor<ReductionLoops>(set);
    for (const int64_t columns : kSizes) {
      for (const int64_t rows : {1, 5}) {
        CheckReduction(loops.sum, Sum, rows, columns);
        CheckReduction(loops.max, Largest, rows, columns);
        CheckReduction(loops.min, Smallest, rows, columns);
      }
    }
  }
}

TEST(ReductionLoopsTest, LayerNormMatchesItsFormula) {
  constexpr int64_t kRows = 3;
  constexpr float kEpsilon = 0.1F;
  for (const InstructionSet set : SupportedInstructionSets()) {
    for (const int64_t length : kSizes) {
      const std::vector<float> in = RandomFloats(kRows * length, 4);
      const std::vector<float> scale = RandomFloats(length, 5);
      const std::vector<float> offset = RandomFloats(length, 6);
      std::vector<float> out = in;
      LoopsFor<ReductionLoops>(set).layer_norm(out.data(), scale.data(), offset.data(), kEpsilon,
                                               out.data(), kRows, length);
      for (int64_t start = 0; start < kRows * length; start += length) {
        double mean = 0;
        double variance = 0;
        for (int64_t i = 0; i < length; ++i) mean += double{in[start + i]} / length;
        for (int64_t i = 0; i < length; ++i) variance += std::pow(in[start + i] - mean, 2) / length;
        for (int64_t i = 0; i < length; ++i) {
          const double normal = (in[start + i] - mean) / std::sqrt(variance + kEpsilon);
          EXPECT_NEAR(out[start + i], normal * scale[i] + offset[i], 1e-4) << length;
        }
      }
    }
  }
}

TEST(MergedLoopsTest, GiveTheBitsOfTheirTwoSteps) {
  constexpr int64_t kCount = 37;
  const std::vector<float> x = RandomFloats(kCount, 1);
  const std::vector<float> y = RandomFloats(kCount, 2);
  const std::vector<float> z = RandomFloats(kCount, 3);
  for (const InstructionSet set : SupportedInstructionSets()) {
    const auto& loops = LoopsFor<ElementLoops>(set);
    const auto merged = [&](ElementLoop first, ElementLoop second,
                            OtherOperand other = OtherOperand::kOnTheRight) {
      return LoopsFor<MergedLoops>(set).of(first, second, other).loop;
    };
    const auto expect_steps = [&](ElementLoop both, ElementLoop first, ElementLoop second,
                                  const std::vector<float>& other) {
      std::vector<float> expected(kCount);
      first(x.data(), y.data(), z.data(), expected.data(), kCount);
      second(expected.data(), other.data(), nullptr, expected.data(), kCount);
      std::vector<float> actual(kCount);
      both(x.data(), y.data(), z.data(), actual.data(), kCount);
      EXPECT_EQ(actual, expected);
    };
    EXPECT_EQ(merged(loops.divide, loops.add), nullptr);
    EXPECT_EQ(merged(loops.add, loops.subtract), nullptr);
    for (const ElementLoop first : {loops.add, loops.subtract, loops.multiply}) {
      for (const ElementLoop second : {loops.add, loops.multiply}) {
        expect_steps(merged(first, second), first, second, z);
      }
    }
    expect_steps(merged(loops.minimum, loops.maximum), loops.minimum, loops.maximum, z);
    expect_steps(merged(loops.maximum, loops.minimum), loops.maximum, loops.minimum, z);
    EXPECT_EQ(merged(loops.minimum, loops.maximum, OtherOperand::kOnTheLeft), nullptr);
    const ElementLoop scaled = merged(loops.subtract, loops.multiply);
    expect_steps(merged(scaled, loops.add, OtherOperand::kSharedY), scaled, loops.add, y);
    EXPECT_EQ(merged(scaled, loops.add), nullptr);
  }
}

TEST(MergedLoopsTest, SumTermsInOrderIntoOneOfThem) {
  constexpr int64_t kCount = 150;
  constexpr int64_t kBegin = 3;
  for (const InstructionSet set : SupportedInstructionSets()) {
    const std::vector<float> x = RandomFloats(kCount, 1);
    std::vector<float> y = RandomFloats(kCount, 2);
    std::vector<float> expected = y;
    for (int64_t i = kBegin; i < kCount - 1; ++i) expected[i] = x[i] + y[i] + x[i] + y[i];
    const void* terms[] = {x.data(), y.data(), x.data(), y.data()};
    LoopsFor<MergedLoops>(set).sum_floats(terms, 4, kBegin, kCount - 1, y.data());
    EXPECT_EQ(y, expected);
  }
}

}  // namespace
}  // namespace runnel::simd
