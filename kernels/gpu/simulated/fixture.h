// What the tests of placement share. They run with two simulated GPUs.
#pragma once

#include <ostream>
#include <string>

#include "c/tests/functions.h"
#include "kernels/gpu/simulated/counters.h"

namespace runnel::client {

inline constexpr const char* kGpu0 = "/job:localhost/replica:0/task:0/device:GPU:0";
inline constexpr const char* kGpu1 = "/job:localhost/replica:0/task:0/device:GPU:1";

RN_SimulatedCounters Counters();

// Counts what crosses the bus.
class Bus {
 public:
  // "2 up, 1 down", since the last call or the construction.
  std::string TakeCopies();

 private:
  RN_SimulatedCounters last_ = Counters();
};

class Placement : public ::testing::Test {
 protected:
  // An op that asks for a device, and to be with another.
  TF_Output OpOn(const char* device, const char* type, const Outputs& inputs,
                 const char* name = nullptr, const char* colocated_with = nullptr);
  // Runs the request with a trace, and gives the device of the named node: "GPU:0".
  static std::string DeviceOf(const char* node, Session& session, const Session::Feeds& feeds,
                              const Outputs& fetches);

  GraphWithFunctions graph_;
  const TF_Output x_ = graph_.Placeholder(TF_FLOAT, "x");
  const Session::Feeds feeds_ = {{x_, Floats({2, 2}, {1, 2, 3, 4})}};
  Status status_;
};

}  // namespace runnel::client
