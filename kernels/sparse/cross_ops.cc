// Feature crosses: for each example, every way to pick one feature from each column.
#include <algorithm>
#include <limits>
#include <numeric>

#include "core/op/op.h"
#include "kernels/sparse/sparse_tensor.h"
#include "kernels/string/hash_functions.h"

namespace runnel {
namespace {

// The features of example b are values[splits[b]] to values[splits[b + 1] - 1].
struct Column {
  const Tensor* values;
  std::vector<int64_t> splits;

  int64_t Count(int64_t example) const { return splits[example + 1] - splits[example]; }
};

// Makes element `index` of output 1 from the given element of each column's values.
using Combine = FunctionRef<void(std::span<const Column>, std::span<const int64_t>, int64_t index)>;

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
  Column column = {&values, std::vector<int64_t>(SaturatingAdd(values.dim(0), 1))};
  for (int64_t i = 0; i <= values.dim(0); ++i) column.splits[i] = i * values.dim(1);
  return column;
}

// The sparse columns, then the dense ones; at least one, all with equally many examples.
StatusOr<std::vector<Column>> ReadColumns(const KernelContext& context) {
  const int sparse = static_cast<int>(context.attrs()["N"].AsInt());
  const int dense = static_cast<int>(context.attrs()["dense_types"].list_size());
  RN_REQUIRE(context.attrs()["sparse_types"].list_size() == sparse, "there are ", sparse,
             " sparse indices, but ", context.attrs()["sparse_types"].list_size(), " values");
  RN_REQUIRE(sparse + dense > 0, "there are no columns to cross");
  std::vector<Column> columns(sparse + dense);
  for (int i = 0; i < sparse + dense; ++i) {
    RN_ASSIGN_OR_RETURN(columns[i], i < sparse
                                        ? SparseColumn(context.input(i), context.input(sparse + i),
                                                       context.input(2 * sparse + i))
                                        : DenseColumn(context.input(2 * sparse + i)));
    RN_REQUIRE(columns[i].splits.size() == columns[0].splits.size(), "column ", i, " has ",
               columns[i].splits.size() - 1, " rows, but column 0 has ",
               columns[0].splits.size() - 1);
  }
  return columns;
}

// The last column's feature varies fastest.
Status Cross(KernelContext& context, Combine combine) {
  RN_ASSIGN_OR_RETURN(const std::vector<Column> columns, ReadColumns(context));
  std::vector<int64_t> counts(columns[0].splits.size() - 1, 1);
  int64_t total = 0;
  int64_t widest = 0;
  for (int64_t example = 0; example < std::ssize(counts); ++example) {
    int64_t& count = counts[example];
    for (const Column& column : columns) count = SaturatingMul(count, column.Count(example));
    total = SaturatingAdd(total, count);
    widest = std::max(widest, count);
  }
  int64_t* indices = context.Allocate(0, {total, 2}).data<int64_t>();
  context.Allocate(1, {total});
  context.set_output(2, Tensor::Vector<int64_t>({std::ssize(counts), widest}));

  std::vector<int64_t> picks(columns.size());
  for (int64_t example = 0, index = 0; example < std::ssize(counts); ++example) {
    for (int64_t cross = 0; cross < counts[example]; ++cross, ++index) {
      for (int64_t i = std::ssize(columns) - 1, rest = cross; i >= 0; --i) {
        picks[i] = columns[i].splits[example] + rest % columns[i].Count(example);
        rest /= columns[i].Count(example);
      }
      *indices++ = example;
      *indices++ = cross;
      combine(columns, picks, index);
    }
  }
  return OkStatus();
}

Status CrossAsText(KernelContext& context, std::string_view separator) {
  std::string text;
  return Cross(context,
               [&](std::span<const Column> columns, std::span<const int64_t> picks, int64_t index) {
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
                 context.output(1).data<TString>()[index] = text;
               });
}

Status CrossAsHash(KernelContext& context) {
  const uint64_t key = context.attrs()["hash_key"].AsInt();
  uint64_t buckets = context.attrs()["num_buckets"].AsInt();
  if (buckets == 0) buckets = std::numeric_limits<int64_t>::max();
  return Cross(
      context, [&](std::span<const Column> columns, std::span<const int64_t> picks, int64_t index) {
        uint64_t hash = key;
        for (size_t i = 0; i < columns.size(); ++i) {
          const Tensor& values = *columns[i].values;
          hash = CombineFingerprints(hash, values.dtype() == DType::kString
                                               ? Fingerprint64(values.data<TString>()[picks[i]])
                                               : values.data<uint64_t>()[picks[i]]);
        }
        context.output(1).data<uint64_t>()[index] = hash % buckets;
      });
}

Status SparseCross(KernelContext& context) {
  return context.output_type(1) == DType::kString ? CrossAsText(context, "_X_")
                                                  : CrossAsHash(context);
}

Status SparseCrossV2(KernelContext& context) {
  const Tensor& separator = context.input(context.num_inputs() - 1);
  RN_REQUIRE(separator.rank() == 0, "sep must be a scalar, but has shape ", separator.shape());
  return CrossAsText(context, separator.scalar<TString>());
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
     .kernel = KernelFrom<SparseCross>,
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
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
