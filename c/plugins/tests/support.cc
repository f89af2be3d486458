#include "c/plugins/tests/support.h"

#include "tensorflow/c/eager/c_api.h"

namespace runnel::client {

TF_OpDefinitionBuilder* DescribeOp(const char* name, const Specs& inputs, const Specs& outputs,
                                   const Specs& attrs, ShapeFunction shapes) {
  TF_OpDefinitionBuilder* op = TF_NewOpDefinitionBuilder(name);
  for (const char* spec : inputs) TF_OpDefinitionBuilderAddInput(op, spec);
  for (const char* spec : outputs) TF_OpDefinitionBuilderAddOutput(op, spec);
  for (const char* spec : attrs) TF_OpDefinitionBuilderAddAttr(op, spec);
  TF_OpDefinitionBuilderSetShapeInferenceFunction(op, shapes);
  return op;
}

void Register(TF_OpDefinitionBuilder* op) {
  const Status status;
  TF_RegisterOpDefinition(op, status);
  EXPECT_OK(status);
}

void Register(TF_KernelBuilder* kernel) {
  const Status status;
  TF_RegisterKernelBuilder("kernel", kernel, status);
  EXPECT_OK(status);
}

void DefineOp(const char* name, const Specs& inputs, const Specs& outputs, ComputeFunction compute,
              const Specs& attrs, CreateFunction create) {
  TF_OpDefinitionBuilder* op = DescribeOp(name, inputs, outputs, attrs);
  TF_OpDefinitionBuilderSetIsStateful(op, true);
  Register(op);
  Register(TF_NewKernelBuilder(name, "CPU", create, compute, nullptr));
}

Tensor InputOf(TF_OpKernelContext* context, int index) {
  const Status status;
  TF_Tensor* tensor = nullptr;
  TF_GetInput(context, index, &tensor, status);
  EXPECT_OK(status);
  return Tensor(tensor);
}

void SetOutput(TF_OpKernelContext* context, const Tensor& value, int index) {
  const Status status;
  TF_SetOutput(context, index, value, status);
  EXPECT_OK(status);
}

std::vector<float> Fetch(Session& session, TF_Output output, const Session::Feeds& feeds) {
  const std::vector<Tensor> results = session.Run(feeds, {output});
  EXPECT_OK(session.status);
  return FloatsOf(results[0]);
}

Tensor RunEagerly(const char* op_name, const Tensor& input, TF_Status* status, const char* device) {
  using Handle = Owned<TFE_TensorHandle, TFE_DeleteTensorHandle>;
  const Owned<TFE_ContextOptions, TFE_DeleteContextOptions> options(TFE_NewContextOptions());
  const Owned<TFE_Context, TFE_DeleteContext> context(TFE_NewContext(options, status));
  const Handle argument(TFE_NewTensorHandle(input, status));
  const Owned<TFE_Op, TFE_DeleteOp> op(TFE_NewOp(context, op_name, status));
  if (op == nullptr) return Tensor();
  TFE_OpSetDevice(op, device, status);
  TFE_OpAddInput(op, argument, status);
  TFE_TensorHandle* result = nullptr;
  int count = 1;
  TFE_Execute(op, &result, &count, status);
  return Tensor(result != nullptr ? TFE_TensorHandleResolve(Handle(result), status) : nullptr);
}

}  // namespace runnel::client
