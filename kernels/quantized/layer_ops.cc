// The layers of 8-bit graphs. Each one settles its ranges, and leaves the work to an integer op.
#include <algorithm>
#include <cmath>
#include <limits>

#include "core/op/op.h"
#include "kernels/nn/input_shaped.h"
#include "kernels/nn/pooling.h"
#include "kernels/nn/sliding_windows.h"
#include "kernels/quantized/levels.h"

namespace runnel {
namespace {

using Inputs = std::span<const Value>;

Value Reinterpret(Value value, DType type) { return Apply("Bitcast", {value}, {{"type", type}}); }

// _QuantizedAddends gives its operands' int32 levels, then the sum's range.
Status AddendsShape(ShapeContext& context) {
  context.set_output(0, context.input(0));
  context.set_output(1, context.input(1));
  return InferRanges(context, 2);
}

// Puts both operands on one 32-bit grid, which leaves room for many sums.
Status QuantizedAddends(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(const Range x, RangeIn(context, 2, 3));
  RN_ASSIGN_OR_RETURN(const Range y, RangeIn(context, 4, 5));
  const bool is_bias = context.attrs()["is_bias"].AsBool();
  const float limit =
      std::max({std::abs(x.min), std::abs(x.max), std::abs(y.min), std::abs(y.max)}) *
      (is_bias ? 0x1p17F : 0x1p14F);
  const Grid sum(DType::kQInt32, {-limit, limit});
  // TensorFlow's rounding differs for a bias, for a lone number, and for any other operand.
  const int lone = context.input(0).num_elements() == 1   ? 0
                   : context.input(1).num_elements() == 1 ? 1
                                                          : -1;
  for (const int i : {0, 1}) {
    const Grid grid(context.input(i).dtype(), i == 0 ? x : y);
    const int32_t zero = i == 1 && limit > 0 ? sum.Level(0) : 0;
    const double start = sum.UnclampedLevel(grid.ValueAt(0));
    const double stride = sum.UnclampedLevel(grid.ValueAt(1)) - start;
    context.set_output(i, MappedLevels(context.input(i), [&](int32_t level) {
                         if (is_bias) return sum.LevelInFloat(grid.ValueInFloat(level)) + zero;
                         if (i == lone) return sum.Level(grid.ValueAt(level));
                         return sum.levels().Clamp(start + level * stride);
                       }));
  }
  SetOutputRange(context, {-limit, limit});
  return OkStatus();
}

Value AsResult(Builder& builder, Value levels, DType type) {
  if (type == DType::kQInt32) return Reinterpret(levels, type);
  return builder.Fail(Unimplemented("the result must be qint32, but is ", type));
}

// `op` is AddV2 or BiasAdd.
std::vector<Value> SumOf(Builder& builder, std::string_view op, Inputs inputs, DType type) {
  const std::vector<Value> addends = builder.ApplyAll(
      "_QuantizedAddends", 4, {inputs.begin(), inputs.end()}, {{"is_bias", op == "BiasAdd"}});
  return {AsResult(builder, builder.Apply(op, {addends[0], addends[1]}), type), addends[2],
          addends[3]};
}

// The outputs of _CenteredLevels. Each operand has its own, so that weights are converted once.
struct Factor {
  Value levels;
  Value step;
  Value excess;
};

// multiply(x, y), which is int32, and its range.
std::vector<Value> ProductOf(Builder& builder, Inputs inputs, DType type,
                             FunctionRef<Value(const Factor&, const Factor&)> multiply) {
  const auto factor = [&](int i) {
    const DType levels = ElementSize(inputs[i].type()) == 1 ? DType::kInt16 : DType::kInt32;
    const std::vector<Value> parts =
        builder.ApplyAll("_CenteredLevels", 3, {inputs[i], inputs[2 + 2 * i], inputs[3 + 2 * i]},
                         {{"Tlevels", levels}});
    return Factor{parts[0], parts[1], parts[2]};
  };
  const Factor x = factor(0);
  const Factor y = factor(1);
  const Value max = x.step * y.step * 0x1p31;
  return {AsResult(builder, multiply(x, y), type), -max, max};
}

Value IntLevels(const Factor& factor) {
  return CastTo(factor.levels, DType::kInt32) + factor.excess;
}

Status BroadcastingShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape shape,
                      BroadcastShapes(context.input(0), context.input(1)));
  context.set_output(0, shape);
  return InferRanges(context, 2);
}

std::vector<Value> QuantizedAdd(Builder& builder, Inputs inputs, const AttrMap& attrs) {
  return SumOf(builder, "AddV2", inputs, attrs["Toutput"].AsType());
}

std::vector<Value> QuantizedMul(Builder& builder, Inputs inputs, const AttrMap& attrs) {
  return ProductOf(builder, inputs, attrs["Toutput"].AsType(),
                   [](const Factor& x, const Factor& y) { return IntLevels(x) * IntLevels(y); });
}

Status BiasAddShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape input, context.InputOfRankAtLeast(0, 2));
  RN_RETURN_IF_ERROR(CheckInputShape(context, 1, "the bias", {input.dim(-1)}));
  context.set_output(0, input);
  return InferRanges(context, 2);
}

std::vector<Value> QuantizedBiasAdd(Builder& builder, Inputs inputs, const AttrMap& attrs) {
  return SumOf(builder, "BiasAdd", inputs, attrs["out_type"].AsType());
}

Status MatMulShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape a, context.InputOfRank(0, 2));
  RN_ASSIGN_OR_RETURN(const PartialShape b, context.InputOfRank(1, 2));
  const int a_inner = context.attrs()["transpose_a"].AsBool() ? 0 : 1;
  const int b_inner = context.attrs()["transpose_b"].AsBool() ? 1 : 0;
  RN_REQUIRE(MergeDims(a.dim(a_inner), b.dim(b_inner)).ok(), "matrices of the shapes ", a, " and ",
             b, " cannot be multiplied");
  context.set_output(0, {a.dim(1 - a_inner), b.dim(1 - b_inner)});
  return InferRanges(context, 2);
}

std::vector<Value> QuantizedMatMul(Builder& builder, Inputs inputs, const AttrMap& attrs) {
  const auto oriented = [&](Value matrix, std::string_view flag) {
    return attrs[flag].AsBool() ? Apply("Transpose", {matrix, builder.Ints({1, 0})}) : matrix;
  };
  return ProductOf(builder, inputs, attrs["Toutput"].AsType(),
                   [&](const Factor& a, const Factor& b) {
                     return Apply("_LevelProduct",
                                  {oriented(a.levels, "transpose_a"),
                                   oriented(b.levels, "transpose_b"), a.excess, b.excess},
                                  {{"rank", 2}});
                   });
}

Status ConvolutionShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape filter, context.InputOfRank(1, 4));
  WindowSpec spec(context.attrs(), 4, {1, filter.dim(0), filter.dim(1), 1});
  spec.dilations = Shape(context.attrs()["dilations"].AsInts());
  RN_ASSIGN_OR_RETURN(PartialShape output, WindowCounts(spec, context.input(0)));
  output.dims().back() = filter.dim(3);
  context.set_output(0, output);
  return InferRanges(context, 2);
}

std::vector<Value> QuantizedConv2D(Builder& builder, Inputs inputs, const AttrMap& attrs) {
  const auto convolve = [&](const Factor& images, const Factor& filter) {
    const PartialShape shape = inputs[1].shape();
    if (shape.rank() != 4 || shape.num_elements() <= 0) {
      return Apply("Conv2D", {IntLevels(images), IntLevels(filter)},
                   attrs.Subset({"strides", "padding", "dilations"}));
    }
    AttrMap window = attrs.Subset({"strides", "padding"});
    window.Set("ksizes", std::vector<int64_t>{1, shape.dim(0), shape.dim(1), 1});
    window.Set("rates", attrs["dilations"]);
    const Value patches = Apply("ExtractImagePatches", {images.levels}, window);
    const Value matrix = Apply("Reshape", {filter.levels, builder.Ints({-1, shape.dim(3)})});
    return Apply("_LevelProduct", {patches, matrix, images.excess, filter.excess}, {{"rank", 4}});
  };
  return ProductOf(builder, inputs, attrs["out_type"].AsType(), convolve);
}

// `result`, and the range in the last two inputs.
std::vector<Value> WithSameRange(Builder& builder, Value result, Inputs inputs) {
  const auto as_scalar = [&](Value end) { return Apply("Reshape", {end, builder.Ints({})}); };
  return {result, as_scalar(inputs[inputs.size() - 2]), as_scalar(inputs.back())};
}

Status PoolShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape output, PooledShape(context, {}, context.input(0)));
  context.set_output(0, output);
  return InferRanges(context, 1);
}

// In double, an average that is a whole number is exact, and the others are rounded toward zero.
template <bool kAverages>
std::vector<Value> QuantizedPool(Builder& builder, Inputs inputs, const AttrMap& attrs) {
  const DType type = inputs[0].type();
  const bool fits_float = !kAverages && type != DType::kQInt32;
  const Value levels = CastTo(Reinterpret(inputs[0], StorageType(type)),
                              fits_float ? DType::kFloat : DType::kDouble);
  const Value pooled = Apply(kAverages ? "AvgPool" : "MaxPool", {levels},
                             attrs.Subset({"ksize", "strides", "padding"}));
  return WithSameRange(builder, Reinterpret(CastTo(pooled, StorageType(type)), type), inputs);
}

Status ReshapeShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape shape, context.InputAsShape(1));
  context.set_output(0, shape);
  return InferRanges(context, 2);
}

std::vector<Value> QuantizedReshape(Builder& builder, Inputs inputs, const AttrMap& /*attrs*/) {
  return WithSameRange(builder, Apply("Reshape", {inputs[0], inputs[1]}), inputs);
}

template <bool kStopsAtSix>
Status QuantizedRelu(KernelContext& context) {
  const Tensor& input = context.input(0);
  if (context.output_type(0) != input.dtype()) {
    return Unimplemented("out_type must be the input's type, ", input.dtype(), ", but is ",
                         context.output_type(0));
  }
  RN_ASSIGN_OR_RETURN(const Range range, RangeIn(context, 1, 2));
  const Grid grid(input.dtype(), range);
  const int32_t floor = grid.Level(0);
  const auto ceiling = static_cast<int32_t>(kStopsAtSix ? grid.Level(6) : grid.levels().highest);
  SetOutputRange(context, range);
  return Dispatch<kQuantizedTypes>(input.dtype(), [&]<typename T>() {
    const Tensor levels =
        Mapped<T, T>(input, [low = static_cast<T>(floor), high = static_cast<T>(ceiling)](T level) {
          return std::min(std::max(level, low), high);
        });
    context.set_output(0, levels.Reinterpreted(input.dtype(), input.shape()));
  });
}

// Takes N tensors, N minima and N maxima, and gives the tensors in one range that holds them all.
Status ToCommonRange(KernelContext& context) {
  const int count = context.num_inputs() / 3;
  const DType type = context.output_type(0);
  std::vector<Range> ranges(count);
  Range common = {0, -std::numeric_limits<float>::infinity()};
  for (int i = 0; i < count; ++i) {
    RN_ASSIGN_OR_RETURN(ranges[i], RangeIn(context, count + i, 2 * count + i));
    common = {std::min(common.min, ranges[i].min), std::max(common.max, ranges[i].max)};
  }
  if (Levels(type).lowest < 0) {
    const float limit = std::max(std::abs(common.min), std::abs(common.max));
    common = {-limit, limit};
  }
  for (int i = 0; i < count; ++i) {
    const Tensor& input = context.input(i);
    context.set_output(
        i, ranges[i] == common
               ? input
               : FromLevels(Regridded(LevelsOf(input), {type, ranges[i]}, {type, common}), type));
  }
  SetOutputRange(context, common);
  return OkStatus();
}

Status ConcatShape(ShapeContext& context) {
  const int count = context.num_inputs() / 3;
  RN_RETURN_IF_ERROR(InferRanges(context, 1 + count));
  RN_ASSIGN_OR_RETURN(const std::optional<int64_t> given_axis, context.InputAsInt(0));
  PartialShape output = context.input(1);
  if (!output.has_rank() || !given_axis) return OkStatus();
  RN_ASSIGN_OR_RETURN(const int axis, CanonicalAxis(*given_axis, output.rank()));
  for (int i = 2; i <= count; ++i)
    output.dims()[axis] = AddDims(output.dim(axis), context.input(i).dim(axis));
  context.set_output(0, output);
  return OkStatus();
}

std::vector<Value> QuantizedConcat(Builder& builder, Inputs inputs, const AttrMap& attrs) {
  const auto count = static_cast<int>(attrs["N"].AsInt());
  const std::vector<Value> common = builder.ApplyAll(
      "_QuantizedToCommonRange", count + 2, {inputs.begin() + 1, inputs.end()}, {{"N", count}});
  std::vector<Value> parts(common.begin(), common.begin() + count);
  parts.push_back(inputs[0]);
  return {builder.Apply("ConcatV2", parts), common[count], common[count + 1]};
}

constexpr OpEntry kOps[] = {
    {.name = "_QuantizedAddends",
     .inputs = "x: T1; y: T2; min_x: float; max_x: float; min_y: float; max_y: float",
     .outputs = "x_levels: int32; y_levels: int32; min: float; max: float",
     .attrs = "T1: quantizedtype; T2: quantizedtype; is_bias: bool = false",
     .shape = AddendsShape,
     .kernel = KernelFrom<QuantizedAddends>},
    {.name = "_QuantizedToCommonRange",
     .inputs = "values: N * T; mins: N * float; maxes: N * float",
     .outputs = "results: N * T; min: float; max: float",
     .attrs = "N: int >= 1; T: quantizedtype",
     .kernel = KernelFrom<ToCommonRange>},
    {.name = "QuantizedAdd",
     .inputs = "x: T1; y: T2; min_x: float; max_x: float; min_y: float; max_y: float",
     .outputs = "z: Toutput; min_z: float; max_z: float",
     .attrs = "T1: quantizedtype; T2: quantizedtype; Toutput: quantizedtype = DT_QINT32",
     .shape = BroadcastingShape,
     .expansion = QuantizedAdd},
    {.name = "QuantizedMul",
     .inputs = "x: T1; y: T2; min_x: float; max_x: float; min_y: float; max_y: float",
     .outputs = "z: Toutput; min_z: float; max_z: float",
     .attrs = "T1: quantizedtype; T2: quantizedtype; Toutput: quantizedtype = DT_QINT32",
     .shape = BroadcastingShape,
     .expansion = QuantizedMul},
    {.name = "QuantizedBiasAdd",
     .inputs = "input: T1; bias: T2; min_input: float; max_input: float; min_bias: float; "
               "max_bias: float",
     .outputs = "output: out_type; min_out: float; max_out: float",
     .attrs = "T1: quantizedtype; T2: quantizedtype; out_type: quantizedtype",
     .shape = BiasAddShape,
     .expansion = QuantizedBiasAdd},
    {.name = "QuantizedMatMul",
     .inputs = "a: T1; b: T2; min_a: float; max_a: float; min_b: float; max_b: float",
     .outputs = "out: Toutput; min_out: float; max_out: float",
     .attrs = "T1: quantizedtype; T2: quantizedtype; Toutput: quantizedtype = DT_QINT32; "
              "transpose_a: bool = false; transpose_b: bool = false; "
              "Tactivation: quantizedtype = DT_QUINT8",
     .shape = MatMulShape,
     .expansion = QuantizedMatMul},
    {.name = "QuantizedConv2D",
     .inputs = "input: Tinput; filter: Tfilter; min_input: float; max_input: float; "
               "min_filter: float; max_filter: float",
     .outputs = "output: out_type; min_output: float; max_output: float",
     .attrs = "Tinput: quantizedtype; Tfilter: quantizedtype; "
              "out_type: quantizedtype = DT_QINT32; strides: list(int); "
              "padding: {'SAME', 'VALID'}; dilations: list(int) = [1, 1, 1, 1]",
     .shape = ConvolutionShape,
     .expansion = QuantizedConv2D},
    {.name = "QuantizedMaxPool",
     .inputs = "input: T; min_input: float; max_input: float",
     .outputs = "output: T; min_output: float; max_output: float",
     .attrs = "T: quantizedtype; ksize: list(int); strides: list(int); "
              "padding: {'SAME', 'VALID'}",
     .shape = PoolShape,
     .expansion = QuantizedPool<false>},
    {.name = "QuantizedAvgPool",
     .inputs = "input: T; min_input: float; max_input: float",
     .outputs = "output: T; min_output: float; max_output: float",
     .attrs = "T: quantizedtype; ksize: list(int); strides: list(int); "
              "padding: {'SAME', 'VALID'}",
     .shape = PoolShape,
     .expansion = QuantizedPool<true>},
    {.name = "QuantizedReshape",
     .inputs = "tensor: T; shape: Tshape; input_min: float; input_max: float",
     .outputs = "output: T; output_min: float; output_max: float",
     .attrs = "T: type; Tshape: {int32, int64} = DT_INT32",
     .shape = ReshapeShape,
     .expansion = QuantizedReshape},
    {.name = "QuantizedRelu",
     .inputs = "features: Tinput; min_features: float; max_features: float",
     .outputs = "activations: out_type; min_activations: float; max_activations: float",
     .attrs = "Tinput: quantizedtype; out_type: quantizedtype = DT_QUINT8",
     .shape = UnchangedShapeAndRange,
     .kernel = KernelFrom<QuantizedRelu<false>>},
    {.name = "QuantizedRelu6",
     .inputs = "features: Tinput; min_features: float; max_features: float",
     .outputs = "activations: out_type; min_activations: float; max_activations: float",
     .attrs = "Tinput: quantizedtype; out_type: quantizedtype = DT_QUINT8",
     .shape = UnchangedShapeAndRange,
     .kernel = KernelFrom<QuantizedRelu<true>>},
    {.name = "QuantizedConcat",
     .inputs = "concat_dim: int32; values: N * T; input_mins: N * float; "
               "input_maxes: N * float",
     .outputs = "output: T; output_min: float; output_max: float",
     .attrs = "N: int >= 2; T: type",
     .dtypes = kQuantizedTypes,
     .shape = ConcatShape,
     .expansion = QuantizedConcat},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
