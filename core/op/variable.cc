#include "core/op/variable.h"

#include <algorithm>

namespace runnel {

Tensor Variable::Peek() const {
  const std::scoped_lock lock(mutex_);
  return value_;
}

StatusOr<Tensor> Variable::Read(DType type, DeviceMemory* memory) const {
  const std::scoped_lock lock(mutex_);
  RN_RETURN_IF_ERROR(CheckHolds(type));
  if (value_.memory() == memory || !IsPlain(type)) [[likely]]
    return value_;
  if (!copy_elsewhere_.has_value() || copy_elsewhere_.memory() != memory) {
    copy_elsewhere_ = value_.MovedTo(memory);
  }
  return copy_elsewhere_;
}

void Variable::Assign(const Tensor& value) {
  Tensor other = value.Kept();  // The old value is freed here, outside the lock.
  const std::scoped_lock lock(mutex_);
  std::swap(value_, other);
  copy_elsewhere_.Reset();
  ++version_;
}

void Variable::DropHandles() {
  if (kHandleTypes.contains(Peek().dtype())) Assign({});
}

Status Variable::CheckHolds(DType type) const {
  if (!value_.has_value()) {
    return FailedPrecondition("Attempting to use uninitialized value ", name_,
                              ": the variable has not been assigned or restored, or was destroyed");
  }
  RN_REQUIRE(value_.dtype() == type, "the variable ", name_, " holds ", value_.dtype(), ", not ",
             type);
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
}

VariableUpdate::~VariableUpdate() {
  for (Variable* variable : std::span(locked_, num_locked_)) {
    ++variable->version_;
    variable->mutex_.unlock();
  }
}

StatusOr<Tensor*> VariableUpdate::Mutable(int index, DType type, DeviceMemory* memory) {
  Variable& variable = *listed_[index];
  RN_RETURN_IF_ERROR(variable.CheckHolds(type));
  Tensor& copy = variable.copy_elsewhere_;
  if (variable.value_.memory() != memory) [[unlikely]] {
    const bool is_there = copy.has_value() && copy.memory() == memory;
    variable.value_ = is_there ? copy : variable.value_.MovedTo(memory);
  }
  copy.Reset();
  if (!variable.value_.is_exclusive()) variable.value_ = variable.value_.Clone();
  return &variable.value_;
}

}  // namespace runnel
