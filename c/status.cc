// TF_Status.
#include <new>
#include <string>

#include "absl/strings/cord.h"
#include "c/boundary.h"
#include "tensorflow/c/c_api_experimental.h"

namespace runnel::c {
extern "C" {

TF_Status* TF_NewStatus() { return new (std::nothrow) TF_Status; }

void TF_DeleteStatus(TF_Status* s) { delete s; }

void TF_SetStatus(TF_Status* s, TF_Code code, const char* msg) {
  Guard(s, [&] { return Status(static_cast<StatusCode>(code), msg != nullptr ? msg : ""); });
}

void TF_MakeInternalErrorStatus(TF_Status* status, const char* errMsg) {
  TF_SetStatus(status, TF_INTERNAL, errMsg);
}

void TF_SetStatusFromIOError(TF_Status* s, int error_code, const char* context) {
  Guard(s, [&] { return absl::ErrnoToStatus(error_code, context != nullptr ? context : ""); });
}

void TF_SetPayload(TF_Status* s, const char* key, const char* value) {
  Guard(nullptr, [&] {
    Required(s, "s").value.SetPayload(Text(key, "key").data(),
                                      absl::Cord(Text(value, "value").data()));
  });
}

void TF_ForEachPayload(const TF_Status* s, TF_PayloadVisitor visitor, void* capture) {
  if (s == nullptr || visitor == nullptr) return;
  Guard(nullptr, [&] {
    s->value.ForEachPayload([&](absl::string_view key, const absl::Cord& value) {
      visitor(std::string(key).c_str(), std::string(value).c_str(), capture);
    });
  });
}

TF_Code TF_GetCode(const TF_Status* s) {
  return s != nullptr ? static_cast<TF_Code>(s->value.raw_code()) : TF_INVALID_ARGUMENT;
}

const char* TF_Message(const TF_Status* s) {
  if (s == nullptr) return "the status is NULL";
  // Abseil keeps a message in a std::string, so a NUL follows it.
  return s->value.message().empty() ? "" : s->value.message().data();
}

}  // extern "C"
}  // namespace runnel::c
