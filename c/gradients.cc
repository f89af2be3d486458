// Adding gradients to a graph.
#include "core/graph/autodiff/gradients.h"

#include "c/graph.h"
#include "core/base/float_mode.h"

namespace runnel::c {
extern "C" {

void TF_AddGradients(TF_Graph* g, TF_Output* y, int ny, TF_Output* x, int nx, TF_Output* dx,
                     TF_Status* status, TF_Output* dy) {
  TF_AddGradientsWithPrefix(g, nullptr, y, ny, x, nx, dx, status, dy);
}

void TF_AddGradientsWithPrefix(TF_Graph* g, const char* prefix, TF_Output* y, int ny, TF_Output* x,
                               int nx, TF_Output* dx, TF_Status* status, TF_Output* dy) {
  Guard(status, [&]() -> Status {
    GradientRequest request{.ys = Outputs(y, ny, "y"), .xs = Outputs(x, nx, "x")};
    if (prefix != nullptr) request.prefix = prefix;
    if (dx != nullptr) request.seeds = Outputs(dx, ny, "dx");
    const std::span<TF_Output> results = Array(dy, nx, "dy");
    const LockedGraph graph(g);
    const ScopedFloatMode mode(ScopedFloatMode::Denormals::kKeep);
    RN_ASSIGN_OR_RETURN(const std::vector<Output> gradients,
                        AddGradients(*graph, graph.shapes(), request));
    for (int i = 0; i < nx; ++i) results[i] = ToC(gradients[i]);
    return OkStatus();
  });
}

}  // extern "C"
}  // namespace runnel::c
