// The targets that parse one string: text protos, tf.Example, op signatures and device names.
#include <cstdio>
#include <cstdlib>

#include "core/device/device_name.h"
#include "core/formats/api_def.h"
#include "core/formats/config.h"
#include "core/formats/graph_proto.h"
#include "core/formats/meta_graph.h"
#include "core/formats/text_format.h"
#include "core/tensor/tstring.h"
#include "fuzz/byte_mutator.h"
#include "fuzz/fixtures.h"
#include "fuzz/graph_mutator.h"
#include "fuzz/graph_runner.h"
#include "fuzz/target.h"

namespace runnel::fuzz {
namespace {

// Ends the run, as a finding, unless `status` is OK.
void Expect(const Status& status, const char* promise) {
  if (status.ok()) return;
  std::fprintf(stderr, "expected that %s: %s\n", promise, status.ToString().c_str());
  std::abort();
}

// Returns the text up to the next `separator`, and leaves what follows that.
std::string_view TakeUntil(char separator, std::string_view& text) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

constexpr std::string_view kExamples[] = {
    R"(context { feature { key: 'n' value { int64_list { value: [1, -2] } } }
                 feature { key: 's' value { bytes_list { value: 'caf\303\251' } } }
                 feature { key: 'r' value { float_list { value: [0.5, -inf, 1e3f] } } } })",
    R"(context { feature { key: 'd' value { float_list { value: 1 } } } } # A comment.
       feature_lists <
         feature_list { key: 'n' value { feature { int64_list { value: 0x7f } } feature {} } }
         feature_list { key: 's' value { feature { bytes_list { value: ["a" "\x62", "\u00e9"] } } } }
         feature_list { key: 'd' value { feature { float_list { value: 2 } } } } >)",
};

// A text proto's input is the name of a message, a space, and the text.
Inputs TextProtoSeeds() {
  Inputs seeds = {
      "ConfigProto device_count { key: 'CPU' value: 2 }, allow_soft_placement: true; later: [{}]",
      "RunOptions trace_level: FULL_TRACE timeout_in_ms: 010",
      "MetaGraphDef collection_def { key: 'saved_model_assets' value { any_list { value {"
      " [type.googleapis.com/tensorflow.AssetFileDef] { filename: 'a' } } } } }",
      "ApiDefs op { graph_op_name: 'Sum' in_arg { name: 'input' rename_to: 'x' }\n"
      " attr { name: 'keep_dims' default_value { b: true } }\n"
      " arg_order: ['reduction_indices', 'input'] description: <<END\nAdds `input`.\nEND\n}",
  };
  for (const std::string_view example : kExamples) {
    seeds.push_back(StrCat("SequenceExample ", example));
  }
  for (const std::string& graph : OpCaseGraphs("kernels/array/fill.optest")) {
    seeds.push_back("GraphDef " + BinaryToText("GraphDef", graph).value());
  }
  seeds.push_back("GraphDef " + BinaryToText("GraphDef", ControlFlowGraphs()[0]).value());
  return seeds;
}

bool ParseTextProto(std::string_view text) {
  const std::string_view message = TakeUntil(' ', text);
  if (message == "ApiDefs") {
    const auto map = ApiDefMap::Create(SerializeOpList({{&(*FindOp("Sum"))->signature}}));
    return (*map)->Put(text).ok() && (*map)->Get("Sum").ok();
  }
  const StatusOr<std::string> bytes = TextToBinary(message, text);
  if (!bytes.ok()) return false;
  if (message == "GraphDef") ParseGraphDef(*bytes).IgnoreError();
  if (message == "MetaGraphDef") ParseMetaGraph(*bytes).IgnoreError();
  if (message == "ConfigProto") ParseConfigProto(*bytes).IgnoreError();
  if (message == "RunOptions") ParseRunOptions(*bytes).IgnoreError();
  return BinaryToText(message, *bytes).ok();
}

Inputs ExampleSeeds() {
  Inputs seeds;
  for (const std::string_view text : kExamples) seeds.push_back(Binary("SequenceExample", text));
  return seeds;
}

// The example is fed in place of the first constant.
constexpr std::string_view kExampleParsers = R"(
case parsers:
  x = ["example"]
  ParseExampleV2(x, string[0]{}, ["n"], ["d"], ["s"], [float[1]{9}], dense_shapes=[[1]],
      num_sparse=1, sparse_types=[int64], ragged_value_types=[string], ragged_split_types=[int32])
  ParseExampleV2(x, string[0]{}, ["s"], ["r"], ["n"], [float{0}], dense_shapes=[[?]],
      num_sparse=1, sparse_types=[string], ragged_value_types=[int64], ragged_split_types=[int64])
  ParseSequenceExampleV2(x, string[0]{}, ["s"], string[0]{}, ["r"], ["n"], ["d"], ["s"], [true], [],
      Ncontext_sparse=1, context_sparse_types=[string], context_ragged_value_types=[float],
      context_ragged_split_types=[int64], Nfeature_list_sparse=1, Nfeature_list_dense=1,
      feature_list_sparse_types=[int64], feature_list_dense_types=[float],
      feature_list_dense_shapes=[[1]], feature_list_ragged_value_types=[string],
      feature_list_ragged_split_types=[int32])
)";

bool ParseExample(std::string_view example) {
  static GraphRunner runner = [] {
    GraphDef graph = ParseGraphDef(OpCaseGraph(optest::ParseCases(kExampleParsers)[0])).value();
    graph.nodes[0] = {.name = "node1", .op = "Placeholder", .attrs = {{"dtype", DType::kString}}};
    GraphRunner imported;
    imported.Import(SerializeGraphDef(graph));
    return imported;
  }();
  Tensor batch(DType::kString, {2});
  batch.flat<TString>()[0] = example;
  return runner.Run({{"node1", batch}});
}

// A signature's input is "inputs|outputs|attrs".
Inputs SignatureSeeds() {
  Inputs seeds;
  for (const Op* op : ImplementedOps()) {
    seeds.push_back(StrCat(op->entry->inputs, "|", op->entry->outputs, "|", op->entry->attrs));
  }
  return seeds;
}

bool ParseAndUseSignature(std::string_view text) {
  const std::string_view inputs = TakeUntil('|', text);
  const std::string_view outputs = TakeUntil('|', text);
  const StatusOr<Signature> signature = ParseSignature("Fuzzed", inputs, outputs, text);
  if (!signature.ok()) return false;
  Expect(ParseOpDef(SerializeOpDef(*signature)).status(), "a signature's OpDef parses");
  AttrMap attrs;
  const std::vector<DType> types(signature->inputs.size(), DType::kFloat);
  InferAttrs(*signature, types, attrs).IgnoreError();
  if (CompleteAttrs(*signature, attrs).ok()) {
    CheckInputTypes(*signature, attrs, types).IgnoreError();
    ExpandTypes(signature->outputs, attrs).IgnoreError();
  }
  return true;
}

Inputs DeviceNameSeeds() {
  return {std::string(kCpuDeviceName), "/cpu:0", "/job:*/replica:*/task:1/device:GPU:*", "/gpu:12"};
}

bool PlaceNode(std::string_view device) {
  if (!ParseDeviceName(device).ok()) return false;
  const GraphDef graph = {.nodes = {{.name = "node", .op = "NoOp", .device = std::string(device)}}};
  GraphRunner runner;
  if (runner.Import(SerializeGraphDef(graph))) runner.Run();
  return true;
}

}  // namespace

const Target kTextProtoTarget = {"text_proto", TextProtoSeeds, ParseTextProto, MutateBytes};
const Target kExampleTarget = {"example", ExampleSeeds, ParseExample, MutateMessage};
const Target kSignatureTarget = {"signature", SignatureSeeds, ParseAndUseSignature, MutateBytes};
const Target kDeviceNameTarget = {"device_name", DeviceNameSeeds, PlaceNode, MutateBytes};

}  // namespace runnel::fuzz
