// Fourier transforms of complex and real tensors along their last one, two or three axes, or along
// any that an input names.
#include <algorithm>

#include "core/op/op.h"
#include "kernels/common/arguments/input_shaped.h"
#include "kernels/common/movement/strided_copy.h"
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

// Along the last `rank` axes of a tensor that is not empty and has just the size needed.
Tensor TransformReal(Direction direction, const Tensor& input, const Shape& samples_shape, int rank,
                     ThreadPool& threads) {
  const int last = input.rank() - 1;
  if (direction == kForward) {
    Shape bins_shape = samples_shape;
    bins_shape.back() = CountBins(samples_shape.back());
    Tensor samples = Converted(input, DType::kDouble);
    Tensor bins(DType::kComplex128, bins_shape);
    TransformRealRows(kForward, samples, bins, threads);
    TransformAxes(kForward, input.rank() - rank, last, bins, threads);
    return bins;
  }
  Tensor bins = WritableSpectrum(input);
  Tensor samples(DType::kDouble, samples_shape);
  TransformAxes(kInverse, input.rank() - rank, last, bins, threads);
  TransformRealRows(kInverse, samples, bins, threads);
  return samples;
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
  output =
      Converted(TransformReal(direction, cropped, samples_shape, rank, threads), output.dtype());
  return OkStatus();
}

template <Direction kDirection, int kRank>
Status RealTransform(KernelContext& context) {
  return RunRealTransform(context, kDirection, kRank);
}

// The axes that are not transformed, then those that are, in the order given.
StatusOr<Shape> AxesLast(const Tensor& axes, int rank) {
  Shape named;
  for (const int32_t given : axes.flat<int32_t>()) {
    RN_ASSIGN_OR_RETURN(const int axis, CanonicalAxis(given, rank));
    RN_REQUIRE(std::ranges::count(named, axis) == 0, "axis ", axis, " is given twice");
    named.push_back(axis);
  }
  Shape order;
  for (int axis = 0; axis < rank; ++axis) {
    if (std::ranges::count(named, axis) == 0) order.push_back(axis);
  }
  order.append(named);
  return order;
}

template <bool kHalvesLastAxis>
Status NamedAxesShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape count, context.InputOfRank(1, 1));
  RN_RETURN_IF_ERROR(CheckInputShape(context, 2, "axes", count));
  RN_REQUIRE(count.dim(0) != 0, "there must be an axis to transform");
  PartialShape shape = context.input(0);
  const Tensor* axes = context.input_value(2);
  if (!shape.has_rank()) return OkStatus();
  if (axes == nullptr || axes->num_elements() == 0) {
    context.set_output(0, PartialShape::OfRank(shape.rank()));
    return OkStatus();
  }
  RN_ASSIGN_OR_RETURN(const Shape order, AxesLast(*axes, shape.rank()));
  const int rank = static_cast<int>(axes->num_elements());
  RN_ASSIGN_OR_RETURN(const PartialShape lengths, InputAsSizes(context, 1, "fft_length", rank));
  for (int i = 0; i < rank; ++i) shape.dims()[order[shape.rank() - rank + i]] = lengths.dim(i);
  if (kHalvesLastAxis) shape.dims()[order.back()] = CountBins(lengths.dim(-1));
  context.set_output(0, shape);
  return OkStatus();
}

// The input is cropped, or padded with zeros, to fit the lengths.
Status RunOnNamedAxes(KernelContext& context, Direction direction, bool is_real) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  if (context.output(0).num_elements() == 0) return OkStatus();
  ThreadPool& threads = context.threads();
  RN_ASSIGN_OR_RETURN(const Shape order, AxesLast(context.input(2), context.input(0).rank()));
  const Tensor input = Transposed(context.input(0), order, threads);
  const int rank = static_cast<int>(context.input(2).num_elements());
  Shape samples_shape = input.shape().Slice(0, input.rank() - rank);
  samples_shape.append(IntsAsShape(context.input(1)));
  Shape needed = samples_shape;
  if (is_real && direction == kInverse) needed.back() = CountBins(needed.back());
  Shape kept = needed;
  Shape undo = order;
  for (int axis = 0; axis < input.rank(); ++axis) {
    kept[axis] = std::min(needed[axis], input.dim(axis));
    undo[order[axis]] = axis;
  }
  Tensor values = Tensor::Zeros(input.dtype(), needed);
  CopyBox(kept, input, Layout::Dense(input.shape()), values, Layout::Dense(needed), threads);
  if (is_real) {
    values = TransformReal(direction, values, samples_shape, rank, threads);
  } else {
    values = Converted(values, DType::kComplex128);
    TransformAxes(direction, input.rank() - rank, input.rank(), values, threads);
  }
  context.set_output(0, Transposed(Converted(values, context.output_type(0)), undo, threads));
  return OkStatus();
}

template <Direction kDirection, bool kIsReal>
Status NamedAxesTransform(KernelContext& context) {
  return RunOnNamedAxes(context, kDirection, kIsReal);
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

Value LastOf(Builder& builder, Value vector) {
  return Apply("Reshape", {Part(builder, vector, -1, 0), builder.Ints({})});
}

// A bin counts twice, for itself and its mirror image, unless it is its own.
Value BinCounts(Builder& builder, Value lengths) {
  const Value length = LastOf(builder, lengths);
  const Value doubled = Apply("Range", {builder.Int(0), length + 1, builder.Int(2)});
  return Apply("Sign", {Apply("FloorMod", {doubled, length})}) + 1;
}

template <int kRank>
void RealInverseGradient(GradientContext& context) {
  Builder& builder = context.builder();
  const DType type = context.input(0).type();
  const Value lengths = context.input(1);
  const Value bins =
      Apply(OpName("RFFT", kRank), {context.gradient(), lengths}, {{"Tcomplex", type}});
  const Value weights = CastTo(BinCounts(builder, lengths), type) / Product(builder, lengths, type);
  context.Set(0, PadTo(builder, bins * weights, ShapeVector(context.input(0))));
}

template <Direction kDirection, bool kIsReal>
void NamedAxesGradient(GradientContext& context) {
  Builder& builder = context.builder();
  const Value input = context.input(0);
  const std::vector<Value> operands = {context.gradient(), context.input(1), context.input(2)};
  const Value size = Product(builder, context.input(1), input.type());
  Value gradient;
  if (kDirection == kForward) {
    gradient = CastTo(Apply("IFFTND", operands), input.type()) * size;
  } else {
    gradient = Apply(kIsReal ? "RFFTND" : "FFTND", operands, {{"Tcomplex", input.type()}}) / size;
  }
  if (kDirection == kInverse && kIsReal) {
    const Value rank = Apply("Rank", {input});
    const Value axis = Apply("FloorMod", {LastOf(builder, context.input(2)), rank});
    const Value along_axis = Apply("OneHot", {axis, rank, builder.Int(-1), builder.Int(1)});
    const Value counts = Apply("Reshape", {BinCounts(builder, context.input(1)), along_axis});
    gradient = gradient * CastTo(counts, input.type());
  }
  const Value kept = Apply("Minimum", {ShapeVector(gradient), ShapeVector(input)});
  context.Set(0, PadTo(builder, Apply("Slice", {gradient, kept * 0, kept}), ShapeVector(input)));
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

template <Direction kDirection, bool kIsReal>
constexpr OpEntry NamedAxesOp(std::string_view name) {
  OpEntry op = kIsReal ? RealOp<kDirection, 1>(name) : ComplexOp<kDirection, 1>(name);
  constexpr bool kTakesReal = kIsReal && kDirection == kForward;
  op.inputs = kTakesReal ? "input: Treal; fft_length: int32; axes: int32"
                         : "input: Tcomplex; fft_length: int32; axes: int32";
  op.shape = NamedAxesShape<kTakesReal>;
  op.kernel = KernelFrom<NamedAxesTransform<kDirection, kIsReal>>;
  op.gradient = NamedAxesGradient<kDirection, kIsReal>;
  return op;
}

constexpr OpEntry kOps[] = {
    ComplexOp<kForward, 1>("FFT"),         ComplexOp<kInverse, 1>("IFFT"),
    ComplexOp<kForward, 2>("FFT2D"),       ComplexOp<kInverse, 2>("IFFT2D"),
    ComplexOp<kForward, 3>("FFT3D"),       ComplexOp<kInverse, 3>("IFFT3D"),
    RealOp<kForward, 1>("RFFT"),           RealOp<kInverse, 1>("IRFFT"),
    RealOp<kForward, 2>("RFFT2D"),         RealOp<kInverse, 2>("IRFFT2D"),
    RealOp<kForward, 3>("RFFT3D"),         RealOp<kInverse, 3>("IRFFT3D"),
    NamedAxesOp<kForward, false>("FFTND"), NamedAxesOp<kInverse, false>("IFFTND"),
    NamedAxesOp<kForward, true>("RFFTND"), NamedAxesOp<kInverse, true>("IRFFTND"),
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
