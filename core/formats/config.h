// The options of sessions and runs, and the report of a traced run, to and from their wire forms.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/status.h"

namespace runnel {

// What Runnel honours of a ConfigProto. The defaults are those of an empty one.
struct ConfigProto {
  int intra_op_threads = 0;  // 0 lets the runtime choose.
  int inter_op_threads = 0;
  std::map<std::string, int> device_count;  // At most this many of a type, such as "GPU".
  bool allow_soft_placement = false;
  bool log_device_placement = false;
  int64_t operation_timeout_ms = 0;  // 0 is no timeout.

  // The optimizer's switches.
  bool fold_constants = true;
  bool merge_common_subexpressions = true;
  bool fuse_ops = true;
  bool xla_jit = false;

  double gpu_memory_fraction = 0;  // 0 is no limit.
  bool gpu_allow_growth = false;
  std::string visible_gpus;  // Ordinals, separated by commas.
};

StatusOr<ConfigProto> ParseConfigProto(std::string_view bytes);
std::string SerializeConfigProto(const ConfigProto& config);

struct RunOptions {
  int trace_level = 0;  // From 0, none, to 3, full.
  int64_t timeout_ms = 0;
  int inter_op_thread_pool = 0;
  bool output_partition_graphs = false;
};

StatusOr<RunOptions> ParseRunOptions(std::string_view bytes);
std::string SerializeRunOptions(const RunOptions& options);

// One execution of one node.
struct NodeStats {
  std::string device;
  std::string node_name;
  std::string label;        // For timelines: "name = Op(input, ...)".
  int64_t start_nanos = 0;  // Since the Unix epoch.
  int64_t duration_nanos = 0;
};

struct RunMetadata {
  std::vector<NodeStats> step_stats;
  std::vector<std::string> partition_graphs;  // Serialized GraphDefs.
};

// Parsing returns the stats grouped by device.
StatusOr<RunMetadata> ParseRunMetadata(std::string_view bytes);
std::string SerializeRunMetadata(const RunMetadata& metadata);

}  // namespace runnel
