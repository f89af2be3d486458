// Small graphs, files and SavedModels for the tests of reliability.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "c/tests/client.h"

namespace runnel::client {

// By name, each an AttrValue in text form.
using Attrs = std::vector<std::pair<const char*, std::string>>;

// Adds an op whose `inputs` are followed by a `list` of inputs, if that is not empty.
TF_Output AddOp(GraphView& graph, const char* type, const Outputs& inputs, const Attrs& attrs,
                const char* name = nullptr, const Outputs& list = {});

inline Tensor Text(const std::string& text) { return Strings({}, {text}); }

// Of one tensor, which the checkpoint calls "w".
TF_Output AddSave(GraphView& graph, TF_Output prefix, TF_Output value);
TF_Output AddRestore(GraphView& graph, TF_Output prefix, const char* type = "DT_INT32");

// A table from the lines of a file to their numbers, and the node that fills it.
TF_Output AddVocabulary(GraphView& graph);
TF_Output AddVocabularyLoad(GraphView& graph, TF_Output table, TF_Output path,
                            const char* name = nullptr);

// A queue of int32 scalars, and the ops on one. A dequeue with a `count` gives a vector.
TF_Output AddQueue(GraphView& graph, int capacity);
TF_Output AddEnqueue(GraphView& graph, TF_Output queue, TF_Output value);
TF_Output AddEnqueueMany(GraphView& graph, TF_Output queue, const std::vector<int32_t>& values);
TF_Output AddDequeue(GraphView& graph, TF_Output queue, int count = -1);

// A new, empty folder.
std::string NewFolder();
void WriteBytes(const std::string& path, std::string_view bytes);
// The names in a folder, sorted.
std::vector<std::string> NamesIn(const std::string& folder);

// Writes a SavedModel with a variable, an asset and an init op, which reads `vocabulary` in the
// folder of assets. Its output "y" is 3 times the number of the word "x" in "zero", "one", "two".
void WriteModel(const std::string& folder, const std::string& vocabulary = "words.txt");
TF_Session* LoadModel(const std::string& folder, const TF_SessionOptions* options, TF_Graph* graph,
                      TF_Status* status, TF_Buffer* meta_graph = nullptr);

}  // namespace runnel::client
