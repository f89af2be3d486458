// The reader of V2 checkpoints. Use it through CheckpointReader::Open.
#pragma once

#include <memory>
#include <string>

#include "core/formats/checkpoint_reader.h"

namespace runnel {

StatusOr<std::unique_ptr<CheckpointReader>> OpenBundle(const std::string& prefix);

}  // namespace runnel
