// The writers of both checkpoint formats.
#include "core/formats/checkpoint_writer.h"

#include <map>
#include <utility>

#include "core/formats/bundle_index.h"
#include "core/formats/bundle_replacement.h"
#include "core/formats/checkpoint_messages.h"
#include "core/formats/crc32c.h"
#include "core/formats/staged_files.h"
#include "core/formats/table.h"
#include "core/formats/wire.h"

namespace runnel {
namespace {

// The part of its tensor that `tensor` is, once it is known to be fit to save.
StatusOr<TensorSlice> CheckedSlice(const TensorToSave& tensor) {
  const Tensor& value = tensor.value;
  if (!value.has_value()) return FailedPrecondition("'", tensor.name, "' has no value to save");
  if (kHandleTypes.contains(value.dtype())) {
    return Unimplemented("'", tensor.name, "' is of type ", value.dtype(),
                         ", which cannot be saved");
  }
  RN_REQUIRE(!tensor.name.starts_with('\0'), "a tensor's name cannot start with a NUL byte");
  if (!tensor.slice) return TensorSlice::Whole(value.shape());
  RN_REQUIRE(tensor.slice->shape() == value.shape(), "the slice '", *tensor.slice, "' of '",
             tensor.name, "' has the shape ", tensor.slice->shape(), ", but its value is ", value);
  return *tensor.slice;
}

// Appends the elements to a data file, and records their size and checksum.
Status AppendData(const Tensor& value, WritableFile& file, BundleEntry& entry) {
  std::string strings;
  std::string_view bytes(value.bytes(), value.byte_size());
  uint32_t crc = 0;
  size_t lengths_size = 0;
  if (value.dtype() == DType::kString) {
    for (const TString& element : value.flat<TString>()) {
      wire::AppendVarint(strings, element.size());
      crc = ExtendCrcWithLength(crc, element.size());
    }
    lengths_size = strings.size();
    wire::AppendFixed(strings, MaskCrc32c(crc));
    for (const TString& element : value.flat<TString>()) strings += element.view();
    bytes = strings;
  }
  entry.size = static_cast<int64_t>(bytes.size());
  entry.masked_crc = MaskCrc32c(Crc32c(bytes.substr(lengths_size), crc));
  return file.Append(bytes);
}

Status WriteData(std::span<const TensorToSave> tensors, WritableFile& file, BundleIndex& index) {
  int64_t offset = 0;
  for (const TensorToSave& tensor : tensors) {
    RN_ASSIGN_OR_RETURN(const TensorSlice slice, CheckedSlice(tensor));
    const DType dtype = tensor.value.dtype();
    BundleEntry entry{.dtype = dtype, .shape = slice.shape(), .slices = {}, .offset = offset};
    RN_RETURN_IF_ERROR(AppendData(tensor.value, file, entry));
    offset += entry.size;
    if (!slice.IsWhole()) {
      RN_RETURN_IF_ERROR(index.Add(tensor.name, {dtype, slice.full_shape(), {slice}}));
    }
    RN_RETURN_IF_ERROR(
        index.Add(slice.IsWhole() ? tensor.name : slice.Key(tensor.name), std::move(entry)));
  }
  return OkStatus();
}

// Overlapping slices could not be restored together.
Status CheckSlicesAreApart(const BundleIndex& index) {
  for (const auto& [name, entry] : index.entries)
    RN_RETURN_IF_ERROR(WithContext(CheckApart(entry.slices), "cannot save '", name, "'"));
  return OkStatus();
}

std::string SerializeSliceData(const TensorToSave& tensor, const TensorSlice& slice) {
  Arena arena;
  auto* proto = runnel_pb_SavedTensorSlices_new(arena);
  auto* data = runnel_pb_SavedTensorSlices_mutable_data(proto, arena);
  runnel_pb_SavedSlice_set_name(data, Alias(tensor.name));
  WriteSlice(slice, runnel_pb_SavedSlice_mutable_slice(data, arena), arena);
  WriteTensor(tensor.value, TensorEncoding::kListed, runnel_pb_SavedSlice_mutable_data(data, arena),
              arena);
  return SERIALIZE_PROTO(arena, SavedTensorSlices, proto);
}

std::string SerializeSliceList(const BundleIndex& index) {
  Arena arena;
  auto* proto = runnel_pb_SavedTensorSlices_new(arena);
  auto* meta = runnel_pb_SavedTensorSlices_mutable_meta(proto, arena);
  runnel_pb_VersionDef_set_producer(runnel_pb_SavedTensorSliceMeta_mutable_versions(meta, arena),
                                    kCheckpointVersion);
  for (const auto& [name, entry] : index.entries) {
    auto* tensor = runnel_pb_SavedTensorSliceMeta_add_tensor(meta, arena);
    runnel_pb_SavedSliceMeta_set_name(tensor, Alias(name));
    runnel_pb_SavedSliceMeta_set_type(tensor, static_cast<int32_t>(entry.dtype));
    WriteShape(entry.shape, runnel_pb_SavedSliceMeta_mutable_shape(tensor, arena), arena);
    for (const TensorSlice& slice : entry.slices) {
      WriteSlice(slice, runnel_pb_SavedSliceMeta_add_slice(tensor, arena), arena);
    }
  }
  return SERIALIZE_PROTO(arena, SavedTensorSlices, proto);
}

}  // namespace

Status WriteBundle(const std::string& prefix, std::span<const TensorToSave> tensors) {
  const std::string path = BundleDataPath(prefix, 0, 1);
  RN_RETURN_IF_ERROR(CreateDirectoriesFor(path));
  BundleIndex index;
  StagedFiles staged;
  RN_ASSIGN_OR_RETURN(const std::string data, staged.Write(path, path, [&](WritableFile& file) {
    return WriteData(tensors, file, index);
  }));
  RN_RETURN_IF_ERROR(CheckSlicesAreApart(index));
  return ReplaceBundle(prefix, std::move(index), {&data, 1}, ShardSource::kTemporaryFiles);
}

Status MergeBundles(std::span<const std::string> prefixes, const std::string& merged_prefix) {
  RN_REQUIRE(!prefixes.empty(), "there are no checkpoints to merge");
  BundleIndex merged;
  std::vector<std::string> shards;
  for (const std::string& prefix : prefixes) {
    RN_ASSIGN_OR_RETURN(BundleIndex index, ReadBundleIndex(prefix));
    for (auto& [key, entry] : index.entries) {
      entry.shard = static_cast<int32_t>(entry.shard + shards.size());
      RN_RETURN_IF_ERROR(WithContext(merged.Add(key, std::move(entry)), "merging '", prefix, "'"));
    }
    for (int32_t shard = 0; shard < index.num_shards; ++shard) {
      shards.push_back(BundleDataPath(prefix, shard, index.num_shards));
      RN_ASSIGN_OR_RETURN(const bool exists, LookForPath(shards.back()));
      if (!exists) return NotFound("'", shards.back(), "' does not exist");
    }
  }
  RN_RETURN_IF_ERROR(CheckSlicesAreApart(merged));
  RN_RETURN_IF_ERROR(CreateDirectoriesFor(BundleIndexPath(merged_prefix)));
  RN_RETURN_IF_ERROR(
      ReplaceBundle(merged_prefix, std::move(merged), shards, ShardSource::kOtherCheckpoints));
  for (const std::string& prefix : prefixes) {
    // Under another spelling of the merged prefix, there is a whole checkpoint by now.
    CatchExceptions([&]() -> Status {
      RN_ASSIGN_OR_RETURN(const BundleIndex index, ReadBundleIndex(prefix));
      RN_ASSIGN_OR_RETURN(const bool has_data,
                          LookForPath(BundleDataPath(prefix, 0, index.num_shards)));
      return has_data ? OkStatus() : DeleteFile(BundleIndexPath(prefix));
    }).IgnoreError();
  }
  return OkStatus();
}

Status WriteSliceFile(const std::string& path, std::span<const TensorToSave> tensors) {
  BundleIndex index;
  std::map<std::string, std::pair<const TensorToSave*, TensorSlice>> by_key;
  for (const TensorToSave& tensor : tensors) {
    RN_ASSIGN_OR_RETURN(const TensorSlice slice, CheckedSlice(tensor));
    RN_RETURN_IF_ERROR(index.Add(tensor.name, {tensor.value.dtype(), slice.full_shape(), {slice}}));
    RN_REQUIRE(by_key.try_emplace(slice.Key(tensor.name), &tensor, slice).second, "'", tensor.name,
               "' occurs twice");
  }
  RN_RETURN_IF_ERROR(CheckSlicesAreApart(index));
  StagedFiles staged;
  RN_ASSIGN_OR_RETURN(const std::string written, staged.Write(path, path, [&](WritableFile& file) {
    TableWriter table(file);
    RN_RETURN_IF_ERROR(table.Add("", SerializeSliceList(index)));
    for (const auto& [key, part] : by_key) {
      RN_RETURN_IF_ERROR(table.Add(key, SerializeSliceData(*part.first, part.second)));
    }
    return table.Finish();
  }));
  RN_RETURN_IF_ERROR(RenameFile(written, path));
  return SyncAfterReplacing(path);
}

}  // namespace runnel
