// A context, and short ways to execute ops in it, for the black-box tests of the eager API.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "c/tests/client.h"
#include "tensorflow/c/eager/c_api_experimental.h"

namespace runnel::client {

using Handle = Owned<TFE_TensorHandle, TFE_DeleteTensorHandle>;
using Handles = std::vector<Handle>;
using EagerOp = Owned<TFE_Op, TFE_DeleteOp>;

inline constexpr const char* kCpu0 = "/job:localhost/replica:0/task:0/device:CPU:0";
inline constexpr const char* kCpu1 = "/job:localhost/replica:0/task:0/device:CPU:1";

class Eager : public ::testing::Test {
 protected:
  using SetAttrs = std::function<void(TFE_Op*)>;

  Eager() { Restart(""); }
  // Replaces the context with one of this ConfigProto.
  void Restart(std::string_view config_text, bool is_async = false);

  // These must succeed.
  Handle Of(const Tensor& tensor);
  Handle Scalar(float value) { return Of(Floats({}, {value})); }
  Tensor Resolve(TFE_TensorHandle* handle);
  std::vector<float> Values(TFE_TensorHandle* handle) { return FloatsOf(Resolve(handle)); }
  EagerOp Describe(const char* type, const Handles& inputs = {});
  // The first output, if there is any.
  Handle Apply(const char* type, const Handles& inputs, const SetAttrs& set_attrs = nullptr);
  Handle NewVariable(const char* name, const Handle& value);
  Handle Read(const Handle& variable);
  // Adds the function `name`, which applies `op` to its float argument and itself.
  void AddDoubling(const char* name, const char* op);

  // Leaves its outcome in `status`.
  Handles Execute(TFE_Op* op, int room = 4);

  Status status;
  Owned<TFE_Context, TFE_DeleteContext> context;
};

}  // namespace runnel::client
