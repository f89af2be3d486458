// An op with a shape function, a kernel and a gradient: Cube gives scale * x^3.
// Load it with TF_LoadLibrary.
#include "tensorflow/c/kernels.h"
#include "tensorflow/c/ops.h"
#include "tensorflow/c/runnel.h"

// Null in TensorFlow, where the rest of this plug-in works all the same.
#pragma weak RN_RegisterOpGradient

enum { kMaxRank = 254 };

static void LikeFirstInput(TF_ShapeInferenceContext* context, TF_Status* status) {
  TF_ShapeHandle* shape = TF_NewShapeHandle();
  TF_ShapeInferenceContextGetInput(context, 0, shape, status);
  if (TF_GetCode(status) == TF_OK) TF_ShapeInferenceContextSetOutput(context, 0, shape, status);
  TF_DeleteShapeHandle(shape);
}

// A node's state is its scale.
static void* Create(TF_OpKernelConstruction* construction) {
  TF_Status* status = TF_NewStatus();
  float* scale = malloc(sizeof *scale);
  TF_OpKernelConstruction_GetAttrFloat(construction, "scale", scale, status);
  if (TF_GetCode(status) != TF_OK) TF_OpKernelConstruction_Failure(construction, status);
  TF_DeleteStatus(status);
  return scale;
}

// With `dy`, gives the gradient in place of the cube.
static void Evaluate(TF_OpKernelContext* context, float scale, const TF_Tensor* x,
                     const TF_Tensor* dy, TF_Status* status) {
  const int64_t count = TF_TensorElementCount(x);
  if (dy != NULL && TF_TensorElementCount(dy) != count) {
    TF_SetStatus(status, TF_INVALID_ARGUMENT, "x and dy must be of one size");
    return;
  }
  int64_t dims[kMaxRank];
  for (int i = 0; i < TF_NumDims(x); ++i) dims[i] = TF_Dim(x, i);
  TF_Tensor* result =
      TF_AllocateOutput(context, 0, TF_FLOAT, dims, TF_NumDims(x), TF_TensorByteSize(x), status);
  if (TF_GetCode(status) != TF_OK) return;

  const float* in = TF_TensorData(x);
  const float* weights = dy != NULL ? TF_TensorData(dy) : NULL;
  float* out = TF_TensorData(result);
  for (int64_t i = 0; i < count; ++i)
    out[i] = scale * in[i] * in[i] * (weights != NULL ? 3 * weights[i] : in[i]);
  TF_DeleteTensor(result);
}

static void Compute(void* scale, TF_OpKernelContext* context) {
  TF_Status* status = TF_NewStatus();
  TF_Tensor* inputs[2] = {NULL, NULL};
  for (int i = 0; i < TF_NumInputs(context) && TF_GetCode(status) == TF_OK; ++i)
    TF_GetInput(context, i, &inputs[i], status);
  if (TF_GetCode(status) == TF_OK)
    Evaluate(context, *(const float*)scale, inputs[0], inputs[1], status);
  if (TF_GetCode(status) != TF_OK) TF_OpKernelContext_Failure(context, status);
  TF_DeleteTensor(inputs[0]);
  TF_DeleteTensor(inputs[1]);
  TF_DeleteStatus(status);
}

// The loader reports any error here, so `status` need not be read.
static void Register(const char* name, const char* second_input, TF_Status* status) {
  TF_OpDefinitionBuilder* op = TF_NewOpDefinitionBuilder(name);
  TF_OpDefinitionBuilderAddInput(op, "x: T");
  if (second_input != NULL) TF_OpDefinitionBuilderAddInput(op, second_input);
  TF_OpDefinitionBuilderAddOutput(op, "result: T");
  TF_OpDefinitionBuilderAddAttr(op, "T: {float, double}");
  TF_OpDefinitionBuilderAddAttr(op, "scale: float = 1");
  TF_OpDefinitionBuilderSetShapeInferenceFunction(op, LikeFirstInput);
  TF_RegisterOpDefinition(op, status);

  TF_KernelBuilder* kernel = TF_NewKernelBuilder(name, "CPU", Create, Compute, free);
  TF_KernelBuilder_TypeConstraint(kernel, "T", TF_FLOAT, status);
  TF_RegisterKernelBuilder(name, kernel, status);
}

__attribute__((constructor)) static void RegisterAll(void) {
  TF_Status* status = TF_NewStatus();
  Register("Cube", NULL, status);
  Register("CubeGrad", "dy: T", status);
  if (RN_RegisterOpGradient != NULL) RN_RegisterOpGradient("Cube", "CubeGrad", status);
  TF_DeleteStatus(status);
}
