// What the kernels that give a handle to a table, a queue or an iterator have in common.
#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "core/op/resource.h"

namespace runnel {

// Gives the session's T of the node's name, and makes one if there is none or it was destroyed.
// For an anonymous node it makes one on every run. The op's effect is kOtherState, because the
// handle can change from run to run.
template <typename T>
class NamedResourceKernel : public Kernel {
 public:
  Status Init(const KernelSetup& setup) override {
    const AttrValue* name = setup.attrs.Find("shared_name");
    if (name != nullptr && name->AsString() != kAnonymousResourceName) {
      resources_ = &setup.resources;
      key_ = ResourceKey(setup);
    }
    return OkStatus();
  }

  Status Run(KernelContext& context) const final {
    RN_ASSIGN_OR_RETURN(Handle resource, resources_ != nullptr ? Shared(context) : Make(context));
    context.set_output(0, Tensor::OfHandle(DType::kResource, std::move(resource)));
    return OkStatus();
  }

 private:
  virtual StatusOr<std::shared_ptr<T>> Make(const KernelContext& context) const = 0;
  // Fails if `shared`, which another node may have made, cannot stand in for `wanted`.
  virtual Status CheckFits(const T& shared, const T& wanted) const = 0;

  StatusOr<std::shared_ptr<T>> Shared(const KernelContext& context) const {
    const std::scoped_lock lock(mutex_);
    if (latest_ == nullptr || latest_->is_destroyed()) {
      RN_ASSIGN_OR_RETURN(std::shared_ptr<T> wanted, Make(context));
      std::shared_ptr<T> shared = resources_->GetOrCreate<T>(key_, [&] { return wanted; });
      RN_RETURN_IF_ERROR(CheckFits(*shared, *wanted));
      latest_ = std::move(shared);
    }
    return latest_;
  }

  ResourceManager* resources_ = nullptr;  // Null for an anonymous node.
  std::string key_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<T> latest_;
};

}  // namespace runnel
