// Building a loop from two graphs.
#include <memory>
#include <vector>

#include "c/graph.h"
#include "core/graph/while_loop.h"
#include "tensorflow/c/c_api_experimental.h"

namespace runnel::c {

// Owns all that a TF_WhileParams points to.
struct PendingLoop {
  std::shared_ptr<TF_Graph> parent;
  std::vector<Output> initial_values;
  std::shared_ptr<TF_Graph> condition = std::make_shared<TF_Graph>();
  std::shared_ptr<TF_Graph> body = std::make_shared<TF_Graph>();
  std::vector<TF_Output> condition_inputs;
  std::vector<TF_Output> body_inputs;
  std::vector<TF_Output> body_outputs;
};

namespace {

// Adds a Placeholder for each variable.
StatusOr<std::vector<TF_Output>> AddInputs(Graph& graph, std::string_view prefix,
                                           std::span<const Output> variables) {
  RN_ASSIGN_OR_RETURN(const Op* placeholder, FindOp("Placeholder"));
  std::vector<TF_Output> inputs;
  for (const Output& variable : variables) {
    RN_ASSIGN_OR_RETURN(Node * node,
                        graph.AddNode({.name = StrCat(prefix, inputs.size()),
                                       .op = placeholder,
                                       .attrs = {{"dtype", BaseType(variable.type())}}}));
    inputs.push_back({ToC(node), 0});
  }
  return inputs;
}

StatusOr<std::unique_ptr<PendingLoop>> StartLoop(TF_Graph* parent,
                                                 std::span<const Output> initial_values) {
  const LockedGraph locked(parent);
  RN_REQUIRE(!initial_values.empty(), "a loop needs at least one variable");
  for (const Output& value : initial_values) RN_RETURN_IF_ERROR(locked->CheckOutput(value));
  auto loop = std::make_unique<PendingLoop>();
  loop->parent = parent->shared_from_this();
  loop->initial_values.assign(initial_values.begin(), initial_values.end());
  RN_ASSIGN_OR_RETURN(loop->condition_inputs,
                      AddInputs(loop->condition->graph, "cond_input", initial_values));
  RN_ASSIGN_OR_RETURN(loop->body_inputs,
                      AddInputs(loop->body->graph, "body_input", initial_values));
  loop->body_outputs.resize(initial_values.size(), {nullptr, -1});
  loop->condition->loop = loop.get();
  return loop;
}

// Null unless `params` came from a successful TF_NewWhile.
PendingLoop* LoopOf(const TF_WhileParams* params) {
  return params != nullptr && params->cond_graph != nullptr ? params->cond_graph->loop : nullptr;
}

}  // namespace

extern "C" {

TF_WhileParams TF_NewWhile(TF_Graph* g, TF_Output* inputs, int ninputs, TF_Status* status) {
  PendingLoop* loop = GuardOrNull<PendingLoop>(status, [&]() -> StatusOr<PendingLoop*> {
    RN_ASSIGN_OR_RETURN(auto started, StartLoop(g, Outputs(inputs, ninputs, "inputs")));
    return started.release();
  });
  if (loop == nullptr)
    return {0, nullptr, nullptr, {nullptr, 0}, nullptr, nullptr, nullptr, nullptr};
  return {ninputs,          loop->condition.get(),    loop->condition_inputs.data(), {nullptr, -1},
          loop->body.get(), loop->body_inputs.data(), loop->body_outputs.data(),     nullptr};
}

void TF_FinishWhileHelper(const TF_WhileParams* params, TF_Status* status, TF_Output* outputs) {
  Guard(status, [&]() -> Status {
    const PendingLoop* loop = LoopOf(params);
    RN_REQUIRE(loop != nullptr, "params must come from a successful call of TF_NewWhile");
    const int count = static_cast<int>(loop->initial_values.size());
    const std::span<TF_Output> results = Array(outputs, count, "outputs");
    const LoopPart condition{loop->condition->graph,
                             Outputs(loop->condition_inputs.data(), count, "cond_inputs"),
                             Outputs(&params->cond_output, 1, "cond_output")};
    const LoopPart body{loop->body->graph, Outputs(loop->body_inputs.data(), count, "body_inputs"),
                        Outputs(loop->body_outputs.data(), count, "body_outputs")};
    const LockedGraph graph(loop->parent.get());
    RN_ASSIGN_OR_RETURN(
        const WhileLoop built,
        BuildWhileLoop(*graph, graph.shapes(), Text(params->name, "the loop's name"),
                       loop->initial_values, condition, body));
    for (int i = 0; i < count; ++i) results[i] = {ToC(built.variables[i].exit), 0};
    return OkStatus();
  });
}

void TF_FinishWhile(const TF_WhileParams* params, TF_Status* status, TF_Output* outputs) {
  TF_FinishWhileHelper(params, status, outputs);
  TF_AbortWhile(params);
}

void TF_AbortWhile(const TF_WhileParams* params) { delete LoopOf(params); }

}  // extern "C"
}  // namespace runnel::c
