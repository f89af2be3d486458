// File systems: plug-ins that serve all paths of a URI scheme, such as "mem://models/a".
//
// A plug-in fills tables of functions. Any may be NULL unless it is marked as required; what needs
// a missing one is TF_UNIMPLEMENTED, unless a fallback is named. Functions may be called on several
// threads at once, though only one uses a writable file. Each `status` comes as TF_OK. A missing
// path is TF_NOT_FOUND, and a path of the wrong sort is TF_FAILED_PRECONDITION.

#ifndef TENSORFLOW_C_EXPERIMENTAL_FILESYSTEM_FILESYSTEM_INTERFACE_H_
#define TENSORFLOW_C_EXPERIMENTAL_FILESYSTEM_FILESYSTEM_INTERFACE_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/tf_file_statistics.h"
#include "tensorflow/c/tf_status.h"

#ifdef __cplusplus
extern "C" {
#endif

// ---- Objects. The runtime owns each struct, and the plug-in what it points to. ----

typedef struct TF_RandomAccessFile {
  void* plugin_file;
} TF_RandomAccessFile;

typedef struct TF_WritableFile {
  void* plugin_file;
} TF_WritableFile;

typedef struct TF_ReadOnlyMemoryRegion {
  void* plugin_memory_region;
} TF_ReadOnlyMemoryRegion;

typedef struct TF_Filesystem {
  void* plugin_filesystem;
} TF_Filesystem;

// ---- Transactions and options, which Runnel does not use ----

typedef struct TF_TransactionToken {
  void* token;
  TF_Filesystem* owner;
} TF_TransactionToken;

typedef union TF_Filesystem_Option_Value_Union {
  int64_t int_val;
  double real_val;
  struct {
    char* buf;
    int buf_length;
  } buffer_val;
} TF_Filesystem_Option_Value_Union;

typedef struct TF_Filesystem_Option_Value {
  int type_tag;
  int num_values;
  TF_Filesystem_Option_Value_Union* values;
} TF_Filesystem_Option_Value;

typedef enum TF_Filesystem_Option_Type {
  TF_Filesystem_Option_Type_Int = 0,
  TF_Filesystem_Option_Type_Real,
  TF_Filesystem_Option_Type_Buffer,
  TF_Filesystem_Num_Option_Types
} TF_Filesystem_Option_Type;

typedef struct TF_Filesystem_Option {
  char* name;
  char* description;
  int per_file;
  TF_Filesystem_Option_Value* value;
} TF_Filesystem_Option;

// ---- Tables. In each, `cleanup` is required, and is the last call for its object. ----

typedef struct TF_RandomAccessFileOps {
  void (*cleanup)(TF_RandomAccessFile* file);
  // Returns how many bytes it read, or -1. Fewer than `n` goes with TF_OUT_OF_RANGE.
  int64_t (*read)(const TF_RandomAccessFile* file, uint64_t offset, size_t n, char* buffer,
                  TF_Status* status);
} TF_RandomAccessFileOps;

typedef struct TF_WritableFileOps {
  void (*cleanup)(TF_WritableFile* file);
  // Writes all `n` bytes, or fails.
  void (*append)(const TF_WritableFile* file, const char* buffer, size_t n, TF_Status* status);
  // Never called.
  int64_t (*tell)(const TF_WritableFile* file, TF_Status* status);
  // Only `sync` waits until the bytes are stored. Both fall back on doing nothing.
  void (*flush)(const TF_WritableFile* file, TF_Status* status);
  void (*sync)(const TF_WritableFile* file, TF_Status* status);
  // Called at most once.
  void (*close)(const TF_WritableFile* file, TF_Status* status);
} TF_WritableFileOps;

// All three are required.
typedef struct TF_ReadOnlyMemoryRegionOps {
  void (*cleanup)(TF_ReadOnlyMemoryRegion* region);
  const void* (*data)(const TF_ReadOnlyMemoryRegion* region);
  uint64_t (*length)(const TF_ReadOnlyMemoryRegion* region);
} TF_ReadOnlyMemoryRegionOps;

// Every path has been through `translate_name`. Strings and arrays that are returned come from
// the plug-in's `plugin_memory_allocate`.
typedef struct TF_FilesystemOps {
  // Both are required. A file system that gets registered is never cleaned up.
  void (*init)(TF_Filesystem* filesystem, TF_Status* status);
  void (*cleanup)(TF_Filesystem* filesystem);

  // Each of these four requires the table of its kind of file. Reading falls back on a memory
  // region. A writable file starts empty. Appendable files are never asked for.
  void (*new_random_access_file)(const TF_Filesystem* filesystem, const char* path,
                                 TF_RandomAccessFile* file, TF_Status* status);
  void (*new_writable_file)(const TF_Filesystem* filesystem, const char* path,
                            TF_WritableFile* file, TF_Status* status);
  void (*new_appendable_file)(const TF_Filesystem* filesystem, const char* path,
                              TF_WritableFile* file, TF_Status* status);
  void (*new_read_only_memory_region_from_file)(const TF_Filesystem* filesystem, const char* path,
                                                TF_ReadOnlyMemoryRegion* region, TF_Status* status);

  // TF_ALREADY_EXISTS if the path does.
  void (*create_dir)(const TF_Filesystem* filesystem, const char* path, TF_Status* status);
  // Falls back on `is_directory` and `create_dir`.
  void (*recursively_create_dir)(const TF_Filesystem* filesystem, const char* path,
                                 TF_Status* status);
  void (*delete_file)(const TF_Filesystem* filesystem, const char* path, TF_Status* status);
  // For an empty directory.
  void (*delete_dir)(const TF_Filesystem* filesystem, const char* path, TF_Status* status);
  // Falls back on `get_children` and the two above.
  void (*delete_recursively)(const TF_Filesystem* filesystem, const char* path,
                             uint64_t* undeleted_files, uint64_t* undeleted_dirs,
                             TF_Status* status);
  // Both replace `dst`. Renaming falls back on copying and deleting; copying on reading and
  // writing.
  void (*rename_file)(const TF_Filesystem* filesystem, const char* src, const char* dst,
                      TF_Status* status);
  void (*copy_file)(const TF_Filesystem* filesystem, const char* src, const char* dst,
                    TF_Status* status);

  // Falls back on `stat`.
  void (*path_exists)(const TF_Filesystem* filesystem, const char* path, TF_Status* status);
  // Never called.
  bool (*paths_exist)(const TF_Filesystem* filesystem, char** paths, int num_files,
                      TF_Status** statuses);
  void (*stat)(const TF_Filesystem* filesystem, const char* path, TF_FileStatistics* stats,
               TF_Status* status);
  // Both fall back on `stat`.
  bool (*is_directory)(const TF_Filesystem* filesystem, const char* path, TF_Status* status);
  int64_t (*get_file_size)(const TF_Filesystem* filesystem, const char* path, TF_Status* status);

  // Falls back on the part of the URI after its host, with ".", ".." and repeated slashes resolved.
  char* (*translate_name)(const TF_Filesystem* filesystem, const char* uri);

  // Both return the length of `*entries`, or -1: the names in a directory, and the paths that match
  // a shell pattern. The second falls back on the first.
  int (*get_children)(const TF_Filesystem* filesystem, const char* path, char*** entries,
                      TF_Status* status);
  int (*get_matching_paths)(const TF_Filesystem* filesystem, const char* glob, char*** entries,
                            TF_Status* status);

  // None of the rest is ever called.
  void (*flush_caches)(const TF_Filesystem* filesystem);
  int (*start_transaction)(const TF_Filesystem* filesystem, TF_TransactionToken** token,
                           TF_Status* status);
  int (*end_transaction)(const TF_Filesystem* filesystem, TF_TransactionToken* token,
                         TF_Status* status);
  int (*add_to_transaction)(const TF_Filesystem* filesystem, const char* path,
                            TF_TransactionToken* token, TF_Status* status);
  int (*get_transaction_for_path)(const TF_Filesystem* filesystem, const char* path,
                                  TF_TransactionToken** token, TF_Status* status);
  int (*get_or_start_transaction_for_path)(const TF_Filesystem* filesystem, const char* path,
                                           TF_TransactionToken** token, TF_Status* status);
  char* (*decode_transaction_token)(const TF_Filesystem* filesystem,
                                    const TF_TransactionToken* token);
  void (*get_filesystem_configuration)(const TF_Filesystem* filesystem,
                                       TF_Filesystem_Option** options, int* num_options,
                                       TF_Status* status);
  void (*set_filesystem_configuration)(const TF_Filesystem* filesystem,
                                       const TF_Filesystem_Option* options, int num_options,
                                       TF_Status* status);
  void (*get_filesystem_configuration_option)(const TF_Filesystem* filesystem, const char* key,
                                              TF_Filesystem_Option** option, TF_Status* status);
  void (*set_filesystem_configuration_option)(const TF_Filesystem* filesystem,
                                              const TF_Filesystem_Option* option,
                                              TF_Status* status);
  void (*get_filesystem_configuration_keys)(const TF_Filesystem* filesystem, char** keys,
                                            int* num_keys, TF_Status* status);
} TF_FilesystemOps;

// ---- Versions ----
//
// A table of another ABI is refused. One of another API is accepted with a warning, and functions
// beyond its size count as NULL.
enum {
  TF_RANDOM_ACCESS_FILE_OPS_API = 0,
  TF_RANDOM_ACCESS_FILE_OPS_ABI = 0,
  TF_WRITABLE_FILE_OPS_API = 0,
  TF_WRITABLE_FILE_OPS_ABI = 0,
  TF_READ_ONLY_MEMORY_REGION_OPS_API = 0,
  TF_READ_ONLY_MEMORY_REGION_OPS_ABI = 0,
  TF_FILESYSTEM_OPS_API = 0,
  TF_FILESYSTEM_OPS_ABI = 0
};

#define TF_RANDOM_ACCESS_FILE_OPS_SIZE sizeof(TF_RandomAccessFileOps)
#define TF_WRITABLE_FILE_OPS_SIZE sizeof(TF_WritableFileOps)
#define TF_READ_ONLY_MEMORY_REGION_OPS_SIZE sizeof(TF_ReadOnlyMemoryRegionOps)
#define TF_FILESYSTEM_OPS_SIZE sizeof(TF_FilesystemOps)

// ---- Registration ----

// One scheme. Only the first table is required.
typedef struct TF_FilesystemPluginOps {
  char* scheme;
  int filesystem_ops_abi;
  int filesystem_ops_api;
  size_t filesystem_ops_size;
  TF_FilesystemOps* filesystem_ops;
  int random_access_file_ops_abi;
  int random_access_file_ops_api;
  size_t random_access_file_ops_size;
  TF_RandomAccessFileOps* random_access_file_ops;
  int writable_file_ops_abi;
  int writable_file_ops_api;
  size_t writable_file_ops_size;
  TF_WritableFileOps* writable_file_ops;
  int read_only_memory_region_ops_abi;
  int read_only_memory_region_ops_api;
  size_t read_only_memory_region_ops_size;
  TF_ReadOnlyMemoryRegionOps* read_only_memory_region_ops;
} TF_FilesystemPluginOps;

// Both functions are required. The runtime copies `ops`, and then frees it, and each scheme and
// table in it, with the second.
typedef struct TF_FilesystemPluginInfo {
  size_t num_schemes;
  TF_FilesystemPluginOps* ops;
  void* (*plugin_memory_allocate)(size_t size);
  void (*plugin_memory_free)(void* ptr);
} TF_FilesystemPluginInfo;

// Records the versions and sizes that the plug-in is compiled with. Call it for each scheme.
static inline void TF_SetFilesystemVersionMetadata(TF_FilesystemPluginOps* ops) {
  ops->filesystem_ops_size = TF_FILESYSTEM_OPS_SIZE;
  ops->random_access_file_ops_size = TF_RANDOM_ACCESS_FILE_OPS_SIZE;
  ops->writable_file_ops_size = TF_WRITABLE_FILE_OPS_SIZE;
  ops->read_only_memory_region_ops_size = TF_READ_ONLY_MEMORY_REGION_OPS_SIZE;

  ops->filesystem_ops_abi = TF_FILESYSTEM_OPS_ABI;
  ops->random_access_file_ops_abi = TF_RANDOM_ACCESS_FILE_OPS_ABI;
  ops->writable_file_ops_abi = TF_WRITABLE_FILE_OPS_ABI;
  ops->read_only_memory_region_ops_abi = TF_READ_ONLY_MEMORY_REGION_OPS_ABI;

  ops->filesystem_ops_api = TF_FILESYSTEM_OPS_API;
  ops->random_access_file_ops_api = TF_RANDOM_ACCESS_FILE_OPS_API;
  ops->writable_file_ops_api = TF_WRITABLE_FILE_OPS_API;
  ops->read_only_memory_region_ops_api = TF_READ_ONLY_MEMORY_REGION_OPS_API;
}

// The plug-in defines this, for TF_RegisterFilesystemPlugin to call with a zeroed struct.
void TF_InitPlugin(TF_FilesystemPluginInfo* plugin_info);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // TENSORFLOW_C_EXPERIMENTAL_FILESYSTEM_FILESYSTEM_INTERFACE_H_
