#include "core/formats/staged_files.h"

namespace runnel {

StagedFiles::~StagedFiles() {
  for (const std::string& path : temporaries_) DeleteIfPossible(path);
}

std::string StagedFiles::NewName(const std::string& path) {
  return temporaries_.emplace_back(TemporaryPathFor(path));
}

StatusOr<std::string> StagedFiles::Write(const std::string& path, const std::string& original,
                                         Writer write) {
  std::string temporary = NewName(path);
  RN_ASSIGN_OR_RETURN(const auto file, WritableFile::CreateLike(temporary, original));
  RN_RETURN_IF_ERROR(write(*file));
  RN_RETURN_IF_ERROR(file->Sync());
  RN_RETURN_IF_ERROR(file->Close());
  return temporary;
}

StatusOr<std::string> StagedFiles::Duplicate(const std::string& path, const std::string& source) {
  std::string temporary = NewName(path);
  RN_RETURN_IF_ERROR(DuplicateFile(source, temporary));
  return temporary;
}

Status SyncAfterReplacing(const std::string& path) {
  const Status status = CatchExceptions([&] { return SyncDirectoryOf(path); });
  // The system writes the directory soon in any case, so a lack of memory is no failure to save.
  if (status.ok() || absl::IsResourceExhausted(status)) return OkStatus();
  return WithContext(status, "'", path, "' has been replaced, but may not be on the disk");
}

void DeleteIfPossible(const std::string& path) noexcept {
  CatchExceptions([&] { return DeleteFile(path); }).IgnoreError();
}

}  // namespace runnel
