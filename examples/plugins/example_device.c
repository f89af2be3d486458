// Two devices of the type EXAMPLE, with kernels for Relu and AssignAddVariableOp. Their memory is
// the host's, under addresses that the host cannot use, and their streams do all work at once.
// Load it with TF_LoadPluggableDeviceLibrary.
#include <stdlib.h>
#include <string.h>

#include "tensorflow/c/kernels_experimental.h"

// The signatures are given, and a device that never waits needs few of their parameters.
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters, performance-no-int-to-ptr)

enum { kNumDevices = 2, kMemoryBytes = 256 << 20, kMaxRank = 254 };

// ---- Memory ----

static const uintptr_t kDeviceBit = (uintptr_t)1 << 60;

static void* OnHost(const void* address) { return (void*)((uintptr_t)address & ~kDeviceBit); }

static void* HostAllocate(const SP_Device* device, uint64_t size) {
  return size <= kMemoryBytes ? aligned_alloc(256, (size + 255) / 256 * 256) : NULL;
}

static void HostDeallocate(const SP_Device* device, void* memory) { free(memory); }

static void Allocate(const SP_Device* device, uint64_t size, int64_t space,
                     SP_DeviceMemoryBase* memory) {
  const uintptr_t address = (uintptr_t)HostAllocate(device, size);
  memory->struct_size = SP_DEVICE_MEMORY_BASE_STRUCT_SIZE;
  memory->opaque = address != 0 ? (void*)(address | kDeviceBit) : NULL;
  memory->size = size;
}

static void Deallocate(const SP_Device* device, SP_DeviceMemoryBase* memory) {
  free(OnHost(memory->opaque));
}

static TF_Bool GetStats(const SP_Device* device, SP_AllocatorStats* stats) { return false; }

static TF_Bool GetUsage(const SP_Device* device, int64_t* free_bytes, int64_t* total_bytes) {
  *free_bytes = *total_bytes = kMemoryBytes;
  return true;
}

static void ToHostNow(const SP_Device* device, void* to, const SP_DeviceMemoryBase* from,
                      uint64_t size, TF_Status* status) {
  memcpy(to, OnHost(from->opaque), size);
}

static void FromHostNow(const SP_Device* device, SP_DeviceMemoryBase* to, const void* from,
                        uint64_t size, TF_Status* status) {
  memcpy(OnHost(to->opaque), from, size);
}

static void ToHost(const SP_Device* device, SP_Stream stream, void* to,
                   const SP_DeviceMemoryBase* from, uint64_t size, TF_Status* status) {
  ToHostNow(device, to, from, size, status);
}

static void FromHost(const SP_Device* device, SP_Stream stream, SP_DeviceMemoryBase* to,
                     const void* from, uint64_t size, TF_Status* status) {
  FromHostNow(device, to, from, size, status);
}

static void Within(const SP_Device* device, SP_Stream stream, SP_DeviceMemoryBase* to,
                   const SP_DeviceMemoryBase* from, uint64_t size, TF_Status* status) {
  FromHostNow(device, to, OnHost(from->opaque), size, status);
}

static void Fill8(const SP_Device* device, SP_Stream stream, SP_DeviceMemoryBase* memory,
                  uint8_t pattern, uint64_t size, TF_Status* status) {
  memset(OnHost(memory->opaque), pattern, size);
}

static void Fill32(const SP_Device* device, SP_Stream stream, SP_DeviceMemoryBase* memory,
                   uint32_t pattern, uint64_t size, TF_Status* status) {
  uint32_t* words = OnHost(memory->opaque);
  for (uint64_t i = 0; i < size / sizeof pattern; ++i) words[i] = pattern;
}

static void Zero(const SP_Device* device, SP_Stream stream, SP_DeviceMemoryBase* memory,
                 uint64_t size, TF_Status* status) {
  Fill8(device, stream, memory, 0, size, status);
}

// ---- Streams, events and timers, of which a real device would make more ----

static void CreateStream(const SP_Device* device, SP_Stream* stream, TF_Status* status) {
  *stream = malloc(1);
}
static void DestroyStream(const SP_Device* device, SP_Stream stream) { free(stream); }
static void Depend(const SP_Device* device, SP_Stream stream, SP_Stream other, TF_Status* status) {}
static void CheckStream(const SP_Device* device, SP_Stream stream, TF_Status* status) {}
static void WaitForAll(const SP_Device* device, TF_Status* status) {}

static void CreateEvent(const SP_Device* device, SP_Event* event, TF_Status* status) {
  *event = malloc(1);
}
static void DestroyEvent(const SP_Device* device, SP_Event event) { free(event); }
static SE_EventStatus PollEvent(const SP_Device* device, SP_Event event) {
  return SE_EVENT_COMPLETE;
}
static void UseEvent(const SP_Device* device, SP_Stream stream, SP_Event event, TF_Status* status) {
}
static void WaitForEvent(const SP_Device* device, SP_Event event, TF_Status* status) {}

static void CreateTimer(const SP_Device* device, SP_Timer* timer, TF_Status* status) {}
static void DestroyTimer(const SP_Device* device, SP_Timer timer) {}
static void UseTimer(const SP_Device* device, SP_Stream stream, SP_Timer timer, TF_Status* status) {
}
static uint64_t ReadTimer(SP_Timer timer) { return 0; }

static TF_Bool CallBack(const SP_Device* device, SP_Stream stream, SE_StatusCallbackFn callback,
                        void* argument) {
  TF_Status* status = TF_NewStatus();
  callback(argument, status);
  TF_DeleteStatus(status);
  return true;
}

// ---- The platform ----

static void CountDevices(const SP_Platform* platform, int* count, TF_Status* status) {
  *count = kNumDevices;
}

static void CreateDevice(const SP_Platform* platform, SE_CreateDeviceParams* params,
                         TF_Status* status) {
  *params->device = (SP_Device){
      .struct_size = SP_DEVICE_STRUCT_SIZE, .ordinal = params->ordinal, .hardware_name = "example"};
}

static void CreateDeviceFns(const SP_Platform* platform, SE_CreateDeviceFnsParams* params,
                            TF_Status* status) {
  *params->device_fns = (SP_DeviceFns){.struct_size = SP_DEVICE_FNS_STRUCT_SIZE};
}

static void CreateTimerFns(const SP_Platform* platform, SP_TimerFns* timer, TF_Status* status) {
  *timer = (SP_TimerFns){.struct_size = SP_TIMER_FNS_STRUCT_SIZE, .nanoseconds = ReadTimer};
}

static void CreateExecutor(const SP_Platform* platform, SE_CreateStreamExecutorParams* params,
                           TF_Status* status) {
  *params->stream_executor = (SP_StreamExecutor){
      .struct_size = SP_STREAMEXECUTOR_STRUCT_SIZE,
      .allocate = Allocate,
      .deallocate = Deallocate,
      .host_memory_allocate = HostAllocate,
      .host_memory_deallocate = HostDeallocate,
      .get_allocator_stats = GetStats,
      .device_memory_usage = GetUsage,
      .create_stream = CreateStream,
      .destroy_stream = DestroyStream,
      .create_stream_dependency = Depend,
      .get_stream_status = CheckStream,
      .create_event = CreateEvent,
      .destroy_event = DestroyEvent,
      .get_event_status = PollEvent,
      .record_event = UseEvent,
      .wait_for_event = UseEvent,
      .create_timer = CreateTimer,
      .destroy_timer = DestroyTimer,
      .start_timer = UseTimer,
      .stop_timer = UseTimer,
      .memcpy_dtoh = ToHost,
      .memcpy_htod = FromHost,
      .memcpy_dtod = Within,
      .sync_memcpy_dtoh = ToHostNow,
      .sync_memcpy_htod = FromHostNow,
      .block_host_for_event = WaitForEvent,
      .synchronize_all_activity = WaitForAll,
      .mem_zero = Zero,
      .memset = Fill8,
      .memset32 = Fill32,
      .host_callback = CallBack,
  };
}

static void DestroyDevice(const SP_Platform* platform, SP_Device* device) {}
static void DestroyDeviceFns(const SP_Platform* platform, SP_DeviceFns* functions) {}
static void DestroyTimerFns(const SP_Platform* platform, SP_TimerFns* functions) {}
static void DestroyExecutor(const SP_Platform* platform, SP_StreamExecutor* executor) {}
static void DestroyPlatform(SP_Platform* platform) {}
static void DestroyPlatformFns(SP_PlatformFns* functions) {}

void SE_InitPlugin(SE_PlatformRegistrationParams* params, TF_Status* status) {
  params->struct_size = SE_PLATFORM_REGISTRATION_PARAMS_STRUCT_SIZE;
  *params->platform = (SP_Platform){
      .struct_size = SP_PLATFORM_STRUCT_SIZE, .name = "EXAMPLE_PLATFORM", .type = "EXAMPLE"};
  *params->platform_fns = (SP_PlatformFns){
      .struct_size = SP_PLATFORM_FNS_STRUCT_SIZE,
      .get_device_count = CountDevices,
      .create_device = CreateDevice,
      .destroy_device = DestroyDevice,
      .create_device_fns = CreateDeviceFns,
      .destroy_device_fns = DestroyDeviceFns,
      .create_stream_executor = CreateExecutor,
      .destroy_stream_executor = DestroyExecutor,
      .create_timer_fns = CreateTimerFns,
      .destroy_timer_fns = DestroyTimerFns,
  };
  params->destroy_platform = DestroyPlatform;
  params->destroy_platform_fns = DestroyPlatformFns;
}

// ---- Kernels. A real one would put its work into TF_GetStream. ----

static void Finish(TF_OpKernelContext* context, TF_Status* status) {
  if (TF_GetCode(status) != TF_OK) TF_OpKernelContext_Failure(context, status);
  TF_DeleteStatus(status);
}

static void Relu(void* state, TF_OpKernelContext* context) {
  TF_Status* status = TF_NewStatus();
  TF_Tensor* x = NULL;
  TF_Tensor* y = NULL;
  TF_GetInput(context, 0, &x, status);
  if (TF_GetCode(status) == TF_OK) {
    int64_t dims[kMaxRank];
    for (int i = 0; i < TF_NumDims(x); ++i) dims[i] = TF_Dim(x, i);
    y = TF_AllocateOutput(context, 0, TF_FLOAT, dims, TF_NumDims(x), TF_TensorByteSize(x), status);
  }
  if (TF_GetCode(status) == TF_OK) {
    const float* in = OnHost(TF_TensorData(x));
    float* out = OnHost(TF_TensorData(y));
    for (int64_t i = 0; i < TF_TensorElementCount(x); ++i) out[i] = in[i] < 0 ? 0 : in[i];
  }
  TF_DeleteTensor(x);
  TF_DeleteTensor(y);
  Finish(context, status);
}

static void CopyTensor(TF_OpKernelContext* context, TF_Tensor* from, TF_Tensor* to) {
  memcpy(OnHost(TF_TensorData(to)), OnHost(TF_TensorData(from)), TF_TensorByteSize(from));
  TF_DeleteTensor(from);
  TF_DeleteTensor(to);
}

static void AddTo(TF_OpKernelContext* context, TF_Tensor* variable, TF_Tensor* value, int kind) {
  float* sums = OnHost(TF_TensorData(variable));
  const float* terms = OnHost(TF_TensorData(value));
  for (int64_t i = 0; i < TF_TensorElementCount(value); ++i) sums[i] += terms[i];
  TF_DeleteTensor(variable);
  TF_DeleteTensor(value);
}

static void AssignAdd(void* state, TF_OpKernelContext* context) {
  TF_Status* status = TF_NewStatus();
  TF_AssignUpdateVariable(context, 0, 1, /*Op=*/0, /*isVariantType=*/0, CopyTensor, AddTo, status);
  Finish(context, status);
}

void TF_InitKernel(void) {
  TF_Status* status = TF_NewStatus();
  TF_KernelBuilder* relu = TF_NewKernelBuilder("Relu", "EXAMPLE", NULL, Relu, NULL);
  TF_KernelBuilder_TypeConstraint(relu, "T", TF_FLOAT, status);
  TF_RegisterKernelBuilder("Relu", relu, status);

  TF_KernelBuilder* add =
      TF_NewKernelBuilder("AssignAddVariableOp", "EXAMPLE", NULL, AssignAdd, NULL);
  TF_KernelBuilder_TypeConstraint(add, "dtype", TF_FLOAT, status);
  TF_KernelBuilder_HostMemory(add, "resource");
  TF_RegisterKernelBuilder("AssignAdd", add, status);
  TF_DeleteStatus(status);
}

// NOLINTEND(misc-unused-parameters, performance-no-int-to-ptr)
