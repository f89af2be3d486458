// Makes all that one plug-in registers take effect together, or not at all.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/base/function_ref.h"
#include "core/op/signature.h"

namespace runnel::c {

// One op, kernel, gradient, file system, optimizer or type of device.
struct Registration {
  // What it takes for itself, in words: "the op 'Cube'". Empty if nothing.
  std::string claim;
  // Whether it fits what is registered already. May be empty.
  std::function<Status()> check;
  // Called at most once. Nothing else is registered between the check and this.
  std::function<void()> apply;
  const Signature* op = nullptr;  // If it defines one.
};

// What a plug-in has asked for so far.
struct Batch {
  std::vector<Registration> registrations;
  Status first_error;
};

// Applies `registration` at once, unless this thread is within Collect. Then it, or its error,
// joins the batch and the result is OK: plug-ins commonly abort on any other.
Status Submit(StatusOr<Registration> registration);

// Adds to `batch` what `body` submits on this thread.
void Collect(Batch& batch, FunctionRef<void()> body);

// Applies the whole batch, or none of it.
Status Commit(const Batch& batch);

}  // namespace runnel::c
