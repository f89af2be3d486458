// The library neither changes nor depends on the state of the process around it.
#include <dlfcn.h>
#include <sys/stat.h>
#include <xmmintrin.h>

#include <cfenv>
#include <clocale>
#include <cmath>
#include <csignal>
#include <cstdlib>

#include "c/eager/tests/fixture.h"
#include "c/tests/reliability/models.h"
#include "tensorflow/c/c_api_experimental.h"

namespace runnel::client {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Loading, a failure, and work for several threads.
void UseTheLibrary() {
  const std::string folder = NewFolder();
  WriteModel(folder);
  Graph graph;
  Session model(LoadModel(folder, SessionOptions(), graph, Status()));
  EXPECT_THAT(model.RunInts({{graph.Find("x"), Text("two")}}, {graph.Find("y")}), ElementsAre(6));
  model.Run({}, {graph.Find("y")});
  EXPECT_CODE(model.status, TF_INVALID_ARGUMENT);

  const TF_Output x = graph.Placeholder(TF_FLOAT);
  Session session(graph, "intra_op_parallelism_threads: 2");
  session.Run({{x, Floats({128, 128}, std::vector<float>(size_t{128} * 128))}},
              {graph.Op("MatMul", {x, x})});
  EXPECT_OK(session.status);
}

TEST(Host, HearsNothing) {
  ::testing::internal::CaptureStdout();
  ::testing::internal::CaptureStderr();
  UseTheLibrary();
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
  EXPECT_EQ(::testing::internal::GetCapturedStdout(), "");
}

TEST(Host, KeepsItsSignals) {
  UseTheLibrary();
  Dl_info library{};
  ASSERT_NE(dladdr(dlsym(RTLD_DEFAULT, "TF_Version"), &library), 0);
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    Dl_info handler{};
    dladdr(reinterpret_cast<void*>(action.sa_handler), &handler);
    EXPECT_NE(handler.dli_fbase, library.dli_fbase) << signal;
    EXPECT_NE(sigismember(&blocked, signal), 1) << signal;
  }
}

// Few machines have such a locale, so this writes glibc's file for it: a magic number, a count, the
// offsets of six items, and the items.
bool UseDecimalCommas() {
  const uint32_t words[] = {0x20031114, 6, 32, 36, 40, 44, 48, 52, ',', '.', 3, ',', '.'};
  const std::string folder = NewFolder();
  mkdir((folder + "/comma").c_str(), S_IRWXU);
  WriteBytes(folder + "/comma/LC_NUMERIC",
             std::string(reinterpret_cast<const char*>(words), sizeof(words)) + "UTF-8" + '\0');
  // NOLINTBEGIN(concurrency-mt-unsafe)
  setenv("LOCPATH", folder.c_str(), 1);
  return std::setlocale(LC_NUMERIC, "comma") != nullptr;
  // NOLINTEND(concurrency-mt-unsafe)
}

// Reads numbers from a text SavedModel, from strings and from a signature's default, and writes
// them.
std::vector<std::string> NumbersThroughText() {
  const std::string folder = NewFolder();
  WriteBytes(folder + "/saved_model.pbtxt", R"(meta_graphs { meta_info_def { tags: "serve" }
      graph_def { node { name: "c" op: "Const" attr { key: "dtype" value { type: DT_FLOAT } }
          attr { key: "value" value { tensor { dtype: DT_FLOAT float_val: -1234.1 } } } } } })");
  Graph graph;
  Session session(LoadModel(folder, SessionOptions(), graph, Status()));
  const TF_Output text = graph.Const(Text("0.7"));
  const Outputs numbers = {
      graph.Op("LeakyRelu", {graph.Find("c")}), graph.Op("StringToNumber", {text}),
      AddOp(graph, "DecodeCSV", {text}, {}, nullptr, {graph.Const(Floats({1}, {0}))})};
  Outputs fetches = {AddOp(graph, "StringFormat", {}, {}, nullptr, {graph.Find("c")})};
  for (const TF_Output number : numbers)
    fetches.push_back(AddOp(graph, "AsString", {number}, {{"precision", "i: 9"}}));
  std::vector<std::string> texts;
  for (const Tensor& result : session.Run({}, fetches)) texts.push_back(StringsOf(result).at(0));

  size_t length = 0;
  const char* description = TF_GraphDebugString(graph, &length);
  EXPECT_THAT(description, HasSubstr("f: 0.2\n"));
  std::free(const_cast<char*>(description));
  return texts;
}

void ExpectTheUsualNumbers() {
  EXPECT_THAT(NumbersThroughText(),
              ElementsAre("-1234.1", "-246.819992065", "0.699999988", "0.699999988"));
}

TEST(Host, MayWriteDecimalCommas) {
  ASSERT_TRUE(UseDecimalCommas());
  ExpectTheUsualNumbers();
  char half[8];
  std::snprintf(half, sizeof(half), "%.1f", 0.5);
  EXPECT_STREQ(half, "0,5");
  std::setlocale(LC_NUMERIC, "C");  // NOLINT(concurrency-mt-unsafe)
}

// Rounds upward, and traps what is invalid, infinite or too large.
class StrictHost : public Eager {
 protected:
  static constexpr int kTraps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;

  StrictHost() {
    std::fesetround(FE_UPWARD);
    feenableexcept(kTraps);
  }
  ~StrictHost() override {
    EXPECT_EQ(std::fegetround(), FE_UPWARD);
    EXPECT_EQ(fegetexcept(), kTraps);
    EXPECT_EQ(_MM_GET_ROUNDING_MODE(), _MM_ROUND_UP);
    EXPECT_EQ(_MM_GET_FLUSH_ZERO_MODE(), _MM_FLUSH_ZERO_OFF);
    std::fesetenv(FE_DFL_ENV);
  }
};

TEST_F(StrictHost, GetsTheUsualText) { ExpectTheUsualNumbers(); }

TEST_F(StrictHost, GetsTheUsualArithmetic) {
  constexpr int kCount = 1 << 17;  // Enough for the workers to take part.
  std::vector<float> divisors(kCount, 0);
  divisors.back() = 25;
  const Tensor many = Floats({kCount}, divisors);
  const Tensor few = Floats({2}, {0, 25});
  Graph graph;
  const TF_Output one = graph.Const(Floats({}, {1}));
  const TF_Output x = graph.Placeholder(TF_FLOAT);
  Session session(graph, "intra_op_parallelism_threads: 3");
  std::vector<Tensor> results = session.Run(
      {{x, many}}, {graph.Op("RealDiv", {one, x}), graph.Op("RealDiv", {one, graph.Const(few)})});
  results.push_back(Resolve(Apply("RealDiv", {Scalar(1), Of(few)})));
  for (const Tensor& result : results) {
    const std::vector<float> quotients = FloatsOf(result);
    EXPECT_EQ(quotients.front(), INFINITY);
    EXPECT_EQ(quotients.back(), 0.04F);  // Which is below the exact value.
  }
}

TEST_F(StrictHost, SurvivesShapesThatAreComputed) {
  Graph graph;
  const auto constant = [&](float value) { return graph.Const(Floats({}, {value})); };
  EXPECT_EQ(
      Graph::TryFinish(graph.Describe("Range", {constant(0), constant(3e38), constant(1e-30)})),
      TF_INVALID_ARGUMENT);
  EXPECT_EQ(Graph::TryFinish(graph.Describe("Range", {constant(0), constant(NAN), constant(1)})),
            TF_INVALID_ARGUMENT);
}

}  // namespace
}  // namespace runnel::client
