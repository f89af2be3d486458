// Which files a graph that was loaded or imported may use by default.
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "c/eager/tests/fixture.h"
#include "c/tests/reliability/models.h"
#include "tensorflow/c/runnel.h"

namespace runnel::client {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// The function `read`, which gives the contents of the file `path`, and ignores its argument.
Function ReadingFunction(const std::string& path) {
  Graph body;
  const TF_Output argument = body.Placeholder(TF_STRING);
  const TF_Output result = body.Op("ReadFile", {body.Const(Text(path))});
  return Function(TF_GraphToFunction(body, "read", 0, -1, nullptr, 1, &argument, 1, &result,
                                     nullptr, nullptr, nullptr, Status()));
}

Function Reimported(const Function& function) {
  const Buffer def;
  TF_FunctionToFunctionDef(function, def, Status());
  return Function(TF_FunctionImportFunctionDef(def->data, def->length, Status()));
}

class FileAccess : public Eager {
 protected:
  FileAccess() {
    WriteModel(model_);
    mkdir(mine_.c_str(), S_IRWXU);
    WriteBytes(secret_, "private");
  }
  ~FileAccess() override { unsetenv("RUNNEL_FILE_ACCESS"); }

  // Imports `source_` into `graph_`.
  void Import(const TF_ImportGraphDefOptions* options = nullptr) {
    const Buffer def;
    TF_GraphToGraphDef(source_, def, status);
    TF_GraphImportGraphDef(graph_, def, options != nullptr ? options : ImportOptions(), status);
    ASSERT_OK(status);
  }

  // Runs an imported `op` on the constant `path`, with `given` fed to a node that it does not use.
  TF_Code Try(const std::string& op, const std::string& path, const std::string& given = "") {
    source_ = Graph();
    graph_ = Graph();
    source_.Placeholder(TF_STRING, "given");
    const TF_Output name = source_.Const(Text(path));
    source_.Op(op.c_str(), op == "WriteFile" ? Outputs{name, name} : Outputs{name}, "use");
    Import();
    Session session(TF_NewSession(graph_, options_, status));
    session.status = status;
    session.Run({{graph_.Find("given"), Text(given)}}, {}, {graph_.Find("use").oper});
    return TF_GetCode(status);
  }

  TF_Code Load(const std::string& folder) {
    Graph graph;
    const Session session(LoadModel(folder, options_, graph, status));
    return TF_GetCode(status);
  }

  // Moves a file of the model elsewhere, and leaves a link to it.
  void MoveOut(const std::string& name, const std::string& place) {
    const std::string path = model_ + "/" + name;
    ASSERT_EQ(rename(path.c_str(), place.c_str()), 0);
    ASSERT_EQ(symlink(place.c_str(), path.c_str()), 0);
  }

  std::string root_ = NewFolder();
  std::string model_ = root_ + "/model";
  std::string mine_ = root_ + "/mine";
  std::string secret_ = mine_ + "/notes.txt";
  SessionOptions options_;
  Graph source_;
  Graph graph_;
};

TEST_F(FileAccess, AnImportedGraphChoosesNoFile) {
  for (const char* op : {"ReadFile", "WriteFile", "MatchingFiles"}) {
    EXPECT_EQ(Try(op, secret_), TF_PERMISSION_DENIED) << op;
    EXPECT_THAT(TF_Message(status), AllOf(HasSubstr(secret_), HasSubstr("RN_AllowFileAccess"),
                                          HasSubstr("RUNNEL_FILE_ACCESS")));
  }
  EXPECT_EQ(Try("WriteFile", root_ + "/new/file"), TF_PERMISSION_DENIED);
  EXPECT_THAT(NamesIn(root_), ElementsAre("mine", "model"));
  const TF_Output own = graph_.Op("ReadFile", {graph_.Const(Text(secret_), "path")}, "own");
  EXPECT_THAT(StringsOf(Session(graph_).Run({}, {own})[0]), ElementsAre("private"));
}

TEST_F(FileAccess, AFeedGivesItsPathAndWhatBelongsToIt) {
  const std::string prefix = root_ + "/new/ckpt";
  for (const char* rest : {".index", ".data-00000-of-00002", "_temp/part-00000-of-00001.index",
                           "_temp_0f3a/part", "-00001-of-00002", "/under/it"}) {
    EXPECT_EQ(Try("WriteFile", prefix + rest, prefix), TF_OK) << TF_Message(status);
  }
  for (const char* rest : {"2", ".txt", "-old", "_template", ".indexes", "/../other", "_temp/../x"})
    EXPECT_EQ(Try("WriteFile", prefix + rest, prefix), TF_PERMISSION_DENIED) << rest;
  for (const std::string& given : {secret_, mine_ + "/", "file://" + secret_, root_ + "/*/*.txt"})
    EXPECT_EQ(Try("ReadFile", secret_, given), TF_OK) << given;
  for (const std::string& given : {std::string(), std::string("/"), std::string("//."), model_,
                                   mine_ + "/notes", root_ + "/*.txt"}) {
    EXPECT_EQ(Try("ReadFile", secret_, given), TF_PERMISSION_DENIED) << given;
  }
  EXPECT_EQ(Try("ReadFile", model_ + "/../mine/notes.txt", model_ + "/*/*/*.txt"),
            TF_PERMISSION_DENIED);
}

TEST_F(FileAccess, AFeedCountsForItsOwnRunAlone) {
  const TF_Output path = source_.Const(Text(secret_), "path");
  source_.Op("ReadFile", {path}, "read");
  source_.Op("MatchingFiles", {path}, "matches");
  Import();
  Session session(graph_);
  const auto fed = [&](const std::string& text) {
    return Session::Feeds{{graph_.Find("path"), Text(text)}};
  };
  EXPECT_THAT(StringsOf(session.Run(fed(secret_), {graph_.Find("read")})[0]),
              ElementsAre("private"));
  EXPECT_THAT(StringsOf(session.Run(fed(root_ + "/m*/*.txt"), {graph_.Find("matches")})[0]),
              ElementsAre(secret_));
  session.Run({}, {graph_.Find("read")});
  EXPECT_CODE(session.status, TF_PERMISSION_DENIED);
}

TEST_F(FileAccess, WhatAPartialRunComputedIsNoFeed) {
  source_.Op("ReadFile", {source_.Op("Identity", {source_.Const(Text(secret_))}, "path")}, "read");
  Import();
  const Session session(graph_);
  const Outputs fetches = {graph_.Find("path"), graph_.Find("read")};
  const char* handle = nullptr;
  TF_SessionPRunSetup(session, nullptr, 0, fetches.data(), 2, nullptr, 0, &handle, status);
  for (const TF_Output& fetch : fetches) {
    ASSERT_OK(status);
    TF_Tensor* result = nullptr;
    TF_SessionPRun(session, handle, nullptr, nullptr, 0, &fetch, &result, 1, nullptr, 0, status);
    TF_DeleteTensor(result);
  }
  EXPECT_CODE(status, TF_PERMISSION_DENIED);
  TF_DeletePRunHandle(handle);
}

TEST_F(FileAccess, TheHostsNodesGiveTheirPaths) {
  const TF_Output prefix = source_.Placeholder(TF_STRING, "prefix");
  const TF_Output part = source_.Const(Text(root_ + "/out/ckpt_temp/part"));
  TF_OperationDescription* merge =
      source_.Describe("MergeV2Checkpoints",
                       {source_.Op("ExpandDims", {part, source_.Const(Int(0))}), prefix}, "merge");
  TF_AddControlInput(merge, AddSave(source_, part, source_.Const(Int(7))).oper);
  Graph::Finish(merge);
  source_.Const(Text(secret_), "chosen");
  const ImportOptions options;
  TF_ImportGraphDefOptionsAddInputMapping(options, "prefix", 0,
                                          graph_.Const(Text(root_ + "/out/ckpt"), "given"));
  Import(options);
  Session session(graph_);
  for (int time = 0; time < 2; ++time) {
    session.Run({}, {}, {graph_.Find("merge").oper});
    EXPECT_OK(session.status);
  }
  EXPECT_THAT(NamesIn(root_ + "/out"), ElementsAre("ckpt.data-00000-of-00001", "ckpt.index"));
  session.Run({}, {graph_.Op("ReadFile", {graph_.Find("chosen")}, "own")});
  EXPECT_CODE(session.status, TF_PERMISSION_DENIED);
}

TEST_F(FileAccess, AnImportedFunctionIsDataToo) {
  for (const bool is_imported : {false, true}) {
    const Function function =
        is_imported ? Reimported(ReadingFunction(secret_)) : ReadingFunction(secret_);
    Graph graph;
    TF_GraphCopyFunction(graph, function, nullptr, status);
    Restart("");
    TFE_ContextAddFunction(context, function, status);
    Session session(graph);
    for (const std::string& given : {std::string(), secret_}) {
      const TF_Code code = is_imported && given.empty() ? TF_PERMISSION_DENIED : TF_OK;
      session.Run({}, {graph.Op("read", {graph.Const(Text(given))})});
      EXPECT_CODE(session.status, code);
      Execute(Describe("read", {Of(Text(given))}));
      EXPECT_CODE(status, code);
    }
  }
}

TEST_F(FileAccess, SoIsOneThatIsAddedAfterACallOfItHasFailed) {
  const auto call = [&] {
    const EagerOp op(TFE_NewOp(context, "StatefulPartitionedCall", status));
    const Handle argument = Of(Text(""));
    TFE_TensorHandle* input = argument;
    const TF_DataType type = TF_STRING;
    TFE_OpAddInputList(op, &input, 1, status);
    TFE_OpSetAttrTypeList(op, "Tout", &type, 1);
    TFE_OpSetAttrFunctionName(op, "f", "read", 4);
    Execute(op);
  };
  call();
  EXPECT_CODE(status, TF_NOT_FOUND);
  TFE_ContextAddFunction(context, Reimported(ReadingFunction(secret_)), status);
  call();
  EXPECT_CODE(status, TF_PERMISSION_DENIED);
}

TEST_F(FileAccess, SoIsOneThatIsAddedAfterARequestThatNamesItHasRun) {
  Graph body;
  const TF_Output argument = body.Placeholder(TF_STRING);
  const Function keep(TF_GraphToFunction(body, "keep", 0, -1, nullptr, 1, &argument, 1, &argument,
                                         nullptr, nullptr, nullptr, status));
  TF_GraphCopyFunction(graph_, keep, nullptr, status);
  const TF_Output condition = graph_.ShapedPlaceholder({}, TF_INT32);
  const TF_Output text = graph_.ShapedPlaceholder({}, TF_STRING);
  TF_OperationDescription* choice = graph_.Describe("If", {condition});
  const TF_DataType type = TF_STRING;
  TF_AddInputList(choice, &text, 1);
  TF_SetAttrTypeList(choice, "Tout", &type, 1);
  TF_SetAttrFuncName(choice, "then_branch", "read", 4);
  TF_SetAttrFuncName(choice, "else_branch", "keep", 4);
  const TF_Output result = Graph::Finish(choice);
  Session session(graph_);
  session.Run({{condition, Int(0)}, {text, Text("")}}, {result});
  ASSERT_OK(session.status);

  // A feed of another shape makes the request compile again, and find the function.
  TF_GraphCopyFunction(graph_, Reimported(ReadingFunction(secret_)), nullptr, status);
  session.Run({{condition, Int(1)}, {text, Strings({1}, {""})}}, {result});
  EXPECT_CODE(session.status, TF_PERMISSION_DENIED);
}

TEST_F(FileAccess, FoldersCanBeAllowed) {
  ASSERT_EQ(symlink(model_.c_str(), (mine_ + "/link").c_str()), 0);
  RN_AllowFileAccess(options_, "");
  EXPECT_EQ(Try("ReadFile", secret_), TF_PERMISSION_DENIED);
  RN_AllowFileAccess(options_, mine_.c_str());
  RN_AllowFileAccess(options_, (root_ + "/new").c_str());
  EXPECT_EQ(Try("ReadFile", secret_), TF_OK);
  EXPECT_EQ(Try("WriteFile", root_ + "/new/file"), TF_OK);
  EXPECT_EQ(Try("ReadFile", mine_ + "/link/saved_model.pb"), TF_PERMISSION_DENIED);
  RN_AllowFileAccess(options_, "/");
  EXPECT_EQ(Try("ReadFile", mine_ + "/link/saved_model.pb"), TF_OK);
  RN_ConfineFileAccess(options_, model_.c_str(), status);
  EXPECT_EQ(Try("ReadFile", secret_, secret_), TF_PERMISSION_DENIED);
}

TEST_F(FileAccess, TheEnvironmentAllowsFoldersOrAny) {
  const std::pair<std::string, TF_Code> cases[] = {{"any", TF_OK},
                                                   {"mem://host/a:" + model_ + ":" + mine_, TF_OK},
                                                   {"", TF_PERMISSION_DENIED},
                                                   {":" + model_ + ":", TF_PERMISSION_DENIED}};
  for (const auto& [setting, code] : cases) {
    setenv("RUNNEL_FILE_ACCESS", setting.c_str(), /*overwrite=*/1);
    EXPECT_EQ(Try("ReadFile", secret_), code) << setting;
  }
}

TEST_F(FileAccess, AModelReadsItsFolderAndDoesNotWriteIt) {
  Session session(LoadModel(model_, options_, graph_, status));
  ASSERT_OK(status);
  const TF_Output words = source_.Const(Text(model_ + "/assets/words.txt"));
  source_.Op("ReadFile", {words}, "read");
  source_.Op("WriteFile", {words, words}, "write");
  const ImportOptions options;
  TF_ImportGraphDefOptionsSetPrefix(options, "more");
  Import(options);
  session.Run({}, {graph_.Find("more/read")});
  EXPECT_OK(session.status);
  session.Run({}, {}, {graph_.Find("more/write").oper});
  EXPECT_CODE(session.status, TF_PERMISSION_DENIED);
}

TEST_F(FileAccess, AnAssetLeadsNowhereByItsNameOrByALink) {
  WriteModel(model_, "../../mine/notes.txt");
  EXPECT_EQ(Load(model_), TF_PERMISSION_DENIED);
  WriteModel(model_);
  MoveOut("assets/words.txt", mine_ + "/words.txt");
  EXPECT_EQ(Load(model_), TF_PERMISSION_DENIED);
  MoveOut("saved_model.pb", mine_ + "/saved_model.pb");
  EXPECT_EQ(Load(model_), TF_PERMISSION_DENIED);
  RN_AllowFileAccess(options_, root_.c_str());
  EXPECT_EQ(Load(model_), TF_OK) << TF_Message(status);
}

TEST_F(FileAccess, AModelInADownloadCacheLoads) {
  char digit = '0';
  for (const char* name : {"variables/variables.index", "variables/variables.data-00000-of-00001",
                           "saved_model.pb", "assets/words.txt"}) {
    MoveOut(name, mine_ + "/" + std::string(40, ++digit));
    EXPECT_EQ(Load(model_), TF_OK) << TF_Message(status);
  }
}

}  // namespace
}  // namespace runnel::client
