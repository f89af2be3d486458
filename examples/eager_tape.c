// Fits the line y = 3x - 1 by gradient descent, executing each op eagerly under a gradient tape.
// Exits with 0 if it finds the line.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tensorflow/c/eager/c_api.h"
#include "tensorflow/c/runnel.h"

enum { kNumPoints = 4, kNumSteps = 200, kMaxHandles = 32 };

static TF_Status* status;
static TFE_Context* context;

// Every handle goes on this stack, so that a step can delete what it made in one go.
static TFE_TensorHandle* handles[kMaxHandles];
static int num_handles;

static void Check(void) {
  if (TF_GetCode(status) == TF_OK) return;
  fprintf(stderr, "%s\n", TF_Message(status));
  exit(EXIT_FAILURE);
}

static TFE_TensorHandle* Keep(TFE_TensorHandle* handle) {
  Check();
  return handles[num_handles++] = handle;
}

static void DeleteHandlesFrom(int first) {
  while (num_handles > first) TFE_DeleteTensorHandle(handles[--num_handles]);
}

static TFE_TensorHandle* Vector(const float* values, int64_t length) {
  TF_Tensor* tensor = TF_AllocateTensor(TF_FLOAT, &length, 1, length * sizeof(float));
  memcpy(TF_TensorData(tensor), values, TF_TensorByteSize(tensor));
  TFE_TensorHandle* handle = Keep(TFE_NewTensorHandle(tensor, status));
  TF_DeleteTensor(tensor);
  return handle;
}

static float FirstValue(TFE_TensorHandle* handle) {
  TF_Tensor* tensor = TFE_TensorHandleResolve(handle, status);
  Check();
  const float value = *(const float*)TF_TensorData(tensor);
  TF_DeleteTensor(tensor);
  return value;
}

// An op with up to two inputs. Its type attrs follow from them.
static TFE_Op* NewOp(const char* name, TFE_TensorHandle* a, TFE_TensorHandle* b) {
  TFE_Op* op = TFE_NewOp(context, name, status);
  Check();
  if (a != NULL) TFE_OpAddInput(op, a, status);
  if (b != NULL) TFE_OpAddInput(op, b, status);
  return op;
}

// Executes and deletes an op. Returns its output, or NULL if it has none.
static TFE_TensorHandle* Execute(TFE_Op* op) {
  TFE_TensorHandle* output = NULL;
  int count = 1;
  TFE_Execute(op, &output, &count, status);
  TFE_DeleteOp(op);
  return Keep(output);
}

static TFE_TensorHandle* Apply(const char* name, TFE_TensorHandle* a, TFE_TensorHandle* b) {
  return Execute(NewOp(name, a, b));
}

static TFE_TensorHandle* NewVariable(const char* name, float value) {
  const int64_t length = 1;
  TFE_Op* op = NewOp("VarHandleOp", NULL, NULL);
  TFE_OpSetAttrType(op, "dtype", TF_FLOAT);
  TFE_OpSetAttrShape(op, "shape", &length, 1, status);
  TFE_OpSetAttrString(op, "shared_name", name, strlen(name));
  TFE_TensorHandle* variable = Execute(op);
  Apply("AssignVariableOp", variable, Vector(&value, length));
  return variable;
}

static TFE_TensorHandle* Read(TFE_TensorHandle* variable) {
  TFE_Op* op = NewOp("ReadVariableOp", variable, NULL);
  TFE_OpSetAttrType(op, "dtype", TF_FLOAT);
  return Execute(op);
}

// `line` is the variables for the slope and the intercept.
static void TrainStep(TFE_TensorHandle* line[2], TFE_TensorHandle* x, TFE_TensorHandle* y) {
  const int first = num_handles;
  RN_Tape* tape = RN_NewTape(context, status);
  for (int i = 0; i < 2; ++i) RN_TapeWatch(tape, line[i], status);
  TFE_TensorHandle* guess = Apply("AddV2", Apply("Mul", Read(line[0]), x), Read(line[1]));
  TFE_TensorHandle* loss = Apply("SquaredDifference", guess, y);
  TFE_TensorHandle* gradients[2];
  RN_TapeGradients(tape, &loss, 1, line, 2, NULL, gradients, status);
  RN_DeleteTape(tape);

  const float rate = 0.04F;
  for (int i = 0; i < 2; ++i) {
    TFE_TensorHandle* gradient = Keep(gradients[i]);
    Apply("AssignSubVariableOp", line[i], Apply("Mul", gradient, Vector(&rate, 1)));
  }
  DeleteHandlesFrom(first);
}

int main(void) {
  status = TF_NewStatus();
  TFE_ContextOptions* options = TFE_NewContextOptions();
  context = TFE_NewContext(options, status);
  TFE_DeleteContextOptions(options);
  Check();

  TFE_TensorHandle* x = Vector((const float[]){0, 1, 2, 3}, kNumPoints);
  TFE_TensorHandle* y = Vector((const float[]){-1, 2, 5, 8}, kNumPoints);
  TFE_TensorHandle* line[2] = {NewVariable("slope", 0), NewVariable("intercept", 0)};
  for (int step = 0; step < kNumSteps; ++step) TrainStep(line, x, y);
  const float slope = FirstValue(Read(line[0]));
  const float intercept = FirstValue(Read(line[1]));
  printf("y = %.3fx %+.3f\n", slope, intercept);

  DeleteHandlesFrom(0);
  TFE_DeleteContext(context);
  TF_DeleteStatus(status);
  return fabsf(slope - 3) < 1e-3F && fabsf(intercept + 1) < 1e-3F ? EXIT_SUCCESS : EXIT_FAILURE;
}
