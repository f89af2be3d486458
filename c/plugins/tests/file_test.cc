// env.h, on local files and on the example's file system; and models and checkpoints on that.
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <iterator>
#include <set>

#include "c/plugins/tests/support.h"
#include "tensorflow/c/env.h"

namespace runnel::client {
namespace {

using Names = std::set<std::string>;

Names Drain(TF_StringStream* stream) {
  Names names;
  for (const char* name = nullptr; stream != nullptr && TF_StringStreamNext(stream, &name);)
    names.insert(name);
  TF_StringStreamDone(stream);
  return names;
}

class Files : public ::testing::Test {
 protected:
  static void SetUpTestSuite() {
    const Status status;
    TF_RegisterFilesystemPlugin(ExamplePath("memory_file_system").c_str(), status);
    ASSERT_OK(status);
  }

  void Write(const std::string& path, const std::string& bytes) {
    TF_WritableFileHandle* file = nullptr;
    TF_NewWritableFile(path.c_str(), &file, status_);
    ASSERT_OK(status_);
    TF_AppendWritableFile(file, bytes.data(), bytes.size(), status_);
    EXPECT_OK(status_);
    for (const auto step : {TF_FlushWritableFile, TF_SyncWritableFile, TF_CloseWritableFile}) {
      step(file, status_);
      EXPECT_OK(status_);
    }
  }

  TF_Code Call(void (*function)(const char*, TF_Status*), const std::string& path) {
    function(path.c_str(), status_);
    return TF_GetCode(status_);
  }

  Names Children(const std::string& path) { return Drain(TF_GetChildren(path.c_str(), status_)); }

  void CheckTree(const std::string& top) {
    EXPECT_EQ(Call(TF_CreateDir, top + "/a"), TF_NOT_FOUND);
    for (const char* name : {"", "/a", "/empty"}) EXPECT_EQ(Call(TF_CreateDir, top + name), TF_OK);
    EXPECT_EQ(Call(TF_CreateDir, top), TF_ALREADY_EXISTS);
    for (const char* name : {"/é 1", "/a/x", "/a/.././/gone"}) Write(top + name, "hello");
    EXPECT_EQ(Children(top), (Names{"a", "empty", "gone", "é 1"}));

    TF_FileStatistics stats{};
    TF_FileStat((top + "/é 1").c_str(), &stats, status_);
    EXPECT_EQ(std::pair(stats.length, stats.is_directory), std::pair(int64_t{5}, false));
    TF_FileStat(top.c_str(), &stats, status_);
    EXPECT_TRUE(stats.is_directory);
    EXPECT_EQ(Call(TF_DeleteFile, top + "/gone"), TF_OK);
    EXPECT_EQ(Call(TF_DeleteFile, top + "/gone"), TF_NOT_FOUND);
    EXPECT_EQ(Call(TF_DeleteDir, top + "/a"), TF_FAILED_PRECONDITION);
    EXPECT_EQ(Call(TF_DeleteDir, top + "/empty"), TF_OK);

    std::pair<int64_t, int64_t> left;
    for (const int64_t missing : {0, 1}) {
      TF_DeleteRecursively(top.c_str(), &left.first, &left.second, status_);
      EXPECT_CODE(status_, missing == 1 ? TF_NOT_FOUND : TF_OK);
      EXPECT_EQ(left, std::pair(int64_t{0}, missing));
    }
    Children(top);
    EXPECT_CODE(status_, TF_NOT_FOUND);
  }

  Status status_;
};

TEST_F(Files, WorkAlikeInEveryFileSystem) {
  CheckTree(::testing::TempDir() + "tree");
  CheckTree("file://" + ::testing::TempDir() + "tree");
  CheckTree("mem:///tree");
  EXPECT_EQ(Call(TF_CreateDir, "nowhere://tree"), TF_UNIMPLEMENTED);
}

TEST_F(Files, AreNotDeletedThroughLinks) {
  SKIP_ON_REFERENCE();
  const std::string top = ::testing::TempDir();
  for (const char* name : {"kept", "doomed"}) Call(TF_CreateDir, top + name);
  Write(top + "kept/x", "");
  ASSERT_EQ(symlink("../kept", (top + "doomed/link").c_str()), 0);
  TF_DeleteRecursively((top + "doomed/link/.").c_str(), nullptr, nullptr, status_);
  EXPECT_CODE(status_, TF_INVALID_ARGUMENT);
  ASSERT_EQ(symlink("kept", (top + "latest").c_str()), 0);
  for (const char* name : {"doomed/", "latest//"}) {
    TF_DeleteRecursively((top + name).c_str(), nullptr, nullptr, status_);
    EXPECT_OK(status_);
    EXPECT_NE(access((top + name).c_str(), F_OK), 0);
  }
  EXPECT_EQ(Children(top + "kept"), Names{"x"});
}

TEST_F(Files, HoldASavedModel) {
  for (const char* name : {"", "/variables"})
    Call(TF_CreateDir, std::string("mem://host/model") + name);
  for (const std::string name : {"/saved_model.pb", "/variables/variables.index",
                                 "/variables/variables.data-00000-of-00001"}) {
    std::ifstream file("examples/shapes_model" + name, std::ios::binary);
    Write("mem://host/model" + name, {std::istreambuf_iterator<char>(file), {}});
  }
  const auto classify = [&](const char* folder) {
    const Graph graph;
    const char* tag = "serve";
    Session session(TF_LoadSessionFromSavedModel(SessionOptions(), nullptr, folder, &tag, 1, graph,
                                                 nullptr, status_));
    EXPECT_OK(status_);
    return Fetch(
        session, graph.Find("StatefulPartitionedCall"),
        {{graph.Find("serving_default_pictures"), Floats({1, 8, 8}, std::vector<float>(64, 0.5))}});
  };
  EXPECT_EQ(classify("mem://host/model"), classify("examples/shapes_model"));
}

TEST_F(Files, HoldACheckpoint) {
  Graph graph;
  const auto text = [&](const char* value) { return graph.Const(Strings({}, {value})); };
  const TF_Output value = graph.Placeholder(TF_INT32);
  TF_OperationDescription* node = graph.Describe(
      "SaveV2",
      {text("mem:///run/ckpt"), graph.Const(Strings({1}, {"w"})), graph.Const(Strings({1}, {""}))});
  TF_AddInputList(node, &value, 1);
  TF_Operation* save = Graph::Finish(node).oper;
  Session session(graph);
  for (const int32_t saved : {1, 2}) {
    session.Run({{value, Int(saved)}}, {}, {save});
    ASSERT_OK(session.status);
    const Owned<TF_CheckpointReader, TF_DeleteCheckpointReader> reader(
        TF_NewCheckpointReader("mem:///run/ckpt", status_));
    ASSERT_OK(status_);
    EXPECT_THAT(IntsOf(Tensor(TF_CheckpointReaderGetTensor(reader, "w", status_))),
                ElementsAre(saved));
  }
  EXPECT_EQ(Children("mem:///run"), (Names{"ckpt.data-00000-of-00001", "ckpt.index"}));

  SKIP_ON_REFERENCE();
  session.Run({}, {}, {graph.Op("WriteFile", {text("mem:///run/new/note"), text("words")}).oper});
  const std::vector<Tensor> results =
      session.Run({}, {graph.Op("ReadFile", {text("mem:///run/new/note")}),
                       graph.Op("MatchingFiles", {text("mem:///r?n/*/no[st]e")})});
  ASSERT_OK(session.status);
  EXPECT_THAT(StringsOf(results[0]), ElementsAre("words"));
  EXPECT_THAT(StringsOf(results[1]), ElementsAre("mem:///run/new/note"));
}

TEST(Environment, HasTemporaryFilesAndClocks) {
  const Names directories = Drain(TF_GetLocalTempDirectories());
  ASSERT_EQ(directories.size(), 1u);
  const std::unique_ptr<char, void (*)(void*)> first(TF_GetTempFileName("txt"), free);
  const std::unique_ptr<char, void (*)(void*)> second(TF_GetTempFileName("txt"), free);
  EXPECT_THAT(first.get(), ::testing::StartsWith(*directories.begin()));
  EXPECT_THAT(first.get(), ::testing::EndsWith(".txt"));
  EXPECT_STRNE(first.get(), second.get());
  for (const uint64_t seconds :
       {TF_NowSeconds(), TF_NowMicros() / 1'000'000, TF_NowNanos() / 1'000'000'000})
    EXPECT_NEAR(seconds, time(nullptr), 600);
}

TEST(Environment, StartsThreadsAndOpensLibraries) {
  TF_ThreadOptions options{1, 1, 1};
  TF_DefaultThreadOptions(&options);
  EXPECT_EQ(std::tuple(options.stack_size, options.guard_size, options.numa_node),
            std::tuple(0u, 0u, -1));
  pthread_t worker = pthread_self();
  TF_JoinThread(TF_StartThread(
      &options, "a name longer than the limit",
      [](void* id) { *static_cast<pthread_t*>(id) = pthread_self(); }, &worker));
  EXPECT_NE(worker, pthread_self());

  const Status status;
  void* library = TF_LoadSharedLibrary("libm.so.6", status);
  EXPECT_EQ(
      reinterpret_cast<double (*)(double)>(TF_GetSymbolFromLibrary(library, "cos", status))(0), 1);
  EXPECT_EQ(TF_GetSymbolFromLibrary(library, "no_such_symbol", status), nullptr);
  EXPECT_CODE(status, TF_NOT_FOUND);
  TF_LoadSharedLibrary("./no such library.so", status);
  EXPECT_CODE(status, TF_NOT_FOUND);
}

}  // namespace
}  // namespace runnel::client
