#include "core/compiler/constant_folding.h"

#include <algorithm>

#include "core/compiler/shape_inference.h"
#include "core/op/early_evaluation.h"

namespace runnel::ir {
namespace {

constexpr int64_t kMaxFoldedElements = 256;

bool IsSmall(const PartialShape& shape) {
  return shape.IsFullyKnown() && shape.num_elements() <= kMaxFoldedElements;
}

// Whether the input could be a list of axes or sizes, too modest to ask for much memory.
bool HoldsSmallIntegers(const Tensor& tensor) {
  return kIndexTypes.contains(tensor.dtype()) &&
         std::ranges::all_of(IntsAsShape(tensor),
                             [](int64_t n) { return n >= -65536 && n <= 65536; });
}

// A tensor of the value's type and shape that has no elements behind it.
Tensor ShapeOnly(const Value& value) {
  return {value.type, value.shape.dims(), Buffer::Allocate(DType::kUInt8, 0)};
}

}  // namespace

std::optional<std::vector<Value*>> FoldConstants(Module& module, Node& node) {
  if (!node.IsPureOp() || node.op->entry->kernel == nullptr) return std::nullopt;
  std::vector<Tensor> inputs;
  const bool reads_only_shapes = node.op->Has(kReadsOnlyShapes);
  for (Value*& input : node.inputs) {
    Resolve(input);
    if (reads_only_shapes && input->shape.has_rank() && CountElements(input->shape.dims()).ok()) {
      inputs.push_back(ShapeOnly(*input));
    } else if (input->constant != nullptr && IsSmall(input->shape)) {
      inputs.push_back(*input->constant);
    } else {
      return std::nullopt;
    }
  }

  StableVariables none;
  InferShapes(module, node, none);
  for (const Value* output : node.outputs) {
    if (!IsPlain(output->type) && output->type != DType::kString) return std::nullopt;
    if (IsSmall(output->shape)) continue;
    // The length of a list of axes, as from ListDiff, is known only by computing it.
    const bool is_list = !reads_only_shapes && output->shape == PartialShape::OfRank(1);
    if (!is_list || !std::ranges::all_of(inputs, HoldsSmallIntegers)) return std::nullopt;
  }

  const auto outputs = EvaluateIfCheap(*node.op, *node.attrs, std::move(inputs));
  if (!outputs) return std::nullopt;
  std::vector<Value*> constants;
  for (const Tensor& output : *outputs) constants.push_back(module.Constant(output));
  return constants;
}

}  // namespace runnel::ir
