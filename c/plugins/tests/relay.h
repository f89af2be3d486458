// A plug-in whose constructor and entry points call whatever the test that loads it chooses.
#ifndef RUNNEL_C_PLUGINS_TESTS_RELAY_H_
#define RUNNEL_C_PLUGINS_TESTS_RELAY_H_

#include "tensorflow/c/experimental/filesystem/filesystem_interface.h"
#include "tensorflow/c/experimental/grappler/grappler.h"
#include "tensorflow/c/kernels.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  void (*construct)(void);
  void (*init_kernels)(void);
  void (*init_devices)(SE_PlatformRegistrationParams*, TF_Status*);
  void (*init_optimizer)(TP_OptimizerRegistrationParams*, TF_Status*);
  void (*init_file_systems)(TF_FilesystemPluginInfo*);
} RelayHooks;

// The test defines it.
TF_CAPI_EXPORT extern RelayHooks relay_hooks;

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // RUNNEL_C_PLUGINS_TESTS_RELAY_H_
