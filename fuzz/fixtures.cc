// Builds graphs with the helpers of the op tests and of the C API's tests.
#include "fuzz/fixtures.h"

#include "c/tests/functions.h"
#include "core/base/files.h"
#include "core/formats/text_format.h"
#include "fuzz/graph_runner.h"
#include "kernels/testing/case_graph.h"

namespace runnel::fuzz {
namespace {

using client::GraphWithFunctions;
using client::Outputs;

constexpr size_t kMaxGraphBytes = 12'000;  // Larger cases would take most of the time.

void DefineFunctions(GraphWithFunctions& graph) {
  graph.Define("body", {TF_FLOAT}, [](GraphWithFunctions& inner, const Outputs& x) {
    return Outputs{inner.Op("AddV2", {inner.Op("Square", x), inner.Float(2)})};
  });
  graph.Define("is_small", {TF_FLOAT}, [](GraphWithFunctions& inner, const Outputs& x) {
    return Outputs{inner.Op("Less", {x[0], inner.Float(30)})};
  });
}

void AddCall(GraphWithFunctions& graph, TF_Output x) {
  graph.Define("outer", {TF_FLOAT}, [](GraphWithFunctions& inner, const Outputs& y) {
    return inner.Call("body", {inner.Op("body", y)}, {TF_FLOAT});
  });
  graph.Call("outer", {x}, {TF_FLOAT}, "PartitionedCall");
}

void AddIf(GraphWithFunctions& graph, TF_Output x) {
  graph.If(graph.Op("is_small", {x}), "body", "body", {x}, {TF_FLOAT});
}

void AddCase(GraphWithFunctions& graph, TF_Output x) {
  graph.Case(graph.Placeholder(), {"body", "body"}, {x}, {TF_FLOAT});
}

void AddWhile(GraphWithFunctions& graph, TF_Output x) { graph.While("is_small", "body", {x}); }

void AddVariableUpdate(GraphWithFunctions& graph, TF_Output x) {
  graph.Define("step", {TF_RESOURCE, TF_FLOAT}, [](GraphWithFunctions& inner, const Outputs& y) {
    inner.Op("AssignAddVariableOp", y);
    return Outputs{inner.Op("Mul", {inner.ReadFloat(y[0]), y[1]})};
  });
  const TF_Output variable = graph.FloatVariable("weight");
  graph.Assign(variable, graph.Float(1));
  graph.Call("step", {variable, x}, {TF_FLOAT});
}

void AddSwitch(GraphWithFunctions& graph, TF_Output x) {
  TF_Operation* fork = graph.Op("Switch", {x, graph.Op("is_small", {x})}).oper;
  graph.ListOp("Merge", {graph.Op("Neg", {{fork, 0}}), graph.Op("Exp", {{fork, 1}})});
}

void AddFrame(GraphWithFunctions& graph, TF_Output x) {
  const client::Status status;
  TF_WhileParams loop = TF_NewWhile(graph, &x, 1, status);
  client::GraphView condition(loop.cond_graph);
  client::GraphView body(loop.body_graph);
  loop.cond_output =
      condition.Op("Less", {loop.cond_inputs[0], condition.Const(client::Floats({}, {3}))});
  loop.body_outputs[0] = body.Op("Exp", {loop.body_inputs[0]});
  loop.name = "loop";
  TF_Output result;
  TF_FinishWhile(&loop, status, &result);
  graph.Op("Neg", {result});
}

}  // namespace

std::string OpCaseGraph(const optest::Case& test_case) {
  optest::CaseGraph graph(optest::InputMode::kConstants, /*temp_folder=*/"files");
  for (const optest::Statement& statement : test_case.statements) {
    if (statement.error_code == TF_OK) graph.Bind(statement.names, graph.Add(statement.expression));
  }
  return ExportGraph(graph.graph());
}

Inputs OpCaseGraphs(std::string_view pattern) {
  Inputs graphs;
  const std::vector<std::string> paths = MatchingPaths(std::string(pattern)).value();
  for (const std::string& path : paths) {
    for (const optest::Case& test_case : optest::ReadCases(path)) {
      if (test_case.statements.size() == 1 && test_case.statements[0].error_code != TF_OK) continue;
      graphs.push_back(OpCaseGraph(test_case));
      if (graphs.back().size() > kMaxGraphBytes) graphs.pop_back();
    }
  }
  return graphs;
}

Inputs ControlFlowGraphs() {
  Inputs graphs;
  for (const auto add :
       {AddCall, AddIf, AddCase, AddWhile, AddVariableUpdate, AddSwitch, AddFrame}) {
    GraphWithFunctions graph;
    DefineFunctions(graph);
    add(graph, graph.ShapedPlaceholder({}));
    graphs.push_back(ExportGraph(graph));
    GraphRunner runner;
    if (runner.Import(graphs.back()) && runner.AddGradients()) {
      graphs.push_back(ExportGraph(runner.graph()));
    }
  }
  return graphs;
}

std::string Binary(std::string_view message, std::string_view text) {
  return TextToBinary(message, text).value();
}

}  // namespace runnel::fuzz
