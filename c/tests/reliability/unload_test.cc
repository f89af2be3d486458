// A host may unload the library while a session and its threads still exist.
#include <dlfcn.h>
#include <gtest/gtest.h>

#include "tensorflow/c/c_api.h"

namespace runnel::client {
namespace {

constexpr char kLibrary[] = "c/libtensorflow.so.2";

#define FUNCTION_IN(library, name) reinterpret_cast<decltype(&(name))>(dlsym(library, #name))

TEST(Unloading, LeavesTheCodeOfALiveSessionInPlace) {
  ASSERT_EQ(dlopen(kLibrary, RTLD_NOW | RTLD_NOLOAD), nullptr);
  void* library = dlopen(kLibrary, RTLD_NOW);
  ASSERT_NE(library, nullptr) << dlerror();
  TF_Status* status = FUNCTION_IN(library, TF_NewStatus)();
  TF_Session* session = FUNCTION_IN(library, TF_NewSession)(
      FUNCTION_IN(library, TF_NewGraph)(), FUNCTION_IN(library, TF_NewSessionOptions)(), status);
  ASSERT_NE(session, nullptr);
  ASSERT_EQ(dlclose(library), 0);

  library = dlopen(kLibrary, RTLD_NOW | RTLD_NOLOAD);
  ASSERT_NE(library, nullptr);
  FUNCTION_IN(library, TF_DeleteSession)(session, status);
  EXPECT_EQ(FUNCTION_IN(library, TF_GetCode)(status), TF_OK);
}

}  // namespace
}  // namespace runnel::client
