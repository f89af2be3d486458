// The index of a V2 checkpoint, or bundle, and the layout of its data files.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/files.h"
#include "core/base/status.h"
#include "core/formats/tensor_slice.h"

namespace runnel {

// Numbers are stored as they are in memory. Strings are stored as their lengths (varints), a masked
// checksum of those, and their bytes.
struct BundleEntry {
  DType dtype = DType::kInvalid;
  Shape shape;
  // If there are any, this entry has no data. Each slice has an entry of its own, under its Key().
  std::vector<TensorSlice> slices;
  int32_t shard = 0;
  int64_t offset = 0;
  int64_t size = 0;
  uint32_t masked_crc = 0;
};

struct BundleIndex {
  // INVALID_ARGUMENT if the key is taken, unless both entries list slices of one tensor.
  Status Add(const std::string& key, BundleEntry entry);

  int32_t num_shards = 0;
  std::map<std::string, BundleEntry, std::less<>> entries;
};

std::string BundleIndexPath(std::string_view prefix);
std::string BundleDataPath(std::string_view prefix, int32_t shard, int32_t num_shards);
// "<base>-00002-of-00010".
std::string ShardedName(std::string_view base, int32_t shard, int32_t num_shards);

// In the result, types are valid, shards exist, and offsets and sizes are not negative.
StatusOr<BundleIndex> ReadBundleIndex(std::string_view prefix);
Status WriteBundleIndex(const BundleIndex& index, WritableFile& file);

// Checksums cover a string's length as a fixed-width integer, not as the varint that is stored.
uint32_t ExtendCrcWithLength(uint32_t crc, uint64_t length);

}  // namespace runnel
