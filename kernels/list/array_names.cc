// Names that end with the tensors that spell them.
#include "kernels/list/array_names.h"

namespace runnel {

// The memory of a handle.
struct ArrayNames::Lease {
  static void End(void* /*data*/, size_t /*size*/, void* argument) {
    const std::unique_ptr<Lease> lease(static_cast<Lease*>(argument));
    const std::shared_ptr<ArrayNames> names = lease->names.lock();
    if (names == nullptr) return;
    // The array may hold handles, so it is destroyed after the lock is released.
    decltype(names->arrays_)::node_type entry;
    const std::scoped_lock lock(names->mutex_);
    entry = names->arrays_.extract(lease->name);
  }

  TString parts[2];
  std::string name;
  std::weak_ptr<ArrayNames> names;
};

Tensor ArrayNames::Name(const Handle& array) {
  auto lease = std::make_unique<Lease>();
  const std::scoped_lock lock(mutex_);
  lease->name = StrCat("array_", num_named_++);
  lease->parts[0] = std::string_view("_tensor_arrays");
  lease->parts[1] = lease->name;
  lease->names = weak_from_this();
  arrays_[lease->name] = std::static_pointer_cast<TensorArray>(array);
  Buffer* buffer = Buffer::Adopt(lease->parts, sizeof(lease->parts), Lease::End, lease.get());
  std::ignore = lease.release();
  return {DType::kString, {2}, buffer};
}

StatusOr<std::shared_ptr<TensorArray>> ArrayNames::Find(const Tensor& handle) {
  RN_REQUIRE(handle.num_elements() == 2, "a handle must be two strings, but is ", handle);
  const std::string_view name = handle.data<TString>()[1].view();
  const std::scoped_lock lock(mutex_);
  const auto found = arrays_.find(name);
  if (found == arrays_.end()) return NotFound("there is no tensor array named '", name, "'");
  return found->second;
}

}  // namespace runnel
