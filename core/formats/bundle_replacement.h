// Puts a V2 checkpoint in the place of another.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "core/formats/bundle_index.h"

namespace runnel {

enum class ShardSource : uint8_t {
  kTemporaryFiles,
  kOtherCheckpoints,  // These stay whole until the new one is in place.
};

// Moves the files `shards` to their names under `prefix`, writes `index`, and deletes the data of
// the checkpoint that was there. The new files take the permissions of the old.
//
// Whenever the process or the machine stops, `prefix` is the old checkpoint or the new one, for any
// reader of the format. After a failure it is the old one and `shards` are where they were, unless
// the message says otherwise. Threads take turns, and so do processes if the files are local.
Status ReplaceBundle(const std::string& prefix, BundleIndex index,
                     std::span<const std::string> shards, ShardSource source);

}  // namespace runnel
