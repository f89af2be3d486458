// Feature crosses: for each example, every way to pick one feature from each column.
#include <algorithm>
#include <limits>
#include <numeric>

#include "core/op/op.h"
#include "kernels/common/bytes/hash_functions.h"
#include "kernels/common/sparse/row_splits.h"
#include "kernels/common/sparse/sparse_tensor.h"

namespace runnel {
namespace {

// The features of example b are values[splits[b]] to values[splits[b + 1] - 1].
struct Column {
  const Tensor* values;
  std::vector<int64_t> splits;
  bool is_dense = false;

  int64_t Count(int64_t example) const { return splits[example + 1] - splits[example]; }
};

// Makes element `index` of the crossed `values` from the given element of each column's values.
using Combine = FunctionRef<void(std::span<const Column> columns, std::span<const int64_t> picks,
                                 Tensor& values, int64_t index)>;

StatusOr<Column> SparseColumn(const Tensor& indices, const Tensor& values,
                              const Tensor& dense_shape) {
  RN_ASSIGN_OR_RETURN(const auto sparse, SparseIndices::Read(indices, values, dense_shape));
  RN_REQUIRE(sparse.rank() == 2, "a sparse column must be a matrix, but has shape ",
             sparse.dense_shape());
  const int64_t examples = sparse.dense_shape()[0];
  Column column = {&values, std::vector<int64_t>(SaturatingAdd(examples, 1))};
  for (int64_t i = 0; i < sparse.size(); ++i) {
    const int64_t example = sparse[i][0];
    RN_REQUIRE(example >= (i > 0 ? sparse[i - 1][0] : 0) && example < examples, "indices[", i,
               "] is in row ", example, ", but rows must be sorted and in [0, ", examples, ")");
    ++column.splits[example + 1];
  }
  std::partial_sum(column.splits.begin(), column.splits.end(), column.splits.begin());
  return column;
}

StatusOr<Column> DenseColumn(const Tensor& values) {
  RN_REQUIRE(values.rank() == 2, "a dense column must be a matrix, but has shape ", values.shape());
  Column column = {&values, std::vector<int64_t>(SaturatingAdd(values.dim(0), 1)), true};
  for (int64_t i = 0; i <= values.dim(0); ++i) column.splits[i] = i * values.dim(1);
  return column;
}

// The sparse columns, then the dense ones.
StatusOr<std::vector<Column>> ReadColumns(const KernelContext& context) {
  const int sparse = static_cast<int>(context.attrs()["N"].AsInt());
  const int dense = static_cast<int>(context.attrs()["dense_types"].list_size());
  RN_REQUIRE(context.attrs()["sparse_types"].list_size() == sparse, "there are ", sparse,
             " sparse indices, but ", context.attrs()["sparse_types"].list_size(), " values");
  std::vector<Column> columns(sparse + dense);
  for (int i = 0; i < sparse + dense; ++i) {
    RN_ASSIGN_OR_RETURN(columns[i], i < sparse
                                        ? SparseColumn(context.input(i), context.input(sparse + i),
                                                       context.input(2 * sparse + i))
                                        : DenseColumn(context.input(2 * sparse + i)));
  }
  return columns;
}

StatusOr<Column> RaggedColumn(const Tensor& values, const Tensor& splits) {
  RN_REQUIRE(values.rank() == 1, "ragged values must be a vector, but have shape ", values.shape());
  RN_ASSIGN_OR_RETURN(std::vector<int64_t> checked, ReadRowSplits(splits, values.dim(0)));
  return Column{&values, std::move(checked)};
}

// The attr `input_order` has the initial of each column's kind: ragged, sparse or dense.
StatusOr<std::vector<Column>> ReadColumnsInOrder(const KernelContext& context) {
  const AttrMap& attrs = context.attrs();
  const std::string& order = attrs["input_order"].AsString();
  const auto ragged = static_cast<int>(std::ranges::count(order, 'R'));
  const auto sparse = static_cast<int>(std::ranges::count(order, 'S'));
  RN_REQUIRE(ragged == attrs["ragged_values_types"].list_size() &&
                 ragged == attrs["ragged_splits_types"].list_size() &&
                 sparse == attrs["Nsparse"].AsInt() &&
                 sparse == attrs["sparse_values_types"].list_size() &&
                 std::ssize(order) - ragged - sparse == attrs["dense_types"].list_size(),
             "input_order '", order, "' does not fit the inputs");
  int next_ragged = 0;
  int next_sparse = 2 * ragged;
  int next_dense = 2 * ragged + 3 * sparse;
  std::vector<Column> columns;
  for (const char kind : order) {
    RN_REQUIRE(kind == 'R' || kind == 'S' || kind == 'D', "input_order has the letter ", kind);
    const int at = kind == 'R' ? next_ragged++ : kind == 'S' ? next_sparse++ : next_dense++;
    const Tensor& first = context.input(at);
    RN_ASSIGN_OR_RETURN(columns.emplace_back(),
                        kind == 'R'   ? RaggedColumn(first, context.input(at + ragged))
                        : kind == 'S' ? SparseColumn(first, context.input(at + sparse),
                                                     context.input(at + 2 * sparse))
                                      : DenseColumn(first));
  }
  return columns;
}

StatusOr<std::vector<int64_t>> SplitsOfCrosses(std::span<const Column> columns) {
  RN_REQUIRE(!columns.empty(), "there are no columns to cross");
  std::vector<int64_t> splits(columns[0].splits.size());
  for (const Column& column : columns) {
    RN_REQUIRE(column.splits.size() == splits.size(), "a column has ", column.splits.size() - 1,
               " rows, but column 0 has ", splits.size() - 1);
  }
  for (int64_t example = 0; example + 1 < std::ssize(splits); ++example) {
    int64_t count = 1;
    for (const Column& column : columns) count = SaturatingMul(count, column.Count(example));
    splits[example + 1] = SaturatingAdd(splits[example], count);
  }
  return splits;
}

// Gives a sparse or a ragged tensor, as the op's outputs are. The last column's feature varies
// fastest.
Status Cross(KernelContext& context, Combine combine) {
  const bool is_ragged = context.num_outputs() == 2;
  RN_ASSIGN_OR_RETURN(const std::vector<Column> columns,
                      is_ragged ? ReadColumnsInOrder(context) : ReadColumns(context));
  RN_ASSIGN_OR_RETURN(const std::vector<int64_t> splits, SplitsOfCrosses(columns));
  const int64_t examples = std::ssize(splits) - 1;
  Tensor& values = context.Allocate(is_ragged ? 0 : 1, {splits.back()});
  int64_t* indices = nullptr;
  if (is_ragged) {
    RN_ASSIGN_OR_RETURN(context.output(1), RowSplitsTensor(context.output_type(1), splits));
  } else {
    indices = context.Allocate(0, {splits.back(), 2}).data<int64_t>();
    context.set_output(2, Tensor::Vector<int64_t>({examples, LongestRow(splits)}));
  }

  std::vector<int64_t> picks(columns.size());
  for (int64_t example = 0; example < examples; ++example) {
    for (int64_t cross = 0; cross < splits[example + 1] - splits[example]; ++cross) {
      for (int64_t i = std::ssize(columns) - 1, rest = cross; i >= 0; --i) {
        picks[i] = columns[i].splits[example] + rest % columns[i].Count(example);
        rest /= columns[i].Count(example);
      }
      combine(columns, picks, values, splits[example] + cross);
      if (is_ragged) continue;
      *indices++ = example;
      *indices++ = cross;
    }
  }
  return OkStatus();
}

Status CrossAsText(KernelContext& context, std::string_view separator) {
  std::string text;
  return Cross(context, [&](std::span<const Column> columns, std::span<const int64_t> picks,
                            Tensor& crossed, int64_t index) {
    text.clear();
    for (size_t i = 0; i < columns.size(); ++i) {
      if (i > 0) text += separator;
      const Tensor& values = *columns[i].values;
      if (values.dtype() == DType::kString) {
        text += values.data<TString>()[picks[i]].view();
      } else {
        AppendText(text, values.data<int64_t>()[picks[i]]);
      }
    }
    crossed.data<TString>()[index] = text;
  });
}

// Chains the features' hashes, after the `key` if there is one. Zero `buckets` means no limit.
Status CrossAsHash(KernelContext& context, std::optional<uint64_t> key, int64_t buckets,
                   FunctionRef<uint64_t(const Column&, int64_t pick)> hash_feature) {
  if (buckets <= 0) buckets = std::numeric_limits<int64_t>::max();
  return Cross(context, [&](std::span<const Column> columns, std::span<const int64_t> picks,
                            Tensor& crossed, int64_t index) {
    uint64_t hash = key.value_or(0);
    for (size_t i = 0; i < columns.size(); ++i) {
      const uint64_t feature = hash_feature(columns[i], picks[i]);
      hash = i > 0 || key ? CombineFingerprints(hash, feature) : feature;
    }
    crossed.data<uint64_t>()[index] = hash % buckets;
  });
}

uint64_t PlainHash(const Column& column, int64_t pick) {
  const Tensor& values = *column.values;
  return values.dtype() == DType::kString ? Fingerprint64(values.data<TString>()[pick])
                                          : values.data<uint64_t>()[pick];
}

// For the ops whose values, output `kValues`, are text or hashes as their type says.
template <int kValues>
Status CrossByAttrs(KernelContext& context) {
  if (context.output_type(kValues) == DType::kString) return CrossAsText(context, "_X_");
  return CrossAsHash(context, context.attrs()["hash_key"].AsInt(),
                     context.attrs()["num_buckets"].AsInt(),
                     [](const Column& column, int64_t pick) { return PlainHash(column, pick); });
}

Status SparseCrossV2(KernelContext& context) {
  const Tensor& separator = context.input(context.num_inputs() - 1);
  RN_REQUIRE(separator.rank() == 0, "sep must be a scalar, but has shape ", separator.shape());
  return CrossAsText(context, separator.scalar<TString>());
}

// As in TensorFlow, only the low four bytes of an integer are hashed, and without strong_hash a
// dense integer is its own hash.
Status SparseCrossHashed(KernelContext& context) {
  const Tensor& buckets = context.input(context.num_inputs() - 3);
  const Tensor& is_strong = context.input(context.num_inputs() - 2);
  const Tensor& salt = context.input(context.num_inputs() - 1);
  RN_REQUIRE(buckets.num_elements() == 1 && is_strong.num_elements() == 1,
             "num_buckets and strong_hash must be scalars, but are ", buckets, " and ", is_strong);
  RN_REQUIRE(salt.num_elements() == 2, "salt must have 2 elements, but is ", salt);
  const auto hash_feature = [&](const Column& column, int64_t pick) {
    const Tensor& values = *column.values;
    const std::string_view bytes =
        values.dtype() == DType::kString
            ? values.data<TString>()[pick].view()
            : std::string_view(values.bytes() + pick * sizeof(int64_t), 4);
    if (is_strong.scalar<bool>()) return SipHash(IntAt(salt, 0), IntAt(salt, 1), bytes);
    return column.is_dense ? PlainHash(column, pick) : Fingerprint64(bytes);
  };
  return CrossAsHash(context, std::nullopt, IntAt(buckets, 0), hash_feature);
}

Status RaggedCrossShape(ShapeContext& context) {
  for (const int output : {0, 1}) context.set_output(output, {kUnknownDim});
  return OkStatus();
}

Status CrossShape(ShapeContext& context) {
  SetSparseOutput(context, {.rank = 2});
  return OkStatus();
}

constexpr OpEntry kOps[] = {
    {.name = "SparseCross",
     .inputs =
         "indices: N * int64; values: sparse_types; shapes: N * int64; dense_inputs: dense_types",
     .outputs = "output_indices: int64; output_values: out_type; output_shape: int64",
     .attrs = "N: int >= 0; hashed_output: bool; num_buckets: int >= 0; hash_key: int; "
              "sparse_types: list({int64, string}) >= 0; dense_types: list({int64, string}) >= 0; "
              "out_type: {int64, string}; internal_type: {int64, string}",
     .shape = CrossShape,
     .kernel = KernelFrom<CrossByAttrs<1>>,
     .gradient = NoGradient},
    {.name = "SparseCrossV2",
     .inputs = "indices: N * int64; values: sparse_types; shapes: N * int64; "
               "dense_inputs: dense_types; sep: string",
     .outputs = "output_indices: int64; output_values: string; output_shape: int64",
     .attrs = "N: int >= 0; sparse_types: list({int64, string}) >= 0; "
              "dense_types: list({int64, string}) >= 0",
     .shape = CrossShape,
     .kernel = KernelFrom<SparseCrossV2>,
     .gradient = NoGradient},
    {.name = "SparseCrossHashed",
     .inputs = "indices: N * int64; values: sparse_types; shapes: N * int64; "
               "dense_inputs: dense_types; num_buckets: int64; strong_hash: bool; salt: int64",
     .outputs = "output_indices: int64; output_values: int64; output_shape: int64",
     .attrs = "N: int >= 0; sparse_types: list({int64, string}) >= 0; "
              "dense_types: list({int64, string}) >= 0",
     .shape = CrossShape,
     .kernel = KernelFrom<SparseCrossHashed>,
     .gradient = NoGradient},
    {.name = "RaggedCross",
     .inputs = "ragged_values: ragged_values_types; ragged_row_splits: ragged_splits_types; "
               "sparse_indices: Nsparse * int64; sparse_values: sparse_values_types; "
               "sparse_shape: Nsparse * int64; dense_inputs: dense_types",
     .outputs = "output_values: out_values_type; output_row_splits: out_row_splits_type",
     .attrs = "Nsparse: int >= 0; input_order: string; hashed_output: bool; num_buckets: int >= 0; "
              "hash_key: int; ragged_values_types: list({int64, string}) >= 0; "
              "ragged_splits_types: list({int32, int64}) >= 0; "
              "sparse_values_types: list({int64, string}) >= 0; "
              "dense_types: list({int64, string}) >= 0; out_values_type: {int64, string}; "
              "out_row_splits_type: {int32, int64}",
     .shape = RaggedCrossShape,
     .kernel = KernelFrom<CrossByAttrs<0>>,
     .gradient = NoGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
