// Recognizes programs whose work on a device can be recorded once and then replayed.
#pragma once

#include "core/compiler/ir.h"

namespace runnel::ir {

// The one device that does all of the module's work, if that device replays programs and the work
// depends only on the feeds' shapes and on what is hoisted. Otherwise null. Call it before
// InsertTransfers.
Device* DeviceToReplayOn(Module& module);

}  // namespace runnel::ir
