// Finds the matrices of fused attention in its operands, and runs it.
#include <algorithm>
#include <numeric>

#include "kernels/common/movement/strided_copy.h"
#include "kernels/gpu/library/attention.h"
#include "kernels/gpu/library/direct.h"
#include "kernels/gpu/library/solve.h"

namespace runnel::gpu {
namespace {

using enum AttentionForm::Operand;

constexpr std::string_view kOrderAttrs[] = {"query_order", "key_order", "value_order",
                                            "output_order"};
constexpr int kBiasInput = 3;
constexpr int64_t kNoLabel = -1;

// The labels of the outer and inner batch axes, the rows and the columns.
using Roles = std::array<int64_t, 4>;

// Those of a tensor whose axes come in that order, and which may lack batch axes.
Roles RolesOf(const Shape& labels) {
  Roles roles = {kNoLabel, kNoLabel, kNoLabel, kNoLabel};
  std::ranges::copy_backward(labels, roles.end());
  return roles;
}

// The order that `given` stands for at this rank.
StatusOr<Shape> Permutation(const std::vector<int64_t>& given, int rank) {
  Shape order = Shape::Filled(rank, 0);
  std::iota(order.begin(), order.end(), 0);
  if (given.empty()) return order;
  RN_REQUIRE(std::ranges::is_permutation(given, order), "a transposition does not fit rank ", rank);
  return Shape(given);
}

Shape Permuted(const Shape& values, const Shape& order) {
  Shape permuted;
  for (const int64_t axis : order) permuted.push_back(values[static_cast<int>(axis)]);
  return permuted;
}

// Undoes Permuted.
Shape Restored(const Shape& values, const Shape& order) {
  Shape restored = values;
  for (int i = 0; i < order.rank(); ++i) restored[static_cast<int>(order[i])] = values[i];
  return restored;
}

// The matrices in a dense tensor whose axes have these labels. An axis of size 1 is broadcast.
StatusOr<HeadMatrices> MatricesIn(const Shape& dims, const Shape& labels, const Roles& roles) {
  const Shape dense = dims.Strides();
  int64_t strides[4] = {};
  for (int axis = 0; axis < dims.rank(); ++axis) {
    const auto* role = std::ranges::find(roles, labels[axis]);
    RN_REQUIRE(std::ranges::count(roles, labels[axis]) == 1 &&
                   std::ranges::count(labels, labels[axis]) == 1,
               "an axis of ", dims, " has no part in attention");
    strides[role - roles.begin()] = dims[axis] == 1 ? 0 : dense[axis];
  }
  RN_REQUIRE(std::ranges::count(labels, roles[2]) == 1 && labels.back() == roles[3], "the rows of ",
             dims, " are not contiguous");
  return HeadMatrices{nullptr, {strides[0], strides[1]}, strides[2], strides[3]};
}

StatusOr<int> SupportedDepth(int64_t depth) {
  RN_REQUIRE(depth > 0 && depth <= AttentionProblem::kMaxDepth &&
                 depth % AttentionProblem::kDepthStep == 0,
             "there is no kernel for a depth of ", depth);
  return static_cast<int>(depth);
}

class AttentionKernel final : public Kernel {
 public:
  Status Init(const KernelSetup& setup) override {
    RN_ASSIGN_OR_RETURN(form_, AttentionForm::Read(setup.attrs));
    return OkStatus();
  }

  Status Run(KernelContext& context) const override {
    std::vector<PartialShape> shapes(context.num_inputs());
    for (int i = 0; i < context.num_inputs(); ++i) shapes[i] = context.input(i).shape();
    AttentionProblem problem = {.type = context.output_type(0),
                                .allows_tf32 = form_.allows_tf32 || context.device().allows_tf32()};
    RN_ASSIGN_OR_RETURN(const Shape shape, form_.Plan(shapes, problem));
    if (shape.num_elements() == 0 || problem.keys == 0) {
      context.AllocateZeros(0, shape);
      return OkStatus();
    }
    const Tensor operands[] = {Aligned(context.input(kQuery)), Aligned(context.input(kKey)),
                               Aligned(context.input(kValue))};
    problem.query.data = Address(operands[kQuery]);
    problem.key.data = Address(operands[kKey]);
    problem.value.data = Address(operands[kValue]);
    if (context.num_inputs() > kBiasInput) problem.bias.data = Address(context.input(kBiasInput));
    problem.output.data = Address(context.Allocate(0, shape));
    direct::Solve(context.device(), problem);
    return OkStatus();
  }

 private:
  AttentionForm form_;
};

constexpr OpEntry kOps[] = {
    {.name = "_Attention",
     .inputs = "query: T; key: T; value: T; bias: N * T",
     .outputs = "output: T",
     .attrs =
         "T: type; N: int >= 0; scores_equation: string; mix_equation: string; "
         "scale: float = 1; query_order: list(int) = []; key_order: list(int) = []; "
         "value_order: list(int) = []; output_order: list(int) = []; allows_tf32: bool = false"},
};
RN_REGISTER_OPS(kOps);

constexpr DeviceKernelEntry kKernels[] = {
    {.ops = "_Attention", .dtypes = kLibraryTypes, .kernel = KernelOf<AttentionKernel>},
};
RN_REGISTER_DEVICE_KERNELS(kKernels);

}  // namespace

StatusOr<AttentionForm> AttentionForm::Read(const AttrMap& attrs) {
  AttentionForm form = {.scale = attrs["scale"].AsFloat(),
                        .allows_tf32 = attrs["allows_tf32"].AsBool()};
  RN_ASSIGN_OR_RETURN(form.scores_equation,
                      EinsumEquation::Parse(attrs["scores_equation"].AsString(), 2));
  RN_ASSIGN_OR_RETURN(form.mix_equation,
                      EinsumEquation::Parse(attrs["mix_equation"].AsString(), 2));
  for (size_t i = 0; i < form.orders.size(); ++i) form.orders[i] = attrs[kOrderAttrs[i]].AsInts();
  return form;
}

AttrMap AttentionForm::ToAttrs() const {
  AttrMap attrs = {{"allows_tf32", allows_tf32},
                   {"scores_equation", scores_equation.ToString()},
                   {"mix_equation", mix_equation.ToString()},
                   {"scale", scale}};
  for (size_t i = 0; i < orders.size(); ++i) attrs.Set(kOrderAttrs[i], orders[i]);
  return attrs;
}

StatusOr<Shape> AttentionForm::Plan(std::span<const PartialShape> inputs,
                                    AttentionProblem& problem) const {
  RN_REQUIRE(
      inputs.size() <= kBiasInput + 1 && std::ranges::all_of(inputs, &PartialShape::has_rank),
      "attention takes operands of known rank, and at most one bias");
  Shape order[3];
  PartialShape seen[3];  // By the equations.
  for (const int i : {kQuery, kKey, kValue}) {
    RN_REQUIRE(inputs[i].rank() >= 2, "the operand ", inputs[i], " holds no matrices");
    RN_ASSIGN_OR_RETURN(order[i], Permutation(orders[i], inputs[i].rank()));
    seen[i] = Permuted(inputs[i].dims(), order[i]);
  }

  RN_ASSIGN_OR_RETURN(const LabeledEquation scores,
                      LabeledEquation::Bind(scores_equation, std::span(seen, 2)));
  const int rank = scores.output.rank();
  const Shape bias = inputs.size() > kBiasInput ? inputs[kBiasInput].dims() : Shape();
  RN_REQUIRE(rank >= 2 && rank <= 4 && bias.rank() <= rank, "the scores must have 2 to 4 axes");
  const Shape query_labels = Restored(scores.inputs[0], order[kQuery]);
  const int64_t depth = query_labels.back();
  Roles roles = RolesOf(scores.output);
  RN_REQUIRE(std::ranges::count(roles, depth) == 0, "the rows of the queries are not contiguous");
  RN_ASSIGN_OR_RETURN(problem.query, MatricesIn(inputs[kQuery].dims(), query_labels,
                                                {roles[0], roles[1], roles[2], depth}));
  RN_ASSIGN_OR_RETURN(problem.key,
                      MatricesIn(inputs[kKey].dims(), Restored(scores.inputs[1], order[kKey]),
                                 {roles[0], roles[1], roles[3], depth}));
  RN_ASSIGN_OR_RETURN(problem.key_depth, SupportedDepth(scores.SizesOf({depth})[0]));
  const Shape bias_strides = Layout::Broadcast(bias, 4).strides;
  problem.bias = {nullptr, {bias_strides[0], bias_strides[1]}, bias_strides[2], bias_strides[3]};

  RN_ASSIGN_OR_RETURN(const PartialShape shares,
                      BroadcastShapes(scores.SizesOf(scores.output), bias));
  const PartialShape factors[] = {shares, seen[kValue]};
  RN_ASSIGN_OR_RETURN(const LabeledEquation mix, LabeledEquation::Bind(mix_equation, factors));
  const Shape value_labels = Restored(mix.inputs[1], order[kValue]);
  const int64_t column = value_labels.back();
  roles = RolesOf(mix.inputs[0]);
  RN_REQUIRE(std::ranges::count(roles, column) == 0 && mix.output.rank() == rank,
             "the second product does not mix contiguous values");
  RN_ASSIGN_OR_RETURN(problem.value, MatricesIn(inputs[kValue].dims(), value_labels,
                                                {roles[0], roles[1], roles[3], column}));
  RN_ASSIGN_OR_RETURN(problem.value_depth, SupportedDepth(mix.SizesOf({column})[0]));
  RN_ASSIGN_OR_RETURN(const Shape output_order, Permutation(orders[kOutput], rank));
  const Shape output_labels = Permuted(mix.output, output_order);
  Shape shape = mix.SizesOf(output_labels);
  RN_ASSIGN_OR_RETURN(problem.output,
                      MatricesIn(shape, output_labels, {roles[0], roles[1], roles[2], column}));

  const auto size = [&](int role) {
    return roles[role] == kNoLabel ? 1 : mix.SizesOf({roles[role]})[0];
  };
  problem.batch[0] = size(0);
  problem.batch[1] = size(1);
  problem.queries = size(2);
  problem.keys = size(3);
  problem.scale = scale;
  return shape;
}

}  // namespace runnel::gpu
