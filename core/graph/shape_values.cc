#include "core/graph/shape_values.h"

#include <algorithm>
#include <functional>
#include <limits>

#include "core/op/early_evaluation.h"

namespace runnel {
namespace {

using Inputs = std::span<const ShapeValue>;
using Outputs = std::optional<std::vector<ShapeValue>>;

// Forgets the elements that do not fit the type. With a larger coefficient than this, even a modest
// size would overflow int32.
ShapeValue Fitted(ShapeValue value) {
  constexpr int64_t kMaxCoefficient = 1 << 20;
  if (value.type != DType::kInt32) return value;
  for (Dim& element : value.elements) {
    const int64_t number = element.number().value_or(0);
    if (number != static_cast<int32_t>(number) || !element.HasCoefficientsWithin(kMaxCoefficient))
      element = {};
  }
  return value;
}

// For an op that only moves the elements of its arguments of type T or Tparams. Its kernel runs on
// their positions, and so tells where each goes.
Outputs Move(const Op& op, const AttrMap& attrs, Inputs inputs) {
  const std::string_view data_attr = attrs.Has("Tparams") ? "Tparams" : "T";
  Dims sources;
  std::vector<Tensor> arguments;
  for (const ArgSpec& arg : op.signature.inputs) {
    for (const ShapeValue& input : inputs.subspan(arguments.size(), arg.Length(attrs))) {
      ShapeValue argument = input;
      if (arg.type_attr == data_attr) {
        argument.type = DType::kInt32;
        for (Dim& element : argument.elements)
          sources.push_back(std::exchange(element, Dim(std::ssize(sources))));
      }
      std::optional<Tensor> tensor = argument.ToTensor();
      if (!tensor) return std::nullopt;
      arguments.push_back(*std::move(tensor));
    }
  }
  AttrMap on_positions = attrs;
  on_positions.Set(data_attr, DType::kInt32);
  const auto moved = EvaluateIfCheap(op, on_positions, std::move(arguments));
  if (!moved) return std::nullopt;
  std::vector<ShapeValue> outputs;
  for (const Tensor& positions : *moved) {
    std::optional<ShapeValue> output =
        ShapeValue::Unknown(attrs[data_attr].AsType(), positions.shape());
    if (!output) return std::nullopt;
    for (int64_t i = 0; i < positions.num_elements(); ++i)
      output->elements[i] = sources[IntAt(positions, i)];
    outputs.push_back(*std::move(output));
  }
  return outputs;
}

Outputs Convert(const Op& /*op*/, const AttrMap& attrs, Inputs inputs) {
  const DType type = attrs["DstT"].AsType();
  if (!kIndexTypes.contains(type)) return std::nullopt;
  return {{Fitted({type, inputs[0].shape, inputs[0].elements})}};
}

// Prod, and All, which is a product of zeros and ones.
Outputs Multiply(const Op& /*op*/, const AttrMap& attrs, Inputs inputs) {
  const ShapeValue& x = inputs[0];
  const Dims& axes = inputs[1].elements;
  if (axes.empty()) return {{x}};
  if (x.shape.empty() || axes.size() != 1 || (axes[0].number() != 0 && axes[0].number() != -1))
    return std::nullopt;
  const Shape shape = attrs["keep_dims"].AsBool() ? Shape{1} : Shape();
  return {{Fitted({x.type, shape, {ProductOf(x.elements)}})}};
}

template <Dim (*kCombine)(const Dim&, const Dim&), bool kGivesBool = false>
Outputs Broadcast(const Op& /*op*/, const AttrMap& /*attrs*/, Inputs inputs) {
  const StatusOr<PartialShape> shape = BroadcastShapes(inputs[0].shape, inputs[1].shape);
  if (!shape.ok()) return std::nullopt;
  ShapeValue output = {kGivesBool ? DType::kBool : inputs[0].type, shape->dims()};
  const Dims& a = inputs[0].elements;
  const Dims& b = inputs[1].elements;
  for (int64_t i = 0; i < shape->num_elements(); ++i)
    output.elements.push_back(kCombine(a[a.size() == 1 ? 0 : i], b[b.size() == 1 ? 0 : i]));
  return {{Fitted(std::move(output))}};
}

Dim Plus(const Dim& a, const Dim& b) { return a + b; }
Dim Minus(const Dim& a, const Dim& b) { return a - b; }
Dim Times(const Dim& a, const Dim& b) { return a * b; }

Dim FloorQuotient(const Dim& a, const Dim& b) {
  const std::optional<int64_t> dividend = a.number();
  const int64_t divisor = b.number().value_or(0);
  if (divisor == 0 || dividend == std::numeric_limits<int64_t>::min()) return {};
  if (!dividend) return a.DividedExactlyBy(b);
  const bool rounds_down = *dividend % divisor != 0 && (*dividend < 0) != (divisor < 0);
  return Dim(*dividend / divisor - (rounds_down ? 1 : 0));
}

Dim FloorRemainder(const Dim& a, const Dim& b) { return a - FloorQuotient(a, b) * b; }

// Sizes are compared only if they differ by a number.
template <typename Comparison>
Dim Compare(const Dim& a, const Dim& b) {
  const std::optional<int64_t> difference = (a - b).number();
  return difference ? Dim(Comparison()(*difference, 0) ? 1 : 0) : Dim();
}

template <typename Comparison>
Dim FirstIf(const Dim& a, const Dim& b) {
  const std::optional<int64_t> holds = Compare<Comparison>(a, b).number();
  if (!holds) return {};
  return *holds != 0 ? a : b;
}

template <typename Comparison>
constexpr auto kComparing = Broadcast<Compare<Comparison>, /*kGivesBool=*/true>;

struct Rule {
  std::string_view op;
  Outputs (*evaluate)(const Op& op, const AttrMap& attrs, Inputs inputs);
};

constexpr Rule kRules[] = {
    {"Identity", Move},
    {"StopGradient", Move},
    {"Reshape", Move},
    {"Squeeze", Move},
    {"ExpandDims", Move},
    {"Pack", Move},
    {"Unpack", Move},
    {"Concat", Move},
    {"ConcatV2", Move},
    {"Split", Move},
    {"SplitV", Move},
    {"Slice", Move},
    {"StridedSlice", Move},
    {"Gather", Move},
    {"GatherV2", Move},
    {"ReverseV2", Move},
    {"Tile", Move},
    {"Cast", Convert},
    {"Prod", Multiply},
    {"All", Multiply},
    {"Add", Broadcast<Plus>},
    {"AddV2", Broadcast<Plus>},
    {"Sub", Broadcast<Minus>},
    {"Mul", Broadcast<Times>},
    {"LogicalAnd", Broadcast<Times>},
    {"FloorDiv", Broadcast<FloorQuotient>},
    {"FloorMod", Broadcast<FloorRemainder>},
    {"Maximum", Broadcast<FirstIf<std::greater<>>>},
    {"Minimum", Broadcast<FirstIf<std::less<>>>},
    {"Equal", kComparing<std::equal_to<>>},
    {"NotEqual", kComparing<std::not_equal_to<>>},
    {"Less", kComparing<std::less<>>},
    {"LessEqual", kComparing<std::less_equal<>>},
    {"Greater", kComparing<std::greater<>>},
    {"GreaterEqual", kComparing<std::greater_equal<>>},
};

const Rule* FindRule(std::string_view op) {
  const Rule* rule = std::ranges::find(kRules, op, &Rule::op);
  return rule != std::end(kRules) ? rule : nullptr;
}

}  // namespace

bool ShapeValue::Fits(DType type, const PartialShape& shape) {
  return (kIndexTypes.contains(type) || type == DType::kBool) && shape.rank() <= 1 &&
         shape.IsFullyKnown() && shape.num_elements() <= kMaxRank;
}

std::optional<ShapeValue> ShapeValue::Unknown(DType type, const PartialShape& shape) {
  if (!Fits(type, shape)) return std::nullopt;
  return ShapeValue{type, shape.dims(), Dims(shape.num_elements())};
}

std::optional<ShapeValue> ShapeValue::Of(const Tensor& tensor) {
  std::optional<ShapeValue> value = Unknown(tensor.dtype(), tensor.shape());
  if (!value) return std::nullopt;
  for (int64_t i = 0; i < tensor.num_elements(); ++i) {
    value->elements[i] =
        Dim(tensor.dtype() == DType::kBool ? static_cast<int64_t>(tensor.data<bool>()[i])
                                           : IntAt(tensor, i));
  }
  return value;
}

std::optional<Tensor> ShapeValue::ToTensor() const {
  Shape numbers;
  for (const std::optional<int64_t>& number : Numbers()) {
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  if (type != DType::kBool) return IntTensor(type, shape, numbers);
  Tensor truths(type, shape);
  std::ranges::transform(numbers, truths.data<bool>(), [](int64_t number) { return number != 0; });
  return truths;
}

std::vector<std::optional<int64_t>> ShapeValue::Numbers() const {
  std::vector<std::optional<int64_t>> numbers(elements.size());
  std::ranges::transform(elements, numbers.begin(), &Dim::number);
  return numbers;
}

ShapeValue Measure(std::string_view op, std::span<const Dim> dims, DType type) {
  if (op == "Rank") return {type, {}, {Dim(std::ssize(dims))}};
  if (op == "Size") return Fitted({type, {}, {ProductOf(dims)}});
  return Fitted({type, {std::ssize(dims)}, {dims.begin(), dims.end()}});
}

bool IsShapeArithmetic(std::string_view op) { return FindRule(op) != nullptr; }

std::optional<std::vector<ShapeValue>> EvaluateShapeValues(const Op& op, const AttrMap& attrs,
                                                           std::span<const ShapeValue> inputs) {
  const Rule* rule = FindRule(op.name());
  return rule != nullptr ? rule->evaluate(op, attrs, inputs) : std::nullopt;
}

}  // namespace runnel
