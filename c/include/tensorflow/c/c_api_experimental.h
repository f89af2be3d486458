// The less stable part of the C API: checkpoints, debugging, op queries and XLA switches.
// The rules at the top of c_api.h hold here too.

#ifndef TENSORFLOW_C_C_API_EXPERIMENTAL_H_
#define TENSORFLOW_C_C_API_EXPERIMENTAL_H_

#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/eager/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

// ---- XLA switches ----
// Runnel has its own compiler. These settings are remembered for the whole process, and change no
// result. A setter that returns a value returns the previous setting.

TF_CAPI_EXPORT extern void TF_EnableXLACompilation(TF_SessionOptions* options,
                                                   unsigned char enable);
TF_CAPI_EXPORT extern unsigned char TF_SetXlaEnableLazyCompilation(unsigned char enable);
TF_CAPI_EXPORT extern unsigned char TF_SetTfXlaCpuGlobalJit(unsigned char enable);
TF_CAPI_EXPORT extern void TF_SetXlaAutoJitMode(const char* mode);
TF_CAPI_EXPORT extern unsigned char TF_GetXlaAutoJitEnabled(void);
TF_CAPI_EXPORT extern void TF_SetXlaMinClusterSize(int size);
TF_CAPI_EXPORT extern unsigned char TF_GetXlaConstantFoldingDisabled(void);
TF_CAPI_EXPORT extern void TF_SetXlaConstantFoldingDisabled(unsigned char should_enable);

// ---- Protos for clients without a protobuf library ----

// A ConfigProto for TF_SetConfig. The caller deletes it.
TF_CAPI_EXPORT extern TF_Buffer* TF_CreateConfig(unsigned char enable_xla_compilation,
                                                 unsigned char gpu_memory_allow_growth,
                                                 unsigned int num_cpu_devices);

// A RunOptions for TF_SessionRun. The caller deletes it.
TF_CAPI_EXPORT extern TF_Buffer* TF_CreateRunOptions(unsigned char enable_full_trace);

// ---- Debugging ----

// Text for people to read, ending in a NUL that `*len` does not count. The caller calls free().
TF_CAPI_EXPORT extern const char* TF_GraphDebugString(TF_Graph* graph, size_t* len);
TF_CAPI_EXPORT extern char* TF_FunctionDebugString(TF_Function* func, size_t* len);

// Sets TF_INTERNAL with the given message.
TF_CAPI_EXPORT extern void TF_MakeInternalErrorStatus(TF_Status* status, const char* errMsg);

// ---- Queues by naming convention ----

// Runs the operation "fifo_queue_dequeue_<tensor_id>". The caller deletes the result.
TF_CAPI_EXPORT extern TF_Tensor* TF_DequeueNamedTensor(TF_Session* session, int tensor_id,
                                                       TF_Status* status);

// Runs "fifo_queue_enqueue_<tensor_id>" with `tensor` fed to "arg_tensor_enqueue_<tensor_id>".
TF_CAPI_EXPORT extern void TF_EnqueueNamedTensor(TF_Session* session, int tensor_id,
                                                 TF_Tensor* tensor, TF_Status* status);

// ---- Checkpoints ----

typedef struct TF_CheckpointReader TF_CheckpointReader;

// `filename` is the prefix that the checkpoint was saved under, such as
// "model/variables/variables".
TF_CAPI_EXPORT extern TF_CheckpointReader* TF_NewCheckpointReader(const char* filename,
                                                                  TF_Status* status);
TF_CAPI_EXPORT extern void TF_DeleteCheckpointReader(TF_CheckpointReader* reader);

TF_CAPI_EXPORT extern int TF_CheckpointReaderHasTensor(TF_CheckpointReader* reader,
                                                       const char* name);

// The number of tensors, and their names in sorted order. The names belong to the reader.
TF_CAPI_EXPORT extern int TF_CheckpointReaderSize(TF_CheckpointReader* reader);
TF_CAPI_EXPORT extern const char* TF_CheckpointReaderGetVariable(TF_CheckpointReader* reader,
                                                                 int index);

// For a name that the checkpoint lacks, the type is 0 and the rank is -1.
TF_CAPI_EXPORT extern TF_DataType TF_CheckpointReaderGetVariableDataType(
    TF_CheckpointReader* reader, const char* name);
TF_CAPI_EXPORT extern int TF_CheckpointReaderGetVariableNumDims(TF_CheckpointReader* reader,
                                                                const char* name);

// `num_dims` must be the tensor's rank.
TF_CAPI_EXPORT extern void TF_CheckpointReaderGetVariableShape(TF_CheckpointReader* reader,
                                                               const char* name, int64_t* dims,
                                                               int num_dims, TF_Status* status);

// Reads a tensor and verifies its checksum. The caller deletes it.
TF_CAPI_EXPORT extern TF_Tensor* TF_CheckpointReaderGetTensor(TF_CheckpointReader* reader,
                                                              const char* name, TF_Status* status);

// ---- Questions about ops ----

// An op with some of its type attrs.
typedef struct TF_AttrBuilder TF_AttrBuilder;

TF_CAPI_EXPORT extern TF_AttrBuilder* TF_NewAttrBuilder(const char* op_name);
TF_CAPI_EXPORT extern void TF_DeleteAttrBuilder(TF_AttrBuilder* builder);
TF_CAPI_EXPORT extern void TF_AttrBuilderSetType(TF_AttrBuilder* builder, const char* attr_name,
                                                 TF_DataType value);
TF_CAPI_EXPORT extern void TF_AttrBuilderSetTypeList(TF_AttrBuilder* builder, const char* attr_name,
                                                     const TF_DataType* values, int num_values);

// TF_NOT_FOUND unless the op has a kernel for `device_type`, such as "CPU", and allows those types.
TF_CAPI_EXPORT extern void TF_AttrBuilderCheckCanRunOnDevice(TF_AttrBuilder* builder,
                                                             const char* device_type,
                                                             TF_Status* status);

// The attr that holds the length of an op's list argument, such as "N". The string is static.
TF_CAPI_EXPORT extern const char* TF_GetNumberAttrForOpListInput(const char* op_name,
                                                                 int input_index,
                                                                 TF_Status* status);

// Whether the op's signature is marked stateful.
TF_CAPI_EXPORT extern int TF_OpIsStateful(const char* op_type, TF_Status* status);

// ---- The process ----

// Does nothing: the library needs no initialization.
TF_CAPI_EXPORT extern void TF_InitMain(const char* usage, int* argc, char*** argv);

// A TCP port that was free a moment ago. Despite the name, failure returns -1.
TF_CAPI_EXPORT extern int TF_PickUnusedPortOrDie(void);

// ---- Lists of shapes and types ----

// A rank or a dimension of -1 is unknown.
typedef struct TF_ShapeAndType {
  int num_dims;
  int64_t* dims;
  TF_DataType dtype;
} TF_ShapeAndType;

// Owns its items and their dimensions.
typedef struct TF_ShapeAndTypeList {
  int num_items;
  TF_ShapeAndType* items;
} TF_ShapeAndTypeList;

// The items start as scalars of type 0.
TF_CAPI_EXPORT extern TF_ShapeAndTypeList* TF_NewShapeAndTypeList(int num_shapes);
TF_CAPI_EXPORT extern void TF_ShapeAndTypeListSetShape(TF_ShapeAndTypeList* shape_list, int index,
                                                       const int64_t* dims, int num_dims);
TF_CAPI_EXPORT extern void TF_ShapeAndTypeListSetUnknownShape(TF_ShapeAndTypeList* shape_list,
                                                              int index);
TF_CAPI_EXPORT extern void TF_ShapeAndTypeListSetDtype(TF_ShapeAndTypeList* shape_list, int index,
                                                       TF_DataType dtype);
TF_CAPI_EXPORT extern void TF_DeleteShapeAndTypeList(TF_ShapeAndTypeList* shape_list);

// Deletes an array that the library returned, with the lists in it.
TF_CAPI_EXPORT extern void TF_DeleteShapeAndTypeListArray(TF_ShapeAndTypeList** shape_list_array,
                                                          int num_items);

// ---- Graphs and plug-ins ----

// Whether an import fails if a node is colocated with one that the GraphDef lacks. On by default.
TF_CAPI_EXPORT extern void TF_ImportGraphDefOptionsSetValidateColocationConstraints(
    TF_ImportGraphDefOptions* opts, unsigned char enable);

// TF_FinishWhile without its last step: the caller still has to call TF_AbortWhile.
TF_CAPI_EXPORT extern void TF_FinishWhileHelper(const TF_WhileParams* params, TF_Status* status,
                                                TF_Output* outputs);

// Removes a function from the graph's library. TF_INVALID_ARGUMENT if it is not there.
TF_CAPI_EXPORT extern void TF_GraphRemoveFunction(TF_Graph* g, const char* func_name,
                                                  TF_Status* status);

// Like TF_LoadLibrary, and then calls those of SE_InitPlugin, TF_InitGraph and TF_InitKernel that
// the library defines.
TF_CAPI_EXPORT extern TF_Library* TF_LoadPluggableDeviceLibrary(const char* library_filename,
                                                                TF_Status* status);
TF_CAPI_EXPORT extern void TF_DeletePluggableDeviceLibraryHandle(TF_Library* lib_handle);

// ---- Eager execution ----

// A handle to a scalar whose value is a copy of the `len` bytes at `data`.
TF_CAPI_EXPORT extern TFE_TensorHandle* TFE_NewTensorHandleFromScalar(TF_DataType data_type,
                                                                      void* data, size_t len,
                                                                      TF_Status* status);

// Applies the shape rule of `op` to `input_shapes`. `input_tensors` gives the inputs whose values
// are known, and NULL for the others; the array itself and the two arguments after it may be NULL.
// The caller deletes `*output_shapes`.
TF_CAPI_EXPORT extern void TFE_InferShapes(TFE_Op* op, TF_ShapeAndTypeList* input_shapes,
                                           TF_Tensor** input_tensors,
                                           TF_ShapeAndTypeList* input_tensor_as_shapes,
                                           TF_ShapeAndTypeList** input_resource_shapes_and_types,
                                           TF_ShapeAndTypeList** output_shapes,
                                           TF_ShapeAndTypeList*** output_resource_shapes_and_types,
                                           TF_Status* status);

// These need a cluster, and are TF_UNIMPLEMENTED.
TF_CAPI_EXPORT extern TF_Buffer* TFE_GetServerDef(const char* text_proto, TF_Status* status);
TF_CAPI_EXPORT extern void TFE_EnableCollectiveOps(TFE_Context* ctx, const void* proto,
                                                   size_t proto_len, TF_Status* status);
TF_CAPI_EXPORT extern void TFE_AbortCollectiveOps(TFE_Context* ctx, TF_Status* status);
TF_CAPI_EXPORT extern void TFE_CollectiveOpsCheckPeerHealth(TFE_Context* ctx, const char* task,
                                                            int64_t timeout_in_ms,
                                                            TF_Status* status);

#ifdef __cplusplus
}
#endif

#endif  // TENSORFLOW_C_C_API_EXPERIMENTAL_H_
