// Opens NVIDIA's libraries on first use, so that a machine without them can load this one.
#pragma once

#include <memory>
#include <string>
#include <type_traits>

#include "core/base/os/dynamic_library.h"
#include "core/base/status.h"

namespace runnel::cuda {

// It is never closed. The first failure stays in status(), and later look-ups do nothing.
class SharedLibrary {
 public:
  explicit SharedLibrary(const std::string& soname) : handle_(OpenDynamicLibrary(soname.c_str())) {
    if (handle_ == nullptr) Fail();
  }

  template <typename Function>
  void Find(const char* name, Function*& function) {
    if (!status_.ok()) return;
    function = reinterpret_cast<Function*>(FindDynamicSymbol(handle_, name));
    if (function == nullptr) Fail();
  }

  const Status& status() const { return status_; }

 private:
  void Fail() {
    const char* reason = TakeLoaderError();
    status_ = FailedPrecondition("this op needs one of NVIDIA's libraries to run on a GPU: ",
                                 reason != nullptr ? reason : "a function is missing",
                                 ". Add its folder to LD_LIBRARY_PATH");
  }

  void* handle_;
  Status status_;
};

// A descriptor, which the library's own function destroys.
template <typename Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

}  // namespace runnel::cuda

// For lists of functions: a member that points to one, and the statement that sets it.
#define RN_DECLARE_FUNCTION(name) decltype(&::name) name = nullptr;
#define RN_FIND_FUNCTION(name) library.Find(#name, name);
