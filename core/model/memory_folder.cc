#include "core/model/memory_folder.h"

#include <mutex>
#include <set>
#include <shared_mutex>

#include "core/base/file_system.h"

namespace runnel {
namespace {

constexpr std::string_view kScheme = "runnel-memory";

// Looks a file up at every read, so one that is still open when its folder ends only fails.
class MemoryFileSystem final : public FileSystem {
 public:
  std::string NewFolderPath() {
    const std::scoped_lock lock(mutex_);
    return StrCat(kScheme, "://", ++num_folders_);
  }

  void Add(const std::string& folder, MemoryFolder::Files files) {
    const std::scoped_lock lock(mutex_);
    folders_.emplace(folder, std::move(files));
  }

  void Remove(const std::string& folder) {
    const std::scoped_lock lock(mutex_);
    folders_.erase(folder);
  }

  StatusOr<std::unique_ptr<ReadableFile>> Open(const std::string& path) override {
    const std::shared_lock lock(mutex_);
    RN_ASSIGN_OR_RETURN(const std::string_view contents, ContentsOf(path));
    return std::make_unique<File>(*this, path, contents.size());
  }

  StatusOr<FileInfo> Stat(const std::string& path) override {
    if (Children(path).ok()) return FileInfo{.is_directory = true};
    RN_ASSIGN_OR_RETURN(const auto file, Open(path));
    return FileInfo{.size = file->size()};
  }

  StatusOr<std::vector<std::string>> Children(const std::string& path) override {
    const std::shared_lock lock(mutex_);
    const auto [files, name] = Locate(path);
    if (files == nullptr) return Absent(path);
    const std::string prefix = JoinPath(name, "");
    std::set<std::string> children;
    for (auto file = files->lower_bound(prefix);
         file != files->end() && file->first.starts_with(prefix); ++file) {
      const std::string rest = file->first.substr(prefix.size());
      children.insert(rest.substr(0, rest.find('/')));
    }
    if (children.empty()) return Absent(path);
    return std::vector(children.begin(), children.end());
  }

 private:
  class File final : public ReadableFile {
   public:
    File(const MemoryFileSystem& owner, std::string path, uint64_t size)
        : owner_(owner), path_(std::move(path)), size_(size) {}

    uint64_t size() const override { return size_; }

    Status Read(uint64_t offset, size_t length, void* out) const override {
      const std::shared_lock lock(owner_.mutex_);
      RN_ASSIGN_OR_RETURN(const std::string_view contents, owner_.ContentsOf(path_));
      if (offset > size_ || length > size_ - offset) {
        return OutOfRange("cannot read ", length, " bytes at ", offset, " of '", path_,
                          "', which has ", size_);
      }
      contents.copy(static_cast<char*>(out), length, offset);
      return OkStatus();
    }

   private:
    const MemoryFileSystem& owner_;
    const std::string path_;
    const uint64_t size_;
  };

  static Status Absent(const std::string& path) {
    return NotFound("'", path, "' is not among the files that were given in memory");
  }

  // The path's folder, or null, and the rest of the path.
  std::pair<const MemoryFolder::Files*, std::string_view> Locate(const std::string& path) const {
    const Uri uri(path);
    const auto folder = folders_.find(uri.authority);
    return {folder != folders_.end() ? &folder->second : nullptr,
            uri.path.substr(uri.path.empty() ? 0 : 1)};
  }

  StatusOr<std::string_view> ContentsOf(const std::string& path) const {
    const auto [files, name] = Locate(path);
    if (files == nullptr || !files->contains(name)) return Absent(path);
    return files->find(name)->second;
  }

  mutable std::shared_mutex mutex_;
  std::map<std::string, MemoryFolder::Files, std::less<>> folders_;
  uint64_t num_folders_ = 0;
};

// Registers it on first use. Throws StatusException if a plug-in has taken the scheme.
MemoryFileSystem& TheFileSystem() {
  static MemoryFileSystem* const file_system = [] {
    auto created = std::make_unique<MemoryFileSystem>();
    const Status status = RegisterFileSystem(kScheme, created.get());
    ThrowIfError(status);
    return created.release();
  }();
  return *file_system;
}

}  // namespace

StatusOr<std::unique_ptr<MemoryFolder>> MemoryFolder::Create(Files files) {
  for (const auto& [name, unused] : files) {
    RN_REQUIRE(!name.empty() && !name.starts_with('/') && !name.starts_with("./"), "the name '",
               name, "' is not a plain relative path, such as 'variables/variables.index'");
  }
  std::unique_ptr<MemoryFolder> folder(new MemoryFolder(TheFileSystem().NewFolderPath()));
  TheFileSystem().Add(folder->path(), std::move(files));
  return folder;
}

MemoryFolder::~MemoryFolder() { TheFileSystem().Remove(path_); }

}  // namespace runnel
