// Notices where a resource is stored in another, which can close a cycle.
#pragma once

#include <memory>

#include "core/op/kernel.h"
#include "core/op/registry.h"

namespace runnel {

// If the op can store handles in the resource that is its first input, wraps its kernel to call
// ResourceManager::WatchForCycles whenever they lead to a resource.
void WatchWhatItStores(const Op& op, const KernelSetup& setup, std::unique_ptr<Kernel>& kernel);

}  // namespace runnel
