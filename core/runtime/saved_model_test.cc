// Tests of loading SavedModels, on a model written here in text form.
#include "core/runtime/saved_model.h"

#include "core/formats/checkpoint_writer.h"
#include "core/formats/meta_graph.h"
#include "core/formats/testing.h"

namespace runnel {
namespace {

using enum StatusCode;

// `restore` loads the variable `weight`, and `init` reads an asset into the variable `word`.
constexpr std::string_view kGraph = R"(
  meta_info_def { tags: ['serve', 'gpu'] }
  saver_def { filename_tensor_name: 'prefix:0' restore_op_name: 'restore' }
  graph_def {
    node { name: 'prefix' op: 'Placeholder' attr { key: 'dtype' value { type: DT_STRING } } }
    node { name: 'asset' op: 'Placeholder' attr { key: 'dtype' value { type: DT_STRING } } }
    node { name: 'names' op: 'Const' attr { key: 'dtype' value { type: DT_STRING } }
      attr { key: 'value' value { tensor { dtype: DT_STRING tensor_shape { dim { size: 1 } }
                                           string_val: 'weight' } } } }
    node { name: 'slices' op: 'Const' attr { key: 'dtype' value { type: DT_STRING } }
      attr { key: 'value' value { tensor { dtype: DT_STRING tensor_shape { dim { size: 1 } } } } } }
    node { name: 'saved' op: 'RestoreV2' input: ['prefix', 'names', 'slices']
      attr { key: 'dtypes' value { list { type: DT_FLOAT } } } }
    node { name: 'weight' op: 'VariableV2'
      attr { key: 'dtype' value { type: DT_FLOAT } } attr { key: 'shape' value { shape {} } } }
    node { name: 'restore' op: 'Assign' input: ['weight', 'saved']
      attr { key: 'T' value { type: DT_FLOAT } } }
    node { name: 'contents' op: 'ReadFile' input: 'asset' }
    node { name: 'word' op: 'VariableV2'
      attr { key: 'dtype' value { type: DT_STRING } } attr { key: 'shape' value { shape {} } } }
    node { name: 'init' op: 'Assign' input: ['word', 'contents']
      attr { key: 'T' value { type: DT_STRING } } } })";

constexpr std::string_view kVersion2Conventions = R"(
  asset_file_def { tensor_info { name: 'asset:0' } filename: 'word.txt' }
  signature_def { key: '__saved_model_init_op'
                  value { outputs { key: '__saved_model_init_op' value { name: 'init' } } } })";

std::string Version1Conventions(std::string_view collection, std::string_view ops = "'init'") {
  return StrCat(R"(collection_def { key: 'saved_model_assets' value { any_list { value {
                   [type.googleapis.com/tensorflow.AssetFileDef] {
                     tensor_info { name: 'asset:0' } filename: 'word.txt' } } } } })",
                "collection_def { key: '", collection, "' value { node_list { value: ", ops, "}}}");
}

class SavedModel : public ::testing::Test {
 protected:
  void SetUp() override {
    ASSERT_THAT(WriteBundle(Path("variables/variables"), {{{"weight", Tensor::Scalar(2.5F), {}}}}),
                Succeeds());
    ASSERT_THAT(CreateDirectories(Path("assets")), Succeeds());
    Write("assets/word.txt", "café");
  }

  static std::string Text(std::string_view conventions) {
    return StrCat("meta_graphs { meta_info_def { tags: 'train' } } meta_graphs {", kGraph,
                  conventions, "}");
  }
  std::string Path(std::string_view name) const { return JoinPath(directory_, name); }
  void Write(std::string_view name, std::string_view contents) const {
    ASSERT_THAT(WriteFile(Path(name), contents), Succeeds());
  }

  StatusOr<std::unique_ptr<Session>> Load(const std::vector<std::string>& tags = {"gpu", "serve"}) {
    return LoadSavedModel(directory_, tags, graph_, {}, {},
                          [&](std::string_view bytes) { meta_graph_ = bytes; });
  }

  void ExpectLoads() {
    const std::unique_ptr<Session> session = ValueOf(Load());
    const Output fetches[] = {{graph_->FindNode("weight"), 0}, {graph_->FindNode("word"), 0}};
    Tensor values[2];
    ASSERT_THAT(session->Run({.fetches = fetches}, {}, values, {}), Succeeds());
    EXPECT_EQ(values[0].scalar<float>(), 2.5F);
    EXPECT_EQ(values[1].scalar<TString>().view(), "café");
  }

  const std::string directory_ = NewDirectory();
  std::shared_ptr<Graph> graph_ = std::make_shared<Graph>();
  std::string meta_graph_;
};

TEST_F(SavedModel, LoadsTheBinaryFormOnce) {
  Write("saved_model.pb", Binary("SavedModel", Text(kVersion2Conventions)));
  ExpectLoads();
  EXPECT_EQ(meta_graph_, Binary("MetaGraphDef", StrCat(kGraph, kVersion2Conventions)));
  EXPECT_THAT(Load(), FailsWith(kInvalidArgument, "must be empty"));
  EXPECT_EQ(graph_->num_nodes(), 10);
}

TEST_F(SavedModel, LoadsTheTextFormWithOlderConventions) {
  for (const char* collection : {"saved_model_main_op", "legacy_init_op"}) {
    Write("saved_model.pbtxt", Text(Version1Conventions(collection)));
    graph_ = std::make_shared<Graph>();
    ExpectLoads();
  }
}

// The status of reading the variable `name`, after loading.
Status ReadVariable(Session& session, const Graph& graph, std::string_view name) {
  const Output fetch{graph.FindNode(name), 0};
  Tensor value;
  return session.Run({.fetches = {&fetch, 1}}, {}, {&value, 1}, {});
}

TEST_F(SavedModel, AMissingCheckpointIsNamedWhenAVariableIsRead) {
  Write("saved_model.pbtxt", Text(kVersion2Conventions));
  ASSERT_THAT(DeleteFile(Path("variables/variables.index")), Succeeds());
  EXPECT_THAT(ReadVariable(*ValueOf(Load()), *graph_, "weight"),
              FailsWith(kFailedPrecondition, "variables.index' does not exist"));
}

TEST_F(SavedModel, AKerasModelThatRestoresOnlyCopiesIsRecognized) {
  std::string text = Text("signature_def { key: 's' value { outputs { value { name: 'y:0' } } } }");
  text.insert(text.find("node {"), R"(
    node { name: 'dense/bias' op: 'VarHandleOp'
      attr { key: 'dtype' value { type: DT_FLOAT } } attr { key: 'shape' value { shape {} } } }
    node { name: 'Variable/Initializer/ReadVariableOp' op: 'ReadVariableOp' input: 'dense/bias'
      attr { key: 'dtype' value { type: DT_FLOAT } } }
    node { name: 'y' op: 'ReadVariableOp' input: 'dense/bias'
      attr { key: 'dtype' value { type: DT_FLOAT } } })");
  Write("saved_model.pbtxt", text);
  EXPECT_THAT(ReadVariable(*ValueOf(Load()), *graph_, "y"),
              FailsWith(kFailedPrecondition, "model.export"));
}

TEST_F(SavedModel, FailuresNameTheCauseAndLeaveTheGraphEmpty) {
  EXPECT_THAT(Load(), FailsWith(kNotFound, "no saved_model.pb"));
  Write("saved_model.pbtxt", "meta_graphs {\n  :");
  EXPECT_THAT(Load(), FailsWith(kDataLoss, "line 2"));
  Write("saved_model.pbtxt", Text(Version1Conventions("legacy_init_op", "['init', 'init']")));
  EXPECT_THAT(Load(), FailsWith(kFailedPrecondition, "one op, not 2"));
  Write("saved_model.pbtxt", Text(Version1Conventions("legacy_init_op", "'absent'")));
  EXPECT_THAT(Load(), FailsWith(kNotFound, "no node 'absent'"));

  const std::string whole = Binary("SavedModel", Text(kVersion2Conventions));
  Write("saved_model.pb", "");
  EXPECT_THAT(Load(), FailsWith(kNotFound, "empty"));
  Write("saved_model.pb", whole.substr(0, whole.size() / 2));
  EXPECT_THAT(Load(), FailsWith(kDataLoss, "truncated"));
  Write("saved_model.pb", "version https://git-lfs.github.com/spec/v1\n");
  EXPECT_THAT(Load(), FailsWith(kDataLoss, "Git LFS"));
  Write("saved_model.pb", whole);
  EXPECT_THAT(Load({"serve"}), FailsWith(kNotFound, "{serve}; there are {train}, {gpu, serve}"));
  EXPECT_THAT(ReadMetaGraphBytes(Path("saved_model.pb"), {}), FailsWith(kNotFound, "is a file"));
  Write("variables/variables.data-00000-of-00001", "junk");
  EXPECT_THAT(Load(), FailsWith(kDataLoss, "checksum"));

  SetUp();
  ExpectLoads();
}

}  // namespace
}  // namespace runnel
