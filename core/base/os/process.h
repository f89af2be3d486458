// What the operating system knows about this process.
#pragma once

#include <cstdint>

namespace runnel {

// Never zero. A forked child has another.
int64_t ProcessId();

// Has every later fork() call `handler` in the child, after the handlers that were given earlier.
void CallInForkedChildren(void (*handler)());

// A TCP port of the loopback interface that was free a moment ago, or -1.
int PickUnusedPort();

}  // namespace runnel
