// Puts the mocks in the way of dlsym, by the linker's --wrap.
#include "kernels/cuda/testing/mock_library.h"

#include <dlfcn.h>

extern "C" void* __real_dlsym(void* library, const char* name);

extern "C" void* __wrap_dlsym(void* library, const char* name) {
  namespace fake = runnel::cuda::fake;
  const auto cudnn_mock = fake::OwnCudnnMock != nullptr ? fake::OwnCudnnMock : fake::CudnnMock;
  if (void* mock = fake::CublasMock(name)) return mock;
  if (void* mock = cudnn_mock(name)) return mock;
  return __real_dlsym(library, name);
}

namespace runnel::cuda::fake {

void* RealFunction(const char* soname, const char* name) {
  void* function = __real_dlsym(dlopen(soname, RTLD_NOW), name);
  Require(function != nullptr, "a function of NVIDIA's libraries is missing");
  return function;
}

}  // namespace runnel::cuda::fake
