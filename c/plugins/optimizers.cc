// A plug-in's graph optimizer, and what it can ask about its graph.
#include <memory>

#include "c/plugins/callbacks.h"
#include "c/plugins/entry_points.h"
#include "core/compiler/graph_optimizers.h"
#include "core/formats/graph_proto.h"
#include "core/formats/tensor_proto.h"
#include "core/formats/wire.h"
#include "core/graph/import.h"
#include "core/graph/shape_refiner.h"

struct TF_GrapplerItem {
  const runnel::GraphToOptimize& request;
};

struct TF_GraphProperties {
  struct Inferred {
    runnel::Graph graph;
    runnel::ShapeRefiner shapes{graph};
    bool evaluates = false;
    bool has_input_values = false;
    bool has_output_values = false;
  };

  const runnel::GraphToOptimize& request;
  std::unique_ptr<Inferred> inferred;
};

struct TF_FunctionLibraryDefinition {
  runnel::FunctionLibrary library;
};

namespace runnel::c {
namespace {

StatusOr<GraphDef> Optimize(const TP_Optimizer& optimizer, const GraphToOptimize& request) {
  const std::string bytes = SerializeGraphDef(request.graph);
  const TF_Buffer input{.data = bytes.data(), .length = bytes.size()};
  const TF_GrapplerItem item{request};
  const std::unique_ptr<TF_Buffer, void (*)(TF_Buffer*)> output(new TF_Buffer{}, TF_DeleteBuffer);
  void* state = optimizer.create_func != nullptr ? optimizer.create_func() : nullptr;
  Status status = CallWithStatus(optimizer.optimize_func, state, &input, &item, output.get());
  // The output may point into the state.
  GraphDef optimized;
  status.Update(CatchExceptions([&]() -> Status {
    RN_ASSIGN_OR_RETURN(optimized, ParseGraphDef(Bytes(output.get(), "the optimized graph")));
    return OkStatus();
  }));
  if (optimizer.destroy_func != nullptr) optimizer.destroy_func(state);
  RN_RETURN_IF_ERROR(status);
  return optimized;
}

void CountStrings(std::span<const std::string> strings, int* num_values, size_t* storage_size) {
  Required(num_values, "num_values") = static_cast<int>(strings.size());
  Required(storage_size, "storage_size") = 0;
  for (const std::string& text : strings) *storage_size += text.size();
}

const GraphToOptimize& RequestOf(const TF_GrapplerItem* item) {
  return Required(item, "item").request;
}

enum class Side : uint8_t { kInputs, kOutputs };

std::vector<Output> TensorsOf(const TF_GraphProperties* properties, const char* name, Side side) {
  const auto& inferred = Required(properties, "graph_properties").inferred;
  Node* node = inferred != nullptr ? inferred->graph.FindNode(Text(name, "name")) : nullptr;
  if (node == nullptr) return {};
  if (side == Side::kInputs) return {node->inputs().begin(), node->inputs().end()};
  std::vector<Output> outputs;
  outputs.reserve(node->num_outputs());
  for (int i = 0; i < node->num_outputs(); ++i) outputs.push_back({node, i});
  return outputs;
}

std::string TensorPropertiesProto(TF_GraphProperties::Inferred& inferred, Output tensor,
                                  Side side) {
  constexpr uint32_t kType = 1, kShape = 2, kValue = 3;
  std::string proto;
  wire::AppendTag(proto, kType, wire::Type::kVarint);
  wire::AppendVarint(proto, static_cast<uint64_t>(tensor.type()));
  wire::AppendDelimitedField(proto, kShape, SerializeShapeProto(inferred.shapes.ShapeOf(tensor)));
  const bool wants_value =
      side == Side::kInputs ? inferred.has_input_values : inferred.has_output_values;
  if (wants_value && (inferred.evaluates || tensor.node->op_name() == "Const")) {
    if (const Tensor* value = inferred.shapes.ValueOf(tensor))
      wire::AppendDelimitedField(proto, kValue, SerializeTensorProto(*value));
  }
  return proto;
}

void CountProperties(TF_GraphProperties* properties, const char* name, Side side, int* num_values,
                     TF_Status* status) {
  Guard(status, [&] {
    Required(num_values, "num_values") = static_cast<int>(TensorsOf(properties, name, side).size());
  });
}

void GetProperties(TF_GraphProperties* properties, const char* name, Side side, TF_Buffer** buffers,
                   int num_values, TF_Status* status) {
  Guard(status, [&] {
    const std::vector<Output> tensors = TensorsOf(properties, name, side);
    const size_t count = std::min(Array(buffers, num_values, "properties").size(), tensors.size());
    for (size_t i = 0; i < count; ++i)
      Fill(EmptyBuffer(buffers[i], "properties"),
           TensorPropertiesProto(*properties->inferred, tensors[i], side));
  });
}

}  // namespace

StatusOr<Registration> InitOptimizer(decltype(TF_InitGraph)* init) {
  Fillable<TP_OptimizerRegistrationParams> params(TP_OPTIMIZER_REGISTRATION_PARAMS_STRUCT_SIZE);
  Fillable<TP_OptimizerConfigs> configs(TP_OPTIMIZER_CONFIGS_STRUCT_SIZE);
  Fillable<TP_Optimizer> optimizer(TP_OPTIMIZER_STRUCT_SIZE);
  params->major_version = GO_MAJOR;
  params->minor_version = GO_MINOR;
  params->patch_version = GO_PATCH;
  params->optimizer_configs = &configs.fields;
  params->optimizer = &optimizer.fields;
  RN_RETURN_IF_ERROR(CallWithStatus(init, &params.fields));
  RN_RETURN_IF_ERROR(CheckMajorVersion("graph optimizer", params->major_version, GO_MAJOR));
  RN_RETURN_IF_ERROR(params.Accept("TP_OptimizerRegistrationParams"));
  RN_RETURN_IF_ERROR(configs.Accept("TP_OptimizerConfigs"));
  RN_RETURN_IF_ERROR(optimizer.Accept("TP_Optimizer"));
  RN_RETURN_IF_ERROR(CheckFieldsAreSet("TP_OptimizerRegistrationParams",
                                       {RN_REQUIRED_FIELD(params.fields, device_type)}));
  RN_RETURN_IF_ERROR(
      CheckFieldsAreSet("TP_Optimizer", {RN_REQUIRED_FIELD(optimizer.fields, optimize_func)}));

  const std::string type = params->device_type;
  const std::string claim = StrCat("an optimizer for '", type, "'");
  return Registration{
      .claim = claim,
      .check =
          [=] {
            return HasGraphOptimizer(type) ? AlreadyExists(claim, " is already registered")
                                           : OkStatus();
          },
      .apply =
          [type, functions = optimizer.fields] {
            RegisterGraphOptimizer(type, [functions](const GraphToOptimize& request) {
              return Optimize(functions, request);
            });
          }};
}

extern "C" {

void TF_GetNodesToPreserveListSize(const TF_GrapplerItem* item, int* num_values,
                                   size_t* storage_size, TF_Status* status) {
  Guard(status, [&] { CountStrings(RequestOf(item).preserved, num_values, storage_size); });
}

void TF_GetNodesToPreserveList(const TF_GrapplerItem* item, char** values, size_t* lengths,
                               int num_values, void* storage, size_t storage_size,
                               TF_Status* status) {
  Guard(status, [&] {
    return CopyStrings(RequestOf(item).preserved, values, lengths, num_values, storage,
                       storage_size);
  });
}

void TF_GetFetchNodesListSize(const TF_GrapplerItem* item, int* num_values, size_t* storage_size,
                              TF_Status* status) {
  Guard(status, [&] { CountStrings(RequestOf(item).fetched, num_values, storage_size); });
}

void TF_GetFetchNodesList(const TF_GrapplerItem* item, char** values, size_t* lengths,
                          int num_values, void* storage, size_t storage_size, TF_Status* status) {
  Guard(status, [&] {
    return CopyStrings(RequestOf(item).fetched, values, lengths, num_values, storage, storage_size);
  });
}

TF_GraphProperties* TF_NewGraphProperties(const TF_GrapplerItem* item) {
  return GuardOrNull<TF_GraphProperties>(nullptr,
                                         [&] { return new TF_GraphProperties{RequestOf(item)}; });
}

void TF_DeleteGraphProperties(TF_GraphProperties* graph_properties) { delete graph_properties; }

void TF_InferStatically(TF_GraphProperties* graph_properties, TF_Bool assume_valid_feeds,
                        TF_Bool aggressive_shape_inference, TF_Bool include_input_tensor_values,
                        TF_Bool include_output_tensor_values, TF_Status* s) {
  Guard(s, [&] {
    const GraphToOptimize& request = Required(graph_properties, "graph_properties").request;
    GraphDef def = request.graph;
    for (NodeDef& node : def.nodes) {
      if (assume_valid_feeds != 0 || !request.fed.contains(node.name)) continue;
      node.attrs.Set("shape", PartialShape());
      node.attrs.Erase("_output_shapes");
    }
    auto inferred = std::make_unique<TF_GraphProperties::Inferred>();
    RN_RETURN_IF_ERROR(
        ImportGraphDef(std::move(def), {.validate_colocation = false}, inferred->graph).status());
    inferred->evaluates = aggressive_shape_inference != 0;
    inferred->has_input_values = include_input_tensor_values != 0;
    inferred->has_output_values = include_output_tensor_values != 0;
    graph_properties->inferred = std::move(inferred);
    return OkStatus();
  });
}

void TF_GetInputPropertiesListSize(TF_GraphProperties* graph_properties, const char* name,
                                   int* num_values, TF_Status* status) {
  CountProperties(graph_properties, name, Side::kInputs, num_values, status);
}

void TF_GetOutputPropertiesListSize(TF_GraphProperties* graph_properties, const char* name,
                                    int* num_values, TF_Status* status) {
  CountProperties(graph_properties, name, Side::kOutputs, num_values, status);
}

void TF_GetInputPropertiesList(TF_GraphProperties* graph_properties, const char* name,
                               TF_Buffer** properties, int num_values, TF_Status* status) {
  GetProperties(graph_properties, name, Side::kInputs, properties, num_values, status);
}

void TF_GetOutputPropertiesList(TF_GraphProperties* graph_properties, const char* name,
                                TF_Buffer** properties, int num_values, TF_Status* status) {
  GetProperties(graph_properties, name, Side::kOutputs, properties, num_values, status);
}

TF_FunctionLibraryDefinition* TF_NewFunctionLibraryDefinition(const TF_Buffer* graph_buf,
                                                              TF_Status* status) {
  using Result = TF_FunctionLibraryDefinition;
  return GuardOrNull<Result>(status, [&]() -> StatusOr<Result*> {
    RN_ASSIGN_OR_RETURN(GraphDef def, ParseGraphDef(Bytes(graph_buf, "graph_buf")));
    auto result = std::make_unique<Result>();
    for (FunctionDef& function : def.functions)
      RN_RETURN_IF_ERROR(result->library.Add(std::make_shared<Function>(std::move(function))));
    return result.release();
  });
}

void TF_DeleteFunctionLibraryDefinition(TF_FunctionLibraryDefinition* fn_lib) { delete fn_lib; }

void TF_LookUpOpDef(TF_FunctionLibraryDefinition* fn_lib, const char* name, TF_Buffer* buf,
                    TF_Status* s) {
  Guard(s, [&]() -> Status {
    RN_ASSIGN_OR_RETURN(const Op* op,
                        Required(fn_lib, "fn_lib").library.FindOpOrFunction(Text(name, "name")));
    Fill(EmptyBuffer(buf, "buf"), SerializeOpDef(op->signature));
    return OkStatus();
  });
}

}  // extern "C"
}  // namespace runnel::c
