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
    RN_ASSIGN_OR_RETURN(const SessionOptions options,
                        ToSessionOptions(session_options, Text(export_dir, "export_dir")));
    RN_ASSIGN_OR_RETURN(const RunOptions limits, ParseOptionalRunOptions(run_options));
    if (meta_graph_def != nullptr) EmptyBuffer(meta_graph_def, "meta_graph_def");
    std::unique_ptr<TF_Session> handle = NewSessionHandle(graph, session_options);
    std::unique_ptr<TF_Buffer, void (*)(TF_Buffer*)> copy(nullptr, TF_DeleteBuffer);
    const auto copy_meta_graph = [&](std::string_view bytes) {
      if (meta_graph_def != nullptr) copy.reset(NewBuffer(bytes));
    };
    RN_ASSIGN_OR_RETURN(
        handle->session,
        LoadSavedModel(export_dir, Texts(tags, tags_len, "tags"), SharedGraph(*handle), options,
                       {.timeout_ms = std::max<int64_t>(limits.timeout_ms, 0)}, copy_meta_graph));
    if (copy != nullptr) *meta_graph_def = std::exchange(*copy, {});
    return handle.release();
  });
}

}  // extern "C"
}  // namespace runnel::c
