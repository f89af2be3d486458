// What RN_SetPrecision and RUNNEL_PRECISION change, and what they leave exact.
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <random>
#include <set>

#include "c/tests/functions.h"
#include "c/tests/reliability/models.h"
#include "tensorflow/c/runnel.h"

namespace runnel::client {
namespace {

using ::testing::AnyOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// Every processor has a narrow path for one row and this many weights.
constexpr int64_t kWidth = 512;

Tensor Normal(const Dims& dims, int seed) {
  int64_t count = 1;
  for (const int64_t dim : dims) count *= dim;
  std::mt19937 random(seed);
  std::normal_distribution<float> normal;
  std::vector<float> values(count);
  for (float& value : values) value = normal(random);
  return Floats(dims, values);
}

double Distance(const std::vector<float>& got, const std::vector<float>& wanted) {
  double error = 0;
  double norm = 0;
  for (size_t i = 0; i < wanted.size(); ++i) {
    error += std::pow(got.at(i) - wanted[i], 2);
    norm += std::pow(wanted[i], 2);
  }
  return std::sqrt(error / norm);
}

// The resident kilobytes of each mapping of a nameless file.
std::vector<int> SpilledKilobytes() {
  std::vector<int> resident;
  std::ifstream maps("/proc/self/smaps");
  bool is_spilled = false;
  for (std::string line; std::getline(maps, line);) {
    if (line.ends_with("(deleted)") && line.find("/#") != std::string::npos) is_spilled = true;
    if (line.starts_with("Rss:") && std::exchange(is_spilled, false)) {
      resident.push_back(std::stoi(line.substr(4)));
    }
  }
  return resident;
}

class PrecisionTest : public ::testing::Test {
 protected:
  PrecisionTest() { unsetenv("RUNNEL_PRECISION"); }
  ~PrecisionTest() override { unsetenv("RUNNEL_PRECISION"); }

  // Without a precision, the environment decides.
  Session Open(const char* precision, std::string_view config = "device_count { key: 'GPU' }") {
    const SessionOptions options;
    if (precision != nullptr) RN_SetPrecision(options, precision, status_);
    const std::string bytes = Proto("ConfigProto", config);
    TF_SetConfig(options, bytes.data(), bytes.size(), status_);
    return Session(TF_NewSession(graph_, options, status_));
  }

  std::vector<float> Fetch(Session& session, TF_Output y) {
    const std::vector<Tensor> results = session.Run({{x_, input_}}, {y});
    EXPECT_OK(session.status);
    return TF_GetCode(session.status) == TF_OK ? FloatsOf(results[0]) : std::vector<float>();
  }

  std::vector<float> FetchIn(const char* precision, TF_Output y) {
    Session session = Open(precision);
    return Fetch(session, y);
  }

  std::set<std::string> NarrowTypes(const Session& session, const Outputs& fetches) {
    TF_Tensor* value = input_;
    const Owned<RN_Trace, RN_DeleteTrace> trace(RN_TraceRun(
        session, &x_, &value, 1, fetches.data(), static_cast<int>(fetches.size()), status_));
    EXPECT_OK(status_);
    std::set<std::string> types;
    int i = 0;
    for (; RN_TraceStep(trace, i) != nullptr; ++i) {
      if (const char* type = RN_TraceStepPrecision(trace, i)) types.insert(type);
    }
    EXPECT_EQ(RN_TraceStepPrecision(trace, i), nullptr);
    return types;
  }

  static void RunTarget(Session& session, TF_Operation* target) {
    session.Run({}, {}, {target});
    EXPECT_OK(session.status);
  }

  Status status_;
  GraphWithFunctions graph_;
  Tensor input_ = Normal({1, kWidth}, 1);
  const Tensor matrix_ = Normal({kWidth, kWidth}, 2);
  TF_Output x_ = graph_.ShapedPlaceholder({-1, kWidth});
  const TF_Output weights_ = graph_.Const(matrix_);
  const TF_Output y_ = graph_.Op("MatMul", {x_, weights_});
};

TEST_F(PrecisionTest, AttentionIsCloseAtOddSizesAndInEitherLayout) {
  input_ = Normal({2, 70, 33}, 3);
  x_ = graph_.ShapedPlaceholder({-1, 70, 33});
  const auto product = [&](TF_Output left, const Tensor& right, bool is_transposed) {
    TF_OperationDescription* node = graph_.Describe("BatchMatMulV2", {left, graph_.Const(right)});
    TF_SetAttrBool(node, "adj_y", static_cast<unsigned char>(is_transposed));
    return GraphWithFunctions::Finish(node);
  };
  for (const bool turns : {false, true}) {
    const Tensor keys = Normal(turns ? Dims{2, 211, 33} : Dims{2, 33, 211}, 4);
    const Tensor values = Normal(turns ? Dims{2, 35, 211} : Dims{2, 211, 35}, 5);
    const TF_Output scores = graph_.Op("Mul", {product(x_, keys, turns), graph_.Float(0.25)});
    const TF_Output y = product(graph_.Op("Softmax", {scores}), values, turns);
    const double distance = Distance(FetchIn("bfloat16", y), FetchIn("float32", y));
    EXPECT_LT(distance, 0.01);
    // Whether it runs narrow depends on the processor.
    EXPECT_EQ(distance > 0, NarrowTypes(Open("bfloat16"), {y}).contains("bfloat16"));
  }
}

TEST_F(PrecisionTest, AMisspeltValueIsAnError) {
  for (const char* name : {"", "bf16", "INT8", "int8 "}) {
    RN_SetPrecision(SessionOptions(), name, status_);
    EXPECT_CODE(status_, TF_INVALID_ARGUMENT);
    EXPECT_THAT(TF_Message(status_), HasSubstr("must be float32, bfloat16 or int8"));
  }
  RN_SetPrecision(SessionOptions(), nullptr, status_);
  EXPECT_CODE(status_, TF_INVALID_ARGUMENT);
  setenv("RUNNEL_PRECISION", "float16", 1);
  EXPECT_EQ(static_cast<TF_Session*>(Open(nullptr)), nullptr);
  EXPECT_THAT(TF_Message(status_), HasSubstr("RUNNEL_PRECISION is 'float16'"));
}

TEST_F(PrecisionTest, TheOptionOverridesTheEnvironment) {
  EXPECT_THAT(NarrowTypes(Open(nullptr), {y_}), IsEmpty());
  setenv("RUNNEL_PRECISION", "bfloat16", 1);
  EXPECT_THAT(NarrowTypes(Open(nullptr), {y_}), ElementsAre("bfloat16"));
  EXPECT_THAT(NarrowTypes(Open("float32"), {y_}), IsEmpty());
  EXPECT_THAT(NarrowTypes(Open("int8"), {y_}), ElementsAre(AnyOf("bfloat16", "int8")));
}

TEST_F(PrecisionTest, ProductsAndConvolutionsStayClose) {
  const TF_Output image = graph_.Op("Reshape", {y_, graph_.Const(Ints({4}, {1, 1, 8, 64}))});
  const TF_Output convolved =
      AddOp(graph_, "Conv2D", {image, graph_.Const(Normal({1, 2, 64, 128}, 3))},
            {{"strides", "list { i: [1, 1, 2, 1] }"}, {"padding", "s: 'SAME'"}});
  const TF_Output y = graph_.Op("Relu", {convolved});
  const std::vector<float> exact = FetchIn("float32", y);
  EXPECT_GT(Distance(FetchIn("bfloat16", y), exact), 1e-4);
  EXPECT_LT(Distance(FetchIn("bfloat16", y), exact), 0.006);
  EXPECT_LT(Distance(FetchIn("int8", y), exact), 0.025);
}

TEST_F(PrecisionTest, AListOfOneMatrixIsThatMatrix) {
  const TF_Output rows = graph_.Op("ExpandDims", {x_, graph_.Const(Int(1))});
  const TF_Output y = AddOp(graph_, "BatchMatMulV2", {rows, graph_.ListOp("Pack", {weights_})},
                            {{"adj_y", "b: true"}});
  EXPECT_THAT(NarrowTypes(Open("bfloat16"), {y}), ElementsAre("bfloat16"));
  EXPECT_LT(Distance(FetchIn("bfloat16", y), FetchIn("float32", y)), 0.004);
}

TEST_F(PrecisionTest, ProgramsThatTrainStayInFloat32) {
  TF_Output y = y_;
  TF_Output gradient;
  TF_AddGradients(graph_, &y, 1, &x_, 1, nullptr, status_, &gradient);
  ASSERT_OK(status_);
  Session session = Open("int8");
  EXPECT_THAT(NarrowTypes(session, {y_, gradient}), IsEmpty());

  const TF_Output head = graph_.FloatVariable("head");
  const std::vector<Tensor> results = session.Run({{x_, input_}}, {y_}, {graph_.Assign(head, y_)});
  ASSERT_OK(session.status);
  EXPECT_EQ(FloatsOf(results[0]), FetchIn("float32", y_));
  EXPECT_NE(Fetch(session, y_), FetchIn("float32", y_));
}

TEST_F(PrecisionTest, RestoredWeightsLeaveMemoryAndKeepEveryBit) {
  const std::string folder = NewFolder();
  const TF_Output prefix = graph_.Const(Text(folder + "/checkpoint"));
  const TF_Output variable = graph_.FloatVariable("v");
  const TF_Output value = graph_.ReadFloat(variable);
  const TF_Output y = graph_.Op("MatMul", {x_, value});
  TF_Operation* restore = graph_.Assign(variable, AddRestore(graph_, prefix, "DT_FLOAT"));
  const std::vector<float> served = FetchIn("int8", y_);
  {
    Session session = Open("int8");
    RunTarget(session, AddSave(graph_, prefix, weights_).oper);
    RunTarget(session, restore);
    RunTarget(session, restore);
    EXPECT_EQ(Fetch(session, y), served);
    // There is no mapping where the folder for temporary files is in memory or nearly full.
    EXPECT_LE(SpilledKilobytes().size(), 2);
    EXPECT_THAT(SpilledKilobytes(), ::testing::Each(0));

    RunTarget(session, AddSave(graph_, prefix, value).oper);
    RunTarget(session, restore);
    std::ofstream(folder + "/checkpoint.data-00000-of-00001").close();
    EXPECT_EQ(Fetch(session, value), FloatsOf(matrix_));

    RunTarget(session, graph_.Op("AssignAddVariableOp", {variable, weights_}).oper);
    std::vector<float> doubled = served;
    for (float& result : doubled) result *= 2;
    EXPECT_LT(Distance(Fetch(session, y), doubled), 1e-6);
  }
  EXPECT_THAT(SpilledKilobytes(), IsEmpty());
}

TEST_F(PrecisionTest, RestoringWorksWithoutRoomForTemporaryFiles) {
  const TF_Output prefix = graph_.Const(Text(NewFolder() + "/checkpoint"));
  const TF_Output variable = graph_.FloatVariable("v");
  Session session = Open("int8");
  RunTarget(session, AddSave(graph_, prefix, weights_).oper);
  const char* given = std::getenv("TMPDIR");
  const std::string usual = given != nullptr ? given : "";
  setenv("TMPDIR", (NewFolder() + "/absent").c_str(), 1);
  RunTarget(session, graph_.Assign(variable, AddRestore(graph_, prefix, "DT_FLOAT")));
  setenv("TMPDIR", usual.c_str(), 1);
  EXPECT_THAT(SpilledKilobytes(), IsEmpty());
  EXPECT_EQ(Fetch(session, graph_.ReadFloat(variable)), FloatsOf(matrix_));
}

TEST_F(PrecisionTest, AGpuRoundsToTf32) {
  Session exact = Open("float32", "");
  const Owned<TF_DeviceList, TF_DeleteDeviceList> devices(TF_SessionListDevices(exact, status_));
  if (TF_DeviceListCount(devices) < 2) GTEST_SKIP() << "there is no GPU";
  for (const char* precision : {"bfloat16", "int8"}) {
    Session session = Open(precision, "");
    const double distance = Distance(Fetch(session, y_), Fetch(exact, y_));
    EXPECT_GT(distance, 1e-5);
    EXPECT_LT(distance, 1e-3);
  }
}

}  // namespace
}  // namespace runnel::client
