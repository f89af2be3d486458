// The functions of CUDA's runtime that the device calls, as their documentation describes them.
#include "kernels/cuda/testing/fake_runtime.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

struct CUgraph_st {
  std::vector<std::function<void()>> work;
};

struct CUgraphExec_st : CUgraph_st {};

struct CUstream_st {
  CUgraph_st* capture = nullptr;
};

struct CUevent_st {
  uint64_t position = 0;  // It has happened once this much work is done.
};

namespace runnel::cuda::fake {
namespace {

struct Function {
  int calls = 0;
  int error = 0;
  int failures = 0;
};

// One queue serves all streams, which is one of the orders that a GPU could choose.
struct Gpu {
  void RunUntil(uint64_t position) {
    for (; done < position; ++done) {
      queue.front()();
      queue.pop_front();
    }
  }
  uint64_t end() const { return done + queue.size(); }

  std::recursive_mutex mutex;
  std::deque<std::function<void()>> queue;
  uint64_t done = 0;
  std::map<const char*, size_t> allocations;
  size_t allocated_bytes = 0;
  std::set<const void*> pinned;
  std::map<std::string, Function, std::less<>> functions;
};

Gpu& TheGpu() {
  static auto* const gpu = new Gpu;
  return *gpu;
}

struct Locked {
  Gpu* operator->() const { return &TheGpu(); }
  std::scoped_lock<std::recursive_mutex> lock{TheGpu().mutex};
};

}  // namespace

void Enqueue(cudaStream_t stream, std::function<void()> work) {
  constexpr size_t kLongestQueue = 1000;
  Require(stream != nullptr, "work went to the default stream");
  if (stream->capture != nullptr) return stream->capture->work.push_back(std::move(work));
  const Locked gpu;
  gpu->queue.push_back(std::move(work));
  if (gpu->queue.size() > kLongestQueue) gpu->RunUntil(gpu->done + 1);
}

void Require(bool condition, const char* message) {
  if (condition) return;
  std::fprintf(stderr, "fake CUDA: %s\n", message);
  std::abort();
}

void RequireAllocated(const void* data, size_t size) {
  const Locked gpu;
  const auto* begin = static_cast<const char*>(data);
  auto after = gpu->allocations.upper_bound(begin);
  Require(after != gpu->allocations.begin(), "an address is not the device's");
  const auto [start, length] = *--after;
  Require(begin + size <= start + length, "an access goes past the end of an allocation");
}

size_t AllocatedBytes() { return Locked()->allocated_bytes; }

int Enter(std::string_view function) {
  const Locked gpu;
  Function& record = gpu->functions[std::string(function)];
  ++record.calls;
  if (record.failures == 0) return 0;
  --record.failures;
  return record.error;
}

int CallsOf(std::string_view function) { return Locked()->functions[std::string(function)].calls; }

void Fail(std::string_view function, int error, int count) {
  const Locked gpu;
  Function& record = gpu->functions[std::string(function)];
  record.error = error;
  record.failures = count;
}

// With C linkage, these are the functions that CUDA's headers declare.
#define RN_ENTER RN_FAKE_ENTER(cudaError_t, __func__)
extern "C" {

const char* cudaGetErrorName(cudaError_t /*error*/) { return "cudaErrorFake"; }
const char* cudaGetErrorString(cudaError_t /*error*/) { return "a fake error"; }

cudaError_t cudaDriverGetVersion(int* version) {
  *version = 0;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  RN_ENTER;
  *count = 1;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*device*/) {
  RN_ENTER;
  properties->major = 8;
  properties->minor = 6;
  properties->totalGlobalMem = kMemoryBytes;
  properties->memoryPoolsSupported = 1;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) { return device == 0 ? cudaSuccess : cudaErrorInvalidDevice; }

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  RN_ENTER;
  *stream = new CUstream_st;
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  RN_ENTER;
  Require(stream->capture == nullptr, "a capturing stream was waited for");
  const Locked gpu;
  gpu->RunUntil(gpu->end());
  return cudaSuccess;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  RN_ENTER;
  if (properties->allocType != cudaMemAllocationTypePinned ||
      properties->location.type != cudaMemLocationTypeDevice) {
    return cudaErrorInvalidValue;
  }
  *pool = reinterpret_cast<cudaMemPool_t>(&TheGpu());
  return cudaSuccess;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr /*name*/, void* /*value*/) {
  return pool != nullptr ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaMallocFromPoolAsync(void** data, size_t size, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  RN_ENTER;
  Require(pool != nullptr && stream->capture == nullptr,
          "an allocation is outside the pool's order");
  if (posix_memalign(data, 256, size) != 0) return cudaErrorMemoryAllocation;
  std::memset(*data, 0xff, size);
  const Locked gpu;
  gpu->allocations[static_cast<char*>(*data)] = size;
  gpu->allocated_bytes += size;
  return cudaSuccess;
}

cudaError_t cudaFreeAsync(void* data, cudaStream_t stream) {
  Require(stream->capture == nullptr, "a graph frees memory");
  Enqueue(stream, [data] {
    const Locked gpu;
    const auto allocation = gpu->allocations.extract(static_cast<char*>(data));
    Require(!allocation.empty(), "memory is freed that is not allocated");
    gpu->allocated_bytes -= allocation.mapped();
    std::memset(data, 0xff, allocation.mapped());
    std::free(data);
  });
  return cudaSuccess;
}

cudaError_t cudaHostAlloc(void** data, size_t size, unsigned /*flags*/) {
  RN_ENTER;
  *data = std::malloc(size);
  Locked()->pinned.insert(*data);
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  RN_ENTER;
  Enqueue(stream, [=] {
    const auto require = [size](const void* data, bool is_hosts) {
      if (!is_hosts) return RequireAllocated(data, size);
      Require(Locked()->pinned.contains(data), "a copy uses memory that is not pinned");
    };
    require(from, kind == cudaMemcpyHostToDevice);
    require(to, kind == cudaMemcpyDeviceToHost);
    std::memcpy(to, from, size);
  });
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* data, int value, size_t size, cudaStream_t stream) {
  RN_ENTER;
  Enqueue(stream, [=] {
    RequireAllocated(data, size);
    std::memset(data, value, size);
  });
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  RN_ENTER;
  *event = new CUevent_st;
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

// Each piece of work takes a millisecond.
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  *milliseconds = static_cast<float>(end->position - start->position);
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t /*stream*/) {
  RN_ENTER;
  event->position = Locked()->end();
  return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return Locked()->done >= event->position ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  RN_ENTER;
  Locked()->RunUntil(event->position);
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  RN_ENTER;
  stream->capture = new CUgraph_st;
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  *graph = std::exchange(stream->capture, nullptr);
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long /*flags*/) {
  RN_ENTER;
  *executable = new CUgraphExec_st{*graph};
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream) {
  RN_ENTER;
  for (const auto& work : graph->work) Enqueue(stream, work);
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graph) {
  delete graph;
  return cudaSuccess;
}

}  // extern "C"
}  // namespace runnel::cuda::fake
