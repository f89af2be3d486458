// TF_Graph: its life, and reading it as a whole.
#include "c/graph.h"

#include "core/formats/graph_proto.h"
#include "core/formats/text_format.h"
#include "core/graph/export.h"
#include "tensorflow/c/c_api_experimental.h"

namespace runnel::c {
namespace {

std::string Serialized(const Graph& graph) {
  return SerializeGraphDef(ExportWithoutNodes(graph), graph.num_nodes(),
                           [&](int id) { return ExportNode(*graph.node(id)); });
}

}  // namespace

extern "C" {

TF_Graph* TF_NewGraph() {
  return GuardOrNull<TF_Graph>(nullptr, [] {
    const auto graph = std::make_shared<TF_Graph>();
    graph->self = graph;
    return graph.get();
  });
}

void TF_DeleteGraph(TF_Graph* graph) {
  if (graph != nullptr) std::exchange(graph->self, nullptr).reset();
}

TF_Operation* TF_GraphOperationByName(TF_Graph* graph, const char* oper_name) {
  return GuardOrNull<TF_Operation>(
      nullptr, [&] { return ToC(LockedGraph(graph)->FindNode(Text(oper_name, "oper_name"))); });
}

TF_Operation* TF_GraphNextOperation(TF_Graph* graph, size_t* pos) {
  return GuardOrNull<TF_Operation>(nullptr, [&] {
    const LockedGraph locked(graph);
    size_t& position = Required(pos, "pos");
    return position < static_cast<size_t>(locked->num_nodes())
               ? ToC(locked->node(static_cast<int>(position++)))
               : nullptr;
  });
}

void TF_GraphToGraphDef(TF_Graph* graph, TF_Buffer* output_graph_def, TF_Status* status) {
  Guard(status, [&] {
    const std::string bytes = Serialized(*LockedGraph(graph));
    Fill(EmptyBuffer(output_graph_def, "output_graph_def"), bytes);
  });
}

const char* TF_GraphDebugString(TF_Graph* graph, size_t* len) {
  return GuardOrNull<char>(nullptr, [&]() -> StatusOr<char*> {
    RN_ASSIGN_OR_RETURN(const std::string text,
                        BinaryToText("GraphDef", Serialized(*LockedGraph(graph))));
    Required(len, "len") = text.size();
    return MallocCopy(text);
  });
}

void TF_GraphGetOpDef(TF_Graph* graph, const char* op_name, TF_Buffer* output_op_def,
                      TF_Status* status) {
  Guard(status, [&]() -> Status {
    RN_ASSIGN_OR_RETURN(const Op* op,
                        LockedGraph(graph)->library().FindOpOrFunction(Text(op_name, "op_name")));
    Fill(EmptyBuffer(output_op_def, "output_op_def"), SerializeOpDef(op->signature));
    return OkStatus();
  });
}

void TF_GraphVersions(TF_Graph* graph, TF_Buffer* output_version_def, TF_Status* status) {
  Guard(status, [&] {
    Fill(EmptyBuffer(output_version_def, "output_version_def"),
         SerializeVersionDef(LockedGraph(graph)->versions()));
  });
}

}  // extern "C"
}  // namespace runnel::c
