// The ops that parse tf.Example and tf.SequenceExample. They differ in where they take their keys.
#include <algorithm>
#include <string>

#include "core/op/gradient_refusal.h"
#include "kernels/io/example_section.h"

namespace runnel {
namespace {

using Keys = std::vector<std::string_view>;

constexpr SectionAttrs WithRagged(SectionAttrs attrs, std::string_view types,
                                  std::string_view split_types) {
  attrs.ragged_types = types;
  attrs.split_types = split_types;
  return attrs;
}

constexpr SectionAttrs FeatureAttrs(std::string_view num_sparse) {
  return {.num_sparse = num_sparse,
          .sparse_types = "sparse_types",
          .dense_types = "Tdense",
          .dense_shapes = "dense_shapes",
          .allows_padding = true};
}

constexpr SectionAttrs ListAttrs(std::string_view num_lengths) {
  return {.section = ExampleSection::kFeatureLists,
          .num_sparse = "Nfeature_list_sparse",
          .sparse_types = "feature_list_sparse_types",
          .dense_types = "feature_list_dense_types",
          .dense_shapes = "feature_list_dense_shapes",
          .num_lengths = num_lengths};
}

constexpr SectionAttrs kFeatures = FeatureAttrs("Nsparse");
constexpr SectionAttrs kSingleFeatures = FeatureAttrs("num_sparse");
constexpr SectionAttrs kFeaturesV2 =
    WithRagged(kSingleFeatures, "ragged_value_types", "ragged_split_types");
constexpr SectionAttrs kContext = {.num_sparse = "Ncontext_sparse",
                                   .sparse_types = "context_sparse_types",
                                   .dense_types = "Tcontext_dense",
                                   .dense_shapes = "context_dense_shapes"};
constexpr SectionAttrs kContextV2 =
    WithRagged(kContext, "context_ragged_value_types", "context_ragged_split_types");
constexpr SectionAttrs kLists = ListAttrs("Nfeature_list_dense");
constexpr SectionAttrs kSingleLists = ListAttrs("");
constexpr SectionAttrs kListsV2 =
    WithRagged(kLists, "feature_list_ragged_value_types", "feature_list_ragged_split_types");

constexpr int kScalarOrVector = -1;

template <int kRank, const SectionAttrs&... kSections>
Status ParsedShapes(ShapeContext& context) {
  PartialShape batch = context.input(0);
  if (kRank != kScalarOrVector) {
    RN_ASSIGN_OR_RETURN(batch, context.InputOfRank(0, kRank));
  }
  RN_REQUIRE(batch.rank() <= 1, "the examples must be a scalar or a vector, not of shape ", batch);
  int next_output = 0;
  for (const SectionAttrs* section : {&kSections...}) {
    RN_RETURN_IF_ERROR(InferSectionShapes(context, *section, batch, next_output));
  }
  return OkStatus();
}

Status CheckBatchRank(const KernelContext& context, int rank) {
  RN_REQUIRE(context.input(0).rank() == rank, "the examples must be a ",
             rank == 0 ? "scalar" : "vector", ", not ", context.input(0));
  return OkStatus();
}

Keys KeysInTensor(const Tensor& keys) {
  return {keys.flat<TString>().begin(), keys.flat<TString>().end()};
}

Keys KeysInAttr(const KernelContext& context, std::string_view name) {
  const std::vector<std::string>& keys = context.attrs()[name].AsStrings();
  return {keys.begin(), keys.end()};
}

// Reads as many scalar inputs as the attr `count` says, from `next_input` on, and advances that.
StatusOr<Keys> KeysInInputs(const KernelContext& context, std::string_view count, int& next_input) {
  Keys keys(context.attrs()[count].AsInt());
  for (std::string_view& key : keys) {
    const Tensor& input = context.input(next_input++);
    RN_REQUIRE(input.rank() == 0, "each key must be a scalar, not ", input);
    key = input.scalar<TString>();
  }
  return keys;
}

std::vector<bool> WhichAreAmong(const Keys& keys, Keys candidates) {
  std::ranges::sort(candidates);
  std::vector<bool> found;
  for (const std::string_view key : keys) {
    found.push_back(std::ranges::binary_search(candidates, key));
  }
  return found;
}

Status ParseExample(KernelContext& context) {
  RN_RETURN_IF_ERROR(CheckBatchRank(context, 1));
  SectionRequest request;
  int next_input = 2;
  RN_ASSIGN_OR_RETURN(request.sparse_keys, KeysInInputs(context, "Nsparse", next_input));
  RN_ASSIGN_OR_RETURN(request.dense_keys, KeysInInputs(context, "Ndense", next_input));
  request.first_default_input = next_input;
  int next_output = 0;
  return ParseSection(context, kFeatures, request, context.input(1).flat<TString>(), next_output);
}

// The V2 ops take three vectors of keys for each section.
SectionRequest RequestInInputs(const KernelContext& context, int first_input) {
  return {.sparse_keys = KeysInTensor(context.input(first_input)),
          .dense_keys = KeysInTensor(context.input(first_input + 1)),
          .ragged_keys = KeysInTensor(context.input(first_input + 2))};
}

Status ParseExampleV2(KernelContext& context) {
  SectionRequest request = RequestInInputs(context, 2);
  request.first_default_input = 5;
  int next_output = 0;
  return ParseSection(context, kFeaturesV2, request, context.input(1).flat<TString>(), next_output);
}

Status ParseSingleExample(KernelContext& context) {
  RN_RETURN_IF_ERROR(CheckBatchRank(context, 0));
  const SectionRequest request{.sparse_keys = KeysInAttr(context, "sparse_keys"),
                               .dense_keys = KeysInAttr(context, "dense_keys"),
                               .first_default_input = 1};
  int next_output = 0;
  return ParseSection(context, kSingleFeatures, request, {}, next_output);
}

Status ParseSequenceExample(KernelContext& context) {
  RN_RETURN_IF_ERROR(CheckBatchRank(context, 1));
  const SectionRequest features{.sparse_keys = KeysInAttr(context, "context_sparse_keys"),
                                .dense_keys = KeysInAttr(context, "context_dense_keys"),
                                .first_default_input = 2};
  SectionRequest lists{.sparse_keys = KeysInAttr(context, "feature_list_sparse_keys"),
                       .dense_keys = KeysInAttr(context, "feature_list_dense_keys")};
  lists.may_be_missing = WhichAreAmong(
      lists.dense_keys, KeysInAttr(context, "feature_list_dense_missing_assumed_empty"));
  const auto names = context.input(1).flat<TString>();
  int next_output = 0;
  RN_RETURN_IF_ERROR(ParseSection(context, kContext, features, names, next_output));
  return ParseSection(context, kLists, lists, names, next_output);
}

Status ParseSequenceExampleV2(KernelContext& context) {
  SectionRequest features = RequestInInputs(context, 2);
  features.first_default_input = 9;
  SectionRequest lists = RequestInInputs(context, 5);
  const auto may_be_missing = context.input(8).flat<bool>();
  RN_REQUIRE(may_be_missing.size() == lists.dense_keys.size(),
             "feature_list_dense_missing_assumed_empty has ", may_be_missing.size(),
             " elements for ", lists.dense_keys.size(), " keys");
  lists.may_be_missing.assign(may_be_missing.begin(), may_be_missing.end());
  const auto names = context.input(1).flat<TString>();
  int next_output = 0;
  RN_RETURN_IF_ERROR(ParseSection(context, kContextV2, features, names, next_output));
  return ParseSection(context, kListsV2, lists, names, next_output);
}

Status ParseSingleSequenceExample(KernelContext& context) {
  RN_RETURN_IF_ERROR(CheckBatchRank(context, 0));
  SectionRequest features;
  SectionRequest lists;
  int next_input = 2;
  RN_ASSIGN_OR_RETURN(features.sparse_keys, KeysInInputs(context, "Ncontext_sparse", next_input));
  RN_ASSIGN_OR_RETURN(features.dense_keys, KeysInInputs(context, "Ncontext_dense", next_input));
  RN_ASSIGN_OR_RETURN(lists.sparse_keys, KeysInInputs(context, "Nfeature_list_sparse", next_input));
  RN_ASSIGN_OR_RETURN(lists.dense_keys, KeysInInputs(context, "Nfeature_list_dense", next_input));
  features.first_default_input = next_input;
  lists.may_be_missing = WhichAreAmong(lists.dense_keys, KeysInTensor(context.input(1)));
  const auto names = context.input(context.num_inputs() - 1).flat<TString>();
  int next_output = 0;
  RN_RETURN_IF_ERROR(ParseSection(context, kContext, features, names, next_output));
  return ParseSection(context, kSingleLists, lists, names, next_output);
}

// What the signatures of the three ops for sequences have in common.
#define RN_CONTEXT_OUTPUTS                            \
  "context_sparse_indices: Ncontext_sparse * int64; " \
  "context_sparse_values: context_sparse_types; "     \
  "context_sparse_shapes: Ncontext_sparse * int64; "  \
  "context_dense_values: Tcontext_dense; "
#define RN_LIST_OUTPUTS                                         \
  "feature_list_sparse_indices: Nfeature_list_sparse * int64; " \
  "feature_list_sparse_values: feature_list_sparse_types; "     \
  "feature_list_sparse_shapes: Nfeature_list_sparse * int64; "  \
  "feature_list_dense_values: feature_list_dense_types"
#define RN_SEQUENCE_ATTRS                                                   \
  "Ncontext_sparse: int >= 0 = 0; Ncontext_dense: int >= 0 = 0; "           \
  "Nfeature_list_sparse: int >= 0 = 0; Nfeature_list_dense: int >= 0 = 0; " \
  "context_sparse_types: list({float, int64, string}) >= 0 = []; "          \
  "Tcontext_dense: list({float, int64, string}) >= 0 = []; "                \
  "feature_list_dense_types: list({float, int64, string}) >= 0 = []; "      \
  "context_dense_shapes: list(shape) >= 0 = []; "                           \
  "feature_list_sparse_types: list({float, int64, string}) >= 0 = []; "     \
  "feature_list_dense_shapes: list(shape) >= 0 = []"

constexpr OpEntry kOps[] = {
    {.name = "ParseExample",
     .inputs = "serialized: string; names: string; sparse_keys: Nsparse * string; "
               "dense_keys: Ndense * string; dense_defaults: Tdense",
     .outputs = "sparse_indices: Nsparse * int64; sparse_values: sparse_types; "
                "sparse_shapes: Nsparse * int64; dense_values: Tdense",
     .attrs = "Nsparse: int >= 0; Ndense: int >= 0; "
              "sparse_types: list({float, int64, string}) >= 0; "
              "Tdense: list({float, int64, string}) >= 0; dense_shapes: list(shape) >= 0",
     .shape = ParsedShapes<1, kFeatures>,
     .kernel = KernelFrom<ParseExample>,
     .gradient = RefuseContinuousInputs},
    {.name = "ParseExampleV2",
     .inputs = "serialized: string; names: string; sparse_keys: string; dense_keys: string; "
               "ragged_keys: string; dense_defaults: Tdense",
     .outputs = "sparse_indices: num_sparse * int64; sparse_values: sparse_types; "
                "sparse_shapes: num_sparse * int64; dense_values: Tdense; "
                "ragged_values: ragged_value_types; ragged_row_splits: ragged_split_types",
     .attrs = "Tdense: list({float, int64, string}) >= 0; num_sparse: int >= 0; "
              "sparse_types: list({float, int64, string}) >= 0; "
              "ragged_value_types: list({float, int64, string}) >= 0; "
              "ragged_split_types: list({int32, int64}) >= 0; dense_shapes: list(shape) >= 0",
     .shape = ParsedShapes<kScalarOrVector, kFeaturesV2>,
     .kernel = KernelFrom<ParseExampleV2>,
     .gradient = RefuseContinuousInputs},
    {.name = "ParseSingleExample",
     .inputs = "serialized: string; dense_defaults: Tdense",
     .outputs = "sparse_indices: num_sparse * int64; sparse_values: sparse_types; "
                "sparse_shapes: num_sparse * int64; dense_values: Tdense",
     .attrs = "num_sparse: int >= 0; sparse_keys: list(string) >= 0; "
              "dense_keys: list(string) >= 0; sparse_types: list({float, int64, string}) >= 0; "
              "Tdense: list({float, int64, string}) >= 0; dense_shapes: list(shape) >= 0",
     .shape = ParsedShapes<0, kSingleFeatures>,
     .kernel = KernelFrom<ParseSingleExample>,
     .gradient = RefuseContinuousInputs},
    {.name = "ParseSequenceExample",
     .inputs = "serialized: string; debug_name: string; context_dense_defaults: Tcontext_dense",
     .outputs = RN_CONTEXT_OUTPUTS RN_LIST_OUTPUTS
     "; feature_list_dense_lengths: Nfeature_list_dense * int64",
     .attrs = "feature_list_dense_missing_assumed_empty: list(string) >= 0; "
              "context_sparse_keys: list(string) >= 0; context_dense_keys: list(string) >= 0; "
              "feature_list_sparse_keys: list(string) >= 0; "
              "feature_list_dense_keys: list(string) >= 0; " RN_SEQUENCE_ATTRS,
     .shape = ParsedShapes<1, kContext, kLists>,
     .kernel = KernelFrom<ParseSequenceExample>,
     .gradient = RefuseContinuousInputs},
    {.name = "ParseSequenceExampleV2",
     .inputs = "serialized: string; debug_name: string; context_sparse_keys: string; "
               "context_dense_keys: string; context_ragged_keys: string; "
               "feature_list_sparse_keys: string; feature_list_dense_keys: string; "
               "feature_list_ragged_keys: string; "
               "feature_list_dense_missing_assumed_empty: bool; "
               "context_dense_defaults: Tcontext_dense",
     .outputs = RN_CONTEXT_OUTPUTS
     "context_ragged_values: context_ragged_value_types; "
     "context_ragged_row_splits: context_ragged_split_types; " RN_LIST_OUTPUTS
     "; feature_list_dense_lengths: Nfeature_list_dense * int64; "
     "feature_list_ragged_values: feature_list_ragged_value_types; "
     "feature_list_ragged_outer_splits: feature_list_ragged_split_types; "
     "feature_list_ragged_inner_splits: feature_list_ragged_split_types",
     .attrs = "Ncontext_sparse: int >= 0 = 0; "
              "Tcontext_dense: list({float, int64, string}) >= 0 = []; "
              "context_sparse_types: list({float, int64, string}) >= 0 = []; "
              "context_ragged_value_types: list({float, int64, string}) >= 0 = []; "
              "context_ragged_split_types: list({int32, int64}) >= 0 = []; "
              "context_dense_shapes: list(shape) >= 0 = []; "
              "Nfeature_list_sparse: int >= 0 = 0; Nfeature_list_dense: int >= 0 = 0; "
              "feature_list_dense_types: list({float, int64, string}) >= 0 = []; "
              "feature_list_sparse_types: list({float, int64, string}) >= 0 = []; "
              "feature_list_ragged_value_types: list({float, int64, string}) >= 0 = []; "
              "feature_list_ragged_split_types: list({int32, int64}) >= 0 = []; "
              "feature_list_dense_shapes: list(shape) >= 0 = []",
     .shape = ParsedShapes<kScalarOrVector, kContextV2, kListsV2>,
     .kernel = KernelFrom<ParseSequenceExampleV2>,
     .gradient = RefuseContinuousInputs},
    {.name = "ParseSingleSequenceExample",
     .inputs = "serialized: string; feature_list_dense_missing_assumed_empty: string; "
               "context_sparse_keys: Ncontext_sparse * string; "
               "context_dense_keys: Ncontext_dense * string; "
               "feature_list_sparse_keys: Nfeature_list_sparse * string; "
               "feature_list_dense_keys: Nfeature_list_dense * string; "
               "context_dense_defaults: Tcontext_dense; debug_name: string",
     .outputs = RN_CONTEXT_OUTPUTS RN_LIST_OUTPUTS,
     .attrs = RN_SEQUENCE_ATTRS,
     .shape = ParsedShapes<0, kContext, kSingleLists>,
     .kernel = KernelFrom<ParseSingleSequenceExample>,
     .gradient = RefuseContinuousInputs},
};
RN_REGISTER_OPS(kOps);

#undef RN_CONTEXT_OUTPUTS
#undef RN_LIST_OUTPUTS
#undef RN_SEQUENCE_ATTRS

}  // namespace
}  // namespace runnel
