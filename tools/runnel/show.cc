// runnel show: what a model takes, gives and holds.
#include "tools/runnel/array.h"
#include "tools/runnel/commands.h"
#include "tools/runnel/json.h"
#include "tools/runnel/model.h"

namespace runnel::command {
namespace {

using Specs = std::span<const RN_TensorSpec>;

struct Contents {
  std::vector<std::string> tags;
  std::vector<const RN_Signature*> signatures;
  std::vector<RN_TensorSpec> variables;
};

Specs InputsOf(const RN_Signature& signature) {
  return Specs(signature.inputs, signature.num_inputs);
}
Specs OutputsOf(const RN_Signature& signature) {
  return Specs(signature.outputs, signature.num_outputs);
}

std::string ShapeAsJson(const RN_TensorSpec& spec) {
  if (spec.num_dims < 0) return "null";
  std::vector<std::string> dims;
  for (const int64_t dim : std::span(spec.dims, spec.num_dims))
    dims.push_back(dim < 0 ? "null" : Concat(dim));
  return JsonArray(dims);
}

std::string SpecsAsJson(Specs specs) {
  JsonMembers members;
  for (const RN_TensorSpec& spec : specs) {
    members.emplace_back(spec.key, JsonObject({{"name", JsonString(spec.name)},
                                               {"dtype", JsonString(TypeOf(spec.dtype).name)},
                                               {"shape", ShapeAsJson(spec)}}));
  }
  return JsonObject(members);
}

void PrintAsJson(const Contents& contents) {
  std::vector<std::string> tags;
  for (const std::string& set : contents.tags) tags.push_back(JsonString(set));
  JsonMembers signatures;
  for (const RN_Signature* signature : contents.signatures) {
    signatures.emplace_back(signature->key,
                            JsonObject({{"method", JsonString(signature->method)},
                                        {"inputs", SpecsAsJson(InputsOf(*signature))},
                                        {"outputs", SpecsAsJson(OutputsOf(*signature))}}));
  }
  PrintLine(JsonObject({{"kind", JsonString(tags.empty() ? "frozen_graph" : "saved_model")},
                        {"tags", JsonArray(tags)},
                        {"signatures", JsonObject(signatures)},
                        {"variables", SpecsAsJson(contents.variables)}}));
}

void PrintSignature(const RN_Signature& signature) {
  Table rows;
  for (const RN_TensorSpec& spec : InputsOf(signature))
    rows.push_back({"input", spec.key, Describe(spec), spec.name});
  for (const RN_TensorSpec& spec : OutputsOf(signature))
    rows.push_back({"output", spec.key, Describe(spec), spec.name});
  PrintTable(rows);
}

void PrintAsText(const Contents& contents) {
  const bool is_frozen = contents.tags.empty();
  PrintLine(is_frozen ? "Frozen graph" : "SavedModel with the tags " + Printable(contents.tags[0]));
  for (size_t i = 1; i < contents.tags.size(); ++i)
    PrintLine(Concat("It has another MetaGraph: --tags ", Printable(contents.tags[i])));
  if (contents.signatures.empty()) PrintLine("\nNo signatures; `runnel graph` lists its nodes");
  for (const RN_Signature* signature : contents.signatures) {
    PrintLine(is_frozen ? "\nLikely inputs and outputs"
                        : "\nSignature " + Printable(signature->key));
    PrintSignature(*signature);
  }
  if (contents.variables.empty()) return;
  PrintLine(Concat("\n", Counted(contents.variables.size(), "variable"),
                   is_frozen ? ", whose values are not in this file" : ""));
  Table rows;
  for (const RN_TensorSpec& spec : contents.variables) rows.push_back({Describe(spec), spec.key});
  PrintTable(rows);
}

}  // namespace

int Show(const Options& options) {
  const Model model = ReadModel(options);
  Contents contents{.signatures = ChosenSignatures(model.get(), options)};
  for (int i = 0; const char* tags = RN_ModelTags(model.get(), i); ++i)
    contents.tags.emplace_back(tags);
  for (int i = 0; const RN_TensorSpec* variable = RN_ModelVariable(model.get(), i); ++i)
    contents.variables.push_back(*variable);
  options.json ? PrintAsJson(contents) : PrintAsText(contents);
  return 0;
}

}  // namespace runnel::command
