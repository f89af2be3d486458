// Explains why a SavedModel that loads has variables without values.
#pragma once

#include <string>

#include "core/formats/meta_graph.h"

namespace runnel {

// One or two sentences for an error's message, or nothing if no cause is known. `missing_index` is
// the checkpoint's index file if that does not exist, and otherwise empty.
std::string WhyUnrestored(const MetaGraph& meta_graph, std::string_view missing_index);

}  // namespace runnel
