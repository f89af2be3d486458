// Builds a graph for y = slope * x + intercept, adds its gradients, and fits it to four points.

#include "graph_helpers.h"

int main(void) {
  Builder builder = {TF_NewGraph(), TF_NewStatus(), 0};
  Builder* b = &builder;
  const int64_t count = 4;
  const float xs[] = {0, 1, 2, 3};
  const float ys[] = {1, 4, 7, 10};
  const TF_Output x = Constant(b, TF_FLOAT, 1, &count, xs, sizeof xs);
  const TF_Output y = Constant(b, TF_FLOAT, 1, &count, ys, sizeof ys);

  TF_Output variables[] = {Variable(b, "slope", 0, NULL), Variable(b, "intercept", 0, NULL)};
  const TF_Output values[] = {Read(b, variables[0]), Read(b, variables[1])};
  const TF_Output prediction = OP(b, "AddV2", OP(b, "Mul", values[0], x), values[1]);
  const TF_Output loss = OP(b, "L2Loss", OP(b, "Sub", prediction, y));
  const TF_Operation* initializers[2];
  const TF_Operation* steps[2];
  for (int i = 0; i < 2; ++i)
    initializers[i] = OP(b, "AssignVariableOp", variables[i], Scalar(b, 0)).oper;
  Descend(b, loss, 0.05f, 2, variables, steps);

  TF_SessionOptions* options = TF_NewSessionOptions();
  TF_Session* session = TF_NewSession(b->graph, options, b->status);
  Check(b->status);
  for (int round = 0; round <= 300; ++round) {
    TF_SessionRun(session, NULL, NULL, NULL, 0, NULL, NULL, 0, round == 0 ? initializers : steps, 2,
                  NULL, b->status);
    Check(b->status);
  }
  TF_Tensor* fitted[2];
  TF_SessionRun(session, NULL, NULL, NULL, 0, values, fitted, 2, NULL, 0, NULL, b->status);
  Check(b->status);
  printf("y = %.2f x + %.2f\n", TakeScalar(fitted[0]), TakeScalar(fitted[1]));

  TF_DeleteSession(session, b->status);
  TF_DeleteSessionOptions(options);
  TF_DeleteGraph(b->graph);
  TF_DeleteStatus(b->status);
  return 0;
}
