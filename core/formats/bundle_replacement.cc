// Only one file can be replaced atomically, and that is the index. The names of the data files
// follow from the number of shards in the index. So where old and new data would share names, the
// new checkpoint first takes over as a stand-in that has one more shard, which is empty. No index
// then refers to the usual names, and the data can move there.
#include "core/formats/bundle_replacement.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <optional>
#include <thread>
#include <vector>

#include "core/base/file_system.h"
#include "core/base/os/lock_file.h"
#include "core/formats/staged_files.h"

namespace runnel {
namespace {

// Lets one thread of the process replace a checkpoint at a time, so that two saves under one prefix
// do not mix. Unlike a mutex, it is free in a child that was forked while it was held.
class ReplacementLock {
 public:
  ReplacementLock() {
    const pid_t process = getpid();
    while (holder_.exchange(process) == process)
      std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  ~ReplacementLock() { holder_ = 0; }
  ReplacementLock(const ReplacementLock&) = delete;
  ReplacementLock& operator=(const ReplacementLock&) = delete;

 private:
  static constinit inline std::atomic<pid_t> holder_{0};
};

// Keeps other processes from replacing a local checkpoint while `lock` lives.
Status ExcludeOtherProcesses(const std::string& index_path, std::optional<LockFile>& lock) {
  const std::string path = StrCat(index_path, ".new-0");
  RN_ASSIGN_OR_RETURN(const FileSystem* files, FileSystemFor(path));
  if (files != &LocalFileSystem()) return OkStatus();
  const int error_number = lock.emplace(std::string(Uri(path).path)).Acquire();
  if (error_number == 0) return OkStatus();
  return ErrnoStatus(error_number, StrCat("cannot lock '", path, "'"));
}

// Zero if there is no checkpoint that this process could restore.
StatusOr<int32_t> CountShards(const std::string& prefix) {
  const StatusOr<BundleIndex> index = ReadBundleIndex(prefix);
  if (index.ok()) return index->num_shards;
  const Status& error = index.status();
  if (absl::IsNotFound(error) || absl::IsDataLoss(error) || absl::IsUnimplemented(error) ||
      absl::IsPermissionDenied(error)) {
    return 0;
  }
  return error;
}

// Stops at the first file that is missing, since a damaged index can claim billions.
StatusOr<std::vector<std::string>> ExistingShards(const std::string& prefix, int32_t count) {
  std::vector<std::string> paths;
  for (int32_t shard = 0; shard < count; ++shard) {
    std::string path = BundleDataPath(prefix, shard, count);
    RN_ASSIGN_OR_RETURN(const bool exists, LookForPath(path));
    if (!exists) break;
    paths.push_back(std::move(path));
  }
  return paths;
}

Status Rename(const std::string& from, const std::string& to) noexcept {
  return from == to ? OkStatus() : CatchExceptions([&] { return RenameFile(from, to); });
}

// The files of one form of the new checkpoint, and where each has to go. The index is the last.
class Moves {
 public:
  void Add(std::string from, std::string to) { moves_.push_back({std::move(from), std::move(to)}); }

  // The data is on the disk under its new names before the index refers to it. A failure moves the
  // data back.
  Status Run() const noexcept {
    for (size_t done = 0; done < moves_.size(); ++done) {
      const Move& move = moves_[done];
      Status status;
      if (&move == &moves_.back())
        status = CatchExceptions([&] { return SyncDirectoryOf(move.to); });
      if (status.ok()) status = Rename(move.from, move.to);
      if (status.ok()) continue;
      while (done-- > 0) Rename(moves_[done].to, moves_[done].from).IgnoreError();
      return status;
    }
    return OkStatus();
  }

 private:
  struct Move {
    std::string from;
    std::string to;
  };

  std::vector<Move> moves_;
};

// Writes an index for as many shards as there are `files`.
StatusOr<Moves> Stage(const std::string& prefix, BundleIndex& index,
                      std::span<const std::string> files, StagedFiles& staged) {
  index.num_shards = static_cast<int32_t>(files.size());
  Moves moves;
  for (int32_t shard = 0; shard < index.num_shards; ++shard)
    moves.Add(files[shard], BundleDataPath(prefix, shard, index.num_shards));
  const std::string path = BundleIndexPath(prefix);
  RN_ASSIGN_OR_RETURN(std::string written, staged.Write(path, path, [&](WritableFile& file) {
    return WriteBundleIndex(index, file);
  }));
  moves.Add(std::move(written), path);
  return moves;
}

StatusOr<std::vector<std::string>> StageDuplicates(const std::string& name,
                                                   std::span<const std::string> shards,
                                                   StagedFiles& staged) {
  std::vector<std::string> files;
  for (const std::string& shard : shards) {
    RN_ASSIGN_OR_RETURN(files.emplace_back(), staged.Duplicate(name, shard));
  }
  return files;
}

StatusOr<Moves> StageStandIn(const std::string& prefix, BundleIndex& index,
                             std::span<const std::string> shards, StagedFiles& staged) {
  const std::string name = StrCat(prefix, ".data");
  RN_ASSIGN_OR_RETURN(std::vector<std::string> files, StageDuplicates(name, shards, staged));
  RN_ASSIGN_OR_RETURN(files.emplace_back(), staged.Write(name, BundleIndexPath(prefix),
                                                         [](WritableFile&) { return OkStatus(); }));
  return Stage(prefix, index, files, staged);
}

}  // namespace

Status ReplaceBundle(const std::string& prefix, BundleIndex index,
                     std::span<const std::string> shards, ShardSource source) {
  const std::string index_path = BundleIndexPath(prefix);
  std::optional<LockFile> file_lock;
  RN_RETURN_IF_ERROR(ExcludeOtherProcesses(index_path, file_lock));
  const ReplacementLock lock;
  const auto count = static_cast<int32_t>(shards.size());
  RN_ASSIGN_OR_RETURN(const int32_t old_count, CountShards(prefix));
  RN_ASSIGN_OR_RETURN(std::vector<std::string> outdated, ExistingShards(prefix, old_count));
  for (int32_t shard = 0; shard < count; ++shard) {
    const std::string path = BundleDataPath(prefix, shard, count);
    if (IsDirectory(path)) return FailedPrecondition("'", path, "' is a directory");
    const std::string& original =
        outdated.empty() ? path : outdated[std::min<size_t>(shard, outdated.size() - 1)];
    RN_RETURN_IF_ERROR(CopyPermissions(original, shards[shard]));
  }
  StagedFiles staged;

  // An old checkpoint of fewer shards needs the stand-in too: it may be one of those being merged.
  if (old_count == 0 || old_count > count) {
    std::vector<std::string> files(shards.begin(), shards.end());
    if (source == ShardSource::kOtherCheckpoints) {
      RN_ASSIGN_OR_RETURN(files, StageDuplicates(StrCat(prefix, ".data"), shards, staged));
      outdated.insert(outdated.end(), shards.begin(), shards.end());
    }
    RN_ASSIGN_OR_RETURN(const Moves usual, Stage(prefix, index, files, staged));
    RN_RETURN_IF_ERROR(usual.Run());
    RN_RETURN_IF_ERROR(SyncAfterReplacing(index_path));
  } else {
    if (old_count == count) outdated.clear();
    for (int32_t shard = 0; shard <= count; ++shard)
      outdated.push_back(BundleDataPath(prefix, shard, count + 1));
    RN_ASSIGN_OR_RETURN(const Moves usual, Stage(prefix, index, shards, staged));
    RN_ASSIGN_OR_RETURN(const Moves stand_in, StageStandIn(prefix, index, shards, staged));
    RN_RETURN_IF_ERROR(stand_in.Run());
    RN_RETURN_IF_ERROR(SyncAfterReplacing(index_path));
    // The save has succeeded. If the usual names cannot be had, the stand-in stays.
    if (!usual.Run().ok() || !SyncAfterReplacing(index_path).ok()) return OkStatus();
  }
  for (const std::string& path : outdated) DeleteIfPossible(path);
  return OkStatus();
}

}  // namespace runnel
