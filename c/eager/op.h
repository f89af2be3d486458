// What a TFE_Op is.
#pragma once

#include <cstddef>
#include <string>

#include "absl/container/inlined_vector.h"
#include "c/eager/context.h"

struct TFE_Op {
  TFE_Context* context = nullptr;
  std::shared_ptr<const runnel::Op> op;
  std::string device;
  // Those that were set, and the lengths of input lists. Types are inferred when it executes.
  runnel::AttrMap attrs;
  absl::InlinedVector<runnel::c::HandleRef, 4> inputs;
  // The argument that the next input is for; past the last once that cannot be told.
  size_t next_argument = 0;
  const TFE_CancellationManager* cancellation = nullptr;
  runnel::Status first_error;  // Of the calls that cannot report one.
};

namespace runnel::c {

// The attrs that were set, and those that the inputs so far imply.
AttrMap AttrsSoFar(const TFE_Op& op);

}  // namespace runnel::c
