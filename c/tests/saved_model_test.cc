// Loading SavedModels and reading checkpoints.
#include <sys/stat.h>

#include <fstream>

#include "c/tests/client.h"
#include "tensorflow/c/c_api_experimental.h"

namespace runnel::client {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// y = x * w, where the variable w is restored from the checkpoint.
constexpr std::string_view kModel = R"(
  meta_graphs {
    meta_info_def { tags: "serve" }
    graph_def {
      node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_INT32 } } }
      node { name: "w" op: "VariableV2" attr { key: "dtype" value { type: DT_INT32 } }
             attr { key: "shape" value { shape { dim { size: 2 } } } } }
      node { name: "y" op: "Mul" input: "x" input: "w" attr { key: "T" value { type: DT_INT32 } } }
      node { name: "file" op: "Placeholder" attr { key: "dtype" value { type: DT_STRING } } }
      node { name: "names" op: "Const" attr { key: "dtype" value { type: DT_STRING } }
             attr { key: "value" value { tensor {
               dtype: DT_STRING tensor_shape { dim { size: 1 } } string_val: "w" } } } }
      node { name: "slices" op: "Const" attr { key: "dtype" value { type: DT_STRING } }
             attr { key: "value" value { tensor {
               dtype: DT_STRING tensor_shape { dim { size: 1 } } string_val: "" } } } }
      node { name: "read" op: "RestoreV2" input: "file" input: "names" input: "slices"
             attr { key: "dtypes" value { list { type: DT_INT32 } } } }
      node { name: "restore" op: "Assign" input: "w" input: "read"
             attr { key: "T" value { type: DT_INT32 } } }
      versions { producer: 27 }
    }
    saver_def { filename_tensor_name: "file:0" restore_op_name: "restore" }
    signature_def { key: "predict" value { outputs { key: "product" value { name: "y:0" } } } }
  })";

class SavedModelTest : public ::testing::Test {
 protected:
  void SetUp() override {
    mkdir(folder_.c_str(), S_IRWXU);
    mkdir((folder_ + "/variables").c_str(), S_IRWXU);
    std::ofstream(folder_ + "/saved_model.pb") << Proto("SavedModel", kModel);

    Graph graph;
    const Outputs values = {graph.Const(Ints({2}, {3, 4})), graph.Const(Strings({}, {"text"}))};
    TF_OperationDescription* save = graph.Describe(
        "SaveV2", {graph.Const(Strings({}, {checkpoint_})),
                   graph.Const(Strings({2}, {"w", "note"})), graph.Const(Strings({2}, {"", ""}))});
    TF_AddInputList(save, values.data(), 2);
    Session session(graph);
    session.Run({}, {}, {Graph::Finish(save).oper});
    ASSERT_OK(session.status);
  }

  TF_Session* Load(const std::string& folder, const char* tag, TF_Buffer* meta_graph = nullptr) {
    return TF_LoadSessionFromSavedModel(SessionOptions(), nullptr, folder.c_str(), &tag, 1, graph_,
                                        meta_graph, status_);
  }

  Status status_;
  Graph graph_;
  std::string folder_ = ::testing::TempDir() + "/modèle 1";
  std::string checkpoint_ = folder_ + "/variables/variables";
};

TEST_F(SavedModelTest, RestoresAndPredicts) {
  const Buffer meta_graph;
  Session session(Load(folder_, "serve", meta_graph));
  ASSERT_OK(status_);
  EXPECT_THAT(meta_graph.Text("MetaGraphDef"),
              HasSubstr(R"(key: "product" value { name: "y:0" })"));
  EXPECT_THAT(session.RunInts({{graph_.Find("x"), Int(2)}}, {graph_.Find("y")}), ElementsAre(6, 8));
  EXPECT_THAT(session.RunInts({}, {graph_.Op("Neg", {graph_.Find("w")})}), ElementsAre(-3, -4));
}

TEST_F(SavedModelTest, FailureLeavesTheGraphReadyForAnotherTry) {
  EXPECT_EQ(Load(folder_ + "/missing", "serve"), nullptr);
  EXPECT_CODE(status_, TF_NOT_FOUND);
  EXPECT_EQ(Load(folder_, "train"), nullptr);
  EXPECT_CODE(status_, TF_NOT_FOUND);
  std::ofstream(checkpoint_ + ".data-00000-of-00001") << "not the saved bytes at all";
  EXPECT_EQ(Load(folder_, "serve"), nullptr);
  EXPECT_CODE(status_, TF_DATA_LOSS);
  EXPECT_THAT(graph_.Names(), ElementsAre());

  SetUp();
  EXPECT_NE(Session(Load(folder_, "serve")), nullptr);
}

TEST_F(SavedModelTest, NeedsAnEmptyGraph) {
  graph_.Placeholder();
  EXPECT_EQ(Load(folder_, "serve"), nullptr);
  EXPECT_CODE(status_, TF_INVALID_ARGUMENT);
}

using Reader = Owned<TF_CheckpointReader, TF_DeleteCheckpointReader>;

TEST_F(SavedModelTest, CheckpointCanBeInspected) {
  const Status missing;
  EXPECT_EQ(TF_NewCheckpointReader((folder_ + "/missing").c_str(), missing), nullptr);
  EXPECT_CODE(missing, TF_NOT_FOUND);
  const Reader reader(TF_NewCheckpointReader(checkpoint_.c_str(), status_));
  ASSERT_OK(status_);
  ASSERT_EQ(TF_CheckpointReaderSize(reader), 2);
  EXPECT_STREQ(TF_CheckpointReaderGetVariable(reader, 0), "note");
  EXPECT_EQ(TF_CheckpointReaderHasTensor(reader, "w"), 1);
  EXPECT_EQ(TF_CheckpointReaderHasTensor(reader, "x"), 0);
  EXPECT_EQ(TF_CheckpointReaderGetVariableDataType(reader, "note"), TF_STRING);
  EXPECT_EQ(TF_CheckpointReaderGetVariableNumDims(reader, "w"), 1);
  if (!IsReference()) {
    EXPECT_EQ(TF_CheckpointReaderGetVariableNumDims(reader, "x"), -1);
    EXPECT_EQ(TF_CheckpointReaderGetVariableDataType(reader, "x"), 0);
    EXPECT_EQ(TF_CheckpointReaderGetVariable(reader, 2), nullptr);
  }
  Dims dims(2);
  const Status wrong_rank;
  TF_CheckpointReaderGetVariableShape(reader, "w", dims.data(), 2, wrong_rank);
  EXPECT_CODE(wrong_rank, TF_INVALID_ARGUMENT);
  TF_CheckpointReaderGetVariableShape(reader, "w", dims.data(), 1, status_);
  EXPECT_THAT(dims, ElementsAre(2, 0));
  EXPECT_THAT(IntsOf(Tensor(TF_CheckpointReaderGetTensor(reader, "w", status_))),
              ElementsAre(3, 4));
  EXPECT_EQ(TF_CheckpointReaderGetTensor(reader, "x", status_), nullptr);
  EXPECT_CODE(status_, TF_NOT_FOUND);
}

}  // namespace
}  // namespace runnel::client
