// An op that is a function of other ops, and so needs no kernel, shape function or gradient:
// Mish gives x * tanh(softplus(x)). Load it with TF_LoadLibrary. It is for Runnel only.
#include "tensorflow/c/runnel.h"

// Adds an operation that is named after its type.
static TF_Output Apply(TF_Graph* graph, const char* type, int num_inputs, const TF_Output* inputs,
                       TF_Status* status) {
  TF_OperationDescription* description = TF_NewOperation(graph, type, type);
  for (int i = 0; i < num_inputs; ++i) TF_AddInput(description, inputs[i]);
  if (num_inputs == 0) TF_SetAttrType(description, "dtype", TF_FLOAT);
  return (TF_Output){TF_FinishOperation(description, status), 0};
}

__attribute__((constructor)) static void Register(void) {
  TF_Status* status = TF_NewStatus();
  TF_Graph* body = TF_NewGraph();
  const TF_Output x = Apply(body, "Placeholder", 0, NULL, status);
  const TF_Output soft = Apply(body, "Softplus", 1, &x, status);
  const TF_Output factors[] = {x, Apply(body, "Tanh", 1, &soft, status)};
  const TF_Output y = Apply(body, "Mul", 2, factors, status);

  TF_Function* function =
      TF_GraphToFunction(body, "Mish", /*append_hash_to_fn_name=*/0, /*num_opers=*/-1, NULL, 1, &x,
                         1, &y, NULL, NULL, NULL, status);
  RN_RegisterFunctionAsOp(function, status);
  TF_DeleteFunction(function);
  TF_DeleteGraph(body);
  TF_DeleteStatus(status);
}
