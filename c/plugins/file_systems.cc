// A plug-in's tables of functions as a FileSystem.
#include <algorithm>
#include <memory>
#include <ranges>

#include "c/plugins/callbacks.h"
#include "c/plugins/entry_points.h"
#include "core/base/file_system.h"
#include "core/base/log.h"

namespace runnel::c {
namespace {

using FreeFunction = void (*)(void*);

// Copies of one scheme's tables, with nulls for what the plug-in lacks.
struct Tables {
  TF_FilesystemOps paths{};
  TF_RandomAccessFileOps reading{};
  TF_WritableFileOps writing{};
  TF_ReadOnlyMemoryRegionOps regions{};
};

template <typename Table>
Status CopyTable(const char* name, const Table* given, int abi, int api, size_t size, Table& copy) {
  constexpr int kVersion = 0;  // Of all four ABIs and APIs.
  if (given == nullptr) return OkStatus();
  if (abi != kVersion)
    return FailedPrecondition("its ", name, " has the ABI ", abi, ", but this library has ",
                              kVersion);
  if (api != kVersion)
    Log(LogLevel::kWarning, "a plug-in's ", name, " has the API ", api, ", but this library has ",
        kVersion);
  std::memcpy(&copy, given, std::min(size, sizeof(Table)) / sizeof(void*) * sizeof(void*));
  return CheckFieldsAreSet(name, {RN_REQUIRED_FIELD(copy, cleanup)});
}

StatusOr<Tables> CopyTables(const TF_FilesystemPluginOps& ops) {
  RN_RETURN_IF_ERROR(
      CheckFieldsAreSet("TF_FilesystemPluginOps",
                        {RN_REQUIRED_FIELD(ops, scheme), RN_REQUIRED_FIELD(ops, filesystem_ops)}));
  Tables tables;
  RN_RETURN_IF_ERROR(CopyTable("TF_FilesystemOps", ops.filesystem_ops, ops.filesystem_ops_abi,
                               ops.filesystem_ops_api, ops.filesystem_ops_size, tables.paths));
  RN_RETURN_IF_ERROR(CopyTable("TF_RandomAccessFileOps", ops.random_access_file_ops,
                               ops.random_access_file_ops_abi, ops.random_access_file_ops_api,
                               ops.random_access_file_ops_size, tables.reading));
  RN_RETURN_IF_ERROR(CopyTable("TF_WritableFileOps", ops.writable_file_ops,
                               ops.writable_file_ops_abi, ops.writable_file_ops_api,
                               ops.writable_file_ops_size, tables.writing));
  RN_RETURN_IF_ERROR(CopyTable("TF_ReadOnlyMemoryRegionOps", ops.read_only_memory_region_ops,
                               ops.read_only_memory_region_ops_abi,
                               ops.read_only_memory_region_ops_api,
                               ops.read_only_memory_region_ops_size, tables.regions));

  const TF_FilesystemOps& paths = tables.paths;
  RN_RETURN_IF_ERROR(CheckFieldsAreSet("TF_FilesystemOps", {RN_REQUIRED_FIELD(paths, init)}));
  const bool writes = paths.new_writable_file != nullptr || paths.new_appendable_file != nullptr;
  const bool maps = paths.new_read_only_memory_region_from_file != nullptr;
  RN_RETURN_IF_ERROR(CheckFieldsAreSet(
      "TF_FilesystemPluginOps",
      {{"random_access_file_ops",
        paths.new_random_access_file == nullptr || ops.random_access_file_ops != nullptr},
       {"writable_file_ops", !writes || ops.writable_file_ops != nullptr},
       {"read_only_memory_region_ops", !maps || ops.read_only_memory_region_ops != nullptr}}));
  if (ops.read_only_memory_region_ops != nullptr) {
    RN_RETURN_IF_ERROR(CheckFieldsAreSet(
        "TF_ReadOnlyMemoryRegionOps",
        {RN_REQUIRED_FIELD(tables.regions, data), RN_REQUIRED_FIELD(tables.regions, length)}));
  }
  return tables;
}

// Resolves ".", ".." and repeated slashes in a URI's path, which is absolute or empty.
std::string CleanPath(std::string_view path) {
  std::vector<std::string_view> parts;
  for (const auto range : std::views::split(path, '/')) {
    const std::string_view part(range.begin(), range.end());
    if (part == "..") {
      if (!parts.empty()) parts.pop_back();
    } else if (!part.empty() && part != ".") {
      parts.push_back(part);
    }
  }
  return StrCat("/", StrJoin(parts, "/"));
}

Status Failure(const Status& status, const char* action, const std::string& path) {
  return status.ok() ? status : WithContext(status, "cannot ", action, " '", path, "'");
}

// The plug-in's object for an open file, which is cleaned up if opening it succeeded.
template <typename Object, typename Table>
struct OpenObject {
  OpenObject(const Table& table, std::string path) : table(table), path(std::move(path)) {}
  ~OpenObject() {
    if (is_open) table.cleanup(&object);
  }
  OpenObject(const OpenObject&) = delete;
  OpenObject& operator=(const OpenObject&) = delete;

  Status Opened(const Status& status) {
    is_open = status.ok();
    return Failure(status, "open", path);
  }

  const Table& table;
  const std::string path;
  Object object{};
  bool is_open = false;
};

Status EndsTooSoon(const std::string& path, uint64_t offset, size_t length) {
  return OutOfRange("'", path, "' ends before the ", length, " bytes at offset ", offset,
                    "; it may be truncated");
}

struct RandomAccessFile final : ReadableFile,
                                OpenObject<TF_RandomAccessFile, TF_RandomAccessFileOps> {
  using OpenObject::OpenObject;

  uint64_t size() const override { return known_size; }

  Status Read(uint64_t offset, size_t length, void* out) const override {
    if (length == 0) return OkStatus();
    TF_Status status;
    const int64_t count = table.read(&object, offset, length, static_cast<char*>(out), &status);
    if (!status.value.ok() && !absl::IsOutOfRange(status.value))
      return Failure(status.value, "read", path);
    return std::cmp_equal(count, length) ? OkStatus() : EndsTooSoon(path, offset, length);
  }

  uint64_t known_size = 0;
};

struct MemoryRegion final : ReadableFile,
                            OpenObject<TF_ReadOnlyMemoryRegion, TF_ReadOnlyMemoryRegionOps> {
  using OpenObject::OpenObject;

  uint64_t size() const override { return table.length(&object); }

  Status Read(uint64_t offset, size_t length, void* out) const override {
    if (offset > size() || length > size() - offset) return EndsTooSoon(path, offset, length);
    if (length > 0)
      std::memcpy(out, static_cast<const char*>(table.data(&object)) + offset, length);
    return OkStatus();
  }
};

struct PluginWritableFile final : WritableFile, OpenObject<TF_WritableFile, TF_WritableFileOps> {
  using OpenObject::OpenObject;
  ~PluginWritableFile() override {
    if (is_open && !is_closed && table.close != nullptr)
      CallWithStatus(table.close, &object).IgnoreError();
  }

  Status Append(std::string_view bytes) override {
    return bytes.empty() ? OkStatus() : Call("write", table.append, bytes.data(), bytes.size());
  }
  Status Flush() override { return Call("flush", table.flush); }
  Status Sync() override { return Call("flush", table.sync); }
  Status Close() override {
    Status status = Call("close", table.close);
    is_closed = true;
    return status;
  }

  template <typename Function, typename... Arguments>
  Status Call(const char* action, Function* function, Arguments... arguments) {
    if (is_closed) return FailedPrecondition("'", path, "' is closed");
    if (function == nullptr) return OkStatus();
    return Failure(CallWithStatus(function, &object, arguments...), action, path);
  }

  bool is_closed = false;
};

class PluginFileSystem final : public FileSystem {
 public:
  PluginFileSystem(const Tables& tables, FreeFunction free) : tables_(tables), free_(free) {}
  ~PluginFileSystem() override {
    if (is_initialized_) ops().cleanup(&object_);
  }

  Status Init() {
    RN_RETURN_IF_ERROR(CallWithStatus(ops().init, &object_));
    is_initialized_ = true;
    return OkStatus();
  }

  StatusOr<std::unique_ptr<ReadableFile>> Open(const std::string& path) override {
    if (ops().new_random_access_file != nullptr && tables_.reading.read != nullptr) {
      auto file = std::make_unique<RandomAccessFile>(tables_.reading, path);
      RN_RETURN_IF_ERROR(file->Opened(Call(ops().new_random_access_file, path, &file->object)));
      RN_ASSIGN_OR_RETURN(file->known_size, SizeOf(path));
      return file;
    }
    if (ops().new_read_only_memory_region_from_file == nullptr) return FileSystem::Open(path);
    auto region = std::make_unique<MemoryRegion>(tables_.regions, path);
    RN_RETURN_IF_ERROR(
        region->Opened(Call(ops().new_read_only_memory_region_from_file, path, &region->object)));
    return region;
  }

  StatusOr<std::unique_ptr<WritableFile>> Create(const std::string& path) override {
    if (ops().new_writable_file == nullptr || tables_.writing.append == nullptr)
      return FileSystem::Create(path);
    auto file = std::make_unique<PluginWritableFile>(tables_.writing, path);
    RN_RETURN_IF_ERROR(file->Opened(Call(ops().new_writable_file, path, &file->object)));
    return file;
  }

  StatusOr<FileInfo> Stat(const std::string& path) override {
    if (ops().stat == nullptr) return FileSystem::Stat(path);
    TF_FileStatistics stats{};
    RN_RETURN_IF_ERROR(Failure(Call(ops().stat, path, &stats), "inspect", path));
    return FileInfo{static_cast<uint64_t>(std::max<int64_t>(stats.length, 0)), stats.mtime_nsec,
                    stats.is_directory};
  }

  StatusOr<std::vector<std::string>> Children(const std::string& path) override {
    return ops().get_children != nullptr ? List(ops().get_children, path)
                                         : FileSystem::Children(path);
  }

  Status CreateDirectory(const std::string& path) override {
    if (ops().create_dir == nullptr) return FileSystem::CreateDirectory(path);
    return Failure(Call(ops().create_dir, path), "create the directory", path);
  }

  Status CreateDirectories(const std::string& path) override {
    if (ops().recursively_create_dir == nullptr) return FileSystem::CreateDirectories(path);
    return Failure(Call(ops().recursively_create_dir, path), "create the directory", path);
  }

  Status DeleteFile(const std::string& path) override {
    if (ops().delete_file == nullptr) return FileSystem::DeleteFile(path);
    return Failure(Call(ops().delete_file, path), "delete", path);
  }

  Status DeleteEmptyDirectory(const std::string& path) override {
    if (ops().delete_dir == nullptr) return FileSystem::DeleteEmptyDirectory(path);
    return Failure(Call(ops().delete_dir, path), "delete the directory", path);
  }

  Status DeleteRecursively(const std::string& path, Undeleted& undeleted) override {
    if (ops().delete_recursively == nullptr) return FileSystem::DeleteRecursively(path, undeleted);
    return Failure(Call(ops().delete_recursively, path, &undeleted.files, &undeleted.directories),
                   "delete", path);
  }

  Status CheckExists(const std::string& path) override {
    if (ops().path_exists == nullptr) return FileSystem::CheckExists(path);
    return Failure(Call(ops().path_exists, path), "find", path);
  }

  bool IsDirectory(const std::string& path) override {
    if (ops().is_directory == nullptr) return FileSystem::IsDirectory(path);
    TF_Status status;
    return ops().is_directory(&object_, Translate(path).c_str(), &status) && status.value.ok();
  }

  Status Copy(const std::string& from, const std::string& to) override {
    if (ops().copy_file == nullptr) return FileSystem::Copy(from, to);
    return Failure(Call(ops().copy_file, from, Translate(to).c_str()), "copy", from);
  }

  Status Rename(const std::string& from, const std::string& to) override {
    // The fallback would empty a file that is given under two spellings.
    if (Translate(from) == Translate(to)) return CheckExists(from);
    if (ops().rename_file == nullptr) return FileSystem::Rename(from, to);
    return Failure(Call(ops().rename_file, from, Translate(to).c_str()), "rename", from);
  }

  StatusOr<std::vector<std::string>> Match(const std::string& pattern) override {
    if (ops().get_matching_paths == nullptr) return FileSystem::Match(pattern);
    RN_ASSIGN_OR_RETURN(std::vector<std::string> paths, List(ops().get_matching_paths, pattern));
    for (std::string& path : paths) {
      if (path.starts_with('/')) path.insert(0, Uri(pattern).authority);
    }
    return paths;
  }

 private:
  const TF_FilesystemOps& ops() const { return tables_.paths; }

  std::string Take(char* text) const {
    const std::unique_ptr<char, FreeFunction> owner(text, free_);
    return text != nullptr ? text : "";
  }

  std::string Translate(const std::string& uri) const {
    if (ops().translate_name == nullptr) return CleanPath(Uri(uri).path);
    return Take(ops().translate_name(&object_, uri.c_str()));
  }

  template <typename Function, typename... Arguments>
  Status Call(Function* function, const std::string& path, Arguments... arguments) const {
    return CallWithStatus(function, &object_, Translate(path).c_str(), arguments...);
  }

  StatusOr<uint64_t> SizeOf(const std::string& path) {
    if (ops().get_file_size == nullptr) {
      RN_ASSIGN_OR_RETURN(const FileInfo info, Stat(path));
      return info.size;
    }
    TF_Status status;
    const int64_t size = ops().get_file_size(&object_, Translate(path).c_str(), &status);
    RN_RETURN_IF_ERROR(Failure(status.value, "inspect", path));
    return std::max<int64_t>(size, 0);
  }

  StatusOr<std::vector<std::string>> List(decltype(TF_FilesystemOps::get_children) list,
                                          const std::string& path) const {
    TF_Status status;
    char** entries = nullptr;
    const int count = list(&object_, Translate(path).c_str(), &entries, &status);
    RN_RETURN_IF_ERROR(Failure(status.value, "list", path));
    const std::unique_ptr<void, FreeFunction> owner(static_cast<void*>(entries), free_);
    std::vector<std::string> names;
    for (char* entry : Array(entries, std::max(count, 0), "the file system's list"))
      names.push_back(Take(entry));
    return names;
  }

  const Tables tables_;
  const FreeFunction free_;
  TF_Filesystem object_{};
  bool is_initialized_ = false;
};

StatusOr<Registration> InitScheme(const TF_FilesystemPluginOps& ops, FreeFunction free) {
  RN_ASSIGN_OR_RETURN(const Tables tables, CopyTables(ops));
  const std::string scheme = ops.scheme;
  RN_RETURN_IF_ERROR(CheckSchemeIsFree(scheme));
  const auto owner = std::make_shared<std::unique_ptr<PluginFileSystem>>(
      std::make_unique<PluginFileSystem>(tables, free));
  RN_RETURN_IF_ERROR((*owner)->Init());
  return Registration{.claim = StrCat("the scheme '", scheme, "'"),
                      .check = [=] { return CheckSchemeIsFree(scheme); },
                      .apply = [=] { RegisterFileSystem(scheme, owner->release()).IgnoreError(); }};
}

// Frees what TF_InitPlugin has allocated.
struct PluginInfo : TF_FilesystemPluginInfo {
  ~PluginInfo() {
    if (plugin_memory_free == nullptr || ops == nullptr) return;
    for (const TF_FilesystemPluginOps& scheme : std::span(ops, num_schemes)) {
      for (void* part : std::initializer_list<void*>{
               scheme.scheme, scheme.filesystem_ops, scheme.random_access_file_ops,
               scheme.writable_file_ops, scheme.read_only_memory_region_ops}) {
        if (part != nullptr) plugin_memory_free(part);
      }
    }
    plugin_memory_free(ops);
  }
};

}  // namespace

StatusOr<std::vector<Registration>> InitFileSystems(decltype(TF_InitPlugin)* init) {
  PluginInfo info{};
  init(&info);
  RN_RETURN_IF_ERROR(CheckFieldsAreSet("TF_FilesystemPluginInfo",
                                       {RN_REQUIRED_FIELD(info, plugin_memory_allocate),
                                        RN_REQUIRED_FIELD(info, plugin_memory_free),
                                        {"ops", info.ops != nullptr || info.num_schemes == 0}}));
  std::vector<Registration> registrations;
  for (const TF_FilesystemPluginOps& ops : std::span(info.ops, info.num_schemes)) {
    RN_ASSIGN_OR_RETURN(registrations.emplace_back(), InitScheme(ops, info.plugin_memory_free));
  }
  return registrations;
}

}  // namespace runnel::c
