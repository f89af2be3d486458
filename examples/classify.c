// Loads a SavedModel and classifies three small pictures with it, through TensorFlow's C API.
//
//   cc classify.c -I dist/include -L dist/lib -ltensorflow -o classify
//   LD_LIBRARY_PATH=dist/lib ./classify examples/shapes_model

#include <stdio.h>

#include "tensorflow/c/c_api.h"

enum { kSide = 8, kPictureCount = 3, kLabelCount = 3 };

static const char* const kLabels[kLabelCount] = {"plus", "cross", "square"};

static const char* const kDrawings[kSide][kPictureCount] = {
    {"........", "........", "#.....#."},  //
    {".#####..", "....#...", ".#...#.."},  //
    {".#...#..", "....#...", "..#.#..."},  //
    {".#...#..", "..#####.", "...#...."},  //
    {".#...#..", "....#...", "..#.#..."},  //
    {".#####..", "....#...", ".#...#.."},  //
    {"........", "........", "#.....#."},  //
    {"........", "........", "........"},
};

static TF_Tensor* NewPictures(void) {
  const int64_t dims[] = {kPictureCount, kSide, kSide};
  TF_Tensor* pictures =
      TF_AllocateTensor(TF_FLOAT, dims, 3, sizeof(float[kPictureCount][kSide][kSide]));
  float* pixel = TF_TensorData(pictures);
  for (int picture = 0; picture < kPictureCount; ++picture) {
    for (int row = 0; row < kSide; ++row) {
      for (int column = 0; column < kSide; ++column) {
        *pixel++ = kDrawings[row][picture][column] == '#' ? 1.0f : 0.0f;
      }
    }
  }
  return pictures;
}

static void PrintAnswer(int picture, const float probabilities[kLabelCount]) {
  int best = 0;
  for (int label = 1; label < kLabelCount; ++label) {
    if (probabilities[label] > probabilities[best]) best = label;
  }
  for (int row = 0; row < kSide; ++row) puts(kDrawings[row][picture]);
  printf("is a %s (%.0f%% sure)\n\n", kLabels[best], 100 * probabilities[best]);
}

static void Classify(TF_Graph* graph, TF_Session* session, TF_Status* status) {
  // The names that the model's serving_default signature gives its input and output.
  const TF_Output input = {TF_GraphOperationByName(graph, "serving_default_pictures"), 0};
  const TF_Output output = {TF_GraphOperationByName(graph, "StatefulPartitionedCall"), 0};
  TF_Tensor* pictures = NewPictures();
  TF_Tensor* result = NULL;
  TF_SessionRun(session, /*run_options=*/NULL, &input, &pictures, 1, &output, &result, 1,
                /*target_opers=*/NULL, 0, /*run_metadata=*/NULL, status);
  TF_DeleteTensor(pictures);
  if (TF_GetCode(status) != TF_OK) return;

  const float* probabilities = TF_TensorData(result);
  for (int picture = 0; picture < kPictureCount; ++picture) {
    PrintAnswer(picture, probabilities + picture * kLabelCount);
  }
  TF_DeleteTensor(result);
}

// Prints the status if it is an error, and says whether it was.
static int Failed(const TF_Status* status) {
  if (TF_GetCode(status) == TF_OK) return 0;
  fprintf(stderr, "classify: %s\n", TF_Message(status));
  return 1;
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fputs("usage: classify SAVED_MODEL_FOLDER\n", stderr);
    return 2;
  }
  TF_Status* status = TF_NewStatus();
  TF_Graph* graph = TF_NewGraph();
  TF_SessionOptions* options = TF_NewSessionOptions();
  const char* tag = "serve";
  TF_Session* session = TF_LoadSessionFromSavedModel(options, /*run_options=*/NULL, argv[1], &tag,
                                                     1, graph, /*meta_graph_def=*/NULL, status);
  int failed = Failed(status);
  if (!failed) {
    Classify(graph, session, status);
    failed = Failed(status);
    TF_DeleteSession(session, status);
  }
  TF_DeleteSessionOptions(options);
  TF_DeleteGraph(graph);
  TF_DeleteStatus(status);
  return failed;
}
