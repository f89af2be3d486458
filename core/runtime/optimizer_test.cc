// Holds optimized programs against unoptimized ones, on seeded random graphs.
#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <random>

#include "core/graph/autodiff/graph_builder.h"
#include "core/runtime/session.h"

namespace runnel {
namespace {

constexpr int kNumGraphs = 300;
constexpr int kOpsPerGraph = 14;

using Values = std::vector<Value>;

class Random {
 public:
  explicit Random(int seed) : engine_(seed) {}

  int Between(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }
  bool OneIn(int count) { return Between(1, count) == 1; }
  template <typename T>
  T Pick(const std::vector<T>& choices) {
    return choices[Between(0, static_cast<int>(choices.size()) - 1)];
  }

  Tensor Floats(const Shape& shape, float low, float high) {
    Tensor tensor(DType::kFloat, shape);
    for (float& value : tensor.flat<float>())
      value = low + (high - low) * static_cast<float>(Between(0, 1000)) / 1000;
    return tensor;
  }

 private:
  std::mt19937 engine_;
};

// Grows a network of NHWC images from the patterns that the passes look for, with shared values and
// near misses among them.
class RandomNetwork {
 public:
  RandomNetwork(GraphBuilder& builder, Random& random) : builder_(builder), random_(random) {}

  // Most often the latest value is used, so that chains form.
  Values Grow(Value input, int num_ops) {
    Values images = {input};
    for (int i = 0; i < num_ops; ++i)
      images.push_back(Layer(random_.OneIn(4) ? random_.Pick(images) : images.back(), images));
    return images;
  }

  // The value to assign to each variable, and the node that does.
  struct Weight {
    Output placeholder;
    Node* assign;
    float low;
    float high;
  };
  const std::vector<Weight>& weights() const { return weights_; }

 private:
  Value Parameter(const Shape& shape, float low = -1, float high = 1) {
    if (random_.OneIn(2)) return builder_.Constant(random_.Floats(shape, low, high));
    const AttrMap attrs = {{"dtype", DType::kFloat}, {"shape", PartialShape(shape)}};
    const Value handle = builder_.Apply("VarHandleOp", {}, attrs);
    const Value value = builder_.Apply("Placeholder", {}, attrs);
    builder_.Apply("AssignVariableOp", {handle, value});
    weights_.push_back({GraphBuilder::Unwrap(value),
                        builder_.graph().node(builder_.graph().num_nodes() - 1), low, high});
    return Apply("ReadVariableOp", {handle}, attrs);
  }

  Value Layer(Value x, const Values& earlier) {
    const int64_t channels = x.shape().dim(3);
    switch (random_.Between(0, 11)) {
      case 0:
      case 1:
        return Convolution(x, channels);
      case 2:
        return Dense(x, channels);
      case 3:
        return Apply("BiasAdd", {x, Parameter({channels})});
      case 4:
        return Apply("FusedBatchNormV3",
                     {x, Parameter({channels}), Parameter({channels}), Parameter({channels}),
                      Parameter({channels}, 0.5, 2)},
                     {{"is_training", false}});
      case 5:
      case 6:
        return Apply(random_.Pick<const char*>({"Relu", "Relu6", "Tanh", "Sigmoid", "LeakyRelu",
                                                "Neg", "Abs", "Identity", "Softmax"}),
                     {x});
      case 7:
        return random_.OneIn(2) ? x * Apply("Sigmoid", {x}) : LayerNorm(x, channels);
      case 8:
        return ControlFlow(x);
      case 9:
        return Apply("Transpose", {x, builder_.Ints({0, 2, 1, 3})});
      default:
        return Arithmetic(x, random_.Pick(earlier));
    }
  }

  Value Convolution(Value x, int64_t channels) {
    const int64_t side = random_.Pick<int64_t>({1, 3});
    const int64_t stride = random_.OneIn(5) ? 2 : 1;
    const bool pads = side == 3 && random_.OneIn(2);
    if (pads)
      x = Apply("Pad",
                {x, builder_.Constant(
                        Tensor::Vector<int32_t>({0, 0, 1, 1, 2, 0, 0, 0}).Reshaped({4, 2}))});
    const AttrMap attrs = {{"strides", std::vector<int64_t>{1, stride, stride, 1}},
                           {"padding", pads ? "VALID" : "SAME"}};
    if (random_.OneIn(3))
      return Apply("DepthwiseConv2dNative", {x, Parameter({side, side, channels, 1}, -0.4F, 0.4F)},
                   attrs);
    const float scale = 2 / std::sqrt(static_cast<float>(side * side * channels));
    return Apply("Conv2D",
                 {x, Parameter({side, side, channels, random_.Between(1, 20)}, -scale, scale)},
                 attrs);
  }

  Value Dense(Value x, int64_t channels) {
    const Value weights = Parameter({channels, channels}, -0.4F, 0.4F);
    if (random_.OneIn(2)) return Apply("Einsum", {x, weights}, {{"equation", "abcd,de->abce"}});
    if (random_.OneIn(2)) return Tensordot(x, weights);
    const Value rows = Apply("Reshape", {x, builder_.Ints({-1, channels})});
    return Apply("Reshape", {Apply("MatMul", {rows, weights}, {{"transpose_b", random_.OneIn(2)}}),
                             Apply("Shape", {x})});
  }

  Value Tensordot(Value x, Value weights) {
    const Value zero = builder_.Int(0);
    const Value last = builder_.Ints({x.shape().dim(3)});
    const Value leading = Apply("GatherV2", {Apply("Shape", {x}), builder_.Ints({0, 1, 2}), zero});
    const Value count = Apply("Prod", {leading, zero}, {{"keep_dims", true}});
    const Value rows = Apply("Reshape", {x, Apply("ConcatV2", {count, last, zero})});
    return Apply("Reshape",
                 {Apply("MatMul", {rows, weights}), Apply("ConcatV2", {leading, last, zero})});
  }

  Value LayerNorm(Value x, int64_t channels) {
    const auto mean = [&](Value value) {
      return Apply("Mean", {value, builder_.Ints({-1})}, {{"keep_dims", true}});
    };
    const Value centre = mean(x);
    const Value scale = Apply("Rsqrt", {mean(Apply("SquaredDifference", {x, centre})) + 0.1}) *
                        Parameter({channels});
    return x * scale + (Parameter({channels}) - centre * scale);
  }

  Value Arithmetic(Value x, Value earlier) {
    Value other = earlier;
    if (earlier.shape() != x.shape() || random_.OneIn(3)) {
      const int64_t width = std::max<int64_t>(x.shape().dim(2), 1);
      other = Parameter(random_.Pick<Shape>({{}, {x.shape().dim(3)}, {1, 1, 1, 1}, {width, 1}}));
    }
    if (random_.OneIn(2)) std::swap(x, other);
    return Apply(random_.Pick<const char*>({"Add", "AddV2", "Sub", "Mul", "Maximum"}), {x, other});
  }

  Value ControlFlow(Value x) {
    const Value scale = Parameter({x.shape().dim(3)});
    const Value is_odd =
        Apply("Equal", {Apply("FloorMod", {Apply("Size", {x}), builder_.Int(2)}), builder_.Int(1)});
    const auto define = [&](std::span<const DType> types, const auto& body) {
      return *DefineFunction(builder_.library(), "part", types, body);
    };
    const std::vector<PartialShape> shapes = {x.shape(), scale.shape(), PartialShape::Scalar()};
    if (random_.OneIn(3)) {
      const Values sides = builder_.ApplyAll("Switch", 2, {x, is_odd});
      return Apply("Merge", {Apply("Tanh", {sides[0] * scale}), sides[1] - scale});
    }
    const DType types[] = {DType::kFloat, DType::kFloat, DType::kInt32};
    const FunctionValue step = define(types, [](GraphBuilder&, const Values& in) {
      return Values{Apply("Tanh", {in[0] * Apply("Square", {in[1]}) + in[1]}), in[1], in[2] - 1};
    });
    const Values carried = {x, scale, builder_.Int(random_.Between(0, 3))};
    if (random_.OneIn(2)) {
      const FunctionValue more =
          define(types, [](GraphBuilder&, const Values& in) { return Values{in[2]}; });
      return Apply("StatelessWhile", carried,
                   {{"cond", more}, {"body", step}, {"output_shapes", shapes}});
    }
    const FunctionValue keep = define(types, [](GraphBuilder&, const Values& in) { return in; });
    return Apply("StatelessIf", {is_odd, carried[0], carried[1], carried[2]},
                 {{"then_branch", step},
                  {"else_branch", keep},
                  {"Tout", TypesOf(carried)},
                  {"output_shapes", shapes}});
  }

  GraphBuilder& builder_;
  Random& random_;
  std::vector<Weight> weights_;
};

void ExpectClose(const Tensor& optimized, const Tensor& plain) {
  ASSERT_EQ(StrCat(optimized), StrCat(plain));
  float largest = 1;
  for (const float value : plain.flat<float>()) largest = std::max(largest, std::abs(value));
  for (int64_t i = 0; i < plain.num_elements(); ++i) {
    ASSERT_NEAR(optimized.data<float>()[i], plain.data<float>()[i], 2e-4F * largest)
        << "element " << i;
  }
}

// One session that optimizes and one that does not.
class SessionPair {
 public:
  explicit SessionPair(const std::shared_ptr<Graph>& graph)
      : sessions_{Session::Create(graph, {.num_threads = 2}),
                  Session::Create(graph, {.num_threads = 1, .optimize = false})} {}

  // Expects both to fail alike, or to give the same results. Returns whether they succeeded.
  bool ExpectAlike(const Request& request, std::span<const Tensor* const> feeds) {
    std::vector<Tensor> results[2];
    Status statuses[2];
    for (const int i : {0, 1}) {
      results[i].resize(request.fetches.size());
      statuses[i] = sessions_[i]->Run(request, feeds, results[i], {});
    }
    EXPECT_EQ(statuses[0].code(), statuses[1].code()) << statuses[0] << " against " << statuses[1];
    if (!statuses[0].ok() || !statuses[1].ok()) return false;
    for (size_t i = 0; i < results[0].size(); ++i) ExpectClose(results[0][i], results[1][i]);
    return true;
  }

 private:
  const std::unique_ptr<Session> sessions_[2];
};

constexpr int kRoundsPerGraph = 3;

// Adds the runs that succeed to `successes`. Open heights that are added may fail to agree.
void CheckRandomGraph(Random& random, int& successes) {
  const auto graph = std::make_shared<Graph>();
  ShapeRefiner shapes(*graph);
  GraphBuilder builder(*graph, shapes, graph->library(), "test");
  const bool has_open_height = random.OneIn(2);
  Shape dims = {kUnknownDim, has_open_height ? kUnknownDim : random.Between(1, 15),
                random.Between(1, 15), random.Between(1, 20)};
  const Value input =
      builder.Apply("Placeholder", {}, {{"dtype", DType::kFloat}, {"shape", PartialShape(dims)}});
  RandomNetwork network(builder, random);
  const Values images = network.Grow(input, kOpsPerGraph);
  ASSERT_TRUE(builder.status().ok()) << builder.status();
  const std::vector<Output> feeds = {GraphBuilder::Unwrap(input)};
  const std::vector<Output> fetches =
      GraphBuilder::Unwrap(Values{images.back(), random.Pick(images)});

  SessionPair sessions(graph);
  // Each round has other weights and other sizes.
  for (int round = 0; round < kRoundsPerGraph; ++round) {
    for (const RandomNetwork::Weight& weight : network.weights()) {
      const Tensor value =
          random.Floats(shapes.ShapeOf(weight.placeholder).dims(), weight.low, weight.high);
      ASSERT_TRUE(sessions.ExpectAlike({{&weight.placeholder, 1}, {}, {&weight.assign, 1}},
                                       std::array{&value}));
    }
    dims[0] = random.Between(0, 3);
    if (has_open_height) dims[1] = random.Between(1, 15);
    const Tensor image = random.Floats(dims, -1, 1);
    const bool succeeded = sessions.ExpectAlike({feeds, fetches}, std::array{&image});
    ASSERT_TRUE(succeeded || has_open_height);
    successes += succeeded ? 1 : 0;
  }
}

TEST(OptimizerTest, ChangesNoResult) {
  int successes = 0;
  for (int seed = 0; seed < kNumGraphs; ++seed) {
    SCOPED_TRACE(StrCat("seed ", seed));
    Random random(seed);
    CheckRandomGraph(random, successes);
  }
  EXPECT_GT(successes, kNumGraphs * kRoundsPerGraph * 9 / 10);
}

// Grows a chain of tensors of rank 3 whose shapes are computed from one another's, within loops and
// branches too. Many steps are right only for some sizes.
class RandomReshaping {
 public:
  RandomReshaping(GraphBuilder& builder, Random& random, Values sources, int depth = 0)
      : builder_(builder), random_(random), chain_(std::move(sources)), depth_(depth) {}

  Value Grow(int num_steps) {
    for (int i = 0; i < num_steps; ++i) chain_.push_back(Step(chain_.back()));
    return chain_.back();
  }

  const std::vector<Node*>& assertions() const { return assertions_; }

 private:
  Value Int(int64_t number) { return builder_.Int(number); }
  Value SizeOf(Value x, int axis) {
    if (random_.OneIn(2)) return Apply("GatherV2", {Apply("Shape", {x}), Int(axis), Int(0)});
    return builder_.ApplyAll("Unpack", 3, {Apply("Shape", {x})}, {{"num", 3}})[axis];
  }

  // Most often the size that `x` has there, by one way or another.
  Value SizeLike(Value x, int axis) {
    const Value size = SizeOf(random_.OneIn(4) ? random_.Pick(chain_) : x, axis);
    switch (random_.Between(0, 9)) {
      case 0:
        return Apply("FloorDiv", {size * 6, Int(6)});
      case 1:
        return Apply("FloorDiv", {size, Int(2)}) * 2;
      case 2:
        return Apply("Maximum", {size - 1, size});
      default:
        return size;
    }
  }

  Value Reshape(Value x, Values sizes) {
    if (random_.OneIn(2)) sizes[random_.Between(0, static_cast<int>(sizes.size()) - 1)] = Int(-1);
    return Apply("Reshape", {x, Apply("Pack", sizes)});
  }

  Value Step(Value x) {
    const Value batch = SizeLike(x, 0);
    const Value length = SizeLike(x, 1);
    const Value four = Int(4);
    switch (random_.Between(0, depth_ < 2 ? 12 : 10)) {
      case 0:
        return Reshape(Reshape(x, {batch * length, four}), {batch, length, four});
      case 1: {
        const Value heads = Reshape(x, {batch, length, Int(2), Int(2)});
        return Reshape(Apply("Transpose", {heads, builder_.Ints({0, 1, 3, 2})}),
                       {batch, length, four});
      }
      case 2: {
        const Value weights = builder_.Constant(random_.Floats({4, 4}, -1, 1));
        const Value rows = Apply("MatMul", {Reshape(x, {batch * length, four}), weights});
        return Reshape(rows, {batch, length, four}) + random_.Pick(chain_);
      }
      case 3:
        return Apply("Transpose", {x, builder_.Ints({1, 0, 2})});
      case 4:
        return Reshape(x, {length, batch, four});
      case 5:
        return Apply("ConcatV2", {x, random_.Pick(chain_), Int(random_.Between(0, 1))});
      case 6:
        return x * Apply("Tanh", {random_.Pick(chain_)});
      case 7:
        return x + Apply("Fill", {Apply("Pack", {batch, length, Int(1)}),
                                  CastTo(SizeLike(x, random_.Between(0, 1)), DType::kFloat)});
      case 8:
        return Resized(x);
      case 9:
        if (depth_ == 0) AssertEqual(length, SizeOf(random_.Pick(chain_), 1));
        return Apply("Tanh", {x});
      case 10:
        return Attention(x, random_.Pick(chain_));
      default:
        return ControlFlow(x);
    }
  }

  Value Attention(Value x, Value memory) {
    const Value order = builder_.Ints({0, 2, 1, 3});
    const Value two = Int(2);
    const auto heads = [&](Value y) {
      return Apply("Transpose", {Reshape(y, {SizeOf(y, 0), SizeOf(y, 1), two, two}), order});
    };
    const Value scores = Apply("BatchMatMulV2", {heads(x), heads(-memory)}, {{"adj_y", true}});
    const Value mixed =
        Apply("BatchMatMulV2", {Apply("Tanh", {scores}), heads(Apply("Sin", {memory}))});
    return Reshape(Apply("Transpose", {mixed, order}), {SizeOf(x, 0), SizeOf(x, 1), Int(4)});
  }

  Value Resized(Value x) {
    const auto pairs = [&](const Shape& amounts) {
      return builder_.Constant(IntTensor(DType::kInt32, {3, 2}, amounts));
    };
    switch (random_.Between(0, 4)) {
      case 0:
        return Apply("Pad", {x, pairs({0, 0, 1, 0, 0, 0})});
      case 1:
        return Apply("Tile", {x, builder_.Ints({2, 1, 1})});
      case 2:
        return Apply("Sum", {x, Int(random_.Between(0, 1))}, {{"keep_dims", true}});
      case 3:
        return Apply("GatherV2", {x, Apply("Range", {Int(0), SizeLike(x, 1), Int(1)}), Int(1)});
      default:
        return Apply("StridedSlice",
                     {x, builder_.Ints({1, 1}), builder_.Ints({0, 0}), builder_.Ints({1, 1})},
                     {{"begin_mask", random_.Between(1, 3)}, {"end_mask", 3}});
    }
  }

  void AssertEqual(Value a, Value b) {
    builder_.Apply("Assert", {Apply("Equal", {a, b}), a});
    assertions_.push_back(builder_.graph().node(builder_.graph().num_nodes() - 1));
  }

  Value ControlFlow(Value x) {
    const DType types[] = {DType::kFloat, DType::kFloat, DType::kInt32};
    const auto grown = [&](GraphBuilder& inner, const Values& in) {
      const Value result = RandomReshaping(inner, random_, {in[1], in[0]}, depth_ + 1).Grow(2);
      return Values{result, in[1], in[2] - 1};
    };
    const auto define = [&](const auto& body) {
      return *DefineFunction(builder_.library(), "part", types, body);
    };
    const Value count = Apply("FloorMod", {SizeOf(x, 1), Int(3)});
    const Values carried = {x, random_.Pick(chain_), count};
    if (random_.OneIn(2)) {
      const auto more = [](GraphBuilder&, const Values& in) { return Values{in[2]}; };
      return Apply("StatelessWhile", carried, {{"cond", define(more)}, {"body", define(grown)}});
    }
    return Apply("StatelessIf", {count, carried[0], carried[1], count},
                 {{"then_branch", define(grown)},
                  {"else_branch", define(grown)},
                  {"Tout", TypesOf(carried)}});
  }

  GraphBuilder& builder_;
  Random& random_;
  Values chain_;
  const int depth_;
  std::vector<Node*> assertions_;
};

// The feeds may be empty, broadcast to one another, or disagree.
TEST(OptimizerTest, KeepsTheResultsAndErrorsOfShapeArithmetic) {
  constexpr int kRounds = 8;
  int successes = 0;
  for (int seed = 0; seed < kNumGraphs; ++seed) {
    SCOPED_TRACE(StrCat("seed ", seed));
    Random random(seed);
    const auto graph = std::make_shared<Graph>();
    ShapeRefiner shapes(*graph);
    GraphBuilder builder(*graph, shapes, graph->library(), "test");
    const AttrMap attrs = {{"dtype", DType::kFloat},
                           {"shape", PartialShape{kUnknownDim, kUnknownDim, 4}}};
    const Values inputs = {builder.Apply("Placeholder", {}, attrs),
                           builder.Apply("Placeholder", {}, attrs)};
    RandomReshaping reshaping(builder, random, inputs);
    const Output result = GraphBuilder::Unwrap(reshaping.Grow(5));
    ASSERT_EQ(builder.status(), OkStatus());
    const std::vector<Output> feeds = GraphBuilder::Unwrap(inputs);
    SessionPair sessions(graph);
    for (int round = 0; round < kRounds; ++round) {
      Shape dims = {random.Between(0, 4), random.Between(0, 4), 4};
      const Tensor first = random.Floats(dims, -1, 1);
      if (random.OneIn(3)) dims[random.Between(0, 1)] = random.Between(0, 2);
      const Tensor second = random.Floats(dims, -1, 1);
      const Request request = {feeds, {&result, 1}, reshaping.assertions()};
      successes += sessions.ExpectAlike(request, std::array{&first, &second}) ? 1 : 0;
    }
  }
  EXPECT_GT(successes, kNumGraphs * kRounds / 5);
  EXPECT_LT(successes, kNumGraphs * kRounds * 9 / 10);
}

// An op that is wrongly taken for pure would be merged, hoisted or dropped.
TEST(OptimizerTest, EveryOpThatTouchesStateSaysSo) {
  const auto is_handle = [](const ArgSpec& arg) {
    return arg.is_ref || arg.type == DType::kResource;
  };
  for (const std::string_view name : AllOpNames()) {
    const StatusOr<const Op*> op = FindOp(name);
    ASSERT_TRUE(op.ok()) << op.status();
    const Signature& signature = (*op)->signature;
    if (signature.is_stateful || std::ranges::any_of(signature.inputs, is_handle) ||
        std::ranges::any_of(signature.outputs, is_handle)) {
      EXPECT_NE((*op)->effect, Effect::kPure) << name;
    }
  }
}

}  // namespace
}  // namespace runnel
