#include "core/base/os/process.h"

#include <netinet/in.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

namespace runnel {

int64_t ProcessId() { return getpid(); }

void CallInForkedChildren(void (*handler)()) { pthread_atfork(nullptr, nullptr, handler); }

// Binding to port zero makes the kernel choose one.
int PickUnusedPort() {
  const int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (descriptor < 0) return -1;
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof(address);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  const bool is_bound =
      bind(descriptor, generic, size) == 0 && getsockname(descriptor, generic, &size) == 0;
  close(descriptor);
  return is_bound ? ntohs(address.sin_port) : -1;
}

}  // namespace runnel
