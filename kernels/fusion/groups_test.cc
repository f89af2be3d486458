// Programs with element groups give the results, and leave the variables, that plain ones do.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/graph/autodiff/graph_builder.h"
#include "core/op/element_group.h"
#include "core/op/pinned_shape.h"
#include "core/runtime/session.h"
#include "kernels/common/formula/formula.h"

namespace runnel::math {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using Values = std::vector<Value>;

constexpr int64_t kOpen = kUnknownDim;
constexpr char kGroup[] = "_ElementGroup";
constexpr char kUpdate[] = "_ElementGroupUpdate";

Node* NodeOf(Value value) { return GraphBuilder::Unwrap(value).node; }

// Builds a graph, and runs it in a plain session and in an optimizing one.
class Trial {
 public:
  GraphBuilder& builder() { return builder_; }
  Node* newest() const { return graph_->node(graph_->num_nodes() - 1); }

  Tensor Random(const Shape& shape) {
    Tensor tensor(DType::kFloat, shape);
    for (float& x : tensor.flat<float>()) x = std::uniform_real_distribution<float>(-1, 1)(random_);
    return tensor;
  }

  Value Feed(const Shape& shape) { return Feed(Random(shape), shape); }
  Value Feed(Tensor tensor, const PartialShape& declared) {
    const Value value =
        builder_.Apply("Placeholder", {}, {{"dtype", tensor.dtype()}, {"shape", declared}});
    feeds_.push_back(GraphBuilder::Unwrap(value));
    values_.push_back(std::move(tensor));
    return value;
  }

  Value NewVariable(const Shape& shape) {
    const Value handle = builder_.Apply("VarHandleOp", {},
                                        {{"dtype", DType::kFloat},
                                         {"shape", PartialShape()},
                                         {"shared_name", StrCat("v", contents_.size())}});
    contents_.push_back(builder_.Apply("ReadVariableOp", {handle}, {{"dtype", DType::kFloat}}));
    EXPECT_TRUE(Assign(handle, Random(shape)).ok());
    return handle;
  }

  // In both sessions, and at once.
  Status Assign(Value handle, Tensor value) {
    Node* node = AddWrite("AssignVariableOp", handle, builder_.Constant(std::move(value)), false);
    for (Session* session : {plain_.get(), optimizing_.get()})
      RN_RETURN_IF_ERROR(session->Run({{}, {}, {&node, 1}}, {}, {}, {}));
    return OkStatus();
  }

  // The accesses to each variable follow one another, as in a tf.function.
  Value Read(Value handle) {
    const Value value = builder_.Apply("ReadVariableOp", {handle}, {{"dtype", DType::kFloat}});
    Order(handle, NodeOf(value));
    return value;
  }
  Node* Write(std::string_view op, Value handle, Value value, bool keeps_shape = true) {
    Node* node = AddWrite(op, handle, value, keeps_shape);
    Order(handle, node);
    return targets_.emplace_back(node);
  }
  void After(Node* earlier, Node* later) {
    ASSERT_TRUE(graph_->AddControlInput(later, earlier).ok());
  }

  // Compares two runs of each session, and returns the ops of the last optimized one.
  std::vector<std::string> OpsFor(const Values& results, StatusCode code = StatusCode::kOk) {
    EXPECT_TRUE(builder_.status().ok()) << builder_.status();
    std::vector<StepRecord> trace;
    for (int run = 0; run < 2; ++run) {
      const std::vector<Tensor> expected = Run(*plain_, results, code, trace);
      const std::vector<Tensor> actual = Run(*optimizing_, results, code, trace);
      for (size_t i = 0; i < expected.size(); ++i) ExpectClose(actual[i], expected[i]);
    }
    std::vector<std::string> ops;
    for (const StepRecord& step : trace) ops.push_back(step.op_name);
    return ops;
  }

 private:
  Node* AddWrite(std::string_view op, Value handle, Value value, bool keeps_shape) {
    builder_.ApplyAll(op, 0, {handle, value}, {{"validate_shape", keeps_shape}});
    return newest();
  }

  void Order(Value handle, Node* access) {
    if (Node* earlier = std::exchange(last_access_[NodeOf(handle)], access)) After(earlier, access);
  }

  // The results if there are any, and then the variables.
  std::vector<Tensor> Run(Session& session, const Values& results, StatusCode code,
                          std::vector<StepRecord>& trace) {
    std::vector<const Tensor*> values;
    for (const Tensor& value : values_) values.push_back(&value);
    std::vector<Tensor> fetched(results.size());
    trace.clear();
    const Status status = session.Run({feeds_, GraphBuilder::Unwrap(results), targets_}, values,
                                      fetched, {.trace = &trace});
    EXPECT_EQ(status.code(), code) << status;
    if (code != StatusCode::kOk) fetched.clear();
    std::vector<Tensor> contents(contents_.size());
    EXPECT_TRUE(contents.empty() ||
                session.Run({{}, GraphBuilder::Unwrap(contents_)}, {}, contents, {}).ok());
    fetched.insert(fetched.end(), contents.begin(), contents.end());
    return fetched;
  }

  static void ExpectClose(const Tensor& actual, const Tensor& expected) {
    ASSERT_TRUE(actual.has_value() && expected.has_value());
    ASSERT_TRUE(actual.shape() == expected.shape()) << StrCat(actual, " and ", expected);
    float scale = 1;
    for (const float x : expected.flat<float>()) scale = std::max(scale, std::abs(x));
    for (int64_t i = 0; i < expected.num_elements(); ++i) {
      if (std::isnan(expected.data<float>()[i]) && std::isnan(actual.data<float>()[i])) continue;
      ASSERT_NEAR(actual.data<float>()[i], expected.data<float>()[i], 1e-4 * scale) << i;
    }
  }

  std::shared_ptr<Graph> graph_ = std::make_shared<Graph>();
  ShapeRefiner shapes_{*graph_};
  GraphBuilder builder_{*graph_, shapes_, graph_->library(), "trial"};
  std::unique_ptr<Session> plain_ = Session::Create(graph_, {.num_threads = 1, .optimize = false});
  std::unique_ptr<Session> optimizing_ = Session::Create(graph_, {.num_threads = 2});
  std::vector<Output> feeds_;
  std::vector<Tensor> values_;
  std::vector<Node*> targets_;
  Values contents_;
  std::unordered_map<Node*, Node*> last_access_;
  std::mt19937 random_{1};
};

Value Reduce(std::string_view op, Value x, const Shape& axes, bool keeps = true) {
  return Apply(op, {x, x.builder->Ints(axes)}, {{"keep_dims", keeps}});
}

// As Keras spells it.
void AddAdamW(Trial& t, const Shape& shape, Value gradient, Value squares) {
  const Value w = t.NewVariable(shape);
  const Value m = t.NewVariable(shape);
  const Value v = t.NewVariable(shape);
  t.Write("AssignSubVariableOp", w, t.Read(w) * 0.004 * t.Feed({}));
  t.Write("AssignAddVariableOp", m, (gradient - t.Read(m)) * 0.1);
  t.Write("AssignAddVariableOp", v, (squares - t.Read(v)) * 0.01);
  t.Write("AssignSubVariableOp", w, t.Read(m) * 0.1 / (Call("Sqrt", Call("Abs", t.Read(v))) + 0.1));
}

TEST(GroupsTest, AnOptimizerIsOneStep) {
  for (const Shape& shape : {Shape{1}, Shape{3, 7}, Shape{301, 130}, Shape{0, 5}}) {
    Trial t;
    const Value gradient = t.Feed(shape);
    AddAdamW(t, shape, gradient, Call("Square", gradient));
    EXPECT_THAT(t.OpsFor({}), ElementsAre(kUpdate));
  }
}

TEST(GroupsTest, TakesSparseGradients) {
  for (const int last : {-1, 0, 299, 300}) {
    Trial t;
    const Value rows = t.Feed(t.Random({5, 40}), {kOpen, 40});
    const Value ids = t.Feed(Tensor::Vector<int32_t>({7, 299, 7, 13, last}), {kOpen});
    const Value sums = Call("UnsortedSegmentSum", rows, ids, t.builder().Int(300));
    const Value w = t.NewVariable({300, 40});
    t.Write("AssignSubVariableOp", w, sums * t.Read(w));
    if (last == 300) {
      t.OpsFor({}, StatusCode::kInvalidArgument);
    } else {
      EXPECT_THAT(t.OpsFor({}), Contains(kUpdate));
    }
  }
  Trial t;
  const Value rows = t.Feed({3, 16});
  const Value ids = t.Feed(Tensor::Vector<int64_t>({2, 0, 2}), {3});
  const auto dense = [&](Value x) {
    return Call("UnsortedSegmentSum", x, ids, t.builder().Int(99));
  };
  AddAdamW(t, {99, 16}, dense(rows), dense(Call("Square", rows)));
  EXPECT_THAT(t.OpsFor({}), ElementsAre("Square", kUpdate));
}

TEST(GroupsTest, AReadKeepsItsValueThroughLaterWrites) {
  Trial t;
  const Value a = t.NewVariable({600});
  const Value b = t.NewVariable({600});
  const Value old_a = t.Read(a);
  const Value old_b = t.Read(b);
  t.Write("AssignVariableOp", a, old_b);
  t.Write("AssignVariableOp", b, old_a * old_b);
  EXPECT_THAT(t.OpsFor({old_a, t.Read(a), old_b - t.Read(b)}), Contains(kUpdate));
}

TEST(GroupsTest, AWriteKeepsItsSideOfAFailingAssertion) {
  Trial t;
  const Value w = t.NewVariable({40});
  Node* first = t.Write("AssignAddVariableOp", w, t.Read(w) * t.Feed({40}));
  const Value condition = t.Feed(Tensor::Scalar(false), PartialShape::Scalar());
  t.builder().ApplyAll("Assert", 0, {condition, condition});
  Node* assertion = t.newest();
  t.After(first, assertion);
  t.After(assertion, t.Write("AssignSubVariableOp", w, t.Read(w) * 3));
  t.OpsFor({}, StatusCode::kInvalidArgument);
}

TEST(GroupsTest, FollowsAVariableThatChangesItsShape) {
  Trial t;
  const Value w = t.NewVariable({20});
  t.Write("AssignAddVariableOp", w, t.Read(w) * 0.5);
  const Value size = CastTo(Call("Size", t.Read(w)), DType::kFloat);
  EXPECT_THAT(t.OpsFor({size}), Contains(kUpdate));
  ASSERT_TRUE(t.Assign(w, t.Random({2, 3})).ok());
  EXPECT_THAT(t.OpsFor({size}), Not(Contains(kUpdate)));

  const Value growing = t.NewVariable({2});
  const Value twice = Apply("ConcatV2", {t.Read(growing), t.Read(growing), t.builder().Int(0)});
  t.Write("AssignVariableOp", growing, twice, /*keeps_shape=*/false);
  t.OpsFor({t.Read(growing) + 1});
}

TEST(GroupsTest, AReadChecksThePinnedShape) {
  const Variable variable("w");
  EXPECT_TRUE(CheckPinnedShape({2}, variable, Tensor(DType::kFloat, {2})).ok());
  EXPECT_THAT(CheckPinnedShape({2}, variable, Tensor(DType::kFloat, {3})).message(),
              HasSubstr("changed its shape from [2] to [3]"));
}

TEST(GroupsTest, TheGradientOfANormIsOneStep) {
  for (const int64_t batch : {0, 1, 9}) {
    Trial t;
    const Value x = t.Feed(t.Random({batch, 31, 50}), {kOpen, 31, 50});
    const Value dy = Call("Tanh", x);
    const Value scaled = dy * t.Feed({50});
    const Value slope = Call("Rsqrt", Reduce("Mean", x * x, {2}) + 0.1);
    const Value dx = (scaled - x * Reduce("Sum", scaled * x, {-1}) * 0.01) * slope;
    EXPECT_THAT(t.OpsFor({dx, Reduce("Sum", dy * x, {0, 1}, false), Reduce("Mean", dy, {0, 1}),
                          Call("BiasAddGrad", dx), Reduce("Max", dx, {2}, false)}),
                ElementsAre(kGroup));
  }
}

TEST(GroupsTest, AConvolutionsGradientKeepsTheOpenBatch) {
  Trial t;
  const Value x = t.Feed(t.Random({3, 4, 5, 32}), {kOpen, 4, 5, 32});
  const Value dx = Apply("Conv2DBackpropInput", {Call("Shape", x), t.Feed({1, 1, 32, 32}), x},
                         {{"strides", std::vector<int64_t>(4, 1)}, {"padding", "SAME"}});
  EXPECT_THAT(t.OpsFor({Reduce("Sum", dx * x, {0, 1, 2}), Reduce("Sum", dx, {0, 1, 2})}),
              ElementsAre("Shape", "Conv2DBackpropInput", kGroup));
}

TEST(GroupsTest, AnAwaitedBroadcastStaysOnlyIfItCanFail) {
  for (const int64_t width : {32, 5}) {
    Trial t;
    const Value x = t.Feed(t.Random({3, 32}), {kOpen, 32});
    const Value row = t.Feed(t.Random({1, width}), {1, width == 32 ? width : kOpen});
    const Value spread = Call("BroadcastTo", row, Call("Shape", x)) / 4;
    const Value result = Call("Tanh", x);
    t.After(NodeOf(spread), NodeOf(result));
    if (width == 32) {
      EXPECT_THAT(t.OpsFor({result * spread}), Not(Contains("BroadcastTo")));
    } else {
      t.OpsFor({result}, StatusCode::kInvalidArgument);
    }
  }
}

TEST(GroupsTest, DecidesHowGradientsUndoBroadcasting) {
  for (const int64_t batch : {0, 1, 4}) {
    Trial t;
    const Value x = t.Feed(t.Random({batch, 3, 5}), {kOpen, 3, 5});
    const Value row = Reduce("Max", x, {2});
    Values results;
    for (const Value other : {x, row, t.Feed({3, 1}), t.Feed({})}) {
      const Values shapes = {Call("Shape", x), Call("Shape", other)};
      const Values axes = t.builder().ApplyAll("BroadcastGradientArgs", 2, shapes);
      for (const int i : {0, 1})
        results.push_back(Call("Reshape", Call("Sum", x, axes[i]), shapes[i]));
    }
    const Value spread = Call("BroadcastTo", row, Call("Shape", x)) / 5;
    results.push_back(Apply("AddN", {x, spread, x}));
    const Value products = Apply("BatchMatMulV2", {x, x}, {{"adj_x", true}});
    results.push_back(Reduce("Sum", products, {0}, false));
    const std::vector<std::string> ops = t.OpsFor(results);
    for (const char* op : {"BroadcastGradientArgs", "BroadcastTo", "AddN", "BatchMatMulV2"})
      EXPECT_THAT(ops, Not(Contains(op)));
  }
}

Value Columns(Value x, int64_t begin, int64_t end) {
  Builder& builder = *x.builder;
  return Apply("StridedSlice",
               {x, builder.Ints({0, begin}), builder.Ints({0, end}), builder.Ints({1, 1})},
               {{"begin_mask", 1}, {"end_mask", 1}});
}

TEST(GroupsTest, ReadsGatesInPlace) {
  for (const int64_t batch : {0, 1, 37}) {
    Trial t;
    const Value z = t.Feed(t.Random({batch, 60}), {kOpen, 60});
    const Values gates =
        t.builder().ApplyAll("Split", 3, {t.builder().Int(-1), z}, {{"num_split", 3}});
    const Value cell =
        Call("Sigmoid", gates[2]) * gates[0] + Columns(z, 7, 27) - Columns(z, -25, -5);
    EXPECT_THAT(t.OpsFor({cell, Call("Tanh", cell) * gates[1]}), ElementsAre(kGroup));
  }
}

// The group takes the open dimensions in a loop to be equal, and they may not be.
TEST(GroupsTest, ALoopsOpenDimensionsMayBroadcastOrClash) {
  for (const int64_t other : {6, 1, 4}) {
    Trial t;
    FunctionLibrary& library = t.builder().library();
    const DType types[] = {DType::kInt32, DType::kFloat, DType::kFloat};
    const auto more = DefineFunction(library, "more", types, [](GraphBuilder& b, const Values& in) {
      return Values{Call("Less", in[0], b.Int(3))};
    });
    const auto body = DefineFunction(library, "body", types, [](GraphBuilder& b, const Values& in) {
      const Value y = Call("Tanh", in[2]);
      const Value x = in[1] * y;
      return Values{in[0] + b.Int(1), x - Reduce("Mean", x, {1}), y};
    });
    ASSERT_TRUE(more.ok() && body.ok());
    const Values first = {t.builder().Int(0), t.Feed(t.Random({6, 20}), {kOpen, 20}),
                          t.Feed(t.Random({other, 20}), {kOpen, 20})};
    const Values last = t.builder().ApplyAll("While", 3, first, {{"cond", *more}, {"body", *body}});
    if (other == 4) {
      t.OpsFor({last[1], last[2]}, StatusCode::kInvalidArgument);
    } else {
      EXPECT_THAT(t.OpsFor({last[1], last[2]}), Contains(kGroup));
    }
  }
}

TEST(GroupsTest, RefusesStepsThatDoNotFit) {
  const FunctionValue negate = {"Neg", {{"T", DType::kFloat}}};
  const AttrMap::Entry faults[] = {
      {"operands", std::vector<int64_t>{1}},
      {"results", std::vector<int64_t>{0}},
      {"ranks", std::vector<int64_t>{5}},
      {"extents", std::vector<int64_t>{9}},
      {"offsets", std::vector<int64_t>{1}},
      {"shape", PartialShape{3, 16}},
      {"Tout", std::vector{DType::kDouble}},
      {"steps", std::vector<FunctionValue>{{"Sum", {{"variable", 0}}}}}};
  for (const auto& [name, value] : faults) {
    Trial t;
    AttrMap attrs = {{"Tout", std::vector{DType::kFloat}}, {"shape", PartialShape{2, 16}},
                     {"extents", std::vector<int64_t>{0}}, {"offsets", std::vector<int64_t>{-1}},
                     {"steps", std::vector{negate}},       {"operands", std::vector<int64_t>{0}},
                     {"results", std::vector<int64_t>{1}}, {"ranks", std::vector<int64_t>{2}}};
    attrs.Set(name, value);
    t.OpsFor({Apply(element_group::kPureOp, {t.Feed({2, 16})}, attrs)},
             StatusCode::kInvalidArgument);
  }
}

TEST(GroupsTest, KeepsTheValuesOfRandomPrograms) {
  constexpr const char* kBinary[] = {"AddV2", "Sub", "Mul", "Maximum"};
  constexpr const char* kReductions[] = {"Mean", "Max", "Min", "Mean"};
  constexpr const char* kWrites[] = {"AssignVariableOp", "AssignAddVariableOp",
                                     "AssignSubVariableOp"};
  std::mt19937 random(3);
  const auto pick = [&](const auto& range) { return range[random() % std::size(range)]; };
  int num_updates = 0;
  for (int trial = 0; trial < 150; ++trial) {
    SCOPED_TRACE(trial);
    Trial t;
    const int64_t rows = pick(Shape{1, 5, 17, 200});
    const int64_t columns = pick(Shape{3, 16, 17, 70});
    const Shape whole = {rows, columns};
    const Shape shapes[] = {whole, whole, whole, {rows, 1}, {columns}, {}};
    Values values;
    for (const Shape& shape : shapes) values.push_back(t.Feed(shape));
    const auto recent = [&] { return values[values.size() - 1 - random() % 4]; };
    Values written(trial % 2 == 0 ? 2 : 9);
    for (Value& variable : written) variable = t.NewVariable(whole);
    for (int i = 0; i < (trial % 10 == 0 ? 200 : 30); ++i) {
      const Value x = Call(pick(kBinary), recent(), pick(values));
      switch (random() % 8) {
        case 0:
          t.Write(pick(kWrites), pick(written), x + values[0]);
          break;
        case 1:
          values.push_back(t.Read(pick(written)));
          break;
        case 2:
          values.push_back(Reduce(pick(kReductions), x * values[1], {pick(Shape{0, 1, 1})}));
          break;
        case 3:
          values.push_back(Call("Softmax", x - values[2]));
          break;
        default:
          values.push_back(Call("Tanh", x));
      }
    }
    num_updates += std::ranges::count(t.OpsFor({values.back(), recent(), pick(values)}), kUpdate);
  }
  EXPECT_GT(num_updates, 100);
}

}  // namespace
}  // namespace runnel::math
