#include "c/plugins/tests/relay.h"

__attribute__((constructor)) static void Construct(void) { relay_hooks.construct(); }

void TF_InitKernel(void) { relay_hooks.init_kernels(); }

void SE_InitPlugin(SE_PlatformRegistrationParams* params, TF_Status* status) {
  relay_hooks.init_devices(params, status);
}

void TF_InitGraph(TP_OptimizerRegistrationParams* params, TF_Status* status) {
  relay_hooks.init_optimizer(params, status);
}

void TF_InitPlugin(TF_FilesystemPluginInfo* plugin_info) {
  relay_hooks.init_file_systems(plugin_info);
}
