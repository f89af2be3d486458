// Chooses among cuDNN's engines for a convolution, and runs the chosen one.
#include "kernels/cuda/cudnn.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "kernels/cuda/cublas.h"
#include "kernels/cuda/cudnn_graph.h"
#include "kernels/cuda/device.h"
#include "kernels/cuda/trials.h"
#include "kernels/gpu/library/direct.h"

namespace runnel::cuda {
namespace {

// Of each graph: the one with the epilogue, and the one without.
constexpr size_t kTimedEngines = 5;
// A process that meets more convolutions than this is fed ever new sizes, and timing would not pay.
constexpr int kMaxTunedProblems = 512;

PlanKey KeyOf(const gpu::ConvolutionProblem& problem) {
  const gpu::Epilogue& epilogue = problem.epilogue;
  const int ending = !GraphCanHoldEpilogue(problem)
                         ? 0
                         : 1 + (epilogue.residual != nullptr ? 2 : 0) + (IsRelu(epilogue) ? 4 : 0);
  PlanKey key = {static_cast<int64_t>(problem.type),
                 problem.allows_tf32,
                 static_cast<int64_t>(problem.result),
                 problem.channels_first,
                 problem.batch,
                 problem.inputs,
                 problem.outputs,
                 problem.groups,
                 ending};
  auto next = key.rbegin();
  for (const auto& [input, output, filter, stride, dilation, padding] : problem.axes) {
    for (const int64_t value : {input, output, filter, stride, dilation, padding}) *next++ = value;
  }
  return key;
}

// Whether the engine's method is one that we allow. Transforms, as in Fourier's and Winograd's
// methods, let a NaN or an outlier reach outputs whose windows do not hold it. Compiling at run
// time takes about a second for each convolution.
bool IsAllowed(Descriptor& configuration, bool allows_tensor_cores) {
  constexpr int kMostNotes = 32;
  std::vector<Descriptor> engines =
      configuration.GetParts(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1);
  if (engines.empty()) return false;
  Descriptor& engine = engines[0];
  const auto notes = engine.Get<cudnnBackendNumericalNote_t>(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE,
                                                             CUDNN_TYPE_NUMERICAL_NOTE, kMostNotes);
  const auto behaviors = engine.Get<cudnnBackendBehaviorNote_t>(
      CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE, CUDNN_TYPE_BEHAVIOR_NOTE, kMostNotes);
  const auto is_harmless = [&](cudnnBackendNumericalNote_t note) {
    return note == CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC ||
           note == CUDNN_NUMERICAL_NOTE_STRICT_NAN_PROP ||
           (note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE && allows_tensor_cores);
  };
  return engine.status().ok() && std::ranges::all_of(notes, is_harmless) &&
         std::ranges::count(behaviors, CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION) == 0;
}

// Applies the epilogue, if there is one, as a pass of its own.
void Finish(CudaDevice& device, const gpu::ConvolutionProblem& problem) {
  if (gpu::DoesNothing(problem.epilogue)) return;
  const int64_t count = problem.batch * Pixels(problem, &gpu::Slide::output) * problem.outputs;
  gpu::direct::Finish(device, problem.type, problem.epilogue, problem.output, count,
                      problem.outputs);
}

// Whether a failure only means that another engine has to be tried.
bool IsRefusal(const Status& status) { return status.code() == StatusCode::kUnimplemented; }

}  // namespace

Status Cudnn::RunAsProduct(const gpu::ConvolutionProblem& problem, void* workspace) const {
  const int64_t depth = Pixels(problem, &gpu::Slide::filter) * problem.inputs;
  gpu::direct::UnrollWindows(device_, problem, workspace);
  gpu::ProductProblem product = {.type = problem.type,
                                 .rows = problem.batch * Pixels(problem, &gpu::Slide::output),
                                 .depth = depth,
                                 .columns = problem.outputs,
                                 .left = {.data = workspace, .row_stride = depth},
                                 .right = {problem.filter, 0, 1, depth},
                                 .output = {.data = problem.output, .row_stride = problem.outputs},
                                 .epilogue = problem.epilogue,
                                 .allows_tf32 = problem.allows_tf32};
  RN_ASSIGN_OR_RETURN(bool solved, device_.cublas().Try(product));
  if (solved) return OkStatus();
  product.epilogue = {};
  RN_ASSIGN_OR_RETURN(solved, device_.cublas().Try(product));
  if (!solved) return Unimplemented("cuBLASLt declines the product of a convolution's windows");
  Finish(device_, problem);
  return OkStatus();
}

Status Cudnn::Run(const gpu::ConvolutionProblem& problem, const Plan& plan) const {
  Tensor workspace = device_.Scratch(plan.workspace_bytes);
  if (!plan.execution) return RunAsProduct(problem, workspace.bytes());
  gpu::ConvolutionProblem of_engine = problem;
  if (!plan.holds_epilogue) of_engine.epilogue = {};
  const Descriptor addresses = VariantPack(of_engine, workspace.bytes());
  RN_RETURN_IF_ERROR(addresses.status());
  RN_RETURN_IF_ERROR(
      RN_CUDNN(cudnnBackendExecute, handle_, plan.execution->handle(), addresses.handle()));
  if (!plan.holds_epilogue) Finish(device_, problem);
  return OkStatus();
}

StatusOr<std::shared_ptr<const Cudnn::Plan>> Cudnn::TryPlan(const gpu::ConvolutionProblem& problem,
                                                            const Plan& plan) const {
  if (plan.workspace_bytes > static_cast<size_t>(device_.workspace_bytes())) return nullptr;
  const auto run = [&](const gpu::ConvolutionProblem& trial) { return Run(trial, plan); };
  const auto run_with_bias = [&](const void* bias) {
    gpu::ConvolutionProblem trial = problem;
    trial.epilogue.bias = bias;
    return run(trial);
  };
  bool is_right = true;
  const Status status = CatchExceptions([&] {
    RN_RETURN_IF_ERROR(run(problem));
    if (plan.holds_epilogue && gpu::IsRelu(problem.epilogue)) {
      RN_ASSIGN_OR_RETURN(is_right, KeepsNan(device_, problem.type, problem.outputs, problem.output,
                                             run_with_bias));
    }
    if (is_right && problem.groups > 1) {
      RN_ASSIGN_OR_RETURN(is_right, KeepsGroupsApart(device_, problem, run));
    }
    return OkStatus();
  });
  const bool lacks_workspace =
      status.code() == StatusCode::kResourceExhausted && plan.workspace_bytes > 0;
  if (!is_right || IsRefusal(status) || lacks_workspace) return nullptr;
  RN_RETURN_IF_ERROR(status);
  return std::make_shared<const Plan>(plan);
}

StatusOr<std::shared_ptr<const Cudnn::Plan>> Cudnn::TryEngine(
    const gpu::ConvolutionProblem& problem, const Descriptor& configuration) const {
  Descriptor execution(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
  const std::vector<int64_t> bytes =
      execution.Set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, handle_)
          .Set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, {configuration})
          .Finalize()
          .Get<int64_t>(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1);
  if (bytes.empty()) return nullptr;
  return TryPlan(problem,
                 {execution, static_cast<size_t>(bytes[0]), !gpu::DoesNothing(problem.epilogue)});
}

Status Cudnn::AddPlans(const gpu::ConvolutionProblem& problem, size_t most, Plans& plans) const {
  const bool allows_tensor_cores =
      problem.type != DType::kFloat || problem.allows_tf32 || device_.allows_tf32();
  const Descriptor graph = OperationGraph(handle_, problem);
  const size_t before = plans.size();
  size_t tried = 0;
  // The second list holds general engines, for when none of the likely ones will do. An epilogue is
  // not worth those.
  for (const cudnnBackendHeurMode_t mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK}) {
    Descriptor heuristics(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
    const int64_t count = heuristics.Set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, {graph})
                              .Set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, mode)
                              .Finalize()
                              .Count(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR);
    for (Descriptor& configuration : heuristics.GetParts(
             CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, count)) {
      const bool has_enough =
          gpu::DoesNothing(problem.epilogue) ? plans.size() - before == most : tried == most;
      if (has_enough || !IsAllowed(configuration, allows_tensor_cores)) continue;
      ++tried;
      RN_ASSIGN_OR_RETURN(std::shared_ptr<const Plan> plan, TryEngine(problem, configuration));
      if (plan != nullptr) plans.push_back(std::move(plan));
    }
    if (!IsRefusal(heuristics.status())) RN_RETURN_IF_ERROR(heuristics.status());
    if (plans.size() > before || !gpu::DoesNothing(problem.epilogue)) break;
  }
  return OkStatus();
}

StatusOr<std::shared_ptr<const Cudnn::Plan>> Cudnn::Choose(const gpu::ConvolutionProblem& problem) {
  // Trials have no place in a recording, which this makes fail.
  RN_RETURN_IF_ERROR(device_.Synchronize());
  const bool tunes = device_.settings().tunes && tuned_problems_ < kMaxTunedProblems;
  Plans plans;
  // Only timing can tell whether an engine is slow enough to outweigh the pass that it saves.
  if (tunes && GraphCanHoldEpilogue(problem)) {
    RN_RETURN_IF_ERROR(AddPlans(problem, kTimedEngines, plans));
  }
  gpu::ConvolutionProblem bare = problem;
  bare.epilogue = {};
  RN_RETURN_IF_ERROR(AddPlans(bare, tunes ? kTimedEngines : 1, plans));
  if (tunes && problem.result == gpu::ConvolutionProblem::Result::kOutput && problem.groups == 1 &&
      !problem.channels_first) {
    const Shape unrolled = {problem.batch * Pixels(problem, &gpu::Slide::output),
                            Pixels(problem, &gpu::Slide::filter) * problem.inputs,
                            static_cast<int64_t>(ElementSize(problem.type))};
    RN_ASSIGN_OR_RETURN(
        std::shared_ptr<const Plan> as_product,
        TryPlan(problem, {{}, static_cast<size_t>(unrolled.num_elements()), false}));
    if (as_product != nullptr) plans.push_back(std::move(as_product));
  }
  if (plans.size() < 2) return plans.empty() ? nullptr : plans[0];

  ++tuned_problems_;
  std::shared_ptr<const Plan> best;
  float least = std::numeric_limits<float>::infinity();
  for (const std::shared_ptr<const Plan>& plan : plans) {
    RN_ASSIGN_OR_RETURN(const float time, TimeOf(device_, [&] { return Run(problem, *plan); }));
    if (time >= least) continue;
    least = time;
    best = plan;
  }
  return best;
}

StatusOr<bool> Cudnn::Try(const gpu::ConvolutionProblem& problem) {
  if (!FitsCudnn(problem)) return false;
  RN_ASSIGN_OR_RETURN(cudaStream_t stream, device_.CurrentStream());
  RN_RETURN_IF_ERROR(CudnnApi().library.status());
  const std::scoped_lock lock(mutex_);
  if (handle_ == nullptr) {
    cudnnHandle_t handle = nullptr;
    RN_RETURN_IF_ERROR(RN_CUDNN(cudnnCreate, &handle));
    handle_ = handle;
  }
  RN_RETURN_IF_ERROR(RN_CUDNN(cudnnSetStream, handle_, stream));
  const auto choose = [&](std::shared_ptr<const Plan>& chosen) {
    RN_ASSIGN_OR_RETURN(chosen, Choose(problem));
    return OkStatus();
  };
  RN_ASSIGN_OR_RETURN(const std::shared_ptr<const Plan>* plan, plans_.Get(KeyOf(problem), choose));
  if (*plan == nullptr) return false;
  device_.KeepForRecording(*plan);
  RN_RETURN_IF_ERROR(Run(problem, **plan));
  return true;
}

}  // namespace runnel::cuda
