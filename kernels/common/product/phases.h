// The input's gradient of a strided convolution, which is also a transposed convolution, as several
// convolutions without stride. A phase is the input pixels that have the same remainder by the
// stride. Only every stride-th tap reaches them.
#pragma once

#include "kernels/common/product/convolution.h"

namespace runnel {

// Whether the method suits the shapes.
bool PhasesPay(const Convolution& convolution);

// Then this fills `input` from a float filter. It returns false if some phase is no convolution.
bool InputGradientByPhases(const Convolution& convolution, const Tensor& filter,
                           const float* output, Tensor& input, ThreadPool& pool);

}  // namespace runnel
