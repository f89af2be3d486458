// Runs all that a graph holds, through the C API.
#include "fuzz/graph_runner.h"

#include <algorithm>
#include <vector>

#include "c/tensor.h"
#include "core/formats/config.h"

namespace runnel::fuzz {
namespace {

constexpr int kTimeoutMs = 20;  // Ends endless loops, and waits on queues.
constexpr int kMaxRuns = 24;
constexpr int kMaxFetches = 16;
constexpr int64_t kMaxFedElements = 4096;

std::vector<TF_Operation*> Operations(TF_Graph* graph) {
  std::vector<TF_Operation*> operations;
  size_t position = 0;
  while (TF_Operation* operation = TF_GraphNextOperation(graph, &position)) {
    operations.push_back(operation);
  }
  return operations;
}

bool Is(TF_Operation* operation, std::string_view op) {
  return TF_OperationOpType(operation) == op;
}

std::vector<TF_Output> FirstOutputs(TF_Operation* operation) {
  std::vector<TF_Output> outputs(std::min(TF_OperationNumOutputs(operation), kMaxFetches));
  for (int i = 0; i < std::ssize(outputs); ++i) outputs[i] = {operation, i};
  return outputs;
}

bool IsRead(TF_Operation* operation) {
  return std::ranges::any_of(FirstOutputs(operation), TF_OperationOutputNumConsumers);
}

}  // namespace

GraphRunner::GraphRunner()
    : status_(TF_NewStatus(), TF_DeleteStatus),
      options_(TF_NewSessionOptions(), TF_DeleteSessionOptions),
      graph_(TF_NewGraph(), TF_DeleteGraph) {
  static const std::string config =
      SerializeConfigProto({.intra_op_threads = 1, .operation_timeout_ms = kTimeoutMs});
  TF_SetConfig(options_.get(), config.data(), config.size(), status_.get());
}

void GraphRunner::Adopt(TF_Session* session) {
  session_.reset(session, [status = status_](TF_Session* ended) {
    if (ended != nullptr) TF_DeleteSession(ended, status.get());
  });
}

bool GraphRunner::Import(std::string_view graph_def) {
  const std::shared_ptr<TF_ImportGraphDefOptions> options(TF_NewImportGraphDefOptions(),
                                                          TF_DeleteImportGraphDefOptions);
  const TF_Buffer buffer = {graph_def.data(), graph_def.size()};
  TF_GraphImportGraphDef(graph(), &buffer, options.get(), status_.get());
  if (ok()) Adopt(TF_NewSession(graph(), options_.get(), status_.get()));
  return ok();
}

bool GraphRunner::Load(const char* saved_model_folder) {
  const char* tag = "serve";
  Adopt(TF_LoadSessionFromSavedModel(options_.get(), nullptr, saved_model_folder, &tag, 1, graph(),
                                     nullptr, status_.get()));
  return ok();
}

bool GraphRunner::AddGradients() {
  const std::vector<TF_Operation*> operations = Operations(graph());
  if (operations.empty()) return false;
  std::vector<TF_Output> sources;
  for (TF_Operation* operation : operations) {
    if ((Is(operation, "Placeholder") || Is(operation, "Const")) && IsRead(operation) &&
        kFloatTypes.contains(c::FromC(TF_OperationOutputType({operation, 0})))) {
      sources.push_back({operation, 0});
    }
  }
  TF_Output result = {operations.back(), 0};
  std::vector<TF_Output> gradients(sources.size());
  TF_AddGradients(graph(), &result, 1, sources.data(), std::ssize(sources), nullptr, status_.get(),
                  gradients.data());
  return ok();
}

Tensor GraphRunner::ZerosFor(TF_Output placeholder) {
  const int rank = TF_GraphGetTensorNumDims(graph(), placeholder, status_.get());
  Shape shape = Shape::Filled(std::max(rank, 0), 0);
  TF_GraphGetTensorShape(graph(), placeholder, shape.data(), shape.rank(), status_.get());
  std::ranges::replace(shape, kUnknownDim, 2);
  if (!CountElements(shape).ok() || shape.num_elements() > kMaxFedElements) shape = {};
  const DType type = c::FromC(TF_OperationOutputType(placeholder));
  return Tensor::Zeros(IsValid(type) && !kHandleTypes.contains(type) ? type : DType::kFloat, shape);
}

bool GraphRunner::Run(const Feeds& feeds) {
  std::vector<TF_Output> inputs;
  std::vector<TF_Tensor*> values;
  std::vector<TF_Operation*> targets;
  for (TF_Operation* operation : Operations(graph())) {
    if (Is(operation, "Placeholder")) {
      inputs.push_back({operation, 0});
      const auto feed = feeds.find(TF_OperationName(operation));
      values.push_back(
          c::NewTensorHandle(feed != feeds.end() ? feed->second : ZerosFor(inputs.back())));
    } else if (!IsRead(operation) && !Is(operation, "Const") && targets.size() < kMaxRuns) {
      targets.push_back(operation);
    }
  }
  for (TF_Operation* target : targets) {
    const std::vector<TF_Output> fetches = FirstOutputs(target);
    std::vector<TF_Tensor*> results(fetches.size());
    TF_SessionRun(session_.get(), nullptr, inputs.data(), values.data(), std::ssize(inputs),
                  fetches.data(), results.data(), std::ssize(fetches), &target, 1, nullptr,
                  status_.get());
    std::ranges::for_each(results, TF_DeleteTensor);
  }
  std::ranges::for_each(values, TF_DeleteTensor);
  return ok();
}

std::string ExportGraph(TF_Graph* graph) {
  const std::shared_ptr<TF_Status> status(TF_NewStatus(), TF_DeleteStatus);
  const std::shared_ptr<TF_Buffer> buffer(TF_NewBuffer(), TF_DeleteBuffer);
  TF_GraphToGraphDef(graph, buffer.get(), status.get());
  return std::string(c::Bytes(buffer.get(), "the exported graph"));
}

}  // namespace runnel::fuzz
