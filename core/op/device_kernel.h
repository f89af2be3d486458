// The entry that gives an op a kernel on a type of device:
//
//   constexpr DeviceKernelEntry kKernels[] = {
//       {.ops = "Sum Mean", .dtypes = {DType::kFloat, DType::kHalf},
//        .host_memory = "reduction_indices", .kernel = KernelOf<Reduce>},
//   };
//   RN_REGISTER_DEVICE_KERNELS(kKernels);
//
// Such a kernel is an ordinary Kernel that runs on the host and puts work into the stream of
// context.device(). Its inputs are in that device's memory, and the context allocates its outputs
// there (Allocate, AllocateZeros, AllocateOrReuse, AllocateByShapeRule), except for those that the
// entry lists. Strings, handles and references are always on the host. Scratch space is
// Tensor::In(&device, ...), and may be dropped as soon as the work is in the stream. Variables are
// reached with Read(type, &device) and Mutable(index, type, &device). kHalfThroughFloat does not
// apply.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/op/device.h"
#include "core/op/registry.h"

namespace runnel {

// As a device type: every device, for kernels that need no more of it than DeviceMemory.
inline constexpr std::string_view kAnyDeviceType = "DEFAULT";

struct DeviceKernelEntry {
  // Lists of names are separated by spaces.
  std::string_view ops;
  std::string_view device_type = "GPU";
  // As OpEntry::dtypes. Empty means all that are not strings or handles.
  DTypeSet dtypes;
  // A further condition on the complete attrs.
  bool (*accepts)(const AttrMap& attrs) = nullptr;
  // The input and output arguments that are in the host's memory. An op need not have them all.
  std::string_view host_memory;
  // Inputs that are left wherever they are, and outputs that the kernel may give in any memory.
  std::string_view any_memory;
  // Of the kernels that fit, the one with the highest is taken.
  int priority = 0;
  // Null stands for the op's CPU kernel, which then has to cope with tensors on the device.
  KernelFactory kernel = nullptr;
};

// The same for one op, in a form that can be made at run time.
struct DeviceKernel {
  std::string op;
  std::string device_type;
  // For messages: "T in {float, half}". May be empty.
  std::string constraints;
  std::function<bool(const AttrMap& attrs)> accepts;  // Empty accepts all.
  std::vector<std::string> host_memory;
  std::vector<std::string> any_memory;
  int priority = 0;
  std::function<std::unique_ptr<Kernel>()> make;  // Empty stands for the op's CPU kernel.
  bool is_built_in = false;
};

// For programs that are compiled later. Among equal priorities the latest wins. Thread-safe.
void RegisterDeviceKernel(DeviceKernel kernel);

// The op's kernels for all types of device, the most preferred first. They live for ever.
std::vector<const DeviceKernel*> DeviceKernelsOf(std::string_view op);

// Null if no kernel fits.
const DeviceKernel* FindDeviceKernel(const Op& op, const AttrMap& attrs, const Device& device);

// Where one input or output of a kernel on a device is.
enum class Memory : uint8_t { kHost, kDevice, kAny };

// One entry for each tensor that `args`, the op's inputs or outputs, stand for.
StatusOr<std::vector<Memory>> MemoryOf(const DeviceKernel& kernel, std::span<const ArgSpec> args,
                                       const AttrMap& attrs);

// Like BindKernel, for `setup.device`.
StatusOr<std::unique_ptr<BoundKernel>> BindDeviceKernel(const Op& op, const DeviceKernel& kernel,
                                                        const KernelSetup& setup);

// Binds and runs a pure op once on `device`, moving inputs as its kernel needs. Attrs are inferred
// and completed. NOT_FOUND if the device has no kernel for it.
StatusOr<std::vector<Tensor>> EvaluateOn(Device& device, std::string_view op,
                                         std::vector<Tensor> inputs, AttrMap attrs = {});

}  // namespace runnel

#define RN_REGISTER_DEVICE_KERNELS(table) \
  RN_REGISTER_IN_SECTION("runnel_device_kernels", ::runnel::DeviceKernelEntry, table)
