// Ragged tensors as variants, in which form they pass through lists, loops and datasets.
#include <memory>

#include "core/op/op.h"
#include "core/op/resource.h"
#include "kernels/common/arguments/index_values.h"
#include "kernels/common/sparse/row_splits.h"
#include "kernels/common/sparse/sparse_tensor.h"
#include "kernels/common/variant/variant_value.h"

namespace runnel {
namespace {

using Splits = std::vector<int64_t>;

// The splits have been checked against each other and the values. The outermost come first.
class RaggedValue final : public VariantValue {
 public:
  static constexpr std::string_view kKind = "ragged tensor";
  std::string_view kind() const override { return kKind; }

  RaggedValue(std::vector<Splits> splits, Tensor values)
      : splits_(std::move(splits)), values_(std::move(values)) {}

  const std::vector<Splits>& splits() const { return splits_; }
  const Tensor& values() const { return values_; }
  int64_t num_rows() const {
    if (!splits_.empty()) return std::ssize(splits_[0]) - 1;
    return values_.rank() > 0 ? values_.dim(0) : 0;
  }

  // One ragged rank lower, unless that is zero already.
  Handle Row(int64_t row) const {
    if (splits_.empty()) return std::make_shared<RaggedValue>(splits_, values_.Row(row));
    int64_t begin = splits_[0][row];
    int64_t end = splits_[0][row + 1];
    std::vector<Splits> inner;
    for (const Splits& level : std::span(splits_).subspan(1)) {
      Splits& part = inner.emplace_back(level.begin() + begin, level.begin() + end + 1);
      begin = part.front();
      end = part.back();
      for (int64_t& split : part) split -= begin;
    }
    Shape shape = values_.shape();
    shape[0] = end - begin;
    return std::make_shared<RaggedValue>(inner, values_.View(begin * shape.Product(1), shape));
  }

  StatusOr<Handle> Plus(const VariantValue& other) const override {
    const auto& term = static_cast<const RaggedValue&>(other);
    RN_REQUIRE(splits_ == term.splits_, "cannot add ragged tensors whose rows differ");
    RN_ASSIGN_OR_RETURN(Tensor sum, AddValues(values_, term.values_));
    return std::make_shared<RaggedValue>(splits_, std::move(sum));
  }

  StatusOr<Handle> Zeroed() const override {
    return std::make_shared<RaggedValue>(splits_, Tensor::Zeros(values_.dtype(), values_.shape()));
  }

 private:
  std::vector<Splits> splits_;
  Tensor values_;
};

bool IsBatched(const auto& context) { return context.attrs()["batched_input"].AsBool(); }

Status ToVariantShape(ShapeContext& context) {
  const int rank = context.num_inputs() - 1;
  for (int i = 0; i < rank; ++i) RN_RETURN_IF_ERROR(context.InputOfRank(i, 1).status());
  RN_RETURN_IF_ERROR(
      context.InputOfRankAtLeast(rank, rank > 0 || IsBatched(context) ? 1 : 0).status());
  if (!IsBatched(context)) return ScalarShape(context);
  const int64_t length = context.input(0).dim(0);
  context.set_output(0, {rank > 0 && length > 0 ? length - 1 : length});
  return OkStatus();
}

Status ToVariant(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  std::vector<Splits> splits(context.num_inputs() - 1);
  const Tensor values = context.input(context.num_inputs() - 1).Kept();
  RN_REQUIRE(!kHandleTypes.contains(values.dtype()), "the values cannot be of type ",
             values.dtype());
  for (int level = context.num_inputs() - 2; level >= 0; --level) {
    const bool is_last = level + 1 == std::ssize(splits);
    RN_ASSIGN_OR_RETURN(splits[level],
                        ReadRowSplits(context.input(level),
                                      is_last ? values.dim(0) : std::ssize(splits[level + 1]) - 1));
  }
  const auto whole = std::make_shared<RaggedValue>(std::move(splits), values);
  const std::span<Handle> handles = context.output(0).flat<Handle>();
  const bool is_batched = IsBatched(context);
  for (int64_t i = 0; i < std::ssize(handles); ++i) handles[i] = is_batched ? whole->Row(i) : whole;
  return OkStatus();
}

StatusOr<std::vector<const RaggedValue*>> ReadVariants(const Tensor& variants, DType type) {
  std::vector<const RaggedValue*> parts;
  for (int64_t i = 0; i < variants.num_elements(); ++i) {
    RN_ASSIGN_OR_RETURN(const RaggedValue* part, ObjectIn<RaggedValue>(variants.View(i, {})));
    RN_REQUIRE(part->values().dtype() == type, "variant ", i, " holds ", part->values(), ", not ",
               type);
    parts.push_back(part);
  }
  return parts;
}

// The parts' values one after another; or along a new axis, if `stacks`.
StatusOr<Tensor> JoinValues(std::span<const RaggedValue* const> parts, DType type, bool stacks) {
  if (parts.empty()) return Tensor(type, {0});
  std::vector<Tensor> blocks;
  for (const RaggedValue* part : parts) {
    Shape shape = part->values().shape();
    if (stacks) shape.insert(0, 1);
    RN_REQUIRE(!shape.empty() && (blocks.empty() || shape.Slice(1) == blocks[0].shape().Slice(1)),
               "cannot join the values ", parts[0]->values(), " and ", part->values());
    blocks.push_back(part->values().Reshaped(shape));
  }
  return JoinRows(blocks);
}

// The axes of `shape` become the outer ragged dimensions.
std::vector<Splits> JoinSplits(std::span<const RaggedValue* const> parts, const Shape& shape,
                               int64_t levels) {
  std::vector<Splits> splits(shape.rank() + levels, Splits{0});
  for (int axis = 0; axis + 1 < shape.rank(); ++axis) {
    splits[axis].resize(SaturatingAdd(shape.Product(0, axis + 1), 1));
    for (int64_t i = 0; i < std::ssize(splits[axis]); ++i) {
      splits[axis][i] = SaturatingMul(i, shape[axis + 1]);
    }
  }
  for (const RaggedValue* part : parts) {
    if (!shape.empty()) {
      Splits& rows = splits[shape.rank() - 1];
      rows.push_back(SaturatingAdd(rows.back(), part->num_rows()));
    }
    for (int64_t level = 0; level < levels; ++level) {
      Splits& joined = splits[shape.rank() + level];
      const int64_t offset = joined.back();
      for (const int64_t split : std::span(part->splits()[level]).subspan(1)) {
        joined.push_back(SaturatingAdd(offset, split));
      }
    }
  }
  return splits;
}

Status FromVariantShape(ShapeContext& context) {
  for (int i = 0; i + 1 < context.num_outputs(); ++i) context.set_output(i, {kUnknownDim});
  return OkStatus();
}

Status FromVariant(KernelContext& context) {
  const Tensor& variants = context.input(0);
  const int rank = context.num_outputs() - 1;
  // A vector of dense tensors may stack into a dense one.
  const bool stacks = rank == 0 && variants.rank() == 1;
  const int64_t levels = stacks ? 0 : rank - variants.rank();
  const int64_t declared = context.attrs()["input_ragged_rank"].AsInt();
  RN_REQUIRE(levels >= 0 && (declared == -1 || declared == levels), "variants of shape ",
             variants.shape(), " and ragged rank ", declared, " do not give the ragged rank ",
             rank);
  const DType type = context.output_type(rank);
  RN_ASSIGN_OR_RETURN(const std::vector<const RaggedValue*> parts, ReadVariants(variants, type));
  for (const RaggedValue* part : parts) {
    RN_REQUIRE(std::ssize(part->splits()) == levels, "a variant has the ragged rank ",
               part->splits().size(), ", not ", levels);
  }
  RN_ASSIGN_OR_RETURN(context.output(rank),
                      variants.rank() == 0 ? parts[0]->values() : JoinValues(parts, type, stacks));
  if (rank == 0) return OkStatus();
  const std::vector<Splits> splits = JoinSplits(parts, variants.shape(), levels);
  for (int i = 0; i < rank; ++i) {
    RN_ASSIGN_OR_RETURN(context.output(i), RowSplitsTensor(context.output_type(i), splits[i]));
  }
  return OkStatus();
}

Status ValuesGradientShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape shape, context.InputAsShape(2));
  context.set_output(0, shape);
  return OkStatus();
}

// The values of all variants in turn. An empty variant stands for zeros, in the rows that the
// splits give it.
Status ValuesGradient(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  const Tensor& variants = context.input(0);
  const Tensor& splits = context.input(1);
  Tensor& output = context.AllocateZeros(0, Shape(context.output(0).shape()));
  const int64_t width = output.rank() > 0 ? output.shape().Product(1) : 1;
  for (int64_t i = 0, at = 0; i < variants.num_elements(); ++i) {
    if (variants.data<Handle>()[i] == nullptr) {
      if (i + 1 < splits.num_elements()) at = SaturatingMul(IntAt(splits, i + 1), width);
      continue;
    }
    RN_ASSIGN_OR_RETURN(const auto part, ReadVariants(variants.View(i, {}), output.dtype()));
    const Tensor& values = part[0]->values();
    RN_REQUIRE(at >= 0 && values.num_elements() <= output.num_elements() - at,
               "the gradients do not fit values of shape ", output.shape());
    CopyElements(values, 0, output, at, values.num_elements());
    at += values.num_elements();
  }
  return OkStatus();
}

void ToVariantGradient(GradientContext& context) {
  const int rank = context.num_inputs() - 1;
  const Value values = context.input(rank);
  Value splits = context.builder().Ints({}, DType::kInt64);
  if (IsBatched(context)) {
    splits = rank > 0 ? context.input(0) : Iota(DimOf(values, context.builder().Int(0)) + 1);
    for (int level = 1; level < rank; ++level) {
      splits = Apply("Gather", {context.input(level), splits});
    }
  }
  context.Set(
      rank, Apply("RaggedTensorToVariantGradient",
                  {context.gradient(), splits, ShapeVector(values)}, {{"Tvalues", values.type()}}));
}

// Leaves out the splits that only arrange the variants.
void FromVariantGradient(GradientContext& context) {
  const int rank = context.num_outputs() - 1;
  const int64_t declared = context.attrs()["input_ragged_rank"].AsInt();
  int64_t axes = context.input(0).shape().rank();
  if (axes < 0 && declared >= 0) axes = rank - declared;
  if (axes < 0) {
    context.builder().Fail(InvalidArgument("the rank of the variants must be known"));
    return;
  }
  std::vector<Value> inputs;
  for (int64_t i = std::max<int64_t>(axes - 1, 0); i < rank; ++i) {
    inputs.push_back(context.output(static_cast<int>(i)));
  }
  const int64_t levels = std::ssize(inputs);
  inputs.push_back(context.gradient(rank));
  const Value variants = Apply("RaggedTensorToVariant", inputs,
                               {{"batched_input", axes > 0},
                                {"RAGGED_RANK", levels},
                                {"Tsplits", context.attrs()["Tsplits"]}});
  context.Set(0, ReshapeLike(variants, context.input(0)));
}

constexpr OpEntry kOps[] = {
    {.name = "RaggedTensorToVariant",
     .inputs = "rt_nested_splits: RAGGED_RANK * Tsplits; rt_dense_values: Tvalues",
     .outputs = "encoded_ragged: variant",
     .attrs = "RAGGED_RANK: int >= 0; Tvalues: type; Tsplits: {int32, int64} = DT_INT64; "
              "batched_input: bool",
     .shape = ToVariantShape,
     .kernel = KernelFrom<ToVariant>,
     .gradient = ToVariantGradient},
    {.name = "RaggedTensorFromVariant",
     .inputs = "encoded_ragged: variant",
     .outputs = "output_nested_splits: output_ragged_rank * Tsplits; output_dense_values: Tvalues",
     .attrs = "input_ragged_rank: int >= -1; output_ragged_rank: int >= 0; Tvalues: type; "
              "Tsplits: {int32, int64} = DT_INT64",
     .shape = FromVariantShape,
     .kernel = KernelFrom<FromVariant>,
     .gradient = FromVariantGradient},
    {.name = "RaggedTensorToVariantGradient",
     .inputs = "encoded_ragged_grad: variant; row_splits: Tsplits; dense_values_shape: int32",
     .outputs = "dense_values_grad: Tvalues",
     .attrs = "Tvalues: type; Tsplits: {int32, int64} = DT_INT64",
     .shape = ValuesGradientShape,
     .kernel = KernelFrom<ValuesGradient>},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
