// Reads the MetaGraphs of a SavedModel.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/function_ref.h"
#include "core/base/status.h"
#include "core/graph/function.h"
#include "core/tensor/dtype.h"
#include "core/tensor/shape.h"

namespace runnel {

struct TensorInfo {
  std::string name;  // Such as "x:0".
  DType dtype = DType::kInvalid;
  PartialShape shape;
};

// A sparse or composite tensor has an entry for each part: "key.values" or "key.0".
struct SignatureDef {
  std::string method_name;
  std::map<std::string, TensorInfo> inputs;
  std::map<std::string, TensorInfo> outputs;
};

// Feed a checkpoint's prefix to `filename_tensor`, and run either of the others.
struct SaverDef {
  std::string filename_tensor;
  std::string save_tensor;
  std::string restore_op;
};

// The path of `filename`, in the model's assets folder, is fed to `tensor` during loading.
struct AssetFile {
  std::string tensor;
  std::string filename;
};

struct MetaGraph {
  GraphDef graph;
  std::optional<SaverDef> saver;
  std::map<std::string, SignatureDef> signatures;
  std::vector<AssetFile> assets;
  std::string init_op;  // To run after restoring, by any of its conventions. May be empty.
};

// The binary form of a `message` such as "GraphDef", from a file that holds it in text form if its
// name ends in "txt". INVALID_ARGUMENT if the file cannot be such a message.
StatusOr<std::string> ReadMessageFile(const std::string& path, std::string_view message);

// The serialized MetaGraphDef that has exactly `tags`, from the saved_model.pb or saved_model.pbtxt
// in `directory`. NOT_FOUND if there is no such file or MetaGraph; DATA_LOSS if the file is
// damaged.
StatusOr<std::string> ReadMetaGraphBytes(const std::string& directory,
                                         std::span<const std::string> tags);

// The same, for the tags that `choose` returns when it is shown those of every MetaGraph.
using TagSet = std::set<std::string>;
using ChooseByTags = FunctionRef<TagSet(std::span<const TagSet> available)>;
StatusOr<std::string> ReadMetaGraphBytes(const std::string& directory, ChooseByTags choose);

StatusOr<MetaGraph> ParseMetaGraph(std::string_view bytes);

}  // namespace runnel
