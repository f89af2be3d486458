// A bundle's index is a table: a header under the empty key, and an entry under each other.
#include "core/formats/bundle_index.h"

#include <array>
#include <cstdio>
#include <limits>
#include <utility>

#include "core/formats/checkpoint_messages.h"
#include "core/formats/crc32c.h"
#include "core/formats/table.h"

namespace runnel {
namespace {

Status ParseHeader(std::string_view bytes, Arena& arena, BundleIndex& index) {
  RN_ASSIGN_OR_RETURN(const auto* header, PARSE_PROTO(arena, BundleHeaderProto, bytes));
  if (runnel_pb_BundleHeaderProto_endianness(header) != runnel_pb_BundleHeaderProto_LITTLE) {
    return Unimplemented("checkpoints written on big-endian machines cannot be read");
  }
  index.num_shards = runnel_pb_BundleHeaderProto_num_shards(header);
  return CheckCheckpointVersion(runnel_pb_BundleHeaderProto_version(header));
}

Status ParseEntry(std::string_view key, std::string_view bytes, Arena& arena, BundleIndex& index) {
  RN_ASSIGN_OR_RETURN(const auto* proto, PARSE_PROTO(arena, BundleEntryProto, bytes));
  BundleEntry entry;
  entry.dtype = static_cast<DType>(runnel_pb_BundleEntryProto_dtype(proto));
  RN_ASSIGN_OR_RETURN(entry.shape, ReadShape(runnel_pb_BundleEntryProto_shape(proto)));
  for (const auto* slice : Repeated(runnel_pb_BundleEntryProto_slices, proto)) {
    RN_ASSIGN_OR_RETURN(TensorSlice checked, ReadSlice(slice, entry.shape));
    entry.slices.push_back(std::move(checked));
  }
  entry.shard = runnel_pb_BundleEntryProto_shard_id(proto);
  entry.offset = runnel_pb_BundleEntryProto_offset(proto);
  entry.size = runnel_pb_BundleEntryProto_size(proto);
  entry.masked_crc = runnel_pb_BundleEntryProto_crc32c(proto);
  RN_REQUIRE(IsValid(entry.dtype), "'", key, "' has the type ", entry.dtype);
  RN_REQUIRE(entry.shard >= 0 && entry.shard < index.num_shards, "'", key, "' is in shard ",
             entry.shard, " of ", index.num_shards);
  RN_REQUIRE(entry.offset >= 0 && entry.size >= 0, "'", key, "' has ", entry.size,
             " bytes at offset ", entry.offset);
  return index.Add(std::string(key), std::move(entry));
}

std::string SerializeEntry(const BundleEntry& entry) {
  Arena arena;
  auto* proto = runnel_pb_BundleEntryProto_new(arena);
  runnel_pb_BundleEntryProto_set_dtype(proto, static_cast<int32_t>(entry.dtype));
  WriteShape(entry.shape, runnel_pb_BundleEntryProto_mutable_shape(proto, arena), arena);
  for (const TensorSlice& slice : entry.slices) {
    WriteSlice(slice, runnel_pb_BundleEntryProto_add_slices(proto, arena), arena);
  }
  runnel_pb_BundleEntryProto_set_shard_id(proto, entry.shard);
  runnel_pb_BundleEntryProto_set_offset(proto, entry.offset);
  runnel_pb_BundleEntryProto_set_size(proto, entry.size);
  runnel_pb_BundleEntryProto_set_crc32c(proto, entry.masked_crc);
  return SERIALIZE_PROTO(arena, BundleEntryProto, proto);
}

}  // namespace

Status BundleIndex::Add(const std::string& key, BundleEntry entry) {
  RN_REQUIRE(!key.empty(), "a tensor in a checkpoint must have a name");
  const auto found = entries.find(key);
  if (found == entries.end()) {
    entries.emplace(key, std::move(entry));
    return OkStatus();
  }
  BundleEntry& earlier = found->second;
  RN_REQUIRE(!key.starts_with('\0'), "a slice of a tensor occurs twice");
  RN_REQUIRE(!earlier.slices.empty() && !entry.slices.empty(), "'", key, "' occurs twice");
  RN_REQUIRE(earlier.dtype == entry.dtype && earlier.shape == entry.shape, "'", key,
             "' has slices of both ", earlier.dtype, earlier.shape, " and ", entry.dtype,
             entry.shape);
  earlier.slices.insert(earlier.slices.end(), entry.slices.begin(), entry.slices.end());
  return OkStatus();
}

std::string BundleIndexPath(std::string_view prefix) { return StrCat(prefix, ".index"); }

std::string BundleDataPath(std::string_view prefix, int32_t shard, int32_t num_shards) {
  return ShardedName(StrCat(prefix, ".data"), shard, num_shards);
}

std::string ShardedName(std::string_view base, int32_t shard, int32_t num_shards) {
  std::array<char, 32> suffix{};
  std::snprintf(suffix.data(), suffix.size(), "-%05d-of-%05d", shard, num_shards);
  return std::string(base) + suffix.data();
}

StatusOr<BundleIndex> ReadBundleIndex(std::string_view prefix) {
  const std::string path = BundleIndexPath(prefix);
  RN_ASSIGN_OR_RETURN(const Table table, Table::Open(path));
  BundleIndex index;
  Arena arena;
  const Status status = table.ForEach([&](std::string_view key, std::string_view value) {
    if (!key.empty()) return ParseEntry(key, value, arena, index);
    RN_REQUIRE(index.entries.empty(), "its header is out of place");
    return ParseHeader(value, arena, index);
  });
  RN_RETURN_IF_ERROR(DamagedCheckpoint(status, path));
  if (index.num_shards <= 0) return DataLoss("the checkpoint file '", path, "' has no header");
  return index;
}

Status WriteBundleIndex(const BundleIndex& index, WritableFile& file) {
  Arena arena;
  auto* header = runnel_pb_BundleHeaderProto_new(arena);
  runnel_pb_BundleHeaderProto_set_num_shards(header, index.num_shards);
  runnel_pb_VersionDef_set_producer(runnel_pb_BundleHeaderProto_mutable_version(header, arena),
                                    kCheckpointVersion);
  TableWriter table(file);
  RN_RETURN_IF_ERROR(table.Add("", SERIALIZE_PROTO(arena, BundleHeaderProto, header)));
  for (const auto& [key, entry] : index.entries) {
    RN_RETURN_IF_ERROR(table.Add(key, SerializeEntry(entry)));
  }
  return table.Finish();
}

uint32_t ExtendCrcWithLength(uint32_t crc, uint64_t length) {
  const size_t width = length <= std::numeric_limits<uint32_t>::max() ? 4 : 8;
  return Crc32c({reinterpret_cast<const char*>(&length), width}, crc);
}

}  // namespace runnel
