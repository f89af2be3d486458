// The code that runs an op, and what it sees while it runs.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "core/base/arithmetic.h"
#include "core/base/status.h"
#include "core/base/thread_pool.h"
#include "core/op/attr.h"
#include "core/op/shape_rule.h"
#include "core/tensor/tensor.h"

namespace runnel {

class Cancellation;
class Device;
class FunctionLibrary;
class KernelContext;
class Node;
class ResourceManager;
struct Op;

// What a kernel is made from. `attrs` are complete and checked against the signature, and outlive
// the kernel; the names last only for the call.
struct KernelSetup {
  const AttrMap& attrs;
  std::string_view node_name;
  // Tells this node from every other in the session, through all the calls that lead to it. The
  // key for state that belongs to one node, such as a random stream.
  std::string_view node_path;
  // The state of the session or eager context.
  ResourceManager& resources;
  Device* device = nullptr;  // Null for the CPU.
  // For plug-ins, whose one kernel class serves many ops. BindKernel sets `op`. The other two are
  // null where there is no graph node, and last only for the call.
  const Op* op = nullptr;
  const Node* node = nullptr;
  const FunctionLibrary* library = nullptr;
};

// One kernel serves concurrent runs, so Run changes nothing in it. Inputs have the types that the
// signature says; their shapes and values have to be checked.
class Kernel {
 public:
  virtual ~Kernel() = default;
  // Reads and checks attrs, so that Run looks up no name.
  virtual Status Init(const KernelSetup& /*setup*/) { return OkStatus(); }
  // Sets every wanted output, or fails. The executor adds the op and node to the message.
  virtual Status Run(KernelContext& context) const = 0;
};

using KernelFactory = std::unique_ptr<Kernel> (*)();

// For OpEntry::kernel: a subclass of Kernel...
template <typename KernelClass>
std::unique_ptr<Kernel> KernelOf() {
  return std::make_unique<KernelClass>();
}

// ...or a plain function, which suits ops that have no attrs to read or are not hot.
using KernelFunction = Status (*)(KernelContext& context);
std::unique_ptr<Kernel> WrapKernelFunction(KernelFunction function);
template <KernelFunction kFunction>
std::unique_ptr<Kernel> KernelFrom() {
  return WrapKernelFunction(kFunction);
}

// A kernel made for one node, with what its runs need to know of the node.
struct BoundKernel {
  AttrMap attrs;
  // A reference travels as a scalar resource tensor that points to its Variable.
  std::vector<DType> output_types;
  ShapeRule shape_rule = nullptr;
  std::unique_ptr<Kernel> kernel;
  Device* device = nullptr;  // Null for the CPU.
  // For a kernel on a device: where each output is allocated, null being the host.
  std::vector<DeviceMemory*> output_memory;
};

// A step's input or output: a slot of the running program.
struct Operand {
  uint32_t slot : 31;
  // No later step reads it: an input may be consumed, and an output is not wanted.
  uint32_t is_final : 1;
};

// What all steps of a run share.
struct RunEnvironment {
  ThreadPool* threads = nullptr;
  const Cancellation* cancellation = nullptr;  // Null if the run cannot be stopped.
  // Tells this run from all others. Zero until a plug-in's kernel draws it.
  mutable int64_t step_id = 0;
};

class KernelContext {
 public:
  // `operands` are the inputs, then the outputs, whose slots are empty.
  KernelContext(const BoundKernel& bound, Tensor* slots, const Operand* operands, int num_inputs,
                const RunEnvironment& environment)
      : bound_(bound),
        slots_(slots),
        operands_(operands),
        num_inputs_(num_inputs),
        environment_(environment) {}

  const AttrMap& attrs() const { return bound_.attrs; }
  ThreadPool& threads() const { return *environment_.threads; }
  const RunEnvironment& environment() const { return environment_; }
  // Only for a kernel on a device. See core/op/device.h.
  Device& device() const { return *bound_.device; }
  bool is_on_device() const { return bound_.device != nullptr; }
  // CANCELLED or DEADLINE_EXCEEDED once the run should stop. A kernel that waits polls this.
  Status CheckCancelled() const;

  int num_inputs() const { return num_inputs_; }
  const Tensor& input(int index) const { return slots_[operands_[index].slot]; }
  // The input itself if this is its last use, so that it may be is_exclusive(); otherwise a copy.
  // input(index) must not be used afterwards.
  Tensor TakeInput(int index) {
    Tensor& value = slots_[operands_[index].slot];
    if (operands_[index].is_final) return std::move(value);
    return value;
  }

  int num_outputs() const { return static_cast<int>(bound_.output_types.size()); }
  DType output_type(int index) const { return bound_.output_types[index]; }
  // An output that nothing reads may be left unset.
  bool wants_output(int index) const { return !operands_[num_inputs_ + index].is_final; }
  Tensor& output(int index) { return slots_[operands_[num_inputs_ + index].slot]; }
  void set_output(int index, Tensor value) { output(index) = std::move(value); }
  // Where the functions below allocate an output. Null for the host.
  DeviceMemory* output_memory(int index) const {
    return is_on_device() ? bound_.output_memory[index] : nullptr;
  }

  // A new, uninitialized output of its declared type. Like Tensor's constructor, it throws if the
  // shape is impossible or memory runs out.
  Tensor& Allocate(int index, const Shape& shape) {
    if (is_on_device()) [[unlikely]]
      return AllocateForDevice(index, shape);
    output(index).Reallocate(output_type(index), shape);
    return output(index);
  }
  Tensor& AllocateZeros(int index, const Shape& shape);
  // Like Allocate, but takes the memory of one of `donors` (input numbers) if it has the same type
  // and size and nothing else needs it. The input stays readable, at the same address.
  Tensor& AllocateOrReuse(int index, const Shape& shape, std::initializer_list<int> donors);

  // Runs the op's shape rule on the actual inputs, which checks them, and returns the outputs'
  // shapes. The checks then need not be written twice. The rule sees no values that are on a
  // device.
  StatusOr<std::vector<PartialShape>> RunShapeRule() const;
  // The same, and allocates every output. A shape that is not fully known is INVALID_ARGUMENT, as
  // comes of a -1 among the dimensions that an input spells.
  Status AllocateByShapeRule();

 private:
  Tensor& AllocateForDevice(int index, const Shape& shape);

  const BoundKernel& bound_;
  Tensor* slots_;
  const Operand* operands_;
  int num_inputs_;
  const RunEnvironment& environment_;
};

}  // namespace runnel
