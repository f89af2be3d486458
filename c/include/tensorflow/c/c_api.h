// Graphs, functions and sessions: the main header of the TensorFlow C API, as Runnel implements it.
//
// These rules hold unless a function says otherwise.
//
// Ownership   What TF_NewX returns is the caller's, to be given to TF_DeleteX, which accepts NULL.
//             Arguments are only borrowed for the call: strings, arrays and protos are copied.
// Failure     A failed call sets its status, returns NULL, -1 or 0, and changes nothing else.
//             A NULL handle or an index out of range is TF_INVALID_ARGUMENT; a function without a
//             status does nothing then, and returns an empty value. Lack of memory is
//             TF_RESOURCE_EXHAUSTED.
// Threads     Graphs and sessions may be used from many threads at once, except that an operation
//             must not be read while another thread is changing it or adding consumers to it.
//             Other objects need outside locking.
// Protos      They travel in the binary wire format. A TF_Buffer that receives one must be empty.
// Booleans    An `unsigned char` is false if it is zero.

#ifndef TENSORFLOW_C_C_API_H_
#define TENSORFLOW_C_C_API_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_attrtype.h"
#include "tensorflow/c/tf_buffer.h"
#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_status.h"
#include "tensorflow/c/tf_tensor.h"
#include "tensorflow/c/tf_tstring.h"

#ifdef __cplusplus
extern "C" {
#endif

// The TensorFlow release that this library is compatible with. The string is static.
TF_CAPI_EXPORT extern const char* TF_Version(void);

// Replaces the type, shape and contents of `to` with those of a TensorProto.
TF_CAPI_EXPORT extern void TF_TensorFromProto(const TF_Buffer* from, TF_Tensor* to,
                                              TF_Status* status);

// Borrowed bytes, not necessarily followed by a NUL.
typedef struct TF_StringView {
  const char* data;
  size_t len;
} TF_StringView;

// ---- Session options ----

typedef struct TF_SessionOptions TF_SessionOptions;

TF_CAPI_EXPORT extern TF_SessionOptions* TF_NewSessionOptions(void);

// Names the engine to run on. Only the default, "", which means this process, can be opened.
TF_CAPI_EXPORT extern void TF_SetTarget(TF_SessionOptions* options, const char* target);

// Replaces the configuration with a ConfigProto.
TF_CAPI_EXPORT extern void TF_SetConfig(TF_SessionOptions* options, const void* proto,
                                        size_t proto_len, TF_Status* status);

TF_CAPI_EXPORT extern void TF_DeleteSessionOptions(TF_SessionOptions* options);

// ---- Graphs ----

typedef struct TF_Graph TF_Graph;

TF_CAPI_EXPORT extern TF_Graph* TF_NewGraph(void);

// Gives up the caller's share. The graph and its operations last until its sessions are deleted
// too.
TF_CAPI_EXPORT extern void TF_DeleteGraph(TF_Graph* graph);

// An operation under construction.
typedef struct TF_OperationDescription TF_OperationDescription;

// A node of a graph, which owns it.
typedef struct TF_Operation TF_Operation;

// One input of an operation. Lists count as one input for each element.
typedef struct TF_Input {
  TF_Operation* oper;
  int index;
} TF_Input;

// One output of an operation. Lists count as one output for each element.
typedef struct TF_Output {
  TF_Operation* oper;
  int index;
} TF_Output;

// A named piece of graph with inputs and outputs, callable as an op.
typedef struct TF_Function TF_Function;

// Reserved: pass NULL.
typedef struct TF_FunctionOptions TF_FunctionOptions;

// ---- Static shapes ----
// A rank or a dimension of -1 is unknown.

// Adds to what is known of the shape of `output`. A contradiction is TF_INVALID_ARGUMENT.
TF_CAPI_EXPORT extern void TF_GraphSetTensorShape(TF_Graph* graph, TF_Output output,
                                                  const int64_t* dims, int num_dims,
                                                  TF_Status* status);

TF_CAPI_EXPORT extern int TF_GraphGetTensorNumDims(TF_Graph* graph, TF_Output output,
                                                   TF_Status* status);

// Writes the dimensions to `dims`. `num_dims` must be what TF_GraphGetTensorNumDims returns.
TF_CAPI_EXPORT extern void TF_GraphGetTensorShape(TF_Graph* graph, TF_Output output, int64_t* dims,
                                                  int num_dims, TF_Status* status);

// ---- Building operations ----
// Start a description, add inputs in the order of the op's signature, set attrs, and finish it.
// Mistakes in the calls that take no status are reported by TF_FinishOperation.

// `op_type` names a registered op or a function of the graph; `oper_name` must be new to the graph.
TF_CAPI_EXPORT extern TF_OperationDescription* TF_NewOperation(TF_Graph* graph, const char* op_type,
                                                               const char* oper_name);

// The same as TF_NewOperation.
TF_CAPI_EXPORT extern TF_OperationDescription* TF_NewOperationLocked(TF_Graph* graph,
                                                                     const char* op_type,
                                                                     const char* oper_name);

// Requests a device, by full or partial name.
TF_CAPI_EXPORT extern void TF_SetDevice(TF_OperationDescription* desc, const char* device);

// Supplies the next argument, which is a single tensor. Type attrs follow from it.
TF_CAPI_EXPORT extern void TF_AddInput(TF_OperationDescription* desc, TF_Output input);

// Supplies the next argument, which is a list. Type and length attrs follow from it.
TF_CAPI_EXPORT extern void TF_AddInputList(TF_OperationDescription* desc, const TF_Output* inputs,
                                           int num_inputs);

// Makes the operation wait for `input`.
TF_CAPI_EXPORT extern void TF_AddControlInput(TF_OperationDescription* desc, TF_Operation* input);

// Asks for the device that `op` gets. Setting the "_class" attr discards earlier requests.
TF_CAPI_EXPORT extern void TF_ColocateWith(TF_OperationDescription* desc, TF_Operation* op);

// One setter for each kind of attr. Strings are bytes with a length.
TF_CAPI_EXPORT extern void TF_SetAttrString(TF_OperationDescription* desc, const char* attr_name,
                                            const void* value, size_t length);
TF_CAPI_EXPORT extern void TF_SetAttrStringList(TF_OperationDescription* desc,
                                                const char* attr_name, const void* const* values,
                                                const size_t* lengths, int num_values);
TF_CAPI_EXPORT extern void TF_SetAttrInt(TF_OperationDescription* desc, const char* attr_name,
                                         int64_t value);
TF_CAPI_EXPORT extern void TF_SetAttrIntList(TF_OperationDescription* desc, const char* attr_name,
                                             const int64_t* values, int num_values);
TF_CAPI_EXPORT extern void TF_SetAttrFloat(TF_OperationDescription* desc, const char* attr_name,
                                           float value);
TF_CAPI_EXPORT extern void TF_SetAttrFloatList(TF_OperationDescription* desc, const char* attr_name,
                                               const float* values, int num_values);
TF_CAPI_EXPORT extern void TF_SetAttrBool(TF_OperationDescription* desc, const char* attr_name,
                                          unsigned char value);
TF_CAPI_EXPORT extern void TF_SetAttrBoolList(TF_OperationDescription* desc, const char* attr_name,
                                              const unsigned char* values, int num_values);
TF_CAPI_EXPORT extern void TF_SetAttrType(TF_OperationDescription* desc, const char* attr_name,
                                          TF_DataType value);
TF_CAPI_EXPORT extern void TF_SetAttrTypeList(TF_OperationDescription* desc, const char* attr_name,
                                              const TF_DataType* values, int num_values);

// In a graph that will become a function: the attr takes the value of the caller's attr
// `placeholder`.
TF_CAPI_EXPORT extern void TF_SetAttrPlaceholder(TF_OperationDescription* desc,
                                                 const char* attr_name, const char* placeholder);

// Sets a function attr to the function named by `length` bytes at `value`.
TF_CAPI_EXPORT extern void TF_SetAttrFuncName(TF_OperationDescription* desc, const char* attr_name,
                                              const char* value, size_t length);

// A rank of -1 is unknown, and its `dims` are not read. So is a dimension of -1.
TF_CAPI_EXPORT extern void TF_SetAttrShape(TF_OperationDescription* desc, const char* attr_name,
                                           const int64_t* dims, int num_dims);
TF_CAPI_EXPORT extern void TF_SetAttrShapeList(TF_OperationDescription* desc, const char* attr_name,
                                               const int64_t* const* dims, const int* num_dims,
                                               int num_shapes);

// Shapes given as TensorShapeProto messages.
TF_CAPI_EXPORT extern void TF_SetAttrTensorShapeProto(TF_OperationDescription* desc,
                                                      const char* attr_name, const void* proto,
                                                      size_t proto_len, TF_Status* status);
TF_CAPI_EXPORT extern void TF_SetAttrTensorShapeProtoList(TF_OperationDescription* desc,
                                                          const char* attr_name,
                                                          const void* const* protos,
                                                          const size_t* proto_lens, int num_shapes,
                                                          TF_Status* status);

// The contents are copied; the tensors stay the caller's.
TF_CAPI_EXPORT extern void TF_SetAttrTensor(TF_OperationDescription* desc, const char* attr_name,
                                            TF_Tensor* value, TF_Status* status);
TF_CAPI_EXPORT extern void TF_SetAttrTensorList(TF_OperationDescription* desc,
                                                const char* attr_name, TF_Tensor* const* values,
                                                int num_values, TF_Status* status);

// Sets an attr of any kind from an AttrValue message.
TF_CAPI_EXPORT extern void TF_SetAttrValueProto(TF_OperationDescription* desc,
                                                const char* attr_name, const void* proto,
                                                size_t proto_len, TF_Status* status);

// Checks the description against the op's signature and shape rule, and adds it to the graph.
// Deletes `desc`, whether or not it succeeds.
TF_CAPI_EXPORT extern TF_Operation* TF_FinishOperation(TF_OperationDescription* desc,
                                                       TF_Status* status);

// The same as TF_FinishOperation.
TF_CAPI_EXPORT extern TF_Operation* TF_FinishOperationLocked(TF_OperationDescription* desc,
                                                             TF_Status* status);

// ---- Reading operations ----

// The strings belong to the operation. The device is the requested one, or empty.
TF_CAPI_EXPORT extern const char* TF_OperationName(TF_Operation* oper);
TF_CAPI_EXPORT extern const char* TF_OperationOpType(TF_Operation* oper);
TF_CAPI_EXPORT extern const char* TF_OperationDevice(TF_Operation* oper);

TF_CAPI_EXPORT extern int TF_OperationNumOutputs(TF_Operation* oper);
TF_CAPI_EXPORT extern int TF_OperationNumInputs(TF_Operation* oper);

// A reference to a variable has the number of its element type plus 100.
TF_CAPI_EXPORT extern TF_DataType TF_OperationOutputType(TF_Output oper_out);
TF_CAPI_EXPORT extern TF_DataType TF_OperationInputType(TF_Input oper_in);

// How many tensors the signature's argument `arg_name` stands for in this operation.
TF_CAPI_EXPORT extern int TF_OperationOutputListLength(TF_Operation* oper, const char* arg_name,
                                                       TF_Status* status);
TF_CAPI_EXPORT extern int TF_OperationInputListLength(TF_Operation* oper, const char* arg_name,
                                                      TF_Status* status);

// The output that feeds an input.
TF_CAPI_EXPORT extern TF_Output TF_OperationInput(TF_Input oper_in);

// Writes the outputs that feed the first `max_inputs` inputs.
TF_CAPI_EXPORT extern void TF_OperationAllInputs(TF_Operation* oper, TF_Output* inputs,
                                                 int max_inputs);

// Each pair below counts neighbours and lists them. The second function writes no more than its
// last argument allows, and returns the full count. Consumers and control outputs grow with the
// graph.
TF_CAPI_EXPORT extern int TF_OperationOutputNumConsumers(TF_Output oper_out);
TF_CAPI_EXPORT extern int TF_OperationOutputConsumers(TF_Output oper_out, TF_Input* consumers,
                                                      int max_consumers);

TF_CAPI_EXPORT extern int TF_OperationNumControlInputs(TF_Operation* oper);
TF_CAPI_EXPORT extern int TF_OperationGetControlInputs(TF_Operation* oper,
                                                       TF_Operation** control_inputs,
                                                       int max_control_inputs);

TF_CAPI_EXPORT extern int TF_OperationNumControlOutputs(TF_Operation* oper);
TF_CAPI_EXPORT extern int TF_OperationGetControlOutputs(TF_Operation* oper,
                                                        TF_Operation** control_outputs,
                                                        int max_control_outputs);

// ---- Reading attrs ----
// A missing attr, or one of another kind, is TF_INVALID_ARGUMENT. A list getter writes at most
// `max_values` elements.

// What a caller needs to know to make room for an attr's value.
typedef struct TF_AttrMetadata {
  unsigned char is_list;
  // The number of elements, or -1 if the attr is not a list.
  int64_t list_size;
  // The kind of the value, or of each element.
  TF_AttrType type;
  // For strings, all of their bytes. For shapes, all of their dimensions; -1 for a single shape of
  // unknown rank. For other kinds, -1.
  int64_t total_size;
} TF_AttrMetadata;

TF_CAPI_EXPORT extern TF_AttrMetadata TF_OperationGetAttrMetadata(TF_Operation* oper,
                                                                  const char* attr_name,
                                                                  TF_Status* status);

// Copies at most `max_length` bytes, and adds no NUL.
TF_CAPI_EXPORT extern void TF_OperationGetAttrString(TF_Operation* oper, const char* attr_name,
                                                     void* value, size_t max_length,
                                                     TF_Status* status);

// Packs the strings into `storage`, which must be large enough, and points `values` at them.
TF_CAPI_EXPORT extern void TF_OperationGetAttrStringList(TF_Operation* oper, const char* attr_name,
                                                         void** values, size_t* lengths,
                                                         int max_values, void* storage,
                                                         size_t storage_size, TF_Status* status);

TF_CAPI_EXPORT extern void TF_OperationGetAttrInt(TF_Operation* oper, const char* attr_name,
                                                  int64_t* value, TF_Status* status);
TF_CAPI_EXPORT extern void TF_OperationGetAttrIntList(TF_Operation* oper, const char* attr_name,
                                                      int64_t* values, int max_values,
                                                      TF_Status* status);
TF_CAPI_EXPORT extern void TF_OperationGetAttrFloat(TF_Operation* oper, const char* attr_name,
                                                    float* value, TF_Status* status);
TF_CAPI_EXPORT extern void TF_OperationGetAttrFloatList(TF_Operation* oper, const char* attr_name,
                                                        float* values, int max_values,
                                                        TF_Status* status);
TF_CAPI_EXPORT extern void TF_OperationGetAttrBool(TF_Operation* oper, const char* attr_name,
                                                   unsigned char* value, TF_Status* status);
TF_CAPI_EXPORT extern void TF_OperationGetAttrBoolList(TF_Operation* oper, const char* attr_name,
                                                       unsigned char* values, int max_values,
                                                       TF_Status* status);
TF_CAPI_EXPORT extern void TF_OperationGetAttrType(TF_Operation* oper, const char* attr_name,
                                                   TF_DataType* value, TF_Status* status);
TF_CAPI_EXPORT extern void TF_OperationGetAttrTypeList(TF_Operation* oper, const char* attr_name,
                                                       TF_DataType* values, int max_values,
                                                       TF_Status* status);

// Writes at most `num_dims` dimensions.
TF_CAPI_EXPORT extern void TF_OperationGetAttrShape(TF_Operation* oper, const char* attr_name,
                                                    int64_t* value, int num_dims,
                                                    TF_Status* status);

// Packs the dimensions of at most `num_shapes` shapes into `storage`, which must be large enough,
// and points `dims` at them. `num_dims` receives each rank, or -1.
TF_CAPI_EXPORT extern void TF_OperationGetAttrShapeList(TF_Operation* oper, const char* attr_name,
                                                        int64_t** dims, int* num_dims,
                                                        int num_shapes, int64_t* storage,
                                                        int storage_size, TF_Status* status);

// Shapes as TensorShapeProto messages. The list form makes new buffers, which the caller deletes.
TF_CAPI_EXPORT extern void TF_OperationGetAttrTensorShapeProto(TF_Operation* oper,
                                                               const char* attr_name,
                                                               TF_Buffer* value, TF_Status* status);
TF_CAPI_EXPORT extern void TF_OperationGetAttrTensorShapeProtoList(TF_Operation* oper,
                                                                   const char* attr_name,
                                                                   TF_Buffer** values,
                                                                   int max_values,
                                                                   TF_Status* status);

// The tensors are copies, which the caller deletes.
TF_CAPI_EXPORT extern void TF_OperationGetAttrTensor(TF_Operation* oper, const char* attr_name,
                                                     TF_Tensor** value, TF_Status* status);
TF_CAPI_EXPORT extern void TF_OperationGetAttrTensorList(TF_Operation* oper, const char* attr_name,
                                                         TF_Tensor** values, int max_values,
                                                         TF_Status* status);

// An attr of any kind, as an AttrValue message.
TF_CAPI_EXPORT extern void TF_OperationGetAttrValueProto(TF_Operation* oper, const char* attr_name,
                                                         TF_Buffer* output_attr_value,
                                                         TF_Status* status);

// Attrs by position. A bad position gives a length of -1, and TF_OUT_OF_RANGE. `output` needs room
// for the name's length; no NUL is added.
TF_CAPI_EXPORT extern int TF_OperationGetNumAttrs(TF_Operation* oper);
TF_CAPI_EXPORT extern int TF_OperationGetAttrNameLength(TF_Operation* oper, int i);
TF_CAPI_EXPORT extern void TF_OperationGetAttrName(TF_Operation* oper, int i, char* output,
                                                   TF_Status* status);

// The operation as a NodeDef.
TF_CAPI_EXPORT extern void TF_OperationToNodeDef(TF_Operation* oper, TF_Buffer* output_node_def,
                                                 TF_Status* status);

// ---- Reading graphs ----

// NULL if there is no such operation.
TF_CAPI_EXPORT extern TF_Operation* TF_GraphOperationByName(TF_Graph* graph, const char* oper_name);

// Iterates in the order of creation. Start with `*pos` at 0; NULL marks the end.
TF_CAPI_EXPORT extern TF_Operation* TF_GraphNextOperation(TF_Graph* graph, size_t* pos);

// The graph and its functions as a GraphDef.
TF_CAPI_EXPORT extern void TF_GraphToGraphDef(TF_Graph* graph, TF_Buffer* output_graph_def,
                                              TF_Status* status);

// The OpDef of a registered op or of one of the graph's functions; TF_NOT_FOUND if it is neither.
TF_CAPI_EXPORT extern void TF_GraphGetOpDef(TF_Graph* graph, const char* op_name,
                                            TF_Buffer* output_op_def, TF_Status* status);

// The graph's VersionDef.
TF_CAPI_EXPORT extern void TF_GraphVersions(TF_Graph* graph, TF_Buffer* output_version_def,
                                            TF_Status* status);

// ---- Importing a GraphDef ----
// In these options, a name given as a string is a name in the GraphDef, before any prefix or
// renaming; an operation or output belongs to the graph that is imported into.

typedef struct TF_ImportGraphDefOptions TF_ImportGraphDefOptions;

TF_CAPI_EXPORT extern TF_ImportGraphDefOptions* TF_NewImportGraphDefOptions(void);
TF_CAPI_EXPORT extern void TF_DeleteImportGraphDefOptions(TF_ImportGraphDefOptions* opts);

// Imported nodes are named "prefix/name".
TF_CAPI_EXPORT extern void TF_ImportGraphDefOptionsSetPrefix(TF_ImportGraphDefOptions* opts,
                                                             const char* prefix);

// The device for imported nodes that request none.
TF_CAPI_EXPORT extern void TF_ImportGraphDefOptionsSetDefaultDevice(TF_ImportGraphDefOptions* opts,
                                                                    const char* device);

// Whether a name that the graph already has gets a suffix ("_1") instead of failing the import.
// It has no effect under a prefix.
TF_CAPI_EXPORT extern void TF_ImportGraphDefOptionsSetUniquifyNames(TF_ImportGraphDefOptions* opts,
                                                                    unsigned char uniquify_names);

// Whether a prefix that the graph already uses gets such a suffix.
TF_CAPI_EXPORT extern void TF_ImportGraphDefOptionsSetUniquifyPrefix(TF_ImportGraphDefOptions* opts,
                                                                     unsigned char uniquify_prefix);

// Imported nodes that read `src_name:src_index` read `dst` instead.
TF_CAPI_EXPORT extern void TF_ImportGraphDefOptionsAddInputMapping(TF_ImportGraphDefOptions* opts,
                                                                   const char* src_name,
                                                                   int src_index, TF_Output dst);

// Imported nodes that wait for `src_name` wait for `dst` instead.
TF_CAPI_EXPORT extern void TF_ImportGraphDefOptionsRemapControlDependency(
    TF_ImportGraphDefOptions* opts, const char* src_name, TF_Operation* dst);

// Every imported node waits for `oper`, directly or through its inputs.
TF_CAPI_EXPORT extern void TF_ImportGraphDefOptionsAddControlDependency(
    TF_ImportGraphDefOptions* opts, TF_Operation* oper);

// Asks for an output in the results. If it is mapped, the result is what it is mapped to.
TF_CAPI_EXPORT extern void TF_ImportGraphDefOptionsAddReturnOutput(TF_ImportGraphDefOptions* opts,
                                                                   const char* oper_name,
                                                                   int index);
TF_CAPI_EXPORT extern int TF_ImportGraphDefOptionsNumReturnOutputs(
    const TF_ImportGraphDefOptions* opts);

// Asks for an operation in the results.
TF_CAPI_EXPORT extern void TF_ImportGraphDefOptionsAddReturnOperation(
    TF_ImportGraphDefOptions* opts, const char* oper_name);
TF_CAPI_EXPORT extern int TF_ImportGraphDefOptionsNumReturnOperations(
    const TF_ImportGraphDefOptions* opts);

// What an import found. It owns the arrays that its three getters hand out.
typedef struct TF_ImportGraphDefResults TF_ImportGraphDefResults;

// The outputs and the operations that the options asked for, in that order.
TF_CAPI_EXPORT extern void TF_ImportGraphDefResultsReturnOutputs(TF_ImportGraphDefResults* results,
                                                                 int* num_outputs,
                                                                 TF_Output** outputs);
TF_CAPI_EXPORT extern void TF_ImportGraphDefResultsReturnOperations(
    TF_ImportGraphDefResults* results, int* num_opers, TF_Operation*** opers);

// The input mappings whose source the GraphDef neither defines nor reads.
TF_CAPI_EXPORT extern void TF_ImportGraphDefResultsMissingUnusedInputMappings(
    TF_ImportGraphDefResults* results, int* num_missing_unused_input_mappings,
    const char*** src_names, int** src_indexes);

TF_CAPI_EXPORT extern void TF_DeleteImportGraphDefResults(TF_ImportGraphDefResults* results);

// Adds the nodes and functions of a GraphDef to `graph`: all of them, or on failure none.
// Shapes are checked now only if there are input mappings; otherwise a mismatch shows when it runs.
TF_CAPI_EXPORT extern void TF_GraphImportGraphDef(TF_Graph* graph, const TF_Buffer* graph_def,
                                                  const TF_ImportGraphDefOptions* options,
                                                  TF_Status* status);

// Imports, and returns results that the caller deletes.
TF_CAPI_EXPORT extern TF_ImportGraphDefResults* TF_GraphImportGraphDefWithResults(
    TF_Graph* graph, const TF_Buffer* graph_def, const TF_ImportGraphDefOptions* options,
    TF_Status* status);

// Takes a C++ object of TensorFlow's in place of bytes, so it is always TF_UNIMPLEMENTED.
TF_CAPI_EXPORT extern TF_ImportGraphDefResults* TF_GraphImportGraphDefWithResultsNoSerialization(
    TF_Graph* graph, const TF_Buffer* graph_def, const TF_ImportGraphDefOptions* options,
    TF_Status* status);

// Imports, and writes the requested outputs. `num_return_outputs` must be their number, and the
// options must ask for no operations.
TF_CAPI_EXPORT extern void TF_GraphImportGraphDefWithReturnOutputs(
    TF_Graph* graph, const TF_Buffer* graph_def, const TF_ImportGraphDefOptions* options,
    TF_Output* return_outputs, int num_return_outputs, TF_Status* status);

// ---- Loops ----

// A loop under construction. The caller builds the condition and the body in the two graphs, which
// belong to the loop, and fills in `cond_output`, `body_outputs` and `name`.
typedef struct TF_WhileParams {
  // The number of loop variables, and so the length of each array here.
  const int ninputs;

  TF_Graph* const cond_graph;
  const TF_Output* const cond_inputs;
  // A boolean scalar of `cond_graph`. The loop goes on while it is true.
  TF_Output cond_output;

  TF_Graph* const body_graph;
  const TF_Output* const body_inputs;
  // The variables' next values, in `body_graph`.
  TF_Output* const body_outputs;

  // The prefix of the loop's operations. It must stay valid until the loop is finished.
  const char* name;
} TF_WhileParams;

// Starts a loop in `g` whose variables begin as `inputs`, of which there is at least one. `g` may
// be the condition or the body of another loop. After success, call one of the next two functions
// once.
TF_CAPI_EXPORT extern TF_WhileParams TF_NewWhile(TF_Graph* g, TF_Output* inputs, int ninputs,
                                                 TF_Status* status);

// Adds the loop to its graph and writes the variables' final values to `outputs`. Frees what
// `params` points to, whether or not it succeeds.
TF_CAPI_EXPORT extern void TF_FinishWhile(const TF_WhileParams* params, TF_Status* status,
                                          TF_Output* outputs);

// Frees what `params` points to, and adds nothing.
TF_CAPI_EXPORT extern void TF_AbortWhile(const TF_WhileParams* params);

// ---- Gradients ----

// Adds operations that compute the derivative of the sum of the `ny` outputs `y` with respect to
// each of the `nx` outputs `x`, and writes them to `dy`. `dx` holds a weight for each `y`, of the
// same shape; NULL means ones.
TF_CAPI_EXPORT extern void TF_AddGradients(TF_Graph* g, TF_Output* y, int ny, TF_Output* x, int nx,
                                           TF_Output* dx, TF_Status* status, TF_Output* dy);

// The same, with the new operations named under `prefix`, which the graph must not use yet.
// NULL picks a free prefix that starts with "gradients".
TF_CAPI_EXPORT extern void TF_AddGradientsWithPrefix(TF_Graph* g, const char* prefix, TF_Output* y,
                                                     int ny, TF_Output* x, int nx, TF_Output* dx,
                                                     TF_Status* status, TF_Output* dy);

// ---- Functions ----

// Makes a function from part of a graph. The function keeps no tie to the graph.
//
// fn_name, append_hash_to_fn_name  The name, optionally followed by a hash of the definition.
// opers    The body. If `num_opers` is -1, it is every operation that does not produce one of
//          `inputs`; those that do must then have a single output. Whatever the body reads or waits
//          for must be in the body or among `inputs`.
// inputs   The arguments: distinct, and not references. They are named after their operations.
// outputs  The results: not references. They may repeat, and may be arguments.
// output_names  Distinct names for the results, or NULL to name them after their operations.
// description   Free text, or NULL.
TF_CAPI_EXPORT extern TF_Function* TF_GraphToFunction(
    const TF_Graph* fn_body, const char* fn_name, unsigned char append_hash_to_fn_name,
    int num_opers, const TF_Operation* const* opers, int ninputs, const TF_Output* inputs,
    int noutputs, const TF_Output* outputs, const char* const* output_names,
    const TF_FunctionOptions* opts, const char* description, TF_Status* status);

// The same, with operations of the body that run in every call even if no result needs them.
// `control_output_names` may be NULL.
TF_CAPI_EXPORT extern TF_Function* TF_GraphToFunctionWithControlOutputs(
    const TF_Graph* fn_body, const char* fn_name, unsigned char append_hash_to_fn_name,
    int num_opers, const TF_Operation* const* opers, int ninputs, const TF_Output* inputs,
    int noutputs, const TF_Output* outputs, const char* const* output_names, int ncontrol_outputs,
    const TF_Operation* const* control_outputs, const char* const* control_output_names,
    const TF_FunctionOptions* opts, const char* description, TF_Status* status);

// Valid until the function is deleted.
TF_CAPI_EXPORT extern const char* TF_FunctionName(TF_Function* func);

// To and from a FunctionDef. The caller deletes the imported function.
TF_CAPI_EXPORT extern void TF_FunctionToFunctionDef(TF_Function* func, TF_Buffer* output_func_def,
                                                    TF_Status* status);
TF_CAPI_EXPORT extern TF_Function* TF_FunctionImportFunctionDef(const void* proto, size_t proto_len,
                                                                TF_Status* status);

// An attr of the function itself, as an AttrValue. Copies already in graphs do not change.
TF_CAPI_EXPORT extern void TF_FunctionSetAttrValueProto(TF_Function* func, const char* attr_name,
                                                        const void* proto, size_t proto_len,
                                                        TF_Status* status);
TF_CAPI_EXPORT extern void TF_FunctionGetAttrValueProto(TF_Function* func, const char* attr_name,
                                                        TF_Buffer* output_attr_value,
                                                        TF_Status* status);

TF_CAPI_EXPORT extern void TF_DeleteFunction(TF_Function* func);

// Copies `func` into the graph, where its name becomes an op type. Unless `grad` is NULL, copies it
// too, as the gradient of `func`. Repeating a copy is harmless; a different function under a name
// in use, or a second gradient, is TF_INVALID_ARGUMENT.
TF_CAPI_EXPORT extern void TF_GraphCopyFunction(TF_Graph* g, const TF_Function* func,
                                                const TF_Function* grad, TF_Status* status);

TF_CAPI_EXPORT extern int TF_GraphNumFunctions(TF_Graph* g);

// Writes copies of at most `max_func` functions, which the caller deletes. Returns how many.
TF_CAPI_EXPORT extern int TF_GraphGetFunctions(TF_Graph* g, TF_Function** funcs, int max_func,
                                               TF_Status* status);

// Computes `output` if it follows from constants and static shapes alone. Returns whether it did;
// if so, the caller deletes `*result`. An output that is not constant is no error.
TF_CAPI_EXPORT extern unsigned char TF_TryEvaluateConstant(TF_Graph* graph, TF_Output output,
                                                           TF_Tensor** result, TF_Status* status);

// ---- Sessions ----

// Runs parts of one graph, and holds its variables and other state.
typedef struct TF_Session TF_Session;

// The session keeps the graph alive, and sees operations that are added later.
TF_CAPI_EXPORT extern TF_Session* TF_NewSession(TF_Graph* graph, const TF_SessionOptions* opts,
                                                TF_Status* status);

// Loads the model in `export_dir` whose tags are exactly `tags` into the empty `graph`, restores
// its variables and runs its initializers. `run_options` (a RunOptions) may be NULL. So may
// `meta_graph_def`, which otherwise receives the MetaGraphDef, with the model's signatures.
TF_CAPI_EXPORT extern TF_Session* TF_LoadSessionFromSavedModel(
    const TF_SessionOptions* session_options, const TF_Buffer* run_options, const char* export_dir,
    const char* const* tags, int tags_len, TF_Graph* graph, TF_Buffer* meta_graph_def,
    TF_Status* status);

// Cancels the runs in progress and refuses new ones. The session must still be deleted.
TF_CAPI_EXPORT extern void TF_CloseSession(TF_Session* session, TF_Status* status);

// No other call on the session may be in progress. Tensors that it returned stay valid.
TF_CAPI_EXPORT extern void TF_DeleteSession(TF_Session* session, TF_Status* status);

// Computes `outputs` and runs `target_opers`, with `input_values` in place of `inputs`.
//
// The inputs stay the caller's and are never written to. On success `output_values` holds new
// tensors, which the caller deletes; on failure it holds NULLs. `run_options` (a RunOptions) and
// `run_metadata` (which receives a RunMetadata) may be NULL.
//
// The first run of each combination of inputs, outputs and targets compiles it; later ones are
// fast.
TF_CAPI_EXPORT extern void TF_SessionRun(TF_Session* session, const TF_Buffer* run_options,
                                         const TF_Output* inputs, TF_Tensor* const* input_values,
                                         int ninputs, const TF_Output* outputs,
                                         TF_Tensor** output_values, int noutputs,
                                         const TF_Operation* const* target_opers, int ntargets,
                                         TF_Buffer* run_metadata, TF_Status* status);

// Starts a run that is fed and fetched in stages, and names everything that the stages will use.
// The caller gives `*handle` to TF_DeletePRunHandle.
TF_CAPI_EXPORT extern void TF_SessionPRunSetup(TF_Session* session, const TF_Output* inputs,
                                               int ninputs, const TF_Output* outputs, int noutputs,
                                               const TF_Operation* const* target_opers,
                                               int ntargets, const char** handle,
                                               TF_Status* status);

// One stage. Each input is fed once and each output fetched once, after the inputs that it needs.
// The run ends when all have been. Ownership is as in TF_SessionRun.
TF_CAPI_EXPORT extern void TF_SessionPRun(TF_Session* session, const char* handle,
                                          const TF_Output* inputs, TF_Tensor* const* input_values,
                                          int ninputs, const TF_Output* outputs,
                                          TF_Tensor** output_values, int noutputs,
                                          const TF_Operation* const* target_opers, int ntargets,
                                          TF_Status* status);

TF_CAPI_EXPORT extern void TF_DeletePRunHandle(const char* handle);

// ---- Sessions addressed by name (deprecated) ----
// These mirror the calls above. The session has a graph of its own, and tensors are named
// "operation:index", or "operation" for index 0.

typedef struct TF_DeprecatedSession TF_DeprecatedSession;

TF_CAPI_EXPORT extern TF_DeprecatedSession* TF_NewDeprecatedSession(const TF_SessionOptions* opts,
                                                                    TF_Status* status);
TF_CAPI_EXPORT extern void TF_CloseDeprecatedSession(TF_DeprecatedSession* session,
                                                     TF_Status* status);
TF_CAPI_EXPORT extern void TF_DeleteDeprecatedSession(TF_DeprecatedSession* session,
                                                      TF_Status* status);

// Closes every session of this process, as TF_CloseSession does, and frees their variables, tables
// and queues. The sessions still have to be deleted. They share no state, so `containers` makes no
// difference.
TF_CAPI_EXPORT extern void TF_Reset(const TF_SessionOptions* opt, const char** containers,
                                    int ncontainers, TF_Status* status);

// Adds the nodes of a GraphDef, which may read nodes that were added before.
TF_CAPI_EXPORT extern void TF_ExtendGraph(TF_DeprecatedSession* session, const void* proto,
                                          size_t proto_len, TF_Status* status);

TF_CAPI_EXPORT extern void TF_Run(TF_DeprecatedSession* session, const TF_Buffer* run_options,
                                  const char** input_names, TF_Tensor** inputs, int ninputs,
                                  const char** output_names, TF_Tensor** outputs, int noutputs,
                                  const char** target_oper_names, int ntargets,
                                  TF_Buffer* run_metadata, TF_Status* status);
TF_CAPI_EXPORT extern void TF_PRunSetup(TF_DeprecatedSession* session, const char** input_names,
                                        int ninputs, const char** output_names, int noutputs,
                                        const char** target_oper_names, int ntargets,
                                        const char** handle, TF_Status* status);
TF_CAPI_EXPORT extern void TF_PRun(TF_DeprecatedSession* session, const char* handle,
                                   const char** input_names, TF_Tensor** inputs, int ninputs,
                                   const char** output_names, TF_Tensor** outputs, int noutputs,
                                   const char** target_oper_names, int ntargets, TF_Status* status);

// ---- Devices ----

// A snapshot, which the caller deletes. It owns the strings that it hands out.
typedef struct TF_DeviceList TF_DeviceList;

TF_CAPI_EXPORT extern TF_DeviceList* TF_SessionListDevices(TF_Session* session, TF_Status* status);
TF_CAPI_EXPORT extern TF_DeviceList* TF_DeprecatedSessionListDevices(TF_DeprecatedSession* session,
                                                                     TF_Status* status);
TF_CAPI_EXPORT extern void TF_DeleteDeviceList(TF_DeviceList* list);
TF_CAPI_EXPORT extern int TF_DeviceListCount(const TF_DeviceList* list);

// Such as "/job:localhost/replica:0/task:0/device:CPU:0".
TF_CAPI_EXPORT extern const char* TF_DeviceListName(const TF_DeviceList* list, int index,
                                                    TF_Status* status);

// Such as "CPU".
TF_CAPI_EXPORT extern const char* TF_DeviceListType(const TF_DeviceList* list, int index,
                                                    TF_Status* status);

// The memory that the device reports, or -1 on failure.
TF_CAPI_EXPORT extern int64_t TF_DeviceListMemoryBytes(const TF_DeviceList* list, int index,
                                                       TF_Status* status);

// A number that identifies this instance of the device, or 0 on failure.
TF_CAPI_EXPORT extern uint64_t TF_DeviceListIncarnation(const TF_DeviceList* list, int index,
                                                        TF_Status* status);

// ---- Ops, kernels and plug-ins ----

// A loaded plug-in.
typedef struct TF_Library TF_Library;

// Loads a shared library whose constructors register ops and kernels (see ops.h and kernels.h).
// Either all of them are registered, or none. Loading it again changes nothing, and it is never
// unloaded. TF_NOT_FOUND if it cannot be opened.
TF_CAPI_EXPORT extern TF_Library* TF_LoadLibrary(const char* library_filename, TF_Status* status);

// The OpList of the ops that a plug-in defines. The bytes belong to the handle.
TF_CAPI_EXPORT extern TF_Buffer TF_GetOpList(TF_Library* lib_handle);

TF_CAPI_EXPORT extern void TF_DeleteLibraryHandle(TF_Library* lib_handle);

// An OpList of every op that a graph may contain, with or without a kernel. The caller deletes it.
TF_CAPI_EXPORT extern TF_Buffer* TF_GetAllOpList(void);

// A KernelList of all ops that can run, or of one. The caller deletes it.
TF_CAPI_EXPORT extern TF_Buffer* TF_GetAllRegisteredKernels(TF_Status* status);
TF_CAPI_EXPORT extern TF_Buffer* TF_GetRegisteredKernelsForOp(const char* name, TF_Status* status);

// For generators of bindings: the names and documentation under which each op is presented.
typedef struct TF_ApiDefMap TF_ApiDefMap;

// Starts with a default ApiDef for each op in an OpList.
TF_CAPI_EXPORT extern TF_ApiDefMap* TF_NewApiDefMap(TF_Buffer* op_list_buffer, TF_Status* status);
TF_CAPI_EXPORT extern void TF_DeleteApiDefMap(TF_ApiDefMap* apimap);

// Overrides defaults with an ApiDefs message in text format. TF_FAILED_PRECONDITION after the first
// TF_ApiDefMapGet.
TF_CAPI_EXPORT extern void TF_ApiDefMapPut(TF_ApiDefMap* api_def_map, const char* text,
                                           size_t text_len, TF_Status* status);

// An op's ApiDef, which the caller deletes; NULL if the map has no such op.
TF_CAPI_EXPORT extern TF_Buffer* TF_ApiDefMapGet(TF_ApiDefMap* api_def_map, const char* name,
                                                 size_t name_len, TF_Status* status);

// Loads a shared library, and registers the file systems that its TF_InitPlugin describes (see
// filesystem_interface.h): all of them, or none.
TF_CAPI_EXPORT extern void TF_RegisterFilesystemPlugin(const char* plugin_filename,
                                                       TF_Status* status);

// Has `listener` called, on the logging thread, with each later message of TF_Log. It also gets
// the text of PrintV2 ops, which then print nothing.
TF_CAPI_EXPORT extern void TF_RegisterLogListener(void (*listener)(const char*));

// ---- Servers ----
// There is no distributed runtime. These exist so that bindings link, and are TF_UNIMPLEMENTED.

typedef struct TF_Server TF_Server;

TF_CAPI_EXPORT extern TF_Server* TF_NewServer(const void* proto, size_t proto_len,
                                              TF_Status* status);
TF_CAPI_EXPORT extern void TF_ServerStart(TF_Server* server, TF_Status* status);
TF_CAPI_EXPORT extern void TF_ServerStop(TF_Server* server, TF_Status* status);
TF_CAPI_EXPORT extern void TF_ServerJoin(TF_Server* server, TF_Status* status);
TF_CAPI_EXPORT extern const char* TF_ServerTarget(TF_Server* server);
TF_CAPI_EXPORT extern void TF_DeleteServer(TF_Server* server);

// ---- Changing finished operations ----
// Do this before a session runs the operation: what a session has compiled does not change.

// Makes `dst` read `new_src`, whose type and shape must suit it. A `dst` that does not exist is
// TF_OUT_OF_RANGE.
TF_CAPI_EXPORT extern void TF_UpdateEdge(TF_Graph* graph, TF_Output new_src, TF_Input dst,
                                         TF_Status* status);

TF_CAPI_EXPORT extern void TF_AddOperationControlInput(TF_Graph* graph, TF_Operation* op,
                                                       TF_Operation* input);
TF_CAPI_EXPORT extern void TF_RemoveAllControlInputs(TF_Graph* graph, TF_Operation* op);

// Sets an attr from an AttrValue, or removes it.
TF_CAPI_EXPORT extern void TF_SetAttr(TF_Graph* graph, TF_Operation* op, const char* attr_name,
                                      TF_Buffer* attr_value_proto, TF_Status* status);
TF_CAPI_EXPORT extern void TF_ClearAttr(TF_Graph* graph, TF_Operation* op, const char* attr_name,
                                        TF_Status* status);

// A FullTypeDef is a hint that Runnel has no use for, so this does nothing.
TF_CAPI_EXPORT extern void TF_SetFullType(TF_Graph* graph, TF_Operation* op,
                                          const TF_Buffer* full_type_proto);

TF_CAPI_EXPORT extern void TF_SetRequestedDevice(TF_Graph* graph, TF_Operation* op,
                                                 const char* device);

// Does nothing: an op without a shape rule is always accepted, with outputs of unknown shape.
TF_CAPI_EXPORT extern void TF_SetRequireShapeInferenceFns(TF_Graph* graph, bool require);

// Only checks its argument, since every run sees the operations added before it.
TF_CAPI_EXPORT extern void TF_ExtendSession(TF_Session* session, TF_Status* status);

// The types and shapes behind a resource or variant output, as a
// CppShapeInferenceResult.HandleData. The getter returns a buffer that the caller deletes, or NULL
// if nothing is known.
TF_CAPI_EXPORT extern TF_Buffer* TF_GetHandleShapeAndType(TF_Graph* graph, TF_Output output);
TF_CAPI_EXPORT extern void TF_SetHandleShapeAndType(TF_Graph* graph, TF_Output output,
                                                    const void* proto, size_t proto_len,
                                                    TF_Status* status);

// Appends an input to a While or StatelessWhile operation. It gains an output too, and its attrs
// "T" and "output_shapes" grow to match.
TF_CAPI_EXPORT extern void TF_AddWhileInputHack(TF_Graph* graph, TF_Output new_src,
                                                TF_Operation* dst, TF_Status* status);

#ifdef __cplusplus
}
#endif

#endif  // TENSORFLOW_C_C_API_H_
