// Functions that exist so that bindings link, and that say why they cannot work.
#include "c/boundary.h"
#include "tensorflow/c/c_api_experimental.h"

namespace runnel::c {
namespace {

void NoServers(TF_Status* status) {
  Guard(status,
        [] { return Unimplemented("Runnel has no distributed runtime, and so no servers"); });
}

}  // namespace

extern "C" {

TF_Server* TF_NewServer(const void* /*proto*/, size_t /*proto_len*/, TF_Status* status) {
  NoServers(status);
  return nullptr;
}

void TF_ServerStart(TF_Server* /*server*/, TF_Status* status) { NoServers(status); }
void TF_ServerStop(TF_Server* /*server*/, TF_Status* status) { NoServers(status); }
void TF_ServerJoin(TF_Server* /*server*/, TF_Status* status) { NoServers(status); }
const char* TF_ServerTarget(TF_Server* /*server*/) { return ""; }
void TF_DeleteServer(TF_Server* /*server*/) {}

TF_ImportGraphDefResults* TF_GraphImportGraphDefWithResultsNoSerialization(
    TF_Graph* /*graph*/, const TF_Buffer* /*graph_def*/,
    const TF_ImportGraphDefOptions* /*options*/, TF_Status* status) {
  Guard(status, [] {
    return Unimplemented(
        "Runnel cannot read a C++ GraphDef object; serialize it for "
        "TF_GraphImportGraphDefWithResults");
  });
  return nullptr;
}

}  // extern "C"
}  // namespace runnel::c
