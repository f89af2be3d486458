// A resource that holds its own handle is freed with its session.
#include <functional>

#include "c/tests/reliability/faults.h"
#include "c/tests/reliability/models.h"

namespace runnel::client {
namespace {

constexpr char kResource[] = "type: DT_RESOURCE";
constexpr char kAnonymous[] = "s: 'cd2c89b7-88b7-44c8-ad83-06c2a9158347'";

// `build` returns the node that closes the cycle.
void ExpectNothingLeft(const std::function<TF_Output(Graph&)>& build) {
  const auto run = [&] {
    Graph graph;
    const TF_Output store = build(graph);
    Session session(graph);
    session.Run({}, {}, {store.oper});
    EXPECT_OK(session.status);
  };
  run();  // What the library makes once for the process is no leak.
  const int64_t blocks = faults::LiveBlocks();
  run();
  EXPECT_EQ(faults::LiveBlocks(), blocks);
}

TF_Output AddVariable(Graph& graph, const char* type, const char* shared_name) {
  return AddOp(graph, "VarHandleOp", {},
               {{"dtype", type}, {"shape", "shape {}"}, {"shared_name", shared_name}});
}

TEST(Cycles, ThroughANamedOrAnonymousVariable) {
  for (const char* shared_name : {"s: 'v'", kAnonymous}) {
    ExpectNothingLeft([&](Graph& graph) {
      const TF_Output variable = AddVariable(graph, kResource, shared_name);
      return graph.Op("AssignVariableOp", {variable, variable});
    });
  }
}

TEST(Cycles, ThroughAVariant) {
  ExpectNothingLeft([](Graph& graph) {
    const TF_Output variable = AddVariable(graph, "type: DT_VARIANT", "s: 'v'");
    const TF_Output optional = AddOp(graph, "OptionalFromValue", {}, {}, nullptr, {variable});
    return graph.Op("AssignVariableOp", {variable, optional});
  });
}

TEST(Cycles, AreNotSuspectedOfAVariantWithoutResources) {
  Graph graph;
  const TF_Output variable = AddVariable(graph, "type: DT_VARIANT", kAnonymous);
  const TF_Output optional =
      AddOp(graph, "OptionalFromValue", {}, {}, nullptr, {graph.Const(Int(1))});
  const TF_Output store = graph.Op("AssignVariableOp", {variable, optional});
  const TF_Output is_initialized = graph.Op("VarIsInitializedOp", {variable});
  const Tensor handle = Session(graph).Run({}, {variable}, {store.oper}).at(0);
  const Tensor answer = Session(graph).Run({{variable, handle}}, {is_initialized}).at(0);
  EXPECT_TRUE(*static_cast<const bool*>(TF_TensorData(answer)));
}

TEST(Cycles, ThroughAStack) {
  ExpectNothingLeft([](Graph& graph) {
    const TF_Output stack =
        AddOp(graph, "StackV2", {graph.Const(Int(-1))}, {{"elem_type", kResource}});
    return graph.Op("StackPushV2", {stack, stack});
  });
}

TEST(Cycles, ThroughATensorArray) {
  ExpectNothingLeft([](Graph& graph) {
    const TF_Output array =
        AddOp(graph, "TensorArrayV3", {graph.Const(Int(1))}, {{"dtype", kResource}});
    return graph.Op("TensorArrayWriteV3", {array, graph.Const(Int(0)), array, {array.oper, 1}});
  });
}

TEST(Cycles, ThroughAQueue) {
  ExpectNothingLeft([](Graph& graph) {
    const TF_Output queue =
        AddOp(graph, "FIFOQueueV2", {}, {{"component_types", "list { type: DT_RESOURCE }"}});
    return AddOp(graph, "QueueEnqueueV2", {queue}, {}, nullptr, {queue});
  });
}

TEST(Cycles, ThroughATable) {
  ExpectNothingLeft([](Graph& graph) {
    const TF_Output table = AddOp(graph, "MutableHashTableV2", {},
                                  {{"key_dtype", "type: DT_INT32"}, {"value_dtype", kResource}});
    return graph.Op("LookupTableInsertV2", {table, graph.Const(Int(0)), table});
  });
}

}  // namespace
}  // namespace runnel::client
