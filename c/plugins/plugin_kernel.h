// A plug-in's kernel as one of the library's, and what its functions are given.
#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "c/plugins/op_table.h"
#include "core/op/cancellation.h"
#include "core/op/device_kernel.h"
#include "core/op/variable.h"

// One node's kernel. The plug-in sees it only while it creates its state. Immutable after that.
struct TF_OpKernelConstruction {
  TF_OpKernelConstruction(const runnel::c::KernelSpec& spec, const runnel::Op& op)
      : spec(spec), op(op) {}
  ~TF_OpKernelConstruction();
  TF_OpKernelConstruction(const TF_OpKernelConstruction&) = delete;
  TF_OpKernelConstruction& operator=(const TF_OpKernelConstruction&) = delete;

  // Null for the host's.
  runnel::DeviceMemory* output_memory(int index) const {
    return output_places[index] == runnel::Memory::kHost ? nullptr : device;
  }

  const runnel::c::KernelSpec& spec;
  const runnel::Op& op;
  runnel::NodeDef node;
  int graph_version = runnel::kGraphDefVersion;
  runnel::FunctionLibrary functions;
  std::string config;  // A serialized ConfigProto.

  runnel::Device* device = nullptr;  // Null for the CPU.
  int device_id = 0;
  std::string device_name;
  // As declared, references included. On the CPU too, only some places count as the host.
  std::vector<runnel::DType> input_types;
  std::vector<runnel::DType> output_types;
  std::vector<runnel::Memory> input_places;
  std::vector<runnel::Memory> output_places;

  bool has_state = false;
  void* state = nullptr;
  runnel::Status status;
};

// One run of a kernel. It holds the inputs and outputs itself, since the kernel may outlast the
// step that started it, and even the program's run if that fails meanwhile. A
// TF_AsyncOpKernelDoneCallback is the same object under another name.
struct TF_OpKernelContext {
  struct Lock {
    explicit Lock(runnel::Variable* variable) : type(variable->Peek().dtype()), update{variable} {}

    runnel::DType type;  // A locked variable cannot be asked.
    runnel::VariableUpdate update;
  };

  // Counts one more reason to keep running, and one fewer. Thread-safe.
  void Defer();
  void Settle();

  // These throw OUT_OF_RANGE to the guard if there is no such index.
  runnel::Tensor& input(int index);
  runnel::Tensor& output(int index);
  // The value of the variable at an input, which the kernel may change until it finishes.
  runnel::StatusOr<runnel::Tensor> Borrow(int index);
  // Unlocks all variables, and has the borrowed ones count as written.
  void ReturnVariables();

  std::shared_ptr<const TF_OpKernelConstruction> kernel;
  std::vector<runnel::Tensor> inputs;
  std::vector<runnel::Tensor> outputs;
  int64_t step_id = 0;
  std::map<runnel::Variable*, runnel::Tensor> borrowed;
  std::map<runnel::Variable*, Lock> locked;

  std::mutex mutex;  // For all that follows.
  std::condition_variable settled;
  int unsettled = 0;
  runnel::Status status;
  runnel::Cancellation cancellation;  // Must not be asked once the run is abandoned.
  // Set if the program has stopped waiting. The last Settle then deletes this context.
  std::unique_ptr<TF_OpKernelContext> abandoned;
};

namespace runnel::c {

// A handle that shares the tensor's memory, for a kernel to read or fill.
TF_Tensor* ShareTensor(Tensor tensor);

inline TF_StringView ViewOf(std::string_view text) { return {text.data(), text.size()}; }

// For PluginEntry::kernel: the best of the op's CPU kernels, or either half of it.
std::unique_ptr<Kernel> NewCpuKernel();
std::unique_ptr<Kernel> NewStartKernel();
std::unique_ptr<Kernel> NewFinishKernel();

std::unique_ptr<Kernel> NewDeviceKernel(const KernelSpec& spec);

}  // namespace runnel::c
