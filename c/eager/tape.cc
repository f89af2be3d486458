// RN_Tape: gradients of eager computations.
#include "c/eager/context.h"
#include "core/base/float_mode.h"
#include "tensorflow/c/runnel.h"

struct RN_Tape : runnel::eager::Tape {
  explicit RN_Tape(const TFE_Context& context)
      : Tape(context.recorder), accelerators(context.accelerators) {}

  const std::vector<runnel::c::DeviceRef> accelerators;
};

namespace runnel::c {
namespace {

std::vector<eager::TapedTensor> AllTaped(std::span<TFE_TensorHandle* const> handles) {
  std::vector<eager::TapedTensor> tensors;
  tensors.reserve(handles.size());
  for (TFE_TensorHandle* handle : handles) tensors.push_back(Taped(handle));
  return tensors;
}

}  // namespace

extern "C" {

RN_Tape* RN_NewTape(TFE_Context* ctx, TF_Status* status) {
  return GuardOrNull<RN_Tape>(status, [&] { return new RN_Tape(Required(ctx, "ctx")); });
}

void RN_DeleteTape(RN_Tape* tape) { delete tape; }

void RN_TapeWatch(RN_Tape* tape, TFE_TensorHandle* handle, TF_Status* status) {
  Guard(status, [&] {
    uint64_t unnumbered = 0;
    Usable(handle).tape_id.compare_exchange_strong(unnumbered, eager::NewTensorId());
    return Required(tape, "tape").Watch(Taped(handle));
  });
}

void RN_TapeGradients(RN_Tape* tape, TFE_TensorHandle* const* y, int ny, TFE_TensorHandle* const* x,
                      int nx, TFE_TensorHandle* const* dy, TFE_TensorHandle** dx,
                      TF_Status* status) {
  Guard(status, [&]() -> Status {
    std::ranges::fill(Array(dx, nx, "dx"), nullptr);
    const ScopedFloatMode mode(ScopedFloatMode::Denormals::kKeep);
    const std::vector<eager::TapedTensor> targets = AllTaped(Array(y, ny, "y"));
    std::vector<eager::TapedTensor> weights(targets.size());
    for (int i = 0; dy != nullptr && i < ny; ++i) {
      if (dy[i] != nullptr) weights[i] = Taped(dy[i]);
    }
    RN_ASSIGN_OR_RETURN(
        const auto gradients,
        Required(tape, "tape").Gradients(targets, weights, AllTaped(Array(x, nx, "x"))));
    std::vector<HandleRef> handles(nx);
    for (int i = 0; i < nx; ++i) {
      if (!gradients[i].tensor.has_value()) continue;
      handles[i] =
          NewHandle(gradients[i].tensor, OwnerOf(gradients[i].tensor.memory(), tape->accelerators));
      handles[i]->tape_id = gradients[i].id;
    }
    for (int i = 0; i < nx; ++i) dx[i] = handles[i].release();
    return OkStatus();
  });
}

}  // extern "C"
}  // namespace runnel::c
