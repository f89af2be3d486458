// One way to apply ops, whether they execute at once or are traced into a function.
// The rules at the top of tensorflow/c/c_api.h hold here too. Nothing here is thread-safe.

#ifndef TENSORFLOW_C_EAGER_C_API_UNIFIED_EXPERIMENTAL_H_
#define TENSORFLOW_C_EAGER_C_API_UNIFIED_EXPERIMENTAL_H_

#include "tensorflow/c/eager/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

// Either an eager context or a function that is being traced.
typedef struct TF_ExecutionContext TF_ExecutionContext;
// Either an eager tensor or a value within a traced function.
typedef struct TF_AbstractTensor TF_AbstractTensor;
typedef struct TF_AbstractOp TF_AbstractOp;
typedef struct TF_AbstractFunction TF_AbstractFunction;
// Holds tensors without owning them.
typedef struct TF_OutputList TF_OutputList;

// -1 is an unknown rank or size.
typedef struct TF_Shape {
  int num_dims;
  int64_t* dim_sizes;
} TF_Shape;

// ---- Contexts ----

TF_CAPI_EXPORT extern TF_ExecutionContext* TF_NewEagerExecutionContext(TFE_ContextOptions* options,
                                                                       TF_Status* status);
// Starts tracing a function.
TF_CAPI_EXPORT extern TF_ExecutionContext* TF_CreateFunction(const char* fn_name,
                                                             TF_Status* status);
TF_CAPI_EXPORT extern void TF_DeleteExecutionContext(TF_ExecutionContext* ctx);
// Accepts "graphdef" and "mlir", which trace alike.
TF_CAPI_EXPORT extern void TF_SetTracingImplementation(const char* name, TF_Status* status);

// ---- Ops ----

TF_CAPI_EXPORT extern TF_AbstractOp* TF_NewAbstractOp(TF_ExecutionContext* ctx);
TF_CAPI_EXPORT extern void TF_DeleteAbstractOp(TF_AbstractOp* op);
// Names an op, or a function that is registered with the context. Call it first, and once.
TF_CAPI_EXPORT extern void TF_AbstractOpSetOpType(TF_AbstractOp* op, const char* op_type,
                                                  TF_Status* status);
// Optional, and at most once: what the traced node's name starts with.
TF_CAPI_EXPORT extern void TF_AbstractOpSetOpName(TF_AbstractOp* op, const char* op_name,
                                                  TF_Status* status);
// The attrs that give the types of inputs need not be set.
TF_CAPI_EXPORT extern void TF_AbstractOpSetAttrType(TF_AbstractOp* op, const char* attr_name,
                                                    TF_DataType value, TF_Status* status);

// The inputs must be of the op's context. Replaces the contents of `outputs` with new tensors,
// each of which the caller deletes.
TF_CAPI_EXPORT extern void TF_ExecuteOperation(TF_AbstractOp* op, int num_inputs,
                                               TF_AbstractTensor* const* inputs,
                                               TF_OutputList* outputs, TF_Status* status);
TF_CAPI_EXPORT extern void TF_DeleteAbstractTensor(TF_AbstractTensor* tensor);

TF_CAPI_EXPORT extern TF_OutputList* TF_NewOutputList(void);
TF_CAPI_EXPORT extern void TF_DeleteOutputList(TF_OutputList* list);
// Makes room for an op's outputs: executing it fails if it has more.
TF_CAPI_EXPORT extern void TF_OutputListSetNumOutputs(TF_OutputList* list, int num_outputs,
                                                      TF_Status* status);
TF_CAPI_EXPORT extern int TF_OutputListNumOutputs(TF_OutputList* list);
// NULL if there is no such element.
TF_CAPI_EXPORT extern TF_AbstractTensor* TF_OutputListGet(TF_OutputList* list, int index);
TF_CAPI_EXPORT extern void TF_OutputListPushBack(TF_OutputList* list, TF_AbstractTensor* tensor,
                                                 TF_Status* status);

// ---- For traced functions only; otherwise TF_INVALID_ARGUMENT ----

// Adds the function's next input. The caller deletes the result.
TF_CAPI_EXPORT extern TF_AbstractTensor* TF_AddFunctionParameter(TF_ExecutionContext* ctx,
                                                                 TF_DataType dtype, TF_Shape shape,
                                                                 TF_Status* status);
// Ends the tracing, and deletes `ctx` even if it fails. `outputs` are the function's results.
TF_CAPI_EXPORT extern TF_AbstractFunction* TF_FinalizeFunction(TF_ExecutionContext* ctx,
                                                               TF_OutputList* outputs,
                                                               TF_Status* status);

// ---- Finished functions ----

// Lets the context's ops call the function, and those that were registered while it was traced.
TF_CAPI_EXPORT extern void TF_ExecutionContextRegisterFunction(TF_ExecutionContext* ctx,
                                                               TF_AbstractFunction* function,
                                                               TF_Status* status);
TF_CAPI_EXPORT extern void TF_DeleteAbstractFunction(TF_AbstractFunction* function);

// ---- For eager contexts and tensors only; otherwise TF_INVALID_ARGUMENT ----

// Takes over the caller's reference to `handle`.
TF_CAPI_EXPORT extern TF_AbstractTensor* TF_CreateAbstractTensorFromEagerTensor(
    TFE_TensorHandle* handle, TF_Status* status);
// These results belong to the argument: do not delete them.
TF_CAPI_EXPORT extern TFE_TensorHandle* TF_AbstractTensorGetEagerTensor(TF_AbstractTensor* tensor,
                                                                        TF_Status* status);
TF_CAPI_EXPORT extern TFE_Context* TF_ExecutionContextGetTFEContext(TF_ExecutionContext* ctx,
                                                                    TF_Status* status);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // TENSORFLOW_C_EAGER_C_API_UNIFIED_EXPERIMENTAL_H_
