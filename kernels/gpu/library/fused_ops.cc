// Fused products and convolutions on a GPU. kernels/product/fused_ops.h says what they compute.
#include "kernels/product/fused_ops.h"

#include <memory>
#include <mutex>
#include <utility>

#include "core/op/resource.h"
#include "kernels/common/device/device_routines.h"
#include "kernels/common/movement/strided_copy.h"
#include "kernels/gpu/library/direct.h"
#include "kernels/gpu/library/solve.h"
#include "kernels/product/convolution_spec.h"

namespace runnel::gpu {
namespace {

// A matrix of weights on a device, as it is stored.
struct WeightMatrix {
  Tensor values;
  int64_t columns = 0;
  bool transposed = false;
  ColumnSteps unfolded;  // They follow the product. Their operands are on the device.

  struct KeptRows {
    std::mutex mutex;
    Tensor values;
  };
  std::shared_ptr<KeptRows> kept_rows;  // Only for prepared weights.
  bool allows_tf32 = false;

  int64_t depth() const { return values.num_elements() / columns; }

  // As [columns, depth], which is how cuDNN wants a filter, and what tensor cores read best.
  Tensor ByColumns(ThreadPool& threads) const {
    if (transposed) return values;
    return Transposed(values.Reshaped({depth(), columns}), {1, 0}, threads);
  }

  // As [depth, columns], which is how the depthwise kernels want a filter.
  Tensor ByRows(ThreadPool& threads) const {
    if (!transposed) return values;
    const auto make = [&] {
      return Transposed(values.Reshaped({columns, depth()}), {1, 0}, threads);
    };
    if (kept_rows == nullptr) return make();
    const std::scoped_lock lock(kept_rows->mutex);
    if (!kept_rows->values.has_value()) kept_rows->values = make();
    return kept_rows->values;
  }

  WeightMatrix Scaled(const Tensor& scales, KernelContext& context) const {
    const Tensor from = ByColumns(context.threads());
    Tensor to = Tensor::In(&context.device(), DType::kFloat, from.shape());
    direct::ScaleRows(context.device(), from.data<float>(), scales.data<float>(), columns, depth(),
                      to.data<float>());
    return {to, columns, true};
  }
};

struct PreparedWeights final : Object {
  static constexpr std::string_view kKind = "set of weights on a device";
  std::string_view kind() const override { return kKind; }

  WeightMatrix matrix;
  Shape shape;  // As they were given, for messages.
};

// `scales` is the number of that input, or 0.
StatusOr<WeightMatrix> ReadWeights(KernelContext& context, Weights::Options options,
                                   const Tensor& values, int scales) {
  RN_REQUIRE(scales == 0 || values.dtype() == DType::kFloat, "only float weights can be scaled");
  if (scales != 0) options.scales = context.input(scales);
  RN_RETURN_IF_ERROR(CheckWeights(values, options));
  const WeightMatrix matrix = {values, options.columns, options.transposed};
  return scales != 0 ? matrix.Scaled(options.scales, context) : matrix;
}

Status PrepareWeights(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(const WeightMatrix matrix,
                      ReadWeights(context, ReadWeightsOptions(context.attrs()), context.input(0),
                                  context.num_inputs() > 1 ? 1 : 0));
  auto prepared = std::make_shared<PreparedWeights>();
  prepared->matrix = {matrix.ByColumns(context.threads()), matrix.columns, true};
  if (context.num_inputs() > 2 && context.input(2).num_elements() > 0) {
    RN_ASSIGN_OR_RETURN(prepared->matrix.unfolded, ReadSteps(context.attrs(), context.input(2)));
  }
  prepared->matrix.kept_rows = std::make_shared<WeightMatrix::KeptRows>();
  // TF32 is more exact than bfloat16, and takes the tensors as they are, which makes it the faster.
  prepared->matrix.allows_tf32 =
      context.attrs()["precision"].AsString() != NameOf(Precision::kFloat32);
  prepared->shape = context.input(0).shape();
  context.set_output(0, Tensor::OfHandle(DType::kVariant, std::move(prepared)));
  return OkStatus();
}

Status Multiply(Device& device, const Tensor& x, const WeightMatrix& weights,
                const Epilogue& epilogue, Tensor& output) {
  const int64_t depth = weights.depth();
  const int64_t columns = weights.columns;
  return Solve(device, ProductProblem{.type = x.dtype(),
                                      .rows = output.num_elements() / columns,
                                      .depth = depth,
                                      .columns = columns,
                                      .left = {.data = Address(x), .row_stride = depth},
                                      .right = {.data = Address(weights.values),
                                                .row_stride = weights.transposed ? 1 : columns,
                                                .column_stride = weights.transposed ? depth : 1},
                                      .output = {.data = Address(output), .row_stride = columns},
                                      .epilogue = epilogue,
                                      .allows_tf32 = weights.allows_tf32});
}

Status ApplySteps(const ColumnSteps& steps, Tensor& sums) {
  const int64_t columns = steps.operands.dim(1);
  Tensor rows = sums.Reshaped({sums.num_elements() / columns, columns});
  int64_t step = 0;
  for (const char operation : steps.operations) {
    const std::string_view scaling = operation == ColumnSteps::kMultiply ? "Mul" : "RealDiv";
    RN_RETURN_IF_ERROR(Accumulate(operation == ColumnSteps::kAdd ? "AddV2" : scaling, rows,
                                  steps.operands.Row(step++)));
  }
  return OkStatus();
}

class Fused : public Kernel {
 public:
  Status Init(const KernelSetup& setup) override {
    options_ = ReadWeightsOptions(setup.attrs);
    const simd::Epilogue read = ReadActivation(setup.attrs);
    activation_ = {
        .activation = read.activation, .low = read.low, .high = read.high, .slope = read.slope};
    extras_ = Extras(setup.attrs);
    return extras_.Check(setup.attrs["N"].AsInt());
  }

  Status Run(KernelContext& context) const final {
    const Tensor& values = context.input(1);
    const auto run = [&](const WeightMatrix& matrix, const Shape& shape) -> Status {
      RN_REQUIRE(matrix.values.dtype() == context.output_type(0), "cannot multiply ",
                 context.input(0), " by ", matrix.values);
      return RunWith(context, matrix, shape);
    };
    if (values.dtype() != DType::kVariant) {
      RN_ASSIGN_OR_RETURN(const WeightMatrix matrix,
                          ReadWeights(context, options_, values, extras_.scales));
      return run(matrix, values.shape());
    }
    RN_ASSIGN_OR_RETURN(const PreparedWeights* prepared, ObjectIn<PreparedWeights>(values));
    RN_REQUIRE(DeviceOf(prepared->matrix.values) == &context.device(),
               "the weights were prepared for another device");
    return run(prepared->matrix, prepared->shape);
  }

 protected:
  // Checks the operands, and calls Finish. `shape` is that of the weights.
  virtual Status RunWith(KernelContext& context, const WeightMatrix& weights,
                         const Shape& shape) const = 0;

  // Sets the output, given `multiply`, which fills a tensor of `shape` that is not empty.
  Status Finish(KernelContext& context, const Shape& shape, const WeightMatrix& weights,
                FunctionRef<Status(const Epilogue&, Tensor&)> multiply) const {
    const int64_t columns = weights.columns;
    const auto compute = [&](const Epilogue& ending, Tensor& sums) {
      if (weights.unfolded.empty()) return multiply(ending, sums);
      RN_RETURN_IF_ERROR(multiply({}, sums));
      RN_RETURN_IF_ERROR(ApplySteps(weights.unfolded, sums));
      direct::Finish(context.device(), sums.dtype(), ending, sums.bytes(), sums.num_elements(),
                     columns);
      return OkStatus();
    };
    Epilogue epilogue = activation_;
    const float* bias = nullptr;
    const float* slopes = nullptr;
    RN_RETURN_IF_ERROR(ReadRow(context, extras_.bias, columns, bias));
    RN_RETURN_IF_ERROR(ReadRow(context, extras_.slopes, columns, slopes));
    epilogue.bias = bias;
    epilogue.slopes = slopes;
    Shape whole = shape;
    if (extras_.residual != 0) {
      RN_ASSIGN_OR_RETURN(const PartialShape both,
                          BroadcastShapes(shape, context.input(extras_.residual).shape()));
      whole = both.dims();
    }
    if (whole.num_elements() == 0) {
      context.Allocate(0, whole);
      return OkStatus();
    }

    const auto broadcast = [&](const Tensor& tensor) {
      if (tensor.num_elements() == whole.num_elements()) return tensor;
      return BoxOf(tensor, Layout::Broadcast(tensor.shape(), whole.rank()), whole,
                   context.threads());
    };
    const Tensor residual =
        extras_.residual != 0 ? broadcast(context.input(extras_.residual)) : Tensor();
    epilogue.residual = residual.bytes();
    if (whole.num_elements() == shape.num_elements()) {
      return compute(epilogue, context.Allocate(0, whole));
    }

    // The residual is the larger, so the product is broadcast before it is finished.
    Tensor sums = Tensor::In(&context.device(), context.output_type(0), shape);
    RN_RETURN_IF_ERROR(compute({.bias = std::exchange(epilogue.bias, nullptr)}, sums));
    Tensor& output = context.output(0) = broadcast(sums);
    direct::Finish(context.device(), output.dtype(), epilogue, output.bytes(),
                   output.num_elements(), columns);
    return OkStatus();
  }

 private:
  Weights::Options options_;
  Epilogue activation_;
  Extras extras_;
};

class FusedProduct final : public Fused {
 public:
  Status Init(const KernelSetup& setup) override {
    depth_rank_ = setup.attrs["depth_rank"].AsInt();
    column_shape_ = Shape(setup.attrs["column_shape"].AsInts());
    RN_RETURN_IF_ERROR(CountElements(column_shape_).status());
    return Fused::Init(setup);
  }

 private:
  Status RunWith(KernelContext& context, const WeightMatrix& weights,
                 const Shape& shape) const override {
    const Tensor& x = context.input(0);
    const auto row_rank = static_cast<int>(std::max<int64_t>(x.rank() - depth_rank_, -1));
    RN_REQUIRE(row_rank >= 0 && x.shape().Product(row_rank) == weights.depth() &&
                   column_shape_.num_elements() == weights.columns,
               "cannot multiply shapes ", x.shape(), " and ", shape,
               ": the inner dimensions differ");
    Shape product = x.shape().Slice(0, row_rank);
    product.append(column_shape_);
    return Finish(context, product, weights, [&](const Epilogue& epilogue, Tensor& output) {
      return Multiply(context.device(), x, weights, epilogue, output);
    });
  }

  int64_t depth_rank_ = 1;
  Shape column_shape_;
};

class FusedConvolution final : public Fused {
 public:
  Status Init(const KernelSetup& setup) override {
    const bool depthwise = setup.attrs["depthwise"].AsBool();
    RN_ASSIGN_OR_RETURN(
        spec_, ConvolutionSpec::Read(
                   setup.attrs, depthwise ? ConvolutionKind::kDepthwise : ConvolutionKind::k2D));
    RN_RETURN_IF_ERROR(spec_.CheckSlidesOnlyInSpace(StatusCode::kInvalidArgument));
    return Fused::Init(setup);
  }

 private:
  Status RunWith(KernelContext& context, const WeightMatrix& filter,
                 const Shape& shape) const override {
    Device& device = context.device();
    const Tensor& x = context.input(0);
    RN_ASSIGN_OR_RETURN(const ConvolutionSizes sizes, spec_.Measure(x.shape(), shape));
    const Convolution& convolution = sizes.convolution;
    RN_REQUIRE(convolution.outputs == filter.columns, "the filter ", shape,
               " was not prepared for ", convolution.outputs, " outputs");
    const auto compute = [&](const Epilogue& epilogue, Tensor& output) {
      if (x.num_elements() == 0) {  // Every window is all padding.
        RN_RETURN_IF_ERROR(device.Zero(output.bytes(), output.byte_size()));
        direct::Finish(device, output.dtype(), epilogue, output.bytes(), output.num_elements(),
                       filter.columns);
        return OkStatus();
      }
      if (convolution.is_pointwise() && convolution.groups == 1) {
        return Multiply(device, x, filter, epilogue, output);
      }
      ThreadPool& threads = context.threads();
      ConvolutionTensors tensors = {
          x, IsDepthwise(convolution) ? filter.ByRows(threads) : filter.ByColumns(threads), output};
      return Solve(device, convolution, ConvolutionProblem::Result::kOutput, false, epilogue,
                   tensors, threads, filter.allows_tf32);
    };
    return Finish(context, sizes.output.dims(), filter, compute);
  }

  ConvolutionSpec spec_;
};

constexpr DeviceKernelEntry kKernels[] = {
    {.ops = "_PrepareWeights", .dtypes = kLibraryTypes, .kernel = KernelFrom<PrepareWeights>},
    {.ops = "_FusedProduct", .dtypes = kLibraryTypes, .kernel = KernelOf<FusedProduct>},
    {.ops = "_FusedConvolution", .dtypes = kLibraryTypes, .kernel = KernelOf<FusedConvolution>},
};
RN_REGISTER_DEVICE_KERNELS(kKernels);

}  // namespace
}  // namespace runnel::gpu
