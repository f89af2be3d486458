#include "core/base/os/thread.h"

#include <csignal>

namespace runnel {

std::optional<OsThread> OsThread::Start(void* (*body)(void*), void* argument,
                                        const Options& options) {
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes) != 0) return std::nullopt;
  if (options.stack_size > 0) pthread_attr_setstacksize(&attributes, options.stack_size);
  if (options.guard_size > 0) pthread_attr_setguardsize(&attributes, options.guard_size);

  // A new thread inherits the mask of the thread that starts it.
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  if (options.blocks_signals) pthread_sigmask(SIG_SETMASK, &all, &previous);
  OsThread thread;
  const int error = pthread_create(&thread.id_, &attributes, body, argument);
  if (options.blocks_signals) pthread_sigmask(SIG_SETMASK, &previous, nullptr);

  pthread_attr_destroy(&attributes);
  return error == 0 ? std::optional(thread) : std::nullopt;
}

void OsThread::SetName(std::string_view name) const {
  char terminated[16] = {};
  name.copy(terminated, sizeof(terminated) - 1);
  pthread_setname_np(id_, terminated);
}

void OsThread::Join() const { pthread_join(id_, nullptr); }

}  // namespace runnel
