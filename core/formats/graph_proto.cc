// Conversions of NodeDef, FunctionDef, GraphDef, VersionDef and HandleData.
#include "core/formats/graph_proto.h"

#include <map>
#include <utility>

#include "core/formats/graph_messages.h"
#include "core/formats/registered_gradients.h"
#include "core/formats/wire.h"

namespace runnel {
namespace {

constexpr uint32_t kGraphLibraryField = 2;

StatusOr<NodeDef> ReadNode(const runnel_pb_NodeDef* proto, FillBudget& budget) {
  const std::string_view name = View(runnel_pb_NodeDef_name(proto));
  StatusOr<AttrMap> attrs = ReadAttrs(Repeated(runnel_pb_NodeDef_attr, proto), budget);
  if (!attrs.ok()) return WithContext(attrs.status(), "node '", name, "'");
  return NodeDef{
      .name = std::string(name),
      .op = String(runnel_pb_NodeDef_op(proto)),
      .inputs = ReadStrings(Repeated(runnel_pb_NodeDef_input, proto)),
      .device = String(runnel_pb_NodeDef_device(proto)),
      .attrs = *std::move(attrs),
      .opaque = OpaqueFields(proto),
  };
}

StatusOr<std::vector<NodeDef>> ReadNodes(std::span<const runnel_pb_NodeDef* const> nodes,
                                         FillBudget& budget) {
  return ReadEach<NodeDef>(nodes, [&](auto* node) { return ReadNode(node, budget); });
}

void WriteNode(const NodeDef& node, runnel_pb_NodeDef* proto, Arena& arena) {
  RESTORE_OPAQUE_FIELDS(arena, NodeDef, proto, node.opaque);
  runnel_pb_NodeDef_set_name(proto, Alias(node.name));
  runnel_pb_NodeDef_set_op(proto, Alias(node.op));
  for (const std::string& input : node.inputs) {
    runnel_pb_NodeDef_add_input(proto, Alias(input), arena);
  }
  runnel_pb_NodeDef_set_device(proto, Alias(node.device));
  WriteAttrs(node.attrs, runnel_pb_NodeDef_add_attr, proto, arena);
}

void WriteNodes(std::span<const NodeDef> nodes, runnel_pb_GraphDef* proto, Arena& arena) {
  for (const NodeDef& node : nodes)
    WriteNode(node, runnel_pb_GraphDef_add_node(proto, arena), arena);
}

std::map<std::string, std::string> ReadStringMap(
    std::span<const runnel_pb_StringEntry* const> entries) {
  std::map<std::string, std::string> map;
  for (const auto* entry : entries) {
    map[String(runnel_pb_StringEntry_key(entry))] = View(runnel_pb_StringEntry_value(entry));
  }
  return map;
}

void WriteStringEntry(std::string_view key, std::string_view value, runnel_pb_StringEntry* entry) {
  runnel_pb_StringEntry_set_key(entry, Alias(key));
  runnel_pb_StringEntry_set_value(entry, Alias(value));
}

Status ReadFunctionBody(const runnel_pb_FunctionDef* proto, FillBudget& budget,
                        FunctionDef& function) {
  RN_ASSIGN_OR_RETURN(function.attrs,
                      ReadAttrs(Repeated(runnel_pb_FunctionDef_attr, proto), budget));
  RN_ASSIGN_OR_RETURN(function.nodes,
                      ReadNodes(Repeated(runnel_pb_FunctionDef_node_def, proto), budget));
  function.results = ReadStringMap(Repeated(runnel_pb_FunctionDef_ret, proto));
  function.control_results = ReadStringMap(Repeated(runnel_pb_FunctionDef_control_ret, proto));
  function.opaque = OpaqueFields(proto);
  return OkStatus();
}

StatusOr<FunctionDef> ReadFunction(const runnel_pb_FunctionDef* proto, FillBudget& budget) {
  FunctionDef function;
  if (const auto* signature = runnel_pb_FunctionDef_signature(proto)) {
    RN_ASSIGN_OR_RETURN(function.signature, ReadSignature(signature, budget));
  }
  RN_RETURN_IF_ERROR(WithContext(ReadFunctionBody(proto, budget, function), "function '",
                                 function.signature.name, "'"));
  return function;
}

void WriteFunction(const FunctionDef& function, runnel_pb_FunctionDef* proto, Arena& arena) {
  RESTORE_OPAQUE_FIELDS(arena, FunctionDef, proto, function.opaque);
  WriteSignature(function.signature, runnel_pb_FunctionDef_mutable_signature(proto, arena), arena);
  WriteAttrs(function.attrs, runnel_pb_FunctionDef_add_attr, proto, arena);
  for (const NodeDef& node : function.nodes) {
    WriteNode(node, runnel_pb_FunctionDef_add_node_def(proto, arena), arena);
  }
  for (const auto& [output, tensor] : function.results) {
    WriteStringEntry(output, tensor, runnel_pb_FunctionDef_add_ret(proto, arena));
  }
  for (const auto& [output, node] : function.control_results) {
    WriteStringEntry(output, node, runnel_pb_FunctionDef_add_control_ret(proto, arena));
  }
}

VersionDef ReadVersions(const runnel_pb_VersionDef* proto) {
  const auto bad_consumers = Repeated(runnel_pb_VersionDef_bad_consumers, proto);
  return {
      .producer = runnel_pb_VersionDef_producer(proto),
      .min_consumer = runnel_pb_VersionDef_min_consumer(proto),
      .bad_consumers = {bad_consumers.begin(), bad_consumers.end()},
  };
}

void WriteVersions(const VersionDef& versions, runnel_pb_VersionDef* proto, Arena& arena) {
  runnel_pb_VersionDef_set_producer(proto, versions.producer);
  runnel_pb_VersionDef_set_min_consumer(proto, versions.min_consumer);
  for (const int consumer : versions.bad_consumers) {
    runnel_pb_VersionDef_add_bad_consumers(proto, consumer, arena);
  }
}

Status ReadLibrary(const runnel_pb_FunctionDefLibrary* proto, FillBudget& budget, GraphDef& graph) {
  RN_ASSIGN_OR_RETURN(
      graph.functions,
      ReadEach<FunctionDef>(Repeated(runnel_pb_FunctionDefLibrary_function, proto),
                            [&](auto* function) { return ReadFunction(function, budget); }));
  for (const auto* gradient : Repeated(runnel_pb_FunctionDefLibrary_gradient, proto)) {
    graph.gradients.emplace_back(View(runnel_pb_GradientDef_function_name(gradient)),
                                 View(runnel_pb_GradientDef_gradient_func(gradient)));
  }
  if (const std::string opaque = OpaqueFields(proto); !opaque.empty()) {
    wire::AppendDelimitedField(graph.opaque, kGraphLibraryField, opaque);
  }
  return OkStatus();
}

void WriteLibrary(const GraphDef& graph, runnel_pb_FunctionDefLibrary* proto, Arena& arena) {
  for (const FunctionDef& function : graph.functions) {
    WriteFunction(function, runnel_pb_FunctionDefLibrary_add_function(proto, arena), arena);
  }
  for (const auto& [function, gradient] : graph.gradients) {
    auto* entry = runnel_pb_FunctionDefLibrary_add_gradient(proto, arena);
    runnel_pb_GradientDef_set_function_name(entry, Alias(function));
    runnel_pb_GradientDef_set_gradient_func(entry, Alias(gradient));
  }
}

}  // namespace

StatusOr<GraphDef> ReadGraph(const runnel_pb_GraphDef* proto) {
  FillBudget budget;
  GraphDef graph;
  graph.opaque = OpaqueFields(proto);
  RN_ASSIGN_OR_RETURN(graph.nodes, ReadNodes(Repeated(runnel_pb_GraphDef_node, proto), budget));
  if (const auto* library = runnel_pb_GraphDef_library(proto)) {
    RN_RETURN_IF_ERROR(ReadLibrary(library, budget, graph));
  }
  if (const auto* versions = runnel_pb_GraphDef_versions(proto)) {
    graph.versions = ReadVersions(versions);
  }
  return graph;
}

StatusOr<NodeDef> ParseNodeDef(std::string_view bytes) {
  Arena arena;
  RN_ASSIGN_OR_RETURN(const auto* proto, PARSE_PROTO(arena, NodeDef, bytes));
  FillBudget budget;
  return ReadNode(proto, budget);
}

std::string SerializeNodeDef(const NodeDef& node) {
  Arena arena;
  auto* proto = runnel_pb_NodeDef_new(arena);
  WriteNode(node, proto, arena);
  return SERIALIZE_PROTO(arena, NodeDef, proto);
}

StatusOr<FunctionDef> ParseFunctionDef(std::string_view bytes) {
  Arena arena;
  RN_ASSIGN_OR_RETURN(const auto* proto, PARSE_PROTO(arena, FunctionDef, bytes));
  FillBudget budget;
  return ReadFunction(proto, budget);
}

std::string SerializeFunctionDef(const FunctionDef& function) {
  Arena arena;
  auto* proto = runnel_pb_FunctionDef_new(arena);
  WriteFunction(function, proto, arena);
  return SERIALIZE_PROTO(arena, FunctionDef, proto);
}

std::string SerializeVersionDef(const VersionDef& versions) {
  Arena arena;
  auto* proto = runnel_pb_VersionDef_new(arena);
  WriteVersions(versions, proto, arena);
  return SERIALIZE_PROTO(arena, VersionDef, proto);
}

StatusOr<GraphDef> ParseGraphDef(std::string_view bytes) {
  Arena arena;
  RN_ASSIGN_OR_RETURN(const auto* proto, PARSE_PROTO(arena, GraphDef, bytes));
  RN_ASSIGN_OR_RETURN(GraphDef graph, ReadGraph(proto));
  AddRegisteredGradients(bytes, /*object_graph=*/{}, /*restore_op=*/{}, graph);
  return graph;
}

std::string SerializeGraphDef(const GraphDef& graph) {
  Arena arena;
  auto* proto = runnel_pb_GraphDef_new(arena);
  RESTORE_OPAQUE_FIELDS(arena, GraphDef, proto, graph.opaque);
  WriteNodes(graph.nodes, proto, arena);
  WriteLibrary(graph, runnel_pb_GraphDef_mutable_library(proto, arena), arena);
  WriteVersions(graph.versions, runnel_pb_GraphDef_mutable_versions(proto, arena), arena);
  return SERIALIZE_PROTO(arena, GraphDef, proto);
}

// Messages that follow one another read as one.
std::string SerializeGraphDef(const GraphDef& graph, int num_nodes,
                              FunctionRef<NodeDef(int)> node_at) {
  constexpr size_t kBatchSize = 32;
  std::string bytes;
  std::vector<NodeDef> batch;
  for (int id = 0; id < num_nodes; batch.clear()) {
    while (id < num_nodes && batch.size() < kBatchSize) batch.push_back(node_at(id++));
    Arena arena;
    auto* proto = runnel_pb_GraphDef_new(arena);
    WriteNodes(batch, proto, arena);
    bytes += SERIALIZE_PROTO(arena, GraphDef, proto);
    CheckEncodedSize(bytes.size());
  }
  bytes += SerializeGraphDef(graph);
  CheckEncodedSize(bytes.size());
  return bytes;
}

StatusOr<HandleData> ParseHandleData(std::string_view bytes) {
  Arena arena;
  RN_ASSIGN_OR_RETURN(const auto* proto, PARSE_PROTO(arena, HandleData, bytes));
  HandleData data;
  for (const auto* item : Repeated(runnel_pb_HandleData_shape_and_type, proto)) {
    RN_ASSIGN_OR_RETURN(PartialShape shape,
                        ReadPartialShape(runnel_pb_HandleData_HandleShapeAndType_shape(item)));
    data.push_back({std::move(shape),
                    static_cast<DType>(runnel_pb_HandleData_HandleShapeAndType_dtype(item))});
  }
  return data;
}

std::string SerializeHandleData(const HandleData& data) {
  Arena arena;
  auto* proto = runnel_pb_HandleData_new(arena);
  runnel_pb_HandleData_set_is_set(proto, !data.empty());
  for (const auto& [shape, type] : data) {
    auto* item = runnel_pb_HandleData_add_shape_and_type(proto, arena);
    WriteShape(shape, runnel_pb_HandleData_HandleShapeAndType_mutable_shape(item, arena), arena);
    runnel_pb_HandleData_HandleShapeAndType_set_dtype(item, static_cast<int32_t>(type));
  }
  return SERIALIZE_PROTO(arena, HandleData, proto);
}

}  // namespace runnel
