// Which function each element-wise op applies.
#include <algorithm>

#include "kernels/gpu/elementwise.h"
#include "kernels/gpu/map_functions.h"
#include "kernels/gpu/tensors.h"

namespace runnel::gpu {
namespace {

struct NamedFunction {
  std::string_view op;
  int function;
  int arity;
  bool gives_truth;
};

template <typename F>
constexpr NamedFunction Map(std::string_view op) {
  return {op, AllFunctions::IndexOf<F>(), kArityOf<F>, false};
}

template <typename F>
constexpr NamedFunction Test(std::string_view op) {
  return {op, AllFunctions::IndexOf<F>(), kArityOf<F>, true};
}

constexpr NamedFunction kFunctions[] = {
    Map<scalar::Plus>("Add"),
    Map<scalar::Plus>("AddV2"),
    Map<scalar::Times>("Mul"),
    Map<scalar::Larger>("Maximum"),
    Map<scalar::Smaller>("Minimum"),
    Map<scalar::Clip>("ClipByValue"),
    Map<scalar::Div>("RealDiv"),
    Map<scalar::TruncateMod>("Mod"),
    Map<scalar::Round>("Rint"),
    Map<scalar::Reciprocal>("Inv"),
    Map<scalar::ReciprocalGrad>("InvGrad"),
    Map<scalar::Swish>("_Swish"),
    Map<scalar::Gelu>("_Gelu"),
    Map<Choose>("SelectV2"),
    Map<scalar::Sub>("Sub"),
    Map<scalar::SquaredDifference>("SquaredDifference"),
    Map<scalar::Square>("Square"),
    Map<scalar::Neg>("Neg"),
    Map<scalar::Abs>("Abs"),
    Map<scalar::Sign>("Sign"),
    Map<scalar::Relu>("Relu"),
    Map<scalar::ReluGrad>("ReluGrad"),
    Map<scalar::Relu6>("Relu6"),
    Map<scalar::Relu6Grad>("Relu6Grad"),
    Map<scalar::Div>("Div"),
    Map<scalar::Reciprocal>("Reciprocal"),
    Map<scalar::Sqrt>("Sqrt"),
    Map<scalar::Rsqrt>("Rsqrt"),
    Map<scalar::Exp>("Exp"),
    Map<scalar::Log>("Log"),
    Map<scalar::Tanh>("Tanh"),
    Map<scalar::TanhGrad>("TanhGrad"),
    Map<scalar::Sigmoid>("Sigmoid"),
    Map<scalar::SigmoidGrad>("SigmoidGrad"),
    Map<scalar::Erf>("Erf"),
    Map<scalar::LeakyRelu>("LeakyRelu"),
    Map<scalar::LeakyReluGrad>("LeakyReluGrad"),
    Map<scalar::Floor>("Floor"),
    Map<scalar::Ceil>("Ceil"),
    Map<scalar::Round>("Round"),
    Map<scalar::Pow>("Pow"),
    Map<scalar::MulNoNan>("MulNoNan"),
    Map<scalar::DivNoNan>("DivNoNan"),
    Map<scalar::Xdivy>("Xdivy"),
    Map<scalar::FloorDiv>("FloorDiv"),
    Map<scalar::FloorMod>("FloorMod"),
    Map<scalar::TruncateDiv>("TruncateDiv"),
    Map<scalar::TruncateMod>("TruncateMod"),
    Map<scalar::ReciprocalGrad>("ReciprocalGrad"),
    Map<scalar::SqrtGrad>("SqrtGrad"),
    Map<scalar::RsqrtGrad>("RsqrtGrad"),
    Map<scalar::Expm1>("Expm1"),
    Map<scalar::Log1p>("Log1p"),
    Map<scalar::Xlogy>("Xlogy"),
    Map<scalar::Xlog1py>("Xlog1py"),
    Map<scalar::Sin>("Sin"),
    Map<scalar::Cos>("Cos"),
    Map<scalar::Tan>("Tan"),
    Map<scalar::Asin>("Asin"),
    Map<scalar::Acos>("Acos"),
    Map<scalar::Atan>("Atan"),
    Map<scalar::Atan2>("Atan2"),
    Map<scalar::Sinh>("Sinh"),
    Map<scalar::Cosh>("Cosh"),
    Map<scalar::Asinh>("Asinh"),
    Map<scalar::Acosh>("Acosh"),
    Map<scalar::Atanh>("Atanh"),
    Map<scalar::Erfc>("Erfc"),
    Map<scalar::Elu>("Elu"),
    Map<scalar::EluGrad>("EluGrad"),
    Map<scalar::Selu>("Selu"),
    Map<scalar::SeluGrad>("SeluGrad"),
    Map<scalar::Softplus>("Softplus"),
    Map<scalar::SoftplusGrad>("SoftplusGrad"),
    Map<scalar::Softsign>("Softsign"),
    Map<scalar::SoftsignGrad>("SoftsignGrad"),
    Test<std::equal_to<>>("Equal"),
    Test<std::not_equal_to<>>("NotEqual"),
    Test<std::less<>>("Less"),
    Test<std::less_equal<>>("LessEqual"),
    Test<std::greater<>>("Greater"),
    Test<std::greater_equal<>>("GreaterEqual"),
    Test<std::logical_and<>>("LogicalAnd"),
    Test<std::logical_or<>>("LogicalOr"),
    Test<std::logical_not<>>("LogicalNot"),
    Test<IsNan>("IsNan"),
    Test<IsInf>("IsInf"),
    Test<IsFinite>("IsFinite"),
};

MapStep::Domain DomainOf(DTypeSet types) {
  if (!(types & kFloats).empty()) return MapStep::Domain::kFloat;
  return types == DTypeSet{DType::kBool} ? MapStep::Domain::kEither : MapStep::Domain::kInteger;
}

std::optional<MapStep> CastStep(const AttrMap& attrs) {
  const DType from = attrs["SrcT"].AsType();
  const DType to = attrs["DstT"].AsType();
  const bool truncates =
      attrs["Truncate"].AsBool() && from == DType::kFloat && kHalfTypes.contains(to);
  if (!kMapTypes.contains(from) || !kMapTypes.contains(to) || truncates) return std::nullopt;
  const bool tests = from == DType::kBool || to == DType::kBool;
  return MapStep{
      .function = tests ? AllFunctions::IndexOf<IsNonZero>() : AllFunctions::IndexOf<Unchanged>(),
      .domain = DomainOf({from, to}),
      .result_type = to};
}

}  // namespace

std::optional<MapStep> StepFor(std::string_view op, const AttrMap& attrs) {
  if (op == "Cast") return CastStep(attrs);
  const auto* named = std::ranges::find(kFunctions, op, &NamedFunction::op);
  if (named == std::end(kFunctions)) return std::nullopt;
  const DType type = attrs.Has("T") ? attrs["T"].AsType() : DType::kBool;
  const bool has_function = kFloats.contains(type) || named->function < IntegerFunctions::kSize;
  const AttrValue* must_broadcast = attrs.Find("incompatible_shape_error");
  if (!kMapTypes.contains(type) || !has_function ||
      (must_broadcast != nullptr && !must_broadcast->AsBool())) {
    return std::nullopt;
  }
  return MapStep{.function = attrs["approximate"].AsBool()
                                 ? AllFunctions::IndexOf<scalar::ApproximateGelu>()
                                 : named->function,
                 .arity = named->arity,
                 .domain = DomainOf({type}),
                 .result_type = named->gives_truth ? DType::kBool : type};
}

}  // namespace runnel::gpu
