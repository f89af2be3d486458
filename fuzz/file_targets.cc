// The targets that read files: checkpoints and SavedModels.
#include "core/base/files.h"
#include "core/formats/checkpoint_reader.h"
#include "core/formats/checkpoint_writer.h"
#include "core/formats/table.h"
#include "core/formats/text_format.h"
#include "fuzz/byte_mutator.h"
#include "fuzz/fixtures.h"
#include "fuzz/graph_runner.h"
#include "fuzz/sandbox.h"
#include "fuzz/target.h"

namespace runnel::fuzz {
namespace {

// A checkpoint's input is a V1 file, or a V2 index, this mark and the data.
constexpr std::string_view kDataMark = "<DATA>";
constexpr char kPrefix[] = "checkpoint";
constexpr char kIndex[] = "checkpoint.index";
constexpr char kData[] = "checkpoint.data-00000-of-00001";

TensorToSave Rows(std::string_view slice) {
  return {"rows", Tensor::Zeros(DType::kFloat, {2, 3}), TensorSlice::Parse(slice).value()};
}

Inputs CheckpointSeeds() {
  const std::vector<TensorToSave> checkpoints[] = {
      {{"a", Tensor::Vector<float>({1, 2})}, {"b", Tensor::Scalar(int64_t{7})}},
      {{"flags", Tensor::Zeros(DType::kBool, {3})}, {"half", Tensor::Zeros(DType::kHalf, {2, 1})}},
      {{"text", Tensor::String("café")}, {"texts", Tensor::Zeros(DType::kString, {2, 2})}},
      {Rows("4 3 0,2:-"), Rows("4 3 2,2:-")},
  };
  const Sandbox sandbox;
  NeutralizeChecksums();
  Inputs seeds;
  for (const std::vector<TensorToSave>& tensors : checkpoints) {
    if (WriteSliceFile("old", tensors).ok()) seeds.push_back(ReadFile("old").value());
    WriteBundle(kPrefix, tensors).IgnoreError();
    seeds.push_back(StrCat(ReadFile(kIndex).value(), kDataMark, ReadFile(kData).value()));
  }
  return seeds;
}

bool ReadCheckpoint(std::string_view input) {
  NeutralizeChecksums();
  const size_t mark = input.find(kDataMark);
  WriteFile(mark == input.npos ? kPrefix : kIndex, input.substr(0, mark)).IgnoreError();
  if (mark != input.npos) WriteFile(kData, input.substr(mark + kDataMark.size())).IgnoreError();
  const auto reader = CheckpointReader::Open(kPrefix);
  if (!reader.ok()) return false;
  bool read_all = true;
  for (const auto& [name, saved] : (*reader)->contents()) {
    read_all &= (*reader)->Read(name).ok();
    const auto corner = TensorSlice::Create(saved.shape, Shape::Filled(saved.shape.rank(), 1),
                                            Shape::Filled(saved.shape.rank(), 1));
    if (corner.ok()) (*reader)->Read(name, *corner).IgnoreError();
  }
  return read_all;
}

// Changes the message of one entry, and writes the table anew around it.
StatusOr<std::string> WithMutatedEntry(std::string_view bytes, Random& random) {
  NeutralizeChecksums();
  RN_RETURN_IF_ERROR(WriteFile("before", bytes));
  RN_ASSIGN_OR_RETURN(const Table table, Table::Open("before"));
  RN_ASSIGN_OR_RETURN(const auto file, WritableFile::Create("after"));
  TableWriter writer(*file);
  int64_t entries_to_keep = random.Below(4);
  RN_RETURN_IF_ERROR(table.ForEach([&](std::string_view key, std::string_view value) {
    std::string message(value);
    if (entries_to_keep-- == 0) MutateMessage(message, random);
    return writer.Add(key, message);
  }));
  RN_RETURN_IF_ERROR(writer.Finish());
  return ReadFile("after");
}

void MutateCheckpoint(std::string& input, Random& random) {
  if (random.OneIn(2)) {
    const size_t mark = input.find(kDataMark);
    const StatusOr<std::string> table = WithMutatedEntry(input.substr(0, mark), random);
    if (table.ok()) {
      input.replace(0, mark, *table);
      return;
    }
  }
  MutateBytes(input, random);
}

// A SavedModel's input is its saved_model.pb. The variables are those of the bundled model.
constexpr char kBundledModel[] = "examples/shapes_model/";
constexpr const char* kVariableFiles[] = {"variables/variables.index",
                                          "variables/variables.data-00000-of-00001"};
// Read before any Sandbox hides the workspace.
Inputs& VariableFileContents() {
  static Inputs contents;
  return contents;
}

// Small models with a saver, assets and an init op, by the conventions of both generations.
constexpr std::string_view kSmallModel = R"(
  meta_info_def { tags: 'serve' }
  saver_def { filename_tensor_name: 'prefix:0' restore_op_name: 'restore' }
  graph_def {
    node { name: 'prefix' op: 'Placeholder' attr { key: 'dtype' value { type: DT_STRING } } }
    node { name: 'asset' op: 'Placeholder' attr { key: 'dtype' value { type: DT_STRING } } }
    node { name: 'restore' op: 'NoOp' input: '^prefix' }
    node { name: 'init' op: 'ReadFile' input: 'asset' } })";
constexpr std::string_view kConventions[] = {
    R"(asset_file_def { tensor_info { name: 'asset:0' } filename: 'word.txt' }
       signature_def { key: '__saved_model_init_op' value {
         outputs { key: '__saved_model_init_op' value { name: 'init' } }
         inputs { key: 'x' value { dtype: DT_FLOAT tensor_shape { dim { size: -1 } }
                                   coo_sparse { values_tensor_name: 'asset:0' } } } } })",
    R"(collection_def { key: 'saved_model_assets' value { any_list { value {
         [type.googleapis.com/tensorflow.AssetFileDef] {
           tensor_info { name: 'asset:0' } filename: 'word.txt' } } } } }
       collection_def { key: 'legacy_init_op' value { node_list { value: 'init' } } })",
};

Inputs SavedModelSeeds() {
  VariableFileContents().clear();
  for (const char* file : kVariableFiles) {
    VariableFileContents().push_back(ReadFile(StrCat(kBundledModel, file)).value());
  }
  Inputs seeds = {ReadFile(StrCat(kBundledModel, "saved_model.pb")).value()};
  for (const std::string_view conventions : kConventions) {
    seeds.push_back(Binary("SavedModel", StrCat("meta_graphs {", kSmallModel, conventions, "}")));
  }
  return seeds;
}

bool LoadAndRun(std::string_view input) {
  CreateDirectories("model/variables").IgnoreError();
  CreateDirectories("model/assets").IgnoreError();
  WriteFile("model/assets/word.txt", "word").IgnoreError();
  WriteFile("model/saved_model.pb", input).IgnoreError();
  for (size_t i = 0; i < std::size(kVariableFiles); ++i) {
    WriteFile(JoinPath("model", kVariableFiles[i]), VariableFileContents().at(i)).IgnoreError();
  }
  GraphRunner runner;
  if (!runner.Load("model")) return false;
  runner.Run();
  return true;
}

std::string DescribeModel(std::string_view input) {
  return BinaryToText("SavedModel", input).value_or("not a SavedModel");
}

}  // namespace

const Target kCheckpointTarget = {"checkpoint", CheckpointSeeds, ReadCheckpoint, MutateCheckpoint};
const Target kSavedModelTarget = {"saved_model", SavedModelSeeds, LoadAndRun, MutateMessage,
                                  DescribeModel};

}  // namespace runnel::fuzz
