// State that outlives a run, and access to the objects behind handles.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

#include "core/base/function_ref.h"
#include "core/op/kernel.h"
#include "core/tensor/object.h"

namespace runnel {

// As a `shared_name`, asks for a new resource on every run, which lives as long as its handles.
inline constexpr std::string_view kAnonymousResourceName = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";

// A resource that DestroyResourceOp ends for good: ops refuse its handles from then on, and its
// name is free for another. A variable is not one, since its handle can be assigned again.
class Destructible : public Object {
 public:
  static constexpr std::string_view kKind = "resource";

  // Frees the contents. False if it was destroyed before. Thread-safe.
  bool Destroy() {
    if (is_destroyed_.exchange(true)) return false;
    FreeContents();
    return true;
  }
  bool is_destroyed() const { return is_destroyed_; }

 private:
  // Other threads may still be using the resource.
  virtual void FreeContents() = 0;

  std::atomic<bool> is_destroyed_ = false;
};

// The named objects of a session or an eager context. Handles point straight at an object. In time
// it forgets destroyed resources, and variables that have neither a value nor a handle.
// Thread-safe.
class ResourceManager {
 public:
  ~ResourceManager();

  // The T under `key`, made by `make` (which returns a std::shared_ptr<T>) if there is none or
  // it was destroyed. Each T::kKind has its own keys. `make` must not use this manager.
  template <typename T, typename Make>
  std::shared_ptr<T> GetOrCreate(std::string_view key, const Make& make) {
    return std::static_pointer_cast<T>(
        GetOrCreateObject(T::kKind, key, [&]() -> Handle { return make(); }));
  }

  // Lets go of the objects whose keys hold `part`, which nothing will ask for again.
  void ForgetKeysWith(std::string_view part);
  // Empties the variables, and destroys the other resources.
  void DestroyAll();

  // Call before storing resources in `holder`, named or not. They may lead back to it, and counts
  // of references would never free such a cycle. So it drops them when this manager ends.
  void WatchForCycles(const Handle& holder);

 private:
  Handle GetOrCreateObject(std::string_view kind, std::string_view key, FunctionRef<Handle()> make);
  void BreakCycles();

  std::mutex mutex_;
  std::map<std::string, Handle> objects_;
  size_t next_object_sweep_ = 0;  // The size at which the vacant ones leave `objects_`.
  std::set<std::weak_ptr<Object>, std::owner_less<>> watched_;
  size_t next_sweep_ = 0;  // The size at which the expired ones leave `watched_`.
};

// The key that a node's attrs `container` and `shared_name` give. Without a shared name it is the
// node's name if `use_node_name_sharing` is set, and otherwise private to the node.
std::string ResourceKey(const KernelSetup& setup);

[[gnu::cold]] Status WrongObject(const Tensor& handle, std::string_view wanted_kind);
[[gnu::cold]] Status DestroyedError(const Object& resource);

// The T that a resource or variant tensor of one element points to, alive as long as the tensor.
// INVALID_ARGUMENT if it holds anything else, and NOT_FOUND if the T has been destroyed.
template <typename T>
StatusOr<T*> ObjectIn(const Tensor& handle) {
  if (kHandleTypes.contains(handle.dtype()) && handle.num_elements() == 1) {
    Object* object = handle.scalar<Handle>().get();
    T* typed = nullptr;
    if constexpr (std::is_final_v<T>) {
      if (object != nullptr && typeid(*object) == typeid(T)) typed = static_cast<T*>(object);
    } else {
      typed = dynamic_cast<T*>(object);
    }
    if constexpr (std::is_base_of_v<Destructible, T>) {
      if (typed != nullptr && typed->is_destroyed()) return DestroyedError(*typed);
    }
    if (typed != nullptr) return typed;
  }
  return WrongObject(handle, T::kKind);
}

// Makes output 0 the variant T of input 0, for changing. It is copied only if something
// else can see it, which keeps loops linear.
template <typename T>
StatusOr<T*> ForwardObject(KernelContext& context) {
  Tensor& handle = context.output(0) = context.TakeInput(0);
  RN_ASSIGN_OR_RETURN(T * object, ObjectIn<T>(handle));
  if (handle.rank() == 0 && handle.is_exclusive() && handle.scalar<Handle>().use_count() == 1) {
    return object;
  }
  auto copy = std::make_shared<T>(*object);
  object = copy.get();
  handle = Tensor::OfHandle(DType::kVariant, std::move(copy));
  return object;
}

}  // namespace runnel
