// Wherever the nodes of a random program are put, it gives what it gives on the CPU.
#include <deque>
#include <random>

#include "kernels/gpu/simulated/fixture.h"

namespace runnel::client {
namespace {

// Its ops are exact, and work on float vectors of one length.
class RandomProgram {
 public:
  RandomProgram(GraphWithFunctions& top, int seed) : top_(top), random_(seed) {}

  // Two values that are computed from `pool`.
  Outputs Grow(GraphWithFunctions& graph, Outputs pool, int depth) {
    pool.push_back(graph.Const(Floats({2}, {static_cast<float>(Below(5)), -1})));
    const auto any = [&] { return pool[Below(std::ssize(pool))]; };
    for (int i = 0; i < 5; ++i) {
      const Outputs operands = {any(), any()};
      const int kind = Below(depth < 2 ? 7 : 5);
      if (kind < 3) {
        const char* ops[] = {"Sub", "Maximum", "Minimum"};
        pool.push_back(Scatter(graph, graph.Op(ops[kind], operands)));
      } else if (kind == 3) {
        const TF_Output shape = Scatter(graph, graph.Op("Shape", {operands[1]}));
        pool.push_back(Scatter(graph, graph.Op("Reshape", {operands[0], shape})));
      } else if (kind == 4) {
        pool.push_back(SwitchAndMerge(graph, operands));
      } else {
        const Outputs results =
            kind == 5 ? Branch(graph, operands, depth) : Loop(graph, operands, depth);
        pool.insert(pool.end(), results.end() - 2, results.end());
      }
    }
    return {pool.back(), any()};
  }

 private:
  int Below(int64_t limit) { return static_cast<int>(random_() % limit); }
  const char* NewName() { return names_.emplace_back("F" + std::to_string(names_.size())).c_str(); }

  TF_Output Scatter(GraphWithFunctions& graph, TF_Output value) {
    const char* devices[] = {"", "/cpu:0", "/gpu:0", "/gpu:1"};
    TF_SetRequestedDevice(graph, value.oper, devices[Below(4)]);
    return value;
  }

  TF_Output IsPositive(GraphWithFunctions& graph, TF_Output value) {
    const TF_Output sum = Scatter(graph, graph.Op("Sum", {value, graph.Const(Int(0))}));
    return Scatter(graph, graph.Op("Greater", {sum, graph.Float(0)}));
  }

  TF_Output SwitchAndMerge(GraphWithFunctions& graph, const Outputs& operands) {
    const TF_Output sides = graph.Op("Switch", {operands[0], IsPositive(graph, operands[1])});
    const TF_Output negated = Scatter(graph, graph.Op("Neg", {sides}));
    return graph.ListOp("Merge",
                        {Scatter(graph, graph.Op("Sub", {negated, operands[1]})), {sides.oper, 1}});
  }

  Outputs Branch(GraphWithFunctions& graph, const Outputs& operands, int depth) {
    const auto side = [&](GraphWithFunctions& inner, const Outputs& in) {
      return Grow(inner, in, depth + 1);
    };
    const GraphWithFunctions::Types types = {TF_FLOAT, TF_FLOAT};
    const char* then_branch = top_.Define(NewName(), types, side);
    const char* else_branch = top_.Define(NewName(), types, side);
    return graph.If(IsPositive(graph, operands[0]), then_branch, else_branch, operands, types);
  }

  Outputs Loop(GraphWithFunctions& graph, const Outputs& operands, int depth) {
    const GraphWithFunctions::Types types = {TF_INT32, TF_FLOAT, TF_FLOAT};
    const char* condition =
        top_.Define(NewName(), types, [&](GraphWithFunctions& inner, const Outputs& in) {
          return Outputs{inner.Op("Less", {in[0], inner.Const(Int(Below(4)))})};
        });
    const char* body =
        top_.Define(NewName(), types, [&](GraphWithFunctions& inner, const Outputs& in) {
          const Outputs next = Grow(inner, {in[1], in[2]}, depth + 1);
          return Outputs{inner.Op("AddV2", {in[0], inner.Const(Int(1))}), next[0], next[1]};
        });
    return graph.While(condition, body, {graph.Const(Int(0)), operands[0], operands[1]});
  }

  GraphWithFunctions& top_;  // Holds every function.
  std::minstd_rand random_;
  std::deque<std::string> names_;
};

TEST(RandomPlacement, ChangesNoResult) {
  constexpr const char* kUnoptimized =
      "graph_options { optimizer_options { opt_level: L0 } rewrite_options { "
      "disable_meta_optimizer: true } }";
  for (int seed = 1; seed <= 40; ++seed) {
    GraphWithFunctions graph;
    const TF_Output x = graph.Placeholder(TF_FLOAT);
    const Session::Feeds feeds = {{x, Floats({2}, {3, static_cast<float>(seed % 7 - 6)})}};
    const Outputs fetches = RandomProgram(graph, seed).Grow(graph, {x}, 0);
    Session cpu(graph, "allow_soft_placement: true device_count { key: 'GPU' value: 0 }");
    const std::vector<Tensor> expected = cpu.Run(feeds, fetches);
    ASSERT_OK(cpu.status);
    for (const char* config : {"", kUnoptimized}) {
      Session session(graph, config);
      for (int run = 0; run < 2; ++run) {
        const std::vector<Tensor> results = session.Run(feeds, fetches);
        ASSERT_OK(session.status) << "seed " << seed;
        for (const int i : {0, 1})
          EXPECT_EQ(FloatsOf(results[i]), FloatsOf(expected[i])) << "seed " << seed;
      }
    }
  }
}

}  // namespace
}  // namespace runnel::client
