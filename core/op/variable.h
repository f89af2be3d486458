// A tensor that runs share and change: a resource variable, or what a reference edge refers to.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <string>

#include "core/op/resource.h"

namespace runnel {

class PackedValue;
class Variable;

// Holds things that were made from the values of variables.
class VariableWatcher {
 public:
  virtual ~VariableWatcher() = default;
  // Runs on the writer's thread while `variable` is locked, so it must not use any variable. A
  // watcher that lets go of the value here spares the writer a copy.
  virtual void BeforeWrite(const Variable& variable) noexcept = 0;
};

// Values are copied on write, so what Read() gave never changes. A value stays in the memory where
// it was last written, and the latest copy that a reader needed elsewhere is kept until the next
// write. A variable that only serves as a weight may hold nothing but the packed form of its value,
// and unpacks that for the first reader or update. Thread-safe.
class Variable final : public Object {
 public:
  static constexpr std::string_view kKind = "variable";

  // What is known of the value without unpacking it.
  struct Form {
    DType type = DType::kInvalid;
    Shape shape;
    bool is_packed = false;

    bool is_initialized() const { return type != DType::kInvalid; }
  };

  explicit Variable(std::string name, PartialShape declared_shape = {})
      : name_(std::move(name)), declared_shape_(std::move(declared_shape)) {}
  std::string_view kind() const override { return kKind; }
  void DropHandles() override;
  const std::string& name() const { return name_; }
  // What an assignment that validates shapes expects while there is no value yet.
  const PartialShape& declared_shape() const { return declared_shape_; }

  Form form() const;
  // Changes with every write.
  uint64_t version() const;

  // No value if the variable is uninitialized. The elements may be on a device.
  Tensor Peek() const;
  // FAILED_PRECONDITION if it is uninitialized; INVALID_ARGUMENT if it holds another type.
  // The result is in `memory`, which is null for the host.
  StatusOr<Tensor> Read(DType type, DeviceMemory* memory = nullptr) const;
  // Replaces the value, copying it only if a client could change it. No value uninitializes.
  void Assign(const Tensor& value);

  // Tells `watcher` of the next write. A variable has one watcher: that of its session.
  void Watch(std::weak_ptr<VariableWatcher> watcher);
  // Another variable with this one's name, value and version. No elements are copied.
  std::shared_ptr<Variable> Copy() const;
  // Holds `packed` in place of the value, which was packed at `version`. Does nothing if the
  // variable has been written since, or has ever been read or updated in place.
  void KeepPacked(uint64_t version, std::shared_ptr<const PackedValue> packed);

 private:
  friend class VariableUpdate;

  // These need mutex_.
  Tensor& PlainValue() const;
  Status CheckHolds(DType type) const;
  void BeginWrite();

  const std::string name_;
  const PartialShape declared_shape_;
  mutable std::mutex mutex_;
  mutable Tensor value_;  // No value while packed_ is set.
  mutable Tensor copy_elsewhere_;
  mutable std::shared_ptr<const PackedValue> packed_;
  Form packed_form_;
  mutable bool is_needed_plain_ = false;
  uint64_t version_ = 0;
  std::weak_ptr<VariableWatcher> watcher_;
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
