// Importing a GraphDef, with its options and results.
#include "core/graph/import.h"

#include <vector>

#include "c/graph.h"
#include "c/utf8_text.h"
#include "core/formats/graph_proto.h"
#include "tensorflow/c/c_api_experimental.h"

struct TF_ImportGraphDefOptions {
  runnel::ImportOptions value;
  runnel::Status first_error;  // Of the setters, which cannot report one.
};

// The results, in the arrays that the getters hand out.
struct TF_ImportGraphDefResults {
  std::vector<TF_Output> outputs;
  std::vector<TF_Operation*> operations;
  std::vector<runnel::TensorName> missing_mappings;
  std::vector<const char*> missing_names;
  std::vector<int> missing_indices;
};

namespace runnel::c {
namespace {

template <typename Body>
void SetOption(TF_ImportGraphDefOptions* opts, const Body& body) noexcept {
  GuardAndRemember(opts, [&] { body(opts->value); });
}

StatusOr<ImportResults> Import(TF_Graph* graph, const TF_Buffer* graph_def,
                               const TF_ImportGraphDefOptions* options) {
  RN_RETURN_IF_ERROR(WithContext(Required(options, "options").first_error, "an import option"));
  RN_ASSIGN_OR_RETURN(GraphDef def, ParseGraphDef(Bytes(graph_def, "graph_def")));
  const LockedGraph locked(graph);
  return ImportGraphDef(std::move(def), options->value, *locked, &locked.shapes());
}

// Points the caller at one array of the results, or at nothing if there are none.
template <typename T>
void HandOut(TF_ImportGraphDefResults* results, std::vector<T> TF_ImportGraphDefResults::* array,
             int* count, T** items) {
  if (count != nullptr)
    *count = results != nullptr ? static_cast<int>((results->*array).size()) : 0;
  if (items != nullptr) *items = results != nullptr ? (results->*array).data() : nullptr;
}

}  // namespace

extern "C" {

TF_ImportGraphDefOptions* TF_NewImportGraphDefOptions() {
  return new (std::nothrow) TF_ImportGraphDefOptions;
}

void TF_DeleteImportGraphDefOptions(TF_ImportGraphDefOptions* opts) { delete opts; }

void TF_ImportGraphDefOptionsSetPrefix(TF_ImportGraphDefOptions* opts, const char* prefix) {
  SetOption(opts, [&](ImportOptions& options) { options.prefix = Text(prefix, "prefix"); });
}

void TF_ImportGraphDefOptionsSetDefaultDevice(TF_ImportGraphDefOptions* opts, const char* device) {
  SetOption(opts,
            [&](ImportOptions& options) { options.default_device = Utf8Text(device, "device"); });
}

void TF_ImportGraphDefOptionsSetUniquifyNames(TF_ImportGraphDefOptions* opts,
                                              unsigned char uniquify_names) {
  SetOption(opts, [&](ImportOptions& options) { options.uniquify_names = uniquify_names != 0; });
}

void TF_ImportGraphDefOptionsSetUniquifyPrefix(TF_ImportGraphDefOptions* opts,
                                               unsigned char uniquify_prefix) {
  SetOption(opts, [&](ImportOptions& options) { options.uniquify_prefix = uniquify_prefix != 0; });
}

void TF_ImportGraphDefOptionsSetValidateColocationConstraints(TF_ImportGraphDefOptions* opts,
                                                              unsigned char enable) {
  SetOption(opts, [&](ImportOptions& options) { options.validate_colocation = enable != 0; });
}

void TF_ImportGraphDefOptionsAddInputMapping(TF_ImportGraphDefOptions* opts, const char* src_name,
                                             int src_index, TF_Output dst) {
  SetOption(opts, [&](ImportOptions& options) {
    options.input_map[{std::string(Text(src_name, "src_name")), src_index}] = FromC(dst);
  });
}

void TF_ImportGraphDefOptionsRemapControlDependency(TF_ImportGraphDefOptions* opts,
                                                    const char* src_name, TF_Operation* dst) {
  TF_ImportGraphDefOptionsAddInputMapping(opts, src_name, kControlIndex, {dst, kControlIndex});
}

void TF_ImportGraphDefOptionsAddControlDependency(TF_ImportGraphDefOptions* opts,
                                                  TF_Operation* oper) {
  SetOption(opts,
            [&](ImportOptions& options) { options.control_dependencies.push_back(FromC(oper)); });
}

void TF_ImportGraphDefOptionsAddReturnOutput(TF_ImportGraphDefOptions* opts, const char* oper_name,
                                             int index) {
  SetOption(opts, [&](ImportOptions& options) {
    options.return_outputs.push_back({std::string(Text(oper_name, "oper_name")), index});
  });
}

int TF_ImportGraphDefOptionsNumReturnOutputs(const TF_ImportGraphDefOptions* opts) {
  return opts != nullptr ? static_cast<int>(opts->value.return_outputs.size()) : 0;
}

void TF_ImportGraphDefOptionsAddReturnOperation(TF_ImportGraphDefOptions* opts,
                                                const char* oper_name) {
  SetOption(opts, [&](ImportOptions& options) {
    options.return_nodes.emplace_back(Text(oper_name, "oper_name"));
  });
}

int TF_ImportGraphDefOptionsNumReturnOperations(const TF_ImportGraphDefOptions* opts) {
  return opts != nullptr ? static_cast<int>(opts->value.return_nodes.size()) : 0;
}

void TF_ImportGraphDefResultsReturnOutputs(TF_ImportGraphDefResults* results, int* num_outputs,
                                           TF_Output** outputs) {
  HandOut(results, &TF_ImportGraphDefResults::outputs, num_outputs, outputs);
}

void TF_ImportGraphDefResultsReturnOperations(TF_ImportGraphDefResults* results, int* num_opers,
                                              TF_Operation*** opers) {
  HandOut(results, &TF_ImportGraphDefResults::operations, num_opers, opers);
}

void TF_ImportGraphDefResultsMissingUnusedInputMappings(TF_ImportGraphDefResults* results,
                                                        int* num_missing_unused_input_mappings,
                                                        const char*** src_names,
                                                        int** src_indexes) {
  HandOut(results, &TF_ImportGraphDefResults::missing_names, num_missing_unused_input_mappings,
          src_names);
  HandOut(results, &TF_ImportGraphDefResults::missing_indices, nullptr, src_indexes);
}

void TF_DeleteImportGraphDefResults(TF_ImportGraphDefResults* results) { delete results; }

void TF_GraphImportGraphDef(TF_Graph* graph, const TF_Buffer* graph_def,
                            const TF_ImportGraphDefOptions* options, TF_Status* status) {
  Guard(status, [&] { return Import(graph, graph_def, options).status(); });
}

TF_ImportGraphDefResults* TF_GraphImportGraphDefWithResults(TF_Graph* graph,
                                                            const TF_Buffer* graph_def,
                                                            const TF_ImportGraphDefOptions* options,
                                                            TF_Status* status) {
  return GuardOrNull<TF_ImportGraphDefResults>(
      status, [&]() -> StatusOr<TF_ImportGraphDefResults*> {
        auto results = std::make_unique<TF_ImportGraphDefResults>();
        // Nothing may fail once the graph has changed.
        const ImportOptions& wanted = Required(options, "options").value;
        results->outputs.reserve(wanted.return_outputs.size());
        results->operations.reserve(wanted.return_nodes.size());
        results->missing_names.reserve(wanted.input_map.size());
        results->missing_indices.reserve(wanted.input_map.size());
        RN_ASSIGN_OR_RETURN(ImportResults imported, Import(graph, graph_def, options));
        for (const Output& output : imported.outputs) results->outputs.push_back(ToC(output));
        for (Node* node : imported.nodes) results->operations.push_back(ToC(node));
        results->missing_mappings = std::move(imported.missing_mappings);
        for (const TensorName& name : results->missing_mappings) {
          results->missing_names.push_back(name.node.c_str());
          results->missing_indices.push_back(name.index);
        }
        return results.release();
      });
}

void TF_GraphImportGraphDefWithReturnOutputs(TF_Graph* graph, const TF_Buffer* graph_def,
                                             const TF_ImportGraphDefOptions* options,
                                             TF_Output* return_outputs, int num_return_outputs,
                                             TF_Status* status) {
  Guard(status, [&]() -> Status {
    const std::span<TF_Output> room = Array(return_outputs, num_return_outputs, "return_outputs");
    const ImportOptions& wanted = Required(options, "options").value;
    RN_REQUIRE(room.size() == wanted.return_outputs.size(), "the options ask for ",
               wanted.return_outputs.size(), " outputs, but num_return_outputs is ", room.size());
    RN_REQUIRE(wanted.return_nodes.empty(),
               "returning operations needs TF_GraphImportGraphDefWithResults");
    RN_ASSIGN_OR_RETURN(const ImportResults results, Import(graph, graph_def, options));
    for (size_t i = 0; i < room.size(); ++i) room[i] = ToC(results.outputs[i]);
    return OkStatus();
  });
}

}  // extern "C"
}  // namespace runnel::c
