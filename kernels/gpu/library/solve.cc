// Chooses between the library and the functors, and makes convolutions fit the library.
#include "kernels/gpu/library/solve.h"

#include <algorithm>
#include <utility>

#include "kernels/common/movement/strided_copy.h"
#include "kernels/gpu/library/backend.h"
#include "kernels/gpu/library/direct.h"
#include "kernels/gpu/library/even_padding.h"
#include "kernels/gpu/reduce.h"

namespace runnel::gpu {
namespace {

// A library's kernels may give each product a layer of their grid, which has no more than this.
constexpr int64_t kMaxLibraryBatch = 65535;

std::string Describe(const ProductProblem& problem) {
  return StrCat(problem.batch, " ", problem.type, " products of ",
                Shape{problem.rows, problem.depth}, " by ", Shape{problem.depth, problem.columns});
}

std::string Describe(const ConvolutionProblem& problem) {
  constexpr std::string_view kResults[] = {"the input's gradient", "the filter's gradient",
                                           "the output"};
  const auto each = [&](int64_t Slide::* number) {
    return Shape{problem.axes[0].*number, problem.axes[1].*number, problem.axes[2].*number};
  };
  return StrCat(kResults[static_cast<int>(problem.result)], " of a ", problem.type,
                " convolution of ", problem.batch, " images of ", each(&Slide::input), " by ",
                each(&Slide::filter), ", from ", problem.inputs, " to ", problem.outputs,
                " channels in ", problem.groups, " groups, with strides ", each(&Slide::stride),
                " and padding ", each(&Slide::padding));
}

// An epilogue that the library cannot apply becomes a pass of its own over `count` sums.
template <typename Problem>
Status SolveAndFinish(Device& device, Problem problem, void* sums, int64_t count, int64_t columns) {
  RN_ASSIGN_OR_RETURN(bool solved, backend::Try(device, problem));
  if (solved) return OkStatus();
  const Epilogue epilogue = std::exchange(problem.epilogue, {});
  if (!DoesNothing(epilogue)) {
    RN_ASSIGN_OR_RETURN(solved, backend::Try(device, problem));
  }
  if (!solved) {
    RN_RETURN_IF_ERROR(device.NoteFallback(StrCat("the library declines ", Describe(problem))));
    direct::Solve(device, problem);
  }
  if (!DoesNothing(epilogue)) direct::Finish(device, problem.type, epilogue, sums, count, columns);
  return OkStatus();
}

void SolveDepthwise(Device& device, ConvolutionProblem problem, ConvolutionTensors& tensors) {
  const bool writes_filter = problem.result == ConvolutionProblem::Result::kFilter;
  const Tensor filter =
      writes_filter ? Tensor::In(&device, DType::kFloat,
                                 {direct::DepthwiseParts(problem), tensors.filter.num_elements()})
                    : tensors.filter;
  problem.input = Address(tensors.input);
  problem.filter = Address(filter);
  problem.output = Address(tensors.output);
  direct::SolveDepthwise(device, problem);
  if (writes_filter) Reduce({}, filter, math::AxisSet().set(0), tensors.filter);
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
  for (int64_t first = 0; first < problem.batch; first += kMaxLibraryBatch) {
    ProductProblem part = problem;
    part.batch = std::min(problem.batch - first, kMaxLibraryBatch);
    for (Matrices* matrices : {&part.left, &part.right, &part.output}) {
      matrices->data = static_cast<char*>(matrices->data) +
                       first * matrices->batch_stride * ElementSize(part.type);
    }
    RN_RETURN_IF_ERROR(
        SolveAndFinish(device, part, part.output.data, part.rows * part.columns, part.columns));
  }
  return OkStatus();
}

Status Solve(Device& device, const Convolution& convolution, ConvolutionProblem::Result result,
             bool channels_first, const Epilogue& epilogue, ConvolutionTensors& tensors,
             ThreadPool& threads, bool allows_tf32) {
  const DType type = tensors.input.dtype();
  ConvolutionProblem problem = {.type = type,
                                .result = result,
                                .channels_first = channels_first,
                                .batch = convolution.batch,
                                .inputs = convolution.inputs,
                                .outputs = convolution.outputs,
                                .groups = convolution.groups,
                                .axes = {convolution.depth, convolution.height, convolution.width},
                                .epilogue = epilogue,
                                .allows_tf32 = allows_tf32};
  if (IsDepthwise(convolution)) {
    SolveDepthwise(device, problem, tensors);
    return OkStatus();
  }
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
