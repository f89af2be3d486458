// The fixture of the eager tests.
#include "c/eager/tests/fixture.h"

#include <cstring>

namespace runnel::client {

void Eager::Restart(std::string_view config_text, bool is_async) {
  const Owned<TFE_ContextOptions, TFE_DeleteContextOptions> options(TFE_NewContextOptions());
  const std::string config = Proto("ConfigProto", config_text);
  TFE_ContextOptionsSetConfig(options, config.data(), config.size(), status);
  TFE_ContextOptionsSetAsync(options, is_async ? 1 : 0);
  context = decltype(context)(TFE_NewContext(options, status));
  ASSERT_OK(status);
}

Handle Eager::Of(const Tensor& tensor) {
  Handle handle(TFE_NewTensorHandle(tensor.get(), status));
  EXPECT_OK(status);
  return handle;
}

Tensor Eager::Resolve(TFE_TensorHandle* handle) {
  Tensor tensor(TFE_TensorHandleResolve(handle, status));
  EXPECT_OK(status);
  return tensor;
}

EagerOp Eager::Describe(const char* type, const Handles& inputs) {
  EagerOp op(TFE_NewOp(context, type, status));
  EXPECT_OK(status);
  for (const Handle& input : inputs) {
    TFE_OpAddInput(op, input, status);
    EXPECT_OK(status);
  }
  return op;
}

Handles Eager::Execute(TFE_Op* op, int room) {
  std::vector<TFE_TensorHandle*> outputs(room);
  TF_SetStatus(status, TF_OK, "");
  TFE_Execute(op, outputs.data(), &room, status);
  if (TF_GetCode(status) != TF_OK) return {};
  return {outputs.begin(), outputs.begin() + room};
}

Handle Eager::Apply(const char* type, const Handles& inputs, const SetAttrs& set_attrs) {
  const EagerOp op = Describe(type, inputs);
  if (set_attrs) set_attrs(op);
  const Handles outputs = Execute(op);
  EXPECT_OK(status);
  return outputs.empty() ? Handle() : outputs.front();
}

Handle Eager::NewVariable(const char* name, const Handle& value) {
  Handle variable = Apply("VarHandleOp", {}, [&](TFE_Op* op) {
    TFE_OpSetAttrType(op, "dtype", TF_FLOAT);
    TFE_OpSetAttrShape(op, "shape", nullptr, -1, status);
    TFE_OpSetAttrString(op, "shared_name", name, std::strlen(name));
  });
  Apply("AssignVariableOp", {variable, value});
  return variable;
}

Handle Eager::Read(const Handle& variable) {
  return Apply("ReadVariableOp", {variable},
               [](TFE_Op* op) { TFE_OpSetAttrType(op, "dtype", TF_FLOAT); });
}

void Eager::AddDoubling(const char* name, const char* op) {
  const std::string def = Proto("FunctionDef", "signature { name: '" + std::string(name) + R"('
          input_arg { name: 'x' type: DT_FLOAT } output_arg { name: 'y' type: DT_FLOAT } }
      ret { key: 'y' value: 'n:z:0' }
      node_def { name: 'n' input: ['x', 'x'] attr { key: 'T' value { type: DT_FLOAT } } op: ')" +
                                                   op + "' }");
  TFE_ContextAddFunctionDef(context, def.data(), def.size(), status);
}

}  // namespace runnel::client
