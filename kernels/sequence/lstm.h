// A layer of LSTM cells with optional peepholes, over float tensors whose shapes have been checked.
#pragma once

#include <cstdint>

#include "core/base/thread_pool.h"
#include "core/tensor/tensor.h"

namespace runnel {

struct LstmLayer {
  // The four gates lie side by side in the weights: input, cell, forget, output; or with the middle
  // two exchanged.
  bool forget_comes_second = false;
  bool has_peepholes = false;
  float forget_bias = 0;
  float cell_clip = 0;  // Only if positive.

  int64_t steps = 0;
  Tensor inputs;                                            // [steps * batch, features]
  Tensor first_state;                                       // [batch, cells]
  Tensor first_output;                                      // [batch, cells]
  Tensor weights;                                           // [features + cells, 4 * cells]
  Tensor bias;                                              // [4 * cells]
  Tensor input_peephole, forget_peephole, output_peephole;  // [cells]
};

// Each holds a [batch, cells] matrix for each step. The order is that of the ops' outputs.
template <typename Pointer>
struct LstmActivations {
  Pointer input_gate, state, forget_gate, output_gate, candidate, squashed_state, output;
};

Status RunLstm(const LstmLayer& layer, const LstmActivations<float*>& out, ThreadPool& threads);

// Gradients, in the shapes of LstmLayer's tensors.
struct LstmGradients {
  Tensor gates;  // [steps * batch, 4 * cells], before their activation functions.
  Tensor first_state, first_output;
  Tensor input_peephole, forget_peephole, output_peephole;
};

// `incoming` has the gradient at each activation, or null for zeros. A state that was clipped
// passes no gradient on. `saved.output` is not read.
StatusOr<LstmGradients> BackpropagateLstm(const LstmLayer& layer,
                                          const LstmActivations<const float*>& saved,
                                          const LstmActivations<const float*>& incoming,
                                          ThreadPool& threads);

struct LstmProductGradients {
  Tensor inputs, weights, bias;
};

// What follows from LstmGradients::gates. `outputs` are those of each step.
StatusOr<LstmProductGradients> BackpropagateLstmProducts(const LstmLayer& layer,
                                                         const Tensor& outputs,
                                                         const Tensor& at_gates,
                                                         ThreadPool& threads);

}  // namespace runnel
