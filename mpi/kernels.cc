// The plug-in's ops and kernels, and their registration.
#include <initializer_list>
#include <new>

#include "mpi/engine.h"
#include "tensorflow/c/ops.h"
#include "tensorflow/c/runnel.h"

namespace runnel::mpi {
namespace {

// A node's state.
struct Attrs {
  Reduction reduction;
  std::optional<Clock::duration> timeout;
};

// Returns what `body` throws.
template <typename Body>
Error Catch(const Body& body) {
  try {
    body();
    return {};
  } catch (Error& error) {
    return std::move(error);
  } catch (const std::exception&) {
    return {TF_RESOURCE_EXHAUSTED, "out of memory"};
  }
}

// Empty if the op has no such attr.
std::string ShortAttr(TF_OpKernelConstruction* construction, const char* name) {
  char text[8] = {};
  TF_OpKernelConstruction_GetAttrString(construction, name, text, sizeof(text) - 1, nullptr);
  return text;
}

void* Create(TF_OpKernelConstruction* construction) {
  float seconds = 0;
  TF_OpKernelConstruction_GetAttrFloat(construction, "timeout_seconds", &seconds, nullptr);
  Reduction reduction{.divides = ShortAttr(construction, "final_op") == "Div"};
  const std::string merge = ShortAttr(construction, "merge_op");
  if (merge == "Mul") reduction.merge = Merge::kMul;
  if (merge == "Min") reduction.merge = Merge::kMin;
  if (merge == "Max") reduction.merge = Merge::kMax;
  return new Attrs{reduction, ToTimeout(seconds)};
}

void Destroy(void* attrs) { delete static_cast<Attrs*>(attrs); }

Tensor Input(TF_OpKernelContext* context, int index) {
  const Status status;
  TF_Tensor* tensor = nullptr;
  TF_GetInput(context, index, &tensor, status);
  status.ThrowIfError();
  return {tensor, TF_DeleteTensor};
}

Tensor LastInput(TF_OpKernelContext* context) { return Input(context, TF_NumInputs(context) - 1); }

int32_t ScalarInput(TF_OpKernelContext* context, int index, const std::string& name) {
  const Tensor tensor = Input(context, index);
  if (TF_NumDims(tensor.get()) != 0) throw Error{TF_INVALID_ARGUMENT, name + " must be a scalar"};
  return *static_cast<const int32_t*>(TF_TensorData(tensor.get()));
}

std::vector<int64_t> DimsOf(const Tensor& tensor) {
  std::vector<int64_t> dims(TF_NumDims(tensor.get()));
  for (size_t i = 0; i < dims.size(); ++i) dims[i] = TF_Dim(tensor.get(), static_cast<int>(i));
  return dims;
}

std::vector<int64_t> SpelledDims(const Tensor& shape) {
  if (TF_NumDims(shape.get()) != 1) throw Error{TF_INVALID_ARGUMENT, "shape must be a vector"};
  const auto read = [&](const auto* dims) {
    return std::vector<int64_t>(dims, dims + TF_Dim(shape.get(), 0));
  };
  const void* data = TF_TensorData(shape.get());
  return TF_TensorType(shape.get()) == TF_INT32 ? read(static_cast<const int32_t*>(data))
                                                : read(static_cast<const int64_t*>(data));
}

void CheckGradientFits(const Description& description, const Tensor& gradient) {
  std::vector<int64_t> dims = DimsOf(gradient);
  const int32_t shares = description.terms.kind == Kind::kGather ? description.terms.group_size : 1;
  const bool is_divisible = dims.empty() || dims[0] % shares == 0;
  if (!dims.empty()) dims[0] /= shares;
  if (!is_divisible || dims != description.dims)
    throw Error{TF_INVALID_ARGUMENT,
                "the gradient does not have the shape of " + ToText(description)};
}

void Start(Kind kind, bool is_gradient, const Attrs& attrs, Waiter waiter) {
  TF_OpKernelContext* context = waiter.context;
  Engine& engine = Engine::Get();
  const int first = kind == Kind::kReceive ? 0 : 1;
  const int32_t group_size = ScalarInput(context, first, "group_size");
  const Key key{ScalarInput(context, first + 1, "group_key"),
                ScalarInput(context, first + 2, "instance_key"), is_gradient};
  if (group_size < 1 || group_size > engine.size()) {
    throw Error{TF_INVALID_ARGUMENT, "group_size is " + std::to_string(group_size) +
                                         ", but must be from 1 to the number of ranks, " +
                                         std::to_string(engine.size())};
  }
  const Tensor input = kind == Kind::kReceive ? nullptr : Input(context, 0);
  const Description description{
      {group_size, TF_ExpectedOutputDataType(context, 0), kind, attrs.reduction},
      input != nullptr ? DimsOf(input) : SpelledDims(LastInput(context))};
  if (kind == Kind::kGather && description.dims.empty())
    throw Error{TF_INVALID_ARGUMENT, "scalars cannot be gathered"};
  const Tensor gradient = is_gradient ? LastInput(context) : nullptr;
  if (is_gradient) CheckGradientFits(description, gradient);
  engine.Submit(std::make_unique<Collective>(key, description, input, gradient, context),
                attrs.timeout, waiter);
}

template <Kind kKind, bool kIsGradient = false>
void ComputeAsync(void* attrs, TF_OpKernelContext* context, TF_AsyncOpKernelDoneCallback* done) {
  const Waiter waiter{context, done};
  const Error error =
      Catch([&] { Start(kKind, kIsGradient, *static_cast<const Attrs*>(attrs), waiter); });
  if (error) waiter.Finish(error);
}

void World(void* /*attrs*/, TF_OpKernelContext* context) {
  Report(context, Catch([&] {
           const Status status;
           const int32_t values[] = {Engine::Get().rank(), Engine::Get().size()};
           for (const int i : {0, 1}) {
             const Tensor output(
                 TF_AllocateOutput(context, i, TF_INT32, nullptr, 0, sizeof(int32_t), status),
                 TF_DeleteTensor);
             status.ThrowIfError();
             *static_cast<int32_t*>(TF_TensorData(output.get())) = values[i];
           }
         }));
}

void LikeFirstInput(TF_ShapeInferenceContext* context, TF_Status* status) {
  TF_ShapeHandle* shape = TF_NewShapeHandle();
  TF_ShapeInferenceContextGetInput(context, 0, shape, status);
  TF_ShapeInferenceContextSetOutput(context, 0, shape, status);
  TF_DeleteShapeHandle(shape);
}

// The loader reports any errors of what follows, so no status is read.

void AddKernel(const char* op, decltype(ComputeAsync<Kind::kReduce>)* compute) {
  TF_RegisterKernelBuilder(op, TF_NewAsyncKernelBuilder(op, "CPU", Create, compute, Destroy),
                           nullptr);
}

void AddKernel(const char* op, decltype(World)* compute) {
  TF_RegisterKernelBuilder(op, TF_NewKernelBuilder(op, "CPU", nullptr, compute, nullptr), nullptr);
}

void DefineGradient(const char* op, const char* gradient_op,
                    std::initializer_list<const char*> more_attrs = {}) {
  TF_OpDefinitionBuilder* builder = TF_NewOpDefinitionBuilder(gradient_op);
  for (const char* input :
       {"input: T", "group_size: int32", "group_key: int32", "instance_key: int32",
        "ordering_token: Nordering_token * resource", "gradient: T"})
    TF_OpDefinitionBuilderAddInput(builder, input);
  TF_OpDefinitionBuilderAddOutput(builder, "input_gradient: T");
  for (const char* attr : {"T: {bfloat16, half, float, double, int32, int64}",
                           "timeout_seconds: float = 0", "Nordering_token: int >= 0 = 0"})
    TF_OpDefinitionBuilderAddAttr(builder, attr);
  for (const char* attr : more_attrs) TF_OpDefinitionBuilderAddAttr(builder, attr);
  TF_OpDefinitionBuilderSetShapeInferenceFunction(builder, LikeFirstInput);
  TF_RegisterOpDefinition(builder, nullptr);
  RN_RegisterOpGradient(op, gradient_op, nullptr);
}

[[gnu::constructor]] void Register() {
  TF_OpDefinitionBuilder* world = TF_NewOpDefinitionBuilder("MpiWorld");
  TF_OpDefinitionBuilderAddOutput(world, "rank: int32");
  TF_OpDefinitionBuilderAddOutput(world, "size: int32");
  TF_OpDefinitionBuilderSetIsStateful(world, true);  // Building a graph must not start MPI.
  TF_RegisterOpDefinition(world, nullptr);
  AddKernel("MpiWorld", World);

  AddKernel("CollectiveReduceV2", ComputeAsync<Kind::kReduce>);
  AddKernel("CollectiveGatherV2", ComputeAsync<Kind::kGather>);
  AddKernel("CollectiveBcastSendV2", ComputeAsync<Kind::kSend>);
  AddKernel("CollectiveBcastRecvV2", ComputeAsync<Kind::kReceive>);

  // A broadcast has no gradient. The sender's would need the receivers to send theirs, and a
  // receiver has no input whose gradient could ask for that.
  DefineGradient("CollectiveReduceV2", "MpiReduceGrad",
                 {"merge_op: {'Min', 'Max', 'Mul', 'Add'}", "final_op: {'Id', 'Div'}"});
  DefineGradient("CollectiveGatherV2", "MpiGatherGrad");
  AddKernel("MpiReduceGrad", ComputeAsync<Kind::kReduce, /*kIsGradient=*/true>);
  AddKernel("MpiGatherGrad", ComputeAsync<Kind::kGather, /*kIsGradient=*/true>);
}

}  // namespace
}  // namespace runnel::mpi

// MPI loads libraries and starts threads, which a constructor must not wait for. If it cannot
// start, each op says why.
void TF_InitKernel() {
  runnel::mpi::Catch([] { runnel::mpi::Engine::Get(); });
}
