#include "core/base/log.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <mutex>

namespace runnel {
namespace {

struct Sink {
  LogCallback callback = nullptr;
  void* argument = nullptr;
};

constinit std::mutex sink_mutex;
constinit Sink sink;

// A list that only grows, so that logging needs no lock.
struct Listener {
  void (*callback)(const char*);
  Listener* next;
};
constinit std::atomic<Listener*> listeners = nullptr;

Sink CurrentSink() {
  const std::scoped_lock lock(sink_mutex);
  return sink;
}

}  // namespace

bool IsLogged(LogLevel level) {
  const char* lowest = std::getenv("TF_CPP_MIN_LOG_LEVEL");  // NOLINT(concurrency-mt-unsafe)
  return lowest == nullptr || static_cast<int>(level) >= std::strtol(lowest, nullptr, 10);
}

void LogLine(LogLevel level, const std::string& line) {
  const int number = static_cast<int>(level);
  if (const Sink current = CurrentSink(); current.callback != nullptr) {
    current.callback(number, line.c_str(), current.argument);
  } else {
    std::fprintf(stderr, "%c %s\n", "IWEF"[number], line.c_str());
  }
}

void SetLogCallback(LogCallback callback, void* argument) {
  const std::scoped_lock lock(sink_mutex);
  sink = {callback, argument};
}

void AddListener(void (*callback)(const char* text)) {
  auto* added = new Listener{callback, listeners};
  while (!listeners.compare_exchange_weak(added->next, added)) {
  }
}

bool TellListeners(const char* text) {
  const Listener* first = listeners;
  for (const Listener* listener = first; listener != nullptr; listener = listener->next) {
    listener->callback(text);
  }
  return first != nullptr;
}

}  // namespace runnel
