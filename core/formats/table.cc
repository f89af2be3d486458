// A table is data blocks, a block of metadata, an index block and a footer that locates those two.
// A block is entries, the offsets of those whose keys share no prefix, and a trailer.
#include "core/formats/table.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include "core/formats/crc32c.h"
#include "core/formats/git_lfs.h"
#include "core/formats/snappy.h"
#include "core/formats/wire.h"

namespace runnel {
namespace {

constexpr uint64_t kMagic = 0xdb4775248b80fb57;
constexpr size_t kFooterSize = 48;
constexpr size_t kTrailerSize = 5;  // The kind of compression, then a checksum.
constexpr char kUncompressed = 0;
constexpr char kSnappy = 1;
constexpr size_t kTargetBlockSize = size_t{64} << 10;

// Writers store every 16th key whole, so shared prefixes cannot multiply a block's size by more.
constexpr uint64_t kMaxKeyExpansion = 64;

template <typename T>
T PopBack(std::string_view& bytes) {
  std::string_view tail = bytes.substr(bytes.size() - sizeof(T));
  bytes.remove_suffix(sizeof(T));
  T value{};
  wire::ReadFixed(tail, value);
  return value;
}

}  // namespace

StatusOr<Table> Table::Open(const std::string& path) {
  Table table;
  table.path_ = path;
  RN_ASSIGN_OR_RETURN(table.file_, ReadableFile::Open(path, FileUse::kReadCheckpoint));
  RN_RETURN_IF_ERROR(table.ReadIndex());
  return table;
}

Status Table::Damaged(std::string_view problem) const {
  return DataLoss("cannot read the checkpoint file '", path_,
                  "': ", IsGitLfsPointer(*file_) ? kGitLfsAdvice : problem);
}

Status Table::ReadIndex() {
  if (file_->size() < kFooterSize) return Damaged("it is too short to be one");
  std::string buffer(kFooterSize, '\0');
  RN_RETURN_IF_ERROR(file_->Read(file_->size() - kFooterSize, kFooterSize, buffer.data()));
  std::string_view footer = buffer;
  if (PopBack<uint64_t>(footer) != kMagic) return Damaged("it is truncated or of another format");
  uint64_t metadata_location = 0;
  if (!wire::ReadVarint(footer, metadata_location) ||
      !wire::ReadVarint(footer, metadata_location)) {
    return Damaged("its footer is malformed");
  }
  uint64_t previous_end = 0;
  return VisitBlock(footer, [&](std::string_view key, std::string_view handle) {
    blocks_.push_back({std::string(key), std::string(handle)});
    uint64_t offset = 0;
    uint64_t size = 0;
    if (!wire::ReadVarint(handle, offset) || !wire::ReadVarint(handle, size) ||
        offset < std::exchange(previous_end, offset + size)) {
      return Damaged("its blocks overlap");
    }
    return OkStatus();
  });
}

StatusOr<std::string> Table::ReadBlock(std::string_view handle) const {
  uint64_t offset = 0;
  uint64_t size = 0;
  const uint64_t limit = file_->size() - kTrailerSize;
  if (!wire::ReadVarint(handle, offset) || !wire::ReadVarint(handle, size) || offset > limit ||
      size > limit - offset) {
    return Damaged("a block lies outside the file");
  }
  std::string block(size + kTrailerSize, '\0');
  RN_RETURN_IF_ERROR(file_->Read(offset, block.size(), block.data()));
  std::string_view checked = block;
  const auto checksum = PopBack<uint32_t>(checked);
  if (checksum != MaskCrc32c(Crc32c(checked))) return Damaged("a block's checksum does not match");
  const char compression = block[size];
  block.resize(size);
  if (compression == kUncompressed) return block;
  if (compression != kSnappy) return Damaged("a block is compressed in an unknown way");
  std::optional<std::string> uncompressed = SnappyUncompress(block);
  if (!uncompressed) return Damaged("a compressed block is malformed");
  return *std::move(uncompressed);
}

Status Table::VisitBlock(std::string_view handle, Visitor visit) const {
  RN_ASSIGN_OR_RETURN(const std::string block, ReadBlock(handle));
  std::string_view entries = block;
  if (entries.size() < sizeof(uint32_t)) return Damaged("a block is too short");
  const uint64_t offsets_size = sizeof(uint32_t) * PopBack<uint32_t>(entries);
  if (offsets_size > entries.size()) return Damaged("a block is too short");
  entries.remove_suffix(offsets_size);
  std::string key;
  uint64_t key_bytes = 0;
  while (!entries.empty()) {
    uint64_t shared = 0;
    uint64_t suffix_size = 0;
    uint64_t value_size = 0;
    std::string_view suffix;
    std::string_view value;
    if (!wire::ReadVarint(entries, shared) || !wire::ReadVarint(entries, suffix_size) ||
        !wire::ReadVarint(entries, value_size) || !wire::ReadBytes(entries, suffix_size, suffix) ||
        !wire::ReadBytes(entries, value_size, value) || shared > key.size()) {
      return Damaged("a block has a malformed entry");
    }
    key.resize(shared);
    key += suffix;
    key_bytes += key.size();
    if (key_bytes > kMaxKeyExpansion * block.size()) return Damaged("a block's keys are too long");
    RN_RETURN_IF_ERROR(visit(key, value));
  }
  return OkStatus();
}

Status Table::ForEach(Visitor visit) const {
  for (const Block& block : blocks_) RN_RETURN_IF_ERROR(VisitBlock(block.handle, visit));
  return OkStatus();
}

StatusOr<std::string> Table::Get(std::string_view key) const {
  const auto block = std::ranges::partition_point(
      blocks_, [&](const Block& candidate) { return candidate.key_limit < key; });
  std::optional<std::string> found;
  if (block != blocks_.end()) {
    RN_RETURN_IF_ERROR(VisitBlock(block->handle, [&](std::string_view at, std::string_view value) {
      if (at == key) found = value;
      return OkStatus();
    }));
  }
  if (!found) return Damaged("an entry is missing");
  return *std::move(found);
}

void TableWriter::BlockBuilder::Add(std::string_view key, std::string_view value) {
  wire::AppendFixed(offsets, static_cast<uint32_t>(entries.size()));
  wire::AppendVarint(entries, 0);  // The length of the shared prefix.
  wire::AppendVarint(entries, key.size());
  wire::AppendVarint(entries, value.size());
  entries.append(key).append(value);
}

Status TableWriter::Add(std::string_view key, std::string_view value) {
  RN_REQUIRE(key.size() + value.size() <= std::numeric_limits<int32_t>::max(), "an entry of ",
             value.size(), " bytes is above this checkpoint format's limit of 2 GiB");
  data_.Add(key, value);
  last_key_ = key;
  return data_.entries.size() >= kTargetBlockSize ? FlushData() : OkStatus();
}

Status TableWriter::FlushData() {
  if (data_.entries.empty()) return OkStatus();
  RN_ASSIGN_OR_RETURN(const std::string handle, Write(data_));
  index_.Add(last_key_, handle);
  return OkStatus();
}

StatusOr<std::string> TableWriter::Write(BlockBuilder& block) {
  auto [bytes, offsets] = std::exchange(block, {});
  if (offsets.empty()) wire::AppendFixed(offsets, uint32_t{0});
  bytes += offsets;
  wire::AppendFixed(bytes, static_cast<uint32_t>(offsets.size() / sizeof(uint32_t)));
  std::string handle;
  wire::AppendVarint(handle, size_);
  wire::AppendVarint(handle, bytes.size());
  bytes += kUncompressed;
  wire::AppendFixed(bytes, MaskCrc32c(Crc32c(bytes)));
  RN_RETURN_IF_ERROR(file_.Append(bytes));
  size_ += bytes.size();
  return handle;
}

Status TableWriter::Finish() {
  RN_RETURN_IF_ERROR(FlushData());
  BlockBuilder metadata;
  RN_ASSIGN_OR_RETURN(std::string footer, Write(metadata));
  RN_ASSIGN_OR_RETURN(const std::string index_handle, Write(index_));
  footer += index_handle;
  footer.resize(kFooterSize - sizeof(kMagic));
  wire::AppendFixed(footer, kMagic);
  return file_.Append(footer);
}

}  // namespace runnel
