// A file system in the process's memory, for URIs such as mem:///models/a. It supplies only the
// basic operations, and leaves the rest to the runtime's fallbacks.
// Load it with TF_RegisterFilesystemPlugin.
#define _POSIX_C_SOURCE 200809L  // NOLINT(bugprone-reserved-identifier): asks for strdup.

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "tensorflow/c/experimental/filesystem/filesystem_interface.h"

// A file or a directory. It lives while it is listed or open.
typedef struct Entry {
  struct Entry* next;
  char* path;
  bool is_directory;
  char* data;
  size_t size;
  int references;
} Entry;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;  // For all entries.
static Entry root = {.path = "/", .is_directory = true};   // It heads the list.

// ---- With the mutex held ----

static Entry* FindPrefix(const char* path, size_t length, TF_Status* status) {
  for (Entry* entry = &root; entry != NULL; entry = entry->next) {
    if (strlen(entry->path) == length && memcmp(entry->path, path, length) == 0) return entry;
  }
  if (status != NULL) TF_SetStatus(status, TF_NOT_FOUND, "no such file or directory");
  return NULL;
}

static Entry* OfKind(Entry* entry, bool is_directory, TF_Status* status) {
  if (entry == NULL || entry->is_directory == is_directory) return entry;
  TF_SetStatus(status, TF_FAILED_PRECONDITION, is_directory ? "not a directory" : "is a directory");
  return NULL;
}

static Entry* Find(const char* path, TF_Status* status) {
  return FindPrefix(path, strlen(path), status);
}

static Entry* ParentOf(const char* path, TF_Status* status) {
  const char* slash = strrchr(path, '/');
  return slash == NULL || slash == path ? &root : FindPrefix(path, slash - path, status);
}

static Entry* Add(const char* path, bool is_directory, TF_Status* status) {
  if (OfKind(ParentOf(path, status), true, status) == NULL) return NULL;
  Entry* entry = malloc(sizeof *entry);
  *entry = (Entry){
      .next = root.next, .path = strdup(path), .is_directory = is_directory, .references = 1};
  return root.next = entry;
}

static void Release(Entry* entry) {
  if (--entry->references > 0) return;
  free(entry->path);
  free(entry->data);
  free(entry);
}

static void Remove(Entry* entry) {
  Entry** link = &root.next;
  while (*link != entry) link = &(*link)->next;
  *link = entry->next;
  Release(entry);
}

// Counts a directory's entries, and copies their names if `names` is not null.
static int ListChildren(const Entry* directory, char** names) {
  int count = 0;
  for (const Entry* entry = root.next; entry != NULL; entry = entry->next) {
    if (ParentOf(entry->path, NULL) != directory) continue;
    if (names != NULL) names[count] = strdup(strrchr(entry->path, '/') + 1);
    ++count;
  }
  return count;
}

// ---- Open files ----

static void CloseEntry(Entry* entry) {
  pthread_mutex_lock(&mutex);
  Release(entry);
  pthread_mutex_unlock(&mutex);
}

static void CleanUpReader(TF_RandomAccessFile* file) { CloseEntry(file->plugin_file); }
static void CleanUpWriter(TF_WritableFile* file) { CloseEntry(file->plugin_file); }

static int64_t Read(const TF_RandomAccessFile* file, uint64_t offset, size_t n, char* buffer,
                    TF_Status* status) {
  const Entry* entry = file->plugin_file;
  pthread_mutex_lock(&mutex);
  const size_t left = offset < entry->size ? entry->size - offset : 0;
  const size_t count = n < left ? n : left;
  if (count > 0) memcpy(buffer, entry->data + offset, count);
  pthread_mutex_unlock(&mutex);
  if (count < n) TF_SetStatus(status, TF_OUT_OF_RANGE, "end of file");
  return (int64_t)count;
}

static void Append(const TF_WritableFile* file, const char* buffer, size_t n, TF_Status* status) {
  Entry* entry = file->plugin_file;
  pthread_mutex_lock(&mutex);
  char* grown = realloc(entry->data, entry->size + n + 1);
  if (grown != NULL) {
    memcpy(grown + entry->size, buffer, n);
    entry->data = grown;
    entry->size += n;
  } else {
    TF_SetStatus(status, TF_RESOURCE_EXHAUSTED, "out of memory");
  }
  pthread_mutex_unlock(&mutex);
}

static void Close(const TF_WritableFile* file, TF_Status* status) {
  (void)file;
  TF_SetStatus(status, TF_OK, "");
}

// ---- Paths ----

static void Init(TF_Filesystem* files, TF_Status* status) {
  files->plugin_filesystem = &root;
  TF_SetStatus(status, TF_OK, "");
}

static void CleanUp(TF_Filesystem* files) { files->plugin_filesystem = NULL; }

static void OpenReader(const TF_Filesystem* files, const char* path, TF_RandomAccessFile* file,
                       TF_Status* status) {
  (void)files;
  pthread_mutex_lock(&mutex);
  Entry* entry = file->plugin_file = OfKind(Find(path, status), false, status);
  if (entry != NULL) ++entry->references;
  pthread_mutex_unlock(&mutex);
}

static void OpenWriter(const TF_Filesystem* files, const char* path, TF_WritableFile* file,
                       TF_Status* status) {
  (void)files;
  pthread_mutex_lock(&mutex);
  Entry* old = OfKind(Find(path, NULL), false, status);
  if (old != NULL) Remove(old);
  Entry* entry = file->plugin_file = TF_GetCode(status) == TF_OK ? Add(path, false, status) : NULL;
  if (entry != NULL) ++entry->references;
  pthread_mutex_unlock(&mutex);
}

static void CreateDirectory(const TF_Filesystem* files, const char* path, TF_Status* status) {
  (void)files;
  pthread_mutex_lock(&mutex);
  if (Find(path, NULL) == NULL) {
    Add(path, true, status);
  } else {
    TF_SetStatus(status, TF_ALREADY_EXISTS, "it exists");
  }
  pthread_mutex_unlock(&mutex);
}

static void Delete(const char* path, bool is_directory, TF_Status* status) {
  pthread_mutex_lock(&mutex);
  Entry* entry = OfKind(Find(path, status), is_directory, status);
  if (entry == &root || (entry != NULL && ListChildren(entry, NULL) > 0)) {
    TF_SetStatus(status, TF_FAILED_PRECONDITION, "the directory is in use");
  } else if (entry != NULL) {
    Remove(entry);
  }
  pthread_mutex_unlock(&mutex);
}

static void DeleteFile(const TF_Filesystem* files, const char* path, TF_Status* status) {
  (void)files;
  Delete(path, false, status);
}

static void DeleteDirectory(const TF_Filesystem* files, const char* path, TF_Status* status) {
  (void)files;
  Delete(path, true, status);
}

static void Stat(const TF_Filesystem* files, const char* path, TF_FileStatistics* stats,
                 TF_Status* status) {
  (void)files;
  pthread_mutex_lock(&mutex);
  const Entry* entry = Find(path, status);
  if (entry != NULL)
    *stats =
        (TF_FileStatistics){.length = (int64_t)entry->size, .is_directory = entry->is_directory};
  pthread_mutex_unlock(&mutex);
}

static void PathExists(const TF_Filesystem* files, const char* path, TF_Status* status) {
  TF_FileStatistics unused;
  Stat(files, path, &unused, status);
}

static int GetChildren(const TF_Filesystem* files, const char* path, char*** names,
                       TF_Status* status) {
  (void)files;
  int count = -1;
  pthread_mutex_lock(&mutex);
  const Entry* directory = OfKind(Find(path, status), true, status);
  if (directory != NULL) {
    *names = (char**)calloc(ListChildren(directory, NULL) + 1, sizeof(char*));
    count = ListChildren(directory, *names);
  }
  pthread_mutex_unlock(&mutex);
  return count;
}

// ---- Registration. The runtime frees all that it is given. ----

static void* Copy(const void* table, size_t size) { return memcpy(malloc(size), table, size); }

void TF_InitPlugin(TF_FilesystemPluginInfo* plugin_info) {
  static const TF_RandomAccessFileOps kReading = {.cleanup = CleanUpReader, .read = Read};
  static const TF_WritableFileOps kWriting = {
      .cleanup = CleanUpWriter, .append = Append, .close = Close};
  static const TF_FilesystemOps kPaths = {
      .init = Init,
      .cleanup = CleanUp,
      .new_random_access_file = OpenReader,
      .new_writable_file = OpenWriter,
      .create_dir = CreateDirectory,
      .delete_file = DeleteFile,
      .delete_dir = DeleteDirectory,
      .path_exists = PathExists,
      .stat = Stat,
      .get_children = GetChildren,
  };
  TF_FilesystemPluginOps scheme = {
      .scheme = strdup("mem"),
      .filesystem_ops = Copy(&kPaths, sizeof kPaths),
      .random_access_file_ops = Copy(&kReading, sizeof kReading),
      .writable_file_ops = Copy(&kWriting, sizeof kWriting),
  };
  TF_SetFilesystemVersionMetadata(&scheme);
  plugin_info->num_schemes = 1;
  plugin_info->ops = Copy(&scheme, sizeof scheme);
  plugin_info->plugin_memory_allocate = malloc;
  plugin_info->plugin_memory_free = free;
}
