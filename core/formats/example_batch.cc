// One pass finds each key's bytes in each example; each key is then counted, allocated and copied.
#include "core/formats/example_batch.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace runnel {
namespace {

StatusOr<Tensor> SplitsTensor(DType type, const std::vector<int64_t>& splits) {
  RN_REQUIRE(type == DType::kInt64 || splits.back() <= std::numeric_limits<int32_t>::max(),
             splits.back(), " values are too many for row splits of type ", type);
  return IntTensor(type, {std::ssize(splits)}, splits);
}

}  // namespace

StatusOr<ExampleBatch> ExampleBatch::Create(const Tensor& serialized,
                                            std::span<const TString> names, ExampleSection section,
                                            std::vector<std::string_view> keys) {
  RN_REQUIRE(serialized.rank() <= 1, "the examples must be a scalar or a vector, not ", serialized);
  RN_REQUIRE(names.empty() || std::ssize(names) == serialized.num_elements(), "there are ",
             names.size(), " names for ", serialized.num_elements(), " examples");
  std::ranges::sort(keys);
  keys.erase(std::ranges::unique(keys).begin(), keys.end());
  ExampleBatch batch;
  batch.names_ = names;
  batch.section_ = section;
  batch.has_batch_dim_ = serialized.rank() == 1;
  batch.size_ = serialized.num_elements();
  batch.keys_ = std::move(keys);
  RN_RETURN_IF_ERROR(batch.Index(serialized));
  return batch;
}

Status ExampleBatch::Index(const Tensor& serialized) {
  cells_.resize(keys_.size() * size_);
  // The examples of a batch tend to list the same keys in the same order.
  std::vector<std::pair<std::string_view, size_t>> previous;
  for (int64_t example = 0; example < size_; ++example) {
    size_t position = 0;
    const auto record = [&](std::string_view key, std::string_view value) {
      if (position == previous.size()) {
        previous.emplace_back(key, FindKey(key));
      } else if (previous[position].first != key) {
        previous[position] = {key, FindKey(key)};
      }
      const size_t index = previous[position++].second;
      if (index < keys_.size()) cells_[index * size_ + example] = value;
    };
    const std::string_view bytes = serialized.data<TString>()[example];
    RN_REQUIRE(ForEachExampleEntry(bytes, section_, record), "Could not parse example input ",
               example, ": its ", bytes.size(), " bytes are not a serialized tf.Example");
  }
  return OkStatus();
}

size_t ExampleBatch::FindKey(std::string_view key) const {
  const auto found = std::ranges::lower_bound(keys_, key);
  return found != keys_.end() && *found == key ? found - keys_.begin() : keys_.size();
}

std::span<const ExampleBatch::Cell> ExampleBatch::Cells(std::string_view key) const {
  return std::span(cells_).subspan(FindKey(key) * size_, size_);
}

Shape ExampleBatch::Batched(const Shape& outer, const Shape& inner) const {
  Shape shape = outer;
  if (has_batch_dim_) shape.insert(0, size_);
  shape.append(inner);
  return shape;
}

Status ExampleBatch::Invalid(int64_t example, std::string_view key,
                             std::string_view problem) const {
  const std::string name = names_.empty() ? "" : StrCat(" ('", names_[example].view(), "')");
  const char* noun = section_ == ExampleSection::kFeatures ? "feature" : "feature list";
  return InvalidArgument("the ", noun, " '", key, "' of example ", example, name, " ", problem);
}

StatusOr<ExampleBatch::Column> ExampleBatch::ReadColumn(std::string_view key, DType type) const {
  Column column;
  column.features.reserve(size_);
  column.example_splits.reserve(size_ + 1);
  column.example_splits.push_back(0);
  bool well_formed = true;
  DType found_type = type;
  const auto add = [&](std::string_view bytes) {
    const std::optional<Feature> feature = Feature::Parse(bytes);
    well_formed &= feature.has_value();
    if (!feature) return;
    if (feature->dtype() != DType::kInvalid && feature->dtype() != type) {
      found_type = feature->dtype();
    }
    column.num_values += feature->size();
    column.max_values = std::max(column.max_values, feature->size());
    column.features.push_back(*feature);
  };
  const std::span<const Cell> cells = Cells(key);
  for (int64_t example = 0; example < size_; ++example) {
    const std::string_view bytes = cells[example].value_or("");
    if (section_ == ExampleSection::kFeatures) {
      add(bytes);
    } else if (!ForEachListStep(bytes, add)) {
      well_formed = false;
    }
    if (!well_formed) return Invalid(example, key, "is malformed");
    if (found_type != type) {
      return Invalid(example, key, StrCat("is of type ", found_type, ", not ", type));
    }
    const int64_t end = std::ssize(column.features);
    column.max_steps = std::max(column.max_steps, end - column.example_splits.back());
    column.example_splits.push_back(end);
  }
  return column;
}

Tensor ExampleBatch::JoinValues(const Column& column, DType type) {
  Tensor values(type, {column.num_values});
  int64_t start = 0;
  for (const Feature& feature : column.features) {
    feature.CopyTo(values, start);
    start += feature.size();
  }
  return values;
}

StatusOr<SparseFeature> ExampleBatch::Sparse(std::string_view key, DType type) const {
  RN_ASSIGN_OR_RETURN(const Column column, ReadColumn(key, type));
  const bool has_steps = section_ == ExampleSection::kFeatureLists;
  const Shape shape = Batched(has_steps ? Shape{column.max_steps} : Shape{}, {column.max_values});
  Tensor indices(DType::kInt64, {column.num_values, shape.rank()});
  auto* out = indices.data<int64_t>();
  for (int64_t example = 0; example < size_; ++example) {
    const int64_t first = column.example_splits[example];
    for (int64_t at = first; at < column.example_splits[example + 1]; ++at) {
      for (int64_t i = 0; i < column.features[at].size(); ++i) {
        if (has_batch_dim_) *out++ = example;
        if (has_steps) *out++ = at - first;
        *out++ = i;
      }
    }
  }
  return SparseFeature{std::move(indices), JoinValues(column, type),
                       Tensor::Vector<int64_t>(shape)};
}

StatusOr<RaggedFeature> ExampleBatch::Ragged(std::string_view key, DType type,
                                             DType split_type) const {
  RN_ASSIGN_OR_RETURN(const Column column, ReadColumn(key, type));
  std::vector<int64_t> value_splits = {0};
  for (const Feature& feature : column.features) {
    value_splits.push_back(value_splits.back() + feature.size());
  }
  RaggedFeature ragged;
  ragged.values = JoinValues(column, type);
  if (section_ == ExampleSection::kFeatures) {
    RN_ASSIGN_OR_RETURN(ragged.example_splits, SplitsTensor(split_type, value_splits));
  } else {
    RN_ASSIGN_OR_RETURN(ragged.example_splits, SplitsTensor(split_type, column.example_splits));
    RN_ASSIGN_OR_RETURN(ragged.step_splits, SplitsTensor(split_type, value_splits));
  }
  return ragged;
}

StatusOr<Tensor> ExampleBatch::Dense(std::string_view key, const Shape& shape,
                                     const Tensor& fallback) const {
  RN_REQUIRE(fallback.num_elements() == 0 || fallback.shape() == shape, "the default of '", key,
             "' must be empty or have the shape ", shape, ", but is ", fallback);
  RN_ASSIGN_OR_RETURN(const Column column, ReadColumn(key, fallback.dtype()));
  const int64_t count = shape.num_elements();
  for (int64_t example = 0; example < size_; ++example) {
    const Feature& feature = column.features[example];
    if (feature.dtype() == DType::kInvalid) {
      if (fallback.num_elements() == 0) return Invalid(example, key, "is required but missing");
    } else if (feature.size() != count) {
      return Invalid(example, key,
                     StrCat("has ", feature.size(), " values, for the shape ", shape));
    }
  }
  Tensor values(fallback.dtype(), Batched(shape));
  for (int64_t example = 0; example < size_; ++example) {
    const Feature& feature = column.features[example];
    if (feature.dtype() == DType::kInvalid) {
      CopyElements(fallback, 0, values, example * count, count);
    } else {
      feature.CopyTo(values, example * count);
    }
  }
  return values;
}

StatusOr<Tensor> ExampleBatch::PaddedDense(std::string_view key, const Shape& row_shape,
                                           const Tensor& padding) const {
  RN_REQUIRE(padding.num_elements() == 1, "the default of '", key, "', which is of variable ",
             "length, must be one value to pad with, but is ", padding);
  RN_ASSIGN_OR_RETURN(const Column column, ReadColumn(key, padding.dtype()));
  const int64_t row_size = row_shape.num_elements();
  for (int64_t example = 0; example < size_; ++example) {
    const int64_t count = column.features[example].size();
    if (count != 0 && (row_size == 0 || count % row_size != 0)) {
      return Invalid(example, key, StrCat("has ", count, " values, for rows of shape ", row_shape));
    }
  }
  const int64_t num_rows = row_size == 0 ? 0 : column.max_values / row_size;
  Tensor values(padding.dtype(), Batched({num_rows}, row_shape));
  for (int64_t example = 0; example < size_; ++example) {
    const Feature& feature = column.features[example];
    const int64_t start = example * column.max_values;
    feature.CopyTo(values, start);
    for (int64_t i = feature.size(); i < column.max_values; ++i) {
      CopyElements(padding, 0, values, start + i, 1);
    }
  }
  return values;
}

StatusOr<DenseFeatureList> ExampleBatch::DenseList(std::string_view key, DType type,
                                                   const Shape& step_shape,
                                                   bool may_be_missing) const {
  RN_ASSIGN_OR_RETURN(const Column column, ReadColumn(key, type));
  const std::span<const Cell> cells = Cells(key);
  const int64_t step_size = step_shape.num_elements();
  const auto steps_of = [&](int64_t example) {
    const int64_t first = column.example_splits[example];
    return std::span(column.features).subspan(first, column.example_splits[example + 1] - first);
  };
  for (int64_t example = 0; example < size_; ++example) {
    if (!cells[example] && !may_be_missing) return Invalid(example, key, "is required but missing");
    for (const Feature& step : steps_of(example)) {
      if (step.size() == step_size) continue;
      return Invalid(example, key,
                     StrCat("has a step of ", step.size(), " values, for the shape ", step_shape));
    }
  }
  DenseFeatureList list{Tensor::Zeros(type, Batched({column.max_steps}, step_shape)),
                        Tensor(DType::kInt64, Batched({}))};
  for (int64_t example = 0; example < size_; ++example) {
    int64_t row = example * column.max_steps;
    for (const Feature& step : steps_of(example)) step.CopyTo(list.values, row++ * step_size);
    list.lengths.data<int64_t>()[example] = std::ssize(steps_of(example));
  }
  return list;
}

}  // namespace runnel
