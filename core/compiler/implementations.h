// Chooses among functions that do the same thing for different devices, as those of Keras'
// recurrent layers do. They share the attr "api_implements", and each has an
// "api_preferred_device".
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/device/device_set.h"
#include "core/graph/graph.h"

namespace runnel {

// A forward function gives, after its results, what its backward function needs, and that differs
// among implementations. So the two calls change together or not at all.
struct TrainingPair {
  const Node* backward_call = nullptr;
  const Function* forward = nullptr;
  const Function* backward = nullptr;
  // How many of the forward call's outputs, and of the backward call's inputs, come before the
  // saved values.
  int num_results = 0;
  int num_gradients = 0;
};

class Implementations {
 public:
  Implementations(const FunctionLibrary& library, const DeviceSet& devices)
      : library_(library), devices_(devices) {}

  // The name of the function to call in place of `function`, which may be itself. A function that
  // uses an op without a kernel is never chosen.
  std::string_view Choose(std::string_view function, const DeviceName& request);

  // The replacements for a call of a forward function and for the one call that takes its saved
  // values. Empty if there are none, or if anything else in the graph, or a fetch, uses those.
  std::optional<TrainingPair> ChoosePair(const Node& call, std::string_view function,
                                         const DeviceName& request,
                                         std::span<const Output> fetches);

 private:
  // The alternatives of the same role that suit the request better, the best first.
  std::vector<const Function*> BetterThan(const Function& function, const DeviceName& request);
  bool CanRun(const Function& function, const DeviceName& request) const;

  const FunctionLibrary& library_;
  const DeviceSet& devices_;
  std::multimap<std::string_view, const Function*> by_interface_;  // Filled on first use.
};

}  // namespace runnel
