// Turns what a plug-in's entry points describe into registrations.
#pragma once

#include <vector>

#include "c/plugins/registration.h"
#include "tensorflow/c/experimental/filesystem/filesystem_interface.h"
#include "tensorflow/c/experimental/grappler/grappler.h"
#include "tensorflow/c/experimental/stream_executor/stream_executor.h"

namespace runnel::c {

// Each calls `init`. What the plug-in has made is released with a registration that is not applied.
StatusOr<std::vector<Registration>> InitFileSystems(decltype(TF_InitPlugin)* init);
StatusOr<Registration> InitOptimizer(decltype(TF_InitGraph)* init);
StatusOr<Registration> InitDevices(decltype(SE_InitPlugin)* init);

}  // namespace runnel::c
