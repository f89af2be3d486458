// Each file of a V1 checkpoint is a table: a list of its slices under the empty key, and the
// elements of each slice under that slice's key.
#include "core/formats/slice_file_reader.h"

#include <utility>

#include "core/formats/checkpoint_messages.h"
#include "core/formats/table.h"

namespace runnel {
namespace {

struct SliceFile {
  std::string path;
  Table table;
};

// For each tensor, the number of the file that holds each of its slices.
using SliceLocations = std::map<std::string, std::vector<size_t>, std::less<>>;

Status ListSlices(const Table& table, size_t file, CheckpointReader::Contents& contents,
                  SliceLocations& locations) {
  RN_ASSIGN_OR_RETURN(const std::string bytes, table.Get(""));
  Arena arena;
  RN_ASSIGN_OR_RETURN(const auto* proto, PARSE_PROTO(arena, SavedTensorSlices, bytes));
  const auto* meta = runnel_pb_SavedTensorSlices_meta(proto);
  RN_REQUIRE(meta != nullptr, "it lists no tensors (a V2 checkpoint is named without '.index')");
  RN_RETURN_IF_ERROR(CheckCheckpointVersion(runnel_pb_SavedTensorSliceMeta_versions(meta)));
  for (const auto* tensor : Repeated(runnel_pb_SavedTensorSliceMeta_tensor, meta)) {
    const std::string name = String(runnel_pb_SavedSliceMeta_name(tensor));
    const auto dtype = static_cast<DType>(runnel_pb_SavedSliceMeta_type(tensor));
    RN_REQUIRE(IsValid(dtype), "'", name, "' has the type ", dtype);
    RN_ASSIGN_OR_RETURN(const Shape shape, ReadShape(runnel_pb_SavedSliceMeta_shape(tensor)));
    SavedTensor& saved = contents.try_emplace(name, SavedTensor{dtype, shape, {}}).first->second;
    RN_REQUIRE(saved.dtype == dtype && saved.shape == shape, "'", name, "' is both ", saved.dtype,
               saved.shape, " and ", dtype, shape);
    std::vector<size_t>& files = locations[name];
    for (const auto* slice : Repeated(runnel_pb_SavedSliceMeta_slice, tensor)) {
      RN_ASSIGN_OR_RETURN(TensorSlice checked, ReadSlice(slice, shape));
      saved.slices.push_back(std::move(checked));
      files.push_back(file);
    }
  }
  return OkStatus();
}

StatusOr<Tensor> ParseSliceData(std::string_view bytes, DType dtype, const Shape& shape) {
  Arena arena;
  RN_ASSIGN_OR_RETURN(const auto* proto, PARSE_PROTO(arena, SavedTensorSlices, bytes));
  const auto* slice = runnel_pb_SavedTensorSlices_data(proto);
  RN_REQUIRE(slice != nullptr, "a slice has no data");
  return ReadElements(runnel_pb_SavedSlice_data(slice), dtype, shape, /*budget=*/nullptr);
}

class SliceFileReader final : public CheckpointReader {
 public:
  SliceFileReader(const std::string& pattern, Contents contents, std::vector<SliceFile> files,
                  SliceLocations locations)
      : CheckpointReader(pattern, std::move(contents)),
        files_(std::move(files)),
        locations_(std::move(locations)) {}

 private:
  StatusOr<Tensor> ReadPart(std::string_view name, const SavedTensor& saved,
                            size_t part) const override {
    const TensorSlice& slice = saved.slices[part];
    const SliceFile& file = files_[locations_.find(name)->second[part]];
    RN_ASSIGN_OR_RETURN(const std::string bytes, file.table.Get(slice.Key(name)));
    StatusOr<Tensor> tensor = ParseSliceData(bytes, saved.dtype, slice.shape());
    RN_RETURN_IF_ERROR(DamagedCheckpoint(tensor.status(), file.path));
    return tensor;
  }

  const std::vector<SliceFile> files_;
  const SliceLocations locations_;
};

}  // namespace

StatusOr<std::unique_ptr<CheckpointReader>> OpenSliceFiles(const std::string& pattern,
                                                           const std::vector<std::string>& files) {
  CheckpointReader::Contents contents;
  SliceLocations locations;
  std::vector<SliceFile> opened;
  for (const std::string& path : files) {
    RN_ASSIGN_OR_RETURN(Table table, Table::Open(path));
    RN_RETURN_IF_ERROR(
        DamagedCheckpoint(ListSlices(table, opened.size(), contents, locations), path));
    opened.push_back({path, std::move(table)});
  }
  return std::make_unique<SliceFileReader>(pattern, std::move(contents), std::move(opened),
                                           std::move(locations));
}

}  // namespace runnel
