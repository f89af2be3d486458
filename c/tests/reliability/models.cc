#include "c/tests/reliability/models.h"

#include <dirent.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

namespace runnel::client {

TF_Output AddOp(GraphView& graph, const char* type, const Outputs& inputs, const Attrs& attrs,
                const char* name, const Outputs& list) {
  TF_OperationDescription* description = graph.Describe(type, inputs, name);
  if (!list.empty()) TF_AddInputList(description, list.data(), static_cast<int>(list.size()));
  for (const auto& [attr, text] : attrs) {
    const std::string value = Proto("AttrValue", text);
    TF_SetAttrValueProto(description, attr, value.data(), value.size(), Status());
  }
  return GraphView::Finish(description);
}

TF_Output AddSave(GraphView& graph, TF_Output prefix, TF_Output value) {
  return AddOp(graph, "SaveV2",
               {prefix, graph.Const(Strings({1}, {"w"})), graph.Const(Strings({1}, {""}))}, {},
               nullptr, {value});
}

TF_Output AddRestore(GraphView& graph, TF_Output prefix, const char* type) {
  return AddOp(graph, "RestoreV2",
               {prefix, graph.Const(Strings({1}, {"w"})), graph.Const(Strings({1}, {""}))},
               {{"dtypes", "list { type: " + std::string(type) + " }"}});
}

TF_Output AddVocabulary(GraphView& graph) {
  return AddOp(graph, "HashTableV2", {},
               {{"key_dtype", "type: DT_STRING"}, {"value_dtype", "type: DT_INT64"}});
}

TF_Output AddVocabularyLoad(GraphView& graph, TF_Output table, TF_Output path, const char* name) {
  return AddOp(graph, "InitializeTableFromTextFileV2", {table, path},
               {{"key_index", "i: -2"}, {"value_index", "i: -1"}}, name);
}

TF_Output AddQueue(GraphView& graph, int capacity) {
  return AddOp(graph, "FIFOQueueV2", {},
               {{"component_types", "list { type: DT_INT32 }"},
                {"shapes", "list { shape {} }"},
                {"capacity", "i: " + std::to_string(capacity)}});
}

TF_Output AddEnqueue(GraphView& graph, TF_Output queue, TF_Output value) {
  return AddOp(graph, "QueueEnqueueV2", {queue}, {}, nullptr, {value});
}

TF_Output AddEnqueueMany(GraphView& graph, TF_Output queue, const std::vector<int32_t>& values) {
  return AddOp(graph, "QueueEnqueueManyV2", {queue}, {}, nullptr,
               {graph.Const(Ints({std::ssize(values)}, values))});
}

TF_Output AddDequeue(GraphView& graph, TF_Output queue, int count) {
  const Attrs of_ints = {{"component_types", "list { type: DT_INT32 }"}};
  if (count < 0) return AddOp(graph, "QueueDequeueV2", {queue}, of_ints);
  return AddOp(graph, "QueueDequeueManyV2", {queue, graph.Const(Int(count))}, of_ints);
}

std::string NewFolder() {
  std::string path = ::testing::TempDir() + "/folder-XXXXXX";
  EXPECT_NE(mkdtemp(path.data()), nullptr);
  return path;
}

void WriteBytes(const std::string& path, std::string_view bytes) {
  EXPECT_TRUE((std::ofstream(path) << bytes).good()) << path;
}

std::vector<std::string> NamesIn(const std::string& folder) {
  std::vector<std::string> names;
  DIR* directory = opendir(folder.c_str());
  if (directory == nullptr) return names;
  while (const dirent* entry = readdir(directory)) {  // NOLINT(concurrency-mt-unsafe)
    if (entry->d_name[0] != '.') names.emplace_back(entry->d_name);
  }
  closedir(directory);
  std::ranges::sort(names);
  return names;
}

void WriteModel(const std::string& folder, const std::string& vocabulary) {
  Graph saver;
  const TF_Output save =
      AddSave(saver, saver.Const(Text(folder + "/variables/variables")), saver.Const(Int(3)));
  Session session(saver);
  session.Run({}, {}, {save.oper});
  ASSERT_OK(session.status);
  mkdir((folder + "/assets").c_str(), S_IRWXU);
  WriteBytes(folder + "/assets/words.txt", "zero\none\ntwo\n");

  Graph graph;
  const TF_Output weight = graph.Variable({});
  graph.Op("AssignVariableOp", {weight, AddRestore(graph, graph.Placeholder(TF_STRING, "prefix"))},
           "restore");
  const TF_Output table = AddVocabulary(graph);
  AddVocabularyLoad(graph, table, graph.Placeholder(TF_STRING, "asset"), "init");
  const TF_Output missing =
      AddOp(graph, "Cast", {graph.Const(Int(-1))}, {{"DstT", "type: DT_INT64"}});
  const TF_Output number =
      graph.Op("LookupTableFindV2", {table, graph.Placeholder(TF_STRING, "x"), missing});
  graph.Op("Mul",
           {AddOp(graph, "Cast", {number}, {{"DstT", "type: DT_INT32"}}), graph.Read(weight)}, "y");
  const Buffer graph_def;
  TF_GraphToGraphDef(graph, graph_def, Status());
  WriteBytes(folder + "/saved_model.pb", Proto("SavedModel", R"(
    meta_graphs {
      meta_info_def { tags: "serve" }
      saver_def { filename_tensor_name: "prefix:0" restore_op_name: "restore" }
      collection_def { key: "legacy_init_op" value { node_list { value: "init" } } }
      asset_file_def { tensor_info { name: "asset:0" } filename: ")" +
                                                                 vocabulary + R"(" }
      graph_def { )" + graph_def.Text("GraphDef") + "} }"));
}

TF_Session* LoadModel(const std::string& folder, const TF_SessionOptions* options, TF_Graph* graph,
                      TF_Status* status, TF_Buffer* meta_graph) {
  const char* tag = "serve";
  return TF_LoadSessionFromSavedModel(options, nullptr, folder.c_str(), &tag, 1, graph, meta_graph,
                                      status);
}

}  // namespace runnel::client
