// CUDA's runtime without a GPU, for tests. Work waits in its stream until something waits for it,
// new memory holds NaNs, and a use of memory that is not allocated at that point ends the process.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace runnel::cuda::fake {

inline constexpr size_t kMemoryBytes = size_t{4} << 30;

// Appends to a stream, or to the graph that it is capturing.
void Enqueue(cudaStream_t stream, std::function<void()> work);

// Ends the process with `message` unless `condition` holds.
void Require(bool condition, const char* message);
// For work in a stream: requires that the bytes lie within one allocation.
void RequireAllocated(const void* data, size_t size);

size_t AllocatedBytes();

// Counts a call of the runtime or of a library, and returns the error that it should give, or 0.
int Enter(std::string_view function);
int CallsOf(std::string_view function);
// Makes the next `count` calls of a function fail.
void Fail(std::string_view function, int error, int count = 1);

}  // namespace runnel::cuda::fake

// The first statement of a faked function.
#define RN_FAKE_ENTER(Error, name) \
  if (const int rn_error = ::runnel::cuda::fake::Enter(name)) return static_cast<Error>(rn_error)
