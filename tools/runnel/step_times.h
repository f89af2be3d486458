// Adds up the steps of traced runs.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "tensorflow/c/runnel.h"

namespace runnel::command {

// For the average run.
struct StepTime {
  std::string op;
  std::string device;
  std::string node;  // Empty in a sum over nodes.
  std::vector<std::string> fused_ops;
  std::vector<std::string> fused_nodes;
  double milliseconds = 0;
  double calls = 0;
};

class StepTimes {
 public:
  void Add(const RN_Trace* trace);

  // The slowest first.
  std::vector<StepTime> ByNode() const;
  std::vector<StepTime> ByOp() const;

 private:
  // Sums over all runs, by op, device and node.
  std::map<std::tuple<std::string, std::string, std::string>, StepTime> steps_;
  int num_runs_ = 0;
};

// In the format of chrome://tracing, with a row for each device.
std::string ChromeTrace(const RN_Trace* trace);

}  // namespace runnel::command
