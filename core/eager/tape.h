// Records eager ops, and runs their gradient rules backwards.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <unordered_set>
#include <vector>

#include "core/eager/context.h"

namespace runnel::eager {

// A tensor, and the number by which tapes tell it from equal ones. Zero is known to no tape.
struct TapedTensor {
  Tensor tensor;
  uint64_t id = 0;
};

uint64_t NewTensorId();

// A variable as an op saw it.
struct VariableState {
  Handle variable;
  uint64_t version = 0;
  Tensor value;  // Only if the variable was an input.
};

// One execution of an op.
struct TapedOp {
  // Null for the work of a custom device, through which no gradient can pass.
  std::shared_ptr<const PreparedOp> op;
  std::vector<TapedTensor> inputs;
  std::vector<TapedTensor> outputs;
  // Recorder::Record sets these: the variables among the inputs, and those that a function uses by
  // their names.
  std::vector<VariableState> given_variables;
  std::vector<VariableState> named_variables;
};

class Tape;

// The tapes that watch one context. Thread-safe.
class Recorder {
 public:
  explicit Recorder(std::shared_ptr<Context> context) : context_(std::move(context)) {}

  Context& context() const { return *context_; }
  bool is_recording() const { return is_recording_.load(std::memory_order_relaxed); }

  // Shows an execution to every tape but `except`. If one records it, the outputs are given ids.
  Status Record(TapedOp& taped_op, const Tape* except = nullptr);

 private:
  friend class Tape;

  const std::shared_ptr<Context> context_;
  std::mutex mutex_;  // Guards what the tapes hold, too.
  std::vector<Tape*> tapes_;
  std::atomic<bool> is_recording_ = false;
};

// For as long as it lives, records the ops that depend on what it watches, on whatever thread they
// run. That includes the ops by which other tapes compute gradients. Thread-safe.
class Tape {
 public:
  explicit Tape(std::shared_ptr<Recorder> recorder);
  ~Tape();
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;

  // `source` must have an id. A variable is the same through all of its handles.
  Status Watch(const TapedTensor& source);

  // For each source, the gradient of the sum of `targets`, each weighted by its `weights` entry, or
  // by ones if that has no value. The gradient has no value if no target depends on the source.
  StatusOr<std::vector<TapedTensor>> Gradients(std::span<const TapedTensor> targets,
                                               std::span<const TapedTensor> weights,
                                               std::span<const TapedTensor> sources) const;

 private:
  friend class Recorder;

  const std::shared_ptr<Recorder> recorder_;
  std::unordered_set<uint64_t> tracked_;
  std::vector<Tensor> watched_variables_;  // Kept alive, since their addresses are their ids.
  std::vector<std::shared_ptr<const TapedOp>> taped_ops_;
};

}  // namespace runnel::eager
