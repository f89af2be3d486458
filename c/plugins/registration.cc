#include "c/plugins/registration.h"

#include <algorithm>
#include <memory>
#include <mutex>

namespace runnel::c {
namespace {

constinit std::mutex commit_mutex;
constinit thread_local Batch* current_batch = nullptr;

}  // namespace

Status Submit(StatusOr<Registration> registration) {
  Batch alone;
  Batch& batch = current_batch != nullptr ? *current_batch : alone;
  batch.first_error.Update(registration.status());
  if (registration.ok()) batch.registrations.push_back(*std::move(registration));
  return current_batch != nullptr ? OkStatus() : Commit(alone);
}

void Collect(Batch& batch, FunctionRef<void()> body) {
  struct Scope {
    ~Scope() { current_batch = outer; }
    Batch* outer;
  };
  const Scope scope{std::exchange(current_batch, &batch)};
  body();
}

Status Commit(const Batch& batch) {
  RN_RETURN_IF_ERROR(batch.first_error);
  std::vector<std::string_view> claims;
  for (const Registration& registration : batch.registrations) {
    if (!registration.claim.empty()) claims.push_back(registration.claim);
  }
  std::ranges::sort(claims);
  if (const auto repeated = std::ranges::adjacent_find(claims); repeated != claims.end())
    return AlreadyExists(*repeated, " is registered twice");

  const std::scoped_lock lock(commit_mutex);
  for (const Registration& registration : batch.registrations) {
    if (registration.check) RN_RETURN_IF_ERROR(registration.check());
  }
  for (const Registration& registration : batch.registrations) registration.apply();
  return OkStatus();
}

}  // namespace runnel::c
