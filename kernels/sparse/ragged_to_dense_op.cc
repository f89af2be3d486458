// RaggedTensorToTensor, which pads or cuts the rows of a ragged tensor to a dense shape.
#include <algorithm>

#include "core/op/op.h"
#include "kernels/common/movement/strided_copy.h"
#include "kernels/common/sparse/row_splits.h"

namespace runnel {
namespace {

enum Input { kShape, kValues, kDefault, kFirstPartition };

const std::vector<std::string>& PartitionTypes(const AttrMap& attrs) {
  return attrs["row_partition_types"].AsStrings();
}

// Row ids do not say how many rows there are, so before them comes a scalar that does.
bool BeginsWithSize(const AttrMap& attrs) { return PartitionTypes(attrs)[0] == "FIRST_DIM_SIZE"; }

// Returns the number of ragged axes.
StatusOr<int> CheckPartitions(const ShapeContext& context) {
  const std::vector<std::string>& types = PartitionTypes(context.attrs());
  const int count = context.num_inputs() - kFirstPartition;
  RN_REQUIRE(std::ssize(types) == count, "there are ", count, " row partitions, but ", types.size(),
             " types");
  for (int i = 0; i < count; ++i) {
    const std::string_view alternative = i == 0 ? "FIRST_DIM_SIZE" : "VALUE_ROWIDS";
    RN_REQUIRE(types[i] == "ROW_SPLITS" || types[i] == alternative, "row partition ", i,
               " must be ROW_SPLITS or ", alternative, ", but is ", types[i]);
    RN_RETURN_IF_ERROR(
        context.InputOfRank(kFirstPartition + i, types[i] == "FIRST_DIM_SIZE" ? 0 : 1).status());
  }
  const int ragged_rank = count - (BeginsWithSize(context.attrs()) ? 1 : 0);
  RN_REQUIRE(ragged_rank > 0 && ragged_rank < kMaxRank, "there cannot be ", ragged_rank,
             " ragged axes");
  return ragged_rank;
}

Status ToDenseShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const int ragged_rank, CheckPartitions(context));
  RN_ASSIGN_OR_RETURN(PartialShape shape, context.InputAsShape(kShape));
  RN_ASSIGN_OR_RETURN(const PartialShape values, context.InputOfRankAtLeast(kValues, 1));
  if (values.has_rank()) {
    const PartialShape inner = values.dims().Slice(1);
    const PartialShape ragged = ConcatShapes(PartialShape::OfRank(ragged_rank + 1), inner);
    const StatusOr<PartialShape> merged = MergeShapes(shape, ragged);
    RN_REQUIRE(merged.ok(), "the shape ", shape, " does not fit a ragged tensor of shape ", ragged);
    shape = *merged;

    const PartialShape fill = context.input(kDefault);
    bool fits = fill.rank() <= inner.rank();
    for (int axis = -fill.rank(); axis < 0; ++axis) {
      fits &= fill.dim(axis) == 1 || MergeDims(fill.dim(axis), inner.dim(axis)).ok();
    }
    RN_REQUIRE(fits, "default_value has the shape ", fill, ", which does not broadcast to ", inner);
  }
  context.set_output(0, std::move(shape));
  return OkStatus();
}

// One ragged axis: for each item, the row that holds it and its place there.
struct Level {
  void Add(int64_t row) {
    const int64_t place = !rows.empty() && rows.back() == row ? places.back() + 1 : 0;
    rows.push_back(row);
    places.push_back(place);
    longest_row = std::max(longest_row, place + 1);
  }

  std::vector<int64_t> rows;
  std::vector<int64_t> places;
  int64_t longest_row = 0;
};

// The most items that the partition in input `index` can divide. Row ids may leave any number of
// the rows above them empty, so before those there is no limit but the type's.
int64_t ItemLimit(const KernelContext& context, int index) {
  if (index + 1 == context.num_inputs()) return context.input(kValues).dim(0);
  if (PartitionTypes(context.attrs())[index + 1 - kFirstPartition] == "VALUE_ROWIDS")
    return INT32_MAX;
  return context.input(index + 1).dim(0) - 1;
}

StatusOr<Level> ReadLevel(const KernelContext& context, int index, int64_t num_rows) {
  const Tensor& partition = context.input(index);
  Level level;
  if (PartitionTypes(context.attrs())[index - kFirstPartition] == "VALUE_ROWIDS") {
    for (const int64_t row : IntsAsVector(partition)) {
      RN_REQUIRE(row >= 0 && row < num_rows, "the row id ", row, " is not in [0, ", num_rows, ")");
      level.Add(row);
    }
    return level;
  }
  RN_ASSIGN_OR_RETURN(const auto splits, ReadRowSplitsWithin(partition, ItemLimit(context, index)));
  RN_REQUIRE(splits[0] == 0, "row splits must begin with 0, but begin with ", splits[0]);
  RN_REQUIRE(std::ssize(splits) - 1 <= num_rows, "there are row splits for ", splits.size() - 1,
             " rows, but only ", num_rows, " rows");
  level.rows.reserve(splits.back());
  level.places.reserve(splits.back());
  for (int64_t row = 0; row + 1 < std::ssize(splits); ++row) {
    for (int64_t i = splits[row]; i < splits[row + 1]; ++i) level.Add(row);
  }
  return level;
}

// The flat position of a row of the values among the leading axes of `shape`; -1 if it is cut off.
int64_t DensePosition(std::span<const Level> levels, int64_t item, const Shape& shape) {
  int64_t position = 0;
  int64_t stride = 1;
  for (size_t axis = levels.size(); axis > 0; --axis) {
    const Level& level = levels[axis - 1];
    if (level.places[item] >= shape[axis]) return -1;
    position += level.places[item] * stride;
    stride *= shape[axis];
    item = level.rows[item];
  }
  return item < shape[0] ? position + item * stride : -1;
}

Status ToDense(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(const auto shapes, context.RunShapeRule());
  Shape shape = shapes[0].dims();
  const bool begins_with_size = BeginsWithSize(context.attrs());
  const Tensor& first = context.input(kFirstPartition);
  int64_t count = begins_with_size ? IntAt(first, 0) : first.dim(0) - 1;
  if (shape[0] == kUnknownDim) shape[0] = count;
  std::vector<Level> levels;
  for (int i = kFirstPartition + (begins_with_size ? 1 : 0); i < context.num_inputs(); ++i) {
    RN_ASSIGN_OR_RETURN(levels.emplace_back(), ReadLevel(context, i, count));
    count = std::ssize(levels.back().rows);
    if (shape[levels.size()] == kUnknownDim) shape[levels.size()] = levels.back().longest_row;
  }
  const Tensor& values = context.input(kValues);
  RN_REQUIRE(count <= values.dim(0), "the partitions divide ", count, " values, but there are ",
             values.dim(0));

  Tensor& dense = context.Allocate(0, shape);
  if (dense.num_elements() == 0) return OkStatus();
  const Tensor& fill = context.input(kDefault);
  CopyBox(shape, fill, Layout::Broadcast(fill.shape(), shape.rank()), dense, Layout::Dense(shape),
          context.threads());
  const int64_t inner_size = values.shape().Product(1);
  for (int64_t item = 0; item < count; ++item) {
    const int64_t position = DensePosition(levels, item, shape);
    if (position >= 0)
      CopyElements(values, item * inner_size, dense, position * inner_size, inner_size);
  }
  return OkStatus();
}

// Numbers the elements of the values and of the default, and converts those numbers to see where
// each element of the result came from.
void ToDenseGradient(GradientContext& context) {
  Builder& builder = context.builder();
  const Value zero = builder.Int(0);
  const Value num_values = Apply("Size", {context.input(kValues)});
  const Value total = num_values + Apply("Size", {context.input(kDefault)});
  const auto numbers = [&](Value from, Value to) {
    return Apply("Range", {from, to, builder.Int(1)});
  };
  std::vector<Value> inputs(context.num_inputs());
  for (int i = 0; i < context.num_inputs(); ++i) inputs[i] = context.input(i);
  inputs[kValues] = ReshapeLike(numbers(zero, num_values), context.input(kValues));
  inputs[kDefault] = ReshapeLike(numbers(num_values, total), context.input(kDefault));
  const Value sources =
      Apply("RaggedTensorToTensor", inputs, context.attrs().Subset({"row_partition_types"}));
  const Value sums = Apply("UnsortedSegmentSum", {context.gradient(), sources, total});
  for (const int input : {kValues, kDefault}) {
    if (context.wants(input)) context.Set(input, Apply("GatherV2", {sums, inputs[input], zero}));
  }
}

constexpr OpEntry kOps[] = {
    {.name = "RaggedTensorToTensor",
     .inputs = "shape: Tshape; values: T; default_value: T; "
               "row_partition_tensors: num_row_partition_tensors * Tindex",
     .outputs = "result: T",
     .attrs = "T: type; Tindex: {int64, int32}; Tshape: {int64, int32}; "
              "num_row_partition_tensors: int >= 1; row_partition_types: list(string)",
     .shape = ToDenseShape,
     .kernel = KernelFrom<ToDense>,
     .gradient = ToDenseGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
