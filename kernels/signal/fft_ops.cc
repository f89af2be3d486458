// Fourier transforms of complex and real tensors along their last one, two or three axes.
#include <algorithm>

#include "core/op/op.h"
#include "kernels/array/strided_copy.h"
#include "kernels/nn/input_shaped.h"
#include "kernels/signal/fourier.h"

namespace runnel {
namespace {

enum class Direction { kForward, kInverse };
using enum Direction;

// Transforms a complex128 tensor that is not empty, in place, along the axes [first, end).
void TransformAxes(Direction direction, int first, int end, Tensor& values, ThreadPool& threads) {
  for (int axis = first; axis < end; ++axis) {
    const int64_t length = values.dim(axis);
    const int64_t stride = values.shape().Product(axis + 1);
    const ComplexFourier fourier(length);
    const auto transform_lines = [&](int64_t begin, int64_t last) {
      Tensor scratch(DType::kComplex128, {length + fourier.scratch_size()});
      Complex128* line = scratch.data<Complex128>();
      for (int64_t i = begin; i < last; ++i) {
        Complex128* start = values.data<Complex128>() + i / stride * stride * length + i % stride;
        for (int64_t k = 0; k < length; ++k) line[k] = start[k * stride];
        direction == kForward ? fourier.Forward(line, line + length)
                              : fourier.Inverse(line, line + length);
        for (int64_t k = 0; k < length; ++k) start[k * stride] = line[k];
      }
    };
    threads.ParallelFor(values.num_elements() / length, FourierCost(length), transform_lines);
  }
}

// Fills one of `samples` (double) and `bins` (complex128) from the other, along the last axis.
void TransformRealRows(Direction direction, Tensor& samples, Tensor& bins, ThreadPool& threads) {
  const int64_t length = samples.dim(-1);
  const RealFourier fourier(length);
  threads.ParallelFor(samples.num_elements() / length, FourierCost(length) / 2,
                      [&](int64_t begin, int64_t end) {
                        Tensor scratch(DType::kComplex128, {fourier.scratch_size()});
                        for (int64_t row = begin; row < end; ++row) {
                          double* row_samples = samples.data<double>() + row * length;
                          Complex128* row_bins = bins.data<Complex128>() + row * bins.dim(-1);
                          direction == kForward
                              ? fourier.Forward(row_samples, row_bins, scratch.data<Complex128>())
                              : fourier.Inverse(row_bins, row_samples, scratch.data<Complex128>());
                        }
                      });
}

Tensor WritableSpectrum(const Tensor& values) {
  return values.dtype() == DType::kComplex128 ? values.Clone()
                                              : Converted(values, DType::kComplex128);
}

template <int kRank>
Status ComplexShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape shape, context.InputOfRankAtLeast(0, kRank));
  context.set_output(0, shape);
  return OkStatus();
}

template <Direction kDirection, int kRank>
Status ComplexTransform(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.RunShapeRule().status());
  Tensor values = WritableSpectrum(context.input(0));
  if (values.num_elements() > 0) {
    TransformAxes(kDirection, values.rank() - kRank, values.rank(), values, context.threads());
  }
  context.set_output(0, Converted(values, context.output_type(0)));
  return OkStatus();
}

int64_t CountBins(int64_t length) { return length <= 0 ? length : length / 2 + 1; }

template <Direction kDirection, int kRank>
Status RealShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(PartialShape shape, context.InputOfRankAtLeast(0, kRank));
  RN_ASSIGN_OR_RETURN(const PartialShape lengths, InputAsSizes(context, 1, "fft_length", kRank));
  if (!shape.has_rank()) return OkStatus();
  std::ranges::copy(lengths.dims(), shape.dims().end() - kRank);
  if (kDirection == kForward) shape.dims().back() = CountBins(shape.dim(-1));
  context.set_output(0, shape);
  return OkStatus();
}

Status RunRealTransform(KernelContext& context, Direction direction, int rank) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  const Tensor& input = context.input(0);
  Tensor& output = context.output(0);
  const DType real_type = context.attrs()["Treal"].AsType();
  const DType complex_type = context.attrs()["Tcomplex"].AsType();
  RN_REQUIRE(ElementSize(complex_type) == 2 * ElementSize(real_type), real_type, " and ",
             complex_type, " do not have the same precision");
  Shape samples_shape = input.shape().Slice(0, input.rank() - rank);
  samples_shape.append(IntsAsShape(context.input(1)));
  Shape bins_shape = samples_shape;
  bins_shape.back() = CountBins(samples_shape.back());
  const Shape& needed = direction == kForward ? samples_shape : bins_shape;
  for (int axis = 0; axis < input.rank(); ++axis) {
    RN_REQUIRE(input.dim(axis) == 0 || input.dim(axis) >= needed[axis],
               "fft_length needs an input of at least the shape ", needed, ", but it has ",
               input.shape());
  }
  if (input.num_elements() == 0 || output.num_elements() == 0) {
    output = Tensor::Zeros(output.dtype(), output.shape());
    return OkStatus();
  }

  ThreadPool& threads = context.threads();
  const Tensor cropped = BoxOf(input, Layout::Dense(input.shape()), needed, threads);
  const int last = input.rank() - 1;
  if (direction == kForward) {
    Tensor samples = Converted(cropped, DType::kDouble);
    Tensor bins(DType::kComplex128, bins_shape);
    TransformRealRows(kForward, samples, bins, threads);
    TransformAxes(kForward, input.rank() - rank, last, bins, threads);
    output = Converted(bins, complex_type);
  } else {
    Tensor bins = WritableSpectrum(cropped);
    Tensor samples(DType::kDouble, samples_shape);
    TransformAxes(kInverse, input.rank() - rank, last, bins, threads);
    TransformRealRows(kInverse, samples, bins, threads);
    output = Converted(samples, real_type);
  }
  return OkStatus();
}

template <Direction kDirection, int kRank>
Status RealTransform(KernelContext& context) {
  return RunRealTransform(context, kDirection, kRank);
}

std::string OpName(std::string_view base, int rank) {
  return rank == 1 ? std::string(base) : StrCat(base, rank, "D");
}

// Elements [begin, end) of a vector, where an `end` of 0 is the vector's.
Value Part(Builder& builder, Value vector, int begin, int end) {
  return builder.Apply("StridedSlice",
                       {vector, builder.Ints({begin}), builder.Ints({end}), builder.Ints({1})},
                       {{"end_mask", end == 0 ? 1 : 0}});
}

Value Product(Builder& builder, Value lengths, DType type) {
  return CastTo(builder.Apply("Prod", {lengths, builder.Int(0)}), type);
}

// Appends zeros along each axis to reach `shape`.
Value PadTo(Builder& builder, Value value, Value shape) {
  const Value missing = shape - ShapeVector(value);
  return builder.Apply("Pad", {value, Apply("Pack", {missing * 0, missing}, {{"axis", 1}})});
}

template <Direction kDirection, int kRank>
void ComplexGradient(GradientContext& context) {
  Builder& builder = context.builder();
  const Value gradient = context.gradient();
  const Value size =
      Product(builder, Part(builder, ShapeVector(gradient), -kRank, 0), gradient.type());
  context.Set(0, kDirection == kForward ? Apply(OpName("IFFT", kRank), {gradient}) * size
                                        : Apply(OpName("FFT", kRank), {gradient}) / size);
}

// RFFT is a crop, an FFT and another crop, and a crop's transpose pads with zeros.
template <int kRank>
void RealForwardGradient(GradientContext& context) {
  Builder& builder = context.builder();
  const DType type = context.input(0).type();
  const Value lengths = context.input(1);
  const Value input_shape = ShapeVector(context.input(0));
  const Value cropped_shape =
      Apply("ConcatV2", {Part(builder, input_shape, 0, -kRank), lengths, builder.Int(0)});
  const Value samples =
      Apply(OpName("IFFT", kRank), {PadTo(builder, context.gradient(), cropped_shape)});
  const Value real = Apply("Real", {samples}, {{"Tout", type}}) * Product(builder, lengths, type);
  context.Set(0, PadTo(builder, real, input_shape));
}

template <int kRank>
void RealInverseGradient(GradientContext& context) {
  Builder& builder = context.builder();
  const DType type = context.input(0).type();
  const Value lengths = context.input(1);
  const Value length = Apply("Reshape", {Part(builder, lengths, -1, 0), builder.Ints({})});
  // A bin counts twice, for itself and its mirror image, unless it is its own.
  const Value doubled = Apply("Range", {builder.Int(0), length + 1, builder.Int(2)});
  const Value counts = Apply("Sign", {Apply("FloorMod", {doubled, length})}) + 1;
  const Value bins =
      Apply(OpName("RFFT", kRank), {context.gradient(), lengths}, {{"Tcomplex", type}});
  const Value weights = CastTo(counts, type) / Product(builder, lengths, type);
  context.Set(0, PadTo(builder, bins * weights, ShapeVector(context.input(0))));
}

template <Direction kDirection, int kRank>
constexpr OpEntry ComplexOp(std::string_view name) {
  return {.name = name,
          .inputs = "input: Tcomplex",
          .outputs = "output: Tcomplex",
          .attrs = "Tcomplex: {complex64, complex128} = DT_COMPLEX64",
          .shape = ComplexShape<kRank>,
          .kernel = KernelFrom<ComplexTransform<kDirection, kRank>>,
          .gradient = ComplexGradient<kDirection, kRank>};
}

template <Direction kDirection, int kRank>
constexpr OpEntry RealOp(std::string_view name) {
  constexpr bool kIsForward = kDirection == kForward;
  return {.name = name,
          .inputs =
              kIsForward ? "input: Treal; fft_length: int32" : "input: Tcomplex; fft_length: int32",
          .outputs = kIsForward ? "output: Tcomplex" : "output: Treal",
          .attrs =
              "Treal: {float, double} = DT_FLOAT; "
              "Tcomplex: {complex64, complex128} = DT_COMPLEX64",
          .shape = RealShape<kDirection, kRank>,
          .kernel = KernelFrom<RealTransform<kDirection, kRank>>,
          .gradient = kIsForward ? RealForwardGradient<kRank> : RealInverseGradient<kRank>};
}

constexpr OpEntry kOps[] = {
    ComplexOp<kForward, 1>("FFT"),   ComplexOp<kInverse, 1>("IFFT"),
    ComplexOp<kForward, 2>("FFT2D"), ComplexOp<kInverse, 2>("IFFT2D"),
    ComplexOp<kForward, 3>("FFT3D"), ComplexOp<kInverse, 3>("IFFT3D"),
    RealOp<kForward, 1>("RFFT"),     RealOp<kInverse, 1>("IRFFT"),
    RealOp<kForward, 2>("RFFT2D"),   RealOp<kInverse, 2>("IRFFT2D"),
    RealOp<kForward, 3>("RFFT3D"),   RealOp<kInverse, 3>("IRFFT3D"),
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
