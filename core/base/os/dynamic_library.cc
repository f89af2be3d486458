#include "core/base/os/dynamic_library.h"

#include <dlfcn.h>

namespace runnel {

void* OpenDynamicLibrary(const char* path) { return dlopen(path, RTLD_NOW | RTLD_LOCAL); }

void* FindDynamicSymbol(void* library, const char* name) { return dlsym(library, name); }

const char* TakeLoaderError() { return dlerror(); }

void PreloadDynamicLibrary(const char* path) { dlopen(path, RTLD_LAZY); }

const char* MakeOwnSymbolsGlobal() {
  Dl_info self{};
  if (dladdr(reinterpret_cast<void*>(&MakeOwnSymbolsGlobal), &self) == 0) return nullptr;
  dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
  return self.dli_fname;
}

}  // namespace runnel
