// The kernels of matrix products and Einsum, for any device that can multiply batches of matrices.
#pragma once

#include <cstdint>
#include <memory>

#include "core/op/op.h"
#include "kernels/common/product/batch_product.h"

namespace runnel {

// Does what Multiply does, in the memory that the operands are in.
using BatchMultiplier = StatusOr<Tensor> (*)(const BatchProduct& product, const Tensor& left,
                                             const Tensor& right, DType type, const Shape& shape,
                                             ThreadPool& pool);

// Which batch axes the operands of a matrix product may have.
enum class Batching : uint8_t { kNone, kEqual, kBroadcast };

// Complex numbers must be on the host.
std::unique_ptr<Kernel> MakeMatMulKernel(Batching batching, BatchMultiplier multiply);

std::unique_ptr<Kernel> MakeEinsumKernel(BatchMultiplier multiply);

}  // namespace runnel
