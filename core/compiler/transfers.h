// Adds the copies that bring each value to the memory where its users need it.
#pragma once

#include "core/compiler/ir.h"

namespace runnel::ir {

// The op of such a copy. It passes on a value that is in place already, or absent.
const Op& TransferOp();

// Where a routine's parameters and results are.
enum class Interface : uint8_t {
  kHost,
  kAnywhere,
  kReplayed,  // Anywhere, and no kernel may be left to upload an input itself.
};

// Runs after the rewrites, and before Hoist, which moves the copies of constants and of stable
// variables to the prologue. A value is copied to a device once, and outside the loops that do not
// make it.
void InsertTransfers(Module& module, const DeviceSet& devices, Interface interface);

}  // namespace runnel::ir
