// The eager functions that need a cluster. They exist so that bindings link.
#include "c/boundary.h"
#include "tensorflow/c/c_api_experimental.h"
#include "tensorflow/c/eager/c_api_experimental.h"

namespace runnel::c {
namespace {

void NoCluster(TF_Status* status) {
  Guard(status,
        [] { return Unimplemented("Runnel has no distributed runtime, and so no clusters"); });
}

}  // namespace

extern "C" {

TF_Buffer* TFE_GetServerDef(const char* /*text_proto*/, TF_Status* status) {
  NoCluster(status);
  return nullptr;
}

void TFE_EnableCollectiveOps(TFE_Context* /*ctx*/, const void* /*proto*/, size_t /*proto_len*/,
                             TF_Status* status) {
  NoCluster(status);
}

void TFE_AbortCollectiveOps(TFE_Context* /*ctx*/, TF_Status* status) { NoCluster(status); }

void TFE_CollectiveOpsCheckPeerHealth(TFE_Context* /*ctx*/, const char* /*task*/,
                                      int64_t /*timeout_in_ms*/, TF_Status* status) {
  NoCluster(status);
}

void TFE_ContextSetServerDef(TFE_Context* /*ctx*/, int /*keep_alive_secs*/, const void* /*proto*/,
                             size_t /*proto_len*/, TF_Status* status) {
  NoCluster(status);
}

void TFE_ContextSetServerDefWithTimeout(TFE_Context* /*ctx*/, int /*keep_alive_secs*/,
                                        const void* /*proto*/, size_t /*proto_len*/,
                                        int64_t /*init_timeout_in_ms*/, TF_Status* status,
                                        bool /*clear_existing_contexts*/) {
  NoCluster(status);
}

void TFE_ContextSetServerDefWithTimeoutAndRetries(TFE_Context* /*ctx*/, int /*keep_alive_secs*/,
                                                  const void* /*proto*/, size_t /*proto_len*/,
                                                  int64_t /*init_timeout_in_ms*/, int /*retries*/,
                                                  TF_Status* status,
                                                  bool /*clear_existing_contexts*/) {
  NoCluster(status);
}

void TFE_ContextUpdateServerDef(TFE_Context* /*ctx*/, int /*keep_alive_secs*/,
                                const void* /*proto*/, size_t /*proto_len*/, TF_Status* status) {
  NoCluster(status);
}

void TFE_ContextUpdateServerDefWithTimeout(TFE_Context* /*ctx*/, int /*keep_alive_secs*/,
                                           const void* /*proto*/, size_t /*proto_len*/,
                                           int64_t /*init_timeout_in_ms*/, TF_Status* status) {
  NoCluster(status);
}

void TFE_InitializeLocalOnlyContext(TFE_Context* /*ctx*/, int /*keep_alive_secs*/,
                                    const void* /*proto*/, size_t /*proto_len*/,
                                    TF_Status* status) {
  NoCluster(status);
}

bool TFE_ContextCheckAlive(TFE_Context* /*ctx*/, const char* /*worker_name*/, TF_Status* status) {
  NoCluster(status);
  return false;
}

void TFE_InsertConfigKeyValue(TFE_Context* /*ctx*/, const char* /*key*/, const char* /*value*/,
                              TF_Status* status) {
  NoCluster(status);
}

void TFE_GetConfigKeyValue(TFE_Context* /*ctx*/, const char* /*key*/, int64_t /*timeout_in_ms*/,
                           TF_Buffer* /*value_buf*/, TF_Status* status) {
  NoCluster(status);
}

void TFE_DeleteConfigKeyValue(TFE_Context* /*ctx*/, const char* /*key*/, TF_Status* status) {
  NoCluster(status);
}

void TFE_ReportErrorToCluster(TFE_Context* /*ctx*/, int /*error_code*/,
                              const char* /*error_message*/, TF_Status* status) {
  NoCluster(status);
}

void TFE_GetTaskStates(TFE_Context* /*ctx*/, const TF_Buffer* /*tasks*/, void* /*states*/,
                       TF_Status* status) {
  NoCluster(status);
}

void TFE_WaitAtBarrier(TFE_Context* /*ctx*/, const char* /*barrier_id*/,
                       int64_t /*barrier_timeout_in_ms*/, TF_Status* status) {
  NoCluster(status);
}

}  // extern "C"
}  // namespace runnel::c
