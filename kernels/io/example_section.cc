// Checks a section's attrs, and lays out its outputs.
#include "kernels/io/example_section.h"

#include <utility>

#include "core/formats/example_batch.h"

namespace runnel {
namespace {

// A section's checked attrs, and the first output of each of its lists of outputs.
struct Layout {
  bool is_lists = false;
  bool has_lengths = false;
  std::span<const DType> sparse_types;
  std::span<const DType> dense_types;
  std::span<const PartialShape> dense_shapes;
  std::span<const DType> ragged_types;
  std::span<const DType> split_types;

  int sparse_indices = 0;
  int sparse_values = 0;
  int sparse_shapes = 0;
  int dense_values = 0;
  int dense_lengths = 0;
  int ragged_values = 0;
  int example_splits = 0;
  int step_splits = 0;
};

Status CheckDenseShape(const PartialShape& shape, bool allows_padding) {
  RN_REQUIRE(shape.has_rank(), "the shape of a dense feature must have a known rank");
  const bool padded = allows_padding && shape.rank() > 0 && shape.dim(0) < 0;
  RN_REQUIRE(PartialShape(shape.dims().Slice(padded ? 1 : 0)).IsFullyKnown(), "the shape ", shape,
             " of a dense feature must be known",
             allows_padding ? " after its first dimension" : "");
  return OkStatus();
}

StatusOr<Layout> ReadLayout(const AttrMap& attrs, const SectionAttrs& names, int& next_output) {
  // A node can carry attrs that its op does not declare, even one without a name.
  const auto types = [&](std::string_view name) {
    return name.empty() ? std::span<const DType>() : attrs[name].AsTypes();
  };
  Layout layout{
      .is_lists = names.section == ExampleSection::kFeatureLists,
      .has_lengths = !names.num_lengths.empty(),
      .sparse_types = attrs[names.sparse_types].AsTypes(),
      .dense_types = attrs[names.dense_types].AsTypes(),
      .dense_shapes = attrs[names.dense_shapes].AsShapes(),
      .ragged_types = types(names.ragged_types),
      .split_types = types(names.split_types),
  };
  const auto agree = [&](std::string_view list, std::string_view other, int64_t count) -> Status {
    RN_REQUIRE(attrs[list].list_size() == count, list, " has ", attrs[list].list_size(),
               " elements, but ", other, " calls for ", count);
    return OkStatus();
  };
  RN_RETURN_IF_ERROR(agree(names.sparse_types, names.num_sparse, attrs[names.num_sparse].AsInt()));
  RN_RETURN_IF_ERROR(agree(names.dense_shapes, names.dense_types, std::ssize(layout.dense_types)));
  RN_RETURN_IF_ERROR(agree(names.split_types, names.ragged_types, std::ssize(layout.ragged_types)));
  if (layout.has_lengths) {
    RN_RETURN_IF_ERROR(
        agree(names.dense_types, names.num_lengths, attrs[names.num_lengths].AsInt()));
  }
  for (const PartialShape& shape : layout.dense_shapes) {
    RN_RETURN_IF_ERROR(CheckDenseShape(shape, names.allows_padding));
  }
  const auto take = [&](std::span<const DType> types) {
    return std::exchange(next_output, next_output + static_cast<int>(types.size()));
  };
  layout.sparse_indices = take(layout.sparse_types);
  layout.sparse_values = take(layout.sparse_types);
  layout.sparse_shapes = take(layout.sparse_types);
  layout.dense_values = take(layout.dense_types);
  if (layout.has_lengths) layout.dense_lengths = take(layout.dense_types);
  layout.ragged_values = take(layout.ragged_types);
  layout.example_splits = take(layout.ragged_types);
  if (layout.is_lists) layout.step_splits = take(layout.ragged_types);
  return layout;
}

Status ParseDense(KernelContext& context, const ExampleBatch& batch, const Layout& layout,
                  const SectionRequest& request, int index) {
  const std::string_view key = request.dense_keys[index];
  const Shape& shape = layout.dense_shapes[index].dims();
  Tensor& values = context.output(layout.dense_values + index);
  if (layout.is_lists) {
    RN_ASSIGN_OR_RETURN(
        DenseFeatureList list,
        batch.DenseList(key, layout.dense_types[index], shape, request.may_be_missing[index]));
    values = std::move(list.values);
    if (layout.has_lengths) context.set_output(layout.dense_lengths + index, list.lengths);
    return OkStatus();
  }
  const Tensor& fallback = context.input(request.first_default_input + index);
  RN_ASSIGN_OR_RETURN(values, layout.dense_shapes[index].IsFullyKnown()
                                  ? batch.Dense(key, shape, fallback)
                                  : batch.PaddedDense(key, shape.Slice(1), fallback));
  return OkStatus();
}

StatusOr<std::vector<std::string_view>> AllKeys(const Layout& layout,
                                                const SectionRequest& request) {
  std::vector<std::string_view> all;
  const auto add = [&](const auto& keys, std::span<const DType> types, const char* kind) -> Status {
    RN_REQUIRE(keys.size() == types.size(), "there are ", keys.size(), " keys for ", types.size(),
               " ", kind, " features");
    all.insert(all.end(), keys.begin(), keys.end());
    return OkStatus();
  };
  RN_RETURN_IF_ERROR(add(request.sparse_keys, layout.sparse_types, "sparse"));
  RN_RETURN_IF_ERROR(add(request.dense_keys, layout.dense_types, "dense"));
  RN_RETURN_IF_ERROR(add(request.ragged_keys, layout.ragged_types, "ragged"));
  return all;
}

}  // namespace

Status InferSectionShapes(ShapeContext& context, const SectionAttrs& attrs,
                          const PartialShape& batch, int& next_output) {
  RN_ASSIGN_OR_RETURN(const Layout layout, ReadLayout(context.attrs(), attrs, next_output));
  const PartialShape any_vector = PartialShape::OfRank(1);
  const PartialShape outer = layout.is_lists ? ConcatShapes(batch, any_vector) : batch;
  const int64_t sparse_rank = AddDims(outer.rank(), 1);
  for (int i = 0; i < std::ssize(layout.sparse_types); ++i) {
    context.set_output(layout.sparse_indices + i, {kUnknownDim, sparse_rank});
    context.set_output(layout.sparse_values + i, any_vector);
    context.set_output(layout.sparse_shapes + i, {sparse_rank});
  }
  for (int i = 0; i < std::ssize(layout.dense_types); ++i) {
    context.set_output(layout.dense_values + i, ConcatShapes(outer, layout.dense_shapes[i]));
    if (layout.has_lengths) context.set_output(layout.dense_lengths + i, batch);
  }
  for (int i = 0; i < std::ssize(layout.ragged_types); ++i) {
    context.set_output(layout.ragged_values + i, any_vector);
    context.set_output(layout.example_splits + i, {AddDims(batch.num_elements(), 1)});
    if (layout.is_lists) context.set_output(layout.step_splits + i, any_vector);
  }
  return OkStatus();
}

Status ParseSection(KernelContext& context, const SectionAttrs& attrs,
                    const SectionRequest& request, std::span<const TString> example_names,
                    int& next_output) {
  RN_ASSIGN_OR_RETURN(const Layout layout, ReadLayout(context.attrs(), attrs, next_output));
  RN_ASSIGN_OR_RETURN(std::vector<std::string_view> keys, AllKeys(layout, request));
  RN_ASSIGN_OR_RETURN(
      const ExampleBatch batch,
      ExampleBatch::Create(context.input(0), example_names, attrs.section, std::move(keys)));
  for (int i = 0; i < std::ssize(layout.sparse_types); ++i) {
    RN_ASSIGN_OR_RETURN(SparseFeature sparse,
                        batch.Sparse(request.sparse_keys[i], layout.sparse_types[i]));
    context.set_output(layout.sparse_indices + i, std::move(sparse.indices));
    context.set_output(layout.sparse_values + i, std::move(sparse.values));
    context.set_output(layout.sparse_shapes + i, std::move(sparse.dense_shape));
  }
  for (int i = 0; i < std::ssize(layout.dense_types); ++i) {
    RN_RETURN_IF_ERROR(ParseDense(context, batch, layout, request, i));
  }
  for (int i = 0; i < std::ssize(layout.ragged_types); ++i) {
    RN_ASSIGN_OR_RETURN(
        RaggedFeature ragged,
        batch.Ragged(request.ragged_keys[i], layout.ragged_types[i], layout.split_types[i]));
    context.set_output(layout.ragged_values + i, std::move(ragged.values));
    context.set_output(layout.example_splits + i, std::move(ragged.example_splits));
    if (layout.is_lists) context.set_output(layout.step_splits + i, std::move(ragged.step_splits));
  }
  return OkStatus();
}

}  // namespace runnel
