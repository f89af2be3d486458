// Runs a shape rule on shapes that arrive as tensors.
#include "core/compiler/shape_check.h"

#include <algorithm>
#include <vector>

namespace runnel::ir {
namespace {

class SpelledShapes final : public ShapeContext {
 public:
  explicit SpelledShapes(const KernelContext& context) : context_(context) {}

  const AttrMap& attrs() const override { return context_.attrs()["op"].AsFunction().attrs; }
  int num_inputs() const override { return context_.num_inputs(); }
  int num_outputs() const override {
    return static_cast<int>(context_.attrs()["num_outputs"].AsInt());
  }
  DType input_type(int index) const override { return context_.attrs()["Tin"].AsTypes()[index]; }
  PartialShape input(int index) const override { return IntsAsShape(context_.input(index)); }
  const Tensor* input_value(int /*index*/) override { return nullptr; }
  void set_output(int /*index*/, PartialShape /*shape*/) override {}

 private:
  const KernelContext& context_;
};

class ShapeCheck final : public Kernel {
 public:
  Status Init(const KernelSetup& setup) override {
    RN_ASSIGN_OR_RETURN(const Op* op, FindOp(setup.attrs["op"].AsFunction().name));
    rule_ = op->entry->shape;
    return OkStatus();
  }

  Status Run(KernelContext& context) const override {
    context.AllocateZeros(0, {});
    SpelledShapes shapes(context);
    return rule_(shapes);
  }

 private:
  ShapeRule rule_ = nullptr;
};

constexpr OpEntry kShapeCheck = {.name = "_CheckShapes",
                                 .inputs = "shapes: N * int64",
                                 .outputs = "checked: bool",
                                 .attrs = "N: int; op: func; Tin: list(type); num_outputs: int",
                                 .shape = ScalarShape,
                                 .kernel = KernelOf<ShapeCheck>};

}  // namespace

bool NeedsShapeCheck(const Node& node) {
  if (node.op->entry->shape == nullptr) return false;
  const auto is_known = [](const Value* input) { return input->shape.IsFullyKnown(); };
  return node.has_shape_error ||
         (node.inputs.size() > 1 && !std::ranges::all_of(node.inputs, is_known));
}

const Op& ShapeCheckOp() {
  static const auto* const op = new Op{
      *ParseSignature(kShapeCheck.name, kShapeCheck.inputs, kShapeCheck.outputs, kShapeCheck.attrs),
      &kShapeCheck, Effect::kPure};
  return *op;
}

AttrMap ShapeCheckAttrs(const Node& node) {
  std::vector<DType> types;
  types.reserve(node.inputs.size());
  for (const Value* input : node.inputs) types.push_back(input->type);
  return {{"N", static_cast<int64_t>(types.size())},
          {"op", FunctionValue{node.op->name(), *node.attrs}},
          {"Tin", types},
          {"num_outputs", static_cast<int64_t>(node.outputs.size())}};
}

}  // namespace runnel::ir
