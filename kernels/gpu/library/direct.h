// Functors that solve each problem straight from its definition, for what a library declines, and
// the small steps around the libraries' calls.
#pragma once

#include <cstdint>

#include "kernels/gpu/library/problems.h"

namespace runnel {

class Device;

namespace gpu::direct {

// These two leave the epilogue to Finish.
void Solve(Device& device, const ProductProblem& problem);
void Solve(Device& device, const ConvolutionProblem& problem);
// `maxima` is null, but for the gradient of a maximum: then it has room for an index of each
// output.
void Solve(Device& device, const PoolingProblem& problem, int64_t* maxima);
void Solve(Device& device, const BatchNormForward& problem);
void Solve(Device& device, const BatchNormBackward& problem);

// Applies an epilogue in place to `count` sums, in rows of `columns`.
void Finish(Device& device, const Epilogue& epilogue, float* sums, int64_t count, int64_t columns);

// Multiplies each row of a dense matrix by its element of `factors`. `to` may be `from`.
void ScaleRows(Device& device, const float* from, const float* factors, int64_t rows,
               int64_t columns, float* to);

// to[i] = a_factor * a[i] + b_factor * b[i]. A null `b` is left out.
void Blend(Device& device, int64_t count, float a_factor, const float* a, float b_factor,
           const float* b, float* to);

// to[i] = 1 / sqrt(variances[i] + epsilon).
void InvertDeviations(Device& device, int64_t count, const float* variances, float epsilon,
                      float* to);

// Writes the gradient of x as it is where the mean and variance are constants.
void FrozenInputGradient(Device& device, const BatchNormBackward& problem);

}  // namespace gpu::direct
}  // namespace runnel
