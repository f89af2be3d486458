// The less stable part of the eager API: executors, cancellation, device memory and custom devices.
// The rules at the top of tensorflow/c/c_api.h hold here too.

#ifndef TENSORFLOW_C_EAGER_C_API_EXPERIMENTAL_H_
#define TENSORFLOW_C_EAGER_C_API_EXPERIMENTAL_H_

#include <stdbool.h>

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/eager/c_api.h"
#include "tensorflow/c/eager/monitoring.h"

#ifdef __cplusplus
extern "C" {
#endif

// ---- Contexts ----
// Functions that take a `buf` fill it, and it must be empty.

// Differs between contexts, and is never 0.
TF_CAPI_EXPORT extern uint64_t TFE_GetContextId(TFE_Context* ctx);
// The start that the names of the context's devices share.
TF_CAPI_EXPORT extern void TFE_HostAddressSpace(TFE_Context* ctx, TF_Buffer* buf);
// Raises the number of CPU devices, which are names for the same processors, to `num_cpus`.
// `prefix` is NULL, empty or the host's address space.
TF_CAPI_EXPORT extern void TFE_SetLogicalCpuDevices(TFE_Context* ctx, int num_cpus,
                                                    const char* prefix, TF_Status* status);

// Whether an op that asks for a device that is not there runs on the CPU instead of failing.
TF_CAPI_EXPORT extern void TFE_ContextSetSoftDevicePlacement(TFE_Context* ctx, unsigned char enable,
                                                             TF_Status* status);
// Whether each op's name and device are logged.
TF_CAPI_EXPORT extern void TFE_ContextSetLogDevicePlacement(TFE_Context* ctx, unsigned char enable,
                                                            TF_Status* status);

// These choose among TensorFlow's runtimes. They are accepted, and change nothing.
TF_CAPI_EXPORT extern void TFE_ContextOptionsSetTfrt(TFE_ContextOptions* options, bool use_tfrt);
TF_CAPI_EXPORT extern void TFE_ContextSetRunEagerOpAsFunction(TFE_Context* ctx,
                                                              unsigned char enable,
                                                              TF_Status* status);
TF_CAPI_EXPORT extern void TFE_ContextSetJitCompileRewrite(TFE_Context* ctx, unsigned char enable,
                                                           TF_Status* status);

// Other names for TFE_ContextEnableRunMetadata and TFE_ContextDisableRunMetadata.
TF_CAPI_EXPORT extern void TFE_ContextEnableGraphCollection(TFE_Context* ctx);
TF_CAPI_EXPORT extern void TFE_ContextDisableGraphCollection(TFE_Context* ctx);
// The names of the ops and functions in the context's cache, separated by ", ".
TF_CAPI_EXPORT extern void TFE_GetExecutedOpNames(TFE_Context* ctx, TF_Buffer* buf,
                                                  TF_Status* status);

// TF_NOT_FOUND if the context has no such function. The caller deletes a TF_Function.
TF_CAPI_EXPORT extern TF_Function* TFE_ContextGetFunction(TFE_Context* ctx, const char* name,
                                                          TF_Status* status);
TF_CAPI_EXPORT extern void TFE_ContextGetFunctionDef(TFE_Context* ctx, const char* function_name,
                                                     TF_Buffer* buf, TF_Status* status);
// Always an empty GraphDebugInfo.
TF_CAPI_EXPORT extern void TFE_ContextGetGraphDebugInfo(TFE_Context* ctx, const char* function_name,
                                                        TF_Buffer* buf, TF_Status* status);

// ---- Executors ----

// Says whether a thread's ops are asynchronous (see TFE_ContextOptionsSetAsync), and if so holds
// their first error. Either way an op has finished when TFE_Execute returns.
typedef struct TFE_Executor TFE_Executor;

// The last two arguments concern remote devices, and are ignored.
TF_CAPI_EXPORT extern TFE_Executor* TFE_NewExecutor(bool is_async, bool enable_streaming_enqueue,
                                                    int in_flight_nodes_limit);
TF_CAPI_EXPORT extern void TFE_DeleteExecutor(TFE_Executor* executor);
TF_CAPI_EXPORT extern bool TFE_ExecutorIsAsync(TFE_Executor* executor);
// Reports the executor's error.
TF_CAPI_EXPORT extern void TFE_ExecutorWaitForAllPendingNodes(TFE_Executor* executor,
                                                              TF_Status* status);
// Lets ops execute again. The outputs of the op that failed keep their error.
TF_CAPI_EXPORT extern void TFE_ExecutorClearError(TFE_Executor* executor);

// The executor of the calling thread. The caller deletes what it passes, and what it gets.
TF_CAPI_EXPORT extern void TFE_ContextSetExecutorForThread(TFE_Context* ctx,
                                                           TFE_Executor* executor);
TF_CAPI_EXPORT extern TFE_Executor* TFE_ContextGetExecutorForThread(TFE_Context* ctx);
// Reports an error of any of the context's executors, and clears them all.
TF_CAPI_EXPORT extern void TFE_ContextAsyncWait(TFE_Context* ctx, TF_Status* status);

// ---- Cancellation ----

// Thread-safe. It can be cancelled once, and deleting it cancels it.
typedef struct TFE_CancellationManager TFE_CancellationManager;
typedef int64_t TFE_CancellationToken;
typedef struct TFE_CancelCallback {
  void (*callback)(void* context);
  void* context;
} TFE_CancelCallback;

TF_CAPI_EXPORT extern TFE_CancellationManager* TFE_NewCancellationManager(void);
TF_CAPI_EXPORT extern void TFE_DeleteCancellationManager(TFE_CancellationManager* manager);
// Calls the registered callbacks. It is "cancelling" until they have returned, then "cancelled".
TF_CAPI_EXPORT extern void TFE_CancellationManagerStartCancel(TFE_CancellationManager* manager);
TF_CAPI_EXPORT extern bool TFE_CancellationManagerIsCancelling(TFE_CancellationManager* manager);
TF_CAPI_EXPORT extern bool TFE_CancellationManagerIsCancelled(TFE_CancellationManager* manager);

// Each callback needs a token of its own. The three functions after this one return false once
// cancelling has begun.
TF_CAPI_EXPORT extern TFE_CancellationToken TFE_CancellationManagerGetToken(
    TFE_CancellationManager* manager);
TF_CAPI_EXPORT extern bool TFE_CancellationManagerRegisterCallback(
    TFE_CancellationManager* manager, TFE_CancellationToken token,
    const TFE_CancelCallback* callback, const char* callback_name);
// Waits for callbacks that are under way, so a callback must not call it.
TF_CAPI_EXPORT extern bool TFE_CancellationManagerDeregisterCallback(
    TFE_CancellationManager* manager, TFE_CancellationToken token);
// Does not wait.
TF_CAPI_EXPORT extern bool TFE_CancellationManagerTryDeregisterCallback(
    TFE_CancellationManager* manager, TFE_CancellationToken token);

// Cancelling `manager` stops the op with TF_CANCELLED. It must outlive the op's execution.
TF_CAPI_EXPORT extern void TFE_OpSetCancellationManager(TFE_Op* op,
                                                        TFE_CancellationManager* manager,
                                                        TF_Status* status);

// ---- Ops ----

// Makes an op like a new one. `raw_device_name` may be NULL.
TF_CAPI_EXPORT extern void TFE_OpReset(TFE_Op* op_to_reset, const char* op_or_function_name,
                                       const char* raw_device_name, TF_Status* status);
// `proto` is a serialized AttrValue.
TF_CAPI_EXPORT extern void TFE_OpSetAttrValueProto(const TFE_Op* op, const char* attr_name,
                                                   const void* proto, size_t proto_len,
                                                   TF_Status* status);

// A view of an op's attrs, set or inferred, that lives as long as the op.
typedef struct TFE_OpAttrs TFE_OpAttrs;

TF_CAPI_EXPORT extern const TFE_OpAttrs* TFE_OpGetAttrs(const TFE_Op* op);
// Adds those that `op` does not have.
TF_CAPI_EXPORT extern void TFE_OpAddAttrs(TFE_Op* op, const TFE_OpAttrs* attrs);
// As a NameAttrList.
TF_CAPI_EXPORT extern void TFE_OpAttrsSerialize(const TFE_OpAttrs* attrs, TF_Buffer* buf,
                                                TF_Status* status);

// ---- Tensor handles ----

// An uninitialized tensor, or one of empty strings, to fill and then make a handle of.
TF_CAPI_EXPORT extern TF_Tensor* TFE_AllocateHostTensor(TFE_Context* ctx, TF_DataType dtype,
                                                        const int64_t* dims, int num_dims,
                                                        TF_Status* status);
// The same as TFE_NewTensorHandle.
TF_CAPI_EXPORT extern TFE_TensorHandle* TFE_NewTensorHandleFromTensor(TFE_Context* ctx,
                                                                      TF_Tensor* t,
                                                                      TF_Status* status);
// Takes over `data` as TF_NewTensor does. `deallocator` is called once, even on failure. A device's
// memory is copied, and released at once.
TF_CAPI_EXPORT extern TFE_TensorHandle* TFE_NewTensorHandleFromDeviceMemory(
    TFE_Context* ctx, const char* device_name, TF_DataType dtype, const int64_t* dims, int num_dims,
    void* data, size_t len, void (*deallocator)(void* data, size_t len, void* arg),
    void* deallocator_arg, TF_Status* status);

// The tensor's memory, without a copy, valid while `h` lives. Do not write to it: other tensors and
// variables may share it. For a custom device's tensor, the `data` that it was made with.
TF_CAPI_EXPORT extern void* TFE_TensorHandleDevicePointer(TFE_TensorHandle* h, TF_Status* status);
TF_CAPI_EXPORT extern size_t TFE_TensorHandleDeviceMemorySize(TFE_TensorHandle* h,
                                                              TF_Status* status);

// The last two parts of the device's name, such as "CPU" and 0.
TF_CAPI_EXPORT extern const char* TFE_TensorHandleDeviceType(TFE_TensorHandle* h,
                                                             TF_Status* status);
TF_CAPI_EXPORT extern int TFE_TensorHandleDeviceID(TFE_TensorHandle* h, TF_Status* status);
// Reports the error of the asynchronous op that should have made the tensor.
TF_CAPI_EXPORT extern void TFE_TensorHandleGetStatus(TFE_TensorHandle* h, TF_Status* status);

// ---- Custom devices ----

#define TFE_CUSTOM_DEVICE_VERSION 4

// Gives a member a default in C++. In C, set every member.
#ifdef __cplusplus
#define TFE_MEMBER_DEFAULT(value) = value
#else
#define TFE_MEMBER_DEFAULT(value)
#endif

// A device that the client implements. An op goes to it if it asks for it by its whole name, or if
// it has inputs there. The callbacks return new references, and may use the API themselves.
typedef struct TFE_CustomDevice {
  int version TFE_MEMBER_DEFAULT(TFE_CUSTOM_DEVICE_VERSION);
  TFE_TensorHandle* (*copy_tensor_to_device)(TFE_Context* context, TFE_TensorHandle* tensor,
                                             TF_Status* status, void* device_info);
  TFE_TensorHandle* (*copy_tensor_from_device)(TFE_Context* context, TFE_TensorHandle* tensor,
                                               const char* target_device_name, TF_Status* status,
                                               void* device_info);
  // Stands in for TFE_Execute. The inputs may be on any device.
  void (*execute)(const TFE_Op* op, int* num_outputs, TFE_TensorHandle** outputs, TF_Status* status,
                  void* device_info);
  void (*delete_device)(void* device_info);
  // Optional: serves TFE_CreatePackedTensorHandle.
  TFE_TensorHandle* (*pack)(TFE_Context* context, TFE_TensorHandle** handles, int num_handles,
                            TF_Status* status, void* device_info)TFE_MEMBER_DEFAULT(nullptr);
  // Optional: false lets an op with inputs on this device run on the CPU, on copies of them.
  bool (*shall_pin_to_this_device)(const TFE_Op* op, TF_Status* status) TFE_MEMBER_DEFAULT(nullptr);
} TFE_CustomDevice;

// `device_name` is whole and new, such as "/job:localhost/replica:0/task:0/device:LOG:0".
// `delete_device` is called when the context is deleted, or at once if the name is refused.
TF_CAPI_EXPORT extern void TFE_RegisterCustomDevice(TFE_Context* ctx, TFE_CustomDevice device,
                                                    const char* device_name, void* device_info,
                                                    TF_Status* status);
TF_CAPI_EXPORT extern bool TFE_IsCustomDevice(TFE_Context* ctx, const char* device_name);

// What the library needs to know of a custom device's tensor.
typedef struct TFE_CustomDeviceTensorHandleMethods {
  int version TFE_MEMBER_DEFAULT(TFE_CUSTOM_DEVICE_VERSION);
  int (*num_dims)(void* data, TF_Status* status);
  int64_t (*dim)(void* data, int dim_index, TF_Status* status);
  void (*deallocator)(void* data);
  // Optional, and not called: only Python prints tensors.
  TF_Buffer* (*summarize)(void* data, TF_Status* status)TFE_MEMBER_DEFAULT(nullptr);
} TFE_CustomDeviceTensorHandle;

// Takes over `data`, the client's representation of a tensor on its device.
TF_CAPI_EXPORT extern TFE_TensorHandle* TFE_NewCustomDeviceTensorHandle(
    TFE_Context* ctx, const char* device_name, TF_DataType dtype, void* data,
    TFE_CustomDeviceTensorHandle methods, TF_Status* status);
// Calls `pack` of the first custom device among the handles. Without one it is TF_UNIMPLEMENTED.
TF_CAPI_EXPORT extern TFE_TensorHandle* TFE_CreatePackedTensorHandle(TFE_Context* ctx,
                                                                     TFE_TensorHandle** handles,
                                                                     int* num_handles,
                                                                     TF_Status* status);

// ---- Clusters ----
// Runnel has no distributed runtime. These exist so that bindings link, and are TF_UNIMPLEMENTED.

TF_CAPI_EXPORT extern void TFE_ContextUpdateServerDef(TFE_Context* ctx, int keep_alive_secs,
                                                      const void* proto, size_t proto_len,
                                                      TF_Status* status);
TF_CAPI_EXPORT extern void TFE_ContextUpdateServerDefWithTimeout(
    TFE_Context* ctx, int keep_alive_secs, const void* proto, size_t proto_len,
    int64_t init_timeout_in_ms, TF_Status* status);
TF_CAPI_EXPORT extern void TFE_ContextSetServerDefWithTimeout(TFE_Context* ctx, int keep_alive_secs,
                                                              const void* proto, size_t proto_len,
                                                              int64_t init_timeout_in_ms,
                                                              TF_Status* status,
                                                              bool clear_existing_contexts);
TF_CAPI_EXPORT extern void TFE_ContextSetServerDefWithTimeoutAndRetries(
    TFE_Context* ctx, int keep_alive_secs, const void* proto, size_t proto_len,
    int64_t init_timeout_in_ms, int retries, TF_Status* status, bool clear_existing_contexts);
TF_CAPI_EXPORT extern void TFE_InitializeLocalOnlyContext(TFE_Context* ctx, int keep_alive_secs,
                                                          const void* proto, size_t proto_len,
                                                          TF_Status* status);
TF_CAPI_EXPORT extern bool TFE_ContextCheckAlive(TFE_Context* ctx, const char* worker_name,
                                                 TF_Status* status);
TF_CAPI_EXPORT extern void TFE_InsertConfigKeyValue(TFE_Context* ctx, const char* key,
                                                    const char* value, TF_Status* status);
TF_CAPI_EXPORT extern void TFE_GetConfigKeyValue(TFE_Context* ctx, const char* key,
                                                 int64_t timeout_in_ms, TF_Buffer* value_buf,
                                                 TF_Status* status);
TF_CAPI_EXPORT extern void TFE_DeleteConfigKeyValue(TFE_Context* ctx, const char* key,
                                                    TF_Status* status);
TF_CAPI_EXPORT extern void TFE_ReportErrorToCluster(TFE_Context* ctx, int error_code,
                                                    const char* error_message, TF_Status* status);
TF_CAPI_EXPORT extern void TFE_GetTaskStates(TFE_Context* ctx, const TF_Buffer* tasks, void* states,
                                             TF_Status* status);
TF_CAPI_EXPORT extern void TFE_WaitAtBarrier(TFE_Context* ctx, const char* barrier_id,
                                             int64_t barrier_timeout_in_ms, TF_Status* status);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // TENSORFLOW_C_EAGER_C_API_EXPERIMENTAL_H_
