// What test programs need around the C API: statuses as exceptions, and what it says of ops.

#pragma once

#include <map>
#include <memory>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "tensorflow/c/c_api.h"

namespace runnel::optest {

struct StatusError : std::runtime_error {
  explicit StatusError(const TF_Status* status)
      : std::runtime_error(TF_Message(status)), code(TF_GetCode(status)) {}

  TF_Code code;
};

// Calls a function of the C API whose last argument is a status. Throws StatusError if it fails.
template <typename Function, typename... Arguments>
auto Checked(Function function, Arguments... arguments) {
  const std::shared_ptr<TF_Status> status(TF_NewStatus(), TF_DeleteStatus);
  const auto check = [&] {
    if (TF_GetCode(status.get()) != TF_OK) throw StatusError(status.get());
  };
  if constexpr (std::is_void_v<decltype(function(arguments..., nullptr))>) {
    function(arguments..., status.get());
    check();
  } else {
    auto result = function(arguments..., status.get());
    check();
    return result;
  }
}

struct OpSignature {
  std::vector<bool> input_is_list;
  std::map<std::string, std::string> attr_types;  // As OpDef spells them: "list(int)".
  bool has_state = false;                         // Stateful, or has a reference argument.
};

OpSignature SignatureOf(TF_Graph* graph, const std::string& op_type);

// The ops that have a kernel.
std::set<std::string> ImplementedOps();

}  // namespace runnel::optest
