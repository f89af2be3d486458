// The files, clocks and threads of env.h.
#include "tensorflow/c/env.h"

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <memory>
#include <optional>

#include "c/boundary.h"
#include "core/base/file_system.h"
#include "core/base/os/process.h"
#include "core/base/os/thread.h"

struct TF_StringStream {
  std::vector<std::string> strings;
  size_t next = 0;
};

struct TF_WritableFileHandle {
  std::unique_ptr<runnel::WritableFile> file;
};

struct TF_Thread {
  void (*work)(void*);
  void* argument;
  std::optional<runnel::OsThread> running;
};

namespace runnel::c {
namespace {

// Calls body(file_system, path).
template <typename Body>
void WithPath(const char* name, FileUse use, TF_Status* status, const Body& body) {
  Guard(status, [&]() -> Status {
    const std::string path(Text(name, "the path"));
    RN_ASSIGN_OR_RETURN(FileSystem * files, FileSystemFor(path, use));
    return body(*files, path);
  });
}

std::string TempDirectory() {
  for (const char* variable : {"TEST_TMPDIR", "TMPDIR", "TMP"}) {
    const char* directory = std::getenv(variable);
    if (directory != nullptr && IsDirectory(directory)) return JoinPath(directory, "");
  }
  return "/tmp/";
}

void* RunThread(void* argument) {
  const auto* thread = static_cast<const TF_Thread*>(argument);
  thread->work(thread->argument);
  return nullptr;
}

}  // namespace

extern "C" {

bool TF_StringStreamNext(TF_StringStream* list, const char** result) {
  if (result == nullptr) return false;
  const bool has_more = list != nullptr && list->next < list->strings.size();
  *result = has_more ? list->strings[list->next++].c_str() : nullptr;
  return has_more;
}

void TF_StringStreamDone(TF_StringStream* list) { delete list; }

void TF_CreateDir(const char* dirname, TF_Status* status) {
  WithPath(dirname, FileUse::kWrite, status,
           [](FileSystem& files, const std::string& path) { return files.CreateDirectory(path); });
}

void TF_DeleteDir(const char* dirname, TF_Status* status) {
  Guard(status, [&] { return DeleteEmptyDirectory(std::string(Text(dirname, "dirname"))); });
}

void TF_DeleteFile(const char* filename, TF_Status* status) {
  Guard(status, [&] { return DeleteFile(std::string(Text(filename, "filename"))); });
}

void TF_DeleteRecursively(const char* dirname, int64_t* undeleted_file_count,
                          int64_t* undeleted_dir_count, TF_Status* status) {
  Undeleted undeleted;
  WithPath(dirname, FileUse::kWrite, status, [&](FileSystem& files, const std::string& path) {
    return files.DeleteRecursively(path, undeleted);
  });
  if (undeleted_file_count != nullptr)
    *undeleted_file_count = static_cast<int64_t>(undeleted.files);
  if (undeleted_dir_count != nullptr)
    *undeleted_dir_count = static_cast<int64_t>(undeleted.directories);
}

void TF_FileStat(const char* filename, TF_FileStatistics* stats, TF_Status* status) {
  WithPath(filename, FileUse::kRead, status,
           [&](FileSystem& files, const std::string& path) -> Status {
             RN_ASSIGN_OR_RETURN(const FileInfo info, files.Stat(path));
             Required(stats, "stats") = {static_cast<int64_t>(info.size), info.modified_nanos,
                                         info.is_directory};
             return OkStatus();
           });
}

TF_StringStream* TF_GetChildren(const char* filename, TF_Status* status) {
  TF_StringStream* list = nullptr;
  WithPath(filename, FileUse::kRead, status,
           [&](FileSystem& files, const std::string& path) -> Status {
             RN_ASSIGN_OR_RETURN(std::vector<std::string> names, files.Children(path));
             list = new TF_StringStream{std::move(names)};
             return OkStatus();
           });
  return list;
}

TF_StringStream* TF_GetLocalTempDirectories() {
  return GuardOrNull<TF_StringStream>(nullptr,
                                      [] { return new TF_StringStream{{TempDirectory()}}; });
}

char* TF_GetTempFileName(const char* extension) {
  static constinit std::atomic<uint64_t> count = 0;
  return GuardOrNull<char>(nullptr, [&] {
    const std::string_view ending = Text(extension, "extension");
    return MallocCopy(StrCat(TempDirectory(), "runnel-", ProcessId(), "-", TF_NowNanos(), "-",
                             count++, ending.empty() || ending.starts_with('.') ? "" : ".",
                             ending));
  });
}

void TF_NewWritableFile(const char* filename, TF_WritableFileHandle** handle, TF_Status* status) {
  Guard(status, [&]() -> Status {
    Required(handle, "handle") = nullptr;
    RN_ASSIGN_OR_RETURN(auto file, WritableFile::Create(std::string(Text(filename, "filename"))));
    *handle = new TF_WritableFileHandle{std::move(file)};
    return OkStatus();
  });
}

void TF_AppendWritableFile(TF_WritableFileHandle* handle, const char* data, size_t length,
                           TF_Status* status) {
  Guard(status,
        [&] { return Required(handle, "handle").file->Append(Bytes(data, length, "data")); });
}

void TF_FlushWritableFile(TF_WritableFileHandle* handle, TF_Status* status) {
  Guard(status, [&] { return Required(handle, "handle").file->Flush(); });
}

void TF_SyncWritableFile(TF_WritableFileHandle* handle, TF_Status* status) {
  Guard(status, [&] { return Required(handle, "handle").file->Sync(); });
}

void TF_CloseWritableFile(TF_WritableFileHandle* handle, TF_Status* status) {
  const std::unique_ptr<TF_WritableFileHandle> owner(handle);
  Guard(status, [&] { return Required(handle, "handle").file->Close(); });
}

uint64_t TF_NowNanos() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

uint64_t TF_NowMicros() { return TF_NowNanos() / 1'000; }
uint64_t TF_NowSeconds() { return TF_NowNanos() / 1'000'000'000; }

void TF_DefaultThreadOptions(TF_ThreadOptions* options) {
  if (options != nullptr) *options = {.numa_node = -1};
}

TF_Thread* TF_StartThread(const TF_ThreadOptions* options, const char* thread_name,
                          void (*work_func)(void*), void* param) {
  if (work_func == nullptr) return nullptr;
  std::unique_ptr<TF_Thread> thread(new (std::nothrow) TF_Thread{work_func, param});
  if (thread == nullptr) return nullptr;
  const TF_ThreadOptions given = options != nullptr ? *options : TF_ThreadOptions{};
  thread->running = OsThread::Start(
      RunThread, thread.get(), {.stack_size = given.stack_size, .guard_size = given.guard_size});
  if (!thread->running) return nullptr;
  if (thread_name != nullptr) thread->running->SetName(thread_name);
  return thread.release();
}

void TF_JoinThread(TF_Thread* thread) {
  if (thread != nullptr) thread->running->Join();
  delete thread;
}

}  // extern "C"
}  // namespace runnel::c
