// TFE_Executor and TFE_CancellationManager.
#include <new>

#include "c/eager/context.h"

struct TFE_Executor {
  std::shared_ptr<runnel::c::Executor> executor;
};

namespace runnel::c {
extern "C" {

TFE_Executor* TFE_NewExecutor(bool is_async, bool /*enable_streaming_enqueue*/,
                              int /*in_flight_nodes_limit*/) {
  return GuardOrNull<TFE_Executor>(
      nullptr, [&] { return new TFE_Executor{std::make_shared<Executor>(is_async)}; });
}

void TFE_DeleteExecutor(TFE_Executor* executor) { delete executor; }

bool TFE_ExecutorIsAsync(TFE_Executor* executor) {
  return executor != nullptr && executor->executor->is_async();
}

void TFE_ExecutorWaitForAllPendingNodes(TFE_Executor* executor, TF_Status* status) {
  Guard(status, [&] { return Required(executor, "executor").executor->error(); });
}

void TFE_ExecutorClearError(TFE_Executor* executor) {
  if (executor != nullptr) executor->executor->TakeError().IgnoreError();
}

void TFE_ContextSetExecutorForThread(TFE_Context* ctx, TFE_Executor* executor) {
  Guard(nullptr, [&] {
    const ForkSafeLock lock(Required(ctx, "ctx").mutex);
    ctx->MutableThreadSettings().executor = Required(executor, "executor").executor;
    if (executor->executor->is_async()) ctx->may_be_async = true;
  });
}

TFE_Executor* TFE_ContextGetExecutorForThread(TFE_Context* ctx) {
  return GuardOrNull<TFE_Executor>(
      nullptr, [&] { return new TFE_Executor{Required(ctx, "ctx").CurrentExecutor()}; });
}

void TFE_ContextAsyncWait(TFE_Context* ctx, TF_Status* status) {
  Guard(status, [&] {
    const ForkSafeLock lock(Required(ctx, "ctx").mutex);
    Status first = ctx->default_executor->TakeError();
    for (const auto& [thread, settings] : ctx->threads) {
      if (settings.executor) first.Update(settings.executor->TakeError());
    }
    return first;
  });
}

TFE_CancellationManager* TFE_NewCancellationManager() {
  return new (std::nothrow) TFE_CancellationManager;
}

void TFE_DeleteCancellationManager(TFE_CancellationManager* manager) {
  TFE_CancellationManagerStartCancel(manager);
  delete manager;
}

void TFE_CancellationManagerStartCancel(TFE_CancellationManager* manager) {
  if (manager == nullptr) return;
  std::unique_lock lock(manager->mutex);
  if (manager->should_stop.exchange(true)) return;
  const auto callbacks = std::exchange(manager->callbacks, {});
  lock.unlock();
  for (const auto& [token, listener] : callbacks) listener.callback(listener.context);
  lock.lock();
  manager->is_cancelled = true;
  manager->callbacks_done.notify_all();
}

bool TFE_CancellationManagerIsCancelled(TFE_CancellationManager* manager) {
  if (manager == nullptr) return false;
  const std::scoped_lock lock(manager->mutex);
  return manager->is_cancelled;
}

bool TFE_CancellationManagerIsCancelling(TFE_CancellationManager* manager) {
  if (manager == nullptr) return false;
  const std::scoped_lock lock(manager->mutex);
  return manager->should_stop && !manager->is_cancelled;
}

TFE_CancellationToken TFE_CancellationManagerGetToken(TFE_CancellationManager* manager) {
  return manager != nullptr ? manager->next_token++ : -1;
}

bool TFE_CancellationManagerRegisterCallback(TFE_CancellationManager* manager,
                                             TFE_CancellationToken token,
                                             const TFE_CancelCallback* callback,
                                             const char* /*callback_name*/) {
  return GuardOr(false, nullptr, [&] {
    const std::scoped_lock lock(Required(manager, "manager").mutex);
    if (manager->should_stop || Required(callback, "callback").callback == nullptr) return false;
    manager->callbacks[token] = *callback;
    return true;
  });
}

bool TFE_CancellationManagerTryDeregisterCallback(TFE_CancellationManager* manager,
                                                  TFE_CancellationToken token) {
  if (manager == nullptr) return false;
  const std::scoped_lock lock(manager->mutex);
  manager->callbacks.erase(token);
  return !manager->should_stop;
}

bool TFE_CancellationManagerDeregisterCallback(TFE_CancellationManager* manager,
                                               TFE_CancellationToken token) {
  if (manager == nullptr) return false;
  if (TFE_CancellationManagerTryDeregisterCallback(manager, token)) return true;
  std::unique_lock lock(manager->mutex);
  manager->callbacks_done.wait(lock, [&] { return manager->is_cancelled; });
  return false;
}

}  // extern "C"
}  // namespace runnel::c
