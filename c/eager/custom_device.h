// How ops reach the devices that clients implement.
#pragma once

#include "c/eager/op.h"

namespace runnel::c {

// The custom device that an op's inputs draw it to; null if there is none.
StatusOr<DeviceRef> CustomDeviceOfInputs(const TFE_Op& op);

// The arguments are those of TFE_Execute.
Status ExecuteOnCustomDevice(const Device& device, const TFE_Op& op, TFE_TensorHandle** retvals,
                             int* num_retvals);

}  // namespace runnel::c
