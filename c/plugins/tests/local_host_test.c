// A host that opens the library with RTLD_LOCAL, as bindings do, can load a plug-in that names the
// companion library and has no path to it.
#include <dlfcn.h>
#include <stdio.h>

#include "tensorflow/c/c_api.h"

#define CALL(function, ...) ((__typeof__(&(function)))dlsym(library, #function))(__VA_ARGS__)

int main(void) {
  void* library = dlopen("c/libtensorflow.so.2", RTLD_NOW | RTLD_LOCAL);
  if (library == NULL) {
    puts(dlerror());
    return 1;
  }
  TF_Status* status = ((TF_Status * (*)(void)) dlsym(library, "TF_NewStatus"))();
  TF_Library* plugin = CALL(TF_LoadLibrary, "examples/plugins/libcube_op.so", status);
  puts(CALL(TF_Message, status));
  const int has_ops = CALL(TF_GetOpList, plugin).length > 0;
  CALL(TF_DeleteLibraryHandle, plugin);
  CALL(TF_DeleteStatus, status);
  return !has_ops;
}
