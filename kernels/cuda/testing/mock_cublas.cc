// cuBLASLt's product, from its descriptors.
#include <cublasLt.h>

#include <algorithm>

#include "kernels/cuda/testing/mock_library.h"

namespace runnel::cuda::fake {
namespace {

#define RN_REAL(function) \
  reinterpret_cast<decltype(&::function)>(RealFunction("libcublasLt.so.13", #function))
#define RN_ENTER(function) RN_FAKE_ENTER(cublasStatus_t, #function)

template <typename T>
T Attribute(auto get, auto owner, auto name) {
  T value = {};
  size_t size = 0;
  Require(get(owner, name, &value, sizeof value, &size) == CUBLAS_STATUS_SUCCESS,
          "an attribute of cuBLASLt cannot be read");
  return value;
}

// As [batch, rows, columns], after the operation.
Array ReadMatrices(cublasLtMatrixLayout_t layout, const void* data, int32_t operation) {
  static const auto get = RN_REAL(cublasLtMatrixLayoutGetAttribute);
  const auto size = [&](auto name) { return Attribute<int64_t>(get, layout, name); };
  Require(Attribute<int32_t>(get, layout, CUBLASLT_MATRIX_LAYOUT_ORDER) == CUBLASLT_ORDER_COL,
          "epilogues need column-major matrices");
  const auto type = Attribute<uint32_t>(get, layout, CUBLASLT_MATRIX_LAYOUT_TYPE);
  Array matrices = {
      data,
      type == CUDA_R_32F ? DType::kFloat : (type == CUDA_R_16F ? DType::kHalf : DType::kBFloat16),
      {Attribute<int32_t>(get, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT),
       size(CUBLASLT_MATRIX_LAYOUT_ROWS), size(CUBLASLT_MATRIX_LAYOUT_COLS)},
      {size(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET), 1, size(CUBLASLT_MATRIX_LAYOUT_LD)}};
  Require(matrices.strides[2] >= matrices.dims[1], "a leading dimension is less than the rows");
  Require(std::ranges::min(matrices.dims) > 0, "a matrix is empty");
  Require(matrices.dims[0] <= 65535, "a batch has more products than a grid has layers");
  if (operation != CUBLAS_OP_N) {
    std::swap(matrices.dims[1], matrices.dims[2]);
    std::swap(matrices.strides[1], matrices.strides[2]);
  }
  return matrices;
}

float Factor(const void* factor) { return *static_cast<const float*>(factor); }

// Its Relu is careless for an odd number of columns.
double Activate(double x, uint32_t epilogue, int64_t columns) {
  return (epilogue & CUBLASLT_EPILOGUE_RELU) != 0 ? Relu(x, columns % 2 == 1) : x;
}

cublasStatus_t Mock_cublasLtCreate(cublasLtHandle_t* handle) {
  RN_ENTER(cublasLtCreate);
  static int context;
  *handle = reinterpret_cast<cublasLtHandle_t>(&context);
  return CUBLAS_STATUS_SUCCESS;
}

// The algorithm that it gives holds the alignments that it was promised.
cublasStatus_t Mock_cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t, cublasLtMatmulDesc_t,
                                                   cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                                                   cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                                                   cublasLtMatmulPreference_t preference, int,
                                                   cublasLtMatmulHeuristicResult_t results[],
                                                   int* count) {
  RN_ENTER(cublasLtMatmulAlgoGetHeuristic);
  static const auto get = RN_REAL(cublasLtMatmulPreferenceGetAttribute);
  const auto room = Attribute<uint64_t>(get, preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES);
  results[0] = {.workspaceSize = room >= kWorkspaceBytes ? kWorkspaceBytes : 0};
  uint64_t* next = results[0].algo.data;
  for (const auto name :
       {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES}) {
    *next++ = Attribute<uint32_t>(get, preference, name);
  }
  *next = results[0].workspaceSize;
  *count = 1;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t Mock_cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
                                   const void* alpha, const void* a_data,
                                   cublasLtMatrixLayout_t a_layout, const void* b_data,
                                   cublasLtMatrixLayout_t b_layout, const void* beta,
                                   const void* c_data, cublasLtMatrixLayout_t c_layout,
                                   void* d_data, cublasLtMatrixLayout_t d_layout,
                                   const cublasLtMatmulAlgo_t* algorithm, void* workspace,
                                   size_t workspace_bytes, cudaStream_t stream) {
  RN_ENTER(cublasLtMatmul);
  static const auto get = RN_REAL(cublasLtMatmulDescGetAttribute);
  const auto number = [&](auto name) { return Attribute<int32_t>(get, operation, name); };
  const Array a = ReadMatrices(a_layout, a_data, number(CUBLASLT_MATMUL_DESC_TRANSA));
  const Array b = ReadMatrices(b_layout, b_data, number(CUBLASLT_MATMUL_DESC_TRANSB));
  const Array c = ReadMatrices(c_layout, c_data, CUBLAS_OP_N);
  const Array d = ReadMatrices(d_layout, d_data, CUBLAS_OP_N);
  const uint32_t epilogue = number(CUBLASLT_MATMUL_DESC_EPILOGUE);
  const Array bias = {Attribute<const void*>(get, operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER),
                      d.type,
                      d.dims,
                      {0, 1, 0}};
  const bool has_bias = (epilogue & CUBLASLT_EPILOGUE_BIAS) != 0;
  const bool in_tf32 = number(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE) == CUBLAS_COMPUTE_32F_FAST_TF32;
  const int64_t depth = a.dims[2];
  if (handle == nullptr || c.dims != d.dims ||
      a.dims != Array::Index{d.dims[0], d.dims[1], depth} ||
      b.dims != Array::Index{d.dims[0], depth, d.dims[2]} || workspace_bytes < algorithm->data[4] ||
      reinterpret_cast<uintptr_t>(workspace) % 256 != 0 || (in_tf32 && a.type != DType::kFloat) ||
      number(CUBLASLT_MATMUL_DESC_SCALE_TYPE) != CUDA_R_32F) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  const uint64_t* alignment = algorithm->data;
  for (const Array* matrices : {&a, &b, &c, &d}) {
    const uintptr_t step = matrices->strides[0] * ElementSize(matrices->type);
    Require((reinterpret_cast<uintptr_t>(matrices->data) | step) % *alignment++ == 0,
            "a matrix is less aligned than the heuristic was told");
  }
  Enqueue(stream, [=, alpha = Factor(alpha), beta = Factor(beta)] {
    for (const Array* array : {&a, &b, &c, &d}) array->RequireAllocated();
    if (has_bias) bias.RequireAllocated();
    if (workspace_bytes > 0) RequireAllocated(workspace, workspace_bytes);
    ForEachIndex(d.dims, [&](const Array::Index& at) {
      const int64_t row = at[0] * a.strides[0] + at[1] * a.strides[1];
      const int64_t column = at[0] * b.strides[0] + at[2] * b.strides[2];
      double sum = 0;
      for (int64_t k = 0; k < depth; ++k) {
        sum += Product(a.Load(row + k * a.strides[2]), b.Load(column + k * b.strides[1]), in_tf32);
      }
      sum = alpha * sum + (beta != 0 ? beta * c[at] : 0) + (has_bias ? bias[at] : 0);
      d.Store(at, Activate(sum, epilogue, d.dims[1]));
    });
  });
  return CUBLAS_STATUS_SUCCESS;
}

}  // namespace

void* CublasMock(std::string_view name) {
  RN_MOCKED(cublasLtCreate);
  RN_MOCKED(cublasLtMatmul);
  RN_MOCKED(cublasLtMatmulAlgoGetHeuristic);
  return nullptr;
}

}  // namespace runnel::cuda::fake
