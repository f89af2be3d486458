// Loads a model and runs its signature by key, with the additions of runnel.h.
//
//   cc signature.c $(pkg-config --cflags --libs tensorflow) -o signature
//   ./signature shapes_model

#include <stdio.h>
#include <stdlib.h>

#include "tensorflow/c/runnel.h"

static void ExitOnError(const TF_Status* status) {
  if (TF_GetCode(status) == TF_OK) return;
  fprintf(stderr, "signature: %s\n", TF_Message(status));
  exit(1);
}

int main(int argc, char** argv) {
  TF_Status* status = TF_NewStatus();
  RN_Model* model = RN_LoadModel(argc > 1 ? argv[1] : "shapes_model", NULL, NULL, status);
  ExitOnError(status);
  const TF_Output input = RN_ModelInput(model, "serving_default", "pictures", status);
  ExitOnError(status);
  const TF_Output output = RN_ModelOutput(model, "serving_default", "probabilities", status);
  ExitOnError(status);

  float pixels[8][8] = {{0}};
  for (int i = 1; i < 6; ++i) pixels[3][i] = pixels[i][3] = 1;
  TF_Tensor* x = TF_NewTensor(TF_FLOAT, (int64_t[]){1, 8, 8}, 3, pixels, sizeof pixels, NULL, NULL);
  TF_Tensor* y = NULL;
  TF_SessionRun(RN_ModelSession(model), NULL, &input, &x, 1, &output, &y, 1, NULL, 0, NULL, status);
  ExitOnError(status);
  const float* probabilities = TF_TensorData(y);
  puts(probabilities[0] > 0.5f ? "It is a plus" : "It is no plus");

  TF_DeleteTensor(y);
  TF_DeleteTensor(x);
  RN_DeleteModel(model);
  TF_DeleteStatus(status);
  return 0;
}
