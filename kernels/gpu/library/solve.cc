// Chooses between the library and the functors, and makes convolutions fit the library.
#include "kernels/gpu/library/solve.h"

#include <algorithm>
#include <utility>

#include "kernels/array/strided_copy.h"
#include "kernels/gpu/library/backend.h"
#include "kernels/gpu/library/direct.h"
#include "kernels/gpu/library/even_padding.h"

namespace runnel::gpu {
namespace {

template <typename Problem>
Status SolveAsItStands(Device& device, const Problem& problem) {
  RN_ASSIGN_OR_RETURN(const bool solved, backend::Try(device, problem));
  if (!solved) direct::Solve(device, problem);
  return OkStatus();
}

// An epilogue that the library cannot apply becomes a pass of its own over `count` sums.
template <typename Problem>
Status SolveAndFinish(Device& device, Problem problem, void* sums, int64_t count, int64_t columns) {
  if (DoesNothing(problem.epilogue)) return SolveAsItStands(device, problem);
  RN_ASSIGN_OR_RETURN(const bool solved, backend::Try(device, problem));
  if (solved) return OkStatus();
  const Epilogue epilogue = std::exchange(problem.epilogue, {});
  RN_RETURN_IF_ERROR(SolveAsItStands(device, problem));
  direct::Finish(device, epilogue, static_cast<float*>(sums), count, columns);
  return OkStatus();
}

// Sizes or coordinates, in the order of the input's axes.
Shape InInputOrder(const ConvolutionProblem& problem, int64_t batch, const Shape& space,
                   int64_t channels) {
  Shape dims = {batch};
  if (problem.channels_first) dims.push_back(channels);
  dims.append(space);
  if (!problem.channels_first) dims.push_back(channels);
  return dims;
}

Shape InputShape(const ConvolutionProblem& problem) {
  const auto& [depth, height, width] = problem.axes;
  return InInputOrder(problem, problem.batch, {depth.input, height.input, width.input},
                      problem.inputs);
}

// Moves the uneven part of the padding into a larger input, and returns where the old one lies in
// that. It changes nothing if the zeros would take memory out of all proportion to the images.
Shape EvenOutPadding(ConvolutionProblem& problem) {
  constexpr int64_t kMaxGrowth = 8;
  constexpr int64_t kNegligibleSize = 1 << 20;
  ConvolutionProblem even = problem;
  Shape corner = Shape::Filled(kImageAxes, 0);
  for (int i = 0; i < kImageAxes; ++i) {
    Slide& axis = even.axes[i];
    if (PadsEvenly(axis)) continue;
    const int64_t after = PaddingAfter(axis);
    const int64_t shared = std::min(axis.padding, after);
    corner[i] = axis.padding - shared;
    axis.input += corner[i] + after - shared;
    axis.padding = shared;
  }
  const int64_t size = InputShape(even).num_elements();
  if (size > kNegligibleSize && size / kMaxGrowth > InputShape(problem).num_elements()) return {};
  problem = even;
  return InInputOrder(problem, 0, corner, 0);
}

}  // namespace

Tensor Aligned(const Tensor& tensor) {
  constexpr uintptr_t kVectorBytes = 16;
  return reinterpret_cast<uintptr_t>(tensor.bytes()) % kVectorBytes == 0 ? tensor : tensor.Clone();
}

Status Solve(Device& device, const ProductProblem& problem) {
  return SolveAndFinish(device, problem, problem.output.data, problem.rows * problem.columns,
                        problem.columns);
}

Status Solve(Device& device, const PoolingProblem& problem) {
  RN_ASSIGN_OR_RETURN(const bool solved, backend::Try(device, problem));
  if (solved) return OkStatus();
  Tensor maxima;
  if (problem.kind == PoolingProblem::Kind::kMax && problem.input_gradient != nullptr) {
    const auto& [depth, height, width] = problem.axes;
    maxima =
        Tensor::In(&device, DType::kInt64,
                   {problem.batch, depth.output, height.output, width.output, problem.channels});
  }
  direct::Solve(device, problem, maxima.data<int64_t>());
  return OkStatus();
}

Status Solve(Device& device, const BatchNormForward& problem) {
  return SolveAsItStands(device, problem);
}

Status Solve(Device& device, const BatchNormBackward& problem) {
  return SolveAsItStands(device, problem);
}

Status Solve(Device& device, const Convolution& convolution, ConvolutionProblem::Result result,
             bool channels_first, const Epilogue& epilogue, ConvolutionTensors& tensors,
             ThreadPool& threads) {
  const DType type = tensors.input.dtype();
  ConvolutionProblem problem = {.type = type,
                                .result = result,
                                .channels_first = channels_first,
                                .batch = convolution.batch,
                                .inputs = convolution.inputs,
                                .outputs = convolution.outputs,
                                .groups = convolution.groups,
                                .axes = {convolution.depth, convolution.height, convolution.width},
                                .epilogue = epilogue};
  const Shape given = InputShape(problem);
  const Shape corner = EvenOutPadding(problem);
  const Shape padded = InputShape(problem);
  const bool writes_input = result == ConvolutionProblem::Result::kInput;

  Tensor input = tensors.input;
  if (padded != given) {
    input = Tensor::ZerosIn(&device, type, padded);
    if (!writes_input) {
      CopyBox(given, tensors.input, Layout::Dense(given), input, Layout::At(padded, corner),
              threads);
    }
  }
  // A result is new, and so it is aligned.
  input = Aligned(input);
  const Tensor filter = Aligned(tensors.filter);
  const Tensor output = Aligned(tensors.output);
  problem.input = Address(input);
  problem.filter = Address(filter);
  problem.output = Address(output);
  RN_RETURN_IF_ERROR(
      SolveAndFinish(device, problem, problem.output, output.num_elements(), problem.outputs));
  if (writes_input && padded != given) {
    CopyBox(given, input, Layout::At(padded, corner), tensors.input, Layout::Dense(given), threads);
  }
  return OkStatus();
}

}  // namespace runnel::gpu
