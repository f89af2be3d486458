#include "core/op/resource.h"

#include "core/op/variable.h"

namespace runnel {
namespace {

bool IsDestroyed(const Handle& object) {
  const auto* resource = dynamic_cast<const Destructible*>(object.get());
  return resource != nullptr && resource->is_destroyed();
}

// Whether a new object under the same key would serve as well.
bool IsVacant(const Handle& object) {
  const auto* variable = dynamic_cast<const Variable*>(object.get());
  if (variable == nullptr) return object == nullptr || IsDestroyed(object);
  return object.use_count() == 1 && !variable->form().is_initialized();
}

}  // namespace

ResourceManager::~ResourceManager() { BreakCycles(); }

void ResourceManager::BreakCycles() {
  for (const std::weak_ptr<Object>& watched : watched_) {
    if (const Handle holder = watched.lock()) holder->DropHandles();
  }
}

Handle ResourceManager::GetOrCreateObject(std::string_view kind, std::string_view key,
                                          FunctionRef<Handle()> make) {
  const std::scoped_lock lock(mutex_);
  if (objects_.size() >= next_object_sweep_) {
    std::erase_if(objects_, [](const auto& entry) { return IsVacant(entry.second); });
    next_object_sweep_ = 2 * objects_.size() + 1;
  }
  Handle& object = objects_[StrCat(kind, ":", key)];
  if (object == nullptr || IsDestroyed(object)) object = make();
  return object;
}

void ResourceManager::ForgetKeysWith(std::string_view part) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(objects_,
                [&](const auto& entry) { return entry.first.find(part) != std::string::npos; });
}

void ResourceManager::DestroyAll() {
  const std::scoped_lock lock(mutex_);
  BreakCycles();
  for (const auto& [unused, object] : objects_) {
    if (auto* variable = dynamic_cast<Variable*>(object.get())) variable->Assign({});
    if (auto* resource = dynamic_cast<Destructible*>(object.get())) resource->Destroy();
  }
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

Status DestroyedError(const Object& resource) {
  return NotFound("the ", resource.kind(), " does not exist: it has been destroyed");
}

}  // namespace runnel
