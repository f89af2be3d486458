// The Inplace ops, which change rows of a tensor. Here they give a copy and leave their input.
#include "core/op/op.h"
#include "kernels/common/arguments/index_values.h"

namespace runnel {
namespace {

enum class Change : uint8_t { kUpdate, kAdd, kSub };

// Row numbers wrap around.
Value RowTuples(Builder& builder, Value tensor, Value rows) {
  const Value count = Apply("Maximum", {DimOf(tensor, builder.Int(0)), builder.Int(1)});
  const Value vector = Apply("EnsureShape", {rows}, {{"shape", PartialShape::OfRank(1)}});
  return Apply("ExpandDims", {Apply("FloorMod", {vector, count}), builder.Int(1)});
}

template <Change kChange>
std::vector<Value> ChangeRows(Builder& builder, std::span<const Value> inputs,
                              const AttrMap& /*attrs*/) {
  constexpr std::string_view kScatters[] = {"TensorScatterUpdate", "TensorScatterAdd",
                                            "TensorScatterSub"};
  return {Apply(kScatters[static_cast<int>(kChange)],
                {inputs[0], RowTuples(builder, inputs[0], inputs[1]), inputs[2]})};
}

template <Change kChange>
void RowsGradient(GradientContext& context) {
  const Value gradient = context.gradient();
  const Value tuples = RowTuples(context.builder(), context.input(0), context.input(1));
  const Value rows = Apply("GatherNd", {gradient, tuples});
  context.Set(0, kChange == Change::kUpdate
                     ? Apply("TensorScatterUpdate", {gradient, tuples, Apply("ZerosLike", {rows})})
                     : gradient);
  context.Set(2, kChange == Change::kSub ? -rows : rows);
}

template <Change kChange>
constexpr OpEntry InplaceOp(std::string_view name) {
  return {.name = name,
          .inputs = "x: T; i: int32; v: T",
          .outputs = "y: T",
          .attrs = "T: type",
          .shape = UnchangedShape,
          .expansion = ChangeRows<kChange>,
          .gradient = RowsGradient<kChange>};
}

// No op changes its input, so none needs a copy.
std::vector<Value> SameTensor(Builder& /*builder*/, std::span<const Value> inputs,
                              const AttrMap& /*attrs*/) {
  return {inputs[0]};
}

constexpr OpEntry kOps[] = {
    InplaceOp<Change::kUpdate>("InplaceUpdate"),
    InplaceOp<Change::kAdd>("InplaceAdd"),
    InplaceOp<Change::kSub>("InplaceSub"),
    {.name = "DeepCopy",
     .inputs = "x: T",
     .outputs = "y: T",
     .attrs = "T: type",
     .traits = kStateful,
     .effect = Effect::kOtherState,
     .shape = UnchangedShape,
     .expansion = SameTensor,
     .gradient = PassGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
