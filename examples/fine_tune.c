// Teaches the bundled classifier that a diamond is a square, and saves its variables.
//
//   ./fine_tune examples/shapes_model copy_of_model/variables/variables

#include "graph_helpers.h"

enum { kSide = 8, kLabelCount = 3, kMaxVariables = 16, kRounds = 30 };

static const char* const kDiamond[kSide] = {
    "...#....",  //
    "..#.#...",  //
    ".#...#..",  //
    "#.....#.",  //
    ".#...#..",  //
    "..#.#...",  //
    "...#....",  //
    "........",
};

static TF_Output Find(const Builder* builder, const char* name) {
  return (TF_Output){TF_GraphOperationByName(builder->graph, name), 0};
}

static TF_Tensor* NewDiamond(void) {
  float pixels[kSide * kSide];
  for (int i = 0; i < kSide * kSide; ++i)
    pixels[i] = kDiamond[i / kSide][i % kSide] == '#' ? 1.0f : 0.0f;
  return NewTensor(TF_FLOAT, 3, (int64_t[]){1, kSide, kSide}, pixels, sizeof pixels);
}

// A signature is a call whose inputs are the feeds and then the handles of the model's variables.
static int VariablesOf(TF_Operation* call, TF_Output* variables) {
  int count = 0;
  for (int i = 0; i < TF_OperationNumInputs(call) && count < kMaxVariables; ++i) {
    const TF_Output input = TF_OperationInput((TF_Input){call, i});
    if (TF_OperationOutputType(input) == TF_RESOURCE) variables[count++] = input;
  }
  return count;
}

// The names are those in the model's SaverDef.
static void Save(Builder* builder, TF_Session* session, const char* prefix) {
  const TF_Output name = Find(builder, "saver_filename");
  const TF_Operation* save = Find(builder, "StatefulPartitionedCall_1").oper;
  TF_Tensor* value = TF_AllocateTensor(TF_STRING, NULL, 0, sizeof(TF_TString));
  TF_StringInit(TF_TensorData(value));
  TF_StringAssignView(TF_TensorData(value), prefix, strlen(prefix));
  TF_SessionRun(session, NULL, &name, &value, 1, NULL, NULL, 0, &save, 1, NULL, builder->status);
  Check(builder->status);
  TF_DeleteTensor(value);
}

int main(int argc, char** argv) {
  if (argc != 3) {
    fputs("usage: fine_tune SAVED_MODEL_FOLDER CHECKPOINT_PREFIX\n", stderr);
    return 2;
  }
  Builder builder = {TF_NewGraph(), TF_NewStatus(), 0};
  Builder* b = &builder;
  TF_SessionOptions* options = TF_NewSessionOptions();
  const char* tag = "serve";
  TF_Session* session =
      TF_LoadSessionFromSavedModel(options, NULL, argv[1], &tag, 1, b->graph, NULL, b->status);
  Check(b->status);

  const TF_Output pictures = Find(b, "serving_default_pictures");
  const TF_Output probabilities = Find(b, "StatefulPartitionedCall");
  const float is_square[kLabelCount] = {0, 0, 1};
  const int32_t axes[] = {0, 1};
  const TF_Output label =
      Constant(b, TF_FLOAT, 1, (int64_t[]){kLabelCount}, is_square, sizeof is_square);
  const TF_Output chance = OP(b, "Sum", OP(b, "Mul", probabilities, label),
                              Constant(b, TF_INT32, 1, (int64_t[]){2}, axes, sizeof axes));
  TF_Output variables[kMaxVariables];
  const TF_Operation* steps[kMaxVariables];
  const int count = VariablesOf(probabilities.oper, variables);
  Descend(b, OP(b, "Neg", OP(b, "Log", chance)), 0.02f, count, variables, steps);

  TF_Tensor* diamond = NewDiamond();
  for (int round = 0; round <= kRounds; ++round) {
    TF_Tensor* result = NULL;
    TF_SessionRun(session, NULL, &pictures, &diamond, 1, &chance, &result, 1, steps, count, NULL,
                  b->status);
    Check(b->status);
    const float sureness = TakeScalar(result);
    if (round % 10 == 0)
      printf("after %d rounds: %.0f%% sure of a square\n", round, 100 * sureness);
  }
  Save(b, session, argv[2]);

  TF_DeleteTensor(diamond);
  TF_DeleteSession(session, b->status);
  TF_DeleteSessionOptions(options);
  TF_DeleteGraph(b->graph);
  TF_DeleteStatus(b->status);
  return 0;
}
