// Puts a V2 checkpoint in the place of another.
#pragma once

#include <span>
#include <string>

#include "core/formats/bundle_index.h"

namespace runnel {

// Moves the files `shards` to their names under `prefix`, writes `index`, and deletes the data of
// the checkpoint that was there. The new files take the permissions of the old.
//
// Whenever the process or the machine stops, `prefix` is the old checkpoint or the new one, for any
// reader of the format. After a failure it is the old one and `shards` are where they were, unless
// the message says otherwise.
Status ReplaceBundle(const std::string& prefix, BundleIndex index,
                     std::span<const std::string> shards);

}  // namespace runnel
