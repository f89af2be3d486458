// Short ways to record and differentiate, for the tests of the gradient tape.
#pragma once

#include "c/eager/tests/fixture.h"
#include "tensorflow/c/runnel.h"

namespace runnel::client {

class TapeTest : public Eager {
 protected:
  using Recording = Owned<RN_Tape, RN_DeleteTape>;

  Recording Watch(const Handles& sources) {
    Recording tape(RN_NewTape(context, status));
    for (const Handle& source : sources) RN_TapeWatch(tape, source, status);
    return tape;
  }

  // Leaves its outcome in `status`.
  Handle Gradient(RN_Tape* tape, TFE_TensorHandle* y, TFE_TensorHandle* x,
                  TFE_TensorHandle* weight = nullptr) {
    TFE_TensorHandle* gradient = nullptr;
    RN_TapeGradients(tape, &y, 1, &x, 1, &weight, &gradient, status);
    return Handle(gradient);
  }
};

}  // namespace runnel::client
