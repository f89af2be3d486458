#include "core/op/resource.h"

namespace runnel {

ResourceManager::~ResourceManager() {
  for (const std::weak_ptr<Object>& watched : watched_) {
    if (const Handle holder = watched.lock()) holder->DropHandles();
  }
}

Handle ResourceManager::GetOrCreateObject(std::string_view kind, std::string_view key,
                                          FunctionRef<Handle()> make) {
  const std::scoped_lock lock(mutex_);
  Handle& object = objects_[StrCat(kind, ":", key)];
  if (object == nullptr) object = make();
  return object;
}

void ResourceManager::ForgetKeysWith(std::string_view part) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(objects_,
                [&](const auto& entry) { return entry.first.find(part) != std::string::npos; });
}

void ResourceManager::WatchForCycles(const Handle& holder) {
  const std::scoped_lock lock(mutex_);
  if (watched_.size() >= next_sweep_) {
    std::erase_if(watched_, [](const std::weak_ptr<Object>& watched) { return watched.expired(); });
    next_sweep_ = 2 * watched_.size() + 1;
  }
  watched_.insert(holder);
}

std::string ResourceKey(const KernelSetup& setup) {
  std::string_view container = setup.attrs["container"].AsString();
  if (container.empty()) container = "localhost";
  const std::string& shared_name = setup.attrs["shared_name"].AsString();
  if (!shared_name.empty()) return StrCat(container, "/", shared_name);
  const bool by_name = setup.attrs["use_node_name_sharing"].AsBool();
  return StrCat(container, "/", by_name ? setup.node_name : setup.node_path);
}

Status WrongObject(const Tensor& handle, std::string_view wanted_kind) {
  RN_REQUIRE(kHandleTypes.contains(handle.dtype()) && handle.num_elements() == 1,
             "expected a handle to one ", wanted_kind, ", but was given ", handle);
  const Handle& object = handle.scalar<Handle>();
  return InvalidArgument("expected a handle to a ", wanted_kind, ", but it holds ",
                         object != nullptr ? StrCat("a ", object->kind()) : "nothing");
}

}  // namespace runnel
