// The functions of runnel.h for models, options, the log, listings and traces.
#include <climits>
#include <cstdlib>
#include <fstream>
#include <span>
#include <sstream>

#include "c/tests/client.h"
#include "tensorflow/c/logging.h"
#include "tensorflow/c/runnel.h"

namespace runnel::client {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

using Model = Owned<RN_Model, RN_DeleteModel>;
using Files = std::vector<std::pair<std::string, std::string>>;

constexpr const char* kShapesModel = "examples/shapes_model";

constexpr std::string_view kPlaceholder = R"(
  node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_INT32 } }
         attr { key: "shape" value { shape { dim { size: 2 } } } } }
  versions { producer: 27 })";
constexpr std::string_view kNegation = R"(
  node { name: "y" op: "Neg" input: "x" attr { key: "T" value { type: DT_INT32 } } })";

// Bazel gives a test links to its files, which confinement does not follow.
std::string RealShapesModel() {
  char path[PATH_MAX];
  return realpath("examples/shapes_model/saved_model.pb", path);
}

std::string GraphText(std::string_view nodes) { return std::string(kPlaceholder).append(nodes); }

std::string Described(const RN_TensorSpec* specs, int count) {
  std::ostringstream text;
  for (const RN_TensorSpec& spec : std::span(specs, count)) {
    text << spec.key << "=" << spec.name << " " << spec.dtype;
    for (int axis = 0; axis < spec.num_dims; ++axis) text << "," << spec.dims[axis];
    text << ";";
  }
  return text.str();
}

class ModelTest : public ::testing::Test {
 protected:
  Model FromMemory(const Files& files, const char* tags = nullptr) {
    std::vector<const char*> names;
    std::vector<const void*> contents;
    std::vector<size_t> sizes;
    for (const auto& [name, bytes] : files) {
      names.push_back(name.c_str());
      contents.push_back(bytes.data());
      sizes.push_back(bytes.size());
    }
    return Model(RN_LoadModelFromMemory(names.data(), contents.data(), sizes.data(),
                                        static_cast<int>(files.size()), tags, nullptr, status_));
  }

  Model Read(const std::string& name, std::string_view text) {
    const std::string path = ::testing::TempDir() + "/" + name;
    std::ofstream(path) << text;
    return Model(RN_ReadModel(path.c_str(), nullptr, status_));
  }

  // From its only input to its only output.
  Tensor Run(const Model& model, const Tensor& value) {
    const TF_Output input = RN_ModelInput(model, nullptr, nullptr, status_);
    const TF_Output output = RN_ModelOutput(model, nullptr, nullptr, status_);
    TF_Tensor* fed = value;
    TF_Tensor* result = nullptr;
    TF_SessionRun(RN_ModelSession(model), nullptr, &input, &fed, 1, &output, &result, 1, nullptr, 0,
                  nullptr, status_);
    EXPECT_OK(status_);
    return Tensor(result);
  }

  std::string Listing(const Model& model, RN_Format format) {
    TF_Buffer* listing = RN_ListGraph(model, format, status_);
    return listing != nullptr ? Buffer(listing).bytes() : TF_Message(status_);
  }

  Status status_;
  const Tensor picture_ = Floats({1, 8, 8}, std::vector(64, 0.5F));
};

TEST_F(ModelTest, DescribesASavedModel) {
  const Model model(RN_ReadModel(kShapesModel, nullptr, status_));
  ASSERT_OK(status_);
  EXPECT_STREQ(RN_ModelTags(model, 0), "serve");
  EXPECT_EQ(RN_ModelTags(model, 1), nullptr);
  const RN_Signature* signature = RN_ModelSignature(model, 0);
  EXPECT_EQ(RN_ModelFindSignature(model, nullptr, status_), signature);
  EXPECT_EQ(RN_ModelSignature(model, 1), nullptr);
  EXPECT_EQ(RN_ModelSignature(model, -1), nullptr);
  EXPECT_EQ(Described(signature->inputs, signature->num_inputs),
            "pictures=serving_default_pictures:0 1,-1,8,8;");
  EXPECT_EQ(RN_ModelVariable(model, 2)->dtype, TF_FLOAT);
  EXPECT_EQ(RN_ModelVariable(model, 3), nullptr);
  EXPECT_EQ(RN_ModelMissingOp(model, 0, status_), nullptr);
  EXPECT_EQ(RN_ModelGraph(model), nullptr);
  RN_ModelInput(model, nullptr, "pictures", status_);
  EXPECT_CODE(status_, TF_FAILED_PRECONDITION);
}

TEST_F(ModelTest, ResolvesKeysAndNames) {
  const Model model(RN_LoadModel(kShapesModel, "serve", SessionOptions(), status_));
  ASSERT_OK(status_);
  const TF_Output input = GraphView(RN_ModelGraph(model)).Find("serving_default_pictures");
  EXPECT_EQ(RN_ModelInput(model, "serving_default", "pictures", status_), input);
  EXPECT_EQ(RN_ModelOutput(model, nullptr, "serving_default_pictures:0", status_), input);
  for (const char* key : {"pictures", "serving_default_pictures:1", "^serving_default_pictures"}) {
    EXPECT_EQ(RN_ModelOutput(model, nullptr, key, status_).oper, nullptr);
    EXPECT_CODE(status_, TF_NOT_FOUND);
    EXPECT_THAT(TF_Message(status_), HasSubstr("it has 'probabilities'"));
  }
  RN_ModelInput(model, "train", "pictures", status_);
  EXPECT_THAT(TF_Message(status_), HasSubstr("it has 'serving_default'"));
}

TEST_F(ModelTest, LoadsASavedModelFromMemory) {
  Files files;
  for (const char* name :
       {"saved_model.pb", "variables/variables.index", "variables/variables.data-00000-of-00001"}) {
    std::ostringstream bytes;
    bytes << std::ifstream(std::string(kShapesModel) + "/" + name).rdbuf();
    files.emplace_back(name, bytes.str());
  }
  const Model model = FromMemory(Files(files));
  ASSERT_OK(status_);
  EXPECT_EQ(FloatsOf(Run(model, picture_)),
            FloatsOf(Run(Model(RN_LoadModel(kShapesModel, nullptr, nullptr, status_)), picture_)));

  files.back().second.resize(10);
  EXPECT_EQ(FromMemory(files), nullptr);
  EXPECT_CODE(status_, TF_OUT_OF_RANGE);
  files.pop_back();
  EXPECT_EQ(FromMemory(files), nullptr);
  EXPECT_THAT(TF_Message(status_), HasSubstr("data-00000-of-00001' is not among the files"));
  for (const char* name : {"saved_model.pb", "/variables"}) {
    EXPECT_EQ(FromMemory({files[0], {name, ""}}), nullptr);
    EXPECT_CODE(status_, TF_INVALID_ARGUMENT);
  }
}

TEST_F(ModelTest, ObeysConfinement) {
  const SessionOptions options;
  RN_ConfineFileAccess(options, nullptr, status_);
  EXPECT_NE(Model(RN_LoadModel(RealShapesModel().c_str(), nullptr, options, status_)), nullptr);
  RN_ConfineFileAccess(options, ::testing::TempDir().c_str(), status_);
  EXPECT_EQ(RN_LoadModel(kShapesModel, nullptr, options, status_), nullptr);
}

TEST_F(ModelTest, GuessesTheSignatureOfAFrozenGraph) {
  const Model model = FromMemory({{"graph", Proto("GraphDef", GraphText(kNegation) + R"(
    node { name: "unused" op: "Placeholder" attr { key: "dtype" value { type: DT_INT32 } } }
    node { name: "gradients/y" op: "Neg" input: "y" attr { key: "T" value { type: DT_INT32 } } }
    node { name: "init" op: "NoOp" })")}});
  ASSERT_OK(status_);
  const RN_Signature* signature = RN_ModelSignature(model, 0);
  EXPECT_EQ(Described(signature->inputs, signature->num_inputs), "x=x:0 3,2;");
  EXPECT_EQ(Described(signature->outputs, signature->num_outputs), "y=y:0 3,2;");
  EXPECT_THAT(IntsOf(Run(model, Ints({2}, {1, 2}))), ElementsAre(-1, -2));
  EXPECT_EQ(FromMemory({{"empty.pb", ""}}), nullptr);
  EXPECT_THAT(TF_Message(status_), HasSubstr("it has no nodes"));
}

TEST_F(ModelTest, ChoosesAMetaGraphAndSplitsSparseTensors) {
  const Files files = {{"saved_model.pbtxt", R"(
    meta_graphs { meta_info_def { tags: "train" tags: "gpu" } }
    meta_graphs { meta_info_def { tags: "serve" } signature_def { key: "s" value {
      inputs { key: "a" value { dtype: DT_FLOAT tensor_shape { dim { size: 5 } } coo_sparse {
        values_tensor_name: "v:0" indices_tensor_name: "i:0" dense_shape_tensor_name: "d:0" } } }
      outputs { key: "b" value { composite_tensor { components { name: "c:0" dtype: DT_BOOL } } } }
    } } })"}};
  const Model model = FromMemory(files);
  ASSERT_OK(status_);
  EXPECT_STREQ(RN_ModelTags(model, 1), "gpu,train");
  const RN_Signature* signature = RN_ModelFindSignature(model, nullptr, status_);
  EXPECT_EQ(Described(signature->inputs, signature->num_inputs),
            "a.dense_shape=d:0 9,1;a.indices=i:0 9,-1,1;a.values=v:0 1,-1;");
  EXPECT_EQ(signature->outputs->key, std::string("b.0"));
  EXPECT_STREQ(RN_ModelTags(FromMemory(files, "train,gpu"), 0), "gpu,train");
  EXPECT_EQ(FromMemory(files, "train"), nullptr);
  EXPECT_CODE(status_, TF_NOT_FOUND);
}

TEST_F(ModelTest, ListsOnlyTheMissingOpsThatAreNeeded) {
  const Model model = Read("missing.pbtxt", GraphText(R"(
    node { name: "y" op: "f" input: "x" }
    node { name: "aside" op: "TPUOrdinalSelector" }
    node { name: "custom" op: "Frobnicate" }
    library {
      function { signature { name: "f" input_arg { name: "a" type: DT_INT32 }
                             output_arg { name: "b" type: DT_INT32 } }
                 node_def { name: "core" op: "TPUOrdinalSelector" }
                 node_def { name: "again" op: "f" input: "core:device_ordinals:0" }
                 ret { key: "b" value: "again:b:0" } }
      function { signature { name: "unused" } node_def { name: "n" op: "Frobnicate" } } })"));
  ASSERT_OK(status_);
  std::vector<std::string> missing;
  for (int i = 0; const RN_MissingOp* op = RN_ModelMissingOp(model, i, status_); ++i) {
    missing.push_back(std::string(op->op) + " " + op->node + " " +
                      (op->function ? op->function : "-") + " " +
                      (op->signature ? op->signature : "-"));
  }
  EXPECT_THAT(missing,
              ElementsAre("Frobnicate custom - -", "TPUOrdinalSelector core f serving_default"));
  EXPECT_THAT(Listing(model, RN_FORMAT_TEXT), HasSubstr("function f\n  a = argument()"));
  EXPECT_THAT(Listing(model, RN_FORMAT_MLIR), HasSubstr("Op type not registered"));
}

TEST_F(ModelTest, ListingsEscapeWhatAModelHolds) {
  const Model model = Read("strings.pbtxt", R"(
    node { name: "c" op: "Const" device: "\"];&lt;\\" attr { key: "dtype" value { type: DT_STRING } }
           attr { key: "a b" value { f: inf } }
           attr { key: "value" value { tensor { dtype: DT_STRING string_val: "\"\n\377" } } } })");
  EXPECT_THAT(Listing(model, RN_FORMAT_TEXT), HasSubstr(R"(value=string[] \"\n\377})"));
  EXPECT_THAT(Listing(model, RN_FORMAT_DOT), HasSubstr(R"(label="Const\nc\n\\\"];&amp;lt;\\\\"])"));
  const std::string mlir = Listing(model, RN_FORMAT_MLIR);
  EXPECT_THAT(mlir, HasSubstr(R"("a b" = 0x7F800000 : f32)"));
  EXPECT_THAT(mlir, HasSubstr(R"(dense<"\22\0A\FF"> : tensor<!tf_type.string>)"));
  EXPECT_THAT(Listing(model, static_cast<RN_Format>(3)), HasSubstr("format is 3"));
}

TEST_F(ModelTest, WritesLoopsAndReferencesAsMlir) {
  const std::string mlir = Listing(Read("LOOP.PBTXT", R"(
    node { name: "v" op: "VariableV2" attr { key: "dtype" value { type: DT_FLOAT } }
           attr { key: "shape" value { shape { dim { size: 2 } } } } }
    node { name: "root" op: "Sqrt" input: "v" attr { key: "T" value { type: DT_FLOAT } } }
    node { name: "merge" op: "Merge" input: "root" input: "next"
           attr { key: "T" value { type: DT_FLOAT } } attr { key: "N" value { i: 2 } } }
    node { name: "next" op: "NextIteration" input: "merge"
           attr { key: "T" value { type: DT_FLOAT } } }
    versions { producer: 27 })"),
                                   RN_FORMAT_MLIR);
  for (const char* part : {R"("tf.Identity"(%v0) : (tensor<2x!tf_type.f32ref>) -> (tensor<*xf32>))",
                           R"("tf.Sqrt"(%r1_0))", R"("tf_executor.Merge"(%v1, %v3))",
                           R"("tf_executor.NextIteration.Sink"(%t3, %v2#0))"}) {
    EXPECT_THAT(mlir, HasSubstr(part));
  }
}

TEST_F(ModelTest, TracesAndListsFusedSteps) {
  const Model model(RN_LoadModel(kShapesModel, nullptr, nullptr, status_));
  TF_Session* session = RN_ModelSession(model);
  const TF_Output input = RN_ModelInput(model, nullptr, nullptr, status_);
  const TF_Output output = RN_ModelOutput(model, nullptr, nullptr, status_);
  const Buffer program(RN_ListProgram(session, &input, 1, &output, 1, RN_FORMAT_TEXT, status_));
  ASSERT_OK(status_);
  EXPECT_THAT(program.bytes(), HasSubstr("from Conv2D BiasAdd Relu"));
  EXPECT_EQ(RN_ListProgram(session, nullptr, 0, &output, 1, RN_FORMAT_TEXT, status_), nullptr);
  EXPECT_THAT(TF_Message(status_), HasSubstr("You must feed"));

  TF_Tensor* value = picture_;
  const Owned<RN_Trace, RN_DeleteTrace> trace(
      RN_TraceRun(session, &input, &value, 1, &output, 1, status_));
  ASSERT_OK(status_);
  std::vector<std::string> fused;
  for (int i = 0; const RN_Step* step = RN_TraceStep(trace, i); ++i) {
    EXPECT_THAT(step->device, HasSubstr("CPU:0"));
    for (int j = 0; step->op == std::string("_FusedConvolution") && j < step->num_fused; ++j)
      fused.push_back(step->fused_nodes[j]);
  }
  EXPECT_THAT(fused, ElementsAre(::testing::EndsWith("/Conv2D"), ::testing::EndsWith("/BiasAdd"),
                                 ::testing::EndsWith("/Relu")));
  EXPECT_EQ(RN_TraceRun(session, nullptr, nullptr, 0, &output, 1, status_), nullptr);
  EXPECT_CODE(status_, TF_INVALID_ARGUMENT);
}

TEST(Settings, AreChecked) {
  const Status status;
  const SessionOptions options;
  EXPECT_STREQ(RN_Version(), RN_VERSION);
  RN_SetThreads(options, 3, status);
  EXPECT_OK(status);
  RN_SetThreads(options, -1, status);
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
  RN_SetGpuMemory(options, 0.5, status);
  EXPECT_OK(status);
  RN_SetGpuMemory(options, 50, status);
  EXPECT_THAT(TF_Message(status), StartsWith("fraction is 50"));
}

TEST(Log, GoesToTheCallbackFromTheLowestLevelOn) {
  std::vector<std::string> lines;
  const auto keep = [](int level, const char* line, void* kept) {
    static_cast<std::vector<std::string>*>(kept)->push_back(std::to_string(level) + line);
  };
  ::testing::internal::CaptureStderr();
  RN_SetLogCallback(keep, &lines);
  TF_Log(TF_INFO, "a%d", 1);
  setenv("TF_CPP_MIN_LOG_LEVEL", "2", 1);
  TF_Log(TF_WARNING, "b");
  TF_Log(TF_ERROR, "c");
  unsetenv("TF_CPP_MIN_LOG_LEVEL");
  RN_SetLogCallback(nullptr, nullptr);
  EXPECT_THAT(::testing::internal::GetCapturedStderr(), IsEmpty());
  TF_Log(TF_INFO, "d");
  EXPECT_THAT(lines, ElementsAre("0a1", "2c"));
}

}  // namespace
}  // namespace runnel::client
