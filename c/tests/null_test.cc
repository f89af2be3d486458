// Every exported function survives null handles, and reports them if it has a status.
#include <cstdio>
#include <set>
#include <type_traits>

#include "c/tests/client.h"
#include "c/tests/public_headers.h"

namespace runnel::client {
namespace {

template <typename T>
T EmptyArgument(TF_Status* status) {
  if constexpr (std::is_same_v<T, TF_Status*>) {
    return status;
  } else {
    return T{};
  }
}

// Returns whether the function takes a status.
template <typename Result, typename... Arguments>
bool CallEmpty(Result (*function)(Arguments...), [[maybe_unused]] TF_Status* status) {
  function(EmptyArgument<Arguments>(status)...);
  return (std::is_same_v<Arguments, TF_Status*> || ...);
}

template <typename Result, typename... Arguments>
bool CallEmpty(Result (*function)(Arguments..., ...), TF_Status* /*status*/) {
  function(Arguments{}...);
  return false;
}

struct Export {
  std::string_view name;
  bool (*call)(TF_Status*);
};

// A function that is exported but declared in no public header fails to compile here.
#define EXPORTED(function) \
  Export{#function, [](TF_Status* status) { return CallEmpty(&function, status); }},
constexpr Export kExports[] = {
#include "c/tests/exported_functions.inc"
};

TEST(NullHandles, AreSurvived) {
  for (const Export& function : kExports) {
    std::puts(function.name.data());  // Shows which one it was, should one crash.
    std::fflush(stdout);
    EXPECT_NO_THROW(function.call(nullptr));
  }
}

TEST(NullHandles, AreReported) {
  // For these, nothing but a status is a valid request.
  const std::set<std::string_view> valid = {
      "TF_DeleteDeprecatedSession", "TF_DeleteSession", "TF_FunctionImportFunctionDef",
      "TF_GetAllRegisteredKernels", "TF_SetPayload",    "TF_SetStatus",
      "TF_SetStatusFromIOError"};
  for (const Export& function : kExports) {
    if (function.name == "TF_DeleteStatus") continue;
    const Status status;
    if (function.call(status) && !valid.contains(function.name)) {
      EXPECT_NE(TF_GetCode(status), TF_OK) << function.name;
    }
  }
}

}  // namespace
}  // namespace runnel::client
