// Adding gradients to a graph.
#include "c/boundary.h"
#include "tensorflow/c/c_api.h"

namespace runnel::c {
extern "C" {

void TF_AddGradients(TF_Graph* g, TF_Output* y, int ny, TF_Output* x, int nx, TF_Output* dx,
                     TF_Status* status, TF_Output* dy) {
  TF_AddGradientsWithPrefix(g, nullptr, y, ny, x, nx, dx, status, dy);
}

void TF_AddGradientsWithPrefix(TF_Graph* /*g*/, const char* /*prefix*/, TF_Output* /*y*/,
                               int /*ny*/, TF_Output* /*x*/, int /*nx*/, TF_Output* /*dx*/,
                               TF_Status* status, TF_Output* /*dy*/) {
  Guard(status, [] { return Unimplemented("Runnel cannot add gradients to a graph"); });
}

}  // extern "C"
}  // namespace runnel::c
