// The unified API: the same calls execute eagerly or are traced into a function.
#include <new>

#include "c/eager/op.h"
#include "c/tensor.h"
#include "core/graph/graph_to_function.h"
#include "tensorflow/c/eager/c_api_unified_experimental.h"

namespace runnel::c {

// A function under construction.
struct Trace {
  std::string name;
  Graph graph;
  std::vector<Output> parameters;
};

}  // namespace runnel::c

// One of the two is set.
struct TF_ExecutionContext {
  std::unique_ptr<TFE_Context, decltype(&TFE_DeleteContext)> eager{nullptr, TFE_DeleteContext};
  std::shared_ptr<runnel::c::Trace> trace;
};

// Either `handle`, or `output` of the graph of `trace`.
struct TF_AbstractTensor {
  runnel::c::HandleRef handle;
  std::shared_ptr<const runnel::c::Trace> trace;
  runnel::Output output;
};

struct TF_AbstractOp {
  TF_ExecutionContext* context = nullptr;
  std::shared_ptr<const runnel::Op> op;
  std::string name;
  runnel::AttrMap attrs;
};

struct TF_OutputList {
  std::vector<TF_AbstractTensor*> tensors;
  std::optional<int> room;
};

struct TF_AbstractFunction {
  runnel::FunctionLibrary library;  // The function, and those that it may call.
};

namespace runnel::c {
namespace {

using Tensors = std::vector<std::unique_ptr<TF_AbstractTensor>>;

Trace& TraceOf(TF_ExecutionContext* ctx) {
  if (Required(ctx, "ctx").trace != nullptr) return *ctx->trace;
  throw StatusException(InvalidArgument("the context is eager, not a function being traced"));
}

TFE_TensorHandle* HandleOf(const TF_AbstractTensor* tensor) {
  if (Required(tensor, "a tensor").handle != nullptr) return tensor->handle.get();
  throw StatusException(InvalidArgument("the tensor is part of a traced function, not eager"));
}

StatusOr<std::vector<Output>> OutputsIn(const Trace& trace,
                                        std::span<TF_AbstractTensor* const> tensors) {
  std::vector<Output> outputs;
  for (const TF_AbstractTensor* tensor : tensors) {
    RN_REQUIRE(Required(tensor, "a tensor").trace.get() == &trace, "tensor ", outputs.size(),
               " is not of the function '", trace.name, "', which cannot capture others");
    outputs.push_back(tensor->output);
  }
  return outputs;
}

// Infers the node's attrs, and makes its name unique.
StatusOr<Tensors> AddTraced(const std::shared_ptr<Trace>& trace, NodeSpec spec,
                            std::optional<int> room = std::nullopt) {
  std::vector<DType> types;
  for (const Output& input : spec.inputs) types.push_back(input.type());
  RN_RETURN_IF_ERROR(InferAttrs(spec.op->signature, types, spec.attrs));
  Graph& graph = trace->graph;
  while (graph.FindNode(spec.name) != nullptr) spec.name += StrCat("_", graph.num_nodes());
  RN_ASSIGN_OR_RETURN(Node * node, graph.AddNode(std::move(spec)));
  if (const int count = node->num_outputs(); room && count > *room) {
    graph.Truncate(node->id());
    return InvalidArgument("the op has ", count, " outputs, but there is room for ", *room);
  }
  Tensors outputs;
  for (int i = 0; i < node->num_outputs(); ++i) {
    outputs.push_back(std::make_unique<TF_AbstractTensor>(nullptr, trace, Output{node, i}));
  }
  return outputs;
}

StatusOr<Tensors> TraceOp(const TF_AbstractOp& op, std::span<TF_AbstractTensor* const> inputs,
                          std::optional<int> room) {
  NodeSpec spec{
      .name = op.name.empty() ? op.op->name() : op.name, .op = op.op.get(), .attrs = op.attrs};
  RN_ASSIGN_OR_RETURN(spec.inputs, OutputsIn(*op.context->trace, inputs));
  return AddTraced(op.context->trace, std::move(spec), room);
}

StatusOr<Tensors> ExecuteOp(const TF_AbstractOp& op, std::span<TF_AbstractTensor* const> inputs,
                            std::optional<int> room) {
  RN_REQUIRE(room.has_value(), "call TF_OutputListSetNumOutputs before executing an op eagerly");
  TFE_Op eager{.context = op.context->eager.get(), .op = op.op, .attrs = op.attrs};
  for (const TF_AbstractTensor* input : inputs) eager.inputs.push_back(Share(*HandleOf(input)));
  Tensors outputs(*room);
  for (auto& output : outputs) output = std::make_unique<TF_AbstractTensor>();
  std::vector<TFE_TensorHandle*> handles(*room);
  TF_Status status;
  TFE_Execute(&eager, handles.data(), &*room, &status);
  RN_RETURN_IF_ERROR(status.value);
  outputs.resize(*room);
  for (int i = 0; i < *room; ++i) outputs[i]->handle.reset(handles[i]);
  return outputs;
}

Status CheckHasType(const TF_AbstractOp* op) {
  return Required(op, "op").op != nullptr ? OkStatus()
                                          : FailedPrecondition("the op's type has not been set");
}

}  // namespace

extern "C" {

void TF_SetTracingImplementation(const char* name, TF_Status* status) {
  Guard(status, [&]() -> Status {
    const std::string_view engine = Text(name, "name");
    RN_REQUIRE(engine == "graphdef" || engine == "mlir", "there is no tracing engine '", engine,
               "'; the names are graphdef and mlir");
    return OkStatus();
  });
}

TF_ExecutionContext* TF_CreateFunction(const char* fn_name, TF_Status* status) {
  return GuardOrNull<TF_ExecutionContext>(status, [&] {
    return new TF_ExecutionContext{
        .trace = std::make_shared<Trace>(std::string(Text(fn_name, "fn_name")))};
  });
}

TF_ExecutionContext* TF_NewEagerExecutionContext(TFE_ContextOptions* options, TF_Status* status) {
  TF_ExecutionContext context;
  context.eager.reset(TFE_NewContext(options, status));
  if (context.eager == nullptr) return nullptr;
  return GuardOrNull<TF_ExecutionContext>(
      status, [&] { return new TF_ExecutionContext(std::move(context)); });
}

void TF_DeleteExecutionContext(TF_ExecutionContext* ctx) { delete ctx; }

TFE_Context* TF_ExecutionContextGetTFEContext(TF_ExecutionContext* ctx, TF_Status* status) {
  return GuardOrNull<TFE_Context>(status, [&]() -> StatusOr<TFE_Context*> {
    RN_REQUIRE(Required(ctx, "ctx").eager != nullptr, "the context traces a function");
    return ctx->eager.get();
  });
}

TF_AbstractTensor* TF_AddFunctionParameter(TF_ExecutionContext* ctx, TF_DataType dtype,
                                           TF_Shape shape, TF_Status* status) {
  return GuardOrNull<TF_AbstractTensor>(status, [&]() -> StatusOr<TF_AbstractTensor*> {
    Trace& trace = TraceOf(ctx);
    NodeSpec spec{.name = "parameter",
                  .attrs = {{"dtype", FromC(dtype)},
                            {"shape", PartialShapeFromC(shape.dim_sizes, shape.num_dims)}}};
    RN_ASSIGN_OR_RETURN(spec.op, FindOp("Placeholder"));
    RN_ASSIGN_OR_RETURN(Tensors outputs, AddTraced(ctx->trace, std::move(spec)));
    trace.parameters.push_back(outputs[0]->output);
    return outputs[0].release();
  });
}

TF_AbstractFunction* TF_FinalizeFunction(TF_ExecutionContext* ctx, TF_OutputList* outputs,
                                         TF_Status* status) {
  const std::unique_ptr<TF_ExecutionContext> owner(ctx);
  return GuardOrNull<TF_AbstractFunction>(status, [&]() -> StatusOr<TF_AbstractFunction*> {
    const Trace& trace = TraceOf(ctx);
    RN_ASSIGN_OR_RETURN(const std::vector<Output> results,
                        OutputsIn(trace, Required(outputs, "outputs").tensors));
    RN_ASSIGN_OR_RETURN(FunctionDef def, GraphToFunction(trace.graph, {.name = trace.name,
                                                                       .inputs = trace.parameters,
                                                                       .outputs = results}));
    FunctionLibrary library = trace.graph.library();
    RN_RETURN_IF_ERROR(library.Add(std::make_shared<Function>(std::move(def), Author::kHost)));
    return new TF_AbstractFunction{std::move(library)};
  });
}

void TF_DeleteAbstractFunction(TF_AbstractFunction* function) { delete function; }

void TF_ExecutionContextRegisterFunction(TF_ExecutionContext* ctx, TF_AbstractFunction* function,
                                         TF_Status* status) {
  Guard(status, [&]() -> Status {
    for (const auto& [name, definition] : Required(function, "function").library.functions()) {
      RN_RETURN_IF_ERROR(Required(ctx, "ctx").eager ? ctx->eager->runtime->AddFunction(definition)
                                                    : ctx->trace->graph.library().Add(definition));
    }
    return OkStatus();
  });
}

TF_AbstractOp* TF_NewAbstractOp(TF_ExecutionContext* ctx) {
  return ctx != nullptr ? new (std::nothrow) TF_AbstractOp{ctx} : nullptr;
}

void TF_DeleteAbstractOp(TF_AbstractOp* op) { delete op; }

void TF_AbstractOpSetOpType(TF_AbstractOp* op, const char* op_type, TF_Status* status) {
  Guard(status, [&]() -> Status {
    if (Required(op, "op").op != nullptr) return FailedPrecondition("the op's type is already set");
    const std::string_view name = Text(op_type, "op_type");
    const TF_ExecutionContext& ctx = *op->context;
    if (ctx.eager) {
      RN_ASSIGN_OR_RETURN(op->op, ctx.eager->runtime->Find(name));
    } else {
      RN_ASSIGN_OR_RETURN(const Op* found, ctx.trace->graph.library().FindOpOrFunction(name));
      op->op = eager::Unowned(found);
    }
    return OkStatus();
  });
}

void TF_AbstractOpSetOpName(TF_AbstractOp* op, const char* op_name, TF_Status* status) {
  Guard(status, [&]() -> Status {
    RN_RETURN_IF_ERROR(CheckHasType(op));
    if (!op->name.empty()) return FailedPrecondition("the op's name is already set");
    op->name = Text(op_name, "op_name");
    return OkStatus();
  });
}

void TF_AbstractOpSetAttrType(TF_AbstractOp* op, const char* attr_name, TF_DataType value,
                              TF_Status* status) {
  Guard(status, [&]() -> Status {
    RN_RETURN_IF_ERROR(CheckHasType(op));
    op->attrs.Set(Text(attr_name, "attr_name"), FromC(value));
    return OkStatus();
  });
}

void TF_ExecuteOperation(TF_AbstractOp* op, int num_inputs, TF_AbstractTensor* const* inputs,
                         TF_OutputList* outputs, TF_Status* status) {
  Guard(status, [&]() -> Status {
    RN_RETURN_IF_ERROR(CheckHasType(op));
    const auto apply = op->context->eager ? ExecuteOp : TraceOp;
    RN_ASSIGN_OR_RETURN(Tensors results, apply(*op, Array(inputs, num_inputs, "inputs"),
                                               Required(outputs, "outputs").room));
    outputs->tensors.resize(results.size());
    for (size_t i = 0; i < results.size(); ++i) outputs->tensors[i] = results[i].release();
    return OkStatus();
  });
}

TF_AbstractTensor* TF_CreateAbstractTensorFromEagerTensor(TFE_TensorHandle* handle,
                                                          TF_Status* status) {
  HandleRef owned(handle);
  return GuardOrNull<TF_AbstractTensor>(status, [&] {
    Required(handle, "handle");
    return new TF_AbstractTensor{std::move(owned)};
  });
}

TFE_TensorHandle* TF_AbstractTensorGetEagerTensor(TF_AbstractTensor* tensor, TF_Status* status) {
  return GuardOrNull<TFE_TensorHandle>(status, [&] { return HandleOf(tensor); });
}

void TF_DeleteAbstractTensor(TF_AbstractTensor* tensor) { delete tensor; }

TF_OutputList* TF_NewOutputList() { return new (std::nothrow) TF_OutputList; }

void TF_DeleteOutputList(TF_OutputList* list) { delete list; }

void TF_OutputListSetNumOutputs(TF_OutputList* list, int num_outputs, TF_Status* status) {
  Guard(status, [&]() -> Status {
    RN_REQUIRE(num_outputs >= 0 && num_outputs <= kMaxArity, "an op cannot have ", num_outputs,
               " outputs");
    Required(list, "list").tensors.assign(num_outputs, nullptr);
    list->room = num_outputs;
    return OkStatus();
  });
}

int TF_OutputListNumOutputs(TF_OutputList* list) {
  return list != nullptr ? static_cast<int>(list->tensors.size()) : 0;
}

TF_AbstractTensor* TF_OutputListGet(TF_OutputList* list, int index) {
  return index >= 0 && index < TF_OutputListNumOutputs(list) ? list->tensors[index] : nullptr;
}

void TF_OutputListPushBack(TF_OutputList* list, TF_AbstractTensor* tensor, TF_Status* status) {
  Guard(status, [&] { Required(list, "list").tensors.push_back(&Required(tensor, "tensor")); });
}

}  // extern "C"
}  // namespace runnel::c
