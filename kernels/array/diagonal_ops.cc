// Ops on the diagonals of tensors and of batches of matrices.
#include "core/op/op.h"
#include "core/op/registry.h"
#include "kernels/array/arguments.h"
#include "kernels/array/update_target.h"
#include "kernels/common/arguments/index_values.h"
#include "kernels/common/movement/strided_copy.h"

namespace runnel {
namespace {

Status DiagShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape shape, context.InputOfRankAtLeast(0, 1));
  context.set_output(0, ConcatShapes(shape, shape));
  return OkStatus();
}

Status Diag(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(const std::vector<PartialShape> shapes, context.RunShapeRule());
  const int64_t size = context.input(0).num_elements();
  CopyRows(size, 1, context.input(0), {0, 1}, context.AllocateZeros(0, shapes[0].dims()),
           {0, size + 1}, context.threads());
  return OkStatus();
}

void DiagGradient(GradientContext& context) {
  context.Set(0, Apply("DiagPart", {context.gradient()}));
}

Status DiagPartShape(ShapeContext& context) {
  const PartialShape input = context.input(0);
  if (!input.has_rank()) return OkStatus();
  RN_REQUIRE(input.rank() > 0 && input.rank() % 2 == 0,
             "the input must have an even rank above 0, but has shape ", input);
  const int half = input.rank() / 2;
  RN_ASSIGN_OR_RETURN(PartialShape shape,
                      MergeShapes(input.dims().Slice(0, half), input.dims().Slice(half)));
  context.set_output(0, std::move(shape));
  return OkStatus();
}

Status DiagPart(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  const int64_t size = context.output(0).num_elements();
  CopyRows(size, 1, context.input(0), {0, size + 1}, context.output(0), {0, 1}, context.threads());
  return OkStatus();
}

void DiagPartGradient(GradientContext& context) {
  context.Set(0, Apply("Diag", {context.gradient()}));
}

// The diagonals from `lower` to `upper`, where 0 is the main one and those above it are positive.
// Packed, they are the rows of a matrix, highest first, or a vector if there is only one.
struct Band {
  int64_t count() const { return upper - lower + 1; }
  // The length of the longest of them in a matrix of this size, which may be unknown.
  int64_t Length(int64_t rows, int64_t columns) const {
    if (rows < 0 || columns < 0) return kUnknownDim;
    return std::min(rows + std::min<int64_t>(upper, 0), columns - std::max<int64_t>(lower, 0));
  }

  int64_t lower = 0;
  int64_t upper = 0;
};

StatusOr<Band> ReadBand(const Tensor& k) {
  RN_REQUIRE(k.rank() <= 1 && (k.num_elements() == 1 || k.num_elements() == 2),
             "k must be a scalar or a vector of one or two numbers, but has shape ", k.shape());
  const Band band = {IntAt(k, 0), IntAt(k, k.num_elements() - 1)};
  RN_REQUIRE(band.lower <= band.upper, "k[0] = ", band.lower,
             " must not exceed k[1] = ", band.upper);
  return band;
}

// The oldest version of each op has no input k, and means the main diagonal.
StatusOr<Band> BandInput(const KernelContext& context, int index) {
  return index < context.num_inputs() ? ReadBand(context.input(index)) : Band();
}

StatusOr<std::optional<Band>> BandInput(ShapeContext& context, int index) {
  if (index >= context.num_inputs()) return Band();
  const Tensor* k = context.input_value(index);
  if (k == nullptr) return std::nullopt;
  return ReadBand(*k);
}

// The shape of `band` of `matrices`, packed.
StatusOr<Shape> PackedDims(const Shape& matrices, Band band) {
  const int64_t rows = matrices[matrices.rank() - 2];
  const int64_t columns = matrices.back();
  for (const int64_t k : {band.lower, band.upper}) {
    RN_REQUIRE(k == 0 || rows < 0 || columns < 0 || (k > -rows && k < columns), "a ", rows, " x ",
               columns, " matrix has no diagonal ", k);
  }
  Shape shape = matrices.Slice(0, matrices.rank() - 2);
  if (band.count() > 1) shape.push_back(band.count());
  shape.push_back(band.Length(rows, columns));
  return shape;
}

enum class Direction : uint8_t { kPack, kUnpack };

// Copies `band` between a batch of matrices and its packed form. The attr `align` says at which
// end of its row a short diagonal lies: first for those above the main one, then for those below.
void CopyBand(const KernelContext& context, Band band, Direction direction, const Tensor& from,
              Tensor& to) {
  if (from.num_elements() == 0 || to.num_elements() == 0) return;
  const bool packs = direction == Direction::kPack;
  const Tensor& matrices = packs ? from : to;
  const int64_t rows = matrices.dim(-2);
  const int64_t columns = matrices.dim(-1);
  const int64_t batch = matrices.num_elements() / (rows * columns);
  const int64_t longest = band.Length(rows, columns);
  const std::string& align = context.attrs()["align"].AsString();
  for (int64_t k = band.upper; k >= band.lower; --k) {
    const int64_t length = Band{k, k}.Length(rows, columns);
    if (length <= 0) continue;
    const bool at_right =
        (k < 0 || align.starts_with("RIGHT")) && (k > 0 || align.ends_with("RIGHT"));
    const Layout in_matrix = {k >= 0 ? k : -k * columns, {rows * columns, columns + 1}};
    const Layout in_pack = {(band.upper - k) * longest + (at_right ? longest - length : 0),
                            {band.count() * longest, 1}};
    CopyBox({batch, length}, from, packs ? in_matrix : in_pack, to, packs ? in_pack : in_matrix,
            context.threads());
  }
}

// Fills output 0 with the padding value at input `index`, or with zeros if the op has none.
void FillWithPadding(KernelContext& context, int index) {
  FillWith(index < context.num_inputs() ? context.input(index)
                                        : Tensor::Zeros(context.output_type(0), {}),
           context.output(0), context.threads());
}

// What a gradient rule needs to apply the newest version of an op to the same band.
struct BandArguments {
  BandArguments(const GradientContext& context, int k_index)
      : k(k_index < context.num_inputs() ? context.input(k_index) : context.builder().Int(0)),
        attrs({{"align", context.attrs().Has("align") ? context.attrs()["align"]
                                                      : AttrValue("LEFT_LEFT")}}) {}

  Value Pack(Value matrices) const {
    return Apply("MatrixDiagPartV3", {matrices, k, ScalarLike(matrices, 0)}, attrs);
  }
  Value Set(Value matrices, Value packed) const {
    return Apply("MatrixSetDiagV3", {matrices, packed, k}, attrs);
  }

  Value k;
  AttrMap attrs;
};

// For an op whose last input, in its later versions, is a padding value.
void SetPaddingGradient(GradientContext& context) {
  const int padding = context.num_inputs() - 1;
  if (padding == 0 || !context.wants(padding)) return;
  std::vector<Value> inputs = {Apply("ZerosLike", {context.input(0)})};
  for (int i = 1; i < padding; ++i) inputs.push_back(context.input(i));
  inputs.push_back(ScalarLike(context.input(0), 1));
  const Value is_padding = Apply(context.op().name(), inputs, context.attrs());
  context.Set(padding, TotalOf(context.gradient() * is_padding));
}

// The size of the matrices that hold `band`, whose longest diagonal has `length` elements. Where
// `rows` or `columns` is -1, it is the least that will do; if both are, the matrices are square.
StatusOr<Shape> MatrixDims(Band band, int64_t length, int64_t rows, int64_t columns) {
  if (length < 0) return Shape{std::max(rows, kUnknownDim), std::max(columns, kUnknownDim)};
  const int64_t min_rows = SaturatingAdd(length, -std::min<int64_t>(band.upper, 0));
  const int64_t min_columns = SaturatingAdd(length, std::max<int64_t>(band.lower, 0));
  if (rows == -1 && columns == -1) return Shape::Filled(2, std::max(min_rows, min_columns));
  if (rows == -1) rows = min_rows;
  if (columns == -1) columns = min_columns;
  RN_REQUIRE(
      rows >= min_rows && columns >= min_columns && (rows == min_rows || columns == min_columns),
      "diagonals ", band.lower, " to ", band.upper, " of length ", length, " do not span a ", rows,
      " x ", columns, " matrix");
  return Shape{rows, columns};
}

Status MatrixDiagShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape packed, context.InputOfRankAtLeast(0, 1));
  RN_ASSIGN_OR_RETURN(const std::optional<Band> band, BandInput(context, 1));
  std::optional<int64_t> rows = -1;
  std::optional<int64_t> columns = -1;
  if (context.num_inputs() > 1) {
    RN_RETURN_IF_ERROR(CheckScalar(context.input(2), "num_rows"));
    RN_RETURN_IF_ERROR(CheckScalar(context.input(3), "num_cols"));
    RN_RETURN_IF_ERROR(CheckScalar(context.input(4), "padding_value"));
    RN_ASSIGN_OR_RETURN(rows, context.InputAsInt(2));
    RN_ASSIGN_OR_RETURN(columns, context.InputAsInt(3));
  }
  if (!packed.has_rank() || !band) return OkStatus();
  const int batch_rank = packed.rank() - (band->count() > 1 ? 2 : 1);
  RN_REQUIRE(band->count() == 1 ||
                 (batch_rank >= 0 && (packed.dim(-2) < 0 || packed.dim(-2) == band->count())),
             "k names ", band->count(), " diagonals, but diagonal has shape ", packed);
  RN_ASSIGN_OR_RETURN(const Shape matrix,
                      MatrixDims(*band, rows && columns ? packed.dim(-1) : kUnknownDim,
                                 rows.value_or(-1), columns.value_or(-1)));
  context.set_output(0, ConcatShapes(packed.dims().Slice(0, batch_rank), matrix));
  return OkStatus();
}

Status MatrixDiag(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  RN_ASSIGN_OR_RETURN(const Band band, BandInput(context, 1));
  FillWithPadding(context, 4);
  CopyBand(context, band, Direction::kUnpack, context.input(0), context.output(0));
  return OkStatus();
}

void MatrixDiagGradient(GradientContext& context) {
  context.Set(0, BandArguments(context, 1).Pack(context.gradient()));
  SetPaddingGradient(context);
}

Status MatrixDiagPartShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape matrices, context.InputOfRankAtLeast(0, 2));
  RN_ASSIGN_OR_RETURN(const std::optional<Band> band, BandInput(context, 1));
  if (context.num_inputs() > 1) RN_RETURN_IF_ERROR(CheckScalar(context.input(2), "padding_value"));
  if (!matrices.has_rank() || !band) return OkStatus();
  RN_ASSIGN_OR_RETURN(const Shape packed, PackedDims(matrices.dims(), *band));
  context.set_output(0, packed);
  return OkStatus();
}

Status MatrixDiagPart(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  RN_ASSIGN_OR_RETURN(const Band band, BandInput(context, 1));
  if (band.count() > 1) FillWithPadding(context, 2);
  CopyBand(context, band, Direction::kPack, context.input(0), context.output(0));
  return OkStatus();
}

void MatrixDiagPartGradient(GradientContext& context) {
  context.Set(
      0, BandArguments(context, 1).Set(Apply("ZerosLike", {context.input(0)}), context.gradient()));
  SetPaddingGradient(context);
}

Status MatrixSetDiagShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(PartialShape matrices, context.InputOfRankAtLeast(0, 2));
  RN_ASSIGN_OR_RETURN(const PartialShape packed, context.InputOfRankAtLeast(1, 1));
  RN_ASSIGN_OR_RETURN(const std::optional<Band> band, BandInput(context, 2));
  if (band && packed.has_rank()) {
    const int batch_rank = std::max(packed.rank() - (band->count() > 1 ? 2 : 1), 0);
    if (!matrices.has_rank()) matrices = PartialShape::OfRank(batch_rank + 2);
    RN_ASSIGN_OR_RETURN(const Shape expected, PackedDims(matrices.dims(), *band));
    RN_REQUIRE(packed.Admits(expected), "diagonal must have the shape ", PartialShape(expected),
               " to fit matrices of shape ", matrices, ", but has ", packed);
    for (int i = 0; i < batch_rank; ++i) {
      matrices.dims()[i] = std::max(matrices.dim(i), packed.dim(i));
    }
  }
  context.set_output(0, std::move(matrices));
  return OkStatus();
}

Status MatrixSetDiag(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.RunShapeRule().status());
  RN_ASSIGN_OR_RETURN(const Band band, BandInput(context, 2));
  const Tensor& packed = context.input(1);
  return UpdateFirstInput(context, UpdateTarget::kTensor, packed.dtype(), [&](Tensor& matrices) {
    CopyBand(context, band, Direction::kUnpack, packed, matrices);
    return OkStatus();
  });
}

void MatrixSetDiagGradient(GradientContext& context) {
  const BandArguments band(context, 2);
  context.Set(0, band.Set(context.gradient(), Apply("ZerosLike", {context.input(1)})));
  context.Set(1, band.Pack(context.gradient()));
}

Status MatrixBandPart(KernelContext& context) {
  const Tensor& input = context.input(0);
  RN_REQUIRE(input.rank() >= 2, "input must have rank 2 or more, but has shape ", input.shape());
  RN_RETURN_IF_ERROR(CheckScalar(context.input(1).shape(), "num_lower"));
  RN_RETURN_IF_ERROR(CheckScalar(context.input(2).shape(), "num_upper"));
  const int64_t rows = input.dim(-2);
  const int64_t columns = input.dim(-1);
  const int64_t lower = IntAt(context.input(1), 0);
  const int64_t upper = IntAt(context.input(2), 0);
  RN_REQUIRE(lower <= rows && upper <= columns, "num_lower (", lower, ") and num_upper (", upper,
             ") must not exceed the sides of a ", rows, " x ", columns, " matrix");
  Tensor& output = context.AllocateZeros(0, input.shape());
  for (int64_t start = 0; start < input.num_elements(); start += columns) {
    const int64_t row = start / columns % rows;
    const int64_t begin = lower < 0 ? 0 : std::clamp<int64_t>(row - lower, 0, columns);
    const int64_t end = upper < 0 ? columns : std::min(row + upper + 1, columns);
    CopyElements(input, start + begin, output, start + begin, end - begin);
  }
  return OkStatus();
}

void MatrixBandPartGradient(GradientContext& context) {
  context.Set(0, Apply("MatrixBandPart", {context.gradient(), context.input(1), context.input(2)}));
}

constexpr std::string_view kDiagAttrs =
    "T: {bfloat16, half, float, double, int32, int64, complex64, complex128}";
constexpr std::string_view kAlignedAttrs =
    "T: type; align: {'LEFT_RIGHT', 'RIGHT_LEFT', 'LEFT_LEFT', 'RIGHT_RIGHT'} = 'RIGHT_LEFT'";

constexpr OpEntry MatrixDiagOp(std::string_view name, int version) {
  return {.name = name,
          .inputs = version == 1 ? "diagonal: T"
                                 : "diagonal: T; k: int32; num_rows: int32; num_cols: int32; "
                                   "padding_value: T",
          .outputs = "output: T",
          .attrs = version == 3 ? kAlignedAttrs : "T: type",
          .shape = MatrixDiagShape,
          .kernel = KernelFrom<MatrixDiag>,
          .gradient = MatrixDiagGradient};
}

constexpr OpEntry MatrixDiagPartOp(std::string_view name, int version) {
  return {.name = name,
          .inputs = version == 1 ? "input: T" : "input: T; k: int32; padding_value: T",
          .outputs = "diagonal: T",
          .attrs = version == 3 ? kAlignedAttrs : "T: type",
          .shape = MatrixDiagPartShape,
          .kernel = KernelFrom<MatrixDiagPart>,
          .gradient = MatrixDiagPartGradient};
}

constexpr OpEntry MatrixSetDiagOp(std::string_view name, int version) {
  return {.name = name,
          .inputs = version == 1 ? "input: T; diagonal: T" : "input: T; diagonal: T; k: int32",
          .outputs = "output: T",
          .attrs = version == 3 ? kAlignedAttrs : "T: type",
          .shape = MatrixSetDiagShape,
          .kernel = KernelFrom<MatrixSetDiag>,
          .gradient = MatrixSetDiagGradient};
}

constexpr OpEntry kOps[] = {
    {.name = "Diag",
     .inputs = "diagonal: T",
     .outputs = "output: T",
     .attrs = kDiagAttrs,
     .shape = DiagShape,
     .kernel = KernelFrom<Diag>,
     .gradient = DiagGradient},
    {.name = "DiagPart",
     .inputs = "input: T",
     .outputs = "diagonal: T",
     .attrs = kDiagAttrs,
     .shape = DiagPartShape,
     .kernel = KernelFrom<DiagPart>,
     .gradient = DiagPartGradient},
    MatrixDiagOp("MatrixDiag", 1),
    MatrixDiagOp("MatrixDiagV2", 2),
    MatrixDiagOp("MatrixDiagV3", 3),
    MatrixDiagPartOp("MatrixDiagPart", 1),
    MatrixDiagPartOp("MatrixDiagPartV2", 2),
    MatrixDiagPartOp("MatrixDiagPartV3", 3),
    MatrixSetDiagOp("MatrixSetDiag", 1),
    MatrixSetDiagOp("MatrixSetDiagV2", 2),
    MatrixSetDiagOp("MatrixSetDiagV3", 3),
    {.name = "MatrixBandPart",
     .inputs = "input: T; num_lower: Tindex; num_upper: Tindex",
     .outputs = "band: T",
     .attrs = "T: type; Tindex: {int32, int64} = DT_INT64",
     .shape = UnchangedShape,
     .kernel = KernelFrom<MatrixBandPart>,
     .gradient = MatrixBandPartGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
