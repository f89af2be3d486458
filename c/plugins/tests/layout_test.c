// The sizes and offsets that plug-ins built for TensorFlow 2.19.1 rely on, on 64-bit machines.
// If this compiles, it has passed.
#include "tensorflow/c/env.h"
#include "tensorflow/c/experimental/filesystem/filesystem_interface.h"
#include "tensorflow/c/experimental/grappler/grappler.h"
#include "tensorflow/c/kernels.h"

#define IS(expression, value) _Static_assert((expression) == (value), #expression)
#define AT(type, field, offset) IS(offsetof(type, field), offset)

IS(sizeof(TF_InputRange_Args), 32);
AT(TF_InputRange_Args, priv, 8);
AT(TF_InputRange_Args, start, 16);
AT(TF_InputRange_Args, stop, 20);
AT(TF_InputRange_Args, status, 24);

IS(sizeof(TF_ThreadOptions), 24);
AT(TF_ThreadOptions, guard_size, 8);
AT(TF_ThreadOptions, numa_node, 16);

IS(sizeof(TF_FileStatistics), 24);
AT(TF_FileStatistics, mtime_nsec, 8);
AT(TF_FileStatistics, is_directory, 16);

IS(sizeof(TP_OptimizerConfigs), 96);
AT(TP_OptimizerConfigs, ext, 8);
AT(TP_OptimizerConfigs, disable_model_pruning, 16);
AT(TP_OptimizerConfigs, implementation_selector, 20);
AT(TP_OptimizerConfigs, function_optimization, 24);
AT(TP_OptimizerConfigs, common_subgraph_elimination, 28);
AT(TP_OptimizerConfigs, arithmetic_optimization, 32);
AT(TP_OptimizerConfigs, debug_stripper, 36);
AT(TP_OptimizerConfigs, constant_folding, 40);
AT(TP_OptimizerConfigs, shape_optimization, 44);
AT(TP_OptimizerConfigs, auto_mixed_precision, 48);
AT(TP_OptimizerConfigs, auto_mixed_precision_onednn_bfloat16, 52);
AT(TP_OptimizerConfigs, auto_mixed_precision_mkl, 56);
AT(TP_OptimizerConfigs, pin_to_host_optimization, 60);
AT(TP_OptimizerConfigs, layout_optimizer, 64);
AT(TP_OptimizerConfigs, remapping, 68);
AT(TP_OptimizerConfigs, loop_optimization, 72);
AT(TP_OptimizerConfigs, dependency_optimization, 76);
AT(TP_OptimizerConfigs, auto_parallel, 80);
AT(TP_OptimizerConfigs, memory_optimization, 84);
AT(TP_OptimizerConfigs, scoped_allocator_optimization, 88);

IS(sizeof(TP_Optimizer), 40);
AT(TP_Optimizer, ext, 8);
AT(TP_Optimizer, create_func, 16);
AT(TP_Optimizer, optimize_func, 24);
AT(TP_Optimizer, destroy_func, 32);

IS(sizeof(TP_OptimizerRegistrationParams), 56);
AT(TP_OptimizerRegistrationParams, ext, 8);
AT(TP_OptimizerRegistrationParams, major_version, 16);
AT(TP_OptimizerRegistrationParams, minor_version, 20);
AT(TP_OptimizerRegistrationParams, patch_version, 24);
AT(TP_OptimizerRegistrationParams, device_type, 32);
AT(TP_OptimizerRegistrationParams, optimizer_configs, 40);
AT(TP_OptimizerRegistrationParams, optimizer, 48);

IS(sizeof(TF_RandomAccessFile), 8);

IS(sizeof(TF_WritableFile), 8);

IS(sizeof(TF_ReadOnlyMemoryRegion), 8);

IS(sizeof(TF_Filesystem), 8);

IS(sizeof(TF_TransactionToken), 16);
AT(TF_TransactionToken, owner, 8);

IS(sizeof(TF_Filesystem_Option_Value), 16);
AT(TF_Filesystem_Option_Value, num_values, 4);
AT(TF_Filesystem_Option_Value, values, 8);

IS(sizeof(TF_Filesystem_Option), 32);
AT(TF_Filesystem_Option, description, 8);
AT(TF_Filesystem_Option, per_file, 16);
AT(TF_Filesystem_Option, value, 24);

IS(sizeof(TF_RandomAccessFileOps), 16);
AT(TF_RandomAccessFileOps, read, 8);

IS(sizeof(TF_WritableFileOps), 48);
AT(TF_WritableFileOps, append, 8);
AT(TF_WritableFileOps, tell, 16);
AT(TF_WritableFileOps, flush, 24);
AT(TF_WritableFileOps, sync, 32);
AT(TF_WritableFileOps, close, 40);

IS(sizeof(TF_ReadOnlyMemoryRegionOps), 24);
AT(TF_ReadOnlyMemoryRegionOps, data, 8);
AT(TF_ReadOnlyMemoryRegionOps, length, 16);

IS(sizeof(TF_FilesystemOps), 264);
AT(TF_FilesystemOps, cleanup, 8);
AT(TF_FilesystemOps, new_random_access_file, 16);
AT(TF_FilesystemOps, new_writable_file, 24);
AT(TF_FilesystemOps, new_appendable_file, 32);
AT(TF_FilesystemOps, new_read_only_memory_region_from_file, 40);
AT(TF_FilesystemOps, create_dir, 48);
AT(TF_FilesystemOps, recursively_create_dir, 56);
AT(TF_FilesystemOps, delete_file, 64);
AT(TF_FilesystemOps, delete_dir, 72);
AT(TF_FilesystemOps, delete_recursively, 80);
AT(TF_FilesystemOps, rename_file, 88);
AT(TF_FilesystemOps, copy_file, 96);
AT(TF_FilesystemOps, path_exists, 104);
AT(TF_FilesystemOps, paths_exist, 112);
AT(TF_FilesystemOps, stat, 120);
AT(TF_FilesystemOps, is_directory, 128);
AT(TF_FilesystemOps, get_file_size, 136);
AT(TF_FilesystemOps, translate_name, 144);
AT(TF_FilesystemOps, get_children, 152);
AT(TF_FilesystemOps, get_matching_paths, 160);
AT(TF_FilesystemOps, flush_caches, 168);
AT(TF_FilesystemOps, start_transaction, 176);
AT(TF_FilesystemOps, end_transaction, 184);
AT(TF_FilesystemOps, add_to_transaction, 192);
AT(TF_FilesystemOps, get_transaction_for_path, 200);
AT(TF_FilesystemOps, get_or_start_transaction_for_path, 208);
AT(TF_FilesystemOps, decode_transaction_token, 216);
AT(TF_FilesystemOps, get_filesystem_configuration, 224);
AT(TF_FilesystemOps, set_filesystem_configuration, 232);
AT(TF_FilesystemOps, get_filesystem_configuration_option, 240);
AT(TF_FilesystemOps, set_filesystem_configuration_option, 248);
AT(TF_FilesystemOps, get_filesystem_configuration_keys, 256);

IS(sizeof(TF_FilesystemPluginOps), 104);
AT(TF_FilesystemPluginOps, filesystem_ops_abi, 8);
AT(TF_FilesystemPluginOps, filesystem_ops_api, 12);
AT(TF_FilesystemPluginOps, filesystem_ops_size, 16);
AT(TF_FilesystemPluginOps, filesystem_ops, 24);
AT(TF_FilesystemPluginOps, random_access_file_ops_abi, 32);
AT(TF_FilesystemPluginOps, random_access_file_ops_api, 36);
AT(TF_FilesystemPluginOps, random_access_file_ops_size, 40);
AT(TF_FilesystemPluginOps, random_access_file_ops, 48);
AT(TF_FilesystemPluginOps, writable_file_ops_abi, 56);
AT(TF_FilesystemPluginOps, writable_file_ops_api, 60);
AT(TF_FilesystemPluginOps, writable_file_ops_size, 64);
AT(TF_FilesystemPluginOps, writable_file_ops, 72);
AT(TF_FilesystemPluginOps, read_only_memory_region_ops_abi, 80);
AT(TF_FilesystemPluginOps, read_only_memory_region_ops_api, 84);
AT(TF_FilesystemPluginOps, read_only_memory_region_ops_size, 88);
AT(TF_FilesystemPluginOps, read_only_memory_region_ops, 96);

IS(sizeof(TF_FilesystemPluginInfo), 32);
AT(TF_FilesystemPluginInfo, ops, 8);
AT(TF_FilesystemPluginInfo, plugin_memory_allocate, 16);
AT(TF_FilesystemPluginInfo, plugin_memory_free, 24);

IS(sizeof(SP_TimerFns), 24);
AT(SP_TimerFns, ext, 8);
AT(SP_TimerFns, nanoseconds, 16);

IS(sizeof(SP_AllocatorStats), 96);
AT(SP_AllocatorStats, num_allocs, 8);
AT(SP_AllocatorStats, bytes_in_use, 16);
AT(SP_AllocatorStats, peak_bytes_in_use, 24);
AT(SP_AllocatorStats, largest_alloc_size, 32);
AT(SP_AllocatorStats, has_bytes_limit, 40);
AT(SP_AllocatorStats, bytes_limit, 48);
AT(SP_AllocatorStats, bytes_reserved, 56);
AT(SP_AllocatorStats, peak_bytes_reserved, 64);
AT(SP_AllocatorStats, has_bytes_reservable_limit, 72);
AT(SP_AllocatorStats, bytes_reservable_limit, 80);
AT(SP_AllocatorStats, largest_free_block_bytes, 88);

IS(sizeof(SP_DeviceMemoryBase), 40);
AT(SP_DeviceMemoryBase, ext, 8);
AT(SP_DeviceMemoryBase, opaque, 16);
AT(SP_DeviceMemoryBase, size, 24);
AT(SP_DeviceMemoryBase, payload, 32);

IS(sizeof(SP_Device), 56);
AT(SP_Device, ext, 8);
AT(SP_Device, ordinal, 16);
AT(SP_Device, device_handle, 24);
AT(SP_Device, hardware_name, 32);
AT(SP_Device, device_vendor, 40);
AT(SP_Device, pci_bus_id, 48);

IS(sizeof(SE_CreateDeviceParams), 32);
AT(SE_CreateDeviceParams, ext, 8);
AT(SE_CreateDeviceParams, ordinal, 16);
AT(SE_CreateDeviceParams, device, 24);

IS(sizeof(SP_DeviceFns), 40);
AT(SP_DeviceFns, ext, 8);
AT(SP_DeviceFns, get_numa_node, 16);
AT(SP_DeviceFns, get_memory_bandwidth, 24);
AT(SP_DeviceFns, get_gflops, 32);

IS(sizeof(SE_CreateDeviceFnsParams), 24);
AT(SE_CreateDeviceFnsParams, ext, 8);
AT(SE_CreateDeviceFnsParams, device_fns, 16);

IS(sizeof(SP_StreamExecutor), 288);
AT(SP_StreamExecutor, ext, 8);
AT(SP_StreamExecutor, allocate, 16);
AT(SP_StreamExecutor, deallocate, 24);
AT(SP_StreamExecutor, host_memory_allocate, 32);
AT(SP_StreamExecutor, host_memory_deallocate, 40);
AT(SP_StreamExecutor, unified_memory_allocate, 48);
AT(SP_StreamExecutor, unified_memory_deallocate, 56);
AT(SP_StreamExecutor, get_allocator_stats, 64);
AT(SP_StreamExecutor, device_memory_usage, 72);
AT(SP_StreamExecutor, create_stream, 80);
AT(SP_StreamExecutor, destroy_stream, 88);
AT(SP_StreamExecutor, create_stream_dependency, 96);
AT(SP_StreamExecutor, get_stream_status, 104);
AT(SP_StreamExecutor, create_event, 112);
AT(SP_StreamExecutor, destroy_event, 120);
AT(SP_StreamExecutor, get_event_status, 128);
AT(SP_StreamExecutor, record_event, 136);
AT(SP_StreamExecutor, wait_for_event, 144);
AT(SP_StreamExecutor, create_timer, 152);
AT(SP_StreamExecutor, destroy_timer, 160);
AT(SP_StreamExecutor, start_timer, 168);
AT(SP_StreamExecutor, stop_timer, 176);
AT(SP_StreamExecutor, memcpy_dtoh, 184);
AT(SP_StreamExecutor, memcpy_htod, 192);
AT(SP_StreamExecutor, memcpy_dtod, 200);
AT(SP_StreamExecutor, sync_memcpy_dtoh, 208);
AT(SP_StreamExecutor, sync_memcpy_htod, 216);
AT(SP_StreamExecutor, sync_memcpy_dtod, 224);
AT(SP_StreamExecutor, block_host_for_event, 232);
AT(SP_StreamExecutor, block_host_until_done, 240);
AT(SP_StreamExecutor, synchronize_all_activity, 248);
AT(SP_StreamExecutor, mem_zero, 256);
AT(SP_StreamExecutor, memset, 264);
AT(SP_StreamExecutor, memset32, 272);
AT(SP_StreamExecutor, host_callback, 280);

IS(sizeof(SE_CreateStreamExecutorParams), 24);
AT(SE_CreateStreamExecutorParams, ext, 8);
AT(SE_CreateStreamExecutorParams, stream_executor, 16);

IS(sizeof(SP_Platform), 40);
AT(SP_Platform, ext, 8);
AT(SP_Platform, name, 16);
AT(SP_Platform, type, 24);
AT(SP_Platform, supports_unified_memory, 32);
AT(SP_Platform, use_bfc_allocator, 33);
AT(SP_Platform, force_memory_growth, 34);

IS(sizeof(SP_PlatformFns), 88);
AT(SP_PlatformFns, ext, 8);
AT(SP_PlatformFns, get_device_count, 16);
AT(SP_PlatformFns, create_device, 24);
AT(SP_PlatformFns, destroy_device, 32);
AT(SP_PlatformFns, create_device_fns, 40);
AT(SP_PlatformFns, destroy_device_fns, 48);
AT(SP_PlatformFns, create_stream_executor, 56);
AT(SP_PlatformFns, destroy_stream_executor, 64);
AT(SP_PlatformFns, create_timer_fns, 72);
AT(SP_PlatformFns, destroy_timer_fns, 80);

IS(sizeof(SE_PlatformRegistrationParams), 64);
AT(SE_PlatformRegistrationParams, ext, 8);
AT(SE_PlatformRegistrationParams, major_version, 16);
AT(SE_PlatformRegistrationParams, minor_version, 20);
AT(SE_PlatformRegistrationParams, patch_version, 24);
AT(SE_PlatformRegistrationParams, platform, 32);
AT(SE_PlatformRegistrationParams, platform_fns, 40);
AT(SE_PlatformRegistrationParams, destroy_platform, 48);
AT(SE_PlatformRegistrationParams, destroy_platform_fns, 56);

IS(sizeof(TFDevice_AllocatorAttributes), 8);
AT(TFDevice_AllocatorAttributes, scope_id, 4);

IS(sizeof(TF_RendezvousArgsStruct), 24);
AT(TF_RendezvousArgsStruct, alloc_attrs, 8);
AT(TF_RendezvousArgsStruct, cancellation_manager, 16);

IS(sizeof(TF_RendezvousParsedKey), 16);
AT(TF_RendezvousParsedKey, full_key_size, 8);

IS(sizeof(TF_RendezvousSend_Params), 40);
AT(TF_RendezvousSend_Params, args, 8);
AT(TF_RendezvousSend_Params, tensor, 16);
AT(TF_RendezvousSend_Params, is_dead, 24);
AT(TF_RendezvousSend_Params, status, 32);

IS(sizeof(TF_RendezvousDoneCallback_Params), 32);
AT(TF_RendezvousDoneCallback_Params, status, 8);
AT(TF_RendezvousDoneCallback_Params, tensor, 16);
AT(TF_RendezvousDoneCallback_Params, is_dead, 24);

IS(sizeof(TF_RendezvousDoneCallbackImpl), 16);
AT(TF_RendezvousDoneCallbackImpl, callback, 8);

IS(sizeof(TF_RendezvousAsyncRecv_Params), 40);
AT(TF_RendezvousAsyncRecv_Params, key, 8);
AT(TF_RendezvousAsyncRecv_Params, args, 16);
AT(TF_RendezvousAsyncRecv_Params, on_done, 24);

IS(sizeof(TF_RendezvousThunk), 32);
AT(TF_RendezvousThunk, send_func, 8);
AT(TF_RendezvousThunk, async_recv_func, 16);
AT(TF_RendezvousThunk, start_abort_func, 24);

IS(TF_InputRange_Args_STRUCT_SIZE, 32);
IS(GO_MAJOR, 0);
IS(GO_MINOR, 0);
IS(GO_PATCH, 1);
IS(TP_OPTIMIZER_CONFIGS_STRUCT_SIZE, 92);
IS(TP_OPTIMIZER_STRUCT_SIZE, 40);
IS(TP_OPTIMIZER_REGISTRATION_PARAMS_STRUCT_SIZE, 56);
IS(TF_RANDOM_ACCESS_FILE_OPS_SIZE, 16);
IS(TF_WRITABLE_FILE_OPS_SIZE, 48);
IS(TF_READ_ONLY_MEMORY_REGION_OPS_SIZE, 24);
IS(TF_FILESYSTEM_OPS_SIZE, 264);
IS(SE_MAJOR, 0);
IS(SE_MINOR, 0);
IS(SE_PATCH, 1);
IS(SP_TIMER_FNS_STRUCT_SIZE, 24);
IS(SP_ALLOCATORSTATS_STRUCT_SIZE, 96);
IS(SP_DEVICE_MEMORY_BASE_STRUCT_SIZE, 40);
IS(SP_DEVICE_STRUCT_SIZE, 56);
IS(SE_CREATE_DEVICE_PARAMS_STRUCT_SIZE, 32);
IS(SP_DEVICE_FNS_STRUCT_SIZE, 40);
IS(SE_CREATE_DEVICE_FNS_PARAMS_STRUCT_SIZE, 24);
IS(SP_STREAMEXECUTOR_STRUCT_SIZE, 288);
IS(SE_CREATE_STREAM_EXECUTOR_PARAMS_STRUCT_SIZE, 24);
IS(SP_PLATFORM_STRUCT_SIZE, 35);
IS(SP_PLATFORM_FNS_STRUCT_SIZE, 88);
IS(SE_PLATFORM_REGISTRATION_PARAMS_STRUCT_SIZE, 64);

int main(void) { return 0; }
