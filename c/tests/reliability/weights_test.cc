// Weights are prepared once for a session, follow their variables, and are in memory about once.
#include <atomic>
#include <bit>
#include <cstring>
#include <thread>

#include "c/eager/tests/fixture.h"
#include "c/tests/functions.h"
#include "c/tests/reliability/faults.h"
#include "c/tests/reliability/models.h"

namespace runnel::client {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

constexpr int kWidth = 256;
constexpr int64_t kMatrixBytes = sizeof(float) * kWidth * kWidth;
constexpr int64_t kHoistedBytes = 16 << 20;
constexpr int64_t kBudget = (256 << 20) + 4 * kHoistedBytes;

Tensor Filled(const Dims& dims, float value) {
  int64_t count = 1;
  for (const int64_t dim : dims) count *= dim;
  return Floats(dims, std::vector<float>(count, value));
}

class Weights : public ::testing::Test {
 protected:
  ~Weights() override { faults::LiftMemoryCap(); }

  struct Parameter {
    TF_Output handle;
    TF_Output value;
    TF_Operation* assign;
    TF_Operation* add;
  };

  Parameter AddParameter(const Tensor& initial) {
    const TF_Output handle = graph_.FloatVariable(("v" + std::to_string(count_++)).c_str());
    const Parameter parameter = {handle, graph_.ReadFloat(handle), graph_.Assign(handle, given_),
                                 graph_.Op("AssignAddVariableOp", {handle, given_}).oper};
    Write(parameter.assign, initial);
    return parameter;
  }

  // Each layer gives the mean of its inputs, plus its bias.
  void AddLayers(int count) {
    for (int i = 0; i < count; ++i) {
      matrices_.push_back(AddParameter(Filled({kWidth, kWidth}, 1.0F / kWidth)));
      biases_.push_back(AddParameter(Filled({kWidth}, 1)));
      const TF_Output product = graph_.Op("MatMul", {y_, matrices_.back().value});
      y_ = graph_.Op("BiasAdd", {product, biases_.back().value});
    }
  }

  void Write(TF_Operation* writer, const Tensor& value) {
    session_.Run({{given_, value}}, {}, {writer});
    EXPECT_OK(session_.status);
  }

  std::vector<float> Fetch(TF_Output fetch, const Session::Feeds& feeds) {
    const std::vector<Tensor> results = session_.Run(feeds, {fetch});
    EXPECT_OK(session_.status);
    return TF_GetCode(session_.status) == TF_OK ? FloatsOf(results[0]) : std::vector<float>{-1};
  }
  std::vector<float> Serve(TF_Output fetch) { return Fetch(fetch, {{x_, ones_}}); }

  // Runs until the session's pool has given back the buffers that it does not need.
  int64_t SettledBytes() {
    for (int i = 0; i < 256; ++i) session_.Run({}, {idle_});
    return faults::LiveBytes();
  }

  GraphWithFunctions graph_;
  const TF_Output idle_ = graph_.Float(0);
  const TF_Output given_ = graph_.Placeholder(TF_FLOAT);
  const TF_Output x_ = graph_.ShapedPlaceholder({-1, kWidth});
  const Tensor ones_ = Filled({1, kWidth}, 1);
  TF_Output y_ = x_;
  std::vector<Parameter> matrices_;
  std::vector<Parameter> biases_;
  Session session_{graph_, "intra_op_parallelism_threads: 1"};
  int count_ = 0;
};

TEST_F(Weights, AreSharedByAllRequests) {
  AddLayers(4);
  const TF_Output constant = graph_.Const(Filled({kWidth, kWidth}, 1.0F / kWidth));
  y_ = graph_.Op("MatMul", {y_, graph_.Op("Abs", {constant})});
  EXPECT_THAT(Serve(y_), Each(5));
  const int64_t before = faults::LiveBytes();
  for (int i = 0; i < 4; ++i)
    EXPECT_THAT(Serve(graph_.Op("Maximum", {y_, graph_.Float(0)})), Each(5));
  EXPECT_LT(faults::LiveBytes() - before, kMatrixBytes);
}

TEST_F(Weights, ThatOnlyLookAlikeAreToldApart) {
  const Parameter first = AddParameter(Floats({}, {-2}));
  const Parameter second = AddParameter(Floats({}, {-3}));
  for (const float slope : {0.5F, 0.25F}) {
    const Attrs attrs = {{"alpha", "f: " + std::to_string(slope)}};
    EXPECT_THAT(Serve(AddOp(graph_, "LeakyRelu", {first.value}, attrs)), ElementsAre(-2 * slope));
    EXPECT_THAT(Serve(AddOp(graph_, "LeakyRelu", {second.value}, attrs)), ElementsAre(-3 * slope));
    for (const int64_t size : {1, 5000}) {
      const TF_Output constant = graph_.Const(Filled({size}, slope));
      EXPECT_THAT(Serve(graph_.Op("Sub", {first.value, constant})), Each(-2 - slope));
      EXPECT_THAT(Serve(graph_.Op("Sub", {constant, first.value})), Each(2 + slope));
    }
  }
}

TEST_F(Weights, ThatAnUpdateDoesNotTouchAreNotPreparedAgain) {
  AddLayers(4);
  const Tensor step = Filled({kWidth}, 1);
  EXPECT_THAT(Serve(y_), Each(5));
  const int64_t before = SettledBytes();
  Write(biases_[1].add, step);
  EXPECT_GT(faults::LiveBytes() - before, -kMatrixBytes);
  faults::CapMemory(kMatrixBytes / 2);
  EXPECT_THAT(Serve(y_), Each(6));
  EXPECT_FALSE(faults::LiftMemoryCap());
}

TEST_F(Weights, FollowTheirVariablesInEveryRequest) {
  AddLayers(2);
  const TF_Output negated = graph_.Op("Neg", {y_});
  EXPECT_THAT(Serve(y_), Each(3));
  EXPECT_THAT(Serve(negated), Each(-3));
  Write(matrices_[1].add, Filled({kWidth, kWidth}, 1.0F / kWidth));
  EXPECT_THAT(Serve(negated), Each(-5));
  EXPECT_THAT(Serve(y_), Each(5));
  Write(matrices_[0].assign, Filled({kWidth, kWidth}, 0));
  EXPECT_THAT(Serve(y_), Each(3));
  EXPECT_THAT(Serve(negated), Each(-3));

  Write(matrices_[0].assign, Filled({3, kWidth}, 0));
  session_.Run({{x_, ones_}}, {y_});
  EXPECT_CODE(session_.status, TF_INVALID_ARGUMENT);
  Write(matrices_[0].assign, Filled({kWidth, kWidth}, 1.0F / kWidth));
  EXPECT_THAT(Serve(y_), Each(5));
}

TEST_F(Weights, ASparseUpdateBetweenLookUpsCopiesNoTable) {
  const Parameter table = AddParameter(Filled({4 * kWidth, kWidth}, 1));
  const TF_Output rows = graph_.Placeholder();
  const Session::Feeds feeds = {{rows, Ints({1}, {7})}, {given_, ones_}};
  TF_Operation* update = graph_.Op("ResourceScatterAdd", {table.handle, rows, given_}).oper;
  const TF_Output look_up = graph_.Op("GatherV2", {table.value, rows, graph_.Const(Int(0))});
  faults::CapMemory(kMatrixBytes);
  for (const float expected : {1.0F, 2.0F, 3.0F}) {
    EXPECT_THAT(Fetch(look_up, feeds), Each(expected));
    session_.Run(feeds, {}, {update});
    EXPECT_OK(session_.status);
  }
  EXPECT_FALSE(faults::LiftMemoryCap());
}

// The variable reaches the result in three ways, which two requests share.
TEST_F(Weights, ConcurrentRunsSeeOneStateAndEveryFinishedUpdate) {
  const Parameter matrix = AddParameter(Filled({kWidth, kWidth}, 0));
  const TF_Output product = graph_.Op("MatMul", {x_, matrix.value});
  const TF_Output sums = graph_.Op("Sum", {matrix.value, graph_.Const(Int(0))});
  const Outputs requests[] = {{product, sums}, {product, sums, matrix.value}};
  const Tensor step = Filled({kWidth, kWidth}, 1);
  const auto serve = [&](Session& session, const Outputs& fetches) {
    const std::vector<Tensor> results = session.Run({{x_, ones_}}, fetches);
    EXPECT_OK(session.status);
    const auto first = [&](int i) { return *static_cast<float*>(TF_TensorData(results[i])); };
    EXPECT_EQ(first(0), first(1));
    EXPECT_TRUE(fetches.size() < 3 || first(2) * kWidth == first(0));
    return first(0) / kWidth;
  };
  Write(matrix.add, step);
  for (const Outputs& fetches : requests) serve(session_, fetches);

  std::atomic<int> updates = 1;
  std::atomic<int> served = 0;
  {
    std::vector<std::jthread> servers(6);
    for (size_t i = 0; i < servers.size(); ++i) {
      servers[i] = std::jthread([&, i](const std::stop_token& stop) {
        Session session = session_;
        session.status = Status();
        for (; !stop.stop_requested(); ++served) {
          const int finished = updates;
          EXPECT_GE(serve(session, requests[i % 2]), finished);
        }
      });
    }
    for (; updates < 40; ++updates) {
      Write(matrix.add, step);
      for (const int before = served; served == before;) std::this_thread::yield();
    }
  }
  for (const Outputs& fetches : requests) EXPECT_EQ(serve(session_, fetches), 40);
}

TEST_F(Weights, AnIdleRequestHoldsNoOutdatedValue) {
  const Parameter matrix = AddParameter(Filled({kWidth, kWidth}, 1));
  const int64_t before = SettledBytes();
  for (const char* op : {"Abs", "Square", "Sqrt"})
    EXPECT_THAT(Serve(graph_.Op("MatMul", {x_, graph_.Op(op, {matrix.value})})), Each(kWidth));
  EXPECT_GT(SettledBytes() - before, 3 * kMatrixBytes);
  Write(matrix.assign, Filled({kWidth, kWidth}, 2));
  EXPECT_LT(SettledBytes() - before, kMatrixBytes);
}

TEST_F(Weights, AnInitializerKeepsNoCopyOfItsValue) {
  const Parameter matrix = AddParameter(Floats({}, {0}));
  const TF_Output dims = graph_.Const(Ints({2}, {kWidth, kWidth}));
  TF_Operation* initialize =
      graph_.Assign(matrix.handle, graph_.Op("Fill", {dims, graph_.Float(1)}));
  const Tensor step = Filled({kWidth, kWidth}, 1);
  const int64_t before = SettledBytes();
  for (int round = 0; round < 3; ++round) {
    Write(initialize, step);
    Write(matrix.add, step);
    if (round == 0) {
      EXPECT_LT(SettledBytes() - before, 3 * kMatrixBytes / 2);
    }
    EXPECT_THAT(Serve(matrix.value), Each(2));
  }
}

// Element `index` of a tensor of kHoistedBytes that is filled with `value`.
TF_Output AddPick(GraphView& graph, TF_Output index, int value) {
  const TF_Output size = graph.Const(Ints({1}, {kHoistedBytes / 4}));
  const TF_Output filled = graph.Op("Fill", {size, graph.Const(Int(value))});
  return graph.Op("GatherV2", {filled, index, graph.Const(Int(0))});
}

TEST_F(Weights, OfManyRequestsAreBoundedInBytes) {
  const TF_Output index = graph_.Placeholder();
  Outputs picks;
  const int64_t before = faults::LiveBytes();
  for (int i = 0; i < 24; ++i) {
    picks.push_back(AddPick(graph_, index, i));
    EXPECT_THAT(session_.RunInts({{index, Int(i)}}, {picks[i]}), ElementsAre(i));
  }
  EXPECT_LT(faults::LiveBytes() - before, kBudget + kHoistedBytes);
  EXPECT_THAT(session_.RunInts({{index, Int(1)}}, {picks[0]}), ElementsAre(0));
}

TEST_F(Eager, TheHoistedValuesOfManyFunctionsAreBoundedInBytes) {
  const Handle index = Of(Int(1));
  const int64_t before = faults::LiveBytes();
  for (int i = 0; i < 24; ++i) {
    Graph body;
    const TF_Output argument = body.Placeholder();
    const TF_Output pick = AddPick(body, argument, i);
    const std::string name = "pick" + std::to_string(i);
    const Function function(TF_GraphToFunction(body, name.c_str(), 0, -1, nullptr, 1, &argument, 1,
                                               &pick, nullptr, nullptr, nullptr, status));
    TFE_ContextAddFunction(context, function, status);
    EXPECT_THAT(IntsOf(Resolve(Apply(name.c_str(), {index}))), ElementsAre(i));
  }
  EXPECT_LT(faults::LiveBytes() - before, kBudget + kHoistedBytes);
}

TEST_F(Weights, AreInMemoryOnceEvenAfterASaveAndARestore) {
  AddLayers(4);
  const TF_Output prefix = graph_.Const(Text(NewFolder() + "/weights"));
  TF_Operation* save = AddSave(graph_, prefix, matrices_[0].value).oper;
  const int64_t before = SettledBytes();
  EXPECT_THAT(Serve(y_), Each(5));
  session_.Run({}, {}, {save});
  EXPECT_OK(session_.status);
  EXPECT_LT(SettledBytes() - before, kMatrixBytes / 2);
  EXPECT_THAT(Serve(AddRestore(graph_, prefix, "DT_FLOAT")), Each(1.0F / kWidth));

  const TF_Output restored = AddRestore(graph_, prefix, "DT_FLOAT");
  session_.Run({}, {}, {graph_.Assign(matrices_[1].handle, restored)});
  EXPECT_THAT(Serve(y_), Each(5));
  EXPECT_LT(faults::LiveBytes() - before, kMatrixBytes / 2);
}

TEST_F(Weights, KeepEveryBitThroughPacking) {
  const TF_Output rows = graph_.Placeholder();
  for (const bool transposed : {false, true}) {
    const int64_t columns = 101;  // No panel or vector is that wide.
    const Dims dims = transposed ? Dims{columns, kWidth} : Dims{kWidth, columns};
    // Among these are denormals, signalling NaNs and a negative zero.
    std::vector<float> values(columns * kWidth);
    for (uint32_t i = 0; i < values.size(); ++i)
      values[i] = std::bit_cast<float>(i % 3 == 0 ? i : i % 3 == 1 ? 0x7f800000 + i : i << 30);
    const auto has_the_bits = [&](const std::vector<float>& actual, size_t count) {
      return actual.size() == count &&
             std::memcmp(static_cast<const void*>(actual.data()), values.data(), 4 * count) == 0;
    };
    const Parameter matrix = AddParameter(Floats(dims, values));
    const int64_t before = SettledBytes();
    Serve(AddOp(graph_, "MatMul", {x_, matrix.value},
                {{"transpose_b", transposed ? "b: true" : "b: false"}}));
    EXPECT_LT(SettledBytes() - before, 4 * std::ssize(values) / 2);

    for (int i = 0; i < 3; ++i) EXPECT_TRUE(has_the_bits(Serve(matrix.value), values.size()));
    const TF_Output row =
        AddOp(graph_, "ResourceGather", {matrix.handle, rows}, {{"dtype", "type: DT_FLOAT"}});
    EXPECT_TRUE(has_the_bits(Fetch(row, {{rows, Int(0)}}), dims[1]));
  }
}

TEST_F(Weights, ThatArePackedSurviveAnUpdateThatRunsOutOfMemory) {
  AddLayers(1);
  const Tensor step = Filled({kWidth, kWidth}, 1.0F / kWidth);
  EXPECT_THAT(Serve(y_), Each(2));
  SettledBytes();
  faults::CapMemory(kMatrixBytes / 2);
  session_.Run({{given_, step}}, {}, {matrices_[0].add});
  EXPECT_CODE(session_.status, TF_RESOURCE_EXHAUSTED);
  faults::LiftMemoryCap();
  EXPECT_THAT(Serve(y_), Each(2));
  Write(matrices_[0].add, step);
  EXPECT_THAT(Serve(y_), Each(3));
}

}  // namespace
}  // namespace runnel::client
