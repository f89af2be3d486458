// The reader of V1 checkpoints. Use it through CheckpointReader::Open.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/formats/checkpoint_reader.h"

namespace runnel {

// `pattern` names the checkpoint in messages.
StatusOr<std::unique_ptr<CheckpointReader>> OpenSliceFiles(const std::string& pattern,
                                                           const std::vector<std::string>& files);

}  // namespace runnel
