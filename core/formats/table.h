// The sorted key-value files, in LevelDB's table format, that index and hold checkpoints.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/files.h"
#include "core/base/function_ref.h"
#include "core/base/status.h"

namespace runnel {

// Reads blocks as they are needed, and verifies their checksums: damage is DATA_LOSS. Thread-safe.
class Table {
 public:
  // The views last for the call. An error ends the walk.
  using Visitor = FunctionRef<Status(std::string_view key, std::string_view value)>;

  static StatusOr<Table> Open(const std::string& path);

  Status ForEach(Visitor visit) const;
  // For a key that the file must have: its absence is DATA_LOSS too.
  StatusOr<std::string> Get(std::string_view key) const;

 private:
  struct Block {
    std::string key_limit;  // No key in the block is greater.
    std::string handle;     // Its encoded offset and size.
  };

  Status ReadIndex();
  Status VisitBlock(std::string_view handle, Visitor visit) const;
  StatusOr<std::string> ReadBlock(std::string_view handle) const;
  Status Damaged(std::string_view problem) const;

  std::string path_;
  std::unique_ptr<ReadableFile> file_;
  std::vector<Block> blocks_;
};

// Writes a table, uncompressed, to an empty file. After an error the file is useless.
class TableWriter {
 public:
  explicit TableWriter(WritableFile& file) : file_(file) {}

  // Keys must come in increasing order.
  Status Add(std::string_view key, std::string_view value);
  Status Finish();

 private:
  // Every key is stored whole, so each entry is a point from which a reader can start.
  struct BlockBuilder {
    void Add(std::string_view key, std::string_view value);
    std::string entries;
    std::string offsets;
  };

  Status FlushData();
  // Empties `block`, and returns its handle.
  StatusOr<std::string> Write(BlockBuilder& block);

  WritableFile& file_;
  uint64_t size_ = 0;
  BlockBuilder data_;
  BlockBuilder index_;
  std::string last_key_;
};

}  // namespace runnel
