// Functors that solve a problem without a library. The general ones for products and convolutions
// are slow, and serve for what a library declines.
#pragma once

#include <cstdint>

#include "kernels/gpu/library/problems.h"

namespace runnel {

class Device;

namespace gpu::direct {

// These two leave the epilogue to Finish.
void Solve(Device& device, const ProductProblem& problem);
void Solve(Device& device, const ConvolutionProblem& problem);

// For a convolution in two dimensions whose groups have one input each. Here the filter is
// [height, width, outputs]. The output gets its epilogue. The filter's gradient is written as that
// many partial sums, [DepthwiseParts(problem), height, width, outputs], in float.
int64_t DepthwiseParts(const ConvolutionProblem& problem);
void SolveDepthwise(Device& device, const ConvolutionProblem& problem);

// Writes each window of an input whose channels are last as one row of a dense matrix.
void UnrollWindows(Device& device, const ConvolutionProblem& problem, void* rows);

// Applies an epilogue in place to `count` sums, in rows of `columns`.
void Finish(Device& device, DType type, const Epilogue& epilogue, void* sums, int64_t count,
            int64_t columns);

// Multiplies each row of a dense matrix by its element of `factors`. `to` may be `from`.
void ScaleRows(Device& device, const float* from, const float* factors, int64_t rows,
               int64_t columns, float* to);

// `maxima` is null, but for the gradient of a maximum: then it has room for an index of each
// output.
void Solve(Device& device, const PoolingProblem& problem, int64_t* maxima);

// How many floats the next two need for their partial sums.
int64_t ScratchSize(const BatchNormProblem& problem);
void Solve(Device& device, const BatchNormForward& problem, float* scratch);
void Solve(Device& device, const BatchNormBackward& problem, float* scratch);

// to[i] = a_factor * a[i] + b_factor * b[i]. A null `b` is left out.
void Blend(Device& device, int64_t count, float a_factor, const float* a, float b_factor,
           const float* b, float* to);

void Solve(Device& device, const AttentionProblem& problem);

}  // namespace gpu::direct
}  // namespace runnel
