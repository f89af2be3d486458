// TF_Function, and the functions of a graph.
#include <memory>
#include <vector>

#include "c/graph.h"
#include "c/utf8_text.h"
#include "core/formats/graph_proto.h"
#include "core/formats/text_format.h"
#include "core/graph/graph_to_function.h"
#include "core/graph/transaction.h"
#include "tensorflow/c/c_api_experimental.h"

namespace runnel::c {
namespace {

TF_Function* NewFunction(FunctionDef def, Author author) {
  return new TF_Function(std::make_shared<const Function>(std::move(def), author));
}

const FunctionDef& Definition(const TF_Function* func) {
  return Required(func, "func").function->def;
}

}  // namespace

extern "C" {

TF_Function* TF_GraphToFunction(const TF_Graph* fn_body, const char* fn_name,
                                unsigned char append_hash_to_fn_name, int num_opers,
                                const TF_Operation* const* opers, int ninputs,
                                const TF_Output* inputs, int noutputs, const TF_Output* outputs,
                                const char* const* output_names, const TF_FunctionOptions* opts,
                                const char* description, TF_Status* status) {
  return TF_GraphToFunctionWithControlOutputs(
      fn_body, fn_name, append_hash_to_fn_name, num_opers, opers, ninputs, inputs, noutputs,
      outputs, output_names, 0, nullptr, nullptr, opts, description, status);
}

TF_Function* TF_GraphToFunctionWithControlOutputs(
    const TF_Graph* fn_body, const char* fn_name, unsigned char append_hash_to_fn_name,
    int num_opers, const TF_Operation* const* opers, int ninputs, const TF_Output* inputs,
    int noutputs, const TF_Output* outputs, const char* const* output_names, int ncontrol_outputs,
    const TF_Operation* const* control_outputs, const char* const* control_output_names,
    const TF_FunctionOptions* /*opts*/, const char* description, TF_Status* status) {
  return GuardOrNull<TF_Function>(status, [&]() -> StatusOr<TF_Function*> {
    FunctionOutline outline{
        .name = Utf8Text(fn_name, "fn_name"),
        .append_hash = append_hash_to_fn_name != 0,
        .inputs = Outputs(inputs, ninputs, "inputs"),
        .outputs = Outputs(outputs, noutputs, "outputs"),
        .control_outputs = Nodes(control_outputs, ncontrol_outputs, "control_outputs")};
    if (num_opers != -1) outline.body = Nodes(opers, num_opers, "opers");
    if (output_names != nullptr)
      outline.output_names = Texts(output_names, noutputs, "output_names");
    if (control_output_names != nullptr)
      outline.control_output_names =
          Texts(control_output_names, ncontrol_outputs, "control_output_names");
    for (const auto* names : {&outline.output_names, &outline.control_output_names}) {
      for (const std::string& name : *names)
        RN_RETURN_IF_ERROR(CheckUtf8(name, "an output's name"));
    }
    const ForkDelay delay;
    const Graph& graph = Required(fn_body, "fn_body").graph;
    const std::lock_guard lock(graph.mutex());
    RN_ASSIGN_OR_RETURN(FunctionDef def, GraphToFunction(graph, outline));
    if (description != nullptr) SetDescription(def.signature, description);
    return NewFunction(std::move(def), graph.AuthorOfCopies());
  });
}

void TF_DeleteFunction(TF_Function* func) { delete func; }

const char* TF_FunctionName(TF_Function* func) { return func != nullptr ? func->name.c_str() : ""; }

void TF_FunctionToFunctionDef(TF_Function* func, TF_Buffer* output_func_def, TF_Status* status) {
  Guard(status, [&] {
    Fill(EmptyBuffer(output_func_def, "output_func_def"), SerializeFunctionDef(Definition(func)));
  });
}

TF_Function* TF_FunctionImportFunctionDef(const void* proto, size_t proto_len, TF_Status* status) {
  return GuardOrNull<TF_Function>(status, [&]() -> StatusOr<TF_Function*> {
    RN_ASSIGN_OR_RETURN(FunctionDef def, ParseFunctionDef(Bytes(proto, proto_len, "proto")));
    return NewFunction(std::move(def), Author::kImport);
  });
}

char* TF_FunctionDebugString(TF_Function* func, size_t* len) {
  return GuardOrNull<char>(nullptr, [&]() -> StatusOr<char*> {
    RN_ASSIGN_OR_RETURN(const std::string text,
                        BinaryToText("FunctionDef", SerializeFunctionDef(Definition(func))));
    Required(len, "len") = text.size();
    return MallocCopy(text);
  });
}

void TF_FunctionSetAttrValueProto(TF_Function* func, const char* attr_name, const void* proto,
                                  size_t proto_len, TF_Status* status) {
  Guard(status, [&]() -> Status {
    RN_ASSIGN_OR_RETURN(AttrValue value, ParseAttrValue(Bytes(proto, proto_len, "proto")));
    FunctionDef def = Definition(func);
    def.attrs.Set(Utf8Text(attr_name, "attr_name"), std::move(value));
    func->function = std::make_shared<const Function>(std::move(def), func->function->author);
    return OkStatus();
  });
}

void TF_FunctionGetAttrValueProto(TF_Function* func, const char* attr_name,
                                  TF_Buffer* output_attr_value, TF_Status* status) {
  Guard(status, [&] {
    const AttrValue* value = Definition(func).attrs.Find(Text(attr_name, "attr_name"));
    RN_REQUIRE(value != nullptr, "Function '", func->name, "' has no attr named '", attr_name,
               "'.");
    Fill(EmptyBuffer(output_attr_value, "output_attr_value"), SerializeAttrValue(*value));
    return OkStatus();
  });
}

void TF_GraphCopyFunction(TF_Graph* g, const TF_Function* func, const TF_Function* grad,
                          TF_Status* status) {
  Guard(status, [&] {
    const LockedGraph graph(g);
    if (grad == nullptr) return graph->AddFunction(Required(func, "func").function);
    Transaction transaction(*graph, &graph.shapes());
    transaction.IncludeLibrary();
    RN_RETURN_IF_ERROR(graph->AddFunction(Required(func, "func").function));
    RN_RETURN_IF_ERROR(graph->AddFunction(grad->function));
    RN_RETURN_IF_ERROR(graph->library().SetGradient(func->name, grad->name));
    transaction.Commit();
    return OkStatus();
  });
}

void TF_GraphRemoveFunction(TF_Graph* g, const char* func_name, TF_Status* status) {
  Guard(status, [&] {
    const Status removal = LockedGraph(g)->library().Remove(Text(func_name, "func_name"));
    RN_REQUIRE(removal.ok(), removal.message());
    return OkStatus();
  });
}

int TF_GraphNumFunctions(TF_Graph* g) {
  return GuardOr(0, nullptr,
                 [&] { return static_cast<int>(LockedGraph(g)->library().functions().size()); });
}

int TF_GraphGetFunctions(TF_Graph* g, TF_Function** funcs, int max_func, TF_Status* status) {
  return GuardOr(0, status, [&] {
    const LockedGraph graph(g);
    const std::span<TF_Function*> room = Array(funcs, max_func, "funcs");
    std::vector<std::unique_ptr<TF_Function>> copies;
    for (const auto& [name, function] : graph->library().functions()) {
      if (copies.size() < room.size()) copies.push_back(std::make_unique<TF_Function>(function));
    }
    for (size_t i = 0; i < copies.size(); ++i) room[i] = copies[i].release();
    return static_cast<int>(copies.size());
  });
}

}  // extern "C"
}  // namespace runnel::c
