// Conversions of ConfigProto, RunOptions and RunMetadata.
#include "core/formats/config.h"

#include "core/formats/proto/config.upb.h"
#include "core/formats/upb_support.h"

namespace runnel {
namespace {

constexpr int64_t kNanosPerMicro = 1000;

// TensorFlow has two optimizers that overlap. A pass is off only if it is off in both.
void ReadOptimizerSwitches(const runnel_pb_GraphOptions* options, ConfigProto& config) {
  bool first_folds = true;
  bool first_merges = true;
  if (const auto* first = runnel_pb_GraphOptions_optimizer_options(options)) {
    const bool on = runnel_pb_OptimizerOptions_opt_level(first) != runnel_pb_OptimizerOptions_L0;
    first_folds = on || runnel_pb_OptimizerOptions_do_constant_folding(first);
    first_merges = on || runnel_pb_OptimizerOptions_do_common_subexpression_elimination(first);
    config.xla_jit = runnel_pb_OptimizerOptions_global_jit_level(first) > 0;
  }
  if (const auto* second = runnel_pb_GraphOptions_rewrite_options(options)) {
    const auto is_on = [&](int toggle) {
      return toggle != runnel_pb_RewriterConfig_OFF &&
             !runnel_pb_RewriterConfig_disable_meta_optimizer(second);
    };
    config.fold_constants = first_folds || is_on(runnel_pb_RewriterConfig_constant_folding(second));
    config.merge_common_subexpressions =
        first_merges || is_on(runnel_pb_RewriterConfig_arithmetic_optimization(second));
    config.fuse_ops = is_on(runnel_pb_RewriterConfig_remapping(second));
  }
}

void WriteOptimizerSwitches(const ConfigProto& config, runnel_pb_GraphOptions* options,
                            Arena& arena) {
  auto* first = runnel_pb_GraphOptions_mutable_optimizer_options(options, arena);
  runnel_pb_OptimizerOptions_set_global_jit_level(
      first, config.xla_jit ? runnel_pb_OptimizerOptions_ON_1 : runnel_pb_OptimizerOptions_OFF);
  if (config.fold_constants && config.merge_common_subexpressions && config.fuse_ops) return;
  runnel_pb_OptimizerOptions_set_opt_level(first, runnel_pb_OptimizerOptions_L0);
  const auto toggle = [](bool on) {
    return on ? runnel_pb_RewriterConfig_DEFAULT : runnel_pb_RewriterConfig_OFF;
  };
  auto* second = runnel_pb_GraphOptions_mutable_rewrite_options(options, arena);
  runnel_pb_RewriterConfig_set_constant_folding(second, toggle(config.fold_constants));
  runnel_pb_RewriterConfig_set_arithmetic_optimization(second,
                                                       toggle(config.merge_common_subexpressions));
  runnel_pb_RewriterConfig_set_remapping(second, toggle(config.fuse_ops));
}

void WriteNodeStats(const NodeStats& stats, runnel_pb_NodeExecStats* proto) {
  runnel_pb_NodeExecStats_set_node_name(proto, Alias(stats.node_name));
  runnel_pb_NodeExecStats_set_timeline_label(proto, Alias(stats.label));
  runnel_pb_NodeExecStats_set_all_start_nanos(proto, stats.start_nanos);
  runnel_pb_NodeExecStats_set_op_end_rel_nanos(proto, stats.duration_nanos);
  runnel_pb_NodeExecStats_set_all_end_rel_nanos(proto, stats.duration_nanos);
  runnel_pb_NodeExecStats_set_all_start_micros(proto, stats.start_nanos / kNanosPerMicro);
  runnel_pb_NodeExecStats_set_op_end_rel_micros(proto, stats.duration_nanos / kNanosPerMicro);
  runnel_pb_NodeExecStats_set_all_end_rel_micros(proto, stats.duration_nanos / kNanosPerMicro);
}

}  // namespace

StatusOr<ConfigProto> ParseConfigProto(std::string_view bytes) {
  Arena arena;
  RN_ASSIGN_OR_RETURN(const auto* proto, PARSE_PROTO(arena, ConfigProto, bytes));
  ConfigProto config;
  config.intra_op_threads = runnel_pb_ConfigProto_intra_op_parallelism_threads(proto);
  config.inter_op_threads = runnel_pb_ConfigProto_inter_op_parallelism_threads(proto);
  for (const auto* count : Repeated(runnel_pb_ConfigProto_device_count, proto)) {
    config.device_count[String(runnel_pb_ConfigProto_DeviceCount_key(count))] =
        runnel_pb_ConfigProto_DeviceCount_value(count);
  }
  config.allow_soft_placement = runnel_pb_ConfigProto_allow_soft_placement(proto);
  config.log_device_placement = runnel_pb_ConfigProto_log_device_placement(proto);
  config.operation_timeout_ms = runnel_pb_ConfigProto_operation_timeout_in_ms(proto);
  if (const auto* options = runnel_pb_ConfigProto_graph_options(proto)) {
    ReadOptimizerSwitches(options, config);
  }
  if (const auto* gpu = runnel_pb_ConfigProto_gpu_options(proto)) {
    config.gpu_memory_fraction = runnel_pb_GPUOptions_per_process_gpu_memory_fraction(gpu);
    config.gpu_allow_growth = runnel_pb_GPUOptions_allow_growth(gpu);
    config.visible_gpus = String(runnel_pb_GPUOptions_visible_device_list(gpu));
  }
  return config;
}

std::string SerializeConfigProto(const ConfigProto& config) {
  Arena arena;
  auto* proto = runnel_pb_ConfigProto_new(arena);
  runnel_pb_ConfigProto_set_intra_op_parallelism_threads(proto, config.intra_op_threads);
  runnel_pb_ConfigProto_set_inter_op_parallelism_threads(proto, config.inter_op_threads);
  for (const auto& [type, count] : config.device_count) {
    auto* entry = runnel_pb_ConfigProto_add_device_count(proto, arena);
    runnel_pb_ConfigProto_DeviceCount_set_key(entry, Alias(type));
    runnel_pb_ConfigProto_DeviceCount_set_value(entry, count);
  }
  runnel_pb_ConfigProto_set_allow_soft_placement(proto, config.allow_soft_placement);
  runnel_pb_ConfigProto_set_log_device_placement(proto, config.log_device_placement);
  runnel_pb_ConfigProto_set_operation_timeout_in_ms(proto, config.operation_timeout_ms);
  WriteOptimizerSwitches(config, runnel_pb_ConfigProto_mutable_graph_options(proto, arena), arena);
  auto* gpu = runnel_pb_ConfigProto_mutable_gpu_options(proto, arena);
  runnel_pb_GPUOptions_set_per_process_gpu_memory_fraction(gpu, config.gpu_memory_fraction);
  runnel_pb_GPUOptions_set_allow_growth(gpu, config.gpu_allow_growth);
  runnel_pb_GPUOptions_set_visible_device_list(gpu, Alias(config.visible_gpus));
  return SERIALIZE_PROTO(arena, ConfigProto, proto);
}

StatusOr<RunOptions> ParseRunOptions(std::string_view bytes) {
  Arena arena;
  RN_ASSIGN_OR_RETURN(const auto* proto, PARSE_PROTO(arena, RunOptions, bytes));
  return RunOptions{
      .trace_level = runnel_pb_RunOptions_trace_level(proto),
      .timeout_ms = runnel_pb_RunOptions_timeout_in_ms(proto),
      .inter_op_thread_pool = runnel_pb_RunOptions_inter_op_thread_pool(proto),
      .output_partition_graphs = runnel_pb_RunOptions_output_partition_graphs(proto),
  };
}

std::string SerializeRunOptions(const RunOptions& options) {
  Arena arena;
  auto* proto = runnel_pb_RunOptions_new(arena);
  runnel_pb_RunOptions_set_trace_level(proto, options.trace_level);
  runnel_pb_RunOptions_set_timeout_in_ms(proto, options.timeout_ms);
  runnel_pb_RunOptions_set_inter_op_thread_pool(proto, options.inter_op_thread_pool);
  runnel_pb_RunOptions_set_output_partition_graphs(proto, options.output_partition_graphs);
  return SERIALIZE_PROTO(arena, RunOptions, proto);
}

StatusOr<RunMetadata> ParseRunMetadata(std::string_view bytes) {
  Arena arena;
  RN_ASSIGN_OR_RETURN(const auto* proto, PARSE_PROTO(arena, RunMetadata, bytes));
  RunMetadata metadata;
  const auto* step_stats = runnel_pb_RunMetadata_step_stats(proto);
  for (const auto* device : Repeated(runnel_pb_StepStats_dev_stats, step_stats)) {
    for (const auto* node : Repeated(runnel_pb_DeviceStepStats_node_stats, device)) {
      metadata.step_stats.push_back({
          .device = String(runnel_pb_DeviceStepStats_device(device)),
          .node_name = String(runnel_pb_NodeExecStats_node_name(node)),
          .label = String(runnel_pb_NodeExecStats_timeline_label(node)),
          .start_nanos = runnel_pb_NodeExecStats_all_start_nanos(node),
          .duration_nanos = runnel_pb_NodeExecStats_all_end_rel_nanos(node),
      });
    }
  }
  for (const upb_StringView graph : Repeated(runnel_pb_RunMetadata_partition_graphs, proto)) {
    metadata.partition_graphs.push_back(String(graph));
  }
  return metadata;
}

std::string SerializeRunMetadata(const RunMetadata& metadata) {
  Arena arena;
  auto* proto = runnel_pb_RunMetadata_new(arena);
  std::map<std::string_view, runnel_pb_DeviceStepStats*> devices;
  for (const NodeStats& stats : metadata.step_stats) {
    runnel_pb_DeviceStepStats*& device = devices[stats.device];
    if (device == nullptr) {
      auto* step_stats = runnel_pb_RunMetadata_mutable_step_stats(proto, arena);
      device = runnel_pb_StepStats_add_dev_stats(step_stats, arena);
      runnel_pb_DeviceStepStats_set_device(device, Alias(stats.device));
    }
    WriteNodeStats(stats, runnel_pb_DeviceStepStats_add_node_stats(device, arena));
  }
  for (const std::string& graph : metadata.partition_graphs) {
    runnel_pb_RunMetadata_add_partition_graphs(proto, Alias(graph), arena);
  }
  return SERIALIZE_PROTO(arena, RunMetadata, proto);
}

}  // namespace runnel
