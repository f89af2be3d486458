// Matrix products and Einsum on a GPU. Their checks and planning are the CPU kernels'.
#include <algorithm>

#include "kernels/common/movement/strided_copy.h"
#include "kernels/gpu/library/solve.h"
#include "kernels/product/product_kernels.h"

namespace runnel::gpu {
namespace {

// A library reads a matrix in place only if its rows or its columns are contiguous. This copies an
// operand of which neither are, and updates its layout.
Tensor WithContiguousLines(const Tensor& tensor, const Shape& batch, int64_t rows, int64_t columns,
                           MatrixLayout& layout, ThreadPool& threads) {
  if (rows == 1 || columns == 1 || layout.row_stride == 1 || layout.column_stride == 1) {
    return tensor;
  }
  Shape extent = batch;
  for (int axis = 0; axis < batch.rank(); ++axis) {
    if (layout.batch_strides[axis] == 0) extent[axis] = 1;
  }
  extent.append(Shape{rows, columns});
  Layout source = {0, layout.batch_strides};
  source.strides.append(Shape{layout.row_stride, layout.column_stride});
  const Shape dense = extent.Strides();
  for (int axis = 0; axis < batch.rank(); ++axis) {
    if (extent[axis] != 1) layout.batch_strides[axis] = dense[axis];
  }
  layout.row_stride = columns;
  layout.column_stride = 1;
  return BoxOf(tensor, source, extent, threads);
}

// A library's batch has one axis. This joins the axes that run on from one another in all three
// tensors, which leaves the outer one of each pair with a length of 1.
void JoinBatchAxes(BatchProduct& product) {
  Shape& batch = product.batch;
  int inner = batch.rank() - 1;
  for (int outer = inner - 1; outer >= 0; --outer) {
    const auto runs_on = [&](const MatrixLayout& layout) {
      return layout.batch_strides[outer] == layout.batch_strides[inner] * batch[inner];
    };
    if (batch[outer] == 1) continue;
    if (runs_on(product.left) && runs_on(product.right) && runs_on(product.output)) {
      batch[inner] *= std::exchange(batch[outer], 1);
    } else {
      inner = outer;
    }
  }
}

StatusOr<Tensor> MultiplyOnDevice(const BatchProduct& given, const Tensor& given_left,
                                  const Tensor& given_right, DType type, const Shape& shape,
                                  ThreadPool& threads) {
  Device& device = *DeviceOf(given_left);
  if (shape.num_elements() == 0 || given.depth == 0) return Tensor::ZerosIn(&device, type, shape);
  Tensor output = Tensor::In(&device, type, shape);
  BatchProduct product = given;
  const Tensor left = WithContiguousLines(given_left, product.batch, product.rows, product.depth,
                                          product.left, threads);
  const Tensor right = WithContiguousLines(given_right, product.batch, product.depth,
                                           product.columns, product.right, threads);
  product = WithBatchesAsRows(std::move(product));
  JoinBatchAxes(product);

  // The longest axis is the library's batch, and there is a call for each place on the others.
  Shape& batch = product.batch;
  const auto longest = static_cast<int>(std::ranges::max_element(batch) - batch.begin());
  const int64_t count = batch.empty() ? 1 : std::exchange(batch[longest], 1);
  const auto matrices = [&](const Tensor& tensor, const MatrixLayout& layout, int64_t offset) {
    return Matrices{Address(tensor, offset), count == 1 ? 0 : layout.batch_strides[longest],
                    layout.row_stride, layout.column_stride};
  };
  for (int64_t call = 0; call < batch.num_elements(); ++call) {
    const MatrixOffsets at = OffsetsOf(product, call);
    RN_RETURN_IF_ERROR(
        Solve(device, ProductProblem{.type = type,
                                     .batch = count,
                                     .rows = product.rows,
                                     .depth = product.depth,
                                     .columns = product.columns,
                                     .left = matrices(left, product.left, at.left),
                                     .right = matrices(right, product.right, at.right),
                                     .output = matrices(output, product.output, at.output)}));
  }
  return output;
}

template <Batching kBatching>
std::unique_ptr<Kernel> MatMul() {
  return MakeMatMulKernel(kBatching, MultiplyOnDevice);
}

bool HasOneLibraryType(const AttrMap& attrs) {
  const DType type = attrs["Tout"].AsType();
  return kLibraryTypes.contains(type) && attrs["Ta"].AsType() == type &&
         attrs["Tb"].AsType() == type;
}

constexpr DeviceKernelEntry kKernels[] = {
    {.ops = "MatMul", .dtypes = kLibraryTypes, .kernel = MatMul<Batching::kNone>},
    {.ops = "BatchMatMul", .dtypes = kLibraryTypes, .kernel = MatMul<Batching::kEqual>},
    {.ops = "BatchMatMulV2", .dtypes = kLibraryTypes, .kernel = MatMul<Batching::kBroadcast>},
    {.ops = "BatchMatMulV3", .accepts = HasOneLibraryType, .kernel = MatMul<Batching::kBroadcast>},
    {.ops = "Einsum",
     .dtypes = kLibraryTypes,
     .kernel = [] { return MakeEinsumKernel(MultiplyOnDevice); }},
};
RN_REGISTER_DEVICE_KERNELS(kKernels);

}  // namespace
}  // namespace runnel::gpu
