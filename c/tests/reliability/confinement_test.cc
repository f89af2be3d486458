// RN_ConfineFileAccess, on a folder "model" that has "model-private" beside it.
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "c/tests/reliability/models.h"
#include "tensorflow/c/runnel.h"

namespace runnel::client {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Confinement : public ::testing::Test {
 protected:
  Confinement() {
    WriteModel(inside_);
    WriteModel(outside_);
    Link(outside_, "absolute");
    Link("../model-private", "relative");
    Link("relative", "chained");
    Link(".", "self");
    Link("loop", "loop");
    RN_ConfineFileAccess(options_, inside_.c_str(), status_);
    EXPECT_OK(status_);
  }

  void Link(const std::string& target, const std::string& name) {
    const std::string path = inside_ + "/" + name;
    unlink(path.c_str());
    ASSERT_EQ(symlink(target.c_str(), path.c_str()), 0);
  }

  TF_Output Path(const std::string& path) { return graph_.Const(Text(path)); }

  // In a new session, which takes its outcome to `status_`.
  std::vector<Tensor> Run(const Outputs& fetches, const Operations& targets = {}) {
    Session session(TF_NewSession(graph_, options_, status_));
    session.status = status_;
    return session.Run({}, fetches, targets);
  }
  TF_Code Try(TF_Output node) {
    Run({}, {node.oper});
    return TF_GetCode(status_);
  }
  TF_Code TryRead(const std::string& path) { return Try(graph_.Op("ReadFile", {Path(path)})); }
  std::vector<std::string> Matches(const std::string& pattern) {
    const Tensor matches = Run({graph_.Op("MatchingFiles", {Path(pattern)})})[0];
    return matches != nullptr ? StringsOf(matches) : std::vector<std::string>();
  }

  // One node for each way to use files, on those of the model in `folder`.
  Outputs UsesOf(const std::string& folder) {
    const TF_Output words = Path(folder + "/assets/words.txt");
    const TF_Output one = graph_.Const(Int(1));
    const TF_Output name = graph_.Const(Strings({1}, {"w"}));
    return {
        graph_.Op("ReadFile", {words}),
        graph_.Op("MatchingFiles", {Path(folder + "/*")}),
        AddVocabularyLoad(graph_, AddVocabulary(graph_), words),
        AddRestore(graph_, Path(folder + "/variables/variables")),
        graph_.Op("WriteFile", {Path(folder + "/new/file"), words}),
        AddOp(graph_, "Save", {Path(folder + "/old"), name}, {}, nullptr, {one}),
        AddOp(graph_, "Restore", {Path(folder + "/ol?"), Path("w")}, {{"dt", "type: DT_INT32"}}),
        AddSave(graph_, Path(folder + "/saved"), one),
        Merge(folder + "/saved", inside_ + "/merged"),
    };
  }
  TF_Output Merge(const std::string& from, const std::string& to) {
    return graph_.Op("MergeV2Checkpoints", {graph_.Const(Strings({1}, {from})), Path(to)});
  }

  TF_Code Load(const std::string& folder) {
    const SessionOptions options;
    RN_ConfineFileAccess(options, nullptr, status_);
    Graph graph;
    const Session session(LoadModel(folder, options, graph, status_));
    return TF_GetCode(status_);
  }

  std::string root_ = NewFolder();
  std::string inside_ = root_ + "/model";
  std::string outside_ = root_ + "/model-private";
  Status status_;
  SessionOptions options_;
  Graph graph_;
};

TEST_F(Confinement, AllowsWhatIsInside) {
  for (const std::string& folder : {inside_, inside_ + "/self/assets/..", inside_ + "/../model/"}) {
    for (const TF_Output use : UsesOf(folder))
      EXPECT_EQ(Try(use), TF_OK) << folder << ": " << TF_Message(status_);
  }
  EXPECT_EQ(TryRead("file://" + inside_ + "/assets/words.txt"), TF_OK);
  EXPECT_EQ(TryRead(inside_ + "/missing"), TF_NOT_FOUND);
}

TEST_F(Confinement, DeniesEveryWayOut) {
  const std::vector<std::string> before = NamesIn(outside_);
  for (const std::string& folder :
       {outside_, root_, inside_ + "/../model-private", inside_ + "/missing/../../model-private",
        inside_ + "/absolute", inside_ + "/relative", inside_ + "/chained", inside_ + "/loop",
        inside_ + "/self/../model-private", "file://" + outside_, "other://" + inside_,
        root_ + "/missing/../model", outside_ + "/../model"}) {
    for (const TF_Output use : UsesOf(folder)) {
      EXPECT_EQ(Try(use), TF_PERMISSION_DENIED)
          << TF_OperationOpType(use.oper) << " in " << folder << ": " << TF_Message(status_);
    }
  }
  EXPECT_THAT(TF_Message(status_), HasSubstr("confined"));
  const Attrs to_file = {{"output_stream", "s: 'file://" + outside_ + "/log'"}};
  EXPECT_EQ(Try(AddOp(graph_, "PrintV2", {Path("")}, to_file)), TF_PERMISSION_DENIED);
  EXPECT_EQ(Try(Merge(inside_ + "/variables/variables", outside_ + "/merged")),
            TF_PERMISSION_DENIED);
  EXPECT_EQ(NamesIn(outside_), before);
  EXPECT_THAT(NamesIn(root_), ElementsAre("model", "model-private"));
}

TEST_F(Confinement, DeniesLinksToNewFilesAndPipesAndCutNames) {
  Link(outside_ + "/new", "dangling");
  EXPECT_EQ(Try(graph_.Op("WriteFile", {Path(inside_ + "/dangling"), Path("")})),
            TF_PERMISSION_DENIED);
  ASSERT_EQ(mkfifo((inside_ + "/pipe").c_str(), S_IRWXU), 0);
  EXPECT_EQ(TryRead(inside_ + "/pipe"), TF_PERMISSION_DENIED);
  EXPECT_EQ(TryRead(inside_ + "/.." + '\0' + "/model"), TF_INVALID_ARGUMENT);
}

TEST_F(Confinement, PatternsMatchNothingOutside) {
  EXPECT_THAT(Matches(inside_ + "/*/words.txt"), ElementsAre(EndsWith("/model/assets/words.txt")));
  for (const char* pattern : {"/.*/model-private/*", "/\\.\\./model-private/*", "/rel*/*", "/abs*",
                              "/.?/*-private", "*/saved_model.pb"})
    EXPECT_THAT(Matches(inside_ + pattern), IsEmpty()) << pattern;
}

TEST_F(Confinement, MovesNoLinks) {
  // Elsewhere a relative link leads to another place.
  const std::string shard = "variables/variables.data-00000-of-00001";
  ASSERT_EQ(rename((inside_ + "/" + shard).c_str(), (inside_ + "/data").c_str()), 0);
  Link("../data", shard);
  EXPECT_EQ(Try(AddRestore(graph_, Path(inside_ + "/variables/variables"))), TF_OK);
  ASSERT_EQ(Try(AddSave(graph_, Path(inside_ + "/old"), graph_.Const(Int(1)))), TF_OK);
  for (const std::string& merged : {inside_ + "/old", inside_ + "/new"}) {
    EXPECT_EQ(Try(Merge(inside_ + "/variables/variables", merged)), TF_OK);
    EXPECT_EQ(Try(AddRestore(graph_, Path(merged))), TF_OK);
    EXPECT_FALSE(std::filesystem::is_symlink(merged + ".data-00000-of-00001"));
  }
}

TEST_F(Confinement, HoldsOnWorkerThreads) {
  constexpr int kCount = 16;
  std::vector<std::string> names;
  std::string types;
  for (int i = 0; i < kCount; ++i) {
    names.push_back(std::to_string(i));
    types += "type: DT_FLOAT ";
  }
  const Outputs inputs = {Path(inside_ + "/large"), graph_.Const(Strings({kCount}, names)),
                          graph_.Const(Strings({kCount}, std::vector<std::string>(kCount)))};
  const TF_Output value = graph_.Const(Floats({1 << 15}, std::vector<float>(1 << 15)));
  ASSERT_EQ(Try(AddOp(graph_, "SaveV2", inputs, {}, nullptr, Outputs(kCount, value))), TF_OK);
  const std::string shard = "large.data-00000-of-00001";
  ASSERT_EQ(rename((inside_ + "/" + shard).c_str(), (outside_ + "/data").c_str()), 0);
  Link(outside_ + "/data", shard);

  const std::string config = Proto("ConfigProto", "intra_op_parallelism_threads: 4");
  TF_SetConfig(options_, config.data(), config.size(), status_);
  EXPECT_EQ(Try(AddOp(graph_, "RestoreV2", inputs, {{"dtypes", "list { " + types + "}"}})),
            TF_PERMISSION_DENIED);
}

TEST_F(Confinement, HoldsForWorkThatNeedsNoFeed) {
  WriteBytes(outside_ + "/size", "7");
  const TF_Output text = graph_.Op("ReadFile", {Path(outside_ + "/size")});
  const TF_Output size = AddOp(graph_, "StringToNumber", {text}, {{"out_type", "type: DT_INT32"}});
  const TF_Output range = graph_.Op("Range", {graph_.Const(Int(0)), size, graph_.Const(Int(1))});
  EXPECT_EQ(graph_.Shape(range), "[?]");
  Run({graph_.Op("Shape", {range})});
  EXPECT_CODE(status_, TF_PERMISSION_DENIED);
  EXPECT_THAT(Session(graph_).RunInts({}, {size}), ElementsAre(7));  // Other sessions are free.
}

TEST_F(Confinement, DefaultsToTheModelsFolder) {
  const SessionOptions options;
  RN_ConfineFileAccess(options, nullptr, status_);
  ASSERT_EQ(symlink("model", (root_ + "/current").c_str()), 0);
  Session session(LoadModel(root_ + "/current", options, graph_, status_));
  ASSERT_OK(status_);
  EXPECT_THAT(session.RunInts({{graph_.Find("x"), Text("two")}}, {graph_.Find("y")}),
              ElementsAre(6));
  session.Run({}, {graph_.Op("ReadFile", {Path(outside_ + "/saved_model.pb")})});
  EXPECT_CODE(session.status, TF_PERMISSION_DENIED);

  ASSERT_EQ(unlink((root_ + "/current").c_str()), 0);
  ASSERT_EQ(symlink("model-private", (root_ + "/current").c_str()), 0);
  session.Run({}, {graph_.Op("ReadFile", {Path(root_ + "/current/saved_model.pb")})});
  EXPECT_CODE(session.status, TF_PERMISSION_DENIED);
}

TEST_F(Confinement, DefaultsToNoFilesWithoutAModel) {
  RN_ConfineFileAccess(options_, nullptr, status_);
  EXPECT_EQ(TryRead(inside_ + "/saved_model.pb"), TF_PERMISSION_DENIED);
}

TEST_F(Confinement, HoldsWhileLoading) {
  WriteModel(inside_, "../../model-private/assets/words.txt");
  EXPECT_EQ(Load(inside_), TF_PERMISSION_DENIED);
  for (const std::string name : {"saved_model.pb", "assets/words.txt", "variables/variables.index",
                                 "variables/variables.data-00000-of-00001"}) {
    WriteModel(inside_);
    ASSERT_EQ(Load(inside_), TF_OK);
    Link(outside_ + "/" + name, name);
    EXPECT_EQ(Load(inside_), TF_PERMISSION_DENIED) << name;
    unlink((inside_ + "/" + name).c_str());
  }
}

TEST_F(Confinement, FollowsTheWorkingDirectory) {
  const std::unique_ptr<char, void (*)(void*)> original(getcwd(nullptr, 0), free);
  ASSERT_EQ(chdir(outside_.c_str()), 0);
  EXPECT_EQ(Load("../model"), TF_OK);
  EXPECT_EQ(TryRead("../model/saved_model.pb"), TF_OK);
  EXPECT_EQ(TryRead("saved_model.pb"), TF_PERMISSION_DENIED);
  ASSERT_EQ(chdir(original.get()), 0);
}

TEST_F(Confinement, ABadFolderAdmitsNothing) {
  RN_ConfineFileAccess(options_, (root_ + "/missing").c_str(), status_);
  EXPECT_CODE(status_, TF_NOT_FOUND);
  EXPECT_EQ(TryRead(inside_ + "/saved_model.pb"), TF_PERMISSION_DENIED);
  for (const char* folder : {"", "/"}) {
    RN_ConfineFileAccess(options_, folder, status_);
    EXPECT_CODE(status_, TF_INVALID_ARGUMENT);
  }
}

}  // namespace
}  // namespace runnel::client
