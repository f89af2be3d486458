// Tests of the text format, and of the conversions between messages and our types.
#include <cmath>
#include <random>

#include "core/formats/api_def.h"
#include "core/formats/config.h"
#include "core/formats/example_batch.h"
#include "core/formats/graph_proto.h"
#include "core/formats/tensor_proto.h"
#include "core/formats/testing.h"
#include "core/formats/wire.h"

namespace runnel {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using enum StatusCode;

std::string Reprinted(std::string_view message, std::string_view text) {
  return ValueOf(BinaryToText(message, Binary(message, text)));
}

std::string Repeat(std::string_view text, int times) {
  std::string result;
  for (int i = 0; i < times; ++i) result += text;
  return result;
}

std::string Field(uint32_t number, std::string_view bytes) {
  std::string field;
  wire::AppendDelimitedField(field, number, bytes);
  return field;
}

TEST(TextFormat, ReadsEverySpelling) {
  EXPECT_EQ(Reprinted("AttrValue",
                      "\xef\xbb\xbf# comment\r\nlist: < i: [0x1F, -010]; i: 9223372036854775807,"
                      "i: -9223372036854775808\r\n f: [1.5f, -inf, 1e2] b: [t, False]"
                      R"( type: [DT_HALF, 3] s: 'a"' "\101\x42\n" shape: [{}, {}] > # end)"),
            Reprinted("AttrValue",
                      R"(list { s: "a\"AB\n" i: 31 i: -8 i: 9223372036854775807
                         i: -9223372036854775808 f: 1.5 f: -inf f: 100 b: true b: false
                         type: DT_HALF type: DT_INT32 shape {} shape {} })"));
  EXPECT_EQ(Binary("VersionDef", "# comment\rproducer: 300 bad_consumers: []"), "\x08\xac\x02");
  EXPECT_EQ(Reprinted("NodeDef", "op: 'Add' name: 'é'"), "name: \"é\"\nop: \"Add\"\n");
}

TEST(TextFormat, SkipsOnlyTheFieldsThatItsDefinitionsOmit) {
  EXPECT_EQ(Binary("NodeDef", "experimental_type { a: [1, 'x', {b: C}] [x.y]: -1.5 } name: 'n'"),
            Binary("NodeDef", "name: 'n'"));
  EXPECT_THAT(TextToBinary("TensorProto", "dtype: DT_FLOAT float_vals: [3, 4]"),
              FailsWith(kInvalidArgument,
                        "column 17: expected a field of TensorProto, found 'float_vals'"));
  for (const char* text : {"experimental_type {}", "[some.extension]: 1", "node { inputs: 'x' }"})
    EXPECT_THAT(TextToBinary("GraphDef", text), FailsWith(kInvalidArgument, "a field")) << text;
}

TEST(TextFormat, RefusesASecondValue) {
  for (const char* text : {"i: 1 i: 2", "i: 1 f: 2", "tensor { tensor_shape {} tensor_shape {} }"})
    EXPECT_THAT(TextToBinary("AttrValue", text), FailsWith(kInvalidArgument, "no other")) << text;
}

TEST(TextFormat, AHexEscapeHasTwoDigitsAtMost) {
  const std::pair<std::string, std::string> cases[] = {{R"(\x00a)", {'\0', 'a'}},
                                                       {R"(caf\xc3\xa9e)", "cafée"},
                                                       {R"(\x4142\X41\x9g)", "A42A\tg"},
                                                       {R"(\\x41\x4\n)", "\\x41\4\n"},
                                                       {R"(\1011\u00e9\x41)", "A1éA"}};
  for (const auto& [text, bytes] : cases)
    EXPECT_EQ(Binary("AttrValue", "s: '" + text + "'"), Field(2, bytes)) << text;
  for (const char* text : {R"(s: '\x')", R"(s: '\xg')"})
    EXPECT_THAT(TextToBinary("AttrValue", text), FailsWith(kInvalidArgument, "escapes")) << text;
}

TEST(TextFormat, ExpandsAny) {
  EXPECT_EQ(Binary("Any", "[host/tensorflow.AssetFileDef] { filename: 'a' }"),
            Field(1, "host/tensorflow.AssetFileDef") + Field(2, Field(2, "a")));
}

TEST(TextFormat, SaysWhereMistakesAre) {
  EXPECT_THAT(TextToBinary("GraphDef", "node {\r\n  name: 3 }"),
              FailsWith(kInvalidArgument, "line 2, column 9: expected a quoted string, found '3'"));
  for (const char* text : {"i: 9223372036854775808", "i: 1.5", "i: 08", "type: DT_NONE", "b: 2",
                           "f: x", "s: 'open", "s: 'a\\", "s: '\\q'", "list {", "list { >", "}",
                           "i 3", "i:", "list { i: [1 2] }", "list: 3", "[", "type: 2147483648"}) {
    EXPECT_THAT(TextToBinary("AttrValue", text), FailsWith(kInvalidArgument, "line 1")) << text;
  }
  EXPECT_THAT(TextToBinary("Nothing", ""), FailsWith(kNotFound, "Nothing"));
}

TEST(Nesting, IsLimited) {
  EXPECT_THAT(TextToBinary("AttrValue", "tensor { variant_val {" + Repeat("x {", 1'000'000)),
              FailsWith(kInvalidArgument, "nested"));
  std::string value;
  for (int i = 0; i < 200; ++i) value = Field(10, Field(2, Field(2, value)));
  EXPECT_THAT(ParseAttrValue(value), FailsWith(kInvalidArgument, "nest"));
}

StatusOr<Tensor> TensorFrom(std::string_view type, std::string_view size, std::string_view values) {
  return ParseTensorProto(
      Binary("TensorProto",
             StrCat("dtype: ", type, " tensor_shape { dim { size: ", size, " } } ", values)));
}

std::string BytesOf(const Tensor& tensor) { return {tensor.bytes(), tensor.byte_size()}; }

TEST(TensorProto, RepeatsTheLastValue) {
  EXPECT_THAT(ValueOf(TensorFrom("DT_INT16", "7", "int_val: [1, -2]")).flat<int16_t>(),
              ElementsAre(1, -2, -2, -2, -2, -2, -2));
  EXPECT_THAT(ValueOf(TensorFrom("DT_FLOAT", "2", "")).flat<float>(), ElementsAre(0, 0));
  EXPECT_THAT(ValueOf(TensorFrom("DT_INT64", "1", "int64_val: [4, 5]")).flat<int64_t>(),
              ElementsAre(4));
  EXPECT_THAT(ValueOf(TensorFrom("DT_COMPLEX64", "2", "scomplex_val: [1, 2, 3]")).flat<Complex64>(),
              ElementsAre(Complex64(1, 2), Complex64(1, 2)));
  EXPECT_EQ(ValueOf(TensorFrom("DT_STRING", "3", "string_val: 'ab'")).data<TString>()[2].view(),
            "ab");
  EXPECT_TRUE(
      std::signbit(ValueOf(TensorFrom("DT_FLOAT", "99999", "float_val: -0")).data<float>()[99998]));
  const Tensor zeros = ValueOf(TensorFrom("DT_DOUBLE", "99999", "double_val: 0"));
  EXPECT_TRUE(SameContents(zeros, Tensor::Zeros(DType::kDouble, {99999})));
  EXPECT_EQ(reinterpret_cast<uintptr_t>(zeros.bytes()) % kBufferAlignment, 0);
}

TEST(TensorProto, ReadsPackedForms) {
  EXPECT_EQ(BytesOf(ValueOf(TensorFrom("DT_HALF", "1", "half_val: 0x3c01"))), "\x01\x3c");
  EXPECT_EQ(BytesOf(ValueOf(TensorFrom("DT_FLOAT8_E5M2", "3", "float8_val: 'ab'"))), "abb");
  EXPECT_EQ(BytesOf(ValueOf(TensorFrom("DT_BOOL", "1", "tensor_content: 'x'"))), "\x01");
  const Tensor strings = ValueOf(TensorFrom("DT_STRING", "2", R"(tensor_content: '\1\2xyz')"));
  EXPECT_TRUE(SameContents(strings, Tensor::Vector<TString>({TString("x"), TString("yz")})));
}

TEST(TensorProto, RefusesTheImpossible) {
  EXPECT_THAT(TensorFrom("DT_FLOAT", "2", "tensor_content: 'abcd'"),
              FailsWith(kInvalidArgument, "takes 8 bytes, but 4"));
  EXPECT_THAT(TensorFrom("DT_FLOAT", "-1", ""), FailsWith(kInvalidArgument, "negative"));
  EXPECT_THAT(TensorFrom("DT_FLOAT_REF", "1", ""), FailsWith(kInvalidArgument, "float_ref"));
  EXPECT_THAT(TensorFrom("DT_VARIANT", "1", "tensor_content: '0123456789abcdef'"),
              FailsWith(kInvalidArgument, "raw"));
  EXPECT_THAT(TensorFrom("DT_STRING", "999999999999", "tensor_content: 'a'"),
              FailsWith(kInvalidArgument, "too few"));
  EXPECT_THAT(TensorFrom("DT_STRING", "1", "tensor_content: 'ab'"),
              FailsWith(kInvalidArgument, "past the end"));
  EXPECT_THAT(TensorFrom("DT_FLOAT", "999999999", "float_val: 1"),
              FailsWith(kResourceExhausted, "too large"));
  EXPECT_THAT(TensorFrom("DT_DOUBLE", "9223372036854775807", ""),
              FailsWith(kResourceExhausted, "too large"));
  EXPECT_THAT(TensorFrom("DT_STRING", "9999999", "string_val: '" + Repeat("x", 999) + "'"),
              FailsWith(kResourceExhausted, "too large"));
  EXPECT_THAT(TensorFrom("DT_STRING", "20000000", "string_val: 'x'"),
              FailsWith(kResourceExhausted, "268435456"));
  EXPECT_THAT(ParseShapeProto(Binary("TensorShapeProto", Repeat("dim {}", 255))),
              FailsWith(kInvalidArgument, "rank 255"));
}

TEST(GraphDef, IsNotWrittenIfNothingCouldReadIt) {
  Tensor weights = Tensor::Zeros(DType::kInt8, {1 << 20});
  weights.bytes()[1] = 1;
  const GraphDef graph{.nodes = std::vector(2048, NodeDef{.attrs = {{"value", weights}}})};
  EXPECT_THAT(CatchExceptions([&] { return ParseGraphDef(SerializeGraphDef(graph)).status(); }),
              FailsWith(kInvalidArgument, "would take at least 2147483648 bytes"));
}

TEST(TensorProto, RoundTripsEveryType) {
  for (int number = 1; number < kNumDTypes; ++number) {
    const auto type = static_cast<DType>(number);
    if (!IsPlain(type)) continue;
    for (const Shape& shape : {Shape{}, Shape{0, 3}, Shape{2, 3}, Shape{2000}}) {
      Tensor tensor(type, shape);
      std::memset(tensor.bytes(), type == DType::kBool ? 1 : 0x91, tensor.byte_size());
      EXPECT_TRUE(SameContents(ValueOf(ParseTensorProto(SerializeTensorProto(tensor))), tensor));
      const std::string attr = SerializeAttrValue(tensor);
      EXPECT_LT(attr.size(), 200);
      EXPECT_TRUE(SameContents(ValueOf(ParseAttrValue(attr)).AsTensor(), tensor)) << StrCat(tensor);
    }
  }
}

constexpr std::string_view kGraph = R"(
  node { name: 'a' op: 'Op' input: ['b:1', '^c'] device: '/cpu:0'
    attr { key: 'b' value { b: false } }
    attr { key: 'empty' value { list {} } }
    attr { key: 'f' value { f: 0.5 } }
    attr { key: 'fs' value { list { func { name: 'F' attr { key: 'T' value { type: DT_INT8 } } } } } }
    attr { key: 'i' value { i: 0 } }
    attr { key: 'l1' value { list { s: ['', 'x'] } } }
    attr { key: 'l2' value { list { i: [1, -1] } } }
    attr { key: 'l3' value { list { f: 2 } } }
    attr { key: 'l4' value { list { b: [true, false] } } }
    attr { key: 'l5' value { list { type: DT_FLOAT_REF } } }
    attr { key: 'l6' value { list { shape {} shape { unknown_rank: true } } } }
    attr { key: 'l7' value { list { tensor { dtype: DT_INT32 tensor_shape {} int_val: 7 } } } }
    attr { key: 's' value { s: '\377' } }
    attr { key: 'shape' value { shape { dim { size: -1 } dim {} } } } }
  library {
    function {
      signature { name: 'F' description: 'Does it.' summary: 'It.' is_stateful: true
        input_arg { name: 'x' description: 'In.' type_attr: 'T' number_attr: 'N' }
        output_arg { name: 'y' type: DT_FLOAT is_ref: true }
        attr { name: 'T' type: 'type' allowed_values { list { type: [DT_FLOAT, DT_INT8] } } }
        attr { name: 'N' type: 'int' default_value { i: 2 } has_minimum: true minimum: 1 }
        attr { name: 'm' type: 'list(string)' allowed_values { list { s: 'a' } } }
        control_output: 'done' }
      node_def { name: 'n' op: 'Op' attr { key: 'T' value { placeholder: 'T' } } }
      attr { key: '_noinline' value { b: true } }
      ret { key: 'y' value: 'n:z:0' }
      control_ret { key: 'done' value: 'n' } }
    gradient { function_name: 'F' gradient_func: 'G' } }
  versions { producer: 27 min_consumer: 12 bad_consumers: [3, 4] })";

TEST(GraphDef, RoundTrips) {
  const GraphDef graph = ValueOf(ParseGraphDef(Binary("GraphDef", kGraph)));
  EXPECT_THAT(graph.nodes.at(0).inputs, ElementsAre("b:1", "^c"));
  EXPECT_EQ(graph.nodes.at(0).attrs["shape"].AsShape(), PartialShape({-1, 0}));
  EXPECT_EQ(graph.functions.at(0).signature.attrs.at(1).minimum, 1);
  EXPECT_EQ(graph.versions.producer, 27);
  EXPECT_EQ(ValueOf(BinaryToText("GraphDef", SerializeGraphDef(graph))),
            Reprinted("GraphDef", kGraph));
}

TEST(GraphDef, CarriesFieldsThatItDoesNotInterpret) {
  const std::string variant = Binary("TensorProto", "dtype: DT_VARIANT") + Field(15, "<variant>");
  const std::string node = Field(6, "<debug>") + Field(5, Field(2, Field(8, variant)));
  const std::string signature = Field(2, Field(7, "<handle>")) + Field(8, "<deprecation>");
  const std::string function = Field(1, signature) + Field(7, "<arg attrs>");
  const std::string graph =
      Field(1, node) + Field(2, Field(1, function) + Field(3, "<gradient>")) + Field(5, "<trace>");
  const std::string exported = SerializeGraphDef(ValueOf(ParseGraphDef(graph)));
  for (const char* kept : {"<variant>", "<debug>", "<handle>", "<deprecation>", "<arg attrs>",
                           "<gradient>", "<trace>"}) {
    EXPECT_THAT(exported, HasSubstr(kept));
  }
  EXPECT_EQ(SerializeGraphDef(ValueOf(ParseGraphDef(exported))), exported);
}

TEST(GraphDef, ErrorsNameTheCause) {
  EXPECT_THAT(ParseGraphDef(Binary("GraphDef", R"(library { function { signature { name: 'F' }
                  node_def { name: 'n' attr { key: 'a' value { list { i: 1 f: 1 } } } } } })")),
              FailsWith(kInvalidArgument, "function 'F': node 'n': attr 'a': a list"));
  EXPECT_THAT(ParseOpDef(Binary("OpDef", "attr { name: 'a' type: 'real' }")),
              FailsWith(kInvalidArgument, "'real'"));
  EXPECT_THAT(ParseGraphDef(Binary("GraphDef", kGraph).substr(0, 50)),
              FailsWith(kInvalidArgument, "truncated"));
  EXPECT_THAT(ParseGraphDef("version https://git-lfs.github.com/spec/v1\n"),
              FailsWith(kInvalidArgument, "Git LFS"));
  EXPECT_THAT(ParseNodeDef(Field(1, "\xff")), FailsWith(kInvalidArgument, "UTF-8"));
}

// Calls `check` on copies of `original` that have a few bytes changed or cut off.
void ForEachMutant(std::string_view original, FunctionRef<void(const std::string&)> check) {
  std::minstd_rand random(original.size());
  for (int i = 0; i < 1000; ++i) {
    std::string mutant(original);
    for (int j = 0; j <= i % 3; ++j) mutant[random() % mutant.size()] = static_cast<char>(random());
    if (i % 10 == 0) mutant.resize(random() % mutant.size());
    check(mutant);
  }
}

TEST(GraphDef, WhateverParsesRoundTrips) {
  const auto check = [](const std::string& bytes) {
    const StatusOr<GraphDef> graph = ParseGraphDef(bytes);
    if (!graph.ok()) return;
    EXPECT_EQ(ValueOf(ParseGraphDef(SerializeGraphDef(*graph))).nodes.size(), graph->nodes.size());
  };
  ForEachMutant(Binary("GraphDef", kGraph), check);
  ForEachMutant(
      kGraph, [&](const std::string& text) { check(TextToBinary("GraphDef", text).value_or("")); });
}

TEST(Example, DamagedBytesGiveConsistentTensorsOrAnError) {
  const std::string example = Binary("SequenceExample", R"(
      context { feature { key: 'a' value { int64_list { value: [1, -300] } } } }
      feature_lists { feature_list { key: 'a' value {
        feature { int64_list { value: 5 } } feature {} feature { int64_list { value: [6, 7] } } } } })");
  ForEachMutant(example, [](const std::string& bytes) {
    const Tensor serialized = Tensor::String(bytes);
    for (const auto section : {ExampleSection::kFeatures, ExampleSection::kFeatureLists}) {
      const auto batch = ExampleBatch::Create(serialized, {}, section, {"a"});
      const auto sparse = batch.ok() ? batch->Sparse("a", DType::kInt64) : batch.status();
      EXPECT_TRUE(sparse.ok() ? sparse->indices.dim(0) == sparse->values.dim(0)
                              : sparse.status().code() == kInvalidArgument);
    }
  });
}

TEST(Catalog, RoundTrips) {
  const std::string ops =
      Binary("OpList", "op { name: 'A' is_commutative: true } op { name: 'B' }");
  const std::vector<Signature> signatures = ValueOf(ParseOpList(ops));
  EXPECT_EQ(SerializeOpList(std::vector{&signatures.at(0), &signatures.at(1)}), ops);
  constexpr std::string_view kKernels =
      R"(kernel { op: 'A' device_type: 'CPU' label: 'l' priority: 2
      host_memory_arg: 'x' constraint { name: 'T' allowed_values { list { type: DT_BOOL } } } })";
  const auto kernels = ValueOf(ParseKernelList(Binary("KernelList", kKernels)));
  EXPECT_EQ(ValueOf(BinaryToText("KernelList", SerializeKernelList(kernels))),
            Reprinted("KernelList", kKernels));
  const HandleData handle = {{{2, -1}, DType::kFloat}, {{}, DType::kString}};
  EXPECT_EQ(ValueOf(ParseHandleData(SerializeHandleData(handle))), handle);
}

TEST(ApiDefMap, MergesOverrides) {
  const auto map = ValueOf(ApiDefMap::Create(Binary("OpList", R"(op { name: 'A' summary: 'Of `x`.'
      input_arg { name: 'x' } input_arg { name: 'y' } attr { name: 'n' type: 'int' } })")));
  ASSERT_THAT(map->Put("op { graph_op_name: 'Other' }\r\nop {\r\n graph_op_name: 'A'\r\n"
                       " description: <<END\r\nSays \"`x`\"\r\ntwice.\r\nEND\r\n"
                       " description_suffix: 'More.' visibility: HIDDEN endpoint { name: 'a' }"
                       " in_arg { name: 'x' rename_to: 'input' } arg_order: ['y', 'x']"
                       " attr { name: 'n' default_value { i: 3 } } }"),
              Succeeds());
  EXPECT_EQ(ValueOf(BinaryToText("ApiDef", ValueOf(map->Get("A")))),
            Reprinted("ApiDef", R"(graph_op_name: 'A' visibility: HIDDEN endpoint { name: 'a' }
                in_arg { name: 'x' rename_to: 'input' } in_arg { name: 'y' rename_to: 'y' }
                attr { name: 'n' rename_to: 'n' default_value { i: 3 } } arg_order: ['y', 'x']
                summary: 'Of `input`.' description: 'Says "`input`"\ntwice.\nMore.')"));
  EXPECT_THAT(map->Get("Other"), FailsWith(kNotFound, "Other"));
  EXPECT_THAT(map->Put("op { graph_op_name: 'A' out_arg { name: 'z' } }"),
              FailsWith(kFailedPrecondition, "'z'"));
  EXPECT_THAT(map->Put("op { graph_op_name: 'A' arg_order: ['x', 'x'] }"),
              FailsWith(kFailedPrecondition, "arg_order"));
}

TEST(Config, RoundTrips) {
  const ConfigProto config = ValueOf(ParseConfigProto(SerializeConfigProto(
      ValueOf(ParseConfigProto(Binary("ConfigProto", R"(intra_op_parallelism_threads: 3
          inter_op_parallelism_threads: -1 allow_soft_placement: true device_count { key: 'GPU' }
          operation_timeout_in_ms: 50 gpu_options { allow_growth: true }
          graph_options { optimizer_options { opt_level: L0 do_constant_folding: true }
                          rewrite_options { disable_meta_optimizer: true } })"))))));
  EXPECT_EQ(config.intra_op_threads, 3);
  EXPECT_EQ(config.inter_op_threads, -1);
  EXPECT_EQ(config.device_count.at("GPU"), 0);
  EXPECT_EQ(config.operation_timeout_ms, 50);
  EXPECT_TRUE(config.allow_soft_placement && config.gpu_allow_growth && config.fold_constants);
  EXPECT_FALSE(config.merge_common_subexpressions || config.fuse_ops || config.xla_jit);
  EXPECT_TRUE(ValueOf(ParseConfigProto("")).fuse_ops);
  EXPECT_THAT(ParseConfigProto("intra_op_parallelism_threads: 2"),
              FailsWith(kInvalidArgument, "ConfigProto"));

  const std::string options = Binary("RunOptions", "trace_level: FULL_TRACE timeout_in_ms: 9");
  EXPECT_EQ(ValueOf(ParseRunOptions(options)).timeout_ms, 9);
  EXPECT_EQ(SerializeRunOptions(ValueOf(ParseRunOptions(options))), options);
}

TEST(RunMetadata, GroupsStatsByDevice) {
  const RunMetadata metadata{
      .step_stats = {{"cpu", "a", "", 5000, 2500}, {"gpu", "b", "", 0, 0}, {"cpu", "c", "", 0, 0}},
      .partition_graphs = {"graph"}};
  const std::string bytes = SerializeRunMetadata(metadata);
  EXPECT_THAT(ValueOf(BinaryToText("RunMetadata", bytes)), HasSubstr("all_end_rel_micros: 2\n"));
  const RunMetadata parsed = ValueOf(ParseRunMetadata(bytes));
  EXPECT_EQ(parsed.step_stats.at(0).start_nanos, 5000);
  EXPECT_EQ(parsed.step_stats.at(1).node_name, "c");
  EXPECT_EQ(parsed.step_stats.at(2).device, "gpu");
  EXPECT_THAT(parsed.partition_graphs, ElementsAre("graph"));
}

}  // namespace
}  // namespace runnel
