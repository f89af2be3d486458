#include "core/op/variable.h"

#include <algorithm>
#include <utility>

#include "core/op/packed_value.h"

namespace runnel {

inline Tensor& Variable::PlainValue() const {
  is_needed_plain_ = true;
  if (packed_ != nullptr) [[unlikely]] {
    Tensor value(packed_form_.type, packed_form_.shape);
    packed_->Unpack(value);
    value_ = std::move(value);
    packed_.reset();
  }
  return value_;
}

void Variable::BeginWrite() {
  ++version_;
  if (const auto watcher = std::exchange(watcher_, {}).lock()) watcher->BeforeWrite(*this);
}

Variable::Form Variable::form() const {
  const std::scoped_lock lock(mutex_);
  if (packed_ != nullptr) return packed_form_;
  return value_.has_value() ? Form{value_.dtype(), value_.shape()} : Form();
}

uint64_t Variable::version() const {
  const std::scoped_lock lock(mutex_);
  return version_;
}

Tensor Variable::Peek() const {
  const std::scoped_lock lock(mutex_);
  return PlainValue();
}

StatusOr<Tensor> Variable::Read(DType type, DeviceMemory* memory) const {
  const std::scoped_lock lock(mutex_);
  RN_RETURN_IF_ERROR(CheckHolds(type));
  const Tensor& value = PlainValue();
  if (value.memory() == memory || !IsPlain(type)) [[likely]]
    return value;
  if (!copy_elsewhere_.has_value() || copy_elsewhere_.memory() != memory) {
    copy_elsewhere_ = value.MovedTo(memory);
  }
  return copy_elsewhere_;
}

void Variable::Assign(const Tensor& value) {
  Tensor other = value.Kept();  // The old value is freed here, outside the lock.
  const std::scoped_lock lock(mutex_);
  BeginWrite();
  std::swap(value_, other);
  copy_elsewhere_.Reset();
  packed_.reset();
}

void Variable::Watch(std::weak_ptr<VariableWatcher> watcher) {
  const std::scoped_lock lock(mutex_);
  watcher_ = std::move(watcher);
}

std::shared_ptr<Variable> Variable::Copy() const {
  auto copy = std::make_shared<Variable>(name_, declared_shape_);
  const std::scoped_lock lock(mutex_);
  copy->value_ = value_;
  copy->copy_elsewhere_ = copy_elsewhere_;
  copy->packed_ = packed_;
  copy->packed_form_ = packed_form_;
  copy->version_ = version_;
  return copy;
}

void Variable::KeepPacked(uint64_t version, std::shared_ptr<const PackedValue> packed) {
  const std::scoped_lock lock(mutex_);
  if (version != version_ || is_needed_plain_) return;
  if (packed_ == nullptr) packed_form_ = {value_.dtype(), value_.shape(), /*is_packed=*/true};
  packed_ = std::move(packed);
  value_.Reset();
}

void Variable::DropHandles() {
  {
    const std::scoped_lock lock(mutex_);
    if (!kHandleTypes.contains(value_.dtype())) return;
  }
  Assign({});
}

Status Variable::CheckHolds(DType type) const {
  const DType held = packed_ != nullptr ? packed_form_.type : value_.dtype();
  if (held == DType::kInvalid) {
    return FailedPrecondition("Attempting to use uninitialized value ", name_,
                              ": the variable has not been assigned or restored, or was destroyed");
  }
  RN_REQUIRE(held == type, "the variable ", name_, " holds ", held, ", not ", type);
  return OkStatus();
}

// Locking in address order keeps two updates from waiting for each other.
VariableUpdate::VariableUpdate(std::span<Variable* const> variables) {
  if (variables.size() > kMaxVariables)
    throw StatusException(Internal("too many variables in one update"));
  for (Variable* variable : variables) {
    listed_[count_++] = variable;
    Variable** end = locked_ + num_locked_;
    Variable** place = std::lower_bound(locked_, end, variable, std::less<>());
    if (place != end && *place == variable) continue;
    std::copy_backward(place, end, end + 1);
    *place = variable;
    ++num_locked_;
  }
  for (Variable* variable : std::span(locked_, num_locked_)) variable->mutex_.lock();
  for (Variable* variable : std::span(locked_, num_locked_)) variable->BeginWrite();
}

VariableUpdate::~VariableUpdate() {
  for (Variable* variable : std::span(locked_, num_locked_)) variable->mutex_.unlock();
}

StatusOr<Tensor*> VariableUpdate::Mutable(int index, DType type, DeviceMemory* memory) {
  Variable& variable = *listed_[index];
  RN_RETURN_IF_ERROR(variable.CheckHolds(type));
  Tensor& value = variable.PlainValue();
  Tensor& copy = variable.copy_elsewhere_;
  if (value.memory() != memory) [[unlikely]] {
    const bool is_there = copy.has_value() && copy.memory() == memory;
    value = is_there ? copy : value.MovedTo(memory);
  }
  copy.Reset();
  if (!value.is_exclusive()) value = value.Clone();
  return &value;
}

}  // namespace runnel
