// Holds optimized programs against unoptimized ones, on seeded random graphs.
#include <gtest/gtest.h>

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
    const Value rows = Apply("Reshape", {x, builder_.Ints({-1, channels})});
    return Apply("Reshape", {Apply("MatMul", {rows, weights}, {{"transpose_b", random_.OneIn(2)}}),
                             Apply("Shape", {x})});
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
      other = Parameter(
          random_.Pick<Shape>({{}, {x.shape().dim(3)}, {1, 1, 1, 1}, {x.shape().dim(2), 1}}));
    }
    if (random_.OneIn(2)) std::swap(x, other);
    return Apply(random_.Pick<const char*>({"AddV2", "AddV2", "Sub", "Mul", "Maximum"}),
                 {x, other});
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
      return Apply("StatelessWhile", carried, {{"cond", more}, {"body", step}});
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

void CheckRandomGraph(Random& random) {
  const auto graph = std::make_shared<Graph>();
  ShapeRefiner shapes(*graph);
  GraphBuilder builder(*graph, shapes, graph->library(), "test");
  Shape dims = {kUnknownDim, random.Between(1, 15), random.Between(1, 15), random.Between(1, 20)};
  const Value input =
      builder.Apply("Placeholder", {}, {{"dtype", DType::kFloat}, {"shape", PartialShape(dims)}});
  RandomNetwork network(builder, random);
  const Values images = network.Grow(input, kOpsPerGraph);
  ASSERT_TRUE(builder.status().ok()) << builder.status();
  const std::vector<Output> feeds = {GraphBuilder::Unwrap(input)};
  const std::vector<Output> fetches =
      GraphBuilder::Unwrap(Values{images.back(), random.Pick(images)});

  const std::unique_ptr<Session> sessions[] = {
      Session::Create(graph, {.num_threads = 2}),
      Session::Create(graph, {.num_threads = 1, .optimize = false})};
  // The second round has other weights and another batch size.
  for (int round = 0; round < 2; ++round) {
    for (const RandomNetwork::Weight& weight : network.weights()) {
      const Tensor value =
          random.Floats(shapes.ShapeOf(weight.placeholder).dims(), weight.low, weight.high);
      for (const auto& session : sessions) {
        ASSERT_TRUE(session
                        ->Run({{&weight.placeholder, 1}, {}, {&weight.assign, 1}},
                              std::array{&value}, {}, {})
                        .ok());
      }
    }
    dims[0] = random.Between(0, 3);
    const Tensor image = random.Floats(dims, -1, 1);
    Tensor results[2][2];
    for (const int i : {0, 1}) {
      const Status status = sessions[i]->Run({feeds, fetches}, std::array{&image}, results[i], {});
      ASSERT_TRUE(status.ok()) << status;
    }
    for (const int i : {0, 1}) ExpectClose(results[0][i], results[1][i]);
  }
}

TEST(OptimizerTest, ChangesNoResult) {
  for (int seed = 0; seed < kNumGraphs; ++seed) {
    SCOPED_TRACE(StrCat("seed ", seed));
    Random random(seed);
    CheckRandomGraph(random);
  }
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
