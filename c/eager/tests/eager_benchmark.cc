// The cost of one eager op. With --config=reference it measures TensorFlow.
#include <benchmark/benchmark.h>

#include "tensorflow/c/c_api_experimental.h"
#include "tensorflow/c/eager/c_api.h"

namespace {

// From making the op to deleting its result.
void ScalarAdd(benchmark::State& state) {
  TF_Status* status = TF_NewStatus();
  TFE_ContextOptions* options = TFE_NewContextOptions();
  TFE_Context* context = TFE_NewContext(options, status);
  float one = 1;
  TFE_TensorHandle* x = TFE_NewTensorHandleFromScalar(TF_FLOAT, &one, sizeof(one), status);
  for ([[maybe_unused]] auto iteration : state) {
    TFE_Op* op = TFE_NewOp(context, "AddV2", status);
    TFE_OpAddInput(op, x, status);
    TFE_OpAddInput(op, x, status);
    TFE_TensorHandle* sum = nullptr;
    int count = 1;
    TFE_Execute(op, &sum, &count, status);
    TFE_DeleteOp(op);
    TFE_DeleteTensorHandle(sum);
  }
  if (TF_GetCode(status) != TF_OK) state.SkipWithError(TF_Message(status));
  TFE_DeleteTensorHandle(x);
  TFE_DeleteContext(context);
  TFE_DeleteContextOptions(options);
  TF_DeleteStatus(status);
}
BENCHMARK(ScalarAdd);

}  // namespace
