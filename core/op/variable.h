// A tensor that runs share and change: a resource variable, or what a reference edge refers to.
#pragma once

#include <atomic>
#include <cstdint>
#include <initializer_list>
#include <mutex>
#include <string>

#include "core/op/resource.h"

namespace runnel {

// Values are copied on write, so what Read() gave never changes. A value stays in the memory where
// it was last written, and the latest copy that a reader needed elsewhere is kept until the next
// write. Thread-safe.
class Variable final : public Object {
 public:
  static constexpr std::string_view kKind = "variable";

  explicit Variable(std::string name, PartialShape declared_shape = {})
      : name_(std::move(name)), declared_shape_(std::move(declared_shape)) {}
  std::string_view kind() const override { return kKind; }
  void DropHandles() override;
  const std::string& name() const { return name_; }
  // What an assignment that validates shapes expects while there is no value yet.
  const PartialShape& declared_shape() const { return declared_shape_; }

  // Changes with every write, so that work hoisted out of a program knows when to run again.
  uint64_t version() const { return version_.load(std::memory_order_acquire); }

  // No value if the variable is uninitialized. The elements may be on a device.
  Tensor Peek() const;
  // FAILED_PRECONDITION if it is uninitialized; INVALID_ARGUMENT if it holds another type.
  // The result is in `memory`, which is null for the host.
  StatusOr<Tensor> Read(DType type, DeviceMemory* memory = nullptr) const;
  // Replaces the value, copying it only if a client could change it. No value uninitializes.
  void Assign(const Tensor& value);

 private:
  friend class VariableUpdate;
  Status CheckHolds(DType type) const;

  const std::string name_;
  const PartialShape declared_shape_;
  mutable std::mutex mutex_;
  Tensor value_;
  mutable Tensor copy_elsewhere_;
  std::atomic<uint64_t> version_{0};
};

// Locks variables for changing them in place. The same one may be listed twice.
class VariableUpdate {
 public:
  static constexpr int kMaxVariables = 6;

  VariableUpdate(std::initializer_list<Variable*> variables)
      : VariableUpdate(std::span(variables.begin(), variables.size())) {}
  explicit VariableUpdate(std::span<Variable* const> variables);
  ~VariableUpdate();
  VariableUpdate(const VariableUpdate&) = delete;
  VariableUpdate& operator=(const VariableUpdate&) = delete;

  // The value of the listed variable number `index`, in memory of its own, valid while this lives.
  // It moves to `memory`, which is null for the host. Fails as Variable::Read does.
  StatusOr<Tensor*> Mutable(int index, DType type, DeviceMemory* memory = nullptr);

 private:
  int count_ = 0;
  int num_locked_ = 0;
  Variable* listed_[kMaxVariables] = {};
  Variable* locked_[kMaxVariables] = {};
};

}  // namespace runnel
