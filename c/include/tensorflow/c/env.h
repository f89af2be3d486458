// Files, clocks, threads and shared libraries, for plug-ins. A path is local, or a URI that a
// registered file system serves; any other scheme is TF_UNIMPLEMENTED.

#ifndef TENSORFLOW_C_ENV_H_
#define TENSORFLOW_C_ENV_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_file_statistics.h"
#include "tensorflow/c/tf_status.h"

#ifdef __cplusplus
extern "C" {
#endif

// ---- Lists of strings ----

typedef struct TF_StringStream TF_StringStream;

// Gives the next string, valid as long as the list; at the end, returns false.
TF_CAPI_EXPORT extern bool TF_StringStreamNext(TF_StringStream* list, const char** result);
// Deletes the list.
TF_CAPI_EXPORT extern void TF_StringStreamDone(TF_StringStream* list);

// ---- Files and directories ----

// The parent must exist. TF_ALREADY_EXISTS if the path does too.
TF_CAPI_EXPORT extern void TF_CreateDir(const char* dirname, TF_Status* status);
// The directory must be empty.
TF_CAPI_EXPORT extern void TF_DeleteDir(const char* dirname, TF_Status* status);
TF_CAPI_EXPORT extern void TF_DeleteFile(const char* filename, TF_Status* status);

// Deletes all that it can, counts the rest, and reports the first error. Follows no links.
TF_CAPI_EXPORT extern void TF_DeleteRecursively(const char* dirname, int64_t* undeleted_file_count,
                                                int64_t* undeleted_dir_count, TF_Status* status);

TF_CAPI_EXPORT extern void TF_FileStat(const char* filename, TF_FileStatistics* stats,
                                       TF_Status* status);

// The names in a directory, in no particular order.
TF_CAPI_EXPORT extern TF_StringStream* TF_GetChildren(const char* filename, TF_Status* status);

// The first that exists of $TEST_TMPDIR, $TMPDIR, $TMP and /tmp, with a slash at its end.
TF_CAPI_EXPORT extern TF_StringStream* TF_GetLocalTempDirectories(void);
// A new name in that directory, which ends in `extension`. The caller passes it to free().
TF_CAPI_EXPORT extern char* TF_GetTempFileName(const char* extension);

typedef struct TF_WritableFileHandle TF_WritableFileHandle;

// Creates the file, or empties it.
TF_CAPI_EXPORT extern void TF_NewWritableFile(const char* filename, TF_WritableFileHandle** handle,
                                              TF_Status* status);
TF_CAPI_EXPORT extern void TF_AppendWritableFile(TF_WritableFileHandle* handle, const char* data,
                                                 size_t length, TF_Status* status);
// Flushing passes buffered bytes on; syncing also waits until they are stored.
TF_CAPI_EXPORT extern void TF_FlushWritableFile(TF_WritableFileHandle* handle, TF_Status* status);
TF_CAPI_EXPORT extern void TF_SyncWritableFile(TF_WritableFileHandle* handle, TF_Status* status);
// Deletes the handle whatever the outcome.
TF_CAPI_EXPORT extern void TF_CloseWritableFile(TF_WritableFileHandle* handle, TF_Status* status);

// ---- The time since the Unix epoch ----

TF_CAPI_EXPORT extern uint64_t TF_NowNanos(void);
TF_CAPI_EXPORT extern uint64_t TF_NowMicros(void);
TF_CAPI_EXPORT extern uint64_t TF_NowSeconds(void);

// ---- Threads ----

typedef struct TF_Thread TF_Thread;

// Sizes are in bytes, and 0 is the system's default.
typedef struct TF_ThreadOptions {
  size_t stack_size;
  size_t guard_size;
  int numa_node;  // Ignored.
} TF_ThreadOptions;

TF_CAPI_EXPORT extern void TF_DefaultThreadOptions(TF_ThreadOptions* options);

// Runs work_func(param) on a new thread. NULL if none can be started.
TF_CAPI_EXPORT extern TF_Thread* TF_StartThread(const TF_ThreadOptions* options,
                                                const char* thread_name, void (*work_func)(void*),
                                                void* param);
// Waits for the thread's end, and deletes the handle.
TF_CAPI_EXPORT extern void TF_JoinThread(TF_Thread* thread);

// ---- Shared libraries. Failures are TF_NOT_FOUND. ----

TF_CAPI_EXPORT extern void* TF_LoadSharedLibrary(const char* library_filename, TF_Status* status);
TF_CAPI_EXPORT extern void* TF_GetSymbolFromLibrary(void* handle, const char* symbol_name,
                                                    TF_Status* status);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // TENSORFLOW_C_ENV_H_
