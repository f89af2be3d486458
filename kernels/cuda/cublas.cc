// cuBLASLt computes D = epilogue(op(A) * op(B) + C) on column-major matrices. Our row-major output
// is its transpose, so A is our right operand and B our left, and D has a row for each of our
// columns, as the bias must.
#include "kernels/cuda/cublas.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "kernels/cuda/device.h"
#include "kernels/cuda/trials.h"

namespace runnel::cuda {
namespace {

using gpu::Activation;

#define RN_CUBLAS_FUNCTIONS(X)            \
  X(cublasLtCreate)                       \
  X(cublasLtGetStatusName)                \
  X(cublasLtMatmul)                       \
  X(cublasLtMatmulAlgoGetHeuristic)       \
  X(cublasLtMatmulDescCreate)             \
  X(cublasLtMatmulDescDestroy)            \
  X(cublasLtMatmulDescSetAttribute)       \
  X(cublasLtMatmulPreferenceCreate)       \
  X(cublasLtMatmulPreferenceDestroy)      \
  X(cublasLtMatmulPreferenceSetAttribute) \
  X(cublasLtMatrixLayoutCreate)           \
  X(cublasLtMatrixLayoutDestroy)          \
  X(cublasLtMatrixLayoutSetAttribute)

struct Functions {
  Functions() { RN_CUBLAS_FUNCTIONS(RN_FIND_FUNCTION); }

  SharedLibrary library{StrCat("libcublasLt.so.", CUBLAS_VER_MAJOR)};
  RN_CUBLAS_FUNCTIONS(RN_DECLARE_FUNCTION)
};

const Functions& Api() {
  static const auto* const functions = new Functions;
  return *functions;
}

Status CublasStatus(cublasStatus_t status, const char* call) {
  if (status == CUBLAS_STATUS_SUCCESS) return OkStatus();
  const ErrorMaker make = status == CUBLAS_STATUS_ALLOC_FAILED ? ResourceExhausted : Internal;
  return make(call, " failed with ", Api().cublasLtGetStatusName(status));
}

#define RN_CUBLAS(function, ...) \
  RN_RETURN_IF_ERROR(CublasStatus(Api().function(__VA_ARGS__), #function))

// Each attribute has its own exact type, which the caller must name.
#define RN_CUBLAS_SET(function, owner, attribute, Type, value)         \
  do {                                                                 \
    const auto rn_value = static_cast<Type>(value);                    \
    RN_CUBLAS(function, owner, attribute, &rn_value, sizeof rn_value); \
  } while (false)

// What NVIDIA recommends for Hopper, which needs the most.
constexpr int64_t kMaxWorkspaceBytes = int64_t{32} << 20;

// A batch of matrices as cuBLASLt sees them in memory.
struct Stored {
  cublasOperation_t operation;
  int64_t rows;
  int64_t columns;
  int64_t leading;
  int64_t batch_stride;
  int64_t alignment;  // In bytes, of every matrix.
};

// The largest power of two, up to the most that matters, that divides all of `bits`.
int64_t Alignment(uintptr_t bits) {
  bits |= 256;
  return static_cast<int64_t>(bits & -bits);
}

// The transposes of our `rows` by `columns` matrices, if they have contiguous lines.
std::optional<Stored> StoredTransposes(const gpu::Matrices& matrices, int64_t rows, int64_t columns,
                                       DType type) {
  const int64_t alignment = Alignment(reinterpret_cast<uintptr_t>(matrices.data) |
                                      matrices.batch_stride * ElementSize(type));
  // The stride of an axis of length 1 means nothing.
  const auto as_lines = [&](cublasOperation_t operation, int64_t length, int64_t step,
                            int64_t lines, int64_t line_step) -> std::optional<Stored> {
    const int64_t leading = lines == 1 ? length : line_step;
    if ((length > 1 && step != 1) || leading < length || leading > INT32_MAX) return std::nullopt;
    return Stored{operation, length, lines, leading, matrices.batch_stride, alignment};
  };
  const auto plain =
      as_lines(CUBLAS_OP_N, columns, matrices.column_stride, rows, matrices.row_stride);
  if (plain) return plain;
  return as_lines(CUBLAS_OP_T, rows, matrices.row_stride, columns, matrices.column_stride);
}

// The library's GELU is left out: it is less exact than a pass of our own, and no faster.
std::optional<uint32_t> EpilogueCode(const gpu::Epilogue& epilogue) {
  const uint32_t bias = epilogue.bias != nullptr ? CUBLASLT_EPILOGUE_BIAS : 0;
  if (epilogue.activation == Activation::kNone)
    return bias != 0 ? bias : uint32_t{CUBLASLT_EPILOGUE_DEFAULT};
  // Without a bias, there is no simple way to see what Relu makes of a NaN.
  if (gpu::IsRelu(epilogue) && bias != 0) return bias | CUBLASLT_EPILOGUE_RELU;
  return std::nullopt;
}

cudaDataType CudaType(DType type) {
  if (type == DType::kFloat) return CUDA_R_32F;
  return type == DType::kHalf ? CUDA_R_16F : CUDA_R_16BF;
}

Status MakeLayout(const gpu::ProductProblem& problem, const Stored& stored,
                  Owned<cublasLtMatrixLayout_t>& owned) {
  cublasLtMatrixLayout_t layout = nullptr;
  RN_CUBLAS(cublasLtMatrixLayoutCreate, &layout, CudaType(problem.type), stored.rows,
            stored.columns, stored.leading);
  owned.reset(layout, Api().cublasLtMatrixLayoutDestroy);
  if (problem.batch == 1) return OkStatus();
  RN_CUBLAS_SET(cublasLtMatrixLayoutSetAttribute, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
                int32_t, problem.batch);
  RN_CUBLAS_SET(cublasLtMatrixLayoutSetAttribute, layout,
                CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, int64_t, stored.batch_stride);
  return OkStatus();
}

Status SetBias(cublasLtMatmulDesc_t operation, const void* bias) {
  RN_CUBLAS_SET(cublasLtMatmulDescSetAttribute, operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER,
                const void*, bias);
  return OkStatus();
}

}  // namespace

struct Cublas::Call {
  Stored a;
  Stored b;
  Stored d;
  int64_t c_alignment;
  uint32_t epilogue;
};

Status Cublas::MakePlan(const gpu::ProductProblem& problem, const Call& call, Plan& plan) const {
  const bool is_narrow = problem.type != DType::kFloat;
  const bool rounds = !is_narrow && (problem.allows_tf32 || device_.allows_tf32());
  cublasLtMatmulDesc_t operation = nullptr;
  RN_CUBLAS(cublasLtMatmulDescCreate, &operation,
            rounds ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F, CUDA_R_32F);
  plan.operation.reset(operation, Api().cublasLtMatmulDescDestroy);
  RN_CUBLAS_SET(cublasLtMatmulDescSetAttribute, operation, CUBLASLT_MATMUL_DESC_TRANSA, int32_t,
                call.a.operation);
  RN_CUBLAS_SET(cublasLtMatmulDescSetAttribute, operation, CUBLASLT_MATMUL_DESC_TRANSB, int32_t,
                call.b.operation);
  RN_CUBLAS_SET(cublasLtMatmulDescSetAttribute, operation, CUBLASLT_MATMUL_DESC_EPILOGUE, uint32_t,
                call.epilogue);
  // The heuristic looks at its alignment.
  RN_RETURN_IF_ERROR(SetBias(operation, problem.epilogue.bias));
  RN_RETURN_IF_ERROR(MakeLayout(problem, call.a, plan.a));
  RN_RETURN_IF_ERROR(MakeLayout(problem, call.b, plan.b));
  RN_RETURN_IF_ERROR(MakeLayout(problem, call.d, plan.d));

  cublasLtMatmulPreference_t preference = nullptr;
  RN_CUBLAS(cublasLtMatmulPreferenceCreate, &preference);
  const Owned<cublasLtMatmulPreference_t> owner(preference, Api().cublasLtMatmulPreferenceDestroy);
  RN_CUBLAS_SET(cublasLtMatmulPreferenceSetAttribute, preference,
                CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, uint64_t,
                std::min(kMaxWorkspaceBytes, device_.workspace_bytes()));
  for (const auto& [attribute, alignment] :
       {std::pair{CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, call.a.alignment},
        {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, call.b.alignment},
        {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, call.c_alignment},
        {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, call.d.alignment}}) {
    RN_CUBLAS_SET(cublasLtMatmulPreferenceSetAttribute, preference, attribute, uint32_t, alignment);
  }
  if (is_narrow) {  // The other schemes keep partial sums in 16 bits.
    RN_CUBLAS_SET(cublasLtMatmulPreferenceSetAttribute, preference,
                  CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, uint32_t,
                  CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
  }
  int found = 0;
  const cublasStatus_t status = Api().cublasLtMatmulAlgoGetHeuristic(
      handle_, operation, plan.a.get(), plan.b.get(), plan.d.get(), plan.d.get(), preference, 1,
      &plan.choice, &found);
  if (status == CUBLAS_STATUS_NOT_SUPPORTED) return OkStatus();
  plan.is_supported = found > 0 && plan.choice.state == CUBLAS_STATUS_SUCCESS;
  return CublasStatus(status, "cublasLtMatmulAlgoGetHeuristic");
}

StatusOr<bool> Cublas::Run(const gpu::ProductProblem& problem, const Plan& plan) const {
  RN_ASSIGN_OR_RETURN(cudaStream_t stream, device_.CurrentStream());
  RN_RETURN_IF_ERROR(SetBias(plan.operation.get(), problem.epilogue.bias));
  Tensor workspace = device_.Scratch(plan.choice.workspaceSize);
  const void* residual = problem.epilogue.residual;
  const float alpha = 1;
  const float beta = residual != nullptr ? 1 : 0;
  const cublasStatus_t status = Api().cublasLtMatmul(
      handle_, plan.operation.get(), &alpha, problem.right.data, plan.a.get(), problem.left.data,
      plan.b.get(), &beta, residual != nullptr ? residual : problem.output.data, plan.d.get(),
      problem.output.data, plan.d.get(), &plan.choice.algo, workspace.bytes(),
      plan.choice.workspaceSize, stream);
  if (status == CUBLAS_STATUS_NOT_SUPPORTED) return false;
  RN_RETURN_IF_ERROR(CublasStatus(status, "cublasLtMatmul"));
  return true;
}

Status Cublas::CheckRelu(gpu::ProductProblem problem, Plan& plan) const {
  if (!plan.is_supported || !gpu::IsRelu(problem.epilogue)) return OkStatus();
  const auto run_with_bias = [&](const void* bias) {
    problem.epilogue.bias = bias;
    RN_ASSIGN_OR_RETURN(plan.is_supported, Run(problem, plan));
    return OkStatus();
  };
  RN_ASSIGN_OR_RETURN(const bool keeps_nan, KeepsNan(device_, problem.type, problem.columns,
                                                     problem.output.data, run_with_bias));
  plan.is_supported &= keeps_nan;
  return OkStatus();
}

StatusOr<bool> Cublas::Try(const gpu::ProductProblem& problem) {
  const auto& [type, batch, rows, depth, columns, left, right, output, ending, allows_tf32] =
      problem;
  const auto a = StoredTransposes(right, depth, columns, type);
  const auto b = StoredTransposes(left, rows, depth, type);
  const auto d = StoredTransposes(output, rows, columns, type);
  const auto epilogue = EpilogueCode(ending);
  if (!a || !b || !d || d->operation != CUBLAS_OP_N || !epilogue ||
      std::max({batch, rows, depth, columns}) > INT32_MAX) {
    return false;
  }
  const bool has_residual = ending.residual != nullptr;
  const void* c = has_residual ? ending.residual : output.data;
  const Call call = {*a, *b, *d,
                     has_residual ? Alignment(reinterpret_cast<uintptr_t>(c)) : d->alignment,
                     *epilogue};
  const PlanKey key = {static_cast<int64_t>(type),
                       allows_tf32,
                       batch,
                       rows,
                       depth,
                       columns,
                       a->operation,
                       a->leading,
                       a->batch_stride,
                       a->alignment,
                       b->operation,
                       b->leading,
                       b->batch_stride,
                       b->alignment,
                       d->leading,
                       d->batch_stride,
                       d->alignment,
                       call.c_alignment,
                       call.epilogue,
                       Alignment(reinterpret_cast<uintptr_t>(ending.bias))};

  RN_RETURN_IF_ERROR(device_.CurrentStream().status());
  RN_RETURN_IF_ERROR(Api().library.status());
  const std::scoped_lock lock(mutex_);
  if (handle_ == nullptr) {
    cublasLtHandle_t handle = nullptr;
    RN_CUBLAS(cublasLtCreate, &handle);
    handle_ = handle;
  }
  const auto make = [&](Plan& made) {
    RN_RETURN_IF_ERROR(MakePlan(problem, call, made));
    return CheckRelu(problem, made);
  };
  RN_ASSIGN_OR_RETURN(Plan * plan, plans_.Get(key, make));
  if (plan->is_supported) {
    RN_ASSIGN_OR_RETURN(plan->is_supported, Run(problem, *plan));
  }
  return plan->is_supported;
}

}  // namespace runnel::cuda
