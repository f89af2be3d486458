// Ops that find the distinct values of a tensor.
#include <bit>
#include <cmath>
#include <limits>

#include "core/op/gradient_refusal.h"
#include "core/op/op.h"
#include "kernels/common/iteration/conversion.h"
#include "kernels/common/keys/key_hash.h"
#include "kernels/common/movement/gather.h"
#include "kernels/common/movement/strided_copy.h"

namespace runnel {
namespace {

constexpr DTypeSet kComparableTypes = kRealTypes | DTypeSet{DType::kBool, DType::kString};

// Equal rows form a group. Groups are numbered in order of first appearance.
struct Groups {
  explicit Groups(int64_t num_rows) : group_of_row(DType::kInt64, {num_rows}) {}

  Tensor group_of_row;
  std::vector<int64_t> first_rows;
};

// A table's slot holds one more than the number of a group, or zero.
using Slot = uint32_t;

// For keys from `least` to `least + span`, each of which has a slot of its own. Whether a key is
// new is hard to predict, so there is no branch on that.
Groups GroupNearbyKeys(std::span<const int64_t> keys, int64_t least, uint64_t span) {
  Groups groups(std::ssize(keys));
  int64_t* group_of_row = groups.group_of_row.data<int64_t>();
  groups.first_rows.resize(std::min<uint64_t>(keys.size(), span + 2));
  std::vector<Slot> table(span + 1);
  Slot num_groups = 0;
  for (int64_t i = 0; i < std::ssize(keys); ++i) {
    Slot& slot = table[keys[i] - least];
    const Slot is_new = slot == 0 ? 1 : 0;
    groups.first_rows[num_groups] = i;
    num_groups += is_new;
    slot |= is_new * num_groups;
    group_of_row[i] = slot - 1;
  }
  groups.first_rows.resize(num_groups);
  return groups;
}

// `hash_of(row, seed)` gets a seed that varies, so that no input collides every time.
Groups GroupByHashing(int64_t count, const auto& hash_of, const auto& are_equal) {
  Groups groups(count);
  int64_t* group_of_row = groups.group_of_row.data<int64_t>();
  // Open addressing, at most half full.
  std::vector<Slot> table(std::bit_ceil(static_cast<uint64_t>(2 * count)));
  const uint64_t mask = table.size() - 1;
  const auto seed = reinterpret_cast<uintptr_t>(table.data());
  for (int64_t i = 0; i < count; ++i) {
    uint64_t slot = hash_of(i, seed) & mask;
    while (table[slot] != 0 && !are_equal(groups.first_rows[table[slot] - 1], i)) {
      slot = (slot + 1) & mask;
    }
    if (table[slot] == 0) {
      groups.first_rows.push_back(i);
      table[slot] = static_cast<Slot>(groups.first_rows.size());
    }
    group_of_row[i] = table[slot] - 1;
  }
  return groups;
}

Groups GroupRowsOfKeys(const Tensor& keys) {
  const int64_t width = keys.shape().Product(1);
  const int64_t* all = keys.data<int64_t>();
  const auto row = [&](int64_t i) { return std::span(all + i * width, width); };
  const auto hash_of = [&](int64_t i, uint64_t hash) {
    for (const int64_t key : row(i)) hash = HashOfNumber(hash ^ key);
    return hash;
  };
  return GroupByHashing(keys.dim(0), hash_of, [&](int64_t i, int64_t j) {
    return width == 1 ? all[i] == all[j] : std::ranges::equal(row(i), row(j));
  });
}

Groups GroupTexts(std::span<const TString> texts) {
  return GroupByHashing(
      std::ssize(texts),
      [&](int64_t i, uint64_t seed) { return HashOfNumber(seed ^ HashOfText(texts[i])); },
      [&](int64_t i, int64_t j) { return SameText(texts[i], texts[j]); });
}

// An int64 for each element, equal exactly where the elements are: both zeros are one value, and
// every NaN is a value of its own.
Tensor KeysOf(const Tensor& values) {
  if (values.dtype() == DType::kString)
    return GroupTexts(values.flat<TString>()).group_of_row.Reshaped(values.shape());
  if (!kFloatTypes.contains(values.dtype())) return Converted(values, DType::kInt64);
  Tensor keys(DType::kInt64, values.shape());
  int64_t* key = keys.data<int64_t>();
  const Tensor reals = Converted(values, DType::kDouble);
  auto next_nan = std::bit_cast<int64_t>(std::numeric_limits<double>::quiet_NaN());
  for (const double real : reals.flat<double>()) {
    *key++ = std::isnan(real) ? next_nan++ : std::bit_cast<int64_t>(real == 0 ? 0.0 : real);
  }
  return keys;
}

// There are fewer than 2^32 rows.
Groups GroupRows(const Tensor& values) {
  if (values.dtype() == DType::kString && values.num_elements() == values.dim(0))
    return GroupTexts(values.flat<TString>());
  const Tensor keys = KeysOf(values);
  const std::span<const int64_t> all = keys.flat<int64_t>();
  if (all.empty() || std::ssize(all) != keys.dim(0)) return GroupRowsOfKeys(keys);
  int64_t least = all[0];
  int64_t greatest = all[0];
  for (const int64_t key : all) {
    least = std::min(least, key);
    greatest = std::max(greatest, key);
  }
  const uint64_t span = static_cast<uint64_t>(greatest) - static_cast<uint64_t>(least);
  return span < 8 * all.size() ? GroupNearbyKeys(all, least, span) : GroupRowsOfKeys(keys);
}

Status CheckIndexable(int64_t count) {
  RN_REQUIRE(count <= std::numeric_limits<int32_t>::max(), "cannot compare ", count,
             " values: the limit is ", std::numeric_limits<int32_t>::max());
  return OkStatus();
}

void SetIndices(KernelContext& context, int output, const std::vector<int64_t>& indices) {
  context.set_output(output,
                     IntTensor(context.output_type(output), {std::ssize(indices)}, indices));
}

// `axis` is null for the ops that have no such input.
StatusOr<int> UniqueAxis(const Tensor* axis, const PartialShape& x) {
  RN_REQUIRE(axis == nullptr || (axis->rank() == 1 && axis->dim(0) <= 1),
             "axis must be a vector of at most one element, but has shape ", axis->shape());
  if (axis != nullptr && axis->dim(0) == 1) return CanonicalAxis(IntAt(*axis, 0), x.rank());
  RN_REQUIRE(x.rank() == 1, "without an axis, x must be a vector, but has shape ", x);
  return 0;
}

Status UniqueShape(ShapeContext& context) {
  for (int i = 1; i < context.num_outputs(); ++i) context.set_output(i, {kUnknownDim});
  const bool takes_axis = context.num_inputs() > 1;
  RN_ASSIGN_OR_RETURN(PartialShape shape,
                      takes_axis ? context.InputOfRankAtLeast(0, 1) : context.InputOfRank(0, 1));
  if (!shape.has_rank()) return OkStatus();
  const Tensor* given = takes_axis ? context.input_value(1) : nullptr;
  if (takes_axis && given == nullptr) {
    context.set_output(0, PartialShape::OfRank(shape.rank()));
    return OkStatus();
  }
  RN_ASSIGN_OR_RETURN(const int axis, UniqueAxis(given, shape));
  context.set_output(1, {shape.dim(axis)});
  shape.dims()[axis] = kUnknownDim;
  context.set_output(0, std::move(shape));
  return OkStatus();
}

Status Unique(KernelContext& context) {
  const Tensor& x = context.input(0);
  RN_ASSIGN_OR_RETURN(
      const int axis,
      UniqueAxis(context.num_inputs() > 1 ? &context.input(1) : nullptr, x.shape()));
  RN_RETURN_IF_ERROR(CheckIndexable(x.dim(axis)));
  if (x.dtype() == DType::kString) RN_RETURN_IF_ERROR(CheckIndexable(x.num_elements()));
  const Tensor cube =
      x.Reshaped({x.shape().Product(0, axis), x.dim(axis), x.shape().Product(axis + 1)});
  const Groups groups = GroupRows(Transposed(cube, {1, 0, 2}, context.threads()));

  RN_ASSIGN_OR_RETURN(context.output(0), Gathered(x, Tensor::Vector<int64_t>(groups.first_rows),
                                                  axis, 0, context.threads()));
  context.set_output(
      1, math::ConvertedInVectors(groups.group_of_row, context.output_type(1), context.threads()));
  if (context.num_outputs() > 2) {
    std::vector<int64_t> counts(groups.first_rows.size());
    for (const int64_t group : groups.group_of_row.flat<int64_t>()) ++counts[group];
    SetIndices(context, 2, counts);
  }
  return OkStatus();
}

Status ListDiffShape(ShapeContext& context) {
  for (const int i : {0, 1}) {
    RN_RETURN_IF_ERROR(context.InputOfRank(i, 1).status());
    context.set_output(i, {kUnknownDim});
  }
  return OkStatus();
}

Status ListDiff(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.RunShapeRule().status());
  const Tensor& x = context.input(0);
  const Tensor& y = context.input(1);
  RN_RETURN_IF_ERROR(CheckIndexable(std::max(x.dim(0), y.dim(0))));
  // With y in front, a value of x is absent from y if its group starts behind y.
  Tensor both(x.dtype(), {y.dim(0) + x.dim(0)});
  CopyElements(y, 0, both, 0, y.dim(0));
  CopyElements(x, 0, both, y.dim(0), x.dim(0));
  const Groups groups = GroupRows(both);
  std::vector<int64_t> kept;
  for (int64_t i = 0; i < x.dim(0); ++i) {
    if (groups.first_rows[groups.group_of_row.data<int64_t>()[y.dim(0) + i]] >= y.dim(0))
      kept.push_back(i);
  }
  GatherRows(x, kept, 1, context.Allocate(0, {std::ssize(kept)}), context.threads());
  SetIndices(context, 1, kept);
  return OkStatus();
}

constexpr std::string_view kVectorAttrs = "T: type; out_idx: {int32, int64} = DT_INT32";

constexpr OpEntry UniqueOp(std::string_view name, bool takes_axis, std::string_view outputs) {
  return {.name = name,
          .inputs = takes_axis ? "x: T; axis: Taxis" : "x: T",
          .outputs = outputs,
          .attrs = takes_axis ? "T: type; Taxis: {int32, int64} = DT_INT64; "
                                "out_idx: {int32, int64} = DT_INT32"
                              : kVectorAttrs,
          .dtypes = kComparableTypes,
          .shape = UniqueShape,
          .kernel = KernelFrom<Unique>,
          .gradient = RefuseContinuousInputs};
}

constexpr OpEntry kOps[] = {
    UniqueOp("Unique", /*takes_axis=*/false, "y: T; idx: out_idx"),
    UniqueOp("UniqueV2", /*takes_axis=*/true, "y: T; idx: out_idx"),
    UniqueOp("UniqueWithCounts", /*takes_axis=*/false, "y: T; idx: out_idx; count: out_idx"),
    UniqueOp("UniqueWithCountsV2", /*takes_axis=*/true, "y: T; idx: out_idx; count: out_idx"),
    {.name = "ListDiff",
     .inputs = "x: T; y: T",
     .outputs = "out: T; idx: out_idx",
     .attrs = kVectorAttrs,
     .dtypes = kComparableTypes,
     .shape = ListDiffShape,
     .kernel = KernelFrom<ListDiff>,
     .gradient = RefuseFirstInput},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
