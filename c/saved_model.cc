// Loading a SavedModel.
#include "core/runtime/saved_model.h"

#include <algorithm>
#include <string>
#include <vector>

#include "c/session.h"

namespace runnel::c {
extern "C" {

TF_Session* TF_LoadSessionFromSavedModel(const TF_SessionOptions* session_options,
                                         const TF_Buffer* run_options, const char* export_dir,
                                         const char* const* tags, int tags_len, TF_Graph* graph,
                                         TF_Buffer* meta_graph_def, TF_Status* status) {
  return GuardOrNull<TF_Session>(status, [&]() -> StatusOr<TF_Session*> {
    RN_ASSIGN_OR_RETURN(const SessionOptions options, ToSessionOptions(session_options));
    RN_ASSIGN_OR_RETURN(const RunOptions limits, ParseOptionalRunOptions(run_options));
    if (meta_graph_def != nullptr) EmptyBuffer(meta_graph_def, "meta_graph_def");
    std::unique_ptr<TF_Session> handle = NewSessionHandle(graph, session_options);
    std::string meta_graph;
    RN_ASSIGN_OR_RETURN(handle->session,
                        LoadSavedModel(std::string(Text(export_dir, "export_dir")),
                                       Texts(tags, tags_len, "tags"), SharedGraph(*handle), options,
                                       {.timeout_ms = std::max<int64_t>(limits.timeout_ms, 0)},
                                       meta_graph_def != nullptr ? &meta_graph : nullptr));
    if (meta_graph_def != nullptr) Fill(*meta_graph_def, meta_graph);
    return handle.release();
  });
}

}  // extern "C"
}  // namespace runnel::c
