// What the example parsing ops share. Each gives the outputs of one section of its examples, the
// features, or of two, the features and then the feature lists.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/formats/example.h"
#include "core/op/op.h"

namespace runnel {

// The names of the attrs that describe a section. Those that the op lacks are empty.
struct SectionAttrs {
  ExampleSection section = ExampleSection::kFeatures;
  std::string_view num_sparse;
  std::string_view sparse_types;
  std::string_view dense_types;
  std::string_view dense_shapes;
  std::string_view ragged_types;
  std::string_view split_types;
  std::string_view num_lengths;  // Set if the op gives the lengths of dense lists.
  bool allows_padding = false;   // Whether a dense shape may start with an unknown dimension.
};

// What one run asks of a section.
struct SectionRequest {
  std::vector<std::string_view> sparse_keys;
  std::vector<std::string_view> dense_keys;
  std::vector<std::string_view> ragged_keys;
  int first_default_input = 0;       // For features: where the dense ones' defaults start.
  std::vector<bool> may_be_missing;  // For lists: one for each dense key.
};

// Input 0 is the examples, of the shape `batch`. Both functions set the section's outputs from
// `next_output` on, and advance it.
Status InferSectionShapes(ShapeContext& context, const SectionAttrs& attrs,
                          const PartialShape& batch, int& next_output);
Status ParseSection(KernelContext& context, const SectionAttrs& attrs,
                    const SectionRequest& request, std::span<const TString> example_names,
                    int& next_output);

}  // namespace runnel
