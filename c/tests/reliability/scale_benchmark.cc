// CPU time for each node to import, compile and delete graphs of 1,000 to 1,000,000 nodes.
#include <benchmark/benchmark.h>

#include <ctime>
#include <string>

#include "tensorflow/c/c_api.h"

namespace {

std::string Varint(size_t number) {
  std::string bytes;
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
  return bytes + static_cast<char>(number);
}

// The wire forms of fields.
std::string Number(int field, size_t number) { return Varint(field << 3) + Varint(number); }
std::string Bytes(int field, const std::string& bytes) {
  return Varint(field << 3 | 2) + Varint(bytes.size()) + bytes;
}

// The fields of a NodeDef.
std::string Input(const std::string& name) { return Bytes(3, name); }
std::string Attr(const char* name, const std::string& value) {
  return Bytes(5, Bytes(1, name) + Bytes(2, value));
}
std::string OfFloats(const char* attr = "T") { return Attr(attr, Number(6, TF_FLOAT)); }

std::string Node(const std::string& name, const char* op, const std::string& fields) {
  return Bytes(1, Bytes(1, name) + Bytes(2, op) + fields);
}

std::string Name(int64_t number) { return number == 0 ? "x" : "n" + std::to_string(number); }

// Each gives the nodes that lead from the scalar "x" to "y".

std::string Chain(int64_t count) {
  std::string nodes;
  for (int64_t i = 1; i < count; ++i)
    nodes += Node(Name(i), "AddV2", Input(Name(i - 1)) + Input("x") + OfFloats());
  return nodes + Node("y", "Identity", Input(Name(count - 1)) + OfFloats());
}

// The nodes differ, so none is merged with another.
std::string FanOut(int64_t count) {
  std::string nodes;
  std::string inputs;
  for (int64_t i = 1; i < count; ++i) {
    nodes += Node(Name(i), "EnsureShape",
                  Input("x") + OfFloats() + Attr("shape", Bytes(7, "")) + Attr("_", Number(3, i)));
    inputs += Input(Name(i));
  }
  return nodes + Node("y", "AddN", inputs + OfFloats() + Attr("N", Number(3, count - 1)));
}

std::string ControlFanOut(int64_t count) {
  std::string nodes;
  std::string inputs;
  for (int64_t i = 1; i < count; ++i) {
    nodes += Node(Name(i), "Neg", Input("x") + OfFloats());
    inputs += Input("^" + Name(i));
  }
  return nodes + Node("y", "Identity", Input("x") + inputs + OfFloats());
}

// One node with all of the outputs.
std::string ManyOutputs(int64_t count) {
  std::string copies;
  std::string nodes;
  std::string inputs;
  for (int64_t i = 1; i < count; ++i) {
    copies += Input("x");
    nodes += Node(Name(i), "Neg", Input("parts:" + std::to_string(i - 1)) + OfFloats());
    inputs += Input(Name(i));
  }
  const std::string length = Number(3, count - 1);
  return Node("whole", "Pack", copies + OfFloats() + Attr("N", length)) +
         Node("parts", "Unpack", Input("whole") + OfFloats() + Attr("num", length)) + nodes +
         Node("y", "AddN", inputs + OfFloats() + Attr("N", length));
}

void Scale(benchmark::State& state, std::string (*make_nodes)(int64_t)) {
  const int64_t count = state.range(0);
  const std::string bytes =
      Node("x", "Placeholder", OfFloats("dtype") + Attr("shape", Bytes(7, ""))) +
      make_nodes(count) + Bytes(4, Number(1, 1000));
  const TF_Buffer graph_def = {bytes.data(), bytes.size(), nullptr};
  TF_Status* status = TF_NewStatus();
  TF_ImportGraphDefOptions* import_options = TF_NewImportGraphDefOptions();
  TF_SessionOptions* session_options = TF_NewSessionOptions();
  TF_Tensor* value = TF_AllocateTensor(TF_FLOAT, nullptr, 0, sizeof(float));
  *static_cast<float*>(TF_TensorData(value)) = 1;

  const auto measure = [&](const char* counter, const auto& work) {
    const std::clock_t start = std::clock();
    work();
    const double nanoseconds = 1e9 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    benchmark::Counter& total = state.counters[counter];
    total = {total + nanoseconds / static_cast<double>(count), benchmark::Counter::kAvgIterations};
    if (TF_GetCode(status) != TF_OK) state.SkipWithError(TF_Message(status));
  };
  while (state.KeepRunning()) {
    TF_Graph* graph = TF_NewGraph();
    measure("import_ns",
            [&] { TF_GraphImportGraphDef(graph, &graph_def, import_options, status); });
    TF_Session* session = TF_NewSession(graph, session_options, status);
    const TF_Output x = {TF_GraphOperationByName(graph, "x"), 0};
    const TF_Output y = {TF_GraphOperationByName(graph, "y"), 0};
    TF_Tensor* result = nullptr;
    measure("first_run_ns", [&] {
      TF_SessionRun(session, nullptr, &x, &value, 1, &y, &result, 1, nullptr, 0, nullptr, status);
    });
    measure("delete_ns", [&] {
      TF_DeleteTensor(result);
      TF_DeleteSession(session, status);
      TF_DeleteGraph(graph);
    });
  }
  TF_DeleteTensor(value);
  TF_DeleteSessionOptions(session_options);
  TF_DeleteImportGraphDefOptions(import_options);
  TF_DeleteStatus(status);
}

#define SCALE_BENCHMARK(shape) \
  BENCHMARK_CAPTURE(Scale, shape, shape)->RangeMultiplier(10)->Range(1'000, 1'000'000)

SCALE_BENCHMARK(Chain);
SCALE_BENCHMARK(FanOut);
SCALE_BENCHMARK(ControlFanOut);
SCALE_BENCHMARK(ManyOutputs);

}  // namespace
