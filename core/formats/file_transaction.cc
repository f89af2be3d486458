// Writes beside the destinations, then renames.
#include "core/formats/file_transaction.h"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdint>

namespace runnel {
namespace {

std::string UniqueSuffix() {
  static constinit std::atomic<uint64_t> count{0};
  const int64_t time = std::chrono::system_clock::now().time_since_epoch().count();
  return StrCat(time, getpid(), count++);
}

}  // namespace

FileTransaction::FileTransaction() : suffix_(UniqueSuffix()) {}

FileTransaction::~FileTransaction() {
  for (const std::string& path : temporaries_) {
    CatchExceptions([&] { return DeleteFile(path); }).IgnoreError();
  }
}

Status FileTransaction::Write(const std::string& path, FunctionRef<Status(WritableFile&)> write) {
  const std::string& temporary = temporaries_.emplace_back(StrCat(path, ".new-", suffix_));
  RN_ASSIGN_OR_RETURN(const auto file, WritableFile::Create(temporary));
  RN_RETURN_IF_ERROR(write(*file));
  RN_RETURN_IF_ERROR(file->Sync());
  RN_RETURN_IF_ERROR(file->Close());
  Move(temporary, path);
  return OkStatus();
}

void FileTransaction::Move(const std::string& from, const std::string& to) {
  if (from != to) moves_.push_back({from, to});
}

Status FileTransaction::Commit() {
  // All but the last move must be undoable, so the files that they replace are set aside.
  std::vector<Rename> renames;
  std::vector<std::string> replaced;
  for (const Rename& move : moves_) {
    if (IsDirectory(move.to)) return FailedPrecondition("'", move.to, "' is a directory");
    RN_ASSIGN_OR_RETURN(const bool exists, LookForPath(move.to));
    if (exists && &move != &moves_.back()) {
      renames.push_back({move.to, replaced.emplace_back(StrCat(move.to, ".old-", suffix_))});
    }
    renames.push_back(move);
  }
  const auto rename = [](const std::string& from, const std::string& to) {
    return CatchExceptions([&] { return RenameFile(from, to); });
  };
  for (size_t done = 0; done < renames.size(); ++done) {
    Status status = rename(renames[done].from, renames[done].to);
    if (status.ok()) continue;
    while (done-- > 0) rename(renames[done].to, renames[done].from).IgnoreError();
    return status;
  }
  temporaries_ = std::move(replaced);
  return OkStatus();
}

}  // namespace runnel
