// Turns the features of a batch of examples into dense, sparse and ragged tensors.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/base/status.h"
#include "core/formats/example.h"
#include "core/tensor/tensor.h"

namespace runnel {

struct SparseFeature {
  Tensor indices;
  Tensor values;
  Tensor dense_shape;
};

struct RaggedFeature {
  Tensor values;
  Tensor example_splits;  // Where each example starts: among the values, or among a list's steps.
  Tensor step_splits;     // For lists: where each step starts among the values.
};

struct DenseFeatureList {
  Tensor values;   // Padded with zeros to the longest list.
  Tensor lengths;  // The number of steps in each example.
};

// One section of serialized examples, indexed by key. Results have a leading dimension for the
// batch unless the examples were given as a scalar. Every error is INVALID_ARGUMENT.
class ExampleBatch {
 public:
  // `serialized` is a scalar or a vector of strings. `names`, for messages, is empty or has one
  // name for each. All must outlive the batch, and only these `keys` may be asked for.
  static StatusOr<ExampleBatch> Create(const Tensor& serialized, std::span<const TString> names,
                                       ExampleSection section, std::vector<std::string_view> keys);

  StatusOr<SparseFeature> Sparse(std::string_view key, DType type) const;
  StatusOr<RaggedFeature> Ragged(std::string_view key, DType type, DType split_type) const;

  // For features. Where one is missing it is `fallback`; if that is empty, the feature is required.
  StatusOr<Tensor> Dense(std::string_view key, const Shape& shape, const Tensor& fallback) const;
  // For features that hold any number of rows. Short ones are padded with the one value `padding`.
  StatusOr<Tensor> PaddedDense(std::string_view key, const Shape& row_shape,
                               const Tensor& padding) const;

  // For feature lists.
  StatusOr<DenseFeatureList> DenseList(std::string_view key, DType type, const Shape& step_shape,
                                       bool may_be_missing) const;

 private:
  // All that the examples hold under one key.
  struct Column {
    std::vector<Feature> features;        // One for each example, or for each step of each list.
    std::vector<int64_t> example_splits;  // Where each example's features start, then their count.
    int64_t num_values = 0;
    int64_t max_values = 0;  // In one feature.
    int64_t max_steps = 0;
  };
  using Cell = std::optional<std::string_view>;

  Status Index(const Tensor& serialized);
  // The position of `key` in keys_, or their number if it is not there.
  size_t FindKey(std::string_view key) const;
  std::span<const Cell> Cells(std::string_view key) const;
  StatusOr<Column> ReadColumn(std::string_view key, DType type) const;
  static Tensor JoinValues(const Column& column, DType type);
  Shape Batched(const Shape& outer, const Shape& inner = {}) const;
  Status Invalid(int64_t example, std::string_view key, std::string_view problem) const;

  std::span<const TString> names_;
  ExampleSection section_ = ExampleSection::kFeatures;
  bool has_batch_dim_ = false;
  int64_t size_ = 0;
  std::vector<std::string_view> keys_;  // Sorted and distinct.
  std::vector<Cell> cells_;             // By key, then by example.
};

}  // namespace runnel
