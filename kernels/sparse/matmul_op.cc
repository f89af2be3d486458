// SparseTensorDenseMatMul: the product of a sparse and a dense matrix.
#include "core/op/op.h"
#include "kernels/common/arguments/index_values.h"
#include "kernels/common/movement/strided_copy.h"
#include "kernels/common/sparse/sparse_tensor.h"

namespace runnel {
namespace {

enum Input { kIndices, kValues, kDenseShape, kDense };

constexpr DTypeSet kComputeTypes = kFloatAndDouble | kComplexTypes | DTypeSet{DType::kInt32};

Status MatMulShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const SparseSizes sizes, SparseInput(context, kIndices));
  RN_REQUIRE(sizes.rank == 2 || sizes.rank == kUnknownDim, "a must be a matrix, but has rank ",
             sizes.rank);
  RN_ASSIGN_OR_RETURN(const PartialShape a, context.InputAsShape(kDenseShape));
  RN_ASSIGN_OR_RETURN(const PartialShape b, context.InputOfRank(kDense, 2));
  const int row_axis = context.attrs()["adjoint_a"].AsBool() ? 1 : 0;
  const int column_axis = context.attrs()["adjoint_b"].AsBool() ? 0 : 1;
  RN_REQUIRE(MergeDims(a.dim(1 - row_axis), b.dim(1 - column_axis)).ok(), "cannot multiply ", a,
             " by ", b, ": the inner dimensions differ");
  context.set_output(0, {a.dim(row_axis), b.dim(column_axis)});
  return OkStatus();
}

template <typename T>
T ConjugateIf(bool condition, T value) {
  if constexpr (kIsComplex<T>) {
    if (condition) return std::conj(value);
  }
  return value;
}

Status MatMul(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(const auto shapes, context.RunShapeRule());
  RN_ASSIGN_OR_RETURN(const auto a,
                      SparseIndices::Read(context.input(kIndices), context.input(kDenseShape)));
  Tensor& product = context.AllocateZeros(0, shapes[0].dims());
  if (product.num_elements() == 0) return OkStatus();
  RN_RETURN_IF_ERROR(a.CheckBounds());

  const bool adjoint_a = context.attrs()["adjoint_a"].AsBool();
  const bool adjoint_b = context.attrs()["adjoint_b"].AsBool();
  const Tensor b = adjoint_b ? Transposed(context.input(kDense), {1, 0}, context.threads())
                             : context.input(kDense);
  const int64_t width = product.dim(1);
  return Dispatch<kComputeTypes>(product.dtype(), [&]<typename Element>() {
    using T = std::conditional_t<std::is_integral_v<Element>, uint32_t, Element>;  // Wraps around.
    for (int64_t i = 0; i < a.size(); ++i) {
      const T factor = ConjugateIf(adjoint_a, context.input(kValues).data<T>()[i]);
      const T* __restrict from = b.data<T>() + a[i][adjoint_a ? 0 : 1] * width;
      T* __restrict to = product.data<T>() + a[i][adjoint_a ? 1 : 0] * width;
      for (int64_t j = 0; j < width; ++j) to[j] += factor * ConjugateIf(adjoint_b, from[j]);
    }
  });
}

void MatMulGradient(GradientContext& context) {
  Builder& builder = context.builder();
  const bool adjoint_a = context.attrs()["adjoint_a"].AsBool();
  const bool adjoint_b = context.attrs()["adjoint_b"].AsBool();
  const auto undo_adjoint_b = [&](Value matrix) {
    return adjoint_b ? Conjugate(Apply("Transpose", {matrix, builder.Ints({1, 0})})) : matrix;
  };
  if (context.wants(kDense)) {
    const Value product = Apply("SparseTensorDenseMatMul",
                                {context.input(kIndices), context.input(kValues),
                                 context.input(kDenseShape), context.gradient()},
                                {{"adjoint_a", !adjoint_a}});
    context.Set(kDense, undo_adjoint_b(product));
  }
  if (context.wants(kValues)) {
    const auto rows_of = [&](Value matrix, int axis_of_a) {
      const Value rows = Column(context.input(kIndices), axis_of_a);
      return Apply("GatherV2", {matrix, rows, builder.Int(0)});
    };
    const Value terms =
        rows_of(context.gradient(), adjoint_a ? 1 : 0) *
        Conjugate(rows_of(undo_adjoint_b(context.input(kDense)), adjoint_a ? 0 : 1));
    const Value sums = Apply("Sum", {terms, builder.Int(1)});
    context.Set(kValues, adjoint_a ? Conjugate(sums) : sums);
  }
}

constexpr OpEntry kOps[] = {
    {.name = "SparseTensorDenseMatMul",
     .inputs = "a_indices: Tindices; a_values: T; a_shape: int64; b: T",
     .outputs = "product: T",
     .attrs = "T: type; Tindices: {int32, int64} = DT_INT64; adjoint_a: bool = false; "
              "adjoint_b: bool = false",
     .traits = kHalfThroughFloat,
     .dtypes = kComputeTypes,
     .shape = MatMulShape,
     .kernel = KernelFrom<MatMul>,
     .gradient = MatMulGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
