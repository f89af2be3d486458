// A node that gradients have reached.
#pragma once

#include <vector>

#include "core/graph/autodiff/captured_values.h"
#include "core/graph/autodiff/graph_builder.h"

namespace runnel {

struct GradientSite {
  GraphBuilder& builder;
  CapturedValues& captured;
  Node& node;
  std::vector<bool> wanted;  // For each input.
  std::vector<Value> seeds;  // For each output; some may be absent.
};

}  // namespace runnel
