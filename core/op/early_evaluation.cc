#include "core/op/early_evaluation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <string_view>

#include "core/op/bind_kernel.h"
#include "core/tensor/allocation_limit.h"

namespace runnel {
namespace {

// The time of these ops is that of reading their inputs and writing their outputs, so a limit on
// memory bounds it. Each name is between spaces.
constexpr std::string_view kLinearOps =
    " Abs Add AddN AddV2 All Any ApproximateEqual ArgMax ArgMin BiasAdd Bitcast BitwiseAnd "
    "BitwiseOr BitwiseXor BroadcastArgs BroadcastGradientArgs BroadcastTo Cast Ceil ClipByValue "
    "Complex Concat ConcatOffset ConcatV2 Conj Cos Cumprod Cumsum DataFormatDimMap "
    "DataFormatVecPermute Diag Div DivNoNan DynamicPartition DynamicStitch EnsureShape Equal Erf "
    "Exp ExpandDims Expm1 Fill Floor FloorDiv FloorMod Gather GatherNd GatherV2 Greater "
    "GreaterEqual Identity IdentityN Imag Inv Invert InvertPermutation IsFinite IsInf IsNan "
    "LeftShift Less LessEqual LinSpace ListDiff Log Log1p LogicalAnd LogicalNot LogicalOr Max "
    "Maximum Mean Min Minimum MirrorPad Mod Mul MulNoNan Neg NotEqual OneHot OnesLike Pack Pad "
    "PadV2 ParallelDynamicStitch Pow PreventGradient Prod Range Real RealDiv Reciprocal Relu "
    "Relu6 Reshape Reverse ReverseV2 RightShift Rint Round Rsqrt ScatterNd Select SelectV2 "
    "Sigmoid Sign Sin Slice Snapshot SparseToDense Split SplitV Sqrt Square SquaredDifference "
    "Squeeze StopGradient StridedSlice StringLength StringToHashBucketFast Sub Sum Tanh "
    "TensorScatterUpdate Tile Transpose TruncateDiv TruncateMod Unique UniqueWithCounts Unpack "
    "Where ZerosLike ";
constexpr size_t kMaxLinearOutputBytes = 1 << 20;
// Adding strings joins them, and tiling copies their text.
constexpr size_t kMaxLinearStringLength = 256;

// Any other op may take a number in an input or an attr as a count of iterations or as a size.
constexpr double kMaxModestNumber = 1024;
constexpr size_t kMaxModestInputBytes = 16 << 10;
constexpr size_t kMaxModestOutputBytes = 64 << 10;

bool HoldsLongString(const Tensor& tensor) {
  return tensor.dtype() == DType::kString &&
         std::ranges::any_of(tensor.flat<TString>(), [](const TString& text) {
           return text.size() > kMaxLinearStringLength;
         });
}

bool IsLinear(const Op& op, std::span<const Tensor> inputs) {
  return op.Has(kReadsOnlyShapes) ||
         (kLinearOps.find(StrCat(" ", op.name(), " ")) != std::string_view::npos &&
          std::ranges::none_of(inputs, HoldsLongString));
}

template <typename Numbers>
bool AreModest(const Numbers& numbers) {
  return std::ranges::all_of(numbers, [](auto number) {
    return std::abs(static_cast<double>(number)) <= kMaxModestNumber;
  });
}

// An empty tensor may still have a huge dimension.
bool IsModest(const Tensor& tensor) {
  if (tensor.num_elements() == 0) return AreModest(tensor.shape());
  if (!kIntegerTypes.contains(tensor.dtype()) && !kFloatTypes.contains(tensor.dtype())) return true;
  return AreModest(Converted(tensor, DType::kDouble).flat<double>());
}

bool IsModestAttr(const AttrMap::Entry& attr) {
  const auto& [name, value] = attr;
  const auto is_modest = [](const PartialShape& shape) { return AreModest(shape.dims()); };
  return name.starts_with('_') ||
         (AreModest(std::array{value.AsInt()}) && AreModest(value.AsInts()) &&
          AreModest(std::array{value.AsFloat()}) && AreModest(value.AsFloats()) &&
          is_modest(value.AsShape()) && std::ranges::all_of(value.AsShapes(), is_modest));
}

bool AreModest(const AttrMap& attrs, std::span<const Tensor> inputs) {
  size_t bytes = 0;
  for (const Tensor& input : inputs) bytes += BytesWithText(input);
  return bytes <= kMaxModestInputBytes && std::ranges::all_of(inputs, IsModest) &&
         std::ranges::all_of(attrs, IsModestAttr);
}

}  // namespace

std::optional<std::vector<Tensor>> EvaluateIfCheap(const Op& op, const AttrMap& attrs,
                                                   std::vector<Tensor> inputs) {
  const bool is_linear = IsLinear(op, inputs);
  if (!is_linear && !AreModest(attrs, inputs)) return std::nullopt;
  const ScopedAllocationLimit limit(is_linear ? kMaxLinearOutputBytes : kMaxModestOutputBytes);
  StatusOr<std::vector<Tensor>> outputs = EvaluateOp(op, attrs, std::move(inputs));
  if (!outputs.ok()) return std::nullopt;
  return *std::move(outputs);
}

const Tensor* ValueForShapeRule(const Tensor* value) {
  constexpr int64_t kMaxElements = 1 << 22;  // As many as a node may have outputs.
  return value != nullptr && value->num_elements() <= kMaxElements ? value : nullptr;
}

size_t BytesWithText(const Tensor& tensor) {
  size_t bytes = tensor.byte_size();
  if (tensor.dtype() != DType::kString) return bytes;
  for (const TString& text : tensor.flat<TString>()) bytes += text.size();
  return bytes;
}

}  // namespace runnel
