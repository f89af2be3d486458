// Trains a small network data-parallel: each rank takes its share of every batch, and the gradients
// are averaged over all ranks. Any number of ranks gives the same weights, up to rounding.
//
//   mpiexec -n 2 train path/to/libtensorflow_mpi.so [STEPS [BATCH [WIDTH]]]
#include <math.h>

#include "examples/graph_helpers.h"
#include "tensorflow/c/c_api_experimental.h"
#include "tensorflow/c/env.h"

enum { kInputs = 64, kLayers = 3, kGroupKey = 1 };

// The same for a given index on every rank; from -1 to 1.
static float Noise(uint32_t index) {
  index = (index ^ index >> 16) * 0x45d9f3bu;
  index = (index ^ index >> 16) * 0x45d9f3bu;
  return (float)(index >> 8) / (1 << 23) - 1;
}

static TF_Output Int(Builder* b, int32_t value) {
  return Constant(b, TF_INT32, 0, NULL, &value, sizeof value);
}

static TF_Output NoiseMatrix(Builder* b, int64_t rows, int64_t columns, uint32_t first,
                             float scale) {
  float* values = malloc(rows * columns * sizeof(float));
  for (uint32_t i = 0; i < rows * columns; ++i) values[i] = scale * Noise(first + i);
  const TF_Output matrix =
      Constant(b, TF_FLOAT, 2, (int64_t[]){rows, columns}, values, rows * columns * sizeof(float));
  free(values);
  return matrix;
}

// The mean of `value` over all ranks. Each call needs a key of its own.
static TF_Output Average(Builder* b, TF_Output value, int num_ranks, int instance_key) {
  const TF_Output inputs[] = {value, Int(b, num_ranks), Int(b, kGroupKey), Int(b, instance_key)};
  TF_OperationDescription* description = Start(b, "CollectiveReduceV2", 4, inputs);
  TF_AddInputList(description, NULL, 0);  // No ordering tokens.
  TF_SetAttrString(description, "merge_op", "Add", 3);
  TF_SetAttrString(description, "final_op", "Div", 3);
  TF_SetAttrFloat(description, "timeout_seconds", 60);
  return Finish(b, description);
}

static TF_Tensor* Fetch(Builder* b, TF_Session* session, TF_Output output) {
  TF_Tensor* result = NULL;
  TF_SessionRun(session, NULL, NULL, NULL, 0, &output, &result, 1, NULL, 0, NULL, b->status);
  Check(b->status);
  return result;
}

static int TakeInt(TF_Tensor* tensor) {
  const int value = *(const int32_t*)TF_TensorData(tensor);
  TF_DeleteTensor(tensor);
  return value;
}

static void Run(Builder* b, TF_Session* session, const TF_Operation* const* targets) {
  TF_SessionRun(session, NULL, NULL, NULL, 0, NULL, NULL, 0, targets, kLayers, NULL, b->status);
  Check(b->status);
}

static void Train(Builder* b, TF_Session* session, int steps, int batch, int width) {
  const TF_Output world = Finish(b, Start(b, "MpiWorld", 0, NULL));
  const int rank = TakeInt(Fetch(b, session, world));
  const int num_ranks = TakeInt(Fetch(b, session, (TF_Output){world.oper, 1}));
  if (batch % num_ranks != 0)
    TF_SetStatus(b->status, TF_INVALID_ARGUMENT, "the ranks must divide the batch evenly");
  Check(b->status);

  // This rank's rows, and a target that depends on them.
  const int share = batch / num_ranks;
  const TF_Output x = NoiseMatrix(b, share, kInputs, rank * share * kInputs, 1);
  const TF_Output target =
      OP(b, "Sin", OP(b, "MatMul", x, NoiseMatrix(b, kInputs, 1, 1u << 31, 0.3f)));

  const int sizes[kLayers + 1] = {kInputs, width, width, 1};
  const char* const names[kLayers] = {"first", "hidden", "last"};
  TF_Output weights[kLayers];
  const TF_Operation* initializers[kLayers];
  TF_Output y = x;
  for (int i = 0; i < kLayers; ++i) {
    weights[i] = Variable(b, names[i], 2, (int64_t[]){sizes[i], sizes[i + 1]});
    const TF_Output start =
        NoiseMatrix(b, sizes[i], sizes[i + 1], (i + 1u) << 28, 1 / sqrtf((float)sizes[i]));
    initializers[i] = OP(b, "AssignVariableOp", weights[i], start).oper;
    y = OP(b, "MatMul", i == 0 ? y : OP(b, "Tanh", y), Read(b, weights[i]));
  }
  TF_Output loss =
      OP(b, "RealDiv", OP(b, "L2Loss", OP(b, "Sub", y, target)), Scalar(b, (float)share));

  TF_Output slopes[kLayers];
  const TF_Operation* updates[kLayers];
  TF_AddGradients(b->graph, &loss, 1, weights, kLayers, NULL, b->status, slopes);
  Check(b->status);
  for (int i = 0; i < kLayers; ++i) {
    updates[i] = OP(b, "ResourceApplyGradientDescent", weights[i], Scalar(b, 0.2f),
                    Average(b, slopes[i], num_ranks, i))
                     .oper;
  }
  const TF_Output total_loss = Average(b, loss, num_ranks, kLayers);

  Run(b, session, initializers);
  const float before = TakeScalar(Fetch(b, session, total_loss));
  Run(b, session, updates);  // The first step also compiles.
  const uint64_t start = TF_NowMicros();
  for (int step = 1; step < steps; ++step) Run(b, session, updates);
  const double milliseconds = (double)(TF_NowMicros() - start) / 1000 / (steps - 1);
  const float after = TakeScalar(Fetch(b, session, total_loss));
  const float norm = TakeScalar(Fetch(b, session, OP(b, "L2Loss", Read(b, weights[kLayers - 1]))));
  if (rank == 0)
    printf("ranks %d, loss %.6f -> %.6f, last layer %.6f, %.3f ms a step\n", num_ranks, before,
           after, norm, milliseconds);
}

int main(int argc, char** argv) {
  int settings[] = {200, 256, 32};
  bool is_valid = argc >= 2 && argc <= 5;
  for (int i = 2; i < argc && is_valid; ++i) {
    char* end = NULL;
    const long value = strtol(argv[i], &end, 10);
    is_valid = *end == '\0' && value >= 2 && value <= 1 << 15;
    settings[i - 2] = (int)value;
  }
  if (!is_valid) {
    fputs("usage: train PLUGIN [STEPS [BATCH [WIDTH]]], each from 2 to 32768\n", stderr);
    return 2;
  }

  Builder builder = {TF_NewGraph(), TF_NewStatus(), 0};
  TF_DeletePluggableDeviceLibraryHandle(TF_LoadPluggableDeviceLibrary(argv[1], builder.status));
  Check(builder.status);

  // One thread for each rank: this ConfigProto sets intra_op_parallelism_threads.
  TF_SessionOptions* options = TF_NewSessionOptions();
  TF_SetConfig(options, "\x10\x01", 2, builder.status);
  TF_Session* session = TF_NewSession(builder.graph, options, builder.status);
  Check(builder.status);
  Train(&builder, session, settings[0], settings[1], settings[2]);

  TF_DeleteSession(session, builder.status);
  TF_DeleteSessionOptions(options);
  TF_DeleteGraph(builder.graph);
  TF_DeleteStatus(builder.status);
  return 0;
}
