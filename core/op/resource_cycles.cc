#include "core/op/resource_cycles.h"

#include <algorithm>
#include <span>

#include "core/op/resource.h"

namespace runnel {
namespace {

bool LeadsToResources(const Tensor& value) {
  if (value.dtype() != DType::kVariant) return value.dtype() == DType::kResource;
  return std::ranges::any_of(value.flat<Handle>(), [](const Handle& handle) {
    return handle != nullptr && handle->holds_resources();
  });
}

class WatchingKernel final : public Kernel {
 public:
  WatchingKernel(std::unique_ptr<Kernel> kernel, ResourceManager& resources)
      : kernel_(std::move(kernel)), resources_(resources) {}

  Status Run(KernelContext& context) const override {
    const Tensor& holder = context.input(0);
    for (int i = 1; i < context.num_inputs() && holder.dtype() == DType::kResource; ++i) {
      if (!LeadsToResources(context.input(i))) continue;
      for (const Handle& handle : holder.flat<Handle>()) resources_.WatchForCycles(handle);
    }
    return kernel_->Run(context);
  }

 private:
  std::unique_ptr<Kernel> kernel_;
  ResourceManager& resources_;
};

// Only an input whose type is an attr counts as a value. The handles that an op always takes are
// what it works on, as an optimizer's variables are.
bool MayStoreHandles(const Op& op, const AttrMap& attrs) {
  if (op.effect == Effect::kPure || op.signature.inputs.size() < 2) return false;
  const auto takes_handles = [&](const ArgSpec& arg) {
    const auto is_handle = [](DType type) { return kHandleTypes.contains(type); };
    return is_handle(attrs[arg.type_attr].AsType()) ||
           std::ranges::any_of(attrs[arg.type_list_attr].AsTypes(), is_handle);
  };
  const ArgSpec& first = op.signature.inputs[0];
  return (first.is_ref || first.type == DType::kResource) && !first.is_list() &&
         std::ranges::any_of(std::span(op.signature.inputs).subspan(1), takes_handles);
}

}  // namespace

void WatchWhatItStores(const Op& op, const KernelSetup& setup, std::unique_ptr<Kernel>& kernel) {
  if (MayStoreHandles(op, setup.attrs)) {
    kernel = std::make_unique<WatchingKernel>(std::move(kernel), setup.resources);
  }
}

}  // namespace runnel
