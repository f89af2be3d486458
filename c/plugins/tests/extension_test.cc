// What runnel.h adds for plug-ins: ops that are functions, gradients, cancellation, and confinement
// to a part of a file system.
#include <cmath>

#include "c/plugins/tests/support.h"
#include "tensorflow/c/env.h"
#include "tensorflow/c/runnel.h"

namespace runnel::client {
namespace {

using ::testing::FloatNear;

class Extensions : public ::testing::Test {
 protected:
  static void SetUpTestSuite() {
    for (const char* name : {"cube_op", "mish_op"})
      TF_DeleteLibraryHandle(TF_LoadLibrary(ExamplePath(name).c_str(), nullptr));
  }

  // The op's value and slope at `at`.
  std::vector<float> InGraph(const char* op, float at) {
    TF_Output y = graph_.Op(op, {x_});
    TF_Output slope{};
    TF_AddGradients(graph_, &y, 1, &x_, 1, nullptr, status_, &slope);
    if (TF_GetCode(status_) != TF_OK) return {};
    Session session(graph_);
    return RunFloats(session, {{x_, Floats({}, {at})}}, {y, slope});
  }

  std::vector<float> OnTape(const char* op_name, float at) {
    using Handle = Owned<TFE_TensorHandle, TFE_DeleteTensorHandle>;
    const Owned<TFE_ContextOptions, TFE_DeleteContextOptions> options(TFE_NewContextOptions());
    const Owned<TFE_Context, TFE_DeleteContext> context(TFE_NewContext(options, status_));
    const Owned<RN_Tape, RN_DeleteTape> tape(RN_NewTape(context, status_));
    TFE_TensorHandle* x = TFE_NewTensorHandle(Floats({}, {at}), status_);
    const Handle owner(x);
    RN_TapeWatch(tape, x, status_);
    const Owned<TFE_Op, TFE_DeleteOp> op(TFE_NewOp(context, op_name, status_));
    TFE_OpAddInput(op, x, status_);
    TFE_TensorHandle* results[2] = {};
    int count = 1;
    TFE_Execute(op, results, &count, status_);
    RN_TapeGradients(tape, results, 1, &x, 1, nullptr, results + 1, status_);
    EXPECT_OK(status_);
    std::vector<float> values;
    for (TFE_TensorHandle* result : results)
      values.push_back(FloatsOf(Tensor(TFE_TensorHandleResolve(Handle(result), status_))).at(0));
    return values;
  }

  Status status_;
  GraphWithFunctions graph_;
  TF_Output x_ = graph_.Placeholder(TF_FLOAT);
};

TEST_F(Extensions, AFunctionIsAnOpWithShapesAndAGradient) {
  EXPECT_EQ(graph_.Shape(graph_.Op("Mish", {graph_.ShapedPlaceholder({2, -1})})), "[2,?]");
  EXPECT_EQ(TF_GraphNumFunctions(graph_), 0);
  const auto expected = ElementsAre(FloatNear(0.8650984, 1e-6), FloatNear(1.0490362, 1e-6));
  EXPECT_THAT(InGraph("Mish", 1), expected);
  EXPECT_THAT(OnTape("Mish", 1), expected);

  const TF_Output y = graph_.Op("Neg", {x_});
  TF_Operation* body = y.oper;
  const Function function(TF_GraphToFunction(graph_, "Relu", 0, 1, &body, 1, &x_, 1, &y, nullptr,
                                             nullptr, nullptr, status_));
  RN_RegisterFunctionAsOp(function, status_);
  EXPECT_CODE(status_, TF_ALREADY_EXISTS);
  TF_RegisterKernelBuilder(
      "",
      TF_NewKernelBuilder(
          "Mish", "CPU", nullptr, [](void* /*state*/, TF_OpKernelContext* /*context*/) {}, nullptr),
      status_);
  EXPECT_CODE(status_, TF_INVALID_ARGUMENT);
}

TEST_F(Extensions, AnOpMayBeAnothersGradient) {
  EXPECT_THAT(InGraph("Cube", 2), ElementsAre(8, 12));
  EXPECT_THAT(OnTape("Cube", 2), ElementsAre(8, 12));
  for (const char* op : {"Cube", "Relu"}) {
    RN_RegisterOpGradient(op, "Mul", status_);
    EXPECT_CODE(status_, TF_ALREADY_EXISTS);
  }

  Register(DescribeOp("Steep", {"x: float"}, {"y: float"}));
  InGraph("Steep", 0);
  EXPECT_CODE(status_, TF_NOT_FOUND);
  RN_RegisterOpGradient("Steep", "Less", status_);
  InGraph("Steep", 0);
  EXPECT_CODE(status_, TF_INVALID_ARGUMENT);
}

TEST_F(Extensions, AKernelMayOutliveARunThatTimedOut) {
  static TF_OpKernelContext* context = nullptr;
  static TF_AsyncOpKernelDoneCallback* done = nullptr;
  Register(DescribeOp("Stalls", {"x: float"}, {"y: float"}));
  const auto compute = [](void* /*state*/, TF_OpKernelContext* given,
                          TF_AsyncOpKernelDoneCallback* callback) {
    context = given;
    done = callback;
  };
  Register(TF_NewAsyncKernelBuilder("Stalls", "CPU", nullptr, compute, nullptr));
  while (context == nullptr) {  // A slow machine may time out before the kernel starts.
    Session session(graph_, "operation_timeout_in_ms: 50");
    session.Run({{x_, Floats({}, {3})}}, {graph_.Op("Stalls", {x_})});
    ASSERT_EQ(TF_GetCode(session.status), TF_DEADLINE_EXCEEDED);
  }
  RN_CheckKernelCancelled(context, status_);
  EXPECT_CODE(status_, TF_CANCELLED);
  EXPECT_THAT(FloatsOf(InputOf(context, 0)), ElementsAre(3));
  SetOutput(context, Floats({}, {0}));
  TF_RunAsyncOpKernelDoneCallback(done);
}

class ConfinedFileSystem : public ::testing::Test {
 protected:
  static void SetUpTestSuite() {
    const Status status;
    TF_RegisterFilesystemPlugin(ExamplePath("memory_file_system").c_str(), status);
    ASSERT_OK(status);
    Graph graph;
    Session session(graph);
    for (const char* path : {"mem:///model/note", "mem:///model-private/note"}) {
      const TF_Output text = graph.Const(Strings({}, {path}));
      session.Run({}, {}, {graph.Op("WriteFile", {text, text}).oper});
      ASSERT_OK(session.status);
    }
  }

  Session ConfinedTo(const char* folder) {
    const SessionOptions options;
    RN_ConfineFileAccess(options, folder, status_);
    EXPECT_OK(status_);
    return Session(TF_NewSession(graph_, options, status_));
  }

  TF_Output Text(const char* text) { return graph_.Const(Strings({}, {text})); }

  TF_Code Read(Session& session, const char* path) {
    session.Run({}, {graph_.Op("ReadFile", {Text(path)})});
    return TF_GetCode(session.status);
  }

  TF_Code Write(Session& session, const char* path) {
    session.Run({}, {}, {graph_.Op("WriteFile", {Text(path), Text("words")}).oper});
    return TF_GetCode(session.status);
  }

  Status status_;
  Graph graph_;
};

TEST_F(ConfinedFileSystem, AdmitsOnlyPlainUrisWithinTheFolder) {
  Session session = ConfinedTo("mem:///model/");
  EXPECT_EQ(Read(session, "mem:///model/note"), TF_OK);
  EXPECT_EQ(Write(session, "mem:///model/new/file"), TF_OK);
  EXPECT_EQ(Read(session, "mem:///model/new/file"), TF_OK);
  const std::string local = ::testing::TempDir() + "note";
  for (const char* path : {"mem:///model-private/note", "mem:///model/../model-private/note",
                           "mem:///model/%2e%2e/note", "mem:///model/..\\note",
                           "mem://host/model/note", local.c_str()}) {
    EXPECT_EQ(Read(session, path), TF_PERMISSION_DENIED) << path;
    EXPECT_EQ(Write(session, path), TF_PERMISSION_DENIED) << path;
  }
  TF_FileStatistics stats{};
  TF_FileStat("mem:///model-private/note", &stats, status_);
  EXPECT_EQ(stats.length, std::ssize(std::string_view("mem:///model-private/note")));
}

TEST_F(ConfinedFileSystem, MatchesOnlyWithinTheFolder) {
  Session session = ConfinedTo("mem:///model");
  const std::vector<Tensor> found =
      session.Run({}, {graph_.Op("MatchingFiles", {Text("mem:///model/no*")})});
  EXPECT_THAT(StringsOf(found[0]), ElementsAre("mem:///model/note"));
  session.Run({}, {graph_.Op("MatchingFiles", {Text("mem:///model*/note")})});
  EXPECT_CODE(session.status, TF_PERMISSION_DENIED);
}

TEST_F(ConfinedFileSystem, IsOutsideEveryLocalFolder) {
  const std::string local = ::testing::TempDir();
  for (const char* folder : {local.c_str(), static_cast<const char*>(nullptr)}) {
    Session session = ConfinedTo(folder);
    EXPECT_EQ(Read(session, "mem:///model/note"), TF_PERMISSION_DENIED);
  }
}

}  // namespace
}  // namespace runnel::client
