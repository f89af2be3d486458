// Chooses a MetaGraph by its tags, and reads what loading it takes.
#include "core/formats/meta_graph.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "absl/strings/match.h"
#include "core/base/files.h"
#include "core/formats/git_lfs.h"
#include "core/formats/graph_messages.h"
#include "core/formats/other_formats.h"
#include "core/formats/proto/saved_model.upb.h"
#include "core/formats/registered_gradients.h"
#include "core/formats/text_format.h"

namespace runnel {
namespace {

using MetaGraphDef = runnel_pb_MetaGraphDef;

constexpr const char* kInitSignature = "__saved_model_init_op";
constexpr const char* kMainOpCollection = "saved_model_main_op";
constexpr const char* kLegacyInitCollection = "legacy_init_op";
constexpr const char* kAssetsCollection = "saved_model_assets";

std::string Braced(const TagSet& tags) { return StrCat("{", StrJoin(tags), "}"); }

// Returns a part of `saved_model`.
StatusOr<std::string_view> ChooseMetaGraph(std::string_view saved_model, ChooseByTags choose) {
  Arena arena;
  RN_ASSIGN_OR_RETURN(const auto* outline, arena.Decode<runnel_pb_SavedModelOutline>(
                                               saved_model, &runnel__pb__SavedModelOutline_msg_init,
                                               /*type_name=*/"SavedModel"));
  const auto meta_graphs = Repeated(runnel_pb_SavedModelOutline_meta_graphs, outline);
  if (meta_graphs.empty()) return NotFound("it has no MetaGraph: it is empty, or not a SavedModel");
  std::vector<TagSet> available;
  for (const upb_StringView bytes : meta_graphs) {
    RN_ASSIGN_OR_RETURN(const auto* meta_graph, PARSE_PROTO(arena, MetaGraphOutline, View(bytes)));
    const auto* info = runnel_pb_MetaGraphOutline_meta_info_def(meta_graph);
    TagSet& tags = available.emplace_back();
    for (const upb_StringView tag : Repeated(runnel_pb_MetaGraphOutline_MetaInfo_tags, info)) {
      tags.insert(String(tag));
    }
  }
  const TagSet wanted = choose(available);
  const auto found = std::ranges::find(available, wanted);
  if (found != available.end()) return View(meta_graphs[found - available.begin()]);
  return NotFound("no MetaGraph has the tags ", Braced(wanted), "; there are ",
                  StrJoin(available | std::views::transform(Braced)));
}

StatusOr<std::string> ReadMetaGraphFrom(const std::string& path, ChooseByTags choose) {
  RN_ASSIGN_OR_RETURN(std::string bytes, ReadMessageFile(path, "SavedModel"));
  RN_ASSIGN_OR_RETURN(const std::string_view chosen, ChooseMetaGraph(bytes, choose));
  // Trimmed in place, since the file may hold all of the weights.
  if (!chosen.empty()) bytes.erase(0, chosen.data() - bytes.data());
  bytes.resize(chosen.size());
  return bytes;
}

Status ReadTensorInfo(const std::string& key, const runnel_pb_TensorInfo* proto,
                      std::map<std::string, TensorInfo>& infos) {
  if (const auto* composite = runnel_pb_TensorInfo_composite_tensor(proto)) {
    int index = 0;
    for (const auto* part : Repeated(runnel_pb_TensorInfo_CompositeTensor_components, composite)) {
      RN_RETURN_IF_ERROR(ReadTensorInfo(StrCat(key, ".", index++), part, infos));
    }
    return OkStatus();
  }
  TensorInfo info{String(runnel_pb_TensorInfo_name(proto)),
                  static_cast<DType>(runnel_pb_TensorInfo_dtype(proto))};
  if (const auto* shape = runnel_pb_TensorInfo_tensor_shape(proto)) {
    RN_ASSIGN_OR_RETURN(info.shape, ReadPartialShape(shape));
  }
  const auto* sparse = runnel_pb_TensorInfo_coo_sparse(proto);
  if (sparse == nullptr) {
    infos[key] = std::move(info);
    return OkStatus();
  }
  infos[key + ".values"] = {String(runnel_pb_TensorInfo_CooSparse_values_tensor_name(sparse)),
                            info.dtype, PartialShape::OfRank(1)};
  infos[key + ".indices"] = {String(runnel_pb_TensorInfo_CooSparse_indices_tensor_name(sparse)),
                             DType::kInt64, Shape{kUnknownDim, info.shape.rank()}};
  infos[key + ".dense_shape"] = {
      String(runnel_pb_TensorInfo_CooSparse_dense_shape_tensor_name(sparse)), DType::kInt64,
      Shape{info.shape.rank()}};
  return OkStatus();
}

Status ReadTensorInfos(std::span<const runnel_pb_SignatureDef_TensorEntry* const> entries,
                       std::map<std::string, TensorInfo>& infos) {
  for (const auto* entry : entries) {
    const std::string key = String(runnel_pb_SignatureDef_TensorEntry_key(entry));
    if (const auto* proto = runnel_pb_SignatureDef_TensorEntry_value(entry)) {
      RN_RETURN_IF_ERROR(ReadTensorInfo(key, proto, infos));
    } else {
      infos[key] = {};
    }
  }
  return OkStatus();
}

Status ReadSignatures(const MetaGraphDef* proto, std::map<std::string, SignatureDef>& signatures) {
  for (const auto* entry : Repeated(runnel_pb_MetaGraphDef_signature_def, proto)) {
    SignatureDef& signature = signatures[String(runnel_pb_MetaGraphDef_SignatureEntry_key(entry))];
    const auto* value = runnel_pb_MetaGraphDef_SignatureEntry_value(entry);
    if (value == nullptr) continue;
    signature.method_name = String(runnel_pb_SignatureDef_method_name(value));
    RN_RETURN_IF_ERROR(
        ReadTensorInfos(Repeated(runnel_pb_SignatureDef_inputs, value), signature.inputs));
    RN_RETURN_IF_ERROR(
        ReadTensorInfos(Repeated(runnel_pb_SignatureDef_outputs, value), signature.outputs));
  }
  return OkStatus();
}

const runnel_pb_CollectionDef* FindCollection(const MetaGraphDef* proto, std::string_view key) {
  for (const auto* entry : Repeated(runnel_pb_MetaGraphDef_collection_def, proto)) {
    if (View(runnel_pb_MetaGraphDef_CollectionEntry_key(entry)) == key) {
      return runnel_pb_MetaGraphDef_CollectionEntry_value(entry);
    }
  }
  return nullptr;
}

// TensorFlow 2 names the op in a signature, and TensorFlow 1 in one of two collections.
StatusOr<std::string> FindInitOp(const MetaGraphDef* proto,
                                 const std::map<std::string, SignatureDef>& signatures) {
  if (const auto signature = signatures.find(kInitSignature); signature != signatures.end()) {
    const auto output = signature->second.outputs.find(kInitSignature);
    if (output != signature->second.outputs.end()) return output->second.name;
    return FailedPrecondition("the signature ", kInitSignature, " has no output of that name");
  }
  for (const char* key : {kMainOpCollection, kLegacyInitCollection}) {
    const auto* collection = FindCollection(proto, key);
    if (collection == nullptr) continue;
    const auto ops = Repeated(runnel_pb_CollectionDef_NodeList_value,
                              runnel_pb_CollectionDef_node_list(collection));
    if (ops.size() == 1) return String(ops.front());
    return FailedPrecondition("the collection ", key, " must name one op, not ", ops.size());
  }
  return std::string();
}

AssetFile ReadAsset(const runnel_pb_AssetFileDef* proto) {
  const auto* tensor = runnel_pb_AssetFileDef_tensor_info(proto);
  return {tensor != nullptr ? String(runnel_pb_TensorInfo_name(tensor)) : "",
          String(runnel_pb_AssetFileDef_filename(proto))};
}

// Older models list their assets in a collection.
Status ReadAssets(const MetaGraphDef* proto, Arena& arena, std::vector<AssetFile>& assets) {
  for (const auto* asset : Repeated(runnel_pb_MetaGraphDef_asset_file_def, proto)) {
    assets.push_back(ReadAsset(asset));
  }
  const auto* collection = FindCollection(proto, kAssetsCollection);
  if (!assets.empty() || collection == nullptr) return OkStatus();
  for (const auto* any : Repeated(runnel_pb_CollectionDef_AnyList_value,
                                  runnel_pb_CollectionDef_any_list(collection))) {
    RN_ASSIGN_OR_RETURN(const auto* asset,
                        PARSE_PROTO(arena, AssetFileDef, View(runnel_pb_Any_value(any))));
    assets.push_back(ReadAsset(asset));
  }
  return OkStatus();
}

}  // namespace

StatusOr<std::string> ReadMessageFile(const std::string& path, std::string_view message) {
  RN_ASSIGN_OR_RETURN(const auto file, ReadableFile::Open(path));
  RN_REQUIRE(file->size() <= INT32_MAX, "it has ", file->size(), " bytes, and the limit is 2 GiB");
  std::string bytes(file->size(), '\0');
  RN_RETURN_IF_ERROR(file->Read(0, bytes.size(), bytes.data()));
  RN_REQUIRE(!IsGitLfsPointer(bytes), kGitLfsAdvice);
  if (absl::EndsWithIgnoreCase(path, "txt")) return TextToBinary(message, bytes);
  return bytes;
}

StatusOr<std::string> ReadMetaGraphBytes(const std::string& directory,
                                         std::span<const std::string> tags) {
  return ReadMetaGraphBytes(
      directory, [&](std::span<const TagSet>) { return TagSet(tags.begin(), tags.end()); });
}

StatusOr<std::string> ReadMetaGraphBytes(const std::string& directory, ChooseByTags choose) {
  for (const char* name : {"saved_model.pb", "saved_model.pbtxt"}) {
    const std::string path = JoinPath(directory, name);
    RN_ASSIGN_OR_RETURN(const bool exists, LookForPath(path));
    if (!exists) continue;
    StatusOr<std::string> bytes = ReadMetaGraphFrom(path, choose);
    if (bytes.ok()) return bytes;
    const bool damaged = bytes.status().code() == StatusCode::kInvalidArgument;
    return WithContext(damaged ? DataLoss(bytes.status().message()) : bytes.status(),
                       "cannot load '", path, "'");
  }
  const char* reason = "it has no saved_model.pb or saved_model.pbtxt";
  if (!IsDirectory(directory)) {
    reason = PathExists(directory) ? "it is a file, and a SavedModel is a directory"
                                   : "there is no such directory";
  }
  const std::optional<std::string> explanation = ExplainOtherFormat(directory);
  return NotFound("Could not find SavedModel at '", directory, "': ", reason,
                  explanation ? "; " + *explanation : "");
}

StatusOr<MetaGraph> ParseMetaGraph(std::string_view bytes) {
  Arena arena;
  RN_ASSIGN_OR_RETURN(const auto* proto, PARSE_PROTO(arena, MetaGraphDef, bytes));
  MetaGraph meta_graph;
  if (const auto* graph = runnel_pb_MetaGraphDef_graph_def(proto)) {
    RN_ASSIGN_OR_RETURN(meta_graph.graph, ReadGraph(graph));
    AddRegisteredGradients(bytes, meta_graph.graph);
  }
  if (const auto* saver = runnel_pb_MetaGraphDef_saver_def(proto)) {
    meta_graph.saver = {String(runnel_pb_SaverDef_filename_tensor_name(saver)),
                        String(runnel_pb_SaverDef_save_tensor_name(saver)),
                        String(runnel_pb_SaverDef_restore_op_name(saver))};
  }
  RN_RETURN_IF_ERROR(ReadSignatures(proto, meta_graph.signatures));
  RN_RETURN_IF_ERROR(ReadAssets(proto, arena, meta_graph.assets));
  RN_ASSIGN_OR_RETURN(meta_graph.init_op, FindInitOp(proto, meta_graph.signatures));
  return meta_graph;
}

}  // namespace runnel
