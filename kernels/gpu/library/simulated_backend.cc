// The simulated device's stand-in for cuBLASLt and cuDNN: the CPU's routines, on the stream's
// thread. It declines small problems, so that tests run the direct functors.
#include <bit>
#include <cmath>

#include "core/base/float_mode.h"
#include "kernels/common/movement/strided_copy.h"
#include "kernels/common/product/batch_product.h"
#include "kernels/common/product/convolution.h"
#include "kernels/gpu/library/backend.h"
#include "kernels/gpu/library/even_padding.h"

namespace runnel::gpu::backend {
namespace {

// In multiply-adds.
constexpr int64_t kLargestDeclined = 1000;

// The stream's thread may treat the device's memory as the host's.
Tensor View(void* data, DType type, const Shape& shape) {
  return {type, shape,
          Buffer::Adopt(data, shape.num_elements() * ElementSize(type), nullptr, nullptr)};
}

// Where the problem allows it, floats keep only TF32's 10 bits of fraction.
Tensor AsOperand(const Tensor& tensor, bool allows_tf32) {
  if (!allows_tf32 || tensor.dtype() != DType::kFloat) return tensor;
  Tensor rounded = tensor.Clone();
  for (float& x : rounded.flat<float>()) {
    if (std::isfinite(x))
      x = std::bit_cast<float>((std::bit_cast<uint32_t>(x) + 0x1000) & ~0x1fffU);
  }
  return rounded;
}

StatusOr<bool> Enqueue(Device& device, int64_t work, std::function<void(ThreadPool&)> compute) {
  if (work <= kLargestDeclined) return false;
  RN_RETURN_IF_ERROR(device.Enqueue([compute = std::move(compute)] {
    const ScopedFlushDenormals flush;
    ThreadPool this_thread(1);
    compute(this_thread);
  }));
  return true;
}

void Compute(const ProductProblem& problem, ThreadPool& threads) {
  const auto view = [&](const Matrices& matrices, int64_t rows, int64_t columns) {
    const int64_t last = (problem.batch - 1) * matrices.batch_stride +
                         (rows - 1) * matrices.row_stride + (columns - 1) * matrices.column_stride;
    return View(matrices.data, problem.type, {last + 1});
  };
  const auto layout = [](const Matrices& matrices) {
    return MatrixLayout{{matrices.batch_stride}, matrices.row_stride, matrices.column_stride};
  };
  const Shape shape = {problem.batch, problem.rows, problem.columns};
  const BatchProduct product = {.batch = {problem.batch},
                                .rows = problem.rows,
                                .depth = problem.depth,
                                .columns = problem.columns,
                                .left = layout(problem.left),
                                .right = layout(problem.right),
                                .output = {{problem.rows * problem.columns}, problem.columns, 1}};
  // It fails only for other types.
  const Tensor sums = *Multiply(
      product, AsOperand(view(problem.left, problem.rows, problem.depth), problem.allows_tf32),
      AsOperand(view(problem.right, problem.depth, problem.columns), problem.allows_tf32),
      problem.type, shape, threads);
  Tensor output = view(problem.output, problem.rows, problem.columns);
  CopyBox(shape, sums, Layout::Dense(shape), output,
          {0, {problem.output.batch_stride, problem.output.row_stride, 1}}, threads);
}

Convolution SizesOf(const ConvolutionProblem& problem) {
  const auto& [depth, height, width] = problem.axes;
  return {problem.batch, depth, height, width, problem.inputs, problem.outputs, problem.groups};
}

// One of a convolution's tensors, and how the CPU's layout of it lies in the device's memory.
struct Operand {
  Tensor stored;
  Layout layout;
  Shape shape;
};

void Compute(const ConvolutionProblem& problem, ThreadPool& threads) {
  const Convolution sizes = SizesOf(problem);
  const auto operand = [&](void* data, int64_t count, int64_t pixels, int64_t channels) {
    const Shape strides = problem.channels_first ? Shape{pixels * channels, 1, pixels}
                                                 : Shape{pixels * channels, channels, 1};
    const Shape shape = {count, pixels, channels};
    return Operand{View(data, problem.type, shape), {0, strides}, shape};
  };
  Operand operands[] = {operand(problem.input, sizes.batch, sizes.input_pixels(), sizes.inputs),
                        operand(problem.filter, sizes.outputs, sizes.taps(), sizes.group_inputs()),
                        operand(problem.output, sizes.batch, sizes.output_pixels(), sizes.outputs)};
  for (Shape* dims : {&operands[1].shape, &operands[1].layout.strides}) {
    std::rotate(dims->begin(), dims->begin() + 1, dims->end());  // The outputs go last.
  }

  const auto result = static_cast<int>(problem.result);
  Tensor tensors[3];
  for (int i = 0; i < 3; ++i) {
    const auto& [stored, layout, shape] = operands[i];
    tensors[i] =
        i == result
            ? Tensor(DType::kFloat, shape)
            : Converted(AsOperand(BoxOf(stored, layout, shape, threads), problem.allows_tf32),
                        DType::kFloat);
  }
  auto& [input, filter, output] = tensors;
  using enum ConvolutionProblem::Result;
  // They fail only for other types.
  (problem.result == kInput    ? InputGradient(sizes, filter, output, input, threads)
   : problem.result == kFilter ? FilterGradient(sizes, input, output, filter, threads)
                               : Convolve(sizes, input, filter, output, threads))
      .IgnoreError();
  auto& [stored, layout, shape] = operands[result];
  CopyBox(shape, Converted(tensors[result], problem.type), Layout::Dense(shape), stored, layout,
          threads);
}

}  // namespace

StatusOr<bool> Try(Device& device, const ProductProblem& problem) {
  if (!DoesNothing(problem.epilogue)) return false;
  const Shape loops = {problem.batch, problem.rows, problem.depth, problem.columns};
  return Enqueue(device, loops.num_elements(),
                 [problem](ThreadPool& threads) { Compute(problem, threads); });
}

StatusOr<bool> Try(Device& device, const ConvolutionProblem& problem) {
  if (!DoesNothing(problem.epilogue) || !std::ranges::all_of(problem.axes, PadsEvenly))
    return false;
  const Convolution sizes = SizesOf(problem);
  const Shape loops = {sizes.batch, sizes.output_pixels(), sizes.outputs, sizes.taps(),
                       sizes.group_inputs()};
  return Enqueue(device, loops.num_elements(),
                 [problem](ThreadPool& threads) { Compute(problem, threads); });
}

}  // namespace runnel::gpu::backend
