#include "core/compiler/dimension_rules.h"

#include <algorithm>
#include <ranges>
#include <string_view>
#include <unordered_map>

#include "core/compiler/shape_arithmetic.h"

namespace runnel::ir {
namespace {

// What a rule sees of a node whose shape rule has accepted it, and whose output 0 has a rank.
class Operands {
 public:
  Operands(Module& module, Node& node) : module_(module), node_(node) {}

  Symbols& symbols() const { return module_.symbols(); }
  const AttrValue& attr(std::string_view name) const { return (*node_.attrs)[name]; }
  int count() const { return static_cast<int>(node_.inputs.size()); }
  int output_rank() const { return node_.outputs[0]->shape.rank(); }
  // -1 if unknown.
  int rank(int input) const { return node_.inputs[input]->shape.rank(); }
  // Empty if the rank is unknown.
  Dims dims(int input) const { return symbols().DimsOf(*node_.inputs[input]); }

  // Empty unless the input is a ShapeValue.
  Dims elements(int input) const {
    std::optional<ShapeValue> value = ShapeValueOf(symbols(), *node_.inputs[input]);
    return value ? std::move(value->elements) : Dims();
  }

  // The elements of a short constant.
  std::optional<Shape> numbers(int input) const {
    const Tensor* constant = node_.inputs[input]->constant;
    if (constant == nullptr || !kIndexTypes.contains(constant->dtype()) ||
        constant->num_elements() > int64_t{2} * kMaxRank) {
      return std::nullopt;
    }
    return IntsAsShape(*constant);
  }

  // The one number in a constant, as an axis of a tensor of `rank`.
  std::optional<int> axis(int input, int rank) const {
    const std::optional<Shape> given = numbers(input);
    if (!given || given->size() != 1) return std::nullopt;
    const StatusOr<int> axis = CanonicalAxis((*given)[0], rank);
    return axis.ok() ? std::optional(*axis) : std::nullopt;
  }

  // The size that two sizes broadcast to. Where the sizes are those of two feeds, and every run
  // gets here, broadcasting is far less likely than that the feeds agree.
  Dim Broadcast(const Dim& a, const Dim& b) const {
    if (a.number() == 1) return b;
    if (b.number() == 1 || a.IsSameAs(b) || a.number()) return a;
    if (b.number()) return b;
    const bool may_assume =
        module_.measures_shapes() && node_.parent->owner == nullptr && node_.guard == nullptr;
    return may_assume && symbols().AssumeEqual(a, b) ? a : Dim();
  }

  Dims Broadcast(Dims a, Dims b) const {
    if (a.size() < b.size()) std::swap(a, b);
    for (size_t i = 1; i <= b.size(); ++i)
      a[a.size() - i] = Broadcast(a[a.size() - i], b[b.size() - i]);
    return a;
  }

 private:
  Module& module_;
  Node& node_;
};

// Each rule gives the dimensions of output 0, or none.

template <int kInput>
Dims LikeInput(const Operands& op) {
  return op.dims(kInput);
}

Dims Broadcast(const Operands& op) {
  Dims dims;
  for (int i = 0; i < op.count(); ++i) {
    if (op.rank(i) < 0) return {};
    dims = op.Broadcast(std::move(dims), op.dims(i));
  }
  return dims;
}

Dims Equality(const Operands& op) {
  return op.attr("incompatible_shape_error").AsBool() ? Broadcast(op) : Dims();
}

// An element that may be negative may stand for something other than a size.
template <int kInput>
Dims SpelledBy(const Operands& op) {
  Dims dims = op.elements(kInput);
  std::ranges::replace_if(dims, std::not_fn(&Dim::IsNonNegative), Dim());
  return dims;
}

// Beside a zero, a -1 means something else than the quotient of the numbers of elements.
Dims Reshape(const Operands& op) {
  Dims dims = SpelledBy<1>(op);
  const Dims target = op.elements(1);
  const auto open = std::ranges::find(target, std::optional<int64_t>(-1), &Dim::number);
  if (open == target.end() || op.rank(0) < 0) return dims;
  Dim& rest = dims[open - target.begin()] = Dim(1);
  const Dim given = ProductOf(dims);
  rest = ProductOf(op.dims(0)).DividedExactlyBy(given);
  if (rest.is_known() && !op.symbols().AssumePositive(given)) rest = {};
  return dims;
}

Dims ExpandDims(const Operands& op) {
  const std::optional<int> axis = op.axis(1, op.rank(0) + 1);
  if (!axis) return {};
  Dims dims = op.dims(0);
  dims.insert(dims.begin() + *axis, Dim(1));
  return dims;
}

// Drops the listed axes, or else sets them to 1.
Dims Without(const Dims& dims, std::span<const int64_t> axes, bool keeps_ones) {
  std::vector<bool> is_listed(dims.size());
  for (const int64_t given : axes) {
    const StatusOr<int> axis = CanonicalAxis(given, static_cast<int>(dims.size()));
    if (!axis.ok()) return {};
    is_listed[*axis] = true;
  }
  Dims rest;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (!is_listed[axis] || keeps_ones) rest.push_back(is_listed[axis] ? Dim(1) : dims[axis]);
  }
  return rest;
}

Dims Squeeze(const Operands& op) {
  return Without(op.dims(0), op.attr("squeeze_dims").AsInts(), /*keeps_ones=*/false);
}

Dims Unpack(const Operands& op) {
  return Without(op.dims(0), Shape{op.attr("axis").AsInt()}, /*keeps_ones=*/false);
}

Dims Reduction(const Operands& op) {
  const std::optional<Shape> axes = op.numbers(1);
  return axes ? Without(op.dims(0), *axes, op.attr("keep_dims").AsBool()) : Dims();
}

Dims Transpose(const Operands& op) {
  const Dims input = op.dims(0);
  Dims dims;
  for (const int64_t axis : op.numbers(1).value_or(Shape()))
    dims.push_back(axis >= 0 && axis < std::ssize(input) ? input[axis] : Dim());
  return dims;
}

Dims MatMul(const Operands& op) {
  if (op.rank(0) < 2 || op.rank(1) < 2) return {};
  const auto take_outer = [](Dims& dims, bool is_last) {
    Dim outer = dims[dims.size() - (is_last ? 1 : 2)];
    dims.resize(dims.size() - 2);
    return outer;
  };
  Dims left = op.dims(0);
  Dims right = op.dims(1);
  const Dim rows = take_outer(left, op.attr("transpose_a").AsBool() || op.attr("adj_x").AsBool());
  const Dim columns =
      take_outer(right, !op.attr("transpose_b").AsBool() && !op.attr("adj_y").AsBool());
  Dims dims = op.Broadcast(std::move(left), std::move(right));
  dims.insert(dims.end(), {rows, columns});
  return dims;
}

// Follows the letters of an equation that has neither an ellipsis nor spaces.
Dims Einsum(const Operands& op) {
  std::string letters = op.attr("equation").AsString();
  std::erase(letters, ',');
  Dims sizes;
  for (int i = 0; i < op.count(); ++i) {
    if (op.rank(i) < 0) return {};
    std::ranges::move(op.dims(i), std::back_inserter(sizes));
  }
  if (letters.find_first_of(". ") != std::string::npos || letters.find("->") != sizes.size())
    return {};
  Dims dims;
  for (const char letter : letters.substr(sizes.size() + 2))
    dims.push_back(letters.find(letter) < sizes.size() ? sizes[letters.find(letter)] : Dim());
  return dims;
}

// Convolutions, pooling and resizing keep the batch. With SAME padding, so does any axis of space
// whose stride is 1.
template <int kRank>
Dims Image(const Operands& op) {
  // Conv2D also takes several axes of batch.
  if (op.rank(0) != kRank || op.output_rank() != kRank) return {};
  Dims dims = op.dims(0);
  const std::vector<int64_t>& strides = op.attr("strides").AsInts();
  const bool is_same = op.attr("padding").AsString() == "SAME" && strides.size() == kRank;
  const int channel_axis = op.attr("data_format").AsString().starts_with("NC") ? 1 : kRank - 1;
  for (int axis = 1; axis < kRank; ++axis) {
    if (!is_same || axis == channel_axis || strides[axis] != 1) dims[axis] = {};
  }
  const auto starts_with = [&](std::string_view name, int64_t number, size_t count) {
    const std::vector<int64_t>& list = op.attr(name).AsInts();
    return std::ranges::all_of(list | std::views::take(count),
                               [&](int64_t item) { return item == number; });
  };
  const bool keeps_batch = starts_with("strides", 1, 1) && starts_with("ksize", 1, 1) &&
                           starts_with("explicit_paddings", 0, 2);
  return keeps_batch ? dims : Dims();
}

Dims Pad(const Operands& op) {
  Dims dims = op.dims(0);
  const Shape amounts = op.numbers(1).value_or(Shape());
  if (amounts.size() != 2 * dims.size()) return {};
  for (int i = 0; i < amounts.rank(); ++i) dims[i / 2] = dims[i / 2] + Dim(amounts[i]);
  return dims;
}

Dims Tile(const Operands& op) {
  Dims dims = op.dims(0);
  const Dims multiples = SpelledBy<1>(op);
  if (multiples.size() != dims.size()) return {};
  std::ranges::transform(dims, multiples, dims.begin(), std::multiplies());
  return dims;
}

Dims Concat(const Operands& op) {
  const std::optional<int> axis = op.axis(op.count() - 1, op.rank(0));
  if (!axis) return {};
  Dims dims = op.dims(0);
  for (int i = 1; i < op.count() - 1; ++i) {
    if (op.rank(i) != op.rank(0)) return {};
    const Dims part = op.dims(i);
    for (int k = 0; k < op.rank(0); ++k) {
      if (k == *axis) {
        dims[k] = dims[k] + part[k];
      } else if (!part[k].IsSameAs(dims[k])) {
        dims[k] = {};
      }
    }
  }
  return dims;
}

Dims Pack(const Operands& op) {
  const StatusOr<int> axis = CanonicalAxis(op.attr("axis").AsInt(), op.rank(0) + 1);
  if (!axis.ok()) return {};
  Dims dims = op.dims(0);
  dims.insert(dims.begin() + *axis, Dim(op.count()));
  return dims;
}

template <int kInput, int kAxis>
Dims Split(const Operands& op) {
  const std::optional<int> axis = op.axis(kAxis, op.rank(kInput));
  if (!axis) return {};
  Dims dims = op.dims(kInput);
  dims[*axis] = {};
  return dims;
}

// The indices' dimensions take the place of one axis. A variable's own are left unknown.
Dims Gather(const Operands& op) {
  const int source_rank = op.output_rank() - op.rank(1) + 1;
  const std::optional<int> axis = op.count() == 3 ? op.axis(2, source_rank) : 0;
  if (!axis || op.rank(1) < 0 || source_rank < 1 || op.attr("batch_dims").AsInt() != 0) return {};
  Dims dims = op.rank(0) == source_rank ? op.dims(0) : Dims(source_rank);
  const Dims indices = op.dims(1);
  dims.insert(dims.erase(dims.begin() + *axis), indices.begin(), indices.end());
  return dims;
}

Dims Range(const Operands& op) {
  return op.numbers(0) == Shape{0} && op.numbers(2) == Shape{1} ? SpelledBy<1>(op) : Dims();
}

// Keeps the axes that are taken whole.
Dims StridedSlice(const Operands& op) {
  constexpr int kMaxItems = 31;
  const std::optional<Shape> strides = op.numbers(3);
  if (!strides || strides->rank() > kMaxItems) return {};
  const auto has = [&](std::string_view mask, int item) {
    return ((op.attr(mask).AsInt() >> item) & 1) != 0;
  };
  int num_skipped = op.rank(0);
  for (int item = 0; item < strides->rank(); ++item) {
    if (!has("ellipsis_mask", item) && !has("new_axis_mask", item)) --num_skipped;
  }
  if (num_skipped < 0) return {};
  const Dims input = op.dims(0);
  auto next = input.begin();
  Dims dims;
  for (int item = 0; item < strides->rank(); ++item) {
    if (has("ellipsis_mask", item)) {
      for (; num_skipped > 0; --num_skipped) dims.push_back(*next++);
    } else if (has("new_axis_mask", item)) {
      dims.emplace_back(1);
    } else if (const Dim& size = *next++; !has("shrink_axis_mask", item)) {
      const bool is_whole =
          has("begin_mask", item) && has("end_mask", item) && (*strides)[item] == 1;
      dims.push_back(is_whole ? size : Dim());
    }
  }
  dims.insert(dims.end(), next, input.end());
  return dims;
}

struct Rule {
  std::string_view ops;  // Separated by spaces.
  Dims (*apply)(const Operands& op);
  bool is_for_all_outputs = false;
};

constexpr Rule kRules[] = {
    {"AddN BiasAdd BiasAddV1 Cumprod Cumsum EnsureShape FusedBatchNorm FusedBatchNormV2 "
     "FusedBatchNormV3 LogSoftmax MaxPool3DGrad MaxPoolGrad ReverseV2 Roll Softmax "
     "XlaDynamicUpdateSlice",
     LikeInput<0>},
    {"FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3 Select", LikeInput<1>},
    {"SelectV2", Broadcast},
    {"Equal NotEqual", Equality},
    {"AvgPool3DGrad AvgPoolGrad Conv2DBackpropInput Conv3DBackpropInputV2 "
     "DepthwiseConv2dNativeBackpropInput Fill StridedSliceGrad",
     SpelledBy<0>},
    {"BroadcastTo", SpelledBy<1>},
    {"Slice XlaDynamicSlice", SpelledBy<2>},
    {"Reshape", Reshape},
    {"ExpandDims", ExpandDims},
    {"Squeeze", Squeeze},
    {"All Any Max Mean Min Prod Sum", Reduction},
    {"Transpose", Transpose},
    {"MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3", MatMul},
    {"Einsum", Einsum},
    {"AvgPool Conv2D DepthToSpace DepthwiseConv2dNative MaxPool ResizeBicubic ResizeBilinear "
     "ResizeBilinearGrad ResizeNearestNeighbor ResizeNearestNeighborGrad SpaceToDepth",
     Image<4>},
    {"AvgPool3D Conv3D MaxPool3D", Image<5>},
    {"MirrorPad Pad PadV2", Pad},
    {"Tile", Tile},
    {"ConcatV2", Concat},
    {"Pack", Pack},
    {"Unpack", Unpack, true},
    {"Split", Split<1, 0>, true},
    {"SplitV", Split<0, 2>, true},
    {"Gather GatherV2 ResourceGather", Gather},
    {"Range", Range},
    {"StridedSlice", StridedSlice},
};

Rule RuleFor(const Op& op) {
  static const auto* const by_name = [] {
    auto* rules = new std::unordered_map<std::string_view, Rule>;
    for (const Rule& rule : kRules) {
      for (const auto name : std::views::split(rule.ops, ' '))
        rules->emplace(std::string_view(name.begin(), name.end()), rule);
    }
    return rules;
  }();
  const ShapeRule shape_rule = op.entry->shape;
  if (shape_rule == UnchangedShape || shape_rule == SharedShape) return {.apply = LikeInput<0>};
  if (shape_rule == BroadcastShape) return {.apply = Broadcast};
  if (shape_rule == ShapeFromFirstInput) return {.apply = SpelledBy<0>};
  const auto found = by_name->find(op.name());
  return found != by_name->end() ? found->second : Rule{};
}

}  // namespace

void InferDims(Module& module, Node& node) {
  if (node.outputs.empty()) return;
  const PartialShape& first = node.outputs[0]->shape;
  if (!first.has_rank() || first.IsFullyKnown()) return;
  const Rule rule = RuleFor(*node.op);
  if (rule.apply == nullptr) return;
  const Dims dims = rule.apply({module, node});
  for (Value* output :
       std::span(node.outputs).first(rule.is_for_all_outputs ? node.outputs.size() : 1))
    Symbols::Refine(*output, dims);
}

bool IsSafeReshape(Module& module, Node& node) {
  const bool is_reshape = node.IsOp("Reshape");
  if ((!is_reshape && !node.IsOp("Squeeze") && !node.IsOp("ExpandDims")) || node.has_shape_error)
    return false;
  ResolveInputs(node);
  const Operands op(module, node);
  if (op.rank(0) < 0 || op.output_rank() < 0 || op.output_rank() >= kMaxRank) return false;
  if (op.count() == 1 || node.inputs[1]->constant != nullptr) {
    if (node.inputs[0]->shape.IsFullyKnown() || node.IsOp("ExpandDims")) return true;
  }
  const Dim size = ProductOf(op.dims(0));
  if (is_reshape) {
    return op.rank(1) == 1 && IsDecided(*node.inputs[1]) && ProductOf(Reshape(op)).IsSameAs(size);
  }
  return node.IsOp("Squeeze") && size.number() != 0 && ProductOf(Squeeze(op)).IsSameAs(size);
}

bool IsSafeBroadcast(Module& module, Node& node) {
  if (!node.IsOp("BroadcastTo") || node.has_shape_error) return false;
  ResolveInputs(node);
  const Operands op(module, node);
  if (op.rank(0) < 0 || op.rank(1) != 1 || !IsDecided(*node.inputs[1])) return false;
  const Dims source = op.dims(0);
  const Dims target = op.elements(1);
  const auto fits = [](const Dim& from, const Dim& to) {
    return from.number() == 1 || from.IsSameAs(to);
  };
  return std::ssize(target) == op.output_rank() && source.size() <= target.size() &&
         std::ranges::all_of(target, &Dim::IsNonNegative) &&
         std::equal(source.rbegin(), source.rend(), target.rbegin(), fits);
}

}  // namespace runnel::ir
